//! The outer loop.

use std::sync::Arc;

use wideberth_estimator::{Context, Error, Result, Stop};
use wideberth_vectors::{Float, simd::Aligned};

use crate::active::ActiveSet;
use crate::block::{Block, Goal};
use crate::rows::{Rows, tune};
use crate::variables::{self, Extremes};
use crate::{Gram, Options, Problem, Solution, working_set};

/// The number of variables from which a solve is worth moving to the thread pool.
const POOLED_VARIABLES: usize = 1024;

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
        rows.start(options.cache_bytes(), context.concurrent_fits());
        let (sizes, rounding) = (rows.sizes(), rows.gram().rounding());
        let linear_error = f64::EPSILON
            * problem
                .linear
                .iter()
                .fold(0.0, |largest, p| p.abs().max(largest));

        let mut active = ActiveSet::new(variables::starting(problem, points), rows, context)?;
        let mut schedule = Schedule::default();
        let (mut working_set, mut kernel, mut stalled) = (Vec::new(), Aligned::default(), false);
        let trace = tune("TRACE", 0.0) > 0.0;
        let mut times = [0.0; 5];
        let (mut rounds, mut work) = (0, 0);
        let (stop, error) = loop {
            let mut t = std::time::Instant::now();
            let mut lap = |k: usize| {
                times[k] += t.elapsed().as_secs_f64() * 1e3;
                t = std::time::Instant::now();
            };
            context.check()?;
            let extremes = Extremes::of(&active.variables);
            let gap = Extremes::gap(&extremes);
            // Rounding errors add up like a random walk, and those of outlying rows stand alone.
            let error = rounding.typical * active.travel.sqrt()
                + rounding.worst * active.largest_step
                + linear_error;
            let target = options.tolerance.max(error);
            self.progress.report(context, gap, target);

            if gap <= target || stalled || self.iterations >= limit {
                if !active.is_complete() {
                    active.restore(&mut working_set, context)?;
                    (schedule, stalled) = (Schedule::default(), false);
                    lap(4);
                    continue;
                }
                break match gap <= options.tolerance
                    && (error <= options.tolerance / 2.0 || gap == 0.0 && T::BITS == 64)
                {
                    true => (Stop::Converged, error),
                    false if self.iterations >= limit => (Stop::IterationLimit, error),
                    false => (Stop::Precision, error),
                };
            }
            if options.shrinking && schedule.rows_since_check >= tune("SHRINKROWS", 256.0) as usize
            {
                schedule.rows_since_check = 0;
                if !active.is_complete()
                    && schedule.work > tune("RESTORE", 8.0) as usize * active.restoring_work()
                {
                    active.restore(&mut working_set, context)?;
                    schedule = Schedule {
                        rows_since_check: usize::MAX / 2,
                        work: 0,
                    };
                    lap(4);
                    continue;
                }
                active.shrink(&extremes, tune("SHARE", 0.25), &mut working_set);
                lap(4);
            }

            working_set = working_set::next(&active.variables, &extremes, &working_set, sizes);
            let mut block = Block::new(&active.variables, &working_set);
            lap(0);
            let kernel = kernel.scratch(block.places.len().pow(2));
            active.kernel(&block, kernel);
            lap(1);
            // Solving a part of the problem closely is wasted, since the rest will move it again.
            let reduction = if working_set.len() == active.variables.len() {
                1e-4
            } else {
                tune("RED", 0.1)
            };
            let max_steps = (tune("STEPS", 16.0) as u64 * block.places.len() as u64)
                .min(limit - self.iterations);
            let goal = Goal {
                gap: (reduction * gap).max(tune("FIN", 0.9) * target),
                max_steps,
            };
            let steps = block.optimise(kernel, goal, options.selection);
            self.iterations += steps;
            lap(2);

            let changed = active.apply(&block, context)?;
            lap(3);
            stalled = changed == 0;
            schedule.rows_since_check += changed.max(steps as usize / 4);
            schedule.work +=
                changed * active.variables.len() + 4 * steps as usize * block.places.len();
            rounds += 1;
            work += changed * active.variables.len();
            if tune("TRACE", 0.0) > 1.0 {
                eprintln!(
                    "gap {gap:.4} active {} ws {} steps {steps} changed {changed}",
                    active.variables.len(),
                    working_set.len()
                );
            }
        };
        if trace {
            eprintln!(
                "f{} n {} rounds {rounds} iters {} work {}M err {error:.1e} select/block/inner/update/shrink {times:.1?}",
                T::BITS,
                points.len(),
                self.iterations,
                work / 1000000
            );
        }
        active.variables.sort_by_key(|variable| variable.id);
        Ok(variables::solution(
            problem,
            &active.variables,
            stop,
            self.iterations,
            error,
        ))
    }
}

/// Counts the work that shrinking and restoring must be worth.
#[derive(Default)]
struct Schedule {
    rows_since_check: usize,
    work: usize,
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
