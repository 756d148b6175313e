//! Mini-batch k-means (Sculley 2010): each centre is the mean of all the drawn rows that ever
//! chose it.

use wideberth_estimator::{Context, Generator, Result, Samples};
use wideberth_vectors::{Rows, slices::dot};

use super::seeding::Lottery;
use super::{Centres, Run, lloyd, nearest, space::Space, sums::Sums};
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
    let (lottery, ones) = (Lottery::new(weights.iter().copied()), vec![1.0; batch_size]);
    let mut sums = Sums::new(centres.len(), centres.columns());
    let (mut batches, mut smoothed, mut records) = (0_u64, None, [f64::MAX; PATIENCE]);
    let gap = loop {
        let rows: Vec<_> = (0..batch_size).map(|_| lottery.draw(random).0).collect();
        let targets = space.aim(&centres);
        let labels = nearest::of_rows(space, &targets, &rows);
        let batch = space.select(&rows);
        let inertia: f64 = batch.distances(&targets, &labels).iter().sum();
        sums.add(&batch.x, &ones, &labels);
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

    let (targets, mut sizes) = (space.aim(&centres), vec![0.0; centres.len()]);
    let labels = nearest::of_all(space, &targets);
    (labels.iter().zip(weights)).for_each(|(&label, weight)| sizes[label as usize] += weight);
    let report = |inertia| rounds.report(batches.div_ceil(batches_per_round), inertia, gap);
    if sizes.contains(&0.0) {
        // Lloyd's rounds give every centre rows.
        let run = lloyd::run(space, weights, centres, rounds, false, context)?;
        return Ok(Run {
            report: report(run.report.objective)?,
            ..run
        });
    }
    Ok(Run {
        report: report(dot(weights, &space.distances(&targets, &labels)))?,
        centres,
        sizes,
        labels,
    })
}
