//! The targets as solvers see them.

use wideberth_estimator::columns::Summary;
use wideberth_linalg::weighted_squares;
use wideberth_vectors::slices::dot;

use super::{Design, placement, too_wide};
use crate::{Error, Numeric, Result};

/// The targets of a [`Design`]'s rows: `values` = (`raw` − `shift`)·`scale`.
pub(crate) struct Target {
    pub raw: Vec<f64>,
    pub values: Vec<f64>,
    pub shift: f64,
    pub scale: f64,
}

impl Target {
    /// For coefficients that are already in the target's units.
    pub const UNCHANGED: &Self = &Self {
        raw: Vec::new(),
        values: Vec::new(),
        shift: 0.0,
        scale: 1.0,
    };

    /// A sum of squares of scaled targets in the caller's units.
    pub fn unscale_squares(&self, squares: f64) -> f64 {
        (squares / self.scale / self.scale).min(f64::MAX)
    }
}

impl Design<'_> {
    /// Validates the targets, and centres and scales them as a column.
    pub fn target(&self, data: &Numeric<'_, '_>) -> Result<Target> {
        Error::check_finite(data.y(), "target")?;
        let raw = data.present()?.y().to_vec();
        let extend = |[low, high]: [f64; 2], &y: &f64| {
            [
                if y < low { y } else { low },
                if y > high { y } else { high },
            ]
        };
        let ([min, max], mean) = (
            raw.iter().fold([raw[0]; 2], extend),
            dot(&raw, &self.shares),
        );
        let (shift, scale) = placement(Summary { min, max, mean }, self.intercept)
            .ok_or_else(|| too_wide("the target"))?;
        let values = raw.iter().map(|y| (y - shift) * scale).collect();
        Ok(Target {
            raw,
            values,
            shift,
            scale,
        })
    }

    /// The mean square of the scaled targets about their mean or, without an intercept, about 0.
    pub fn variance(&self, y: &Target) -> f64 {
        let mean = f64::from(self.intercept) * dot(&y.values, &self.shares);
        // The targets are centred already, so nothing cancels.
        (weighted_squares(&y.values, &self.shares) - mean * mean).max(0.0)
    }
}
