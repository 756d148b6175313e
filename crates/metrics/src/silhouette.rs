//! The silhouette (Rousseeuw 1987): (b − a) / max(a, b), where a is a row's mean distance to the
//! others in its cluster, and b that to the nearest other cluster. A row alone in its cluster has 0.
//!
//! It takes quadratic time and linear memory.

use rayon::prelude::*;
use wideberth_estimator::{
    Encoded, Error, IntoSamples, Label, Result, Samples, score::check_scored, score::weighted_mean,
};
use wideberth_vectors::{MatrixView, slices::dot, tiles::Distances};

use crate::labels::weight;

/// The number of rows in a task.
const BAND: usize = 384;

/// Hands its last argument each position in the first, with that row's distances to the second.
type Block<'a> = dyn Fn(&[usize], &[usize], &mut dyn FnMut(usize, &[f64])) + Sync + 'a;

/// The weighted mean of the [`silhouettes`]: from −1 to 1, and higher for better clusters.
///
/// ```
/// let x = [[0.0], [0.0], [5.0], [5.0]];
/// assert_eq!(wideberth_metrics::silhouette(&x, &[0, 0, 1, 1], None)?, 1.0);
/// # Ok::<(), wideberth_metrics::Error>(())
/// ```
pub fn silhouette<'a, L: Label>(
    x: impl IntoSamples<MatrixView<'a>>,
    labels: &[L],
    weights: Option<&[f64]>,
) -> Result<f64> {
    let values = silhouettes(x, labels, weights)?;
    Ok(weighted_mean(values.len(), weights, |row| values[row]))
}

/// The silhouette of each row, by Euclidean distance. A row of weight w has w − 1 copies of itself
/// among the others in its cluster, if that is positive.
pub fn silhouettes<'a, L: Label>(
    x: impl IntoSamples<MatrixView<'a>>,
    labels: &[L],
    weights: Option<&[f64]>,
) -> Result<Vec<f64>> {
    let x = x.into_samples()?;
    check_scored(x.len(), labels.len(), weights)?;
    x.check_finite()?;
    let distances = Distances::new(&x);
    let block: &Block<'_> =
        &|rows, others, visit| distances.for_each_line(rows, others, false, visit);
    by_blocks(
        &Encoded::new(labels).codes,
        weights,
        distances.sheet_len(),
        block,
    )
}

/// [`silhouettes`] by any `distance` between two rows, which must be 0 from a row to itself.
pub fn silhouettes_by<L: Label>(
    distance: impl Fn(usize, usize) -> f64 + Sync,
    labels: &[L],
    weights: Option<&[f64]>,
) -> Result<Vec<f64>> {
    check_scored(labels.len(), labels.len(), weights)?;
    let block: &Block<'_> = &|rows, others, visit| {
        for (at, &row) in rows.iter().enumerate() {
            let checked = |&other: &usize| {
                Some(distance(row, other))
                    .filter(|&distance| distance >= 0.0)
                    .unwrap_or(f64::NAN)
            };
            visit(at, &Vec::from_iter(others.iter().map(checked)));
        }
    };
    by_blocks(&Encoded::new(labels).codes, weights, 256, block)
}

/// A row's distances, summed up cluster after cluster.
#[derive(Clone, Copy)]
struct Tally {
    running: f64,
    own: f64,
    nearest: f64,
    total: f64,
}

fn by_blocks(
    clusters: &[u32],
    weights: Option<&[f64]>,
    step: usize,
    block: &Block<'_>,
) -> Result<Vec<f64>> {
    let mut sorted: Vec<_> = (0..clusters.len())
        .filter(|&row| weight(weights, row) > 0.0)
        .collect();
    sorted.sort_by_key(|&row| clusters[row]);
    if clusters[sorted[0]] == clusters[sorted[sorted.len() - 1]] {
        return Err(Error::Data(
            "the silhouette needs at least two clusters".into(),
        ));
    }
    // The weight of each cluster, and the position in `sorted` at which it ends.
    let (mut sizes, mut ends) = (vec![0.0; clusters.len()], vec![0; clusters.len()]);
    for (at, &row) in sorted.iter().enumerate() {
        sizes[clusters[row] as usize] += weight(weights, row);
        ends[clusters[row] as usize] = at + 1;
    }
    let shares: Vec<_> = sorted
        .iter()
        .map(|&row| weight(weights, row) / sizes[clusters[row] as usize])
        .collect();

    let band = |rows: &[usize]| {
        let mut tallies = vec![
            Tally {
                running: 0.0,
                own: 0.0,
                nearest: f64::INFINITY,
                total: 0.0
            };
            rows.len()
        ];
        for (others, first) in sorted.chunks(step).zip((0..).step_by(step)) {
            block(rows, others, &mut |at, line| {
                let (tally, mut start) = (&mut tallies[at], 0);
                while start < line.len() {
                    let cluster = clusters[others[start]];
                    let end = line.len().min(ends[cluster as usize] - first);
                    tally.running += dot(&line[start..end], &shares[first + start..first + end]);
                    if first + end == ends[cluster as usize] {
                        let mean = std::mem::take(&mut tally.running);
                        tally.total += mean;
                        if cluster == clusters[rows[at]] {
                            tally.own = mean;
                        } else {
                            tally.nearest = tally.nearest.min(mean);
                        }
                    }
                    start = end;
                }
            });
        }
        tallies
    };
    let tallies: Vec<_> = Vec::from_iter(0..clusters.len())
        .par_chunks(BAND)
        .flat_map_iter(band)
        .collect();
    let value = |(
        row,
        Tally {
            own,
            nearest,
            total,
            ..
        },
    ): (usize, Tally)| {
        if !total.is_finite() {
            return Err(Error::Data(format!(
                "row {row}: a distance is negative or not finite"
            )));
        }
        let size = sizes[clusters[row] as usize];
        let others = size - weight(weights, row).min(1.0);
        let within = own * size / others;
        Ok(if others > 0.0 && within != nearest {
            (nearest - within) / nearest.max(within)
        } else {
            0.0
        })
    };
    tallies.into_iter().enumerate().map(value).collect()
}
