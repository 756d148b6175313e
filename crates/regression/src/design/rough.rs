//! A single-precision copy of a dense Z, for products that only steer a search.
//!
//! A pass over a large matrix waits for memory, so half the bytes make it twice as fast. A general
//! matrix product would also spend more time on packing Z than on so few outputs.

use rayon::prelude::*;

use wideberth_vectors::products::{gram, rescale};
use wideberth_vectors::simd::{Aligned, Lanes, Simd, load, prelude::*, splat, store};
use wideberth_vectors::vectorized;

use super::Design;

/// The number of rows that are used twice while they are in the first-level cache.
const BLOCK: usize = 8;
/// Registers hold the sums of this many rows, or vectors of a row, for a pair of outputs.
const TILE: usize = 4;
const PARTS: usize = 16;

pub(crate) struct Rough {
    rows: usize,
    width: usize,
    /// Rows are padded with zeros to this length, and to whole blocks.
    stride: usize,
    z: Aligned<f32>,
}

impl Rough {
    pub fn new(design: &Design<'_>) -> Self {
        let (rows, width) = (design.rows(), design.width());
        let stride = width.next_multiple_of(TILE * 16);
        let mut z = Aligned::zeros(rows.next_multiple_of(BLOCK) * stride);
        z.par_chunks_mut(stride)
            .take(rows)
            .enumerate()
            .for_each(|(row, z)| design.write(row, &mut z[..width]));
        Self {
            rows,
            width,
            stride,
            z,
        }
    }

    /// Σ weightsᵢ·zᵢzᵢᵀ.
    pub fn gram(&self, weights: &[f64]) -> Vec<f64> {
        gram(self.rows, self.width, &|row, z: &mut [f32]| {
            z.copy_from_slice(&self.z[row * self.stride..][..self.width]);
            rescale(z, weights[row].sqrt() as f32);
        })
    }

    /// Overwrites `product` with ZᵀR, where `visit(rows, scores)` turns rows of ZC into those of R, and
    /// must be linear.
    pub fn pass(
        &self,
        c: &[f64],
        product: &mut [f64],
        visit: &(dyn Fn(&[usize], &mut [f64]) + Sync),
    ) {
        let (outputs, stride) = (c.len() / self.width, self.stride);
        let padded = outputs.next_multiple_of(2);
        // Scaling keeps a tiny direction from vanishing in single precision.
        let unit = c
            .iter()
            .fold(f64::MIN_POSITIVE, |most, c| c.abs().max(most));
        let mut by_output = Aligned::zeros(padded * stride);
        for (k, line) in by_output.chunks_exact_mut(stride).take(outputs).enumerate() {
            line.iter_mut()
                .zip(c.chunks_exact(outputs))
                .for_each(|(to, c)| *to = (c[k] * unit.recip()) as f32);
        }

        let part_rows = self
            .rows
            .div_ceil(PARTS)
            .max(64)
            .max(16 * outputs)
            .next_multiple_of(BLOCK);
        let sum_part = |(part, z): (usize, &[f32])| {
            let mut sums = Aligned::zeros(padded * stride);
            let (mut scores, mut exact) = (vec![[0.0; BLOCK]; padded], vec![0.0; outputs]);
            for (first, z) in (part * part_rows..)
                .step_by(BLOCK)
                .zip(z.chunks(BLOCK * stride))
            {
                vectorized!(simd => forward(simd, z, &by_output, &mut scores));
                for (k, row) in (first..self.rows).take(BLOCK).enumerate() {
                    exact
                        .iter_mut()
                        .zip(&scores)
                        .for_each(|(to, from)| *to = from[k].into());
                    visit(&[row], &mut exact);
                    scores
                        .iter_mut()
                        .zip(&exact)
                        .for_each(|(to, &from)| to[k] = from as f32);
                }
                vectorized!(simd => backward(simd, z, &scores, &mut sums));
            }
            sums
        };
        let parts: Vec<_> = self
            .z
            .par_chunks(part_rows * stride)
            .enumerate()
            .map(sum_part)
            .collect();
        let mut total = vec![0.0; outputs * stride];
        vectorized!(_ => for sums in &parts {
            total.iter_mut().zip(&sums[..]).for_each(|(total, &sum)| *total += unit * f64::from(sum));
        });
        for (k, line) in total.chunks_exact(stride).enumerate() {
            product
                .chunks_exact_mut(outputs)
                .zip(line)
                .for_each(|(product, &sum)| product[k] = sum);
        }
    }
}

/// Sets `scores[output][row]` to the dot product of those rows of `c` and `z`.
#[inline(always)]
fn forward<S: Simd>(simd: S, z: &[f32], c: &[f32], scores: &mut [[f32; BLOCK]]) {
    let (stride, lanes) = (z.len() / BLOCK, Lanes::<f32, S>::LEN);
    for first in (0..BLOCK).step_by(TILE) {
        let row = |k: usize| z[(first + k) * stride..][..stride].chunks_exact(lanes);
        for (c, scores) in c.chunks_exact(2 * stride).zip(scores.chunks_exact_mut(2)) {
            let mut sums = [[splat(simd, 0.0_f32); TILE]; 2];
            let pair = c[..stride]
                .chunks_exact(lanes)
                .zip(c[stride..].chunks_exact(lanes));
            for (((z0, z1), (z2, z3)), (c0, c1)) in
                row(0).zip(row(1)).zip(row(2).zip(row(3))).zip(pair)
            {
                for (k, z) in [z0, z1, z2, z3].into_iter().enumerate() {
                    sums[0][k] = load(simd, z, 0).mul_add(load(simd, c0, 0), sums[0][k]);
                    sums[1][k] = load(simd, z, 0).mul_add(load(simd, c1, 0), sums[1][k]);
                }
            }
            for k in 0..2 * TILE {
                scores[k / TILE][first + k % TILE] = sums[k / TILE][k % TILE].reduce_sum();
            }
        }
    }
}

/// Adds Σ `slopes[output][row]` times that row of `z` to each output's row of `sums`.
#[inline(always)]
fn backward<S: Simd>(simd: S, z: &[f32], slopes: &[[f32; BLOCK]], sums: &mut [f32]) {
    let (stride, lanes) = (z.len() / BLOCK, Lanes::<f32, S>::LEN);
    for (sums, slopes) in sums
        .chunks_exact_mut(2 * stride)
        .zip(slopes.chunks_exact(2))
    {
        for at in (0..stride).step_by(TILE * lanes) {
            let mut tile = [[splat(simd, 0.0_f32); TILE]; 2];
            for row in 0..BLOCK {
                let z = &z[row * stride + at..][..TILE * lanes];
                for k in 0..2 * TILE {
                    let sum = &mut tile[k / TILE][k % TILE];
                    *sum = load(simd, z, k % TILE * lanes).mul_add(slopes[k / TILE][row], *sum);
                }
            }
            for (output, tile) in tile.into_iter().enumerate() {
                let sums = &mut sums[output * stride + at..][..TILE * lanes];
                for (k, sum) in tile.into_iter().enumerate() {
                    store(simd, sums, k * lanes, sum + load(simd, sums, k * lanes));
                }
            }
        }
    }
}
