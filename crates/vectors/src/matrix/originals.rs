//! Finding equal rows.

use rayon::prelude::*;

use crate::{MatrixView, Row, Rows, Samples, with_rows};

impl MatrixView<'_> {
    /// For each row, the first row that equals it.
    pub fn originals(&self) -> Vec<usize> {
        let rows = (0..self.len())
            .into_par_iter()
            .with_min_len(self.rows_per_task());
        let mut hashed: Vec<_> =
            with_rows!(self, x => rows.map(|row| (hash(x.row(row)), row)).collect());
        hashed.sort_unstable();
        let mut originals = vec![0; self.len()];
        for equal in hashed
            .chunk_by(|a, b| a.0 == b.0 && with_rows!(self, x => are_equal(x.row(a.1), x.row(b.1))))
        {
            equal
                .iter()
                .for_each(|&(_, row)| originals[row] = equal[0].1);
        }
        originals
    }
}

/// Stored zeros, of either sign, make no difference.
fn are_equal<R: Row>(a: R, b: R) -> bool {
    let non_zeros = |row: R| row.entries().filter(|&(_, value)| value != 0.0);
    a == b || non_zeros(a).eq(non_zeros(b))
}

/// A sum of independent terms, which a processor overlaps where a chained hash would wait.
fn hash(row: impl Row) -> u64 {
    row.entries().fold(0, |hash: u64, (column, value)| {
        let place = (column as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let product = u128::from(value.to_bits() ^ 0x2545_f491_4f6c_dd1d) * u128::from(place);
        hash.wrapping_add((product as u64 ^ (product >> 64) as u64) * u64::from(value != 0.0))
    })
}
