//! The multi-class SVM of Crammer and Singer (2001), with any loss between classes.
//!
//! Each class k has weights wₖ and the score wₖ·x. There is no intercept.

mod features;
mod model;
mod simplex;

use std::sync::Arc;

use wideberth_estimator::{Attributes, Context, Data, Error, Fit, Label, Result, Samples};

use features::as_tokens;
pub use features::{Columns, SampleFeatures};
pub use model::{MatrixModel, MulticlassModel};

use crate::{
    Corpus, LabelWeights, Rescaling, Ssvm,
    labelling::{Loss, code, distinct},
    rows::{argmax, score_tokens, stride},
    solver::{self, Basis, Oracle, Part, Start, Support},
};

/// From this many classes on, scoring them all outweighs updating the few that have weight.
const MANY_CLASSES: usize = 256;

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
        let corpus = Corpus::new(data.rows(), &as_tokens(&features, data.x()), context)?;
        let bounds = self.options.bounds(data, 1.0);
        let labels = distinct(
            (data.y().iter().zip(&bounds))
                .filter(|&(_, &bound)| bound > 0.0)
                .map(|(label, _)| label),
        )?;
        let classes = Classes {
            corpus: &corpus,
            truths: data.y().iter().map(|label| code(&labels, label)).collect(),
            losses: (self.task.loss.table(&labels)?.into_iter())
                .map(|mut losses| {
                    losses.resize(stride(labels.len()), f64::NEG_INFINITY);
                    losses
                })
                .collect(),
        };
        let start = self.task.earlier.as_ref().map(|(earlier, support)| {
            let mut weights = solver::zeros(classes.dimension())?;
            earlier.expand(&labels, corpus.vocabulary(), &mut weights);
            let support = if earlier.labels() == labels {
                support.clone()
            } else {
                Support::default()
            };
            Ok::<_, Error>(Start { weights, support })
        });
        let solution = solver::solve(
            &classes,
            &bounds,
            start.transpose()?,
            &self.options,
            context,
        )?;
        Ok(MulticlassModel {
            features,
            weights: LabelWeights::new(labels, corpus.vocabulary(), &solution.weights)?,
            report: solution.report,
            support: solution.duals.into(),
            planes: Default::default(),
        })
    }
}

/// The training set, as the solvers see it.
struct Classes<'a> {
    corpus: &'a Corpus,
    truths: Vec<u32>,
    /// For each true class, a row that is padded with −∞.
    losses: Vec<Vec<f64>>,
}

impl Classes<'_> {
    fn classes(&self) -> usize {
        self.losses.len()
    }
}

impl<'a> Oracle for Classes<'a> {
    type Output = u32;
    type Block = simplex::Simplex<'a>;

    fn is_costly(&self, _: Rescaling) -> bool {
        self.classes() >= MANY_CLASSES
    }

    fn dimension(&self) -> usize {
        self.corpus.attributes() * stride(self.classes())
    }

    fn rows_per_task(&self) -> usize {
        32
    }

    fn basis(&self, row: usize) -> Basis<'_> {
        Basis {
            tokens: self.corpus.sample(row),
            offset: 0,
            stride: stride(self.classes()),
        }
    }

    fn truth(&self, row: usize) -> &u32 {
        &self.truths[row]
    }

    fn most_violated(&self, row: usize, w: &[f64], rescaling: Rescaling) -> Result<(u32, f64)> {
        let (Basis { tokens, stride, .. }, mut scores) = (self.basis(row), Vec::new());
        score_tokens(w, stride, tokens, &mut scores);
        let (truth, classes) = (
            self.truths[row] as usize,
            scores.iter().take(self.classes()),
        );
        let violations = classes
            .zip(&self.losses[truth])
            .map(|(score, &loss)| rescaling.violation(loss, scores[truth] - score));
        let (class, violation) = argmax(violations);
        Ok((class as u32, violation))
    }

    fn compare(&self, row: usize, &class: &u32, difference: &mut Vec<(Part, f64)>) -> Result<f64> {
        let truth = self.truths[row];
        difference.extend([(Part::token(0, truth), 1.0), (Part::token(0, class), -1.0)]);
        Ok(self.losses[truth as usize][class as usize])
    }
}
