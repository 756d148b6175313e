//! Double-double arithmetic (Dekker 1971): about 32 digits from two `f64`s.

use std::ops::{Add, AddAssign, Mul, Neg, Sub};

use wideberth_vectors::simd::{Simd, f64x8, prelude::*};

/// One `f64`, or several side by side.
pub trait Part:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Neg<Output = Self>
{
    /// self·a + b with one rounding.
    fn fused(self, a: Self, b: Self) -> Self;
}

impl Part for f64 {
    #[inline(always)]
    fn fused(self, a: Self, b: Self) -> Self {
        self.mul_add(a, b)
    }
}

impl<S: Simd> Part for f64x8<S> {
    #[inline(always)]
    fn fused(self, a: Self, b: Self) -> Self {
        self.mul_add_precise(a, b)
    }
}

/// The number `high + low`, where `low` holds what `high` had to round away.
///
/// The error of a sum is about 1e-32 times its larger term.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Wide<T = f64> {
    /// The nearest `f64`.
    pub high: T,
    /// The rest.
    pub low: T,
}

impl<T: Part> Wide<T> {
    /// a + b, exactly.
    #[inline(always)]
    pub fn sum(a: T, b: T) -> Self {
        let high = a + b;
        let part_of_b = high - a;
        let low = (a - (high - part_of_b)) + (b - part_of_b);
        Self { high, low }
    }

    /// self + ab, without the normalising that a long sum needs only once.
    #[inline(always)]
    pub(crate) fn add_product(self, a: Self, b: Self) -> Self {
        let product = a.high * b.high;
        let rest = (a.low).fused(b.high, a.high.fused(b.low, a.high.fused(b.high, -product)));
        let Self { high, low } = Self::sum(self.high, product);
        Self {
            high,
            low: self.low + (low + rest),
        }
    }
}

impl From<f64> for Wide {
    #[inline(always)]
    fn from(high: f64) -> Self {
        Self { high, low: 0.0 }
    }
}

impl Add for Wide {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let Self { high, low } = Self::sum(self.high, other.high);
        Self::sum(high, low + (self.low + other.low))
    }
}

impl AddAssign for Wide {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Wide {
    type Output = Self;

    #[inline(always)]
    fn sub(self, Self { high, low }: Self) -> Self {
        self + Self {
            high: -high,
            low: -low,
        }
    }
}

impl Mul for Wide {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let Self { high, low } = Self::default().add_product(self, other);
        Self::sum(high, low)
    }
}
