//! Merging in linear memory, by rounds of reciprocal nearest neighbours.
//!
//! With Ward's, complete, average and weighted linkage, a merged cluster is never nearer to a third
//! than both of its halves were. So two clusters that are each other's nearest will merge whatever
//! else happens, all such pairs can merge at once, and a cluster's nearest stays its nearest until
//! that one merges. Each round indexes the clusters' means and searches for those that have lost
//! theirs. The distance of the means gives Ward's, and is a lower bound on the other three.

use rayon::prelude::*;
use wideberth_estimator::{Context, Result, Samples};
use wideberth_neighbors::{Distance, MatrixIndex, Neighbor, Pairs, Search, Sink};
use wideberth_vectors::{Csr, Dense, Matrix, MatrixView, Row, Rows, pages, with_rows};

use super::{Group, Link, Linkage};

/// Fewer searches than this do not repay building a tree.
const FEW: usize = 24;
/// The other linkages measure all pairs of two clusters' rows. They go on in a matrix once the
/// clusters have this many rows on average, or a round merges less than one cluster in this many.
const HANDOVER: usize = 8;

/// The clusters so far.
struct Forest<'a> {
    linkage: Linkage,
    rows: &'a dyn Pairs,
    groups: Vec<Group>,
    means: Matrix,
    /// For each cluster, the position of the nearest with its distance, if that is known.
    nearest: Vec<Option<Neighbor>>,
}

/// Adds merges of the `points`, whose distances `rows` gives, to `links`. It returns the clusters
/// that are left: only one with Ward's linkage.
pub(super) fn merge(
    linkage: Linkage,
    points: &MatrixView<'_>,
    rows: &dyn Pairs,
    links: &mut Vec<Link>,
    context: &Context,
) -> Result<Vec<Group>> {
    let mut sizes = vec![0.0; points.len()];
    for (row, original) in points.originals().into_iter().enumerate() {
        sizes[original] += 1.0;
        if original != row {
            links.push(Link {
                rows: [original, row],
                height: 0.0,
            });
        }
    }
    let distinct: Vec<_> = (0..points.len()).filter(|&row| sizes[row] > 0.0).collect();
    let mut forest = Forest {
        linkage,
        rows,
        groups: distinct
            .iter()
            .map(|&row| Group::of(row, sizes[row]))
            .collect(),
        means: centred(&points.select(&distinct))?,
        nearest: vec![None; distinct.len()],
    };

    let mut merged = distinct.len();
    let pays = |left: usize, merged: usize| {
        linkage == Linkage::Ward || HANDOVER * left > distinct.len() && HANDOVER * merged >= left
    };
    while forest.groups.len() > 1 && pays(forest.groups.len(), merged) {
        context.report("merges", links.len() as f64 / points.len() as f64);
        forest.find_nearest(8 * merged.max(1), context)?;
        let before = links.len();
        let partners = forest.pair_up(links);
        forest.join(&partners)?;
        merged = links.len() - before;
    }
    Ok(forest.groups)
}

/// A copy in double precision, with a row from the middle of the data as its origin if it is dense,
/// so that means keep their digits.
fn centred(points: &MatrixView<'_>) -> Result<Matrix> {
    if points.is_sparse() && points.len() * points.columns() > 4 * points.stored_values() {
        return Ok(points.to_sparse::<f64>()?.into());
    }
    let origin = points.typical_values(0..points.columns());
    let mut values = points.to_dense::<f64>().into_flat();
    values
        .iter_mut()
        .zip(origin.iter().cycle())
        .for_each(|(value, origin)| *value -= origin);
    Ok(Dense::new(points.len(), points.columns(), values)?.into())
}

/// Finds the nearest cluster among those no smaller than some size.
struct Closest<'a> {
    forest: &'a Forest<'a>,
    own: usize,
    least_factor: f64,
    best: Neighbor,
}

impl Sink for Closest<'_> {
    fn reach(&self) -> Neighbor {
        Neighbor::at(self.best.distance / self.least_factor * (1.0 + 4.0 * f64::EPSILON))
    }

    fn wants(&self, row: usize, at_least: f64) -> bool {
        let distance = at_least * self.forest.factor(self.own, self.forest.groups[row].size);
        row != self.own && Neighbor { row, distance }.precedes(self.best)
    }

    fn take(&mut self, Neighbor { row, distance }: Neighbor) {
        if self.wants(row, distance) {
            let rated = Neighbor {
                row,
                distance: self.forest.distance(self.own, row, distance),
            };
            if rated.precedes(self.best) {
                self.best = rated;
            }
        }
    }
}

/// Each cluster that remains, as the positions of its two halves; the same twice if it is unchanged.
fn survivors(partners: &[usize]) -> impl Iterator<Item = (usize, usize)> {
    partners.iter().copied().enumerate().filter(|(a, b)| a <= b)
}

impl Forest<'_> {
    /// The distance from cluster `a` to one of `size` is at least this times that of their means.
    fn factor(&self, a: usize, size: f64) -> f64 {
        let own = self.groups[a].size;
        match self.linkage {
            Linkage::Ward => (2.0 * own * size / (own + size)).sqrt(),
            _ => 1.0 - 1e-9,
        }
    }

    /// The distance of two clusters whose means are `apart`. It is symmetric to the last bit.
    fn distance(&self, a: usize, b: usize, apart: f64) -> f64 {
        let (a, b) = (a.min(b), &self.groups[a.max(b)]);
        if self.linkage == Linkage::Ward {
            return apart * self.factor(a, b.size);
        }
        let pairs = self.groups[a]
            .members
            .iter()
            .flat_map(|p| b.members.iter().map(move |q| (p, q)));
        pairs.fold(0.0, |so_far, (p, q)| {
            let distance = self.rows.distance(p.0, q.0).unwrap_or(f64::MAX);
            self.linkage.with_pair(so_far, p.1 * q.1, distance)
        })
    }

    /// Searches for the clusters that another is waiting on, which ensures progress, and for
    /// `budget` more. Without a budget, a hub that is everyone's nearest would cost all searches at
    /// every merge.
    fn find_nearest(&mut self, budget: usize, context: &Context) -> Result<()> {
        let all = 0..self.groups.len();
        let mut awaited = vec![false; all.len()];
        self.nearest
            .iter()
            .flatten()
            .for_each(|nearest| awaited[nearest.row] = true);
        let (mut queries, others): (Vec<_>, Vec<_>) = all
            .clone()
            .filter(|&at| self.nearest[at].is_none())
            .partition(|&at| awaited[at]);
        queries.extend(others.into_iter().take(budget));

        let index = MatrixIndex::new(self.means.clone(), Distance::Euclidean)?;
        let pairs = index.own_pairs();
        // Without a tree it pays to search clusters of similar size together, for a tight bound.
        let by_tree = queries.len() >= FEW && pairs.tree().is_some();
        let class = |&at: &usize| {
            if by_tree {
                0
            } else {
                (self.groups[at].size as usize).ilog2().div_ceil(2)
            }
        };
        let mut sorted = Vec::from_iter(all);
        sorted.sort_by_key(class);
        let mut best = vec![Neighbor::at(f64::INFINITY); queries.len()];
        for among in sorted.chunk_by(|a, b| class(a) == class(b)) {
            let smallest = among
                .iter()
                .map(|&at| self.groups[at].size)
                .fold(f64::MAX, f64::min);
            let start = |at: usize| Closest {
                forest: self,
                own: queries[at],
                least_factor: self.factor(queries[at], smallest),
                best: best[at],
            };
            best = pairs.search(
                &queries,
                (!by_tree).then_some(among),
                context,
                start,
                |_, sink| sink.best,
            )?;
        }
        queries
            .into_iter()
            .zip(best)
            .for_each(|(at, best)| self.nearest[at] = Some(best));
        Ok(())
    }

    /// The position of the cluster that each merges with: its own if none.
    ///
    /// A pair merges if neither has anything nearer, which unlike reciprocity lets ties merge in
    /// bulk. Along a chain of nearest clusters the distance cannot fall forever, so there is one.
    fn pair_up(&self, links: &mut Vec<Link>) -> Vec<usize> {
        let mut partners: Vec<_> = (0..self.groups.len()).collect();
        for (a, &nearest) in self.nearest.iter().enumerate() {
            if let Some(Neighbor { row: b, distance }) = nearest
                && self.nearest[b].is_some_and(|other| other.distance >= distance)
                && (partners[a], partners[b]) == (a, b)
            {
                partners.swap(a, b);
                links.push(Link {
                    rows: [a, b].map(|at| self.groups[at].row()),
                    height: distance,
                });
            }
        }
        partners
    }

    fn join(&mut self, partners: &[usize]) -> Result<()> {
        let share =
            |a: usize, b: usize| self.linkage.share(self.groups[a].size, self.groups[b].size);
        self.means = merged_means(&self.means, partners, &share)?;
        let mut unchanged = vec![None; partners.len()];
        for (position, (a, b)) in survivors(partners).enumerate() {
            match self.groups.get_disjoint_mut([a, b]) {
                Ok([kept, gone]) => kept.absorb(gone, self.linkage),
                Err(_) => unchanged[a] = Some(position),
            }
            // Whatever was at this position has moved up already, or been absorbed.
            self.groups.swap(position, a);
        }
        let still_nearest = |(a, _): (usize, usize)| {
            let nearest = unchanged[a].and(self.nearest[a])?;
            Some(Neighbor {
                row: unchanged[nearest.row]?,
                ..nearest
            })
        };
        self.nearest = survivors(partners).map(still_nearest).collect();
        self.groups.truncate(self.nearest.len());
        Ok(())
    }
}

fn merged_means(
    means: &Matrix,
    partners: &[usize],
    share: &(dyn Fn(usize, usize) -> f64 + Sync),
) -> Result<Matrix> {
    let (survivors, columns) = (Vec::from_iter(survivors(partners)), means.columns());
    if let MatrixView::DenseF64(means) = means {
        let mut values = pages::zeros(survivors.len() * columns);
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
