//! Tests of the steps, their chains, and the searches.

mod conformance;
mod encode;
mod estimators;
mod scale;
mod search;
mod steps;

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use wideberth_estimator::{Fit, FitUnlabelled, Transform};
use wideberth_vectors::{Dense, Matrix};

fn column(values: &[f64]) -> Matrix {
    Dense::new(values.len(), 1, values.to_vec()).unwrap().into()
}

fn sparse(x: &Matrix) -> Matrix {
    x.to_sparse::<f64>().unwrap().into()
}

fn flat(x: &Matrix) -> Vec<f64> {
    x.to_dense::<f64>().as_flat().into_owned()
}

fn apply(
    step: impl Fit<Matrix, (), Model: Transform<Matrix, Output = Matrix>>,
    x: &Matrix,
) -> Matrix {
    step.fit_unlabelled(x).unwrap().transform(x).unwrap()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (position, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= tolerance,
            "{found} is not {expected} at {position}"
        );
    }
}

/// Whether `model` still loads with `value` at the JSON `pointer`.
fn loads_with<M: Serialize + DeserializeOwned>(model: &M, pointer: &str, value: Value) -> bool {
    let mut saved = serde_json::to_value(model).unwrap();
    *saved.pointer_mut(pointer).unwrap() = value;
    serde_json::from_value::<M>(saved).is_ok()
}
