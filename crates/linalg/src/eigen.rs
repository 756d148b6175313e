//! A = VᵀΛV for a symmetric matrix, by nalgebra.

use nalgebra::DMatrix;
use wideberth_estimator::{Error, Result};
use wideberth_vectors::slices::first_non_finite;

/// The eigenvalues and eigenvectors of a symmetric matrix.
#[derive(Debug, Clone)]
pub struct SymmetricEigen {
    /// The eigenvalues, from the greatest down. Each is right to about ε times the largest.
    pub values: Vec<f64>,
    /// The unit eigenvector of each value, one in each row. Its largest entry is positive.
    pub vectors: Vec<f64>,
}

impl SymmetricEigen {
    /// Decomposes a symmetric `size × size` matrix. It fails if a value is not finite.
    ///
    /// # Panics
    /// If the matrix has another size.
    pub fn new(size: usize, matrix: Vec<f64>) -> Result<Self> {
        let (mut values, mut vectors) = (Vec::new(), Vec::new());
        if size == 0 {
            return Ok(Self { values, vectors });
        }
        let eigen = first_non_finite(&matrix)
            .is_none()
            .then(|| DMatrix::from_vec(size, size, matrix))
            .and_then(|matrix| matrix.try_symmetric_eigen(f64::EPSILON, 100 * size))
            .ok_or_else(|| {
                Error::Data("a matrix has no finite eigenvalues; scale the columns down".into())
            })?;
        let mut order: Vec<usize> = (0..size).collect();
        order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
        for k in order {
            let vector = eigen.eigenvectors.column(k);
            let sign = vector[vector.iamax()].signum();
            values.push(eigen.eigenvalues[k]);
            vectors.extend(vector.iter().map(|value| sign * value));
        }
        Ok(Self { values, vectors })
    }
}
