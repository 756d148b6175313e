//! Squared distances in single precision, with bounds that hold in the worst case.
//!
//! A sum of t products of centred rows a and b at distance d errs by no more than
//! ½γ(‖a‖ + ‖b‖)², where γ is about t times the precision. As ‖b‖ ≤ ‖a‖ + d, that is at most
//! γd² + 4γ‖a‖²: a relative part, and a *slack* that depends on one row alone.

use wideberth_vectors::power_of_two;

/// More than all that a sum can lose to underflow.
const UNDERFLOW: f64 = 1e-34;

/// How rows are scaled for single precision, and what the values then prove.
#[derive(Debug, Clone, Copy)]
pub struct Screen {
    scale: f64,
    relative: f64,
}

impl Screen {
    /// The screen for rows of `len` values up to `magnitude`, whose distances are expanded into
    /// this many `terms`.
    pub fn new(magnitude: f64, len: usize, terms: usize) -> Self {
        Self {
            scale: power_of_two((2.0 / (magnitude * (len as f64).sqrt())).min(1e100)),
            relative: (terms + 8) as f64 * f64::from(f32::EPSILON),
        }
    }

    /// The power of two that makes the rows short. They then cannot overflow, and let tiles take
    /// products instead of differences.
    #[inline]
    pub fn scale(&self) -> f64 {
        self.scale
    }

    /// γ.
    #[inline]
    pub fn relative_error(&self) -> f64 {
        self.relative
    }

    /// The part of the error that is the same for all distances from a scaled row of this norm.
    #[inline]
    pub fn slack(&self, squared_norm: f64) -> f64 {
        4.0 * self.relative * squared_norm + UNDERFLOW
    }

    /// A value exceeds this only if the unscaled d² exceeds `limit`.
    #[inline]
    pub(crate) fn threshold(&self, limit: f64, slack: f64) -> f32 {
        let threshold = (limit * self.scale * self.scale * (1.0 + self.relative) + slack) as f32;
        if threshold < f32::MAX / 64.0 {
            threshold.next_up()
        } else {
            f32::INFINITY
        }
    }

    /// The greatest unscaled d² that can give `value`, and a little more.
    #[inline]
    pub(crate) fn most(&self, value: f32, slack: f64) -> f64 {
        (f64::from(value) + slack)
            / ((1.0 - 2.0 * self.relative).max(0.0) * self.scale * self.scale)
    }

    /// The least unscaled d² that can give `value`.
    #[inline]
    pub(crate) fn least(&self, value: f32, slack: f64) -> f64 {
        let least = (f64::from(value) - slack) / ((1.0 + self.relative) * self.scale * self.scale);
        if least.is_finite() {
            least.max(0.0)
        } else {
            0.0
        }
    }
}
