//! DBSCAN (Ester, Kriegel, Sander and Xu 1996).
//!
//! A *core* point has a weight of at least `min_samples` within `eps`, its own included. Core points
//! within `eps` of each other share a cluster. Any other point joins the nearest core point within
//! `eps`, or else is noise. No point keeps more than a few neighbours, so memory is linear.

use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    Context, Data, Error, Fit, IntoSamples, Predict, Result, Samples, parameter,
};
use wideberth_neighbors::{Dissimilarity, Distance, Index, MatrixIndex, Pairs, Search};
use wideberth_vectors::pages;

use super::{blocks, boxes};
use crate::anchors::{self, with_distance};
use crate::sets::Numbering;
use crate::training::fit_unlabelled;

/// DBSCAN with the distance `D`.
///
/// ```
/// use wideberth_cluster::Dbscan;
///
/// let model = Dbscan::new(1.5).min_samples(2).fit(&[[0.0], [1.0], [5.0], [6.0], [20.0]])?;
/// assert_eq!(model.labels(), [Some(0), Some(0), Some(1), Some(1), None]);
/// # Ok::<(), wideberth_cluster::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Dbscan<D = Distance> {
    eps: f64,
    min_samples: usize,
    metric: D,
}

impl Dbscan {
    /// Points up to `eps` apart are neighbours.
    pub fn new(eps: f64) -> Self {
        Self {
            eps,
            min_samples: 5,
            metric: Distance::Euclidean,
        }
    }
}

impl<D> Dbscan<D> {
    /// Sets the weight that a core point has within `eps`, its own included. Default: 5.
    pub fn min_samples(self, min_samples: usize) -> Self {
        Self {
            min_samples,
            ..self
        }
    }

    /// Measures by a [`Distance`], or by a closure over samples of any type. Default: Euclidean.
    pub fn metric<M>(self, metric: M) -> Dbscan<M> {
        Dbscan {
            eps: self.eps,
            min_samples: self.min_samples,
            metric,
        }
    }

    fit_unlabelled!(D);
}

/// What makes a point a core point.
pub(super) struct Density<'a> {
    pub eps: f64,
    pub min_weight: f64,
    pub weights: Option<&'a [f64]>,
}

impl Density<'_> {
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }
}

/// What the rows are to their neighbours. A row in neither list has no neighbour.
pub(super) struct Roles {
    /// For each core row, a number up to that of the rows, which its connected set shares.
    pub sets: Vec<Option<NonZeroUsize>>,
    /// The rows that are no core points, but perhaps near one.
    pub fringe: Vec<usize>,
}

impl<S: Samples, D: Dissimilarity<S>> Fit<S, ()> for Dbscan<D> {
    type Model = DbscanModel<D::Index>;

    fn fit_with(&self, data: &Data<'_, S, ()>, context: &Context) -> Result<Self::Model> {
        let Self {
            eps, min_samples, ..
        } = *self;
        parameter::positive("eps", eps)?;
        parameter::count("min_samples", min_samples)?;
        // Fractional weights that add up to the minimum must not fall short by rounding.
        let density = Density {
            eps,
            min_weight: min_samples as f64 * (1.0 - 1e-12),
            weights: data.weights(),
        };
        let (labels, core_rows) = label(
            &*self.metric.index(data.x())?.own_pairs(),
            &density,
            context,
        )?;
        let cores = self.metric.index(&data.x().select(&core_rows))?;
        Ok(DbscanModel(Parts {
            eps,
            cores,
            core_rows,
            labels,
        }))
    }
}

/// The cluster of each row, and the core rows.
fn label(
    pairs: &dyn Pairs,
    density: &Density<'_>,
    context: &Context,
) -> Result<(Vec<Option<usize>>, Vec<usize>)> {
    let Roles { sets, fringe } = match pairs.tree() {
        Some(tree) => boxes::roles(tree, density, context)?,
        None => blocks::roles(pairs, density, context)?,
    };
    let mut numbering = Numbering::new(sets.len());
    let mut labels = pages::collect(
        sets.iter()
            .map(|set| set.map(|set| numbering.of(set.get() - 1))),
    );
    let is_core = Vec::from_iter(sets.iter().map(Option::is_some));
    let core_rows = pages::collect((0..sets.len()).filter(|&row| is_core[row]));

    let among = pairs.tree().is_none().then_some(&core_rows[..]);
    let radii = |row: usize| {
        if is_core[row] { density.eps } else { -1.0 }
    };
    let nearest = anchors::nearest(pairs, &fringe, among, (&radii, density.eps), context)?;
    for (row, core) in fringe.into_iter().zip(nearest) {
        labels[row] = core.and_then(|core| labels[core]);
    }
    Ok((labels, core_rows))
}

/// A fitted [`Dbscan`]. It predicts the cluster of the nearest core point within `eps`, and `None`
/// for noise.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(
    try_from = "Parts<I>",
    bound(deserialize = "I: Index + Deserialize<'de>")
)]
pub struct DbscanModel<I = MatrixIndex>(Parts<I>);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Parts<I> {
    eps: f64,
    cores: I,
    core_rows: Vec<usize>,
    labels: Vec<Option<usize>>,
}

impl<I: Index> TryFrom<Parts<I>> for DbscanModel<I> {
    type Error = Error;

    fn try_from(parts: Parts<I>) -> Result<Self> {
        let Parts {
            eps,
            cores,
            core_rows,
            labels,
        } = &parts;
        parameter::positive("eps", *eps)?;
        let labelled = core_rows
            .iter()
            .all(|&row| matches!(labels.get(row), Some(Some(_))));
        Error::check_saved(
            cores.len() == core_rows.len() && labelled && super::are_labels(labels),
            "a cluster for each core point",
        )?;
        Ok(Self(parts))
    }
}

with_distance!(DbscanModel {
    cores,
    eps,
    core_rows,
    labels
});

impl<I> DbscanModel<I> {
    /// The cluster of each training row, or `None` for noise. Clusters are numbered in the order of
    /// their first core rows.
    pub fn labels(&self) -> &[Option<usize>] {
        &self.0.labels
    }

    /// The number of clusters.
    pub fn clusters(&self) -> usize {
        super::count(self.labels())
    }

    /// The training rows that are core points, ascending.
    pub fn core_rows(&self) -> &[usize] {
        &self.0.core_rows
    }

    /// The core points.
    pub fn cores(&self) -> &I {
        &self.0.cores
    }

    /// The distance up to which points are neighbours.
    pub fn eps(&self) -> f64 {
        self.0.eps
    }
}

impl<S: Samples, I: Search<S>> Predict<S> for DbscanModel<I> {
    type Output = Option<usize>;

    fn predict(&self, x: impl IntoSamples<S>) -> Result<Vec<Option<usize>>> {
        let Parts {
            eps,
            cores,
            core_rows,
            labels,
        } = &self.0;
        let nearest = anchors::of_samples(cores, &x.into_samples()?, (&|_| *eps, *eps))?;
        Ok(nearest
            .into_iter()
            .map(|core| labels[core_rows[core?]])
            .collect())
    }
}
