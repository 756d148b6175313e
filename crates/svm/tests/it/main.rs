//! The machines against LIBSVM's numbers, the optimality conditions, closed forms and the contract.

mod conformance;
mod hard_cases;
mod kernels;
mod linear;
mod optimality;
mod probabilities;
mod reference;
mod search;

use wideberth_svm::{Dense, Matrix, Samples};

#[test]
fn every_simd_level() {
    wideberth_testkit::at_every_simd_level("every_kind_of_column");
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (position, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= tolerance,
            "at {position}: {found} is not {expected}"
        );
    }
}

/// `x` with `change(row, column, value)` for every value.
fn mapped(x: &Matrix, change: impl Fn(usize, usize, f64) -> f64) -> Matrix {
    let (rows, columns) = (x.len(), x.columns());
    let values = (0..rows * columns).map(|at| {
        change(
            at / columns,
            at % columns,
            x.get(at / columns, at % columns),
        )
    });
    Dense::new(rows, columns, values.collect()).unwrap().into()
}
