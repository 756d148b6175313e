//! Keeping sight of constant columns, as a novelty detector must.

use super::Scaler;
use crate::Encoder;

/// The spread of a constant column, relative to its value: well above the rounding of an `f32`.
const RELATIVE_SPREAD: f64 = 1e-6;
/// The spread of a column that was always 0.
const LEAST_SPREAD: f64 = 1e-12;

impl Scaler {
    /// Gives each column that was constant in training a tiny spread, so that any other value
    /// lands far from the training rows instead of on them.
    pub fn watching_constants(mut self) -> Self {
        if let Some(scaling) = &mut self.scaling {
            for (slot, spread) in scaling.spread.iter_mut().enumerate() {
                if *spread == 0.0 {
                    let shift = scaling.shift.as_ref();
                    let value = shift.map_or(0.0, |shift| shift.center[slot]);
                    *spread = (RELATIVE_SPREAD * value.abs()).max(LEAST_SPREAD);
                }
            }
        }
        self
    }
}

impl Encoder {
    /// Applies [`Scaler::watching_constants`] to the numeric columns.
    pub fn watching_constants(mut self) -> Self {
        self.scaler = self.scaler.watching_constants();
        self
    }
}
