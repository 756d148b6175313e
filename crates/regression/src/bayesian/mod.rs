//! Bayesian linear regression: y = b + βᵀx + noise of precision α, with the prior β ~ N(m, I/λ) and a
//! flat prior on b.
//!
//! The posterior is normal, and its mean is the ridge solution at λ/α. A precision that is not given
//! maximises the evidence, by MacKay's (1992) updates λ ← γ / ‖β − m‖² and α ← (n − γ) / RSS, where γ
//! is the effective number of slopes.

mod axes;
mod model;

use wideberth_estimator::{Slots, parameter};

pub use model::BayesianModel;

use crate::design::{Design, Target, check_direct};
use crate::ols::{Basis, Gaussian};
use crate::ridge::{REACH, RowSpectrum, Spectrum};
use crate::{Context, Error, Fit, FitReport, MatrixView, Numeric, Result, Stop, Weighting};
use axes::Axes;

/// Twice the shape, and twice the rate in the data's own units, of a vague gamma prior on each
/// precision. It keeps them finite on exact or irrelevant data.
const VAGUE: f64 = 2e-6;
const METHOD: &str = "Bayesian regression";

/// Bayesian linear regression.
///
/// The model is y = b + βᵀx + noise of precision α, with the prior β ~ N(m, I/λ).
///
/// ```
/// use wideberth_regression::{BayesianRegression, Fit, Predict};
///
/// let (x, y) = ([[0.0], [1.0], [2.0], [3.0]], [1.0, 3.0, 5.0, 7.0]);
/// let model = BayesianRegression::new().noise_precision(1.0).prior_precision(5.0).fit(&x, &y)?;
/// assert!((model.predict_one(&[2.5])? - 5.0).abs() < 1e-12);
/// let variances = model.predictive_variances(&[[1.5], [9.0]])?;
/// assert!(variances[0] < variances[1]);
/// # Ok::<(), wideberth_regression::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct BayesianRegression {
    prior_mean: Option<Vec<f64>>,
    prior_precision: Option<f64>,
    noise_precision: Option<f64>,
    fit_intercept: bool,
    max_iter: usize,
    tol: f64,
}

default_is_new!(BayesianRegression);

impl BayesianRegression {
    /// Chooses both precisions by the evidence.
    pub fn new() -> Self {
        Self {
            prior_mean: None,
            prior_precision: None,
            noise_precision: None,
            fit_intercept: true,
            max_iter: 10_000,
            tol: 1e-8,
        }
    }

    setters! {
        /// Sets m, with a value for each column. Default: 0.
        prior_mean: Vec<f64>,
        /// Fixes λ.
        prior_precision: f64,
        /// Fixes α.
        noise_precision: f64,
        /// Sets whether there is an intercept. Default: true.
        fit_intercept: bool,
        /// Sets the most updates of the precisions. Default: 10,000.
        max_iter: usize,
        /// Sets the relative change of λ/α at which the updates stop. Default: 1e-8.
        tol: f64,
    }

    fn validate(&self, columns: usize) -> Result<()> {
        parameter::positive("prior_precision", self.prior_precision.unwrap_or(1.0))?;
        parameter::positive("noise_precision", self.noise_precision.unwrap_or(1.0))?;
        parameter::count("max_iter", self.max_iter)?;
        if let Some(mean) = &self.prior_mean {
            let length = format!("of length {columns}");
            parameter::require(
                "prior_mean",
                format!("of length {}", mean.len()),
                mean.len() == columns,
                &length,
            )?;
            mean.iter()
                .try_for_each(|&value| parameter::finite("prior_mean", value))?;
        }
        parameter::non_negative("tol", self.tol)
    }

    /// λ and α for the scaled target.
    fn precisions(
        &self,
        basis: &Basis,
        by_rows: Option<&RowSpectrum>,
        design: &Design<'_>,
        y: &Target,
        context: &Context,
    ) -> Result<([f64; 2], Option<FitReport>)> {
        let given = [self.prior_precision, self.noise_precision]
            .map(|given| given.map(|p| p / y.scale / y.scale));
        if let [Some(prior), Some(noise)] = given {
            return Ok(([prior, noise], None));
        }
        design.check_not_tiny()?;
        let (total, n) = (design.total_weight, design.observations(Weighting::Auto));
        let noise_unit = design.variance(y).max(f64::EPSILON.powi(2)) * total / n;
        let prior_unit = noise_unit * n / total / design.typical_variance();
        let (mut prior, mut noise) = (
            given[0].unwrap_or(prior_unit.recip()),
            given[1].unwrap_or(noise_unit.recip()),
        );
        let (mut iterations, constant) = (0, f64::from(design.intercept));
        // Where the fit can pass through every row, the evidence would grow without bound as the
        // noise vanishes, unless the intercept's degree of freedom is counted.
        let freedom = if design.width() as f64 >= n {
            n - constant
        } else {
            n
        };
        loop {
            let anchor = prior / noise / total;
            let spectrum = match by_rows {
                Some(by_rows) => by_rows.at(anchor),
                None => Spectrum::new(basis, design, y, anchor, context)?,
            };
            let mut ratio = 1.0;
            while (REACH.recip()..REACH).contains(&ratio) {
                let [mse, penalty, parameters] = spectrum.measures(ratio);
                let (rss, length, gamma) = (
                    total * mse,
                    penalty / anchor,
                    (parameters - constant).max(0.0),
                );
                prior = given[0].unwrap_or((gamma + VAGUE) / (length + VAGUE * prior_unit));
                noise = given[1]
                    .unwrap_or(((freedom - gamma).max(0.0) + VAGUE) / (rss + VAGUE * noise_unit));
                let before = std::mem::replace(&mut ratio, prior / noise / total / anchor);
                iterations += 1;
                let gap = (ratio / before).ln().abs();
                if gap < self.tol || iterations >= self.max_iter as u64 {
                    let stop = if gap < self.tol {
                        Stop::Converged
                    } else {
                        Stop::IterationLimit
                    };
                    let objective = y.unscale_squares(rss + prior / noise * length);
                    return Ok((
                        [prior, noise],
                        Some(FitReport {
                            stop,
                            iterations,
                            objective,
                            gap,
                        }),
                    ));
                }
            }
            if !ratio.is_normal() {
                return Err(out_of_range());
            }
        }
    }
}

fn out_of_range() -> Error {
    Error::Data("a precision overflows; scale the columns and the target".into())
}

impl<'a> Fit<MatrixView<'a>, f64> for BayesianRegression {
    type Model = BayesianModel;

    fn fit_with(&self, data: &Numeric<'_, 'a>, context: &Context) -> Result<BayesianModel> {
        self.validate(data.x().columns())?;
        // A column without data still has its prior, so every column gets a slot.
        check_direct(data.x().columns(), METHOD)?;
        let design = Design::with_slots(
            data,
            self.fit_intercept,
            |x| Slots::all(x.columns()),
            context,
        )?;
        let mut y = design.target(data)?;
        // The prior's mean is taken out of the target, and put back into the posterior.
        if let Some(mean) = &self.prior_mean {
            let expected = design
                .hyperplanes([(mean.clone(), 0.0)])?
                .decision_values(data.x())?;
            y = design.target(
                &data.with_targets(
                    data.y()
                        .iter()
                        .zip(&*expected.as_flat())
                        .map(|(y, e)| y - e)
                        .collect(),
                )?,
            )?;
        }
        let mut basis = Basis::new(&design, 1, METHOD)?;
        let is_given = self.prior_precision.and(self.noise_precision).is_some();
        let by_rows = (!is_given && RowSpectrum::suits(&design))
            .then(|| RowSpectrum::new(&design, &y, context))
            .transpose()?;
        let ([prior, noise], report) =
            self.precisions(&basis, by_rows.as_ref(), &design, &y, context)?;
        let (axes, mut solution) = if let Some(spectrum) = &by_rows {
            let (axes, solution) = Axes::new(spectrum, &mut basis, &design, &y, [prior, noise]);
            (Some(axes), solution)
        } else {
            let penalties = design.penalties(prior / noise / design.total_weight, 2);
            (
                None,
                basis.solve(&design, &y, &penalties, 1e-15, context)?.into(),
            )
        };
        for (slot, mean) in self.prior_mean.iter().flatten().enumerate() {
            solution.coefficients[0] += (mean * basis.shift[slot] * y.scale).into();
            solution.coefficients[1 + slot] += (mean / basis.scale[slot] * y.scale).into();
        }
        let error = (noise * design.total_weight).sqrt().recip() / y.scale;
        let [prior_precision, noise_precision] = [prior, noise].map(|p| p * y.scale * y.scale);
        let mut posterior = Gaussian::new(basis, solution, &y, error)?;
        if let Some(axes) = &axes {
            axes.add_errors(&mut posterior.standard_errors, &posterior.basis.shift);
        }
        BayesianModel::try_from(model::Parts {
            axes,
            posterior,
            prior_precision,
            noise_precision,
            report,
        })
        .map_err(|_| out_of_range())
    }
}
