//! The factorisations, held against their definitions.

mod factors;

use wideberth_testkit::data;

/// `rows × columns` standard normal values.
fn normals(rows: usize, columns: usize) -> Vec<f64> {
    let (x, _) = data::regression(rows, columns, 0.0, 1);
    x.to_dense().as_flat().into_owned()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (k, (a, b)) in found.iter().zip(expected).enumerate() {
        assert!((a - b).abs() <= tolerance, "at {k}: {a} is not {b}");
    }
}
