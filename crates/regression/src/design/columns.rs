//! A copy of a design, column by column.

use rayon::prelude::*;
use wideberth_vectors::products::add_scaled;
use wideberth_vectors::{
    Csr, Float, Row, Rows, SparseRow, pages, slices::dot, sparse, vectorized, with_rows,
};

use super::Design;
use crate::{MatrixView, Result};

/// The columns of Z, dense or sparse.
pub(crate) struct Columns {
    offsets: Vec<usize>,
    /// `None` if every value is stored.
    indices: Option<Vec<u32>>,
    values: Vec<f64>,
}

impl Columns {
    /// The columns of Z, with each row multiplied by its factor.
    pub fn new(design: &Design<'_>, factors: &[f64]) -> Result<Self> {
        let is_shifted = design.shift.iter().any(|&shift| shift != 0.0);
        Ok(match &design.x {
            MatrixView::SparseF32(x) if !is_shifted => {
                Self::sparse(design, x, &design.scale, factors)
            }
            MatrixView::SparseF64(x) if !is_shifted => {
                Self::sparse(design, x, &design.scale, factors)
            }
            _ => match design.sparse_rows()? {
                Some(x) => Self::sparse(design, &x, &vec![1.0; design.slots.len()], factors),
                None => Self::dense(design, factors),
            },
        })
    }

    /// Transposes by counting. Each thread fills a range of the columns.
    fn sparse<T: Float>(
        design: &Design<'_>,
        x: &Csr<'_, T>,
        scale: &[f64],
        factors: &[f64],
    ) -> Self {
        let (rows, width) = (design.rows(), design.width());
        let mut offsets = vec![0; width + 1];
        offsets[1] = rows;
        x.rows()
            .flat_map(|row| row.indices)
            .for_each(|&slot| offsets[slot as usize + 2] += 1);
        (1..=width).for_each(|j| offsets[j] += offsets[j - 1]);
        let stored = offsets[width];
        let (mut indices, mut values) = (vec![0; stored], pages::zeros(stored));
        indices
            .iter_mut()
            .zip(0..rows as u32)
            .for_each(|(index, row)| *index = row);
        add_scaled(&mut values[..rows], f64::from(design.intercept), factors);

        let parts = (stored >> 16).clamp(1, rayon::current_num_threads());
        let (mut rest, mut first, mut tasks) =
            ((&mut indices[rows..], &mut values[rows..]), 0, Vec::new());
        for part in 1..=parts {
            let end = offsets[1..].partition_point(|&offset| offset < stored * part / parts);
            let size = offsets[1 + end] - offsets[1 + first];
            let (indices, values) = (rest.0.split_at_mut(size), rest.1.split_at_mut(size));
            tasks.push((first..end, indices.0, values.0));
            (rest, first) = ((indices.1, values.1), end);
        }
        tasks.into_par_iter().for_each(|(slots, indices, values)| {
            let mut next: Vec<usize> = slots
                .clone()
                .map(|slot| offsets[1 + slot] - offsets[1 + slots.start])
                .collect();
            for ((entries, factor), row) in x.rows().zip(factors).zip(0..) {
                let [from, to] = [slots.start, slots.end].map(|end| {
                    entries
                        .indices
                        .partition_point(|&slot| (slot as usize) < end)
                });
                for (&slot, value) in entries.indices[from..to]
                    .iter()
                    .zip(&entries.values[from..to])
                {
                    let next = &mut next[slot as usize - slots.start];
                    (indices[*next], values[*next]) =
                        (row, factor * (value.to_f64() * scale[slot as usize]));
                    *next += 1;
                }
            }
        });
        Self {
            offsets,
            indices: Some(indices),
            values,
        }
    }

    fn dense(design: &Design<'_>, factors: &[f64]) -> Self {
        /// Columns that are copied together, so that each row's cache line is read once.
        const GROUP: usize = 16;
        let (rows, width) = (design.rows(), design.width());
        let mut values = pages::zeros(rows * width);
        let (ones, slopes) = values.split_at_mut(rows);
        add_scaled(ones, f64::from(design.intercept), factors);
        let groups = slopes.par_chunks_mut(GROUP * rows).enumerate();
        groups.for_each(|(group, columns)| {
            let (shift, scale) = (&design.shift[group * GROUP..], &design.scale[group * GROUP..]);
            with_rows!(&design.x, x => for (row, (values, factor)) in x.rows().zip(factors).enumerate() {
                let cells = values.values()[group * GROUP..].iter().zip(shift).zip(scale);
                for (column, ((value, shift), scale)) in columns.chunks_exact_mut(rows).zip(cells) {
                    column[row] = factor * (value.to_f64() - shift) * scale;
                }
            });
        });
        Self {
            offsets: (0..=width).map(|j| j * rows).collect(),
            indices: None,
            values,
        }
    }

    /// The stored values of column `j`.
    #[inline(always)]
    pub fn values(&self, j: usize) -> &[f64] {
        &self.values[self.offsets[j]..self.offsets[j + 1]]
    }

    /// Column `j`, if the columns are sparse.
    #[inline(always)]
    pub fn entries(&self, j: usize) -> Option<SparseRow<'_, f64>> {
        let indices = &self.indices.as_ref()?[self.offsets[j]..self.offsets[j + 1]];
        Some(SparseRow {
            indices,
            values: self.values(j),
        })
    }

    /// Calls `visit(row, value)` for the stored values of column `j`.
    #[inline(always)]
    pub fn for_each(&self, j: usize, mut visit: impl FnMut(usize, f64)) {
        match self.entries(j) {
            Some(column) => column
                .indices
                .iter()
                .zip(column.values)
                .for_each(|(&row, &value)| visit(row as usize, value)),
            None => self
                .values(j)
                .iter()
                .enumerate()
                .for_each(|(row, &value)| visit(row, value)),
        }
    }

    #[inline]
    pub fn dot(&self, j: usize, other: &[f64]) -> f64 {
        match self.entries(j) {
            Some(column) => sparse::dot_dense(column, other),
            None => dot(self.values(j), other),
        }
    }

    /// Σᵢ weightsᵢ·zᵢⱼ².
    pub fn squares(&self, j: usize, weights: &[f64]) -> f64 {
        let mut sum = 0.0;
        self.for_each(j, |row, value| sum += weights[row] * value * value);
        sum
    }

    /// Adds `scale` times column `j` to `sums`.
    #[inline]
    pub fn add_to(&self, sums: &mut [f64], scale: f64, j: usize) {
        match self.indices {
            Some(_) => self.for_each(j, |row, value| sums[row] += scale * value),
            None => add_scaled(sums, scale, self.values(j)),
        }
    }

    /// The same with a weight for each row.
    #[inline]
    pub fn add_weighted_to(&self, sums: &mut [f64], scale: f64, weights: &[f64], j: usize) {
        match self.indices {
            Some(_) => self.for_each(j, |row, value| sums[row] += scale * value * weights[row]),
            None => {
                vectorized!(_ => for ((sum, value), weight) in sums.iter_mut().zip(self.values(j)).zip(weights) {
                    *sum += scale * value * weight;
                })
            }
        }
    }

    /// `measure(j)` for each column, on the thread pool if that pays.
    pub fn map<R: Send>(&self, measure: impl Fn(usize) -> R + Sync + Send) -> Vec<R> {
        let columns = self.offsets.len() - 1;
        let least = ((columns << 15) / self.values.len().max(1)).max(1);
        (0..columns)
            .into_par_iter()
            .with_min_len(least)
            .map(measure)
            .collect()
    }
}
