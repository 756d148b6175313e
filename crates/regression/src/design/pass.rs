//! The pass over the rows that every gradient of a linear model takes: scores S = ZC, a function of
//! each row's scores that leaves slopes R in their place, and G = ZᵀR.
//!
//! C and G have a row for each entry of z and a column for each output.

use rayon::prelude::*;
use wideberth_vectors::products::{Factor, add_scaled, multiply_serial};
use wideberth_vectors::{
    Csr, Row, Rows, SparseRow, simd::Aligned, slices::dot, sparse, vectorized,
};

use super::{Columns, Design};
use crate::Result;

/// The number of dense rows that are used twice while they are in the cache.
const BLOCK: usize = 48;
/// The number of sparse lines in one task.
const LINES: usize = 256;

type Keeping<'a> = dyn Fn(usize, &mut [f64], &mut [f64]) -> f64 + Sync + 'a;

pub(crate) struct Passes<'a> {
    pub design: &'a Design<'a>,
    /// The rows of a sparse Z, without the constant, and its columns.
    sparse: Option<(Csr<'static, f64>, Columns)>,
    parts: usize,
}

impl<'a> Passes<'a> {
    pub fn new(design: &'a Design<'a>) -> Result<Self> {
        let columns = || {
            design
                .x
                .is_sparse()
                .then(|| Columns::new(design, &vec![1.0; design.rows()]))
        };
        let (rows, columns) = rayon::join(|| design.sparse_rows(), columns);
        let parts = (design.stored() >> 14).min(design.rows() / (4 * BLOCK));
        Ok(Self {
            design,
            sparse: rows?.zip(columns.transpose()?),
            parts: 1 << parts.clamp(1, 16).ilog2(),
        })
    }

    /// The rows of Z without the constant, if it is sparse.
    pub fn sparse_rows(&self) -> Option<&Csr<'static, f64>> {
        self.sparse.as_ref().map(|(rows, _)| rows)
    }

    /// The columns of Z, if it is sparse.
    pub fn sparse_columns(&self) -> Option<&Columns> {
        self.sparse.as_ref().map(|(_, columns)| columns)
    }

    /// Overwrites `gradient` with G, and returns the sum of `visit(row, scores, kept)`, where `kept`
    /// is that row's part of `kept`, which has the shape of S.
    pub fn over_all(
        &self,
        c: &[f64],
        kept: &mut [f64],
        gradient: &mut [f64],
        visit: &Keeping<'_>,
    ) -> f64 {
        let (rows, outputs) = (self.design.rows(), c.len() / self.design.width());
        let least_tasks = if self.parts == 1 { usize::MAX } else { 1 };
        if let Some((by_row, by_column)) = &self.sparse {
            let mut scores = vec![0.0; kept.len()];
            let tasks = scores
                .par_chunks_mut(LINES * outputs)
                .zip(kept.par_chunks_mut(LINES * outputs));
            let forward = |(task, (scores, kept)): (usize, (&mut [f64], &mut [f64]))| {
                for (row, scores) in (task * LINES..).zip(scores.chunks_mut(outputs)) {
                    self.score(by_row.row(row), c, scores);
                }
                let rows = scores
                    .chunks_mut(outputs)
                    .zip(kept.chunks_mut(outputs))
                    .zip(task * LINES..);
                rows.map(|((scores, kept), row)| visit(row, scores, kept))
                    .sum::<f64>()
            };
            let sums: Vec<f64> = tasks
                .enumerate()
                .with_min_len(least_tasks)
                .map(forward)
                .collect();
            let tasks = gradient.par_chunks_mut(LINES * outputs).enumerate();
            tasks
                .with_min_len(least_tasks)
                .for_each(|(task, gradient)| {
                    for (j, gradient) in (task * LINES..).zip(gradient.chunks_mut(outputs)) {
                        by_column
                            .entries(j)
                            .into_iter()
                            .for_each(|column| combine(column, &scores, gradient));
                    }
                });
            return sums.iter().sum();
        }
        let part_rows = rows.div_ceil(self.parts);
        let sum_part = |(part, kept): (usize, &mut [f64])| {
            let (first, mut gradient) = (part * part_rows, vec![0.0; c.len()]);
            let rows = first..first + kept.len() / outputs;
            let sum = self.add_dense(rows, c, &mut gradient, &mut |row, scores| {
                visit(row, scores, &mut kept[(row - first) * outputs..][..outputs])
            });
            (sum, gradient)
        };
        let parts: Vec<_> = kept
            .par_chunks_mut(part_rows * outputs)
            .enumerate()
            .map(sum_part)
            .collect();
        gradient.fill(0.0);
        parts
            .iter()
            .for_each(|(_, part)| add_scaled(gradient, 1.0, part));
        parts.iter().map(|(sum, _)| sum).sum()
    }

    /// The same with nothing to keep.
    pub fn sum_all(
        &self,
        c: &[f64],
        gradient: &mut [f64],
        visit: &(dyn Fn(usize, &mut [f64]) -> f64 + Sync),
    ) -> f64 {
        let mut unused = vec![0.0; self.design.rows() * (c.len() / self.design.width())];
        self.over_all(c, &mut unused, gradient, &|row, scores, _| {
            visit(row, scores)
        })
    }

    /// The same with nothing to keep or to sum.
    pub fn multiply(
        &self,
        c: &[f64],
        product: &mut [f64],
        visit: &(dyn Fn(usize, &mut [f64]) + Sync),
    ) {
        self.sum_all(c, product, &|row, scores| {
            visit(row, scores);
            0.0
        });
    }

    /// The same for some rows.
    pub fn over_batch(
        &self,
        batch: &[usize],
        c: &[f64],
        gradient: &mut [f64],
        visit: &(dyn Fn(usize, &mut [f64]) -> f64 + Sync),
    ) -> f64 {
        let outputs = c.len() / self.design.width();
        if batch.len() == self.design.rows() {
            return self.sum_all(c, gradient, visit);
        }
        gradient.fill(0.0);
        let Some((by_row, _)) = &self.sparse else {
            return self.add_dense(batch.iter().copied(), c, gradient, &mut { visit });
        };
        let (mut scores, mut sum) = (vec![0.0; outputs], 0.0);
        for &row in batch {
            self.score(by_row.row(row), c, &mut scores);
            sum += visit(row, &mut scores);
            let slopes = by_row
                .row(row)
                .entries()
                .map(|(slot, value)| (1 + slot, value));
            for (j, value) in slopes.chain([(0, f64::from(self.design.intercept))]) {
                gradient[j * outputs..]
                    .iter_mut()
                    .zip(&scores)
                    .for_each(|(g, slope)| *g += value * slope);
            }
        }
        sum
    }

    /// Writes the scores of a sparse row.
    #[inline]
    pub fn score(&self, row: SparseRow<'_, f64>, c: &[f64], scores: &mut [f64]) {
        combine(row, &c[scores.len()..], scores);
        scores
            .iter_mut()
            .zip(c)
            .for_each(|(score, c)| *score += f64::from(self.design.intercept) * c);
    }

    fn add_dense(
        &self,
        mut rows: impl ExactSizeIterator<Item = usize>,
        c: &[f64],
        gradient: &mut [f64],
        visit: &mut dyn FnMut(usize, &mut [f64]) -> f64,
    ) -> f64 {
        let (width, mut sum) = (self.design.width(), 0.0);
        let outputs = c.len() / width;
        if outputs == 1 {
            let mut z = Aligned::zeros(width);
            for row in rows {
                self.design.write(row, &mut z);
                let mut score = [dot(&z, c)];
                sum += visit(row, &mut score);
                add_scaled(gradient, score[0], &z);
            }
            return sum;
        }
        let size = BLOCK.min(rows.len());
        let (mut z, mut scores) = (vec![0.0; size * width], vec![0.0; size * outputs]);
        while rows.len() > 0 {
            let block: Vec<usize> = rows.by_ref().take(size).collect();
            block
                .iter()
                .zip(z.chunks_mut(width))
                .for_each(|(&row, z)| self.design.write(row, z));
            let z = Factor::new(size, width, &z).rows(0..block.len());
            let scores = &mut scores[..block.len() * outputs];
            multiply_serial(1.0, z, Factor::new(width, outputs, c), 0.0, scores);
            sum += block
                .iter()
                .zip(scores.chunks_mut(outputs))
                .map(|(&row, s)| visit(row, s))
                .sum::<f64>();
            multiply_serial(
                1.0,
                z.t(),
                Factor::new(block.len(), outputs, scores),
                1.0,
                gradient,
            );
        }
        sum
    }

    /// Σᵢ weightsᵢ·zᵢⱼ² for each j.
    pub fn squares(&self, weights: &[f64]) -> Vec<f64> {
        if let Some(columns) = self.sparse_columns() {
            return columns.map(|j| columns.squares(j, weights));
        }
        let [mut z, mut sums] = [(); 2].map(|()| vec![0.0; self.design.width()]);
        for (row, weight) in weights.iter().enumerate() {
            self.design.write(row, &mut z);
            sums.iter_mut()
                .zip(&z)
                .for_each(|(sum, z)| *sum += weight * z * z);
        }
        sums
    }
}

/// Writes `line` times `factor`, which has a column for each of the `products`.
#[inline]
fn combine(line: SparseRow<'_, f64>, factor: &[f64], products: &mut [f64]) {
    /// Does the products from `done` on in groups of `N`, which stay in registers.
    #[inline(always)]
    fn in_groups<const N: usize>(
        line: SparseRow<'_, f64>,
        factor: &[f64],
        products: &mut [f64],
        done: &mut usize,
    ) {
        let outputs = products.len();
        while *done + N <= outputs {
            let mut sums = [0.0; N];
            for (&index, value) in line.indices.iter().zip(line.values) {
                for (sum, factor) in sums
                    .iter_mut()
                    .zip(&factor[index as usize * outputs + *done..][..N])
                {
                    *sum += value * factor;
                }
            }
            products[*done..][..N].copy_from_slice(&sums);
            *done += N;
        }
    }
    if let [product] = products {
        return *product = sparse::dot_dense(line, factor);
    }
    let done = &mut 0;
    vectorized!(_ => {
        in_groups::<16>(line, factor, products, done);
        in_groups::<8>(line, factor, products, done);
        in_groups::<4>(line, factor, products, done);
        in_groups::<2>(line, factor, products, done);
        in_groups::<1>(line, factor, products, done);
    });
}
