use std::ops::Range;

use super::finish::{Output, Tile};
use super::{Curve, PANEL_VECTORS, Prepared, dense, listed, lists::Lists};
use crate::Float;
use crate::simd::{Aligned, lane_count};

/// The number of queries in a tile. Sums in `T` run over no more terms than this.
const TILE_QUERIES: usize = 48;

/// What takes a tile, with the positions of its queries and of its first sample.
type Finish<'a, T> = dyn FnMut(&Tile<'_, T>, Range<usize>, usize) + 'a;

/// Rows that are packed to be the columns of blocks.
#[derive(Debug)]
pub struct Sheet<T> {
    len: usize,
    /// The number of samples in a panel.
    width: usize,
    /// The number of slots in a panel.
    depth: usize,
    differences: bool,
    /// `[panel][slot][sample]`.
    panels: Aligned<T>,
    norms: Aligned<T>,
    /// For each rare column, the samples that have it.
    postings: Option<Lists<T>>,
}

impl<T: Float> Sheet<T> {
    /// Packs `rows` of `samples`, best no more than [`Prepared::sheet_len`] of them.
    pub fn new(samples: &Prepared<T>, rows: &[usize]) -> Self {
        let Prepared {
            widths,
            differences,
            ..
        } = *samples;
        let (width, depth) = (
            PANEL_VECTORS * lane_count::<T>(),
            (widths.stride::<T>() + widths.listed).max(1),
        );
        let padded = rows.len().next_multiple_of(width);
        let (mut panels, mut norms) = (Aligned::zeros(padded * depth), Aligned::zeros(padded));
        for (panel, rows) in panels
            .chunks_exact_mut(width * depth)
            .zip(rows.chunks(width))
        {
            transpose(samples, rows, width, panel);
        }
        for (norm, &row) in norms.iter_mut().zip(rows) {
            *norm = samples.expanded_norm(row, differences);
        }
        let postings = (widths.rare > 0).then(|| samples.rare.inverted(rows, widths.rare));
        Self {
            len: rows.len(),
            width,
            depth,
            differences,
            panels,
            norms,
            postings,
        }
    }

    /// The number of samples.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no samples.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Sets `out[i][j]` to the curve of the measure between `rows[i]` of `queries` and sample j.
    ///
    /// # Panics
    /// Unless `out` has that shape and `queries` have the layout of the samples.
    pub fn fill(&self, queries: &Prepared<T>, rows: &[usize], curve: Curve, out: &mut [&mut [T]]) {
        assert!(out.len() == rows.len() && out.iter().all(|row| row.len() == self.len));
        self.for_each_tile(queries, rows, curve, &mut |tile, span, at| {
            tile.finish(Output::Rows {
                rows: &mut out[span],
                at,
            });
        });
    }

    /// Adds the rows that [`Sheet::fill`] would give, each times its weight, to `sums`.
    ///
    /// # Panics
    /// Unless there is a weight for each row and a sum for each sample.
    pub fn add_rows(
        &self,
        queries: &Prepared<T>,
        rows: &[usize],
        weights: &[T],
        curve: Curve,
        sums: &mut [f64],
    ) {
        assert!(weights.len() == rows.len() && sums.len() == self.len);
        self.for_each_tile(queries, rows, curve, &mut |tile, span, at| {
            tile.finish(Output::Sums {
                weights: &weights[span],
                sums: &mut sums[at..],
            });
        });
    }

    fn for_each_tile(
        &self,
        queries: &Prepared<T>,
        rows: &[usize],
        curve: Curve,
        finish: &mut Finish<'_, T>,
    ) {
        if rows.is_empty() {
            return;
        }
        let Self {
            width, differences, ..
        } = *self;
        let tile_queries = TILE_QUERIES.min(rows.len());
        let mut products = Aligned::zeros(tile_queries * width);
        let mut rare_products = Aligned::default();
        // A panel stays in cache for a whole batch of queries, whose rare products must fit too.
        let batch = if self.postings.is_some() {
            tile_queries
        } else {
            8 * tile_queries
        };
        for first in (0..rows.len()).step_by(batch) {
            let batch = &rows[first..rows.len().min(first + batch)];
            let rare_products = self.rare_products(queries, batch, &mut rare_products);
            for (panel, at) in self
                .panels
                .chunks_exact(width * self.depth)
                .zip((0..).step_by(width))
            {
                for (rows, first) in batch
                    .chunks(tile_queries)
                    .zip((first..).step_by(tile_queries))
                {
                    let products = &mut products[..rows.len() * width];
                    if queries.widths.dense > 0 {
                        dense::products(panel, queries, rows, differences, products);
                    }
                    if !queries.listed.is_empty()
                        || queries.widths.binary > 0
                        || queries.widths.dense == 0
                    {
                        listed::products(panel, queries, rows, queries.widths.dense == 0, products);
                    }
                    for (products, rare) in products
                        .chunks_exact_mut(width)
                        .zip(rare_products.chunks_exact(self.norms.len()))
                    {
                        products
                            .iter_mut()
                            .zip(&rare[at..])
                            .for_each(|(product, &rare)| *product += rare);
                    }
                    let panel_norms = &self.norms[at..at + width];
                    let tile = Tile {
                        queries,
                        rows,
                        panel_norms,
                        differences,
                        products,
                        curve,
                    };
                    finish(&tile, first..first + rows.len(), at);
                }
            }
        }
    }

    /// The dot products over the rare columns, one padded row for each query; none without such columns.
    fn rare_products<'s>(
        &self,
        queries: &Prepared<T>,
        rows: &[usize],
        scratch: &'s mut Aligned<T>,
    ) -> &'s [T] {
        let Some(postings) = &self.postings else {
            return &[];
        };
        let products = scratch.scratch(rows.len() * self.norms.len());
        for (products, &row) in products.chunks_exact_mut(self.norms.len().max(1)).zip(rows) {
            products.fill(T::ZERO);
            for &(column, factor) in queries.rare.row(row) {
                for &(sample, value) in postings.row(column as usize) {
                    products[sample as usize] += factor * value;
                }
            }
        }
        products
    }
}

/// Writes all but the rare columns of `rows` to `panel[slot][sample]`.
fn transpose<T: Float>(samples: &Prepared<T>, rows: &[usize], width: usize, panel: &mut [T]) {
    const GROUP: usize = 4;
    let stride = samples.widths.stride::<T>();
    let (groups, rest) = rows.as_chunks::<GROUP>();
    // Writing several samples side by side makes one store of many.
    for (group, at) in groups.iter().zip((0..).step_by(GROUP)) {
        let values = group.map(|row| samples.stored(row));
        for (slot, line) in (0..stride).zip(panel.chunks_exact_mut(width)) {
            line[at..at + GROUP].copy_from_slice(&values.map(|values| values[slot]));
        }
    }
    for (&row, at) in rest.iter().zip(groups.len() * GROUP..) {
        for (&value, line) in samples
            .stored(row)
            .iter()
            .zip(panel.chunks_exact_mut(width))
        {
            line[at] = value;
        }
    }
    for (at, &row) in rows.iter().enumerate() {
        for &(slot, value) in samples.listed.row(row) {
            panel[(stride + slot as usize) * width + at] = value;
        }
    }
}
