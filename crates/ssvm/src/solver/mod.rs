//! Two solvers for
//!
//! ```text
//! primal:  minimise  ½‖w‖² + Σᵢ Cᵢ·max_y (Δᵢ(y) − w·aᵢ(y))
//! dual:    maximise  Σ αᵢ(y)·Δᵢ(y) − ½‖w‖²,  w = Σ αᵢ(y)·aᵢ(y),  α ≥ 0,  Σ_y αᵢ(y) = Cᵢ
//! ```
//!
//! Here aᵢ(y) is Ψ(xᵢ, yᵢ) − Ψ(xᵢ, y), times Δᵢ(y) under slack rescaling. Both keep only the few
//! outputs of each example that matter, and stop when the two objectives are close.

mod anchor;
mod basis;
mod block_coordinate;
mod cutting_plane;
mod planes;
mod working_set;

use std::sync::Arc;

use rayon::prelude::*;
use wideberth_estimator::{Context, Error, FitReport, Result, Stop};
use wideberth_vectors::{simd::Aligned, slices::dot};

pub(crate) use basis::{Basis, Part};
pub(crate) use block_coordinate::{Block, Revisits};
pub(crate) use planes::Planes;

use crate::{Rescaling, Solver, estimator::Options};

/// The most weights: 16 GiB of them.
pub const MAX_WEIGHTS: usize = 1 << 31;

/// What the solvers ask of a training set.
pub(crate) trait Oracle: Sync + Sized {
    type Output: Clone + PartialEq + Send + Sync;
    /// The best form for an example's dual variables under margin rescaling.
    type Block: Block<Self>;

    /// The number of weights.
    fn dimension(&self) -> usize;

    /// The fewest examples that are worth handing to another thread.
    fn rows_per_task(&self) -> usize;

    /// Whether a search takes much longer than loading the weights that it reads.
    fn is_costly(&self, rescaling: Rescaling) -> bool;

    fn basis(&self, row: usize) -> Basis<'_>;

    fn truth(&self, row: usize) -> &Self::Output;

    /// The output that `w` violates most, and by how much.
    fn most_violated(
        &self,
        row: usize,
        w: &[f64],
        rescaling: Rescaling,
    ) -> Result<(Self::Output, f64)>;

    /// Lists the parts of Ψ(x, truth) − Ψ(x, output), in any order, and returns the loss.
    fn compare(
        &self,
        row: usize,
        output: &Self::Output,
        difference: &mut Vec<(Part, f64)>,
    ) -> Result<f64>;
}

/// The dual variables of one example.
#[derive(Debug, Clone)]
pub(crate) struct Duals<Y> {
    pub row: usize,
    /// C times the example's weight.
    pub bound: f64,
    pub truth: Y,
    /// The other outputs that have α > 0.
    pub wrong: Vec<(Y, f64)>,
}

impl<Y> Duals<Y> {
    fn spent(&self) -> f64 {
        self.wrong.iter().map(|(_, alpha)| alpha).sum()
    }

    /// The α of the truth.
    pub fn rest(&self) -> f64 {
        (self.bound - self.spent()).max(0.0)
    }
}

/// The dual variables of a fit, in the order of their rows.
pub(crate) type Support<Y> = Arc<[Duals<Y>]>;

/// What is left of an earlier fit.
pub(crate) struct Start<Y> {
    pub weights: Aligned<f64>,
    pub support: Support<Y>,
}

pub(crate) struct Outcome<Y> {
    pub weights: Aligned<f64>,
    pub duals: Vec<Duals<Y>>,
    pub report: FitReport,
}

/// Minimises the primal. `bounds` holds Cᵢ for each row.
pub(crate) fn solve<O: Oracle>(
    oracle: &O,
    bounds: &[f64],
    start: Option<Start<O::Output>>,
    options: &Options,
    context: &Context,
) -> Result<Outcome<O::Output>> {
    let job = Job {
        oracle,
        bounds,
        options,
        context,
    };
    let (earlier, support) = start.map(|start| (start.weights, start.support)).unzip();
    let duals = job.first_duals(&support.unwrap_or_default());
    // Inside the pool, handing out a batch wakes no sleeping caller.
    let mut outcome = rayon::scope(|_| match (options.solver, options.rescaling) {
        (Solver::BlockCoordinate, Rescaling::Margin) => {
            block_coordinate::solve::<O, O::Block>(&job, duals, earlier)
        }
        (Solver::BlockCoordinate, Rescaling::Slack) => {
            block_coordinate::solve::<O, Planes<_>>(&job, duals, earlier)
        }
        (Solver::CuttingPlane, _) => cutting_plane::solve(&job, duals, earlier),
    })?;
    if outcome.report.stop == Stop::IterationLimit {
        job.shrink(&mut outcome.weights, &mut outcome.report)?;
    }
    Ok(outcome)
}

/// `dimension` weights of 0, or an error if they cannot be held.
pub(crate) fn zeros(dimension: usize) -> Result<Aligned<f64>> {
    if dimension > MAX_WEIGHTS || Vec::<f64>::new().try_reserve_exact(dimension).is_err() {
        return Err(Error::Data(format!(
            "{dimension} weights do not fit in memory; use fewer features or labels"
        )));
    }
    Ok(Aligned::zeros(dimension))
}

/// The weights that are worth handing to another thread in a simple pass.
const WEIGHTS_PER_TASK: usize = 1 << 16;

/// ½‖w‖².
fn regulariser(w: &[f64]) -> f64 {
    let squares: Vec<f64> = w.par_chunks(WEIGHTS_PER_TASK).map(|w| dot(w, w)).collect();
    0.5 * squares.iter().sum::<f64>()
}

struct Job<'a, O> {
    oracle: &'a O,
    bounds: &'a [f64],
    options: &'a Options,
    context: &'a Context,
}

impl<O: Oracle> Job<'_, O> {
    /// All weight on the truth, except in the rows that had the same truth in an `earlier` fit.
    fn first_duals(&self, earlier: &[Duals<O::Output>]) -> Vec<Duals<O::Output>> {
        let rows = self
            .bounds
            .iter()
            .enumerate()
            .filter(|&(_, &bound)| bound > 0.0);
        let duals = |(row, &bound): (usize, &f64)| {
            let truth = self.oracle.truth(row).clone();
            let same_row = earlier.binary_search_by_key(&row, |duals| duals.row).ok();
            let wrong = same_row
                .map(|at| &earlier[at])
                .filter(|old| old.truth == truth)
                .map(|old| {
                    let scale = (bound / old.spent()).min(1.0);
                    old.wrong
                        .iter()
                        .map(|(output, alpha)| (output.clone(), scale * alpha))
                        .collect()
                });
            Duals {
                row,
                bound,
                truth,
                wrong: wrong.unwrap_or_default(),
            }
        };
        rows.map(duals).collect()
    }

    fn primal(&self, w: &[f64]) -> Result<f64> {
        Ok(regulariser(w) + self.risk(w)?)
    }

    /// Halves `w` until its objective is no worse than that of 0. Predictions stay as they are.
    fn shrink(&self, w: &mut [f64], report: &mut FitReport) -> Result<()> {
        let (at_zero, dual) = (self.risk(&zeros(w.len())?)?, dual_objective(report));
        while report.objective > at_zero {
            w.iter_mut().for_each(|weight| *weight *= 0.5);
            report.objective = self.primal(w)?;
            report.gap = relative_gap(report.objective, dual);
        }
        Ok(())
    }

    /// Σ Cᵢξᵢ at `w`.
    fn risk(&self, w: &[f64]) -> Result<f64> {
        let mut rows: Vec<usize> = (0..self.bounds.len())
            .filter(|&row| self.bounds[row] > 0.0)
            .collect();
        let risks = self.map(&mut rows, |&mut row, (): &mut ()| {
            let (_, violation) = self.oracle.most_violated(row, w, self.options.rescaling)?;
            Ok(self.bounds[row] * violation.max(0.0))
        })?;
        Ok(risks.iter().sum())
    }

    /// Applies `task` to the `items` on all threads. The results, and the first error, are in order.
    fn map<T: Send, Space: Default, R: Send>(
        &self,
        items: &mut [T],
        task: impl Fn(&mut T, &mut Space) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let run = |items: &mut [T]| {
            self.context.check()?;
            let mut space = Space::default();
            items
                .iter_mut()
                .map(|item| task(item, &mut space))
                .collect()
        };
        let chunks: Vec<Result<Vec<R>>> = items
            .par_chunks_mut(self.oracle.rows_per_task())
            .map(run)
            .collect();
        let mut results = Vec::with_capacity(items.len());
        chunks
            .into_iter()
            .try_for_each(|chunk| chunk.map(|chunk| results.extend(chunk)))?;
        Ok(results)
    }

    /// Whether the objectives are as close as was asked.
    fn is_close(&self, primal: f64, dual: f64) -> bool {
        self.options.tol > 0.0 && relative_gap(primal, dual) <= self.options.tol.max(PRECISION)
    }

    /// Tells the caller how far the gap has fallen on a logarithmic scale.
    fn show(&self, iterations: u64, primal: f64, dual: f64) {
        let closed = relative_gap(primal, dual).ln() / self.options.tol.ln();
        let spent = iterations as f64 / self.options.max_iter as f64;
        self.context.report("solving", closed.max(spent).min(1.0));
    }

    /// The report, if the fit ends here.
    fn verdict(&self, iterations: u64, primal: f64, dual: f64) -> Result<Option<FitReport>> {
        if !(primal - dual).is_finite() {
            return Err(overflow());
        }
        let gap = relative_gap(primal, dual);
        let stop = match self.is_close(primal, dual) {
            _ if self.options.tol == 0.0 && iterations < self.options.max_iter => return Ok(None),
            _ if gap <= self.options.tol => Stop::Converged,
            true => Stop::Precision,
            false if iterations >= self.options.max_iter => Stop::IterationLimit,
            false => return Ok(None),
        };
        Ok(Some(FitReport {
            stop,
            iterations,
            objective: primal,
            gap,
        }))
    }
}

/// The smallest relative gap that rounding errors leave any meaning.
const PRECISION: f64 = 1e-12;

fn relative_gap(primal: f64, dual: f64) -> f64 {
    if primal <= dual {
        0.0
    } else {
        (primal - dual) / primal
    }
}

pub(crate) fn too_large(row: usize) -> Error {
    Error::Data(format!(
        "row {row}: the features or losses are so large that their squares overflow; scale them down"
    ))
}

fn overflow() -> Error {
    Error::Data("the objective overflows; scale the features, the losses or c down".into())
}

/// The dual objective that goes with a report's primal objective and gap.
pub(crate) fn dual_objective(report: &FitReport) -> f64 {
    report.objective * (1.0 - report.gap)
}
