//! k-means.
//!
//! Minimises the inertia Σ wᵢ‖xᵢ − c(xᵢ)‖², where c(x) is the nearest of k centres. Of centres at
//! the same distance, the first is the nearer.

mod bounds;
mod columns;
mod exact;
mod lloyd;
mod mini_batch;
mod model;
mod nearest;
mod sample;
mod seeding;
mod space;
mod sums;
mod swaps;

use wideberth_estimator::{Context, Data, Fit, FitReport, Generator, Result, parameter};
use wideberth_vectors::{Dense, MatrixView};

use crate::training::{Rounds, Training, fit_unlabelled, rounds_options};
use columns::Columns;
pub use model::KMeansModel;
pub use seeding::Init;
pub(crate) use seeding::Lottery;
use seeding::Seeder;
pub(crate) use space::Space;

/// One centre in each row.
pub(crate) type Centres = Dense<'static, f64>;

/// k-means by Lloyd's rounds, or by mini-batches.
///
/// ```
/// use wideberth_cluster::{KMeans, Predict};
///
/// let model = KMeans::new(2).fit(&[[0.0], [1.0], [10.0], [11.0]])?;
/// assert_eq!(model.inertia(), 1.0);
/// assert_eq!(model.predict_one(&[-3.0])?, model.predict_one(&[1.0])?);
/// # Ok::<(), wideberth_cluster::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct KMeans {
    rounds: Rounds,
    batch_size: Option<usize>,
    swaps: bool,
}

/// The outcome of one start.
pub(crate) struct Run {
    pub centres: Centres,
    /// The weight of each cluster.
    pub sizes: Vec<f64>,
    pub labels: Vec<u32>,
    pub report: FitReport,
}

impl KMeans {
    /// Looks for `k` clusters.
    pub fn new(k: usize) -> Self {
        Self {
            rounds: Rounds::new(k, 10, 300, 1e-4),
            batch_size: None,
            swaps: true,
        }
    }

    rounds_options! {
        n_init: "10",
        max_iter: "300",
        /// Stops once a round's squared moves of the centres add up to no more than `tol` times the
        /// columns' mean variance, and gain no more than `tol` times the inertia. Default: 0.0001.
        tol
    }

    /// Whether Lloyd's rounds, as they slow down, may join two crowded clusters and split another
    /// where that lowers the inertia. A fixed start is never swapped. Default: true.
    pub fn swaps(self, swaps: bool) -> Self {
        Self { swaps, ..self }
    }

    /// Moves the centres after each random batch of this many rows, which is faster on very many
    /// rows and a little worse. A round is then as many batches as make up the rows, and the fit
    /// ends once the batches' inertia stops falling.
    pub fn batch_size(self, rows: usize) -> Self {
        Self {
            batch_size: Some(rows),
            ..self
        }
    }

    fit_unlabelled!(MatrixView);
}

impl<'a> Fit<MatrixView<'a>, ()> for KMeans {
    type Model = KMeansModel;

    fn fit_with(
        &self,
        data: &Data<'_, MatrixView<'a>, ()>,
        context: &Context,
    ) -> Result<KMeansModel> {
        if let Some(size) = self.batch_size {
            parameter::count("batch_size", size)?;
        }
        let training = Training::new(data, &self.rounds)?;
        let columns = Columns::used_by(&training.x, self.rounds.init.given());
        let rounds = Rounds {
            init: self.rounds.init.restricted(&columns)?,
            ..self.rounds
        };
        let training = Training {
            x: columns.restrict(&training.x)?,
            ..training
        };
        let space = Space::for_rounds(&training.x, training.magnitude, rounds.k);
        let seeder = Seeder::new(
            &space,
            &training.weights,
            &rounds,
            self.swaps && self.batch_size.is_none(),
        )?;
        let swaps = self.swaps && !rounds.init.is_fixed();

        let best = rounds.best_of(
            context,
            |run: &Run| run.report.objective,
            |random, context| {
                let start = seeder.start(random, context)?;
                match self.batch_size {
                    None => lloyd::run(&space, &training.weights, start, &rounds, swaps, context),
                    Some(size) => mini_batch::run(
                        &space,
                        &training.weights,
                        start,
                        &rounds,
                        size,
                        random,
                        context,
                    ),
                }
            },
        )?;
        KMeansModel::new(columns.expand(best.centres)?, best.sizes, best.report)
    }
}

/// k-means with its default limits, as the start of another method.
pub(crate) struct Starter<'a> {
    seeder: Seeder<'a>,
    space: &'a Space<'a>,
    weights: &'a [f64],
    may_swap: bool,
}

impl<'a> Starter<'a> {
    pub fn new(space: &'a Space<'a>, weights: &'a [f64], rounds: &'a Rounds) -> Result<Self> {
        let seeder = Seeder::new(space, weights, rounds, true)?;
        Ok(Self {
            seeder,
            space,
            weights,
            may_swap: !rounds.init.is_fixed(),
        })
    }

    /// A fixed start as it is, or else the centres of [`start`](Self::start).
    pub fn centres(&self, random: &mut Generator, context: &Context) -> Result<Centres> {
        match self.may_swap {
            true => Ok(self.start(random, context)?.centres),
            false => self.seeder.start(random, context),
        }
    }

    pub fn start(&self, random: &mut Generator, context: &Context) -> Result<Run> {
        let (centres, rounds) = (self.seeder.start(random, context)?, KMeans::new(0).rounds);
        lloyd::run(
            self.space,
            self.weights,
            centres,
            &rounds,
            self.may_swap,
            context,
        )
    }
}
