//! The suite for each kind of estimator, on generated data or the caller's.

use std::fmt::Debug;

use wideberth_estimator::{Classify, Fit, IntoSample, Predict, Result, Samples, Transform};
use wideberth_vectors::{Matrix, Rows};

use super::{Answer, Suite};
use crate::data;

const TRAINING_ROWS: usize = 240;
const ROWS: usize = TRAINING_ROWS + 101;
const COLUMNS: usize = 5;

impl<E, S, Y> Suite<E, S, Y>
where
    E: Fit<S, Y, Model: 'static>,
    S: Samples + 'static,
    Y: Clone + Sync + 'static,
{
    /// For a classifier on the caller's data. It compares labels, scores and any probabilities.
    pub fn classifier_on(estimator: E, x: S, y: Vec<Y>) -> Self
    where
        E::Model: Classify<S, Output: Ord + Debug>,
    {
        Self::new(estimator, x, y, classify)
    }

    /// For a model that predicts numbers, on the caller's data.
    pub fn regressor_on(estimator: E, x: S, y: Vec<Y>) -> Self
    where
        E::Model: Predict<S, Output = f64>,
    {
        Self::new(estimator, x, y, |model, x| {
            let predictions = predict(model, x)?.into_iter();
            Ok(predictions.map(|number| vec![number].into()).collect())
        })
    }

    /// For a model that predicts anything discrete, such as a cluster or a sequence of tags, on
    /// the caller's data. Without targets, `y` is a `()` for each sample.
    pub fn predictor_on(estimator: E, x: S, y: Vec<Y>) -> Self
    where
        E::Model: Predict<S, Output: Debug>,
    {
        Self::new(estimator, x, y, |model, x| {
            let predictions = predict(model, x)?.into_iter();
            Ok(predictions.map(|label| answer(&label, vec![])).collect())
        })
    }

    /// For a transformer that yields a matrix, on the caller's data.
    pub fn transformer_on(estimator: E, x: S, y: Vec<Y>) -> Self
    where
        E::Model: Transform<S, Output: Into<Matrix>>,
    {
        Self::new(estimator, x, y, |model, x| {
            let x: Matrix = model.transform(x)?.into();
            Ok((0..x.len()).map(|row| x.row_to_vec(row).into()).collect())
        })
    }
}

impl<E: Fit<Matrix, i32, Model: Classify<Matrix, Output = i32> + 'static>> Suite<E, Matrix, i32> {
    /// For a classifier of matrices, on three overlapping classes.
    pub fn classifier(estimator: E) -> Self {
        let (x, classes) = blobs();
        // Labels that are neither their own codes nor met in sorted order.
        let y = classes.iter().map(|&class| [7, -2, 3][class as usize]);
        Self::held_out(Self::classifier_on, estimator, &x, y.collect())
    }
}

impl<E: Fit<Matrix, f64, Model: Predict<Matrix, Output = f64> + 'static>> Suite<E, Matrix, f64> {
    /// For a regressor of matrices, on a noisy linear function.
    pub fn regressor(estimator: E) -> Self {
        let (x, y) = data::regression(ROWS, COLUMNS, 0.3, 1);
        Self::held_out(Self::regressor_on, estimator, &x, y)
    }
}

impl<E: Fit<Matrix, (), Model: 'static>> Suite<E, Matrix, ()> {
    /// For an estimator that labels the rows of a matrix without targets, on three blobs.
    pub fn unlabelled(estimator: E) -> Self
    where
        E::Model: Predict<Matrix, Output: Debug>,
    {
        Self::held_out(Self::predictor_on, estimator, &blobs().0, vec![(); ROWS])
    }

    /// For a transformer of matrices, on three blobs.
    pub fn transformer(estimator: E) -> Self
    where
        E::Model: Transform<Matrix, Output: Into<Matrix>>,
    {
        Self::held_out(Self::transformer_on, estimator, &blobs().0, vec![(); ROWS])
    }
}

impl<E: Fit<Matrix, Y, Model: 'static>, Y: Clone + Sync + 'static> Suite<E, Matrix, Y> {
    /// Trains on the first rows and asks about the rest. Small values become 0, so that sparse
    /// rows have gaps.
    fn held_out(
        suite: fn(E, Matrix, Vec<Y>) -> Self,
        estimator: E,
        x: &Matrix,
        mut y: Vec<Y>,
    ) -> Self {
        let x = x.to_dense::<f64>();
        let mut training: Vec<f64> = (x.rows().flatten())
            .map(|&value| if value.abs() < 0.4 { 0.0 } else { value })
            .collect();
        let queries = training.split_off(TRAINING_ROWS * COLUMNS);
        y.truncate(TRAINING_ROWS);
        let matrix = |values: Vec<f64>| data::dense(values.len() / COLUMNS, COLUMNS, values);
        suite(estimator, matrix(training), y).queries(matrix(queries))
    }
}

fn blobs() -> (Matrix, Vec<u32>) {
    data::blobs(ROWS, COLUMNS, 3, 1.0, 1)
}

fn answer(label: &impl Debug, numbers: Vec<f64>) -> Answer {
    let label = format!("{label:?}");
    Answer { label, numbers }
}

/// Predicts a lone sample by `predict_one`, which a model may have made a path of its own.
fn predict<S: Samples, M: Predict<S>>(model: &M, x: &S) -> Result<Vec<M::Output>> {
    struct Lone<S>(S);
    impl<S> IntoSample<S> for Lone<S> {
        fn into_sample(self) -> Result<S, wideberth_vectors::Error> {
            Ok(self.0)
        }
    }
    match x.len() {
        1 => Ok(vec![model.predict_one(Lone(x.clone()))?]),
        _ => model.predict(x),
    }
}

/// Labels, scores and probabilities, held to the conventions that tie them together.
fn classify<S: Samples, M>(model: &M, x: &S) -> Result<Vec<Answer>>
where
    M: Classify<S, Output: Ord + Debug>,
{
    let classes = model.classes();
    assert!(classes.is_sorted_by(|a, b| a < b), "unsorted: {classes:?}");
    let (labels, scores) = (predict(model, x), model.class_scores(x));
    let probabilities = model.probabilities(x).ok();
    assert!(
        labels.is_ok() == scores.is_ok() && (labels.is_ok() || probabilities.is_none()),
        "labels, scores and probabilities must refuse the same samples"
    );
    let (labels, scores) = (labels?, scores?);
    let answers = labels.iter().enumerate().map(|(row, label)| {
        let class = classes.binary_search(label).expect("a known class");
        let mut numbers = scores[row].to_vec();
        assert_eq!(numbers.len(), classes.len(), "one score for each class");
        if let Some(probabilities) = &probabilities {
            let p = &probabilities[row];
            assert!(
                p.len() == classes.len()
                    && (p.iter().sum::<f64>() - 1.0).abs() < 1e-6
                    && p.iter().all(|other| (0.0..=p[class]).contains(other)),
                "row {row}: {p:?} is no distribution in which {label:?} is likeliest"
            );
            numbers.extend(p);
        }
        answer(label, numbers)
    });
    Ok(answers.collect())
}
