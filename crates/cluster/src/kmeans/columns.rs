//! Renumbering the columns of sparse rows, so that centres are dense over the used columns only.

use wideberth_estimator::{Result, Samples};
use wideberth_vectors::{Csr, Matrix, MatrixView, Row, Rows};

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
        let mut used = x.used_columns();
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
        Ok(match &self.used {
            Some(used) => x.renumbered(used.len(), |column| used.binary_search(&column).ok())?,
            None => x.renumbered(self.total, |column| (column < self.total).then_some(column))?,
        })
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
