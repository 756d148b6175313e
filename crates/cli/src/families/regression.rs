//! Linear, penalised and logistic regression, MARS and LOESS.

mod plots;
mod show;

use clap::{Args, ValueEnum, builder::PossibleValuesParser};
use wideberth::{Task, regression::*};

use crate::{
    algorithm::{Algorithm, Axis, Family, Parameters, Setup},
    estimator::Estimator,
    failure::{Failure, Result},
};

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
    plot: plots::plot,
};

/// Applies each flag that was given to the builder method of the same name.
macro_rules! given {
    ($builder:expr, $flags:expr, $($flag:ident),*) => {{
        let builder = $builder;
        $(let builder = match $flags.$flag {
            Some(value) => builder.$flag(value.into()),
            None => builder,
        };)*
        builder
    }};
}

/// Declares the values of a flag, each with the library's value that it stands for.
macro_rules! choices {
    ($name:ident for $type:ty { $($(#[$attribute:meta])* $choice:ident => $value:expr,)* }) => {
        #[derive(Clone, Copy, ValueEnum)]
        enum $name { $($(#[$attribute])* $choice),* }

        impl From<$name> for $type {
            fn from(choice: $name) -> Self {
                match choice { $($name::$choice => $value),* }
            }
        }
    };
}

choices!(WeightingFlag for Weighting {
    Counts => Self::Counts,
    Precisions => Self::Precisions,
});
choices!(DirectionFlag for Direction {
    Forward => Self::Forward,
    Backward => Self::Backward,
    Both => Self::Both,
    BothFromEmpty => Self::BothFromEmpty,
});
choices!(ScheduleFlag for Schedule {
    Adaptive => Self::Adaptive { patience: 5 },
    Constant => Self::Constant,
    Step => Self::Step { every: 10, factor: 0.5 },
    InverseScaling => Self::InverseScaling { power: 0.5 },
    Cosine => Self::Cosine,
});
choices!(SurfaceFlag for Surface {
    Direct => Self::Direct,
    Interpolate => Self::Interpolate,
});
choices!(MultiClassFlag for MultiClass {
    Multinomial => Self::Multinomial,
    #[value(alias = "ovr")]
    OneVsRest => Self::OneVsRest,
});

#[derive(Args)]
struct Intercept {
    /// Fit no intercept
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

#[derive(Args)]
struct OlsFlags {
    /// Fit every product of up to this many columns [default: 1]
    #[arg(long)]
    degree: Option<usize>,
    #[command(flatten)]
    intercept: Intercept,
    #[command(flatten)]
    weights: Weights,
}

impl Regression for OlsFlags {
    const IS_SCALE_FREE: bool = true;

    fn build(&self, _: u64) -> Result<Estimator> {
        let ols = given!(
            Ols::new().fit_intercept(!self.intercept.no_intercept),
            self,
            degree
        );
        Ok(Estimator::regressor(given!(ols, self.weights, weighting)))
    }

    fn axes(&self) -> Vec<Axis> {
        vec![Axis::new("degree", 1..=3)]
    }
}

#[derive(Args)]
struct RidgeFlags {
    /// The penalty in SSE + alpha·‖β‖² [default: chosen by leave-one-out]
    #[arg(long)]
    alpha: Option<f64>,
    #[command(flatten)]
    intercept: Intercept,
}

impl Regression for RidgeFlags {
    fn build(&self, seed: u64) -> Result<Estimator> {
        let ridge = Ridge::cross_validated()
            .fit_intercept(!self.intercept.no_intercept)
            .seed(seed);
        Ok(Estimator::regressor(given!(ridge, self, alpha)))
    }

    fn axes(&self) -> Vec<Axis> {
        vec![decades("alpha", -3..=4)]
    }
}

#[derive(Args)]
struct LassoFlags {
    /// The penalty in SSE/2n + alpha·‖β‖₁ [default: chosen by cross-validation]
    #[arg(long)]
    alpha: Option<f64>,
    #[command(flatten)]
    intercept: Intercept,
    #[command(flatten)]
    limits: Limits,
}

impl LassoFlags {
    fn apply(&self, net: ElasticNet, seed: u64) -> ElasticNet {
        let net = net.fit_intercept(!self.intercept.no_intercept).seed(seed);
        given!(given!(net, self, alpha), self.limits, tol, max_iter)
    }
}

impl Regression for LassoFlags {
    fn build(&self, seed: u64) -> Result<Estimator> {
        Ok(Estimator::regressor(
            self.apply(Lasso::cross_validated(), seed),
        ))
    }

    fn axes(&self) -> Vec<Axis> {
        vec![decades("alpha", -5..=4)]
    }
}

#[derive(Args)]
struct ElasticNetFlags {
    #[command(flatten)]
    lasso: LassoFlags,
    /// The share of the penalty that is L1 [default: 0.5]
    #[arg(long)]
    l1_ratio: Option<f64>,
}

impl Regression for ElasticNetFlags {
    fn build(&self, seed: u64) -> Result<Estimator> {
        let net = given!(ElasticNet::cross_validated(), self, l1_ratio);
        Ok(Estimator::regressor(self.lasso.apply(net, seed)))
    }

    fn axes(&self) -> Vec<Axis> {
        vec![
            decades("alpha", -5..=4),
            Axis::new("l1-ratio", [0.1, 0.5, 0.9, 1.0]),
        ]
    }
}

#[derive(Args)]
struct BayesianFlags {
    /// 1 / the prior variance of each coefficient [default: by the evidence]
    #[arg(long)]
    prior_precision: Option<f64>,
    /// 1 / the variance of the noise [default: by the evidence]
    #[arg(long)]
    noise_precision: Option<f64>,
    #[command(flatten)]
    intercept: Intercept,
    #[command(flatten)]
    limits: Limits,
}

impl Regression for BayesianFlags {
    fn build(&self, _: u64) -> Result<Estimator> {
        let bayesian = BayesianRegression::new().fit_intercept(!self.intercept.no_intercept);
        let bayesian = given!(bayesian, self, prior_precision, noise_precision);
        Ok(Estimator::regressor(given!(
            bayesian,
            self.limits,
            tol,
            max_iter
        )))
    }

    fn axes(&self) -> Vec<Axis> {
        vec![decades("prior-precision", -10..=4)]
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum CriterionFlag {
    Aic,
    Bic,
    #[value(aliases = ["p", "pvalue"])]
    PValue,
}

#[derive(Args)]
struct StepwiseFlags {
    /// Whether columns enter, leave or both [default: both, from all columns]
    #[arg(long)]
    direction: Option<DirectionFlag>,
    /// What decides each step
    #[arg(long, default_value = "aic", ignore_case = true)]
    criterion: CriterionFlag,
    /// The p value below which a column enters [default: 0.05]
    #[arg(long)]
    enter: Option<f64>,
    /// The p value above which a column leaves [default: twice --enter]
    #[arg(long)]
    remove: Option<f64>,
    #[command(flatten)]
    weights: Weights,
}

impl Regression for StepwiseFlags {
    const IS_SCALE_FREE: bool = true;

    fn build(&self, _: u64) -> Result<Estimator> {
        let enter = self.enter.unwrap_or(0.05);
        let criterion = match self.criterion {
            CriterionFlag::PValue => Criterion::PValue {
                enter,
                remove: self.remove.unwrap_or((2.0 * enter).min(1.0)),
            },
            _ if self.enter.or(self.remove).is_some() => {
                return Err(Failure::usage(
                    "--enter and --remove need --criterion p-value",
                ));
            }
            CriterionFlag::Aic => Criterion::Aic,
            CriterionFlag::Bic => Criterion::Bic,
        };
        let stepwise = given!(Stepwise::new().criterion(criterion), self, direction);
        Ok(Estimator::regressor(given!(
            stepwise,
            self.weights,
            weighting
        )))
    }

    fn axes(&self) -> Vec<Axis> {
        vec![Axis::new("criterion", ["aic", "bic", "p-value"])]
    }
}

#[derive(Args)]
struct DescentFlags {
    /// The first learning rate, for standardised data [default: at least 0.01, by the optimizer]
    #[arg(long)]
    learning_rate: Option<f64>,
    /// The most rows in one step [default: 32]
    #[arg(long)]
    batch_size: Option<usize>,
    /// How the learning rate falls [default: adaptive]
    #[arg(long)]
    schedule: Option<ScheduleFlag>,
}

impl DescentFlags {
    fn build(&self, optimizer: &str, limits: &Limits, seed: u64) -> Result<GradientDescent> {
        let usual = SgdRegressor::usual_descent(optimizer.parse::<Optimizer>()?).seed(seed);
        Ok(given!(
            given!(usual, self, learning_rate, batch_size, schedule),
            limits,
            tol,
            max_iter
        ))
    }

    fn is_given(&self) -> bool {
        self.learning_rate.is_some() || self.batch_size.is_some() || self.schedule.is_some()
    }
}

#[derive(Args)]
struct SgdFlags {
    /// The update rule
    #[arg(long, default_value = "adam", value_parser = Optimizer::NAMES, ignore_case = true)]
    optimizer: String,
    #[command(flatten)]
    descent: DescentFlags,
    /// The penalty, as in elastic-net [default: 0]
    #[arg(long)]
    alpha: Option<f64>,
    /// The share of the penalty that is L1 [default: 0]
    #[arg(long)]
    l1_ratio: Option<f64>,
    #[command(flatten)]
    intercept: Intercept,
    #[command(flatten)]
    limits: Limits,
}

impl Regression for SgdFlags {
    fn build(&self, seed: u64) -> Result<Estimator> {
        let descent = self.descent.build(&self.optimizer, &self.limits, seed)?;
        let sgd = SgdRegressor::new()
            .descent(descent)
            .fit_intercept(!self.intercept.no_intercept);
        Ok(Estimator::regressor(given!(sgd, self, alpha, l1_ratio)))
    }

    fn axes(&self) -> Vec<Axis> {
        vec![decades("alpha", -4..=0)]
    }
}

#[derive(Args)]
struct MarsFlags {
    /// The most hinges in one term [default: 1]
    #[arg(long)]
    degree: Option<usize>,
    /// The most terms before pruning [default: from 21 to 201, by the columns]
    #[arg(long)]
    max_terms: Option<usize>,
    /// What a knot costs in the GCV [default: 2, or 3 with interactions]
    #[arg(long)]
    penalty: Option<f64>,
    /// The least gain in R² for which terms are added [default: 0.001]
    #[arg(long)]
    threshold: Option<f64>,
    /// The fewest rows between knots [default: by Friedman's rule]
    #[arg(long)]
    min_span: Option<usize>,
    /// The fewest rows outside the outermost knots [default: by Friedman's rule]
    #[arg(long)]
    end_span: Option<usize>,
    #[command(flatten)]
    weights: Weights,
}

impl Regression for MarsFlags {
    const IS_SCALE_FREE: bool = true;

    fn build(&self, _: u64) -> Result<Estimator> {
        let mars = given!(
            Mars::new(),
            self,
            degree,
            max_terms,
            penalty,
            threshold,
            min_span,
            end_span
        );
        Ok(Estimator::regressor(given!(mars, self.weights, weighting)))
    }

    fn axes(&self) -> Vec<Axis> {
        vec![Axis::new("degree", 1..=3), Axis::new("max-terms", [21, 61])]
    }
}

#[derive(Args)]
struct LoessFlags {
    /// The share of the rows in each neighbourhood [default: 0.75]
    #[arg(long)]
    span: Option<f64>,
    /// The degree of the local polynomials, from 0 to 2 [default: 2]
    #[arg(long)]
    degree: Option<usize>,
    /// The number of refits that discount outliers [default: 0]
    #[arg(long)]
    robust_iterations: Option<usize>,
    /// Whether to fit at every point, or to blend a few fits [default: direct]
    #[arg(long)]
    surface: Option<SurfaceFlag>,
    /// Take distances in the columns' own units
    #[arg(long)]
    no_normalize: bool,
}

impl Regression for LoessFlags {
    const IS_SCALED: bool = false;

    fn build(&self, _: u64) -> Result<Estimator> {
        let loess = Loess::new().normalize(!self.no_normalize);
        Ok(Estimator::regressor(given!(
            loess,
            self,
            span,
            degree,
            robust_iterations,
            surface
        )))
    }

    fn axes(&self) -> Vec<Axis> {
        vec![
            Axis::new("span", [0.05, 0.1, 0.2, 0.4, 0.75]),
            Axis::new("degree", 1..=2),
        ]
    }
}

#[derive(Args)]
struct LogisticFlags {
    /// The weight of the loss against the penalty; inf for none, with standard errors [default: 1]
    #[arg(long)]
    c: Option<f64>,
    /// The share of the penalty that is L1 [default: 0]
    #[arg(long)]
    l1_ratio: Option<f64>,
    /// How more than two classes are fitted [default: multinomial]
    #[arg(long)]
    multi_class: Option<MultiClassFlag>,
    /// The solver or update rule
    #[arg(long, default_value = "newton", ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(["newton", "lbfgs"].into_iter().chain(Optimizer::NAMES)))]
    optimizer: String,
    #[command(flatten)]
    descent: DescentFlags,
    #[command(flatten)]
    intercept: Intercept,
    #[command(flatten)]
    limits: Limits,
}

impl Parameters for LogisticFlags {
    fn task(&self) -> Option<Task> {
        Some(Task::Classification)
    }

    fn is_scale_free(&self) -> bool {
        self.c == Some(f64::INFINITY)
    }

    fn estimator(&self, setup: &Setup<'_>) -> Result<Estimator> {
        let solver = match self.optimizer.to_ascii_lowercase().as_str() {
            "newton" | "lbfgs" if self.descent.is_given() => {
                return Err(Failure::usage(
                    "--learning-rate, --batch-size and --schedule need an --optimizer such as adam",
                ));
            }
            "newton" => Solver::Newton,
            "lbfgs" => Solver::Lbfgs,
            rule => Solver::Descent(self.descent.build(rule, &self.limits, setup.seed)?),
        };
        let logistic = Logistic::new()
            .solver(solver)
            .fit_intercept(!self.intercept.no_intercept);
        let logistic = given!(logistic, self, c, l1_ratio, multi_class);
        Ok(Estimator::classifier(given!(
            logistic,
            self.limits,
            tol,
            max_iter
        )))
    }

    fn grid(&self, _: &Setup<'_>) -> Result<Vec<Axis>> {
        Ok(vec![decades("c", -3..=3)])
    }
}
