//! The outer loop.

use std::sync::Arc;

use wideberth_estimator::{Context, Error, Result, Stop};
use wideberth_vectors::Float;

use crate::active::{ActiveSet, check_finite};
use crate::block::{Block, Goal};
use crate::rows::Rows;
use crate::variables::{self, Extremes};
use crate::working_set::WorkingSet;
use crate::{Gram, Options, Problem, Solution, face};

/// The number of variables from which a solve is worth moving to the thread pool.
const POOLED_VARIABLES: usize = 1024;
/// The most steps in a round, for each variable of the working set.
const STEPS_PER_VARIABLE: u64 = 16;

/// Solves programmes with Qᵢⱼ = yᵢyⱼK(xᵢ, xⱼ) over a fixed set of points xᵢ, and keeps its cache
/// from one programme to the next.
pub struct Solver<'g> {
    /// For each variable, the position of its point among the distinct ones.
    points: Vec<u32>,
    single: Option<Rows<'g, f32>>,
    double: Rows<'g, f64>,
}

impl<'g> Solver<'g> {
    /// A solver whose variable i belongs to row `indices[i]` of `kernel`. Variables may share a row.
    pub fn new(kernel: &'g dyn Gram, indices: &[usize]) -> Result<Self> {
        let mut distinct = indices.to_vec();
        distinct.sort();
        distinct.dedup();
        if let Some(index) = distinct.last().filter(|&&index| index >= kernel.order()) {
            return Err(Error::Data(format!(
                "row {index} is past the {} rows of the matrix",
                kernel.order()
            )));
        }
        let points = indices
            .iter()
            .map(|index| distinct.partition_point(|other| other < index) as u32)
            .collect();
        let distinct: Arc<[usize]> = distinct.into();
        let single = kernel
            .single()
            .map(|single| Rows::new(single, Arc::clone(&distinct)));
        Ok(Self {
            points,
            single,
            double: Rows::new(kernel, distinct),
        })
    }

    /// Solves `problem`. Stopping early is no error: the report says why it happened.
    pub fn solve(
        &mut self,
        problem: &Problem,
        options: &Options,
        context: &Context,
    ) -> Result<Solution> {
        options.validate()?;
        problem.validate(self.points.len())?;
        if self.points.len() < POOLED_VARIABLES {
            return self.solve_precisely(problem, options, context);
        }
        // From inside the pool, each parallel pass saves two hand-overs between threads.
        rayon::scope(|_| self.solve_precisely(problem, options, context))
    }

    /// Works in single precision while its errors allow, and then in double.
    fn solve_precisely(
        &mut self,
        problem: &Problem,
        options: &Options,
        context: &Context,
    ) -> Result<Solution> {
        let mut run = Run {
            options,
            context,
            iterations: 0,
            progress: Progress::default(),
        };
        let fits_single = |values: &[f64]| {
            values
                .iter()
                .all(|&value| value == 0.0 || value.abs() < 1e12)
        };
        if let Some(single) = &mut self.single
            && fits_single(&problem.linear)
            && problem
                .upper
                .iter()
                .all(|&upper| upper == 0.0 || (1e-20..1e20).contains(&upper))
        {
            let rough = run.descend(single, problem, &self.points)?;
            if rough.report.stop != Stop::Precision {
                return Ok(rough);
            }
            self.single = None;
            return run.descend(
                &mut self.double,
                &Problem {
                    start: rough.alpha,
                    ..problem.clone()
                },
                &self.points,
            );
        }
        run.descend(&mut self.double, problem, &self.points)
    }
}

/// One call of [`Solver::solve`].
struct Run<'a> {
    options: &'a Options,
    context: &'a Context,
    iterations: u64,
    progress: Progress,
}

impl Run<'_> {
    /// Runs rounds until the gap is below the tolerance or below the rounding errors of `T`.
    fn descend<T: Float>(
        &mut self,
        rows: &mut Rows<'_, T>,
        problem: &Problem,
        points: &[u32],
    ) -> Result<Solution> {
        let Self {
            options, context, ..
        } = *self;
        let limit = options.iteration_limit(points.len());
        let linear_error = f64::EPSILON
            * problem
                .linear
                .iter()
                .fold(0.0, |largest, p| p.abs().max(largest));
        rows.set_cache(options.cache_bytes(), context.concurrent_fits());

        let mut active = ActiveSet::new(variables::starting(problem, points), rows, context)?;
        let (mut working_set, mut schedule, mut stalled) =
            (WorkingSet::default(), Schedule::default(), false);
        loop {
            context.check()?;
            let extremes = Extremes::of(&active.variables);
            let (gap, error) = (
                Extremes::gap(&extremes),
                active.score_error() + linear_error,
            );
            let target = options.tolerance.max(error);
            self.progress.report(context, gap, target);

            let is_done = gap <= target || stalled || self.iterations >= limit;
            if is_done && active.is_complete() {
                let stop = match gap <= options.tolerance && error <= options.tolerance / 2.0 {
                    true => Stop::Converged,
                    false if self.iterations >= limit => Stop::IterationLimit,
                    false => Stop::Precision,
                };
                active.variables.sort_by_key(|variable| variable.id);
                let solution =
                    variables::solution(problem, &active.variables, stop, self.iterations, error);
                check_finite(&[solution.report.objective, gap, solution.bias])?;
                return Ok(solution);
            }
            let is_due = options.shrinking && schedule.rows >= active.limits().shrinking_interval;
            if is_done
                || is_due
                    && !active.is_complete()
                    && schedule.work > active.limits().restoring_interval * active.restoring_work()
            {
                active.restore(&mut working_set.places, context)?;
                (schedule.work, stalled) = (0, false);
                continue;
            }
            if is_due {
                active.shrink(&extremes, &mut working_set.places);
                schedule.rows = 0;
            }

            working_set.choose(&active.variables, &extremes, &active.limits());
            let mut block = Block::new(&active.variables, &working_set.places);
            // Solving a part of the problem closely is wasted, since the rest will move it again.
            let reduction = if working_set.places.len() < active.variables.len() {
                0.1
            } else {
                1e-4
            };
            let max_steps =
                (STEPS_PER_VARIABLE * block.places.len() as u64).min(limit - self.iterations);
            let goal = Goal {
                gap: (reduction * gap).max(0.9 * target),
                max_steps,
            };
            let (kernel, free) = (active.kernel(&block), block.free());
            if schedule.zigzag > free.pow(3) / 4 {
                face::descend(&mut block.variables, kernel, gap);
                schedule.zigzag = 0;
            }
            let steps = block.optimise(kernel, goal, options.selection);
            if steps == max_steps {
                schedule.zigzag += steps as usize * block.places.len();
            }
            let changed = active.apply(&block, context)?;

            working_set.adapt(&active.variables, steps);
            self.iterations += steps;
            stalled = changed == 0;
            if stalled {
                check_finite(active.kernel(&block))?;
            }
            schedule.rows += changed.max(steps as usize / 4);
            schedule.work +=
                changed * active.variables.len() + 4 * steps as usize * block.places.len();
        }
    }
}

/// Counts the work that shrinking, restoring and conjugate directions must be worth.
#[derive(Default)]
struct Schedule {
    /// The rows that changed since the last attempt at shrinking; four steps count as one.
    rows: usize,
    /// The entries of K that were used since all variables were last active.
    work: usize,
    /// The entries used by rounds that ran out of steps, since the last conjugate directions.
    zigzag: usize,
}

/// Turns the gap, which falls about geometrically, into a fraction that never falls.
#[derive(Default)]
struct Progress {
    widest_gap: f64,
    fraction: f64,
}

impl Progress {
    fn report(&mut self, context: &Context, gap: f64, target: f64) {
        self.widest_gap = self.widest_gap.max(gap);
        self.fraction = self
            .fraction
            .max((self.widest_gap / gap).ln() / (self.widest_gap / target).ln())
            .min(1.0);
        context.report("solving", self.fraction);
    }
}
