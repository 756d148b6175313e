//! The last stage of a tile: the norms, the curve and the output, in registers.

use super::curve::specialized;
use super::{Curve, Measure, PANEL_VECTORS, Prepared, WIDEST_PANEL};
use crate::simd::{Lanes, Simd, load, prelude::*, splat, store};
use crate::{Float, vectorized};

/// A few queries against one panel.
pub(super) struct Tile<'a, T> {
    pub queries: &'a Prepared<T>,
    pub rows: &'a [usize],
    pub panel_norms: &'a [T],
    pub differences: bool,
    /// The products, one panel's width for each query.
    pub products: &'a [T],
    pub curve: Curve,
}

/// Where a tile's values go. Samples past the end of the output are padding.
pub(super) enum Output<'a, 'row, T> {
    /// Into one row for each query, from the position `at` on.
    Rows {
        rows: &'a mut [&'row mut [T]],
        at: usize,
    },
    /// Onto one sum for each sample, with a weight for each query.
    Sums {
        weights: &'a [T],
        sums: &'a mut [f64],
    },
}

impl<T: Float> Tile<'_, T> {
    pub fn finish(&self, output: Output<'_, '_, T>) {
        specialized!(self.curve, simd, curve => self.write(simd, curve, output));
    }

    #[inline(always)]
    fn write<S: Simd>(&self, simd: S, curve: Curve, output: Output<'_, '_, T>) {
        let lanes = Lanes::<T, S>::LEN;
        let width = PANEL_VECTORS * lanes;
        let queries = self.rows.iter().zip(self.products.chunks_exact(width));
        match output {
            Output::Rows { rows, at } => {
                let mut padded = [T::ZERO; WIDEST_PANEL];
                for ((&row, products), out) in queries.zip(rows) {
                    let out = &mut out[at..];
                    let whole = out.get_mut(..width).unwrap_or(&mut padded[..width]);
                    for (k, &values) in self.values(simd, curve, row, products).iter().enumerate() {
                        store(simd, whole, k * lanes, values);
                    }
                    if out.len() < width {
                        out.copy_from_slice(&padded[..out.len()]);
                    }
                }
            }
            Output::Sums { weights, sums } => {
                let mut partial = [splat(simd, T::ZERO); PANEL_VECTORS];
                for ((&row, products), &weight) in queries.zip(weights) {
                    for (partial, &values) in partial
                        .iter_mut()
                        .zip(&self.values(simd, curve, row, products))
                    {
                        *partial = values.mul_add(weight, *partial);
                    }
                }
                let mut padded = [0.0; WIDEST_PANEL];
                for (k, &partial) in partial.iter().enumerate() {
                    T::add_lanes_to::<S>(partial, &mut padded[k * lanes..]);
                }
                sums.iter_mut()
                    .zip(&padded[..width])
                    .for_each(|(sum, partial)| *sum += partial);
            }
        }
    }

    /// The finished values of one query.
    #[inline(always)]
    fn values<S: Simd>(
        &self,
        simd: S,
        curve: Curve,
        row: usize,
        products: &[T],
    ) -> [Lanes<T, S>; PANEL_VECTORS] {
        let lanes = Lanes::<T, S>::LEN;
        let width = PANEL_VECTORS * lanes;
        let mut values = [splat(simd, T::ZERO); PANEL_VECTORS];
        for (k, value) in values.iter_mut().enumerate() {
            *value = load(simd, products, k * lanes);
        }
        if self.queries.measure == Measure::SquaredDistance {
            let (norm, panel_norms) = (
                self.queries.expanded_norm(row, self.differences),
                &self.panel_norms[..width],
            );
            for (k, value) in values.iter_mut().enumerate() {
                *value = value.mul_add(T::from(-2_i8), load(simd, panel_norms, k * lanes) + norm);
            }
        }
        curve.apply::<T, S, PANEL_VECTORS>(simd, values)
    }
}
