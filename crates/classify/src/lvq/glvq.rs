//! Generalised LVQ (Sato and Yamada 1996).
//!
//! With d⁺ and d⁻ the squared distances from a row to the nearest prototype of its own class and of
//! another, μ = (d⁺ − d⁻)/(d⁺ + d⁻) is negative where the row is classified rightly. L-BFGS
//! minimises the mean of 1/(1 + exp(−βμ)), which is a smooth count of errors.

use std::ops::Range;

use rayon::prelude::*;
use wideberth_estimator::{Context, Hyperplanes, Result, Scores, Slots, generator, parameter};
use wideberth_optim::{Lbfgs, Minimum, Objective, Stop};
use wideberth_vectors::products::add_scaled;
use wideberth_vectors::{Row, Rows, slices::dot, vectorized, with_rows};

use super::{LvqModel, Prototypes, Training};
use crate::moments::Coded;

/// The number of values that is worth handing to another thread.
const VALUES_PER_TASK: usize = 1 << 15;
/// The number of iterations over which progress is judged.
const ROUND: usize = 25;
/// A sum of squared distances below this is rounding error.
const COINCIDENT: f64 = 1e-14;

/// The parameters of generalised LVQ.
///
/// It minimises the mean of 1/(1 + exp(−β(d⁺ − d⁻)/(d⁺ + d⁻))), for the squared distances to the
/// nearest right and wrong prototype.
///
/// ```
/// use wideberth_classify::{Fit, Glvq, Predict};
///
/// let (x, y) = ([[0.0], [1.0], [5.0], [7.0]], ["low", "low", "high", "high"]);
/// let model = Glvq::new().fit(&x, &y)?;
/// assert_eq!(model.predict_one(&[6.0])?, "high");
/// # Ok::<(), wideberth_classify::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Glvq {
    prototypes_per_class: usize,
    beta: f64,
    max_iter: usize,
    tol: f64,
    seed: u64,
}

impl Glvq {
    /// The default parameters.
    pub fn new() -> Self {
        Self {
            prototypes_per_class: 1,
            beta: 10.0,
            max_iter: 1000,
            tol: 1e-3,
            seed: 0,
        }
    }

    /// Sets the number of prototypes of a class that has at least as many rows. Default: 1.
    pub fn prototypes_per_class(self, prototypes_per_class: usize) -> Self {
        Self {
            prototypes_per_class,
            ..self
        }
    }

    /// Sets β. The greater it is, the more only rows near a boundary count. Default: 10.
    pub fn beta(self, beta: f64) -> Self {
        Self { beta, ..self }
    }

    /// Sets the most iterations. Default: 1000.
    pub fn max_iter(self, max_iter: usize) -> Self {
        Self { max_iter, ..self }
    }

    /// Sets by how much 25 iterations must lower the cost for the fit to go on. Default: 1e-3.
    pub fn tol(self, tol: f64) -> Self {
        Self { tol, ..self }
    }

    /// Sets the seed of the first prototypes, if a class has several. Default: 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    fn fit_coded(
        &self,
        data: &Coded<'_, '_>,
        classes: usize,
        context: &Context,
    ) -> Result<Prototypes> {
        parameter::positive("beta", self.beta)?;
        let mut random = generator(self.seed);
        let (training, start) = Training::new(
            data,
            classes,
            self.prototypes_per_class,
            &mut random,
            context,
        )?;
        let cost = Cost {
            training: &training,
            beta: self.beta,
        };
        let (mut points, mut iterations) = (start, 0);
        loop {
            let solver = Lbfgs::new()
                .max_iter(ROUND.min(self.max_iter - iterations))
                .tol(self.tol / 10.0);
            let Minimum {
                x,
                mut report,
                history,
            } = solver.minimize_with(&cost, &points, context)?;
            (points, iterations) = (x, iterations + history.len() - 1);
            // The gradient jumps where a row changes its prototypes, so it need not vanish.
            report.gap = history[0] - report.objective;
            let is_stuck = report.stop != Stop::IterationLimit;
            let has_settled =
                self.tol > 0.0 && is_stuck || report.gap < self.tol && history.len() > ROUND;
            if has_settled || is_stuck || iterations >= self.max_iter {
                report.iterations = iterations as u64;
                report.stop = if has_settled {
                    Stop::Converged
                } else {
                    report.stop
                };
                return training.finish(&points, report);
            }
            context.report("iterations", iterations as f64 / self.max_iter as f64);
        }
    }
}

classifier!(Glvq => LvqModel);

struct Cost<'a> {
    training: &'a Training<'a>,
    beta: f64,
}

/// The cost of some rows. The gradient for prototype p is its `pulls` less its `masses` times p.
struct Part {
    cost: f64,
    pulls: Vec<f64>,
    masses: Vec<f64>,
}

impl Objective for Cost<'_> {
    fn evaluate(&self, points: &[f64], gradient: &mut [f64]) -> f64 {
        let training = self.training;
        let Ok(distances) = self.distances(points) else {
            return f64::INFINITY;
        };
        let (rows, size) = (training.norms.len(), training.centre.len());
        let tasks =
            (training.x.stored_values() / VALUES_PER_TASK.max(4 * points.len())).clamp(1, 16);
        let parts = (0..tasks).into_par_iter().map(|task| {
            let rows = task * rows / tasks..(task + 1) * rows / tasks;
            with_rows!(&training.x, x => vectorized!(_ => self.part(x, rows, &distances)))
        });
        let parts: Vec<Part> = parts.collect();
        gradient.fill(0.0);
        parts
            .iter()
            .for_each(|part| add_scaled(gradient, 1.0, &part.pulls));
        for (position, point) in training.each(points).enumerate() {
            let mass: f64 = parts.iter().map(|part| part.masses[position]).sum();
            add_scaled(&mut gradient[position * size..][..size], -mass, point);
        }
        parts.iter().map(|part| part.cost).sum()
    }
}

impl Cost<'_> {
    /// ‖p‖² − 2p·x for each row and prototype.
    fn distances(&self, points: &[f64]) -> Result<Scores> {
        let plane = |point: &[f64]| {
            (
                point.iter().map(|value| -2.0 * value).collect(),
                dot(point, point),
            )
        };
        let (weights, intercepts) = self.training.each(points).map(plane).unzip();
        Hyperplanes::new(Slots::all(self.training.centre.len()), weights, intercepts)?
            .decision_values(&self.training.x)
    }

    #[inline(always)]
    fn part(&self, x: &impl Rows, rows: Range<usize>, distances: &Scores) -> Part {
        let Training {
            owners,
            classes,
            norms,
            shares,
            ..
        } = self.training;
        let mut part = Part {
            cost: 0.0,
            pulls: vec![0.0; owners.len() * x.columns()],
            masses: vec![0.0; owners.len()],
        };
        for row in rows {
            let class = classes[row] as usize;
            let own = owners.partition_point(|&owner| owner < class)
                ..owners.partition_point(|&owner| owner <= class);
            let nearest = |positions: Range<usize>, mut best: (usize, f64)| {
                for (position, &distance) in positions.clone().zip(&distances[row][positions]) {
                    best = std::hint::select_unpredictable(
                        distance < best.1,
                        (position, distance),
                        best,
                    );
                }
                best
            };
            let none = (0, f64::INFINITY);
            let pair = [
                nearest(own.clone(), none),
                nearest(own.end..owners.len(), nearest(0..own.start, none)),
            ];
            let [right, wrong] = pair.map(|(_, distance)| (distance + norms[row]).max(0.0));
            if wrong == f64::INFINITY {
                continue;
            }
            let sum = right + wrong + COINCIDENT;
            let error = (1.0 + (self.beta * (wrong - right) / sum).exp()).recip();
            part.cost += shares[row] * error;
            // ∂μ/∂d⁺ = 2d⁻/sum², ∂μ/∂d⁻ = −2d⁺/sum², and ∂d/∂p = −2(x − p).
            let slope = 4.0 * shares[row] * self.beta * error * (1.0 - error) / (sum * sum);
            for ((position, _), factor) in pair.into_iter().zip([-slope * wrong, slope * right]) {
                x.row(row).add_to(
                    [factor],
                    part.pulls[position * x.columns()..].as_chunks_mut().0,
                );
                part.masses[position] += factor;
            }
        }
        part
    }
}

#[cfg(test)]
mod tests {
    use wideberth_estimator::Data;
    use wideberth_optim::check_gradient;
    use wideberth_testkit::data;

    use super::*;

    #[test]
    fn the_gradient_matches_differences() -> Result<()> {
        let weights = Vec::from_iter((0..60).map(|row| 0.5 + f64::from(row % 4)));
        for (x, y) in [data::blobs(60, 4, 3, 1.5, 1), data::sparse(60, 12, 2, 3, 2)] {
            let data = Data::new(&x, &y)?.weighted(&weights)?;
            for per_class in [1, 3] {
                let (training, start) =
                    Training::new(&data, 3, per_class, &mut generator(0), &Context::new())?;
                check_gradient(
                    &Cost {
                        training: &training,
                        beta: 4.0,
                    },
                    &start,
                )?;
            }
        }
        Ok(())
    }
}
