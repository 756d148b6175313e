//! The sample matrix: one sample in each row, dense or sparse, `f32` or `f64`.

mod affine;
mod buffer;
mod columns;
mod csr;
mod dense;
mod magnitude;
mod originals;
mod row;
mod typical;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub(crate) use csr::check_sizes;
pub use csr::{Csr, MAX_COLUMNS};
pub use dense::Dense;
pub use magnitude::power_of_two;
pub use row::{Row, SparseRow};

use crate::{Error, Float, Samples, Selection, slices};

/// A matrix that owns or borrows its values. Cloning it and selecting rows copy none of them.
///
/// An algorithm enters its generic code once, through [`with_rows!`](crate::with_rows).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MatrixView<'a> {
    /// Row-major `f32` values.
    DenseF32(Dense<'a, f32>),
    /// Row-major `f64` values.
    DenseF64(Dense<'a, f64>),
    /// Compressed sparse rows of `f32`.
    SparseF32(Csr<'a, f32>),
    /// Compressed sparse rows of `f64`.
    SparseF64(Csr<'a, f64>),
}

/// A matrix that borrows nothing.
pub type Matrix = MatrixView<'static>;

/// What the four kinds of [`MatrixView`] have in common.
pub trait Rows: Samples {
    /// The type of the values.
    type Value: Float;
    /// One row.
    type Row<'r>: Row<Value = Self::Value>
    where
        Self: 'r;

    /// The number of columns.
    fn columns(&self) -> usize;

    /// The number of columns, less the empty one of a [`Csr::numbered_from_one`] matrix.
    fn features(&self) -> usize {
        self.columns()
    }

    /// The rows of the storage that this view shows.
    fn selection(&self) -> &Selection;

    /// The row at `row`.
    ///
    /// # Panics
    /// If `row` is out of range.
    fn row(&self, row: usize) -> Self::Row<'_>;

    /// The rows in order.
    fn rows(&self) -> impl ExactSizeIterator<Item = Self::Row<'_>> {
        (0..self.len()).map(|row| self.row(row))
    }
}

/// Evaluates `rows => expression` with the [`Rows`] inside a `&MatrixView`.
///
/// ```
/// use wideberth_vectors::{Dense, Float, Matrix, Row, Rows, with_rows};
///
/// fn total(x: &impl Rows) -> f64 {
///     x.rows().flat_map(Row::entries).map(|(_, value)| value).sum()
/// }
/// let x: Matrix = Dense::new(2, 2, vec![1.0_f32, 2.0, 3.0, 4.0])?.into();
/// assert_eq!(with_rows!(&x, rows => total(rows)), 10.0);
/// # Ok::<(), wideberth_vectors::Error>(())
/// ```
#[macro_export]
macro_rules! with_rows {
    ($matrix:expr, $rows:pat => $expression:expr) => {
        match $matrix {
            $crate::MatrixView::DenseF32($rows) => $expression,
            $crate::MatrixView::DenseF64($rows) => $expression,
            $crate::MatrixView::SparseF32($rows) => $expression,
            $crate::MatrixView::SparseF64($rows) => $expression,
        }
    };
}

/// The number of values that is worth handing to another thread in a simple pass over a matrix.
const VALUES_PER_TASK: usize = 1 << 17;

impl MatrixView<'_> {
    /// The number of columns.
    pub fn columns(&self) -> usize {
        with_rows!(self, rows => rows.columns())
    }

    /// See [`Rows::features`].
    pub fn features(&self) -> usize {
        with_rows!(self, rows => rows.features())
    }

    /// Whether only the non-zero values are stored.
    pub fn is_sparse(&self) -> bool {
        matches!(self, Self::SparseF32(_) | Self::SparseF64(_))
    }

    /// The rows of the storage that this view shows.
    pub fn selection(&self) -> &Selection {
        with_rows!(self, rows => rows.selection())
    }

    /// The number of values that the rows hold: all of them, or a sparse matrix's entries.
    pub fn stored_values(&self) -> usize {
        match self {
            _ if !self.is_sparse() => self.len() * self.columns(),
            _ if self.selection().is_all() => with_rows!(self, x => x.storage().len()),
            _ => with_rows!(self, x => x.rows().map(|row| row.values().len()).sum()),
        }
    }

    /// The number of rows that is worth handing to another thread in a simple pass.
    pub fn rows_per_task(&self) -> usize {
        (VALUES_PER_TASK * self.len() / self.stored_values().max(1)).max(1)
    }

    /// The value at `row` and `column`; 0 past the last column.
    ///
    /// # Panics
    /// If `row` is out of range.
    pub fn get(&self, row: usize, column: usize) -> f64 {
        with_rows!(self, rows => rows.row(row).value(column))
    }

    /// The row at `row`, with its zeros.
    ///
    /// # Panics
    /// If `row` is out of range.
    pub fn row_to_vec(&self, row: usize) -> Vec<f64> {
        let mut values = vec![0.0; self.columns()];
        with_rows!(self, rows => rows.row(row).entries().for_each(|(column, value)| values[column] = value));
        values
    }

    /// A copy of the rows that this view shows, which keeps nothing else alive.
    pub fn to_matrix(&self) -> Matrix {
        with_rows!(self, rows => rows.compacted().into())
    }

    /// A dense copy, of `len() × columns()` values.
    pub fn to_dense<T: Float>(&self) -> Dense<'static, T> {
        with_rows!(self, rows => Dense::copy_of(rows))
    }

    /// A sparse copy without zeros. It fails past [`MAX_COLUMNS`].
    pub fn to_sparse<T: Float>(&self) -> Result<Csr<'static, T>, Error> {
        with_rows!(self, x => Csr::from_entries(x.columns(), x.rows().map(|row| {
            row.entries().filter(|&(_, value)| value != 0.0).map(|(column, value)| (column, T::from_f64(value)))
        })))
    }

    /// Fails at the first value that is NaN or infinite.
    pub fn check_finite(&self) -> Result<(), Error> {
        fn fault(x: &impl Rows, row: usize) -> Option<Error> {
            let position = slices::first_non_finite(x.row(row).values())?;
            let (column, value) = x.row(row).entries().nth(position)?;
            Some(Error::NotFinite { row, column, value })
        }
        fn all_finite<T: Float>(values: &[T]) -> bool {
            values
                .par_chunks(VALUES_PER_TASK)
                .all(|values| slices::first_non_finite(values).is_none())
        }
        // Contiguous values are cleared without stopping at each row.
        if self.selection().is_all() && with_rows!(self, x => all_finite(x.storage())) {
            return Ok(());
        }
        let rows = (0..self.len())
            .into_par_iter()
            .with_min_len(self.rows_per_task());
        with_rows!(self, x => rows.find_map_first(|row| fault(x, row))).map_or(Ok(()), Err)
    }

    /// Fails if dense rows do not have `expected` columns. Sparse rows have any width.
    pub fn check_width(&self, expected: usize) -> Result<(), Error> {
        if self.is_sparse() || self.is_empty() || self.columns() == expected {
            return Ok(());
        }
        Err(Error::Width {
            row: 0,
            found: self.columns(),
            expected,
        })
    }
}

impl Samples for MatrixView<'_> {
    fn len(&self) -> usize {
        self.selection().len()
    }

    fn select(&self, rows: &[usize]) -> Self {
        with_rows!(self, x => x.select(rows).into())
    }

    fn validate(&self) -> Result<(), Error> {
        self.check_finite()
    }
}

impl<'a, T: Float> From<Dense<'a, T>> for MatrixView<'a> {
    fn from(dense: Dense<'a, T>) -> Self {
        T::dense_view(dense)
    }
}

impl<'a, T: Float> From<Csr<'a, T>> for MatrixView<'a> {
    fn from(sparse: Csr<'a, T>) -> Self {
        T::sparse_view(sparse)
    }
}
