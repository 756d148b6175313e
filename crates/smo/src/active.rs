//! The variables that are being optimised, and those that shrinking has set aside.

use wideberth_estimator::{Context, Error, Result};
use wideberth_vectors::{Float, slices::first_non_finite};

use crate::Rounding;
use crate::block::Block;
use crate::rows::Rows;
use crate::source::{ColumnSet, positions};
use crate::variables::{Extremes, Variable};
use crate::working_set::Limits;

/// Variables that were set aside together. Their scores date from that moment.
struct Shelf {
    variables: Vec<Variable>,
    /// The point, position in the problem and value of each variable that stayed active.
    stayed: Vec<(usize, usize, f64)>,
}

/// The active variables in ascending order of point, with current scores.
pub(crate) struct ActiveSet<'r, 'g, T: Float> {
    pub variables: Vec<Variable>,
    /// For each variable, the position of its point among the active columns.
    slots: Vec<usize>,
    shelves: Vec<Shelf>,
    rows: &'r mut Rows<'g, T>,
    rounding: Rounding,
    /// Σ step² over all updates of the scores, which measures the rounding in them.
    travel: f64,
    /// The largest size that a variable has had.
    largest_value: f64,
}

impl<'r, 'g, T: Float> ActiveSet<'r, 'g, T> {
    /// Activates all `variables`, whose scores still lack the term −Kβ.
    pub fn new(
        variables: Vec<Variable>,
        rows: &'r mut Rows<'g, T>,
        context: &Context,
    ) -> Result<Self> {
        let mut active = Self {
            variables,
            slots: Vec::new(),
            shelves: Vec::new(),
            rounding: rows.gram().rounding(),
            rows,
            travel: 0.0,
            largest_value: 0.0,
        };
        active.reindex();
        let mut start = Vec::new();
        for variable in &active.variables {
            start.push((variable.point as usize, variable.value));
            active.largest_value = active.largest_value.max(variable.value.abs());
        }
        active.shift_scores(start, context)?;
        Ok(active)
    }

    pub fn is_complete(&self) -> bool {
        self.shelves.is_empty()
    }

    /// How far rounding may have moved a score. The errors of usual rows add up like a random
    /// walk, and that of an outlying row stands alone. That term also covers steps that are too
    /// small to change a large value.
    pub fn score_error(&self) -> f64 {
        self.rounding.typical * self.travel.sqrt() + self.rounding.worst * self.largest_value
    }

    /// The square block of K for the variables of `block`.
    pub fn kernel(&mut self, block: &Block) -> &[T] {
        let points = block
            .variables
            .iter()
            .map(|variable| variable.point as usize)
            .collect();
        self.rows.block(
            points,
            &Vec::from_iter(block.places.iter().map(|&place| self.slots[place])),
        )
    }

    /// The working-set sizes that suit the cost of a row.
    pub fn limits(&self) -> Limits {
        self.rows.limits()
    }

    /// Adopts the values of `block` and updates every score. Returns the number of changed points.
    pub fn apply(&mut self, block: &Block, context: &Context) -> Result<usize> {
        let mut steps = Vec::new();
        for (new, &place) in block
            .variables
            .iter()
            .zip(&block.places)
            .filter(|(new, _)| new.lower < new.upper)
        {
            let old = std::mem::replace(&mut self.variables[place].value, new.value);
            steps.push((new.point as usize, new.value - old));
            self.largest_value = self.largest_value.max(new.value.abs());
        }
        self.shift_scores(steps, context)
    }

    fn shift_scores(&mut self, steps: Vec<(usize, f64)>, context: &Context) -> Result<usize> {
        let steps = by_point(steps);
        self.travel += steps.iter().map(|(_, step)| step * step).sum::<f64>();
        let sums = self.rows.sum(&steps, None, context)?;
        subtract(&mut self.variables, &self.slots, &sums)?;
        Ok(steps.len())
    }

    /// Sets aside the variables that are at a bound and in no violating pair, if they are at least
    /// a quarter of the active ones. Updates the places in `working_set`.
    pub fn shrink(&mut self, extremes: &[Extremes; 2], working_set: &mut Vec<usize>) {
        let is_settled = |variable: &Variable| {
            let Extremes { highest, lowest } = extremes[usize::from(variable.group & 1)];
            (variable.rising_score() < lowest)
                & (variable.falling_score() > highest)
                & !variable.is_free()
        };
        let settled = self
            .variables
            .iter()
            .filter(|variable| is_settled(variable))
            .count();
        if 4 * settled < self.variables.len() {
            return;
        }
        let kept: Vec<_> = (0..self.variables.len())
            .filter(|&place| !is_settled(&self.variables[place]))
            .collect();
        *working_set = working_set
            .iter()
            .filter_map(|place| kept.binary_search(place).ok())
            .collect();
        let variables = self
            .variables
            .extract_if(.., |variable| is_settled(variable))
            .collect();
        let stayed = self
            .variables
            .iter()
            .map(|variable| {
                (
                    variable.point as usize,
                    variable.id as usize,
                    variable.value,
                )
            })
            .collect();
        self.shelves.push(Shelf { variables, stayed });
        self.reindex();
    }

    /// Brings back every variable, with its score brought up to date. Updates the places in `working_set`.
    pub fn restore(&mut self, working_set: &mut [usize], context: &Context) -> Result<()> {
        if self.is_complete() {
            return Ok(());
        }
        let keys: Vec<_> = working_set
            .iter()
            .map(|&place| order(&self.variables[place]))
            .collect();
        let shelved = || self.shelves.iter().flat_map(|shelf| &shelf.variables);
        let mut values = vec![0.0; self.variables.len() + shelved().count()];
        self.variables
            .iter()
            .chain(shelved())
            .for_each(|variable| values[variable.id as usize] = variable.value);
        for Shelf {
            mut variables,
            stayed,
        } in self.shelves.drain(..)
        {
            let steps = by_point(
                stayed
                    .iter()
                    .map(|&(point, id, then)| (point, values[id] - then))
                    .collect(),
            );
            let (points, slots) = distinct_points(&variables);
            let sums = self
                .rows
                .sum(&steps, Some(&mut ColumnSet::new(points)), context)?;
            subtract(&mut variables, &slots, &sums)?;
            self.variables.append(&mut variables);
        }
        self.reindex();
        for (place, key) in working_set.iter_mut().zip(keys) {
            *place = self
                .variables
                .partition_point(|variable| order(variable) < key);
        }
        Ok(())
    }

    /// The number of entries of K that [`Self::restore`] would need, if only free variables have moved.
    pub fn restoring_work(&self) -> usize {
        let free = self
            .variables
            .iter()
            .filter(|variable| variable.is_free())
            .count();
        (free + 64)
            * self
                .shelves
                .iter()
                .map(|shelf| shelf.variables.len())
                .sum::<usize>()
    }

    fn reindex(&mut self) {
        self.variables.sort_by_key(order);
        let (points, slots) = distinct_points(&self.variables);
        self.slots = slots;
        self.rows.activate(points);
    }
}

fn order(variable: &Variable) -> (u32, u32) {
    (variable.point, variable.id)
}

/// The points of `variables`, which ascend, and the position of each variable's among them.
fn distinct_points(variables: &[Variable]) -> (Vec<usize>, Vec<usize>) {
    let repeated: Vec<_> = variables
        .iter()
        .map(|variable| variable.point as usize)
        .collect();
    let mut points = repeated.clone();
    points.dedup();
    let slots = positions(&points, &repeated);
    (points, slots)
}

/// Sums the steps of each point, and drops those that come to 0. The rest are put in an order that
/// keeps their running sum near 0, and so the rounding of sums of their rows small.
fn by_point(mut steps: Vec<(usize, f64)>) -> Vec<(usize, f64)> {
    steps.retain(|&(_, step)| step != 0.0);
    steps.sort_by_key(|&(point, _)| point);
    let totals = steps
        .chunk_by(|a, b| a.0 == b.0)
        .map(|steps| (steps[0].0, steps.iter().map(|&(_, step)| step).sum()));
    let (mut rising, mut falling): (Vec<(usize, f64)>, Vec<_>) = totals
        .filter(|&(_, step)| step != 0.0)
        .partition(|&(_, step)| step > 0.0);
    let mut sum = 0.0;
    let next = || {
        let (first, second) = if sum > 0.0 {
            (&mut falling, &mut rising)
        } else {
            (&mut rising, &mut falling)
        };
        first
            .pop()
            .or_else(|| second.pop())
            .inspect(|(_, step)| sum += step)
    };
    std::iter::from_fn(next).collect()
}

fn subtract(variables: &mut [Variable], slots: &[usize], sums: &[f64]) -> Result<()> {
    check_finite(sums)?;
    variables
        .iter_mut()
        .zip(slots)
        .for_each(|(variable, &slot)| variable.score -= sums[slot]);
    Ok(())
}

/// Fails if any of the numbers that the solver has met is NaN or infinite.
pub(crate) fn check_finite<T: Float>(values: &[T]) -> Result<()> {
    let problem = "a value is not finite: the kernel gives NaN or infinity, or its values times C overflow; scale the data or lower C";
    first_non_finite(values).map_or(Ok(()), |_| Err(Error::Data(problem.into())))
}
