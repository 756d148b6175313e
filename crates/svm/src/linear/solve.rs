//! From a matrix and some targets to their planes.

use std::array;

use wideberth_estimator::{
    Context, FitReport, Hyperplanes, PLANES_PER_GROUP, Result, Slots, Stop, group_size, parameter,
    rescaled::Rescaled,
};
use wideberth_vectors::{MatrixView, Row, Rows, slices::dot};

use super::hessian::{DIRECT_COLUMNS, Hessian};
use super::problem::{Cost, Problem, Solution, Targets};
use super::{Loss, descent::descend, design::centred, newton::refine};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Settings {
    pub loss: Loss,
    pub c: f64,
    pub fit_intercept: bool,
    pub tol: f64,
    pub max_iter: u64,
    pub seed: u64,
}

impl Settings {
    pub fn new(loss: Loss) -> Self {
        Self {
            loss,
            c: 1.0,
            fit_intercept: true,
            tol: 1e-4,
            max_iter: 1000,
            seed: 0,
        }
    }

    /// One plane for each of `targets`. Every row must have weight.
    pub fn solve(
        &self,
        x: &MatrixView<'_>,
        weights: Option<&[f64]>,
        targets: &[Targets<'_>],
        context: &Context,
    ) -> Result<(Hyperplanes, FitReport)> {
        parameter::positive("c", self.c)?;
        parameter::non_negative("tol", self.tol)?;
        parameter::count("max_iter", self.max_iter)?;
        context.check()?;
        let slots = Slots::of(x);
        let (design, centre) = centred(&slots.view(x)?, self.fit_intercept)?;
        let solutions = match &design {
            Rescaled::Dense(x) => {
                Problem::new(x, weights, &targets[0], self).solve(targets, context)?
            }
            Rescaled::Sparse(x) => {
                Problem::new(x, weights, &targets[0], self).solve(targets, context)?
            }
        };
        let later = solutions[1..].iter().map(|solution| solution.report);
        let report = later.fold(solutions[0].report, FitReport::merge);
        let planes = solutions
            .into_iter()
            .zip(targets)
            .map(|(solution, targets)| {
                let intercept =
                    solution.intercept - dot(&solution.weights, &centre) + targets.offset();
                (solution.weights, intercept)
            });
        let (weights, intercepts) = planes.unzip();
        Ok((Hyperplanes::new(slots, weights, intercepts)?, report))
    }
}

impl<'a, X: Rows<Value = f64>> Problem<'a, X> {
    fn new(
        x: &'a X,
        weights: Option<&[f64]>,
        targets: &Targets<'_>,
        settings: &'a Settings,
    ) -> Self {
        let distances = (0..x.len())
            .map(|row| targets.zone(row))
            .map(|[low, high]| low.max(-high).max(0.0));
        let spread = distances.sum::<f64>() / x.len() as f64;
        let cost = |row| {
            Cost::new(
                settings.loss,
                settings.c * weights.map_or(1.0, |weights| weights[row]),
                spread,
            )
        };
        Self {
            x,
            all_rows: (0..x.len()).collect(),
            stored_values: x.rows().map(|row| row.values().len()).sum(),
            costs: (0..x.len()).map(cost).collect(),
            spread,
            settings,
        }
    }

    fn solve(&self, targets: &[Targets<'_>], context: &Context) -> Result<Vec<Solution>> {
        if let [only] = targets
            && let Some(flat) = self.flat_solution(only)
        {
            return Ok(vec![flat]);
        }
        let is_wide = self.x.columns() > DIRECT_COLUMNS.min(self.x.len().max(64));
        let size = match is_wide {
            true => group_size(targets.len()),
            false => 1,
        };
        let groups = Vec::from_iter(targets.chunks(size));
        // Newton's method starts from the same equations for every plane.
        let shared = (!is_wide).then(|| Hessian::new(self));
        let solved = context.run_parts("planes", groups.len(), |group, context| {
            let group = groups[group];
            let starts = match *group {
                [_] if !is_wide => vec![Solution::zero(self.x)],
                [only] => descend(self, &[only], context)?.into(),
                _ => descend::<X, PLANES_PER_GROUP>(
                    self,
                    &array::from_fn(|k| group[k % group.len()]),
                    context,
                )?
                .into(),
            };
            let finish = |(mut solution, targets): (Solution, _)| {
                if !solution.report.converged()
                    && solution.report.iterations < self.settings.max_iter
                {
                    let hessian = shared.clone().unwrap_or_else(|| Hessian::new(self));
                    solution = refine(self, targets, solution, hessian, context)?;
                }
                if self.settings.loss == Loss::Hinge && self.settings.fit_intercept {
                    self.centre_intercept(targets, &mut solution);
                }
                Ok(solution)
            };
            starts
                .into_iter()
                .zip(group)
                .map(finish)
                .collect::<Result<Vec<_>>>()
        })?;
        Ok(solved.into_iter().flatten().collect())
    }

    /// The plane without weights that costs nothing, if there is one.
    fn flat_solution(&self, targets: &Targets<'_>) -> Option<Solution> {
        let free = if self.settings.fit_intercept {
            [f64::MIN, f64::MAX]
        } else {
            [0.0; 2]
        };
        let zones = (0..self.x.len()).map(|row| targets.zone(row));
        let [low, high] = zones.fold(free, |[low, high], zone| {
            [low.max(zone[0]), high.min(zone[1])]
        });
        (low <= high).then(|| Solution {
            intercept: if high < f64::MAX {
                low.midpoint(high)
            } else {
                low
            },
            report: FitReport {
                stop: Stop::Converged,
                iterations: 0,
                objective: 0.0,
                gap: 0.0,
            },
            ..Solution::zero(self.x)
        })
    }

    /// Under the hinge a whole interval of intercepts can be best. This takes its middle.
    fn centre_intercept(&self, targets: &Targets<'_>, solution: &mut Solution) {
        let values = self.values(&[&solution.weights[..], &[0.0]].concat(), &self.all_rows);
        let loss = |intercept: f64| -> f64 {
            values
                .iter()
                .enumerate()
                .map(|(row, value)| self.term(targets, row).loss(value + intercept))
                .sum()
        };
        // The slope of the loss rises by the row's weight at each end of its zone.
        let (mut slope, mut kinks) = (0.0, Vec::new());
        for (row, value) in values.iter().enumerate() {
            let (zone, weight) = (targets.zone(row), self.costs[row].weight);
            slope -= if zone[0] > f64::MIN { weight } else { 0.0 };
            let ends = zone.into_iter().filter(|end| end.abs() < f64::MAX);
            kinks.extend(ends.map(|end| (end - value, weight)));
        }
        kinks.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let reaching = |level: f64| {
            let mut slope = slope;
            let kink = kinks.iter().find(|(_, weight)| {
                slope += weight;
                slope >= level
            });
            kink.map_or(solution.intercept, |kink| kink.0)
        };
        let flat = -1e-12 * slope;
        let middle = reaching(-flat).midpoint(reaching(flat));
        solution.report.objective += loss(middle) - loss(solution.intercept);
        solution.intercept = middle;
    }
}
