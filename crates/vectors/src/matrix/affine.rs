//! One affine function of each dense row.

use fearless_simd::{f64x2, f64x4};

use super::{Dense, Rows};
use crate::simd::{Simd, f64x8, prelude::*};
use crate::{Float, vectorized};

impl<T: Float> Dense<'_, T> {
    /// Sets `out` to w·x + b for the rows x from `first` on.
    ///
    /// # Panics
    /// Unless there is a weight for each column and a row for each result.
    pub fn affine(&self, first: usize, weights: &[f64], intercept: f64, out: &mut [f64]) {
        assert_eq!(weights.len(), self.columns(), "the lengths differ");
        vectorized!(simd => match weights.len() {
            0 => out.fill(intercept),
            1 => (first..).zip(out).for_each(|(row, out)| *out = self[row][0].to_f64() * weights[0] + intercept),
            2..4 => self.in_runs::<_, f64x2<_>>(simd, first, weights, intercept, out),
            4..8 => self.in_runs::<_, f64x4<_>>(simd, first, weights, intercept, out),
            _ => self.in_runs::<_, f64x8<_>>(simd, first, weights, intercept, out),
        });
    }

    /// The last run overlaps the one before, with weight 0 there, which leaves no slow tail.
    #[inline(always)]
    fn in_runs<S: Simd, V: SimdFloat<S, Element = f64>>(
        &self,
        simd: S,
        first: usize,
        weights: &[f64],
        intercept: f64,
        out: &mut [f64],
    ) {
        let (last, covered) = (
            weights.len() - V::LEN,
            (weights.len() - 1) / V::LEN * V::LEN,
        );
        let last_weights = V::from_fn(simd, |k| {
            if last + k < covered {
                0.0
            } else {
                weights[last + k]
            }
        });
        match self.as_slice() {
            Some(all) => {
                for (out, row) in out
                    .iter_mut()
                    .zip(all[first * weights.len()..].chunks_exact(weights.len()))
                {
                    *out = dot(simd, row, &weights[..covered], last_weights) + intercept;
                }
            }
            None => {
                for (row, out) in (first..).zip(out) {
                    *out = dot(simd, self.row(row), &weights[..covered], last_weights) + intercept;
                }
            }
        }
    }
}

/// The products of `row` with the `first` weights, and of its end with the `last`, summed.
#[inline(always)]
fn dot<S: Simd, V: SimdFloat<S, Element = f64>>(
    simd: S,
    row: &[impl Float],
    first: &[f64],
    last: V,
) -> f64 {
    let end: V = widen(simd, &row[row.len() - V::LEN..]);
    // Two sums hide the latency of the additions.
    let mut sums = [V::splat(simd, 0.0), end * last];
    for (values, weights) in row.chunks_exact(V::LEN).zip(first.chunks_exact(V::LEN)) {
        let (values, weights): (V, _) = (widen(simd, values), V::from_slice(simd, weights));
        sums = [sums[1], values.mul_add(weights, sums[0])];
    }
    (sums[0] + sums[1]).reduce_sum()
}

#[inline(always)]
fn widen<S: Simd, V: SimdFloat<S, Element = f64>>(simd: S, values: &[impl Float]) -> V {
    V::from_fn(simd, |lane| values[..V::LEN][lane].to_f64())
}
