//! Mini-batch k-means (Sculley 2010): each centre is the mean of all the drawn rows that ever
//! chose it.

use wideberth_estimator::{Context, Generator, Result, Samples};
use wideberth_vectors::Rows;

use super::seeding::Lottery;
use super::{Centres, Run, bounds::Move, lloyd, nearest, space::Space, sums::Sums};
use crate::training::Rounds;

/// The fit ends after this many batches in a row that set no record.
const PATIENCE: usize = 10;
/// The weight of the latest batch in the smoothed inertia.
const SMOOTHING: f64 = 0.05;

pub(super) fn run(
    space: &Space<'_>,
    weights: &[f64],
    mut centres: Centres,
    rounds: &Rounds,
    batch_size: usize,
    random: &mut Generator,
    context: &Context,
) -> Result<Run> {
    let batch_size = batch_size.min(space.len());
    let batches_per_round = space.len().div_ceil(batch_size) as u64;
    // Drawing by weight stands in for weighting what is drawn.
    let (lottery, ones) = (
        Lottery::new(weights.iter().copied()),
        vec![1.0; space.len()],
    );
    let mut sums = Sums::new(centres.len(), centres.columns());
    let (mut batches, mut smoothed, mut records) = (0_u64, None, [f64::MAX; PATIENCE]);
    let gap = loop {
        let rows: Vec<_> = (0..batch_size).map(|_| lottery.draw(random).0).collect();
        let targets = space.aim(&centres);
        let labels = nearest::of_rows(space, &targets, &rows);
        let moves: Vec<_> = rows
            .iter()
            .zip(labels)
            .map(|(&row, to)| Move {
                row,
                from: None,
                to,
            })
            .collect();
        let inertia: f64 = moves
            .iter()
            .map(|moved| space.exact(moved.row, &targets, moved.to as usize))
            .sum();
        sums.apply(space.x, &ones, &moves);
        centres = sums.means(&centres)?.0;

        let level = smoothed.map_or(inertia, |level: f64| level + SMOOTHING * (inertia - level));
        let (old_record, record) = (records[0], records[PATIENCE - 1].min(level));
        records.rotate_left(1);
        (records[PATIENCE - 1], smoothed, batches) = (record, Some(level), batches + 1);
        let gap = if old_record > 0.0 {
            1.0 - record / old_record
        } else {
            0.0
        };
        if rounds.is_over(batches / batches_per_round, gap, context)? {
            break gap;
        }
    };

    let mut labels = nearest::of_all(space, &space.aim(&centres));
    let mut used = vec![false; centres.len()];
    labels.iter().for_each(|&label| used[label as usize] = true);
    if used.contains(&false) {
        // Lloyd's rounds give every centre rows.
        Run {
            centres,
            labels,
            ..
        } = lloyd::run(space, weights, centres, rounds, false, context)?;
    }
    let inertia = space.inertia(weights, &space.aim_singly(&centres), &labels);
    let report = rounds.report(batches.div_ceil(batches_per_round), inertia, gap)?;
    Ok(Run {
        centres,
        labels,
        report,
    })
}
