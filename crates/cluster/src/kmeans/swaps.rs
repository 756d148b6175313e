//! Escaping a local minimum by moving centres from where they are crowded to where they are missed.
//!
//! Joining two clusters of weights a and b whose means are d apart raises the inertia by
//! d²·ab / (a + b), and splitting one lowers it by the same formula. Where a split gains clearly
//! more than a join elsewhere costs, both are made, so the inertia can only fall.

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
            cost: scatter_between(means, sums, a, b),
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
    for Split {
        gain,
        cluster: c,
        halves,
    } in splits
    {
        let mut affordable = joins.iter().take_while(|join| MARGIN * join.cost < gain);
        let is_free = |join: &&Join| {
            join.a != c && join.b != c && [join.a, join.b, c].iter().all(|&at| !changed[at])
        };
        if let Some(&Join { a, b, .. }) = affordable.find(is_free) {
            let share = sums.weight(b) / (sums.weight(a) + sums.weight(b));
            centres[a] = between(&means[a], &means[b], share).collect();
            (centres[b], centres[c]) = (halves[0].to_vec(), halves[1].to_vec());
            (changed[a], changed[b], changed[c]) = (true, true, true);
        }
    }
    Ok(changed
        .contains(&true)
        .then(|| Dense::from_rows(&centres))
        .transpose()?)
}

fn scatter_between(means: &Centres, sums: &Sums, a: usize, b: usize) -> f64 {
    if sums.rows(a) == 0 || sums.rows(b) == 0 {
        return 0.0;
    }
    squared_distance(&means[a], &means[b]) / (sums.weight(a).recip() + sums.weight(b).recip())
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
        let mut halves = Dense::new(
            2,
            mean.len(),
            between(mean, &tip, 0.1)
                .chain(between(mean, &tip, -0.1))
                .collect(),
        )?;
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
        let mut gain = 0.0;
        for _ in 0..SPLIT_ROUNDS {
            gain = two_means(space, weights, &sample, &mut halves)?;
        }
        if step > 1 && gain * step as f64 > bar {
            gain = two_means(space, weights, rows, &mut halves)?;
        }
        Ok((gain > bar).then_some(Split {
            gain,
            cluster,
            halves,
        }))
    };
    members
        .par_iter()
        .enumerate()
        .map(split)
        .filter_map(Result::transpose)
        .collect()
}

/// One round of 2-means on `rows`. It returns the scatter between the new `halves`.
fn two_means(
    space: &Space<'_>,
    weights: &[f64],
    rows: &[usize],
    halves: &mut Centres,
) -> Result<f64> {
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
    *halves = sums.means(halves)?.0;
    Ok(scatter_between(halves, &sums, 0, 1))
}
