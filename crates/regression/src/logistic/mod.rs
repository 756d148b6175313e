//! Logistic regression: with ρ = `l1_ratio`, minimises
//!
//! C·Σ wᵢ·(−ln pᵢ(yᵢ)) + ρ‖β‖₁ + ½·(1 − ρ)‖β‖².
//!
//! Two classes have one function, the log-odds of the second. More have one each, joined by a softmax
//! or fitted one against the rest. Solvers see the objective divided by C·Σ wᵢ.

mod dual;
mod inference;
mod loss;
mod model;
mod newton;
mod problem;
mod proximal;
mod sample;

use std::iter::repeat_n;

use serde::{Deserialize, Serialize};
use wideberth_estimator::{Classifier, FittedPlanes, Label, parameter};
use wideberth_optim::{Lbfgs, Minimum, Sum};

pub use model::{LogisticFunction, LogisticModel};

use crate::alpha::check_l1_ratio;
use crate::design::{Columns, Design, Passes, Plane, Target};
use crate::penalized::{Penalized, standardize};
use crate::{Context, Data, Error, Fit, FitReport, GradientDescent, MatrixView, Result, Stop};
use problem::Problem;

/// The most scores or coefficients that a fit may hold.
const MAX_VALUES: usize = 1 << 28;

/// How more than two classes are fitted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MultiClass {
    /// Together, by a softmax.
    #[default]
    Multinomial,
    /// Each against the rest. The probabilities are divided by their sum.
    OneVsRest,
}

/// What minimises the objective.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Solver {
    /// Newton's method, with steps found by conjugate gradients or, with an L1 penalty, by coordinate
    /// descent. It stops when a step promises less than `tol` times the objective.
    #[default]
    Newton,
    /// L-BFGS, which stops on the gradient and takes no L1 penalty.
    Lbfgs,
    /// Any update rule, with limits of its own. See
    /// [`SgdRegressor::usual_descent`](crate::SgdRegressor::usual_descent).
    Descent(GradientDescent),
}

/// Logistic regression.
///
/// ```
/// use wideberth_regression::{Fit, Logistic, Predict};
///
/// let model = Logistic::new().fit(&[[0.0], [1.0], [4.0], [5.0]], &["low", "low", "high", "high"])?;
/// assert_eq!(model.predict_one(&[3.0])?, "high");
/// # Ok::<(), wideberth_regression::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Logistic {
    c: f64,
    l1_ratio: f64,
    fit_intercept: bool,
    multi_class: MultiClass,
    solver: Solver,
    tol: f64,
    max_iter: usize,
}

default_is_new!(Logistic);

impl Logistic {
    /// Logistic regression with an L2 penalty and C = 1.
    pub fn new() -> Self {
        Self {
            c: 1.0,
            l1_ratio: 0.0,
            fit_intercept: true,
            multi_class: MultiClass::Multinomial,
            solver: Solver::Newton,
            tol: 1e-6,
            max_iter: 1000,
        }
    }

    /// Maximum likelihood, with standard errors: C = ∞.
    pub fn unpenalized() -> Self {
        Self::new().c(f64::INFINITY)
    }

    setters! {
        /// Sets C, the weight of the loss against the penalty. It may be infinite. Default: 1.
        c: f64,
        /// Sets ρ, from 0 for an L2 penalty to 1 for an L1 penalty. Default: 0.
        l1_ratio: f64,
        /// Sets whether there is an intercept. Default: true.
        fit_intercept: bool,
        /// Sets how more than two classes are fitted.
        multi_class: MultiClass,
        /// Sets the solver.
        solver: Solver,
        /// Sets the tolerance of Newton's method or L-BFGS. Default: 1e-6.
        tol: f64,
        /// Sets the most iterations of Newton's method or L-BFGS. Default: 1,000.
        max_iter: usize,
    }

    fn validate(&self) -> Result<()> {
        parameter::require("c", self.c, self.c > 0.0, "positive")?;
        check_l1_ratio(self.l1_ratio)?;
        let is_smooth = self.l1_ratio == 0.0 || self.c.is_infinite();
        parameter::require(
            "l1_ratio",
            self.l1_ratio,
            is_smooth || self.solver != Solver::Lbfgs,
            "0 with L-BFGS",
        )?;
        parameter::non_negative("tol", self.tol)?;
        parameter::count("max_iter", self.max_iter)
    }

    fn fit_codes(
        &self,
        data: &Data<'_, MatrixView<'_>, u32>,
        classes: usize,
        context: &Context,
    ) -> Result<LogisticFunction> {
        let (mut design, codes) = (Design::new(data, self.fit_intercept, context)?, data.y());
        if classes < 2 {
            return Err(Error::Data(
                "logistic regression needs two classes, but the rows have one".into(),
            ));
        }
        if classes.saturating_mul(design.rows().max(design.width())) > MAX_VALUES {
            return Err(Error::Data(format!(
                "{classes} classes are too many for this data; if the target is a quantity, use a regressor"
            )));
        }
        let strength = (self.c * design.total_weight).recip().min(1e300);
        let (l1, l2) = (strength * self.l1_ratio, strength * (1.0 - self.l1_ratio));
        design.centre_amid_rows();
        if self.solver != Solver::Newton {
            let squares = Passes::new(&design, false)?.squares(&design.shares);
            standardize(&mut design, &squares, l2);
        } else if l1 == 0.0 {
            design.keep_sparse_units();
        }
        let outputs = if classes == 2 || self.multi_class == MultiClass::OneVsRest {
            1
        } else {
            classes
        };
        let by_columns = l1 > 0.0
            && self.solver == Solver::Newton
            && !proximal::prefers_hessian(&design, outputs);
        let passes = Passes::new(&design, by_columns || outputs > 1)?;
        let dense = (by_columns && !design.x.is_sparse())
            .then(|| Columns::new(&design, &vec![1.0; design.rows()]))
            .transpose()?;
        let columns = dense
            .as_ref()
            .or(passes.sparse_columns.as_ref())
            .filter(|_| by_columns);
        let (l1, l2) = (&design.penalties(l1, 1), &design.penalties(l2, 2));
        let fit = |codes: &[u32], context: &Context| {
            let problem = Problem {
                passes: &passes,
                codes,
                outputs,
                l1,
                l2,
                is_penalized: strength > 0.0,
            };
            self.solve(&problem, columns, context)
        };
        let solved = if classes == 2 || outputs > 1 {
            fit(codes, context)?
        } else {
            let parts = context.run_parts("classes", classes, |class, context| {
                fit(
                    &codes
                        .iter()
                        .map(|&code| u32::from(code as usize == class))
                        .collect::<Vec<_>>(),
                    context,
                )
            })?;
            parts
                .into_iter()
                .reduce(Solved::merge)
                .ok_or(Error::NoRows)?
        };
        Ok(LogisticFunction {
            fit: FittedPlanes::new(design.hyperplanes(solved.planes)?, classes, solved.report),
            multi_class: self.multi_class,
            standard_errors: solved
                .standard_errors
                .map(|errors| design.hyperplanes(errors))
                .transpose()?,
            history: if self.solver == Solver::Newton {
                Vec::new()
            } else {
                solved.history
            },
        })
    }

    fn solve(
        &self,
        problem: &Problem<'_>,
        columns: Option<&Columns>,
        context: &Context,
    ) -> Result<Solved> {
        let Problem {
            passes,
            outputs,
            l1,
            l2,
            ..
        } = *problem;
        let (design, start) = (passes.design, problem.start());
        let loss = |rows: &[usize], scores: &mut [f64]| problem.loss(rows, scores, &mut []);
        let for_each_output = |row: &[f64]| {
            row.iter()
                .flat_map(|&value| repeat_n(value, outputs))
                .collect()
        };
        let sum = || Penalized {
            passes,
            loss: &loss,
            l1: for_each_output(l1),
            l2: for_each_output(l2),
        };
        let mut minimum = match self.solver {
            Solver::Newton => {
                newton::minimize(problem, columns, start, self.tol, self.max_iter, context)?
            }
            Solver::Descent(descent) => descent.minimize_sum_with(&sum(), &start, context)?,
            Solver::Lbfgs => {
                let (sum, all) = (sum(), Vec::from_iter(0..design.rows()));
                let whole = |c: &[f64], gradient: &mut [f64]| sum.evaluate_batch(&all, c, gradient);
                Lbfgs::new()
                    .tol(self.tol)
                    .max_iter(self.max_iter)
                    .minimize_with(&whole, &start, context)?
            }
        };
        if !problem.is_penalized && self.solver != Solver::Newton {
            // Only Newton's steps tell a slow approach from an optimum that does not exist.
            let probe = newton::minimize(problem, None, problem.start(), 1e-6, 200, context)?;
            if probe.report.stop == Stop::Separation {
                minimum.report.stop = Stop::Separation;
            }
        }
        let Minimum {
            x: mut c,
            report,
            history,
        } = minimum;
        problem.centre(&mut c);
        let has_errors = !problem.is_penalized && report.stop != Stop::Separation;
        let plane =
            |k: usize| design.plane(c[k..].iter().copied().step_by(outputs), Target::UNCHANGED);
        let (slopes, mut intercepts): (Vec<_>, Vec<_>) = (0..outputs).map(plane).unzip();
        problem.centre(&mut intercepts);
        Ok(Solved {
            planes: slopes.into_iter().zip(intercepts).collect(),
            standard_errors: has_errors
                .then(|| inference::standard_errors(problem, &c))
                .flatten(),
            report,
            history,
        })
    }
}

struct Solved {
    planes: Vec<Plane>,
    standard_errors: Option<Vec<Plane>>,
    report: FitReport,
    history: Vec<f64>,
}

impl Solved {
    /// Joins independent fits. A history that has ended stays at its last value.
    fn merge(mut self, other: Self) -> Self {
        let at = |history: &[f64], k: usize| history[k.min(history.len() - 1)];
        let steps = 0..self.history.len().max(other.history.len());
        self.planes.extend(other.planes);
        Self {
            planes: self.planes,
            standard_errors: self
                .standard_errors
                .zip(other.standard_errors)
                .map(|(a, b)| [a, b].concat()),
            report: self.report.merge(other.report),
            history: steps
                .map(|k| at(&self.history, k) + at(&other.history, k))
                .collect(),
        }
    }
}

impl<'a, L: Label> Fit<MatrixView<'a>, L> for Logistic {
    type Model = LogisticModel<L>;

    fn fit_with(
        &self,
        data: &Data<'_, MatrixView<'a>, L>,
        context: &Context,
    ) -> Result<LogisticModel<L>> {
        self.validate()?;
        if data.weights().is_some() {
            // Before rows without weight are dropped, so that an error names the caller's row.
            data.x().check_finite()?;
        }
        Classifier::fit(data, |data, classes| self.fit_codes(data, classes, context))
    }
}
