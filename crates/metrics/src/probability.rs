//! The log loss, −Σ wᵢ ln pᵢ / Σ wᵢ, where pᵢ is the probability given to row i's true label.
//!
//! A probability below 2⁻⁵² counts as that, so one confident mistake costs about 36, not infinity.

use wideberth_estimator::score::weighted_mean;
use wideberth_vectors::{Dense, Rows};

use crate::{
    Error, Result,
    labels::{check_positive, true_columns, weight},
    ranking::check_scores,
};

/// How far from 1 a row may sum, which allows for probabilities that were printed and read back.
const SUM_TOLERANCE: f64 = 1e-3;

/// The log loss of `probabilities`, whose columns stand for `classes` and whose rows sum to 1.
pub fn log_loss<L: Ord>(
    truth: &[L],
    probabilities: &Dense<'_, f64>,
    classes: &[L],
    weights: Option<&[f64]>,
) -> Result<f64> {
    let columns = true_columns(truth, classes, probabilities, weights)?;
    for (row, probabilities) in probabilities.rows().enumerate() {
        probabilities
            .iter()
            .try_for_each(|&p| check_probability(row, p))?;
        let sum: f64 = probabilities.iter().sum();
        if (sum - 1.0).abs() > SUM_TOLERANCE {
            return Err(Error::Data(format!(
                "row {row}: the probabilities sum to {sum}, not 1"
            )));
        }
        if columns[row].is_none() && weight(weights, row) > 0.0 {
            return Err(Error::Data(format!(
                "row {row}: the true label is none of the classes, so it has no probability"
            )));
        }
    }
    Ok(weighted_mean(truth.len(), weights, |row| {
        columns[row].map_or(0.0, |column| surprise(probabilities[row][column]))
    }))
}

/// The log loss of `probabilities` of the `positive` label.
pub fn binary_log_loss<L: PartialEq>(
    truth: &[L],
    probabilities: &[f64],
    positive: &L,
    weights: Option<&[f64]>,
) -> Result<f64> {
    check_scores(truth.len(), probabilities, weights)?;
    check_positive(truth, positive)?;
    (probabilities.iter().enumerate()).try_for_each(|(row, &p)| check_probability(row, p))?;
    Ok(weighted_mean(truth.len(), weights, |row| {
        surprise((f64::from(truth[row] != *positive) - probabilities[row]).abs())
    }))
}

fn surprise(probability: f64) -> f64 {
    -probability.max(f64::EPSILON).ln()
}

#[inline]
fn check_probability(row: usize, probability: f64) -> Result<()> {
    if (0.0..=1.0).contains(&probability) {
        return Ok(());
    }
    Err(Error::Data(format!(
        "row {row}: {probability} is not a probability between 0 and 1"
    )))
}
