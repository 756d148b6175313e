use wideberth_testkit::data;

use crate::*;

#[test]
fn ridge_agrees_with_scikit_learn() {
    let (x, y, ridge) = (samples(6), fixture("y"), Ridge::new().alpha(7.0));
    assert_close(
        &numbers(fitted(&ridge, &x, y, true).plane()),
        fixture("ridge"),
        1e-11,
    );
    let model = ridge.fit_intercept(false).fit(&x, y).unwrap();
    assert_close(&model.coefficients(), fixture("ridge origin"), 1e-11);

    for (name, x) in [
        ("ridge loo", x),
        ("ridge loo wide", matrix(600, fixture("wide").to_vec())),
    ] {
        let model = Ridge::new()
            .alphas([0.01, 100.0, 3.0])
            .fit(&x, &y[..x.len()])
            .unwrap();
        let errors: Vec<f64> = model.validation().iter().map(|point| point.mse).collect();
        assert_close(&errors, fixture(name), 1e-8);
    }
}

#[test]
fn leave_one_out_matches_refitting_at_mixed_scales() {
    let (x, y) = (
        changed(&samples(3), |x| vec![1e9 * x[0], x[1] + 1.7e9, 1e-8 * x[2]]),
        fixture("y"),
    );
    let model = fitted(&Ridge::new().alphas([1e-15, 1e-3, 50.0]), &x, y, true);
    for point in model.validation() {
        let error = |row: usize| {
            let mut weights = fixture("w").to_vec();
            let weight = std::mem::take(&mut weights[row]);
            let data = Data::new(&x, y).unwrap().weighted(&weights).unwrap();
            let model = Ridge::new()
                .alpha(point.alpha)
                .fit_with(&data, &Context::new())
                .unwrap();
            weight * (model.predict(&x).unwrap()[row] - y[row]).powi(2)
        };
        let mse = (0..80).map(error).sum::<f64>() / fixture("w").iter().sum::<f64>();
        assert_close(&[point.mse], &[mse], 1e-6);
    }
}

#[test]
fn a_wide_fit_is_stationary() {
    let (x, classes) = data::sparse(2100, 3000, 8, 2, 1);
    let y: Vec<f64> = classes.into_iter().map(f64::from).collect();
    let model = Ridge::new().alphas([1e4, 0.5]).fit(&x, &y).unwrap();
    assert!(model.report().unwrap().converged() && model.alpha() == 0.5);
    let expected: Vec<f64> = model
        .coefficients()
        .iter()
        .map(|slope| 0.5 * slope / 2100.0)
        .collect();
    assert_close(&lasso::correlations(&model, &x, &y), &expected, 1e-10);
}

#[test]
fn every_optimizer_reaches_the_closed_form() {
    let (x, y) = data::regression(200, 3, 0.5, 1);
    let x = changed(&x, |x| vec![1e7 * x[0], x[1] + 1.7e9, x[2]]);
    let expected = Ridge::new()
        .alpha(20.0)
        .fit(&x, &y)
        .unwrap()
        .predict(&x)
        .unwrap();
    for optimizer in Optimizer::all() {
        let sgd = SgdRegressor::new()
            .alpha(0.1)
            .descent(SgdRegressor::usual_descent(optimizer));
        let model = sgd.fit(&x, &y).unwrap();
        assert_close(&model.predict(&x).unwrap(), &expected, 0.02);
        assert_eq!(
            model.history().last(),
            Some(&model.report().unwrap().objective)
        );
    }
    let reckless =
        SgdRegressor::usual_descent("sgd".parse::<Optimizer>().unwrap()).learning_rate(50.0);
    let error = SgdRegressor::new()
        .descent(reckless)
        .fit(&x, &y)
        .unwrap_err();
    assert!(error.to_string().contains("smaller learning rate"));
}

#[test]
fn one_column_in_vast_units_does_not_drown_the_others() {
    let (x, y) = (matrix(600, fixture("wide").to_vec()), &fixture("y")[..12]);
    // At either scale, the first column is as good as unpenalised.
    let [large, vast] = [1e3, 1e12].map(|unit| {
        let x = changed(&x, |x| [&[unit * x[0]], &x[1..]].concat());
        Ridge::new().alphas([30.0]).fit(&x, y).unwrap().validation()[0].mse
    });
    assert_close(&[vast], &[large], 1e-2);
}
