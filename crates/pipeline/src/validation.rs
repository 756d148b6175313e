//! Cross-validation: fitting on the training rows of each fold and judging on the rest.

use std::{
    slice,
    sync::{Mutex, PoisonError},
};

use wideberth_estimator::{
    Context, Data, Error, Fit, Fold, IntoSamples, Predict, Result, Samples, Score, Scorer,
    UsualFolds,
};

/// Scores a model as its [`Score`] says: a classifier by accuracy and a regressor by R².
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct UsualScorer;

impl<M: Score<Scorer: Scorer<M, S, Y>>, S: Samples, Y: Clone> Scorer<M, S, Y> for UsualScorer {
    fn score(&self, model: &M, data: &Data<'_, S, Y>) -> Result<f64> {
        M::Scorer::default().score(model, data)
    }

    fn greater_is_better(&self) -> bool {
        M::Scorer::default().greater_is_better()
    }
}

/// The folds on which to judge a model `M` with targets `Y`: a number, or the folds themselves.
pub trait Folds<M, Y>: Sync {
    /// The folds of the rows that have these targets and weights.
    fn folds(&self, y: &[Y], weights: Option<&[f64]>, seed: u64) -> Result<Vec<Fold>>;
}

/// That many folds: stratified for a classifier and shuffled for a regressor.
impl<M: Score<Scorer: UsualFolds<Y>>, Y: Clone> Folds<M, Y> for usize {
    fn folds(&self, y: &[Y], weights: Option<&[f64]>, seed: u64) -> Result<Vec<Fold>> {
        // The folds are those of the data without its rows of weight 0, which are only held out.
        let (present, absent): (Vec<_>, Vec<_>) =
            (0..y.len()).partition(|&row| weights.is_none_or(|weights| weights[row] > 0.0));
        let y: Vec<Y> = present.iter().map(|&row| y[row].clone()).collect();
        let mut folds = M::Scorer::folds(&y, *self, seed)?;
        for (position, fold) in folds.iter_mut().enumerate() {
            fold.train
                .iter_mut()
                .chain(&mut fold.test)
                .for_each(|row| *row = present[*row]);
            fold.test
                .extend(absent.iter().skip(position).step_by(*self));
        }
        Ok(folds)
    }
}

/// These folds, such as those of [`wideberth_estimator::folds`].
impl<M, Y> Folds<M, Y> for Vec<Fold> {
    fn folds(&self, y: &[Y], _: Option<&[f64]>, _: u64) -> Result<Vec<Fold>> {
        if self.is_empty() {
            return Err(Error::Data("there are no folds".into()));
        }
        for (position, fold) in self.iter().enumerate() {
            check_fold(fold, y.len())
                .map_err(|problem| Error::Data(format!("fold {position} {problem}")))?;
        }
        Ok(self.clone())
    }
}

fn check_fold(Fold { train, test }: &Fold, rows: usize) -> Result<(), String> {
    if train.is_empty() || test.is_empty() {
        return Err("needs both rows to train on and rows to hold out".into());
    }
    if let Some(row) = train.iter().chain(test).find(|&&row| row >= rows) {
        return Err(format!("names row {row}, but there are {rows} rows"));
    }
    let mut trained = vec![false; rows];
    train.iter().for_each(|&row| trained[row] = true);
    match test.iter().find(|&&row| trained[row]) {
        Some(row) => Err(format!("trains on row {row}, which it also holds out")),
        None => Ok(()),
    }
}

/// The score of one estimator on each fold.
#[derive(Debug, Clone, PartialEq)]
pub struct FoldScores(Vec<f64>);

impl FoldScores {
    /// Takes scores from elsewhere. It fails unless there are some, and all are finite.
    pub fn new(scores: Vec<f64>) -> Result<Self> {
        match scores.iter().find(|score| !score.is_finite()) {
            Some(score) => Err(Error::Data(format!("the score is {score}"))),
            None if scores.is_empty() => Err(Error::NoRows),
            None => Ok(Self(scores)),
        }
    }

    /// The scores in the order of the folds.
    pub fn scores(&self) -> &[f64] {
        &self.0
    }

    /// Their mean, in which every fold counts equally.
    pub fn mean(&self) -> f64 {
        // Differences from the first score keep equal scores exact.
        let (first, count) = (self.0[0], self.0.len() as f64);
        first
            + self
                .0
                .iter()
                .map(|score| (score - first) / count)
                .sum::<f64>()
    }

    /// Their population standard deviation.
    pub fn deviation(&self) -> f64 {
        let mean = self.mean();
        self.0
            .iter()
            .fold(0.0, |norm: f64, score| norm.hypot(score - mean))
            / (self.0.len() as f64).sqrt()
    }
}

/// Estimates how well an estimator does on rows that it has not seen.
///
/// By default it takes 5 folds, seed 0 and the [`UsualScorer`]. Weights count in both fitting and
/// scoring. Fits run in parallel, and each model is dropped as soon as it has been judged.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CrossValidation<C = UsualScorer, D = usize> {
    pub(crate) scorer: C,
    folds: D,
    pub(crate) seed: u64,
}

impl CrossValidation {
    /// The default cross-validation.
    pub fn new() -> Self {
        Self {
            scorer: UsualScorer,
            folds: 5,
            seed: 0,
        }
    }
}

impl Default for CrossValidation {
    fn default() -> Self {
        Self::new()
    }
}

impl<C, D> CrossValidation<C, D> {
    /// The number of folds, or a `Vec<Fold>`.
    pub fn folds<New>(self, folds: New) -> CrossValidation<C, New> {
        CrossValidation {
            scorer: self.scorer,
            folds,
            seed: self.seed,
        }
    }

    /// The [`Scorer`].
    pub fn scorer<New>(self, scorer: New) -> CrossValidation<New, D> {
        CrossValidation {
            scorer,
            folds: self.folds,
            seed: self.seed,
        }
    }

    /// The seed that assigns rows to folds.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The scores of `estimator`, without weights or a context.
    pub fn score<S: Samples, Y: Clone + Sync, E: Fit<S, Y>>(
        &self,
        estimator: &E,
        x: impl IntoSamples<S>,
        y: &[Y],
    ) -> Result<FoldScores>
    where
        C: Scorer<E::Model, S, Y>,
        D: Folds<E::Model, Y>,
    {
        self.score_with(estimator, &Data::new(x, y)?, &Context::new())
    }

    /// The scores of `estimator`.
    pub fn score_with<S: Samples, Y: Clone + Sync, E: Fit<S, Y>>(
        &self,
        estimator: &E,
        data: &Data<'_, S, Y>,
        context: &Context,
    ) -> Result<FoldScores>
    where
        C: Scorer<E::Model, S, Y>,
        D: Folds<E::Model, Y>,
    {
        self.compare(slice::from_ref(estimator), data, context)?
            .swap_remove(0)
    }

    /// For each candidate, its scores on the same folds or the error of the first fold that failed.
    /// It fails as a whole only if every candidate does, or if the context stops it.
    pub fn compare<S: Samples, Y: Clone + Sync, E: Fit<S, Y>>(
        &self,
        candidates: &[E],
        data: &Data<'_, S, Y>,
        context: &Context,
    ) -> Result<Vec<Result<FoldScores>>>
    where
        C: Scorer<E::Model, S, Y>,
        D: Folds<E::Model, Y>,
    {
        let folds = self.folds.folds(data.y(), data.weights(), self.seed)?;
        let scorer = &self.scorer;
        let scores = judge(
            candidates,
            data,
            &folds,
            context,
            |model, fold| match scorer.score(model, &data.select(&fold.test)?)? {
                score if score.is_finite() => Ok(score),
                score => Err(Error::Data(format!("the score is {score}"))),
            },
        )?;
        Ok(scores
            .into_iter()
            .map(|scores| scores.map(FoldScores))
            .collect())
    }

    /// For each row, the prediction of the model that did not train on it.
    /// The folds must hold out every row exactly once.
    pub fn predict<S: Samples, Y: Clone + Sync, E, P: Send>(
        &self,
        estimator: &E,
        data: &Data<'_, S, Y>,
        context: &Context,
    ) -> Result<Vec<P>>
    where
        E: Fit<S, Y, Model: Predict<S, Output = P>>,
        D: Folds<E::Model, Y>,
    {
        let folds = self.folds.folds(data.y(), data.weights(), self.seed)?;
        let held_out = || folds.iter().flat_map(|fold| fold.test.iter().copied());
        let mut rows: Vec<usize> = held_out().collect();
        rows.sort_unstable();
        if !rows.into_iter().eq(0..data.rows()) {
            return Err(Error::Data(
                "to predict every row, the folds must hold out each exactly once".into(),
            ));
        }
        let predict = |model: &E::Model, fold: &Fold| model.predict(&data.x().select(&fold.test));
        let by_fold =
            judge(slice::from_ref(estimator), data, &folds, context, predict)?.swap_remove(0)?;
        let mut predictions: Vec<_> = held_out().zip(by_fold.into_iter().flatten()).collect();
        predictions.sort_unstable_by_key(|&(row, _)| row);
        Ok(predictions
            .into_iter()
            .map(|(_, prediction)| prediction)
            .collect())
    }
}

/// For each candidate, the `verdict` on its model of each fold. At least one candidate succeeds.
fn judge<S: Samples, Y: Clone + Sync, E: Fit<S, Y>, R: Send>(
    candidates: &[E],
    data: &Data<'_, S, Y>,
    folds: &[Fold],
    context: &Context,
    verdict: impl Fn(&E::Model, &Fold) -> Result<R> + Sync,
) -> Result<Vec<Result<Vec<R>>>> {
    let Some(first) = candidates.first() else {
        return Err(Error::Data("there are no candidates".into()));
    };
    let (trials, quiet) = (candidates.len() * folds.len(), context.for_parts(1));
    let verdicts = Mutex::new(Vec::with_capacity(trials));
    E::fit_candidates(candidates, data, folds, &quiet, &|trial| {
        let verdict = trial
            .model
            .and_then(|model| verdict(&model, &folds[trial.fold]));
        let mut verdicts = verdicts.lock().unwrap_or_else(PoisonError::into_inner);
        verdicts.push(((trial.candidate, trial.fold), verdict));
        context.report("cross-validation", verdicts.len() as f64 / trials as f64);
        context.check()
    })?;

    let mut verdicts = verdicts
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner);
    verdicts.sort_unstable_by_key(|&(trial, _)| trial);
    let expected = (0..trials).map(|trial| (trial / folds.len(), trial % folds.len()));
    if !verdicts.iter().map(|&(trial, _)| trial).eq(expected) {
        return Err(Error::Data(
            "`fit_candidates` must visit each candidate and fold once".into(),
        ));
    }
    let mut verdicts = verdicts.into_iter().map(|((_, fold), verdict)| {
        verdict.map_err(|error| {
            if folds.len() > 1 {
                in_fold(fold, error)
            } else {
                error
            }
        })
    });
    let outcomes: Vec<Result<Vec<R>>> = (candidates.iter())
        // Collecting twice uses up a candidate's verdicts even after an error.
        .map(|_| {
            verdicts
                .by_ref()
                .take(folds.len())
                .collect::<Vec<_>>()
                .into_iter()
                .collect()
        })
        .collect();
    match &outcomes[0] {
        Err(error) if outcomes.iter().all(Result::is_err) => {
            // If the fault is in the data, a fit on all of it names the row as the caller counts.
            first.fit_with(data, &quiet)?;
            Err(error.clone())
        }
        _ => Ok(outcomes),
    }
}

/// Says where an error arose, since its rows count from the start of that fold's.
fn in_fold(fold: usize, error: Error) -> Error {
    match error {
        Error::Parameter { .. } | Error::Cancelled | Error::TimeLimit => error,
        _ => Error::Data(format!("in fold {fold}: {error}")),
    }
}
