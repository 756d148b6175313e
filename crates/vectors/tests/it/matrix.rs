//! The sample matrix, its views, and what converts to it.

use wideberth_testkit::Format;
use wideberth_vectors::{
    Csr, Dense, DenseVector, Error, IntoSample, IntoSamples, MAX_COLUMNS, Matrix, MatrixView,
    Samples, Slice,
};

pub const ROWS: [[f64; 3]; 4] = [[1.0, 0.0, 2.0], [0.0; 3], [0.0, 3.0, 0.0], [4.0, 5.0, 6.0]];

pub fn view<'a>(x: impl IntoSamples<MatrixView<'a>>) -> MatrixView<'a> {
    x.into_samples().unwrap()
}

pub fn sample<'a>(x: impl IntoSample<MatrixView<'a>>) -> MatrixView<'a> {
    x.into_sample().unwrap()
}

pub fn borrows(x: &MatrixView<'_>, values: &[f64]) -> bool {
    matches!(x, MatrixView::DenseF64(x) if x[0].as_ptr() == values.as_ptr())
}

fn storages(x: &MatrixView<'_>) -> [Matrix; 4] {
    [
        x.to_dense::<f32>().into(),
        x.to_dense::<f64>().into(),
        x.to_sparse::<f32>().unwrap().into(),
        x.to_sparse::<f64>().unwrap().into(),
    ]
}

#[test]
fn selections_compose_in_every_storage() {
    for x in storages(&view(&ROWS)) {
        let picked = x.select(&[3, 1, 0]).select(&[2, 0, 2, 1]);
        let expected = [ROWS[0], ROWS[3], ROWS[0], ROWS[1]];
        assert_eq!(storages(&picked), storages(&view(&expected)));
        assert_eq!((picked.get(1, 2), picked.get(1, 3)), (6.0, 0.0));
        assert_eq!(picked.row_to_vec(2), ROWS[0]);
        assert_eq!(picked.selection().source(1), 3);
        assert_eq!(picked.stored_values(), if x.is_sparse() { 7 } else { 12 });
        assert!(picked.to_matrix() == picked && picked.to_matrix().selection().is_all());
        for format in Format::ALL {
            assert_eq!(format.reload::<Matrix>(&picked), picked);
        }
    }
}

#[test]
fn columns_are_found_and_renumbered() {
    for width in [9, MAX_COLUMNS] {
        let rows = [vec![(2, 1.0), (8, 2.0)], vec![(0, 3.0), (2, 4.0)]];
        let x: Matrix = Csr::from_entries(width, rows).unwrap().into();
        assert_eq!(x.used_columns(), [0, 2, 8]);
        let shifted = x.without_first_columns(2).unwrap();
        assert_eq!(
            (shifted.used_columns(), shifted.get(0, 6)),
            (vec![0, 6], 2.0)
        );
    }
}

#[test]
fn typical_values_ignore_outliers() {
    let x = Vec::from_iter(
        (0..100).map(|row| [if row % 10 == 1 { 1e300 } else { 7.0 }, f64::from(row)]),
    );
    assert_eq!(view(&x).typical_values(0..3), [7.0, 50.0, 0.0]);
}

#[test]
fn collections_convert_and_contiguous_ones_are_borrowed() {
    let (rows, vectors) = (ROWS, ROWS.map(DenseVector::from));
    let x = view(&rows);
    assert!(borrows(&x.select(&[0]), &rows[0]));
    assert_eq!(view(&Vec::from(ROWS.map(Vec::from))), x);
    assert_eq!(view(&vectors[..]), x);
    assert!(borrows(&sample(&vectors[2]), &vectors[2]));
    assert!(borrows(&sample(&rows[2][..]), &rows[2]));

    let mut sparse = vectors.map(|vector| vector.to_sparse().unwrap());
    sparse[2] = sparse[2].slice(..2);
    assert_eq!(view(&sparse), x.to_sparse::<f64>().unwrap().into());
    assert_eq!(sample(&sparse[3]).row_to_vec(0), ROWS[3]);
}

#[test]
fn a_slice_selects_without_copying() {
    let words = ["a", "b", "c"];
    let picked = Slice::new(&words).select(&[2, 0]).select(&[1, 1, 0]);
    assert!(picked.iter().eq(&["a", "a", "c"]));
    assert!(std::ptr::eq(picked.get(2), &words[2]));
}

#[test]
fn the_first_non_finite_value_is_named() {
    let mut rows = vec![[0.0, 1.0, 0.0]; 100_000];
    rows[40_000][2] = f64::INFINITY;
    rows[60_000][0] = f64::NAN;
    for x in storages(&view(&rows)) {
        let message = x.check_finite().unwrap_err().to_string();
        assert_eq!(message, "row 40000, column 2: inf is not a finite number");
        assert_eq!(x.select(&[0, 99_999]).check_finite(), Ok(()));
    }
}

#[test]
fn only_dense_rows_have_a_fixed_width() {
    for x in storages(&view(&ROWS)) {
        assert_eq!(x.check_width(3), Ok(()));
        assert_eq!(x.check_width(4).is_ok(), x.is_sparse());
    }
    let ragged = Dense::from_rows(&[vec![1.0], vec![2.0], vec![]]);
    assert_eq!(
        ragged,
        Err(Error::Width {
            row: 2,
            found: 0,
            expected: 1
        })
    );
}

#[test]
fn malformed_matrices_are_refused() {
    assert!(Dense::new(2, 2, vec![1.0; 3]).is_err());
    assert!(Dense::<f64>::new(usize::MAX / 2 + 1, 2, vec![]).is_err());
    let problem = |columns, offsets, indices| {
        Csr::borrowed(columns, offsets, indices, &[1.0, 2.0])
            .unwrap_err()
            .to_string()
    };
    for offsets in [&[][..], &[1, 2], &[0, 1], &[0, 3, 2]] {
        assert!(problem(3, offsets, &[0, 1]).contains("offsets"));
    }
    assert!(problem(3, &[0, 0, 2], &[1, 1]).starts_with("row 1: index 1 follows"));
    assert!(problem(3, &[0, 1, 2], &[0, 3]).starts_with("row 1: index 3 is out of range"));
    assert!(problem(3, &[0, 2], &[0]).contains("1 indices for 2 values"));
    assert!(problem(MAX_COLUMNS + 1, &[0, 2], &[0, 1]).contains("limit"));
    for saved in [
        r#"{"dense_f64":{"rows":2,"columns":1,"values":[1.0]}}"#,
        r#"{"sparse_f32":{"columns":1,"offsets":[0,1],"indices":[1],"values":[1.0]}}"#,
    ] {
        assert!(serde_json::from_str::<Matrix>(saved).unwrap_err().is_data());
    }
}
