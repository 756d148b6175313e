//! ZᵀZ for rows that are made on the fly, at half the work of a general product.
//!
//! A batch of rows is packed once, into strips one vector wide, and serves as both factors. Sums are
//! kept in panels of three strips, each from the first row of the result down to the diagonal.

use std::ops::Range;

use rayon::prelude::*;

use super::add_scaled;
use crate::simd::{Aligned, Lanes, Simd, lane_count, load, prelude::*, splat, store};
use crate::{Float, pages, vectorized};

/// The rows in a batch. A panel of them fits the first-level cache, and an odd count spreads the
/// strips over its sets.
const DEPTH: usize = 127;
const PANEL_STRIPS: usize = 3;
/// The most values that are asked for at once, unless one row has more.
const BLOCK_VALUES: usize = 1 << 11;
/// The most sums that all parts of the rows keep together.
const SUMS_BUDGET: usize = 1 << 21;
/// The number of multiplications that is worth handing to another thread.
const WORK_PER_TASK: usize = 1 << 21;

/// Σᵢ zᵢzᵢᵀ over `rows` rows, as a full `columns × columns` matrix. `fill(i, z)` writes all of zᵢ.
///
/// For a weighted covariance, write √wᵢ·(xᵢ − mean). Products are summed in `T` over about a hundred
/// rows, and from there on in `f64`.
///
/// ```
/// let x = [[1.0_f32, 2.0], [3.0, 4.0]];
/// let gram = wideberth_vectors::products::gram(2, 2, &|row, z| z.copy_from_slice(&x[row]));
/// assert_eq!(gram, [10.0, 14.0, 14.0, 20.0]);
/// ```
pub fn gram<T: Float>(
    rows: usize,
    columns: usize,
    fill: &(dyn Fn(usize, &mut [T]) + Sync),
) -> Vec<f64> {
    gram_of_blocks(rows, columns, &|rows, block, stride| {
        for (row, z) in rows.zip(block.chunks_mut(stride)) {
            fill(row, &mut z[..columns]);
        }
    })
}

/// Writes some rows to a block, each the given number of values after the last.
type FillBlock<'a, T> = dyn Fn(Range<usize>, &mut [T], usize) + Sync + 'a;

/// [`gram`] by `fill(rows, block, stride)`, which spares narrow rows a call each. What lies
/// between the rows of a block is 0, and must stay so.
pub fn gram_of_blocks<T: Float>(rows: usize, columns: usize, fill: &FillBlock<'_, T>) -> Vec<f64> {
    let width = PANEL_STRIPS * lane_count::<T>();
    let padded = columns.max(1).next_multiple_of(width);
    let block_rows = (BLOCK_VALUES / padded).clamp(1, DEPTH).min(rows.max(1));
    let size = padded * (padded + width) / 2;
    let parts = (rows * size / WORK_PER_TASK).min(SUMS_BUDGET / size);
    let parts = 1 << parts.clamp(1, 64).ilog2();

    let sum_part = |part: usize| {
        let mut panels: Vec<_> = (1..=padded / width)
            .map(|panel| Aligned::zeros(panel * width * width))
            .collect();
        let mut block = Aligned::zeros(block_rows * padded);
        let mut strips = Aligned::zeros(padded * DEPTH);
        let end = rows * (part + 1) / parts;
        for first in (rows * part / parts..end).step_by(DEPTH) {
            let depth = DEPTH.min(end - first);
            for start in (0..depth).step_by(block_rows) {
                let count = block_rows.min(depth - start);
                let block = &mut block[..count * padded];
                fill(first + start..first + start + count, block, padded);
                vectorized!(simd => for (k, row) in (start..).zip(block.chunks_exact(padded)) {
                    pack(simd, row, k, &mut strips);
                });
            }
            let add = |sums: &mut Aligned<f64>| {
                vectorized!(simd => add_panel::<T, _>(simd, &strips, columns, depth, sums));
            };
            if size * depth < 2 * WORK_PER_TASK {
                panels.iter_mut().for_each(add);
            } else {
                panels.par_iter_mut().for_each(add);
            }
        }
        panels
    };
    let mut parts: Vec<_> = (0..parts).into_par_iter().map(sum_part).collect();

    let mut panels = parts.swap_remove(0);
    for part in parts {
        for (sums, more) in panels.iter_mut().zip(part) {
            add_scaled(sums, 1.0, &more);
        }
    }
    let mut gram = pages::zeros(columns * columns);
    for (first, sums) in (0..).step_by(width).zip(panels) {
        for (i, sums) in (0..columns).zip(sums.chunks_exact(width)) {
            for (j, &sum) in (first..columns).zip(sums) {
                (gram[i * columns + j], gram[j * columns + i]) = (sum, sum);
            }
        }
    }
    gram
}

#[inline(always)]
fn pack<T: Float, S: Simd>(simd: S, row: &[T], k: usize, strips: &mut [T]) {
    let lanes = Lanes::<T, S>::LEN;
    let strips = strips.chunks_exact_mut(DEPTH * lanes);
    for (strip, values) in strips.zip(row.chunks_exact(lanes)) {
        store(simd, strip, k * lanes, load(simd, values, 0));
    }
}

#[inline(always)]
fn add_panel<T: Float, S: Simd>(
    simd: S,
    strips: &[T],
    columns: usize,
    depth: usize,
    sums: &mut [f64],
) {
    // A group of rows fills the vector registers, and lies within one strip.
    if const { S::f32s::LEN == 16 } {
        add_in_groups::<T, S, 8>(simd, strips, columns, depth, sums);
    } else if const { Lanes::<T, S>::LEN >= 4 } {
        add_in_groups::<T, S, 4>(simd, strips, columns, depth, sums);
    } else {
        add_in_groups::<T, S, 2>(simd, strips, columns, depth, sums);
    }
}

#[inline(always)]
fn add_in_groups<T: Float, S: Simd, const GROUP: usize>(
    simd: S,
    strips: &[T],
    columns: usize,
    depth: usize,
    sums: &mut [f64],
) {
    let lanes = Lanes::<T, S>::LEN;
    let width = PANEL_STRIPS * lanes;
    let strip = |index: usize| strips[index * DEPTH * lanes..][..depth * lanes].chunks_exact(lanes);
    let first = (sums.len() / width - width) / lanes;
    let groups = (0..columns).step_by(GROUP);
    for (i, sums) in groups.zip(sums.chunks_exact_mut(GROUP * width)) {
        let mut tile = [[splat(simd, T::ZERO); PANEL_STRIPS]; GROUP];
        let panel = strip(first).zip(strip(first + 1)).zip(strip(first + 2));
        let lane = i % lanes / GROUP * GROUP;
        for (left, ((a, b), c)) in strip(i / lanes).zip(panel) {
            let right = [load(simd, a, 0), load(simd, b, 0), load(simd, c, 0)];
            for (tile, &left) in tile.iter_mut().zip(&left[lane..lane + GROUP]) {
                for (sum, right) in tile.iter_mut().zip(right) {
                    *sum = right.mul_add(left, *sum);
                }
            }
        }
        for (k, &sum) in tile.as_flattened().iter().enumerate() {
            T::add_lanes_to::<S>(sum, &mut sums[k * lanes..]);
        }
    }
}
