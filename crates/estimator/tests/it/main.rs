//! Tests of the contract's own parts.

mod folds;
mod score;
mod table;
