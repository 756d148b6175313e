//! Ward's linkage in linear memory, by rounds of reciprocal nearest neighbours.
//!
//! A merged cluster is never nearer to a third than both of its halves were. So two clusters that
//! are each other's nearest will merge whatever else happens, all such pairs can merge at once, and a
//! cluster's nearest stays its nearest until that one merges. Each round indexes the clusters' means
//! and searches for those that have lost theirs.

use rayon::prelude::*;
use wideberth_estimator::{Context, Result, Samples};
use wideberth_neighbors::{Distance, MatrixIndex, Neighbor, Search, Sink};
use wideberth_vectors::{Csr, Dense, Matrix, MatrixView, Row, Rows, with_rows};

use super::Link;
use crate::training::typical_row;

/// Fewer searches than this do not repay building a tree.
const FEW: usize = 24;

#[derive(Clone, Copy)]
struct Cluster {
    /// One of its rows.
    row: usize,
    size: f64,
    /// The position of the nearest cluster, with Ward's distance.
    nearest: Option<Neighbor>,
}

/// Ward's distance over that of the means.
fn factor(a: f64, b: f64) -> f64 {
    (2.0 * a * b / (a + b)).sqrt()
}

pub(super) fn links(points: &MatrixView<'_>, context: &Context) -> Result<Vec<Link>> {
    let (mut links, mut sizes) = (Vec::new(), vec![0.0; points.len()]);
    for (row, original) in points.originals().into_iter().enumerate() {
        sizes[original] += 1.0;
        if original != row {
            links.push(Link {
                rows: [original, row],
                height: 0.0,
            });
        }
    }
    let rows: Vec<_> = (0..points.len()).filter(|&row| sizes[row] > 0.0).collect();
    let mut clusters: Vec<_> = rows
        .iter()
        .map(|&row| Cluster {
            row,
            size: sizes[row],
            nearest: None,
        })
        .collect();
    let mut means = centred(&points.select(&rows))?;

    let mut budget = clusters.len();
    while clusters.len() > 1 {
        context.report("merges", links.len() as f64 / points.len() as f64);
        find_nearest(&mut clusters, &means, budget, context)?;
        let partners = pair_up(&clusters, &mut links);
        means = merged_means(&means, &clusters, &partners)?;
        let before = clusters.len();
        clusters = merged_clusters(&clusters, &partners);
        budget = 8 * (before - clusters.len()).max(1);
    }
    Ok(links)
}

/// A copy in double precision, with a row from the middle of the data as its origin if it is dense,
/// so that means keep their digits.
fn centred(points: &MatrixView<'_>) -> Result<Matrix> {
    if points.is_sparse() && points.len() * points.columns() > 4 * points.stored_values() {
        return Ok(points.to_sparse::<f64>()?.into());
    }
    let origin = typical_row(points);
    let mut values = points.to_dense::<f64>().as_flat().into_owned();
    values
        .iter_mut()
        .zip(origin.iter().cycle())
        .for_each(|(value, origin)| *value -= origin);
    Ok(Dense::new(points.len(), points.columns(), values)?.into())
}

/// Finds the nearest cluster by Ward's distance among clusters no smaller than some size.
struct Closest<'a> {
    clusters: &'a [Cluster],
    own: usize,
    least_factor: f64,
    best: Neighbor,
}

impl Closest<'_> {
    fn rated(&self, row: usize, distance: f64) -> Option<Neighbor> {
        let distance = distance * factor(self.clusters[self.own].size, self.clusters[row].size);
        Some(Neighbor { row, distance })
            .filter(|rated| row != self.own && rated.precedes(self.best))
    }
}

impl Sink for Closest<'_> {
    fn reach(&self) -> Neighbor {
        Neighbor::at(self.best.distance / self.least_factor * (1.0 + 4.0 * f64::EPSILON))
    }

    fn wants(&self, row: usize, at_least: f64) -> bool {
        self.rated(row, at_least).is_some()
    }

    fn take(&mut self, Neighbor { row, distance }: Neighbor) {
        self.best = self.rated(row, distance).unwrap_or(self.best);
    }
}

/// Searches for the clusters that another is waiting on, which ensures progress, and for `budget`
/// more. Without a budget, a hub that is everyone's nearest would cost all searches at every merge.
fn find_nearest(
    clusters: &mut [Cluster],
    means: &Matrix,
    budget: usize,
    context: &Context,
) -> Result<()> {
    let mut awaited = vec![false; clusters.len()];
    clusters
        .iter()
        .filter_map(|cluster| cluster.nearest)
        .for_each(|nearest| awaited[nearest.row] = true);
    let (mut queries, others): (Vec<_>, Vec<_>) = (0..clusters.len())
        .filter(|&at| clusters[at].nearest.is_none())
        .partition(|&at| awaited[at]);
    queries.extend(others.into_iter().take(budget));

    let index = MatrixIndex::new(means.clone(), Distance::Euclidean)?;
    let pairs = index.own_pairs();
    // Among clusters of similar size, the distance of the means bounds Ward's tightly.
    let mut classes = vec![
        Vec::new();
        if queries.len() >= FEW && pairs.tree().is_some() {
            0
        } else {
            32
        }
    ];
    for (at, cluster) in clusters.iter().enumerate() {
        if let Some(class) = classes.get_mut((cluster.size as usize).ilog2().div_ceil(2) as usize) {
            class.push(at);
        }
    }
    let mut groups: Vec<_> = classes
        .iter()
        .filter(|class| !class.is_empty())
        .map(|class| Some(&class[..]))
        .collect();
    if groups.is_empty() {
        groups.push(None);
    }
    let mut best = vec![Neighbor::at(f64::INFINITY); queries.len()];
    for among in groups {
        let smallest = match among {
            Some(among) => among
                .iter()
                .map(|&at| clusters[at].size)
                .fold(f64::MAX, f64::min),
            None => clusters
                .iter()
                .map(|cluster| cluster.size)
                .fold(f64::MAX, f64::min),
        };
        let start = |at: usize| Closest {
            clusters,
            own: queries[at],
            least_factor: factor(clusters[queries[at]].size, smallest),
            best: best[at],
        };
        best = pairs.search(&queries, among, context, start, |_, sink| sink.best)?;
    }
    queries
        .into_iter()
        .zip(best)
        .for_each(|(at, best)| clusters[at].nearest = Some(best));
    Ok(())
}

/// The position of the cluster that each merges with: its own if none.
///
/// A pair merges if neither has anything nearer, which unlike reciprocity lets ties merge in bulk.
/// Along a chain of nearest clusters the distance cannot fall forever, so there is such a pair.
fn pair_up(clusters: &[Cluster], links: &mut Vec<Link>) -> Vec<usize> {
    let mut partners: Vec<_> = (0..clusters.len()).collect();
    for (a, cluster) in clusters.iter().enumerate() {
        if let Some(Neighbor { row: b, distance }) = cluster.nearest
            && clusters[b]
                .nearest
                .is_some_and(|other| other.distance >= distance)
            && (partners[a], partners[b]) == (a, b)
        {
            partners.swap(a, b);
            links.push(Link {
                rows: [cluster.row, clusters[b].row],
                height: distance,
            });
        }
    }
    partners
}

/// Each cluster that remains, as the positions of its two halves; the same twice if it is unchanged.
fn survivors(partners: &[usize]) -> impl Iterator<Item = (usize, usize)> {
    partners.iter().copied().enumerate().filter(|(a, b)| a <= b)
}

fn merged_clusters(clusters: &[Cluster], partners: &[usize]) -> Vec<Cluster> {
    let mut positions = vec![None; clusters.len()];
    for (position, (a, b)) in survivors(partners).enumerate() {
        positions[a] = (a == b).then_some(position);
    }
    let merged = |(a, b): (usize, usize)| {
        let Cluster { row, size, nearest } = clusters[a];
        if a != b {
            return Cluster {
                row,
                size: size + clusters[b].size,
                nearest: None,
            };
        }
        Cluster {
            row,
            size,
            nearest: nearest.and_then(|nearest| {
                Some(Neighbor {
                    row: positions[nearest.row]?,
                    ..nearest
                })
            }),
        }
    };
    survivors(partners).map(merged).collect()
}

fn merged_means(means: &Matrix, clusters: &[Cluster], partners: &[usize]) -> Result<Matrix> {
    let share = |a: usize, b: usize| clusters[b].size / (clusters[a].size + clusters[b].size);
    let (survivors, columns) = (Vec::from_iter(survivors(partners)), means.columns());
    if let MatrixView::DenseF64(means) = means {
        let mut values = wideberth_vectors::pages::zeros(survivors.len() * columns);
        let rows = values
            .par_chunks_mut(columns)
            .zip(&survivors)
            .with_min_len((1 << 16) / columns);
        rows.for_each(|(mean, &(a, b))| {
            let share = share(a, b);
            for ((mean, a), b) in mean.iter_mut().zip(&means[a]).zip(&means[b]) {
                *mean = a + share * (b - a);
            }
        });
        return Ok(Dense::new(survivors.len(), columns, values)?.into());
    }
    let mean = |&(a, b): &(usize, usize)| {
        with_rows!(means, means => {
            let (first, second) = (means.row(a), means.row(b));
            let mut entries: Vec<_> = first.entries().collect();
            if a != b {
                entries.extend(second.entries());
                entries.sort_by_key(|entry| entry.0);
                entries.dedup_by_key(|entry| entry.0);
                for (column, value) in &mut entries {
                    *value = first.value(*column) + share(a, b) * (second.value(*column) - first.value(*column));
                }
            }
            entries
        })
    };
    Ok(Csr::from_entries(columns, survivors.iter().map(mean))?.into())
}
