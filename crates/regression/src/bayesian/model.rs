//! The posterior of a Bayesian regression.

use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};
use wideberth_estimator::{IntoSamples, generator};
use wideberth_vectors::products::{Factor, add_scaled, product};

use super::axes::Axes;
use crate::ols::Gaussian;
use crate::{Dense, FitReport, Interval, MatrixView, Result};

/// A fitted [`BayesianRegression`](crate::BayesianRegression). It predicts the posterior mean.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct BayesianModel(Parts);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Parts {
    pub posterior: Gaussian,
    pub prior_precision: f64,
    pub noise_precision: f64,
    pub report: Option<FitReport>,
    /// If present, the slopes' covariance, which `posterior` then leaves out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub axes: Option<Axes>,
}

impl Parts {
    fn is_sound(&self) -> bool {
        let precisions = [self.prior_precision, self.noise_precision];
        self.posterior.is_sound()
            && self.posterior.basis.degree == 1
            && self.posterior.basis.columns.is_all()
            && self
                .axes
                .iter()
                .all(|axes| axes.is_sound(self.posterior.basis.columns.len()))
            && precisions
                .iter()
                .all(|&precision| precision > 0.0 && precision.is_finite())
    }
}

loads_if_sound!(BayesianModel(Parts), "Bayesian model");
regressor!(BayesianModel, |model, x| model.0.posterior.predict(x));

impl BayesianModel {
    /// The posterior mean of the intercept.
    pub fn intercept(&self) -> f64 {
        self.0.posterior.coefficients[0]
    }

    /// The posterior mean of each column's coefficient.
    pub fn coefficients(&self) -> &[f64] {
        &self.0.posterior.coefficients[1..]
    }

    /// The posterior standard deviation of each column's coefficient.
    pub fn standard_errors(&self) -> &[f64] {
        &self.0.posterior.standard_errors[1..]
    }

    /// λ, as given or chosen.
    pub fn prior_precision(&self) -> f64 {
        self.0.prior_precision
    }

    /// α, as given or chosen.
    pub fn noise_precision(&self) -> f64 {
        self.0.noise_precision
    }

    /// How the choice of the precisions went, if there was one. Its objective is that of the ridge
    /// regression at λ/α.
    pub fn report(&self) -> Option<FitReport> {
        self.0.report
    }

    /// The posterior covariance of the intercept, which comes first, and the coefficients.
    pub fn covariance(&self) -> Result<Dense<'static, f64>> {
        let (root, size) = (self.root(), self.0.posterior.mean.len());
        let root = Factor::new(root.len() / size, size, &root);
        Ok(Dense::new(size, size, product(root.t(), root))?)
    }

    /// `count` draws from the posterior, each the intercept and then the coefficients.
    pub fn sample(&self, count: usize, seed: u64) -> Vec<Vec<f64>> {
        let (root, mut random) = (self.root(), generator(seed));
        let draw = |_| {
            let mut draw = self.0.posterior.coefficients.clone();
            for row in root.chunks(draw.len()) {
                add_scaled(&mut draw, random.sample(StandardNormal), row);
            }
            draw
        };
        (0..count).map(draw).collect()
    }

    /// For each row, the variance of a new observation: that of the function plus 1/α.
    pub fn predictive_variances<'a>(
        &self,
        x: impl IntoSamples<MatrixView<'a>>,
    ) -> Result<Vec<f64>> {
        Ok(self
            .predictive(&x.into_samples()?)?
            .chunks(2)
            .map(|pair| pair[1] * pair[1])
            .collect())
    }

    /// For each row, the interval that holds a new observation with probability `level`.
    pub fn prediction_intervals<'a>(
        &self,
        x: impl IntoSamples<MatrixView<'a>>,
        level: f64,
    ) -> Result<Vec<Interval>> {
        Interval::from_pairs(&self.predictive(&x.into_samples()?)?, level, f64::INFINITY)
    }

    fn predictive(&self, x: &MatrixView<'_>) -> Result<Vec<f64>> {
        let noise = self.0.noise_precision.sqrt().recip();
        self.0.posterior.with_errors(x, &|z| match &self.0.axes {
            Some(axes) => noise.hypot(axes.deviation(&z[1..])),
            None => noise,
        })
    }

    /// The rows of a root of the [`covariance`](Self::covariance).
    fn root(&self) -> Vec<f64> {
        let mut root = self.0.posterior.plain_root();
        if let Some(axes) = &self.0.axes {
            axes.extend_root(&mut root, &self.0.posterior.basis.shift);
        }
        root
    }
}
