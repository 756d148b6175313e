use nalgebra::{DMatrix, DVector, Dim, IsContiguous, Matrix, RawStorage, Storage, Vector};

use crate::{
    AsRow, Dense, DenseVector, Error, Float, IntoSamples, MatrixView, Rows, Samples,
    convert::stack_dense,
};

impl<'a, T: Float> Dense<'a, T> {
    /// Borrows a nalgebra matrix that has one sample in each **column**.
    pub fn from_nalgebra_columns<R: Dim, C: Dim, S>(
        matrix: &'a Matrix<T, R, C, S>,
    ) -> Result<Self, Error>
    where
        S: RawStorage<T, R, C> + IsContiguous,
    {
        Self::borrowed(matrix.ncols(), matrix.nrows(), matrix.as_slice())
    }
}

/// One sample in each row. nalgebra stores columns, so this copies.
impl<'a, T: Float, R: Dim, C: Dim, S: Storage<T, R, C>> IntoSamples<MatrixView<'a>>
    for &Matrix<T, R, C, S>
{
    fn into_samples(self) -> Result<MatrixView<'a>, Error> {
        let mut values = Vec::with_capacity(self.len());
        self.row_iter().for_each(|row| values.extend(row.iter()));
        Ok(Dense::<T>::new(self.nrows(), self.ncols(), values)?.into())
    }
}

impl<T: Float, D: Dim, S: RawStorage<T, D> + IsContiguous> AsRow for Vector<T, D, S> {
    fn stack(rows: &[Self]) -> Result<MatrixView<'_>, Error> {
        stack_dense(rows.iter().map(Self::as_slice))
    }
}

impl<T: Float> From<&Dense<'_, T>> for DMatrix<T> {
    fn from(dense: &Dense<'_, T>) -> Self {
        Self::from_row_slice(dense.len(), dense.columns(), &dense.as_flat())
    }
}

impl<T: Float> From<DVector<T>> for DenseVector<T> {
    fn from(vector: DVector<T>) -> Self {
        Self::new(vector.data)
    }
}

impl<T: Float> From<DenseVector<T>> for DVector<T> {
    fn from(vector: DenseVector<T>) -> Self {
        Self::from_vec(vector.into())
    }
}
