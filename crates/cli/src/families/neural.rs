//! The perceptron and the multi-layer perceptron.

use clap::{ArgAction, Args};
use wideberth::{
    Model, Predictor, Task,
    neural::{Activation, Classes, FittedNetwork, Mlp, Numbers, Optimizer, Perceptron},
};

use crate::{
    algorithm::{Algorithm, Axis, Family, Parameters, Setup, TaskFlag},
    data::Dataset,
    describe,
    estimator::Estimator,
    failure::Result,
    plot::chart::{Chart, Mark, Scale, colour},
    report::Report,
};

pub const FAMILY: Family = Family {
    algorithms: &[
        Algorithm::new::<PerceptronFlags>("perceptron", "The perceptron, plain or averaged"),
        Algorithm::new::<MlpFlags>("mlp", "A multi-layer perceptron, for classes or numbers"),
    ],
    describe,
    review: |_, _, _, _| (),
    plot,
};

#[derive(Args)]
struct PerceptronFlags {
    /// Predict with the mean of all planes so far, which is steadier where classes overlap
    #[arg(long, visible_alias = "averaged", action = ArgAction::Set, num_args = 0..=1, require_equals = true)]
    #[arg(
        value_name = "BOOL",
        default_value_t = false,
        default_missing_value = "true"
    )]
    average: bool,
    /// The most passes over the rows
    #[arg(
        long,
        visible_alias = "max-iter",
        value_name = "N",
        default_value_t = 1000
    )]
    epochs: usize,
    /// Stop after 5 passes that lower the loss by less than this
    #[arg(long, default_value_t = 1e-3)]
    tol: f64,
    /// Train on the columns as --scale leaves them, without bringing them near 1
    #[arg(long)]
    raw_inputs: bool,
}

impl Parameters for PerceptronFlags {
    fn task(&self) -> Option<Task> {
        Some(Task::Classification)
    }

    fn estimator(&self, setup: &Setup<'_>) -> Result<Estimator> {
        let perceptron = Perceptron::new()
            .average(self.average)
            .standardize(!self.raw_inputs);
        Ok(Estimator::classifier(
            perceptron
                .max_iter(self.epochs)
                .tol(self.tol)
                .seed(setup.seed),
        ))
    }

    fn grid(&self, _: &Setup<'_>) -> Result<Vec<Axis>> {
        Ok(vec![
            Axis::new("average", [false, true]),
            Axis::new("epochs", [1, 3, 10, 1000]),
        ])
    }
}

#[derive(Args)]
struct MlpFlags {
    /// The units of each hidden layer, such as 100,50
    #[arg(long, visible_alias = "hidden-layer-sizes", value_name = "SIZES", default_value = "100", value_parser = sizes)]
    hidden: Sizes,
    /// The function of the hidden units
    #[arg(long, default_value = "relu")]
    activation: Function,
    /// The update rule: sgd, momentum, nesterov, adagrad, adadelta, rmsprop, adam, adamax or nadam
    #[arg(long, default_value_t)]
    optimizer: Optimizer,
    /// The learning rate [default: the optimizer's own, 0.001 for adam]
    #[arg(long, value_name = "RATE")]
    learning_rate: Option<f64>,
    /// The L2 penalty
    #[arg(long, default_value_t = 1e-4)]
    alpha: f64,
    /// The most rows in one step
    #[arg(long, value_name = "N", default_value_t = 200)]
    batch_size: usize,
    /// The most passes over the rows
    #[arg(
        long,
        visible_alias = "max-iter",
        value_name = "N",
        default_value_t = 200
    )]
    epochs: usize,
    /// Stop after 10 passes that lower the loss by less than this
    #[arg(long, default_value_t = 1e-4)]
    tol: f64,
    /// Judge the loss on held-out rows, and keep the pass that did best on them
    #[arg(long)]
    early_stopping: bool,
    /// The share of the rows that --early-stopping holds out
    #[arg(
        long,
        value_name = "SHARE",
        default_value_t = 0.1,
        requires = "early_stopping"
    )]
    validation_fraction: f64,
    /// Train on the columns as --scale leaves them, without bringing them near 1
    #[arg(long)]
    raw_inputs: bool,
    #[command(flatten)]
    task: TaskFlag,
}

#[derive(Clone)]
struct Sizes(Vec<usize>);

fn sizes(text: &str) -> Result<Sizes, &'static str> {
    let sizes = text.split_terminator(',').map(|size| size.trim().parse());
    (sizes.collect::<Result<_, _>>().map(Sizes)).or(Err("expected whole numbers such as 100,50"))
}

choices!(Function for Activation {
    Relu => Self::Relu,
    Tanh => Self::Tanh,
    #[value(alias = "sigmoid")]
    Logistic => Self::Logistic,
});

impl MlpFlags {
    fn build<T>(&self, seed: u64) -> Mlp<T> {
        given!(Mlp::new(), self, learning_rate)
            .hidden_layer_sizes(self.hidden.0.clone())
            .activation(self.activation.into())
            .optimizer(self.optimizer)
            .alpha(self.alpha)
            .batch_size(self.batch_size)
            .max_iter(self.epochs)
            .tol(self.tol)
            .early_stopping(self.early_stopping)
            .validation_fraction(self.validation_fraction)
            .standardize(!self.raw_inputs)
            .seed(seed)
    }
}

impl Parameters for MlpFlags {
    fn task(&self) -> Option<Task> {
        self.task.get()
    }

    fn estimator(&self, setup: &Setup<'_>) -> Result<Estimator> {
        Ok(match setup.data.task {
            Task::Regression => Estimator::regressor(self.build::<Numbers>(setup.seed)),
            _ => Estimator::classifier(self.build::<Classes>(setup.seed)),
        })
    }

    fn grid(&self, _: &Setup<'_>) -> Result<Vec<Axis>> {
        Ok(vec![
            Axis::new("hidden", ["30", "100", "100,50"]),
            Axis::new("alpha", [1e-4, 0.1, 1.0]),
        ])
    }
}

fn network(model: &Model) -> Option<&FittedNetwork> {
    match &model.predictor {
        Predictor::MlpClassifier(mlp) => Some(mlp),
        Predictor::MlpRegressor(mlp) => Some(mlp),
        _ => None,
    }
}

fn describe(model: &Model, report: &mut Report) {
    if let Predictor::Perceptron(perceptron) = &model.predictor {
        describe::planes(model, perceptron, report);
    }
    if let Some(network) = network(model) {
        let layers = network.layers();
        let hidden = layers[..layers.len() - 1]
            .iter()
            .map(|layer| layer.biases.len());
        let parameters = layers
            .iter()
            .map(|layer| layer.weights.len() + layer.biases.len());
        report.add("hidden", Vec::from_iter(hidden));
        report.add("parameters", parameters.sum::<usize>());
        report.data("loss_curve", network.loss_curve());
    }
}

/// Without data, the training loss of a network.
fn plot(model: &Model, data: Option<&Dataset>) -> Result<Option<String>> {
    let (Some(network), None) = (network(model), data) else {
        return Ok(None);
    };
    let losses = network.loss_curve().iter().copied();
    let points = (1..).map(f64::from).zip(losses.clone()).collect();
    let x = Scale::counting("epoch", losses.len() as f64);
    let marks = vec![Mark::Line(points, colour(0))];
    Chart::new("Training loss", x, Scale::around("loss", losses), marks)
        .to_svg()
        .map(Some)
}
