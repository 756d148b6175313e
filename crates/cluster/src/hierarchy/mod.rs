//! Agglomerative clustering: merges the two closest clusters until one is left.

mod dendrogram;
mod group;
mod matrix;
mod reciprocal;

use std::fmt;

use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    Context, Data, Error, Fit, Fold, IntoSamples, Predict, Result, Samples, Trial,
};
use wideberth_neighbors::{Dissimilarity, Distance, Index, MatrixIndex, Pairs, Search};

use crate::anchors::{self, with_distance};
use crate::training::{fit_unlabelled, refuse_weights};
use crate::walk::Walk;
use dendrogram::Link;
pub use dendrogram::{Cut, Dendrogram, Merge};
use group::Group;

/// Up to this many rows, a matrix of distances is faster than rounds of searches...
const FEW: usize = 2048;
/// ...unless a tree helps those.
const FEW_FOR_A_TREE: usize = 400;

/// The distance between two clusters A and B.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Linkage {
    /// That of their closest points. It needs linear memory.
    Single,
    /// That of their farthest points.
    Complete,
    /// The mean over all pairs of their points.
    Average,
    /// The mean of the distances to the two halves of the later one, whatever their sizes.
    Weighted,
    /// That of their means, times √(2|A||B| / (|A| + |B|)). It needs linear memory.
    #[default]
    Ward,
    /// That of their means.
    Centroid,
    /// That of their midpoints, each of which lies halfway between those of its two halves.
    Median,
}

impl Linkage {
    /// Every linkage.
    pub const ALL: [Self; 7] = [
        Self::Single,
        Self::Complete,
        Self::Average,
        Self::Weighted,
        Self::Ward,
        Self::Centroid,
        Self::Median,
    ];

    /// The name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Single => "single",
            Self::Complete => "complete",
            Self::Average => "average",
            Self::Weighted => "weighted",
            Self::Ward => "ward",
            Self::Centroid => "centroid",
            Self::Median => "median",
        }
    }

    /// Whether a merge can be lower than an earlier one.
    fn can_invert(self) -> bool {
        matches!(self, Self::Centroid | Self::Median)
    }

    fn dendrogram(self, pairs: &dyn Pairs, context: &Context) -> Result<Dendrogram> {
        let mut links = Vec::new();
        let rows = pairs.points();
        let is_few = || rows <= FEW_FOR_A_TREE || rows <= FEW && pairs.tree().is_none();
        match (self, pairs.euclidean_points()) {
            (Self::Single, _) => links = spanning_tree(pairs, context)?,
            (Self::Ward, Some(points)) if !is_few() => {
                drop(reciprocal::merge(self, points, pairs, &mut links, context)?)
            }
            (Self::Ward | Self::Centroid | Self::Median, None) => {
                let problem = format!(
                    "{self} needs Euclidean distances; use average, complete, weighted or single"
                );
                return Err(Error::Parameter {
                    name: "linkage",
                    problem,
                });
            }
            (_, points) => {
                matrix::check_memory(self, pairs.points())?;
                // Where a tree finds neighbours cheaply, most merges need no matrix.
                let groups = match points
                    .filter(|_| !self.can_invert() && !is_few() && pairs.tree().is_some())
                {
                    Some(points) => reciprocal::merge(self, points, pairs, &mut links, context)?,
                    None => (0..pairs.points()).map(|row| Group::of(row, 1.0)).collect(),
                };
                matrix::merge(self, &groups, pairs, &mut links, context)?;
            }
        }
        if !self.can_invert() {
            links.sort_by(|a, b| a.height.total_cmp(&b.height));
        }
        Dendrogram::from_links(&links)
    }
}

impl fmt::Display for Linkage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// Single linkage merges along the edges of a minimum spanning tree.
fn spanning_tree(pairs: &dyn Pairs, context: &Context) -> Result<Vec<Link>> {
    let walk = Walk::new(pairs, 1, f64::INFINITY, context)?;
    let edge = |&row: &usize| {
        Some(Link {
            rows: [walk.predecessors[row]?, row],
            height: walk.reachability[row],
        })
    };
    Ok(walk.order.iter().filter_map(edge).collect())
}

/// Hierarchical clustering with the distance `D`.
///
/// ```
/// use wideberth_cluster::{Cut, Hierarchical, Linkage};
///
/// let model = Hierarchical::new(Linkage::Average).fit(&[[0.0], [1.0], [5.0], [7.0]])?;
/// assert_eq!(model.labels(), [0, 0, 1, 1]);
/// assert_eq!(model.dendrogram().merges()[2].height, 5.5);
/// assert_eq!(model.dendrogram().cut(Cut::Height(1.5))?, [0, 0, 1, 2]);
/// # Ok::<(), wideberth_cluster::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Hierarchical<D = Distance> {
    linkage: Linkage,
    cut: Cut,
    metric: D,
}

impl Default for Hierarchical {
    fn default() -> Self {
        Self::new(Linkage::default())
    }
}

impl Hierarchical {
    /// Merges by `linkage`.
    pub fn new(linkage: Linkage) -> Self {
        Self {
            linkage,
            cut: Cut::Count(2),
            metric: Distance::Euclidean,
        }
    }
}

impl<D> Hierarchical<D> {
    /// Sets where the tree is cut into clusters. Default: into two.
    pub fn cut(self, cut: Cut) -> Self {
        Self { cut, ..self }
    }

    /// Measures by a [`Distance`], or by a closure over samples of any type. Default: Euclidean,
    /// which Ward, centroid and median linkage need.
    pub fn metric<M>(self, metric: M) -> Hierarchical<M> {
        Hierarchical {
            linkage: self.linkage,
            cut: self.cut,
            metric,
        }
    }

    fit_unlabelled!(D);

    /// The model before any cut.
    fn grow<S: Samples>(
        &self,
        data: &Data<'_, S, ()>,
        context: &Context,
    ) -> Result<HierarchicalModel<D::Index>>
    where
        D: Dissimilarity<S>,
    {
        refuse_weights(data, "hierarchical clustering")?;
        context.check()?;
        let (points, linkage) = (self.metric.index(data.x())?, self.linkage);
        let dendrogram = linkage.dendrogram(&*points.own_pairs(), context)?;
        Ok(HierarchicalModel(Parts {
            points,
            linkage,
            dendrogram,
            labels: vec![0; data.rows()],
        }))
    }
}

impl<S: Samples, D: Dissimilarity<S>> Fit<S, ()> for Hierarchical<D> {
    type Model = HierarchicalModel<D::Index>;

    fn fit_with(&self, data: &Data<'_, S, ()>, context: &Context) -> Result<Self::Model> {
        self.cut.validate(data.rows())?;
        self.grow(data, context)?.cut(self.cut)
    }

    /// Candidates that differ only in their cuts share a tree.
    fn fit_candidates(
        candidates: &[Self],
        data: &Data<'_, S, ()>,
        folds: &[Fold],
        context: &Context,
        visit: &(dyn Fn(Trial<Self::Model>) -> Result<()> + Sync),
    ) -> Result<()> {
        let mut waiting = Vec::from_iter(0..candidates.len());
        while let Some(&first) = waiting.first() {
            let Self {
                linkage, metric, ..
            } = &candidates[first];
            let is_alike = |at: &mut usize| {
                *at == first
                    || candidates[*at].linkage == *linkage && candidates[*at].metric.is_same(metric)
            };
            let alike = Vec::from_iter(waiting.extract_if(.., is_alike));
            for (fold, Fold { train, .. }) in folds.iter().enumerate() {
                let whole = data
                    .select(train)
                    .and_then(|rows| candidates[first].grow(&rows, context));
                context.check()?;
                for &candidate in &alike {
                    let model = whole
                        .clone()
                        .and_then(|whole| whole.cut(candidates[candidate].cut));
                    visit(Trial {
                        candidate,
                        fold,
                        model,
                    })?;
                }
            }
        }
        Ok(())
    }
}

/// A fitted [`Hierarchical`]. It predicts the cluster of the nearest training point.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(
    try_from = "Parts<I>",
    bound(deserialize = "I: Index + Deserialize<'de>")
)]
pub struct HierarchicalModel<I = MatrixIndex>(Parts<I>);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Parts<I> {
    points: I,
    linkage: Linkage,
    dendrogram: Dendrogram,
    labels: Vec<usize>,
}

impl<I: Index> TryFrom<Parts<I>> for HierarchicalModel<I> {
    type Error = Error;

    fn try_from(parts: Parts<I>) -> Result<Self> {
        let Parts {
            points,
            dendrogram,
            labels,
            ..
        } = &parts;
        let rows = dendrogram.rows();
        let complete = points.len() == rows
            && labels.len() == rows
            && labels.iter().all(|&label| label < rows);
        Error::check_saved(complete, "a point and a label for each leaf")?;
        Ok(Self(parts))
    }
}

with_distance!(HierarchicalModel {
    points,
    linkage,
    dendrogram,
    labels
});

impl<I> HierarchicalModel<I> {
    /// The same tree, cut elsewhere.
    pub fn cut(self, cut: Cut) -> Result<Self> {
        Ok(Self(Parts {
            labels: self.dendrogram().cut(cut)?,
            ..self.0
        }))
    }

    /// The cluster of each training row. Clusters are numbered in the order of their first rows.
    pub fn labels(&self) -> &[usize] {
        &self.0.labels
    }

    /// The number of clusters.
    pub fn clusters(&self) -> usize {
        self.labels().iter().max().map_or(0, |last| last + 1)
    }

    /// All the merges.
    pub fn dendrogram(&self) -> &Dendrogram {
        &self.0.dendrogram
    }

    /// The linkage that made them.
    pub fn linkage(&self) -> Linkage {
        self.0.linkage
    }

    /// The training points.
    pub fn points(&self) -> &I {
        &self.0.points
    }
}

impl<S: Samples, I: Search<S>> Predict<S> for HierarchicalModel<I> {
    type Output = usize;

    fn predict(&self, x: impl IntoSamples<S>) -> Result<Vec<usize>> {
        let nearest = anchors::of_samples(
            self.points(),
            &x.into_samples()?,
            (&|_| f64::INFINITY, f64::INFINITY),
        )?;
        Ok(nearest
            .into_iter()
            .flatten()
            .map(|row| self.labels()[row])
            .collect())
    }
}
