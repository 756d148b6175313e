//! Squared distances from rows to centres in double precision, one pair at a time.

use rayon::prelude::*;
use wideberth_neighbors::Norm;
use wideberth_vectors::simd::{Simd, f64x8, prelude::*};
use wideberth_vectors::{Float, MatrixView, Row, Rows, SparseRow, sparse, vectorized};

use super::space::{Space, Targets};

impl Space<'_> {
    /// The squared distance from a row to a centre, in the data's units.
    #[inline(always)]
    pub(super) fn exact(&self, row: usize, targets: &Targets, centre: usize) -> f64 {
        match (&self.x, &targets.centres) {
            (MatrixView::SparseF32(x), MatrixView::DenseF64(centres)) => {
                sparse_distance(x.row(row), &centres[centre], targets.norms[centre])
            }
            (MatrixView::SparseF64(x), MatrixView::DenseF64(centres)) => {
                sparse_distance(x.row(row), &centres[centre], targets.norms[centre])
            }
            _ => Norm::Squares.between(&self.x, row, &targets.centres, centre),
        }
    }

    /// The squared distance from each row to the centre that its label names.
    pub(super) fn distances(&self, targets: &Targets, labels: &[u32]) -> Vec<f64> {
        let (mut distances, step) = (vec![0.0; labels.len()], self.x.rows_per_task().min(4096));
        let tasks = distances
            .par_chunks_mut(step)
            .zip(labels.par_chunks(step))
            .enumerate();
        tasks.for_each(|(task, (out, labels))| {
            self.write_distances(targets, task * step, labels, out)
        });
        distances
    }

    /// Unlike [`exact`](Self::exact), these decide no ties, so they are summed in the fastest order.
    fn write_distances(&self, targets: &Targets, first: usize, labels: &[u32], out: &mut [f64]) {
        let rows = (first..).zip(labels).zip(out);
        match (&self.x, &targets.centres) {
            (MatrixView::DenseF32(x), MatrixView::DenseF64(centres)) => {
                vectorized!(simd => for ((row, &label), out) in rows {
                    *out = dense_distance(simd, x.row(row), centres.row(label as usize));
                })
            }
            (MatrixView::DenseF64(x), MatrixView::DenseF64(centres)) => {
                vectorized!(simd => for ((row, &label), out) in rows {
                    *out = dense_distance(simd, x.row(row), centres.row(label as usize));
                })
            }
            _ => rows
                .for_each(|((row, &label), out)| *out = self.exact(row, targets, label as usize)),
        }
    }
}

#[inline(always)]
fn dense_distance<S: Simd, T: Float>(simd: S, row: &[T], centre: &[f64]) -> f64 {
    let ((runs, rest), (centres, last)) = (row.as_chunks::<8>(), centre.as_chunks::<8>());
    // Two sums hide the latency of the additions.
    let mut sums = [f64x8::splat(simd, 0.0); 2];
    for (run, centre) in runs.iter().zip(centres) {
        let difference =
            f64x8::from_slice(simd, &run.map(T::to_f64)) - f64x8::from_slice(simd, centre);
        sums = [sums[1], difference.mul_add(difference, sums[0])];
    }
    let squares = (rest.iter().zip(last)).map(|(value, centre)| (value.to_f64() - centre).powi(2));
    (sums[0] + sums[1]).reduce_sum() + squares.sum::<f64>()
}

/// Takes the row's entries alone, unless the rest of the centre's norm would cancel.
fn sparse_distance<T: Float>(row: SparseRow<'_, T>, centre: &[f64], norm: f64) -> f64 {
    let (mut differences, mut covered) = (0.0, 0.0);
    for (column, value) in row.entries() {
        differences += (value - centre[column]).powi(2);
        covered += centre[column].powi(2);
    }
    let distance = differences + (norm - covered);
    if distance >= 1e-3 * norm {
        distance
    } else {
        sparse::squared_distance_dense(row, centre)
    }
}
