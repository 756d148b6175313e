//! Writes CSV that a spreadsheet can open without running any of it.

use std::{fmt::Display, io::Write, path::Path};

use crate::{Error, OutputFile, Result, Shortest, number::finite_number};

/// Writes rows of text and numbers to an [`OutputFile`].
///
/// Text that a spreadsheet would take for a formula, such as `=1+1`, gets an apostrophe in front.
/// Numbers such as `-1` and `+1` stay as they are.
///
/// ```
/// use wideberth_io::CsvWriter;
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("predictions.csv");
/// let mut writer = CsvWriter::create(&path, ["prediction", "probability"])?;
/// writer.row(["=1+1"], &[0.75])?;
/// writer.row(["-1"], &[0.5])?;
/// writer.commit()?;
/// assert_eq!(std::fs::read_to_string(path)?, "prediction,probability\n'=1+1,0.75\n-1,0.5\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct CsvWriter {
    file: OutputFile,
}

impl CsvWriter {
    /// Starts a file, or standard output for the path `-`, with its `header`.
    pub fn create(
        path: impl AsRef<Path>,
        header: impl IntoIterator<Item = impl Display>,
    ) -> Result<Self> {
        let mut writer = Self {
            file: OutputFile::create(path)?,
        };
        writer.row(header, &[])?;
        Ok(writer)
    }

    /// Writes a row of `texts` followed by `numbers`, which keep their full precision.
    pub fn row(
        &mut self,
        texts: impl IntoIterator<Item = impl Display>,
        numbers: &[f64],
    ) -> Result<()> {
        let write = || {
            let mut separator = "";
            for text in texts {
                write!(self.file, "{separator}{}", escaped(text.to_string()))?;
                separator = ",";
            }
            for &number in numbers {
                write!(self.file, "{separator}{}", Shortest(number))?;
                separator = ",";
            }
            writeln!(self.file)
        };
        write().map_err(|cause| Error::io(self.file.name(), cause))
    }

    /// Puts the file in place. Dropping the writer instead leaves the target as it was.
    pub fn commit(self) -> Result<()> {
        self.file.commit()
    }
}

fn escaped(mut text: String) -> String {
    let start = text.trim_start();
    // A lone sign is no formula.
    if start.starts_with(['=', '+', '-', '@']) && start.len() > 1 && finite_number(start).is_none()
    {
        text.insert(0, '\'');
    }
    // Some spreadsheets split at semicolons and tabs too.
    if text.is_empty() || text.contains([',', ';', '\t', '"', '\n', '\r']) {
        text = format!("\"{}\"", text.replace('"', "\"\""));
    }
    text
}
