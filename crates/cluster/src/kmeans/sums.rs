//! The clusters' weighted sums, kept up to date by the rows that move.
//!
//! Each sum also keeps what its additions rounded off. So neither a large offset nor an outlier
//! that passes through a cluster leaves a trace in its mean.

use rayon::prelude::*;
use wideberth_estimator::{Result, Samples};
use wideberth_vectors::{Dense, Float, MatrixView, Row, Rows, slices, vectorized, with_rows};

use super::{Centres, bounds::Move};

/// Below this many values, moves are applied on one thread.
const SERIAL: usize = 1 << 16;

#[derive(Clone)]
struct Sum {
    rows: usize,
    weight: [f64; 2],
    values: Vec<f64>,
    residues: Vec<f64>,
}

/// Adds `term` to `sum`, and the rounding error to `residue` (Knuth's two-sum).
#[inline(always)]
fn accumulate(sum: &mut f64, residue: &mut f64, term: f64) {
    let total = *sum + term;
    let taken = total - *sum;
    *residue += (*sum - (total - taken)) + (term - taken);
    *sum = total;
}

impl Sum {
    /// Adds a row, or removes it if `weight` is negative.
    #[inline(always)]
    fn add(&mut self, x: &MatrixView<'_>, row: usize, weight: f64) {
        self.rows = if weight > 0.0 {
            self.rows + 1
        } else {
            self.rows - 1
        };
        let [total, residue] = &mut self.weight;
        accumulate(total, residue, weight);
        match x {
            MatrixView::DenseF32(x) => self.add_dense(x.row(row), weight),
            MatrixView::DenseF64(x) => self.add_dense(x.row(row), weight),
            _ => with_rows!(x, x => for (column, value) in x.row(row).entries() {
                accumulate(&mut self.values[column], &mut self.residues[column], weight * value);
            }),
        }
    }

    #[inline(always)]
    fn add_dense<T: Float>(&mut self, row: &[T], weight: f64) {
        for ((sum, residue), value) in self.values.iter_mut().zip(&mut self.residues).zip(row) {
            accumulate(sum, residue, weight * value.to_f64());
        }
    }

    fn weight(&self) -> f64 {
        (self.weight[0] + self.weight[1]).max(f64::MIN_POSITIVE)
    }

    #[inline(always)]
    fn write_mean(&self, mean: &mut [f64]) {
        let weight = self.weight();
        for ((mean, &sum), residue) in mean.iter_mut().zip(&self.values).zip(&self.residues) {
            // One correction makes the mean of equal values that value.
            let rough = sum / weight;
            *mean = rough + (rough.mul_add(-weight, sum) + residue) / weight;
        }
    }
}

/// One sum for each cluster.
pub(super) struct Sums(Vec<Sum>);

impl Sums {
    pub fn new(k: usize, columns: usize) -> Self {
        let zeros = vec![0.0; columns];
        Self(vec![
            Sum {
                rows: 0,
                weight: [0.0; 2],
                values: zeros.clone(),
                residues: zeros
            };
            k
        ])
    }

    /// Each cluster takes its moves in order, however the clusters are shared out.
    pub fn apply(&mut self, x: &MatrixView<'_>, weights: &[f64], moves: &[Move]) {
        let tasks = if moves.len() * x.columns() < SERIAL {
            1
        } else {
            rayon::current_num_threads()
        };
        let share = self.0.len().div_ceil(tasks);
        self.0.par_chunks_mut(share).enumerate().for_each(|(task, sums)| {
            vectorized!(_ => for &Move { row, from, to } in moves {
                for (cluster, sign) in [(from, -1.0), (Some(to), 1.0)] {
                    let at = cluster.map_or(usize::MAX, |cluster| (cluster as usize).wrapping_sub(task * share));
                    if let Some(sum) = sums.get_mut(at) {
                        sum.add(x, row, sign * weights[row]);
                    }
                }
            });
        });
    }

    /// The number of rows in `cluster`.
    pub fn rows(&self, cluster: usize) -> usize {
        self.0[cluster].rows
    }

    /// The weight of `cluster`.
    pub fn weight(&self, cluster: usize) -> f64 {
        self.0[cluster].weight()
    }

    /// The clusters' means, and their squared distances from `old`. An empty cluster stays put.
    pub fn means(&self, old: &Centres) -> Result<(Centres, Vec<f64>)> {
        let mut means = vec![0.0; old.len() * old.columns()];
        let clusters = means
            .par_chunks_mut(old.columns())
            .zip(&self.0)
            .with_min_len(SERIAL.div_ceil(old.columns()));
        let shift = |(cluster, (mean, sum)): (usize, (&mut [f64], &Sum))| {
            match sum.rows {
                0 => mean.copy_from_slice(&old[cluster]),
                _ => vectorized!(_ => sum.write_mean(mean)),
            }
            slices::squared_distance(mean, &old[cluster])
        };
        let shifts = clusters.enumerate().map(shift).collect();
        Ok((Dense::new(old.len(), old.columns(), means)?, shifts))
    }
}
