//! Two-variable steps on the dense block of a working set.

use std::ops::Range;

use wideberth_vectors::simd::{Aligned, Simd};
use wideberth_vectors::{Float, vectorized};

use crate::Selection;
use crate::scan::{Arrays, Pair};
use crate::variables::{Extremes, Variable};

/// The variables of a working set, with each group padded to whole vectors by frozen copies.
pub(crate) struct Block {
    pub variables: Vec<Variable>,
    /// For each of them, its place among the active variables.
    pub places: Vec<usize>,
    groups: Vec<Range<usize>>,
}

/// When the steps on a block end.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Goal {
    pub gap: f64,
    pub max_steps: u64,
}

impl Block {
    /// The widest vector at any level, so that the padding is the same at all of them.
    const PADDING: usize = 16;

    pub fn new(active: &[Variable], working_set: &[usize]) -> Self {
        let mut block = Self {
            variables: Vec::new(),
            places: Vec::new(),
            groups: Vec::new(),
        };
        for group in [0, 1] {
            let start = block.places.len();
            block.places.extend(
                working_set
                    .iter()
                    .filter(|&&place| active[place].group == group),
            );
            block
                .variables
                .extend(block.places[start..].iter().map(|&place| active[place]));
            if let Some(&place) = block.places[start..].last() {
                let (end, last) = (
                    block.places.len().next_multiple_of(Self::PADDING),
                    active[place],
                );
                block.places.resize(end, place);
                block.variables.resize(
                    end,
                    Variable {
                        lower: last.value,
                        upper: last.value,
                        ..last
                    },
                );
                block.groups.push(start..end);
            }
        }
        block
    }

    /// The number of variables that are at neither bound.
    pub fn free(&self) -> usize {
        self.variables.iter().filter(|v| v.is_free()).count()
    }

    /// Improves the variables' values, given their square block of K. Returns the number of steps.
    pub fn optimise<T: Float>(&mut self, kernel: &[T], goal: Goal, selection: Selection) -> u64 {
        let len = self.variables.len();
        // Only differences of scores matter, and near 0 they keep their digits in `T`.
        let centres = Extremes::of(&self.variables).map(Extremes::midpoint);
        let scores = self
            .variables
            .iter()
            .map(|variable| T::from_f64(variable.score - centres[usize::from(variable.group)]));
        let diagonal = (0..len).map(|i| kernel[i * len + i]);
        let mut arrays = Arrays::new(Aligned::collect(scores), Aligned::collect(diagonal));
        for (i, variable) in self.variables.iter().enumerate() {
            arrays.set_freedom(i, variable.can_rise(), variable.can_fall());
        }
        vectorized!(simd => self.take_steps(simd, kernel, &mut arrays, goal, selection))
    }

    #[inline(always)]
    fn take_steps<T: Float, S: Simd>(
        &mut self,
        simd: S,
        kernel: &[T],
        arrays: &mut Arrays<T>,
        goal: Goal,
        selection: Selection,
    ) -> u64 {
        let len = self.variables.len();
        let row = |i: usize| &kernel[i * len..][..len];
        let largest = arrays
            .diagonal
            .iter()
            .fold(0.0, |largest, value| value.to_f64().abs().max(largest));
        let least_curvature = T::from_f64(if largest > 0.0 {
            largest * T::EPSILON
        } else {
            1.0
        });

        let (mut pair, mut step) = (Pair::default(), 0.0);
        for steps in 0..goal.max_steps {
            let (rising_row, falling_row) = (row(pair.rising), row(pair.falling));
            let (mut gap, mut worst_group) = (goal.gap, None);
            for group in &self.groups {
                let candidate = arrays.update(
                    simd,
                    group.clone(),
                    T::from_f64(step),
                    rising_row,
                    falling_row,
                );
                // Only NaN can put a position out of range, and the caller reports that.
                if candidate.rising.max(candidate.falling) < len
                    && arrays.violation(candidate).to_f64() > gap
                {
                    (gap, worst_group, pair) =
                        (arrays.violation(candidate).to_f64(), Some(group), candidate);
                }
            }
            let Some(group) = worst_group else {
                return steps;
            };

            if selection == Selection::SecondOrder {
                let falling = arrays.best_partner(
                    simd,
                    group.clone(),
                    pair.rising,
                    row(pair.rising),
                    least_curvature,
                );
                if falling < len && arrays.violation(Pair { falling, ..pair }) > T::ZERO {
                    pair.falling = falling;
                }
            }
            let Pair {
                rising: i,
                falling: j,
            } = pair;
            let (k_ii, k_jj) = (arrays.diagonal[i].to_f64(), arrays.diagonal[j].to_f64());
            let curvature = (k_ii + k_jj - 2.0 * row(i)[j].to_f64())
                .max(T::EPSILON * (k_ii.abs() + k_jj.abs()));
            step = transfer(
                &mut self.variables,
                pair,
                arrays.violation(pair).to_f64() / curvature,
            );
            for moved in [i, j] {
                arrays.set_freedom(
                    moved,
                    self.variables[moved].can_rise(),
                    self.variables[moved].can_fall(),
                );
            }
        }
        goal.max_steps
    }
}

/// Moves `wanted` from one variable to the other, or as much as their bounds allow, and returns it.
#[inline(always)]
fn transfer(variables: &mut [Variable], Pair { rising, falling }: Pair, wanted: f64) -> f64 {
    let room_above = variables[rising].upper - variables[rising].value;
    let room_below = variables[falling].value - variables[falling].lower;
    let step = wanted.min(room_above).min(room_below);
    variables[rising].shift(step);
    variables[falling].shift(-step);
    step
}
