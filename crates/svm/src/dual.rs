//! Solving for one decision function, under one setting after another.

use serde::{Deserialize, Serialize};
use wideberth_estimator::{Context, FitReport, Result, folds};
use wideberth_smo::{Gram, Options, Problem, Solution, Solver};

use crate::points::{Point, Points};

/// The number of folds from which probabilities are calibrated.
const FOLDS: usize = 5;

/// How one decision function was fitted.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// How the solver fared. The objective is the dual one, in LIBSVM's convention.
    pub report: FitReport,
    /// The number of rows with a non-zero coefficient.
    pub support_vectors: usize,
    /// How many of them are at their upper bound.
    pub bounded: usize,
    /// The parameter with which the twin formulation has the same solution: ν for a fit with C,
    /// C for a ν-SVC, and ε for a ν-SVR. For one class, it is ν itself.
    pub equivalent: f64,
}

/// A decision function f = Σ βₚK(xₚ, ·) + b over points.
pub(crate) struct Function {
    /// β of each point.
    pub betas: Vec<f64>,
    /// The bound on |β| of each point.
    pub bounds: Vec<f64>,
    /// f at each point.
    pub values: Vec<f64>,
    pub bias: f64,
    pub report: FitReport,
    /// See [`Summary::equivalent`]; `None` stands for ν = Σ|β| / Σ bound.
    pub equivalent: Option<f64>,
}

/// A decision function over rows.
pub(crate) struct Fitted {
    /// The support vectors' rows and coefficients.
    pub terms: Vec<(usize, f64)>,
    pub bias: f64,
    pub summary: Summary,
}

impl Function {
    /// Shares each coefficient of `points` among that point's rows.
    pub fn over_rows(&self, all: &Points<'_>, points: &[&Point]) -> Fitted {
        let (mut terms, mut bounded) = (Vec::new(), 0);
        for ((point, &beta), &bound) in points
            .iter()
            .zip(&self.betas)
            .zip(&self.bounds)
            .filter(|((_, beta), _)| **beta != 0.0)
        {
            for (row, weight, is_full) in all.spread(point, beta.abs() / bound) {
                terms.push((row, (bound / point.weight * weight).copysign(beta)));
                bounded += usize::from(is_full);
            }
        }
        let nu = || {
            self.betas.iter().map(|beta| beta.abs()).sum::<f64>() / self.bounds.iter().sum::<f64>()
        };
        let equivalent = self.equivalent.unwrap_or_else(nu);
        let summary = Summary {
            report: self.report,
            support_vectors: terms.len(),
            bounded,
            equivalent,
        };
        Fitted {
            terms,
            bias: self.bias,
            summary,
        }
    }
}

/// A solver that keeps its kernel cache, and its last solution as a warm start.
pub(crate) struct Dual<'a> {
    solver: Solver<'a>,
    context: &'a Context,
    /// The last α that was found from a start of 0, and its αᵀQα.
    previous: Option<(Vec<f64>, f64)>,
}

impl<'a> Dual<'a> {
    /// A solver with `copies` variables for each of `points`: first one for each, then another.
    pub fn new(
        gram: &'a dyn Gram,
        points: &[&Point],
        copies: usize,
        context: &'a Context,
    ) -> Result<Self> {
        let indices = Vec::from_iter(points.iter().map(|point| point.original)).repeat(copies);
        Ok(Self {
            solver: Solver::new(gram, &indices)?,
            context,
            previous: None,
        })
    }

    pub fn solve(&mut self, problem: &Problem, options: &Options) -> Result<Solution> {
        self.solver.solve(problem, options, self.context)
    }

    /// Solves until the gap is within the tolerance times `unit` too, which depends on the solution.
    pub fn solve_relative(
        &mut self,
        problem: &mut Problem,
        options: &Options,
        unit: impl Fn(&Solution) -> f64,
    ) -> Result<Solution> {
        let mut solution = self.solve(problem, options)?;
        loop {
            let (earlier, wanted) = (
                solution.report,
                options.tolerance * unit(&solution).max(0.0),
            );
            let reached = earlier.gap.max(solution.gradient_error);
            if !earlier.converged() || reached <= wanted {
                return Ok(solution);
            }
            // The unit itself is only as good as the solution, so approach it in stages.
            let tolerance = (0.9 * wanted).max(reached / 100.0);
            let max_iterations = Some(
                options
                    .iteration_limit(problem.start.len())
                    .saturating_sub(earlier.iterations),
            );
            problem.start = solution.alpha;
            solution = self.solve(
                problem,
                &Options {
                    tolerance,
                    max_iterations,
                    ..*options
                },
            )?;
            solution.report.iterations += earlier.iterations;
        }
    }

    /// Solves the programme with yᵀα = 0.
    pub fn solve_balanced(
        &mut self,
        linear: Vec<f64>,
        signs: Vec<f64>,
        upper: Vec<f64>,
        options: &Options,
    ) -> Result<Solution> {
        let mut problem = Problem {
            start: vec![0.0; linear.len()],
            linear,
            signs,
            upper,
            fixed_sum: false,
        };
        if let Some((alpha, curvature)) = &self.previous {
            problem.start = warm_start(&problem, alpha, *curvature);
        }
        let solution = self.solve(&problem, options)?;
        let curvature = solution
            .alpha
            .iter()
            .zip(&solution.gradient)
            .zip(&problem.linear)
            .map(|((a, g), p)| a * (g - p))
            .sum();
        self.previous = Some((solution.alpha.clone(), curvature));
        Ok(solution)
    }

    /// Decision values from fits that did not see their points, as `(point, value, weight)`.
    ///
    /// `fit` is given the points' weights. A weight counts like repeated rows, so a point of
    /// weight 2 or more is held out in parts. Folds are balanced over `strata`.
    pub fn held_out(
        &mut self,
        weights: &[f64],
        strata: &[bool],
        seed: u64,
        fit: impl Fn(&mut Self, &[f64]) -> Result<Function>,
    ) -> Result<Vec<(usize, f64, f64)>> {
        let first_folds = folds::stratified(strata, FOLDS.min(weights.len()), seed)?;
        let count = first_folds.len();
        let mut held_out = vec![vec![0.0; weights.len()]; count];
        for (first, fold) in first_folds.iter().enumerate() {
            for &point in &fold.test {
                let parts = (weights[point] as usize).clamp(1, count);
                (0..parts).for_each(|part| {
                    held_out[(first + part) % count][point] = weights[point] / parts as f64
                });
            }
        }
        let whole = self.previous.clone();
        let mut values = Vec::new();
        for held in held_out {
            let function = fit(
                self,
                &Vec::from_iter(
                    weights
                        .iter()
                        .zip(&held)
                        .map(|(weight, held)| weight - held),
                ),
            )?;
            values.extend(
                (0..weights.len())
                    .filter(|&point| held[point] > 0.0)
                    .map(|point| (point, function.values[point], held[point])),
            );
            self.previous.clone_from(&whole);
        }
        Ok(values)
    }
}

/// A feasible start near `alpha`, which solved a similar programme and has αᵀQα = `curvature`.
fn warm_start(problem: &Problem, alpha: &[f64], curvature: f64) -> Vec<f64> {
    // The best multiple of α that the new bounds allow, or α itself.
    let room = alpha
        .iter()
        .zip(&problem.upper)
        .filter(|(a, _)| **a > 0.0)
        .fold(f64::INFINITY, |room, (a, upper)| room.min(upper / a));
    let slope = -alpha
        .iter()
        .zip(&problem.linear)
        .map(|(a, p)| a * p)
        .sum::<f64>();
    let factor = (slope / curvature).min(room).max(1.0);
    let scaled = alpha
        .iter()
        .zip(&problem.upper)
        .map(|(&a, &upper)| match a * factor {
            0.0 => 0.0,
            value if value < upper * (1.0 - 8.0 * f64::EPSILON) => value,
            _ => upper,
        });
    let mut start: Vec<_> = scaled.collect();
    // Clipping may have left one sign in excess.
    let mut excess: f64 = start
        .iter()
        .zip(&problem.signs)
        .map(|(a, sign)| a * sign)
        .sum();
    if room < 1.0 {
        for (a, sign) in start.iter_mut().zip(&problem.signs) {
            let cut = (excess * sign).clamp(0.0, *a);
            (*a, excess) = (*a - cut, excess - cut * sign);
        }
    }
    start
}

/// A start in which the variables of each sign sum to `sum`, or are full.
pub(crate) fn filled_start(signs: &[f64], upper: &[f64], sum: f64) -> Vec<f64> {
    let mut left = [sum; 2];
    let take = |(sign, upper): (&f64, &f64)| {
        let left = &mut left[usize::from(*sign > 0.0)];
        // A remainder that is only rounding would be a free variable, and so decide the bias.
        let dust = 1e-12 * sum;
        let taken = if *left <= dust {
            0.0
        } else if *left < upper - dust {
            *left
        } else {
            *upper
        };
        *left -= taken;
        taken
    };
    signs.iter().zip(upper).map(take).collect()
}
