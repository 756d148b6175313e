//! The fitted model that the penalised and gradient methods share.

use serde::{Deserialize, Serialize};

use crate::design::{Design, Target};
use crate::{Error, FitReport, Hyperplanes, Result, Validation};

/// A fitted [`Ridge`](crate::Ridge), [`ElasticNet`](crate::ElasticNet) or
/// [`SgdRegressor`](crate::SgdRegressor).
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LinearModel {
    #[serde(deserialize_with = "one_plane")]
    pub(crate) plane: Hyperplanes,
    pub(crate) alpha: f64,
    pub(crate) l1_ratio: f64,
    pub(crate) report: Option<FitReport>,
    pub(crate) validation: Vec<Validation>,
    pub(crate) history: Vec<f64>,
}

fn one_plane<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Hyperplanes, D::Error> {
    let planes = Hyperplanes::deserialize(deserializer)?;
    Error::check_saved(planes.intercepts().len() == 1, "exactly one plane")
        .map_err(serde::de::Error::custom)?;
    Ok(planes)
}

impl LinearModel {
    /// The model with the coefficients `c` of z.
    pub(crate) fn new(
        design: &Design<'_>,
        y: &Target,
        c: impl IntoIterator<Item = f64>,
        [alpha, l1_ratio]: [f64; 2],
        report: Option<FitReport>,
    ) -> Result<Self> {
        let plane = design.hyperplanes([design.plane(c, y)])?;
        Ok(Self {
            plane,
            alpha,
            l1_ratio,
            report,
            validation: Vec::new(),
            history: Vec::new(),
        })
    }

    /// The fitted function, which keeps no numbers for the empty columns of a vast sparse matrix.
    pub fn plane(&self) -> &Hyperplanes {
        &self.plane
    }

    /// The coefficient of each column.
    pub fn coefficients(&self) -> Vec<f64> {
        self.plane.columns().spread(&self.plane.coefficients()[0])
    }

    /// The intercept.
    pub fn intercept(&self) -> f64 {
        self.plane.intercepts()[0]
    }

    /// The strength of the penalty, as given or chosen.
    pub fn alpha(&self) -> f64 {
        self.alpha
    }

    /// The share of the penalty that is L1.
    pub fn l1_ratio(&self) -> f64 {
        self.l1_ratio
    }

    /// How the fit went, unless it was solved directly.
    pub fn report(&self) -> Option<FitReport> {
        self.report
    }

    /// If α was chosen, how each candidate did, from the greatest α down.
    pub fn validation(&self) -> &[Validation] {
        &self.validation
    }

    /// For a gradient method, the objective at the start and after each epoch.
    pub fn history(&self) -> &[f64] {
        &self.history
    }
}

regressor!(LinearModel, |model, x| Ok(model
    .plane
    .decision_values(x)?
    .into_flat()));
