//! The flags of the regressions that take an optimiser.

use clap::{Args, builder::PossibleValuesParser};
use wideberth::{Task, regression::*};

use super::{Intercept, Limits, Regression, decades};
use crate::{
    algorithm::{Axis, Parameters, Setup},
    estimator::Estimator,
    failure::{Failure, Result},
};

choices!(ScheduleFlag for Schedule {
    Adaptive => Self::Adaptive { patience: 5 },
    Constant => Self::Constant,
    Step => Self::Step { every: 10, factor: 0.5 },
    InverseScaling => Self::InverseScaling { power: 0.5 },
    Cosine => Self::Cosine,
});

choices!(MultiClassFlag for MultiClass {
    Multinomial => Self::Multinomial,
    #[value(alias = "ovr")]
    OneVsRest => Self::OneVsRest,
});

#[derive(Args)]
struct DescentFlags {
    /// The first learning rate, for standardised data [default: at least 0.01, by the optimizer]
    #[arg(long)]
    learning_rate: Option<f64>,
    /// The most rows in one step [default: at least 32, by the size and sparsity of the data]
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
pub struct SgdFlags {
    /// The update rule
    #[arg(long, default_value = "adam", value_parser = Optimizer::NAMES, ignore_case = true)]
    optimizer: String,
    #[command(flatten)]
    descent: DescentFlags,
    /// The penalty, as in elastic-net [default: 0, or a small one if there are more columns than rows]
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
    fn intercept(&self) -> Option<&Intercept> {
        Some(&self.intercept)
    }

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
pub struct LogisticFlags {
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

    fn has_intercept(&self) -> bool {
        !self.intercept.no_intercept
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
