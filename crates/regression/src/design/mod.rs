//! The training rows as solvers see them: z = (1, (x − shift)·scale), with weights that sum to 1.
//!
//! Shifting and scaling change the coordinates, never the problem: penalties are converted too.
//! Scales are powers of two, so they round nothing. Without an intercept, the 1 is a 0 and nothing
//! is shifted. A column of a sparse matrix is shifted only if it, or the matrix, is mostly stored.

mod columns;
mod diagonal;
mod direct;
mod pass;
mod rough;
mod target;

use serde::{Deserialize, Serialize};
use wideberth_estimator::columns::{self as statistics, Nan, Summary};
use wideberth_estimator::rescaled::{Rescaled, is_nearly_dense, rescale_rows};
use wideberth_estimator::{Hyperplanes, Slots};
use wideberth_linalg::Wide;
use wideberth_vectors::products::{gram_of_blocks, rescale, rescale_each};
use wideberth_vectors::{Float, Row, Rows, pages, power_of_two, with_rows};

pub(crate) use columns::Columns;
pub(crate) use diagonal::Diagonal;
pub(crate) use pass::{Passes, Visit, add_outer};
pub(crate) use rough::Rough;
pub(crate) use target::Target;

use crate::{Context, Csr, Data, Error, MatrixView, Result, Samples};

/// The most terms of a fit that keeps a square matrix of them.
pub const MAX_DIRECT_COLUMNS: usize = 8192;

/// This limit keeps the square of a scale finite, for penalties.
const LARGEST_SCALE: f64 = f64::from_bits((1023 + 400) << 52);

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
    /// The caller's weights, if there are any.
    pub weights: Option<Vec<f64>>,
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
        let present = data.present()?;
        let (mut x, weights) = (present.x().clone(), present.weights().map(<[_]>::to_vec));
        let total_weight = weights
            .as_ref()
            .map_or(x.len() as f64, |weights| weights.iter().sum());
        let slots = slots(&x);
        if slots.len() < x.columns() {
            x = slots.view(&x)?;
        }
        let shares = match &weights {
            Some(weights) => weights.iter().map(|weight| weight / total_weight).collect(),
            None => vec![total_weight.recip(); x.len()],
        };
        let columns = statistics::Columns::new(&x, weights.as_deref());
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
            Ok((shift, scale.min(LARGEST_SCALE)))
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
            weights,
            total_weight,
            shares,
            intercept,
            shift,
            scale,
            summaries,
        })
    }

    /// Some of the rows, in the same coordinates.
    pub fn select(&self, rows: &[usize]) -> Self {
        let pick = |values: &[f64]| Vec::from_iter(rows.iter().map(|&row| values[row]));
        let (x, mut shares) = (self.x.select(rows), pick(&self.shares));
        let total: f64 = shares.iter().sum();
        rescale(&mut shares, total.recip());
        Self {
            stored: x.stored_values() + rows.len(),
            x,
            slots: self.slots.clone(),
            weights: self.weights.as_deref().map(pick),
            total_weight: total * self.total_weight,
            shares,
            intercept: self.intercept,
            shift: self.shift.clone(),
            scale: self.scale.clone(),
            summaries: self.summaries.clone(),
        }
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

    /// Whether a pass over the rows takes a time that matters.
    pub fn is_large(&self) -> bool {
        self.stored >= 1 << 16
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

    /// Fails at a column that is too small for a method that must bring it near 1 by itself.
    pub fn check_not_tiny(&self) -> Result<()> {
        let is_tiny =
            |&Summary { min, max, .. }: &Summary| max > min && (max - min) * LARGEST_SCALE < 1.0;
        self.summaries
            .iter()
            .position(is_tiny)
            .map_or(Ok(()), |slot| {
                Err(Error::Data(format!(
                    "column {}: the values are so small that the square of their scale overflows; scale them up",
                    self.slots.column(slot)
                )))
            })
    }

    /// Leaves sparse columns of ordinary sizes unscaled, so that their rows need no copy. That
    /// changes no digit of a method that ignores the columns' scales.
    pub fn keep_sparse_units(&mut self) {
        if self.x.is_sparse() && self.scale.iter().all(|scale| (1e-9..1e9).contains(scale)) {
            self.scale.fill(1.0);
        }
    }

    /// Centres a column on a typical value where an outlier has dragged its mean far from those. A
    /// fit that gives the outlier no weight would take the rest for a multiple of the constant.
    pub fn centre_amid_rows(&mut self) {
        const SAMPLE: usize = 9;
        let rows: [usize; SAMPLE] =
            std::array::from_fn(|k| (2 * k + 1) * self.rows() / (2 * SAMPLE));
        for (slot, shift) in self.shift.iter_mut().enumerate() {
            let Summary { min, max, .. } = self.summaries[slot];
            // One outlier leaves the mean near an end of the range.
            if *shift != 0.0 && 8.0 * (max - *shift).min(*shift - min) < max - min {
                let mut values = rows.map(|row| self.x.get(row, slot));
                values.sort_unstable_by(f64::total_cmp);
                let spread = values[SAMPLE - 2] - values[1];
                if spread > 0.0 && (values[SAMPLE / 2] - *shift).abs() > 100.0 * spread {
                    *shift = values[SAMPLE / 2];
                }
            }
        }
    }

    /// Writes z.
    pub fn write<T: Float>(&self, row: usize, z: &mut [T]) {
        self.write_rows(&[row], z, z.len());
    }

    /// Writes the z of each of `rows`, `stride` apart.
    pub fn write_rows<T: Float>(&self, rows: &[usize], block: &mut [T], stride: usize) {
        let constants = block.iter_mut().step_by(stride).take(rows.len());
        constants.for_each(|constant| *constant = T::from(self.intercept));
        rescale_rows(
            &self.x,
            rows,
            &self.shift,
            &self.scale,
            &mut block[1..],
            stride,
        );
    }

    /// If the rows are sparse, Z without its first column.
    pub fn sparse_rows(&self) -> Result<Option<Csr<'a, f64>>> {
        let is_plain = |(&shift, &scale): (&f64, &f64)| shift == 0.0 && scale == 1.0;
        if let MatrixView::SparseF64(rows) = &self.x
            && self.shift.iter().zip(&self.scale).all(is_plain)
        {
            return Ok(Some(rows.clone()));
        }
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
        let mut columns = Vec::from_iter((0..slots).map(|_| pages::zeros(rows)));
        with_rows!(&self.x, x => for (row, values) in x.rows().enumerate() {
            values.entries().for_each(|(slot, value)| columns[slot][row] = value);
        });
        Ok(columns)
    }

    /// Σ weightsᵢ·zᵢzᵢᵀ, with products taken in `T`. If given, `y` extends z.
    pub fn gram<T: Float>(&self, weights: &[f64], y: Option<&[f64]>) -> Vec<f64> {
        let width = self.width();
        let is_even = weights.iter().all(|&weight| weight == weights[0]);
        let size = width + usize::from(y.is_some());
        let mut gram = gram_of_blocks(self.rows(), size, &|rows, block: &mut [T], stride| {
            self.write_rows(&Vec::from_iter(rows.clone()), block, stride);
            for (z, &y) in block
                .chunks_mut(stride)
                .zip(y.map_or(&[][..], |y| &y[rows.clone()]))
            {
                z[width] = T::from_f64(y);
            }
            if !is_even {
                rescale_each(
                    block,
                    stride,
                    weights[rows].iter().map(|weight| weight.sqrt()),
                );
            }
        });
        if is_even {
            rescale(&mut gram, weights[0]);
        }
        gram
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

    /// `weighting`, with [`Weighting::Auto`] decided.
    pub fn resolve(&self, weighting: Weighting) -> Weighting {
        match weighting {
            Weighting::Auto if self.weights.iter().flatten().all(|w| w.fract() == 0.0) => {
                Weighting::Counts
            }
            Weighting::Auto => Weighting::Precisions,
            given => given,
        }
    }

    /// The number of observations that each row stands for, unless that is 1.
    pub fn counts(&self, weighting: Weighting) -> Option<&[f64]> {
        self.weights
            .as_deref()
            .filter(|_| self.resolve(weighting) == Weighting::Counts)
    }

    /// The number of observations.
    pub fn observations(&self, weighting: Weighting) -> f64 {
        self.counts(weighting)
            .map_or(self.rows() as f64, |_| self.total_weight)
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
                power_of_two(reach).recip()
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
