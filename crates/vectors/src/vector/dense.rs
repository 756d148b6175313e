use std::ops::{Deref, DerefMut, RangeBounds};

use serde::{Deserialize, Serialize};

use super::SparseVector;
use crate::{AsRow, Error, Float, MatrixView, convert::stack_dense};

/// A vector that stores every value. It dereferences to a slice, and is saved as a list.
///
/// `+`, `-`, `*` and `/` work element by element, and panic if the lengths differ. An owned left
/// operand lends its memory to the result.
///
/// ```
/// use wideberth_vectors::DenseVector;
///
/// let a = DenseVector::from([1.0, 2.0, 2.0]);
/// let b = (&a + &a) * 2.0;
/// assert_eq!(b[1..], [8.0, 8.0]);
/// assert_eq!(a.dot(&b), 36.0);
/// assert_eq!(a.distance(&b), 9.0);
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct DenseVector<T = f64>(Vec<T>);

impl<T: Float> DenseVector<T> {
    /// The vector of `values`.
    pub fn new(values: impl Into<Vec<T>>) -> Self {
        Self(values.into())
    }

    /// `len` zeros.
    pub fn zeros(len: usize) -> Self {
        Self(vec![T::ZERO; len])
    }

    /// A copy of the values in `range`. `&vector[range]` borrows them instead.
    ///
    /// # Panics
    /// If `range` is reversed or ends past the vector.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Self {
        Self::new(&self[(range.start_bound().cloned(), range.end_bound().cloned())])
    }

    /// The same vector without its zeros. It fails past [`MAX_COLUMNS`](crate::MAX_COLUMNS).
    pub fn to_sparse(&self) -> Result<SparseVector<T>, Error> {
        let entries = self.iter().copied().enumerate();
        SparseVector::from_entries(self.len(), entries.filter(|&(_, value)| value != T::ZERO))
    }
}

impl<T> Deref for DenseVector<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for DenseVector<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T> AsRef<[T]> for DenseVector<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T: Float> From<Vec<T>> for DenseVector<T> {
    fn from(values: Vec<T>) -> Self {
        Self(values)
    }
}

impl<T: Float, const N: usize> From<[T; N]> for DenseVector<T> {
    fn from(values: [T; N]) -> Self {
        Self::new(values)
    }
}

impl<T> From<DenseVector<T>> for Vec<T> {
    fn from(vector: DenseVector<T>) -> Self {
        vector.0
    }
}

impl<T: Float> FromIterator<T> for DenseVector<T> {
    #[inline(always)]
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self(Vec::from_iter(values))
    }
}

impl<T: Float> AsRow for DenseVector<T> {
    fn stack(rows: &[Self]) -> Result<MatrixView<'_>, Error> {
        stack_dense(rows)
    }
}
