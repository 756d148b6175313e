//! The strength α of a penalty, and choosing it on held-out rows.

use serde::{Deserialize, Serialize};
use wideberth_estimator::{folds, parameter};
use wideberth_vectors::Rows;

use crate::design::Target;
use crate::{Context, Hyperplanes, LinearModel, Numeric, Result};

/// The strength of a penalty.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Alpha {
    Given(f64),
    /// Chosen from these or, without any, from a grid that suits the data.
    Chosen(Option<Vec<f64>>),
}

impl Alpha {
    /// Validates the values, and returns any that were given from the greatest down.
    pub fn descending(&self) -> Result<Option<Vec<f64>>> {
        match self {
            Self::Given(alpha) => {
                parameter::non_negative("alpha", *alpha).map(|()| Some(vec![*alpha]))
            }
            Self::Chosen(None) => Ok(None),
            Self::Chosen(Some(alphas)) => {
                parameter::require("alphas", "empty", !alphas.is_empty(), "a list of numbers")?;
                alphas
                    .iter()
                    .try_for_each(|&alpha| parameter::positive("alphas", alpha))?;
                let mut alphas = alphas.clone();
                alphas.sort_by(|a, b| b.total_cmp(a));
                Ok(Some(alphas))
            }
        }
    }
}

pub(crate) fn check_l1_ratio(l1_ratio: f64) -> Result<()> {
    parameter::require(
        "l1_ratio",
        l1_ratio,
        (0.0..=1.0).contains(&l1_ratio),
        "from 0 to 1",
    )
}

/// `count` numbers from `first` to `first·ratio`, evenly spaced on a logarithmic scale.
pub(crate) fn geometric(first: f64, ratio: f64, count: usize) -> Vec<f64> {
    (0..count)
        .map(|k| first * ratio.powf(k as f64 / (count - 1).max(1) as f64))
        .collect()
}

/// How one value of α did on held-out rows.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Validation {
    /// α.
    pub alpha: f64,
    /// The weighted mean squared error.
    pub mse: f64,
}

impl Validation {
    /// Takes the errors of the scaled target, which neither overflow nor vanish. Returns the position
    /// of the first of the least, and the errors in the caller's units.
    pub(crate) fn choose(mut curve: Vec<Self>, y: &Target) -> (usize, Vec<Self>) {
        let best = (0..curve.len()).min_by(|&a, &b| curve[a].mse.total_cmp(&curve[b].mse));
        curve
            .iter_mut()
            .for_each(|point| point.mse = y.unscale_squares(point.mse));
        (best.unwrap_or(0), curve)
    }
}

/// Fits a model for each α.
type Path<'a> = dyn Fn(&Numeric<'_, '_>, &Context) -> Result<Vec<LinearModel>> + Sync + 'a;

/// The scaled error of each model of `path` over `count` folds, or one for each row if there are fewer.
pub(crate) fn cross_validate(
    data: &Numeric<'_, '_>,
    y: &Target,
    count: usize,
    seed: u64,
    context: &Context,
    path: &Path<'_>,
) -> Result<Vec<Validation>> {
    let data = data.present()?;
    if data.rows() == 1 {
        return Ok(Vec::new());
    }

    let total: f64 = (0..data.rows()).map(|row| data.weight(row)).sum();
    let folds = folds::shuffled(data.rows(), count.min(data.rows()), seed)?;
    let curves = context.run_parts("folds", folds.len(), |fold, context| {
        let models = path(&data.select(&folds[fold].train)?, context)?;
        let mut curve: Vec<_> = models
            .iter()
            .map(|model| Validation {
                alpha: model.alpha,
                mse: 0.0,
            })
            .collect();
        let (slopes, intercepts) = models
            .iter()
            .map(|model| (model.plane.coefficients()[0].clone(), model.intercept()))
            .unzip();
        let planes = Hyperplanes::new(models[0].plane.columns().clone(), slopes, intercepts)?;
        let test = data.select(&folds[fold].test)?;
        for (row, fits) in planes.decision_values(test.x())?.rows().enumerate() {
            for (point, fit) in curve.iter_mut().zip(fits) {
                point.mse += test.weight(row) / total * ((test.y()[row] - fit) * y.scale).powi(2);
            }
        }
        Ok(curve)
    })?;
    let pooled = |k: usize| Validation {
        mse: curves
            .iter()
            .map(|curve| curve[k].mse)
            .sum::<f64>()
            .min(f64::MAX),
        ..curves[0][k]
    };
    Ok((0..curves[0].len()).map(pooled).collect())
}
