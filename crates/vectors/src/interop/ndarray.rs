use ndarray::{Array1, Array2, ArrayBase, ArrayRef2, ArrayView2, Data, Ix1, Ix2};

use crate::{
    AsRow, Dense, DenseVector, Error, Float, IntoSamples, MatrixView, Rows, Samples,
    convert::stack_dense,
};

/// One sample in each row. It borrows an array in the standard layout, and copies any other.
impl<'a, T: Float> IntoSamples<MatrixView<'a>> for ArrayView2<'a, T> {
    fn into_samples(self) -> Result<MatrixView<'a>, Error> {
        let (rows, columns) = self.dim();
        let dense = match self.to_slice() {
            Some(values) => Dense::borrowed(rows, columns, values),
            None => Dense::new(rows, columns, self.iter().copied().collect()),
        };
        Ok(dense?.into())
    }
}

impl<'a, T: Float> IntoSamples<MatrixView<'a>> for &'a ArrayRef2<T> {
    fn into_samples(self) -> Result<MatrixView<'a>, Error> {
        self.view().into_samples()
    }
}

impl<'a, T: Float, S: Data<Elem = T>> IntoSamples<MatrixView<'a>> for &'a ArrayBase<S, Ix2, T> {
    fn into_samples(self) -> Result<MatrixView<'a>, Error> {
        self.view().into_samples()
    }
}

impl<T: Float, S: Data<Elem = T>> AsRow for ArrayBase<S, Ix1, T> {
    fn stack(rows: &[Self]) -> Result<MatrixView<'_>, Error> {
        if rows.iter().all(|row| row.is_standard_layout()) {
            return stack_dense(rows.iter().filter_map(|row| row.as_slice()));
        }
        let copies: Vec<Vec<T>> = rows.iter().map(|row| row.to_vec()).collect();
        Ok(Dense::from_rows(&copies)?.into())
    }
}

impl<T: Float> From<&Dense<'_, T>> for Array2<T> {
    fn from(dense: &Dense<'_, T>) -> Self {
        Self::from_shape_fn((dense.len(), dense.columns()), |(row, column)| {
            dense[row][column]
        })
    }
}

impl<T: Float> From<Array1<T>> for DenseVector<T> {
    fn from(array: Array1<T>) -> Self {
        Self::new(array.to_vec())
    }
}

impl<T: Float> From<DenseVector<T>> for Array1<T> {
    fn from(vector: DenseVector<T>) -> Self {
        Self::from_vec(vector.into())
    }
}
