//! The problem that both solvers share, and the proof that it is solved.
//!
//! Its dual maximises Σ (βᵢ·edgeᵢ − ½βᵢ²/κᵢ) − ½‖w‖², where w = Σβᵢxᵢ and, with an intercept,
//! Σβᵢ = 0. The edge is the low end of the row's zone if βᵢ > 0, and otherwise the high end. For the
//! hinge κᵢ = ∞ and |βᵢ| ≤ cᵢ, the row's weight times C; for the squared hinge κᵢ = 2cᵢ.

use wideberth_estimator::{Error, FitReport, Result, Stop};
use wideberth_vectors::{Row, Rows, vectorized};

use super::{Loss, solve::Settings};

/// What one plane is to fit.
#[derive(Clone, Copy)]
pub(super) enum Targets<'a> {
    /// The class of each row, and the positive class.
    Class(&'a [u32], u32),
    /// The numbers y − offset, to within ε.
    Numbers {
        y: &'a [f64],
        offset: f64,
        epsilon: f64,
    },
}

impl Targets<'_> {
    /// What the plane's intercept lacks.
    pub fn offset(&self) -> f64 {
        match *self {
            Self::Class(..) => 0.0,
            Self::Numbers { offset, .. } => offset,
        }
    }

    /// The values that cost nothing at `row`.
    #[inline(always)]
    pub fn zone(&self, row: usize) -> [f64; 2] {
        match *self {
            Self::Class(codes, positive) => {
                [[f64::MIN, -1.0], [1.0, f64::MAX]][usize::from(codes[row] == positive)]
            }
            Self::Numbers { y, offset, epsilon } => {
                [y[row] - offset - epsilon, y[row] - offset + epsilon]
            }
        }
    }
}

/// [`f64::clamp`] without the care for NaN that keeps a loop from being vectorised.
#[inline(always)]
fn clamp(value: f64, [low, high]: [f64; 2]) -> f64 {
    let value = if value < low { low } else { value };
    if value > high { high } else { value }
}

/// One row's part of the problem.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub zone: [f64; 2],
    pub cost: Cost,
}

/// The part of a [`Term`] that all planes share.
#[derive(Clone, Copy)]
pub(super) struct Cost {
    /// cᵢ.
    pub weight: f64,
    /// 1/κᵢ.
    pub softness: f64,
    /// The bound on |βᵢ|.
    pub cap: f64,
    /// The distance from the zone that is taken for rounding error. Under a hard margin, such
    /// errors would otherwise outweigh ½‖w‖².
    pub slack: f64,
}

impl Cost {
    pub fn new(loss: Loss, weight: f64, spread: f64) -> Self {
        let weight = weight.max(f64::MIN_POSITIVE);
        let (softness, cap) = match loss {
            Loss::Hinge => (0.0, weight),
            Loss::SquaredHinge => (0.5 / weight, f64::INFINITY),
        };
        Self {
            weight,
            softness,
            cap,
            slack: if loss == Loss::Hinge {
                1e-12 * spread
            } else {
                0.0
            },
        }
    }
}

impl Term {
    /// What must be added to `value` to reach the zone.
    #[inline(always)]
    pub fn shortfall(self, value: f64) -> f64 {
        clamp(value, self.zone) - value
    }

    #[inline(always)]
    pub fn loss(self, value: f64) -> f64 {
        let distance = clamp(
            self.shortfall(value).abs() - self.cost.slack,
            [0.0, f64::INFINITY],
        );
        self.cost.weight
            * distance
            * if self.cost.softness > 0.0 {
                distance
            } else {
                1.0
            }
    }

    #[inline(always)]
    pub fn dual(self, beta: f64) -> f64 {
        let edge = if beta > 0.0 {
            self.zone[0]
        } else {
            self.zone[1]
        };
        beta * (edge - 0.5 * self.cost.softness * beta)
    }

    /// The row's part of the duality gap. It is 0 if `beta` and `value` are optimal together.
    #[inline(always)]
    pub fn gap(self, beta: f64, value: f64) -> f64 {
        self.loss(value) - self.dual(beta) + beta * value
    }

    /// The best β if the row's value is `base` + qβ, where `rate` is 1/(q + 1/κ).
    #[inline(always)]
    pub fn best_beta(self, base: f64, rate: f64) -> f64 {
        clamp(self.shortfall(base) * rate, [-self.cost.cap, self.cost.cap])
    }
}

/// The matrix and what each of its rows costs.
pub(super) struct Problem<'a, X> {
    pub x: &'a X,
    pub all_rows: Vec<usize>,
    pub stored_values: usize,
    /// The mean distance of the zones from 0.
    pub spread: f64,
    pub costs: Vec<Cost>,
    pub settings: &'a Settings,
}

/// A plane, with the dual variables that vouch for it.
pub(super) struct Solution {
    pub weights: Vec<f64>,
    pub intercept: f64,
    pub betas: Vec<f64>,
    pub report: FitReport,
}

impl Solution {
    pub fn zero(x: &impl Rows) -> Self {
        Self {
            weights: vec![0.0; x.columns()],
            intercept: 0.0,
            betas: vec![0.0; x.len()],
            report: FitReport {
                stop: Stop::IterationLimit,
                iterations: 0,
                objective: 0.0,
                gap: 1.0,
            },
        }
    }
}

/// The objective of a plane, and a bound below every plane's.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub primal: f64,
    pub dual: f64,
}

impl<X: Rows> Problem<'_, X> {
    #[inline(always)]
    pub fn term(&self, targets: &Targets<'_>, row: usize) -> Term {
        Term {
            zone: targets.zone(row),
            cost: self.costs[row],
        }
    }

    /// The bounds of `N` interleaved planes, computed afresh.
    pub fn bounds<const N: usize>(
        &self,
        targets: &[Targets<'_>; N],
        (weights, intercepts): (&[[f64; N]], [f64; N]),
        betas: &[[f64; N]],
    ) -> [Bounds; N] {
        let factors: [_; N] =
            std::array::from_fn(|k| self.balancing(betas.iter().map(|beta| beta[k])));
        let mut bounds = [Bounds {
            primal: 0.0,
            dual: 0.0,
        }; N];
        let mut combined = vec![0.0; N * weights.len()];
        let combined = combined.as_chunks_mut::<N>().0;
        vectorized!(_ => for (row, &(mut betas)) in betas.iter().enumerate() {
            let dots = self.x.row(row).dots(weights);
            for k in 0..N {
                let term = self.term(&targets[k], row);
                betas[k] *= factors[k][usize::from(betas[k] > 0.0)];
                bounds[k].primal += term.loss(dots[k] + intercepts[k]);
                bounds[k].dual += term.dual(betas[k]);
            }
            if betas != [0.0; N] {
                self.x.row(row).add_to(betas, combined);
            }
        });
        for (weights, combined) in weights.iter().zip(combined) {
            for k in 0..N {
                bounds[k].primal += 0.5 * weights[k] * weights[k];
                bounds[k].dual -= 0.5 * combined[k] * combined[k];
            }
        }
        bounds
    }

    /// The factors of the negative and the positive `betas` that make them feasible.
    fn balancing(&self, betas: impl Iterator<Item = f64>) -> [f64; 2] {
        let sums = betas.fold([0.0; 2], |[down, up], beta| {
            [down - beta.min(0.0), up + beta.max(0.0)]
        });
        let least = sums[0].min(sums[1]);
        sums.map(|sum| {
            if self.settings.fit_intercept && sum > least {
                least / sum
            } else {
                1.0
            }
        })
    }

    /// The report of a plane after `iterations`. Unless it has converged, it names the limit.
    pub fn report(&self, Bounds { primal, dual }: Bounds, iterations: u64) -> Result<FitReport> {
        if !primal.is_finite() {
            return Err(overflow());
        }
        // No objective is below 0, whatever the dual says.
        let gap = (primal - dual.max(0.0)).max(0.0) / primal.max(f64::MIN_POSITIVE);
        Ok(FitReport {
            stop: if gap < self.settings.tol {
                Stop::Converged
            } else {
                Stop::IterationLimit
            },
            iterations,
            objective: primal,
            gap,
        })
    }
}

pub(super) fn overflow() -> Error {
    Error::Data("the objective overflows; scale the data or lower c".into())
}
