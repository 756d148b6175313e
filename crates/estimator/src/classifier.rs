//! The part that most fitted classifiers have in common: naming the class of the best score.

use std::{collections::BTreeSet, ops::Deref};

use serde::{Deserialize, Serialize};
use wideberth_vectors::Rows;

use crate::{
    Accuracy, Classify, Data, Encoded, Error, IntoSamples, Label, Predict, Result, Samples, Score,
    Scores, scores,
};

/// A fitted function that knows classes only by their positions.
pub trait ClassCount {
    /// The number of classes.
    fn class_count(&self) -> usize;
}

/// A fitted function that scores each class for the samples `S`.
pub trait ClassFunction<S>: ClassCount {
    /// A score for each sample and class, higher for a likelier class.
    fn scores(&self, x: &S) -> Result<Scores>;

    /// The probabilities that go with `scores`. By default there are none.
    fn link(&self, _scores: Scores) -> Result<Scores> {
        Err(Error::Data(
            "this kind of model has no probabilities".into(),
        ))
    }

    /// For each sample, the first class of the best score.
    fn best(&self, x: &S) -> Result<Vec<usize>> {
        Ok(self.scores(x)?.rows().map(scores::first_maximum).collect())
    }
}

/// Labels `L` with a [`ClassFunction`] `F`, whose own methods it offers too.
///
/// It predicts the class of the best score. A tie goes to the earliest of the sorted classes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved<L, F>")]
#[serde(bound(deserialize = "L: Deserialize<'de> + Ord, F: Deserialize<'de> + ClassCount"))]
pub struct Classifier<L, F> {
    classes: Vec<L>,
    function: F,
}

#[derive(Deserialize)]
struct Saved<L, F> {
    classes: Vec<L>,
    function: F,
}

impl<L: Ord, F: ClassCount> TryFrom<Saved<L, F>> for Classifier<L, F> {
    type Error = Error;

    fn try_from(saved: Saved<L, F>) -> Result<Self> {
        Self::new(saved.classes, saved.function)
    }
}

impl<L: Ord, F: ClassCount> Classifier<L, F> {
    /// Names the classes of `function`. It fails unless they are distinct and as many as it has.
    pub fn new(classes: Vec<L>, function: F) -> Result<Self> {
        let sound = !classes.is_empty()
            && BTreeSet::from_iter(&classes).len() == classes.len()
            && classes.len() == function.class_count();
        Error::check_saved(sound, "one label for each class")?;
        Ok(Self { classes, function })
    }
}

impl<L: Label, F: ClassCount> Classifier<L, F> {
    /// Fits by `fit(data, classes)`, whose data has only the rows with weight, and as each target
    /// the position of its class. A class without weight is thus left out.
    pub fn fit<S: Samples>(
        data: &Data<'_, S, L>,
        fit: impl FnOnce(&Data<'_, S, u32>, usize) -> Result<F>,
    ) -> Result<Self> {
        let data = data.present()?;
        let Encoded { classes, codes } = Encoded::classes_of(data.y())?;
        let function = fit(&data.with_targets(codes)?, classes.len())?;
        Self::new(classes, function)
    }
}

impl<L, F> Classifier<L, F> {
    /// The classes: sorted, unless they were renamed.
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    /// The same model with other labels, in the same order. They must stay distinct.
    pub fn map_labels<M>(self, label: impl FnMut(L) -> M) -> Classifier<M, F> {
        Classifier {
            classes: self.classes.into_iter().map(label).collect(),
            function: self.function,
        }
    }

    /// The same classes with a changed function, which must keep their number.
    pub fn map_function<G>(self, change: impl FnOnce(F) -> G) -> Classifier<L, G> {
        Classifier {
            classes: self.classes,
            function: change(self.function),
        }
    }
}

impl<L, F> Deref for Classifier<L, F> {
    type Target = F;

    fn deref(&self) -> &F {
        &self.function
    }
}

impl<S: Samples, L: Label, F: ClassFunction<S>> Predict<S> for Classifier<L, F> {
    type Output = L;

    fn predict(&self, x: impl IntoSamples<S>) -> Result<Vec<L>> {
        let best = self.function.best(&x.into_samples()?)?;
        Ok(Vec::from_iter(
            best.into_iter().map(|class| self.classes[class].clone()),
        ))
    }
}

impl<S: Samples, L: Label, F: ClassFunction<S>> Classify<S> for Classifier<L, F> {
    fn classes(&self) -> &[L] {
        &self.classes
    }

    fn class_scores(&self, x: impl IntoSamples<S>) -> Result<Scores> {
        self.function.scores(&x.into_samples()?)
    }

    fn probabilities(&self, x: impl IntoSamples<S>) -> Result<Scores> {
        self.function.link(self.class_scores(x)?)
    }
}

impl<L, F> Score for Classifier<L, F> {
    type Scorer = Accuracy;
}
