//! Clustering.

mod choice;
mod plots;
mod projection;
mod quality;
mod rounds;
mod summary;

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use wideberth::{
    Task,
    cluster::{
        Covariance, Cut, Dbscan, Distance, Extraction, FuzzyCMeans, GaussianMixture, Hierarchical,
        KMeans, Linkage, Optics,
    },
};

use crate::{
    algorithm::{Algorithm, Axis, Criterion, Family, Parameters, Setup},
    estimator::Estimator,
    failure::{Failure, Result},
};
pub use quality::{judge_clusters, log_likelihoods};
use rounds::Rounds;

pub const FAMILY: Family = Family {
    algorithms: &[
        Algorithm::new::<Clustering<KMeansFlags>>(
            "kmeans",
            "k-means: each row goes to its nearest centre",
        ),
        Algorithm::new::<Clustering<FuzzyFlags>>(
            "fuzzy-cmeans",
            "Fuzzy c-means: graded memberships",
        ),
        Algorithm::new::<Clustering<MixtureFlags>>("gmm", "A mixture of Gaussians"),
        Algorithm::new::<Clustering<HierarchicalFlags>>(
            "hierarchical",
            "Agglomerative clustering: a tree of merges",
        ),
        Algorithm::new::<Clustering<DbscanFlags>>("dbscan", "Clusters of one density, and noise"),
        Algorithm::new::<Clustering<OpticsFlags>>("optics", "Clusters of any density, and noise"),
    ],
    describe: summary::describe,
    review: quality::review,
    plot: plots::plot,
};

/// The flags of one way to cluster.
trait Method: Args {
    const CRITERION: Criterion = choice::SILHOUETTE;

    fn estimator(&self, setup: &Setup<'_>) -> Result<Estimator>;

    fn grid(&self, setup: &Setup<'_>) -> Result<Axis>;
}

#[derive(Args)]
struct Clustering<M: Method> {
    #[command(flatten)]
    method: M,
}

impl<M: Method> Parameters for Clustering<M> {
    fn task(&self) -> Option<Task> {
        Some(Task::Clustering)
    }

    fn is_scaled(&self) -> bool {
        false
    }

    fn estimator(&self, setup: &Setup<'_>) -> Result<Estimator> {
        self.method.estimator(setup)
    }

    fn grid(&self, setup: &Setup<'_>) -> Result<Vec<Axis>> {
        Ok(vec![self.method.grid(setup)?])
    }

    fn criterion(&self) -> Option<Criterion> {
        Some(M::CRITERION)
    }
}

/// Reads one of `all` by its name.
fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    all: [T; N],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.map(name)).map(move |text| {
        all.into_iter()
            .find(|&known| name(known) == text)
            .unwrap_or(all[0])
    })
}

/// The estimator that `$new` makes of k, with the [`Rounds`] of `$flags`.
macro_rules! with_rounds {
    ($new:expr, $flags:expr, $setup:expr, usual_k: $k:literal) => {{
        let (k, init) = $flags.rounds.start($k, $setup)?;
        let estimator = $new(k).init(init).seed($setup.seed);
        Ok(Estimator::unsupervised(given!(
            estimator,
            $flags.rounds,
            n_init,
            max_iter,
            tol
        )))
    }};
}

#[derive(Args)]
struct KMeansFlags {
    #[command(flatten)]
    rounds: Rounds,
    /// Move the centres after each random batch of this many rows
    #[arg(long, value_name = "ROWS")]
    batch_size: Option<usize>,
    /// Never move a centre from a crowded place to a neglected one
    #[arg(long)]
    no_swaps: bool,
}

impl Method for KMeansFlags {
    fn estimator(&self, setup: &Setup<'_>) -> Result<Estimator> {
        let new = |k| given!(KMeans::new(k).swaps(!self.no_swaps), self, batch_size);
        with_rounds!(new, self, setup, usual_k: 8)
    }

    fn grid(&self, setup: &Setup<'_>) -> Result<Axis> {
        self.rounds.counts(2, setup)
    }
}

#[derive(Args)]
struct FuzzyFlags {
    /// The fuzziness, above 1
    #[arg(long, default_value_t = 2.0)]
    m: f64,
    #[command(flatten)]
    rounds: Rounds,
}

impl Method for FuzzyFlags {
    fn estimator(&self, setup: &Setup<'_>) -> Result<Estimator> {
        let new = |k| FuzzyCMeans::new(k).m(self.m);
        with_rounds!(new, self, setup, usual_k: 2)
    }

    fn grid(&self, setup: &Setup<'_>) -> Result<Axis> {
        self.rounds.counts(2, setup)
    }
}

#[derive(Args)]
struct MixtureFlags {
    /// The form of the covariances
    #[arg(long, default_value = "full", value_name = "full|tied|diagonal|spherical", value_parser = covariance)]
    covariance: Covariance,
    /// What is added to each variance [default: a millionth of the column's own]
    #[arg(long)]
    reg_covar: Option<f64>,
    #[command(flatten)]
    rounds: Rounds,
}

fn covariance(text: &str) -> Result<Covariance, &'static str> {
    let name = if text == "diag" { "diagonal" } else { text };
    (Covariance::ALL.into_iter().find(|form| form.name() == name))
        .ok_or("expected full, tied, diagonal or spherical")
}

impl Method for MixtureFlags {
    const CRITERION: Criterion = choice::BIC;

    fn estimator(&self, setup: &Setup<'_>) -> Result<Estimator> {
        let new = |k| given!(GaussianMixture::new(k), self, reg_covar).covariance(self.covariance);
        with_rounds!(new, self, setup, usual_k: 2)
    }

    fn grid(&self, setup: &Setup<'_>) -> Result<Axis> {
        self.rounds.counts(1, setup)
    }
}

#[derive(Args)]
struct Space {
    /// The distance between rows
    #[arg(long, default_value = "euclidean", value_parser = one_of(Distance::ALL, Distance::name))]
    metric: Distance,
}

#[derive(Args)]
struct HierarchicalFlags {
    /// The number of clusters
    #[arg(long, default_value_t = 2)]
    k: usize,
    /// Cut the tree at this height instead
    #[arg(long, conflicts_with = "k")]
    height: Option<f64>,
    /// The distance between clusters
    #[arg(long, default_value = "ward", value_parser = one_of(Linkage::ALL, Linkage::name))]
    linkage: Linkage,
    #[command(flatten)]
    space: Space,
}

impl Method for HierarchicalFlags {
    fn estimator(&self, _: &Setup<'_>) -> Result<Estimator> {
        let cut = self.height.map_or(Cut::Count(self.k), Cut::Height);
        Ok(Estimator::unsupervised(
            Hierarchical::new(self.linkage)
                .cut(cut)
                .metric(self.space.metric),
        ))
    }

    fn grid(&self, setup: &Setup<'_>) -> Result<Axis> {
        match self.height {
            Some(_) => Err(Failure::usage(
                "--height leaves nothing to choose; drop it, or pass --grid height=A,B,…",
            )),
            None => Ok(choice::counts(2, setup)),
        }
    }
}

#[derive(Args)]
struct Density {
    /// The number of rows that make a place dense, the row itself included
    #[arg(long, value_name = "N", default_value_t = 5)]
    min_samples: usize,
    #[command(flatten)]
    space: Space,
}

#[derive(Args)]
struct DbscanFlags {
    /// The distance up to which rows are neighbours
    #[arg(long, default_value_t = 0.5)]
    eps: f64,
    #[command(flatten)]
    density: Density,
}

impl Method for DbscanFlags {
    fn estimator(&self, _: &Setup<'_>) -> Result<Estimator> {
        let Density { min_samples, space } = &self.density;
        Ok(Estimator::unsupervised(
            Dbscan::new(self.eps)
                .min_samples(*min_samples)
                .metric(space.metric),
        ))
    }

    fn grid(&self, setup: &Setup<'_>) -> Result<Axis> {
        choice::radii(self.density.min_samples, self.density.space.metric, setup)
    }
}

#[derive(Args)]
struct OpticsFlags {
    /// Look no farther than this and, without --xi, take the clusters below this reachability
    #[arg(long)]
    eps: Option<f64>,
    /// Look no farther than this, whatever --eps is
    #[arg(long)]
    max_eps: Option<f64>,
    /// Take the clusters between slopes this steep [default: 0.05, unless --eps is given]
    #[arg(long)]
    xi: Option<f64>,
    /// The fewest rows in such a cluster [default: --min-samples]
    #[arg(long, value_name = "N")]
    min_cluster_size: Option<usize>,
    #[command(flatten)]
    density: Density,
}

impl Method for OpticsFlags {
    fn estimator(&self, _: &Setup<'_>) -> Result<Estimator> {
        let Self {
            eps,
            max_eps,
            xi,
            min_cluster_size,
            ..
        } = *self;
        let extraction = match (eps, xi, min_cluster_size) {
            (Some(eps), None, None) => Extraction::Eps(eps),
            _ => Extraction::Xi {
                xi: xi.unwrap_or(Extraction::XI),
                min_cluster_size,
            },
        };
        let optics =
            Optics::new(self.density.min_samples).max_eps(max_eps.or(eps).unwrap_or(f64::INFINITY));
        Ok(Estimator::unsupervised(
            optics
                .extraction(extraction)
                .metric(self.density.space.metric),
        ))
    }

    fn grid(&self, _: &Setup<'_>) -> Result<Axis> {
        Ok(match (self.eps, self.xi, self.min_cluster_size) {
            (Some(_), None, None) => Axis::new("min-samples", [3, 5, 10, 20, 40]),
            _ => Axis::new("xi", [0.01, 0.02, 0.05, 0.1, 0.2, 0.3]),
        })
    }
}
