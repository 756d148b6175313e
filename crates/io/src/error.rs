use std::io;

use crate::Input;

/// The result of anything that can fail with an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operating system or the decompressor reported a failure.
    #[error("{file}: {cause}")]
    Io {
        /// The file's name.
        file: String,
        /// The failure.
        cause: io::Error,
    },
    /// One line is at fault.
    #[error("{file}, line {line}: {problem}")]
    Line {
        /// The file's name.
        file: String,
        /// The line, counted from 1.
        line: usize,
        /// What is wrong, and what to do.
        problem: String,
    },
    /// One cell of a table is at fault.
    #[error("{file}, line {line}, column {}: {problem}", quoted(column))]
    Cell {
        /// The file's name.
        file: String,
        /// The line on which the cell's row starts, counted from 1.
        line: usize,
        /// The column's name.
        column: String,
        /// What is wrong, and what to do.
        problem: String,
    },
    /// The contents as a whole are at fault, or do not suit the options.
    #[error("{file}: {problem}")]
    File {
        /// The file's name.
        file: String,
        /// What is wrong, and what to do.
        problem: String,
    },
}

impl Error {
    pub(crate) fn io(file: &str, cause: io::Error) -> Self {
        let file = file.into();
        Self::Io { file, cause }
    }

    pub(crate) fn line(file: &str, line: usize, problem: impl Into<String>) -> Self {
        Self::Line {
            file: file.into(),
            line,
            problem: problem.into(),
        }
    }

    pub(crate) fn cell(file: &str, column: &str, (line, problem): (usize, String)) -> Self {
        Self::Cell {
            file: file.into(),
            line,
            column: column.into(),
            problem,
        }
    }

    pub(crate) fn no_rows(input: &Input) -> Self {
        Self::line(
            input.name(),
            input.line(),
            "the file ends without a row of data",
        )
    }

    pub(crate) fn file(file: &str, problem: impl ToString) -> Self {
        Self::File {
            file: file.into(),
            problem: problem.to_string(),
        }
    }
}

/// A user's text for a message: quoted, cut short, and with control characters escaped.
pub(crate) fn quoted(text: impl AsRef<[u8]>) -> String {
    const SHOWN: usize = 60;
    let text = String::from_utf8_lossy(text.as_ref());
    match text.char_indices().nth(SHOWN) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
