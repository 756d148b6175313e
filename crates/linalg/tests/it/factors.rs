use wideberth_linalg::{Cholesky, SymmetricEigen};
use wideberth_vectors::products::{Factor, product};

use crate::{assert_close, normals};

fn gram(rows: usize, columns: usize, values: &[f64]) -> Vec<f64> {
    let z = Factor::new(rows, columns, values);
    product(z.t(), z)
}

fn diagonal(values: &[f64]) -> Vec<f64> {
    let size = values.len();
    let entry = |k| f64::from(k / size == k % size) * values[k / size];
    (0..size * size).map(entry).collect()
}

#[test]
fn factors_satisfy_their_definitions() {
    for size in [1, 2, 31, 32, 33, 70] {
        let square = |values| Factor::new(size, size, values);
        let a = gram(100, size, &normals(100, size));
        let cholesky = Cholesky::new(size, a.clone()).unwrap();
        assert_close(&gram(size, size, cholesky.upper()), &a, 1e-11);
        let (inverse, upper) = (square(cholesky.inverse_factor()), square(cholesky.upper()));
        let identity = diagonal(&vec![1.0; size]);
        assert_close(&product(inverse, upper.t()), &identity, 1e-12);

        let x = normals(size, 1);
        let mut b = product(square(&a), Factor::new(size, 1, &x));
        cholesky.solve(&mut b);
        assert_close(&b, &x, 1e-11);

        let eigen = SymmetricEigen::new(size, a.clone()).unwrap();
        assert!(eigen.values.is_sorted_by(|a, b| a >= b));
        let half = product(square(&eigen.vectors), square(&a));
        let rotated = product(square(&half), square(&eigen.vectors).t());
        assert_close(&rotated, &diagonal(&eigen.values), 1e-9);
        let logs = eigen.values.iter().map(|value| value.ln()).sum();
        assert_close(&[cholesky.log_determinant()], &[logs], 1e-9);
    }
}

#[test]
fn dependent_columns_are_skipped_at_any_scale() {
    let mut values = normals(90, 40);
    for row in values.chunks_mut(40) {
        (row[3], row[35]) = (0.0, 1e-9 * (row[1] - row[34]));
        row[7] *= 1e-12;
    }
    let a = gram(90, 40, &values);
    assert_eq!(
        Cholesky::semidefinite(40, a.clone(), 1e-12).skipped(),
        [3, 35]
    );
    assert!(Cholesky::new(40, a).is_none());
}

#[test]
fn indefinite_and_non_finite_matrices_are_refused() {
    assert!(Cholesky::new(2, vec![1.0, 2.0, 2.0, 1.0]).is_none());
    assert!(Cholesky::new(1, vec![f64::NAN]).is_none());
    assert!(SymmetricEigen::new(1, vec![f64::NAN]).is_err());
}
