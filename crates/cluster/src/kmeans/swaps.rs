//! Escaping a local minimum by moving centres from where they are crowded to where they are missed.
//!
//! Joining two clusters of weights a and b whose means are d apart raises the inertia by
//! d²·ab / (a + b), and splitting one lowers it by the same formula. Where a split gains clearly
//! more than a join costs, both are made, so the inertia can only fall. The join is of two other
//! clusters, or of another with one of the halves.

use std::ops::RangeInclusive;

use rayon::prelude::*;
use wideberth_estimator::{Result, Samples};
use wideberth_vectors::{Dense, Rows, slices::squared_distance};

use super::{Centres, space::Space, sums::Sums};

/// The rounds of 2-means that look for the best split of each cluster.
const SPLIT_ROUNDS: usize = 3;
/// A split must gain this many times what the join costs. Closer calls rarely repay the rounds
/// that follow them.
const MARGIN: f64 = 1.25;

/// A split is sought on a quarter of the cluster's rows, within these limits.
const SAMPLE: RangeInclusive<usize> = 32..=192;

/// Joining clusters `a` and `b` raises the inertia by `cost`.
struct Join {
    cost: f64,
    a: usize,
    b: usize,
}

/// Better centres than the `means` of the clusters that `labels` and `sums` describe, if any are
/// found. `distances` are the rows' squared distances from their means.
pub(super) fn improve(
    space: &Space<'_>,
    weights: &[f64],
    (labels, distances): (&[u32], &[f64]),
    sums: &Sums,
    means: &Centres,
) -> Result<Option<Centres>> {
    let k = means.len();
    let cheapest = |a: usize| {
        let joins = (a + 1..k).map(|b| Join {
            cost: scatter_between(Cluster::of(means, sums, a), Cluster::of(means, sums, b)),
            a,
            b,
        });
        joins.min_by(|x, y| x.cost.total_cmp(&y.cost))
    };
    let mut joins: Vec<_> = (0..k)
        .into_par_iter()
        .with_min_len(16)
        .filter_map(cheapest)
        .collect();
    joins.sort_by(|x, y| x.cost.total_cmp(&y.cost));
    let mut splits = splits(
        space,
        weights,
        (labels, distances),
        means,
        MARGIN * joins[0].cost,
    )?;
    splits.sort_by(|x, y| y.gain.total_cmp(&x.gain));

    let (mut centres, mut changed): (Vec<_>, _) =
        (means.rows().map(<[_]>::to_vec).collect(), vec![false; k]);
    for split in splits {
        let c = split.cluster;
        let is_free = |at: usize| at != c && !changed[at];
        let elsewhere = joins.iter().find(|join| is_free(join.a) && is_free(join.b));
        let with_half = (0..k).filter(|&b| is_free(b)).flat_map(|b| {
            [0, 1].map(|half| {
                (
                    scatter_between(split.half(half), Cluster::of(means, sums, b)),
                    half,
                    b,
                )
            })
        });
        let bar = elsewhere
            .map_or(f64::INFINITY, |join| join.cost)
            .min(split.gain / MARGIN);
        match (with_half.min_by(|x, y| x.0.total_cmp(&y.0)), elsewhere) {
            _ if changed[c] => {}
            (Some((cost, half, b)), _) if cost < bar => {
                centres[b] = split.half(half).joined(Cluster::of(means, sums, b));
                centres[c] = split.halves[1 - half].to_vec();
                (changed[b], changed[c]) = (true, true);
            }
            (_, Some(&Join { cost, a, b })) if MARGIN * cost < split.gain => {
                centres[a] = Cluster::of(means, sums, a).joined(Cluster::of(means, sums, b));
                (centres[b], centres[c]) = (split.halves[0].to_vec(), split.halves[1].to_vec());
                (changed[a], changed[b], changed[c]) = (true, true, true);
            }
            _ => {}
        }
    }
    Ok(changed
        .contains(&true)
        .then(|| Dense::from_rows(&centres))
        .transpose()?)
}

#[derive(Clone, Copy)]
struct Cluster<'a> {
    mean: &'a [f64],
    /// 0 if it is empty.
    weight: f64,
}

impl<'a> Cluster<'a> {
    fn of(means: &'a Centres, sums: &Sums, cluster: usize) -> Self {
        Self {
            mean: &means[cluster],
            weight: sums.size(cluster),
        }
    }

    /// The mean of the union.
    fn joined(self, other: Self) -> Vec<f64> {
        let total = (self.weight + other.weight).max(f64::MIN_POSITIVE);
        between(self.mean, other.mean, other.weight / total).collect()
    }
}

fn scatter_between(a: Cluster<'_>, b: Cluster<'_>) -> f64 {
    squared_distance(a.mean, b.mean) / (a.weight.recip() + b.weight.recip())
}

/// The point at `share` of the way from `a` to `b`.
fn between(a: &[f64], b: &[f64], share: f64) -> impl Iterator<Item = f64> {
    a.iter().zip(b).map(move |(a, b)| a + share * (b - a))
}

/// Splitting `cluster` about the two `halves` lowers the inertia by at least `gain`.
struct Split {
    gain: f64,
    cluster: usize,
    halves: Centres,
    sums: Sums,
}

impl Split {
    fn half(&self, half: usize) -> Cluster<'_> {
        Cluster::of(&self.halves, &self.sums, half)
    }
}

/// The splits that may gain more than `bar`. Each starts across the line to the cluster's farthest
/// row, is refined on a sample and, if it still promises enough, is measured on all its rows.
fn splits(
    space: &Space<'_>,
    weights: &[f64],
    (labels, distances): (&[u32], &[f64]),
    means: &Centres,
    bar: f64,
) -> Result<Vec<Split>> {
    let mut members = vec![Vec::new(); means.len()];
    labels
        .iter()
        .enumerate()
        .for_each(|(row, &label)| members[label as usize].push(row));
    let split = |(cluster, rows): (usize, &Vec<usize>)| {
        if rows
            .iter()
            .map(|&row| weights[row] * distances[row])
            .sum::<f64>()
            <= bar
        {
            return Ok(None);
        }
        let farthest = rows.iter().fold(rows[0], |best, &row| {
            if distances[row] > distances[best] {
                row
            } else {
                best
            }
        });
        let (mean, tip) = (&means[cluster], space.x.row_to_vec(farthest));
        let start = between(mean, &tip, 0.1).chain(between(mean, &tip, -0.1));
        let start = Dense::new(2, mean.len(), start.collect())?;
        let step = rows
            .len()
            .div_ceil((rows.len() / 4).clamp(*SAMPLE.start(), *SAMPLE.end()));
        let sample: Vec<_> = rows
            .iter()
            .copied()
            .step_by(step)
            .filter(|&row| row != farthest)
            .chain([farthest])
            .collect();
        let round =
            |rows: &[usize], halves: &Centres| two_means(space, weights, cluster, rows, halves);
        let mut split = round(&sample, &start)?;
        for _ in 1..SPLIT_ROUNDS {
            split = round(&sample, &split.halves)?;
        }
        if step > 1 && split.gain * step as f64 > bar {
            split = round(rows, &split.halves)?;
        }
        Ok((split.gain > bar).then_some(split))
    };
    members
        .par_iter()
        .enumerate()
        .map(split)
        .filter_map(Result::transpose)
        .collect()
}

/// One round of 2-means on `rows` of `cluster`, from `halves`.
fn two_means(
    space: &Space<'_>,
    weights: &[f64],
    cluster: usize,
    rows: &[usize],
    halves: &Centres,
) -> Result<Split> {
    let (targets, own) = (space.aim_singly(halves), space.select(rows));
    let [first, second] = [0, 1].map(|half| own.distances(&targets, &vec![half; rows.len()]));
    let labels = Vec::from_iter(
        first
            .iter()
            .zip(second)
            .map(|(&first, second)| u32::from(second < first)),
    );
    let mut sums = Sums::new(2, halves.columns());
    sums.add(
        &own.x,
        &Vec::from_iter(rows.iter().map(|&row| weights[row])),
        &labels,
    );
    let halves = sums.means(halves)?.0;
    Ok(Split {
        gain: scatter_between(
            Cluster::of(&halves, &sums, 0),
            Cluster::of(&halves, &sums, 1),
        ),
        cluster,
        halves,
        sums,
    })
}
