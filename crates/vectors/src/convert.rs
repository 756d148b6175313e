//! The collections that convert to a [`MatrixView`].

use crate::{Dense, Error, Float, IntoSample, IntoSamples, MatrixView};

/// A type that can be one row of a matrix.
pub trait AsRow: Sized {
    /// The matrix with these rows.
    fn stack(rows: &[Self]) -> Result<MatrixView<'_>, Error>;
}

/// Borrows a lone row, and copies several.
pub(crate) fn stack_dense<'a, T: Float, R: AsRef<[T]> + ?Sized + 'a>(
    rows: impl IntoIterator<Item = &'a R, IntoIter: Clone>,
) -> Result<MatrixView<'a>, Error> {
    let rows = rows.into_iter().map(R::as_ref);
    let mut first = rows.clone();
    match (first.next(), first.next()) {
        (Some(row), None) => row.into_sample(),
        _ => Ok(Dense::from_rows(&rows.collect::<Vec<_>>())?.into()),
    }
}

impl<T: Float, const N: usize> AsRow for [T; N] {
    fn stack(rows: &[Self]) -> Result<MatrixView<'_>, Error> {
        Ok(Dense::borrowed(rows.len(), N, rows.as_flattened())?.into())
    }
}

impl<T: Float> AsRow for Vec<T> {
    fn stack(rows: &[Self]) -> Result<MatrixView<'_>, Error> {
        stack_dense(rows)
    }
}

impl<T: Float> AsRow for &[T] {
    fn stack(rows: &[Self]) -> Result<MatrixView<'_>, Error> {
        stack_dense(rows)
    }
}

impl<'a, R: AsRow> IntoSamples<MatrixView<'a>> for &'a [R] {
    fn into_samples(self) -> Result<MatrixView<'a>, Error> {
        R::stack(self)
    }
}

impl<'a, R: AsRow, const N: usize> IntoSamples<MatrixView<'a>> for &'a [R; N] {
    fn into_samples(self) -> Result<MatrixView<'a>, Error> {
        R::stack(self)
    }
}

impl<'a, R: AsRow> IntoSamples<MatrixView<'a>> for &'a Vec<R> {
    fn into_samples(self) -> Result<MatrixView<'a>, Error> {
        R::stack(self)
    }
}

impl<'a, R: AsRow> IntoSample<MatrixView<'a>> for &'a R {
    fn into_sample(self) -> Result<MatrixView<'a>, Error> {
        R::stack(std::slice::from_ref(self))
    }
}

impl<'a, T: Float> IntoSample<MatrixView<'a>> for &'a [T] {
    fn into_sample(self) -> Result<MatrixView<'a>, Error> {
        Ok(Dense::borrowed(1, self.len(), self)?.into())
    }
}
