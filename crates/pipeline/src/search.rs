//! Choosing parameters by cross-validation.

use wideberth_estimator::{
    Classify, Context, Data, Error, Fit, IntoSamples, Predict, Result, Samples, Score, Scorer,
    Scores,
};

use crate::{Candidates, CrossValidation, Draw, Draws, FoldScores, Folds, UsualScorer};

/// Mean scores this close, relative to their size, differ only by rounding.
const TIE: f64 = 1e-14;

/// Cross-validates an estimator for each setting of its parameters, and refits the best on all rows.
/// Start from [`GridSearch`] or [`RandomSearch`].
///
/// The best has the best mean score; among means that are equal up to rounding, the earliest wins.
/// A candidate that fails on any fold is recorded with its error, and the search fails only if all
/// do. A search is itself an estimator, so it can follow a step or be cross-validated in turn.
#[derive(Debug, Clone)]
pub struct Search<G, F, C = UsualScorer, D = usize> {
    candidates: G,
    build: F,
    validation: CrossValidation<C, D>,
}

/// A [`Search`] through listed settings.
pub type GridSearch<P, F> = Search<Vec<P>, F>;

/// A [`Search`] through random settings.
pub type RandomSearch<R, F> = Search<Draws<R>, F>;

impl<P, F> GridSearch<P, F> {
    /// Tries the estimator `build(parameters)` for each of `grid`.
    pub fn new<E>(grid: impl IntoIterator<Item = P>, build: F) -> Self
    where
        F: Fn(P) -> E,
    {
        Self {
            candidates: grid.into_iter().collect(),
            build,
            validation: CrossValidation::new(),
        }
    }
}

impl<R, F> RandomSearch<R, F> {
    /// Tries the estimator `build(parameters)` for `count` settings that `draw` makes.
    pub fn new<P, E>(count: usize, draw: R, build: F) -> Self
    where
        R: Fn(&mut Draw) -> P,
        F: Fn(P) -> E,
    {
        Self {
            candidates: Draws { count, draw },
            build,
            validation: CrossValidation::new(),
        }
    }
}

impl<G, F, C, D> Search<G, F, C, D> {
    /// The number of folds, by default 5, or a `Vec<Fold>`.
    pub fn folds<New>(self, folds: New) -> Search<G, F, C, New> {
        self.validated(|validation| validation.folds(folds))
    }

    /// The [`Scorer`], by default the [`UsualScorer`].
    pub fn scorer<New>(self, scorer: New) -> Search<G, F, New, D> {
        self.validated(|validation| validation.scorer(scorer))
    }

    /// The seed of the folds and of random settings, by default 0.
    pub fn seed(self, seed: u64) -> Self {
        self.validated(|validation| validation.seed(seed))
    }

    fn validated<NewC, NewD>(
        self,
        change: impl FnOnce(CrossValidation<C, D>) -> CrossValidation<NewC, NewD>,
    ) -> Search<G, F, NewC, NewD> {
        Search {
            candidates: self.candidates,
            build: self.build,
            validation: change(self.validation),
        }
    }
}

impl<S, Y, G, P, F, E, C, D> Fit<S, Y> for Search<G, F, C, D>
where
    S: Samples,
    Y: Clone + Sync,
    G: Candidates<Parameters = P>,
    P: Clone + Send + Sync,
    F: Fn(P) -> E + Sync,
    E: Fit<S, Y>,
    C: Scorer<E::Model, S, Y>,
    D: Folds<E::Model, Y>,
{
    type Model = Tuned<P, E::Model>;

    fn fit_with(&self, data: &Data<'_, S, Y>, context: &Context) -> Result<Self::Model> {
        let settings = self.candidates.list(self.validation.seed);
        let estimators: Vec<E> = settings.iter().cloned().map(&self.build).collect();
        let scores = self.validation.compare(&estimators, data, context)?;
        let (best, best_score) = first_best(&scores, self.validation.scorer.greater_is_better())?;
        let outcomes = settings
            .into_iter()
            .zip(scores)
            .map(|(parameters, scores)| Outcome { parameters, scores });
        Ok(Tuned {
            model: estimators[best].fit_with(data, context)?,
            outcomes: outcomes.collect(),
            best,
            best_score,
        })
    }
}

/// The position and mean score of the best candidate.
fn first_best(scores: &[Result<FoldScores>], greater_is_better: bool) -> Result<(usize, f64)> {
    let sign = if greater_is_better { 1.0 } else { -1.0 };
    let means = || {
        (scores.iter().enumerate())
            .filter_map(|(position, scores)| Some((position, scores.as_ref().ok()?.mean())))
    };
    let top = means()
        .map(|(_, mean)| sign * mean)
        .fold(f64::MIN, f64::max);
    means()
        .find(|(_, mean)| sign * mean >= top - TIE * top.abs())
        .ok_or_else(|| Error::Data("no candidate has a finite mean score".into()))
}

/// How one candidate did.
#[derive(Debug, Clone, PartialEq)]
pub struct Outcome<P> {
    /// Its parameters.
    pub parameters: P,
    /// Its scores, or why it has none.
    pub scores: Result<FoldScores>,
}

/// The result of a [`Search`]. It predicts as its best model does.
#[derive(Debug, Clone, PartialEq)]
pub struct Tuned<P, M> {
    model: M,
    outcomes: Vec<Outcome<P>>,
    best: usize,
    best_score: f64,
}

impl<P, M> Tuned<P, M> {
    /// The best candidate, fitted on all rows.
    pub fn model(&self) -> &M {
        &self.model
    }

    /// That model alone, as it is saved.
    pub fn into_model(self) -> M {
        self.model
    }

    /// Every candidate, in the order in which they were listed or drawn.
    pub fn outcomes(&self) -> &[Outcome<P>] {
        &self.outcomes
    }

    /// The position of the best candidate among the outcomes.
    pub fn best_index(&self) -> usize {
        self.best
    }

    /// The parameters of the best candidate.
    pub fn best_parameters(&self) -> &P {
        &self.outcomes[self.best].parameters
    }

    /// The mean score of the best candidate. Having been picked for it, it is a little optimistic.
    pub fn best_score(&self) -> f64 {
        self.best_score
    }
}

impl<S: Samples, P, M: Predict<S>> Predict<S> for Tuned<P, M> {
    type Output = M::Output;

    fn predict(&self, x: impl IntoSamples<S>) -> Result<Vec<M::Output>> {
        self.model.predict(x)
    }
}

impl<S: Samples, P, M: Classify<S>> Classify<S> for Tuned<P, M> {
    fn classes(&self) -> &[M::Output] {
        self.model.classes()
    }

    fn class_scores(&self, x: impl IntoSamples<S>) -> Result<Scores> {
        self.model.class_scores(x)
    }

    fn probabilities(&self, x: impl IntoSamples<S>) -> Result<Scores> {
        self.model.probabilities(x)
    }
}

impl<P, M: Score> Score for Tuned<P, M> {
    type Scorer = M::Scorer;
}
