//! The fitted classifier: votes, or probabilities, from one decision value for each pair of classes.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    Accuracy, Classify, Error, IntoSamples, Label, Predict, Result, Samples, Score, Scores,
    scores::first_maximum,
};

use crate::coefficients::pairs;
use crate::kernel::{Evaluate, MatrixBasis};
use crate::{Coefficients, Head, Platt, SvmModel, probability};

/// A fitted [`Svc`](crate::Svc) or [`NuSvc`](crate::NuSvc).
///
/// With probabilities it predicts the most probable class. Without, each pair of classes votes: for
/// its later class if its decision value is 0 or more. A tie goes to the earliest class.
pub type SvcModel<L, B = MatrixBasis> = SvmModel<Classes<L>, B>;

/// The head of an [`SvcModel`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Classes<L> {
    /// The classes: sorted, unless the model was trained elsewhere.
    pub labels: Vec<L>,
    /// For each pair of classes, what turns its decision value into a probability.
    pub platt: Option<Vec<Platt>>,
}

impl<L: Label> Head for Classes<L> {
    fn check(&self, coefficients: &Coefficients) -> Result<()> {
        let classes = self.labels.len();
        let is_calibrated = |platt: &Vec<Platt>| {
            platt.len() == coefficients.functions() && platt.iter().all(Platt::is_finite)
        };
        let fits =
            classes == coefficients.counts().len() && classes == coefficients.lists().len() + 1;
        if fits
            && BTreeSet::from_iter(&self.labels).len() == classes
            && self.platt.as_ref().is_none_or(is_calibrated)
        {
            return Ok(());
        }
        Err(Error::Data(
            "the classes or their probabilities do not fit the coefficients".into(),
        ))
    }
}

impl<L: Label, B> SvcModel<L, B> {
    /// The class with the most votes, for each sample, even if the model has probabilities.
    pub fn vote<S: Samples>(&self, x: impl IntoSamples<S>) -> Result<Vec<L>>
    where
        B: Evaluate<S>,
    {
        let labels = &self.head().labels;
        self.decide(&x.into_samples()?, |values, error| {
            Some(labels[certain_winner(labels.len(), values, error)?].clone())
        })
    }
}

/// The class with the most votes, unless values that are within their errors of 0 could change it.
fn certain_winner(classes: usize, values: &[f64], error: &dyn Fn(usize) -> f64) -> Option<usize> {
    if let [value] = values {
        return (value.abs() >= error(0)).then_some(usize::from(*value >= 0.0));
    }
    let (mut certain, mut open) = (vec![0; classes], vec![0; classes]);
    for (function, ((i, j), &value)) in pairs(classes).zip(values).enumerate() {
        let is_certain = value.abs() >= error(function);
        certain[if value >= 0.0 { j } else { i }] += usize::from(is_certain);
        if !is_certain {
            open[i] += 1;
            open[j] += 1;
        }
    }
    let winner = first_maximum(&certain);
    let could_win = |class: usize| {
        class != winner
            && certain[class] + open[class] + usize::from(class < winner) > certain[winner]
    };
    (!(0..classes).any(could_win)).then_some(winner)
}

/// For two classes, −f and f. For more, each class's votes, with fractions that put the winner
/// first and order the others by their summed decision values.
fn vote_scores(classes: usize, values: &[f64]) -> Vec<f64> {
    if let [value] = values {
        return vec![-value, *value];
    }
    let (mut votes, mut confidence) = (vec![0.0; classes], vec![0.0; classes]);
    for ((i, j), &value) in pairs(classes).zip(values) {
        votes[if value >= 0.0 { j } else { i }] += 1.0;
        confidence[i] -= value;
        confidence[j] += value;
    }
    let winner = first_maximum(&votes);
    votes[winner] += 0.5;
    votes
        .iter()
        .zip(confidence)
        .map(|(votes, confidence)| votes + confidence.atan() / 8.0)
        .collect()
}

impl<S: Samples, L: Label, B: Evaluate<S>> Predict<S> for SvcModel<L, B> {
    type Output = L;

    fn predict(&self, x: impl IntoSamples<S>) -> Result<Vec<L>> {
        let Classes {
            labels,
            platt: Some(platt),
        } = self.head()
        else {
            return self.vote(x);
        };
        self.map_decisions(&x.into_samples()?, |values| {
            labels[first_maximum(&probability::couple(labels.len(), platt, values))].clone()
        })
    }
}

impl<S: Samples, L: Label, B: Evaluate<S>> Classify<S> for SvcModel<L, B> {
    fn classes(&self) -> &[L] {
        &self.head().labels
    }

    fn class_scores(&self, x: impl IntoSamples<S>) -> Result<Scores> {
        let Classes {
            labels,
            platt: None,
        } = self.head()
        else {
            return self.probabilities(x);
        };
        self.scores(&x.into_samples()?, labels.len(), |values| {
            vote_scores(labels.len(), values)
        })
    }

    fn probabilities(&self, x: impl IntoSamples<S>) -> Result<Scores> {
        let Classes {
            labels,
            platt: Some(platt),
        } = self.head()
        else {
            return Err(probability::missing());
        };
        self.scores(&x.into_samples()?, labels.len(), |values| {
            probability::couple(labels.len(), platt, values)
        })
    }
}

impl<L, B> Score for SvcModel<L, B> {
    type Scorer = Accuracy;
}
