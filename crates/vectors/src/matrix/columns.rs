//! Finding and renumbering the columns of sparse rows.

use crate::{Csr, Error, Matrix, MatrixView, Row, Rows, with_rows};

impl MatrixView<'_> {
    /// The columns in which a value is stored, ascending.
    pub fn used_columns(&self) -> Vec<usize> {
        // A table of all columns is faster than sorting, unless it would dwarf the matrix.
        if self.columns() <= 8 * self.stored_values() {
            let mut is_used = vec![false; self.columns()];
            with_rows!(self, x => x.rows().flat_map(Row::entries).for_each(|(column, _)| is_used[column] = true));
            return (0..is_used.len())
                .filter(|&column| is_used[column])
                .collect();
        }
        let mut used: Vec<_> = with_rows!(self, x => x.rows().flat_map(Row::entries).map(|(column, _)| column).collect());
        used.sort_unstable();
        used.dedup();
        used
    }

    /// A sparse copy of `width` columns, with each column at its `place`, or else left out. It
    /// fails unless the places ascend with the columns and stay below `width`.
    pub fn renumbered(
        &self,
        width: usize,
        place: impl Fn(usize) -> Option<usize>,
    ) -> Result<Matrix, Error> {
        let moved = |(column, value)| Some((place(column)?, value));
        let copy = with_rows!(self, x => Csr::from_entries(width, x.rows().map(|row| row.entries().filter_map(moved))));
        Ok(copy?.into())
    }

    /// A sparse copy without the first `count` columns.
    pub fn without_first_columns(&self, count: usize) -> Result<Matrix, Error> {
        self.renumbered(self.columns().saturating_sub(count), |column| {
            column.checked_sub(count)
        })
    }
}
