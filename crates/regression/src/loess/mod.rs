//! Local regression (Cleveland and Devlin 1988).
//!
//! The fit at x is the constant term of a polynomial in xᵢ − x, fitted with the weights
//! wᵢ·(1 − (dᵢ/h)³)³, where dᵢ is the distance from x and h is that of the ⌊span·n⌋-th nearest row.
//! Columns are divided by their 10% trimmed standard deviations first. Each robust iteration multiplies
//! wᵢ by (1 − (rᵢ / 6m)²)², where m is the median size of the residuals rᵢ.

mod local;
mod model;
mod patches;

use serde::{Deserialize, Serialize};
use wideberth_estimator::{Slots, parameter};

pub use model::LoessModel;

use crate::design::Design;
use crate::{Context, Error, Fit, MatrixView, Numeric, Result};

/// The most terms of a local polynomial.
const MAX_TERMS: usize = 256;

/// Where local polynomials are fitted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Surface {
    /// At every point that is predicted.
    #[default]
    Direct,
    /// At a few training rows, and blended in between. Points far from all rows are fitted directly.
    Interpolate,
}

/// LOESS, with R's defaults, except that the surface is exact.
///
/// As in R, sample weights multiply the tricube weights, and the span counts rows.
///
/// At each query it fits a polynomial to the nearest rows, weighted by (1 − (d/h)³)³ for the distance
/// d and the farthest such distance h.
///
/// ```
/// use wideberth_regression::{Fit, Loess, Predict};
///
/// let x = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0].map(|x| [x]);
/// let model = Loess::new().fit(&x, &x.map(|[x]| x * x))?;
/// assert!((model.predict_one(&[2.5])? - 6.25).abs() < 1e-9);
/// # Ok::<(), wideberth_regression::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Loess {
    span: f64,
    degree: usize,
    robust_iterations: usize,
    normalize: bool,
    surface: Surface,
}

default_is_new!(Loess);

impl Loess {
    /// Local quadratics on three quarters of the rows.
    pub fn new() -> Self {
        Self {
            span: 0.75,
            degree: 2,
            robust_iterations: 0,
            normalize: true,
            surface: Surface::Direct,
        }
    }

    setters! {
        /// Sets the share of the rows in each neighbourhood. Above 1, h grows by its root. Default: 0.75.
        span: f64,
        /// Sets the degree of the polynomials, from 0 to 2. Default: 2.
        degree: usize,
        /// Sets the number of refits that discount outliers. R's `family = "symmetric"` is 3. Default: 0.
        robust_iterations: usize,
        /// Sets whether columns are brought to one scale. Default: true.
        normalize: bool,
        /// Sets where the polynomials are fitted.
        surface: Surface,
    }
}

impl<'a> Fit<MatrixView<'a>, f64> for Loess {
    type Model = LoessModel;

    fn fit_with(&self, data: &Numeric<'_, 'a>, context: &Context) -> Result<LoessModel> {
        parameter::positive("span", self.span)?;
        parameter::require("degree", self.degree, self.degree <= 2, "0, 1 or 2")?;
        let design = Design::with_slots(data, true, Slots::in_use, context)?;
        let y = design.target(data)?;
        if !is_small_enough(design.slots.len(), self.degree) {
            return Err(Error::Data(format!(
                "LOESS needs a column and at most {MAX_TERMS} local terms, which {} columns at degree {} do not give; \
                 use fewer columns or a lower degree",
                design.slots.len(),
                self.degree
            )));
        }
        let mut columns = design.raw_columns("LOESS")?;
        // A constant column says nothing about distance, so it gets the scale 0.
        let varies = |slot: usize| design.summaries[slot].min < design.summaries[slot].max;
        let common = (0..columns.len())
            .filter(|&slot| varies(slot))
            .map(|slot| design.scale[slot])
            .fold(f64::MAX, f64::min);
        let mut scale = vec![0.0; columns.len()];
        for (slot, column) in columns.iter_mut().enumerate() {
            column.iter_mut().for_each(|x| *x -= design.shift[slot]);
            if varies(slot) {
                let unit = design.scale[slot];
                scale[slot] = if self.normalize {
                    unit / spread(column.iter().map(|x| x * unit).collect())
                } else {
                    common
                };
            }
        }
        let points = (0..design.rows()).flat_map(|row| {
            columns
                .iter()
                .zip(&scale)
                .map(move |(x, scale)| x[row] * scale)
        });
        let parts = model::Parts {
            points: points.collect(),
            columns: design.slots,
            shift: design.shift,
            scale,
            targets: y.values,
            target_shift: y.shift,
            target_scale: y.scale,
            weights: design.shares,
            robustness: None,
            span: self.span,
            degree: self.degree,
            surface: self.surface,
        };
        let mut model = LoessModel::try_from(parts)?;
        for iteration in 0..self.robust_iterations {
            context.check()?;
            context.report(
                "robust iterations",
                iteration as f64 / self.robust_iterations as f64,
            );
            model.discount_outliers(context)?;
        }
        Ok(model)
    }
}

fn is_small_enough(columns: usize, degree: usize) -> bool {
    (1..MAX_TERMS).contains(&columns)
        && (degree < 2 || (columns + 1) * (columns + 2) / 2 <= MAX_TERMS)
}

/// The standard deviation without the lowest and the highest tenth or, if that is 0, with them.
fn spread(mut values: Vec<f64>) -> f64 {
    let deviation = |values: &[f64]| {
        let mean = values.iter().map(|x| x - values[0]).sum::<f64>() / values.len() as f64;
        let squares: f64 = values.iter().map(|x| (x - values[0] - mean).powi(2)).sum();
        (squares / (values.len() as f64 - 1.0)).sqrt()
    };
    let trim = (0.1 * values.len() as f64).ceil() as usize;
    let kept = values.len().saturating_sub(2 * trim);
    values.select_nth_unstable_by(trim, f64::total_cmp);
    values[trim..].select_nth_unstable_by(kept, f64::total_cmp);
    Some(deviation(&values[trim..][..kept]))
        .into_iter()
        .chain([deviation(&values)])
        .find(|spread| *spread > 1e-100)
        .unwrap_or(1.0)
}
