//! The fitted logistic regression.

use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    ClassCount, ClassFunction, Classifier, FittedPlanes, Hyperplanes, Scores, scores,
};

use crate::{Logistic, MatrixView, MultiClass, Result, Samples};

/// A fitted [`Logistic`], with the methods of its [`LogisticFunction`].
pub type LogisticModel<L> = Classifier<L, LogisticFunction>;

/// The planes of a logistic regression, whose methods it offers too. Two classes have one plane, the
/// log-odds of the second.
///
/// The report's objective is the weighted mean loss plus the penalty over C·Σ wᵢ.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LogisticFunction {
    pub(super) fit: FittedPlanes<Logistic>,
    pub(super) multi_class: MultiClass,
    pub(super) standard_errors: Option<Hyperplanes>,
    pub(super) history: Vec<f64>,
}

impl LogisticFunction {
    /// The standard error of each intercept and coefficient. There are none with a penalty, with
    /// separable classes, or past 4,096 coefficients. An aliased column has the coefficient 0 and the
    /// error 0.
    pub fn standard_errors(&self) -> Option<&Hyperplanes> {
        self.standard_errors.as_ref()
    }

    /// Unless the solver was Newton's, the objective at the start and after each iteration or epoch.
    pub fn history(&self) -> &[f64] {
        &self.history
    }
}

impl std::ops::Deref for LogisticFunction {
    type Target = FittedPlanes<Logistic>;

    fn deref(&self) -> &Self::Target {
        &self.fit
    }
}

impl ClassCount for LogisticFunction {
    fn class_count(&self) -> usize {
        self.fit.class_count()
    }
}

impl ClassFunction<MatrixView<'_>> for LogisticFunction {
    fn scores(&self, x: &MatrixView<'_>) -> Result<Scores> {
        self.fit.scores(x)
    }

    fn link(&self, scores: Scores) -> Result<Scores> {
        if self.multi_class == MultiClass::Multinomial && self.class_count() > 2 {
            return scores::softmax(&scores);
        }
        // In logarithms, sigmoids that all underflow can still be divided by their sum.
        let log_sigmoid = |score: &f64| score.min(0.0) - (-score.abs()).exp().ln_1p();
        let logarithms = scores.as_flat().iter().map(log_sigmoid).collect();
        scores::softmax(&Scores::new(scores.len(), self.class_count(), logarithms)?)
    }
}
