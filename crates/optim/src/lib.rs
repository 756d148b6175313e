//! Minimising a differentiable function.
//!
//! [`GradientDescent`] drives any [`UpdateRule`] over an [`Objective`], or in batches over a [`Sum`].
//! [`Lbfgs`] and [`Newton`] search along a line and need no learning rate. A model with a training
//! loop of its own steps a [`State`].
//!
//! ```
//! use wideberth_optim::{Adam, GradientDescent, Lbfgs, check_gradient};
//!
//! let bowl = |x: &[f64], gradient: &mut [f64]| {
//!     gradient.copy_from_slice(&[2.0 * (x[0] - 3.0), 20.0 * x[1]]);
//!     (x[0] - 3.0).powi(2) + 10.0 * x[1].powi(2)
//! };
//! check_gradient(&bowl, &[1.0, 1.0])?;
//! let adam = GradientDescent::new(Adam::default()).learning_rate(0.1);
//! for minimum in [adam.minimize(&bowl, &[1.0, 1.0])?, Lbfgs::new().minimize(&bowl, &[1.0, 1.0])?] {
//!     assert!(minimum.report.converged() && (minimum.x[0] - 3.0).abs() < 1e-4);
//! }
//! # Ok::<(), wideberth_optim::Error>(())
//! ```

mod check;
mod descent;
mod lbfgs;
mod line_search;
mod newton;
mod objective;
mod optimizer;
mod rules;
mod schedule;
mod state;

pub use check::check_gradient;
pub use descent::GradientDescent;
pub use lbfgs::Lbfgs;
pub use newton::Newton;
pub use objective::{Minimum, Objective, Sum};
pub use optimizer::Optimizer;
pub use rules::{AdaGrad, AdaMax, Adadelta, Adam, Momentum, Nadam, Nesterov, RmsProp, Sgd};
pub use schedule::{Pace, Schedule};
pub use state::{State, Step, UpdateRule};
pub use wideberth_estimator::{Context, Error, FitReport, Result, Stop};
