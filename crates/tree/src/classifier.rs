//! Trees that predict classes.

use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    ClassCount, ClassFunction, Classifier, Context, Data, Fit, Label, Result, Scores, scores,
};
use wideberth_vectors::MatrixView;

use crate::criterion::{Equal, Given, Weights};
use crate::impurity::{Classes, Entropy, Gini};
use crate::{DecisionTree, Tree, Value};

/// A classification tree.
///
/// Each node takes the split that most lowers the weighted impurity of its two sides.
///
/// ```
/// use wideberth_tree::{DecisionTreeClassifier, Fit, Predict};
///
/// let (x, y) = ([[0.0], [1.0], [5.0], [7.0]], ["low", "low", "high", "high"]);
/// let model = DecisionTreeClassifier::new().fit(&x, &y)?;
/// assert_eq!(model.predict_one(&[6.0])?, "high");
/// # Ok::<(), wideberth_tree::Error>(())
/// ```
pub type DecisionTreeClassifier = DecisionTree<Criterion>;

/// A fitted [`DecisionTreeClassifier`]. Its probabilities are the [`Shares`] of a row's leaf.
pub type TreeClassifierModel<L> = Classifier<L, Tree<Shares>>;

/// The impurity of a node whose classes have the shares pₖ.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Criterion {
    /// 1 − Σpₖ².
    #[default]
    Gini,
    /// −Σ pₖ·log₂ pₖ.
    Entropy,
}

impl DecisionTreeClassifier {
    /// Sets the measure of impurity. Default: Gini.
    pub fn criterion(mut self, criterion: Criterion) -> Self {
        self.criterion = criterion;
        self
    }

    fn grow_classes<W: Weights>(
        &self,
        x: &MatrixView<'_>,
        classes: Classes<'_, W>,
        context: &Context,
    ) -> Result<Tree<Shares>> {
        match self.criterion {
            Criterion::Gini => self.grow(x, &Gini(classes), context),
            Criterion::Entropy => self.grow(x, &Entropy::new(classes), context),
        }
    }

    fn fit_codes(
        &self,
        data: &Data<'_, MatrixView<'_>, u32>,
        count: usize,
        context: &Context,
    ) -> Result<Tree<Shares>> {
        let (x, codes) = (data.x(), data.y());
        match data.weights().map(Given::new) {
            None => self.grow_classes(x, Classes::new(codes, count, Equal), context),
            Some(weights) => self.grow_classes(x, Classes::new(codes, count, weights), context),
        }
    }
}

impl<'x, L: Label> Fit<MatrixView<'x>, L> for DecisionTreeClassifier {
    type Model = TreeClassifierModel<L>;

    fn fit_with(
        &self,
        data: &Data<'_, MatrixView<'x>, L>,
        context: &Context,
    ) -> Result<Self::Model> {
        Classifier::fit(data, |data, count| self.fit_codes(data, count, context))
    }
}

/// The classes in a node, as ascending positions among the model's, each with its share of the
/// node's weight.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Shares(pub Vec<(usize, f64)>);

impl Shares {
    /// The first class of the greatest share, with that share.
    pub fn majority(&self) -> (usize, f64) {
        let greater =
            |best: (usize, f64), next: (usize, f64)| if next.1 > best.1 { next } else { best };
        self.0.iter().copied().fold((0, 0.0), greater)
    }
}

impl Value for Shares {
    fn is_sound(&self, outputs: usize) -> bool {
        let is_sound = |&(class, share): &(usize, f64)| class < outputs && share >= 0.0;
        self.0.is_sorted_by(|a, b| a.0 < b.0)
            && self.0.iter().all(is_sound)
            && (self.0.iter().map(|(_, share)| share).sum::<f64>() - 1.0).abs() < 1e-6
    }
}

impl ClassCount for Tree<Shares> {
    fn class_count(&self) -> usize {
        self.outputs()
    }
}

impl ClassFunction<MatrixView<'_>> for Tree<Shares> {
    fn scores(&self, x: &MatrixView<'_>) -> Result<Scores> {
        let (leaves, count) = (self.leaves_of(x)?, self.outputs());
        scores::of_rows(x, count, 0, &|first, scores| {
            for (scores, &leaf) in scores.chunks_exact_mut(count).zip(&leaves[first..]) {
                for &(class, share) in &self.nodes()[leaf].value.0 {
                    scores[class] = share;
                }
            }
        })
    }

    fn link(&self, scores: Scores) -> Result<Scores> {
        Ok(scores)
    }

    fn best(&self, x: &MatrixView<'_>) -> Result<Vec<usize>> {
        let majority = |leaf: usize| self.nodes()[leaf].value.majority().0;
        Ok(self.leaves_of(x)?.into_iter().map(majority).collect())
    }
}
