//! Coordinate descent on a quadratic plus Σ (l1ⱼ·|cⱼ| + ½·l2ⱼ·cⱼ²), over a working set.
//!
//! Every few sweeps, Anderson extrapolation (Bertrand and Massias 2021) jumps to where the iterates
//! are heading, if that lowers the objective.

use wideberth_linalg::Cholesky;
use wideberth_vectors::products::add_scaled;
use wideberth_vectors::slices::dot;

use crate::{Context, Result};

/// The number of sweeps between extrapolations.
const MEMORY: usize = 5;
/// The fewest coordinates that may enter a working set at once.
const LEAST_GROWTH: usize = 128;

/// A convex quadratic with a current point.
pub(crate) trait Quadratic {
    /// Minus the derivative along coordinate `j`.
    fn pull(&mut self, j: usize) -> f64;
    /// Moves coordinate `j` by `step`.
    fn advance(&mut self, j: usize, step: f64);
}

/// A quadratic given by its Hessian, which keeps every pull up to date.
pub(crate) struct Tabulated {
    pub matrix: Vec<f64>,
    pub pulls: Vec<f64>,
}

impl Quadratic for Tabulated {
    fn pull(&mut self, j: usize) -> f64 {
        self.pulls[j]
    }

    fn advance(&mut self, j: usize, step: f64) {
        let size = self.pulls.len();
        add_scaled(&mut self.pulls, -step, &self.matrix[j * size..][..size]);
    }
}

/// A coordinate in a working set.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Coordinate {
    pub index: usize,
    pub value: f64,
    /// The quadratic's second derivative.
    pub curvature: f64,
    pub l1: f64,
    pub l2: f64,
}

impl Coordinate {
    pub fn penalty(&self, value: f64) -> f64 {
        value.abs() * (self.l1 + 0.5 * self.l2 * value.abs())
    }

    /// The best value when the others are fixed.
    fn best(&self, pull: f64) -> f64 {
        let free = pull + self.curvature * self.value;
        if free.abs() < self.l1 {
            return 0.0;
        }
        let best = (free - self.l1.copysign(free)) / (self.curvature + self.l2);
        if best.is_finite() { best } else { self.value }
    }

    /// About twice the fall of the objective if the coordinate took its best value.
    pub fn violation(&self, pull: f64) -> f64 {
        (self.best(pull) - self.value).powi(2) * (self.curvature + self.l2)
    }

    /// Moves to `value`, and returns the change of the objective.
    fn move_to(&mut self, value: f64, pull: f64, quadratic: &mut impl Quadratic) -> f64 {
        let step = value - self.value;
        if step != 0.0 {
            quadratic.advance(self.index, step);
        }
        let change = step * (0.5 * self.curvature * step - pull) + self.penalty(value)
            - self.penalty(self.value);
        self.value = value;
        change
    }
}

/// The coordinates to work on, in order, and whether that left out none that wants to move: those
/// that are not 0, and about as many again of those that violate optimality the most.
pub(crate) fn working_set(all: impl Iterator<Item = (Coordinate, f64)>) -> (Vec<Coordinate>, bool) {
    let (mut set, mut entering) = (Vec::new(), Vec::new());
    for (coordinate, pull) in all {
        if coordinate.value != 0.0 || coordinate.l1 == 0.0 {
            set.push(coordinate);
        } else if pull.abs() > coordinate.l1 {
            entering.push((coordinate.violation(pull), coordinate));
        }
    }
    let room = (2 * set.len()).max(LEAST_GROWTH);
    let is_complete = entering.len() <= room;
    if !is_complete {
        entering.select_nth_unstable_by(room, |a, b| b.0.total_cmp(&a.0));
    }
    set.extend(
        entering
            .iter()
            .take(room)
            .map(|&(_, coordinate)| coordinate),
    );
    set.sort_unstable_by_key(|coordinate| coordinate.index);
    (set, is_complete)
}

/// Sweeps `set` until a sweep moves `reduction` times as far as the first, or at most `max_sweeps`
/// times. Returns the number of sweeps and the squared length of the first.
pub(crate) fn descend(
    quadratic: &mut impl Quadratic,
    set: &mut [Coordinate],
    reduction: f64,
    max_sweeps: usize,
    context: &Context,
) -> Result<(usize, f64)> {
    let values = |set: &[Coordinate]| set.iter().map(|c| c.value).collect::<Vec<_>>();
    let (mut iterates, mut first) = (Vec::new(), 0.0);
    for sweep in 1..=max_sweeps {
        let (mut moved, mut size) = (0.0, 0.0);
        for coordinate in &mut *set {
            let pull = quadratic.pull(coordinate.index);
            moved += coordinate.violation(pull);
            size += coordinate.curvature * coordinate.value.powi(2);
            coordinate.move_to(coordinate.best(pull), pull, quadratic);
        }
        if sweep == 1 {
            first = moved;
        }
        if moved <= (reduction.powi(2) * first).max(f64::EPSILON.powi(2) * size) {
            return Ok((sweep, first));
        }
        iterates.push(values(set));
        if iterates.len() > MEMORY {
            context.check()?;
            if let Some(target) = extrapolate(&iterates, set) {
                let jump = |(coordinate, value): (&mut Coordinate, f64)| {
                    if value == coordinate.value {
                        return 0.0;
                    }
                    coordinate.move_to(value, quadratic.pull(coordinate.index), quadratic)
                };
                let helped = set.iter_mut().zip(target).map(jump).sum::<f64>() <= 0.0;
                if !helped {
                    for (coordinate, &value) in set.iter_mut().zip(&iterates[MEMORY]) {
                        coordinate.move_to(value, 0.0, quadratic);
                    }
                }
            }
            iterates = vec![values(set)];
        }
    }
    Ok((max_sweeps, first))
}

/// The affine combination of the iterates whose combined step is shortest. No value crosses 0.
fn extrapolate(iterates: &[Vec<f64>], set: &[Coordinate]) -> Option<Vec<f64>> {
    let step = |pair: &[Vec<f64>]| -> Vec<f64> {
        let changes = pair[1].iter().zip(&pair[0]).zip(set);
        changes
            .map(|((to, from), coordinate)| (to - from) * coordinate.curvature.sqrt())
            .collect()
    };
    let steps: Vec<_> = iterates.windows(2).map(step).collect();
    let mut gram: Vec<f64> = steps
        .iter()
        .flat_map(|a| steps.iter().map(|b| dot(a, b)))
        .collect();
    gram.iter_mut()
        .step_by(MEMORY + 1)
        .for_each(|entry| *entry *= 1.0 + 1e-12);
    let mut shares = [1.0; MEMORY];
    Cholesky::new(MEMORY, gram)?.solve(&mut shares);
    let (total, last) = (shares.iter().sum::<f64>(), &iterates[MEMORY]);
    let mut target = last.clone();
    for (iterate, share) in iterates[1..].iter().zip(shares) {
        let difference: Vec<f64> = iterate.iter().zip(last).map(|(a, b)| a - b).collect();
        add_scaled(&mut target, share / total, &difference);
    }
    for (value, coordinate) in target.iter_mut().zip(set) {
        if coordinate.l1 > 0.0 && *value * coordinate.value <= 0.0 {
            *value = 0.0;
        }
    }
    crate::all_finite(&target).then_some(target)
}
