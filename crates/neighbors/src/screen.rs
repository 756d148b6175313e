//! Squared distances in single precision, with bounds that hold in the worst case.
//!
//! A sum of t products of centred rows a and b at distance d errs by no more than
//! ½γ(‖a‖ + ‖b‖)², where γ is about t times the precision. As ‖b‖ ≤ ‖a‖ + d, that is at most
//! γd² + 4γ‖a‖²: a relative part, and a *slack* that depends on one row alone.

use wideberth_vectors::tiles::{Layout, Measure, Prepared};
use wideberth_vectors::{MatrixView, Row, Rows, power_of_two, with_rows};

/// More than all that a sum can lose to underflow.
const UNDERFLOW: f64 = 1e-34;

/// How rows are prepared for tiles in single precision, and what the tiles' values then prove.
#[derive(Debug)]
pub struct Screen {
    layout: Layout,
    scale: f64,
    relative: f64,
}

impl Screen {
    /// The screen for rows like those of `x`, whose largest absolute value is `magnitude`.
    pub(crate) fn new(x: &MatrixView<'_>, magnitude: f64) -> Self {
        let longest = with_rows!(x, x => x.rows().map(|row| row.values().len()).max()).unwrap_or(0);
        let scale = Self::scale_for(magnitude, longest);
        let layout = Layout::new(x, Measure::SquaredDistance, scale);
        let terms = x.columns().min(longest + layout.centre().count());
        Self {
            layout,
            scale,
            relative: Self::relative_error(terms),
        }
    }

    /// The power of two that makes rows of `len` values up to `magnitude` short. They then cannot
    /// overflow, and let tiles take products instead of differences.
    pub fn scale_for(magnitude: f64, len: usize) -> f64 {
        power_of_two((2.0 / (magnitude * (len as f64).sqrt())).min(1e100))
    }

    /// γ for any distance that is expanded into this many products in single precision.
    pub fn relative_error(terms: usize) -> f64 {
        (terms + 8) as f64 * f64::from(f32::EPSILON)
    }

    /// The slack that goes with γ for a row of this squared norm.
    #[inline]
    pub fn slack_of(relative: f64, squared_norm: f64) -> f64 {
        4.0 * relative * squared_norm + UNDERFLOW
    }

    /// Prepares any rows.
    pub(crate) fn prepare(&self, x: &MatrixView<'_>) -> Prepared<f32> {
        Prepared::new(&self.layout, x)
    }

    /// The part of the error that is the same for all distances from `row` of `rows`.
    #[inline]
    pub(crate) fn slack(&self, rows: &Prepared<f32>, row: usize) -> f64 {
        Self::slack_of(self.relative, rows.squared_norm(row))
    }

    /// A tile's value exceeds this only if the unscaled d² exceeds `limit`.
    #[inline]
    pub(crate) fn threshold(&self, limit: f64, slack: f64) -> f32 {
        let threshold = (limit * self.scale * self.scale * (1.0 + self.relative) + slack) as f32;
        if threshold < f32::MAX / 64.0 {
            threshold.next_up()
        } else {
            f32::INFINITY
        }
    }

    /// The greatest unscaled d² that can give a tile's `value`, and a little more.
    #[inline]
    pub(crate) fn most(&self, value: f32, slack: f64) -> f64 {
        (f64::from(value) + slack)
            / ((1.0 - 2.0 * self.relative).max(0.0) * self.scale * self.scale)
    }

    /// The least unscaled d² that can give a tile's `value`.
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
