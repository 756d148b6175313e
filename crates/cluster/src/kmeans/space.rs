//! The rows to be clustered, and their rough squared distances from centres, in blocks.
//!
//! Rough values are in single precision and in scaled units. A [`Screen`] bounds
//! their errors. A dense row a is *lifted* to (a, 1, ‖a‖²) and a centre c to
//! (−2c, ‖c‖², 1), so that one matrix product gives a block of them.

use rayon::prelude::*;
use wideberth_estimator::{Samples, rescaled::rescale_rows};
use wideberth_neighbors::{Norm, Screen};
use wideberth_vectors::products::{multiply_padded, padded};
use wideberth_vectors::simd::{Aligned, Simd, load, prelude::*, splat, store};
use wideberth_vectors::{
    Float, Matrix, MatrixView, Row, Rows, SparseRow, slices, vectorized, with_rows,
};

use super::Centres;

/// The most rows in a [`Batch`] that is scanned.
pub(super) const BATCH: usize = 256;
/// From this many columns on, turning rows into lanes costs more than the lanes that centres waste.
const WIDE: usize = 16;
/// Up to this many wide rows, a packed copy is small beside the cache.
const FEW_ROWS: usize = 4096;
/// The distance to a centre that only pads a line.
const ABSENT: f32 = f32::MAX / 4.0;

/// The rows to be clustered.
pub(crate) struct Space<'a> {
    pub x: MatrixView<'a>,
    /// For dense rows, what is subtracted, and the scale for each column.
    origin: Vec<f64>,
    factors: Vec<f64>,
    pub(super) screen: Screen,
    /// All rows, if measuring them against every centre is cheaper than keeping bounds.
    pub(super) swept: Vec<Batch>,
}

/// Some rows, with a lane for each.
pub(super) struct Batch {
    pub rows: Vec<usize>,
    /// One for each place in a line, which is padded.
    pub slacks: Vec<f32>,
    /// `[column][place]` of lifted dense rows.
    packed: Aligned<f32>,
}

/// Centres, ready to be measured against.
pub(super) struct Targets {
    pub centres: Matrix,
    /// For sparse rows.
    pub norms: Vec<f64>,
    /// `[centre][column]`, lifted, for a batch of dense rows.
    lifted: Vec<f32>,
    /// The transpose with padded lines, for single rows.
    table: Aligned<f32>,
}

impl Targets {
    pub fn len(&self) -> usize {
        self.centres.len()
    }

    /// The squared distance between two of the centres.
    pub fn between(&self, a: usize, b: usize) -> f64 {
        Norm::Squares.between(&self.centres, a, &self.centres, b)
    }
}

impl<'a> Space<'a> {
    /// No value of `x` or of any centre may exceed `magnitude`. Rough distances are finest near the
    /// typical row of `amid`.
    pub fn new(x: &MatrixView<'a>, amid: &MatrixView<'_>, magnitude: f64) -> Self {
        let (origin, longest) = match x.is_sparse() {
            true => (
                Vec::new(),
                with_rows!(x, x => x.rows().map(|row| row.values().len()).max()),
            ),
            false => (amid.typical_values(0..amid.columns()), Some(x.columns())),
        };
        let longest = longest.unwrap_or(0);
        // The squared norms are sums too.
        let terms = longest + longest.min(WIDE).max(longest / 8);
        let screen = Screen::new(magnitude, x.columns(), terms);
        Self {
            x: x.clone(),
            factors: vec![screen.scale(); origin.len()],
            origin,
            screen,
            swept: Vec::new(),
        }
    }

    /// The space for many rounds with `k` centres.
    pub fn for_rounds(x: &MatrixView<'a>, magnitude: f64, k: usize) -> Self {
        Self::new(x, x, magnitude).swept_if_cheap(k)
    }

    /// The space of some of the rows.
    pub(super) fn select(&self, rows: &[usize]) -> Self {
        Self {
            x: self.x.select(rows),
            origin: self.origin.clone(),
            factors: self.factors.clone(),
            swept: Vec::new(),
            ..*self
        }
    }

    pub(super) fn swept_if_cheap(mut self, k: usize) -> Self {
        let is_cheap = match self.is_narrow() {
            // Choosing the nearest costs about as much as ten more columns.
            true => k * (self.x.columns() + 10) <= 400,
            false => !self.x.is_sparse() && k <= 32 && self.len() <= FEW_ROWS,
        };
        if is_cheap {
            self.swept = self.batches();
        }
        self
    }

    /// All rows, in runs of [`batch_rows`](Self::batch_rows).
    pub(super) fn batches(&self) -> Vec<Batch> {
        let size = self.batch_rows();
        let pack = |first: usize| self.batch(&Vec::from_iter(first..self.len().min(first + size)));
        let firsts = (0..self.len()).into_par_iter().step_by(size);
        firsts
            .with_min_len(self.batches_per_task())
            .map(pack)
            .collect()
    }

    pub(super) fn batch_rows(&self) -> usize {
        match self.x.is_sparse() || self.x.columns() < 128 {
            true => BATCH,
            false => BATCH / 4,
        }
    }

    pub(super) fn batches_per_task(&self) -> usize {
        if self.is_narrow() { 16 } else { 2 }
    }

    pub fn len(&self) -> usize {
        self.x.len()
    }

    /// The row near which rough distances are finest: 0 if the rows are sparse.
    pub(super) fn typical_row(&self) -> Vec<f64> {
        let mut row = self.origin.clone();
        row.resize(self.x.columns(), 0.0);
        row
    }

    /// Whether rows are best measured in a [`Batch`].
    pub(super) fn is_narrow(&self) -> bool {
        !self.x.is_sparse() && self.x.columns() < WIDE
    }

    /// Targets for exact distances only.
    pub(super) fn aim_singly(&self, centres: &Centres) -> Targets {
        let norms = centres
            .rows()
            .filter(|_| self.x.is_sparse())
            .map(|row| slices::dot(row, row));
        Targets {
            centres: centres.clone().into(),
            norms: norms.collect(),
            lifted: Vec::new(),
            table: Aligned::default(),
        }
    }

    /// Targets for [batches](Self::rough).
    pub(super) fn aim_at_batches(&self, centres: &Centres) -> Targets {
        let (mut targets, columns) = (self.aim_singly(centres), centres.columns());
        if self.x.is_sparse() {
            let flat = centres.as_flat();
            targets.table = table(centres.len(), columns, columns, |centre, column| {
                (-2.0 * flat[centre * columns + column] * self.screen.scale()) as f32
            });
            let width = padded::<f32>(centres.len());
            let norms = targets
                .norms
                .iter()
                .map(|norm| (norm * self.screen.scale() * self.screen.scale()) as f32);
            targets.table[columns * width..]
                .iter_mut()
                .zip(norms)
                .for_each(|(to, norm)| *to = norm);
            return targets;
        }
        let mut lifted = vec![0.0; centres.len() * (columns + 2)];
        let (all, factors) = (
            Vec::from_iter(0..centres.len()),
            vec![-2.0 * self.screen.scale(); columns],
        );
        rescale_rows(
            &targets.centres,
            &all,
            &self.origin,
            &factors,
            &mut lifted,
            columns + 2,
        );
        for (centre, line) in centres.rows().zip(lifted.chunks_exact_mut(columns + 2)) {
            let norm = slices::squared_distance(centre, &self.origin)
                * self.screen.scale()
                * self.screen.scale();
            line[columns..].copy_from_slice(&[norm as f32, 1.0]);
        }
        Targets { lifted, ..targets }
    }

    /// Targets for rows in the form that suits them.
    pub(super) fn aim(&self, centres: &Centres) -> Targets {
        let (mut targets, depth) = (self.aim_at_batches(centres), centres.columns() + 2);
        if !self.is_narrow() && !self.x.is_sparse() {
            targets.table = table(centres.len(), depth, depth - 2, |centre, column| {
                targets.lifted[centre * depth + column]
            });
        }
        targets
    }

    /// Readies `rows` to meet any number of targets.
    pub(super) fn batch(&self, rows: &[usize]) -> Batch {
        const GROUP: usize = 16;
        let (columns, places) = (self.x.columns(), padded::<f32>(rows.len()));
        let (mut slacks, mut packed) = (vec![0.0; places], Aligned::default());
        if self.x.is_sparse() {
            with_rows!(&self.x, x => for (norm, &row) in slacks.iter_mut().zip(rows) {
                *norm = self.scaled_norm(x.row(row));
            });
        } else {
            packed = Aligned::zeros((columns + 2) * places);
            let mut group = vec![0.0_f32; GROUP * columns];
            for (number, rows) in rows.chunks(GROUP).enumerate() {
                rescale_rows(
                    &self.x,
                    rows,
                    &self.origin,
                    &self.factors,
                    &mut group,
                    columns,
                );
                let lines: [&[f32]; GROUP] =
                    std::array::from_fn(|k| &group[k * columns..][..columns]);
                let mut norms = [0.0; GROUP];
                for (column, line) in (0..columns).zip(packed.chunks_exact_mut(places)) {
                    let values = &mut line[number * GROUP..][..GROUP];
                    for k in 0..GROUP {
                        values[k] = lines[k][column];
                        norms[k] += lines[k][column] * lines[k][column];
                    }
                }
                slacks[number * GROUP..][..GROUP].copy_from_slice(&norms);
            }
            packed[columns * places..][..places].fill(1.0);
            packed[(columns + 1) * places..].copy_from_slice(&slacks);
        }
        slacks[rows.len()..].fill(0.0);
        slacks[..rows.len()]
            .iter_mut()
            .for_each(|norm| *norm = self.slack(*norm));
        Batch {
            rows: rows.to_vec(),
            slacks,
            packed,
        }
    }

    #[inline]
    fn slack(&self, squared_norm: f32) -> f32 {
        self.screen.slack(squared_norm.into()) as f32
    }

    #[inline(always)]
    fn scaled_norm(&self, row: impl Row) -> f32 {
        row.entries()
            .map(|(_, value)| (value * self.screen.scale()).powi(2))
            .sum::<f64>() as f32
    }

    /// Fills `block[centre][place]`, which has a place for each of the batch's slacks.
    pub(super) fn rough(&self, targets: &Targets, batch: &Batch, block: &mut [f32]) {
        let (places, depth) = (batch.slacks.len(), self.x.columns() + 2);
        if !self.x.is_sparse() {
            return multiply_padded(&targets.lifted, depth, &batch.packed, places, block, false);
        }
        let width = padded::<f32>(targets.len());
        let (mut lines, mut slacks) = (vec![0.0; batch.rows.len() * width], batch.slacks.clone());
        self.rough_lines(
            targets,
            &batch.rows,
            &mut Aligned::default(),
            &mut lines,
            &mut slacks,
        );
        for (centre, line) in block.chunks_exact_mut(places).enumerate() {
            let values = lines.chunks_exact(width).map(|values| values[centre]);
            line.iter_mut()
                .zip(values)
                .for_each(|(to, value)| *to = value);
        }
    }

    /// Fills a padded line of `lines`, and one of `slacks`, for each of `rows`.
    pub(super) fn rough_lines(
        &self,
        targets: &Targets,
        rows: &[usize],
        scratch: &mut Aligned<f32>,
        lines: &mut [f32],
        slacks: &mut [f32],
    ) {
        let (width, columns) = (padded::<f32>(targets.len()), self.x.columns());
        if self.x.is_sparse() {
            let outputs = rows.iter().zip(lines.chunks_exact_mut(width)).zip(slacks);
            return vectorized!(simd => for ((&row, line), slack) in outputs {
                *slack = self.slack(match &self.x {
                    MatrixView::SparseF32(x) => self.sparse_line(simd, &targets.table, x.row(row), line),
                    MatrixView::SparseF64(x) => self.sparse_line(simd, &targets.table, x.row(row), line),
                    _ => 0.0,
                });
            });
        }
        let stride = padded::<f32>(columns + 2);
        let lifted = scratch.scratch(rows.len() * stride);
        rescale_rows(&self.x, rows, &self.origin, &self.factors, lifted, stride);
        for (row, slack) in lifted.chunks_exact_mut(stride).zip(slacks) {
            let norm = slices::dot(&row[..columns], &row[..columns]);
            (row[columns], row[columns + 1], *slack) = (1.0, norm, self.slack(norm));
        }
        multiply_padded(lifted, stride, &targets.table, width, lines, false);
    }

    /// Writes a sparse row's line, and returns its scaled squared norm.
    #[inline(always)]
    fn sparse_line<S: Simd, T: Float>(
        &self,
        simd: S,
        table: &[f32],
        row: SparseRow<'_, T>,
        line: &mut [f32],
    ) -> f32 {
        let (norm, width) = (self.scaled_norm(row), line.len());
        for at in (0..width).step_by(S::f32s::LEN) {
            // Two sums hide the latency of the additions.
            let mut sums = [
                load(simd, table, table.len() - width + at),
                splat(simd, norm),
            ];
            for (column, value) in row.entries() {
                let terms = load(simd, table, column * width + at);
                sums = [
                    sums[1],
                    terms.mul_add((value * self.screen.scale()) as f32, sums[0]),
                ];
            }
            store(simd, line, at, sums[0] + sums[1]);
        }
        norm
    }

    /// Starts loading `rows`. Waiting for one takes longer than measuring it.
    pub(super) fn prefetch(&self, rows: &[usize]) {
        with_rows!(&self.x, x => rows.iter().for_each(|&row| x.row(row).prefetch()));
    }

    /// The rows at `rows` as centres.
    pub(super) fn centres_at(&self, rows: &[usize]) -> Centres {
        self.x.select(rows).to_dense()
    }
}

/// `[column][centre]` with padded lines, of `value(centre, column)` for the first `columns` columns.
/// The line `norms`, which may be the one after those, puts the padding out of reach.
fn table(
    k: usize,
    columns: usize,
    norms: usize,
    value: impl Fn(usize, usize) -> f32 + Sync,
) -> Aligned<f32> {
    let width = padded::<f32>(k);
    let mut table = Aligned::zeros(columns.max(norms + 1) * width);
    let lines = table.par_chunks_exact_mut(width).take(columns).enumerate();
    lines
        .with_min_len((1 << 16) / width + 1)
        .for_each(|(column, line)| {
            (0..k)
                .zip(line)
                .for_each(|(centre, slot)| *slot = value(centre, column));
        });
    table[norms * width..][k..width].fill(ABSENT);
    table
}
