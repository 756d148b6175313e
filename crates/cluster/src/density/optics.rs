//! OPTICS (Ankerst, Breunig, Kriegel and Sander 1999): an order of the points in which clusters of
//! every density show as valleys of reachability.

use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    Context, Data, Error, Fit, IntoSamples, Predict, Result, Samples, parameter,
};
use wideberth_neighbors::{Dissimilarity, Distance, Index, MatrixIndex, Search};

use super::{Extraction, Reachability};
use crate::anchors::{self, with_distance};
use crate::training::{fit_unlabelled, refuse_weights};
use crate::walk::Walk;

/// OPTICS with the distance `D`. Of points equally easy to reach, the lowest row comes first.
///
/// It always goes on to the point that a visited one, p, reaches at the least max(core(p), distance).
///
/// ```
/// use wideberth_cluster::Optics;
///
/// let model = Optics::new(2).fit(&[[0.0], [1.0], [9.0], [11.0]])?;
/// assert_eq!(model.reachability().distances()[1..], [1.0, 8.0, 2.0]);
/// # Ok::<(), wideberth_cluster::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Optics<D = Distance> {
    min_samples: usize,
    max_eps: f64,
    extraction: Extraction,
    metric: D,
}

impl Default for Optics {
    fn default() -> Self {
        Self::new(5)
    }
}

impl Optics {
    /// A point's density is judged by its `min_samples` nearest points, itself included.
    pub fn new(min_samples: usize) -> Self {
        Self {
            min_samples,
            max_eps: f64::INFINITY,
            extraction: Extraction::default(),
            metric: Distance::Euclidean,
        }
    }
}

impl<D> Optics<D> {
    /// Looks no farther than this from any point, which saves time. Default: no limit.
    pub fn max_eps(self, max_eps: f64) -> Self {
        Self { max_eps, ..self }
    }

    /// Sets how clusters are read from the reachability. Default: by steepness, with ξ = 0.05.
    pub fn extraction(self, extraction: Extraction) -> Self {
        Self { extraction, ..self }
    }

    /// Measures by a [`Distance`], or by a closure over samples of any type. Default: Euclidean.
    pub fn metric<M>(self, metric: M) -> Optics<M> {
        let Self {
            min_samples,
            max_eps,
            extraction,
            ..
        } = self;
        Optics {
            min_samples,
            max_eps,
            extraction,
            metric,
        }
    }

    fit_unlabelled!(D);
}

impl<S: Samples, D: Dissimilarity<S>> Fit<S, ()> for Optics<D> {
    type Model = OpticsModel<D::Index>;

    fn fit_with(&self, data: &Data<'_, S, ()>, context: &Context) -> Result<Self::Model> {
        let Self {
            min_samples,
            max_eps,
            extraction,
            ..
        } = *self;
        parameter::require("min_samples", min_samples, min_samples > 1, "at least 2")?;
        extraction.validate(max_eps)?;
        parameter::require("max_eps", max_eps, max_eps > 0.0, "positive")?;
        refuse_weights(data, "OPTICS")?;
        let points = self.metric.index(data.x())?;
        let walk = Walk::new(&*points.own_pairs(), min_samples, max_eps, context)?;
        OpticsModel::new(
            points,
            Reachability::new(walk, min_samples, max_eps),
            extraction,
        )
    }
}

/// A fitted [`Optics`].
///
/// Each cluster has a radius: eps or, by steepness, the greatest reachability within it. A new point
/// joins the nearest clustered point that is within its cluster's radius and is a core point at that
/// radius. Without one, it is noise: `None`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(
    try_from = "Parts<I>",
    bound(deserialize = "I: Index + Deserialize<'de>")
)]
pub struct OpticsModel<I = MatrixIndex>(Parts<I>);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Parts<I> {
    points: I,
    reachability: Reachability,
    labels: Vec<Option<usize>>,
    radii: Vec<f64>,
}

impl<I: Index> TryFrom<Parts<I>> for OpticsModel<I> {
    type Error = Error;

    fn try_from(parts: Parts<I>) -> Result<Self> {
        let Parts {
            points,
            reachability,
            labels,
            radii,
        } = &parts;
        Error::check_saved(
            [reachability.ordering().len(), labels.len()] == [points.len(); 2],
            "a label for each point",
        )?;
        Error::check_saved(
            super::are_labels(labels) && super::count(labels) == radii.len(),
            "a radius for each cluster",
        )?;
        radii
            .iter()
            .try_for_each(|&radius| parameter::non_negative("radius", radius))?;
        Ok(Self(parts))
    }
}

with_distance!(OpticsModel {
    points,
    reachability,
    labels,
    radii
});

impl<I> OpticsModel<I> {
    fn new(points: I, reachability: Reachability, extraction: Extraction) -> Result<Self> {
        let (labels, radii) = reachability.extract(extraction)?;
        Ok(Self(Parts {
            points,
            reachability,
            labels,
            radii,
        }))
    }

    /// The same order, with its clusters read in another way. No distance is measured again.
    pub fn extract(self, extraction: Extraction) -> Result<Self> {
        Self::new(self.0.points, self.0.reachability, extraction)
    }

    /// The cluster of each training row, or `None` for noise.
    pub fn labels(&self) -> &[Option<usize>] {
        &self.0.labels
    }

    /// The number of clusters.
    pub fn clusters(&self) -> usize {
        self.0.radii.len()
    }

    /// The order of the training rows, and how each was reached.
    pub fn reachability(&self) -> &Reachability {
        &self.0.reachability
    }

    /// The training points.
    pub fn points(&self) -> &I {
        &self.0.points
    }
}

impl<S: Samples, I: Search<S>> Predict<S> for OpticsModel<I> {
    type Output = Option<usize>;

    fn predict(&self, x: impl IntoSamples<S>) -> Result<Vec<Option<usize>>> {
        let Parts {
            points,
            reachability,
            labels,
            radii,
        } = &self.0;
        let radius = |row: usize| {
            let radius = labels[row].map(|cluster| radii[cluster]);
            radius
                .filter(|&radius| reachability.core_distances()[row] <= radius)
                .unwrap_or(-1.0)
        };
        let longest = radii.iter().copied().fold(-1.0, f64::max);
        let nearest = anchors::of_samples(points, &x.into_samples()?, (&radius, longest))?;
        Ok(nearest.into_iter().map(|row| labels[row?]).collect())
    }
}
