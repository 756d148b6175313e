//! Exponentials of whole vectors, to within a few units in the last place.

use std::f64::consts::LOG2_E;

use crate::Float;
use crate::simd::{Lanes, Simd, prelude::*, splat};

/// Chebyshev fits of (2ʳ − 1) / r on [−½, ½], from the highest power down.
const SERIES_F32: [f64; 6] = [
    0.000_154_531_629_451_206_9,
    0.001_339_086_336_467_123_4,
    0.009_618_082_557_277_852,
    0.055_503_571_142_190_78,
    0.240_226_507_605_681_26,
    0.693_147_188_026_228_8,
];
const SERIES_F64: [f64; 11] = [
    4.454_960_598_186_518_6e-10,
    7.072_585_949_269_223e-9,
    1.017_806_244_584_577_4e-7,
    1.321_544_258_792_169e-6,
    1.525_273_382_983_612e-5,
    0.000_154_035_304_417_360_5,
    0.001_333_355_814_641_693_6,
    0.009_618_129_107_606_888,
    0.055_504_108_664_821_6,
    0.240_226_506_959_100_97,
    std::f64::consts::LN_2,
];

const fn exponent_bias<T: Float>() -> f64 {
    if T::BITS == 32 { 127.0 } else { 1023.0 }
}

/// Splits x into an integer n and a remainder r, and returns 2ⁿ, r and (2ʳ − 1) / r.
///
/// 2ⁿ is 0 where a product with it could be subnormal, which some processors handle very slowly.
#[inline(always)]
fn split<T: Float, S: Simd>(simd: S, x: Lanes<T, S>) -> [Lanes<T, S>; 3] {
    let lowest = T::from_f64(f64::from(T::FRACTION_BITS) - exponent_bias::<T>());
    // Adding this rounds to an integer and leaves the biased exponent in the lowest bits.
    let rounder = T::from_f64((1_u64 << T::FRACTION_BITS) as f64 + exponent_bias::<T>());
    let zero = splat(simd, T::ZERO);
    let underflows = x.simd_lt(lowest);
    let rounded = x + rounder;
    let power = Lanes::<T, S>::from_bits(rounded.to_bits() << T::FRACTION_BITS);
    let remainder = underflows.select(zero, x - (rounded - rounder));

    let series: &[f64] = if T::BITS == 32 {
        &SERIES_F32
    } else {
        &SERIES_F64
    };
    let mut slope = splat(simd, T::from_f64(series[0]));
    for &coefficient in &series[1..] {
        slope = slope.mul_add(remainder, T::from_f64(coefficient));
    }
    [underflows.select(zero, power), remainder, slope]
}

/// 2ˣ for x below the largest exponent of `T`. Results under 2⁻¹⁰⁴ (`f32`) or 2⁻⁹⁷¹ (`f64`) are 0.
#[inline(always)]
pub fn exp2<T: Float, S: Simd>(simd: S, x: Lanes<T, S>) -> Lanes<T, S> {
    let [power, remainder, slope] = split::<T, S>(simd, x);
    slope.mul_add(remainder, T::from(1_u8)) * power
}

/// The hyperbolic tangent.
#[inline(always)]
pub fn tanh<T: Float, S: Simd>(simd: S, x: Lanes<T, S>) -> Lanes<T, S> {
    let [power, remainder, slope] = split::<T, S>(simd, x.abs() * T::from_f64(-2.0 * LOG2_E));
    // exp(−2|x|) − 1, formed without cancellation near 0.
    let decay = (slope * remainder).mul_add(power, power - T::from(1_u8));
    (decay / (decay + T::from(2_u8))).copysign(x)
}
