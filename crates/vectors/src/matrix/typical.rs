//! An origin amid the rows.

use std::array;

use crate::{MatrixView, Row, Rows, Samples, with_rows};

impl MatrixView<'_> {
    /// For each of `columns`, a median of medians of 27 rows; 0 if there is no row. Unlike a mean,
    /// it ignores outliers and leaves whole numbers whole, and so exact.
    pub fn typical_values(&self, columns: impl Iterator<Item = usize>) -> Vec<f64> {
        const ROWS: usize = 27;
        if self.is_empty() {
            return columns.map(|_| 0.0).collect();
        }
        with_rows!(self, x => {
            let rows: [_; ROWS] = array::from_fn(|k| x.row((2 * k + 1) * x.len() / (2 * ROWS)));
            let typical = |column| {
                median(|a| median(|b| median(|c| rows[9 * a + 3 * b + c].value(column))))
            };
            columns.map(typical).collect()
        })
    }
}

/// The middle one of the values at 0, 1 and 2.
#[inline(always)]
fn median(value: impl Fn(usize) -> f64) -> f64 {
    let (a, b, c) = (value(0), value(1), value(2));
    a.min(b).max(a.max(b).min(c))
}
