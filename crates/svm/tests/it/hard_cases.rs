//! Offsets, scales and degenerate data, under default settings.

use wideberth_svm::*;
use wideberth_testkit::data;

use crate::{assert_close, mapped};

fn decisions(svc: &Svc<MatrixKernel, u32>, x: &Matrix, y: &[u32]) -> Vec<f64> {
    let model = svc.fit(x, y).unwrap();
    let values = model.decision_values(x).unwrap().as_flat().into_owned();
    assert_eq!(
        model.predict(x).unwrap(),
        Vec::from_iter(values.iter().map(|&value| u32::from(value >= 0.0)))
    );
    values
}

#[test]
fn an_offset_changes_no_rbf_or_linear_model() {
    let (x, y) = data::blobs(600, 3, 2, 1.0, 1);
    for svc in [
        Svc::new(Rbf::default().into()),
        Svc::new(MatrixKernel::Linear),
    ] {
        let expected = decisions(&svc, &x, &y);
        for offset in [1e5, 1.7e9] {
            let shifted = mapped(&x, |_, _, value| value + offset);
            assert_close(&decisions(&svc, &shifted, &y), &expected, 0.02);
            assert_close(
                &decisions(&svc, &shifted.to_sparse::<f64>().unwrap().into(), &y),
                &expected,
                0.02,
            );
        }
    }
}

#[test]
fn a_common_scale_changes_no_model_with_the_default_gamma() {
    let (x, y) = data::blobs(600, 3, 2, 1.0, 2);
    for kernel in [Rbf::default().into(), Polynomial::default().into()] {
        let expected = decisions(&Svc::new(kernel), &x, &y);
        for scale in [1e-100, 1e-8, 1e7, 1e100] {
            assert_close(
                &decisions(
                    &Svc::new(kernel),
                    &mapped(&x, |_, _, value| value * scale),
                    &y,
                ),
                &expected,
                0.1,
            );
        }
    }
}

#[test]
fn time_stamps_in_only_some_rows_keep_their_differences() {
    let (x, y) = data::blobs(500, 3, 2, 1.0, 3);
    let svc = Svc::new(Rbf::new(0.5).into());
    for every in [2, 10] {
        let stamped = |stamp: f64| {
            let x = mapped(&x, |row, column, value| {
                if column > 0 {
                    value
                } else if row / 2 % every == 0 {
                    value + stamp
                } else {
                    0.0
                }
            });
            decisions(&svc, &x.to_sparse::<f64>().unwrap().into(), &y)
        };
        assert_close(&stamped(1.7e9), &stamped(50.0), 0.01);
    }
}

#[test]
fn regression_follows_the_offset_and_scale_of_its_targets() {
    let (x, y) = data::regression(400, 3, 0.3, 4);
    let expected = Svr::default().fit(&x, &y).unwrap().predict(&x).unwrap();
    for (offset, scale) in [(1.7e9, 1.0), (0.0, 1e-8), (0.0, 1e7)] {
        let model = Svr::default()
            .c(scale)
            .epsilon(0.1 * scale)
            .fit(&x, &Vec::from_iter(y.iter().map(|y| offset + scale * y)))
            .unwrap();
        assert!(model.report().unwrap().converged());
        assert_close(
            &Vec::from_iter(
                model
                    .predict(&x)
                    .unwrap()
                    .iter()
                    .map(|y| (y - offset) / scale),
            ),
            &expected,
            0.01,
        );
    }
}

#[test]
fn a_quadratic_kernel_separates_rows_with_a_large_common_column() {
    let x = [[1.0, 99999.0], [2.0, 99999.0]];
    for gamma in [Gamma::Scale, Gamma::Auto, Gamma::Value(1.0)] {
        let model = Svc::new(Polynomial::new(2).gamma(gamma))
            .fit(&x, &[1, -1])
            .unwrap();
        assert!(model.report().unwrap().converged(), "{gamma:?}");
        assert_eq!(model.predict(&x).unwrap(), [1, -1]);
    }
}

#[test]
fn the_bias_without_a_free_support_vector_is_the_midpoint() {
    let model = Svc::new(Linear)
        .c(0.01)
        .fit(&[[1.0], [4.0]], &[1, -1])
        .unwrap();
    assert_close(
        &[model.bias().unwrap(), model.weights().unwrap().get(0, 0)],
        &[0.075, -0.03],
        1e-12,
    );
}

#[test]
fn a_class_of_weight_zero_is_never_predicted() {
    let (x, y) = (
        [[0.0], [1.0], [4.0], [5.0], [8.0], [9.0]],
        [0, 0, 1, 1, 2, 2],
    );
    let by_class = Svc::new(Linear)
        .class_weight([(0, 0.0)])
        .fit(&x, &y)
        .unwrap();
    let data = Data::new(&x, &y)
        .unwrap()
        .weighted(&[0.0, 0.0, 1.0, 1.0, 1.0, 1.0])
        .unwrap();
    let by_row = Svc::default().fit_with(&data, &Context::new()).unwrap();
    let by_class_with_rbf = Svc::default().class_weight([(0, 0.0)]).fit(&x, &y).unwrap();
    for model in [by_class, by_row, by_class_with_rbf] {
        assert_eq!(model.predict(&x).unwrap(), [1, 1, 1, 1, 2, 2]);
    }
}

#[test]
fn nu_bounds_the_outliers_even_at_its_extremes() {
    for rows in [50, 2000] {
        let (x, _) = data::blobs(rows, 3, 1, 1.0, 5);
        for nu in [1e-6, 0.1, 1.0] {
            let model = OneClass::default().nu(nu).fit(&x).unwrap();
            let outliers = model
                .predict(&x)
                .unwrap()
                .iter()
                .filter(|&&inlier| !inlier)
                .count();
            assert!(
                outliers as f64 <= nu * rows as f64
                    && model.support().len() as f64 >= nu * rows as f64
            );
            assert!(model.report().unwrap().converged() && !model.predict_one(&[50.0; 3]).unwrap());
        }
    }
}

#[test]
fn an_impossible_nu_is_an_error() {
    let message = |nu, x: [[f64; 1]; 4], y| {
        NuSvc::new(Linear)
            .nu(nu)
            .fit(&x, y)
            .unwrap_err()
            .to_string()
    };
    assert!(
        message(0.6, [[0.0], [1.0], [2.0], [3.0]], &[0, 0, 0, 1])
            .starts_with("nu must be at most 0.5")
    );
    assert!(
        message(0.1, [[0.0], [1.0], [2.0], [3.0]], &[0, 1, 0, 1]).starts_with("nu is too small")
    );
}

#[test]
fn one_row_one_class_and_constant_columns_give_the_obvious_model() {
    for probabilities in [false, true] {
        let svc = Svc::default().probabilities(probabilities);
        assert_eq!(
            svc.fit(&[[1.0]], &["only"])
                .unwrap()
                .predict_one(&[5.0])
                .unwrap(),
            "only"
        );
        assert_eq!(
            svc.fit(&[[0.1, 0.1]; 5], &["a", "b", "b", "a", "b"])
                .unwrap()
                .predict_one(&[0.1, 0.1])
                .unwrap(),
            "b"
        );
        assert_eq!(
            svc.fit(&[[0.0; 0]; 3], &["a", "b", "a"])
                .unwrap()
                .predict_one(&[0.0; 0])
                .unwrap(),
            "a"
        );
        assert_eq!(
            Svr::default()
                .probabilities(probabilities)
                .fit(&[[1.0]], &[3.0])
                .unwrap()
                .predict_one(&[5.0])
                .unwrap(),
            3.0
        );
        assert_eq!(
            NuSvr::default()
                .fit(&[[1.0], [2.0]], &[0.1, 0.1])
                .unwrap()
                .predict_one(&[5.0])
                .unwrap(),
            0.1
        );
        assert!(
            OneClass::default()
                .probabilities(probabilities)
                .fit(&[[1.0]])
                .unwrap()
                .predict_one(&[1.0])
                .unwrap()
        );
    }
}

#[test]
fn the_order_of_rows_decides_neither_the_classes_nor_the_sign() {
    let forward = Svc::default().fit(&[[0.0], [1.0]], &["b", "a"]).unwrap();
    let backward = Svc::default().fit(&[[1.0], [0.0]], &["a", "b"]).unwrap();
    for model in [forward, backward] {
        assert_eq!(model.head().labels, ["a", "b"]);
        assert!(model.decision_values(&[[0.0]]).unwrap()[0][0] > 0.0);
    }
}

#[test]
fn an_index_unseen_in_training_counts_in_the_distance() {
    let sparse = |rows: &[&[(usize, f64)]], columns| {
        Csr::from_entries(columns, rows.iter().map(|row| row.iter().copied())).unwrap()
    };
    let model = Svc::new(Rbf::new(1.0))
        .fit(
            &sparse(&[&[(0, 1.0)], &[(2_000_000_000, 1.0)]], 2_000_000_001),
            &[1, 0],
        )
        .unwrap();
    let values = model
        .decision_values(&sparse(
            &[&[(0, 1.0)], &[(0, 1.0), (7, 1.0), (2_100_000_000, 1.0)]],
            1 << 31,
        ))
        .unwrap();
    assert_close(&[values[1][0]], &[values[0][0] * (-2.0_f64).exp()], 1e-12);
}

#[test]
fn extreme_values_and_parameters_end_without_a_panic_or_nan() {
    let (x, y) = data::blobs(320, 2, 2, 1.0, 6);
    let mut fitted = 0;
    for scale in [1e-320, 1e-160, 1.0, 1e30, 1e160, 1e307] {
        let x = mapped(&x, |row, _, value| {
            if scale < 1.0 || row % 2 == 0 {
                value * scale
            } else {
                value
            }
        });
        for gamma in [
            Gamma::Scale,
            0.0.into(),
            1e-300.into(),
            1.0.into(),
            1e300.into(),
        ] {
            for kernel in [
                Rbf::new(gamma).into(),
                Polynomial::new(40).gamma(gamma).into(),
                Sigmoid::new(gamma, 1.0).into(),
                MatrixKernel::Linear,
            ] {
                for c in [1e-300, 1.0, 1e300] {
                    let values =
                        Svc::new(kernel)
                            .c(c)
                            .max_iter(2000)
                            .fit(&x, &y)
                            .and_then(|model| {
                                assert!(
                                    model
                                        .report()
                                        .is_some_and(|report| report.objective.is_finite()
                                            && report.gap.is_finite())
                                );
                                model.predict(&x)?;
                                model.decision_values(&x)
                            });
                    fitted += usize::from(values.is_ok());
                    assert!(
                        values
                            .iter()
                            .all(|values| values.as_flat().iter().all(|value| value.is_finite()))
                    );
                }
            }
        }
    }
    assert!(fitted > 180, "{fitted}");
}

#[test]
fn a_numeric_target_is_not_taken_for_thousands_of_classes() {
    let (x, _) = data::regression(MAX_CLASSES + 1, 1, 0.1, 7);
    let error = Svc::default()
        .fit(&x, &Vec::from_iter(0..x.len()))
        .unwrap_err();
    assert!(error.to_string().contains("needs regression"));
}

#[test]
fn a_linear_kernel_on_unscaled_columns_reaches_the_optimum_in_few_steps() {
    let (x, y) = data::blobs(40, 3, 2, 3.0, 8);
    let fit = |scale: f64| {
        let x = mapped(&x, |_, column, value| value * [1e-8, 1.0, scale][column]);
        let model = Svc::new(Linear).fit(&x, &y).unwrap();
        let (w, values) = (model.weights().unwrap(), model.decision_values(&x).unwrap());
        let hinge = |row: usize| (1.0 - values[row][0] * [-1.0, 1.0][y[row] as usize]).max(0.0);
        let squares: f64 = w.row_to_vec(0).iter().map(|w| w * w).sum();
        let report = model.report().unwrap();
        assert!(report.iterations < 100_000, "{scale}: {report:?}");
        (report, 0.5 * squares + (0..40).map(hinge).sum::<f64>())
    };
    for scale in [1e2, 1e3, 1e4] {
        let (report, primal) = fit(scale);
        assert!(report.converged());
        assert_close(&[primal], &[-report.objective], 0.02);
    }
    for scale in [1e7, 1e30] {
        assert_eq!(fit(scale).0.stop, Stop::Precision);
    }
}

#[test]
fn targets_that_vanish_beside_c_end_at_the_limit_of_precision() {
    let (x, y) = data::regression(24, 3, 0.5, 1);
    for scale in [1e-30, 1e-160, 1e-200] {
        let y = Vec::from_iter(y.iter().map(|y| y * scale));
        let report = NuSvr::default().fit(&x, &y).unwrap().report().unwrap();
        assert!(report.stop == Stop::Precision && report.iterations < 10_000);
    }
}
