//! A built-in kernel with a model's support vectors.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use wideberth_estimator::{Error, Result};
use wideberth_vectors::{Float, MAX_COLUMNS, Matrix, MatrixView, Samples};

use super::{MatrixKernel, form::Form, gram::get_or_make, linear, packed::Packed};
use crate::Coefficients;
use crate::kernel::{Basis, Evaluate, Evaluator};

/// The work for one value outside the tiles, in vectorised multiplications.
const SCALAR_COST: f64 = 100.0;
/// Single precision is skipped where a decision value may be off by this, as it would settle few rows.
const LARGEST_ROUGH_ERROR: f64 = 0.1;

/// A built-in kernel with its support vectors.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Saved")]
pub struct MatrixBasis {
    kernel: MatrixKernel,
    vectors: Matrix,
    columns: Option<usize>,
    #[serde(skip)]
    packed: Arc<Lazy>,
}

/// What the first prediction prepares for all later ones.
#[derive(Debug, Default)]
struct Lazy {
    single: OnceLock<Option<Packed<f32>>>,
    double: OnceLock<Packed<f64>>,
}

#[derive(Deserialize)]
struct Saved {
    kernel: MatrixKernel,
    vectors: Matrix,
    columns: Option<usize>,
}

impl TryFrom<Saved> for MatrixBasis {
    type Error = Error;

    fn try_from(
        Saved {
            kernel,
            vectors,
            columns,
        }: Saved,
    ) -> Result<Self> {
        Self::new(kernel, vectors, columns)
    }
}

impl MatrixBasis {
    /// Joins a kernel, whose γ must be a number, with support vectors.
    ///
    /// `columns` is the width that dense samples must have, if that is known. For a precomputed
    /// kernel, each support vector is one value: the column that holds its kernel values.
    pub fn new(mut kernel: MatrixKernel, vectors: Matrix, columns: Option<usize>) -> Result<Self> {
        kernel.validate()?;
        let fail = |problem: &str| Err(Error::Data(problem.into()));
        if kernel.gamma_mut().is_some() && kernel.gamma().is_none() {
            return fail("a model's gamma must be a number");
        }
        // Neither dimension of an empty dense matrix is bounded by its contents.
        if !vectors.is_sparse()
            && (vectors.columns() > MAX_COLUMNS
                || vectors.columns() == 0 && vectors.len() > MAX_COLUMNS)
        {
            return fail("the support vectors have an impossible shape");
        }
        if vectors.columns() > 0 {
            vectors.check_finite()?;
        }
        let is_column = |value: f64| {
            value.fract() == 0.0 && (0.0..columns.unwrap_or(MAX_COLUMNS) as f64).contains(&value)
        };
        if kernel == MatrixKernel::Precomputed
            && (vectors.columns() != 1
                || !(0..vectors.len()).all(|row| is_column(vectors.get(row, 0))))
        {
            return fail(
                "each support vector of a precomputed kernel must be the number of one column",
            );
        }
        Ok(Self::unchecked(kernel, vectors, columns))
    }

    pub(super) fn unchecked(kernel: MatrixKernel, vectors: Matrix, columns: Option<usize>) -> Self {
        Self {
            kernel,
            vectors,
            columns,
            packed: Arc::default(),
        }
    }

    pub(crate) fn kernel(&self) -> MatrixKernel {
        self.kernel
    }

    pub(crate) fn vectors(&self) -> &Matrix {
        &self.vectors
    }

    pub(crate) fn weights(&self, coefficients: &Coefficients) -> Option<Matrix> {
        (self.kernel == MatrixKernel::Linear)
            .then(|| linear::weights(&self.vectors, coefficients).ok())?
    }

    fn form(&self) -> Form {
        Form::of(self.kernel, false)
    }

    fn column_of(&self, vector: usize) -> usize {
        self.vectors.get(vector, 0) as usize
    }
}

impl Basis for MatrixBasis {
    fn size(&self) -> usize {
        self.vectors.len()
    }
}

impl<'x> Evaluate<MatrixView<'x>> for MatrixBasis {
    fn check(&self, x: &MatrixView<'x>) -> Result<()> {
        self.columns
            .map_or(Ok(()), |columns| x.check_width(columns))?;
        if self.kernel == MatrixKernel::Precomputed
            && !x.is_empty()
            && let Some(column) = (0..self.size())
                .map(|vector| self.column_of(vector))
                .find(|&column| column >= x.columns())
        {
            return Err(Error::Data(format!(
                "a row has {} precomputed kernel values, but the model needs {}",
                x.columns(),
                column + 1
            )));
        }
        Ok(x.check_finite()?)
    }

    fn exact<'a>(&'a self, coefficients: &'a Coefficients) -> Evaluator<'a, MatrixView<'x>> {
        if self.kernel == MatrixKernel::Precomputed {
            return Evaluator::by_pairs(
                coefficients,
                SCALAR_COST,
                |x: &MatrixView<'x>, row, vector| x.get(row, self.column_of(vector)),
            );
        }
        let form = self.form();
        let packed = get_or_make(&self.packed.double, || match self.weights(coefficients) {
            Some(weights) => Packed::new(form, &weights, None),
            None => Packed::new(form, &self.vectors, Some(coefficients)),
        });
        if form.cancels(packed.rounding) {
            let kernel =
                move |x: &MatrixView<'x>, row, vector| form.at(&self.vectors, vector, x, row);
            return Evaluator::by_pairs(
                coefficients,
                SCALAR_COST * packed.cost() / self.size() as f64,
                kernel,
            );
        }
        in_tiles(packed)
    }

    fn rough<'a>(
        &'a self,
        coefficients: &'a Coefficients,
    ) -> Option<Evaluator<'a, MatrixView<'x>>> {
        let make = || {
            let size = coefficients.sizes().iter().copied().fold(0.0, f64::max);
            let is_tiled = !matches!(
                self.kernel,
                MatrixKernel::Linear | MatrixKernel::Precomputed
            );
            let packed = (is_tiled && (1e-12..1e12).contains(&size))
                .then(|| Packed::new(self.form(), &self.vectors, Some(coefficients)))?;
            let resolves = packed.rounding.typical > 1e-20 && packed.rounding.worst < 1e20;
            (resolves && packed.rounding.typical * size < LARGEST_ROUGH_ERROR).then_some(packed)
        };
        get_or_make(&self.packed.single, make)
            .as_ref()
            .map(in_tiles)
    }
}

fn in_tiles<'x, T: Float>(packed: &Packed<T>) -> Evaluator<'_, MatrixView<'x>> {
    Evaluator {
        cost: packed.cost(),
        add_sums: Box::new(|x, sums| packed.add_sums(x, sums)),
    }
}
