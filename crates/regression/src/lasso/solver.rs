//! Solving for one α after another, each from the solution before.

use super::squares::Squares;
use crate::coordinate::{Coordinate, Quadratic, descend, working_set};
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
    /// correlation with it is at least a tenth of the greatest.
    pub fn least_telling(&self) -> [f64; 2] {
        let correlation = |[covariance, deviation]: [f64; 2]| covariance / deviation;
        let greatest = self.columns().map(correlation).fold(0.0, f64::max);
        let telling = self
            .columns()
            .filter(|&column| correlation(column) > 0.1 * greatest);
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
            if self.doubt() > 0.5 * settings.tol {
                self.sharpen()?;
            }
            let (objective, gap) = self.duality_gap(strengths);
            let gap = gap + self.doubt();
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
            let (mut set, is_complete) = working_set(self.coordinates(strengths));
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

    /// How much of the relative gap the rounding of the Gram matrix may hide.
    fn doubt(&self) -> f64 {
        if self.squares.error == 0.0 {
            return 0.0;
        }
        self.squares.error * self.cancellation().powi(2)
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

    /// Goes on from the same solution in double precision.
    fn sharpen(&mut self) -> Result<()> {
        self.squares = Squares::new(self.design, self.y, usize::MAX, 0.0)?;
        self.c
            .iter()
            .enumerate()
            .for_each(|(j, &c)| self.squares.advance(j, c));
        self.pulls = self.squares.pulls();
        Ok(())
    }

    /// The slopes, each with its pull.
    fn coordinates(&self, [l1, l2]: [f64; 2]) -> impl Iterator<Item = (Coordinate, f64)> {
        self.design
            .scale
            .iter()
            .zip(1..)
            .map(move |(scale, index)| {
                let (l1, l2) = ((l1 * scale).min(1e300), (l2 * scale * scale).min(1e300));
                let curvature = self.squares.curvatures[index];
                (
                    Coordinate {
                        index,
                        value: self.c[index],
                        curvature,
                        l1,
                        l2,
                    },
                    self.pulls[index],
                )
            })
    }

    /// The objective, and its gap to the dual's at the residuals, as a share of the target's variance.
    ///
    /// The residuals are tried shrunk until no pull exceeds its l1 and, given an l2, as they are.
    fn duality_gap(&self, strengths: [f64; 2]) -> (f64, f64) {
        let (mut mse, mut penalty, mut work, mut conjugate) = (self.variance, 0.0, 0.0, 0.0);
        let (mut shrink, rounding) = (1.0_f64, 1e-14 + 4.0 * f64::EPSILON * self.cancellation());
        for (coordinate, pull) in self.coordinates(strengths) {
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
                work += value * pull;
            }
            let excess = pull.abs() - l1;
            // An excess that is only rounding must not keep a tiny α from converging.
            if excess > 0.0 && excess.powi(2) > rounding.powi(2) * curvature * self.variance {
                shrink = shrink.min(l1 / pull.abs());
                conjugate += 0.5 * excess * excess / l2;
            }
        }
        let mse = mse.max(0.0);
        let shrunk = 0.5 * (1.0 - shrink).powi(2) * mse + penalty - shrink * work;
        let gap = shrunk.min(penalty + conjugate - work).max(0.0);
        (
            0.5 * mse + penalty,
            gap / self.variance.max(f64::MIN_POSITIVE),
        )
    }
}
