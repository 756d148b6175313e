//! Linear support vector machines.

use clap::Args;
use wideberth::{
    Model, Predictor, Task,
    svm::{LinearSvc, LinearSvm, LinearSvr, Loss},
};

use super::svm::{Classes, Errors, multiples};
use crate::{
    algorithm::{Algorithm, Axis, Family, Parameters, Setup},
    describe,
    estimator::Estimator,
    failure::Result,
    report::Report,
};

pub const FAMILY: Family = Family {
    algorithms: &[
        Algorithm::new::<LinearSvcFlags>(
            "linear-svc",
            "Linear classification, for large or sparse data",
        ),
        Algorithm::new::<LinearSvrFlags>(
            "linear-svr",
            "Linear regression, for large or sparse data",
        ),
    ],
    describe,
    review: |_, _, _, _| (),
    plot: |_, _| Ok(None),
};

const PENALTIES: [f64; 5] = [0.01, 0.1, 1.0, 10.0, 100.0];

choices!(LossName for Loss {
    #[value(aliases = ["epsilon-insensitive", "epsilon_insensitive"])]
    Hinge => Self::Hinge,
    #[value(aliases = ["squared_hinge", "squared-epsilon-insensitive", "squared_epsilon_insensitive"])]
    SquaredHinge => Self::SquaredHinge,
});

#[derive(Args)]
struct Solver {
    /// The duality gap, as a share of the objective, at which to stop
    #[arg(long, default_value_t = 1e-4)]
    tol: f64,
    /// The most passes and Newton steps for each plane
    #[arg(long, value_name = "N", default_value_t = 1000)]
    max_iter: u64,
    /// Fit a plane through the origin; any scaling then only divides the columns
    #[arg(long)]
    no_intercept: bool,
}

impl Solver {
    fn apply<T>(&self, machine: LinearSvm<T>, loss: LossName, setup: &Setup<'_>) -> LinearSvm<T> {
        machine
            .loss(loss.into())
            .fit_intercept(!self.no_intercept)
            .tol(self.tol)
            .max_iter(self.max_iter)
            .seed(setup.seed)
    }
}

#[derive(Args)]
struct LinearSvcFlags {
    /// The penalty for a row on the wrong side of the margin
    #[arg(long, default_value_t = 1.0)]
    c: f64,
    /// The loss
    #[arg(long, default_value = "squared-hinge")]
    loss: LossName,
    #[command(flatten)]
    classes: Classes,
    #[command(flatten)]
    solver: Solver,
}

impl Parameters for LinearSvcFlags {
    fn task(&self) -> Option<Task> {
        Some(Task::Classification)
    }

    fn has_intercept(&self) -> bool {
        !self.solver.no_intercept
    }

    fn estimator(&self, setup: &Setup<'_>) -> Result<Estimator> {
        let svc = LinearSvc::new()
            .c(self.c)
            .class_weight(self.classes.weights(setup.data)?);
        Ok(Estimator::classifier_by_name(
            self.solver.apply(svc, self.loss, setup),
        ))
    }

    fn grid(&self, _: &Setup<'_>) -> Result<Vec<Axis>> {
        Ok(vec![Axis::new("c", PENALTIES)])
    }
}

#[derive(Args)]
struct LinearSvrFlags {
    /// The penalty for an error outside the tube [default: 1, which for the hinge on a scaled table
    /// is in standard deviations of the target]
    #[arg(long)]
    c: Option<f64>,
    /// The loss outside the tube
    #[arg(long, default_value = "hinge")]
    loss: LossName,
    /// The largest error that costs nothing
    #[arg(long, default_value_t = 0.0)]
    epsilon: f64,
    #[command(flatten)]
    solver: Solver,
}

impl LinearSvrFlags {
    /// The unit of C. With a squared loss, C does not depend on the target's unit.
    fn unit(&self, setup: &Setup<'_>) -> Result<f64> {
        match self.loss {
            LossName::Hinge => Errors { c: self.c }.unit(setup),
            LossName::SquaredHinge => Ok(1.0),
        }
    }
}

impl Parameters for LinearSvrFlags {
    fn task(&self) -> Option<Task> {
        Some(Task::Regression)
    }

    fn has_intercept(&self) -> bool {
        !self.solver.no_intercept
    }

    fn estimator(&self, setup: &Setup<'_>) -> Result<Estimator> {
        let svr = LinearSvr::new()
            .c(self.c.unwrap_or(self.unit(setup)?))
            .epsilon(self.epsilon);
        Ok(Estimator::regressor(
            self.solver.apply(svr, self.loss, setup),
        ))
    }

    fn grid(&self, setup: &Setup<'_>) -> Result<Vec<Axis>> {
        Ok(vec![multiples("c", self.unit(setup)?, &PENALTIES)])
    }
}

fn describe(model: &Model, report: &mut Report) {
    match &model.predictor {
        Predictor::LinearSvc(svc) => describe::planes(model, svc, report),
        Predictor::LinearSvr(svr) => describe::planes(model, svr, report),
        _ => {}
    }
}
