//! Squared distances that a search shares among its values of γ, its folds and its pairs of classes.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use wideberth_smo::{Columns, Gram, Rounding};
use wideberth_vectors::tiles::{Curve, Layout, Prepared, Sheet};
use wideberth_vectors::{MatrixView, Samples};

use super::form::Form;

/// The number of columns in a strip. A row's distances are computed and kept a strip at a time.
const STRIP: usize = 256;
/// Below this work for one distance, computing it again is about as fast as reading it.
const LEAST_COST: f64 = 200.0;
/// The number of values that is worth handing to another thread.
const VALUES_PER_TASK: usize = 1 << 17;

/// The distances among all rows, kept from their first use until the memory is spent.
pub(super) struct Distances {
    form: Form,
    rows: Prepared<f32>,
    strips: Vec<Strip>,
    /// How many more values may be kept.
    room: AtomicUsize,
}

struct Strip {
    sheet: Sheet<f32>,
    rows: Vec<OnceLock<Box<[f32]>>>,
}

impl Distances {
    /// The distances of `x` in the units of `form`, if keeping `bytes` of them would save time.
    /// It keeps one of `sharers` equal parts of that, which changes no result.
    pub fn new(x: &MatrixView<'_>, form: Form, bytes: usize, sharers: usize) -> Option<Self> {
        // Only rows near a boundary are ever needed.
        let room =
            Some(bytes / size_of::<f32>()).filter(|&room| x.len().saturating_pow(2) / 4 <= room)?;
        let layout: Layout =
            Some(form.layout(x, true)).filter(|layout| Form::cost(layout) > LEAST_COST)?;
        let rows = Prepared::new(&layout, x);
        let strip = |columns: &[usize]| Strip {
            sheet: Sheet::new(&rows, columns),
            rows: vec![OnceLock::new(); x.len()],
        };
        let strips = Vec::from_iter(0..x.len())
            .par_chunks(STRIP)
            .map(strip)
            .collect();
        Some(Self {
            form,
            rows,
            strips,
            room: (room / sharers).into(),
        })
    }

    /// The matrix of the RBF kernel with this γ.
    pub fn kernel(self: &Arc<Self>, gamma: f64) -> SharedGram {
        let form = self.form.with_decay(gamma);
        SharedGram {
            distances: Arc::clone(self),
            curve: form.curve,
            rounding: form.rounding(&self.rows),
        }
    }

    /// Hands `take` the position in `rows` and the distances of each of those rows to a strip.
    fn for_each_row(&self, strip: &Strip, rows: &[usize], mut take: impl FnMut(usize, &[f32])) {
        let mut missing = Vec::new();
        for (position, &row) in rows.iter().enumerate() {
            match strip.rows[row].get() {
                Some(values) => take(position, values),
                None => missing.push(position),
            }
        }
        let mut computed: Vec<Box<[f32]>> = missing
            .iter()
            .map(|_| vec![0.0; strip.sheet.len()].into())
            .collect();
        let queries: Vec<_> = missing.iter().map(|&position| rows[position]).collect();
        strip.sheet.fill(
            &self.rows,
            &queries,
            Curve::Identity,
            &mut Vec::from_iter(computed.iter_mut().map(|values| &mut **values)),
        );
        for (position, values) in missing.into_iter().zip(computed) {
            take(position, &values);
            if self
                .room
                .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |room| {
                    room.checked_sub(values.len())
                })
                .is_ok()
            {
                strip.rows[rows[position]].get_or_init(|| values);
            }
        }
    }
}

/// One kernel over the shared distances.
pub(super) struct SharedGram {
    distances: Arc<Distances>,
    curve: Curve,
    rounding: Rounding,
}

impl Gram<f32> for SharedGram {
    fn order(&self) -> usize {
        self.distances.rows.len()
    }

    fn columns(&self, indices: &[usize]) -> Box<dyn Columns<f32> + '_> {
        let part = |indices: &[usize]| Part {
            strip: &self.distances.strips[indices[0] / STRIP],
            len: indices.len(),
            runs: indices
                .chunk_by(|a, b| a + 1 == *b)
                .map(|run| (run[0] % STRIP, run.len()))
                .collect(),
        };
        Box::new(SharedColumns {
            gram: self,
            parts: indices
                .chunk_by(|a, b| a / STRIP == b / STRIP)
                .map(part)
                .collect(),
        })
    }

    fn rounding(&self) -> Rounding {
        self.rounding
    }

    fn cost(&self) -> Option<f64> {
        // Dear enough for the solver to cache its rows.
        Some(2.0 * LEAST_COST)
    }
}

struct SharedColumns<'a> {
    gram: &'a SharedGram,
    parts: Vec<Part<'a>>,
}

/// Columns that lie in one strip, as runs of a start and a length.
struct Part<'a> {
    strip: &'a Strip,
    len: usize,
    runs: Vec<(usize, usize)>,
}

impl Columns<f32> for SharedColumns<'_> {
    fn block(&self, rows: &[usize], out: &mut [&mut [f32]]) {
        let SharedGram {
            distances, curve, ..
        } = self.gram;
        let row_len = self.parts.iter().map(|part| part.len).sum::<usize>().max(1);
        let task_rows = (VALUES_PER_TASK / row_len).max(24);
        out.par_chunks_mut(task_rows)
            .zip(rows.par_chunks(task_rows))
            .for_each(|(out, rows)| {
                let mut start = 0;
                for part in &self.parts {
                    distances.for_each_row(part.strip, rows, |position, values| {
                        let mut at = start;
                        for &(first, len) in &part.runs {
                            out[position][at..at + len]
                                .copy_from_slice(&values[first..first + len]);
                            at += len;
                        }
                    });
                    start += part.len;
                }
                out.iter_mut().for_each(|row| curve.apply_to(row));
            });
    }
}
