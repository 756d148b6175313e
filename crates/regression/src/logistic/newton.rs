//! Newton's method for logistic regression.
//!
//! Without an L1 penalty, conjugate gradients find each step. They are preconditioned by the Hessian
//! averaged over the classes, or its diagonal. Forming that matrix is dear, so it is formed anew only
//! once the iterations since the last time have cost as much.

use wideberth_linalg::{Cholesky, conjugate_gradients};
use wideberth_optim::Minimum;
use wideberth_vectors::products::{Factor, add_scaled, multiply, product, rescale};
use wideberth_vectors::slices::dot;

use super::problem::{Problem, State};
use super::{dual, proximal, sample};
use crate::design::{Columns, Diagonal, Rough};
use crate::{Context, FitReport, Result, Stop};

/// The most entries of z for which the averaged Hessian is formed.
const MAX_FACTORED: usize = 4096;
/// A pivot below this share of its terms marks an aliased column.
pub(super) const ALIASED: f64 = 1e-13;
/// Without a penalty, steps go on to at least this tolerance, at which those towards a finite optimum
/// have become tiny.
const DECISIVE: f64 = 1e-12;
/// Below this gap, no outlier is waited for.
const NOTHING: f64 = 1e-40;

/// A direction, and the change of the objective that its first order promises.
pub(super) struct Step {
    pub direction: Vec<f64>,
    pub slope: f64,
    /// Whether every coordinate that wants to move took part.
    pub is_complete: bool,
    /// Whether it reached the wanted accuracy on the quadratic model. If not, it leaves slope too.
    pub is_solved: bool,
}

/// `columns` are for [`proximal::step`].
pub(super) fn minimize(
    problem: &Problem<'_>,
    columns: Option<&Columns>,
    start: Vec<f64>,
    tol: f64,
    max_iter: usize,
    context: &Context,
) -> Result<Minimum> {
    let tol = if problem.is_penalized {
        tol
    } else {
        tol.min(DECISIVE)
    };
    let floor = tol.clamp(f64::EPSILON, 0.5);
    let mut smooth = problem
        .l1
        .iter()
        .all(|&l1| l1 == 0.0)
        .then(|| Smooth::new(problem));
    let ahead = match &smooth {
        Some(smooth) if smooth.price > smooth.spent => {
            dual::head_start(problem, &start, floor, context)?
        }
        Some(_) => sample::head_start(problem, context)?,
        None => None,
    };
    // The head start has no guarantee, so it must at least beat equal odds.
    let guess = (problem.outputs.max(2) as f64).ln();
    let ahead = ahead
        .map(|c| problem.state(c))
        .filter(|state| state.value < guess);
    let mut state = ahead.unwrap_or_else(|| problem.state(start));
    let (mut history, mut gap, mut is_separated) = (vec![state.value], 1.0_f64, false);
    let stop = loop {
        context.check()?;
        // Solving more exactly near the optimum keeps the convergence faster than linear.
        let accuracy = gap
            .powf(0.25)
            .clamp(if problem.is_penalized { 0.01 } else { 0.0 }, 0.3);
        let step = match &mut smooth {
            Some(smooth) => smooth.step(&state, accuracy, context)?,
            None => proximal::step(problem, columns, &state, accuracy, context)?,
        };
        // Separable classes take the objective to 0, so it cannot be the unit without a penalty.
        let unit = if problem.is_penalized {
            state.value
        } else {
            history[0].max(state.value)
        };
        gap = (-0.5 * step.slope / unit.max(f64::MIN_POSITIVE)).max(0.0);
        let next = search(problem, &state, &step);
        let is_stuck = next.is_none() && tol > 0.0;
        state = next.unwrap_or(state);
        history.push(state.value);
        context.report("solving", gap.clamp(floor, 1.0).log(floor));
        let is_small = gap < tol && step.is_complete;
        // A row far out has so much curvature that the steps promise little until its loss has
        // decayed. Unlike a step near the optimum, such a one leaves much of its slope.
        let is_creeping = is_small
            && step.is_solved
            && gap > NOTHING
            && problem.slope_along(&state, &step.direction) < 0.25 * step.slope;
        let is_done = is_small && !is_creeping;
        is_separated = !problem.is_penalized
            && (is_small || is_stuck)
            && (is_separated || (is_creeping || is_stuck) && separates(problem, &step.direction));
        if (is_done || is_stuck) && is_separated {
            break Stop::Separation;
        } else if is_done {
            break Stop::Converged;
        } else if is_stuck {
            break Stop::Precision;
        } else if history.len() > max_iter {
            break Stop::IterationLimit;
        }
    };
    let report = FitReport {
        stop,
        iterations: history.len() as u64 - 1,
        objective: state.value,
        gap,
    };
    Ok(Minimum {
        x: state.c,
        report,
        history,
    })
}

/// Halves the step until it delivers a share of what it promises.
fn search(problem: &Problem<'_>, from: &State, step: &Step) -> Option<State> {
    let rounding = 16.0 * f64::EPSILON * from.value;
    let lengths = (0..50).map(|halvings| 0.5_f64.powi(halvings));
    lengths
        .take_while(|length| {
            step.slope < 0.0 && (*length == 1.0 || -length * step.slope > rounding)
        })
        .find_map(|length| {
            let mut c = from.c.clone();
            add_scaled(&mut c, length, &step.direction);
            Some(problem.state(c))
                .filter(|to| to.value <= from.value + 1e-4 * length * step.slope + rounding)
        })
}

/// Whether a step that gains nothing still moves some row's score. Newton's method moves the scores
/// of separable rows by about 1 for ever.
fn separates(problem: &Problem<'_>, direction: &[f64]) -> bool {
    let moved = problem
        .passes
        .sum_all(direction, &mut direction.to_vec(), &|_, changes| {
            let moves = |changes: &[f64]| {
                let base = if changes.len() == 1 { 0.0 } else { changes[0] };
                changes.iter().any(|change| (change - base).abs() > 0.3)
            };
            f64::from(changes.chunks(problem.outputs).any(moves))
        });
    moved > 0.0
}

type Preconditioner<'a> = Box<dyn Fn(&[f64], &mut [f64]) + 'a>;

/// Finds the steps for an objective without an L1 penalty.
struct Smooth<'a> {
    problem: &'a Problem<'a>,
    rough: Option<Rough>,
    factor: Option<Cholesky>,
    diagonal: Option<Diagonal>,
    /// The cost of a factor, and what has been spent since the last, in products with the Hessian.
    price: usize,
    spent: usize,
}

impl<'a> Smooth<'a> {
    fn new(problem: &'a Problem<'a>) -> Self {
        let (design, width) = (problem.passes.design, problem.passes.design.width());
        // The penalty keeps the Hessian's condition number within reach of single precision.
        let condition: f64 = problem.l2[1..].iter().map(|l2| l2.recip()).sum();
        let is_large = !design.x.is_sparse() && width >= 48 && design.is_large();
        let rough = (is_large && condition < 1e7).then(|| Rough::new(design));
        let per_value = if design.x.is_sparse() {
            8
        } else if rough.is_some() {
            1
        } else {
            2
        };
        let per_product = design.stored() * (4 + problem.outputs) * per_value;
        let price = match width {
            ..=MAX_FACTORED => (design.rows() + 2 * width) * width * width / 2 / per_product,
            _ => usize::MAX,
        };
        // Without a penalty, only the factor finds the aliased columns.
        let spent = if problem.is_penalized {
            50
        } else {
            usize::MAX - 1
        };
        Self {
            problem,
            rough,
            factor: None,
            diagonal: None,
            price,
            spent,
        }
    }

    fn step(&mut self, state: &State, accuracy: f64, context: &Context) -> Result<Step> {
        let Problem {
            passes,
            outputs,
            l2,
            ..
        } = *self.problem;
        let (width, curvatures) = (l2.len(), self.problem.mean_curvatures(&state.probabilities));
        let mut pull = state.gradient.clone();
        self.problem.add_l2(&state.c, &mut pull);
        rescale(&mut pull, -1.0);
        self.problem.centre(&mut pull);
        if self.spent >= self.price {
            let mut hessian = match &self.rough {
                Some(rough) => rough.gram(&curvatures),
                None => passes.design.gram::<f64>(&curvatures, None),
            };
            hessian
                .iter_mut()
                .step_by(width + 1)
                .zip(l2)
                .for_each(|(entry, l2)| *entry += l2);
            let factor = self
                .factor
                .insert(Cholesky::semidefinite(width, hessian, ALIASED));
            self.spent = 0;
            // With one output, that is the Hessian itself.
            if outputs == 1 && self.rough.is_none() {
                let mut direction = pull.clone();
                factor.solve(&mut direction);
                self.spent = 1;
                return Ok(Step {
                    slope: -dot(&pull, &direction),
                    direction,
                    is_complete: true,
                    is_solved: true,
                });
            }
        }
        let precondition: Preconditioner<'_> = match &self.factor {
            None => {
                // For wide dense rows it is nearly a multiple of the identity, whatever the curvatures.
                let is_lasting = !passes.design.x.is_sparse() && width > passes.design.rows();
                self.diagonal.take_if(|_| !is_lasting);
                let diagonal = self
                    .diagonal
                    .get_or_insert_with(|| Diagonal::new(passes, &curvatures, l2));
                Box::new(move |from, to| diagonal.divide(from, to))
            }
            Some(factor) => Box::new(move |from, to| {
                let inverse = Factor::new(width, width, factor.inverse_factor());
                let mut half = product(inverse, Factor::new(width, outputs, from));
                factor
                    .skipped()
                    .iter()
                    .for_each(|j| half[j * outputs..][..outputs].fill(0.0));
                multiply(
                    1.0,
                    inverse.t(),
                    Factor::new(width, outputs, &half),
                    0.0,
                    to,
                );
            }),
        };
        let mut multiply = |direction: &[f64], product: &mut [f64]| {
            self.problem.multiply(
                self.rough.as_ref(),
                &state.probabilities,
                direction,
                product,
            );
            self.problem.centre(product);
            context.check()
        };
        let (direction, report) =
            conjugate_gradients(&mut multiply, &precondition, pull, accuracy, 500)?;
        self.spent = self
            .spent
            .saturating_add(report.iterations as usize)
            .min(usize::MAX - 1);
        Ok(Step {
            direction,
            slope: 2.0 * report.objective,
            is_complete: true,
            is_solved: true,
        })
    }
}
