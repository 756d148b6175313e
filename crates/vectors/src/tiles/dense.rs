//! The dense columns of a tile: a small matrix product, held in registers.

use super::{PANEL_VECTORS, Prepared};
use crate::simd::{Lanes, Simd, load, prelude::*, splat, store};
use crate::{Float, slices::add_product, vectorized};

/// The number of columns whose part of a panel stays in the first-level cache.
const DEPTH: usize = 128;

/// Sets `tile[query][sample]` to a·b, or to −½‖a − b‖² if `differences`, over the dense columns.
pub(super) fn products<T: Float>(
    panel: &[T],
    queries: &Prepared<T>,
    rows: &[usize],
    differences: bool,
    tile: &mut [T],
) {
    if differences {
        vectorized!(simd => fit_to_registers::<T, _, true>(simd, panel, queries, rows, tile));
    } else {
        vectorized!(simd => fit_to_registers::<T, _, false>(simd, panel, queries, rows, tile));
    }
}

#[inline(always)]
fn fit_to_registers<T: Float, S: Simd, const DIFFERENCES: bool>(
    simd: S,
    panel: &[T],
    queries: &Prepared<T>,
    rows: &[usize],
    tile: &mut [T],
) {
    // AVX-512 and NEON have 32 vector registers; the others have 16.
    if const { S::f32s::LEN == 16 || cfg!(target_arch = "aarch64") } {
        in_groups::<T, S, DIFFERENCES, 6>(simd, panel, queries, rows, tile);
    } else if DIFFERENCES {
        in_groups::<T, S, DIFFERENCES, 2>(simd, panel, queries, rows, tile);
    } else {
        in_groups::<T, S, DIFFERENCES, 3>(simd, panel, queries, rows, tile);
    }
}

#[inline(always)]
fn in_groups<T: Float, S: Simd, const DIFFERENCES: bool, const GROUP: usize>(
    simd: S,
    panel: &[T],
    queries: &Prepared<T>,
    rows: &[usize],
    tile: &mut [T],
) {
    let width = PANEL_VECTORS * Lanes::<T, S>::LEN;
    let (groups, rest) = rows.as_chunks::<GROUP>();
    let (grouped_tile, rest_tile) = tile.split_at_mut(groups.len() * GROUP * width);
    for (block, panel) in panel[..queries.widths.dense * width]
        .chunks(DEPTH * width)
        .enumerate()
    {
        for (group, tile) in groups
            .iter()
            .zip(grouped_tile.chunks_exact_mut(GROUP * width))
        {
            multiply::<T, S, DIFFERENCES, GROUP>(simd, panel, queries, group, block * DEPTH, tile);
        }
        for (&row, tile) in rest.iter().zip(rest_tile.chunks_exact_mut(width)) {
            multiply::<T, S, DIFFERENCES, 1>(simd, panel, queries, &[row], block * DEPTH, tile);
        }
    }
}

/// Adds the columns of `panel`, which start at `first_column`, to the tile of `GROUP` queries.
#[inline(always)]
fn multiply<T: Float, S: Simd, const DIFFERENCES: bool, const GROUP: usize>(
    simd: S,
    panel: &[T],
    queries: &Prepared<T>,
    rows: &[usize; GROUP],
    first_column: usize,
    tile: &mut [T],
) {
    let lanes = Lanes::<T, S>::LEN;
    let width = PANEL_VECTORS * lanes;
    let depth = panel.len() / width;
    let mut values = [&panel[..depth]; GROUP];
    for (values, &row) in values.iter_mut().zip(rows) {
        *values = &queries.dense(row)[first_column..][..depth];
    }
    let mut sums = [[splat(simd, T::ZERO); PANEL_VECTORS]; GROUP];
    for (column, samples) in (0..depth).zip(panel.chunks_exact(width)) {
        for (sums, values) in sums.iter_mut().zip(&values) {
            let value = splat(simd, values[column]);
            for (k, sum) in sums.iter_mut().enumerate() {
                *sum =
                    add_product::<T, S, DIFFERENCES>(load(simd, samples, k * lanes), value, *sum);
            }
        }
    }
    let tile = &mut tile[..GROUP * width];
    for (query, &sums) in sums.iter().enumerate() {
        for (k, &sum) in sums.iter().enumerate() {
            let at = query * width + k * lanes;
            let sum = if DIFFERENCES {
                sum * T::from_f64(-0.5)
            } else {
                sum
            };
            store(
                simd,
                tile,
                at,
                if first_column == 0 {
                    sum
                } else {
                    sum + load(simd, tile, at)
                },
            );
        }
    }
}
