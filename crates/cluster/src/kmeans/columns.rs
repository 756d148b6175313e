//! Renumbering the columns of sparse rows, so that centres are dense over the used columns only.

use wideberth_estimator::{Result, Samples};
use wideberth_vectors::{Csr, Matrix, MatrixView, Row, Rows, with_rows};

use super::Centres;

/// The columns that centres have.
pub(super) struct Columns {
    total: usize,
    /// Ascending; all of them if `None`.
    used: Option<Vec<usize>>,
}

impl Columns {
    /// The columns of `x` and of `centres`, without the empty ones if most are.
    pub fn used_by(x: &MatrixView<'_>, centres: Option<&Centres>) -> Self {
        let total = x.columns();
        if !x.is_sparse() || total * 4 <= x.stored_values() {
            return Self { total, used: None };
        }
        let mut used: Vec<_> =
            with_rows!(x, x => x.rows().flat_map(Row::entries).map(|entry| entry.0).collect());
        let given = centres
            .iter()
            .flat_map(|centres| centres.rows())
            .flat_map(Row::entries);
        // Column 0 leaves a column even where every row is empty.
        used.extend(
            given
                .filter(|entry| entry.1 != 0.0)
                .map(|entry| entry.0)
                .chain([0]),
        );
        used.sort_unstable();
        used.dedup();
        Self {
            total,
            used: Some(used),
        }
    }

    /// `x` in these columns alone.
    pub fn restrict<'a>(&self, x: &MatrixView<'a>) -> Result<MatrixView<'a>> {
        if self.used.is_none() && x.columns() == self.total {
            return Ok(x.clone());
        }
        let place = |(column, value): (usize, f64)| match &self.used {
            Some(used) => Some((used.binary_search(&column).ok()?, value)),
            None => (column < self.total).then_some((column, value)),
        };
        let width = self.used.as_ref().map_or(self.total, Vec::len);
        Ok(with_rows!(x, x => Csr::from_entries(width, x.rows().map(|row| row.entries().filter_map(place))))?.into())
    }

    /// `centres` in the original columns.
    pub fn expand(&self, centres: Centres) -> Result<Matrix> {
        let Some(used) = &self.used else {
            return Ok(centres.into());
        };
        let entries = |row| {
            used.iter()
                .copied()
                .zip(centres[row].iter().copied())
                .filter(|entry| entry.1 != 0.0)
        };
        Ok(Csr::from_entries(self.total, (0..centres.len()).map(entries))?.into())
    }
}
