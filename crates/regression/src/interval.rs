//! Intervals from standard errors, by Student's t.

use statrs::distribution::{ContinuousCDF, StudentsT};
use wideberth_estimator::parameter;

use crate::Result;

/// A prediction with the ends of an interval around it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    /// The lower end.
    pub lower: f64,
    /// The prediction.
    pub fit: f64,
    /// The upper end.
    pub upper: f64,
}

impl Interval {
    /// Intervals of probability `level` from pairs of a prediction and its standard error, by
    /// Student's t with `freedom` degrees, which may be infinite.
    pub(crate) fn from_pairs(pairs: &[f64], level: f64, freedom: f64) -> Result<Vec<Self>> {
        let reach = critical_value(level, freedom)?;
        let around = |&[fit, error]: &[f64; 2]| Self {
            lower: fit - reach * error,
            fit,
            upper: fit + reach * error,
        };
        Ok(pairs.as_chunks().0.iter().map(around).collect())
    }
}

/// The t that |T| stays below with probability `level`.
pub(crate) fn critical_value(level: f64, freedom: f64) -> Result<f64> {
    parameter::require(
        "level",
        level,
        level > 0.0 && level < 1.0,
        "above 0 and below 1",
    )?;
    let t = student(freedom).ok_or_else(|| {
        crate::Error::Data(
            "the fit has no residual degrees of freedom, so its error is unknown".into(),
        )
    })?;
    // Bisection, because the distribution's own inverse is right to only a few digits.
    let (mut low, mut high) = (0, f64::MAX.to_bits());
    while high - low > 1 {
        let middle = low + (high - low) / 2;
        let is_short = 2.0 * t.sf(f64::from_bits(middle)) > 1.0 - level;
        *(if is_short { &mut low } else { &mut high }) = middle;
    }
    Ok(f64::from_bits(high))
}

/// Student's t distribution, if there are degrees of freedom.
pub(crate) fn student(freedom: f64) -> Option<StudentsT> {
    // Past this, the normal limit is nearer than the incomplete beta function's own error.
    StudentsT::new(
        0.0,
        1.0,
        if freedom > 1e7 {
            f64::INFINITY
        } else {
            freedom
        },
    )
    .ok()
}
