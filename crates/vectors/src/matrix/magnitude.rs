//! The size of a matrix's values.

use rayon::prelude::*;

use crate::{Float, MatrixView, Row, Rows, Samples, vectorized, with_rows};

impl MatrixView<'_> {
    /// The largest absolute value, or NaN if there is one.
    pub fn magnitude(&self) -> f64 {
        // As integers, the bits of NaN exceed those of every number.
        #[inline(always)]
        fn largest_bits(x: &impl Rows, rows: std::ops::Range<usize>) -> u64 {
            let mut largest = 0;
            for row in rows {
                for value in x.row(row).values() {
                    largest = largest.max(value.to_f64().abs().to_bits());
                }
            }
            largest
        }
        let step = self.rows_per_task();
        let tasks = (0..self.len()).into_par_iter().step_by(step).map(|first| {
            let rows = first..self.len().min(first + step);
            vectorized!(_ => with_rows!(self, x => largest_bits(x, rows)))
        });
        f64::from_bits(tasks.max().unwrap_or(0))
    }
}

/// The largest power of two that is no larger than `value`, from about 1e-300 to 1e300.
/// Scaling by it costs no digits.
pub fn power_of_two(value: f64) -> f64 {
    const EXPONENT: u64 = 0x7ff << 52;
    f64::from_bits(value.clamp(1e-300, 1e300).to_bits() & EXPONENT)
}
