//! Least squares on one column.

use crate::{Context, Data, Dense, Fit, Ols, Result};

/// Simple linear regression: the line y = intercept + slope·x.
///
/// ```
/// let line = wideberth_regression::Line::fit(&[0.0, 1.0, 2.0], &[1.0, 3.0, 5.0], None)?;
/// assert_eq!((line.slope, line.intercept), (2.0, 1.0));
/// # Ok::<(), wideberth_regression::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Line {
    /// The slope.
    pub slope: f64,
    /// The intercept.
    pub intercept: f64,
    /// The sum of the squared residuals divided by n.
    pub mse: f64,
    /// The root of that sum divided by n − 2, if n is above 2.
    pub residual_standard_error: Option<f64>,
}

impl Line {
    /// Fits the line. For tests and intervals, fit [`Ols`] to one column.
    pub fn fit(x: &[f64], y: &[f64], weights: Option<&[f64]>) -> Result<Self> {
        let mut data = Data::new(&Dense::borrowed(x.len(), 1, x)?, y)?;
        if let Some(weights) = weights {
            data = data.weighted(weights)?;
        }
        let model = Ols::new().fit_with(&data, &Context::new())?;
        Ok(Self {
            slope: model.coefficients()[0],
            intercept: model.intercept(),
            mse: model.mse(),
            residual_standard_error: model.residual_standard_error(),
        })
    }
}
