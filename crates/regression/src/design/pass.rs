//! The pass over the rows that every gradient of a linear model takes: scores S = ZC, a function of
//! each row's scores that leaves slopes R in their place, and G = ZᵀR.
//!
//! C and G have a row for each entry of z and a column for each output.

use rayon::prelude::*;
use wideberth_vectors::products::{add_scaled, multiply_padded, padded};
use wideberth_vectors::{Csr, Row, Rows, SparseRow, simd::Aligned, sparse, vectorized};

use super::direct::{DensePasses, Direct, FEW};
use super::{Columns, Design};
use crate::{MatrixView, Result};

/// The most rows that are used twice while they are in the cache.
pub(super) const BLOCK: usize = 128;
/// The values that those rows may hold, if they are dense.
const BLOCK_VALUES: usize = 1 << 12;
/// The number of sparse columns in one task.
const LINES: usize = 256;

/// Takes some rows and their scores, replaces the scores by slopes, and returns a term of a sum.
pub(crate) type Visit<'a> = dyn Fn(&[usize], &mut [f64]) -> f64 + Sync + 'a;
/// The same, with a place to keep as many numbers as there are scores.
type Keeping<'a> = dyn Fn(&[usize], &mut [f64], &mut [f64]) -> f64 + Sync + 'a;
pub(super) type Serial<'a> = dyn FnMut(&[usize], &mut [f64]) -> f64 + 'a;

pub(crate) struct Passes<'a> {
    pub design: &'a Design<'a>,
    /// The rows of a sparse Z, without the constant.
    pub sparse_rows: Option<Csr<'a, f64>>,
    /// The columns of a sparse Z, if they were asked for.
    pub sparse_columns: Option<Columns>,
    dense: Option<Box<dyn DensePasses + 'a>>,
    /// 0, 1, 2, …
    all: Vec<usize>,
}

impl<'a> Passes<'a> {
    /// Sparse columns cost a copy, but spare each thread a gradient of its own.
    pub fn new(design: &'a Design<'a>, with_columns: bool) -> Result<Self> {
        let columns = || Columns::new(design, &vec![1.0; design.rows()]);
        let (rows, columns) = match with_columns && design.x.is_sparse() {
            true => rayon::join(|| design.sparse_rows(), || columns().map(Some)),
            false => (design.sparse_rows(), Ok(None)),
        };
        Ok(Self {
            design,
            sparse_rows: rows?,
            sparse_columns: columns?,
            dense: match &design.x {
                MatrixView::DenseF32(x) => Some(Box::new(Direct::new(design, x))),
                MatrixView::DenseF64(x) => Some(Box::new(Direct::new(design, x))),
                _ => None,
            },
            all: (0..design.rows()).collect(),
        })
    }

    /// The rows in one task. Each task has a gradient of its own, unless there are columns.
    fn part_rows(&self, outputs: usize) -> usize {
        let design = self.design;
        let most_parts = match self.sparse_columns {
            Some(_) => 16,
            None if design.x.is_sparse() => design.stored() / (4 * design.width()),
            None => design.rows() / 64,
        };
        let parts = ((design.stored() * outputs) >> 15)
            .min(most_parts)
            .clamp(1, 16);
        design.rows().div_ceil(1 << parts.ilog2())
    }

    /// Overwrites `gradient` with G, and returns the sum of `visit(rows, scores, kept)`, where `kept`
    /// is those rows' part of `kept`, which has the shape of S or is empty.
    pub fn over_all(
        &self,
        c: &[f64],
        kept: &mut [f64],
        gradient: &mut [f64],
        visit: &Keeping<'_>,
    ) -> f64 {
        let outputs = c.len() / self.design.width();
        let part_rows = self.part_rows(outputs);
        let kept = kept
            .chunks_mut(part_rows * outputs)
            .chain(std::iter::repeat_with(Default::default));
        let parts = Vec::from_iter(self.all.chunks(part_rows).zip(kept));
        let is_shared = parts.len() > 1;
        let sum_part = |(rows, mut kept): (&[usize], &mut [f64])| {
            let mut visit = |rows: &[usize], scores: &mut [f64]| {
                let own = kept.split_off_mut(..scores.len()).unwrap_or_default();
                visit(rows, scores, own)
            };
            if let (Some(z), Some(_)) = (&self.sparse_rows, &self.sparse_columns) {
                let mut slopes = vec![0.0; rows.len() * outputs];
                let blocks = rows.chunks(BLOCK).zip(slopes.chunks_mut(BLOCK * outputs));
                let sums = blocks.map(|(rows, scores)| {
                    self.score(z, rows, c, scores);
                    visit(rows, scores)
                });
                return (sums.sum(), slopes);
            }
            let mut gradient = vec![0.0; c.len()];
            (self.add(rows, c, &mut gradient, &mut visit), gradient)
        };
        let (sums, parts): (Vec<f64>, Vec<_>) = parts.into_par_iter().map(sum_part).unzip();
        if let Some(columns) = &self.sparse_columns {
            let (slopes, tasks) = (parts.concat(), gradient.par_chunks_mut(LINES * outputs));
            let tasks = tasks
                .enumerate()
                .with_min_len(if is_shared { 1 } else { usize::MAX });
            tasks.for_each(|(task, gradient)| {
                for (j, gradient) in (task * LINES..).zip(gradient.chunks_mut(outputs)) {
                    (columns.entries(j).into_iter())
                        .for_each(|column| combine(column, &slopes, gradient));
                }
            });
        } else {
            gradient.copy_from_slice(&parts[0]);
            parts[1..]
                .iter()
                .for_each(|part| add_scaled(gradient, 1.0, part));
        }
        sums.iter().sum()
    }

    /// The same with nothing to keep.
    pub fn sum_all(&self, c: &[f64], gradient: &mut [f64], visit: &Visit<'_>) -> f64 {
        self.over_all(c, &mut [], gradient, &|rows, scores, _| visit(rows, scores))
    }

    /// The same with nothing to keep or to sum.
    pub fn multiply(
        &self,
        c: &[f64],
        product: &mut [f64],
        visit: &(dyn Fn(&[usize], &mut [f64]) + Sync),
    ) {
        self.sum_all(c, product, &|rows, scores| {
            visit(rows, scores);
            0.0
        });
    }

    /// The same for some rows.
    pub fn over_batch(
        &self,
        batch: &[usize],
        c: &[f64],
        gradient: &mut [f64],
        visit: &Visit<'_>,
    ) -> f64 {
        if batch.len() == self.design.rows() {
            return self.sum_all(c, gradient, visit);
        }
        gradient.fill(0.0);
        self.add(batch, c, gradient, &mut { visit })
    }

    /// Writes the scores of some sparse rows.
    #[inline]
    pub fn score(&self, z: &Csr<'_, f64>, rows: &[usize], c: &[f64], scores: &mut [f64]) {
        let (intercepts, slopes) = c.split_at(scores.len() / rows.len());
        for (&row, scores) in rows.iter().zip(scores.chunks_exact_mut(intercepts.len())) {
            combine(z.row(row), slopes, scores);
            for (score, intercept) in scores.iter_mut().zip(intercepts) {
                *score += f64::from(self.design.intercept) * intercept;
            }
        }
    }

    /// Adds the part of G that comes from `rows`.
    fn add(&self, rows: &[usize], c: &[f64], gradient: &mut [f64], visit: &mut Serial<'_>) -> f64 {
        let outputs = c.len() / self.design.width();
        let z = match (&self.sparse_rows, &self.dense) {
            (Some(z), _) => z,
            (_, Some(dense)) if outputs <= FEW => return dense.add(rows, c, gradient, visit),
            _ => return self.add_blocks(rows, c, gradient, visit),
        };
        let (mut scores, mut sum) = (vec![0.0; BLOCK.min(rows.len()) * outputs], 0.0);
        let (intercepts, slopes) = gradient.split_at_mut(outputs);
        for rows in rows.chunks(BLOCK) {
            let scores = &mut scores[..rows.len() * outputs];
            self.score(z, rows, c, scores);
            sum += visit(rows, scores);
            for (&row, scores) in rows.iter().zip(scores.chunks_exact(outputs)) {
                add_outer(z.row(row).entries(), scores, slopes);
                add_outer(
                    [(0, f64::from(self.design.intercept))].into_iter(),
                    scores,
                    intercepts,
                );
            }
        }
        sum
    }

    /// The same for dense rows and many outputs, by matrix products.
    fn add_blocks(
        &self,
        rows: &[usize],
        c: &[f64],
        gradient: &mut [f64],
        visit: &mut Serial<'_>,
    ) -> f64 {
        let (width, mut sum) = (self.design.width(), 0.0);
        let outputs = c.len() / width;
        let (stride, lanes) = (padded::<f64>(width), padded::<f64>(outputs));
        let size = (BLOCK_VALUES / stride)
            .max(4 * outputs)
            .min(BLOCK)
            .min(rows.len());
        // C with padded rows, and Gᵀ.
        let (mut factor, mut sums) = (
            Aligned::zeros(stride * lanes),
            Aligned::zeros(outputs * stride),
        );
        copy_rows(c, outputs, &mut factor, lanes);
        let (mut z, mut products) = (Aligned::zeros(size * stride), Aligned::zeros(size * lanes));
        let mut scores = vec![0.0; size * outputs];
        for rows in rows.chunks(size) {
            let (z, scores) = (
                &mut z[..rows.len() * stride],
                &mut scores[..rows.len() * outputs],
            );
            self.design.write_rows(rows, z, stride);
            let products = &mut products[..rows.len() * lanes];
            multiply_padded(z, stride, &factor[..width * lanes], lanes, products, false);
            copy_rows(products, lanes, scores, outputs);
            sum += visit(rows, scores);
            for (output, line) in products
                .chunks_exact_mut(rows.len())
                .take(outputs)
                .enumerate()
            {
                let slopes = scores.chunks_exact(outputs).map(|slopes| slopes[output]);
                line.iter_mut()
                    .zip(slopes)
                    .for_each(|(to, from)| *to = from);
            }
            multiply_padded(products, rows.len(), z, stride, &mut sums, true);
        }
        for (output, sums) in sums.chunks_exact(stride).enumerate() {
            let column = gradient
                .chunks_exact_mut(outputs)
                .map(|row| &mut row[output]);
            column.zip(sums).for_each(|(total, sum)| *total += sum);
        }
        sum
    }

    /// Σᵢ weightsᵢ·zᵢⱼ² for each j.
    pub fn squares(&self, weights: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.design.width()];
        if let Some(dense) = &self.dense {
            let size = self.part_rows(1);
            let parts = self.all.par_chunks(size).zip(weights.par_chunks(size));
            let parts: Vec<_> = parts
                .map(|(rows, weights)| dense.squares(rows, weights))
                .collect();
            parts
                .iter()
                .for_each(|part| add_scaled(&mut sums, 1.0, part));
            return sums;
        }
        for (row, weight) in self.sparse_rows.iter().flat_map(Rows::rows).zip(weights) {
            sums[0] += f64::from(self.design.intercept) * weight;
            row.entries()
                .for_each(|(slot, z)| sums[1 + slot] += weight * z * z);
        }
        sums
    }
}

/// Copies rows between two strides, as far as the shorter reaches.
fn copy_rows(from: &[f64], from_stride: usize, to: &mut [f64], to_stride: usize) {
    for (to, from) in to
        .chunks_exact_mut(to_stride)
        .zip(from.chunks_exact(from_stride))
    {
        to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
    }
}

/// Adds `value` times `step` to row j of `c`, for each of the `entries` (j, value).
#[inline]
pub(crate) fn add_outer(entries: impl Iterator<Item = (usize, f64)>, step: &[f64], c: &mut [f64]) {
    if let [step] = step {
        return entries.for_each(|(j, value)| c[j] += value * step);
    }
    let (groups, rest) = step.as_chunks::<4>();
    vectorized!(_ => for (j, value) in entries {
        let (whole, last) = c[j * step.len()..][..step.len()].as_chunks_mut::<4>();
        for (c, group) in whole.iter_mut().zip(groups) {
            *c = [0, 1, 2, 3].map(|k| c[k] + value * group[k]);
        }
        last.iter_mut().zip(rest).for_each(|(c, step)| *c += value * step);
    });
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
