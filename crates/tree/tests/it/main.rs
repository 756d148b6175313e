//! The tests of the decision trees.

mod exhaustive;
mod hard_cases;
mod peer;
