//! The flags of the linear regressions that need no learning rate.

use clap::{Args, ValueEnum};
use wideberth::regression::*;

use super::{Intercept, Limits, Regression, Weights, decades};
use crate::{
    algorithm::Axis,
    estimator::Estimator,
    failure::{Failure, Result},
};

choices!(DirectionFlag for Direction {
    Forward => Self::Forward,
    Backward => Self::Backward,
    Both => Self::Both,
    BothFromEmpty => Self::BothFromEmpty,
});

#[derive(Args)]
pub struct OlsFlags {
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
pub struct RidgeFlags {
    /// The penalty in SSE + alpha·‖β‖² [default: chosen by leave-one-out]
    #[arg(long)]
    alpha: Option<f64>,
    #[command(flatten)]
    intercept: Intercept,
}

impl Regression for RidgeFlags {
    fn intercept(&self) -> Option<&Intercept> {
        Some(&self.intercept)
    }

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
pub struct LassoFlags {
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
    fn intercept(&self) -> Option<&Intercept> {
        Some(&self.intercept)
    }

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
pub struct ElasticNetFlags {
    #[command(flatten)]
    lasso: LassoFlags,
    /// The share of the penalty that is L1 [default: 0.5]
    #[arg(long)]
    l1_ratio: Option<f64>,
}

impl Regression for ElasticNetFlags {
    fn intercept(&self) -> Option<&Intercept> {
        Some(&self.lasso.intercept)
    }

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
pub struct BayesianFlags {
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
    fn intercept(&self) -> Option<&Intercept> {
        Some(&self.intercept)
    }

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
pub struct StepwiseFlags {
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
