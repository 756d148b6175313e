//! The structural SVMs, held against brute force, closed forms, LIBLINEAR and each other.

mod multiclass;
mod sequence;
mod structure;
mod template;

use wideberth_ssvm::{Rescaling, Result, Solver};

const SOLVERS: [Solver; 2] = [Solver::BlockCoordinate, Solver::CuttingPlane];
const RESCALINGS: [Rescaling; 2] = [Rescaling::Margin, Rescaling::Slack];

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    let is_close = (found - expected).abs() <= tolerance * expected.abs();
    assert!(is_close, "expected {expected}, found {found}");
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, expected: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn searches_are_exact_at_every_simd_level() {
    wideberth_testkit::at_every_simd_level("brute_force");
}
