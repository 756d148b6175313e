//! Squared distances from rows to centres: rough ones in blocks, and exact ones singly.
//!
//! Rough values are in single precision and in scaled units. Each is within
//! `relative`·d² + `slack(row)` of the truth.

use rayon::prelude::*;
use wideberth_estimator::Samples;
use wideberth_neighbors::{Norm, Screen};
use wideberth_vectors::simd::{Aligned, Simd, load, prelude::*, splat, store};
use wideberth_vectors::tiles::{Curve, Prepared, Sheet};
use wideberth_vectors::{
    Float, Matrix, MatrixView, Row, Rows, SparseRow, slices, sparse, vectorized, with_rows,
};

use super::Centres;

/// The lines of a block are padded to a multiple of this, the widest vector.
const LANES: usize = 16;
/// The number of columns from which dense rows count as wide.
const WIDE: usize = 48;

/// The rows to be clustered.
pub(crate) struct Space<'a> {
    pub x: &'a MatrixView<'a>,
    storage: Storage,
    pub(super) scale: f64,
    pub(super) relative: f32,
}

enum Storage {
    Narrow(Screen, Box<Prepared<f32>>),
    /// Bounds spare most wide rows a second look, so a prepared copy would not repay its memory.
    Wide(Screen),
    /// The squared norm and the scaled entries of each row.
    Sparse(Vec<(f64, Vec<(u32, f32)>)>),
}

/// Some rows, ready for rough distances.
pub(super) struct Batch {
    pub rows: Vec<usize>,
    /// One for each place in a line.
    pub slacks: Vec<f32>,
    prepared: Option<Prepared<f32>>,
    packed: Option<Sheet<f32>>,
}

/// Centres in the form that a [`Space`] measures fastest.
pub(super) struct Targets {
    centres: Matrix,
    /// For sparse rows.
    norms: Vec<f64>,
    form: Form,
}

/// How rough distances are taken.
enum Form {
    /// They are not.
    None,
    /// The centres pass by packed rows, so that a few of them waste no lanes.
    Queries(Prepared<f32>),
    /// Rows that are too wide to repay packing pass by the packed centres.
    Packed(Sheet<f32>),
    /// `[column][centre]`, scaled, so that each entry of a sparse row meets all centres at once.
    Table(Aligned<f32>),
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
    /// No value of `x` or of any centre may exceed `magnitude`.
    pub fn new(x: &'a MatrixView<'a>, magnitude: f64) -> Self {
        let (storage, scale, relative) = if x.is_sparse() {
            let longest = with_rows!(x, x => x.rows().map(|row| row.values().len()).max());
            let scale = magnitude.recip().min(1e100);
            let scaled = |(column, value): (usize, f64)| (column as u32, (value * scale) as f32);
            let rows = with_rows!(x, x => x.rows().map(|row| (squared_norm(row), row.entries().map(scaled).collect())).collect());
            (
                Storage::Sparse(rows),
                scale,
                Screen::relative_error(longest.unwrap_or(0)),
            )
        } else {
            let screen = Screen::new(x, magnitude);
            let (scale, relative) = (screen.scale(), screen.relative());
            let storage = match (x.columns() < WIDE).then(|| screen.prepare(x)) {
                Some(prepared) => Storage::Narrow(screen, Box::new(prepared)),
                None => Storage::Wide(screen),
            };
            (storage, scale, relative)
        };
        Self {
            x,
            storage,
            scale,
            relative: relative as f32,
        }
    }

    pub fn len(&self) -> usize {
        self.x.len()
    }

    /// Whether the rows are dense, and a distance costs much more than a bound.
    pub(super) fn is_wide(&self) -> bool {
        matches!(self.storage, Storage::Wide(_))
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
            form: Form::None,
        }
    }

    /// Targets for any rows.
    pub(super) fn aim(&self, centres: &Centres) -> Targets {
        let mut targets = self.aim_at_packed(centres);
        if let (true, Form::Queries(prepared)) = (self.is_wide(), &targets.form) {
            targets.form = Form::Packed(Sheet::new(prepared, &Vec::from_iter(0..centres.len())));
        }
        targets
    }

    /// Targets for rows that are packed already.
    pub(super) fn aim_at_packed(&self, centres: &Centres) -> Targets {
        let targets = self.aim_singly(centres);
        if let Storage::Narrow(screen, _) | Storage::Wide(screen) = &self.storage {
            return Targets {
                form: Form::Queries(screen.prepare(&targets.centres)),
                ..targets
            };
        }
        let width = centres.len().next_multiple_of(LANES);
        let (mut table, flat) = (Aligned::zeros(centres.columns() * width), centres.as_flat());
        let lines = table
            .par_chunks_exact_mut(width)
            .enumerate()
            .with_min_len(4096);
        lines.for_each(|(column, line)| {
            for (slot, value) in line
                .iter_mut()
                .zip(flat[column..].iter().step_by(centres.columns()))
            {
                *slot = (value * self.scale) as f32;
            }
        });
        Targets {
            form: Form::Table(table),
            ..targets
        }
    }

    /// Readies `rows`, which are `packed` if they will meet many targets.
    pub(super) fn batch(&self, rows: &[usize], packed: bool) -> Batch {
        let mut batch = Batch {
            rows: rows.to_vec(),
            slacks: vec![0.0; rows.len().next_multiple_of(LANES)],
            prepared: None,
            packed: None,
        };
        let slacks = batch.slacks.iter_mut().zip(rows);
        match &self.storage {
            Storage::Narrow(screen, all) => {
                slacks.for_each(|(slack, &row)| *slack = screen.slack(all, row) as f32);
                batch.packed = Some(Sheet::new(all, rows));
            }
            Storage::Wide(screen) => {
                let prepared = screen.prepare(&self.x.select(rows));
                slacks
                    .enumerate()
                    .for_each(|(at, (slack, _))| *slack = screen.slack(&prepared, at) as f32);
                match packed {
                    true => {
                        batch.packed = Some(Sheet::new(&prepared, &Vec::from_iter(0..rows.len())))
                    }
                    false => batch.prepared = Some(prepared),
                }
            }
            Storage::Sparse(all) => slacks.for_each(|(slack, &row)| {
                *slack =
                    Screen::slack_of(self.relative.into(), all[row].0 * self.scale * self.scale)
                        as f32;
            }),
        }
        batch
    }

    /// Fills `block[centre][place]`, which has a place for each of the batch's slacks.
    pub(super) fn rough(&self, targets: &Targets, batch: &Batch, block: &mut [f32]) {
        let (k, rows) = (targets.len(), &batch.rows);
        let lines = block.chunks_exact_mut(batch.slacks.len());
        match (&targets.form, &batch.packed, &batch.prepared, &self.storage) {
            (Form::Queries(centres), Some(sheet), ..) => {
                let mut lines: Vec<_> = lines.map(|line| &mut line[..rows.len()]).collect();
                sheet.fill(centres, &Vec::from_iter(0..k), Curve::Identity, &mut lines);
            }
            (Form::Packed(centres), _, Some(prepared), _) => {
                let mut values = vec![0.0; rows.len() * k];
                centres.fill(
                    prepared,
                    &Vec::from_iter(0..rows.len()),
                    Curve::Identity,
                    &mut Vec::from_iter(values.chunks_exact_mut(k)),
                );
                for (centre, line) in lines.enumerate() {
                    line.iter_mut()
                        .zip(values.chunks_exact(k))
                        .for_each(|(slot, values)| *slot = values[centre]);
                }
            }
            (Form::Table(table), .., Storage::Sparse(all)) => {
                let (mut dots, mut lines) =
                    (vec![0.0; k.next_multiple_of(LANES)], Vec::from_iter(lines));
                for (at, (row_norm, entries)) in rows.iter().map(|&row| &all[row]).enumerate() {
                    vectorized!(simd => table_dots(simd, table, entries, &mut dots));
                    for ((line, dot), norm) in lines.iter_mut().zip(&dots).zip(&targets.norms) {
                        line[at] = ((row_norm + norm) * self.scale * self.scale) as f32 - 2.0 * dot;
                    }
                }
            }
            _ => unreachable!("the targets were aimed at other rows"),
        }
    }

    /// The squared distance from a row to a centre, in the data's units.
    #[inline(always)]
    pub(super) fn exact(&self, row: usize, targets: &Targets, centre: usize) -> f64 {
        match (self.x, &targets.centres) {
            (MatrixView::SparseF32(x), MatrixView::DenseF64(centres)) => {
                sparse_distance(x.row(row), &centres[centre], targets.norms[centre])
            }
            (MatrixView::SparseF64(x), MatrixView::DenseF64(centres)) => {
                sparse_distance(x.row(row), &centres[centre], targets.norms[centre])
            }
            _ => Norm::Squares.between(self.x, row, &targets.centres, centre),
        }
    }

    /// The squared distance from each row to the centre that its label names.
    pub(super) fn distances(&self, targets: &Targets, labels: &[u32]) -> Vec<f64> {
        let rows = labels.par_iter().enumerate().with_min_len(1024);
        rows.map(|(row, &label)| self.exact(row, targets, label as usize))
            .collect()
    }

    /// The rows at `rows` as centres.
    pub(super) fn centres_at(&self, rows: &[usize]) -> Centres {
        self.x.select(rows).to_dense()
    }
}

fn squared_norm(row: impl Row) -> f64 {
    row.entries().map(|(_, value)| value * value).sum()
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

#[inline(always)]
fn table_dots<S: Simd>(simd: S, table: &[f32], entries: &[(u32, f32)], dots: &mut [f32]) {
    let (groups, rest) = entries.as_chunks::<4>();
    for at in (0..dots.len()).step_by(S::f32s::LEN) {
        // Four sums hide the latency of the additions.
        let mut sums = [splat(simd, 0.0_f32); 4];
        for group in groups {
            for (sum, &(column, value)) in sums.iter_mut().zip(group) {
                *sum = load(simd, table, column as usize * dots.len() + at).mul_add(value, *sum);
            }
        }
        for &(column, value) in rest {
            sums[0] = load(simd, table, column as usize * dots.len() + at).mul_add(value, sums[0]);
        }
        store(simd, dots, at, (sums[0] + sums[1]) + (sums[2] + sums[3]));
    }
}
