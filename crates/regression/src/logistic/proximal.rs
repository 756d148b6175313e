//! Newton's step with an L1 penalty: coordinate descent on the loss's quadratic model.
//!
//! Coordinate k·width + j is the coefficient of zⱼ for output k, so that a sweep stays with one output
//! at a time.

use super::newton::Step;
use super::problem::{Problem, State};
use crate::coordinate::{Coordinate, Quadratic, Tabulated, descend, working_set};
use crate::design::{Columns, Design};
use crate::{Context, Result};

/// The most sweeps in one step, over the columns and over a tabulated Hessian.
const COLUMN_SWEEPS: usize = 200;
const TABLE_SWEEPS: usize = 2000;

/// Whether the whole Hessian costs less than the sweeps over the columns that it replaces.
pub(super) fn prefers_hessian(design: &Design<'_>, outputs: usize) -> bool {
    let size = design.width() * outputs;
    size <= 2048 && design.rows() * size * size <= 2000 * design.stored() * outputs
}

/// `columns` are given unless the problem [prefers the Hessian](prefers_hessian).
pub(super) fn step(
    problem: &Problem<'_>,
    columns: Option<&Columns>,
    state: &State,
    accuracy: f64,
    context: &Context,
) -> Result<Step> {
    let (design, outputs) = (problem.passes.design, problem.outputs);
    let width = design.width();
    let position = |index: usize| index % width * outputs + index / width;
    let rows = state
        .c
        .chunks(outputs)
        .zip(state.gradient.chunks(outputs))
        .enumerate();
    let all = rows.flat_map(|(j, (c, gradient))| {
        let (l1, l2) = (problem.l1[j], problem.l2[j]);
        // Until the set is chosen, the scale of a column stands in for its curvature.
        let curvature = j
            .checked_sub(1)
            .map_or(1.0, |slot| design.scale[slot].powi(2));
        c.iter()
            .zip(gradient)
            .enumerate()
            .map(move |(k, (&value, slope))| {
                (
                    Coordinate {
                        index: k * width + j,
                        value,
                        curvature,
                        l1,
                        l2,
                    },
                    -slope,
                )
            })
    });
    let (mut set, is_complete) = working_set(all);
    let is_solved = if let Some(columns) = columns {
        let mut model = ByColumns::new(problem, columns, state);
        for coordinate in &mut set {
            coordinate.curvature = columns.squares(
                coordinate.index % width,
                &model.outputs[coordinate.index / width].curvatures,
            );
        }
        descend(&mut model, &mut set, accuracy, COLUMN_SWEEPS, context)?.0 < COLUMN_SWEEPS
    } else {
        let size = width * outputs;
        let pulls = (0..size)
            .map(|index| -state.gradient[position(index)])
            .collect();
        let mut model = Tabulated {
            matrix: problem.hessian(&state.probabilities, outputs),
            pulls,
        };
        set.iter_mut().for_each(|coordinate| {
            coordinate.curvature = model.matrix[coordinate.index * (size + 1)]
        });
        descend(
            &mut model,
            &mut set,
            accuracy * accuracy,
            TABLE_SWEEPS,
            context,
        )?
        .0 < TABLE_SWEEPS
    };

    let (mut direction, mut slope) = (vec![0.0; state.c.len()], 0.0);
    for coordinate in set {
        let at = position(coordinate.index);
        direction[at] = coordinate.value - state.c[at];
        slope += state.gradient[at] * direction[at] + coordinate.penalty(coordinate.value)
            - coordinate.penalty(state.c[at]);
    }
    Ok(Step {
        direction,
        slope,
        is_complete,
        is_solved,
    })
}

/// The quadratic model, by rows. If a row's scores have moved by d, its slope for output k has moved by
/// w·pₖ(dₖ − Σₗ pₗdₗ). Only the current output's slopes are kept up to date.
struct ByColumns<'a> {
    columns: &'a Columns,
    gradient: &'a [f64],
    shares: &'a [f64],
    outputs: Vec<Output>,
    current: usize,
    slopes: Vec<f64>,
    /// Σ pₗdₗ over the other outputs.
    others: Vec<f64>,
}

struct Output {
    probabilities: Vec<f64>,
    /// w·p(1 − p).
    curvatures: Vec<f64>,
    /// p·d, as of when this output was last the current one.
    moves: Vec<f64>,
}

impl<'a> ByColumns<'a> {
    fn new(problem: &'a Problem<'_>, columns: &'a Columns, state: &'a State) -> Self {
        let shares = &problem.passes.design.shares;
        let zeros = || vec![0.0; shares.len()];
        let output = |k: usize| {
            let probabilities: Vec<f64> = state.probabilities[k..]
                .iter()
                .step_by(problem.outputs)
                .copied()
                .collect();
            let curvatures = probabilities
                .iter()
                .zip(shares)
                .map(|(p, share)| share * p * (1.0 - p))
                .collect();
            Output {
                probabilities,
                curvatures,
                moves: zeros(),
            }
        };
        let outputs = (0..problem.outputs).map(output).collect();
        Self {
            columns,
            gradient: &state.gradient,
            shares,
            outputs,
            current: 0,
            slopes: zeros(),
            others: zeros(),
        }
    }

    /// Makes the output of coordinate `index` the current one, and returns the column.
    #[inline]
    fn turn_to(&mut self, index: usize) -> usize {
        let width = self.gradient.len() / self.outputs.len();
        if let Ok([old, new]) = self.outputs.get_disjoint_mut([self.current, index / width]) {
            let rows = self
                .slopes
                .iter_mut()
                .zip(&mut self.others)
                .zip(self.shares)
                .enumerate();
            for (row, ((slope, others), share)) in rows {
                let (p, q) = (old.probabilities[row], new.probabilities[row]);
                old.moves[row] = if p < 1.0 {
                    (*slope + share * p * *others) / (share * (1.0 - p))
                } else {
                    0.0
                };
                *others += old.moves[row] - new.moves[row];
                *slope = share * ((1.0 - q) * new.moves[row] - q * *others);
            }
            self.current = index / width;
        }
        index % width
    }
}

impl Quadratic for ByColumns<'_> {
    fn pull(&mut self, index: usize) -> f64 {
        let j = self.turn_to(index);
        -self.gradient[j * self.outputs.len() + self.current] - self.columns.dot(j, &self.slopes)
    }

    fn advance(&mut self, index: usize, step: f64) {
        let j = self.turn_to(index);
        self.columns.add_weighted_to(
            &mut self.slopes,
            step,
            &self.outputs[self.current].curvatures,
            j,
        );
    }
}
