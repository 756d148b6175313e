//! The multi-class SVM of Crammer and Singer (2001), with any loss between classes.
//!
//! Each class k has weights wₖ and the score wₖ·x. There is no intercept.

mod simplex;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    Accuracy, Attributes, Classify, Context, Data, Error, Fit, FitReport, IntoSamples, Label,
    Predict, Result, Samples, Score, Scores,
};
use wideberth_vectors::{Dense, MatrixView, Row, Rows, Slice, with_rows};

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

/// Describes samples `S` by attributes. It is either [`Columns`] or a function of one sample.
pub trait SampleFeatures<S>: Clone + Send + Sync {
    /// The features of a model that is trained on `x`.
    fn fitted(&self, _x: &S) -> Self {
        self.clone()
    }

    /// Fails if `x` does not suit these features.
    fn check(&self, _x: &S) -> Result<()> {
        Ok(())
    }

    /// Adds the attributes of the sample at `row`.
    fn describe(&self, x: &S, row: usize, attributes: &mut Attributes);
}

impl<X, F: Fn(&X, &mut Attributes) + Clone + Send + Sync> SampleFeatures<Slice<'_, X>> for F {
    fn describe(&self, x: &Slice<X>, row: usize, attributes: &mut Attributes) {
        self(x.get(row), attributes);
    }
}

/// The columns of a matrix, as attributes that are numbered from 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Columns {
    columns: usize,
}

impl SampleFeatures<MatrixView<'_>> for Columns {
    fn fitted(&self, x: &MatrixView) -> Self {
        Self {
            columns: x.columns(),
        }
    }

    fn check(&self, x: &MatrixView) -> Result<()> {
        Ok(x.check_width(self.columns)?)
    }

    fn describe(&self, x: &MatrixView, row: usize, attributes: &mut Attributes) {
        with_rows!(x, x => for (column, value) in x.row(row).entries() {
            if value != 0.0 {
                attributes.number(column as u32, value);
            }
        });
    }
}

impl<L> Default for MulticlassSvm<Columns, L> {
    fn default() -> Self {
        Self::with(Columns::default())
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

/// Each sample as a sequence of one token.
fn as_tokens<S: Sync>(
    features: &impl SampleFeatures<S>,
    x: &S,
) -> impl Fn(usize, &mut Attributes) + Sync {
    move |row, attributes| {
        features.describe(x, row, attributes);
        attributes.end_token();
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
            losses: self.task.loss.table(&labels)?,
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
        })
    }
}

/// The training set, as the solvers see it.
struct Classes<'a> {
    corpus: &'a Corpus,
    truths: Vec<u32>,
    losses: Vec<Vec<f64>>,
}

impl Classes<'_> {
    fn classes(&self) -> usize {
        self.losses.len()
    }

    fn losses_of(&self, row: usize) -> &[f64] {
        &self.losses[self.truths[row] as usize]
    }

    /// Sets `values` to the violation of each class.
    fn violations(&self, row: usize, w: &[f64], rescaling: Rescaling, values: &mut Vec<f64>) {
        let Basis { tokens, stride, .. } = self.basis(row);
        score_tokens(w, stride, tokens, values);
        values.truncate(self.classes());
        let true_score = values[self.truths[row] as usize];
        for (value, &loss) in values.iter_mut().zip(self.losses_of(row)) {
            *value = rescaling.violation(loss, true_score - *value);
        }
    }
}

impl Oracle for Classes<'_> {
    type Output = u32;
    type Block = simplex::Simplex;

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
        let mut violations = Vec::new();
        self.violations(row, w, rescaling, &mut violations);
        let (class, violation) = argmax(violations);
        Ok((class as u32, violation))
    }

    fn compare(&self, row: usize, &class: &u32, difference: &mut Vec<(Part, f64)>) -> Result<f64> {
        let truth = self.truths[row];
        difference.extend([(Part::token(0, truth), 1.0), (Part::token(0, class), -1.0)]);
        Ok(self.losses[truth as usize][class as usize])
    }
}

/// A fitted [`MulticlassSvm`]. It predicts the class with the highest score, and of equals the first.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct MulticlassModel<F, L> {
    features: F,
    weights: LabelWeights<L>,
    report: FitReport,
    #[serde(skip)]
    support: Support<u32>,
}

/// A fitted [`MulticlassSvm`] of a matrix.
pub type MatrixModel<L> = MulticlassModel<Columns, L>;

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
        }
    }

    /// Renames the classes, which keep their order.
    pub fn map_labels<M>(self, rename: impl FnMut(L) -> M) -> MulticlassModel<F, M> {
        let Self {
            features,
            weights,
            report,
            support,
        } = self;
        MulticlassModel {
            features,
            weights: weights.map_labels(rename),
            report,
            support,
        }
    }

    fn decide<S: Samples, R: Send>(
        &self,
        x: &S,
        decide: impl Fn(&[f64]) -> R + Sync,
    ) -> Result<Vec<R>>
    where
        F: SampleFeatures<S>,
    {
        self.features.check(x)?;
        let classes = self.weights.labels().len();
        self.weights
            .decide(x.len(), &as_tokens(&self.features, x), |scores| {
                decide(&scores[..classes])
            })
    }
}

impl<S: Samples, F: SampleFeatures<S>, L: Label> Predict<S> for MulticlassModel<F, L> {
    type Output = L;

    fn predict(&self, x: impl IntoSamples<S>) -> Result<Vec<L>> {
        let classes = self.decide(&x.into_samples()?, |scores| {
            argmax(scores.iter().copied()).0
        })?;
        Ok(classes
            .into_iter()
            .map(|class| self.weights.labels()[class].clone())
            .collect())
    }
}

impl<S: Samples, F: SampleFeatures<S>, L: Label> Classify<S> for MulticlassModel<F, L> {
    fn classes(&self) -> &[L] {
        self.weights.labels()
    }

    fn class_scores(&self, x: impl IntoSamples<S>) -> Result<Scores> {
        let scores = self.decide(&x.into_samples()?, <[f64]>::to_vec)?;
        Ok(Dense::new(
            scores.len(),
            self.weights.labels().len(),
            scores.concat(),
        )?)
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
