use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Rows, SparseRow, buffer::Buffer};
use crate::{Error, Float, IntoSamples, MatrixView, Samples, Selection, pages};

/// The most columns that a sparse matrix can have.
pub const MAX_COLUMNS: usize = 1 << 31;

/// A matrix in compressed sparse row form.
#[derive(Debug, Clone)]
pub struct Csr<'a, T> {
    offsets: Buffer<'a, usize>,
    indices: Buffer<'a, u32>,
    values: Buffer<'a, T>,
    columns: usize,
    /// 1 if the features are numbered from 1, and otherwise 0.
    first_feature: usize,
    selection: Selection,
}

impl<'a, T: Float> Csr<'a, T> {
    /// Takes the three arrays. Row `r` has the entries `offsets[r]..offsets[r + 1]`, whose
    /// indices must ascend strictly and stay below `columns`.
    pub fn new(
        columns: usize,
        offsets: Vec<usize>,
        indices: Vec<u32>,
        values: Vec<T>,
    ) -> Result<Self, Error> {
        Self::unchecked(columns, offsets.into(), indices.into(), values.into()).checked()
    }

    /// Borrows the three arrays that [`Csr::new`] takes.
    pub fn borrowed(
        columns: usize,
        offsets: &'a [usize],
        indices: &'a [u32],
        values: &'a [T],
    ) -> Result<Self, Error> {
        use Buffer::Borrowed;
        Self::unchecked(
            columns,
            Borrowed(offsets),
            Borrowed(indices),
            Borrowed(values),
        )
        .checked()
    }

    /// Collects rows of `(column, value)` pairs, each in ascending order of column.
    pub fn from_entries(
        columns: usize,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = (usize, T)>>,
    ) -> Result<Self, Error> {
        let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in rows {
            for (column, value) in row {
                indices.push(u32::try_from(column).unwrap_or(u32::MAX));
                values.push(value);
            }
            offsets.push(values.len());
        }
        Self::new(columns, offsets, indices, values)
    }

    /// Declares that an empty column 0 is no feature, as in a file that numbers them from 1.
    pub fn numbered_from_one(self) -> Self {
        let is_empty = self.columns > 0 && self.rows().all(|row| row.indices.first() != Some(&0));
        Self {
            first_feature: is_empty.into(),
            ..self
        }
    }

    fn unchecked(
        columns: usize,
        offsets: Buffer<'a, usize>,
        indices: Buffer<'a, u32>,
        values: Buffer<'a, T>,
    ) -> Self {
        let selection = Selection::all(offsets.len().saturating_sub(1));
        Self {
            offsets,
            indices,
            values,
            columns,
            first_feature: 0,
            selection,
        }
    }

    fn checked(self) -> Result<Self, Error> {
        let (columns, entries) = (self.columns, self.values.len());
        check_sizes(columns, self.indices.len(), entries)?;
        if self.offsets.first() != Some(&0)
            || self.offsets.last() != Some(&entries)
            || !self.offsets.is_sorted()
        {
            return Err(Error::Shape(format!(
                "the row offsets must rise from 0 to {entries}"
            )));
        }
        for (row, entries) in self.rows().enumerate() {
            entries
                .check(columns)
                .map_err(|error| Error::Shape(format!("row {row}: {error}")))?;
        }
        Ok(self)
    }

    pub(super) fn storage(&self) -> &[T] {
        &self.values
    }

    pub(super) fn compacted(&self) -> Csr<'static, T> {
        Csr {
            first_feature: self.first_feature,
            ..Csr::stacked(self.columns, self.rows().collect())
        }
    }

    /// Copies rows that are known to be valid.
    pub(crate) fn stacked(columns: usize, rows: Vec<SparseRow<'_, T>>) -> Self {
        let entries = rows.iter().map(|row| row.values.len()).sum();
        let mut offsets = vec![0];
        let (mut indices, mut values) =
            (pages::with_capacity(entries), pages::with_capacity(entries));
        for row in rows {
            indices.extend_from_slice(row.indices);
            values.extend_from_slice(row.values);
            offsets.push(values.len());
        }
        Self::unchecked(columns, offsets.into(), indices.into(), values.into())
    }
}

/// Fails unless `columns` is within the limit and there is an index for each value.
pub(crate) fn check_sizes(columns: usize, indices: usize, values: usize) -> Result<(), Error> {
    if columns > MAX_COLUMNS {
        return Err(Error::Shape(format!(
            "{columns} columns are more than the limit of {MAX_COLUMNS}"
        )));
    }
    if indices != values {
        return Err(Error::Shape(format!(
            "there are {indices} indices for {values} values"
        )));
    }
    Ok(())
}

impl<T> SparseRow<'_, T> {
    /// Fails unless the indices ascend strictly and stay below `length`.
    pub(crate) fn check(&self, length: usize) -> Result<(), Error> {
        let pairs = || self.indices.iter().zip(self.indices.iter().skip(1));
        // Without an early exit the scan is vectorised.
        if pairs().fold(false, |disorder, (a, b)| disorder | (a >= b))
            && let Some((a, b)) = pairs().find(|(a, b)| a >= b)
        {
            return Err(Error::Shape(format!(
                "index {b} follows index {a}, but indices must ascend"
            )));
        }
        match self.indices.last() {
            Some(&last) if last as usize >= length => {
                Err(Error::out_of_range(last as usize, length))
            }
            _ => Ok(()),
        }
    }
}

impl<T: Float> Samples for Csr<'_, T> {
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

impl<T: Float> Rows for Csr<'_, T> {
    type Value = T;
    type Row<'r>
        = SparseRow<'r, T>
    where
        Self: 'r;

    #[inline]
    fn columns(&self) -> usize {
        self.columns
    }

    fn features(&self) -> usize {
        self.columns - self.first_feature
    }

    fn selection(&self) -> &Selection {
        &self.selection
    }

    #[inline]
    fn row(&self, row: usize) -> SparseRow<'_, T> {
        let source = self.selection.source(row);
        let entries = self.offsets[source]..self.offsets[source + 1];
        SparseRow {
            indices: &self.indices[entries.clone()],
            values: &self.values[entries],
        }
    }
}

impl<T: Float> PartialEq for Csr<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        self.columns == other.columns && self.rows().eq(other.rows())
    }
}

impl<'a, T: Float> IntoSamples<MatrixView<'a>> for &Csr<'a, T> {
    fn into_samples(self) -> Result<MatrixView<'a>, Error> {
        Ok(self.clone().into())
    }
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct Saved<'a, T: Float> {
    columns: usize,
    offsets: Cow<'a, [usize]>,
    indices: Cow<'a, [u32]>,
    #[serde(with = "crate::packed")]
    values: Cow<'a, [T]>,
}

impl<T: Float> Serialize for Csr<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !self.selection.is_all() {
            return self.compacted().serialize(serializer);
        }
        Saved {
            columns: self.columns,
            offsets: Cow::Borrowed(&self.offsets),
            indices: Cow::Borrowed(&self.indices),
            values: Cow::Borrowed(&self.values),
        }
        .serialize(serializer)
    }
}

impl<'de, T: Float> Deserialize<'de> for Csr<'_, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Saved {
            columns,
            offsets,
            indices,
            values,
        } = Saved::deserialize(deserializer)?;
        Self::new(columns, offsets.into(), indices.into(), values.into_owned())
            .map_err(de::Error::custom)
    }
}
