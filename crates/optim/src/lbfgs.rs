//! Limited-memory BFGS (Liu and Nocedal 1989): Newton's method with an inverse Hessian that is
//! built from the last few steps.

use std::collections::VecDeque;

use wideberth_estimator::{Context, Result, parameter};
use wideberth_vectors::{products::add_scaled, slices::dot};

use crate::objective::{Point, Run};
use crate::{Minimum, Objective, line_search::descend};

/// L-BFGS with a line search.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Lbfgs {
    memory: usize,
    max_iter: usize,
    tol: f64,
}

impl Lbfgs {
    /// The default settings.
    pub fn new() -> Self {
        Self {
            memory: 10,
            max_iter: 1000,
            tol: 1e-7,
        }
    }

    /// The number of steps that are remembered. The default is 10.
    pub fn memory(self, memory: usize) -> Self {
        Self { memory, ..self }
    }

    /// The most iterations. The default is 1000.
    pub fn max_iter(self, max_iter: usize) -> Self {
        Self { max_iter, ..self }
    }

    /// The [gap](Minimum::report) at which to stop. The default is 1e-7.
    pub fn tol(self, tol: f64) -> Self {
        Self { tol, ..self }
    }

    /// Minimises `objective` from `start`.
    pub fn minimize(&self, objective: &impl Objective, start: &[f64]) -> Result<Minimum> {
        self.minimize_with(objective, start, &Context::new())
    }

    /// [`minimize`](Self::minimize) with cancelling and a deadline.
    pub fn minimize_with(
        &self,
        objective: &dyn Objective,
        start: &[f64],
        context: &Context,
    ) -> Result<Minimum> {
        parameter::count("memory", self.memory)?;
        let run = Run::start(objective, start, self.tol, self.max_iter)?;
        let mut pairs = VecDeque::new();
        descend(objective, run, context, &mut |point, previous| {
            pairs.extend(previous.and_then(|previous| Pair::between(previous, point)));
            if pairs.len() > self.memory {
                pairs.pop_front();
            }
            Ok(direction(&pairs, point))
        })
    }
}

impl Default for Lbfgs {
    fn default() -> Self {
        Self::new()
    }
}

/// A step s, the change y of the gradient over it, and sᵀy.
struct Pair {
    s: Vec<f64>,
    y: Vec<f64>,
    curvature: f64,
}

impl Pair {
    fn between(from: &Point, to: &Point) -> Option<Self> {
        let change = |from: &[f64], to: &[f64]| to.iter().zip(from).map(|(a, b)| a - b).collect();
        let [s, y]: [Vec<f64>; 2] = [change(&from.x, &to.x), change(&from.gradient, &to.gradient)];
        let curvature = dot(&s, &y);
        (curvature > 0.0).then_some(Self { s, y, curvature })
    }
}

/// −H⁻¹g by the two-loop recursion.
fn direction(pairs: &VecDeque<Pair>, point: &Point) -> Vec<f64> {
    let mut direction = point.gradient.clone();
    let mut shares = Vec::new();
    for pair in pairs.iter().rev() {
        let share = dot(&pair.s, &direction) / pair.curvature;
        add_scaled(&mut direction, -share, &pair.y);
        shares.push(share);
    }
    let scale = match pairs.back() {
        Some(last) => last.curvature / dot(&last.y, &last.y),
        None => point.steepness().max(f64::MIN_POSITIVE).recip(),
    };
    direction.iter_mut().for_each(|value| *value *= -scale);
    for (pair, share) in pairs.iter().zip(shares.into_iter().rev()) {
        let excess = share + dot(&pair.y, &direction) / pair.curvature;
        add_scaled(&mut direction, -excess, &pair.s);
    }
    direction
}
