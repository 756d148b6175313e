/// The result of anything that can fail with an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why fitting, predicting or scoring failed. Rows and columns count from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The samples are malformed.
    #[error(transparent)]
    Samples(#[from] wideberth_vectors::Error),
    /// There are no rows.
    #[error("there are no rows")]
    NoRows,
    /// Two things that belong together row by row differ in length.
    #[error("there are {rows} rows but {found} {what}")]
    Length {
        /// The number of rows.
        rows: usize,
        /// The number of the other things.
        found: usize,
        /// What those are, in the plural.
        what: &'static str,
    },
    /// A parameter is out of range.
    #[error("{name} {problem}")]
    Parameter {
        /// The parameter.
        name: &'static str,
        /// The rest of the sentence, such as "must be positive, but is -1".
        problem: String,
    },
    /// The data does not suit the task; the message says where, why and what to do.
    #[error("{0}")]
    Data(String),
    /// The cancel flag of the [`Context`](crate::Context) was set.
    #[error("cancelled")]
    Cancelled,
    /// The deadline of the [`Context`](crate::Context) passed.
    #[error("the time limit was reached")]
    TimeLimit,
}

impl Error {
    /// Fails unless there are as many `what` as rows.
    pub fn check_length(rows: usize, found: usize, what: &'static str) -> Result<()> {
        if rows == found {
            Ok(())
        } else {
            Err(Self::Length { rows, found, what })
        }
    }

    /// Fails unless a loaded model is `sound`, saying `what` it should have.
    pub fn check_saved(sound: bool, what: &str) -> Result<()> {
        if sound {
            return Ok(());
        }
        Err(Self::Data(format!("the saved model does not have {what}")))
    }

    /// Fails at the first of `values`, one `what` for each row, that is NaN or infinite.
    pub fn check_finite(values: &[f64], what: &str) -> Result<()> {
        match wideberth_vectors::slices::first_non_finite(values) {
            Some(row) => Err(Self::Data(format!(
                "row {row}: the {what} {} is not a finite number",
                values[row]
            ))),
            None => Ok(()),
        }
    }
}
