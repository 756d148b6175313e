//! Exponentials of whole vectors, to within a few units in the last place.

use std::f64::consts::{LN_2, LOG2_E};

use crate::Float;
use crate::simd::{Lanes, Simd, prelude::*, splat};

/// Chebyshev fits of (2ʳ − 1) / r on [−½, ½], from the highest power down.
const SERIES_F32: [[f64; 2]; 3] = [
    [0.0001545316294512069, 0.0013390863364671234],
    [0.009618082557277852, 0.05550357114219078],
    [0.24022650760568126, LN_2 + 7.4662835e-9],
];
const SERIES_F64: [[f64; 2]; 6] = [
    [2.5729324177362305e-11, 4.4558179083360645e-10],
    [7.0548973041554995e-09, 1.0178057087733941e-07],
    [1.3215486808705563e-06, 1.5252733841556773e-05],
    [0.00015403530393370734, 0.001333355814640647],
    [0.00961812910762848, 0.055504108664821625],
    [0.24022650695910072, LN_2],
];

const fn exponent_bias<T: Float>() -> f64 {
    if T::BITS == 32 { 127.0 } else { 1023.0 }
}

/// Splits each x into an integer n and a remainder r, and returns 2ⁿ, r and (2ʳ − 1) / r.
///
/// The vectors advance in step, so that the processor overlaps their long chains of operations.
#[inline(always)]
fn split<T: Float, S: Simd, const N: usize>(simd: S, x: [Lanes<T, S>; N]) -> [[Lanes<T, S>; N]; 3] {
    // Adding this rounds to an integer and leaves the biased exponent in the lowest bits.
    let rounder = T::from_f64((1_u64 << T::FRACTION_BITS) as f64 + exponent_bias::<T>());
    let (mut powers, mut remainders) = (x, x);
    for k in 0..N {
        let rounded = x[k] + rounder;
        powers[k] = Lanes::<T, S>::from_bits(rounded.to_bits() << T::FRACTION_BITS);
        remainders[k] -= rounded - rounder;
    }
    // Two powers at a time halve the length of each chain.
    let series: &[[f64; 2]] = if T::BITS == 32 {
        &SERIES_F32
    } else {
        &SERIES_F64
    };
    let mut slopes = x;
    for (term, &[odd, even]) in series.iter().enumerate() {
        for (slope, &remainder) in slopes.iter_mut().zip(&remainders) {
            let pair = remainder.mul_add(T::from_f64(odd), splat(simd, T::from_f64(even)));
            *slope = if term == 0 {
                pair
            } else {
                slope.mul_add(remainder * remainder, pair)
            };
        }
    }
    [powers, remainders, slopes]
}

/// 2ˣ for x below the largest exponent of `T`.
///
/// Results under 2⁻¹⁰⁴ (`f32`) or 2⁻⁹⁷¹ (`f64`) are 0: a product with them could be subnormal, which
/// some processors handle very slowly.
#[inline(always)]
pub fn exp2<T: Float, S: Simd>(simd: S, x: Lanes<T, S>) -> Lanes<T, S> {
    exp2_each::<T, S, 1>(simd, [x])[0]
}

/// [`exp2`] of several vectors, which is faster than one after another.
#[inline(always)]
pub fn exp2_each<T: Float, S: Simd, const N: usize>(
    simd: S,
    mut x: [Lanes<T, S>; N],
) -> [Lanes<T, S>; N] {
    let lowest = T::from_f64(f64::from(T::FRACTION_BITS) - exponent_bias::<T>());
    let [powers, remainders, slopes] = split::<T, S, N>(simd, x);
    for k in 0..N {
        let value = slopes[k].mul_add(remainders[k], T::from(1_u8)) * powers[k];
        x[k] = x[k].simd_lt(lowest).select(splat(simd, T::ZERO), value);
    }
    x
}

/// log₂ x for a positive x that is neither subnormal nor in the top octave of `T`.
#[inline(always)]
pub fn log2<T: Float, S: Simd>(_: S, x: Lanes<T, S>) -> Lanes<T, S> {
    let biased = (x * T::from_f64(std::f64::consts::SQRT_2)).to_bits() >> T::FRACTION_BITS;
    let power = Lanes::<T, S>::from_bits(biased << T::FRACTION_BITS);
    // An integer in the lowest bits of this number is added to it.
    let carrier = (1_u64 << T::FRACTION_BITS) as f64;
    let zero = x * T::ZERO;
    let exponent = Lanes::<T, S>::from_bits(biased | (zero + T::from_f64(carrier)).to_bits())
        - T::from_f64(carrier + exponent_bias::<T>());
    // ln(x / power) = 2·atanh(s), with |s| < 0.172.
    let s = (x - power) / (x + power);
    let mut series = zero;
    for term in (0..if T::BITS == 32 { 5 } else { 10 }).rev() {
        series = series.mul_add(s * s, T::from_f64(2.0 * LOG2_E / f64::from(2 * term + 1)));
    }
    series.mul_add(s, exponent)
}

/// The hyperbolic tangent.
#[inline(always)]
pub fn tanh<T: Float, S: Simd>(simd: S, x: Lanes<T, S>) -> Lanes<T, S> {
    // From 20 on the result rounds to 1. Selecting, unlike `min`, keeps NaN.
    let limit = splat(simd, T::from(20_u8));
    let size = x.abs().simd_gt(limit).select(limit, x.abs());
    let [[power], [remainder], [slope]] =
        split::<T, S, 1>(simd, [size * T::from_f64(-2.0 * LOG2_E)]);
    // exp(−2|x|) − 1, formed without cancellation near 0.
    let decay = (slope * remainder).mul_add(power, power - T::from(1_u8));
    (decay / (decay + T::from(2_u8))).copysign(x)
}
