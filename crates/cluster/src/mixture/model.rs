//! The fitted mixture.

use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    Error, FitReport, IntoSamples, Predict, Result, Samples, Scores, generator, parameter,
};
use wideberth_vectors::{Dense, Matrix, MatrixView, Rows};

use super::{Components, Covariance, density::Density, from_column};
use crate::kmeans::Lottery;
use crate::panels;
use crate::training::check_centres;

/// A fitted [`GaussianMixture`](super::GaussianMixture). It predicts the likeliest component.
///
/// Columns of a sparse row that the training rows lacked are ignored.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Parts", into = "Parts")]
pub struct GaussianMixtureModel {
    parts: Parts,
    density: Density,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Parts {
    components: Components,
    /// 1 if the training columns were numbered from 1, and otherwise 0.
    first_column: usize,
    training_weight: f64,
    report: FitReport,
}

impl From<GaussianMixtureModel> for Parts {
    fn from(model: GaussianMixtureModel) -> Self {
        model.parts
    }
}

impl TryFrom<Parts> for GaussianMixtureModel {
    type Error = Error;

    fn try_from(parts: Parts) -> Result<Self> {
        let Components {
            form,
            weights,
            means,
            covariances,
        } = &parts.components;
        check_centres(&means.clone().into())?;
        Error::check_saved(
            parts.first_column <= 1,
            "columns that are numbered from 0 or 1",
        )?;
        let shape = form.shape(means.len(), means.columns());
        let complete =
            weights.len() == means.len() && shape == [covariances.len(), covariances.columns()];
        Error::check_saved(complete, "a weight and a covariance for each mean")?;
        Error::check_saved(
            (weights.iter().sum::<f64>() - 1.0).abs() < 1e-6,
            "weights that add up to 1",
        )?;
        weights
            .iter()
            .chain([&parts.training_weight])
            .try_for_each(|&weight| parameter::positive("weight", weight))?;
        MatrixView::from(covariances.clone()).check_finite()?;
        Ok(Self {
            density: Density::new(&parts.components)?,
            parts,
        })
    }
}

impl GaussianMixtureModel {
    pub(super) fn new(
        components: Components,
        first_column: usize,
        training_weight: f64,
        report: FitReport,
    ) -> Result<Self> {
        Parts {
            components,
            first_column,
            training_weight,
            report,
        }
        .try_into()
    }

    /// The weight of each component. They add up to 1.
    pub fn weights(&self) -> &[f64] {
        &self.parts.components.weights
    }

    /// The means in the columns of the data: after an empty one, if it was numbered from 1.
    pub fn centres(&self) -> Matrix {
        let rows = self
            .means()
            .rows()
            .map(|mean| [&[0.0][..self.parts.first_column], mean].concat());
        Dense::from_rows(&Vec::from_iter(rows))
            .unwrap_or_else(|_| self.means().clone())
            .into()
    }

    /// The mean of each component, with a value for each feature.
    pub fn means(&self) -> &Dense<'static, f64> {
        &self.parts.components.means
    }

    /// The form of the covariances.
    pub fn form(&self) -> Covariance {
        self.parts.components.form
    }

    /// The rows of the covariance matrix of `component`, whatever the form.
    ///
    /// # Panics
    /// If there is no such component.
    pub fn covariance(&self, component: usize) -> Vec<Vec<f64>> {
        let (columns, values) = (
            self.means()[component].len(),
            &self.parts.components.covariances,
        );
        let entry = |i: usize, j: usize| match self.form() {
            Covariance::Full => values[component][i * columns + j],
            Covariance::Tied => values[0][i * columns + j],
            _ if i != j => 0.0,
            Covariance::Diagonal => values[component][i],
            Covariance::Spherical => values[component][0],
        };
        (0..columns)
            .map(|i| (0..columns).map(|j| entry(i, j)).collect())
            .collect()
    }

    /// How the best start went. Its objective is the training rows' mean log-likelihood.
    pub fn report(&self) -> FitReport {
        self.parts.report
    }

    /// The number of free parameters.
    pub fn parameters(&self) -> usize {
        let (k, columns) = (self.means().len(), self.means().columns());
        let [count, size] = self.form().shape(k, columns);
        let free = match self.form() {
            Covariance::Full | Covariance::Tied => (size + columns) / 2,
            _ => size,
        };
        k - 1 + k * columns + count * free
    }

    /// Akaike's criterion on the training rows. Less is better.
    pub fn aic(&self) -> f64 {
        self.penalised(2.0)
    }

    /// The Bayesian criterion on the training rows, which weights count. Less is better.
    pub fn bic(&self) -> f64 {
        self.penalised(self.parts.training_weight.ln())
    }

    fn penalised(&self, cost: f64) -> f64 {
        cost * self.parameters() as f64 - 2.0 * self.parts.training_weight * self.report().objective
    }

    /// The probability of each component for each row.
    pub fn responsibilities<'a>(&self, x: impl IntoSamples<MatrixView<'a>>) -> Result<Scores> {
        self.evaluate(&x.into_samples()?, false)
    }

    /// The logarithm of the density at each row.
    pub fn log_likelihoods<'a>(&self, x: impl IntoSamples<MatrixView<'a>>) -> Result<Vec<f64>> {
        Ok(self.evaluate(&x.into_samples()?, true)?.into_flat())
    }

    fn evaluate(&self, x: &MatrixView<'_>, density_only: bool) -> Result<Scores> {
        let (k, first) = (self.means().len(), self.parts.first_column);
        x.check_width(first + self.means().columns())?;
        let x = &from_column(x, first)?;
        let sizes = [if density_only { 1 } else { k }, k + self.density.scratch()];
        panels::score(x, self.means().columns(), sizes, |panel, lines| {
            let (lines, scratch) = lines.split_at_mut(k);
            let log_densities = self
                .density
                .responsibilities(&panel.columns, lines, scratch);
            if density_only {
                lines[0] = log_densities;
            }
        })
    }

    /// Draws `rows` points, and returns them with the component of each.
    pub fn sample(&self, rows: usize, seed: u64) -> Result<(Dense<'static, f64>, Vec<usize>)> {
        let (mut random, columns) = (generator(seed), self.means().columns());
        crate::memory::check(
            rows as f64 * (columns + 1) as f64,
            "the sample",
            "draw fewer rows",
        )?;
        let lottery = Lottery::new(self.weights().iter().copied());
        let components: Vec<_> = (0..rows).map(|_| lottery.draw(&mut random).0).collect();
        let point = |&component: &usize| {
            let noise: Vec<f64> = (0..columns)
                .map(|_| random.sample(StandardNormal))
                .collect();
            self.density.colour(component, &noise)
        };
        Ok((
            Dense::new(rows, columns, components.iter().flat_map(point).collect())?,
            components,
        ))
    }
}

impl<'a> Predict<MatrixView<'a>> for GaussianMixtureModel {
    type Output = usize;

    fn predict(&self, x: impl IntoSamples<MatrixView<'a>>) -> Result<Vec<usize>> {
        Ok(panels::greatest(&self.responsibilities(x)?))
    }
}
