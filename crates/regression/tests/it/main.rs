//! The regressions, held against closed forms, optimality conditions and other packages' numbers.

mod bayesian;
mod conformance;
mod hard;
mod lasso;
mod loess;
mod logistic;
mod mars;
mod ols;
mod ridge;
mod stepwise;

use std::{collections::HashMap, sync::LazyLock};

use wideberth_regression::*;

#[test]
fn every_simd_level() {
    wideberth_testkit::at_every_simd_level("agrees_with");
}

/// A list of numbers from `fixtures/peers.py`.
fn fixture(name: &str) -> &'static [f64] {
    static ALL: LazyLock<HashMap<&str, Vec<f64>>> =
        LazyLock::new(|| serde_json::from_str(include_str!("../fixtures/peers.json")).unwrap());
    &ALL[name]
}

fn matrix(columns: usize, values: impl IntoIterator<Item = f64>) -> Matrix {
    let values = Vec::from_iter(values);
    Dense::new(values.len() / columns, columns, values)
        .unwrap()
        .into()
}

/// `x` with `change(row)` for each row.
fn changed(x: &Matrix, change: impl Fn(&[f64]) -> Vec<f64>) -> Matrix {
    let rows: Vec<_> = (0..x.len()).map(|row| change(&x.row_to_vec(row))).collect();
    matrix(rows[0].len(), rows.concat())
}

/// The first `columns` of the fixtures' 80 × 6 samples.
fn samples(columns: usize) -> Matrix {
    changed(&matrix(6, fixture("x").to_vec()), |row| {
        row[..columns].to_vec()
    })
}

fn head(x: &Matrix, rows: usize) -> Matrix {
    x.select(&Vec::from_iter(0..rows))
}

fn sparse(x: &Matrix) -> Matrix {
    x.to_sparse::<f64>().unwrap().into()
}

/// Fits with the fixtures' weights, if `weighted`.
fn fitted<Y: Clone + Sync, E: Fit<Matrix, Y>>(
    estimator: &E,
    x: &Matrix,
    y: &[Y],
    weighted: bool,
) -> E::Model {
    let data = Data::new(x, y).unwrap();
    let data = if weighted {
        data.weighted(fixture("w")).unwrap()
    } else {
        data
    };
    estimator.fit_with(&data, &Context::new()).unwrap()
}

/// Each plane's intercept and then its slopes.
fn numbers(planes: &Hyperplanes) -> Vec<f64> {
    let planes = planes.intercepts().iter().zip(planes.coefficients());
    planes
        .flat_map(|(intercept, slopes)| [intercept].into_iter().chain(slopes))
        .copied()
        .collect()
}

/// Each number may be off by `tolerance` times its size or, if that is more, times `unit`.
#[track_caller]
fn assert_within(found: &[f64], expected: &[f64], tolerance: f64, unit: f64) {
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * b.abs().max(unit);
    let position = found.iter().zip(expected).position(|pair| !is_close(pair));
    assert_eq!(
        found.len(),
        expected.len(),
        "{found:?} against {expected:?}"
    );
    if let Some(k) = position {
        panic!("at {k}: {} is not {}", found[k], expected[k]);
    }
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_within(found, expected, tolerance, 1.0);
}
