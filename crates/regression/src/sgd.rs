//! Linear regression by any gradient method. It minimises the [elastic net](crate::ElasticNet)'s
//! objective, by default without a penalty.
//!
//! Steps are taken on standardised columns and a standardised target, so one learning rate suits data
//! in any units.

use wideberth_estimator::parameter;
use wideberth_optim::{Adam, Sum};
use wideberth_vectors::products::rescale;

use crate::design::{Design, Passes};
use crate::lasso::check_l1_ratio;
use crate::{
    Context, Fit, FitReport, GradientDescent, LinearModel, MatrixView, Numeric, Optimizer, Result,
    Schedule,
};

/// Linear regression by gradient descent.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SgdRegressor {
    descent: GradientDescent,
    alpha: f64,
    l1_ratio: f64,
    fit_intercept: bool,
}

default_is_new!(SgdRegressor);

impl SgdRegressor {
    /// Least squares by the [usual descent](Self::usual_descent) with Adam.
    pub fn new() -> Self {
        Self {
            descent: Self::usual_descent(Adam::default()),
            alpha: 0.0,
            l1_ratio: 0.0,
            fit_intercept: true,
        }
    }

    /// Settings that suit linear and logistic regression: batches of 32, a rate that halves when the
    /// loss stalls for 5 epochs, and the tolerance 1e-4. The rate starts at the rule's default, or at
    /// 0.01 if that is more.
    pub fn usual_descent(optimizer: impl Into<Optimizer>) -> GradientDescent {
        let optimizer = optimizer.into();
        GradientDescent::new(optimizer)
            .learning_rate(wideberth_optim::UpdateRule::default_rate(&optimizer).max(0.01))
            .batch_size(32)
            .schedule(Schedule::Adaptive { patience: 5 })
            .tol(1e-4)
    }

    setters! {
        /// Sets the update rule, rate, schedule, batch size, limits and seed.
        descent: GradientDescent,
        /// Sets α. Default: 0.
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
        parameter::non_negative("alpha", self.alpha)?;
        check_l1_ratio(self.l1_ratio)?;
        let mut design = Design::new(data, self.fit_intercept, context)?;
        let mut y = design.target(data)?;
        let spread = Some(design.variance(&y).sqrt())
            .filter(|spread| spread.is_normal())
            .unwrap_or(1.0);
        rescale(&mut y.values, spread.recip());
        y.scale /= spread;
        let l2 = self.alpha * (1.0 - self.l1_ratio);
        standardize(&mut design, l2)?;
        let objective = Penalized {
            passes: &Passes::new(&design)?,
            loss: &|row, score| {
                score[0] -= y.values[row];
                0.5 * score[0] * score[0]
            },
            l1: &design.penalties(self.alpha * self.l1_ratio * y.scale, 1),
            l2: &design.penalties(l2, 2),
        };
        let minimum = self
            .descent
            .minimize_sum(&objective, &vec![0.0; design.width()], context)?;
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
            ..LinearModel::new(
                &design,
                &y,
                minimum.x,
                [self.alpha, self.l1_ratio],
                Some(report),
            )?
        })
    }
}

/// Rescales each column so that its mean square and its share of the penalty `l2` add up to 1. A rare
/// column, whose few values would become huge, stops short of that.
pub(crate) fn standardize(design: &mut Design<'_>, l2: f64) -> Result<()> {
    const LEAST_SQUARES: f64 = 0.01;
    let squares = Passes::new(design)?.squares(&design.shares);
    for (scale, squares) in design.scale.iter_mut().zip(&squares[1..]) {
        *scale /= squares.max(LEAST_SQUARES).sqrt().hypot(l2.sqrt() * *scale);
    }
    Ok(())
}

/// The weighted mean loss of a linear model, plus its penalty.
pub(crate) struct Penalized<'a> {
    pub passes: &'a Passes<'a>,
    /// Returns a row's loss, and replaces its scores by the loss's derivatives.
    pub loss: &'a (dyn Fn(usize, &mut [f64]) -> f64 + Sync),
    pub l1: &'a [f64],
    pub l2: &'a [f64],
}

impl Sum for Penalized<'_> {
    fn terms(&self) -> usize {
        self.passes.design.rows()
    }

    fn evaluate_batch(&self, batch: &[usize], c: &[f64], gradient: &mut [f64]) -> f64 {
        let inflation = self.terms() as f64 / batch.len() as f64;
        let mut value = self.passes.over_batch(batch, c, gradient, &|row, scores| {
            let (weight, loss) = (
                inflation * self.passes.design.shares[row],
                (self.loss)(row, scores),
            );
            scores.iter_mut().for_each(|slope| *slope *= weight);
            weight * loss
        });
        let outputs = c.len() / self.l1.len();
        let rows = c.chunks(outputs).zip(gradient.chunks_mut(outputs));
        for ((c, gradient), (l1, l2)) in rows.zip(self.l1.iter().zip(self.l2)) {
            for (&c, slope) in c.iter().zip(gradient) {
                value += c.abs() * (l1 + 0.5 * l2 * c.abs());
                *slope += l2 * c
                    + if c == 0.0 {
                        (-*slope).max(-l1).min(*l1)
                    } else {
                        l1.copysign(c)
                    };
            }
        }
        value
    }
}
