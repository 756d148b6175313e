use wideberth_vectors::Dense;

use crate::{Error, IntoSample, IntoSamples, Result, Samples};

/// Several numbers for each sample: `scores[row][column]`.
pub type Scores = Dense<'static, f64>;

/// A fitted model that predicts for samples `S`.
pub trait Predict<S: Samples> {
    /// The prediction for one sample.
    type Output;

    /// One prediction for each sample, which depends on that sample alone.
    fn predict(&self, x: impl IntoSamples<S>) -> Result<Vec<Self::Output>>;

    /// The prediction for one sample.
    fn predict_one(&self, sample: impl IntoSample<S>) -> Result<Self::Output> {
        self.predict(&sample.into_sample()?)?
            .pop()
            .ok_or(Error::NoRows)
    }
}

/// A fitted model whose predictions are classes.
pub trait Classify<S: Samples>: Predict<S> {
    /// The classes, in the order of the columns of the scores and probabilities.
    fn classes(&self) -> &[Self::Output];

    /// A score for each sample and class, higher for a likelier class.
    fn class_scores(&self, x: impl IntoSamples<S>) -> Result<Scores>;

    /// The probability of each class for each sample, or an error if the model has none.
    fn probabilities(&self, x: impl IntoSamples<S>) -> Result<Scores>;
}

/// A fitted step that turns samples `S` into other samples.
pub trait Transform<S: Samples> {
    /// The transformed samples.
    type Output: Samples;

    /// One transformed sample for each sample, which depends on that sample alone.
    fn transform(&self, x: impl IntoSamples<S>) -> Result<Self::Output>;
}
