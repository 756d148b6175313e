use super::{DenseVector, SparseVector};
use crate::{Float, Row, SparseRow, slices, sparse};

/// The other operand of a dot product or a distance: a borrowed vector or a row of a matrix.
#[derive(Debug, Clone, Copy)]
pub enum VectorView<'a, T> {
    /// Every value.
    Dense(&'a [T]),
    /// The non-zero values.
    Sparse(SparseRow<'a, T>),
}

use VectorView::{Dense, Sparse};

impl<T: Float> VectorView<'_, T> {
    #[inline]
    fn dot(self, other: VectorView<'_, T>) -> T {
        match (self, other) {
            (Dense(a), Dense(b)) => slices::dot(a, b),
            (Sparse(a), Sparse(b)) => T::from_f64(sparse::dot(a, b)),
            (Sparse(a), Dense(b)) | (Dense(b), Sparse(a)) => T::from_f64(sparse::dot_dense(a, b)),
        }
    }

    #[inline]
    fn squared_distance(self, other: VectorView<'_, T>) -> T {
        match (self, other) {
            (Dense(a), Dense(b)) => slices::squared_distance(a, b),
            (Sparse(a), Sparse(b)) => T::from_f64(sparse::squared_distance(a, b)),
            (Sparse(a), Dense(b)) | (Dense(b), Sparse(a)) => {
                T::from_f64(sparse::squared_distance_dense(a, b))
            }
        }
    }

    #[inline]
    fn distance(self, other: VectorView<'_, T>) -> T {
        let (squared, largest) = (self.squared_distance(other).to_f64(), T::MAX.to_f64());
        // Below this, squares that underflowed may have mattered.
        let smallest = 1.0 / (largest * T::EPSILON);
        T::from_f64(if squared < smallest || squared > largest {
            match (self, other) {
                (Dense(a), Dense(b)) => distance_without_squares(a, b),
                (Sparse(a), Sparse(b)) => distance_without_squares(a, b),
                (Sparse(a), Dense(b)) | (Dense(b), Sparse(a)) => distance_without_squares(a, b),
            }
        } else {
            squared.sqrt()
        })
    }
}

#[cold]
fn distance_without_squares(a: impl Row, b: impl Row) -> f64 {
    let mut distance = 0.0_f64;
    sparse::merge(a, b, |_, a, b| {
        if a != b {
            distance = distance.hypot(a - b);
        }
    });
    distance
}

macro_rules! impl_measures {
    ($vector:ident, $panics:literal) => {
        impl<T: Float> $vector<T> {
            /// Σ aᵢbᵢ, with a dense or a sparse vector.
            #[doc = $panics]
            #[inline]
            pub fn dot<'a>(&self, other: impl Into<VectorView<'a, T>>) -> T {
                VectorView::from(self).dot(other.into())
            }

            /// Σ (aᵢ − bᵢ)², to a dense or a sparse vector. A common offset costs no digits.
            #[doc = $panics]
            #[inline]
            pub fn squared_distance<'a>(&self, other: impl Into<VectorView<'a, T>>) -> T {
                VectorView::from(self).squared_distance(other.into())
            }

            /// The Euclidean distance, which is right even where its square is out of range.
            #[doc = $panics]
            #[inline]
            pub fn distance<'a>(&self, other: impl Into<VectorView<'a, T>>) -> T {
                VectorView::from(self).distance(other.into())
            }
        }
    };
}

impl_measures!(
    DenseVector,
    "\n# Panics\nIf `other` is dense and of another length."
);
impl_measures!(SparseVector, "");

impl<'a, T: Float> From<&'a DenseVector<T>> for VectorView<'a, T> {
    fn from(vector: &'a DenseVector<T>) -> Self {
        Dense(vector)
    }
}

impl<'a, T: Float> From<&'a SparseVector<T>> for VectorView<'a, T> {
    fn from(vector: &'a SparseVector<T>) -> Self {
        Sparse(vector.as_row())
    }
}

impl<'a, T: Float> From<&'a [T]> for VectorView<'a, T> {
    fn from(values: &'a [T]) -> Self {
        Dense(values)
    }
}

impl<'a, T: Float> From<SparseRow<'a, T>> for VectorView<'a, T> {
    fn from(row: SparseRow<'a, T>) -> Self {
        Sparse(row)
    }
}
