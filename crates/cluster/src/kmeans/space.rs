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
pub(super) const LANES: usize = 16;
/// The number of columns from which dense rows count as wide.
const WIDE: usize = 48;

/// The rows to be clustered.
pub(crate) struct Space<'a> {
    pub x: &'a MatrixView<'a>,
    /// For dense rows.
    screen: Option<Screen>,
    pub(super) scale: f64,
    pub(super) relative: f32,
    pub(super) slacks: Vec<f32>,
    /// For sparse rows: their squared norms, and their scaled entries.
    norms: Vec<f64>,
    entries: Vec<Vec<(u32, f32)>>,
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
        if !x.is_sparse() {
            let screen = Screen::new(x, magnitude);
            let slacks = (0..x.len())
                .map(|row| screen.slack(screen.rows(), row) as f32)
                .collect();
            let (scale, relative) = (screen.scale(), screen.relative() as f32);
            return Self {
                x,
                screen: Some(screen),
                scale,
                relative,
                slacks,
                norms: Vec::new(),
                entries: Vec::new(),
            };
        }
        let longest = with_rows!(x, x => x.rows().map(|row| row.values().len()).max()).unwrap_or(0);
        let (scale, relative) = (
            magnitude.recip().min(1e100),
            Screen::relative_error(longest),
        );
        let scaled = |(column, value): (usize, f64)| (column as u32, (value * scale) as f32);
        let (norms, entries): (Vec<_>, _) = with_rows!(x, x => x.rows().map(|row| (squared_norm(row), row.entries().map(scaled).collect())).unzip());
        let slacks = norms
            .iter()
            .map(|norm| Screen::slack_of(relative, norm * scale * scale) as f32)
            .collect();
        Self {
            x,
            screen: None,
            scale,
            relative: relative as f32,
            slacks,
            norms,
            entries,
        }
    }

    pub fn len(&self) -> usize {
        self.slacks.len()
    }

    /// Whether the rows are dense, and a distance costs much more than a bound.
    pub(super) fn is_wide(&self) -> bool {
        self.screen.is_some() && self.x.columns() >= WIDE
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
        if let Some(screen) = &self.screen {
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

    /// Packs dense `rows` that will meet many targets.
    pub(super) fn pack(&self, rows: &[usize]) -> Option<Sheet<f32>> {
        self.screen
            .as_ref()
            .map(|screen| Sheet::new(screen.rows(), rows))
    }

    /// Fills `block[centre][row]`, whose lines are equally long and no shorter than `rows`.
    pub(super) fn rough(
        &self,
        targets: &Targets,
        rows: &[usize],
        packed: Option<&Sheet<f32>>,
        block: &mut [f32],
    ) {
        let (k, stride) = (targets.len(), block.len() / targets.len());
        match (&targets.form, &self.screen) {
            (Form::Queries(centres), Some(screen)) => {
                let mut lines: Vec<_> = block
                    .chunks_exact_mut(stride)
                    .map(|line| &mut line[..rows.len()])
                    .collect();
                let sheet = match packed {
                    Some(sheet) => sheet,
                    None => &Sheet::new(screen.rows(), rows),
                };
                sheet.fill(centres, &Vec::from_iter(0..k), Curve::Identity, &mut lines);
            }
            (Form::Packed(centres), Some(screen)) => {
                let mut values = vec![0.0; rows.len() * k];
                centres.fill(
                    screen.rows(),
                    rows,
                    Curve::Identity,
                    &mut Vec::from_iter(values.chunks_exact_mut(k)),
                );
                for (centre, line) in block.chunks_exact_mut(stride).enumerate() {
                    line.iter_mut()
                        .zip(values.chunks_exact(k))
                        .for_each(|(slot, values)| *slot = values[centre]);
                }
            }
            (Form::Table(table), None) => {
                let (mut dots, squared_scale) = (
                    vec![0.0; k.next_multiple_of(LANES)],
                    self.scale * self.scale,
                );
                for (at, &row) in rows.iter().enumerate() {
                    vectorized!(simd => table_dots(simd, table, &self.entries[row], &mut dots));
                    for ((line, dot), norm) in block
                        .chunks_exact_mut(stride)
                        .zip(&dots)
                        .zip(&targets.norms)
                    {
                        line[at] = ((self.norms[row] + norm) * squared_scale) as f32 - 2.0 * dot;
                    }
                }
            }
            _ => unreachable!("the targets were aimed for exact distances only"),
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
