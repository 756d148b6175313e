//! Lloyd's rounds: move each centre to the mean of its rows, then each row to its nearest centre.

use std::cell::OnceCell;

use wideberth_estimator::{Context, Result, Samples};
use wideberth_vectors::{
    Rows,
    products::add_scaled,
    slices::{dot, squared_distance},
};

use super::bounds::Assignment;
use super::space::{Space, Targets};
use super::{Centres, Run, sums::Sums, swaps};
use crate::training::Rounds;

/// Swaps are tried once a round gains less than this share of the inertia.
const SLOW: f64 = 2e-3;
/// A first round that gains less than this shows a start that was refined on a sample.
const SETTLED: f64 = 2e-2;

pub(super) fn run(
    space: &Space<'_>,
    weights: &[f64],
    mut centres: Centres,
    rounds: &Rounds,
    may_swap: bool,
    context: &Context,
) -> Result<Run> {
    let k = centres.len();
    let mut targets = space.aim(&centres);
    let mut assignment = Assignment::new(space, k);
    let mut sums = Sums::new(k, centres.columns());
    assignment.update(space, &targets, None);
    sums.add(&space.x, weights, &assignment.labels);
    let (mut round, mut gauge, mut may_swap) = (0, None, may_swap && k > 2);
    loop {
        round += 1;
        fill_empty_clusters(space, weights, &targets, &mut assignment, &mut sums, k);
        let (mut next, mut shifts) = sums.means(&centres)?;
        targets = space.aim(&next);

        let measured = OnceCell::new();
        let distances = || measured.get_or_init(|| space.distances(&targets, &assignment.labels));
        let gauge =
            gauge.get_or_insert_with(|| Gauge::new(&next, &sums, dot(weights, distances())));
        if gauge.gap(&shifts, &sums) <= rounds.tol && shifts.iter().any(|&shift| shift > 0.0) {
            gauge.inertia = dot(weights, distances());
        }
        let mut gap = gauge.gap(&shifts, &sums);
        let slow = if round == 1 { SETTLED } else { SLOW };
        if may_swap && (gap <= rounds.tol || gauge.gain(&shifts, &sums) <= slow) {
            match swaps::improve(
                space,
                weights,
                (&assignment.labels, distances()),
                &sums,
                &next,
            )? {
                Some(better) => {
                    shifts = better
                        .rows()
                        .zip(centres.rows())
                        .map(|(new, old)| squared_distance(new, old))
                        .collect();
                    (targets, gap) = (
                        space.aim(&better),
                        gauge.gap(&shifts, &sums).max(2.0 * rounds.tol),
                    );
                    next = better;
                }
                None => may_swap = false,
            }
        }

        centres = next;
        let moves = assignment.update(space, &targets, Some(&shifts));
        sums.apply(&space.x, weights, &moves);
        if moves.is_empty() && !may_swap {
            gap = 0.0;
        }
        if rounds.is_over(round, gap, context)? {
            // Only the rows that moved are measured again, unless a swap has moved the centres.
            let distances = match measured.into_inner().filter(|_| !may_swap) {
                Some(mut distances) => {
                    for moved in moves {
                        distances[moved.row] = space.exact(moved.row, &targets, moved.to as usize);
                    }
                    distances
                }
                None => space.distances(&targets, &assignment.labels),
            };
            return Ok(Run {
                centres,
                sizes: (0..k).map(|cluster| sums.size(cluster)).collect(),
                labels: assignment.labels,
                report: rounds.report(round, dot(weights, &distances), gap)?,
            });
        }
    }
}

/// What the moves of the centres are compared with. The variance alone would let one far outlier
/// end the fit after a round.
struct Gauge {
    /// The mean over the columns.
    variance: f64,
    /// At least the present inertia.
    inertia: f64,
}

impl Gauge {
    /// The total scatter is that within the clusters, the inertia, plus that between their means.
    fn new(means: &Centres, sums: &Sums, inertia: f64) -> Self {
        let total: f64 = (0..means.len()).map(|cluster| sums.size(cluster)).sum();
        let mut overall = vec![0.0; means.columns()];
        for (cluster, mean) in means.rows().enumerate() {
            add_scaled(&mut overall, sums.size(cluster) / total, mean);
        }
        let between = |(cluster, mean)| sums.size(cluster) * squared_distance(mean, &overall);
        let scatter = inertia + means.rows().enumerate().map(between).sum::<f64>();
        Self {
            variance: scatter / total / means.columns() as f64,
            inertia,
        }
    }

    /// The share of the inertia that moving the centres gained.
    fn gain(&self, shifts: &[f64], sums: &Sums) -> f64 {
        let gains = shifts
            .iter()
            .enumerate()
            .map(|(cluster, shift)| sums.size(cluster) * shift);
        share(gains.sum(), self.inertia)
    }

    fn gap(&self, shifts: &[f64], sums: &Sums) -> f64 {
        share(shifts.iter().sum(), self.variance).max(self.gain(shifts, sums))
    }
}

fn share(part: f64, whole: f64) -> f64 {
    if part > 0.0 { part / whole } else { 0.0 }
}

/// Gives each empty cluster the row that is farthest from its centre, and is not alone there.
fn fill_empty_clusters(
    space: &Space<'_>,
    weights: &[f64],
    targets: &Targets,
    assignment: &mut Assignment,
    sums: &mut Sums,
    k: usize,
) {
    let empty: Vec<_> = (0..k).filter(|&cluster| sums.rows(cluster) == 0).collect();
    if empty.is_empty() {
        return;
    }
    let distances = space.distances(targets, &assignment.labels);
    let mut rows = Vec::from_iter(0..distances.len());
    rows.sort_by(|&a, &b| distances[b].total_cmp(&distances[a]));
    let mut farthest = rows.into_iter();
    for cluster in empty {
        if let Some(row) = farthest.find(|&row| sums.rows(assignment.labels[row] as usize) > 1) {
            sums.apply(&space.x, weights, &[assignment.force(row, cluster as u32)]);
        }
    }
}
