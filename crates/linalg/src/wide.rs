//! Double-double arithmetic (Dekker 1971): about 32 digits from two `f64`s.

use std::ops::{Add, AddAssign, Mul, Sub};

/// The number `high + low`, where `low` holds what `high` had to round away.
///
/// The error of a sum is about 1e-32 times its larger term.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Wide {
    /// The nearest `f64`.
    pub high: f64,
    /// The rest.
    pub low: f64,
}

impl Wide {
    /// a + b, exactly.
    #[inline(always)]
    pub fn sum(a: f64, b: f64) -> Self {
        let high = a + b;
        let part_of_b = high - a;
        let low = (a - (high - part_of_b)) + (b - part_of_b);
        Self { high, low }
    }

    /// self + ab, without the normalising that a long sum needs only once.
    #[inline(always)]
    pub(crate) fn add_product(self, a: Self, b: Self) -> Self {
        let product = a.high * b.high;
        let rest = a.low.mul_add(
            b.high,
            a.high.mul_add(b.low, a.high.mul_add(b.high, -product)),
        );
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
