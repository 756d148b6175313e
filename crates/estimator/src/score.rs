//! Judging a model on held-out data.

use std::fmt;

use crate::{Data, Error, Fold, IntoSamples, Predict, Result, Samples, folds};

/// A measure of how well a model `M` does on samples `S` with targets `Y`.
pub trait Scorer<M, S: Samples, Y: Clone>: Sync {
    /// The score of `model` on `data`. Weights are honoured or refused.
    fn score(&self, model: &M, data: &Data<'_, S, Y>) -> Result<f64>;

    /// Whether a greater score is a better one.
    fn greater_is_better(&self) -> bool;
}

/// A model with a usual way of being judged, which cross-validation takes unless told otherwise.
///
/// A classifier names [`Accuracy`] and so gets stratified folds. A regressor names [`R2`] and gets
/// shuffled folds. Beside [`Predict`], that line is all that a model writes:
///
/// ```
/// use wideberth_estimator::{IntoSamples, Predict, R2, Result, Samples, Score};
/// use wideberth_vectors::Slice;
///
/// struct Doubling;
///
/// impl Score for Doubling {
///     type Scorer = R2;
/// }
/// # impl<'a> Predict<Slice<'a, f64>> for Doubling {
/// #     type Output = f64;
/// #     fn predict(&self, x: impl IntoSamples<Slice<'a, f64>>) -> Result<Vec<f64>> {
/// #         Ok(x.into_samples()?.iter().map(|x| 2.0 * x).collect())
/// #     }
/// # }
///
/// assert_eq!(Doubling.score(&[1.0, 2.0], &[2.0, 4.0])?, 1.0);
/// # Ok::<(), wideberth_estimator::Error>(())
/// ```
pub trait Score: Sized {
    /// The usual scorer.
    type Scorer: Default;

    /// The usual score on `x` and `y`.
    fn score<S: Samples, Y: Clone>(&self, x: impl IntoSamples<S>, y: &[Y]) -> Result<f64>
    where
        Self: Predict<S>,
        Self::Scorer: Scorer<Self, S, Y>,
    {
        Scorer::score(&Self::Scorer::default(), self, &Data::new(x, y)?)
    }
}

/// The folds that go with the usual scorer of a [`Score`].
pub trait UsualFolds<Y> {
    /// `count` folds of the rows whose targets are `y`.
    fn folds(y: &[Y], count: usize, seed: u64) -> Result<Vec<Fold>>;
}

/// Scores by [`accuracy`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Accuracy;

impl<M: Predict<S, Output = Y>, S: Samples, Y: Clone + PartialEq> Scorer<M, S, Y> for Accuracy {
    fn score(&self, model: &M, data: &Data<'_, S, Y>) -> Result<f64> {
        accuracy(data.y(), &model.predict(data.x())?, data.weights())
    }

    fn greater_is_better(&self) -> bool {
        true
    }
}

impl<Y: Clone + Ord> UsualFolds<Y> for Accuracy {
    fn folds(y: &[Y], count: usize, seed: u64) -> Result<Vec<Fold>> {
        folds::stratified(y, count, seed)
    }
}

/// Scores by [`r2`]. It refuses a single row, on which R² says nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct R2;

impl<M: Predict<S, Output = f64>, S: Samples> Scorer<M, S, f64> for R2 {
    fn score(&self, model: &M, data: &Data<'_, S, f64>) -> Result<f64> {
        if present(data.rows(), data.weights()).nth(1).is_none() {
            return Err(Error::Data(
                "R² needs at least two rows; use fewer folds or another score".into(),
            ));
        }
        r2(data.y(), &model.predict(data.x())?, data.weights())
    }

    fn greater_is_better(&self) -> bool {
        true
    }
}

impl<Y> UsualFolds<Y> for R2 {
    fn folds(y: &[Y], count: usize, seed: u64) -> Result<Vec<Fold>> {
        folds::shuffled(y.len(), count, seed)
    }
}

type Measure<'f, Y, P> = dyn Fn(&[Y], &[P], Option<&[f64]>) -> Result<f64> + Send + Sync + 'f;

/// A [`Scorer`] made from a function of the true targets `Y` and the predictions `P`.
///
/// ```
/// use wideberth_estimator::Metric;
///
/// let worst_error = Metric::minimize(|truth: &[f64], predicted: &[f64]| {
///     truth.iter().zip(predicted).map(|(y, p)| (y - p).abs()).fold(0.0, f64::max)
/// });
/// ```
pub struct Metric<'f, Y, P = Y> {
    measure: Box<Measure<'f, Y, P>>,
    greater_is_better: bool,
}

impl<'f, Y, P> Metric<'f, Y, P> {
    /// A measure of which more is better. It refuses weighted data.
    pub fn maximize(measure: impl Fn(&[Y], &[P]) -> f64 + Send + Sync + 'f) -> Self {
        let problem = "the rows have weights, but the metric takes none; use \
                       `Metric::maximize_weighted` or `Metric::minimize_weighted`";
        Self::maximize_weighted(move |truth, predicted, weights| match weights {
            None => Ok(measure(truth, predicted)),
            Some(_) => Err(Error::Data(problem.into())),
        })
    }

    /// A measure of which less is better. It refuses weighted data.
    pub fn minimize(measure: impl Fn(&[Y], &[P]) -> f64 + Send + Sync + 'f) -> Self {
        Self {
            greater_is_better: false,
            ..Self::maximize(measure)
        }
    }

    /// A measure of which more is better, and which also takes the weights and may fail.
    pub fn maximize_weighted(
        measure: impl Fn(&[Y], &[P], Option<&[f64]>) -> Result<f64> + Send + Sync + 'f,
    ) -> Self {
        Self {
            measure: Box::new(measure),
            greater_is_better: true,
        }
    }

    /// A measure of which less is better, and which also takes the weights and may fail.
    pub fn minimize_weighted(
        measure: impl Fn(&[Y], &[P], Option<&[f64]>) -> Result<f64> + Send + Sync + 'f,
    ) -> Self {
        Self {
            greater_is_better: false,
            ..Self::maximize_weighted(measure)
        }
    }
}

impl<M: Predict<S>, S: Samples, Y: Clone> Scorer<M, S, Y> for Metric<'_, Y, M::Output> {
    fn score(&self, model: &M, data: &Data<'_, S, Y>) -> Result<f64> {
        (self.measure)(data.y(), &model.predict(data.x())?, data.weights())
    }

    fn greater_is_better(&self) -> bool {
        self.greater_is_better
    }
}

impl<Y, P> fmt::Debug for Metric<'_, Y, P> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Metric")
            .field("greater_is_better", &self.greater_is_better)
            .finish_non_exhaustive()
    }
}

/// Fails unless there are rows, one prediction for each, and valid weights if any.
pub fn check_scored(rows: usize, predictions: usize, weights: Option<&[f64]>) -> Result<()> {
    Error::check_length(rows, predictions, "predictions")?;
    crate::data::check_rows(rows, weights)
}

/// Σ wᵢ·value(i) / Σ wᵢ over `rows` rows that passed [`check_scored`]. Rows of weight 0 are skipped.
pub fn weighted_mean(rows: usize, weights: Option<&[f64]>, value: impl Fn(usize) -> f64) -> f64 {
    match weighted_means(rows, weights, |row| [value(row)]) {
        [mean] if mean.is_finite() => mean,
        // The cause may be a row of weight 0, as 0 × ∞ is NaN.
        _ => {
            let is_absent = |row: usize| weights.is_some_and(|weights| weights[row] == 0.0);
            weighted_means(rows, weights, |row| {
                [if is_absent(row) { 0.0 } else { value(row) }]
            })[0]
        }
    }
}

/// Several weighted means in one pass.
fn weighted_means<const N: usize>(
    rows: usize,
    weights: Option<&[f64]>,
    values: impl Fn(usize) -> [f64; N],
) -> [f64; N] {
    let (mut sums, mut total) = ([0.0; N], 0.0);
    for row in 0..rows {
        let weight = weights.map_or(1.0, |weights| weights[row]);
        for (sum, value) in sums.iter_mut().zip(values(row)) {
            *sum += weight * value;
        }
        total += weight;
    }
    sums.map(|sum| sum / total)
}

/// The rows of positive weight, with their weights.
fn present(rows: usize, weights: Option<&[f64]>) -> impl Iterator<Item = (usize, f64)> {
    (0..rows)
        .map(move |row| (row, weights.map_or(1.0, |weights| weights[row])))
        .filter(|&(_, weight)| weight > 0.0)
}

/// The weighted share of the predictions that are right.
pub fn accuracy<L: PartialEq>(
    truth: &[L],
    predicted: &[L],
    weights: Option<&[f64]>,
) -> Result<f64> {
    check_scored(truth.len(), predicted.len(), weights)?;
    Ok(weighted_mean(truth.len(), weights, |row| {
        f64::from(truth[row] == predicted[row])
    }))
}

/// The coefficient of determination, 1 − Σ wᵢ(yᵢ − ŷᵢ)² / Σ wᵢ(yᵢ − ȳ)².
///
/// For a constant target it is 1 if every prediction is right, and otherwise 0.
pub fn r2(truth: &[f64], predicted: &[f64], weights: Option<&[f64]>) -> Result<f64> {
    let rows = truth.len();
    check_scored(rows, predicted.len(), weights)?;
    let [shift, square, error] = weighted_means(rows, weights, |row| {
        let offset = truth[row] - truth[0];
        [
            offset,
            offset * offset,
            (truth[row] - predicted[row]).powi(2),
        ]
    });
    // One pass is enough unless its variance cancelled, or a square is out of range.
    let variance = square - shift * shift;
    if variance > 1e-2 * square && variance > 1e-280 && (error / variance).is_finite() {
        return Ok(1.0 - error / variance);
    }
    Error::check_finite(truth, "target")?;
    Error::check_finite(predicted, "prediction")?;
    let (low, high) = present(rows, weights).fold((f64::MAX, f64::MIN), |(low, high), (row, _)| {
        (low.min(truth[row]), high.max(truth[row]))
    });
    if low == high {
        return Ok(f64::from(
            present(rows, weights).all(|(row, _)| predicted[row] == low),
        ));
    }
    // In units of the range, no square of a target overflows or vanishes.
    let range = (high - low).min(f64::MAX);
    let unit = |value: f64| (value - low).min(range) / range;
    let mean = weighted_mean(rows, weights, |row| unit(truth[row]));
    let variance = weighted_mean(rows, weights, |row| (unit(truth[row]) - mean).powi(2));
    let error = weighted_mean(rows, weights, |row| {
        ((truth[row] - predicted[row]) / range).powi(2)
    });
    Ok((1.0 - error / variance).max(f64::MIN))
}
