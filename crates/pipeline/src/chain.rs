//! Joining a step to whatever follows it.

use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    Classify, Context, Data, Fit, Fold, IntoSamples, Predict, Result, Samples, Score, Scores,
    Transform, Trial,
};

/// Parameters whose fitted model transforms samples. Equal steps must give equal models.
///
/// A step of your own implements [`Fit`] for any targets, and adds `impl Step for Mine {}`.
pub trait Step: PartialEq + Sized {
    /// The estimator that fits this step, and then `next` on the transformed samples.
    fn then<B>(self, next: B) -> Then<Self, B> {
        Then {
            first: self,
            second: next,
        }
    }

    /// Whether the fitted model is the same whichever rows it is fitted on. All folds then share
    /// one transformed matrix, and the next estimator can share its work among them.
    fn is_stateless(&self) -> bool {
        false
    }
}

/// A step and the estimator after it, made by [`Step::then`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Then<A, B> {
    first: A,
    second: B,
}

impl<A: Step, B: Step> Step for Then<A, B> {
    fn is_stateless(&self) -> bool {
        self.first.is_stateless() && self.second.is_stateless()
    }
}

impl<S, Y, A, B> Fit<S, Y> for Then<A, B>
where
    S: Samples,
    Y: Clone + Sync,
    A: Step + Fit<S, Y, Model: Transform<S> + Clone>,
    B: Clone + Fit<<A::Model as Transform<S>>::Output, Y>,
{
    type Model = ThenModel<A::Model, B::Model>;

    fn fit_with(&self, data: &Data<'_, S, Y>, context: &Context) -> Result<Self::Model> {
        let first = self.first.fit_with(data, context)?;
        let transformed = data.with_samples(first.transform(data.x())?)?;
        let second = self.second.fit_with(&transformed, context)?;
        Ok(ThenModel { first, second })
    }

    /// Candidates with equal first steps share one transformed matrix for each fold, on which
    /// their second steps are fitted together. Those see only the fold's training rows, as one
    /// fold that holds nothing out; behind a stateless step they see all rows and all folds.
    fn fit_candidates(
        candidates: &[Self],
        data: &Data<'_, S, Y>,
        folds: &[Fold],
        context: &Context,
        visit: &(dyn Fn(Trial<Self::Model>) -> Result<()> + Sync),
    ) -> Result<()> {
        let groups = group_by_first_step(candidates);
        let mut parts = Vec::new();
        for group in &groups {
            if candidates[group[0]].first.is_stateless() {
                parts.push((group, None));
            } else {
                parts.extend((0..folds.len()).map(|fold| (group, Some(fold))));
            }
        }
        context.run_parts("fits", parts.len(), |part, context| {
            let (group, only) = parts[part];
            let prepare = || -> Result<_> {
                let rows =
                    only.map_or_else(|| Ok(data.clone()), |fold| data.select(&folds[fold].train))?;
                let first = candidates[group[0]].first.fit_with(&rows, context)?;
                let transformed = first.transform(rows.x())?;
                Ok((rows, first, transformed))
            };
            let pass_on = |candidate: usize, fold, model| {
                visit(Trial {
                    candidate: group[candidate],
                    fold: only.unwrap_or(fold),
                    model,
                })
            };
            let (rows, first, transformed) = match prepare() {
                Ok(prepared) => prepared,
                Err(error) => {
                    context.check()?;
                    let folds = only.map_or(folds.len(), |_| 1);
                    return (0..group.len() * folds).try_for_each(|trial| {
                        pass_on(trial / folds, trial % folds, Err(error.clone()))
                    });
                }
            };
            let every_row = [Fold {
                train: (0..rows.rows()).collect(),
                test: Vec::new(),
            }];
            let seconds: Vec<B> = group
                .iter()
                .map(|&at| candidates[at].second.clone())
                .collect();
            let folds = only.map_or(folds, |_| &every_row);
            B::fit_candidates(
                &seconds,
                &rows.with_samples(transformed)?,
                folds,
                context,
                &|trial| {
                    let model = trial.model.map(|second| ThenModel {
                        first: first.clone(),
                        second,
                    });
                    pass_on(trial.candidate, trial.fold, model)
                },
            )
        })?;
        Ok(())
    }
}

/// The positions of the candidates, grouped by equal first steps.
fn group_by_first_step<A: PartialEq, B>(candidates: &[Then<A, B>]) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (position, candidate) in candidates.iter().enumerate() {
        match groups
            .iter_mut()
            .find(|group| candidates[group[0]].first == candidate.first)
        {
            Some(group) => group.push(position),
            None => groups.push(vec![position]),
        }
    }
    groups
}

/// A fitted [`Then`], which does whatever its second part does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ThenModel<A, B> {
    /// The fitted step.
    pub first: A,
    /// The model fitted on what that step gives.
    pub second: B,
}

impl<S: Samples, A: Transform<S>, B: Transform<A::Output>> Transform<S> for ThenModel<A, B> {
    type Output = B::Output;

    fn transform(&self, x: impl IntoSamples<S>) -> Result<B::Output> {
        self.second.transform(&self.first.transform(x)?)
    }
}

impl<S: Samples, A: Transform<S>, B: Predict<A::Output>> Predict<S> for ThenModel<A, B> {
    type Output = B::Output;

    fn predict(&self, x: impl IntoSamples<S>) -> Result<Vec<B::Output>> {
        self.second.predict(&self.first.transform(x)?)
    }
}

impl<S: Samples, A: Transform<S>, B: Classify<A::Output>> Classify<S> for ThenModel<A, B> {
    fn classes(&self) -> &[B::Output] {
        self.second.classes()
    }

    fn class_scores(&self, x: impl IntoSamples<S>) -> Result<Scores> {
        self.second.class_scores(&self.first.transform(x)?)
    }

    fn probabilities(&self, x: impl IntoSamples<S>) -> Result<Scores> {
        self.second.probabilities(&self.first.transform(x)?)
    }
}

impl<A, B: Score> Score for ThenModel<A, B> {
    type Scorer = B::Scorer;
}
