//! What all fitted machines share: decision functions f(x) = Σ βᵢK(xᵢ, x) + b.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wideberth_estimator::{Error, FitReport, IntoSamples, Result, Samples, Scores};
use wideberth_vectors::{Dense, Matrix};

use crate::kernel::{Basis, ClosureBasis, Evaluate, Evaluator, MatrixBasis};
use crate::{Classes, Coefficients, MatrixKernel, Summary, SvcModel};

/// The work that is worth handing to another thread, in vectorised multiplications.
const WORK_PER_TASK: f64 = 4e6;
/// The number of samples that repays streaming all support vectors from memory.
const BATCH_ROWS: usize = 192;
/// The most decision values that one batch holds.
const BATCH_VALUES: usize = 1 << 20;

/// The part of a model that turns decision values into predictions.
pub trait Head: Send + Sync {
    /// Fails unless the head is valid and suits `coefficients`.
    fn check(&self, coefficients: &Coefficients) -> Result<()>;
}

/// A fitted machine with the head `H` and the basis `B`. See [`SvcModel`](crate::SvcModel),
/// [`SvrModel`](crate::SvrModel) and [`OneClassModel`](crate::OneClassModel).
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(
    try_from = "Saved<H, B>",
    bound(deserialize = "H: Head + Deserialize<'de>, B: Basis + Deserialize<'de>")
)]
pub struct SvmModel<H, B = MatrixBasis> {
    head: H,
    basis: B,
    coefficients: Coefficients,
    support: Vec<usize>,
    summaries: Vec<Summary>,
}

#[derive(Deserialize)]
struct Saved<H, B> {
    head: H,
    basis: B,
    coefficients: Coefficients,
    support: Vec<usize>,
    summaries: Vec<Summary>,
}

impl<H: Head, B: Basis> TryFrom<Saved<H, B>> for SvmModel<H, B> {
    type Error = Error;

    fn try_from(saved: Saved<H, B>) -> Result<Self> {
        Self::from_parts(saved.head, saved.basis, saved.coefficients)?
            .with_history(saved.support, saved.summaries)
    }
}

impl<H: Head, B: Basis> SvmModel<H, B> {
    /// Assembles a model that was trained elsewhere.
    pub fn from_parts(head: H, basis: B, coefficients: Coefficients) -> Result<Self> {
        Error::check_length(
            basis.size(),
            coefficients.vectors(),
            "coefficients in each list",
        )?;
        head.check(&coefficients)?;
        Ok(Self {
            head,
            basis,
            coefficients,
            support: Vec::new(),
            summaries: Vec::new(),
        })
    }

    pub(crate) fn with_history(self, support: Vec<usize>, summaries: Vec<Summary>) -> Result<Self> {
        if !summaries.is_empty() || !support.is_empty() {
            Error::check_length(self.basis.size(), support.len(), "support vector rows")?;
            Error::check_length(self.coefficients.functions(), summaries.len(), "summaries")?;
        }
        Ok(Self {
            support,
            summaries,
            ..self
        })
    }
}

impl<H, B> SvmModel<H, B> {
    /// The part that turns decision values into predictions.
    pub fn head(&self) -> &H {
        &self.head
    }

    /// The dual coefficients and biases.
    pub fn coefficients(&self) -> &Coefficients {
        &self.coefficients
    }

    /// The bias of the decision function, if there is exactly one.
    pub fn bias(&self) -> Option<f64> {
        (self.coefficients.functions() == 1).then(|| self.coefficients.biases()[0])
    }

    /// The training row of each support vector; empty if the model was trained elsewhere.
    pub fn support(&self) -> &[usize] {
        &self.support
    }

    /// How each decision function was fitted; empty if the model was trained elsewhere.
    pub fn summaries(&self) -> &[Summary] {
        &self.summaries
    }

    /// The reports of all decision functions as one, if any was fitted here.
    pub fn report(&self) -> Option<FitReport> {
        self.summaries
            .iter()
            .map(|summary| summary.report)
            .reduce(FitReport::merge)
    }

    /// The value of each decision function for each sample, in double precision.
    pub fn decision_values<S: Samples>(&self, x: impl IntoSamples<S>) -> Result<Scores>
    where
        B: Evaluate<S>,
    {
        self.scores(
            &x.into_samples()?,
            self.coefficients.functions(),
            <[f64]>::to_vec,
        )
    }

    /// `width` numbers for each sample, from its decision values.
    pub(crate) fn scores<S: Samples>(
        &self,
        x: &S,
        width: usize,
        score: impl Fn(&[f64]) -> Vec<f64> + Sync,
    ) -> Result<Scores>
    where
        B: Evaluate<S>,
    {
        Ok(Dense::new(
            x.len(),
            width,
            self.map_decisions(x, score)?.concat(),
        )?)
    }

    /// One result for each sample, from its decision values.
    pub(crate) fn map_decisions<S: Samples, R: Send>(
        &self,
        x: &S,
        map: impl Fn(&[f64]) -> R + Sync,
    ) -> Result<Vec<R>>
    where
        B: Evaluate<S>,
    {
        self.basis.check(x)?;
        all_finite(self.map_exactly(x, map))
    }

    /// Like [`Self::map_decisions`], for results that depend only on signs. `decide` is also told
    /// each value's possible error, and answers `None` where that matters. Only those samples are
    /// then evaluated in double precision.
    pub(crate) fn decide<S: Samples, R: Send>(
        &self,
        x: &S,
        decide: impl Fn(&[f64], &dyn Fn(usize) -> f64) -> Option<R> + Sync,
    ) -> Result<Vec<R>>
    where
        B: Evaluate<S>,
    {
        self.basis.check(x)?;
        let sizes = self.coefficients.sizes();
        let mut results = match self.basis.rough(&self.coefficients) {
            Some(rough) => evaluate(&self.coefficients, &rough, x, |values, error| {
                decide(values, &|function| error * sizes[function])
            }),
            None => (0..x.len()).map(|_| None).collect(),
        };
        let unsure: Vec<_> = (0..x.len()).filter(|&row| results[row].is_none()).collect();
        if !unsure.is_empty() {
            let settled = self.map_exactly(&x.select(&unsure), |values| decide(values, &|_| 0.0));
            unsure
                .iter()
                .zip(settled)
                .for_each(|(&row, result)| results[row] = result.flatten());
        }
        all_finite(results)
    }

    fn map_exactly<S: Samples, R: Send>(
        &self,
        x: &S,
        map: impl Fn(&[f64]) -> R + Sync,
    ) -> Vec<Option<R>>
    where
        B: Evaluate<S>,
    {
        evaluate(
            &self.coefficients,
            &self.basis.exact(&self.coefficients),
            x,
            |values, _| Some(map(values)),
        )
    }
}

/// Maps each sample's decision values and kernel error; `None` where a value is not finite.
fn evaluate<S: Samples, R: Send>(
    coefficients: &Coefficients,
    evaluator: &Evaluator<'_, S>,
    x: &S,
    map: impl Fn(&[f64], f64) -> Option<R> + Sync,
) -> Vec<Option<R>> {
    let functions = coefficients.functions();
    if coefficients.vectors() == 0 {
        return (0..x.len())
            .map(|_| map(coefficients.biases(), 0.0))
            .collect();
    }
    let even_share = x.len().div_ceil(rayon::current_num_threads());
    let worthwhile = (WORK_PER_TASK / evaluator.cost).ceil() as usize;
    let batch = BATCH_ROWS
        .min(even_share)
        .max(worthwhile)
        .min(BATCH_VALUES / functions)
        .max(1);
    let evaluate_batch = |first: usize| {
        let rows = Vec::from_iter(first..x.len().min(first + batch));
        let mut values = coefficients.biases().repeat(rows.len());
        let errors = (evaluator.add_sums)(&x.select(&rows), &mut values);
        let results = values.chunks_exact(functions).zip(errors);
        Vec::from_iter(results.map(|(values, error)| {
            values
                .iter()
                .all(|value| value.is_finite())
                .then(|| map(values, error))?
        }))
    };
    (0..x.len())
        .into_par_iter()
        .step_by(batch)
        .flat_map_iter(evaluate_batch)
        .collect()
}

fn all_finite<R>(results: Vec<Option<R>>) -> Result<Vec<R>> {
    let fault = |row| Error::Data(format!("row {row}: the kernel values are not finite"));
    (results.into_iter().enumerate())
        .map(|(row, result)| result.ok_or_else(|| fault(row)))
        .collect()
}

impl<H> SvmModel<H> {
    /// The kernel, with γ as a number.
    pub fn kernel(&self) -> MatrixKernel {
        self.basis.kernel()
    }

    /// The support vectors. For a precomputed kernel, each is the number of its column.
    pub fn support_vectors(&self) -> &Matrix {
        self.basis.vectors()
    }

    /// For a linear kernel, one sparse row w for each decision function f(x) = w·x + b.
    pub fn weights(&self) -> Option<Matrix> {
        self.basis.weights(&self.coefficients)
    }
}

impl<L, B> SvcModel<L, B> {
    /// The same model with other labels, in the same order. They must stay distinct.
    pub fn map_labels<M>(self, label: impl FnMut(L) -> M) -> SvcModel<M, B> {
        SvmModel {
            head: Classes {
                labels: self.head.labels.into_iter().map(label).collect(),
                platt: self.head.platt,
            },
            basis: self.basis,
            coefficients: self.coefficients,
            support: self.support,
            summaries: self.summaries,
        }
    }
}

impl<H, X, F> SvmModel<H, ClosureBasis<X, F>> {
    /// The support vectors.
    pub fn support_vectors(&self) -> &[X] {
        &self.basis.vectors
    }

    /// Gives a loaded model the closure with which it was trained.
    pub fn with_kernel<G: Fn(&X, &X) -> f64>(self, kernel: G) -> SvmModel<H, ClosureBasis<X, G>> {
        let Self {
            head,
            basis,
            coefficients,
            support,
            summaries,
        } = self;
        SvmModel {
            head,
            basis: ClosureBasis {
                vectors: basis.vectors,
                kernel,
            },
            coefficients,
            support,
            summaries,
        }
    }
}
