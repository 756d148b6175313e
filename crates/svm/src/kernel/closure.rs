//! Any function of two samples as a kernel.

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use serde::{Deserialize, Serialize, Serializer};
use wideberth_estimator::{Detached, Error, Result, Samples};
use wideberth_smo::{FnGram, Gram};
use wideberth_vectors::Slice;

use super::{Basis, Bound, Evaluate, Evaluator, Kernel};
use crate::Coefficients;

/// The work that one call is taken to be, in vectorised multiplications.
const CALL_COST: f64 = 20_000.0;

/// A closure with its support vectors. It is saved without the closure, and so loads as a
/// `ClosureBasis<X>`, to which [`SvmModel::with_kernel`](crate::SvmModel::with_kernel) returns it.
#[derive(Clone, Deserialize)]
#[serde(
    from = "Vec<X>",
    bound(deserialize = "X: Deserialize<'de>, Self: From<Vec<X>>")
)]
pub struct ClosureBasis<X, F = Detached> {
    pub(crate) vectors: Vec<X>,
    pub(crate) kernel: F,
}

impl<X> From<Vec<X>> for ClosureBasis<X> {
    fn from(vectors: Vec<X>) -> Self {
        Self {
            vectors,
            kernel: Detached,
        }
    }
}

impl<X: Serialize, F> Serialize for ClosureBasis<X, F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.vectors.serialize(serializer)
    }
}

impl<X: fmt::Debug, F> fmt::Debug for ClosureBasis<X, F> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("ClosureBasis")
            .field("vectors", &self.vectors)
            .finish_non_exhaustive()
    }
}

impl<'x, X, F> Kernel<Slice<'x, X>> for F
where
    X: Clone + Send + Sync,
    F: Fn(&X, &X) -> f64 + Clone + Send + Sync,
{
    type Basis = ClosureBasis<X, F>;

    fn bind<'a>(
        &'a self,
        x: &'a Slice<'x, X>,
        _: Option<&[f64]>,
        _: bool,
    ) -> Result<Box<dyn Bound<Self::Basis> + 'a>> {
        let fault = Arc::new(OnceLock::new());
        let first_fault = Arc::clone(&fault);
        let gram = FnGram::new(x.len(), move |i, j| {
            let value = self(x.get(i), x.get(j));
            if !value.is_finite() {
                first_fault.get_or_init(|| {
                    Error::Data(format!("the kernel gives {value} for rows {i} and {j}"))
                });
            }
            value
        });
        Ok(Box::new(BoundClosure {
            kernel: self,
            x,
            gram: Box::new(gram),
            fault,
        }))
    }

    fn is_same(&self, _: &Self) -> bool {
        // A closure that captures nothing has only one value.
        size_of::<F>() == 0
    }
}

struct BoundClosure<'a, X, F> {
    kernel: &'a F,
    x: &'a Slice<'a, X>,
    gram: Box<dyn Gram + 'a>,
    fault: Arc<OnceLock<Error>>,
}

impl<X: Clone + Sync, F: Clone + Sync> Bound<ClosureBasis<X, F>> for BoundClosure<'_, X, F> {
    fn gram(&self) -> &dyn Gram {
        &*self.gram
    }

    fn originals(&self) -> Vec<usize> {
        (0..self.x.len()).collect()
    }

    fn check(&self) -> Result<()> {
        self.fault.get().cloned().map_or(Ok(()), Err)
    }

    fn basis(&self, rows: &[usize], _: &mut Coefficients) -> Result<ClosureBasis<X, F>> {
        Ok(ClosureBasis {
            vectors: self.x.select(rows).iter().cloned().collect(),
            kernel: self.kernel.clone(),
        })
    }
}

impl<X: Send + Sync, F: Send + Sync> Basis for ClosureBasis<X, F> {
    fn size(&self) -> usize {
        self.vectors.len()
    }
}

impl<'x, X: Send + Sync, F: Fn(&X, &X) -> f64 + Send + Sync> Evaluate<Slice<'x, X>>
    for ClosureBasis<X, F>
{
    fn check(&self, _: &Slice<'x, X>) -> Result<()> {
        Ok(())
    }

    fn exact<'a>(&'a self, coefficients: &'a Coefficients) -> Evaluator<'a, Slice<'x, X>> {
        Evaluator::by_pairs(coefficients, CALL_COST, |x: &Slice<'x, X>, row, vector| {
            (self.kernel)(&self.vectors[vector], x.get(row))
        })
    }
}
