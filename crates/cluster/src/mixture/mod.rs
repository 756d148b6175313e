//! Gaussian mixtures by expectation-maximisation (Dempster, Laird and Rubin 1977).
//!
//! Maximises Σᵢ wᵢ ln Σₖ πₖ N(xᵢ | μₖ, Σₖ). In turn, each row is shared among the components by its
//! posterior probabilities, the *responsibilities*, and each component takes the weight, mean and
//! covariance of its shares. The first shares are the clusters of k-means.

mod density;
mod model;
mod moments;

use std::fmt;

use serde::{Deserialize, Serialize};
use wideberth_estimator::{Context, Data, Fit, FitReport, Result, parameter};
use wideberth_vectors::MatrixView;

use crate::kmeans::{Centres, Run, Space, Starter};
use crate::memory;
use crate::panels::Panels;
use crate::training::{Rounds, Training, fit_unlabelled, rounds_options};
use density::Density;
pub use model::GaussianMixtureModel;
use moments::{Floor, Shares};

/// The form of the components' covariances.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Covariance {
    /// A matrix for each component.
    #[default]
    Full,
    /// One matrix for all.
    Tied,
    /// A variance for each component and column.
    Diagonal,
    /// A variance for each component.
    Spherical,
}

impl Covariance {
    /// Every form.
    pub const ALL: [Self; 4] = [Self::Full, Self::Tied, Self::Diagonal, Self::Spherical];

    /// The name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Full => "full",
            Self::Tied => "tied",
            Self::Diagonal => "diagonal",
            Self::Spherical => "spherical",
        }
    }

    /// The number of covariances, and of the values in each.
    fn shape(self, k: usize, columns: usize) -> [usize; 2] {
        match self {
            Self::Full => [k, columns.saturating_mul(columns)],
            Self::Tied => [1, columns.saturating_mul(columns)],
            Self::Diagonal => [k, columns],
            Self::Spherical => [k, 1],
        }
    }
}

impl fmt::Display for Covariance {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// The parameters of a mixture.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Components {
    form: Covariance,
    weights: Vec<f64>,
    means: Centres,
    /// One in each row.
    covariances: Centres,
}

/// A mixture of Gaussians.
///
/// ```
/// use wideberth_cluster::GaussianMixture;
///
/// let model = GaussianMixture::new(1).fit(&[[10_000.0_f32], [10_001.0], [10_002.0]])?;
/// assert!((model.covariance(0)[0][0] - 2.0 / 3.0).abs() < 1e-6);
/// # Ok::<(), wideberth_cluster::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct GaussianMixture {
    rounds: Rounds,
    covariance: Covariance,
    reg_covar: Option<f64>,
}

impl GaussianMixture {
    /// Looks for `k` components.
    pub fn new(k: usize) -> Self {
        Self {
            rounds: Rounds::new(k, 1, 100, 1e-3),
            covariance: Covariance::Full,
            reg_covar: None,
        }
    }

    /// Sets the form of the covariances. Default: full.
    pub fn covariance(self, covariance: Covariance) -> Self {
        Self { covariance, ..self }
    }

    /// Adds this to every variance, so that no component collapses. By default each column gets a
    /// millionth of its variance within the starting clusters, which suits any units.
    pub fn reg_covar(self, reg_covar: f64) -> Self {
        Self {
            reg_covar: Some(reg_covar),
            ..self
        }
    }

    rounds_options! {
        n_init: "1",
        max_iter: "100",
        /// Stops once a round changes the mean log-likelihood by no more than this. Default: 0.001.
        tol
    }

    fit_unlabelled!(MatrixView);

    fn run(
        &self,
        training: &Training<'_>,
        panels: &Panels,
        start: &Run,
        context: &Context,
    ) -> Result<(Components, FitReport)> {
        let centres = panels.shifted(&start.centres, -1.0)?;
        let mut shares = Shares::of_partition(training, panels, &start.labels, &centres, context)?;
        let floor = match self.reg_covar {
            Some(added) => Floor::absolute(added, panels.origin.len()),
            None => Floor::relative(&mut shares, &centres, context)?,
        };
        let (mut round, mut previous) = (0, f64::MIN);
        loop {
            let components = shares.maximise(self.covariance, &floor, context)?;
            let likelihood = shares.expect(&Density::new(&components)?, context)?;
            let gap = (likelihood - previous).abs();
            if self.rounds.is_over(round, gap, context)? {
                let means = panels.shifted(&components.means, 1.0)?;
                return Ok((
                    Components {
                        means,
                        ..components
                    },
                    self.rounds.report(round, likelihood, gap)?,
                ));
            }
            (round, previous) = (round + 1, likelihood);
        }
    }
}

impl<'a> Fit<MatrixView<'a>, ()> for GaussianMixture {
    type Model = GaussianMixtureModel;

    fn fit_with(
        &self,
        data: &Data<'_, MatrixView<'a>, ()>,
        context: &Context,
    ) -> Result<GaussianMixtureModel> {
        parameter::non_negative("reg_covar", self.reg_covar.unwrap_or(0.0))?;
        let first_column = data.x().columns() - data.x().features();
        let mut rounds = self.rounds.clone();
        if let crate::Init::Given(centres) = &mut rounds.init {
            *centres = from_column(&centres.clone().into(), first_column)?.to_dense();
        }
        let data = data.with_samples(from_column(data.x(), first_column)?)?;
        let training = Training::new(&data, &rounds)?;
        let panels = Panels::new(&training, "a Gaussian mixture")?;
        let [count, size] = self.covariance.shape(self.rounds.k, panels.origin.len());
        let values =
            4.0 * count as f64 * size as f64 + self.rounds.k as f64 * training.weights.len() as f64;
        memory::check(
            values,
            "the covariances and responsibilities",
            "lower k or use diagonal covariances",
        )?;

        let space = Space::for_rounds(&training.x, training.magnitude, self.rounds.k);
        let starter = Starter::new(&space, &training.weights, &rounds)?;
        let loss = |(_, report): &(Components, FitReport)| -report.objective;
        let (components, report) = self.rounds.best_of(context, loss, |random, context| {
            self.run(
                &training,
                &panels,
                &starter.start(random, context)?,
                context,
            )
        })?;
        GaussianMixtureModel::new(
            components,
            first_column,
            training.weights.iter().sum(),
            report,
        )
    }
}

/// `x` without the columns before `first`. The empty column of data that is numbered from 1 would
/// otherwise count in the likelihood.
fn from_column<'a>(x: &MatrixView<'a>, first: usize) -> Result<MatrixView<'a>> {
    if first == 0 {
        return Ok(x.clone());
    }
    x.check_finite()?;
    Ok(x.without_first_columns(first)?)
}
