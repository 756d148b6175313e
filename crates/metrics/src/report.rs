//! Precision, recall and F-scores. A ratio whose denominator is 0 counts as 0.

use std::fmt;

use wideberth_estimator::{Label, parameter};

use crate::{
    Result, grid,
    labels::{Pairs, check_positive},
};

/// How the scores of the labels become one number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Average<L> {
    /// The score of this positive label against all others.
    Label(L),
    /// The mean over every label that is true or predicted.
    Macro,
    /// The score of the labels' summed counts.
    Micro,
    /// The mean over the labels, each weighted by its support.
    Weighted,
}

/// The counts, or sums of weights, behind one label's scores.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tally {
    /// The rows that have the label and were given it.
    pub true_positives: f64,
    /// The rows that have the label.
    pub support: f64,
    /// The rows that were given the label.
    pub predicted: f64,
}

impl Tally {
    /// The share of the rows given the label that have it.
    pub fn precision(&self) -> f64 {
        ratio(self.true_positives, self.predicted)
    }

    /// The share of the rows that have the label that were given it.
    pub fn recall(&self) -> f64 {
        ratio(self.true_positives, self.support)
    }

    /// The harmonic mean of precision and recall.
    pub fn f1(&self) -> f64 {
        self.f_score(1.0)
    }

    /// (1 + β²)PR / (β²P + R), to which recall matters `beta` times as much as precision.
    pub fn f_score(&self, beta: f64) -> f64 {
        let share = 1.0 / (1.0 + beta * beta);
        ratio(
            self.true_positives,
            share * self.predicted + (1.0 - share) * self.support,
        )
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |sum, tally| Self {
            true_positives: sum.true_positives + tally.true_positives,
            support: sum.support + tally.support,
            predicted: sum.predicted + tally.predicted,
        })
    }
}

pub(crate) fn ratio(part: f64, whole: f64) -> f64 {
    if whole == 0.0 { 0.0 } else { part / whole }
}

/// Precision, recall and F-score for each label. It prints as a table, by default to 4 decimals.
///
/// ```
/// use wideberth_metrics::{Average, Report, Tally};
///
/// let report = Report::new(&[1, 1, 2, 3], &[1, 2, 2, 2], None)?;
/// assert_eq!(report.tally(&1).recall(), 0.5);
/// assert_eq!(report.average(&Average::Macro, Tally::recall)?, 0.5);
/// println!("{report:.2}");
/// # Ok::<(), wideberth_metrics::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Report<L> {
    labels: Vec<L>,
    tallies: Vec<Tally>,
}

impl<L: Label> Report<L> {
    /// Counts rows, or sums their weights.
    pub fn new(truth: &[L], predicted: &[L], weights: Option<&[f64]>) -> Result<Self> {
        let pairs = Pairs::new(truth, predicted, weights)?;
        let mut tallies = vec![Tally::default(); pairs.labels.len()];
        for (actual, predicted, weight) in pairs.iter() {
            tallies[actual].true_positives += weight * f64::from(actual == predicted);
            tallies[actual].support += weight;
            tallies[predicted].predicted += weight;
        }
        Ok(Self {
            labels: pairs.labels,
            tallies,
        })
    }

    /// Every true or predicted label, in sorted order, with its tally.
    pub fn tallies(&self) -> impl ExactSizeIterator<Item = (&L, Tally)> {
        self.labels.iter().zip(self.tallies.iter().copied())
    }

    /// The tally of `label`, which is all zeros if it does not occur.
    pub fn tally(&self, label: &L) -> Tally {
        let position = self.labels.binary_search(label);
        position.map_or_else(|_| Tally::default(), |position| self.tallies[position])
    }

    /// One number from each label's `score`. It fails for a positive label that is not among two
    /// or more that occur.
    pub fn average(&self, average: &Average<L>, score: impl Fn(&Tally) -> f64) -> Result<f64> {
        Ok(match average {
            Average::Label(positive) => {
                check_positive(&self.labels, positive)?;
                score(&self.tally(positive))
            }
            Average::Macro => self.mean(score, |_| 1.0),
            Average::Micro => score(&self.total()),
            Average::Weighted => self.mean(score, |tally| tally.support),
        })
    }

    /// The share of the rows that were given their label.
    pub fn accuracy(&self) -> f64 {
        self.total().recall()
    }

    /// The mean recall of the true labels.
    pub fn balanced_accuracy(&self) -> f64 {
        self.mean(Tally::recall, |tally| f64::from(tally.support > 0.0))
    }

    fn sum(&self, term: impl Fn(&Tally) -> f64) -> f64 {
        self.tallies.iter().map(term).sum()
    }

    fn mean(&self, score: impl Fn(&Tally) -> f64, weight: fn(&Tally) -> f64) -> f64 {
        self.sum(|tally| weight(tally) * score(tally)) / self.sum(weight)
    }

    fn total(&self) -> Tally {
        self.tallies.iter().copied().sum()
    }
}

impl<L: Label + fmt::Display> fmt::Display for Report<L> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = formatter.precision().unwrap_or(4);
        let row = |name: &str, scores: [Option<f64>; 3], support| {
            let print = |score| format!("{score:.decimals$}");
            let [p, r, f] = scores.map(|score| score.map(print).unwrap_or_default());
            vec![name.into(), p, r, f, grid::count(support)]
        };
        let (scores, total) = (
            [Tally::precision, Tally::recall, Tally::f1],
            self.total().support,
        );
        let mut rows = vec![
            ["", "precision", "recall", "F1", "support"]
                .map(String::from)
                .into(),
        ];
        for (label, tally) in self.tallies() {
            rows.push(row(
                &label.to_string(),
                scores.map(|score| Some(score(&tally))),
                tally.support,
            ));
        }
        rows.push(Vec::new());
        rows.push(row("accuracy", [None, None, Some(self.accuracy())], total));
        for (name, average) in [("macro", Average::Macro), ("weighted", Average::Weighted)] {
            rows.push(row(
                name,
                scores.map(|score| self.average(&average, score).ok()),
                total,
            ));
        }
        grid::write(formatter, &rows)
    }
}

/// The [`Tally::precision`] of one label, or an average.
pub fn precision<L: Label>(
    truth: &[L],
    predicted: &[L],
    average: &Average<L>,
    weights: Option<&[f64]>,
) -> Result<f64> {
    Report::new(truth, predicted, weights)?.average(average, Tally::precision)
}

/// The [`Tally::recall`] of one label, or an average.
pub fn recall<L: Label>(
    truth: &[L],
    predicted: &[L],
    average: &Average<L>,
    weights: Option<&[f64]>,
) -> Result<f64> {
    Report::new(truth, predicted, weights)?.average(average, Tally::recall)
}

/// The [`Tally::f1`] of one label, or an average.
pub fn f1<L: Label>(
    truth: &[L],
    predicted: &[L],
    average: &Average<L>,
    weights: Option<&[f64]>,
) -> Result<f64> {
    f_score(truth, predicted, 1.0, average, weights)
}

/// The [`Tally::f_score`] of one label, or an average.
pub fn f_score<L: Label>(
    truth: &[L],
    predicted: &[L],
    beta: f64,
    average: &Average<L>,
    weights: Option<&[f64]>,
) -> Result<f64> {
    parameter::non_negative("beta", beta)?;
    Report::new(truth, predicted, weights)?.average(average, |tally| tally.f_score(beta))
}

/// The mean recall of the true labels.
pub fn balanced_accuracy<L: Label>(
    truth: &[L],
    predicted: &[L],
    weights: Option<&[f64]>,
) -> Result<f64> {
    Ok(Report::new(truth, predicted, weights)?.balanced_accuracy())
}
