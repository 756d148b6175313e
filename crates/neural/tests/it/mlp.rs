use wideberth_estimator::Stop;
use wideberth_neural::*;
use wideberth_testkit::hard::{self, Ignores};
use wideberth_testkit::{Check, Suite, data};
use wideberth_vectors::{Matrix, Samples};

fn small<T>() -> Mlp<T> {
    Mlp::new()
        .hidden_layer_sizes([9, 5])
        .learning_rate(0.01)
        .max_iter(40)
}

/// Rows and the products of their two columns, which no linear model can learn.
fn products(rows: usize) -> (Matrix, Vec<f64>) {
    let (x, _) = data::regression(rows, 2, 0.0, 1);
    let y = (0..rows).map(|row| x.get(row, 0) * x.get(row, 1)).collect();
    (x, y)
}

#[test]
fn the_classifier_conforms() -> Result<()> {
    let mlp = small::<Classes>;
    let bad = [
        mlp().hidden_layer_sizes([0]),
        mlp().hidden_layer_sizes([usize::MAX]),
        mlp().alpha(-1.0),
        mlp().batch_size(0),
        mlp().learning_rate(0.0),
        mlp().validation_fraction(1.0),
    ];
    Suite::classifier(mlp().batch_size(1000))
        .bad_parameters(bad)
        .run();
    hard::offsets_and_scales(
        &mlp(),
        data::blobs(200, 4, 3, 1.0, 1),
        Ignores::Scales,
        u32::eq,
    );
    hard::degenerate_classes(&MlpClassifier::new());
    hard::huge_indices(&mlp());
    let (x, y) = data::blobs(9, 2, 3, 1.0, 1);
    hard::damaged_files(&mlp().fit(&x, &y)?, &x);
    Ok(())
}

#[test]
fn the_regressor_conforms() {
    let mlp = small::<Numbers>().activation(Activation::Tanh);
    Suite::regressor(mlp.clone().batch_size(1000))
        .bad_parameters([small().max_iter(0)])
        .run();
    hard::offsets_and_scales(
        &mlp,
        data::regression(200, 4, 0.5, 1),
        Ignores::Scales,
        |a, b| (a - b).abs() < 1e-3,
    );
    hard::degenerate_numbers(&MlpRegressor::new(), 0.1);
}

#[test]
fn a_network_that_needs_several_threads_conforms() {
    let (x, y) = data::blobs(200, 330, 3, 5.0, 1);
    let mlp = MlpClassifier::new().hidden_layer_sizes([200]).max_iter(2);
    Suite::classifier_on(mlp, x, y)
        .bad_parameters([small().tol(-1.0)])
        .exempt(Check::Weights, "repeated rows fall into other batches")
        .run();
}

#[test]
fn every_activation_matches_a_product() -> Result<()> {
    let (x, y) = products(300);
    for activation in [Activation::Relu, Activation::Tanh, Activation::Logistic] {
        let mlp = MlpRegressor::new()
            .hidden_layer_sizes([21])
            .activation(activation);
        let score = mlp
            .learning_rate(0.03)
            .batch_size(50)
            .n_iter_no_change(30)
            .fit(&x, &y)?
            .score(&x, &y)?;
        assert!(score > 0.98, "{activation:?}: {score}");
    }
    Ok(())
}

#[test]
fn every_optimiser_learns_the_sign_of_a_product() -> Result<()> {
    let (x, y) = products(200);
    let y = Vec::from_iter(y.iter().map(|&y| y > 0.0));
    for optimizer in Optimizer::all() {
        let mlp = MlpClassifier::new()
            .hidden_layer_sizes([32])
            .optimizer(optimizer);
        let score = mlp.batch_size(10).max_iter(60).fit(&x, &y)?.score(&x, &y)?;
        assert!(score > 0.9, "{optimizer}: {score}");
    }
    Ok(())
}

#[test]
fn without_hidden_layers_the_penalty_matches_ridge_regression() -> Result<()> {
    let ridge = MlpRegressor::new()
        .hidden_layer_sizes([])
        .alpha(6.0)
        .learning_rate(0.05);
    let model = ridge
        .tol(0.0)
        .max_iter(500)
        .fit(&[[-1.0], [1.0]], &[6.0, 14.0])?;
    // The slope is Σxy/(Σx² + α), and the intercept is the mean.
    assert!((model.predict_one(&[2.0])? - 12.0).abs() < 1e-3);
    assert_eq!(
        (model.report().stop, model.loss_curve().len()),
        (Stop::IterationLimit, 500)
    );
    Ok(())
}

#[test]
fn early_stopping_keeps_the_best_epoch() -> Result<()> {
    let (x, y) = data::regression(400, 20, 2.0, 1);
    let (train, test) = (
        x.select(&Vec::from_iter(0..100)),
        x.select(&Vec::from_iter(100..400)),
    );
    let mlp = MlpRegressor::new()
        .learning_rate(0.003)
        .validation_fraction(0.3);
    let stopped = mlp
        .clone()
        .early_stopping(true)
        .tol(1e-12)
        .fit(&train, &y[..100])?;
    assert!(
        stopped.score(&test, &y[100..])?
            > mlp
                .clone()
                .fit(&train, &y[..100])?
                .score(&test, &y[100..])?
    );
    let best_epoch = stopped.report().iterations as usize - 10;
    let cut_short = mlp
        .early_stopping(true)
        .tol(0.0)
        .max_iter(best_epoch)
        .fit(&train, &y[..100])?;
    assert_eq!(stopped.layers(), cut_short.layers());
    Ok(())
}

#[test]
fn divergence_is_an_error() {
    let (x, y) = products(50);
    let mlp = MlpRegressor::new()
        .optimizer(wideberth_optim::Sgd)
        .learning_rate(50.0);
    assert!(
        mlp.fit(&x, &y)
            .unwrap_err()
            .to_string()
            .contains("smaller learning rate")
    );
}
