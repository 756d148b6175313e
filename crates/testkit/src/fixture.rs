//! Reading the numbers that a peer wrote as JSON.

use serde::de::DeserializeOwned;
use serde_json::Value;
use wideberth_vectors::{Dense, Matrix};

/// A JSON object of named data and expected results.
#[derive(Debug)]
pub struct Fixture(Value);

impl Fixture {
    /// Parses `json`.
    pub fn new(json: &str) -> Self {
        Self(serde_json::from_str(json).expect("valid JSON"))
    }

    /// The value called `name`.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> T {
        T::deserialize(&self.0[name]).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// The list of rows called `name`.
    pub fn matrix(&self, name: &str) -> Matrix {
        let rows: Vec<Vec<f64>> = self.get(name);
        Dense::from_rows(&rows).expect("rows of one length").into()
    }

    /// Panics unless `found` matches the list called `name`, to `tolerance` times one plus the size
    /// of each number.
    #[track_caller]
    pub fn assert_close(&self, name: &str, found: &[f64], tolerance: f64) {
        let expected: Vec<f64> = self.get(name);
        assert_eq!(found.len(), expected.len(), "the length of {name}");
        for (position, (found, expected)) in found.iter().zip(expected).enumerate() {
            let is_close = (found - expected).abs() <= tolerance * (1.0 + expected.abs());
            assert!(is_close, "{name}[{position}] is {found}, not {expected}");
        }
    }
}
