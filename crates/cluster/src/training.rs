//! What the methods with k centres share: their options, their checks and their restarts.

use rand::RngExt;
use wideberth_estimator::{
    Context, Data, Error, FitReport, Generator, Result, Samples, Stop, generator, parameter,
};
use wideberth_neighbors::{magnitude, spread_below};
use wideberth_vectors::{MatrixView, Rows};

use crate::Init;

/// Between these sizes, sums of squares neither overflow nor vanish.
pub(crate) const LARGEST: f64 = 1e100;
const SMALLEST: f64 = 1e-100;

/// How many clusters are sought, from where, and for how long.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Rounds {
    pub k: usize,
    pub init: Init,
    pub n_init: usize,
    pub max_iter: u64,
    pub tol: f64,
    pub seed: u64,
}

impl Rounds {
    pub fn new(k: usize, n_init: usize, max_iter: u64, tol: f64) -> Self {
        Self {
            k,
            init: Init::PlusPlus,
            n_init,
            max_iter,
            tol,
            seed: 0,
        }
    }

    fn validate(&self) -> Result<()> {
        parameter::count("k", self.k)?;
        parameter::count("n_init", self.n_init)?;
        parameter::count("max_iter", self.max_iter)?;
        parameter::non_negative("tol", self.tol)
    }

    /// Runs each start with a generator of its own, and keeps the first with the least `loss`.
    pub fn best_of<R: Send>(
        &self,
        context: &Context,
        loss: impl Fn(&R) -> f64,
        run: impl Fn(&mut Generator, &Context) -> Result<R> + Sync,
    ) -> Result<R> {
        /// The number of outcomes that are held at once.
        const GROUP: usize = 16;
        let starts = if self.init.is_fixed() { 1 } else { self.n_init };
        let (mut random, mut best) = (generator(self.seed), None);
        for done in (0..starts).step_by(GROUP) {
            let seeds: Vec<u64> = (0..GROUP.min(starts - done))
                .map(|_| random.random())
                .collect();
            let start = |part: usize, context: &Context| run(&mut generator(seeds[part]), context);
            let runs = best
                .into_iter()
                .chain(context.run_parts("starts", seeds.len(), start)?);
            best = runs.min_by(|a, b| loss(a).total_cmp(&loss(b)));
        }
        best.ok_or(Error::NoRows)
    }

    /// Whether to stop after round `round`, which left `gap`. It also reports progress.
    pub fn is_over(&self, round: u64, gap: f64, context: &Context) -> Result<bool> {
        context.report("rounds", round as f64 / self.max_iter as f64);
        context.check()?;
        Ok(round >= self.max_iter || (self.tol > 0.0 && gap <= self.tol))
    }

    /// The report after `iterations` rounds. It fails if the objective overflowed.
    pub fn report(&self, iterations: u64, objective: f64, gap: f64) -> Result<FitReport> {
        if !objective.is_finite() {
            return Err(Error::Data(
                "the objective overflows; scale down the weights or the data".into(),
            ));
        }
        let stop = if gap <= self.tol {
            Stop::Converged
        } else {
            Stop::IterationLimit
        };
        Ok(FitReport {
            stop,
            iterations,
            objective,
            gap: gap.min(f64::MAX),
        })
    }
}

/// The builder methods that set a type's [`Rounds`].
macro_rules! rounds_options {
    (n_init: $n_init:literal, max_iter: $max_iter:literal, $(#[$tol:meta])* tol) => {
        /// Sets where the centres start. Default: greedy k-means++.
        pub fn init(mut self, init: $crate::Init) -> Self {
            self.rounds.init = init;
            self
        }

        #[doc = concat!("Keeps the best of this many starts; a fixed start makes one. Default: ", $n_init, ".")]
        pub fn n_init(mut self, starts: usize) -> Self {
            self.rounds.n_init = starts;
            self
        }

        #[doc = concat!("Limits the rounds of each start. Default: ", $max_iter, ".")]
        pub fn max_iter(mut self, rounds: u64) -> Self {
            self.rounds.max_iter = rounds;
            self
        }

        $(#[$tol])*
        ///
        /// With 0, every round up to the limit is run.
        pub fn tol(mut self, tol: f64) -> Self {
            self.rounds.tol = tol;
            self
        }

        /// Seeds the starts. Default: 0.
        pub fn seed(mut self, seed: u64) -> Self {
            self.rounds.seed = seed;
            self
        }
    };
}
pub(crate) use rounds_options;

/// A `fit` that needs no targets, for matrices or for whatever the distance `D` measures.
macro_rules! fit_unlabelled {
    (MatrixView) => {
        /// Fits without weights or a context.
        pub fn fit<'a>(
            &self,
            x: impl wideberth_estimator::IntoSamples<MatrixView<'a>>,
        ) -> Result<<Self as Fit<MatrixView<'a>, ()>>::Model> {
            wideberth_estimator::FitUnlabelled::fit_unlabelled(self, x)
        }
    };
    ($D:ident) => {
        /// Fits without weights or a context.
        pub fn fit<S: Samples>(&self, x: impl IntoSamples<S>) -> Result<<Self as Fit<S, ()>>::Model>
        where
            $D: Dissimilarity<S>,
        {
            wideberth_estimator::FitUnlabelled::fit_unlabelled(self, x)
        }
    };
}
pub(crate) use fit_unlabelled;

/// The rows that have weight, among them at least k distinct ones.
pub(crate) struct Training<'a> {
    pub x: MatrixView<'a>,
    pub weights: Vec<f64>,
    /// The largest absolute value in the rows and the given centres.
    pub magnitude: f64,
}

impl<'a> Training<'a> {
    pub fn new(data: &Data<'_, MatrixView<'a>, ()>, rounds: &Rounds) -> Result<Self> {
        rounds.validate()?;
        let mut largest = magnitude(data.x(), LARGEST)?;
        if data.x().columns() == 0 {
            return Err(Error::Data("there are no columns to cluster by".into()));
        }
        if let Some(spread) = spread_below(data.x(), SMALLEST) {
            return Err(Error::Data(format!(
                "the rows differ by at most {spread:e}, so squared distances would vanish; rescale the data"
            )));
        }
        if let Some(given) = rounds.init.given() {
            let (shape, expected) = (
                (given.len(), given.columns()),
                (rounds.k, data.x().columns()),
            );
            parameter::require(
                "init",
                format!("{shape:?}"),
                shape == expected,
                &format!("of the shape {expected:?}"),
            )?;
            let problem = |error: Error| Error::Parameter {
                name: "init",
                problem: format!("is invalid at {error}"),
            };
            largest = largest.max(magnitude(&given.clone().into(), LARGEST).map_err(problem)?);
        }
        let (x, weights) = match data.weights() {
            None => (data.x().clone(), vec![1.0; data.rows()]),
            Some(all) => {
                let (rows, weights): (Vec<_>, _) = all
                    .iter()
                    .copied()
                    .enumerate()
                    .filter(|row| row.1 > 0.0)
                    .unzip();
                (data.x().select(&rows), weights)
            }
        };
        check_distinct(&x, rounds.k)?;
        Ok(Self {
            x,
            weights,
            magnitude: largest,
        })
    }
}

/// Fails unless `x` has `k` distinct rows, which its first few usually show.
fn check_distinct(x: &MatrixView<'_>, k: usize) -> Result<()> {
    let mut rows = k;
    loop {
        rows = rows.saturating_mul(4).min(x.len());
        let originals = x.select(&Vec::from_iter(0..rows)).originals();
        let distinct = (0..rows).filter(|&row| originals[row] == row).count();
        if distinct >= k {
            return Ok(());
        }
        if rows == x.len() {
            let points = if distinct == 1 {
                "is only 1 distinct point".into()
            } else {
                format!("are only {distinct} distinct points")
            };
            return Err(Error::Data(format!(
                "k is {k}, but there {points}; lower k"
            )));
        }
    }
}

/// Fails if `data` has weights, which `method` cannot honour.
pub(crate) fn refuse_weights<S: Samples>(data: &Data<'_, S, ()>, method: &str) -> Result<()> {
    match data.weights() {
        Some(_) => Err(Error::Data(format!(
            "{method} takes no weights; repeat rows instead"
        ))),
        None => Ok(()),
    }
}

/// Fails unless saved centres exist and can be measured against.
pub(crate) fn check_centres(centres: &MatrixView<'_>) -> Result<()> {
    Error::check_saved(centres.columns() > 0 && !centres.is_empty(), "a centre")?;
    magnitude(centres, 2.0 * LARGEST).map(drop)
}
