use crate::Float;

/// One row of a matrix.
pub trait Row: Copy + PartialEq + Send + Sync {
    /// The type of the values.
    type Value: Float;

    /// The stored values.
    fn values(&self) -> &[Self::Value];

    /// The stored values with their columns, in ascending order of column.
    fn entries(self) -> impl ExactSizeIterator<Item = (usize, f64)>;

    /// The value in `column`; 0 where none is stored.
    fn value(self, column: usize) -> f64;
}

impl<T: Float> Row for &[T] {
    type Value = T;

    #[inline]
    fn values(&self) -> &[T] {
        self
    }

    #[inline]
    fn entries(self) -> impl ExactSizeIterator<Item = (usize, f64)> {
        self.iter().map(|value| value.to_f64()).enumerate()
    }

    #[inline]
    fn value(self, column: usize) -> f64 {
        self.get(column).map_or(0.0, |value| value.to_f64())
    }
}

/// The entries of a sparse row.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SparseRow<'a, T> {
    /// The columns, strictly ascending.
    pub indices: &'a [u32],
    /// The value in each of those columns.
    pub values: &'a [T],
}

impl<T: Float> Row for SparseRow<'_, T> {
    type Value = T;

    #[inline]
    fn values(&self) -> &[T] {
        self.values
    }

    #[inline]
    fn entries(self) -> impl ExactSizeIterator<Item = (usize, f64)> {
        self.indices
            .iter()
            .zip(self.values)
            .map(|(&column, value)| (column as usize, value.to_f64()))
    }

    #[inline]
    fn value(self, column: usize) -> f64 {
        let position = self
            .indices
            .binary_search_by(|&index| (index as usize).cmp(&column));
        position.map_or(0.0, |position| self.values[position].to_f64())
    }
}
