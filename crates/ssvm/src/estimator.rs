//! The parameters that every structural SVM has.

use serde::{Deserialize, Serialize};
use wideberth_estimator::{Data, Result, Samples, parameter};

/// A structural SVM for the task `T`. See [`MulticlassSvm`](crate::MulticlassSvm),
/// [`SequenceSvm`](crate::SequenceSvm) and [`StructuralSvm`](crate::StructuralSvm).
#[derive(Debug, Clone)]
pub struct Ssvm<T> {
    pub(crate) task: T,
    pub(crate) options: Options,
}

/// The algorithm that minimises the objective.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Solver {
    /// Dual ascent on one example at a time. An iteration is a pass over the examples.
    #[default]
    BlockCoordinate,
    /// The 1-slack algorithm of Joachims, Finley and Yu (2009). An iteration adds one plane.
    CuttingPlane,
}

/// How the loss Δ of a wrong output enters the slack ξ, given the truth's margin m over it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rescaling {
    /// ξ ≥ Δ − m.
    #[default]
    Margin,
    /// ξ ≥ Δ·(1 − m).
    Slack,
}

impl Rescaling {
    /// The slack that an output asks for, given its `loss` and the truth's score less its own.
    #[inline]
    pub fn violation(self, loss: f64, margin: f64) -> f64 {
        loss - self.factor(loss) * margin
    }

    /// What the margin is multiplied by.
    #[inline]
    pub(crate) fn factor(self, loss: f64) -> f64 {
        match self {
            Self::Margin => 1.0,
            Self::Slack => loss,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Options {
    pub c: Option<f64>,
    pub solver: Solver,
    pub rescaling: Rescaling,
    pub tol: f64,
    pub max_iter: u64,
    pub seed: u64,
}

impl Options {
    pub fn validate(&self) -> Result<()> {
        self.c.map_or(Ok(()), |c| parameter::positive("c", c))?;
        parameter::non_negative("tol", self.tol)?;
        parameter::count("max_iter", self.max_iter)
    }

    /// C, or else `default_c`, times the weight of each row.
    pub fn bounds<S: Samples, Y: Clone>(&self, data: &Data<S, Y>, default_c: f64) -> Vec<f64> {
        let c = self.c.unwrap_or(default_c);
        (0..data.rows()).map(|row| c * data.weight(row)).collect()
    }
}

impl<T> Ssvm<T> {
    pub(crate) fn for_task(task: T) -> Self {
        let options = Options {
            c: None,
            solver: Solver::default(),
            rescaling: Rescaling::default(),
            tol: 1e-3,
            max_iter: 10_000,
            seed: 0,
        };
        Self { task, options }
    }

    /// Sets the penalty for each example's slack. Default: 1; for sequences, see
    /// [`SequenceSvm`](crate::SequenceSvm).
    pub fn c(mut self, c: f64) -> Self {
        self.options.c = Some(c);
        self
    }

    /// Sets the algorithm. Default: block-coordinate.
    pub fn solver(mut self, solver: Solver) -> Self {
        self.options.solver = solver;
        self
    }

    /// Sets how the loss enters the slack. Default: margin rescaling.
    pub fn rescaling(mut self, rescaling: Rescaling) -> Self {
        self.options.rescaling = rescaling;
        self
    }

    /// Sets the relative gap, (primal − dual) / primal, at which to stop. At 0, the fit runs to
    /// `max_iter`. Default: 0.001; for sequences, see [`SequenceSvm`](crate::SequenceSvm).
    pub fn tol(mut self, tol: f64) -> Self {
        self.options.tol = tol;
        self
    }

    /// Sets the most iterations of the [`Solver`]. Default: 10,000.
    pub fn max_iter(mut self, max_iter: u64) -> Self {
        self.options.max_iter = max_iter;
        self
    }

    /// Sets the seed of the order in which examples are visited. Default: 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.options.seed = seed;
        self
    }
}
