//! A built-in kernel with its training matrix.

use std::sync::Arc;

use wideberth_estimator::{Error, Result};
use wideberth_smo::{FnGram, Gram};
use wideberth_vectors::{Dense, MatrixView, Samples};

use super::{
    Gamma, MatrixBasis, MatrixKernel, Rbf, form::Form, gram::MatrixGram, linear, shared::Distances,
    statistics,
};
use crate::{Coefficients, kernel::Bound};

pub(super) fn bind<'a>(
    mut kernel: MatrixKernel,
    x: &'a MatrixView<'a>,
    weights: Option<&[f64]>,
    balanced: bool,
) -> Result<Box<dyn Bound<MatrixBasis> + 'a>> {
    kernel.validate()?;
    x.check_finite()?;
    if kernel == MatrixKernel::Precomputed {
        return bind_precomputed(x);
    }
    if let Some(gamma) = kernel.gamma_mut() {
        *gamma = Gamma::Value(match *gamma {
            Gamma::Value(value) => value,
            Gamma::Auto => 1.0 / x.features().max(1) as f64,
            Gamma::Scale => Some(statistics::scale_gamma(x, weights))
                .filter(|gamma| gamma.is_normal())
                .ok_or_else(|| {
                    Error::Data(
                        "the variance of the features is out of range; scale them or give gamma"
                            .into(),
                    )
                })?,
        });
    }
    Ok(Box::new(BoundRows {
        kernel,
        x,
        gram: MatrixGram::new(x, Form::of(kernel, balanced)),
    }))
}

/// Binds RBF kernels, each with a number for γ, to one table of distances.
pub(super) fn bind_together<'a>(
    kernels: &[MatrixKernel],
    x: &'a MatrixView<'a>,
    bytes: usize,
    sharers: usize,
) -> Option<Vec<Box<dyn Bound<MatrixBasis> + 'a>>> {
    let usual_gamma = |kernel: &MatrixKernel| {
        kernel
            .gamma()
            .filter(|gamma| matches!(kernel, MatrixKernel::Rbf(_)) && (1e-15..1e15).contains(gamma))
    };
    let gammas: Vec<_> = kernels.iter().map(usual_gamma).collect::<Option<_>>()?;
    // The largest γ is the most sensitive to rounding, so it chooses the units.
    let sharpest = Rbf::new(gammas.iter().copied().reduce(f64::max)?);
    x.check_finite().ok()?;
    let distances = Arc::new(Distances::new(
        x,
        Form::of(sharpest.into(), false),
        bytes,
        sharers,
    )?);
    let bound = |(&kernel, gamma): (&MatrixKernel, f64)| -> Box<dyn Bound<MatrixBasis>> {
        let gram = MatrixGram::with_single(x, Form::of(kernel, false), |_| {
            Some(Box::new(distances.kernel(gamma)))
        });
        Box::new(BoundRows { kernel, x, gram })
    };
    Some(kernels.iter().zip(gammas).map(bound).collect())
}

struct BoundRows<'a> {
    kernel: MatrixKernel,
    x: &'a MatrixView<'a>,
    gram: MatrixGram<'a>,
}

impl Bound<MatrixBasis> for BoundRows<'_> {
    fn gram(&self) -> &dyn Gram {
        &self.gram
    }

    fn originals(&self) -> Vec<usize> {
        self.x.originals()
    }

    fn basis(&self, rows: &[usize], coefficients: &mut Coefficients) -> Result<MatrixBasis> {
        let vectors = self.x.select(rows).to_matrix();
        if self.kernel == MatrixKernel::Linear {
            // w·(x − m) + b = w·x + (b − w·m).
            let weights = linear::weights(&vectors, coefficients)?;
            for (function, bias) in coefficients.biases_mut().iter_mut().enumerate() {
                *bias -= self
                    .gram
                    .layout
                    .centre()
                    .map(|(column, centre)| weights.get(function, column) * centre)
                    .sum::<f64>();
            }
        }
        Ok(MatrixBasis::unchecked(
            self.kernel,
            vectors,
            Some(self.x.columns()),
        ))
    }
}

fn bind_precomputed<'a>(x: &'a MatrixView<'a>) -> Result<Box<dyn Bound<MatrixBasis> + 'a>> {
    let (rows, columns) = (x.selection().stored(), x.columns());
    if rows != columns {
        return Err(Error::Data(format!(
            "a precomputed kernel must be square, but has {rows} rows and {columns} columns"
        )));
    }
    let gram = FnGram::new(x.len(), |i, j| x.get(i, x.selection().source(j)));
    Ok(Box::new(BoundValues {
        x,
        gram: Box::new(gram),
    }))
}

struct BoundValues<'a> {
    x: &'a MatrixView<'a>,
    gram: Box<dyn Gram + 'a>,
}

impl Bound<MatrixBasis> for BoundValues<'_> {
    fn gram(&self) -> &dyn Gram {
        &*self.gram
    }

    fn originals(&self) -> Vec<usize> {
        (0..self.x.len()).collect()
    }

    fn basis(&self, rows: &[usize], _: &mut Coefficients) -> Result<MatrixBasis> {
        let columns = rows
            .iter()
            .map(|&row| self.x.selection().source(row) as f64)
            .collect();
        let vectors = Dense::new(rows.len(), 1, columns)?.into();
        Ok(MatrixBasis::unchecked(
            MatrixKernel::Precomputed,
            vectors,
            Some(self.x.columns()),
        ))
    }
}
