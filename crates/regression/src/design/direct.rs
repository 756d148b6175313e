//! Products of a dense Z with a few outputs, straight from the caller's rows.
//!
//! With so little arithmetic for each value, writing Z down would take longer than using it. Rows are
//! read in runs of one vector. The last run overlaps the one before, where its scale is 0, which
//! leaves no slow tail.

use std::array::from_fn;

use wideberth_vectors::simd::{Simd, f64x8, prelude::*};
use wideberth_vectors::{Dense, Float, Rows, Samples, pages::prefetch, vectorized};

use super::Design;
use super::pass::{BLOCK, Serial};

/// The most outputs, whose sums for a tile of rows fill the registers.
pub(super) const FEW: usize = 4;
const TILE: usize = 4;
const LANES: usize = 8;
/// The values of the rows that are used twice while they are in the cache.
const BLOCK_VALUES: usize = 1 << 12;
/// So few rows are in the cache already.
const CACHED_ROWS: usize = 1 << 12;

/// How the columns of a run become entries of z.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Run {
    shift: [f64; LANES],
    scale: [f64; LANES],
}

impl Run {
    #[inline(always)]
    fn z<S: Simd>(&self, simd: S, row: &[impl Float], at: usize) -> f64x8<S> {
        (load(simd, row, at) - f64x8::from_slice(simd, &self.shift))
            * f64x8::from_slice(simd, &self.scale)
    }
}

/// Where the run with this `index` starts in a row of `len` values.
#[inline(always)]
fn start(index: usize, len: usize) -> usize {
    (index * LANES).min(len.saturating_sub(LANES))
}

/// The run from `at` on, or the last if that would end past the row. In a row shorter than a run,
/// the last value repeats.
#[inline(always)]
fn load<S: Simd, T: Float>(simd: S, row: &[T], at: usize) -> f64x8<S> {
    let mut lanes = [0.0; LANES];
    if row.len() >= LANES {
        let run = &row[at.min(row.len() - LANES)..][..LANES];
        for lane in 0..LANES {
            lanes[lane] = run[lane].to_f64();
        }
        return f64x8::from_slice(simd, &lanes);
    }
    for lane in 0..LANES {
        lanes[lane] = row[lane.min(row.len() - 1)].to_f64();
    }
    f64x8::from_slice(simd, &lanes)
}

pub(super) struct Direct<'a, T> {
    x: &'a Dense<'a, T>,
    constant: f64,
    runs: Vec<Run>,
}

/// The passes of a [`Direct`] of either precision.
pub(super) trait DensePasses: Sync {
    /// Adds the part of G that comes from `rows`, and returns the sum of `visit`.
    fn add(&self, rows: &[usize], c: &[f64], gradient: &mut [f64], visit: &mut Serial<'_>) -> f64;
    /// Σᵢ weightsᵢ·zᵢⱼ² for each j, over `rows`.
    fn squares(&self, rows: &[usize], weights: &[f64]) -> Vec<f64>;
}

impl<T: Float> DensePasses for Direct<'_, T> {
    fn add(&self, rows: &[usize], c: &[f64], gradient: &mut [f64], visit: &mut Serial<'_>) -> f64 {
        let width = 1 + self.x.columns();
        let outputs = c.len() / width;
        if outputs == 1 {
            return self.add_by_output::<1>(rows, 1, c, gradient, visit);
        }
        let (mut by_output, mut sums) = (vec![0.0; FEW * width], vec![0.0; FEW * width]);
        for (k, line) in by_output.chunks_exact_mut(width).take(outputs).enumerate() {
            line.iter_mut()
                .zip(c.chunks_exact(outputs))
                .for_each(|(to, c)| *to = c[k]);
        }
        let sum = self.add_by_output::<FEW>(rows, outputs, &by_output, &mut sums, visit);
        for (k, line) in sums.chunks_exact(width).take(outputs).enumerate() {
            gradient
                .chunks_exact_mut(outputs)
                .zip(line)
                .for_each(|(total, sum)| total[k] += sum);
        }
        sum
    }

    fn squares(&self, rows: &[usize], weights: &[f64]) -> Vec<f64> {
        let (mut sums, size) = (vec![0.0; 1 + self.x.columns()], self.block_rows());
        for (rows, weights) in rows.chunks(size).zip(weights.chunks(size)) {
            vectorized!(simd => self.combine::<_, 1, true>(simd, rows, 1, weights, &mut sums));
        }
        sums
    }
}

impl<'a, T: Float> Direct<'a, T> {
    pub fn new(design: &Design<'_>, x: &'a Dense<'a, T>) -> Self {
        let run = |index: usize| {
            let slot = |lane| start(index, x.columns()) + lane;
            let is_own = |lane| (index * LANES..x.columns()).contains(&slot(lane));
            let part = |of: &[f64]| from_fn(|lane| of.get(slot(lane)).copied().unwrap_or(0.0));
            let (shift, scale): (_, [f64; LANES]) = (part(&design.shift), part(&design.scale));
            Run {
                shift,
                scale: from_fn(|lane| f64::from(is_own(lane)) * scale[lane]),
            }
        };
        Self {
            x,
            constant: f64::from(design.intercept),
            runs: (0..x.columns().div_ceil(LANES)).map(run).collect(),
        }
    }

    fn block_rows(&self) -> usize {
        (BLOCK_VALUES / (1 + self.x.columns()))
            .clamp(4 * TILE, BLOCK)
            .next_multiple_of(TILE)
    }

    /// [`add`](DensePasses::add) for Cᵀ and Gᵀ, of whose `K` rows only `outputs` count.
    fn add_by_output<const K: usize>(
        &self,
        rows: &[usize],
        outputs: usize,
        c: &[f64],
        gradient: &mut [f64],
        visit: &mut Serial<'_>,
    ) -> f64 {
        let (mut scores, mut sum) = ([[0.0; K]; BLOCK], 0.0);
        for rows in rows.chunks(self.block_rows()) {
            let scores = scores.as_flattened_mut();
            vectorized!(simd => self.score::<_, K>(simd, rows, c, outputs, scores));
            sum += visit(rows, &mut scores[..rows.len() * outputs]);
            vectorized!(simd => self.combine::<_, K, false>(simd, rows, outputs, scores, gradient));
        }
        sum
    }

    /// Writes `outputs` scores for each row, and after them some that mean nothing.
    #[inline(always)]
    fn score<S: Simd, const K: usize>(
        &self,
        simd: S,
        rows: &[usize],
        c: &[f64],
        outputs: usize,
        scores: &mut [f64],
    ) {
        let len = self.x.columns();
        if rows[rows.len() - 1].wrapping_sub(rows[0]) >= rows.len() && self.x.len() > CACHED_ROWS {
            // No processor foresees which rows a batch takes.
            for &row in rows {
                prefetch(&self.x.row(row)[..len.min(32)]);
            }
        }
        let mut planes = [(0.0, &c[..0]); K];
        for k in 0..K {
            planes[k] = (
                self.constant * c[k * (1 + len)],
                &c[k * (1 + len) + 1..][..len],
            );
        }
        for (first, tile) in (0..).step_by(TILE).zip(rows.chunks(TILE)) {
            let mut lines = [&[][..]; TILE];
            for r in 0..TILE {
                lines[r] = &self.x.row(tile[r.min(tile.len() - 1)])[..len];
            }
            let mut sums = [[f64x8::splat(simd, 0.0); K]; TILE];
            for (index, run) in self.runs.iter().enumerate() {
                let (at, mut z) = (index * LANES, [f64x8::splat(simd, 0.0); TILE]);
                for r in 0..TILE {
                    z[r] = run.z(simd, lines[r], at);
                }
                for k in 0..K {
                    let slopes = load(simd, planes[k].1, at);
                    for r in 0..TILE {
                        sums[r][k] = z[r].mul_add(slopes, sums[r][k]);
                    }
                }
            }
            for r in 0..TILE {
                let own = &mut scores[(first + r) * outputs..][..K];
                for k in 0..K {
                    own[k] = planes[k].0 + sums[r][k].reduce_sum();
                }
            }
        }
    }

    /// Adds each row's z, or its `SQUARES`, times each of its `outputs` factors to that row of `sums`.
    #[inline(always)]
    fn combine<S: Simd, const K: usize, const SQUARES: bool>(
        &self,
        simd: S,
        rows: &[usize],
        outputs: usize,
        factors: &[f64],
        sums: &mut [f64],
    ) {
        let len = self.x.columns();
        let (mut lines, mut totals) = ([(&[][..], [0.0; K]); BLOCK], [0.0; K]);
        for (r, (line, &row)) in lines.iter_mut().zip(rows).enumerate() {
            line.0 = self.x.row(row);
            line.1.copy_from_slice(&factors[r * outputs..][..K]);
            for (total, factor) in totals.iter_mut().zip(line.1) {
                *total += factor;
            }
        }
        for k in 0..K {
            sums[k * (1 + len)] += self.constant * totals[k];
        }
        for (index, run) in self.runs.iter().enumerate() {
            let mut own = [f64x8::splat(simd, 0.0); K];
            for (line, factors) in &lines[..rows.len()] {
                let z = run.z(simd, &line[..len], index * LANES);
                let z = if SQUARES { z * z } else { z };
                for k in 0..K {
                    own[k] = z.mul_add(factors[k], own[k]);
                }
            }
            for k in 0..K {
                let sums = &mut sums[k * (1 + len) + 1..][..len][start(index, len)..];
                if let Some(sums) = sums.get_mut(..LANES) {
                    (own[k] + f64x8::from_slice(simd, sums)).store_slice(sums);
                } else {
                    let own: [f64; LANES] = own[k].into();
                    sums.iter_mut().zip(own).for_each(|(sum, own)| *sum += own);
                }
            }
        }
    }
}
