use serde_json::json;
use wideberth_estimator::{FitUnlabelled, Transform};
use wideberth_pipeline::{Impute, Normalize, Polynomial};
use wideberth_testkit::data;
use wideberth_vectors::{Dense, Matrix};

use crate::{apply, assert_close, column, flat, loads_with, sparse};

#[test]
fn rows_get_unit_norm_at_any_scale() {
    for scale in [1.0, 1e-200, 1e307] {
        let row = [3.0 * scale, 0.0, -4.0 * scale].repeat(9);
        let x: Matrix = Dense::from_rows(&[row, vec![0.0; 27]]).unwrap().into();
        for (norm, length) in [
            (Normalize::L1, 63.0),
            (Normalize::L2, 15.0),
            (Normalize::Max, 4.0),
        ] {
            let expected = [[3.0 / length, 0.0, -4.0 / length].repeat(9), vec![0.0; 27]].concat();
            assert_close(&flat(&apply(norm, &x)), &expected, 1e-15);
            let normalized = apply(norm, &sparse(&x));
            assert!(normalized.is_sparse());
            assert_close(&flat(&normalized), &expected, 1e-15);
        }
    }
}

#[test]
fn missing_values_take_the_statistic_of_the_rest() {
    let x = column(&[f64::NAN, 0.0, 0.0, 1.0, 3.0, 7.0, 7.0, f64::NAN]);
    for (impute, fill) in [
        (Impute::Mean, 3.0),
        (Impute::Median, 2.0),
        (Impute::MostFrequent, 0.0),
        (Impute::Constant(-1.0), -1.0),
    ] {
        for x in [&x, &sparse(&x)] {
            let filled = apply(impute, x);
            assert_eq!(filled.is_sparse(), x.is_sparse());
            assert_close(
                &flat(&filled),
                &[fill, 0.0, 0.0, 1.0, 3.0, 7.0, 7.0, fill],
                1e-15,
            );
        }
    }
}

#[test]
fn imputing_keeps_a_column_constant_and_fills_an_empty_one() {
    let mut values = [0.1; 1000];
    values[5] = f64::NAN;
    for impute in [Impute::Mean, Impute::Median, Impute::MostFrequent] {
        assert_eq!(flat(&apply(impute, &column(&values))), [0.1; 1000]);
        assert_eq!(flat(&apply(impute, &column(&[f64::NAN; 2]))), [0.0; 2]);
    }
}

#[test]
fn each_polynomial_term_is_the_product_that_its_name_spells() {
    let (x, _) = data::sparse(12, 6, 4, 2, 1);
    let factor = |row, name: &str| {
        let (column, power) = name.split_once('^').unwrap_or((name, "1"));
        x.get(row, column.parse().unwrap())
            .powi(power.parse().unwrap())
    };
    for (degree, interaction_only, terms) in
        [(1, false, 6), (4, false, 209), (3, true, 41), (9, true, 63)]
    {
        let model = Polynomial::new(degree)
            .interaction_only(interaction_only)
            .fit_unlabelled(&x)
            .unwrap();
        let names = model
            .feature_names(&["0", "1", "2", "3", "4", "5"])
            .unwrap();
        assert_eq!(
            names.iter().collect::<std::collections::HashSet<_>>().len(),
            terms
        );
        let expected: Vec<f64> = (0..12 * terms)
            .map(|at| {
                names[at % terms]
                    .split(' ')
                    .map(|name| factor(at / terms, name))
                    .product()
            })
            .collect();
        for x in [&x, &x.to_dense::<f64>().into()] {
            let expanded = model.transform(x).unwrap();
            assert_eq!(expanded.is_sparse(), x.is_sparse());
            assert_close(&flat(&expanded), &expected, 1e-12);
        }
    }
}

#[test]
fn a_huge_expansion_is_refused() {
    let row: Matrix = Dense::new(1, 784, vec![1.0; 784]).unwrap().into();
    let error = Polynomial::new(3).fit_unlabelled(&row).unwrap_err();
    assert!(
        error.to_string().contains("limit of 4194304 terms"),
        "{error}"
    );
    let model = Polynomial::new(2).fit_unlabelled(&row).unwrap();
    for row in [sparse(&row), row] {
        let many = wideberth_estimator::Samples::select(&row, &[0; 20_000]);
        assert!(
            model
                .transform(&many)
                .unwrap_err()
                .to_string()
                .contains("limit")
        );
    }
    assert!(!loads_with(&model, "/degree", json!(60)));
    assert!(!loads_with(&model, "/columns", json!(u64::MAX)));
}
