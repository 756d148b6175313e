//! Bringing every column near 1 without filling a sparse matrix.

use serde::{Deserialize, Serialize};
use wideberth_estimator::columns::{Columns, Nan};
use wideberth_estimator::{
    Result, Slots,
    rescaled::{Rescaled, sparse_centre},
};
use wideberth_vectors::MatrixView;

/// No training value ends up farther from 0, however rare its column's non-zeros.
const LARGEST_INPUT: f64 = 4.0;

/// The map (xⱼ − centreⱼ)·factorⱼ.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Inputs {
    pub columns: Slots,
    pub centres: Vec<f64>,
    /// 0 for a constant column.
    pub factors: Vec<f64>,
}

impl Inputs {
    /// The map for `x`: the identity unless `standardize`.
    pub fn new(x: &MatrixView<'_>, weights: Option<&[f64]>, standardize: bool) -> Self {
        if !standardize {
            let columns = Slots::of(x);
            return Self {
                centres: vec![0.0; columns.len()],
                factors: vec![1.0; columns.len()],
                columns,
            };
        }
        let columns = Columns::new(x, weights);
        let summaries = columns.summaries(Nan::Spreads);
        let maps = columns.moments(&summaries).into_iter().zip(summaries).map(
            |((mean, deviation), summary)| {
                let centre = sparse_centre(mean, deviation);
                let reach = (summary.max - centre).max(centre - summary.min);
                let unit = deviation.max(reach / LARGEST_INPUT);
                (centre, if unit > 1e-280 { unit.recip() } else { 0.0 })
            },
        );
        let (centres, factors) = maps.unzip();
        Self {
            columns: columns.slots,
            centres,
            factors,
        }
    }

    pub fn check(&self) -> Result<()> {
        self.columns.check(&self.centres)?;
        self.columns.check(&self.factors)
    }

    /// Validates and maps `x`.
    pub fn apply(&self, x: &MatrixView<'_>, is_dense: bool) -> Result<Rescaled<'static, f32>> {
        Rescaled::new(
            &self.columns.view(x)?,
            &self.centres,
            &self.factors,
            is_dense,
        )
    }
}
