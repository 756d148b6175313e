//! Scaling each column: z = (x − center) / spread + base.

mod constants;

use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    Context, Data, Error, Fit, IntoSamples, Result, Samples, Slots, Transform,
    columns::{Columns, Nan},
    parameter, suits_dense,
};
use wideberth_vectors::{Matrix, MatrixView};

use crate::{Step, rows};

/// Gives each column mean 0 and population standard deviation 1. See [`Scaler`] for constant
/// columns and sparse data.
///
/// ```
/// use wideberth_estimator::{FitUnlabelled, Transform};
/// use wideberth_pipeline::Standardize;
///
/// let scaler = Standardize.fit_unlabelled(&[[1.0, 0.1], [5.0, 0.1]])?;
/// assert_eq!(scaler.transform(&[[7.0, 0.1]])?.row_to_vec(0), [2.0, 0.0]);
/// # Ok::<(), wideberth_estimator::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Standardize;

/// Maps the least and greatest training value of each column to the ends of a range, by default
/// 0 and 1. Later values may fall outside it. See [`Scaler`] for constant columns and sparse data.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MinMax {
    low: f64,
    high: f64,
}

impl MinMax {
    /// Scales to the range from `low` to `high`.
    pub fn new(low: f64, high: f64) -> Self {
        Self { low, high }
    }
}

impl Default for MinMax {
    fn default() -> Self {
        Self::new(0.0, 1.0)
    }
}

/// A scaling chosen at run time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scale {
    /// Passes the samples on as they are, without a copy.
    None,
    /// [`Standardize`].
    Standard,
    /// [`MinMax`].
    MinMax(MinMax),
    /// Divides each column by its root mean square. It shifts nothing, as a model without an
    /// intercept needs, and so keeps a constant column.
    Rms,
    /// Like [`Rms`](Self::Rms), but divides by the greatest magnitude.
    MaxAbs,
}

impl Step for Standardize {}

impl Step for MinMax {}

impl Step for Scale {
    fn is_stateless(&self) -> bool {
        *self == Self::None
    }
}

impl<'a, Y: Clone + Sync> Fit<MatrixView<'a>, Y> for Standardize {
    type Model = Scaler;

    fn fit_with(&self, data: &Data<'_, MatrixView<'a>, Y>, context: &Context) -> Result<Scaler> {
        Scale::Standard.fit_with(data, context)
    }
}

impl<'a, Y: Clone + Sync> Fit<MatrixView<'a>, Y> for MinMax {
    type Model = Scaler;

    fn fit_with(&self, data: &Data<'_, MatrixView<'a>, Y>, context: &Context) -> Result<Scaler> {
        Scale::MinMax(*self).fit_with(data, context)
    }
}

impl<'a, Y: Clone + Sync> Fit<MatrixView<'a>, Y> for Scale {
    type Model = Scaler;

    fn fit_with(&self, data: &Data<'_, MatrixView<'a>, Y>, context: &Context) -> Result<Scaler> {
        context.check()?;
        let (x, weights) = (data.x(), data.weights());
        let range = match *self {
            Self::None => return Ok(x.check_finite().map(|()| Scaler::IDENTITY)?),
            Self::Standard | Self::Rms | Self::MaxAbs => None,
            Self::MinMax(MinMax { low, high }) => {
                parameter::finite("low", low)?;
                parameter::require(
                    "high",
                    high,
                    high > low && (high - low).is_finite(),
                    "finite and above low",
                )?;
                Some((low, high))
            }
        };
        let columns = Columns::new(x, weights);
        let summaries = columns.summaries(Nan::Spreads);
        // A finite mean clears its column, except in rows of weight 0.
        if weights.is_some() || summaries.iter().any(|column| !column.mean.is_finite()) {
            x.check_finite()?;
        }
        let (center, spread): (Vec<_>, Vec<_>) = match self {
            Self::MinMax(MinMax { low, high }) => (summaries.iter())
                .map(|column| (column.min, (column.max - column.min) / (high - low)))
                .unzip(),
            Self::MaxAbs => (summaries.iter())
                .map(|column| (0.0, column.max.max(-column.min)))
                .unzip(),
            Self::Rms => (columns.moments(&summaries).into_iter())
                .map(|(mean, deviation)| (0.0, mean.hypot(deviation)))
                .unzip(),
            _ => columns.moments(&summaries).into_iter().unzip(),
        };
        let overflows = |&slot: &usize| !(center[slot].is_finite() && spread[slot].is_finite());
        if let Some(column) = (0..spread.len())
            .find(overflows)
            .map(|slot| summaries[slot])
        {
            return Err(Error::Data(format!(
                "a column runs from {:e} to {:e}, which is too far to scale",
                column.min, column.max
            )));
        }
        let shifts = !matches!(self, Self::Rms | Self::MaxAbs)
            && suits_dense(x.columns(), columns.stored / x.len());
        let (low, high) = range.unwrap_or_default();
        let shift = shifts.then(|| Shift {
            center,
            base: low,
            constant: 0.0_f64.clamp(low, high),
        });
        Ok(Scaler {
            scaling: Some(Scaling {
                columns: columns.slots,
                spread,
                shift,
            }),
        })
    }
}

/// A fitted scaling.
///
/// A column that was constant in training carries no information and has no unit. It becomes 0,
/// or the nearer end of a range without 0, whatever it holds later. Sparse entries past the
/// training width are dropped for the same reason.
///
/// Shifting a column fills in its zeros. So sparse training data is scaled in full, with a dense
/// result, only if it has at most 256 columns or stores at least an eighth of its cells. Wider data
/// is divided by the same spreads, **but not shifted**, and stays sparse. Each column then differs
/// from the full scaling by a constant, which changes no distance and which an intercept absorbs.
/// [`Scaler::shifts`] tells which was done.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved")]
pub struct Scaler {
    scaling: Option<Scaling>,
}

#[derive(Deserialize)]
struct Saved {
    scaling: Option<Scaling>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Scaling {
    columns: Slots,
    /// 0 for a constant column.
    spread: Vec<f64>,
    shift: Option<Shift>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Shift {
    center: Vec<f64>,
    /// What each center becomes.
    base: f64,
    /// What a constant column becomes.
    constant: f64,
}

impl TryFrom<Saved> for Scaler {
    type Error = Error;

    fn try_from(Saved { scaling }: Saved) -> Result<Self> {
        if let Some(Scaling {
            columns,
            spread,
            shift,
        }) = &scaling
        {
            columns.check(spread)?;
            spread
                .iter()
                .try_for_each(|&spread| parameter::non_negative("spread", spread))?;
            if let Some(shift) = shift {
                columns.check(&shift.center)?;
                Slots::all(columns.width).check(&shift.center)?;
                parameter::finite("base", shift.base)?;
                parameter::finite("constant", shift.constant)?;
            }
        }
        Ok(Self { scaling })
    }
}

impl Scaler {
    pub(crate) const IDENTITY: Self = Self { scaling: None };

    /// Whether columns are shifted as well as divided, which makes the result dense.
    pub fn shifts(&self) -> bool {
        self.scaling
            .as_ref()
            .is_some_and(|scaling| scaling.shift.is_some())
    }

    /// What is done to `column`.
    pub fn affine(&self, column: usize) -> Affine {
        let Some(scaling) = &self.scaling else {
            return Affine::IDENTITY;
        };
        let spread = scaling.spread_of(column);
        let offset = match &scaling.shift {
            Some(shift) if column < shift.center.len() => {
                shift.apply(0.0, shift.center[column], spread)
            }
            _ => 0.0,
        };
        Affine {
            factor: divide(1.0, spread),
            offset,
        }
    }

    /// The number of columns, unless any number will do.
    pub(crate) fn width(&self) -> Option<usize> {
        Some(self.scaling.as_ref()?.columns.width)
    }
}

impl<'a> Transform<MatrixView<'a>> for Scaler {
    type Output = MatrixView<'a>;

    fn transform(&self, x: impl IntoSamples<MatrixView<'a>>) -> Result<MatrixView<'a>> {
        let x = x.into_samples()?;
        match &self.scaling {
            Some(scaling) => scaling.apply(&x),
            None => Ok(x.check_finite().map(|()| x)?),
        }
    }
}

impl Scaling {
    fn apply(&self, x: &MatrixView<'_>) -> Result<Matrix> {
        let width = self.columns.width;
        x.check_width(width)?;
        let scaled = match &self.shift {
            Some(shift) => {
                if x.is_sparse() {
                    rows::check_size(x.len().saturating_mul(width), "the scaled matrix")?;
                }
                rows::map_dense(
                    x,
                    width,
                    #[inline(always)]
                    |values| shift.apply_to_row(values, &self.spread),
                )
            }
            None if x.is_sparse() => rows::map_sparse(x, width, |indices, values| {
                self.divide(indices.iter().map(|&index| index as usize), values);
            }),
            None => rows::map_dense(x, width, |values| self.divide(0..width, values)),
        };
        rows::vet(x, width, scaled)
    }

    #[inline]
    fn spread_of(&self, column: usize) -> f64 {
        self.columns
            .find(column)
            .map_or(0.0, |slot| self.spread[slot])
    }

    fn divide(&self, columns: impl Iterator<Item = usize>, values: &mut [f64]) {
        for (column, value) in columns.zip(values) {
            *value = divide(*value, self.spread_of(column));
        }
    }
}

/// `value / spread`, or 0 for a constant column. NaN and infinity never become finite.
#[inline(always)]
fn divide(value: f64, spread: f64) -> f64 {
    value / if spread > 0.0 { spread } else { f64::INFINITY }
}

impl Shift {
    #[inline(always)]
    fn apply(&self, value: f64, center: f64, spread: f64) -> f64 {
        divide(value - center, spread)
            + if spread > 0.0 {
                self.base
            } else {
                self.constant
            }
    }

    #[inline(always)]
    fn apply_to_row(&self, values: &mut [f64], spreads: &[f64]) {
        for ((value, &center), &spread) in values.iter_mut().zip(&self.center).zip(spreads) {
            *value = self.apply(*value, center, spread);
        }
    }
}

/// The map z = factor · x + offset.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Affine {
    /// The factor, which is 0 for a constant column.
    pub factor: f64,
    /// The offset.
    pub offset: f64,
}

impl Affine {
    /// The map that changes nothing.
    pub const IDENTITY: Self = Self {
        factor: 1.0,
        offset: 0.0,
    };

    /// Rewrites the linear model Σ wⱼzⱼ + b in terms of x, where `map(j)` gives zⱼ. It returns the
    /// coefficients and the intercept.
    pub fn unscale(
        map: impl Fn(usize) -> Self,
        coefficients: &[f64],
        mut intercept: f64,
    ) -> (Vec<f64>, f64) {
        let unscaled = coefficients
            .iter()
            .enumerate()
            .map(|(column, coefficient)| {
                let Self { factor, offset } = map(column);
                intercept += coefficient * offset;
                coefficient * factor
            });
        (unscaled.collect(), intercept)
    }
}
