//! The training rows as solvers see them: z = (1, (x − shift)·scale), with weights that sum to 1.
//!
//! Shifting and scaling change the coordinates, never the problem: penalties are converted too.
//! Scales are powers of two, so they round nothing. Without an intercept, the 1 is a 0 and nothing
//! is shifted. A column of a sparse matrix is shifted only if it, or the matrix, is mostly stored.

mod columns;
mod pass;
mod rough;

use serde::{Deserialize, Serialize};
use wideberth_estimator::columns::{self as statistics, Nan, Summary, power_of_two_near};
use wideberth_estimator::rescaled::{Rescaled, is_nearly_dense, rescale_row};
use wideberth_estimator::{Hyperplanes, Slots};
use wideberth_linalg::Wide;
use wideberth_vectors::products::{gram, rescale};
use wideberth_vectors::{Float, Row, Rows, slices::dot, with_rows};

pub(crate) use columns::Columns;
pub(crate) use pass::Passes;
pub(crate) use rough::Rough;

use crate::{Context, Csr, Data, Error, MatrixView, Numeric, Result, Samples};

/// The most terms of a fit that keeps a square matrix of them.
pub const MAX_DIRECT_COLUMNS: usize = 8192;

/// What sample weights mean for degrees of freedom. Least-squares coefficients do not depend on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Weighting {
    /// Counts if every weight is a whole number, and otherwise precisions.
    #[default]
    Auto,
    /// A row stands for that many equal observations.
    Counts,
    /// A row is one observation, whose variance is σ² divided by its weight, as in R's `lm`.
    Precisions,
}

/// Slopes by slot, and an intercept.
pub(crate) type Plane = (Vec<f64>, f64);

/// The rows of positive weight.
pub(crate) struct Design<'a> {
    /// With one column for each slot.
    pub x: MatrixView<'a>,
    pub slots: Slots,
    /// Where each row is in the caller's data.
    pub sources: Vec<usize>,
    /// The caller's weights.
    pub weights: Vec<f64>,
    pub total_weight: f64,
    /// The weights divided by their total.
    pub shares: Vec<f64>,
    pub intercept: bool,
    pub shift: Vec<f64>,
    pub scale: Vec<f64>,
    pub summaries: Vec<Summary>,
    stored: usize,
}

impl<'a> Design<'a> {
    /// Validates the rows, in one pass.
    pub fn new<Y: Clone>(
        data: &Data<'_, MatrixView<'a>, Y>,
        intercept: bool,
        context: &Context,
    ) -> Result<Self> {
        Self::with_slots(data, intercept, Slots::of, context)
    }

    /// The same with a choice of `slots`.
    pub fn with_slots<Y: Clone>(
        data: &Data<'_, MatrixView<'a>, Y>,
        intercept: bool,
        slots: impl FnOnce(&MatrixView<'_>) -> Slots,
        context: &Context,
    ) -> Result<Self> {
        context.check()?;
        let sources: Vec<usize> = (0..data.rows())
            .filter(|&row| data.weight(row) > 0.0)
            .collect();
        let weights: Vec<f64> = sources.iter().map(|&row| data.weight(row)).collect();
        let total_weight: f64 = weights.iter().sum();
        let mut x = data.x().clone();
        if sources.len() < x.len() {
            x.check_finite()?;
            x = x.select(&sources);
        }
        let slots = slots(&x);
        if slots.len() < x.columns() {
            x = slots.view(&x)?;
        }
        let shares: Vec<f64> = weights.iter().map(|weight| weight / total_weight).collect();
        let columns = statistics::Columns::new(&x, Some(&shares));
        let mut summaries = vec![
            Summary {
                min: 0.0,
                max: 0.0,
                mean: 0.0
            };
            slots.len()
        ];
        for (position, summary) in columns.summaries(Nan::Spreads).into_iter().enumerate() {
            summaries[columns.slots.column(position)] = summary;
        }
        let is_full = is_nearly_dense(&x);
        let place = |(slot, &summary): (usize, &Summary)| {
            let Summary { min, max, mean } = summary;
            let is_mostly_stored =
                is_full || min > 0.0 || max < 0.0 || 2.0 * mean.abs() > max.max(-min);
            let Some((shift, scale)) = placement(summary, intercept && is_mostly_stored) else {
                data.x().check_finite()?;
                return Err(too_wide(&format!("column {}", slots.column(slot))));
            };
            // The limit keeps the square of a scale finite, for penalties.
            Ok((shift, scale.min(2_f64.powi(400))))
        };
        let (shift, scale) = summaries
            .iter()
            .enumerate()
            .map(place)
            .collect::<Result<_>>()?;
        Ok(Self {
            stored: columns.stored + shares.len(),
            x,
            slots,
            sources,
            weights,
            total_weight,
            shares,
            intercept,
            shift,
            scale,
            summaries,
        })
    }

    pub fn rows(&self) -> usize {
        self.shares.len()
    }

    /// The length of z.
    pub fn width(&self) -> usize {
        1 + self.slots.len()
    }

    /// About the number of values of Z that are not 0.
    pub fn stored(&self) -> usize {
        self.stored
    }

    /// The geometric mean of the columns' variances, in the caller's units.
    pub fn typical_variance(&self) -> f64 {
        let columns = statistics::Columns::new(&self.x, Some(&self.shares));
        let moments = columns
            .moments(&columns.summaries(Nan::Spreads))
            .into_iter();
        let sizes = moments.map(|(mean, spread)| {
            if self.intercept {
                spread
            } else {
                spread.hypot(mean)
            }
        });
        let logs: Vec<f64> = sizes.filter(|&size| size > 0.0).map(f64::ln).collect();
        (2.0 * logs.iter().sum::<f64>() / logs.len().max(1) as f64)
            .exp()
            .clamp(1e-240, 1e240)
    }

    /// The root of each share.
    pub fn roots(&self) -> Vec<f64> {
        self.shares.iter().map(|share| share.sqrt()).collect()
    }

    /// Writes z.
    pub fn write<T: Float>(&self, row: usize, z: &mut [T]) {
        z[0] = T::from(self.intercept);
        rescale_row(&self.x, row, &self.shift, &self.scale, &mut z[1..]);
    }

    /// If the rows are sparse, Z without its first column.
    pub fn sparse_rows(&self) -> Result<Option<Csr<'static, f64>>> {
        let copy = self
            .x
            .is_sparse()
            .then(|| Rescaled::new(&self.x, &self.shift, &self.scale, false));
        Ok(match copy.transpose()? {
            Some(Rescaled::Sparse(rows)) => Some(rows),
            _ => None,
        })
    }

    /// The caller's values, one list for each slot. `method` names who needs them.
    pub fn raw_columns(&self, method: &str) -> Result<Vec<Vec<f64>>> {
        let (rows, slots) = (self.rows(), self.slots.len());
        if rows > u32::MAX as usize || rows * slots > (2 * self.stored()).max(1 << 26) {
            return Err(Error::Data(format!(
                "{method} needs a dense copy, and {rows} rows of {slots} columns are too many; use fewer columns"
            )));
        }
        let mut columns = vec![vec![0.0; rows]; slots];
        with_rows!(&self.x, x => for (row, values) in x.rows().enumerate() {
            values.entries().for_each(|(slot, value)| columns[slot][row] = value);
        });
        Ok(columns)
    }

    /// Σ weightsᵢ·zᵢzᵢᵀ, with products taken in `T`. If given, `y` extends z.
    pub fn gram<T: Float>(&self, weights: &[f64], y: Option<&[f64]>) -> Vec<f64> {
        let width = self.width();
        gram(
            self.rows(),
            width + usize::from(y.is_some()),
            &|row, z: &mut [T]| {
                self.write(row, &mut z[..width]);
                if let Some(y) = y {
                    z[width] = T::from_f64(y[row]);
                }
                rescale(z, T::from_f64(weights[row].sqrt()));
            },
        )
    }

    /// `strength`·|β|^`power` for each coefficient β in the caller's units, as factors of the
    /// coefficients of z.
    pub fn penalties(&self, strength: f64, power: i32) -> Vec<f64> {
        let slopes = self
            .scale
            .iter()
            .map(|scale| (strength * scale.powi(power)).min(1e300));
        [0.0].into_iter().chain(slopes).collect()
    }

    /// The function zᵀc in the caller's units: its slope in each slot, and its intercept.
    pub fn plane(&self, c: impl IntoIterator<Item = f64>, y: &Target) -> Plane {
        let mut c = c.into_iter().map(|c| c / y.scale);
        let mut intercept = Wide::sum(y.shift, c.next().unwrap_or(0.0));
        let slopes: Vec<f64> = c.zip(&self.scale).map(|(c, scale)| c * scale).collect();
        for (&slope, &shift) in slopes
            .iter()
            .zip(&self.shift)
            .filter(|(_, shift)| **shift != 0.0)
        {
            intercept += Wide::from(-slope) * shift.into();
        }
        (slopes, intercept.high)
    }

    pub fn hyperplanes(&self, planes: impl IntoIterator<Item = Plane>) -> Result<Hyperplanes> {
        let (slopes, intercepts) = planes.into_iter().unzip();
        Hyperplanes::new(self.slots.clone(), slopes, intercepts)
    }

    /// Validates the targets, and centres and scales them as a column.
    pub fn target(&self, data: &Numeric<'_, '_>) -> Result<Target> {
        Error::check_finite(data.y(), "target")?;
        let raw: Vec<f64> = self.sources.iter().map(|&row| data.y()[row]).collect();
        let [min, max] = raw
            .iter()
            .fold([raw[0]; 2], |[low, high], y| [y.min(low), y.max(high)]);
        let mean = dot(&raw, &self.shares);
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
        y.values
            .iter()
            .zip(&self.shares)
            .map(|(y, share)| share * (y - mean).powi(2))
            .sum()
    }

    /// `weighting`, with [`Weighting::Auto`] decided.
    pub fn resolve(&self, weighting: Weighting) -> Weighting {
        match weighting {
            Weighting::Auto if self.weights.iter().all(|w| w.fract() == 0.0) => Weighting::Counts,
            Weighting::Auto => Weighting::Precisions,
            given => given,
        }
    }

    /// The number of observations that each row stands for.
    pub fn counts(&self, weighting: Weighting) -> Vec<f64> {
        match self.resolve(weighting) {
            Weighting::Counts => self.weights.clone(),
            _ => vec![1.0; self.rows()],
        }
    }
}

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

/// The shift and the scale that bring values within ±2, unless they are not finite.
fn placement(Summary { min, max, mean }: Summary, centre: bool) -> Option<(f64, f64)> {
    (mean.is_finite() && (max - min).is_finite()).then(|| {
        // Clamping makes the mean of a constant column exact.
        let shift = if centre { mean.clamp(min, max) } else { 0.0 };
        let reach = (max - shift).max(shift - min);
        (
            shift,
            if reach > 0.0 {
                power_of_two_near(reach).recip()
            } else {
                1.0
            },
        )
    })
}

fn too_wide(what: &str) -> Error {
    Error::Data(format!("the range of {what} overflows; scale it down"))
}

/// Fails if a method that keeps a square matrix of its terms would have too many.
pub(crate) fn check_direct(terms: usize, method: &str) -> Result<()> {
    if terms <= MAX_DIRECT_COLUMNS {
        return Ok(());
    }
    Err(Error::Data(format!(
        "{method} takes at most {MAX_DIRECT_COLUMNS} terms, because it keeps a square matrix of them; \
         use fewer columns or a lower degree, or ridge or lasso regression"
    )))
}
