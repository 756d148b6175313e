//! Every estimator as one type, so that folds, searches and chains are compiled once.

use std::{any::Any, sync::Arc};

use wideberth::{
    Features, IntoModel, Model, Preprocessing, SequenceRows, Value,
    estimator::{
        Classifier, Context, Data, Encoded, Error, Fit, Fold, Result, Samples, Trial,
        fit_separately,
    },
    io::Class,
    pipeline::{Encode, Scale, Step, Then},
    vectors::Matrix,
};

use crate::data::Dataset;

/// A row's target, if the data has targets.
pub type Target = Option<Value>;
pub type Rows<'a> = Data<'a, Features<'static>, Target>;
pub type Pipeline = Then<Prepare, Estimator>;
type Visit<'a, M> = &'a (dyn Fn(Trial<M>) -> Result<()> + Sync);

/// The parameters of any algorithm.
#[derive(Clone)]
pub struct Estimator(Arc<dyn Learner>);

impl Estimator {
    /// A classifier that is fitted on the classes' positions, which are cheaper to copy and compare.
    pub fn classifier<F: 'static>(
        estimator: impl Fit<Matrix, u32, Model = Classifier<u32, F>> + Owned,
    ) -> Self
    where
        Classifier<Class, F>: IntoModel,
    {
        Self(Arc::new(Typed {
            estimator,
            samples: as_matrix,
            targets: encode,
            finish: |model, classes| {
                model
                    .map_labels(|code| classes[code as usize].clone())
                    .into_model()
            },
        }))
    }

    /// A classifier whose parameters name classes.
    pub fn classifier_by_name(
        estimator: impl Fit<Matrix, Class, Model: IntoModel> + Owned,
    ) -> Self {
        Self::new(estimator, as_matrix, |all| {
            each(all, |target| target.class().cloned())
        })
    }

    pub fn regressor(estimator: impl Fit<Matrix, f64, Model: IntoModel> + Owned) -> Self {
        Self::new(estimator, as_matrix, |all| each(all, Value::number))
    }

    pub fn unsupervised(estimator: impl Fit<Matrix, (), Model: IntoModel> + Owned) -> Self {
        Self::new(estimator, as_matrix, |all| {
            Some((vec![(); all.len()], Vec::new()))
        })
    }

    pub fn tagger(estimator: impl Fit<SequenceRows, Vec<Class>, Model: IntoModel> + Owned) -> Self {
        Self::new(
            estimator,
            |x| x.sequences().cloned(),
            |all| each(all, |target| Some(target.labels()?.into())),
        )
    }

    /// An estimator of the rows as they are.
    pub fn of_rows(
        estimator: impl Fit<Features<'static>, Target, Model: IntoModel> + Owned,
    ) -> Self {
        Self::new(
            estimator,
            |x| Ok(x.clone()),
            |all| Some((all.into(), Vec::new())),
        )
    }

    fn new<S: Samples + Owned, Y: Sync + Owned>(
        estimator: impl Fit<S, Y, Model: IntoModel> + Owned,
        samples: fn(&Features<'static>) -> Result<S>,
        targets: fn(&[Target]) -> Converted<Y>,
    ) -> Self {
        Self(Arc::new(Typed {
            estimator,
            samples,
            targets,
            finish: |model, _| model.into_model(),
        }))
    }
}

/// Targets as an estimator takes them, with any classes that they stand for; `None` if they do not suit it.
type Converted<Y> = Option<(Vec<Y>, Vec<Class>)>;

fn each<Y>(targets: &[Target], convert: impl Fn(&Value) -> Option<Y>) -> Converted<Y> {
    let mut converted = Vec::with_capacity(targets.len());
    for target in targets {
        converted.push(convert(target.as_ref()?)?);
    }
    Some((converted, Vec::new()))
}

/// The position of each target among the sorted classes.
fn encode(targets: &[Target]) -> Converted<u32> {
    const REMEMBERED: usize = 256;
    // The rows of a class share one spelling, whose address finds the class without a comparison.
    let mut recent = [(0, 0); REMEMBERED];
    let (mut seen, mut codes) = (Vec::new(), Vec::with_capacity(targets.len()));
    for target in targets {
        let class = target.as_ref()?.class()?;
        let address = class.as_str().as_ptr().addr();
        let entry = &mut recent[address / 16 % REMEMBERED];
        if entry.0 != address {
            *entry = (address, seen.len() as u32);
            seen.push(class);
        }
        codes.push(entry.1);
    }
    let Encoded {
        classes,
        codes: sorted,
    } = Encoded::new(&seen);
    codes
        .iter_mut()
        .for_each(|code| *code = sorted[*code as usize]);
    Some((codes, classes.into_iter().cloned().collect()))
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

struct Typed<E: Fit<S, Y>, S: Samples, Y: Clone + Sync> {
    estimator: E,
    samples: fn(&Features<'static>) -> Result<S>,
    targets: fn(&[Target]) -> Converted<Y>,
    /// Makes a model, given the classes that `targets` gave.
    finish: fn(E::Model, &[Class]) -> Model,
}

impl<E, S, Y> Learner for Typed<E, S, Y>
where
    E: Fit<S, Y> + Owned,
    S: Samples + Owned,
    Y: Sync + Owned,
{
    fn fit(&self, data: &Rows<'_>, context: &Context) -> Result<Model> {
        let (y, classes) = (self.targets)(data.y()).ok_or_else(unsuitable)?;
        let data = typed_rows(data, &(self.samples)(data.x())?, &y)?;
        Ok((self.finish)(
            self.estimator.fit_with(&data, context)?,
            &classes,
        ))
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
        let fit = || {
            let (y, classes) = (self.targets)(data.y()).ok_or_else(unsuitable)?;
            let data = typed_rows(data, &(self.samples)(data.x())?, &y)?;
            E::fit_candidates(&candidates, &data, folds, context, &|trial| {
                visit(Trial {
                    candidate: trial.candidate,
                    fold: trial.fold,
                    model: trial.model.map(|model| (self.finish)(model, &classes)),
                })
            })
        };
        Some(fit())
    }
}

fn unsuitable() -> Error {
    Error::Data("the target does not suit this algorithm".into())
}

fn typed_rows<'a, S: Samples, Y: Clone>(
    data: &'a Rows<'_>,
    x: &S,
    y: &'a [Y],
) -> Result<Data<'a, S, Y>> {
    Data::new(x, y)?.with_weights(data.weights())
}

/// The step in front of every estimator: it encodes a table, and scales any columns.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Prepare {
    pub scale: Scale,
    pub is_table: bool,
    /// Whether a change in a column that was constant in training must stay visible.
    pub watches_constants: bool,
}

impl Prepare {
    /// Encodes `x` if it is a table, and scales nothing.
    pub fn unscaled(x: &Features<'_>) -> Self {
        Self {
            scale: Scale::None,
            is_table: matches!(x, Features::Table(_)),
            watches_constants: false,
        }
    }

    /// The steps for all rows of `data`.
    pub fn steps(&self, data: &Dataset) -> Result<Preprocessing> {
        self.fit_with(&data.rows()?, &Context::new())
    }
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
