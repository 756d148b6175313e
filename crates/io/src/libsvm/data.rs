//! Data files: `label [qid:N] index:value …`, one sample on each line.

use std::{io::Write, mem::take, path::Path};

use wideberth_estimator::Error as DataError;
use wideberth_vectors::{Float, IntoSamples, Matrix, MatrixView, Row, Rows, Samples, with_rows};

use super::rows::{Layout, SparseLines, write_entries};
use crate::{
    Class, Error, Input, Result, Shortest,
    blocks::{BATCH_BLOCKS, batches},
    write_atomically,
};

/// The rows of a LIBSVM data file.
#[derive(Debug, Clone, PartialEq)]
pub struct LibsvmData {
    /// The samples, as a sparse matrix whose column `i` holds the entries with index `i`. So two
    /// files always line up, and column 0 is empty unless the file uses that index.
    /// `x.features()` does not count that empty column.
    pub x: Matrix,
    /// The label of each row.
    pub targets: Vec<f64>,
    /// The `qid:` of each row.
    pub queries: Vec<Option<u64>>,
    file: String,
}

impl LibsvmData {
    /// The labels as classes. It fails if they have fractions and over 100 distinct values.
    pub fn classes(&self) -> Result<Vec<Class>> {
        Class::of_numbers(&self.targets).map_err(|problem| Error::file(&self.file, problem))
    }
}

/// Reads a LIBSVM data file, plain or gzipped, or standard input for the path `-`.
pub fn read_libsvm(path: impl AsRef<Path>) -> Result<LibsvmData> {
    LibsvmReader::new(Input::open(path)?).read()
}

/// Reads LIBSVM data, whole or in batches. An input without any row is an error.
#[derive(Debug)]
pub struct LibsvmReader {
    input: Input,
    float32: bool,
    has_rows: bool,
}

impl LibsvmReader {
    /// A reader that holds values as `f64`.
    pub fn new(input: Input) -> Self {
        Self {
            input,
            float32: false,
            has_rows: false,
        }
    }

    /// Whether to hold values as `f32`. Labels stay `f64`.
    pub fn float32(self, float32: bool) -> Self {
        Self { float32, ..self }
    }

    /// Reads all rows.
    pub fn read(mut self) -> Result<LibsvmData> {
        self.read_blocks(usize::MAX)
    }

    /// Reads the rows in order, a few megabytes at a time. Each batch is as wide as its own
    /// highest index asks.
    pub fn batches(mut self) -> impl Iterator<Item = Result<LibsvmData>> {
        batches(move || Ok(Some(self.read_blocks(BATCH_BLOCKS)?).filter(|data| !data.x.is_empty())))
    }

    fn read_blocks(&mut self, blocks: usize) -> Result<LibsvmData> {
        let data = if self.float32 {
            self.read_as::<f32>(blocks)
        } else {
            self.read_as::<f64>(blocks)
        }?;
        self.has_rows |= !data.x.is_empty();
        if !self.has_rows {
            return Err(Error::no_rows(&self.input));
        }
        Ok(data)
    }

    fn read_as<T: Float>(&mut self, blocks: usize) -> Result<LibsvmData> {
        let mut lines = SparseLines::<T>::read(&mut self.input, Layout::Sample, blocks)?;
        let file = self.input.name().to_owned();
        Ok(LibsvmData {
            targets: take(&mut lines.leading),
            queries: take(&mut lines.queries),
            x: lines.into_matrix(&file)?.numbered_from_one().into(),
            file,
        })
    }
}

/// Writes samples and their labels so that they read back to the same bits.
///
/// Column `i` is written as index `i`. A dense matrix's zeros are left out; a sparse matrix's
/// entries are all written, as a precomputed kernel needs.
pub fn write_libsvm<'a>(
    path: impl AsRef<Path>,
    x: impl IntoSamples<MatrixView<'a>>,
    targets: &[f64],
) -> Result<()> {
    let checked = || -> Result<MatrixView, DataError> {
        let x = x.into_samples()?;
        x.check_finite()?;
        DataError::check_length(x.len(), targets.len(), "labels")?;
        DataError::check_finite(targets, "label")?;
        Ok(x)
    };
    let x = checked().map_err(|error| Error::file(&path.as_ref().to_string_lossy(), error))?;
    let is_written = |&(_, value): &(usize, f64)| value != 0.0 || x.is_sparse();
    write_atomically(path, |out| {
        for (row, &target) in targets.iter().enumerate() {
            write!(out, "{}", Shortest(target))?;
            with_rows!(&x, x => write_entries(out, x.row(row).entries().filter(is_written)))?;
        }
        Ok(())
    })
}
