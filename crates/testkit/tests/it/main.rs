//! The suite must pass sound estimators and catch each kind of flaw.

mod data;
mod matrices;
mod sequences;
