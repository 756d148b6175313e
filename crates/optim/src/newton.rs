//! Damped Newton: solve (H + λD)d = −g, with the least λ tried that makes the matrix positive
//! definite, and search along d. D is the size of H's diagonal, so the units of x do not matter.

use wideberth_estimator::{Context, Error, Result};
use wideberth_linalg::Cholesky;

use crate::{Minimum, Objective, line_search::descend, objective::Run};

/// Newton's method with damping and a line search.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Newton {
    max_iter: usize,
    tol: f64,
}

impl Newton {
    /// The default settings.
    pub fn new() -> Self {
        Self {
            max_iter: 200,
            tol: 1e-9,
        }
    }

    /// The most iterations. The default is 200.
    pub fn max_iter(self, max_iter: usize) -> Self {
        Self { max_iter, ..self }
    }

    /// The [gap](Minimum::report) at which to stop. The default is 1e-9.
    pub fn tol(self, tol: f64) -> Self {
        Self { tol, ..self }
    }

    /// Minimises `objective` from `start`. `hessian(x, h)` writes the second derivatives at `x` into
    /// the zeroed square matrix `h`, row after row.
    pub fn minimize(
        &self,
        objective: &impl Objective,
        hessian: impl Fn(&[f64], &mut [f64]),
        start: &[f64],
    ) -> Result<Minimum> {
        self.minimize_with(objective, &hessian, start, &Context::new())
    }

    /// [`minimize`](Self::minimize) with cancelling and a deadline.
    pub fn minimize_with(
        &self,
        objective: &dyn Objective,
        hessian: &dyn Fn(&[f64], &mut [f64]),
        start: &[f64],
        context: &Context,
    ) -> Result<Minimum> {
        let run = Run::start(objective, start, self.tol, self.max_iter)?;
        let size = start.len();
        descend(objective, run, context, &mut |point, _| {
            let mut matrix = vec![0.0; size * size];
            hessian(&point.x, &mut matrix);
            let mut direction: Vec<f64> = point.gradient.iter().map(|g| -g).collect();
            damped_factor(size, &matrix)?.solve(&mut direction);
            Ok(direction)
        })
    }
}

impl Default for Newton {
    fn default() -> Self {
        Self::new()
    }
}

fn damped_factor(size: usize, hessian: &[f64]) -> Result<Cholesky> {
    let dampings = std::iter::successors(Some(1e-6_f64), |damping| Some(4.0 * damping));
    Cholesky::damped(size, hessian, [0.0].into_iter().chain(dampings.take(100)))
        .ok_or_else(|| Error::Data("the Hessian is not finite".into()))
}
