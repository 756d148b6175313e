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
