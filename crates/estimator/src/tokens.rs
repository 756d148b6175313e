//! Judging a model that gives a label to each token of a sequence.

use crate::{
    Data, Error, Fold, Predict, Result, Samples, Scorer, UsualFolds, folds,
    score::{check_scored, weighted_mean},
};

/// Scores by [`token_accuracy`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct TokenAccuracy;

impl<M, S, L> Scorer<M, S, Vec<L>> for TokenAccuracy
where
    M: Predict<S, Output = Vec<L>>,
    S: Samples,
    L: Clone + PartialEq,
{
    fn score(&self, model: &M, data: &Data<'_, S, Vec<L>>) -> Result<f64> {
        token_accuracy(data.y(), &model.predict(data.x())?, data.weights())
    }

    fn greater_is_better(&self) -> bool {
        true
    }
}

impl<Y> UsualFolds<Y> for TokenAccuracy {
    fn folds(y: &[Y], count: usize, seed: u64) -> Result<Vec<Fold>> {
        folds::shuffled(y.len(), count, seed)
    }
}

/// Fails unless there are sequences, a prediction for each of their tokens, and valid weights if any.
pub fn check_tagged<L>(
    truth: &[impl AsRef<[L]>],
    predicted: &[impl AsRef<[L]>],
    weights: Option<&[f64]>,
) -> Result<()> {
    check_scored(truth.len(), predicted.len(), weights)?;
    for (row, (truth, predicted)) in truth.iter().zip(predicted).enumerate() {
        let (labels, predictions) = (truth.as_ref().len(), predicted.as_ref().len());
        if labels != predictions {
            return Err(Error::Data(format!(
                "row {row}: there are {labels} labels but {predictions} predictions"
            )));
        }
    }
    Ok(())
}

/// The share of the tokens whose label is right. A token has the weight of its sequence.
pub fn token_accuracy<L: PartialEq>(
    truth: &[impl AsRef<[L]>],
    predicted: &[impl AsRef<[L]>],
    weights: Option<&[f64]>,
) -> Result<f64> {
    check_tagged(truth, predicted, weights)?;
    let pairs = |row: usize| truth[row].as_ref().iter().zip(predicted[row].as_ref());
    let tokens = weighted_mean(truth.len(), weights, |row| pairs(row).len() as f64);
    let right = weighted_mean(truth.len(), weights, |row| {
        pairs(row)
            .filter(|(truth, predicted)| truth == predicted)
            .count() as f64
    });
    if tokens == 0.0 {
        return Err(Error::Data("there are no tokens".into()));
    }
    Ok(right / tokens)
}
