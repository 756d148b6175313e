//! Dual coordinate descent (Hsieh et al. 2008), on several planes at once.
//!
//! The planes' weights are interleaved, so one non-zero of a row costs one cache line and one vector
//! operation for all of them. The constraint Σβᵢ = 0 is kept by an augmented Lagrangian, whose
//! multiplier is the intercept.

use std::array;

use rand::seq::SliceRandom;
use wideberth_estimator::{Context, Result, generator};
use wideberth_vectors::{Row, Rows, simd::Aligned, slices::dot, vectorized};

use super::problem::{Problem, Solution, Targets, overflow};

/// The penalty on Σβᵢ, relative to the mean squared norm of a row.
const PENALTY: f64 = 0.1;
/// How far a step goes beside the exact one. Any factor below 2 gains. This one saves passes where
/// rows pull against each other; with far more columns than rows it can cost up to a third more.
const RELAXATION: f64 = 1.25;
/// After every so many passes, descent gives up unless the gap has fallen tenfold.
const PATIENCE: u64 = 40;
/// A row whose βs stay as they were is left out for twice as long each time, up to 2⁴ passes.
const LONGEST_REST: u8 = 4;

struct Descent<'a, X, const N: usize> {
    problem: &'a Problem<'a, X>,
    targets: &'a [Targets<'a>; N],
    /// ‖xᵢ‖² plus the penalty, over the relaxation.
    curvatures: Vec<f64>,
    penalty: f64,
    weights: Aligned<f64>,
    intercepts: [f64; N],
    betas: Vec<[f64; N]>,
    /// Σβᵢ.
    imbalances: [f64; N],
    /// The sum of the rows' dual terms, which is one to two times the dual objective.
    sizes: [f64; N],
    /// For each row, the number of visits in a row that changed nothing.
    idle: Vec<u8>,
}

/// Solves for each of `targets`, or comes as close as it can in good time.
pub(super) fn descend<X: Rows<Value = f64>, const N: usize>(
    problem: &Problem<'_, X>,
    targets: &[Targets<'_>; N],
    context: &Context,
) -> Result<[Solution; N]> {
    let settings = problem.settings;
    let mut descent = Descent::new(problem, targets);
    let (mut random, mut order) = (generator(settings.seed), Vec::new());
    let (mut trigger, mut earlier_gap, mut pass) = (settings.tol, f64::INFINITY, 0);
    loop {
        context.check()?;
        pass += 1;
        order.clear();
        let is_due = |&row: &usize| (pass + row as u64).is_multiple_of(1 << descent.idle[row]);
        order.extend((0..problem.x.len()).filter(is_due));
        order.shuffle(&mut random);
        let gap = vectorized!(_ => descent.pass(&order));
        if gap.is_nan() {
            return Err(overflow());
        }

        let is_slow =
            pass.is_multiple_of(PATIENCE) && 10.0 * gap > std::mem::replace(&mut earlier_gap, gap);
        let is_last = is_slow || pass >= settings.max_iter;
        if gap < trigger || is_last {
            let plane = (descent.weights.as_chunks().0, descent.intercepts);
            let bounds = problem.bounds(targets, plane, &descent.betas);
            let reports = bounds.iter().map(|&bounds| problem.report(bounds, pass));
            let reports = reports.collect::<Result<Vec<_>>>()?;
            if is_last || reports.iter().all(|report| report.converged()) {
                return Ok(array::from_fn(|k| Solution {
                    weights: plane.0.iter().map(|weights| weights[k]).collect(),
                    intercept: plane.1[k],
                    betas: descent.betas.iter().map(|betas| betas[k]).collect(),
                    report: reports[k],
                }));
            }
            descent.idle.fill(0);
            trigger = gap / 2.0;
        }
    }
}

impl<'a, X: Rows<Value = f64>, const N: usize> Descent<'a, X, N> {
    fn new(problem: &'a Problem<'a, X>, targets: &'a [Targets<'a>; N]) -> Self {
        let x = problem.x;
        let norms = Vec::from_iter(x.rows().map(|row| dot(row.values(), row.values())));
        let mean_norm = norms.iter().sum::<f64>() / x.len() as f64;
        let penalty = if problem.settings.fit_intercept {
            PENALTY * mean_norm
        } else {
            0.0
        };
        Self {
            problem,
            targets,
            curvatures: norms
                .iter()
                .map(|norm| ((norm + penalty) / RELAXATION).max(f64::MIN_POSITIVE))
                .collect(),
            penalty,
            weights: Aligned::zeros(N * x.columns()),
            intercepts: [0.0; N],
            betas: vec![[0.0; N]; x.len()],
            imbalances: [0.0; N],
            sizes: [0.0; N],
            idle: vec![0; x.len()],
        }
    }

    /// Moves the βs of each row in `order` towards their best values, and estimates the largest gap.
    #[inline(always)]
    fn pass(&mut self, order: &[usize]) -> f64 {
        let problem = self.problem;
        let (weights, mut gaps) = (self.weights.as_chunks_mut::<N>().0, [0.0; N]);
        for &row in order {
            let (x, betas, curvature) = (
                problem.x.row(row),
                &mut self.betas[row],
                self.curvatures[row],
            );
            let rate = (curvature + problem.costs[row].softness).recip();
            let (dots, mut changes) = (x.dots(weights), [0.0; N]);
            for k in 0..N {
                let term = problem.term(&self.targets[k], row);
                let value = dots[k] + self.intercepts[k] + self.penalty * self.imbalances[k];
                let beta = term.best_beta(value - curvature * betas[k], rate);
                gaps[k] += term.gap(betas[k], value);
                self.sizes[k] += term.dual(beta) - term.dual(betas[k]);
                changes[k] = beta - betas[k];
                self.imbalances[k] += changes[k];
                betas[k] = beta;
            }
            if changes == [0.0; N] {
                self.idle[row] = (self.idle[row] + 1).min(LONGEST_REST);
            } else {
                self.idle[row] = 0;
                x.add_to(changes, weights);
            }
        }
        for (intercept, imbalance) in self.intercepts.iter_mut().zip(self.imbalances) {
            *intercept += self.penalty * imbalance;
        }
        let shares = gaps
            .iter()
            .zip(self.sizes)
            .map(|(gap, size)| gap / size.abs().max(f64::MIN_POSITIVE));
        shares.max_by(f64::total_cmp).unwrap_or(0.0)
    }
}
