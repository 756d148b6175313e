//! Linkages that need the distance of every pair, by Müllner's generic algorithm (2011).
//!
//! Each cluster keeps its distances to the later ones, and a lower bound on the least of them. The
//! least bound is checked, and if it is attained, that pair merges. Only the update by Lance and
//! Williams's formula walks down columns, and that is shared among threads.

use rayon::prelude::*;
use wideberth_estimator::{Context, Result};
use wideberth_neighbors::Pairs;
use wideberth_vectors::simd::{Simd, load, prelude::*, splat};
use wideberth_vectors::tiles::Distances;
use wideberth_vectors::{pages, vectorized};

use super::{Group, Link, Linkage};
use crate::memory;

/// The number of lines that one task fills.
const BAND: usize = 96;
/// The number of lines that are worth updating on another thread.
const LINES_PER_TASK: usize = 1024;

/// The distances from the cluster at `position` to those at every later position.
struct Line<'a> {
    position: usize,
    values: &'a mut [f64],
}

impl Line<'_> {
    #[inline(always)]
    fn to(&mut self, later: usize) -> &mut f64 {
        &mut self.values[later - self.position - 1]
    }
}

/// d(A ∪ B, X) from d(A, X), d(B, X) and the size of X.
#[derive(Clone, Copy)]
struct Update {
    linkage: Linkage,
    /// The weight of B, and the size of A ∪ B.
    share: f64,
    size: f64,
    /// d(A, B).
    apart: f64,
}

impl Update {
    #[inline(always)]
    fn of(self, a: f64, b: f64, size: f64) -> f64 {
        let mean = a + self.share * (b - a);
        match self.linkage {
            Linkage::Complete => a.max(b),
            Linkage::Centroid | Linkage::Median => {
                (mean - self.share * (1.0 - self.share) * self.apart).max(0.0)
            }
            Linkage::Ward => (self.size * mean + size * (a + b - self.apart)) / (self.size + size),
            _ => mean,
        }
    }
}

impl Linkage {
    /// Whether its update works on squared distances.
    fn is_squared(self) -> bool {
        matches!(self, Self::Centroid | Self::Median | Self::Ward)
    }
}

/// Fails unless the distances among all `rows` fit in memory. How many merges can be made without
/// them depends on the data, so it is not counted on.
pub(super) fn check_memory(linkage: Linkage, rows: usize) -> Result<()> {
    let what = format!("the distance matrix of {rows} rows that {linkage} linkage needs");
    memory::check(
        rows as f64 * rows as f64 / 2.0,
        &what,
        "use ward or single linkage, or fewer rows",
    )
}

/// Adds the merges of `groups` to `links`. With a squared linkage, they are single rows.
pub(super) fn merge(
    linkage: Linkage,
    groups: &[Group],
    pairs: &dyn Pairs,
    links: &mut Vec<Link>,
    context: &Context,
) -> Result<()> {
    let rows = groups.len();
    if rows == 1 {
        return Ok(());
    }
    let mut storage = pages::zeros(rows * (rows - 1) / 2);
    let mut rest = &mut storage[..];
    let line = |position| Line {
        position,
        values: rest
            .split_off_mut(..rows - 1 - position)
            .unwrap_or_default(),
    };
    let mut lines: Vec<_> = (0..rows).map(line).collect();
    let unit = fill(linkage, groups, pairs, &mut lines, context)?;

    // Adding these hides the clusters that are gone.
    let (mut masks, mut sizes) = (
        vec![0.0; rows],
        Vec::from_iter(groups.iter().map(|group| group.size)),
    );
    let nearest_later = |line: &Line<'_>, masks: &[f64]| {
        let (at, distance) = least(line.values, &masks[line.position + 1..]);
        (line.position + 1 + at, distance)
    };
    let (mut nearest, mut bounds): (Vec<_>, Vec<_>) = lines
        .par_iter()
        .with_min_len(BAND)
        .map(|line| nearest_later(line, &masks))
        .unzip();

    while lines.len() > 1 {
        let (a, apart) = least(&bounds, &masks);
        let (b, line_a) = (nearest[a], lines.partition_point(|line| line.position < a));
        if masks[b] > 0.0 || *lines[line_a].to(b) != apart {
            (nearest[a], bounds[a]) = nearest_later(&lines[line_a], &masks);
            continue;
        }
        if links.len().is_multiple_of(64) {
            context.report("merges", 1.0 - (lines.len() as f64 / rows as f64).powi(2));
            context.check()?;
        }
        links.push(Link {
            rows: [groups[a].row(), groups[b].row()],
            height: unit
                * if linkage.is_squared() {
                    apart.sqrt()
                } else {
                    apart
                },
        });
        let share = linkage.share(sizes[a], sizes[b]);
        (sizes[a], masks[b]) = (sizes[a] + sizes[b], f64::INFINITY);
        let line_b = lines.remove(lines.partition_point(|line| line.position < b));
        for (position, distance) in unite(
            &mut lines,
            line_a,
            &line_b,
            Update {
                linkage,
                share,
                size: sizes[a],
                apart,
            },
            [&sizes, &bounds],
        ) {
            (nearest[position], bounds[position]) = (a, distance);
        }
        (nearest[a], bounds[a]) = nearest_later(&lines[line_a], &masks);
    }
    Ok(())
}

/// Makes `lines[at]` the union of itself and `gone`. Returns the earlier clusters that are now
/// nearer to it than their bounds, with their distances.
fn unite(
    lines: &mut [Line<'_>],
    at: usize,
    gone: &Line<'_>,
    update: Update,
    [sizes, bounds]: [&[f64]; 2],
) -> Vec<(usize, f64)> {
    let (earlier, [kept, later @ ..]) = lines.split_at_mut(at) else {
        return Vec::new();
    };
    let (a, b) = (kept.position, gone.position);
    let between = later.partition_point(|line| line.position < b);
    let update_earlier = |lines: &mut [Line<'_>]| {
        let mut nearer = Vec::new();
        for line in lines {
            let distance = update.of(*line.to(a), *line.to(b), sizes[line.position]);
            *line.to(a) = distance;
            if distance < bounds[line.position] {
                nearer.push((line.position, distance));
            }
        }
        nearer
    };
    let mut update_own = || {
        for line in &mut later[..between] {
            let own = kept.to(line.position);
            *own = update.of(*own, *line.to(b), sizes[line.position]);
        }
        vectorized!(_ => for ((own, &other), &size) in kept.values[b - a..].iter_mut().zip(&*gone.values).zip(&sizes[b + 1..]) {
            *own = update.of(*own, other, size);
        });
    };
    if at < LINES_PER_TASK {
        update_own();
        return update_earlier(earlier);
    }
    rayon::join(update_own, || {
        earlier
            .par_chunks_mut(LINES_PER_TASK)
            .flat_map_iter(update_earlier)
            .collect()
    })
    .1
}

/// The first position at which `values + masks` is least, and that sum.
fn least(values: &[f64], masks: &[f64]) -> (usize, f64) {
    #[inline(always)]
    fn in_lanes<S: Simd>(simd: S, values: &[f64], masks: &[f64]) -> (usize, f64) {
        let Some(last) = values.len().checked_sub(S::f64s::LEN) else {
            let sums = values
                .iter()
                .zip(masks)
                .map(|(value, mask)| value + mask)
                .enumerate();
            return sums.fold((0, f64::INFINITY), |best, next| {
                if next.1 < best.1 { next } else { best }
            });
        };
        let (mut least, mut starts) = (splat(simd, f64::INFINITY), splat(simd, 0.0_f64));
        // The last vector overlaps the one before, which leaves no tail.
        for vector in 0..values.len().div_ceil(S::f64s::LEN) {
            let at = last.min(vector * S::f64s::LEN);
            let sums = load(simd, values, at) + load(simd, masks, at);
            starts = sums
                .simd_lt(least)
                .select(splat(simd, at as i64 as f64), starts);
            least = least.min(sums);
        }
        let (sum, lanes) = (
            least.reduce_min(),
            S::f64s::from_fn(simd, |lane| lane as f64),
        );
        let positions = least
            .simd_eq(sum)
            .select(starts + lanes, splat(simd, f64::MAX));
        (positions.reduce_min() as usize, sum)
    }
    vectorized!(simd => in_lanes(simd, values, masks))
}

/// Fills the lines with distances or their squares, and returns the unit that they are in.
fn fill(
    linkage: Linkage,
    groups: &[Group],
    pairs: &dyn Pairs,
    lines: &mut [Line<'_>],
    context: &Context,
) -> Result<f64> {
    let tiles = pairs.euclidean_points().map(Distances::new);
    // Every row, group after group, with the position of its group and its weight there.
    let (rows, places): (Vec<_>, Vec<_>) = (0..)
        .zip(groups)
        .flat_map(|(position, group)| {
            group
                .members
                .iter()
                .map(move |&(row, weight)| (row, (position, weight)))
        })
        .unzip();
    let start_of = |position: usize| places.partition_point(|place| place.0 < position);
    let step = tiles.as_ref().map_or(64, Distances::sheet_len);
    lines
        .par_chunks_mut(if rows.len() <= 2 * BAND {
            2 * BAND
        } else {
            BAND
        })
        .with_max_len(1)
        .try_for_each(|band| {
            let top = band[0].position;
            let queries = start_of(top)..start_of(top + band.len());
            for first in (start_of(top + 1)..rows.len()).step_by(step) {
                context.check()?;
                let points = first..rows.len().min(first + step);
                let mut add = |at: usize, distances: &[f64]| {
                    let (own, own_weight) = places[queries.start + at];
                    let (line, others) = (&mut band[own - top], &places[points.clone()]);
                    let later = others.partition_point(|place| place.0 <= own);
                    let (others, distances) = (&others[later..], &distances[later..]);
                    if rows.len() > groups.len() {
                        for (&(other, weight), &distance) in others.iter().zip(distances) {
                            *line.to(other) =
                                linkage.with_pair(*line.to(other), own_weight * weight, distance);
                        }
                    } else if let Some((first, _)) = others.first() {
                        line.values[first - own - 1..][..distances.len()]
                            .copy_from_slice(distances);
                    }
                };
                let (queries, points) = (&rows[queries.clone()], &rows[points.clone()]);
                match &tiles {
                    Some(tiles) => {
                        tiles.for_each_line(queries, points, linkage.is_squared(), &mut add)
                    }
                    None => {
                        for (at, &query) in queries.iter().enumerate() {
                            let distances =
                                points.iter().map(|&point| pairs.distance(query, point));
                            add(at, &distances.collect::<Result<Vec<_>>>()?);
                        }
                    }
                }
            }
            Result::<()>::Ok(())
        })?;
    Ok(tiles.map_or(1.0, |tiles| tiles.unit()))
}
