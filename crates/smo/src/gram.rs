//! The solver's view of a symmetric matrix.

use wideberth_vectors::{Float, tiles::add_weighted_rows};

/// The number of rows that are computed, and summed in the matrix's own precision, at a time.
pub(crate) const ROW_BATCH: usize = 48;

/// A symmetric matrix that is computed on demand, in blocks.
///
/// [`FnGram`](crate::FnGram) makes one from a function of two indices. Implement the trait to fill blocks faster.
pub trait Gram<T: Float = f64>: Send + Sync {
    /// The number of rows, and of columns.
    fn order(&self) -> usize;

    /// Prepares the columns at `indices` for many blocks.
    fn columns(&self, indices: &[usize]) -> Box<dyn Columns<T> + '_>;

    /// How far the entries are from their true values.
    fn rounding(&self) -> Rounding;

    /// The work for one entry, in vectorised multiplications, or `None` if it is unknown and may
    /// be large. It decides whether rows are cached or computed again.
    fn cost(&self) -> Option<f64> {
        None
    }

    /// The same matrix in single precision, if that is faster and resolves its entries. The
    /// solver uses it for as long as its rounding errors stay below the tolerance.
    fn single(&self) -> Option<&dyn Gram<f32>> {
        None
    }
}

/// Some columns of a [`Gram`] matrix. An entry must not depend on the block that it is part of.
pub trait Columns<T: Float = f64>: Send + Sync {
    /// Sets `out[i]` to the row `rows[i]` of these columns.
    fn block(&self, rows: &[usize], out: &mut [&mut [T]]);

    /// Adds the rows at `rows`, each times its weight, to `sums`.
    fn add_rows(&self, rows: &[usize], weights: &[T], sums: &mut [f64]) {
        let mut values = vec![T::ZERO; ROW_BATCH.min(rows.len()) * sums.len()];
        for (rows, weights) in rows.chunks(ROW_BATCH).zip(weights.chunks(ROW_BATCH)) {
            let mut block: Vec<_> = values
                .chunks_exact_mut(sums.len().max(1))
                .take(rows.len())
                .collect();
            self.block(rows, &mut block);
            add_weighted_rows(
                &block.iter().map(|row| &**row).collect::<Vec<_>>(),
                weights,
                sums,
            );
        }
    }
}

/// The absolute rounding errors of a matrix's entries.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rounding {
    /// Their root mean square.
    pub typical: f64,
    /// The largest.
    pub worst: f64,
}

impl Rounding {
    /// Summarises the usual error of each row's entries.
    pub fn of(errors: impl ExactSizeIterator<Item = f64>) -> Self {
        let rows = errors.len().max(1) as f64;
        let (squares, worst) = errors.fold((0.0, 0.0_f64), |(squares, worst), error| {
            (squares + error * error, worst.max(error))
        });
        Self {
            typical: (squares / rows).sqrt().min(worst),
            worst,
        }
    }

    /// Whether single precision with these errors can stand in for the matrix with the entries
    /// `entry(i, j)`: its range must suffice, and its errors must be small beside the curvature
    /// Kᵢᵢ + Kⱼⱼ − 2Kᵢⱼ of a usual pair.
    pub fn resolves(self, order: usize, entry: impl Fn(usize, usize) -> f64) -> bool {
        const PAIRS: usize = 15;
        let mut curvatures: [f64; PAIRS] = std::array::from_fn(|k| {
            let (i, j) = (
                k * order / PAIRS,
                (k * order / PAIRS + order * 3 / 7 + k) % order,
            );
            (entry(i, i) + entry(j, j) - 2.0 * entry(i, j)).abs()
        });
        let usual = *curvatures
            .select_nth_unstable_by(PAIRS / 2, f64::total_cmp)
            .1;
        (1e-12..1e12).contains(&usual) && self.typical < 1e-4 * usual && self.worst < 1e-2 * usual
    }
}
