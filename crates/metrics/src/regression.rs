//! The mean errors of predicted numbers.

use wideberth_estimator::score::{check_scored, weighted_mean};

use crate::{Error, Result, labels::weight};

/// The mean squared error, Σ wᵢ(yᵢ − ŷᵢ)² / Σ wᵢ.
pub fn mse(truth: &[f64], predicted: &[f64], weights: Option<&[f64]>) -> Result<f64> {
    finite(mean_loss(truth, predicted, weights, |error| error * error)?)
}

/// The root of the mean squared error, which is right even where the squares are out of range.
pub fn rmse(truth: &[f64], predicted: &[f64], weights: Option<&[f64]>) -> Result<f64> {
    let root_in = |unit: f64| {
        let mean = mean_loss(truth, predicted, weights, |error| (error / unit).powi(2));
        mean.map(|mean| unit * mean.sqrt())
    };
    let root = root_in(1.0)?;
    if (1e-140..=f64::MAX).contains(&root) {
        return Ok(root);
    }
    let largest = (0..truth.len())
        .filter(|&row| weight(weights, row) > 0.0)
        .map(|row| (truth[row] - predicted[row]).abs())
        .fold(f64::MIN_POSITIVE, f64::max);
    finite(root_in(largest)?)
}

/// The mean absolute error, Σ wᵢ|yᵢ − ŷᵢ| / Σ wᵢ.
pub fn mae(truth: &[f64], predicted: &[f64], weights: Option<&[f64]>) -> Result<f64> {
    finite(mean_loss(truth, predicted, weights, f64::abs)?)
}

fn mean_loss(
    truth: &[f64],
    predicted: &[f64],
    weights: Option<&[f64]>,
    loss: impl Fn(f64) -> f64,
) -> Result<f64> {
    check_scored(truth.len(), predicted.len(), weights)?;
    let mean = weighted_mean(truth.len(), weights, |row| {
        loss(truth[row] - predicted[row])
    });
    // A finite mean of every row clears every value at once.
    if weights.is_some() || !mean.is_finite() {
        Error::check_finite(truth, "target")?;
        Error::check_finite(predicted, "prediction")?;
    }
    Ok(mean)
}

fn finite(mean: f64) -> Result<f64> {
    if mean.is_finite() {
        return Ok(mean);
    }
    Err(Error::Data(
        "the errors are too large to add up; rescale the targets".into(),
    ))
}
