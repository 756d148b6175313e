//! The parameters of a multi-layer perceptron.

use std::marker::PhantomData;

use wideberth_estimator::columns::Columns;
use wideberth_estimator::{Classifier, Context, Data, Error, Fit, Label, Result, parameter};
use wideberth_optim::{Optimizer, Schedule, UpdateRule};
use wideberth_vectors::{Dense, MatrixView};

use crate::patience::{Limits, limit_setters};
use crate::{Activation, MlpClassifierModel, MlpRegressorModel, loss::Targets, train};

/// The parameters of an [`MlpClassifier`] or an [`MlpRegressor`].
///
/// Each step lowers the weighted mean loss of a batch plus α‖W‖²/2 over the batch's weight. Biases
/// are not penalised. The network computes in `f32`.
#[derive(Debug, Clone, PartialEq)]
pub struct Mlp<T> {
    settings: Settings,
    limits: Limits,
    task: PhantomData<T>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Settings {
    pub hidden_layer_sizes: Vec<usize>,
    pub activation: Activation,
    pub optimizer: Optimizer,
    pub learning_rate: Option<f64>,
    pub schedule: Schedule,
    pub alpha: f64,
    pub batch_size: usize,
    pub early_stopping: bool,
    pub validation_fraction: f64,
    pub standardize: bool,
    pub seed: u64,
}

/// The task of an [`MlpClassifier`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Classes;

/// The task of an [`MlpRegressor`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Numbers;

/// A network with a softmax over the classes, trained on cross-entropy.
///
/// ```
/// use wideberth_neural::{Fit, MlpClassifier, Predict};
///
/// let (x, y) = ([[0.0], [1.0], [5.0], [7.0]], ["low", "low", "high", "high"]);
/// let model = MlpClassifier::new().hidden_layer_sizes([16]).learning_rate(0.05).fit(&x, &y)?;
/// assert_eq!(model.predict_one(&[6.0])?, "high");
/// # Ok::<(), wideberth_neural::Error>(())
/// ```
pub type MlpClassifier = Mlp<Classes>;

/// A network with one linear output, trained on the squared error of the standardised targets.
///
/// ```
/// use wideberth_neural::{Fit, MlpRegressor, Predict};
///
/// let (x, y) = ([[0.0], [1.0], [2.0], [3.0]], [1.0, 3.0, 5.0, 7.0]);
/// let model = MlpRegressor::new().learning_rate(0.01).fit(&x, &y)?;
/// assert!((model.predict_one(&[2.0])? - 5.0).abs() < 0.5);
/// # Ok::<(), wideberth_neural::Error>(())
/// ```
pub type MlpRegressor = Mlp<Numbers>;

impl<T> Mlp<T> {
    /// One hidden layer of 100 ReLU units, trained by Adam.
    pub fn new() -> Self {
        let settings = Settings {
            hidden_layer_sizes: vec![100],
            activation: Activation::Relu,
            optimizer: Optimizer::default(),
            learning_rate: None,
            schedule: Schedule::Constant,
            alpha: 1e-4,
            batch_size: 200,
            early_stopping: false,
            validation_fraction: 0.1,
            standardize: true,
            seed: 0,
        };
        Self {
            settings,
            limits: Self::LIMITS,
            task: PhantomData,
        }
    }

    /// Sets the number of units in each hidden layer.
    pub fn hidden_layer_sizes(mut self, sizes: impl Into<Vec<usize>>) -> Self {
        self.settings.hidden_layer_sizes = sizes.into();
        self
    }

    /// Sets the function of the hidden units.
    pub fn activation(mut self, activation: Activation) -> Self {
        self.settings.activation = activation;
        self
    }

    /// Sets the update rule.
    pub fn optimizer(mut self, optimizer: impl Into<Optimizer>) -> Self {
        self.settings.optimizer = optimizer.into();
        self
    }

    /// Sets the first learning rate. Default: the optimiser's own, 0.001 for Adam.
    pub fn learning_rate(mut self, rate: f64) -> Self {
        self.settings.learning_rate = Some(rate);
        self
    }

    /// Sets how the learning rate changes. By default it does not.
    pub fn schedule(mut self, schedule: Schedule) -> Self {
        self.settings.schedule = schedule;
        self
    }

    /// Sets the L2 penalty α. Default: 1e-4.
    pub fn alpha(mut self, alpha: f64) -> Self {
        self.settings.alpha = alpha;
        self
    }

    /// Sets the most rows in one step. Default: 200.
    pub fn batch_size(mut self, rows: usize) -> Self {
        self.settings.batch_size = rows;
        self
    }

    /// Sets whether progress is judged on held-out rows, and the weights of the pass that did best
    /// on them are kept. Default: false.
    pub fn early_stopping(mut self, early_stopping: bool) -> Self {
        self.settings.early_stopping = early_stopping;
        self
    }

    /// Sets the share of the rows that early stopping holds out. Default: 0.1.
    pub fn validation_fraction(mut self, share: f64) -> Self {
        self.settings.validation_fraction = share;
        self
    }

    /// Sets whether the columns are brought near 1 before the first layer. Default: true.
    pub fn standardize(mut self, standardize: bool) -> Self {
        self.settings.standardize = standardize;
        self
    }

    /// Sets the seed of the first weights, the batches and the held-out rows. Default: 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }

    limit_setters!(200, 1e-4, 10);

    fn validate(&self) -> Result<()> {
        let settings = &self.settings;
        for &units in &settings.hidden_layer_sizes {
            parameter::count("hidden_layer_sizes", units)?;
        }
        parameter::non_negative("alpha", settings.alpha)?;
        parameter::count("batch_size", settings.batch_size)?;
        let share = settings.validation_fraction;
        parameter::require(
            "validation_fraction",
            share,
            share > 0.0 && share < 1.0,
            "above 0 and below 1",
        )?;
        settings.optimizer.validate()?;
        self.limits.validate()
    }
}

impl<T> Default for Mlp<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'x, L: Label> Fit<MatrixView<'x>, L> for MlpClassifier {
    type Model = MlpClassifierModel<L>;

    fn fit_with(
        &self,
        data: &Data<'_, MatrixView<'x>, L>,
        context: &Context,
    ) -> Result<Self::Model> {
        self.validate()?;
        Classifier::fit(data, |data, classes| {
            let targets = Targets::Classes(data.y());
            train::fit(
                &self.settings,
                self.limits,
                data.x(),
                data.weights(),
                (&targets, classes),
                context,
            )
        })
    }
}

impl<'x> Fit<MatrixView<'x>, f64> for MlpRegressor {
    type Model = MlpRegressorModel;

    fn fit_with(
        &self,
        data: &Data<'_, MatrixView<'x>, f64>,
        context: &Context,
    ) -> Result<Self::Model> {
        self.validate()?;
        Error::check_finite(data.y(), "target")?;
        let data = data.present()?;
        let y = Dense::borrowed(data.rows(), 1, data.y())?.into();
        let (mean, deviation) = Columns::new(&y, data.weights()).means_and_deviations()[0];
        let standard = |y: &f64| (y - mean) / deviation.max(f64::MIN_POSITIVE);
        let targets = Targets::Numbers(data.y().iter().map(standard).collect());
        let network = train::fit(
            &self.settings,
            self.limits,
            data.x(),
            data.weights(),
            (&targets, 1),
            context,
        )?;
        MlpRegressorModel::new(network, mean, deviation)
    }
}
