//! Linear, penalised and logistic regression, MARS and LOESS.

mod curves;
mod descent;
mod linear;
mod plots;
mod show;

use clap::Args;
use wideberth::{
    Features, Model, Predictor, Task,
    estimator::{self, Error, Scores},
    regression::Weighting,
};

use crate::{
    algorithm::{Algorithm, Axis, Family, Parameters, Setup},
    estimator::Estimator,
    failure::Result,
};
use curves::{LoessFlags, MarsFlags};
use descent::{LogisticFlags, SgdFlags};
use linear::{BayesianFlags, ElasticNetFlags, LassoFlags, OlsFlags, RidgeFlags, StepwiseFlags};

pub const FAMILY: Family = Family {
    algorithms: &[
        Algorithm::new::<OlsFlags>(
            "ols",
            "Least squares or a polynomial, with tests and intervals",
        ),
        Algorithm::new::<RidgeFlags>("ridge", "Least squares with an L2 penalty"),
        Algorithm::new::<LassoFlags>(
            "lasso",
            "Least squares with an L1 penalty, which drops columns",
        ),
        Algorithm::new::<ElasticNetFlags>("elastic-net", "Least squares with both penalties"),
        Algorithm::new::<BayesianFlags>("bayesian", "Bayesian linear regression"),
        Algorithm::new::<StepwiseFlags>("stepwise", "Least squares on columns chosen one by one"),
        Algorithm::new::<SgdFlags>("sgd", "Linear regression by gradient descent"),
        Algorithm::new::<MarsFlags>("mars", "Multivariate adaptive regression splines"),
        Algorithm::new::<LoessFlags>("loess", "Local regression"),
        Algorithm::new::<LogisticFlags>("logistic", "Logistic regression"),
    ],
    describe: show::describe,
    review: curves::review,
    plot: plots::plot,
};

choices!(WeightingFlag for Weighting {
    Counts => Self::Counts,
    Precisions => Self::Precisions,
});

#[derive(Args)]
struct Intercept {
    /// Fit no intercept; any scaling then only divides the columns
    #[arg(long)]
    no_intercept: bool,
}

#[derive(Args)]
struct Weights {
    /// What --weight means for degrees of freedom [default: counts if all are whole numbers]
    #[arg(long)]
    weighting: Option<WeightingFlag>,
}

#[derive(Args)]
struct Limits {
    /// The tolerance at which to stop
    #[arg(long)]
    tol: Option<f64>,
    /// The most iterations, sweeps or epochs
    #[arg(long, visible_alias = "epochs")]
    max_iter: Option<usize>,
}

/// What [`Parameters`] asks of a regression.
trait Regression {
    /// Whether the fit is the same in any units, so that scaling would only obscure the report.
    const IS_SCALE_FREE: bool = false;
    /// Whether a table is standardised by default.
    const IS_SCALED: bool = !Self::IS_SCALE_FREE;

    fn intercept(&self) -> Option<&Intercept> {
        None
    }

    fn build(&self, seed: u64) -> Result<Estimator>;

    fn axes(&self) -> Vec<Axis>;
}

macro_rules! regressions {
    ($($flags:ty),*) => {$(
        impl Parameters for $flags {
            fn task(&self) -> Option<Task> {
                Some(Task::Regression)
            }

            fn is_scaled(&self) -> bool {
                Self::IS_SCALED
            }

            fn is_scale_free(&self) -> bool {
                Self::IS_SCALE_FREE
            }

            fn has_intercept(&self) -> bool {
                self.intercept().is_none_or(|flag| !flag.no_intercept)
            }

            fn estimator(&self, setup: &Setup<'_>) -> Result<Estimator> {
                self.build(setup.seed)
            }

            fn grid(&self, _: &Setup<'_>) -> Result<Vec<Axis>> {
                Ok(self.axes())
            }
        }
    )*};
}

regressions!(
    OlsFlags,
    RidgeFlags,
    LassoFlags,
    ElasticNetFlags,
    BayesianFlags,
    StepwiseFlags,
    SgdFlags,
    MarsFlags,
    LoessFlags
);

/// Powers of ten.
fn decades(flag: &str, exponents: std::ops::RangeInclusive<i32>) -> Axis {
    Axis::new(flag, exponents.map(|exponent| 10_f64.powi(exponent)))
}

/// For each row of `x`, the ends of an interval of this `level` for a new observation or, from
/// LOESS, for the mean.
pub fn intervals(model: &Model, x: &Features<'_>, level: f64) -> estimator::Result<Scores> {
    let x = model.prepare(x)?;
    let intervals = match &model.predictor {
        Predictor::Ols(ols) => ols.prediction_intervals(x.matrix()?, level),
        Predictor::Stepwise(stepwise) => stepwise.ols().prediction_intervals(x.matrix()?, level),
        Predictor::Bayesian(bayesian) => bayesian.prediction_intervals(x.matrix()?, level),
        Predictor::Loess(loess) => loess.confidence_intervals(x.matrix()?, level),
        _ => Err(Error::Data(
            "only ols, stepwise, bayesian and loess models have intervals".into(),
        )),
    }?;
    let ends = intervals
        .iter()
        .flat_map(|interval| [interval.lower, interval.upper]);
    Ok(Scores::new(intervals.len(), 2, ends.collect())?)
}
