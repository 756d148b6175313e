use crate::{Context, Data, IntoSamples, Result, Samples};

/// One split of the rows into those to train on and those held out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fold {
    /// The rows to train on.
    pub train: Vec<usize>,
    /// The rows held out.
    pub test: Vec<usize>,
}

/// The outcome of fitting one candidate on the training rows of one fold.
#[derive(Debug)]
pub struct Trial<M> {
    /// The position of the candidate.
    pub candidate: usize,
    /// The position of the fold.
    pub fold: usize,
    /// The model, or why this candidate cannot be fitted on this fold.
    pub model: Result<M>,
}

/// Parameters that can be fitted to samples `S` with targets `Y`.
pub trait Fit<S: Samples, Y: Clone + Sync>: Sized + Sync {
    /// The fitted model.
    type Model: Send + Sync;

    /// Validates the parameters and the data, and fits. Weights are honoured or refused.
    fn fit_with(&self, data: &Data<'_, S, Y>, context: &Context) -> Result<Self::Model>;

    /// Fits without weights or a context.
    fn fit(&self, x: impl IntoSamples<S>, y: &[Y]) -> Result<Self::Model> {
        self.fit_with(&Data::new(x, y)?, &Context::new())
    }

    /// Fits every candidate on every fold and hands each [`Trial`] to `visit`, in any order and
    /// from any thread. An error from `visit` or from the context ends the run.
    ///
    /// A family overrides this to share work among candidates and folds. Its models must match
    /// those of separate fits up to the solver's tolerance.
    fn fit_candidates(
        candidates: &[Self],
        data: &Data<'_, S, Y>,
        folds: &[Fold],
        context: &Context,
        visit: &(dyn Fn(Trial<Self::Model>) -> Result<()> + Sync),
    ) -> Result<()> {
        fit_separately(candidates, data, folds, context, visit)
    }
}

/// [`Fit::fit_candidates`] without any sharing.
pub fn fit_separately<S: Samples, Y: Clone + Sync, E: Fit<S, Y>>(
    candidates: &[E],
    data: &Data<'_, S, Y>,
    folds: &[Fold],
    context: &Context,
    visit: &(dyn Fn(Trial<E::Model>) -> Result<()> + Sync),
) -> Result<()> {
    context.run_parts("fits", candidates.len() * folds.len(), |part, context| {
        let (candidate, fold) = (part / folds.len(), part % folds.len());
        let model = data
            .select(&folds[fold].train)
            .and_then(|train| candidates[candidate].fit_with(&train, context));
        context.check()?;
        visit(Trial {
            candidate,
            fold,
            model,
        })
    })?;
    Ok(())
}

/// The short form of [`Fit`] for estimators that need no targets.
pub trait FitUnlabelled<S: Samples>: Fit<S, ()> {
    /// Fits without targets, weights or a context.
    fn fit_unlabelled(&self, x: impl IntoSamples<S>) -> Result<Self::Model> {
        self.fit_with(&Data::unlabelled(x)?, &Context::new())
    }
}

impl<S: Samples, E: Fit<S, ()>> FitUnlabelled<S> for E {}
