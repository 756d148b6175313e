//! Closures, precomputed values and the built-in kernels agree, and saved models are validated.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use wideberth_svm::*;
use wideberth_testkit::data;
use wideberth_vectors::slices::squared_distance;

use crate::assert_close;

#[test]
fn a_closure_and_precomputed_values_match_the_built_in_kernel() -> Result<()> {
    let (x, y) = data::blobs(240, 3, 3, 1.0, 1);
    let rows: Vec<_> = (0..240).map(|row| x.row_to_vec(row)).collect();
    let rbf = |a: &Vec<f64>, b: &Vec<f64>| (-0.4 * squared_distance(a, b)).exp();
    let values: Matrix = Dense::new(
        240,
        240,
        rows.iter()
            .flat_map(|a| rows.iter().map(|b| rbf(a, b)))
            .collect(),
    )?
    .into();
    let (test, train) = (Vec::from_iter(0..40), Vec::from_iter(40..240));

    let expected = Svc::new(Rbf::new(0.4))
        .tol(1e-8)
        .fit(&rows[40..], &y[40..])?
        .decision_values(&rows[..40])?;
    let closure = Svc::new(rbf).tol(1e-8).fit(&rows[40..], &y[40..])?;
    assert_close(
        &closure.decision_values(&rows[..40])?.as_flat(),
        &expected.as_flat(),
        1e-5,
    );
    assert_eq!(
        closure.support_vectors()[0],
        rows[40 + closure.support()[0]]
    );
    let precomputed = Svc::new(Precomputed)
        .tol(1e-8)
        .fit(&values.select(&train), &y[40..])?;
    assert_close(
        &precomputed
            .decision_values(&values.select(&test))?
            .as_flat(),
        &expected.as_flat(),
        1e-5,
    );

    assert!(
        Svc::new(Precomputed)
            .fit(&x, &y)
            .unwrap_err()
            .to_string()
            .contains("must be square")
    );
    assert!(
        precomputed
            .predict(&x)
            .unwrap_err()
            .to_string()
            .contains("240 are expected")
    );
    Ok(())
}

#[test]
fn a_closure_is_called_less_often_than_once_for_each_support_vector_and_row() {
    let (x, y) = data::blobs(1500, 4, 2, 3.0, 2);
    let rows: Vec<_> = (0..1500).map(|row| x.row_to_vec(row)).collect();
    let calls = AtomicUsize::new(0);
    let counting = |a: &Vec<f64>, b: &Vec<f64>| {
        calls.fetch_add(1, Ordering::Relaxed);
        (-0.05 * squared_distance(a, b)).exp()
    };
    let model = Svc::new(counting).fit(&rows, &y).unwrap();
    assert!(calls.load(Ordering::Relaxed) < model.support().len() * 1500);
}

#[test]
fn a_closure_that_gives_nan_is_named() {
    let kernel = |a: &f64, b: &f64| (a * b).sqrt();
    let error = Svc::new(kernel).fit(&[1.0, -1.0], &[0, 1]).unwrap_err();
    assert_eq!(error.to_string(), "the kernel gives NaN for rows 0 and 1");
    let model = Svc::new(kernel).fit(&[1.0, 4.0], &[0, 1]).unwrap();
    assert!(
        model
            .predict(&[1.0, -1.0])
            .unwrap_err()
            .to_string()
            .starts_with("row 1:")
    );
}

#[test]
fn gamma_does_not_count_the_empty_column_of_features_numbered_from_one() {
    let x = Csr::from_entries(3, [vec![(1, 1.0), (2, 3.0)], vec![(2, 4.0)]])
        .unwrap()
        .numbered_from_one();
    let gamma = |gamma| {
        Svc::new(Rbf::new(gamma))
            .fit(&x, &[0, 1])
            .unwrap()
            .kernel()
            .gamma()
            .unwrap()
    };
    assert_close(
        &[gamma(Gamma::Scale), gamma(Gamma::Auto)],
        &[1.0 / (2.0 * 2.5), 0.5],
        1e-15,
    );
}

#[test]
fn a_sample_that_is_not_binary_is_predicted_by_a_model_of_binary_rows() {
    let (x, y) = data::blobs(300, 80, 2, 3.0, 3);
    let model = Svc::default()
        .fit(&crate::mapped(&x, |_, _, value| f64::from(value > 0.0)), &y)
        .unwrap();
    let soft = crate::mapped(&x, |_, _, value| 0.5 + value / 20.0);
    let signs: Vec<_> = model
        .decision_values(&soft)
        .unwrap()
        .rows()
        .map(|value| u32::from(value[0] >= 0.0))
        .collect();
    assert_eq!(model.predict(&soft).unwrap(), signs);
}

#[test]
fn a_loaded_model_without_support_vectors_allocates_nothing_for_its_width() {
    let mut saved = serde_json::to_value(Svr::default().fit(&[[1.0]], &[3.0]).unwrap()).unwrap();
    *saved
        .pointer_mut("/basis/vectors/dense_f64/columns")
        .unwrap() = json!(1_u64 << 31);
    let model: SvrModel = serde_json::from_value(saved).unwrap();
    assert_eq!(model.predict_one(&[0.0]).unwrap(), 3.0);
}

#[test]
fn a_saved_model_whose_parts_do_not_fit_is_refused() {
    let (x, y) = data::blobs(30, 2, 3, 1.0, 4);
    let saved =
        serde_json::to_value(Svc::default().probabilities(true).fit(&x, &y).unwrap()).unwrap();
    let changes = [
        ("/head/labels", json!([0, 1])),
        ("/head/labels", json!([0, 1, 1])),
        ("/head/platt", json!([])),
        ("/basis/kernel/rbf/gamma", json!("scale")),
        ("/basis/kernel/rbf/gamma", json!({"value": -1.0})),
        ("/basis/kernel", json!("precomputed")),
        (
            "/basis/vectors",
            json!({"dense_f64": {"rows": 1, "columns": 2, "values": [0.0, 0.0]}}),
        ),
        ("/coefficients/counts", json!([u64::MAX, 1, 1])),
        ("/coefficients/counts", json!([])),
        ("/coefficients/lists/1", json!([1.0])),
        ("/coefficients/biases", json!([0.0])),
        ("/support", json!([0])),
    ];
    assert!(serde_json::from_value::<SvcModel<u32>>(saved.clone()).is_ok());
    for (path, value) in changes {
        let mut altered: Value = saved.clone();
        *altered.pointer_mut(path).unwrap() = value;
        assert!(
            serde_json::from_value::<SvcModel<u32>>(altered).is_err(),
            "{path}"
        );
    }
}
