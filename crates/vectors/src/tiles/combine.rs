//! Weighted sums over blocks that are already in memory.

use super::PANEL_VECTORS;
use crate::simd::{Lanes, Simd, load, prelude::*, splat};
use crate::{Float, slices::sum_of_products, vectorized};

/// Adds Σᵢ `weights[i]`·`rows[i][j]` to `sums[j]`. The sum over i is taken in `T`, so keep it short.
///
/// # Panics
/// If a row is shorter than `sums`.
pub fn add_weighted_rows<T: Float>(rows: &[&[T]], weights: &[T], sums: &mut [f64]) {
    #[inline(always)]
    fn add<T: Float, S: Simd>(simd: S, rows: &[&[T]], weights: &[T], sums: &mut [f64]) {
        let lanes = Lanes::<T, S>::LEN;
        let width = PANEL_VECTORS * lanes;
        let whole = sums.len() / width * width;
        for at in (0..whole).step_by(width) {
            let mut partial = [splat(simd, T::ZERO); PANEL_VECTORS];
            for (row, &weight) in rows.iter().zip(weights) {
                let row = &row[at..at + width];
                for (k, partial) in partial.iter_mut().enumerate() {
                    *partial = load(simd, row, k * lanes).mul_add(weight, *partial);
                }
            }
            for (k, &partial) in partial.iter().enumerate() {
                T::add_lanes_to::<S>(partial, &mut sums[at + k * lanes..]);
            }
        }
        for (row, weight) in rows.iter().zip(weights) {
            for (sum, value) in sums[whole..].iter_mut().zip(&row[whole..]) {
                *sum += weight.to_f64() * value.to_f64();
            }
        }
    }
    vectorized!(simd => add(simd, rows, weights, sums));
}

/// Adds the dot product of `values` with the k-th row of `weights`, which has as many columns, to
/// `sums[k]`.
pub fn add_dots<T: Float>(values: &[T], weights: &[T], sums: &mut [f64]) {
    #[inline(always)]
    fn add<T: Float, S: Simd>(simd: S, values: &[T], weights: &[T], sums: &mut [f64]) {
        for (sum, weights) in sums
            .iter_mut()
            .zip(weights.chunks_exact(values.len().max(1)))
        {
            *sum += sum_of_products::<T, S, false>(simd, values, weights).to_f64();
        }
    }
    vectorized!(simd => add(simd, values, weights, sums));
}
