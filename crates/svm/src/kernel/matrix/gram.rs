//! The kernel matrix of the training rows, computed in tiles.

use std::sync::OnceLock;

use rayon::prelude::*;
use wideberth_smo::{Columns, FnGram, Gram, Rounding};
use wideberth_vectors::tiles::{Curve, Layout, Prepared, Sheet};
use wideberth_vectors::{Float, MatrixView, Samples};

use super::form::Form;

/// The work that is worth handing to another thread, in vectorised multiplications.
const WORK_PER_TASK: f64 = 2e6;
/// Up to this much work for the whole matrix, single precision saves no time worth having.
const SMALL_WORK: f64 = 1e6;

/// Single-precision tiles where they are precise enough, and double-precision ones on demand.
pub(super) struct MatrixGram<'a> {
    x: &'a MatrixView<'a>,
    form: Form,
    pub layout: Layout,
    single: Option<Box<dyn Gram<f32>>>,
    double: OnceLock<Box<dyn Gram + 'a>>,
}

impl<'a> MatrixGram<'a> {
    pub fn new(x: &'a MatrixView<'a>, form: Form) -> Self {
        let is_large = |layout: &Layout| Form::cost(layout) * (x.len() as f64).powi(2) > SMALL_WORK;
        Self::with_single(x, form, |layout| {
            is_large(layout).then(|| Box::new(Tiled::new(x, form, layout)) as _)
        })
    }

    /// Takes single precision from `single`, unless that is too coarse for the kernel.
    pub fn with_single(
        x: &'a MatrixView<'a>,
        form: Form,
        single: impl FnOnce(&Layout) -> Option<Box<dyn Gram<f32>>>,
    ) -> Self {
        let layout = form.layout(x, true);
        // Centring changes the entries of a linear kernel, but not the curvatures that are sampled.
        let single = single(&layout).filter(|single| {
            single
                .rounding()
                .resolves(x.len(), |i, j| form.at(x, i, x, j))
        });
        Self {
            x,
            form,
            layout,
            single,
            double: OnceLock::new(),
        }
    }

    fn double(&self) -> &dyn Gram {
        let Self { x, form, .. } = *self;
        &**get_or_make(&self.double, || -> Box<dyn Gram + 'a> {
            let tiled = Tiled::<f64>::new(x, form, &self.layout);
            if form.cancels(tiled.rounding) {
                return Box::new(FnGram::new(x.len(), move |i, j| form.at(x, i, x, j)));
            }
            Box::new(tiled)
        })
    }
}

/// Like [`OnceLock::get_or_init`], but never blocks. A thread that waits for parallel work inside
/// `make` may be given a task that needs the same cell, and would then wait for itself.
pub(super) fn get_or_make<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = make();
        cell.get_or_init(|| value)
    })
}

impl Gram for MatrixGram<'_> {
    fn order(&self) -> usize {
        self.x.len()
    }

    fn columns(&self, indices: &[usize]) -> Box<dyn Columns + '_> {
        self.double().columns(indices)
    }

    fn rounding(&self) -> Rounding {
        self.double().rounding()
    }

    fn cost(&self) -> Option<f64> {
        self.double().cost()
    }

    fn single(&self) -> Option<&dyn Gram<f32>> {
        self.single.as_deref()
    }
}

struct Tiled<T> {
    rows: Prepared<T>,
    curve: Curve,
    cost: f64,
    rounding: Rounding,
}

impl<T: Float> Tiled<T> {
    fn new(x: &MatrixView<'_>, form: Form, layout: &Layout) -> Self {
        let rows = Prepared::new(layout, x);
        Self {
            rounding: form.rounding(&rows),
            rows,
            curve: form.curve,
            cost: Form::cost(layout),
        }
    }

    /// The number of sheets that one task should take, for `rows` rows each.
    fn sheets_per_task(&self, rows: usize) -> usize {
        (WORK_PER_TASK / (self.cost * (rows.max(1) * self.rows.sheet_len()) as f64)).ceil() as usize
    }
}

/// Packs `indices` of `rows` into sheets.
pub(super) fn pack<T: Float>(rows: &Prepared<T>, indices: &[usize], cost: f64) -> Vec<Sheet<T>> {
    // Packing a sample takes about as long as this many kernel values.
    const PACKING_ROWS: f64 = 24.0;
    let per_task = WORK_PER_TASK / (cost * PACKING_ROWS * rows.sheet_len() as f64);
    indices
        .par_chunks(rows.sheet_len())
        .with_min_len(per_task.ceil() as usize)
        .map(|indices| Sheet::new(rows, indices))
        .collect()
}

impl<T: Float> Gram<T> for Tiled<T> {
    fn order(&self) -> usize {
        self.rows.len()
    }

    fn columns(&self, indices: &[usize]) -> Box<dyn Columns<T> + '_> {
        Box::new(Sheets {
            gram: self,
            sheets: pack(&self.rows, indices, self.cost),
        })
    }

    fn rounding(&self) -> Rounding {
        self.rounding
    }

    fn cost(&self) -> Option<f64> {
        Some(self.cost)
    }
}

struct Sheets<'a, T> {
    gram: &'a Tiled<T>,
    sheets: Vec<Sheet<T>>,
}

impl<T: Float> Columns<T> for Sheets<'_, T> {
    fn block(&self, rows: &[usize], out: &mut [&mut [T]]) {
        let Tiled {
            rows: queries,
            curve,
            ..
        } = self.gram;
        let mut parts: Vec<_> = self
            .sheets
            .iter()
            .map(|_| Vec::with_capacity(rows.len()))
            .collect();
        for row in out {
            parts
                .iter_mut()
                .zip(row.chunks_mut(queries.sheet_len()))
                .for_each(|(parts, part)| parts.push(part));
        }
        let tasks = self
            .sheets
            .par_iter()
            .zip(parts)
            .with_min_len(self.gram.sheets_per_task(rows.len()));
        tasks.for_each(|(sheet, mut out)| sheet.fill(queries, rows, *curve, &mut out));
    }

    fn add_rows(&self, rows: &[usize], weights: &[T], sums: &mut [f64]) {
        let Tiled {
            rows: queries,
            curve,
            ..
        } = self.gram;
        let tasks = self
            .sheets
            .par_iter()
            .zip(sums.par_chunks_mut(queries.sheet_len()));
        let tasks = tasks.with_min_len(self.gram.sheets_per_task(rows.len()));
        tasks.for_each(|(sheet, sums)| sheet.add_rows(queries, rows, weights, *curve, sums));
    }
}
