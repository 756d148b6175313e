use std::ops::Range;

use rayon::prelude::*;

use super::{Layout, Measure, layout::Widths, lists::Lists};
use crate::{Float, MatrixView, Row, Rows, Samples, pages, slices, vectorized, with_rows};

/// Past this squared norm, ‖a‖² + ‖b‖² − 2a·b loses too many bits of a distance near 1.
const LARGEST_EXPANDED_NORM: f64 = 32.0;

/// Rows that are centred, scaled and split as a [`Layout`] says.
#[derive(Debug)]
pub struct Prepared<T> {
    pub(super) measure: Measure,
    pub(super) widths: Widths,
    /// Whether sheets of these rows take differences in the dense columns instead of products.
    pub(super) differences: bool,
    /// The product of two values of a binary column that are both set.
    pub(super) bit_product: T,
    /// For each row, its dense values and then its words of bits.
    dense: Vec<T>,
    pub(super) listed: Lists<T>,
    pub(super) rare: Lists<T>,
    norms: Vec<Norm>,
}

/// The two parts of a row's squared norm.
#[derive(Debug, Clone, Copy, Default)]
struct Norm {
    dense: f64,
    other: f64,
}

impl<T: Float> Prepared<T> {
    /// Prepares the rows of `x`, which need not be the matrix that the layout was made for.
    pub fn new(layout: &Layout, x: &MatrixView<'_>) -> Self {
        let Layout {
            measure, widths, ..
        } = *layout;
        let (stride, task_rows) = (widths.stride::<T>().max(1), x.rows_per_task());
        let mut dense = pages::zeros(x.len() * stride);
        let mut norms = vec![Norm::default(); x.len()];
        let split = |(task, (dense, norms)): (usize, (&mut [T], &mut [Norm]))| {
            let rows = task * task_rows..task * task_rows + norms.len();
            with_rows!(x, x => split_rows(layout, x, rows, dense, norms))
        };
        let tasks = dense
            .par_chunks_mut(task_rows * stride)
            .zip(norms.par_chunks_mut(task_rows));
        let (mut listed, mut rare) = (Lists::new(), Lists::new());
        for part in tasks.enumerate().map(split).collect::<Vec<_>>() {
            listed.append(&part.0);
            rare.append(&part.1);
        }
        let differences = measure == Measure::SquaredDistance
            && norms.iter().any(|norm| norm.dense > LARGEST_EXPANDED_NORM);
        Self {
            measure,
            widths,
            differences,
            bit_product: T::from_f64(layout.scale * layout.scale),
            dense,
            listed,
            rare,
            norms,
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.norms.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.norms.is_empty()
    }

    /// The squared norm of a centred and scaled row; infinite if it overflows `T`.
    pub fn squared_norm(&self, row: usize) -> f64 {
        let norm = self.norms[row].dense + self.norms[row].other;
        if norm < T::MAX.to_f64() / 8.0 {
            norm
        } else {
            f64::INFINITY
        }
    }

    /// The usual rounding error of a measure between `row` of `queries` and a similar one of
    /// these rows: for distances, one at a distance of about 1.
    pub fn rounding_error(&self, queries: &Self, row: usize) -> f64 {
        let Norm { dense, other } = queries.norms[row];
        let size = match self.differences {
            true if queries.squared_norm(row).is_finite() => dense.sqrt() + other,
            _ => queries.squared_norm(row),
        };
        T::EPSILON * size
    }

    /// Adds `weight` times a centred and scaled row to `sums`, which follow the
    /// [`Layout::columns`] of a layout without bits.
    pub fn add_row(&self, row: usize, weight: f64, sums: &mut [f64]) {
        sums.iter_mut()
            .zip(self.dense(row))
            .for_each(|(sum, value)| *sum += weight * value.to_f64());
        for (lists, first) in [
            (&self.listed, self.widths.dense),
            (&self.rare, self.widths.dense + self.widths.listed),
        ] {
            lists
                .row(row)
                .iter()
                .for_each(|&(slot, value)| sums[first + slot as usize] += weight * value.to_f64());
        }
    }

    /// A good number of rows for one [`Sheet`](super::Sheet): a multiple of every panel width.
    pub fn sheet_len(&self) -> usize {
        if self.widths.rare == 0 {
            return 256;
        }
        // Each sheet has a table over all rare columns, and wants long lists in its index.
        (self.widths.rare / 16)
            .next_power_of_two()
            .clamp(2048, 1 << 16)
    }

    #[inline(always)]
    pub(super) fn dense(&self, row: usize) -> &[T] {
        &self.stored(row)[..self.widths.dense]
    }

    /// A row's dense values and then its words of bits.
    #[inline(always)]
    pub(super) fn stored(&self, row: usize) -> &[T] {
        let stride = self.widths.stride::<T>();
        &self.dense[row * stride..][..stride]
    }

    /// The part of a row's squared norm that comes from columns whose products are taken.
    #[inline(always)]
    pub(super) fn expanded_norm(&self, row: usize, differences: bool) -> T {
        let Norm { dense, other } = self.norms[row];
        T::from_f64(if differences { other } else { dense + other })
    }
}

/// Writes the dense and binary columns and the norms of `rows`, and returns their listed and rare columns.
fn split_rows<T: Float>(
    layout: &Layout,
    x: &impl Rows,
    rows: Range<usize>,
    dense: &mut [T],
    norms: &mut [Norm],
) -> (Lists<T>, Lists<T>) {
    let Layout {
        widths,
        scale,
        ref centres,
        ..
    } = *layout;
    let (mut listed, mut rare) = (Lists::new(), Lists::new());
    let first_rare = widths.dense + widths.listed;
    let first_binary = first_rare + widths.rare;
    // A row that stores just the dense columns is copied straight, if those are consecutive.
    let span = layout.columns()[..widths.dense]
        .first()
        .zip(layout.columns()[..widths.dense].last());
    let span = span
        .filter(|&(first, last)| last - first + 1 == widths.dense)
        .map(|(&first, &last)| first..last + 1);
    for ((row, dense), norm) in rows
        .zip(dense.chunks_exact_mut(widths.stride::<T>().max(1)))
        .zip(norms)
    {
        let (row, (dense, words)) = (x.row(row), dense.split_at_mut(widths.dense));
        if row.values().len() == widths.dense && span == Some(row.span()) {
            centre_and_scale(row.values(), centres, scale, dense);
        } else {
            dense
                .iter_mut()
                .zip(centres)
                .for_each(|(slot, centre)| *slot = T::from_f64(-centre * scale));
            for (column, value) in row.entries() {
                let slot = layout.slot(column);
                if slot < widths.dense {
                    dense[slot] = T::from_f64((value - centres[slot]) * scale);
                } else if value != 0.0 {
                    let scaled = T::from_f64(value * scale);
                    norm.other += scaled.to_f64() * scaled.to_f64();
                    if slot < first_rare {
                        listed.push(slot - widths.dense, scaled);
                    } else if slot < first_binary {
                        rare.push(slot - first_rare, scaled);
                    } else if slot - first_binary < widths.binary {
                        let (word, bit) = (
                            (slot - first_binary) / T::BITS,
                            (slot - first_binary) % T::BITS,
                        );
                        words[word] = T::from_bit_pattern(words[word].bit_pattern() | 1 << bit);
                        norm.other += if value == 1.0 { 0.0 } else { f64::INFINITY };
                    }
                }
            }
        }
        norm.dense = slices::dot(dense, dense).to_f64();
        listed.end_row();
        rare.end_row();
    }
    (listed, rare)
}

fn centre_and_scale<T: Float>(values: &[impl Float], centres: &[f64], scale: f64, out: &mut [T]) {
    vectorized!(_ => for ((slot, value), centre) in out.iter_mut().zip(values).zip(centres) {
        *slot = T::from_f64((value.to_f64() - centre) * scale);
    });
}
