//! The measures, held against scikit-learn's numbers, closed forms and invariances.

mod clustering;
mod hard_cases;
mod reference;
mod scorers;
mod spans;
