use std::ops::Range;

use crate::{Float, pages::prefetch};

/// One row of a matrix.
pub trait Row: Copy + PartialEq + Send + Sync {
    /// The type of the values.
    type Value: Float;

    /// The stored values.
    fn values(&self) -> &[Self::Value];

    /// The stored values with their columns, in ascending order of column.
    fn entries(self) -> impl ExactSizeIterator<Item = (usize, f64)>;

    /// The columns from the first stored value to the last.
    fn span(self) -> Range<usize>;

    /// The value in `column`; 0 where none is stored.
    fn value(self, column: usize) -> f64;

    /// Starts loading the row. No processor foresees the gaps between selected rows.
    #[inline(always)]
    fn prefetch(self) {
        prefetch(self.values());
    }

    /// The values of all `columns` columns: the row's own if it stores them all, or else a copy in
    /// `scratch`.
    ///
    /// # Panics
    /// If the row is wider.
    #[inline(always)]
    fn spread<'s>(
        &'s self,
        columns: usize,
        scratch: &'s mut Vec<Self::Value>,
    ) -> &'s [Self::Value] {
        if self.values().len() == columns {
            return self.values();
        }
        scratch.clear();
        scratch.resize(columns, Float::ZERO);
        let spread = &mut scratch[..];
        self.scatter(spread);
        spread
    }

    /// Writes the stored values to their columns of `out`.
    ///
    /// # Panics
    /// If the row is wider.
    fn scatter(self, out: &mut [Self::Value]);

    /// The dot products with `N` interleaved vectors, which are 0 past their end.
    ///
    /// Call it inside [`vectorized!`](crate::vectorized).
    #[inline(always)]
    fn dots<const N: usize>(self, vectors: &[[f64; N]]) -> [f64; N] {
        let mut sums = [0.0; N];
        for (column, value) in self.entries() {
            let Some(lanes) = vectors.get(column) else {
                break;
            };
            sums = plus_scaled(sums, value, *lanes);
        }
        sums
    }

    /// Adds `factors[k]` times the row to the k-th of `N` interleaved vectors.
    ///
    /// Call it inside [`vectorized!`](crate::vectorized).
    ///
    /// # Panics
    /// If the vectors are too short.
    #[inline(always)]
    fn add_to<const N: usize>(self, factors: [f64; N], vectors: &mut [[f64; N]]) {
        for (column, value) in self.entries() {
            vectors[column] = plus_scaled(vectors[column], value, factors);
        }
    }
}

#[inline(always)]
fn plus_scaled<const N: usize>(mut sums: [f64; N], scale: f64, lanes: [f64; N]) -> [f64; N] {
    for (sum, lane) in sums.iter_mut().zip(lanes) {
        *sum += scale * lane;
    }
    sums
}

/// [`Row::dots`] of a dense row, in `PARTS` sums that do not wait for each other.
#[inline(always)]
fn dots_in_parts<const N: usize, const PARTS: usize>(
    values: &[impl Float],
    vectors: &[[f64; N]],
) -> [f64; N] {
    let len = values.len().min(vectors.len());
    let (values, last_values) = values[..len].as_chunks::<PARTS>();
    let (vectors, last_lanes) = vectors[..len].as_chunks::<PARTS>();
    let mut sums = [0.0; N];
    if !values.is_empty() {
        let mut parts = [[0.0; N]; PARTS];
        for (values, lanes) in values.iter().zip(vectors) {
            for k in 0..PARTS {
                parts[k] = plus_scaled(parts[k], values[k].to_f64(), lanes[k]);
            }
        }
        for part in parts {
            sums = plus_scaled(sums, 1.0, part);
        }
    }
    for (value, &lanes) in last_values.iter().zip(last_lanes) {
        sums = plus_scaled(sums, value.to_f64(), lanes);
    }
    sums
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
    fn span(self) -> Range<usize> {
        0..self.len()
    }

    #[inline]
    fn value(self, column: usize) -> f64 {
        self.get(column).map_or(0.0, |value| value.to_f64())
    }

    #[inline]
    fn scatter(self, out: &mut [T]) {
        out[..self.len()].copy_from_slice(self);
    }

    #[inline(always)]
    fn dots<const N: usize>(self, vectors: &[[f64; N]]) -> [f64; N] {
        match N {
            1 => dots_in_parts::<N, 8>(self, vectors),
            _ => dots_in_parts::<N, 4>(self, vectors),
        }
    }

    #[inline(always)]
    fn add_to<const N: usize>(self, factors: [f64; N], vectors: &mut [[f64; N]]) {
        for (lanes, value) in vectors[..self.len()].iter_mut().zip(self) {
            *lanes = plus_scaled(*lanes, value.to_f64(), factors);
            if N > 1 {
                // Otherwise the compiler vectorises across the columns, with gathers and scatters.
                std::hint::black_box(());
            }
        }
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
    fn span(self) -> Range<usize> {
        let ends = self.indices.first().zip(self.indices.last());
        ends.map_or(0..0, |(&first, &last)| first as usize..last as usize + 1)
    }

    #[inline]
    fn value(self, column: usize) -> f64 {
        let position = self
            .indices
            .binary_search_by(|&index| (index as usize).cmp(&column));
        position.map_or(0.0, |position| self.values[position].to_f64())
    }

    #[inline]
    fn scatter(self, out: &mut [T]) {
        // One entry at a time, the loop's own branch takes as long as the store.
        let ((runs, last_indices), (values, last_values)) =
            (self.indices.as_chunks::<8>(), self.values.as_chunks::<8>());
        let mut write = |indices: &[u32], values: &[T]| {
            indices
                .iter()
                .zip(values)
                .for_each(|(&column, &value)| out[column as usize] = value);
        };
        runs.iter()
            .zip(values)
            .for_each(|(indices, values)| write(indices, values));
        write(last_indices, last_values);
    }

    #[inline(always)]
    fn prefetch(self) {
        prefetch(self.indices);
        prefetch(self.values);
    }
}
