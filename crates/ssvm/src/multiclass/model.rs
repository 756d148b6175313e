//! The fitted multi-class model.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    Accuracy, Attribute, Classify, Error, FitReport, Hyperplanes, IntoSamples, Label, Predict,
    Result, Samples, Score, Scores, Slots, scores::first_maximum,
};
use wideberth_vectors::{Dense, MatrixView, Rows};

use super::features::{BIAS, Columns, SampleFeatures, as_tokens};
use crate::{
    LabelWeights,
    solver::{self, Support},
};

/// A fitted [`MulticlassSvm`](crate::MulticlassSvm). It predicts the class with the highest score,
/// and of equals the first.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct MulticlassModel<F, L> {
    pub(super) features: F,
    pub(super) weights: LabelWeights<L>,
    pub(super) report: FitReport,
    #[serde(skip)]
    pub(super) support: Support<u32>,
    /// The same weights for dense rows, made at first use.
    #[serde(skip)]
    pub(super) planes: OnceLock<Result<Hyperplanes>>,
}

/// A fitted [`MulticlassSvm`](crate::MulticlassSvm) of a matrix.
pub type MatrixModel<L> = MulticlassModel<Columns, L>;

impl<L> MatrixModel<L> {
    /// What the [bias](crate::MulticlassSvm::bias) adds to each class's score.
    pub fn intercepts(&self) -> Vec<f64> {
        self.weights_of(Attribute::Name(BIAS), self.features.bias)
    }
}

impl<F, L> MulticlassModel<F, L> {
    /// The weight of each attribute, or column, for each class.
    pub fn weights(&self) -> &LabelWeights<L> {
        &self.weights
    }

    /// How the fit went. Its objective is the primal one, and its gap is relative to that.
    pub fn report(&self) -> FitReport {
        self.report
    }

    /// The dual objective: no weights have a primal objective below it.
    pub fn dual_objective(&self) -> f64 {
        solver::dual_objective(&self.report)
    }

    /// Swaps the feature function. A closure cannot be saved, so save the model with `()` in its
    /// place, and put the closure back after loading.
    pub fn with_features<G>(self, features: G) -> MulticlassModel<G, L> {
        let Self {
            weights,
            report,
            support,
            ..
        } = self;
        MulticlassModel {
            features,
            weights,
            report,
            support,
            planes: OnceLock::new(),
        }
    }

    /// Renames the classes, which keep their order.
    pub fn map_labels<M>(self, rename: impl FnMut(L) -> M) -> MulticlassModel<F, M> {
        let Self {
            features,
            weights,
            report,
            support,
            planes,
        } = self;
        MulticlassModel {
            features,
            weights: weights.map_labels(rename),
            report,
            support,
            planes,
        }
    }

    /// Each class's weight for `attribute`, times `value`.
    fn weights_of(&self, attribute: Attribute, value: f64) -> Vec<f64> {
        let mut weights = vec![0.0; self.weights.labels().len()];
        (self.weights.of(attribute)).for_each(|(class, weight)| weights[class] = value * weight);
        weights
    }

    fn planes(&self, columns: usize, bias: f64) -> Result<Hyperplanes> {
        let mut planes = vec![vec![0.0; columns]; self.weights.labels().len()];
        (0..columns).for_each(|column| {
            let weights = self.weights.of(Attribute::Number(column as u32));
            weights.for_each(|(class, weight)| planes[class][column] = weight);
        });
        Hyperplanes::new(
            Slots::all(columns),
            planes,
            self.weights_of(Attribute::Name(BIAS), bias),
        )
    }

    fn sparse_scores(&self, x: &MatrixView, bias: f64) -> Result<Scores> {
        x.check_finite()?;
        let intercepts = self.weights_of(Attribute::Name(BIAS), bias);
        self.weights.score_columns(x, &intercepts)
    }

    fn scores<S: Samples>(&self, x: &S) -> Result<Scores>
    where
        F: SampleFeatures<S>,
    {
        self.features.check(x)?;
        if let Some((x, bias)) = self.features.as_matrix(x) {
            if x.is_sparse() || x.is_empty() {
                return self.sparse_scores(&x, bias);
            }
            let planes = self.planes.get_or_init(|| self.planes(x.columns(), bias));
            return planes.as_ref().map_err(Clone::clone)?.decision_values(&x);
        }
        let classes = self.weights.labels().len();
        let rows = self
            .weights
            .decide(x.len(), &as_tokens(&self.features, x), |mut scores| {
                scores.truncate(classes);
                scores
            })?;
        Ok(Dense::new(x.len(), classes, rows.concat())?)
    }
}

impl<S: Samples, F: SampleFeatures<S>, L: Label> Predict<S> for MulticlassModel<F, L> {
    type Output = L;

    fn predict(&self, x: impl IntoSamples<S>) -> Result<Vec<L>> {
        let (scores, labels) = (self.scores(&x.into_samples()?)?, self.weights.labels());
        Ok(Vec::from_iter(
            scores
                .rows()
                .map(|scores| labels[first_maximum(scores)].clone()),
        ))
    }
}

impl<S: Samples, F: SampleFeatures<S>, L: Label> Classify<S> for MulticlassModel<F, L> {
    fn classes(&self) -> &[L] {
        self.weights.labels()
    }

    fn class_scores(&self, x: impl IntoSamples<S>) -> Result<Scores> {
        self.scores(&x.into_samples()?)
    }

    fn probabilities(&self, _: impl IntoSamples<S>) -> Result<Scores> {
        Err(Error::Data(
            "a structural SVM gives scores, not probabilities".into(),
        ))
    }
}

impl<F, L> Score for MulticlassModel<F, L> {
    type Scorer = Accuracy;
}
