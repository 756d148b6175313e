//! The fitted regressor.

use serde::{Deserialize, Serialize};
use wideberth_estimator::{IntoSamples, Predict, R2, Result, Samples, Score, parameter};

use crate::kernel::{Evaluate, MatrixBasis};
use crate::{Coefficients, Head, SvmModel};

/// A fitted [`Svr`](crate::Svr) or [`NuSvr`](crate::NuSvr). It predicts its decision value.
pub type SvrModel<B = MatrixBasis> = SvmModel<Noise, B>;

/// The head of an [`SvrModel`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Noise {
    /// With probabilities, the σ of the density exp(−|z| / σ) / 2σ of a prediction's error z.
    pub laplace_scale: Option<f64>,
}

impl Head for Noise {
    fn check(&self, coefficients: &Coefficients) -> Result<()> {
        coefficients.check_single()?;
        self.laplace_scale.map_or(Ok(()), |scale| {
            parameter::non_negative("laplace_scale", scale)
        })
    }
}

impl<S: Samples, B: Evaluate<S>> Predict<S> for SvrModel<B> {
    type Output = f64;

    fn predict(&self, x: impl IntoSamples<S>) -> Result<Vec<f64>> {
        self.map_decisions(&x.into_samples()?, |values| values[0])
    }
}

impl<B> Score for SvrModel<B> {
    type Scorer = R2;
}
