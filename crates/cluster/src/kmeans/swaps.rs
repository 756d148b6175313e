//! Escaping a local minimum by moving centres from where they are crowded to where they are missed.
//!
//! Joining two clusters of weights a and b whose means are d apart raises the inertia by
//! d²·ab / (a + b), and splitting one lowers it by the same formula. Where a split gains clearly
//! more than a join elsewhere costs, both are made, so the inertia can only fall.

use rayon::prelude::*;
use wideberth_estimator::{Result, Samples};
use wideberth_vectors::{Dense, Rows, slices::squared_distance};

use super::{Centres, bounds::Move, space::Space, sums::Sums};

/// The rounds of 2-means that look for the best split of each cluster.
const SPLIT_ROUNDS: usize = 3;
/// A split must gain this many times what the join costs. Closer calls rarely repay the rounds
/// that follow them.
const MARGIN: f64 = 1.25;

/// Better centres than the `means` of the clusters that `labels` and `sums` describe, if any are
/// found.
pub(super) fn improve(
    space: &Space<'_>,
    weights: &[f64],
    labels: &[u32],
    sums: &Sums,
    means: &Centres,
) -> Result<Option<Centres>> {
    let k = means.len();
    let (halves, half_sums) = split(space, weights, labels, means)?;
    let gain = |cluster: usize| {
        (
            scatter_between(&halves, &half_sums, 2 * cluster, 2 * cluster + 1),
            cluster,
        )
    };
    let mut splits: Vec<_> = (0..k).map(gain).collect();
    splits.sort_by(|a, b| b.0.total_cmp(&a.0));
    let cheapest = |a: usize| {
        let joins = (a + 1..k).map(|b| (scatter_between(means, sums, a, b), a, b));
        joins.min_by(|x, y| x.0.total_cmp(&y.0))
    };
    let mut joins: Vec<_> = (0..k)
        .into_par_iter()
        .with_min_len(16)
        .filter_map(cheapest)
        .collect();
    joins.sort_by(|x, y| x.0.total_cmp(&y.0));

    let (mut centres, mut changed): (Vec<_>, _) =
        (means.rows().map(<[_]>::to_vec).collect(), vec![false; k]);
    for (gain, c) in splits {
        let affordable = joins.iter().take_while(|join| MARGIN * join.0 < gain);
        let mut free = affordable
            .filter(|&&(_, a, b)| a != c && b != c && !(changed[a] || changed[b] || changed[c]));
        if let Some(&(_, a, b)) = free.next() {
            let share = sums.weight(b) / (sums.weight(a) + sums.weight(b));
            centres[a] = between(&means[a], &means[b], share).collect();
            (centres[b], centres[c]) = (halves[2 * c].to_vec(), halves[2 * c + 1].to_vec());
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

/// Halves each cluster c into 2c and 2c + 1, at first across the line to its farthest row.
fn split(
    space: &Space<'_>,
    weights: &[f64],
    labels: &[u32],
    means: &Centres,
) -> Result<(Centres, Sums)> {
    let mut farthest = vec![(0.0, 0); means.len()];
    for (row, distance) in space
        .distances(&space.aim(means), labels)
        .into_iter()
        .enumerate()
    {
        let record = &mut farthest[labels[row] as usize];
        if distance > record.0 {
            *record = (distance, row);
        }
    }
    let tips = space.centres_at(&Vec::from_iter(farthest.iter().map(|record| record.1)));
    let pairs = means
        .rows()
        .zip(tips.rows())
        .flat_map(|(mean, tip)| between(mean, tip, 0.1).chain(between(mean, tip, -0.1)));
    let mut halves = Dense::new(2 * means.len(), means.columns(), pairs.collect())?;

    let (mut sums, mut sides) = (
        Sums::new(halves.len(), halves.columns()),
        vec![None; labels.len()],
    );
    for _ in 0..SPLIT_ROUNDS {
        let targets = space.aim(&halves);
        let choose = |(row, side): (usize, &mut Option<u32>)| {
            let first = 2 * labels[row] as usize;
            let to = first as u32
                + u32::from(
                    space.exact(row, &targets, first + 1) < space.exact(row, &targets, first),
                );
            let from = side.replace(to);
            (from != Some(to)).then_some(Move { row, from, to })
        };
        let moves: Vec<_> = sides
            .par_iter_mut()
            .enumerate()
            .with_min_len(1024)
            .filter_map(choose)
            .collect();
        sums.apply(space.x, weights, &moves);
        halves = sums.means(&halves)?.0;
    }
    Ok((halves, sums))
}
