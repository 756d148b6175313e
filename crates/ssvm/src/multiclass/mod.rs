//! The multi-class SVM of Crammer and Singer (2001), with any loss between classes.
//!
//! Each class k has weights wₖ and the score wₖ·x. There is no intercept.

mod classes;
mod features;
mod model;
mod simplex;

use std::sync::Arc;

use wideberth_estimator::{Attributes, Context, Data, Error, Fit, Label, Result, Samples};

use classes::Classes;
pub use features::{Columns, SampleFeatures};
pub use model::{MatrixModel, MulticlassModel};

use crate::{
    LabelWeights, Ssvm,
    labelling::{Loss, code, distinct},
    solver::{self, Start, Support},
};

/// A multi-class SVM for labels `L`, over a matrix or, with the feature function `F`, over any type.
///
/// ```
/// use wideberth_ssvm::{Fit, MulticlassSvm, Predict};
///
/// let model = MulticlassSvm::default().fit(&[[1.0, 0.0], [0.0, 1.0]], &["left", "right"])?;
/// assert_eq!(model.predict_one(&[0.2, 0.9])?, "right");
///
/// let by_letters = MulticlassSvm::new(|word: &&str, features| {
///     word.chars().for_each(|letter| features.add("letter", letter));
/// });
/// let model = by_letters.fit(&["GATTACA", "CCGGCCG"], &["AT", "GC"])?;
/// assert_eq!(model.predict_one(&"TATA")?, "AT");
/// # Ok::<(), wideberth_ssvm::Error>(())
/// ```
pub type MulticlassSvm<F, L> = Ssvm<Multiclass<F, L>>;

/// The task of [`MulticlassSvm`].
#[derive(Debug, Clone)]
pub struct Multiclass<F, L> {
    features: F,
    loss: Loss<L>,
    earlier: Option<(LabelWeights<L>, Support<u32>)>,
}

impl<L> Default for MulticlassSvm<Columns, L> {
    fn default() -> Self {
        Self::with(Columns::default())
    }
}

impl<L> MulticlassSvm<Columns, L> {
    /// Gives each row one more attribute, `bias`, of this weight. It acts as an intercept that is
    /// penalised, the less so the larger the weight. Default: 0, for none.
    pub fn bias(mut self, bias: f64) -> Self {
        self.task.features.bias = bias;
        self
    }
}

impl<F, L> MulticlassSvm<F, L> {
    /// An SVM over any type, whose samples `features` describes.
    pub fn new<X>(features: F) -> Self
    where
        F: Fn(&X, &mut Attributes),
    {
        Self::with(features)
    }

    fn with(features: F) -> Self {
        Self::for_task(Multiclass {
            features,
            loss: Loss(None),
            earlier: None,
        })
    }

    /// Sets the loss of predicting the second label where the first is true. It must be 0 for a
    /// right label and never negative. Default: 1 for every wrong label.
    pub fn loss(mut self, loss: impl Fn(&L, &L) -> f64 + Send + Sync + 'static) -> Self {
        self.task.loss = Loss(Some(Arc::new(loss)));
        self
    }

    /// Continues from `model`. It changes how long the fit takes, never what it solves.
    pub fn warm_start<G>(mut self, model: &MulticlassModel<G, L>) -> Self
    where
        L: Clone,
    {
        self.task.earlier = Some((model.weights.clone(), model.support.clone()));
        self
    }
}

impl<S: Samples, F: SampleFeatures<S>, L: Label> Fit<S, L> for MulticlassSvm<F, L> {
    type Model = MulticlassModel<F, L>;

    fn fit_with(&self, data: &Data<'_, S, L>, context: &Context) -> Result<Self::Model> {
        self.options.validate()?;
        let features = self.task.features.fitted(data.x());
        features.check(data.x())?;
        let mut bounds = self.options.bounds(data, 1.0);
        let labels = distinct(
            (data.y().iter().zip(&bounds))
                .filter(|&(_, &bound)| bound > 0.0)
                .map(|(label, _)| label),
        )?;
        let truths = data.y().iter().map(|label| code(&labels, label)).collect();
        let losses = self.task.loss.table(&labels)?;
        let classes = Classes::new(&features, data.x(), truths, losses, context)?;
        if let Some((x, _)) = features.as_matrix(data.x()) {
            classes.merge_copies(&x.originals(), &mut bounds);
        }
        let vocabulary = classes.corpus.vocabulary();
        let start = self.task.earlier.as_ref().map(|(earlier, support)| {
            let weights = classes.weights_from(|rows| earlier.expand(&labels, vocabulary, rows))?;
            let support = if earlier.labels() == labels {
                support.clone()
            } else {
                Support::default()
            };
            Ok::<_, Error>(Start { weights, support })
        });
        let solution = solver::solve(
            &&classes,
            &bounds,
            start.transpose()?,
            &self.options,
            context,
        )?;
        Ok(MulticlassModel {
            features,
            weights: LabelWeights::new(labels, vocabulary, &classes.rows_of(solution.weights)?)?,
            report: solution.report,
            support: solution.duals.into(),
            planes: Default::default(),
        })
    }
}
