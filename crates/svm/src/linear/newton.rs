//! Newton's method on the primal, with an exact line search (Keerthi and DeCoste 2005).
//!
//! The squared hinge is smooth enough as it is. The hinge is rounded off in a band, and the method
//! of multipliers then moves the band and narrows it until the rounding no longer matters.

use rayon::prelude::*;
use wideberth_estimator::{Context, Result, Stop};
use wideberth_vectors::{Row, Rows, products::add_scaled, slices::dot, vectorized};

use super::Loss;
use super::hessian::Hessian;
use super::problem::{Problem, Solution, Targets, Term, overflow};

/// The number of values that is worth handing to another thread.
const VALUES_PER_TASK: usize = 1 << 17;
/// The factor by which each move of the multipliers narrows the band.
const NARROWING: f64 = 0.3;
/// The multipliers move once a step promises less than this share of their movement.
const SETTLED: f64 = 0.1;
/// The narrowest band, relative to the values. Rounding errors in β grow as it narrows.
const NARROWEST: f64 = 1e-7;
/// The curvature along a row, relative to that of ½‖w‖², at which a hard problem starts.
const FIRST_PULL: f64 = 10.0;
/// The number of steps in a row that may gain nothing but rounding errors.
const IDLE_STEPS: u32 = 8;

/// A row's loss as a smooth function of its value.
#[derive(Clone, Copy)]
struct Smooth {
    term: Term,
    multiplier: f64,
    /// By how much the band moves for each unit of the multiplier.
    give: f64,
    /// The second derivative within the band.
    curvature: f64,
}

impl Smooth {
    fn new(term: Term, multiplier: f64, band: f64) -> Self {
        let give = band / term.cost.weight;
        Self {
            term,
            multiplier,
            give,
            curvature: (give + term.cost.softness).recip(),
        }
    }

    /// Minus the first derivative, and whether the second is positive.
    #[inline(always)]
    fn beta(&self, value: f64) -> (f64, bool) {
        let beta = self
            .term
            .best_beta(value - self.give * self.multiplier, self.curvature);
        (beta, (beta != 0.0) & (beta.abs() < self.term.cost.cap))
    }
}

/// Improves `start` until its gap is closed.
pub(super) fn refine<X: Rows<Value = f64>>(
    problem: &Problem<'_, X>,
    targets: &Targets<'_>,
    start: Solution,
    mut hessian: Hessian,
    context: &Context,
) -> Result<Solution> {
    let (settings, rows) = (problem.settings, problem.x.len());
    let terms = || (0..rows).map(|row| problem.term(targets, row));
    // The plane ends in its intercept.
    let mut plane = [&start.weights[..], &[start.intercept]].concat();
    let mut values = problem.values(&plane, &problem.all_rows);
    let mut band = problem.first_band(start.report.iterations > 0);
    let smooth = |betas: &[f64], band| {
        Vec::from_iter(
            terms()
                .zip(betas)
                .map(|(term, &beta)| Smooth::new(term, beta, band)),
        )
    };
    let mut losses = smooth(&start.betas, band);
    let (mut iterations, mut gain, mut idle) = (start.report.iterations, f64::INFINITY, 0);
    let (mut betas, mut curved) = (start.betas, vec![false; rows]);
    loop {
        context.check()?;
        let weights = &plane[..plane.len() - 1];
        let (loss, row_gaps) = differentiate(&losses, &values, &mut betas, &mut curved);
        let objective = loss + 0.5 * dot(weights, weights);
        let allowed = settings.tol * objective;
        if band > 0.0 && row_gaps > 0.5 * allowed && gain < SETTLED * movement(&losses, &betas) {
            band = (NARROWING * band).max(NARROWEST * problem.spread);
            idle *= u32::from(band == NARROWEST * problem.spread);
            (losses, gain) = (smooth(&betas, band), f64::INFINITY);
            continue;
        }
        let mut downhill = problem.combine(&problem.all_rows, &betas);
        add_scaled(&mut downhill[..weights.len()], -1.0, weights);
        let mismatch = &downhill[..weights.len()];
        let is_stuck = idle >= IDLE_STEPS && settings.tol > 0.0;
        let is_last = is_stuck || iterations >= settings.max_iter;
        if row_gaps + 0.5 * dot(mismatch, mismatch) < allowed || is_last {
            let intercept = plane[weights.len()];
            let [bounds] = problem.bounds(
                &[*targets],
                (weights.as_chunks().0, [intercept]),
                betas.as_chunks().0,
            );
            let mut report = problem.report(bounds, iterations)?;
            if is_stuck && !report.converged() {
                report.stop = Stop::Precision;
            }
            if is_last || report.converged() {
                return Ok(Solution {
                    weights: weights.to_vec(),
                    intercept,
                    betas,
                    report,
                });
            }
        }

        let stiffness = losses[0].curvature / problem.costs[0].weight;
        let direction = hessian.solve(problem, &curved, stiffness, &downhill, context)?;
        let changes = problem.values(&direction, &problem.all_rows);
        let slope = dot(&downhill, &direction);
        let step = line_search(
            &losses,
            &values,
            &changes,
            weights,
            &direction[..weights.len()],
            slope,
        );
        add_scaled(&mut plane, step, &direction);
        add_scaled(&mut values, step, &changes);
        // A step that ran into a kink gained little, but is no sign of being near the minimum.
        gain = 0.5 * step.max(1.0) * slope;
        if !(gain + objective).is_finite() {
            return Err(overflow());
        }
        idle = if gain > f64::EPSILON * objective {
            0
        } else {
            idle + 1
        };
        iterations += 1;
    }
}

/// Sets each row's β and whether its loss is curved, and returns the true loss and the rows' gaps.
fn differentiate(
    losses: &[Smooth],
    values: &[f64],
    betas: &mut [f64],
    curved: &mut [bool],
) -> (f64, f64) {
    let (mut loss, mut gaps) = (0.0, 0.0);
    vectorized!(_ => for (((smooth, &value), beta), curved) in losses.iter().zip(values).zip(betas).zip(curved) {
        (*beta, *curved) = smooth.beta(value);
        loss += smooth.term.loss(value);
        gaps += smooth.term.gap(*beta, value);
    });
    (loss, gaps)
}

/// How far `betas` are from the multipliers, in the units of the objective.
fn movement(losses: &[Smooth], betas: &[f64]) -> f64 {
    let terms = losses.iter().zip(betas);
    terms
        .map(|(smooth, beta)| 0.5 * smooth.give * (beta - smooth.multiplier).powi(2))
        .sum()
}

/// The step along `direction`, which changes the values by `changes`, at which the objective stops
/// falling. Its derivative, −`slope` at first, is piecewise linear, so Newton's method finds it.
fn line_search(
    losses: &[Smooth],
    values: &[f64],
    changes: &[f64],
    weights: &[f64],
    direction: &[f64],
    slope: f64,
) -> f64 {
    let (along, length) = (dot(weights, direction), dot(direction, direction));
    let (mut low, mut high, mut step) = (0.0, f64::INFINITY, 1.0);
    for _ in 0..60 {
        let (mut first, mut second) = (along + step * length, length);
        vectorized!(_ => for ((smooth, value), change) in losses.iter().zip(values).zip(changes) {
            let (beta, is_curved) = smooth.beta(value + step * change);
            first -= beta * change;
            second += f64::from(is_curved) * smooth.curvature * change * change;
        });
        if first.abs() <= 0.02 * slope {
            return step;
        }
        *(if first < 0.0 { &mut low } else { &mut high }) = step;
        let newton = step - first / second;
        step = match high {
            _ if low < newton && newton < high => newton,
            f64::INFINITY => 4.0 * step,
            _ => low.midpoint(high),
        };
    }
    low
}

impl<X: Rows<Value = f64>> Problem<'_, X> {
    /// The width of the band at first. Where coordinate descent `has_failed`, it is so wide that no
    /// row outweighs ½‖w‖² by much, or else each step would get no farther than the next kink.
    fn first_band(&self, has_failed: bool) -> f64 {
        let usual = if self.settings.loss == Loss::Hinge {
            2.0 * self.spread
        } else {
            0.0
        };
        if !has_failed {
            return usual;
        }
        let pulls = self
            .x
            .rows()
            .zip(&self.costs)
            .map(|(row, cost)| cost.weight * dot(row.values(), row.values()));
        usual.max(pulls.sum::<f64>() / self.x.len() as f64 / FIRST_PULL)
    }

    /// The number of rows that is worth handing to another thread, of `rows` in all.
    fn rows_per_task(&self, rows: usize) -> usize {
        let values = self.stored_values / self.x.len() * rows;
        rows.div_ceil((values / VALUES_PER_TASK.max(8 * self.x.columns())).clamp(1, 16))
            .max(1)
    }

    /// The values of `plane`, which ends in its intercept, at `rows`.
    pub fn values(&self, plane: &[f64], rows: &[usize]) -> Vec<f64> {
        let (weights, intercept) = (plane.as_chunks().0, plane[self.x.columns()]);
        let (mut values, step) = (vec![0.0; rows.len()], self.rows_per_task(rows.len()));
        values
            .par_chunks_mut(step)
            .zip(rows.par_chunks(step))
            .for_each(|(values, rows)| {
                vectorized!(_ => for (value, &row) in values.iter_mut().zip(rows) {
                    *value = self.x.row(row).dots::<1>(weights)[0] + intercept;
                });
            });
        values
    }

    /// Σ factorᵢ·(xᵢ, 1) over `rows`, or with 0 for the 1 if there is no intercept.
    pub fn combine(&self, rows: &[usize], factors: &[f64]) -> Vec<f64> {
        let (columns, step) = (self.x.columns(), self.rows_per_task(rows.len()));
        let parts = rows
            .par_chunks(step)
            .zip(factors.par_chunks(step))
            .map(|(rows, factors)| {
                let mut sums = vec![0.0; columns + 1];
                vectorized!(_ => for (&row, &factor) in rows.iter().zip(factors) {
                    if factor != 0.0 {
                        self.x.row(row).add_to([factor], sums.as_chunks_mut().0);
                    }
                });
                sums[columns] =
                    f64::from(self.settings.fit_intercept) * factors.iter().sum::<f64>();
                sums
            });
        let mut sums = vec![0.0; columns + 1];
        parts
            .collect::<Vec<_>>()
            .iter()
            .for_each(|part| add_scaled(&mut sums, 1.0, part));
        sums
    }
}
