//! Conversions to and from nalgebra and ndarray.
#![cfg(any(feature = "nalgebra", feature = "ndarray"))]

use wideberth_vectors::{Dense, DenseVector, MatrixView, Samples};

use crate::matrix::{ROWS, borrows, sample, view};

#[cfg(feature = "nalgebra")]
#[test]
fn nalgebra_rows_are_copied_and_columns_borrowed() {
    use nalgebra::{DMatrix, DVector, Vector3};

    let matrix = DMatrix::from(&Dense::from_rows(&ROWS).unwrap());
    assert_eq!((matrix.shape(), matrix[(2, 1)]), ((4, 3), 3.0));
    assert_eq!(view(&matrix), view(&ROWS));
    assert_eq!(view(&matrix.rows(2, 2)), view(&ROWS).select(&[2, 3]));
    assert_eq!(view(&ROWS.map(Vector3::from)), view(&ROWS));

    let transposed = matrix.transpose();
    let x = MatrixView::from(Dense::from_nalgebra_columns(&transposed).unwrap());
    assert!(x == view(&ROWS) && borrows(&x, transposed.as_slice()));

    let vector = DVector::from(DenseVector::from(ROWS[3]));
    assert!(borrows(&sample(&vector), vector.as_slice()));
    assert_eq!(*DenseVector::from(vector), ROWS[3]);
}

#[cfg(feature = "ndarray")]
#[test]
fn ndarray_is_borrowed_in_the_standard_layout() {
    use ndarray::{Array1, Array2, s};

    let array = Array2::from(&Dense::from_rows(&ROWS).unwrap());
    for x in [view(&array), view(&*array), view(array.view())] {
        assert!(x == view(&ROWS) && borrows(&x, array.as_slice().unwrap()));
    }
    assert_eq!(
        view(array.slice(s![..;-2, ..])),
        view(&ROWS).select(&[3, 1])
    );
    assert_eq!(view(array.t()).row_to_vec(1), [0.0, 0.0, 3.0, 5.0]);
    assert_eq!(sample(&array.column(1)).row_to_vec(0), [0.0, 0.0, 3.0, 5.0]);

    let vector = Array1::from(DenseVector::from(ROWS[3]));
    assert!(borrows(&sample(&vector), vector.as_slice().unwrap()));
    assert_eq!(*DenseVector::from(vector), ROWS[3]);
}
