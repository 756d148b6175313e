//! Solving for one α after another, each from the solution before.
//!
//! Where columns are nearly dependent, rounding may leave the sum of squares without a minimum. A slope
//! whose penalty is too weak to make up for that gets an L2 penalty of the rounding's size, a *brace*.
//! What the braces cost counts towards the gap, so a fit that leans on them stops for precision.

use super::squares::Squares;
use crate::coordinate::{Coordinate, descend, working_set};
use crate::design::{Design, Target};
use crate::{Context, ElasticNet, FitReport, LinearModel, Result, Stop};

/// A problem with its latest solution.
pub(super) struct Solver<'a> {
    design: &'a Design<'a>,
    y: &'a Target,
    variance: f64,
    squares: Squares,
    c: Vec<f64>,
    pulls: Vec<f64>,
}

impl<'a> Solver<'a> {
    pub fn new(design: &'a Design<'a>, y: &'a Target, fits: usize, tol: f64) -> Result<Self> {
        let squares = Squares::new(design, y, fits, tol)?;
        Ok(Self {
            design,
            y,
            variance: design.variance(y),
            c: vec![0.0; design.width()],
            pulls: squares.moments.clone(),
            squares,
        })
    }

    /// The least αρ at which every slope is 0.
    pub fn largest_alpha(&self) -> f64 {
        self.columns()
            .map(|[covariance, _]| covariance)
            .fold(f64::MIN_POSITIVE, f64::max)
    }

    /// The least covariance with the target, and the least standard deviation, of the columns whose
    /// correlation with it is at least a tenth of the greatest, and more than chance would give any.
    pub fn least_telling(&self) -> [f64; 2] {
        let correlation = |[covariance, deviation]: [f64; 2]| covariance / deviation;
        let greatest = self.columns().map(correlation).fold(0.0, f64::max);
        let [rows, columns] = [self.design.rows(), self.design.scale.len()].map(|n| n as f64);
        let chance = (2.0 * columns.ln() / rows * self.variance).sqrt() / self.y.scale;
        let telling = self
            .columns()
            .filter(|&column| correlation(column) > chance.max(0.1 * greatest));
        telling.fold([f64::MAX; 2], |least, own| {
            [least[0].min(own[0]), least[1].min(own[1])]
        })
    }

    /// The size of each column's covariance with the target, and its standard deviation.
    fn columns(&self) -> impl Iterator<Item = [f64; 2]> {
        let Squares {
            moments,
            curvatures,
            ..
        } = &self.squares;
        let columns = moments
            .iter()
            .zip(curvatures)
            .skip(1)
            .zip(&self.design.scale);
        columns
            .map(|((moment, curvature), scale)| {
                [
                    moment.abs() / scale / self.y.scale,
                    curvature.sqrt() / scale,
                ]
            })
            .filter(|&[_, deviation]| deviation > 0.0)
    }

    pub fn fit(
        &mut self,
        settings: &ElasticNet,
        alpha: f64,
        context: &Context,
    ) -> Result<LinearModel> {
        let strengths = [
            alpha * settings.l1_ratio * self.y.scale,
            alpha * (1.0 - settings.l1_ratio),
        ];
        let (mut sweeps, mut stuck) = (0, false);
        let report = loop {
            context.check()?;
            let (objective, gap, doubt) = self.assess(strengths);
            if self.squares.is_rough() && !(..0.5 * settings.tol).contains(&doubt) {
                // Slopes that single precision has led astray are no start for double precision.
                *self = Self::new(self.design, self.y, usize::MAX, 0.0)?;
                (sweeps, stuck) = (0, false);
                continue;
            }
            stuck |= settings.tol > 0.0 && doubt >= gap.max(settings.tol);
            let gap = gap + doubt;
            let stop = match () {
                () if gap < settings.tol => Some(Stop::Converged),
                () if sweeps >= settings.max_iter => Some(Stop::IterationLimit),
                () => stuck.then_some(Stop::Precision),
            };
            if let Some(stop) = stop {
                break FitReport {
                    stop,
                    iterations: sweeps as u64,
                    objective: self.y.unscale_squares(objective),
                    gap,
                };
            }
            let (mut set, is_complete) =
                working_set(self.coordinates(strengths).map(|(c, pull, _)| (c, pull)));
            // The gap is about proportional to the violations.
            let reduction = if is_complete {
                (0.3 * settings.tol / gap).clamp(0.01, 0.3)
            } else {
                0.3
            };
            let (taken, moved) = descend(
                &mut self.squares,
                &mut set,
                reduction,
                settings.max_iter - sweeps,
                context,
            )?;
            set.iter()
                .for_each(|coordinate| self.c[coordinate.index] = coordinate.value);
            self.pulls = self.squares.pulls();
            sweeps += taken;
            stuck = settings.tol > 0.0 && moved <= (4.0 * f64::EPSILON).powi(2) * self.variance;
        };
        let fitted_mean: f64 = self
            .c
            .iter()
            .zip(&self.squares.means)
            .map(|(c, mean)| c * mean)
            .sum();
        let c = [self.squares.target_mean - fitted_mean]
            .into_iter()
            .chain(self.c[1..].iter().copied());
        LinearModel::new(
            self.design,
            self.y,
            c,
            [alpha, settings.l1_ratio],
            Some(report),
        )
    }

    /// The size of the terms that cancel in a residual, in standard deviations of the target.
    fn cancellation(&self) -> f64 {
        let terms = self
            .c
            .iter()
            .zip(&self.squares.curvatures)
            .filter(|(c, _)| **c != 0.0);
        1.0 + terms
            .map(|(c, curvature)| c.abs() * (curvature / self.variance).sqrt())
            .sum::<f64>()
    }

    /// The curvature along slope `index` that rounding may have added or taken away.
    fn least_curvature(&self, index: usize) -> f64 {
        let squares = &self.squares;
        squares.resolution * (squares.curvatures[index] + squares.means[index].powi(2))
    }

    /// The slopes, each with its pull and the part of its l2 that is a brace.
    fn coordinates(&self, [l1, l2]: [f64; 2]) -> impl Iterator<Item = (Coordinate, f64, f64)> {
        self.design
            .scale
            .iter()
            .zip(1..)
            .map(move |(scale, index)| {
                let (l1, l2) = ((l1 * scale).min(1e300), (l2 * scale * scale).min(1e300));
                // l1·|c| − ½·least·c² peaks at l1²/(2·least), which descent from ½·variance cannot
                // pass if it is higher.
                let least = self.least_curvature(index);
                let is_weak = l1 * l1 < least * self.variance;
                let braced = if is_weak { l2.max(least) } else { l2 };
                let coordinate = Coordinate {
                    index,
                    value: self.c[index],
                    curvature: self.squares.curvatures[index],
                    l1,
                    l2: braced,
                };
                (coordinate, self.pulls[index], braced - l2)
            })
    }

    /// The objective; its gap to the dual's at the residuals; and how much more rounding and the braces
    /// may hide. The last two are shares of the target's variance.
    ///
    /// The residuals are tried shrunk until no pull exceeds its l1, and until only those with an l2 do.
    fn assess(&self, strengths: [f64; 2]) -> (f64, f64, f64) {
        let (mut mse, mut penalty, mut work, mut conjugate) = (self.variance, 0.0, 0.0, 0.0);
        let (mut for_all, mut for_straight, mut braces) = (1.0_f64, 1.0_f64, 0.0);
        let cancellation = self.cancellation();
        let rounding = 1e-14 + 4.0 * f64::EPSILON * cancellation;
        for (coordinate, pull, brace) in self.coordinates(strengths) {
            let Coordinate {
                index,
                value,
                curvature,
                l1,
                l2,
            } = coordinate;
            if value != 0.0 {
                mse -= value * (self.squares.moments[index] + pull);
                penalty += coordinate.penalty(value);
                braces += 0.5 * brace * value * value;
                work += value * pull;
            }
            let excess = pull.abs() - l1;
            if excess <= 0.0 {
                continue;
            }
            if l2 > 0.0 && l2 >= self.least_curvature(index) {
                for_all = for_all.min(l1 / pull.abs());
                conjugate += 0.5 * excess * excess / l2;
            } else if excess.powi(2) > rounding.powi(2) * curvature * self.variance {
                // An excess that is only rounding must not keep a small α from converging.
                for_straight = for_straight.min(l1 / pull.abs());
            }
        }
        let gap_at =
            |shrink: f64| 0.5 * (1.0 - shrink).powi(2) * mse.abs() + penalty - shrink * work;
        let gap = gap_at(for_all.min(for_straight)).min(gap_at(for_straight) + conjugate);
        // Only rounding makes either negative, so it is at least that large.
        let hidden = braces - mse.min(0.0) - gap.min(0.0);
        let variance = self.variance.max(f64::MIN_POSITIVE);
        (
            0.5 * mse.max(0.0) + penalty - braces,
            gap.max(0.0) / variance,
            hidden / variance + self.squares.error * cancellation.powi(2),
        )
    }
}
