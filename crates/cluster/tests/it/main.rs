//! Clustering against peers, naive versions, closed forms and the contract.

mod conformance;
mod hard_cases;
mod naive;
mod peers;

use rand::RngExt;
use wideberth_cluster::{Dense, Matrix, Rows, Samples};
use wideberth_estimator::generator;

fn rows_of(x: &Matrix) -> Vec<Vec<f64>> {
    (0..x.len()).map(|row| x.row_to_vec(row)).collect()
}

fn matrix(rows: &[Vec<f64>]) -> Matrix {
    Dense::from_rows(rows).unwrap().into()
}

/// `x` with each value mapped.
fn mapped(x: &Matrix, map: impl Fn(f64) -> f64) -> Matrix {
    let values = x
        .to_dense::<f64>()
        .rows()
        .flatten()
        .map(|&value| map(value))
        .collect();
    Dense::new(x.len(), x.columns(), values).unwrap().into()
}

/// Whole numbers below `levels`, plus `offset`: full of ties and duplicates.
fn grid(rows: usize, columns: usize, levels: i32, offset: f64, seed: u64) -> Matrix {
    let mut random = generator(seed);
    let values = (0..rows * columns).map(|_| offset + f64::from(random.random_range(0..levels)));
    Dense::new(rows, columns, values.collect()).unwrap().into()
}

fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (at, (&a, &b)) in found.iter().zip(expected).enumerate() {
        assert!(
            a == b || (a - b).abs() <= tolerance * b.abs().clamp(1.0, f64::MAX),
            "at {at}: {a}, not {b}"
        );
    }
}

#[test]
fn every_simd_level_agrees_with_the_peers() {
    wideberth_testkit::at_every_simd_level("peers::");
}
