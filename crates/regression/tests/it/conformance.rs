use wideberth_testkit::{Check, Suite};

use crate::*;

#[test]
fn least_squares() {
    for ols in [Ols::new(), Ols::new().degree(2).fit_intercept(false)] {
        Suite::regressor(ols)
            .also_compare(|model, x| {
                Ok(model
                    .prediction_intervals(x, 0.9)?
                    .iter()
                    .map(|band| band.upper)
                    .collect())
            })
            .bad_parameters([ols.degree(0), ols.degree(usize::MAX)])
            .tolerance(1e-12)
            .run();
    }
}

#[test]
fn ridge() {
    for ridge in [Ridge::new(), Ridge::cross_validated()] {
        let bad = [
            Ridge::new().alpha(-1.0),
            Ridge::new().alphas([]),
            Ridge::new().alphas([0.0]),
        ];
        Suite::regressor(ridge)
            .bad_parameters(bad)
            .tolerance(1e-10)
            .run();
    }
}

#[test]
fn elastic_net() {
    let bad = || {
        [
            Lasso::new().alpha(f64::NAN),
            Lasso::new().l1_ratio(1.5),
            Lasso::new().folds(1),
            Lasso::new().n_alphas(0),
        ]
    };
    Suite::regressor(ElasticNet::new().alpha(0.05))
        .bad_parameters(bad())
        .tolerance(1e-5)
        .run();
    Suite::regressor(Lasso::cross_validated().n_alphas(10))
        .bad_parameters(bad())
        .run();
}

#[test]
fn bayesian() {
    let bad = [
        BayesianRegression::new().noise_precision(0.0),
        BayesianRegression::new().prior_mean(vec![1.0]),
    ];
    Suite::regressor(BayesianRegression::new())
        .also_compare(|model, x| model.predictive_variances(x))
        .bad_parameters(bad)
        .tolerance(1e-8)
        .run();
}

#[test]
fn stepwise() {
    let bad = Stepwise::new().criterion(Criterion::PValue {
        enter: 0.1,
        remove: 0.05,
    });
    Suite::regressor(Stepwise::new())
        .bad_parameters([bad])
        .tolerance(1e-12)
        .run();
}

#[test]
fn gradient_descent() {
    let still = SgdRegressor::usual_descent(Optimizer::default()).learning_rate(0.0);
    let bad = [
        SgdRegressor::new().alpha(-1.0),
        SgdRegressor::new().descent(still),
    ];
    Suite::regressor(SgdRegressor::new())
        .bad_parameters(bad)
        .tolerance(1e-3)
        .run();
}

#[test]
fn logistic() {
    let usual = Logistic::new();
    let descent = Solver::Descent(SgdRegressor::usual_descent(Optimizer::default()));
    for logistic in [
        usual,
        usual.l1_ratio(1.0),
        usual.multi_class(MultiClass::OneVsRest),
        usual.solver(Solver::Lbfgs),
        usual.solver(descent),
    ] {
        let bad = [
            usual.c(0.0),
            usual.c(f64::NAN),
            usual.l1_ratio(0.5).solver(Solver::Lbfgs),
        ];
        Suite::classifier(logistic).bad_parameters(bad).run();
    }
}

#[test]
fn mars() {
    let bad = [
        Mars::new().degree(0),
        Mars::new().max_terms(0),
        Mars::new().penalty(-1.0),
    ];
    Suite::regressor(Mars::new().degree(2))
        .bad_parameters(bad)
        .tolerance(1e-9)
        .run();
}

#[test]
fn loess() {
    for loess in [
        Loess::new(),
        Loess::new()
            .degree(1)
            .robust_iterations(1)
            .surface(Surface::Interpolate),
    ] {
        Suite::regressor(loess)
            .bad_parameters([loess.span(0.0), loess.degree(3)])
            .exempt(
                Check::Weights,
                "as in R, the span counts rows, whatever their weights",
            )
            .tolerance(1e-9)
            .run();
    }
}

/// Cuts the last entry off the list at `path` of a saved model, which must then be refused.
fn refuses_a_short<M: serde::Serialize + serde::de::DeserializeOwned>(model: M, path: &str) {
    let mut saved = serde_json::to_value(model).unwrap();
    saved
        .pointer_mut(path)
        .unwrap()
        .as_array_mut()
        .unwrap()
        .pop();
    assert!(serde_json::from_value::<M>(saved).is_err(), "{path}");
}

#[test]
fn damaged_models_are_refused() {
    let (x, y) = (samples(2), fixture("y"));
    for path in ["/function/root", "/function/mean", "/function/basis/scale"] {
        refuses_a_short(Ols::new().fit(&x, y).unwrap(), path);
    }
    refuses_a_short(Ridge::new().fit(&x, y).unwrap(), "/plane/weights/0");
    refuses_a_short(
        BayesianRegression::new().fit(&x, y).unwrap(),
        "/posterior/coefficients",
    );
    refuses_a_short(Loess::new().fit(&x, y).unwrap(), "/points");
    refuses_a_short(
        Logistic::new()
            .fit(&x, &logistic::classes("three"))
            .unwrap(),
        "/classes",
    );
}
