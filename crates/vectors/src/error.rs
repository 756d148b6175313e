/// Why a vector or matrix cannot be built or used. Rows and columns count from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The parts of a vector or matrix do not fit together.
    #[error("{0}")]
    Shape(String),
    /// A value is NaN or infinite.
    #[error("row {row}, column {column}: {value} is not a finite number")]
    NotFinite {
        /// The row that holds the value.
        row: usize,
        /// The column that holds the value.
        column: usize,
        /// The value.
        value: f64,
    },
    /// A dense row has too few or too many columns.
    #[error("row {row} has {found} columns, but {expected} are expected")]
    Width {
        /// The first such row.
        row: usize,
        /// Its width.
        found: usize,
        /// The width that it should have.
        expected: usize,
    },
}

impl Error {
    pub(crate) fn out_of_range(index: usize, length: usize) -> Self {
        Self::Shape(format!("index {index} is out of range for length {length}"))
    }
}
