//! A = LLᵀ for a symmetric matrix, together with L⁻¹.
//!
//! Eliminating [A | I] leaves [Lᵀ | L⁻¹]. If A is the Gram matrix of some columns, row j of L⁻¹
//! combines the first j of them into a unit vector orthogonal to the earlier ones, and the pivot is
//! the squared length of what is new in column j. A column with too little that is new can be skipped.

use std::ops::Range;

use wideberth_vectors::products::{Factor, add_scaled, multiply, rescale};
use wideberth_vectors::{pages, slices::dot};

/// The most rows that are eliminated one by one.
const BLOCK: usize = 16;
/// The number of multiplications that is worth handing to another thread.
const WORK_PER_TASK: usize = 1 << 20;

type Keep<'a> = dyn FnMut(f64, &[f64]) -> bool + 'a;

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

    /// Like [`new`](Self::new), with the diagonal raised by the first of `dampings` that makes the
    /// matrix positive definite. Each is a share of an entry's size, or of 1 where that is 0.
    pub fn damped(
        size: usize,
        matrix: &[f64],
        dampings: impl IntoIterator<Item = f64>,
    ) -> Option<Self> {
        dampings.into_iter().find_map(|damping| {
            let mut damped = matrix.to_vec();
            for entry in damped.iter_mut().step_by(size + 1) {
                *entry += damping * if *entry == 0.0 { 1.0 } else { entry.abs() };
            }
            Self::new(size, damped)
        })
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
    pub(crate) fn skipping(size: usize, mut upper: Vec<f64>, keep: &mut Keep<'_>) -> Self {
        assert_eq!(
            upper.len(),
            size * size,
            "the matrix is not {size} × {size}"
        );
        // The spare row lets a block that starts at the diagonal be passed as whole rows.
        upper.resize(size * size + size, 0.0);
        let mut factor = Self {
            size,
            upper,
            inverse: pages::zeros(size * size),
            skipped: Vec::new(),
        };
        factor.eliminate(0..size, keep);
        factor.upper.truncate(size * size);
        factor
    }

    /// Finishes `rows`, from which all earlier rows have been eliminated.
    fn eliminate(&mut self, rows: Range<usize>, keep: &mut Keep<'_>) {
        if rows.len() <= BLOCK {
            return rows
                .clone()
                .for_each(|j| self.finish_row(rows.start, j, keep));
        }
        let middle = rows.start + (rows.len() / 2).next_multiple_of(BLOCK);
        self.eliminate(rows.start..middle, keep);
        self.subtract(rows.start..middle, middle..rows.end);
        self.eliminate(middle..rows.end, keep);
    }

    /// Eliminates the finished rows `done` from the rows that follow them.
    fn subtract(&mut self, done: Range<usize>, later: Range<usize>) {
        let (size, middle) = (self.size, later.start);
        let (above, below) = self.upper.split_at_mut(middle * size);
        let (inverse_above, inverse_below) = self.inverse.split_at_mut(middle * size);
        let [above, inverse_above] =
            [&*above, inverse_above].map(|rows| Factor::new(middle, size, rows).rows(done.clone()));
        let (multipliers, len) = (above.columns(later.clone()).t(), later.len() * size);
        let update =
            |source, rows: &mut [f64]| multiply(-1.0, multipliers, source, 1.0, &mut rows[..len]);
        let mut left = || update(above.columns(middle..size), &mut below[middle..]);
        let mut right = || update(inverse_above.columns(0..middle), inverse_below);
        if done.len() * len < 2 * WORK_PER_TASK {
            (left(), right())
        } else {
            rayon::join(left, right)
        };
    }

    /// Eliminates the rows from `first` on from row `j`, and then normalises or skips it.
    fn finish_row(&mut self, first: usize, j: usize, keep: &mut Keep<'_>) {
        let size = self.size;
        let (above, row) = self.upper[first * size..].split_at_mut((j - first) * size);
        let (inverse_above, combination) =
            self.inverse[first * size..].split_at_mut((j - first) * size);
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
            self.skipped.push(j);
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
///
/// # Panics
/// If there are fewer weights.
pub fn weighted_squares(values: &[f64], weights: &[f64]) -> f64 {
    let weights = &weights[..values.len()];
    let ((values, last_values), (weights, last_weights)) =
        (values.as_chunks::<8>(), weights.as_chunks::<8>());
    let mut sums = [0.0; 8];
    let mut add = |values: &[f64], weights: &[f64]| {
        for ((sum, value), weight) in sums.iter_mut().zip(values).zip(weights) {
            *sum += weight * value * value;
        }
    };
    values
        .iter()
        .zip(weights)
        .for_each(|(values, weights)| add(values, weights));
    add(last_values, last_weights);
    sums.iter().sum()
}
