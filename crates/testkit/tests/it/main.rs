//! The suite must pass sound estimators and catch each kind of flaw.

mod architecture;
mod data;
mod manual;
mod matrices;
mod sequences;
