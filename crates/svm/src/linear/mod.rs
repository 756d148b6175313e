//! Linear support vector machines, in time and memory that follow the non-zeros.
//!
//! They minimise ½‖w‖² + C·Σ sᵢ·loss(eᵢ), where sᵢ is the row's weight and eᵢ is the distance of
//! w·xᵢ + b from the row's zone: 1 and above for the positive class, −1 and below for the rest, and
//! yᵢ ± ε in regression. The intercept b is not penalised.
//!
//! Wide data starts with dual coordinate [`descent`]. Narrow data, and whatever that leaves
//! unsolved, goes to [`newton`]'s method. Both stop on a duality gap.

mod descent;
mod design;
mod hessian;
mod newton;
mod problem;
mod solve;

use std::ops::Deref;

use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    Classifier, Context, Data, Error, Fit, FittedPlanes, IntoSamples, Label, Predict, R2, Result,
    Score, parameter, positive_classes,
};
use wideberth_vectors::MatrixView;

use crate::ClassWeight;
use problem::Targets;
use solve::Settings;

/// The penalty for a row at the distance e from its zone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    /// e: the hinge or, in regression, the ε-insensitive loss.
    Hinge,
    /// e².
    SquaredHinge,
}

/// The parameters of a [`LinearSvc`] or a [`LinearSvr`].
#[derive(Debug, Clone, PartialEq)]
pub struct LinearSvm<T> {
    task: T,
    settings: Settings,
}

/// A linear classifier for labels `L`, which sets each class against the rest.
///
/// ```
/// use wideberth_svm::{Fit, LinearSvc, Loss};
///
/// let model = LinearSvc::new().loss(Loss::Hinge).c(0.01).fit(&[[1.0], [4.0]], &[1, -1])?;
/// assert!((model.coefficients()[0][0] + 0.03).abs() < 1e-6);
/// assert!((model.intercepts()[0] - 0.075).abs() < 1e-6);
/// # Ok::<(), wideberth_svm::Error>(())
/// ```
pub type LinearSvc<L> = LinearSvm<ClassWeight<L>>;

/// Linear support vector regression.
///
/// It minimises ½‖w‖² + C·Σ loss(max(0, |yᵢ − w·xᵢ − b| − ε)).
///
/// ```
/// use wideberth_svm::{Fit, LinearSvr, Predict};
///
/// let (x, y) = ([[0.0], [1.0], [2.0], [3.0]], [1.0, 3.0, 5.0, 7.0]);
/// let model = LinearSvr::new().c(100.0).fit(&x, &y)?;
/// assert!((model.predict_one(&[4.0])? - 9.0).abs() < 0.01);
/// # Ok::<(), wideberth_svm::Error>(())
/// ```
pub type LinearSvr = LinearSvm<Tube>;

/// The task of a [`LinearSvr`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tube {
    epsilon: f64,
}

/// A fitted [`LinearSvc`].
pub type LinearSvcModel<L> = Classifier<L, FittedPlanes<Loss>>;

/// A fitted [`LinearSvr`]: one plane, whose methods it offers too.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "FittedPlanes<Loss>")]
pub struct LinearSvrModel(FittedPlanes<Loss>);

impl<L> LinearSvc<L> {
    /// A classifier with the squared hinge.
    pub fn new() -> Self {
        Self {
            task: ClassWeight::Given(Vec::new()),
            settings: Settings::new(Loss::SquaredHinge),
        }
    }

    /// Sets the classes' weights: [`ClassWeight::Balanced`], or pairs such as `[("spam", 5.0)]`.
    pub fn class_weight(mut self, class_weight: impl Into<ClassWeight<L>>) -> Self {
        self.task = class_weight.into();
        self
    }
}

impl<L> Default for LinearSvc<L> {
    fn default() -> Self {
        Self::new()
    }
}

impl LinearSvr {
    /// A regressor with the ε-insensitive loss.
    pub fn new() -> Self {
        Self {
            task: Tube { epsilon: 0.0 },
            settings: Settings::new(Loss::Hinge),
        }
    }

    /// Sets the size of the errors that cost nothing. Default: 0.
    pub fn epsilon(mut self, epsilon: f64) -> Self {
        self.task.epsilon = epsilon;
        self
    }
}

impl Default for LinearSvr {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> LinearSvm<T> {
    /// Sets the factor of the loss. Default: 1.
    pub fn c(mut self, c: f64) -> Self {
        self.settings.c = c;
        self
    }

    /// Sets the loss.
    pub fn loss(mut self, loss: Loss) -> Self {
        self.settings.loss = loss;
        self
    }

    /// Sets whether there is an intercept. Default: true.
    pub fn fit_intercept(mut self, fit_intercept: bool) -> Self {
        self.settings.fit_intercept = fit_intercept;
        self
    }

    /// Sets the duality gap, as a share of the objective, at which to stop. Default: 1e-4.
    pub fn tol(mut self, tol: f64) -> Self {
        self.settings.tol = tol;
        self
    }

    /// Sets the most passes and Newton steps for each plane. Default: 1000.
    pub fn max_iter(mut self, max_iter: u64) -> Self {
        self.settings.max_iter = max_iter;
        self
    }

    /// Sets the seed of the order in which rows are visited. Default: 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }
}

impl<'x, L: Label> Fit<MatrixView<'x>, L> for LinearSvc<L> {
    type Model = LinearSvcModel<L>;

    fn fit_with(
        &self,
        data: &Data<'_, MatrixView<'x>, L>,
        context: &Context,
    ) -> Result<Self::Model> {
        let weights = self.task.of_rows(data)?;
        let data = data
            .clone()
            .with_weights(weights.as_deref().or(data.weights()))?;
        Classifier::fit(&data, |data, classes| {
            let positives = positive_classes(classes);
            let targets =
                Vec::from_iter(positives.map(|class| Targets::Class(data.y(), class as u32)));
            let (planes, report) =
                self.settings
                    .solve(data.x(), data.weights(), &targets, context)?;
            Ok(FittedPlanes::new(planes, classes, report))
        })
    }
}

impl<'x> Fit<MatrixView<'x>, f64> for LinearSvr {
    type Model = LinearSvrModel;

    fn fit_with(
        &self,
        data: &Data<'_, MatrixView<'x>, f64>,
        context: &Context,
    ) -> Result<Self::Model> {
        parameter::non_negative("epsilon", self.task.epsilon)?;
        Error::check_finite(data.y(), "target")?;
        let data = data.present()?;
        // The intercept takes any offset of the targets, so that it costs no digits.
        let mut y = data.y().to_vec();
        let median = *y.select_nth_unstable_by(data.rows() / 2, f64::total_cmp).1;
        let offset = if self.settings.fit_intercept {
            median
        } else {
            0.0
        };
        let targets = [Targets::Numbers {
            y: data.y(),
            offset,
            epsilon: self.task.epsilon,
        }];
        let (planes, report) = self
            .settings
            .solve(data.x(), data.weights(), &targets, context)?;
        Ok(LinearSvrModel(FittedPlanes::new(planes, 1, report)))
    }
}

impl TryFrom<FittedPlanes<Loss>> for LinearSvrModel {
    type Error = Error;

    fn try_from(planes: FittedPlanes<Loss>) -> Result<Self> {
        Error::check_saved(planes.intercepts().len() == 1, "exactly one plane")?;
        Ok(Self(planes))
    }
}

impl Deref for LinearSvrModel {
    type Target = FittedPlanes<Loss>;

    fn deref(&self) -> &FittedPlanes<Loss> {
        &self.0
    }
}

impl<'x> Predict<MatrixView<'x>> for LinearSvrModel {
    type Output = f64;

    fn predict(&self, x: impl IntoSamples<MatrixView<'x>>) -> Result<Vec<f64>> {
        Ok(self.decision_values(x)?.into_flat())
    }
}

impl Score for LinearSvrModel {
    type Scorer = R2;
}
