//! Gradient descent: on the whole objective, in mini-batches, or one term at a time.

use rand::seq::SliceRandom;
use wideberth_estimator::{Context, Error, Result, generator, parameter};
use wideberth_vectors::products::add_scaled;

use crate::objective::{Point, Run};
use crate::{Minimum, Objective, Optimizer, Pace, Schedule, State, Sum, UpdateRule};

/// A run whose loss ends this many times above where it began, on a far steeper slope, has diverged.
const EXPLOSION: f64 = 1e3;
/// So has one whose loss sets a new high this many times in a row.
const RISES: usize = 20;
/// From this many terms on, the loss after an epoch in batches is steady enough to judge by.
const MANY_TERMS: usize = 1000;
/// The fewest epochs over which a loss that stands still ends a run.
const STILL: usize = 5;
/// A large batch has this many runs of adjacent terms, which memory delivers far faster than lone ones.
const LEAST_RUNS: usize = 256;

/// Applies an update rule until the gradient vanishes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct GradientDescent<R = Optimizer> {
    rule: R,
    learning_rate: f64,
    schedule: Schedule,
    batch_size: Option<usize>,
    average: bool,
    max_iter: usize,
    tol: f64,
    seed: u64,
}

impl<R: UpdateRule> GradientDescent<R> {
    /// Full-batch descent by `rule`, at its default rate.
    pub fn new(rule: R) -> Self {
        Self {
            learning_rate: rule.default_rate(),
            rule,
            schedule: Schedule::Constant,
            batch_size: None,
            average: false,
            max_iter: 1000,
            tol: 1e-6,
            seed: 0,
        }
    }

    /// The rate of the first epoch.
    pub fn learning_rate(self, learning_rate: f64) -> Self {
        Self {
            learning_rate,
            ..self
        }
    }

    /// How the rate changes. By default it does not.
    pub fn schedule(self, schedule: Schedule) -> Self {
        Self { schedule, ..self }
    }

    /// The most terms of a [`Sum`] in one step: 1 for stochastic descent. By default the sum
    /// [chooses](Sum::usual_batch_size).
    pub fn batch_size(self, batch_size: usize) -> Self {
        Self {
            batch_size: Some(batch_size),
            ..self
        }
    }

    /// Whether an epoch in batches yields the mean of its points (Polyak and Juditsky 1992), which
    /// on a convex objective cancels most of their jitter. By default it yields the last.
    pub fn average(self, average: bool) -> Self {
        Self { average, ..self }
    }

    /// The most epochs, or passes over all terms. The default is 1000.
    pub fn max_iter(self, max_iter: usize) -> Self {
        Self { max_iter, ..self }
    }

    /// The [gap](Minimum::report) at which to stop. The default is 1e-6.
    pub fn tol(self, tol: f64) -> Self {
        Self { tol, ..self }
    }

    /// The seed of the order in which terms are taken.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Minimises `objective` from `start`, with one step in each epoch.
    pub fn minimize(&self, objective: &impl Objective, start: &[f64]) -> Result<Minimum> {
        self.minimize_with(objective, start, &Context::new())
    }

    /// [`minimize`](Self::minimize) with progress, cancelling and a deadline.
    pub fn minimize_with(
        &self,
        objective: &dyn Objective,
        start: &[f64],
        context: &Context,
    ) -> Result<Minimum> {
        self.run(
            objective,
            start,
            false,
            context,
            &mut |state, rate, point| {
                state.step(&self.rule, rate, &mut point.x, &point.gradient);
                Ok(())
            },
        )
    }

    /// Minimises `sum` from `start` in batches, which are shuffled anew in each epoch. Batches of
    /// 512 terms or more are drawn in runs of up to 16 adjacent terms.
    pub fn minimize_sum(&self, sum: &dyn Sum, start: &[f64]) -> Result<Minimum> {
        self.minimize_sum_with(sum, start, &Context::new())
    }

    /// [`minimize_sum`](Self::minimize_sum) with progress, cancelling and a deadline.
    pub fn minimize_sum_with(
        &self,
        sum: &dyn Sum,
        start: &[f64],
        context: &Context,
    ) -> Result<Minimum> {
        let batch_size = self
            .batch_size
            .unwrap_or_else(|| sum.usual_batch_size().max(1));
        parameter::count("batch_size", batch_size)?;
        let all: Vec<usize> = (0..sum.terms()).collect();
        if all.is_empty() {
            return Err(Error::NoRows);
        }
        let whole = |x: &[f64], gradient: &mut [f64]| sum.evaluate_batch(&all, x, gradient);
        let batches = all.len().div_ceil(batch_size);
        if batches == 1 {
            return self.minimize_with(&whole, start, context);
        }
        let run = (batch_size / LEAST_RUNS).clamp(1, 16);
        let mut starts = Vec::from_iter((0..all.len()).step_by(run));
        let (mut terms, mut random, mut x) = (Vec::new(), generator(self.seed), start.to_vec());
        self.run(
            &whole,
            start,
            all.len() >= MANY_TERMS,
            context,
            &mut |state, rate, point| {
                starts.shuffle(&mut random);
                let order = if run == 1 {
                    &starts
                } else {
                    terms.clear();
                    starts
                        .iter()
                        .for_each(|&start| terms.extend(start..all.len().min(start + run)));
                    &terms
                };
                point.x.fill(0.0);
                // Even sizes keep a few leftover terms from counting as much as a full batch.
                let boundary = |batch| batch * order.len() / batches;
                for batch in 0..batches {
                    if batch % 64 == 63 {
                        context.check()?;
                    }
                    let batch = &order[boundary(batch)..boundary(batch + 1)];
                    sum.evaluate_batch(batch, &x, &mut point.gradient);
                    state.step(&self.rule, rate, &mut x, &point.gradient);
                    if self.average {
                        add_scaled(&mut point.x, (batches as f64).recip(), &x);
                    }
                }
                if !self.average {
                    point.x.copy_from_slice(&x);
                }
                Ok(())
            },
        )
    }

    fn run(
        &self,
        objective: &dyn Objective,
        start: &[f64],
        is_steady: bool,
        context: &Context,
        epoch: &mut Epoch<'_>,
    ) -> Result<Minimum> {
        self.rule.validate()?;
        let mut pace = Pace::new(self.schedule, self.learning_rate, self.max_iter)?;
        pace.margin = if is_steady { self.tol } else { 0.0 };
        let mut run = Run::start(objective, start, self.tol, self.max_iter)?;
        let mut state = State::new(start.len());
        let first = run.point.value;
        let (mut highest, mut rises, mut at_last_cut) = (first, 0, f64::MAX);
        let stop = loop {
            context.check()?;
            if let Some(stop) = run.stop() {
                break stop;
            }
            epoch(&mut state, pace.rate(), &mut run.point)?;
            let x = std::mem::take(&mut run.point.x);
            run.move_to(Point::new(objective, x));
            let loss = run.point.value;
            rises = if loss > highest { rises + 1 } else { 0 };
            highest = highest.max(loss);
            if !run.point.is_finite() || rises == RISES {
                return Err(self.divergence(&run));
            }
            let rate = pace.rate();
            pace.advance(loss);
            // In batches, most rules settle slightly off the minimum, so the gradient never vanishes.
            // What jitter is left costs about as much as the last halving of the rate gained.
            // Or there is none to speak of, if the loss has not moved while the schedule waited.
            if let Schedule::Adaptive { patience } = self.schedule
                && pace.rate() < rate
            {
                let change = loss - std::mem::replace(&mut at_last_cut, loss);
                let recent = run.history.iter().rev().take(patience.max(STILL) + 1);
                let movement = recent.fold(0.0, |most, earlier| (earlier - loss).abs().max(most));
                let left = if is_steady {
                    change.abs().min(movement) / loss.abs()
                } else {
                    1.0
                };
                run.other_gap = left.min(pace.rate() / self.learning_rate);
            }
            context.report("epochs", run.iterations() as f64 / self.max_iter as f64);
        };
        let exploded = run.point.value - first > EXPLOSION * first.abs()
            && run.point.steepness() > EXPLOSION.sqrt() * run.first_steepness;
        if exploded {
            return Err(self.divergence(&run));
        }
        Ok(run.finish(stop))
    }

    fn divergence(&self, run: &Run) -> Error {
        Error::Data(format!(
            "gradient descent diverged: the loss went from {:.3e} to {:.3e} by epoch {}; \
             try a smaller learning rate, such as {:.0e}",
            run.history[0],
            run.point.value,
            run.iterations(),
            self.learning_rate / 10.0
        ))
    }
}

/// Moves a point through one epoch at a rate.
type Epoch<'a> = dyn FnMut(&mut State<f64>, f64, &mut Point) -> Result<()> + 'a;
