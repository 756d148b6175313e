//! Ordinary and polynomial least squares: minimises Σ wᵢ(yᵢ − b − βᵀxᵢ)².
//!
//! Where many β do equally well, it returns the shortest and names the aliased columns.

mod basis;
mod gaussian;
mod interpolation;
mod line;
mod summary;

use serde::{Deserialize, Serialize};
use wideberth_estimator::{IntoSamples, Slots, parameter};

pub(crate) use basis::{Basis, polynomial_terms};
pub(crate) use gaussian::{Estimates, Gaussian};
pub use line::Line;
pub(crate) use summary::f_test;
pub use summary::{Estimate, OlsSummary};

use crate::design::{Design, Target};
use crate::{Context, Fit, Interval, MatrixView, Numeric, Result, Weighting, all_finite};

/// Least squares on the columns or, with a [`degree`](Self::degree), on their products.
///
/// It minimises Σ wᵢ(yᵢ − b − βᵀxᵢ)².
///
/// ```
/// use wideberth_regression::{Fit, Ols, Predict};
///
/// let model = Ols::new().degree(2).fit(&[[0.0], [1.0], [2.0], [3.0]], &[0.0, 1.0, 4.0, 9.0])?;
/// assert!((model.predict_one(&[5.0])? - 25.0).abs() < 1e-12);
/// # Ok::<(), wideberth_regression::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ols {
    degree: usize,
    fit_intercept: bool,
    weighting: Weighting,
}

default_is_new!(Ols);

impl Ols {
    /// Linear regression with an intercept.
    pub fn new() -> Self {
        Self {
            degree: 1,
            fit_intercept: true,
            weighting: Weighting::Auto,
        }
    }

    setters! {
        /// Fits every product of up to this many columns, ordered a, b, a², ab, b², … Default: 1.
        degree: usize,
        /// Sets whether there is an intercept. Default: true.
        fit_intercept: bool,
        /// Sets what sample weights mean.
        weighting: Weighting,
    }
}

impl<'a> Fit<MatrixView<'a>, f64> for Ols {
    type Model = OlsModel;

    fn fit_with(&self, data: &Numeric<'_, 'a>, context: &Context) -> Result<OlsModel> {
        let in_range = (1..=basis::MAX_DEGREE).contains(&self.degree);
        parameter::require(
            "degree",
            self.degree,
            in_range,
            &format!("from 1 to {}", basis::MAX_DEGREE),
        )?;
        let design = Design::with_slots(data, self.fit_intercept, Slots::in_use, context)?;

        OlsModel::fit(
            &design,
            &design.target(data)?,
            self.degree,
            self.weighting,
            context,
        )
    }
}

fn shortest_solution(
    basis: &Basis,
    design: &Design<'_>,
    y: &Target,
    context: &Context,
) -> Result<Estimates> {
    let mut solution = basis.solve(design, y, &[], basis.tolerance(design), context)?;
    let mut units = vec![1.0; basis.len()];
    units[0] = f64::from(!basis.intercept);
    if basis.degree == 1 {
        units[1..].copy_from_slice(&basis.scale);
    }
    solution.shorten(&units, context)?;
    Ok(solution.into())
}

/// A fitted [`Ols`].
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct OlsModel(Parts);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Parts {
    function: Gaussian,
    /// Positions among the terms, where the constant is 0.
    aliased: Vec<usize>,
    weighting: Weighting,
    observations: f64,
    total_weight: f64,
    /// The mean logarithm of the observations' precisions.
    log_precision: f64,
    /// The root of the weighted mean squared residual.
    rmse: f64,
    /// The same for the intercept alone or, without one, for the prediction 0.
    null_rmse: f64,
}

impl Parts {
    fn is_sound(&self) -> bool {
        let sizes = [
            self.observations,
            self.total_weight,
            self.rmse,
            self.null_rmse,
        ];
        self.function.is_sound()
            && self
                .aliased
                .iter()
                .all(|term| (1..self.function.mean.len()).contains(term))
            && sizes.iter().all(|&size| size >= 0.0)
            && all_finite(&sizes)
            && self.log_precision.is_finite()
    }
}

loads_if_sound!(OlsModel(Parts), "least-squares model");
regressor!(OlsModel, |model, x| model.0.function.predict(x));

impl OlsModel {
    pub(crate) fn fit(
        design: &Design<'_>,
        y: &Target,
        degree: usize,
        weighting: Weighting,
        context: &Context,
    ) -> Result<Self> {
        let basis = Basis::new(design, degree, "least squares")?;
        let solution = match interpolation::solve(&basis, design, y, context)? {
            Some(solution) => solution,
            None => shortest_solution(&basis, design, y, context)?,
        };
        let weighting = design.resolve(weighting);
        let observations = design.observations(weighting);
        let freedom = observations - (basis.len() - solution.aliased.len()) as f64;
        let rmse = solution.objective.sqrt() / y.scale;
        let error = if freedom > 0.0 {
            rmse / freedom.sqrt()
        } else {
            0.0
        };
        let log_precision = match weighting {
            Weighting::Precisions => {
                design.weights.iter().flatten().map(|w| w.ln()).sum::<f64>() / observations
            }
            _ => 0.0,
        };
        Ok(Self(Parts {
            aliased: solution
                .aliased
                .iter()
                .copied()
                .filter(|&term| term > 0)
                .collect(),
            function: Gaussian::new(basis, solution, y, error)?,
            weighting,
            observations,
            total_weight: design.total_weight,
            log_precision,
            rmse,
            null_rmse: design.variance(y).sqrt() / y.scale,
        }))
    }

    /// The columns that the terms are made of: all, except a sparse matrix's empty ones.
    pub fn columns(&self) -> &Slots {
        &self.0.function.basis.columns
    }

    /// The highest degree of a term.
    pub fn degree(&self) -> usize {
        self.0.function.basis.degree
    }

    /// Whether an intercept was fitted.
    pub fn has_intercept(&self) -> bool {
        self.0.function.basis.intercept
    }

    /// The intercept, or 0 if none was fitted.
    pub fn intercept(&self) -> f64 {
        self.0.function.coefficients[0]
    }

    /// The coefficient of each column or, in a polynomial, of each product.
    pub fn coefficients(&self) -> Vec<f64> {
        self.0
            .function
            .without_constant(&self.0.function.coefficients)
    }

    /// The standard error of each of the coefficients, unless no degrees of freedom are left.
    pub fn standard_errors(&self) -> Option<Vec<f64>> {
        let function = &self.0.function;
        (self.residual_freedom() > 0.0)
            .then(|| function.without_constant(&function.standard_errors))
    }

    /// The number of independent terms, counting the intercept.
    pub fn rank(&self) -> usize {
        self.0.function.root.len() / self.0.function.mean.len()
    }

    /// The positions among the coefficients of terms that are combinations of earlier ones.
    pub fn aliased(&self) -> Vec<usize> {
        let basis = &self.0.function.basis;
        let position = |slot| {
            if basis.degree == 1 {
                basis.columns.column(slot)
            } else {
                slot
            }
        };
        self.0
            .aliased
            .iter()
            .map(|term| position(term - 1))
            .collect()
    }

    /// The number of observations less the rank.
    pub fn residual_freedom(&self) -> f64 {
        (self.0.observations - self.rank() as f64).max(0.0)
    }

    /// The weighted mean of the squared residuals.
    pub fn mse(&self) -> f64 {
        self.0.rmse.powi(2)
    }

    /// The estimate of the noise's standard deviation at weight 1, unless no degrees of freedom are
    /// left.
    pub fn residual_standard_error(&self) -> Option<f64> {
        let freedom = self.residual_freedom();
        (freedom > 0.0).then(|| self.0.rmse * (self.0.total_weight / freedom).sqrt())
    }

    /// R² on the training rows. Without an intercept it compares with the prediction 0, as R does.
    pub fn r2(&self) -> f64 {
        let unexplained = if self.0.null_rmse > 0.0 {
            self.0.rmse / self.0.null_rmse
        } else {
            0.0
        };
        (1.0 - unexplained.powi(2)).max(0.0)
    }

    /// For each row, the interval that covers the true mean with probability `level`.
    pub fn confidence_intervals<'a>(
        &self,
        x: impl IntoSamples<MatrixView<'a>>,
        level: f64,
    ) -> Result<Vec<Interval>> {
        self.intervals(&x.into_samples()?, level, 0.0)
    }

    /// For each row, the interval that covers a new observation of weight 1 with probability `level`.
    pub fn prediction_intervals<'a>(
        &self,
        x: impl IntoSamples<MatrixView<'a>>,
        level: f64,
    ) -> Result<Vec<Interval>> {
        self.intervals(
            &x.into_samples()?,
            level,
            self.residual_standard_error().unwrap_or(0.0),
        )
    }

    fn intervals(&self, x: &MatrixView<'_>, level: f64, noise: f64) -> Result<Vec<Interval>> {
        Interval::from_pairs(
            &self.0.function.with_errors(x, &|_| noise)?,
            level,
            self.residual_freedom(),
        )
    }
}
