//! Awkward data, given to every regressor.

use crate::*;

type Fitter = Box<dyn Fn(&Matrix, &[f64]) -> Result<Vec<f64>>>;

/// Fits, saves, loads and predicts the training rows.
fn fitter<E>(estimator: E) -> Fitter
where
    E: Fit<Matrix, f64> + 'static,
    E::Model: Predict<Matrix, Output = f64> + serde::Serialize + serde::de::DeserializeOwned,
{
    Box::new(move |x, y| {
        wideberth_testkit::Format::Json
            .reload::<E::Model>(&estimator.fit(x, y)?)
            .predict(x)
    })
}

/// Those that no column's own scale affects come first.
const SCALE_FREE: usize = 7;

fn regressors() -> [(&'static str, Fitter); 11] {
    [
        ("ols", fitter(Ols::new())),
        ("polynomial", fitter(Ols::new().degree(3))),
        ("stepwise", fitter(Stepwise::new())),
        ("sgd", fitter(SgdRegressor::new())),
        ("mars", fitter(Mars::new().degree(2))),
        ("loess", fitter(Loess::new())),
        (
            "interpolated",
            fitter(
                Loess::new()
                    .robust_iterations(1)
                    .surface(Surface::Interpolate),
            ),
        ),
        ("ridge", fitter(Ridge::cross_validated())),
        ("lasso", fitter(Lasso::cross_validated())),
        ("bayesian", fitter(BayesianRegression::new())),
        ("elastic net", fitter(ElasticNet::new().alpha(0.0))),
    ]
}

#[test]
fn offsets_and_units_change_nothing() {
    let (x, y) = (
        changed(&samples(2), |x| {
            x.iter().map(|x| (x * 1024.0).round() / 1024.0).collect()
        }),
        fixture("y"),
    );
    for (position, (name, fit)) in regressors().into_iter().enumerate() {
        eprintln!("{name}");
        let expected = fit(&x, y).unwrap();
        let shifted = changed(&x, |x| vec![x[0] + 1.7e9, x[1]]);
        let mut variants = vec![
            sparse(&shifted),
            shifted,
            changed(&x, |x| vec![1e-8 * x[0], 1e-8 * x[1]]),
        ];
        if position < SCALE_FREE {
            variants.push(changed(&x, |x| vec![1e-8 * x[0], 1e7 * x[1]]));
        }
        for x in variants {
            assert_close(&fit(&x, y).unwrap(), &expected, 1e-3);
        }
        for (shift, scale) in [(1.7e9, 1.0), (0.0, 1e-30), (0.0, 1e30)] {
            let fits = fit(&x, &Vec::from_iter(y.iter().map(|y| shift + scale * y))).unwrap();
            assert_close(
                &Vec::from_iter(fits.iter().map(|fit| (fit - shift) / scale)),
                &expected,
                1e-3,
            );
        }
    }
}

#[test]
fn without_information_the_mean_decides() {
    for (name, fit) in regressors() {
        eprintln!("{name}");
        assert_eq!(fit(&matrix(2, [1.0, 2.0]), &[7.0]).unwrap(), [7.0]);
        assert_eq!(fit(&samples(2), &[0.1; 80]).unwrap(), [0.1; 80]);
        assert_close(
            &fit(&matrix(2, [0.1; 8]), &[1.0, 2.0, 4.0, 5.0]).unwrap(),
            &[3.0; 4],
            1e-9,
        );
    }
}

#[test]
fn a_constant_column_changes_nothing() {
    let (x, y) = (samples(2), fixture("y"));
    for (name, fit) in regressors() {
        eprintln!("{name}");
        assert_close(
            &fit(&changed(&x, |x| vec![x[0], 1.7e9, x[1]]), y).unwrap(),
            &fit(&x, y).unwrap(),
            1e-3,
        );
    }
}

#[test]
fn extreme_values_fit_or_are_refused() {
    for (name, fit) in regressors() {
        for (of_x, of_y) in [
            (1e-200, 1.0),
            (1e200, 1.0),
            (1.0, 1e200),
            (1.0, 1e-200),
            (1e-310, 1e300),
            (1e307, 1e-300),
        ] {
            let x = changed(&head(&samples(2), 20), |x| vec![of_x * x[0], x[1]]);
            let y: Vec<f64> = fixture("y")[..20].iter().map(|y| of_y * y).collect();
            match fit(&x, &y) {
                Ok(fits) => assert!(
                    fits.iter().all(|fit| fit.abs() < 100.0 * of_y),
                    "{name} {of_x:e} {of_y:e}"
                ),
                Err(error) => assert!(
                    error.to_string().contains("overflows"),
                    "{name} {of_x:e} {of_y:e}: {error}"
                ),
            }
        }
    }
}

#[test]
fn memory_follows_the_non_zeros() {
    let rows = (0..30).map(|row| {
        [(
            if row % 2 == 0 { 5 } else { 2_000_000_000 },
            1.0 + f64::from(row),
        )]
    });
    let x: Matrix = Csr::from_entries(2_000_000_001, rows).unwrap().into();
    let y: Vec<f64> = (0..30)
        .map(|row| x.get(row, 5) - x.get(row, 2_000_000_000))
        .collect();
    for (name, fit) in regressors() {
        match name {
            "bayesian" => assert!(fit(&x, &y).unwrap_err().to_string().contains("at most")),
            _ => assert!(
                wideberth_estimator::score::r2(&y, &fit(&x, &y).unwrap(), None).unwrap() > 0.99,
                "{name}"
            ),
        }
    }
}

#[test]
fn a_chosen_penalty_suits_a_target_in_any_units() {
    let (x, y) = (samples(6), fixture("y"));
    let expected = Ols::new().fit(&x, y).unwrap().r2();
    let fitters = [
        fitter(Ridge::cross_validated()),
        fitter(Lasso::cross_validated()),
        fitter(ElasticNet::cross_validated()),
    ];
    for (fit, scale) in fitters
        .iter()
        .flat_map(|fit| [1e-200, 1e5, 1e200].map(|scale| (fit, scale)))
    {
        let fits = fit(&x, &Vec::from_iter(y.iter().map(|y| y * scale))).unwrap();
        let squares = |fits: &[f64]| {
            y.iter()
                .zip(fits)
                .map(|(y, fit)| (y - fit / scale).powi(2))
                .sum::<f64>()
        };
        let mean = scale * y.iter().sum::<f64>() / y.len() as f64;
        let r2 = 1.0 - squares(&fits) / squares(&vec![mean; y.len()]);
        assert!(r2 > expected - 0.02, "{scale}: {r2}");
    }
}

#[test]
fn with_more_columns_than_rows_noise_is_not_taken_for_signal() {
    // The first column is the signal, and the last, which no model sees, the noise.
    let (all, _) = wideberth_testkit::data::regression(50, 201, 0.0, 1);
    let y = Vec::from_iter((0..50).map(|row| all.get(row, 0) + all.get(row, 200)));
    let x = changed(&all, |row| row[..200].to_vec());
    assert!(
        BayesianRegression::new()
            .fit(&x, &y)
            .unwrap()
            .noise_precision()
            < 100.0
    );
    assert!(Stepwise::new().fit(&x, &y).unwrap().selected().len() < 25);
    assert!(SgdRegressor::new().fit(&x, &y).unwrap().alpha() > 0.0);
}

#[test]
fn columns_beyond_a_method_s_range_are_refused() {
    let y = Vec::from_iter(
        (0..80).map(|row| samples(2).row_to_vec(row).iter().map(|x| x.abs()).product()),
    );
    let scaled = |scale: f64| changed(&samples(2), |x| vec![scale * x[0], scale * x[1]]);
    assert!(Mars::new().degree(2).fit(&scaled(1e200), &y).is_err());
    let error = SgdRegressor::new().fit(&scaled(1e-200), &y).unwrap_err();
    assert!(error.to_string().starts_with("column 0"), "{error}");
}
