//! Coordinate descent on a quadratic plus Σ (l1ⱼ·|cⱼ| + ½·l2ⱼ·cⱼ²), over a working set.
//!
//! Sweeps soon find the coordinates that are not 0, but settle them slowly if they are correlated.
//! So every few sweeps it [`jumps`] ahead, if that lowers the objective: by extrapolation or, once the
//! sweeps have cost as much, by solving for those coordinates exactly.

mod jumps;

use wideberth_vectors::products::add_scaled;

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

    /// The second derivatives among some coordinates, if forming and factoring them costs no more
    /// than `sweeps` sweeps of those. Only the upper triangle need be filled in.
    fn hessian(&self, _among: &[usize], _sweeps: usize) -> Option<Vec<f64>> {
        None
    }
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

    fn hessian(&self, among: &[usize], sweeps: usize) -> Option<Vec<f64>> {
        let size = self.pulls.len();
        let row = |&i: &usize| among.iter().map(move |j| self.matrix[i * size + j]);
        (sweeps >= factoring_cost(among.len(), size)).then(|| among.iter().flat_map(row).collect())
    }
}

/// The cost of factoring a Hessian of `count` coordinates, in sweeps that read `values` for each.
pub(crate) fn factoring_cost(count: usize, values: usize) -> usize {
    const MOST: usize = 4096;
    match count {
        ..=MOST => count * (count + 256) / (8 * values + 256),
        _ => usize::MAX,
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
    let (mut iterates, mut first, mut last_solved) = (Vec::new(), 0.0, 0);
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
            let solved = jumps::solve(quadratic, set, sweep - last_solved);
            if solved.is_some() {
                last_solved = sweep;
            }
            if let Some(target) = solved.or_else(|| jumps::extrapolate(&iterates, set)) {
                try_jump(quadratic, set, target, &iterates[MEMORY]);
            }
            iterates = vec![values(set)];
        }
    }
    Ok((max_sweeps, first))
}

/// Moves to `target`, and `back` again unless that lowered the objective.
fn try_jump(
    quadratic: &mut impl Quadratic,
    set: &mut [Coordinate],
    target: Vec<f64>,
    back: &[f64],
) {
    let jump = |(coordinate, value): (&mut Coordinate, f64)| {
        if value == coordinate.value {
            return 0.0;
        }
        coordinate.move_to(value, quadratic.pull(coordinate.index), quadratic)
    };
    let helped = set.iter_mut().zip(target).map(jump).sum::<f64>() <= 0.0;
    if !helped {
        for (coordinate, &value) in set.iter_mut().zip(back) {
            coordinate.move_to(value, 0.0, quadratic);
        }
    }
}
