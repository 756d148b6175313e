//! What models take.

use wideberth_estimator::{Error, IntoSamples, Kind, Result, Samples, Schema, Table};
use wideberth_io::Sequences;
use wideberth_vectors::{AsRow, Csr, Dense, Float, MatrixView};

use super::SequenceRows;

/// Samples in any of the forms that a [`Model`](crate::Model) takes.
#[derive(Debug, Clone)]
pub enum Features<'a> {
    /// Numbers in columns without names.
    Matrix(MatrixView<'a>),
    /// Named columns of numbers or categories.
    Table(Table),
    /// Sequences of tokens.
    Sequences(SequenceRows),
}

impl<'a> Features<'a> {
    /// The samples as a matrix. A table must hold only numbers.
    pub fn matrix(&self) -> Result<&MatrixView<'a>> {
        match self {
            Self::Matrix(matrix) => Ok(matrix),
            Self::Sequences(_) => Err(Error::Data(
                "these are sequences of tokens, which only a tagger takes, and without scaling"
                    .into(),
            )),
            Self::Table(table) => match table.schema().names(Kind::Category).next() {
                None => Ok(table.numbers()),
                Some(name) => Err(Error::Data(format!(
                    "column {name:?} holds categories, but the model was trained on numbers alone"
                ))),
            },
        }
    }

    /// The samples as sequences.
    pub fn sequences(&self) -> Result<&SequenceRows> {
        match self {
            Self::Sequences(sequences) => Ok(sequences),
            _ => Err(Error::Data(
                "a tagger takes sequences of tokens, not rows of features".into(),
            )),
        }
    }

    /// The samples as a table. A matrix's columns are taken to be those of `schema`, in order.
    pub(super) fn table(&self, schema: &Schema) -> Result<Table> {
        if let Self::Table(table) = self {
            return Ok(table.clone());
        }
        let (matrix, columns) = (self.matrix()?, schema.fields().len());
        if let Some(name) = schema.names(Kind::Category).next() {
            return Err(Error::Data(format!(
                "the model's column {name:?} holds categories, so it needs a table, not a matrix"
            )));
        }
        if matrix.columns() != columns {
            return Err(Error::Data(format!(
                "the matrix has {} columns, but the model was trained on {columns}",
                matrix.columns()
            )));
        }
        Table::new(schema.clone(), matrix.to_dense::<f64>(), Vec::new())
    }
}

impl Samples for Features<'_> {
    fn len(&self) -> usize {
        match self {
            Self::Matrix(matrix) => matrix.len(),
            Self::Table(table) => table.len(),
            Self::Sequences(sequences) => sequences.len(),
        }
    }

    fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Matrix(matrix) => Self::Matrix(matrix.select(rows)),
            Self::Table(table) => Self::Table(table.select(rows)),
            Self::Sequences(sequences) => Self::Sequences(sequences.select(rows)),
        }
    }
}

/// A table, a matrix, a collection of rows, or sequences.
pub trait IntoFeatures<'a> {
    /// Views the samples.
    fn into_features(self) -> Result<Features<'a>>;
}

impl<'a> IntoFeatures<'a> for &Features<'a> {
    fn into_features(self) -> Result<Features<'a>> {
        Ok(self.clone())
    }
}

impl<'a> IntoFeatures<'a> for &Table {
    fn into_features(self) -> Result<Features<'a>> {
        Ok(Features::Table(self.clone()))
    }
}

impl<'a> IntoFeatures<'a> for Sequences {
    fn into_features(self) -> Result<Features<'a>> {
        Ok(Features::Sequences(self.into()))
    }
}

macro_rules! matrices {
    ($([$($generics:tt)*] $matrix:ty;)*) => {$(
        impl<'a, $($generics)*> IntoFeatures<'a> for $matrix {
            fn into_features(self) -> Result<Features<'a>> {
                Ok(Features::Matrix(self.into_samples()?))
            }
        }
    )*};
}

matrices! {
    [] &MatrixView<'a>;
    [T: Float] &Dense<'a, T>;
    [T: Float] &Csr<'a, T>;
    [R: AsRow] &'a [R];
    [R: AsRow] &'a Vec<R>;
    [R: AsRow, const N: usize] &'a [R; N];
}
