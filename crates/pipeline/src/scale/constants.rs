//! Columns that were constant in training, which scaling would otherwise lose.

use super::Scaler;
use crate::Encoder;

/// The spread of a constant column, relative to its value: well above the rounding of an `f32`.
const RELATIVE_SPREAD: f64 = 1e-6;
/// The spread of a column that was always 0.
const LEAST_SPREAD: f64 = 1e-12;

impl Scaler {
    /// The value of `column` in training, if it was constant and has been shifted away.
    pub fn constant(&self, column: usize) -> Option<f64> {
        let scaling = self.scaling.as_ref()?;
        let center = scaling.shift.as_ref()?.center.get(column)?;
        (scaling.spread_of(column) == 0.0).then_some(*center)
    }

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
    /// [`Scaler::constant`] for each column of the result.
    pub fn constants(&self) -> Vec<Option<f64>> {
        self.by_feature(None, |slot| self.scaler.constant(slot))
    }

    /// Applies [`Scaler::watching_constants`] to the numeric columns.
    pub fn watching_constants(mut self) -> Self {
        self.scaler = self.scaler.watching_constants();
        self
    }
}
