//! How each sort of model answers in the terms of a [`Model`](crate::Model).

#![allow(dead_code, reason = "the cargo features decide which roles are played")]

#[cfg(feature = "cluster")]
mod cluster;
#[cfg(feature = "ssvm")]
mod ssvm;

#[cfg(feature = "cluster")]
pub(super) use cluster::Clusterer;
#[cfg(feature = "ssvm")]
pub(super) use ssvm::Tagger;

use wideberth_estimator::{Classify, Error, Predict, Result, Scores};
use wideberth_io::{Class, ColumnLayout};
use wideberth_vectors::MatrixView;

use super::{Features, Task, Value};

/// A model, whatever its type. The methods are those of [`Model`](crate::Model).
pub(super) trait Role {
    fn task(&self) -> Task;

    fn predict(&self, x: &Features<'_>) -> Result<Vec<Value>>;

    fn outcomes(&self) -> Vec<Value> {
        Vec::new()
    }

    /// The columns that a file of sequences is taken to have, for want of a training file.
    fn columns(&self) -> Option<ColumnLayout> {
        None
    }

    fn training_predictions(&self) -> Option<Vec<Value>> {
        None
    }

    fn probabilities(&self, _: &Features<'_>) -> Result<Scores> {
        let problem = format!("this {} model has no probabilities", self.task());
        Err(Error::Data(problem))
    }
}

/// The predictions of `model` for a matrix, each wrapped by `value`.
fn predict_matrix<'a, M: Predict<MatrixView<'a>>>(
    model: &M,
    x: &Features<'a>,
    value: fn(M::Output) -> Value,
) -> Result<Vec<Value>> {
    Ok(model.predict(x.matrix()?)?.into_iter().map(value).collect())
}

/// Any classifier of a matrix's rows.
pub(super) struct Classifier<'m, M>(pub &'m M);

impl<M: for<'a> Classify<MatrixView<'a>, Output = Class>> Role for Classifier<'_, M> {
    fn task(&self) -> Task {
        Task::Classification
    }

    fn predict(&self, x: &Features<'_>) -> Result<Vec<Value>> {
        predict_matrix(self.0, x, Value::Class)
    }

    fn outcomes(&self) -> Vec<Value> {
        self.0.classes().iter().cloned().map(Value::Class).collect()
    }

    fn probabilities(&self, x: &Features<'_>) -> Result<Scores> {
        self.0.probabilities(x.matrix()?)
    }
}

/// Any regressor of a matrix's rows.
pub(super) struct Regressor<'m, M>(pub &'m M);

impl<M: for<'a> Predict<MatrixView<'a>, Output = f64>> Role for Regressor<'_, M> {
    fn task(&self) -> Task {
        Task::Regression
    }

    fn predict(&self, x: &Features<'_>) -> Result<Vec<Value>> {
        predict_matrix(self.0, x, Value::Number)
    }
}

/// The one-class machine.
#[cfg(feature = "svm")]
pub(super) struct Detector<'m>(pub &'m wideberth_svm::OneClassModel);

#[cfg(feature = "svm")]
impl Role for Detector<'_> {
    fn task(&self) -> Task {
        Task::Novelty
    }

    fn predict(&self, x: &Features<'_>) -> Result<Vec<Value>> {
        predict_matrix(self.0, x, Value::Inlier)
    }

    fn outcomes(&self) -> Vec<Value> {
        vec![Value::Inlier(true), Value::Inlier(false)]
    }

    fn probabilities(&self, x: &Features<'_>) -> Result<Scores> {
        let inlier = self.0.inlier_probabilities(x.matrix()?)?;
        let both = inlier.iter().flat_map(|&inlier| [inlier, 1.0 - inlier]);
        Ok(Scores::new(inlier.len(), 2, both.collect())?)
    }
}
