//! Kernels, and what training and prediction ask of them.
//!
//! To use a kernel of your own, pass a closure. The traits here matter only for naming types.

mod closure;
mod matrix;

use wideberth_estimator::{Result, Samples};
use wideberth_smo::Gram;

pub use closure::ClosureBasis;
pub use matrix::{Gamma, Linear, MatrixBasis, MatrixKernel, Polynomial, Precomputed, Rbf, Sigmoid};
pub use wideberth_estimator::Detached;

use crate::Coefficients;

/// A kernel over the samples `S`.
pub trait Kernel<S: Samples>: Sync {
    /// The kernel with a model's support vectors.
    type Basis: Evaluate<S>;

    /// Validates the kernel and the training samples, and joins them. `balanced` promises that the
    /// coefficients of each decision function will sum to 0.
    fn bind<'a>(
        &'a self,
        x: &'a S,
        weights: Option<&[f64]>,
        balanced: bool,
    ) -> Result<Box<dyn Bound<Self::Basis> + 'a>>;

    /// Binds several kernels so that they share work, if they can. They may keep `bytes` in all,
    /// which `sharers` such calls divide among them.
    fn bind_together<'a>(
        _kernels: &[&Self],
        _x: &'a S,
        _bytes: usize,
        _sharers: usize,
    ) -> Option<Vec<Box<dyn Bound<Self::Basis> + 'a>>> {
        None
    }

    /// Whether `other` is known to be the same kernel.
    fn is_same(&self, other: &Self) -> bool;
}

/// A kernel with its training samples.
pub trait Bound<B>: Sync {
    /// The kernel matrix.
    fn gram(&self) -> &dyn Gram;

    /// For each row, the first row that is known to equal it.
    fn originals(&self) -> Vec<usize>;

    /// Fails if the kernel has given a value that is not finite.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// The basis of the support vectors at `rows`. If the Gram matrix was that of shifted samples,
    /// this also corrects the biases.
    fn basis(&self, rows: &[usize], coefficients: &mut Coefficients) -> Result<B>;
}

/// A kernel with support vectors.
pub trait Basis: Send + Sync {
    /// The number of support vectors.
    fn size(&self) -> usize;
}

/// A [`Basis`] that evaluates decision functions on the samples `S`.
pub trait Evaluate<S>: Basis {
    /// Fails if the samples are malformed or have the wrong width.
    fn check(&self, x: &S) -> Result<()>;

    /// What computes decision values in double precision. A basis is always given the same
    /// coefficients.
    fn exact<'a>(&'a self, coefficients: &'a Coefficients) -> Evaluator<'a, S>;

    /// What computes them faster, with a bound on their errors, if anything does.
    fn rough<'a>(&'a self, _coefficients: &'a Coefficients) -> Option<Evaluator<'a, S>> {
        None
    }
}

/// Computes Σ βᵢK(xᵢ, x) for batches of samples.
pub struct Evaluator<'a, S> {
    /// The work for one sample, in vectorised multiplications.
    pub(crate) cost: f64,
    /// Adds each sample's sums to its part of the slice, and returns for each sample a bound on the
    /// errors of its kernel values.
    #[expect(clippy::type_complexity, reason = "it is named nowhere else")]
    pub(crate) add_sums: Box<dyn Fn(&S, &mut [f64]) -> Vec<f64> + Sync + 'a>,
}

impl<'a, S: Samples> Evaluator<'a, S> {
    /// Evaluates `kernel(x, row, support_vector)` for each pair.
    fn by_pairs(
        coefficients: &'a Coefficients,
        cost: f64,
        kernel: impl Fn(&S, usize, usize) -> f64 + Sync + 'a,
    ) -> Self {
        let (vectors, functions) = (coefficients.vectors(), coefficients.functions());
        let add_sums = move |x: &S, sums: &mut [f64]| {
            for (row, sums) in sums.chunks_exact_mut(functions).enumerate() {
                let values: Vec<_> = (0..vectors).map(|vector| kernel(x, row, vector)).collect();
                for (function, sum) in sums.iter_mut().enumerate() {
                    *sum += coefficients
                        .terms(function)
                        .map(|(vector, weight)| weight * values[vector])
                        .sum::<f64>();
                }
            }
            vec![0.0; x.len()]
        };
        Self {
            cost: cost * vectors as f64,
            add_sums: Box::new(add_sums),
        }
    }
}
