//! The size of a matrix's values.

use rayon::prelude::*;

use super::VALUES_PER_TASK;
use crate::{Float, MatrixView, Row, Rows, Samples, vectorized, with_rows};

impl MatrixView<'_> {
    /// The largest absolute value, or NaN if there is one.
    pub fn magnitude(&self) -> f64 {
        // As integers, the bits of NaN exceed those of every number.
        fn largest_bits<T: Float>(values: &[T]) -> u64 {
            vectorized!(_ => values.iter().fold(0, |most, value| value.to_f64().abs().to_bits().max(most)))
        }
        // Contiguous values are read without stopping at each row.
        let largest = with_rows!(self, x => match x.selection().is_all() {
            true => x.storage().par_chunks(VALUES_PER_TASK).map(largest_bits).max(),
            false => (0..x.len()).into_par_iter().with_min_len(self.rows_per_task()).map(|row| largest_bits(x.row(row).values())).max(),
        });
        f64::from_bits(largest.unwrap_or(0))
    }
}

/// The largest power of two that is no larger than `value`, from about 1e-300 to 1e300.
/// Scaling by it costs no digits.
pub fn power_of_two(value: f64) -> f64 {
    const EXPONENT: u64 = 0x7ff << 52;
    f64::from_bits(value.clamp(1e-300, 1e300).to_bits() & EXPONENT)
}
