//! Weighted statistics of each column, in memory that follows the stored values.

use std::{array, ops::Range};

use rayon::prelude::*;
use wideberth_vectors::{Dense, Float, MatrixView, Row, Rows, power_of_two, vectorized, with_rows};

use crate::{Samples, Slots};

/// The number of values that is worth handing to another thread.
const VALUES_PER_TASK: usize = 1 << 16;

/// The number of rows that are read together, so that none waits for the memory of another.
const ROWS_IN_STEP: usize = 4;

/// The number of narrow rows that are read as one.
const ROWS_PER_LINE: usize = 16;

/// What a NaN does to the mean of its column.
#[derive(Clone, Copy, PartialEq)]
pub enum Nan {
    /// It is left out.
    Skipped,
    /// It makes the mean NaN.
    Spreads,
}

/// The least, greatest and mean value of a column; 0 if there is none.
#[derive(Debug, Clone, Copy)]
pub struct Summary {
    /// The least.
    pub min: f64,
    /// The greatest.
    pub max: f64,
    /// The mean.
    pub mean: f64,
}

/// A value with its weight.
pub type Cell = (f64, f64);

/// The columns of a matrix, over the rows of positive weight.
pub struct Columns<'x> {
    x: &'x MatrixView<'x>,
    weights: Option<&'x [f64]>,
    total_weight: f64,
    /// The number of stored values.
    pub stored: usize,
    /// The columns that the statistics are listed for.
    pub slots: Slots,
    /// Whether only the stored values are visited. Rows that store an eighth are spread out instead.
    is_sparse: bool,
    /// For each slot of a sparse matrix, the weight of the zeros that it does not store, if any.
    zeros: Vec<Option<f64>>,
}

impl<'x> Columns<'x> {
    /// The columns of `x`, whose rows have `weights`.
    pub fn new(x: &'x MatrixView<'x>, weights: Option<&'x [f64]>) -> Self {
        let total_weight = weights.map_or(x.len() as f64, |weights| weights.iter().sum());
        let mut columns = Self {
            x,
            weights,
            total_weight,
            stored: x.stored_values(),
            slots: Slots::of(x),
            is_sparse: 8 * x.stored_values() < x.len().saturating_mul(x.columns()),
            zeros: Vec::new(),
        };
        if columns.is_sparse {
            let count = |[count, sum]: [f64; 2], _, _, weight| [count + 1.0, sum + weight];
            let stored = columns.reduce([0.0; 2], [], count, add);
            let rows = columns.present(0..x.len()).count() as f64;
            let zeros = |[count, share]: [f64; 2]| (count < rows).then_some((1.0 - share).max(0.0));
            columns.zeros = stored.into_iter().map(zeros).collect();
        }
        columns
    }

    /// Those of `rows` that have weight, with their weights.
    #[inline(always)]
    fn present(&self, rows: Range<usize>) -> impl Iterator<Item = (usize, f64)> {
        rows.map(|row| (row, self.weights.map_or(1.0, |weights| weights[row])))
            .filter(|&(_, weight)| weight > 0.0)
    }

    /// The [`Summary`] of each column.
    pub fn summaries(&self, nan: Nan) -> Vec<Summary> {
        let empty = [f64::INFINITY, f64::NEG_INFINITY, 0.0, 0.0];
        let merge = |[min, max, sum, share]: [f64; 4], [low, high, part, weight]: [f64; 4]| {
            // A comparison with NaN is false, so it changes neither extreme.
            [
                if low < min { low } else { min },
                if high > max { high } else { max },
                sum + part,
                share + weight,
            ]
        };
        let update = move |state, _, value: f64, weight: f64| {
            let is_left_out = (nan == Nan::Skipped) & value.is_nan();
            let (part, weight) = if is_left_out {
                (0.0, 0.0)
            } else {
                (weight * value, weight)
            };
            merge(state, [value, value, part, weight])
        };
        let summary = |[min, max, sum, share]: [f64; 4]| {
            if min > max {
                return Summary {
                    min: 0.0,
                    max: 0.0,
                    mean: sum,
                };
            }
            // Clamping makes the mean of a constant column exact.
            Summary {
                min,
                max,
                mean: (sum / share).clamp(min, max),
            }
        };
        self.reduce(empty, [], update, merge)
            .into_iter()
            .map(summary)
            .collect()
    }

    /// The mean and the population standard deviation of each column, which must hold no NaN.
    ///
    /// Deviations are taken from the first estimate of the mean, so an offset costs no digits, and
    /// in units of the range, so no square overflows or vanishes.
    pub fn moments(&self, summaries: &[Summary]) -> Vec<(f64, f64)> {
        let means: Vec<_> = summaries.iter().map(|column| column.mean).collect();
        let units: Vec<_> = summaries
            .iter()
            .map(|column| power_of_two((column.max - column.min).recip()))
            .collect();
        let update = |sums, [mean, unit]: [f64; 2], value: f64, weight: f64| {
            let deviation = (value - mean) * unit;
            add(sums, [weight * deviation, weight * deviation * deviation])
        };
        let sums = self.reduce([0.0; 2], [&means, &units], update, add);
        (sums.into_iter().zip(means).zip(units))
            .map(|(([bias, squares], mean), unit)| {
                (
                    mean + bias / unit,
                    (squares - bias * bias).max(0.0).sqrt() / unit,
                )
            })
            .collect()
    }

    /// [`moments`](Self::moments) without summaries, and nearly always in one pass. A column that
    /// holds NaN or infinity has a mean that is not finite.
    pub fn means_and_deviations(&self) -> Vec<(f64, f64)> {
        let first = self
            .present(0..self.x.len())
            .next()
            .map_or(0, |(row, _)| row);
        let mut origins = vec![0.0; self.slots.len()];
        self.visit(first..first + 1, 1.0, |slot, value, _| {
            origins[slot] = value
        });
        let merge = |a: [f64; 3], b: [f64; 3]| [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
        let update = move |sums, [origin]: [f64; 1], value: f64, weight: f64| {
            let offset = value - origin;
            merge(
                sums,
                [weight * offset, weight * offset * offset, offset.abs()],
            )
        };
        // Offsets from the first row do, unless it is far out or a square is out of range.
        let moments = |([shift, square, reach], origin): ([f64; 3], &f64)| {
            let variance = square - shift * shift;
            let is_sound = variance > 1e-5 * square && (1e-280..1e280).contains(&variance);
            (is_sound || reach == 0.0).then(|| (origin + shift, variance.sqrt()))
        };
        let sums = self.reduce([0.0; 3], [&origins], update, merge);
        let quick = sums
            .into_iter()
            .zip(&origins)
            .map(moments)
            .collect::<Option<_>>();
        quick.unwrap_or_else(|| self.moments(&self.summaries(Nan::Spreads)))
    }

    /// Folds the values of each column, with their shares of the total weight, into `K` numbers.
    /// `update` also gets the column's `constants`. The order of operations depends on the data alone.
    fn reduce<const K: usize, const C: usize>(
        &self,
        empty: [f64; K],
        constants: [&[f64]; C],
        update: impl Fn([f64; K], [f64; C], f64, f64) -> [f64; K] + Copy + Sync,
        merge: impl Fn([f64; K], [f64; K]) -> [f64; K],
    ) -> Vec<[f64; K]> {
        let (x, slots) = (self.x, self.slots.len());
        let by_slot: Vec<[f64; C]> = (0..slots)
            .map(|slot| constants.map(|of| of[slot]))
            .collect();
        let reduce_sparse = |rows| {
            let mut states = vec![empty; slots];
            let (own, by_slot) = (&mut states[..], &by_slot[..slots]);
            self.visit(rows, self.total_weight, move |slot, value, share| {
                own[slot] = update(own[slot], by_slot[slot], value, share);
            });
            states
        };
        let reduce_dense = |x: &MatrixView<'_>, rows, constants: [&[f64]; C], width| {
            // One array for each of the `K` numbers lets the loop run on vectors.
            let mut states = empty.map(|start| vec![start; width]);
            let shares =
                (self.present(rows)).map(|(row, weight)| (row, weight / self.total_weight));
            let shares = Vec::from_iter(shares);
            let (groups, rest) = shares.as_chunks::<ROWS_IN_STEP>();
            with_rows!(x, x => vectorized!(_ => {
                update_rows(&mut states, constants, x, groups, update);
                update_rows(&mut states, constants, x, rest.as_chunks::<1>().0, update);
            }));
            Vec::from_iter((0..width).map(|slot| array::from_fn(|k| states[k][slot])))
        };
        // Each slot of a part comes once, or several times over.
        let reduce_part = |rows: Range<usize>| {
            if self.is_sparse {
                return reduce_sparse(rows);
            }
            let Some(lines) = self.side_by_side(rows.clone()) else {
                return reduce_dense(x, rows, constants, slots);
            };
            let repeated = constants.map(|of| of.repeat(ROWS_PER_LINE));
            let repeated = repeated.each_ref().map(|of| &of[..]);
            let rest = rows.start + lines.len() * ROWS_PER_LINE..rows.end;
            let mut states = reduce_dense(&lines, 0..lines.len(), repeated, lines.columns());
            states.extend(reduce_dense(x, rest, constants, slots));
            states
        };

        let tasks = (self.stored / VALUES_PER_TASK.max(8 * slots)).clamp(1, 16);
        let parts: Vec<Vec<[f64; K]>> = (0..tasks)
            .into_par_iter()
            .map(|task| task * x.len() / tasks..(task + 1) * x.len() / tasks)
            .map(reduce_part)
            .collect();
        let total = |slot: usize| {
            let stored = parts
                .iter()
                .flat_map(|part| part[slot..].iter().step_by(slots));
            let stored = stored.copied().fold(empty, &merge);
            self.zeros_at(slot)
                .map_or(stored, |share| update(stored, by_slot[slot], 0.0, share))
        };
        (0..slots).map(total).collect()
    }

    /// Many narrow `rows` as fewer and longer lines, which fill vectors, if they lie that way in memory.
    fn side_by_side(&self, rows: Range<usize>) -> Option<MatrixView<'x>> {
        fn lines<'x, T: Float>(x: &'x Dense<'_, T>, rows: Range<usize>) -> Option<MatrixView<'x>> {
            let (count, width) = (rows.len() / ROWS_PER_LINE, ROWS_PER_LINE * x.columns());
            let values = &x.as_slice()?[rows.start * x.columns()..][..count * width];
            Some(Dense::borrowed(count, width, values).ok()?.into())
        }
        match self.x {
            _ if self.weights.is_some() || self.x.columns() >= 32 || rows.len() < 512 => None,
            MatrixView::DenseF32(x) => lines(x, rows),
            MatrixView::DenseF64(x) => lines(x, rows),
            _ => None,
        }
    }

    fn zeros_at(&self, slot: usize) -> Option<f64> {
        self.zeros.get(slot).copied().flatten()
    }

    /// Calls `visit(slot, value, weight / unit)` for each value stored in `rows`.
    fn visit(&self, rows: Range<usize>, unit: f64, mut visit: impl FnMut(usize, f64, f64)) {
        let all = self.slots.is_all();
        with_rows!(self.x, x => for (row, weight) in self.present(rows) {
            let weight = weight / unit;
            for (column, value) in x.row(row).entries() {
                if let Some(slot) = if all { Some(column) } else { self.slots.find(column) } {
                    visit(slot, value, weight);
                }
            }
        });
    }

    /// `statistic` of each column's cells, which it gets in ascending order and without NaNs.
    pub fn order_statistics(&self, statistic: fn(&[Cell]) -> f64) -> Vec<f64> {
        let finish = |mut cells: Vec<Cell>| {
            cells.retain(|(value, _)| !value.is_nan());
            cells.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            statistic(&cells)
        };
        if !self.is_sparse {
            let cells = |column| {
                with_rows!(self.x, x => {
                    self.present(0..x.len()).map(|(row, weight)| (x.row(row).value(column), weight)).collect()
                })
            };
            return (0..self.slots.len())
                .into_par_iter()
                .map(cells)
                .map(finish)
                .collect();
        }
        let mut columns = vec![Vec::new(); self.slots.len()];
        self.visit(0..self.x.len(), 1.0, |slot, value, weight| {
            columns[slot].push((value, weight))
        });
        let with_zeros = |(slot, mut cells): (usize, Vec<Cell>)| {
            // Shares are rounded; whole weights must stay exact for ties to be seen.
            let stored: f64 = cells.iter().map(|(_, weight)| weight).sum();
            cells.extend(
                self.zeros_at(slot)
                    .map(|_| (0.0, (self.total_weight - stored).max(0.0))),
            );
            cells
        };
        columns
            .into_par_iter()
            .enumerate()
            .map(with_zeros)
            .map(finish)
            .collect()
    }
}

/// Folds each group of `R` rows of `x`, given with their shares of the weight, into `states`.
#[inline(always)]
fn update_rows<const K: usize, const C: usize, const R: usize>(
    states: &mut [Vec<f64>; K],
    constants: [&[f64]; C],
    x: &impl Rows,
    groups: &[[(usize, f64); R]],
    update: impl Fn([f64; K], [f64; C], f64, f64) -> [f64; K],
) {
    let slots = states[0].len();
    let states = states.each_mut().map(|state| &mut state[..slots]);
    let constants = constants.map(|constants| &constants[..slots]);
    let mut scratch = [const { Vec::new() }; R];
    for (position, &group) in groups.iter().enumerate() {
        let rows = group.map(|(row, _)| x.row(row));
        let next = groups
            .get(position + 1)
            .filter(|_| !x.selection().is_all() || slots <= 512);
        let mut values = [&[][..]; R];
        for (r, scratch) in scratch.iter_mut().enumerate() {
            if let Some(next) = next {
                x.row(next[r].0).prefetch();
            }
            values[r] = &rows[r].spread(slots, scratch)[..slots];
        }
        for slot in 0..slots {
            let mut state = array::from_fn(|k| states[k][slot]);
            let constants = array::from_fn(|c| constants[c][slot]);
            for r in 0..R {
                state = update(state, constants, values[r][slot].to_f64(), group[r].1);
            }
            (0..K).for_each(|k| states[k][slot] = state[k]);
        }
    }
}

#[inline(always)]
fn add([a, b]: [f64; 2], [c, d]: [f64; 2]) -> [f64; 2] {
    [a + c, b + d]
}
