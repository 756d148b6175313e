//! Keeping memory in step with the entries of a sparse matrix, not with its largest index.

use serde::{Deserialize, Serialize};
use wideberth_vectors::{MAX_COLUMNS, MatrixView, slices};

use crate::{Error, Result};

/// Whether `columns` columns, of which `entries` values are stored, are few or full enough to be
/// kept with their zeros.
pub fn suits_dense(columns: usize, entries: usize) -> bool {
    columns <= 256 || columns <= 8 * entries
}

/// The columns for which a model keeps a number, each in one slot of a list.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Slots {
    /// The width of the training matrix.
    pub width: usize,
    /// The columns in use, ascending, if the matrix was sparse with far more columns than entries.
    /// Otherwise every column has a slot.
    used: Option<Vec<u32>>,
}

#[expect(clippy::len_without_is_empty, reason = "no model asks")]
impl Slots {
    /// A slot for each of `width` columns.
    pub fn all(width: usize) -> Self {
        Self { width, used: None }
    }

    /// The slots for a model that is trained on `x`.
    pub fn of(x: &MatrixView<'_>) -> Self {
        if suits_dense(x.columns(), x.stored_values()) {
            return Self::all(x.columns());
        }
        Self::in_use(x)
    }

    /// A slot only for each column in which `x` stores a value.
    pub fn in_use(x: &MatrixView<'_>) -> Self {
        let width = x.columns();
        if !x.is_sparse() {
            return Self::all(width);
        }
        let used = x
            .used_columns()
            .iter()
            .map(|&column| column as u32)
            .collect();
        Self {
            width,
            used: Some(used),
        }
    }

    /// Only `slots`, which must ascend.
    pub fn select(&self, slots: &[usize]) -> Self {
        let used = slots.iter().map(|&slot| self.column(slot) as u32).collect();
        Self {
            width: self.width,
            used: Some(used),
        }
    }

    /// The number of slots.
    pub fn len(&self) -> usize {
        self.used.as_ref().map_or(self.width, Vec::len)
    }

    /// Whether every column has a slot.
    pub fn is_all(&self) -> bool {
        self.used.is_none()
    }

    /// The slot of `column`. A column without one was all zero in training.
    #[inline]
    pub fn find(&self, column: usize) -> Option<usize> {
        match &self.used {
            None => (column < self.width).then_some(column),
            Some(used) => used
                .binary_search_by(|&index| (index as usize).cmp(&column))
                .ok(),
        }
    }

    /// The column of `slot`.
    pub fn column(&self, slot: usize) -> usize {
        self.used.as_ref().map_or(slot, |used| used[slot] as usize)
    }

    /// A number for each column, from one for each slot. The other columns get 0.
    pub fn spread(&self, values: &[f64]) -> Vec<f64> {
        let mut spread = vec![0.0; self.width];
        for (slot, &value) in values.iter().enumerate() {
            spread[self.column(slot)] = value;
        }
        spread
    }

    /// Validates `x` and returns it with one column for each slot. A sparse result may have fewer.
    pub fn view<'x>(&self, x: &MatrixView<'x>) -> Result<MatrixView<'x>> {
        x.check_width(self.width)?;
        x.check_finite()?;
        self.renumber(x)
    }

    /// [`view`](Self::view) for a function under which NaN and infinity spread, so that
    /// [`of_rows`](crate::scores::of_rows) finds them. It validates only what loses a column.
    pub fn spreading_view<'x>(&self, x: &MatrixView<'x>) -> Result<MatrixView<'x>> {
        x.check_width(self.width)?;
        match self.is_all() && x.columns() <= self.width {
            true => Ok(x.clone()),
            false => self.view(x),
        }
    }

    /// [`view`](Self::view) without the validation.
    pub fn renumber<'x>(&self, x: &MatrixView<'x>) -> Result<MatrixView<'x>> {
        if self.is_all() && x.columns() <= self.width {
            return Ok(x.clone());
        }
        Ok(x.renumbered(self.len(), |column| self.find(column))?)
    }

    /// Fails unless these loaded slots are sound and `values` has a finite number for each.
    pub fn check(&self, values: &[f64]) -> Result<()> {
        let used = self.used.as_deref().unwrap_or_default();
        let sound = self.width <= MAX_COLUMNS
            && used.is_sorted_by(|a, b| a < b)
            && used.last().is_none_or(|&last| (last as usize) < self.width)
            && values.len() == self.len()
            && slices::first_non_finite(values).is_none();
        Error::check_saved(sound, "one finite number for each of its columns")
    }
}
