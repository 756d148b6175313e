//! The built-in distances, each as a [`Norm`] of the difference of two embedded rows.

use std::{fmt, str::FromStr};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wideberth_estimator::{Error, Result};
use wideberth_vectors::{
    Csr, Dense, Matrix, MatrixView, Row, Rows, Samples, power_of_two, with_rows,
};

use crate::Norm;

/// Up to this size, a sum of squared differences cannot overflow.
const LARGEST_SQUARABLE: f64 = 1e140;
/// From this size down, the squares of small differences are in danger of vanishing.
const SMALLEST_SQUARABLE: f64 = 1e-60;
/// Up to this size, a distance cannot overflow.
const LARGEST_VALUE: f64 = 1e290;

/// A distance between the rows of a matrix.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Distance {
    /// √Σ (aⱼ − bⱼ)².
    #[default]
    Euclidean,
    /// Σ |aⱼ − bⱼ|.
    Manhattan,
    /// max |aⱼ − bⱼ|.
    Chebyshev,
    /// 1 − a·b / (‖a‖‖b‖). A row of zeros is at 0 from another such row and at 1 from the rest.
    Cosine,
}

impl Distance {
    /// Every distance.
    pub const ALL: [Self; 4] = [
        Self::Euclidean,
        Self::Manhattan,
        Self::Chebyshev,
        Self::Cosine,
    ];

    /// The name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Euclidean => "euclidean",
            Self::Manhattan => "manhattan",
            Self::Chebyshev => "chebyshev",
            Self::Cosine => "cosine",
        }
    }
}

impl fmt::Display for Distance {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for Distance {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let known = Self::ALL.into_iter().find(|known| known.name() == name);
        known.ok_or_else(|| Error::Parameter {
            name: "metric",
            problem: format!(
                "must be one of {}, but is {name}",
                Self::ALL.map(Self::name).join(", ")
            ),
        })
    }
}

/// The largest absolute value in `x`. It fails at the first value that is NaN, infinite or larger
/// than `limit`.
pub fn magnitude(x: &MatrixView<'_>, limit: f64) -> Result<f64> {
    let largest = x.magnitude();
    if largest <= limit {
        return Ok(largest);
    }
    x.check_finite()?;
    let place = with_rows!(x, x => x.rows().enumerate().find_map(|(row, values)| {
        Some((row, values.entries().find(|(_, value)| value.abs() > limit)?))
    }));
    let (row, (column, value)) = place.unwrap_or_default();
    Err(Error::Data(format!(
        "row {row}, column {column}: {value:e} is so large that distances would overflow; rescale the data"
    )))
}

/// The most by which a value of `x` differs from the first row's, unless that is 0 or reaches
/// `enough`. Beside a constant column, the magnitude does not show that rows barely differ.
pub fn spread_below(x: &MatrixView<'_>, enough: f64) -> Option<f64> {
    let widen = |most: f64, row| {
        Some(most.max(Norm::Max.between(x, 0, x, row))).filter(|&most| most < enough)
    };
    (1..x.len()).try_fold(0.0, widen).filter(|&most| most > 0.0)
}

/// Converts between a distance and a norm of the difference of embedded rows.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Gauge {
    pub distance: Distance,
    /// The power of two by which values are divided, so that their squares stay in range.
    unit: f64,
}

impl Gauge {
    /// The Euclidean distance of rows as they are.
    pub const PLAIN: Self = Self {
        distance: Distance::Euclidean,
        unit: 1.0,
    };

    /// Validates `x`, and returns the gauge for it with the magnitude of its embedding.
    pub fn new(distance: Distance, x: &MatrixView<'_>) -> Result<(Self, f64)> {
        let largest = magnitude(x, LARGEST_VALUE)?;
        let unit = match distance {
            Distance::Cosine => {
                return Ok((
                    Self {
                        distance,
                        unit: 1.0,
                    },
                    1.0,
                ));
            }
            Distance::Euclidean if largest > LARGEST_SQUARABLE => power_of_two(largest / 1e130),
            Distance::Euclidean if largest > 0.0 && largest < SMALLEST_SQUARABLE => {
                power_of_two(largest)
            }
            Distance::Euclidean if spread_below(x, SMALLEST_SQUARABLE).is_some() => {
                power_of_two(largest / 1e130)
            }
            _ => 1.0,
        };
        Ok((Self { distance, unit }, largest / unit))
    }

    /// Fails unless the distances of `queries` are finite numbers.
    pub fn check(self, queries: &MatrixView<'_>) -> Result<()> {
        let limit = match self.distance {
            Distance::Euclidean => LARGEST_VALUE.min(LARGEST_SQUARABLE * self.unit),
            _ => LARGEST_VALUE,
        };
        magnitude(queries, limit).map(drop)
    }

    #[inline(always)]
    pub fn norm(self) -> Norm {
        match self.distance {
            Distance::Euclidean | Distance::Cosine => Norm::Squares,
            Distance::Manhattan => Norm::Sum,
            Distance::Chebyshev => Norm::Max,
        }
    }

    /// The distance at which the norm is `norm`.
    #[inline(always)]
    pub fn distance(self, norm: f64) -> f64 {
        match self.distance {
            Distance::Euclidean => norm.sqrt() * self.unit,
            Distance::Cosine => 0.5 * norm,
            _ => norm,
        }
    }

    /// At least the norm of any pair within `distance`, and hardly more. Negative if that is.
    #[inline(always)]
    pub fn limit(self, distance: f64) -> f64 {
        match self.distance {
            Distance::Euclidean => {
                let scaled = distance / self.unit;
                scaled * scaled.abs() * (1.0 + 4.0 * f64::EPSILON)
            }
            Distance::Cosine => 2.0 * distance,
            _ => distance,
        }
    }

    /// The rows whose differences are measured, unless they are those of `x` itself.
    ///
    /// The cosine distance is ½‖â − b̂‖² for unit rows, which unlike 1 − â·b̂ does not cancel. A row
    /// of zeros points along an added first column.
    pub fn embed(self, x: &MatrixView<'_>) -> Result<Option<Matrix>> {
        let shift = usize::from(self.distance == Distance::Cosine);
        if shift == 0 && self.unit == 1.0 {
            return Ok(None);
        }
        let columns = x.columns() + shift;
        if x.is_sparse() {
            let rows = with_rows!(x, x => Csr::from_entries(columns, x.rows().map(|row| self.embedded(row))));
            return Ok(Some(rows?.into()));
        }
        let mut values = vec![0.0; x.len() * columns];
        let rows = values
            .par_chunks_mut(columns.max(1))
            .with_min_len(x.rows_per_task());
        rows.enumerate().for_each(|(row, out)| {
            with_rows!(x, x => self.embedded(x.row(row)).for_each(|(column, value)| out[column] = value));
        });
        Ok(Some(Dense::new(x.len(), columns, values)?.into()))
    }

    fn embedded(self, row: impl Row) -> impl Iterator<Item = (usize, f64)> {
        let (mut unit, mut length, mut shift) = (self.unit, 1.0, 0);
        if self.distance == Distance::Cosine {
            // Dividing by the largest value first makes proportional rows identical.
            unit = Norm::Max.of(row.entries().map(|(_, value)| value));
            length = Norm::Squares
                .of(row.entries().map(|(_, value)| value / unit))
                .sqrt();
            shift = 1;
        }
        let entries = row.entries().filter(move |_| unit > 0.0);
        let scaled = entries.map(move |(column, value)| (column + shift, value / unit / length));
        (unit == 0.0).then_some((0, 1.0)).into_iter().chain(scaled)
    }
}
