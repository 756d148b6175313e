use serde_json::json;
use wideberth_estimator::{FitUnlabelled, Samples, Transform};
use wideberth_pipeline::{Affine, MinMax, Scale, Standardize};
use wideberth_testkit::data;
use wideberth_vectors::{Csr, Dense, MAX_COLUMNS, Matrix, slices::dot};

use crate::{apply, assert_close, column, flat, loads_with, sparse};

#[test]
fn a_constant_column_becomes_zero() {
    let x = column(&[0.1; 1000]);
    for x in [sparse(&x), x.to_dense::<f32>().into(), x] {
        assert_eq!(flat(&apply(Standardize, &x)), [0.0; 1000]);
        assert_eq!(flat(&apply(MinMax::new(-1.0, 1.0), &x)), [0.0; 1000]);
        assert_eq!(flat(&apply(MinMax::new(2.0, 3.0), &x)), [2.0; 1000]);
    }
}

#[test]
fn scale_and_offset_change_nothing() {
    for pair in [
        [1e-20, 3e-20],
        [1e-310, 3e-310],
        [1e300, 3e300],
        [1.7e15, 1.7e15 + 1.0],
    ] {
        assert_close(
            &flat(&apply(Standardize, &column(&pair.repeat(500)))),
            &[-1.0, 1.0].repeat(500),
            1e-12,
        );
        assert_eq!(flat(&apply(MinMax::default(), &column(&pair))), [0.0, 1.0]);
    }
    let single = Dense::new(3, 1, vec![10000.0_f32, 10001.0, 10002.0]).unwrap();
    assert_close(
        &flat(&apply(Standardize, &single.into())),
        &[-1.5_f64.sqrt(), 0.0, 1.5_f64.sqrt()],
        1e-7,
    );
}

#[test]
fn large_data_gets_unit_moments_and_the_same_bits_on_any_pool() {
    let (x, _) = data::blobs(9000, 37, 3, 2.0, 1);
    let on = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| apply(Standardize, &x))
    };
    let scaled = on(1);
    assert!(scaled == on(3));
    for column in 0..37 {
        let moment = |power| {
            (0..9000)
                .map(|row| scaled.get(row, column).powi(power))
                .sum::<f64>()
                / 9000.0
        };
        assert_close(&[moment(1), moment(2)], &[0.0, 1.0], 1e-13);
    }
}

#[test]
fn narrow_sparse_data_is_scaled_with_its_zeros() {
    let rows = [[0.0, 5.0, -2.0], [4.0, 5.0, 0.0], [1.0, 5.0, 6.0]];
    let scaled = apply(
        MinMax::new(-1.0, 1.0),
        &sparse(&Dense::from_rows(&rows).unwrap().into()),
    );
    assert_eq!(
        flat(&scaled),
        [-1.0, 0.0, -1.0, 1.0, 0.0, -0.5, -0.5, 0.0, 1.0]
    );
}

#[test]
fn wide_sparse_data_stays_sparse_and_differs_by_a_constant() {
    for (rows, columns) in [(300, 400), (10, 3000)] {
        let (x, _) = data::sparse(rows, columns, 9, 2, 1);
        for scale in [Scale::Standard, Scale::MinMax(MinMax::new(-1.0, 1.0))] {
            let dense = x.to_dense::<f64>().into();
            let (scaled, full) = (apply(scale, &x), apply(scale, &dense));
            assert!(scaled.is_sparse() && scaled.stored_values() == x.stored_values());
            assert_eq!(
                flat(&scale.fit_unlabelled(&x).unwrap().transform(&dense).unwrap()),
                flat(&scaled)
            );
            let shifts: Vec<_> = flat(&full)
                .iter()
                .zip(flat(&scaled))
                .map(|(a, b)| a - b)
                .collect();
            assert_close(&shifts, &shifts[..columns].repeat(rows), 1e-12);
        }
    }
}

#[test]
fn memory_follows_the_entries() {
    let last = MAX_COLUMNS - 1;
    let x: Matrix = Csr::from_entries(MAX_COLUMNS, [[(3, 2.0)], [(last, 8.0)]])
        .unwrap()
        .into();
    let scaled = apply(Standardize, &x);
    assert_eq!([scaled.get(0, 3), scaled.get(1, last)], [2.0, 2.0]);
}

#[test]
fn coefficients_return_to_the_original_units() {
    let (x, _) = data::blobs(20, 3, 2, 5.0, 1);
    for scale in [
        Scale::None,
        Scale::Standard,
        Scale::MinMax(MinMax::new(-1.0, 2.0)),
    ] {
        let (scaler, weights) = (scale.fit_unlabelled(&x).unwrap(), [1.0, -2.0, 0.5]);
        let (raw, intercept) = Affine::unscale(|column| scaler.affine(column), &weights, 3.0);
        let scaled = scaler.transform(&x).unwrap();
        for row in 0..x.len() {
            assert_close(
                &[dot(&raw, &x.row_to_vec(row)) + intercept],
                &[dot(&weights, &scaled.row_to_vec(row)) + 3.0],
                1e-12,
            );
        }
    }
}

#[test]
fn overflow_is_an_error() {
    assert!(
        MinMax::default()
            .fit_unlabelled(&[[f64::MIN], [f64::MAX]])
            .is_err()
    );
    let scaler = Standardize.fit_unlabelled(&[[0.0], [1e-300]]).unwrap();
    let error = scaler.transform(&[[0.0], [1e300]]).unwrap_err();
    assert!(error.to_string().starts_with("row 1, column 0"), "{error}");
}

#[test]
fn an_altered_scaler_does_not_load() {
    let scaler = Standardize.fit_unlabelled(&[[0.0], [1.0]]).unwrap();
    assert!(loads_with(&scaler, "/scaling/spread", json!([2.0])));
    for (pointer, value) in [
        ("/scaling/spread", json!([])),
        ("/scaling/spread", json!([-1.0])),
        ("/scaling/shift/center", json!([1.0, 2.0])),
        ("/scaling/columns/width", json!(1_u64 << 40)),
        ("/scaling/columns/used", json!([7])),
    ] {
        assert!(!loads_with(&scaler, pointer, value), "{pointer}");
    }
}

#[test]
fn dividing_alone_keeps_zeros_and_constant_columns() {
    let x = [[-7.0, 3.0, 0.0], [1.0, 3.0, 0.0]];
    for (scale, first) in [(Scale::Rms, 0.2), (Scale::MaxAbs, 1.0 / 7.0)] {
        let scaled = scale.fit_unlabelled(&x).unwrap().transform(&x).unwrap();
        assert_close(&scaled.row_to_vec(1), &[first, 1.0, 0.0], 1e-15);
    }
}
