use std::ops::{Bound, Index, RangeBounds};

use serde::{Deserialize, Serialize};

use super::DenseVector;
use crate::{
    AsRow, Csr, Error, Float, MAX_COLUMNS, MatrixView, SparseRow, matrix::check_sizes,
    sparse::for_each_shared, vectorized,
};

/// A vector that stores only its non-zero values, so that equal vectors have equal entries.
///
/// `+`, `-`, `*` and `/` work element by element. Past its length a sparse vector counts as 0, and
/// the result of two is as long as the longer.
///
/// A value that is not stored stays 0 under `*` and `/`, whatever the other operand. So `/` works
/// on the numerator's entries: **an entry divided by zero is ±∞, and 0 / 0 is 0**.
///
/// ```
/// use wideberth_vectors::SparseVector;
///
/// let a = SparseVector::from_entries(1000, [(2, 6.0), (7, -1.0)])?;
/// let b = SparseVector::from_entries(1000, [(2, 3.0), (9, 5.0)])?;
/// assert_eq!(a.dot(&b), 18.0);
/// assert_eq!((&a / &b).values(), [2.0, f64::NEG_INFINITY]);
/// assert_eq!(a.slice(5..10).indices(), [2]);
/// # Ok::<(), wideberth_vectors::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved<T>", bound = "T: Float")]
pub struct SparseVector<T = f64> {
    len: usize,
    indices: Vec<u32>,
    values: Vec<T>,
}

#[derive(Deserialize)]
struct Saved<T> {
    len: usize,
    indices: Vec<u32>,
    values: Vec<T>,
}

impl<T: Float> TryFrom<Saved<T>> for SparseVector<T> {
    type Error = Error;

    fn try_from(saved: Saved<T>) -> Result<Self, Error> {
        Self::new(saved.len, saved.indices, saved.values)
    }
}

impl<T: Float> SparseVector<T> {
    /// The vector of length `len` with `values` at `indices`, which must ascend strictly and stay
    /// below `len`. Zeros are dropped.
    pub fn new(len: usize, indices: Vec<u32>, values: Vec<T>) -> Result<Self, Error> {
        check_sizes(len, indices.len(), values.len())?;
        let vector = Self {
            len,
            indices,
            values,
        };
        vector.as_row().check(len)?;
        Ok(vector.without_zeros())
    }

    /// Like [`new`](Self::new), from `(index, value)` pairs.
    pub fn from_entries(
        len: usize,
        entries: impl IntoIterator<Item = (usize, T)>,
    ) -> Result<Self, Error> {
        let narrow = |(index, value)| match u32::try_from(index) {
            Ok(index) => Ok((index, value)),
            Err(_) => Err(Error::out_of_range(index, len)),
        };
        let (indices, values) = entries.into_iter().map(narrow).collect::<Result<_, _>>()?;
        Self::new(len, indices, values)
    }

    /// The length, zeros included.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the length is 0.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Where the non-zero values are, in ascending order.
    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    /// The non-zero values.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// The non-zero values with their indices.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = (usize, T)> {
        let indices = self.indices.iter().map(|&index| index as usize);
        indices.zip(self.values.iter().copied())
    }

    /// The entries, as those of a row of a matrix.
    pub fn as_row(&self) -> SparseRow<'_, T> {
        SparseRow {
            indices: &self.indices,
            values: &self.values,
        }
    }

    /// The values in `range`, numbered from its start, as in a dense slice.
    ///
    /// # Panics
    /// If `range` is reversed or ends past the vector.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Self {
        // A slice of nothing, as long as the vector, checks the range as a dense vector would.
        let bounds = (range.start_bound().cloned(), range.end_bound().cloned());
        let len = [(); MAX_COLUMNS][..self.len][bounds].len();
        let start = match bounds.0 {
            Bound::Included(start) => start,
            Bound::Excluded(before) => before + 1,
            Bound::Unbounded => 0,
        };
        let position = |bound| {
            self.indices
                .partition_point(|&index| (index as usize) < bound)
        };
        let kept = position(start)..position(start + len);
        let indices = self.indices[kept.clone()].iter();
        Self {
            len,
            indices: indices.map(|index| index - start as u32).collect(),
            values: self.values[kept].to_vec(),
        }
    }

    /// The same vector with its zeros.
    pub fn to_dense(&self) -> DenseVector<T> {
        let mut dense = DenseVector::zeros(self.len);
        self.entries()
            .for_each(|(index, value)| dense[index] = value);
        dense
    }

    /// Replaces each entry by `change(index, value)`.
    pub(super) fn map(&self, change: impl Fn(usize, T) -> T) -> Self {
        let values =
            vectorized!(_ => self.entries().map(|(index, value)| change(index, value)).collect());
        self.result(self, self.indices.clone(), values)
    }

    /// `combine(aᵢ, bᵢ)` wherever either vector has an entry.
    pub(super) fn union(&self, other: &Self, combine: impl Fn(T, T) -> T) -> Self {
        let (a, b) = (self.as_row(), other.as_row());
        let most = a.indices.len() + b.indices.len();
        let (mut indices, mut values) = (Vec::with_capacity(most), Vec::with_capacity(most));
        let (mut i, mut j) = (0, 0);
        // Which index comes next is as good as random, so it is settled without a branch.
        let kept = |value: T, keep: bool| {
            T::from_bit_pattern(value.bit_pattern() & u64::from(keep).wrapping_neg())
        };
        while let (Some(&left), Some(&right)) = (a.indices.get(i), b.indices.get(j)) {
            let (in_a, in_b) = (left <= right, right <= left);
            indices.push(left.min(right));
            values.push(combine(kept(a.values[i], in_a), kept(b.values[j], in_b)));
            (i, j) = (i + usize::from(in_a), j + usize::from(in_b));
        }
        indices.extend(a.indices[i..].iter().chain(&b.indices[j..]));
        values.extend(a.values[i..].iter().map(|&a| combine(a, T::ZERO)));
        values.extend(b.values[j..].iter().map(|&b| combine(T::ZERO, b)));
        self.result(other, indices, values)
    }

    pub(super) fn product(&self, other: &Self) -> Self {
        let most = self.values.len().min(other.values.len());
        let (mut indices, mut values) = (Vec::with_capacity(most), Vec::with_capacity(most));
        for_each_shared(&self.indices, &other.indices, |i, j| {
            indices.push(self.indices[i]);
            values.push(self.values[i] * other.values[j]);
        });
        self.result(other, indices, values)
    }

    pub(super) fn quotient(&self, other: &Self) -> Self {
        let mut values: Vec<T> = self.values.iter().map(|&value| value / T::ZERO).collect();
        for_each_shared(&self.indices, &other.indices, |i, j| {
            values[i] = self.values[i] / other.values[j];
        });
        self.result(other, self.indices.clone(), values)
    }

    fn result(&self, other: &Self, indices: Vec<u32>, values: Vec<T>) -> Self {
        let len = self.len.max(other.len);
        Self {
            len,
            indices,
            values,
        }
        .without_zeros()
    }

    fn without_zeros(mut self) -> Self {
        // Without an early exit the scan is vectorised.
        if vectorized!(_ => self.values.iter().fold(false, |zero, &value| zero | (value == T::ZERO)))
        {
            let mut values = self.values.iter();
            self.indices.retain(|_| values.next() != Some(&T::ZERO));
            self.values.retain(|&value| value != T::ZERO);
        }
        self
    }
}

impl<T: Float> Index<usize> for SparseVector<T> {
    type Output = T;

    /// The value at `index`, found by binary search. It panics past the length.
    fn index(&self, index: usize) -> &T {
        assert!(index < self.len, "{}", Error::out_of_range(index, self.len));
        let position = self.indices.binary_search(&(index as u32));
        position.map_or(T::STATIC_ZERO, |position| &self.values[position])
    }
}

impl<T: Float> AsRow for SparseVector<T> {
    /// The matrix is as wide as the longest row.
    fn stack(rows: &[Self]) -> Result<MatrixView<'_>, Error> {
        let columns = rows.iter().map(Self::len).max().unwrap_or(0);
        Ok(Csr::stacked(columns, rows.iter().map(Self::as_row).collect()).into())
    }
}
