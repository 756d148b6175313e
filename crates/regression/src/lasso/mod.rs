//! The lasso and the elastic net: with ρ = `l1_ratio`, minimises
//!
//! Σ wᵢ(yᵢ − b − βᵀxᵢ)² / (2·Σ wᵢ) + αρ‖β‖₁ + ½·α(1 − ρ)‖β‖².
//!
//! Coordinate descent runs on a growing working set until the duality gap, which bounds the distance
//! from the least objective, is at most `tol` times the target's variance.

mod solver;
mod squares;

use wideberth_estimator::{Fold, Trial, parameter};

use crate::alpha::{Alpha, check_l1_ratio, cross_validate, geometric};
use crate::design::{Design, Target};
use crate::{Context, Fit, LinearModel, MatrixView, Numeric, Result, Validation};
use solver::Solver;

const USUAL_EPS: f64 = 1e-3;

/// The elastic net.
///
/// With ρ = `l1_ratio`, it minimises ½·MSE + αρ‖β‖₁ + ½α(1 − ρ)‖β‖².
///
/// ```
/// use wideberth_regression::{ElasticNet, Fit, Predict};
///
/// let model = ElasticNet::new().alpha(1.0).fit(&[[-1.0], [1.0]], &[-2.0, 2.0])?;
/// assert!((model.predict_one(&[1.0])? - 1.0).abs() < 1e-9);
/// # Ok::<(), wideberth_regression::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct ElasticNet {
    alpha: Alpha,
    l1_ratio: f64,
    fit_intercept: bool,
    tol: f64,
    max_iter: usize,
    n_alphas: usize,
    eps: Option<f64>,
    folds: usize,
    seed: u64,
}

/// The lasso: an [`ElasticNet`] whose `l1_ratio` is 1.
///
/// ```
/// use wideberth_regression::{Fit, Lasso};
///
/// let x = [[-1.0, 1.0], [-1.0, -1.0], [1.0, 1.0], [1.0, -1.0]];
/// let model = Lasso::new().alpha(0.5).fit(&x, &[-1.75, -2.25, 2.25, 1.75])?;
/// assert_eq!(model.coefficients(), [1.5, 0.0]);
/// # Ok::<(), wideberth_regression::Error>(())
/// ```
#[derive(Debug)]
pub enum Lasso {}

impl Lasso {
    /// The lasso with α = 1.
    #[expect(
        clippy::new_ret_no_self,
        reason = "the lasso is only a setting of the elastic net"
    )]
    pub fn new() -> ElasticNet {
        ElasticNet::new().l1_ratio(1.0)
    }

    /// The lasso with α chosen as by [`ElasticNet::cross_validated`].
    pub fn cross_validated() -> ElasticNet {
        ElasticNet::cross_validated().l1_ratio(1.0)
    }
}

default_is_new!(ElasticNet);

impl ElasticNet {
    /// The elastic net with α = 1.
    pub fn new() -> Self {
        Self {
            alpha: Alpha::Given(1.0),
            l1_ratio: 0.5,
            fit_intercept: true,
            tol: 1e-6,
            max_iter: 100_000,
            n_alphas: 100,
            eps: None,
            folds: 5,
            seed: 0,
        }
    }

    /// Chooses the α of the [`path`](Self::path) with the least cross-validated squared error.
    pub fn cross_validated() -> Self {
        Self {
            alpha: Alpha::Chosen(None),
            ..Self::new()
        }
    }

    /// Sets α.
    pub fn alpha(self, alpha: f64) -> Self {
        Self {
            alpha: Alpha::Given(alpha),
            ..self
        }
    }

    /// Makes `alphas` the path, and chooses among them by cross-validation.
    pub fn alphas(self, alphas: impl Into<Vec<f64>>) -> Self {
        Self {
            alpha: Alpha::Chosen(Some(alphas.into())),
            ..self
        }
    }

    setters! {
        /// Sets ρ, from 0 for ridge regression to 1 for the lasso. Default: 0.5.
        l1_ratio: f64,
        /// Sets whether there is an intercept. Default: true.
        fit_intercept: bool,
        /// Sets the duality gap at which to stop, as a share of the target's variance. Default: 1e-6.
        tol: f64,
        /// Sets the most sweeps of the working set for each α. Default: 100,000.
        max_iter: usize,
        /// Sets the number of values of α in the path. Default: 100.
        n_alphas: usize,
        /// Sets the ratio of the path's last α to its first. Default: 0.001, or less if the penalty
        /// would still hold back a column there that matters but is in small units.
        eps: f64,
        /// Sets the number of folds. Default: 5.
        folds: usize,
        /// Sets the seed of the folds.
        seed: u64,
    }

    /// The model at each α, from the least at which every slope is 0 downwards, or at each of
    /// [`alphas`](Self::alphas). Each fit starts from the one before.
    pub fn path(&self, data: &Numeric<'_, '_>, context: &Context) -> Result<Vec<LinearModel>> {
        let alphas = self
            .validate()?
            .filter(|_| matches!(self.alpha, Alpha::Chosen(_)));
        Ok(self.path_at(alphas.as_deref(), data, context)?.0)
    }

    fn validate(&self) -> Result<Option<Vec<f64>>> {
        check_l1_ratio(self.l1_ratio)?;
        parameter::non_negative("tol", self.tol)?;
        parameter::count("max_iter", self.max_iter)?;
        parameter::require(
            "n_alphas",
            self.n_alphas,
            (1..=100_000).contains(&self.n_alphas),
            "from 1 to 100,000",
        )?;
        parameter::fraction("eps", self.eps.unwrap_or(USUAL_EPS))?;
        parameter::require("folds", self.folds, self.folds >= 2, "at least 2")?;
        self.alpha.descending()
    }

    /// The path's values of α. They reach down to where the penalty has become harmless.
    fn grid(&self, solver: &Solver<'_>) -> Vec<f64> {
        let l1_ratio = self.l1_ratio.max(1e-3);
        let first = solver.largest_alpha() / l1_ratio;
        let eps = self.eps.unwrap_or_else(|| {
            let (mut eps, [covariance, deviation]) = (USUAL_EPS, solver.least_telling());
            // The first α follows the column in the largest units, which may dwarf the others.
            let telling = covariance / l1_ratio / first;
            if eps > 0.1 * telling {
                eps = USUAL_EPS * telling;
            }
            // It also grows with the target, but the L2 penalty's effect does not.
            if self.l1_ratio < 1.0 {
                eps = eps.min(0.01 * deviation.powi(2) / (1.0 - self.l1_ratio) / first);
            }
            eps.max(1e-300)
        });
        geometric(first, eps, self.n_alphas)
    }

    fn path_at(
        &self,
        alphas: Option<&[f64]>,
        data: &Numeric<'_, '_>,
        context: &Context,
    ) -> Result<(Vec<LinearModel>, Target)> {
        let design = Design::new(data, self.fit_intercept, context)?;
        if alphas.is_none() {
            design.check_not_tiny()?;
        }
        let y = design.target(data)?;
        let mut solver = Solver::new(
            &design,
            &y,
            alphas.map_or(self.n_alphas, <[f64]>::len),
            self.tol,
        )?;
        let alphas = alphas.map_or_else(|| self.grid(&solver), <[f64]>::to_vec);
        let fit = |(done, &alpha): (usize, &f64)| {
            context.report("path", done as f64 / alphas.len() as f64);
            solver.fit(self, alpha, context)
        };
        Ok((
            alphas.iter().enumerate().map(fit).collect::<Result<_>>()?,
            y,
        ))
    }
}

impl<'a> Fit<MatrixView<'a>, f64> for ElasticNet {
    type Model = LinearModel;

    fn fit_with(&self, data: &Numeric<'_, 'a>, context: &Context) -> Result<LinearModel> {
        let (mut path, y) = self.path_at(self.validate()?.as_deref(), data, context)?;
        let mut curve = Vec::new();
        if let Alpha::Chosen(_) = self.alpha {
            let alphas: Vec<f64> = path.iter().map(LinearModel::alpha).collect();
            let path = |train: &Numeric<'_, '_>, context: &Context| {
                Ok(self.path_at(Some(&alphas), train, context)?.0)
            };
            curve = cross_validate(data, &y, self.folds, self.seed, context, &path)?;
        }
        let (best, validation) = Validation::choose(curve, &y);
        let model = path.swap_remove(best);
        Ok(LinearModel {
            validation,
            ..model
        })
    }

    /// On each fold, the candidates with a given α share one solver, and go from the greatest α down.
    fn fit_candidates(
        candidates: &[Self],
        data: &Numeric<'_, 'a>,
        folds: &[Fold],
        context: &Context,
        visit: &(dyn Fn(Trial<LinearModel>) -> Result<()> + Sync),
    ) -> Result<()> {
        let shared = |(position, candidate): (usize, &Self)| match (
            &candidate.alpha,
            candidate.validate(),
        ) {
            (&Alpha::Given(alpha), Ok(_)) if candidate.fit_intercept => Some((position, alpha)),
            _ => None,
        };
        let order = candidates
            .iter()
            .enumerate()
            .map(shared)
            .collect::<Option<Vec<_>>>();
        let Some(mut order) = order.filter(|order| !order.is_empty()) else {
            return wideberth_estimator::fit_separately(candidates, data, folds, context, visit);
        };
        order.sort_by(|a, b| b.1.total_cmp(&a.1));
        context.run_parts("folds", folds.len(), |fold, context| {
            let prepared = data.select(&folds[fold].train).and_then(|train| {
                let design = Design::new(&train, true, context)?;
                Ok((design.target(&train)?, design))
            });
            let mut solver = prepared
                .as_ref()
                .map_err(Clone::clone)
                .and_then(|(y, design)| Solver::new(design, y, order.len(), candidates[0].tol));
            order.iter().try_for_each(|&(candidate, alpha)| {
                let solver = solver.as_mut().map_err(|error| error.clone());
                let model =
                    solver.and_then(|solver| solver.fit(&candidates[candidate], alpha, context));
                context.check()?;
                visit(Trial {
                    candidate,
                    fold,
                    model,
                })
            })
        })?;
        Ok(())
    }
}
