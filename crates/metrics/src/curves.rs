//! ROC and precision-recall curves, and the areas under them.
//!
//! A higher score speaks for the positive label, and every other label is negative. Each distinct
//! score is one threshold, at which the rows that reach it are called positive.

use wideberth_vectors::{Dense, MatrixView, Rows};

use crate::{
    Error, Result,
    labels::{check_positive, true_columns, weight},
    ranking::{Ranking, Scored, check_scores},
    report::ratio,
};

/// One point of a ROC curve.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RocPoint {
    /// The least score that is called positive.
    pub threshold: f64,
    /// The share of the negative rows that reach it.
    pub false_positive_rate: f64,
    /// The share of the positive rows that reach it.
    pub true_positive_rate: f64,
}

/// One point of a precision-recall curve.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PrecisionRecallPoint {
    /// The least score that is called positive.
    pub threshold: f64,
    /// The share of the rows that reach it that are positive.
    pub precision: f64,
    /// The share of the positive rows that reach it.
    pub recall: f64,
}

/// The weight of the positive and of the negative rows that reach a threshold.
#[derive(Clone, Copy)]
struct Reached {
    threshold: f64,
    positives: f64,
    negatives: f64,
}

/// A threshold that falls through the scores.
struct Sweep {
    /// A row's value is its weight, negated if the row is negative.
    ranking: Ranking,
    end: Reached,
}

impl Sweep {
    const START: Reached = Reached {
        threshold: f64::INFINITY,
        positives: 0.0,
        negatives: 0.0,
    };

    fn new<L: PartialEq>(
        truth: &[L],
        scores: &[f64],
        positive: &L,
        weights: Option<&[f64]>,
    ) -> Result<Self> {
        check_scores(truth.len(), scores, weights)?;
        check_positive(truth, positive)?;
        let mut rows: Vec<Scored> = (truth.iter().zip(scores).enumerate())
            .map(|(row, (label, &score))| {
                let sign = 2.0 * f64::from(label == positive) - 1.0;
                Scored::new(score, sign * weight(weights, row))
            })
            .collect();
        rows.retain(|row| row.value != 0.0);
        let mut sweep = Self {
            ranking: Ranking::new(rows),
            end: Self::START,
        };
        // Totals summed in the order of the sweep make its last rates exactly 1.
        sweep.end = sweep.steps().last().unwrap_or(Self::START);
        Ok(sweep)
    }

    fn steps(&self) -> impl Iterator<Item = Reached> {
        self.ranking.ties().scan(Self::START, |reached, tied| {
            reached.threshold = tied[0].score();
            for row in tied {
                reached.positives += row.value.max(0.0);
                reached.negatives -= row.value.min(0.0);
            }
            Some(*reached)
        })
    }

    fn roc(&self) -> Result<impl Iterator<Item = RocPoint>> {
        let Reached {
            positives,
            negatives,
            ..
        } = self.end;
        if positives == 0.0 || negatives == 0.0 {
            return Err(one_class());
        }
        let steps = std::iter::once(Self::START).chain(self.steps());
        Ok(steps.map(move |reached| RocPoint {
            threshold: reached.threshold,
            false_positive_rate: reached.negatives / negatives,
            true_positive_rate: reached.positives / positives,
        }))
    }

    fn precision_recall(&self) -> impl Iterator<Item = PrecisionRecallPoint> {
        self.steps().map(|reached| PrecisionRecallPoint {
            threshold: reached.threshold,
            precision: reached.positives / (reached.positives + reached.negatives),
            recall: ratio(reached.positives, self.end.positives),
        })
    }
}

fn one_class() -> Error {
    Error::Data("a ROC curve needs positive and negative rows, but all are of one kind; with folds, use fewer or stratify them".into())
}

/// The ROC curve, from (0, 0) at an infinite threshold to (1, 1).
pub fn roc_curve<L: PartialEq>(
    truth: &[L],
    scores: &[f64],
    positive: &L,
    weights: Option<&[f64]>,
) -> Result<Vec<RocPoint>> {
    Ok(Sweep::new(truth, scores, positive, weights)?
        .roc()?
        .collect())
}

/// The area under the ROC curve: the chance that a positive row outscores a negative one, with a
/// tie counting half.
pub fn roc_auc<L: PartialEq>(
    truth: &[L],
    scores: &[f64],
    positive: &L,
    weights: Option<&[f64]>,
) -> Result<f64> {
    let (mut area, mut last) = (0.0, (0.0, 0.0));
    for point in Sweep::new(truth, scores, positive, weights)?.roc()? {
        let (x, y) = (point.false_positive_rate, point.true_positive_rate);
        area += (x - last.0) * (y + last.1) / 2.0;
        last = (x, y);
    }
    Ok(area.min(1.0))
}

/// The mean [`roc_auc`] of each class against the rest. The columns of `scores` stand for
/// `classes`; those without a true row are left out.
pub fn roc_auc_one_vs_rest<L: Ord>(
    truth: &[L],
    scores: &Dense<'_, f64>,
    classes: &[L],
    weights: Option<&[f64]>,
) -> Result<f64> {
    let truth = true_columns(truth, classes, scores, weights)?;
    MatrixView::from(scores.clone()).check_finite()?;
    let mut areas = Vec::new();
    for column in 0..classes.len() {
        if (0..truth.len()).any(|row| truth[row] == Some(column) && weight(weights, row) > 0.0) {
            let scores: Vec<f64> = scores.rows().map(|row| row[column]).collect();
            areas.push(roc_auc(&truth, &scores, &Some(column), weights)?);
        }
    }
    if areas.is_empty() {
        return Err(one_class());
    }
    Ok(areas.iter().sum::<f64>() / areas.len() as f64)
}

/// Precision and recall at each threshold, from the highest to the lowest.
pub fn precision_recall_curve<L: PartialEq>(
    truth: &[L],
    scores: &[f64],
    positive: &L,
    weights: Option<&[f64]>,
) -> Result<Vec<PrecisionRecallPoint>> {
    Ok(Sweep::new(truth, scores, positive, weights)?
        .precision_recall()
        .collect())
}

/// Σ (Rₙ − Rₙ₋₁) Pₙ along the precision-recall curve: the mean precision at the positive rows. It is
/// 0 without any.
pub fn average_precision<L: PartialEq>(
    truth: &[L],
    scores: &[f64],
    positive: &L,
    weights: Option<&[f64]>,
) -> Result<f64> {
    let (mut area, mut last_recall) = (0.0, 0.0);
    for point in Sweep::new(truth, scores, positive, weights)?.precision_recall() {
        area += (point.recall - last_recall) * point.precision;
        last_recall = point.recall;
    }
    Ok(area.min(1.0))
}
