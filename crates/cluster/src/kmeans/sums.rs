//! The clusters' weighted sums, kept up to date by the rows that move.
//!
//! Each sum also keeps what its additions rounded off. So neither a large offset nor an outlier
//! that passes through a cluster leaves a trace in its mean.

use std::ops::Range;

use rayon::prelude::*;
use wideberth_estimator::{Result, Samples};
use wideberth_vectors::{
    Dense, Float, MatrixView, Row, Rows, simd::Aligned, slices, vectorized, with_rows,
};

use super::{Centres, bounds::Move};

/// Below this many values, moves are applied on one thread.
const SERIAL: usize = 1 << 15;
/// The most parts in which moves are summed.
const PARTS: usize = 8;

struct Sum {
    rows: isize,
    weight: [f64; 2],
    values: Aligned<f64>,
    residues: Aligned<f64>,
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
        self.rows += if weight > 0.0 { 1 } else { -1 };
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
        for ((sum, residue), value) in self.values.iter_mut().zip(&mut *self.residues).zip(row) {
            accumulate(sum, residue, weight * value.to_f64());
        }
    }

    #[inline(always)]
    fn absorb(&mut self, other: &Self) {
        self.rows += other.rows;
        let [total, residue] = &mut self.weight;
        for weight in other.weight {
            accumulate(total, residue, weight);
        }
        self.add_dense(&other.values, 1.0);
        self.add_dense(&other.residues, 1.0);
    }

    fn weight(&self) -> f64 {
        (self.weight[0] + self.weight[1]).max(f64::MIN_POSITIVE)
    }

    #[inline(always)]
    fn write_mean(&self, mean: &mut [f64]) {
        let weight = self.weight();
        for ((mean, &sum), residue) in mean.iter_mut().zip(&*self.values).zip(&*self.residues) {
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
        let empty = |_| Sum {
            rows: 0,
            weight: [0.0; 2],
            values: Aligned::zeros(columns),
            residues: Aligned::zeros(columns),
        };
        Self((0..k).map(empty).collect())
    }

    /// Adds each row to the cluster that its label names.
    pub fn add(&mut self, x: &MatrixView<'_>, weights: &[f64], labels: &[u32]) {
        self.in_parts(x, labels.len(), &|sums, part| {
            vectorized!(_ => for row in part {
                sums.0[labels[row] as usize].add(x, row, weights[row]);
            });
        });
    }

    /// Takes each moved row from one cluster to the other.
    pub fn apply(&mut self, x: &MatrixView<'_>, weights: &[f64], moves: &[Move]) {
        self.in_parts(x, moves.len(), &|sums, part| {
            vectorized!(_ => for &Move { row, from, to } in &moves[part] {
                sums.0[from as usize].add(x, row, -weights[row]);
                sums.0[to as usize].add(x, row, weights[row]);
            });
        });
    }

    /// Makes `count` changes. Many are summed in a few parts, whose bounds do not depend on the
    /// threads.
    fn in_parts(
        &mut self,
        x: &MatrixView<'_>,
        count: usize,
        change: &(dyn Fn(&mut Self, Range<usize>) + Sync),
    ) {
        let (k, columns) = (self.0.len(), x.columns());
        let per_row = if x.is_sparse() { 64 } else { columns.max(16) };
        let size = (SERIAL.max(8 * k * columns) / per_row).max(count.div_ceil(PARTS));
        if count < 2 * size {
            return change(self, 0..count);
        }
        let sum_up = |first: usize| {
            let mut sums = Self::new(k, columns);
            change(&mut sums, first..count.min(first + size));
            sums
        };
        for part in Vec::from_par_iter((0..count).into_par_iter().step_by(size).map(sum_up)) {
            vectorized!(_ => for (sum, other) in self.0.iter_mut().zip(&part.0) {
                sum.absorb(other);
            });
        }
    }

    /// The number of rows in `cluster`.
    pub fn rows(&self, cluster: usize) -> usize {
        self.0[cluster].rows as usize
    }

    /// The weight of `cluster`, which is 0 if it is empty.
    pub fn size(&self, cluster: usize) -> f64 {
        let sum = &self.0[cluster];
        if sum.rows > 0 { sum.weight() } else { 0.0 }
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
