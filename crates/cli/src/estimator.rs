//! Every estimator as one type, so that folds, searches and chains are compiled once.

use std::{any::Any, sync::Arc};

use wideberth::{
    Features, IntoModel, Model, Preprocessing, SequenceRows, Value,
    estimator::{Context, Data, Error, Fit, Fold, Result, Samples, Trial, fit_separately},
    io::Class,
    pipeline::{Encode, Scale, Step, Then},
    vectors::Matrix,
};

/// A row's target, if the data has targets.
pub type Target = Option<Value>;
pub type Rows<'a> = Data<'a, Features<'static>, Target>;
pub type Pipeline = Then<Prepare, Estimator>;
type Visit<'a, M> = &'a (dyn Fn(Trial<M>) -> Result<()> + Sync);

/// The parameters of any algorithm.
#[derive(Clone)]
pub struct Estimator(Arc<dyn Learner>);

impl Estimator {
    pub fn classifier(estimator: impl Fit<Matrix, Class, Model: IntoModel> + Owned) -> Self {
        Self::new(estimator, as_matrix, |target| target?.class().cloned())
    }

    pub fn regressor(estimator: impl Fit<Matrix, f64, Model: IntoModel> + Owned) -> Self {
        Self::new(estimator, as_matrix, |target| target?.number())
    }

    pub fn unsupervised(estimator: impl Fit<Matrix, (), Model: IntoModel> + Owned) -> Self {
        Self::new(estimator, as_matrix, |_| Some(()))
    }

    pub fn tagger(estimator: impl Fit<SequenceRows, Vec<Class>, Model: IntoModel> + Owned) -> Self {
        Self::new(
            estimator,
            |x| x.sequences().cloned(),
            |target| Some(target?.labels()?.into()),
        )
    }

    /// An estimator of the samples and targets that these two functions give.
    pub fn new<S: Samples + Owned, Y: Sync + Owned>(
        estimator: impl Fit<S, Y, Model: IntoModel> + Owned,
        samples: fn(&Features<'static>) -> Result<S>,
        target: fn(Option<&Value>) -> Option<Y>,
    ) -> Self {
        Self(Arc::new(Typed {
            estimator,
            samples,
            target,
        }))
    }
}

/// What an [`Estimator`] can keep.
pub trait Owned: Clone + Send + 'static {}

impl<T: Clone + Send + 'static> Owned for T {}

fn as_matrix(x: &Features<'static>) -> Result<Matrix> {
    x.matrix().cloned()
}

impl Fit<Features<'static>, Target> for Estimator {
    type Model = Model;

    fn fit_with(&self, data: &Rows<'_>, context: &Context) -> Result<Model> {
        self.0.fit(data, context)
    }

    fn fit_candidates(
        candidates: &[Self],
        data: &Rows<'_>,
        folds: &[Fold],
        context: &Context,
        visit: Visit<'_, Model>,
    ) -> Result<()> {
        let together = |first: &Self| {
            first
                .0
                .fit_together(candidates, data, folds, context, visit)
        };
        (candidates.first().and_then(together))
            .unwrap_or_else(|| fit_separately(candidates, data, folds, context, visit))
    }
}

trait Learner: Any + Send + Sync {
    fn fit(&self, data: &Rows<'_>, context: &Context) -> Result<Model>;

    /// The estimator's own [`Fit::fit_candidates`], if all candidates are of its type.
    fn fit_together(
        &self,
        candidates: &[Estimator],
        data: &Rows<'_>,
        folds: &[Fold],
        context: &Context,
        visit: Visit<'_, Model>,
    ) -> Option<Result<()>>;
}

struct Typed<E, S, Y> {
    estimator: E,
    samples: fn(&Features<'static>) -> Result<S>,
    target: fn(Option<&Value>) -> Option<Y>,
}

impl<E, S, Y> Learner for Typed<E, S, Y>
where
    E: Fit<S, Y, Model: IntoModel> + Owned,
    S: Samples + Owned,
    Y: Sync + Owned,
{
    fn fit(&self, data: &Rows<'_>, context: &Context) -> Result<Model> {
        let y = targets(data, self.target)?;
        let data = typed_rows(data, &(self.samples)(data.x())?, &y)?;
        Ok(self.estimator.fit_with(&data, context)?.into_model())
    }

    fn fit_together(
        &self,
        candidates: &[Estimator],
        data: &Rows<'_>,
        folds: &[Fold],
        context: &Context,
        visit: Visit<'_, Model>,
    ) -> Option<Result<()>> {
        let typed = |candidate: &Estimator| {
            let learner: &dyn Any = &*candidate.0;
            Some(learner.downcast_ref::<Self>()?.estimator.clone())
        };
        let candidates = candidates.iter().map(typed).collect::<Option<Vec<E>>>()?;
        let visit = |trial: Trial<E::Model>| {
            visit(Trial {
                candidate: trial.candidate,
                fold: trial.fold,
                model: trial.model.map(IntoModel::into_model),
            })
        };
        let fit = || {
            let y = targets(data, self.target)?;
            let data = typed_rows(data, &(self.samples)(data.x())?, &y)?;
            E::fit_candidates(&candidates, &data, folds, context, &visit)
        };
        Some(fit())
    }
}

fn targets<Y>(data: &Rows<'_>, target: fn(Option<&Value>) -> Option<Y>) -> Result<Vec<Y>> {
    let targets = data.y().iter().map(|value| target(value.as_ref()));
    (targets.collect::<Option<_>>())
        .ok_or_else(|| Error::Data("the target does not suit this algorithm".into()))
}

fn typed_rows<'a, S: Samples, Y: Clone>(
    data: &'a Rows<'_>,
    x: &S,
    y: &'a [Y],
) -> Result<Data<'a, S, Y>> {
    (data.weights().into_iter()).try_fold(Data::new(x, y)?, Data::weighted)
}

/// The step in front of every estimator: it encodes a table, and scales any columns.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Prepare {
    pub scale: Scale,
    pub is_table: bool,
    /// Whether a change in a column that was constant in training must stay visible.
    pub watches_constants: bool,
}

impl Step for Prepare {
    fn is_stateless(&self) -> bool {
        !self.is_table && self.scale == Scale::None
    }
}

impl Fit<Features<'static>, Target> for Prepare {
    type Model = Preprocessing;

    fn fit_with(&self, data: &Rows<'_>, context: &Context) -> Result<Preprocessing> {
        if self.is_stateless() {
            return Ok(Preprocessing::default());
        }
        let none = vec![(); data.rows()];
        Ok(if let Features::Table(table) = data.x() {
            let encode = Encode::new().scale(self.scale);
            match encode.fit_with(&typed_rows(data, table, &none)?, context)? {
                encoder if self.watches_constants => encoder.watching_constants().into(),
                encoder => encoder.into(),
            }
        } else {
            let rows = typed_rows(data, data.x().matrix()?, &none)?;
            match self.scale.fit_with(&rows, context)? {
                scaler if self.watches_constants => scaler.watching_constants().into(),
                scaler => scaler.into(),
            }
        })
    }
}
