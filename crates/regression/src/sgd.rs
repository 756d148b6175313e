//! Linear regression by any gradient method. It minimises the [elastic net](crate::ElasticNet)'s
//! objective, by default without a penalty if the rows determine the slopes.
//!
//! Steps are taken on standardised columns and a standardised target, so one learning rate suits data
//! in any units.

use wideberth_estimator::parameter;
use wideberth_optim::Adam;
use wideberth_vectors::products::rescale;

use crate::alpha::check_l1_ratio;
use crate::design::{Design, Passes};
use crate::penalized::{Penalized, standardize};
use crate::{
    Context, Fit, FitReport, GradientDescent, LinearModel, MatrixView, Numeric, Optimizer, Result,
    Schedule,
};

/// Linear regression by gradient descent.
///
/// It minimises the objective of the [`ElasticNet`](crate::ElasticNet).
///
/// ```
/// use wideberth_regression::{Fit, Predict, SgdRegressor};
///
/// let (x, y) = ([[0.0], [1.0], [2.0], [3.0]], [1.0, 3.0, 5.0, 7.0]);
/// let model = SgdRegressor::new().fit(&x, &y)?;
/// assert!((model.predict_one(&[4.0])? - 9.0).abs() < 0.01);
/// # Ok::<(), wideberth_regression::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SgdRegressor {
    descent: GradientDescent,
    alpha: Option<f64>,
    l1_ratio: f64,
    fit_intercept: bool,
}

default_is_new!(SgdRegressor);

impl SgdRegressor {
    /// Least squares by the [usual descent](Self::usual_descent) with Adam.
    pub fn new() -> Self {
        Self {
            descent: Self::usual_descent(Adam::default()),
            alpha: None,
            l1_ratio: 0.0,
            fit_intercept: true,
        }
    }

    /// Settings that suit linear and logistic regression: batches of at least 32, the mean of each
    /// epoch's points, a rate that halves when the loss stalls for 5 epochs, and the tolerance 1e-4.
    /// The rate starts at the rule's default, or at 0.01 if that is more.
    pub fn usual_descent(optimizer: impl Into<Optimizer>) -> GradientDescent {
        let optimizer = optimizer.into();
        GradientDescent::new(optimizer)
            .learning_rate(wideberth_optim::UpdateRule::default_rate(&optimizer).max(0.01))
            .average(true)
            .schedule(Schedule::Adaptive { patience: 5 })
            .tol(1e-4)
    }

    setters! {
        /// Sets the update rule, rate, schedule, batch size, limits and seed.
        descent: GradientDescent,
        /// Sets α. Default: 0, or with more columns than rows, 1e-4 of their total variance.
        alpha: f64,
        /// Sets the share of the penalty that is L1. Its subgradient leaves small slopes, not exact
        /// zeros. Default: 0.
        l1_ratio: f64,
        /// Sets whether there is an intercept. Default: true.
        fit_intercept: bool,
    }
}

impl<'a> Fit<MatrixView<'a>, f64> for SgdRegressor {
    type Model = LinearModel;

    fn fit_with(&self, data: &Numeric<'_, 'a>, context: &Context) -> Result<LinearModel> {
        parameter::non_negative("alpha", self.alpha.unwrap_or(0.0))?;
        check_l1_ratio(self.l1_ratio)?;
        let mut design = Design::new(data, self.fit_intercept, context)?;
        let mut y = design.target(data)?;
        let spread = Some(design.variance(&y).sqrt())
            .filter(|spread| spread.is_normal())
            .unwrap_or(1.0);
        rescale(&mut y.values, spread.recip());
        y.scale /= spread;
        design.check_not_tiny()?;
        let squares = Passes::new(&design, false)?.squares(&design.shares);
        // Of the many exact fits, descent on standardised columns finds one that predicts badly.
        let variances = squares[1..]
            .iter()
            .zip(&design.scale)
            .map(|(square, scale)| square / scale / scale);
        let weak = || (1e-4 * variances.sum::<f64>()).min(f64::MAX);
        let alpha = self
            .alpha
            .or_else(|| (design.width() > design.rows()).then(weak))
            .unwrap_or(0.0);
        let l2 = alpha * (1.0 - self.l1_ratio);
        standardize(&mut design, &squares, l2);
        let objective = Penalized {
            passes: &Passes::new(&design, false)?,
            loss: &|rows, scores| {
                let loss = |(&row, score): (&usize, &mut f64)| {
                    let residual = *score - y.values[row];
                    *score = design.shares[row] * residual;
                    0.5 * *score * residual
                };
                rows.iter().zip(scores).map(loss).sum()
            },
            l1: design.penalties(alpha * self.l1_ratio * y.scale, 1),
            l2: design.penalties(l2, 2),
        };
        let minimum =
            self.descent
                .minimize_sum_with(&objective, &vec![0.0; design.width()], context)?;
        let report = FitReport {
            objective: y.unscale_squares(minimum.report.objective),
            ..minimum.report
        };
        Ok(LinearModel {
            history: minimum
                .history
                .iter()
                .map(|&loss| y.unscale_squares(loss))
                .collect(),
            ..LinearModel::new(&design, &y, minimum.x, [alpha, self.l1_ratio], Some(report))?
        })
    }
}
