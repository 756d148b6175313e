//! Filling in missing values, which are NaN.

use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    Context, Data, Error, Fit, IntoSamples, Result, Slots, Transform,
    columns::{Cell, Columns, Nan},
    parameter,
};
use wideberth_vectors::MatrixView;

use crate::{Step, rows};

/// Replaces each NaN by a statistic of its column's other training values, or by 0 if there were
/// none. The zeros that a sparse matrix leaves out are values, not missing ones.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Impute {
    /// The mean.
    #[default]
    Mean,
    /// The median; midway between two values if they share the middle.
    Median,
    /// The most frequent value; the least if there are several.
    MostFrequent,
    /// The same number in every column.
    Constant(f64),
}

impl Step for Impute {
    fn is_stateless(&self) -> bool {
        matches!(self, Self::Constant(_))
    }
}

impl<'a, Y: Clone + Sync> Fit<MatrixView<'a>, Y> for Impute {
    type Model = Imputer;

    fn fit_with(&self, data: &Data<'_, MatrixView<'a>, Y>, context: &Context) -> Result<Imputer> {
        context.check()?;
        let columns = Columns::new(data.x(), data.weights());
        let summaries = columns.summaries(Nan::Skipped);
        let (fill, otherwise) = match *self {
            Self::Mean => (summaries.iter().map(|column| column.mean).collect(), 0.0),
            Self::Median => (columns.order_statistics(median), 0.0),
            Self::MostFrequent => (columns.order_statistics(most_frequent), 0.0),
            Self::Constant(value) => {
                parameter::finite("fill_value", value)?;
                (vec![value; summaries.len()], value)
            }
        };
        if summaries
            .iter()
            .any(|column| column.min.is_infinite() || column.max.is_infinite())
        {
            // With the NaNs out of the way, the check of the result names the first infinity.
            let zeros = Imputer {
                columns: columns.slots.clone(),
                fill: vec![0.0; fill.len()],
                otherwise,
            };
            zeros.transform(data.x())?;
        }
        Ok(Imputer {
            columns: columns.slots,
            fill,
            otherwise,
        })
    }
}

fn median(cells: &[Cell]) -> f64 {
    let half = cells.iter().map(|(_, weight)| weight).sum::<f64>() / 2.0;
    let mut below = 0.0;
    for (position, &(value, weight)) in cells.iter().enumerate() {
        below += weight;
        // Weights such as 0.1 reach the half only up to rounding.
        let tied = (below - half).abs() <= half * f64::EPSILON * cells.len() as f64;
        match cells.get(position + 1) {
            Some(&(next, _)) if tied => return value.midpoint(next),
            _ if below >= half => return value,
            _ => {}
        }
    }
    0.0
}

fn most_frequent(cells: &[Cell]) -> f64 {
    let runs = cells.chunk_by(|a, b| a.0 == b.0);
    let totals = runs.map(|run| (run[0].0, run.iter().map(|(_, weight)| weight).sum()));
    totals
        .fold(
            (0.0, 0.0),
            |best: Cell, run: Cell| if run.1 > best.1 { run } else { best },
        )
        .0
}

/// A fitted [`Impute`]. Samples without a missing value pass through it without a copy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved")]
pub struct Imputer {
    columns: Slots,
    fill: Vec<f64>,
    /// The fill of a column without a slot.
    otherwise: f64,
}

#[derive(Deserialize)]
struct Saved {
    columns: Slots,
    fill: Vec<f64>,
    otherwise: f64,
}

impl TryFrom<Saved> for Imputer {
    type Error = Error;

    fn try_from(
        Saved {
            columns,
            fill,
            otherwise,
        }: Saved,
    ) -> Result<Self> {
        columns.check(&fill)?;
        parameter::finite("otherwise", otherwise)?;
        Ok(Self {
            columns,
            fill,
            otherwise,
        })
    }
}

impl Imputer {
    /// The number that stands in for a missing value in `column`.
    pub fn fill(&self, column: usize) -> f64 {
        self.columns
            .find(column)
            .map_or(self.otherwise, |slot| self.fill[slot])
    }

    pub(crate) fn width(&self) -> usize {
        self.columns.width
    }

    pub(crate) fn fill_in(&self, columns: impl Iterator<Item = usize>, values: &mut [f64]) {
        for (column, value) in columns.zip(values).filter(|(_, value)| value.is_nan()) {
            *value = self.fill(column);
        }
    }
}

impl<'a> Transform<MatrixView<'a>> for Imputer {
    type Output = MatrixView<'a>;

    fn transform(&self, x: impl IntoSamples<MatrixView<'a>>) -> Result<MatrixView<'a>> {
        let x = x.into_samples()?;
        x.check_width(self.width())?;
        if x.check_finite().is_ok() {
            Ok(x)
        } else if x.is_sparse() {
            rows::map_sparse(&x, x.columns(), |indices, values| {
                self.fill_in(indices.iter().map(|&index| index as usize), values);
            })
        } else if self.columns.is_all() {
            rows::map_dense(
                &x,
                x.columns(),
                #[inline(always)]
                |values| {
                    for (value, &fill) in values.iter_mut().zip(&self.fill) {
                        *value = if value.is_nan() { fill } else { *value };
                    }
                },
            )
        } else {
            rows::map_dense(&x, x.columns(), |values| {
                self.fill_in(0..values.len(), values)
            })
        }
    }
}
