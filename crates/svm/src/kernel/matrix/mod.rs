//! The built-in kernels, over the rows of a matrix.

mod basis;
mod bound;
mod form;
mod gram;
mod linear;
mod packed;
mod shared;
mod statistics;

use serde::{Deserialize, Serialize};
use wideberth_estimator::{Result, parameter};
use wideberth_vectors::MatrixView;

pub use basis::MatrixBasis;

use super::{Bound, Kernel};

/// The factor γ of a kernel.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gamma {
    /// 1 / (features × the variance of all training values), or 1 if that variance is 0.
    #[default]
    Scale,
    /// 1 / features, which is LIBSVM's default.
    Auto,
    /// This number.
    Value(f64),
}

impl From<f64> for Gamma {
    fn from(value: f64) -> Self {
        Self::Value(value)
    }
}

/// K(a, b) = a·b.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Linear;

/// K(a, b) = exp(−γ‖a − b‖²).
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Rbf {
    /// The factor γ.
    pub gamma: Gamma,
}

impl Rbf {
    /// The kernel with this γ.
    pub fn new(gamma: impl Into<Gamma>) -> Self {
        Self {
            gamma: gamma.into(),
        }
    }
}

/// K(a, b) = (γ a·b + coef0) to the power of `degree`, which is 3 by default.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Polynomial {
    /// The exponent.
    pub degree: u32,
    /// The factor γ.
    pub gamma: Gamma,
    /// The constant term.
    pub coef0: f64,
}

impl Polynomial {
    /// The kernel of this degree, with the default γ and a `coef0` of 0.
    pub fn new(degree: u32) -> Self {
        Self {
            degree,
            gamma: Gamma::Scale,
            coef0: 0.0,
        }
    }

    /// Sets γ.
    pub fn gamma(self, gamma: impl Into<Gamma>) -> Self {
        Self {
            gamma: gamma.into(),
            ..self
        }
    }

    /// Sets the constant term.
    pub fn coef0(self, coef0: f64) -> Self {
        Self { coef0, ..self }
    }
}

impl Default for Polynomial {
    fn default() -> Self {
        Self::new(3)
    }
}

/// K(a, b) = tanh(γ a·b + coef0). It is not positive definite, so an optimum may be a local one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Sigmoid {
    /// The factor γ.
    pub gamma: Gamma,
    /// The constant term.
    pub coef0: f64,
}

impl Sigmoid {
    /// The kernel with this γ and constant term.
    pub fn new(gamma: impl Into<Gamma>, coef0: f64) -> Self {
        Self {
            gamma: gamma.into(),
            coef0,
        }
    }
}

/// The samples are the kernel's values: column j of a row holds K(that sample, training sample j).
///
/// The training matrix is square. Rows selected from it keep their columns, so it can be split
/// into folds like any other matrix.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Precomputed;

/// Any of the built-in kernels, for a choice that is made at run time.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MatrixKernel {
    /// See [`Linear`].
    Linear,
    /// See [`Polynomial`].
    Polynomial(Polynomial),
    /// See [`Rbf`].
    Rbf(Rbf),
    /// See [`Sigmoid`].
    Sigmoid(Sigmoid),
    /// See [`Precomputed`].
    Precomputed,
}

impl MatrixKernel {
    /// The number γ, if the kernel has one and it does not depend on data still to come.
    pub fn gamma(mut self) -> Option<f64> {
        match self.gamma_mut()? {
            Gamma::Value(gamma) => Some(*gamma),
            _ => None,
        }
    }

    fn gamma_mut(&mut self) -> Option<&mut Gamma> {
        match self {
            Self::Polynomial(Polynomial { gamma, .. })
            | Self::Rbf(Rbf { gamma })
            | Self::Sigmoid(Sigmoid { gamma, .. }) => Some(gamma),
            Self::Linear | Self::Precomputed => None,
        }
    }

    fn validate(self) -> Result<()> {
        self.gamma()
            .map_or(Ok(()), |gamma| parameter::non_negative("gamma", gamma))?;
        match self {
            Self::Polynomial(Polynomial { coef0, .. }) | Self::Sigmoid(Sigmoid { coef0, .. }) => {
                parameter::finite("coef0", coef0)
            }
            _ => Ok(()),
        }
    }
}

macro_rules! matrix_kernels {
    ($($kernel:ident $(as |$value:pat_param| $variant:expr)?;)*) => {$(
        $(impl From<$kernel> for MatrixKernel {
            fn from($value: $kernel) -> Self {
                $variant
            }
        })?

        impl<'x> Kernel<MatrixView<'x>> for $kernel {
            type Basis = MatrixBasis;

            fn bind<'a>(&'a self, x: &'a MatrixView<'x>, weights: Option<&[f64]>, balanced: bool) -> Result<Box<dyn Bound<MatrixBasis> + 'a>> {
                bound::bind((*self).into(), x, weights, balanced)
            }

            fn bind_together<'a>(kernels: &[&Self], x: &'a MatrixView<'x>, bytes: usize, sharers: usize) -> Option<Vec<Box<dyn Bound<MatrixBasis> + 'a>>> {
                bound::bind_together(&Vec::from_iter(kernels.iter().map(|&&kernel| kernel.into())), x, bytes, sharers)
            }

            fn is_same(&self, other: &Self) -> bool {
                self == other
            }
        }
    )*};
}

matrix_kernels! {
    Linear as |_| Self::Linear;
    Polynomial as |kernel| Self::Polynomial(kernel);
    Rbf as |kernel| Self::Rbf(kernel);
    Sigmoid as |kernel| Self::Sigmoid(kernel);
    Precomputed as |_| Self::Precomputed;
    MatrixKernel;
}
