//! The conformance suite: the promises that every estimator keeps.

mod answer;
mod invariance;
mod kinds;
mod refusal;

use std::{
    any::Any,
    panic::{AssertUnwindSafe, catch_unwind},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use wideberth_estimator::{Context, Data, Fit, Result, Samples};
use wideberth_vectors::Matrix;

use crate::Format;
pub use answer::Answer;

/// One promise of the contract. Those about matrices apply only where the samples are one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Check {
    /// Fitting again gives the same bits.
    Refit,
    /// One thread and four give the same bits.
    Threads,
    /// A sample gets the same bits alone as in a batch.
    RowByRow,
    /// A saved and reloaded model gives the same bits, in every [`Format`].
    Reload,
    /// Sparse rows give the answers of dense ones, up to the tolerance, and may have any width.
    Sparse,
    /// Weight 2 is like a repeated row, and 0 like an absent one, up to the tolerance.
    Weights,
    /// Weights change the model or are refused.
    WeightsHeeded,
    /// NaN in a sample or target is an error that names its place.
    Nan,
    /// So is infinity.
    Infinity,
    /// A dense row of the wrong width is an error.
    Width,
    /// Too few or too many targets are an error.
    Lengths,
    /// Fitting no rows is an error, and asking about none does not panic.
    NoRows,
    /// Each of [`Suite::bad_parameters`] is a parameter error.
    Parameters,
    /// The cancel flag and the deadline stop a fit, and never yield a half-fitted model.
    Cancel,
}

type Ask<M, S> = Box<dyn Fn(&M, &S) -> Result<Vec<Answer>> + Sync>;

/// An estimator, data to fit it on, and a way to question its models.
#[must_use = "a suite checks nothing until it is run"]
pub struct Suite<E: Fit<S, Y>, S: Samples, Y: Clone + Sync> {
    estimator: E,
    x: S,
    y: Vec<Y>,
    queries: S,
    ask: Ask<E::Model, S>,
    bad_parameters: Vec<E>,
    tolerance: f64,
    exemptions: Vec<(Check, &'static str)>,
}

impl<E, S, Y> Suite<E, S, Y>
where
    E: Fit<S, Y, Model: 'static>,
    S: Samples + 'static,
    Y: Clone + Sync + 'static,
{
    /// The suite for any kind of model, which `ask` turns into one [`Answer`] for each sample.
    pub fn new(
        estimator: E,
        x: S,
        y: Vec<Y>,
        ask: impl Fn(&E::Model, &S) -> Result<Vec<Answer>> + Sync + 'static,
    ) -> Self {
        Self {
            estimator,
            queries: x.clone(),
            x,
            y,
            ask: Box::new(ask),
            bad_parameters: Vec::new(),
            tolerance: 1e-2,
            exemptions: Vec::new(),
        }
    }

    /// The samples that models are asked about. With the caller's data, the default is that data.
    pub fn queries(self, queries: S) -> Self {
        Self { queries, ..self }
    }

    /// Also compares one number for each sample, such as a decision value.
    pub fn also_compare(
        self,
        numbers: impl Fn(&E::Model, &S) -> Result<Vec<f64>> + Sync + 'static,
    ) -> Self {
        let ask = self.ask;
        let ask = Box::new(move |model: &E::Model, x: &S| {
            let mut answers = ask(model, x)?;
            let numbers = numbers(model, x).expect("the numbers to compare");
            assert_eq!(numbers.len(), answers.len(), "one number for each sample");
            for (answer, number) in answers.iter_mut().zip(numbers) {
                answer.numbers.push(number);
            }
            Ok(answers)
        });
        Self { ask, ..self }
    }

    /// Estimators that must be refused. Without any, [`Check::Parameters`] needs an exemption.
    pub fn bad_parameters(mut self, estimators: impl IntoIterator<Item = E>) -> Self {
        self.bad_parameters.extend(estimators);
        self
    }

    /// How far the numbers of equivalent fits may differ, relative to the largest of them. The
    /// default, 0.01, suits a solver's tolerance of 0.001; tighten it for a closed form.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Declares that `check` cannot hold for this estimator, and why.
    ///
    /// # Panics
    /// If no reason is given.
    pub fn exempt(mut self, check: Check, reason: &'static str) -> Self {
        assert!(!reason.trim().is_empty(), "{check:?} needs a reason");
        self.exemptions.push((check, reason));
        self
    }

    /// Runs every check.
    ///
    /// # Panics
    /// If any fails.
    #[track_caller]
    pub fn run(self)
    where
        E::Model: Serialize + DeserializeOwned,
    {
        self.run_with(|model, format| format.reload(model));
    }

    /// Like [`run`](Self::run), for a model that is saved without some part, such as a closure:
    /// `reload` passes the rest through [`Format::reload`] and puts that part back.
    #[track_caller]
    pub fn run_with(self, reload: impl Fn(&E::Model, Format) -> E::Model) {
        let failures = self.failures(reload);
        assert!(failures.is_empty(), "failed, as shown above: {failures:?}");
    }

    /// Runs every check, prints what went wrong, and returns the checks that failed.
    ///
    /// # Panics
    /// If the estimator cannot even be fitted and asked.
    pub fn failures(&self, reload: impl Fn(&E::Model, Format) -> E::Model) -> Vec<Check> {
        let model = self.fitted(&self.x);
        let answers = self.answers(&model, &self.queries);
        let checks: [(Check, &dyn Fn()); _] = [
            (Check::Refit, &|| self.refit(&answers)),
            (Check::Threads, &|| self.threads(&answers)),
            (Check::RowByRow, &|| self.row_by_row(&model, &answers)),
            (Check::Reload, &|| {
                self.reload(|format| reload(&model, format), &answers);
            }),
            (Check::Sparse, &|| self.sparse()),
            (Check::Weights, &|| self.weights()),
            (Check::WeightsHeeded, &|| self.weights_heeded(&answers)),
            (Check::Nan, &|| self.not_finite(&model, f64::NAN)),
            (Check::Infinity, &|| {
                self.not_finite(&model, f64::INFINITY);
                self.not_finite(&model, f64::NEG_INFINITY);
            }),
            (Check::Width, &|| self.width(&model)),
            (Check::Lengths, &|| self.lengths()),
            (Check::NoRows, &|| self.no_rows(&model)),
            (Check::Parameters, &|| self.parameters()),
            (Check::Cancel, &|| self.cancel(&answers)),
        ];
        let mut failures = Vec::new();
        for (check, run) in checks {
            if let Some((_, reason)) = self.exemptions.iter().find(|(of, _)| *of == check) {
                eprintln!("{check:?} is exempt: {reason}");
            } else if catch_unwind(AssertUnwindSafe(run)).is_err() {
                eprintln!("{check:?} failed");
                failures.push(check);
            }
        }
        failures
    }

    fn data(&self) -> Data<'_, S, Y> {
        Data::new(&self.x, &self.y).expect("one target for each sample")
    }

    fn fitted(&self, x: &S) -> E::Model {
        self.estimator.fit(x, &self.y).expect("fitting")
    }

    fn answers(&self, model: &E::Model, x: &S) -> Vec<Answer> {
        let answers = (self.ask)(model, x).expect("asking the model");
        assert_eq!(answers.len(), x.len(), "one answer for each sample");
        for (row, Answer { numbers, .. }) in answers.iter().enumerate() {
            let finite = numbers.iter().all(|number| number.is_finite());
            assert!(finite, "row {row} has {numbers:?}");
        }
        answers
    }

    /// The answers of a model fitted on `data`.
    fn outcome(&self, data: &Data<'_, S, Y>, context: &Context) -> Result<Vec<Answer>> {
        let model = self.estimator.fit_with(data, context)?;
        Ok(self.answers(&model, &self.queries))
    }
}

/// `change(value)` if `value` is a `Known`, which lets one suite serve samples of every type.
fn changed<T: Any, Known: Any>(value: &T, change: impl FnOnce(&Known) -> Known) -> Option<T> {
    let changed: Box<dyn Any> = Box::new(change((value as &dyn Any).downcast_ref()?));
    changed.downcast().ok().map(|changed| *changed)
}

/// A way to store a matrix.
type Storage = fn(&Matrix) -> Matrix;

/// The dense and the sparse storage of each precision.
const STORAGES: [[Storage; 2]; 2] = [
    [
        |x| x.to_dense::<f64>().into(),
        |x| x.to_sparse::<f64>().expect("a narrow matrix").into(),
    ],
    [
        |x| x.to_dense::<f32>().into(),
        |x| x.to_sparse::<f32>().expect("a narrow matrix").into(),
    ],
];

/// `x` cut, or padded with ones, to `columns`.
fn resized(x: &Matrix, columns: usize) -> Matrix {
    let values = (0..x.len()).flat_map(|row| {
        let mut values = x.row_to_vec(row);
        values.resize(columns, 1.0);
        values
    });
    crate::data::dense(x.len(), columns, values.collect())
}
