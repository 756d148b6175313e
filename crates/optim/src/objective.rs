//! What is minimised, and the record of a run.

use wideberth_estimator::{Error, FitReport, Result, Stop, parameter};
use wideberth_vectors::slices::first_non_finite;

/// A differentiable function. Any closure with the signature of [`evaluate`](Self::evaluate) is one.
pub trait Objective {
    /// Returns the value at `x`, and overwrites `gradient` with the gradient there.
    fn evaluate(&self, x: &[f64], gradient: &mut [f64]) -> f64;
}

impl<F: Fn(&[f64], &mut [f64]) -> f64> Objective for F {
    fn evaluate(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        self(x, gradient)
    }
}

/// The mean of many terms, such as one loss for each sample, which can be estimated from a few.
pub trait Sum {
    /// The number of terms.
    fn terms(&self) -> usize;

    /// Returns the mean of the terms in `batch` at `x`, and overwrites `gradient` with its gradient.
    fn evaluate_batch(&self, batch: &[usize], x: &[f64], gradient: &mut [f64]) -> f64;

    /// The batch size for a driver that was given none. By default it is all terms.
    fn usual_batch_size(&self) -> usize {
        self.terms()
    }
}

/// Where a run ended, and how it got there.
#[derive(Debug, Clone, PartialEq)]
pub struct Minimum {
    /// The last point.
    pub x: Vec<f64>,
    /// Why the run ended. The gap is the largest entry of the gradient, divided by the lesser of
    /// what that was at the start and max(1, |objective|). Under an adaptive schedule it is at most
    /// the share of the rate that is left and, in batches of a sum of 1,000 terms or more, the share by
    /// which the objective changed from one halving to the next, or strayed while one was awaited.
    pub report: FitReport,
    /// The objective at the start and after each iteration or epoch.
    pub history: Vec<f64>,
}

/// A point with its value and gradient.
#[derive(Debug, Clone)]
pub(crate) struct Point {
    pub x: Vec<f64>,
    pub value: f64,
    pub gradient: Vec<f64>,
}

impl Point {
    pub fn new(objective: &dyn Objective, x: Vec<f64>) -> Self {
        let mut gradient = vec![0.0; x.len()];
        let value = objective.evaluate(&x, &mut gradient);
        Self { x, value, gradient }
    }

    pub fn is_finite(&self) -> bool {
        let vectors = [&self.x, &self.gradient];
        self.value.is_finite() && vectors.iter().all(|v| first_non_finite(v).is_none())
    }

    pub fn steepness(&self) -> f64 {
        self.gradient.iter().fold(0.0, |most, g| g.abs().max(most))
    }
}

/// A minimisation under way.
pub(crate) struct Run {
    pub point: Point,
    pub history: Vec<f64>,
    pub first_steepness: f64,
    /// Another measure of what is left to do, which ends the run too.
    pub other_gap: f64,
    tol: f64,
    max_iter: usize,
}

impl Run {
    pub fn start(objective: &dyn Objective, x: &[f64], tol: f64, max_iter: usize) -> Result<Self> {
        parameter::non_negative("tol", tol)?;
        parameter::count("max_iter", max_iter)?;
        let point = Point::new(objective, x.to_vec());
        if !point.is_finite() {
            return Err(Error::Data(
                "the objective or its gradient is not finite at the starting point".into(),
            ));
        }
        Ok(Self {
            history: vec![point.value],
            first_steepness: point.steepness(),
            other_gap: f64::INFINITY,
            point,
            tol,
            max_iter,
        })
    }

    pub fn move_to(&mut self, point: Point) -> Point {
        self.history.push(point.value);
        std::mem::replace(&mut self.point, point)
    }

    pub fn iterations(&self) -> usize {
        self.history.len() - 1
    }

    fn gap(&self) -> f64 {
        // The first gradient alone would let a run from far away stop early.
        // And at a start that is already the minimum, it is only rounding.
        let size = self.point.value.abs();
        let unit = self.first_steepness.max(1e-8 * size).min(size.max(1.0));
        (self.point.steepness() / unit.max(f64::MIN_POSITIVE)).min(self.other_gap)
    }

    pub fn stop(&self) -> Option<Stop> {
        if self.gap() < self.tol {
            return Some(Stop::Converged);
        }
        (self.iterations() >= self.max_iter).then_some(Stop::IterationLimit)
    }

    pub fn finish(self, stop: Stop) -> Minimum {
        Minimum {
            report: FitReport {
                stop,
                iterations: self.iterations() as u64,
                objective: self.point.value,
                gap: self.gap().min(f64::MAX),
            },
            x: self.point.x,
            history: self.history,
        }
    }
}
