use std::{borrow::Cow, sync::Arc};

use rayon::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Row, Rows, VALUES_PER_TASK, buffer::Buffer};
use crate::{Error, Float, IntoSamples, MatrixView, Samples, Selection, pages};

/// A row-major matrix. `matrix[row][column]` reads a value.
#[derive(Debug, Clone)]
pub struct Dense<'a, T> {
    values: Buffer<'a, T>,
    columns: usize,
    selection: Selection,
}

impl<'a, T: Float> Dense<'a, T> {
    /// Takes `rows × columns` values, row after row.
    pub fn new(rows: usize, columns: usize, values: Vec<T>) -> Result<Self, Error> {
        Self::checked(rows, columns, values.into())
    }

    /// Borrows `rows × columns` values, row after row.
    pub fn borrowed(rows: usize, columns: usize, values: &'a [T]) -> Result<Self, Error> {
        Self::checked(rows, columns, Buffer::Borrowed(values))
    }

    /// Copies rows of equal length.
    pub fn from_rows(rows: &[impl AsRef<[T]>]) -> Result<Self, Error> {
        let expected = rows.first().map_or(0, |first| first.as_ref().len());
        if let Some(row) = rows.iter().position(|row| row.as_ref().len() != expected) {
            return Err(Error::Width {
                row,
                found: rows[row].as_ref().len(),
                expected,
            });
        }
        let mut values = Vec::with_capacity(rows.len() * expected);
        rows.iter()
            .for_each(|row| values.extend_from_slice(row.as_ref()));
        Self::new(rows.len(), expected, values)
    }

    fn checked(rows: usize, columns: usize, values: Buffer<'a, T>) -> Result<Self, Error> {
        if rows.checked_mul(columns) != Some(values.len()) {
            return Err(Error::Shape(format!(
                "{} values do not make {rows} rows of {columns} columns",
                values.len()
            )));
        }
        Ok(Self {
            values,
            columns,
            selection: Selection::all(rows),
        })
    }

    /// The values, row after row, unless rows were selected.
    pub fn as_slice(&self) -> Option<&[T]> {
        self.selection.is_all().then_some(&self.values)
    }

    /// The values, row after row; copied only if rows were selected.
    pub fn as_flat(&self) -> Cow<'_, [T]> {
        if let Some(values) = self.as_slice() {
            return Cow::Borrowed(values);
        }
        let mut values = pages::zeros(self.len() * self.columns);
        let rows = values.par_chunks_exact_mut(self.columns.max(1)).enumerate();
        rows.with_min_len(VALUES_PER_TASK.div_ceil(self.columns.max(1)))
            .for_each(|(row, copy)| copy.copy_from_slice(self.row(row)));
        Cow::Owned(values)
    }

    /// The same as a vector; copied also if the values are borrowed or shared.
    pub fn into_flat(self) -> Vec<T> {
        match self.values {
            Buffer::Shared(values) if self.selection.is_all() => Arc::unwrap_or_clone(values),
            _ => self.as_flat().into_owned(),
        }
    }

    pub(super) fn storage(&self) -> &[T] {
        &self.values
    }

    pub(super) fn compacted(&self) -> Dense<'static, T> {
        let values = match &self.values {
            Buffer::Shared(values) if self.selection.is_all() => Buffer::Shared(values.clone()),
            _ => self.as_flat().into_owned().into(),
        };
        Dense {
            values,
            columns: self.columns,
            selection: Selection::all(self.len()),
        }
    }

    pub(super) fn copy_of(x: &impl Rows) -> Self {
        let columns = x.columns();
        let mut values = pages::zeros(x.len() * columns);
        for (copy, row) in values.chunks_exact_mut(columns.max(1)).zip(x.rows()) {
            row.entries()
                .for_each(|(column, value)| copy[column] = T::from_f64(value));
        }
        Self {
            values: values.into(),
            columns,
            selection: Selection::all(x.len()),
        }
    }
}

impl<T: Float> Samples for Dense<'_, T> {
    #[inline]
    fn len(&self) -> usize {
        self.selection.len()
    }

    fn select(&self, rows: &[usize]) -> Self {
        Self {
            selection: self.selection.select(rows),
            ..self.clone()
        }
    }
}

impl<T: Float> Rows for Dense<'_, T> {
    type Value = T;
    type Row<'r>
        = &'r [T]
    where
        Self: 'r;

    #[inline]
    fn columns(&self) -> usize {
        self.columns
    }

    fn selection(&self) -> &Selection {
        &self.selection
    }

    #[inline]
    fn row(&self, row: usize) -> &[T] {
        &self.values[self.selection.source(row) * self.columns..][..self.columns]
    }
}

impl<T: Float> std::ops::Index<usize> for Dense<'_, T> {
    type Output = [T];

    fn index(&self, row: usize) -> &[T] {
        self.row(row)
    }
}

impl<T: Float> PartialEq for Dense<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        self.columns == other.columns && self.rows().eq(other.rows())
    }
}

impl<'a, T: Float> IntoSamples<MatrixView<'a>> for &Dense<'a, T> {
    fn into_samples(self) -> Result<MatrixView<'a>, Error> {
        Ok(self.clone().into())
    }
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct Saved<'a, T: Float> {
    rows: usize,
    columns: usize,
    #[serde(with = "crate::packed")]
    values: Cow<'a, [T]>,
}

impl<T: Float> Serialize for Dense<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Saved {
            rows: self.len(),
            columns: self.columns,
            values: self.as_flat(),
        }
        .serialize(serializer)
    }
}

impl<'de, T: Float> Deserialize<'de> for Dense<'_, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Saved {
            rows,
            columns,
            values,
        } = Saved::deserialize(deserializer)?;
        Self::new(rows, columns, values.into_owned()).map_err(de::Error::custom)
    }
}
