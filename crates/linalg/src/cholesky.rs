//! A = LLᵀ for a symmetric matrix, together with L⁻¹.
//!
//! Eliminating [A | I] leaves [Lᵀ | L⁻¹]. If A is the Gram matrix of some columns, row j of L⁻¹
//! combines the first j of them into a unit vector orthogonal to the earlier ones, and the pivot is
//! the squared length of what is new in column j. A column with too little that is new can be skipped.

use wideberth_vectors::products::{Factor, add_scaled, multiply_serial, rescale};
use wideberth_vectors::slices::dot;

/// The number of rows that take the earlier rows' updates in one matrix product.
const BLOCK: usize = 32;

/// The Cholesky factor of a symmetric matrix, and its inverse.
#[derive(Debug, Clone)]
pub struct Cholesky {
    size: usize,
    upper: Vec<f64>,
    inverse: Vec<f64>,
    skipped: Vec<usize>,
}

impl Cholesky {
    /// Factors a `size × size` matrix, or returns `None` if it is not positive definite to working
    /// precision. Only the upper triangle matters.
    ///
    /// # Panics
    /// If the matrix has another size.
    pub fn new(size: usize, matrix: Vec<f64>) -> Option<Self> {
        let factor = Self::semidefinite(size, matrix, size as f64 * f64::EPSILON);
        factor.skipped.is_empty().then_some(factor)
    }

    /// Like [`new`](Self::new), but skips each column whose pivot is at most `tolerance` times the
    /// terms that cancelled in it. The rule ignores the columns' scales.
    pub fn semidefinite(size: usize, matrix: Vec<f64>, tolerance: f64) -> Self {
        let diagonal: Vec<f64> = matrix.iter().step_by(size + 1).copied().collect();
        Self::skipping(size, matrix, &mut |pivot, combination| {
            pivot > tolerance * weighted_squares(combination, &diagonal)
        })
    }

    /// Keeps the columns for which `keep(pivot, combination)` holds. The combination is that of the
    /// columns so far which leaves what is new in the last; it ends in 1.
    pub(crate) fn skipping(
        size: usize,
        mut upper: Vec<f64>,
        keep: &mut dyn FnMut(f64, &[f64]) -> bool,
    ) -> Self {
        assert_eq!(
            upper.len(),
            size * size,
            "the matrix is not {size} × {size}"
        );
        let (mut inverse, mut skipped) = (vec![0.0; size * size], Vec::new());
        let mut panel = Vec::new();
        for first in (0..size).step_by(BLOCK) {
            let end = size.min(first + BLOCK);
            let (done, block) = upper[..end * size].split_at_mut(first * size);
            let (inverse_done, inverse_block) = inverse[..end * size].split_at_mut(first * size);
            if first > 0 {
                let done = Factor::new(first, size, done);
                let multipliers = done.columns(first..end).t();
                panel.resize((end - first) * (size - first), 0.0);
                multiply_serial(1.0, multipliers, done.columns(first..size), 0.0, &mut panel);
                for (row, update) in block.chunks_mut(size).zip(panel.chunks(size - first)) {
                    add_scaled(&mut row[first..], -1.0, update);
                }
                let inverse_done = Factor::new(first, size, inverse_done).columns(0..first);
                multiply_serial(-1.0, multipliers, inverse_done, 0.0, inverse_block);
            }
            for j in first..end {
                let (above, row) = block.split_at_mut((j - first) * size);
                let (inverse_above, combination) = inverse_block.split_at_mut((j - first) * size);
                let (row, combination) = (&mut row[..size], &mut combination[..=j]);
                combination[j] = 1.0;
                for (above, inverse_above) in above.chunks(size).zip(inverse_above.chunks(size)) {
                    add_scaled(&mut row[j..], -above[j], &above[j..]);
                    add_scaled(combination, -above[j], &inverse_above[..=j]);
                }
                if keep(row[j], combination) && row[j] > 0.0 {
                    let scale = row[j].sqrt().recip();
                    row[..j].fill(0.0);
                    rescale(&mut row[j..], scale);
                    rescale(combination, scale);
                } else {
                    row.fill(0.0);
                    skipped.push(j);
                }
            }
        }
        Self {
            size,
            upper,
            inverse,
            skipped,
        }
    }

    /// The columns that were skipped, ascending.
    pub fn skipped(&self) -> &[usize] {
        &self.skipped
    }

    /// Lᵀ. The row of a skipped column is 0.
    pub fn upper(&self) -> &[f64] {
        &self.upper
    }

    /// L⁻¹, which whitens: ‖L⁻¹x‖² = xᵀA⁻¹x. The row of a skipped column is the combination of it
    /// and the earlier columns that vanishes.
    pub fn inverse_factor(&self) -> &[f64] {
        &self.inverse
    }

    pub(crate) fn into_inverse_factor(self) -> Vec<f64> {
        self.inverse
    }

    /// ln det A, over the columns that were kept.
    pub fn log_determinant(&self) -> f64 {
        let diagonal = self.upper.iter().step_by(self.size + 1);
        let kept = diagonal.filter(|&&root| root > 0.0);
        kept.map(|root| 2.0 * root.ln()).sum()
    }

    /// Replaces `b` by the solution of Ax = b that is 0 in the skipped columns.
    ///
    /// # Panics
    /// If `b` has the wrong length.
    pub fn solve(&self, b: &mut [f64]) {
        assert_eq!(b.len(), self.size, "the lengths differ");
        let rows = || self.upper.chunks(self.size.max(1)).enumerate();
        let divided = |value: f64, root: f64| if root > 0.0 { value / root } else { 0.0 };
        for (j, row) in rows() {
            let solved = divided(b[j], row[j]);
            b[j] = solved;
            add_scaled(&mut b[j + 1..], -solved, &row[j + 1..]);
        }
        for (j, row) in rows().rev() {
            b[j] = divided(b[j] - dot(&row[j + 1..], &b[j + 1..]), row[j]);
        }
    }
}

/// Σ wᵢvᵢ² over the values.
pub(crate) fn weighted_squares(values: &[f64], weights: &[f64]) -> f64 {
    let terms = values.iter().zip(weights);
    terms.map(|(value, weight)| weight * value * value).sum()
}
