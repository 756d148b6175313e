//! The measures as [`Scorer`]s, by which cross-validation and search judge a model. All honour
//! sample weights. A loss keeps its sign, and says that less is better.

pub use wideberth_estimator::{Accuracy, R2, TokenAccuracy};
use wideberth_estimator::{Classify, Data, Label, Predict, Result, Samples, Scorer, Scores};
use wideberth_vectors::Rows;

pub use crate::spans::SpanF1;
use crate::{Average, Error};

/// Scores by [`balanced_accuracy`](crate::balanced_accuracy).
#[derive(Debug, Clone, Copy, Default)]
pub struct BalancedAccuracy;

/// Scores by [`precision`](crate::precision).
#[derive(Debug, Clone, Copy)]
pub struct Precision<L>(pub Average<L>);

/// Scores by [`recall`](crate::recall).
#[derive(Debug, Clone, Copy)]
pub struct Recall<L>(pub Average<L>);

/// Scores by [`f1`](crate::f1).
#[derive(Debug, Clone, Copy)]
pub struct F1<L>(pub Average<L>);

/// Scores by [`f_score`](crate::f_score).
#[derive(Debug, Clone, Copy)]
pub struct FScore<L> {
    /// How many times as much recall matters as precision.
    pub beta: f64,
    /// How the labels' scores become one.
    pub average: Average<L>,
}

/// Scores by [`roc_auc`](crate::roc_auc), each class against the rest if there are more than two.
#[derive(Debug, Clone, Copy, Default)]
pub struct RocAuc;

/// Scores by the [`average_precision`](crate::average_precision) of this positive label.
#[derive(Debug, Clone, Copy)]
pub struct AveragePrecision<L>(pub L);

/// Scores by [`log_loss`](crate::log_loss). The model must have probabilities.
#[derive(Debug, Clone, Copy, Default)]
pub struct LogLoss;

/// Scores by [`mse`](crate::mse).
#[derive(Debug, Clone, Copy, Default)]
pub struct Mse;

/// Scores by [`rmse`](crate::rmse).
#[derive(Debug, Clone, Copy, Default)]
pub struct Rmse;

/// Scores by [`mae`](crate::mae).
#[derive(Debug, Clone, Copy, Default)]
pub struct Mae;

/// Makes `$scorer` judge models of the trait `$Model` by `$measure(truth, …, weights)`.
macro_rules! scorer {
    (impl $(<$L:ident>)? for $scorer:ty: $Model:ident<$Y:ty>, greater_is_better: $better:literal,
     |$this:pat_param, $model:ident, $x:ident| $measure:ident($($argument:expr),*)) => {
        impl<M: $Model<S, Output = $Y>, S: Samples $(, $L: Label)?> Scorer<M, S, $Y> for $scorer {
            fn score(&self, $model: &M, data: &Data<'_, S, $Y>) -> Result<f64> {
                let ($this, $x) = (self, data.x());
                crate::$measure(data.y(), $($argument,)* data.weights())
            }

            fn greater_is_better(&self) -> bool {
                $better
            }
        }
    };
}

scorer!(impl<L> for BalancedAccuracy: Predict<L>, greater_is_better: true,
    |_, model, x| balanced_accuracy(&model.predict(x)?));
scorer!(impl<L> for Precision<L>: Predict<L>, greater_is_better: true,
    |Self(average), model, x| precision(&model.predict(x)?, average));
scorer!(impl<L> for Recall<L>: Predict<L>, greater_is_better: true,
    |Self(average), model, x| recall(&model.predict(x)?, average));
scorer!(impl<L> for F1<L>: Predict<L>, greater_is_better: true,
    |Self(average), model, x| f1(&model.predict(x)?, average));
scorer!(impl<L> for FScore<L>: Predict<L>, greater_is_better: true,
    |Self { beta, average }, model, x| f_score(&model.predict(x)?, *beta, average));
scorer!(impl<L> for RocAuc: Classify<L>, greater_is_better: true,
    |_, model, x| roc_auc_one_vs_rest(&evidence(model, x)?, model.classes()));
scorer!(impl<L> for AveragePrecision<L>: Classify<L>, greater_is_better: true,
    |Self(label), model, x| average_precision(&evidence_for(label, model, x)?, label));
scorer!(impl<L> for LogLoss: Classify<L>, greater_is_better: false,
    |_, model, x| log_loss(&model.probabilities(x)?, model.classes()));
scorer!(impl for Mse: Predict<f64>, greater_is_better: false, |_, model, x| mse(&model.predict(x)?));
scorer!(impl for Rmse: Predict<f64>, greater_is_better: false, |_, model, x| rmse(&model.predict(x)?));
scorer!(impl for Mae: Predict<f64>, greater_is_better: false, |_, model, x| mae(&model.predict(x)?));

/// Scores that rank the rows for each class. Class scores need only rank the classes within a row,
/// so two classes take their difference, and more take probabilities where the model has them.
fn evidence<S: Samples>(model: &impl Classify<S>, x: &S) -> Result<Scores> {
    if model.classes().len() != 2 {
        return model.probabilities(x).or_else(|_| model.class_scores(x));
    }
    let scores = model.class_scores(x)?;
    let margins = scores
        .rows()
        .flat_map(|row| [row[0] - row[1], row[1] - row[0]]);
    Ok(Scores::new(scores.len(), 2, margins.collect())?)
}

fn evidence_for<S: Samples, L: Label>(
    label: &L,
    model: &impl Classify<S, Output = L>,
    x: &S,
) -> Result<Vec<f64>> {
    let column = model.classes().iter().position(|class| class == label);
    let column = column
        .ok_or_else(|| Error::Data("the positive label is none of the model's classes".into()))?;
    Ok(evidence(model, x)?.rows().map(|row| row[column]).collect())
}
