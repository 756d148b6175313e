//! The binary and listed columns of a tile, one query at a time.

use super::{PANEL_VECTORS, Prepared};
use crate::simd::{Lanes, Simd, load, prelude::*, splat, store};
use crate::{Float, vectorized};

/// Adds a·b over those columns to `tile[query][sample]`, which counts as 0 if `is_blank`.
pub(super) fn products<T: Float>(
    panel: &[T],
    queries: &Prepared<T>,
    rows: &[usize],
    is_blank: bool,
    tile: &mut [T],
) {
    vectorized!(simd => multiply(simd, panel, queries, rows, is_blank, tile));
}

#[inline(always)]
fn multiply<T: Float, S: Simd>(
    simd: S,
    panel: &[T],
    queries: &Prepared<T>,
    rows: &[usize],
    is_blank: bool,
    tile: &mut [T],
) {
    let lanes = Lanes::<T, S>::LEN;
    let width = PANEL_VECTORS * lanes;
    let (words, lines) = panel.split_at(queries.widths.stride::<T>() * width);
    let words = &words[queries.widths.dense * width..];
    for (&row, tile) in rows.iter().zip(tile.chunks_exact_mut(width)) {
        let mut sums = [splat(simd, T::ZERO); PANEL_VECTORS];
        if !words.is_empty() {
            // Counting in the lowest bits of this number yields a float without a conversion.
            let base = splat(simd, T::from_f64((1_u64 << T::FRACTION_BITS) as f64));
            let mut counts = [base.to_bits(); PANEL_VECTORS];
            for (&word, samples) in queries.stored(row)[queries.widths.dense..]
                .iter()
                .zip(words.chunks_exact(width))
            {
                for (k, count) in counts.iter_mut().enumerate() {
                    *count += (load(simd, samples, k * lanes).to_bits()
                        & splat(simd, word).to_bits())
                    .count_ones();
                }
            }
            for (sum, &count) in sums.iter_mut().zip(&counts) {
                *sum = (Lanes::<T, S>::from_bits(count) - base) * queries.bit_product;
            }
        }
        for &(slot, factor) in queries.listed.row(row) {
            let samples = &lines[slot as usize * width..(slot as usize + 1) * width];
            for (k, sum) in sums.iter_mut().enumerate() {
                *sum = load(simd, samples, k * lanes).mul_add(factor, *sum);
            }
        }
        for (k, &sum) in sums.iter().enumerate() {
            store(
                simd,
                tile,
                k * lanes,
                if is_blank {
                    sum
                } else {
                    sum + load(simd, tile, k * lanes)
                },
            );
        }
    }
}
