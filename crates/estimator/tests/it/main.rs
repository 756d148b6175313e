//! Tests of the contract's own parts.

mod folds;
mod planes;
mod score;
mod table;
