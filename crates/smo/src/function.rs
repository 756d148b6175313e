//! A matrix that is given by a function of two indices.

use rayon::prelude::*;
use wideberth_vectors::Float;

use crate::{Columns, Gram, Rounding};

/// The number of calls that is worth handing to another thread.
const CALLS_PER_TASK: usize = 256;
/// From this order on, it matters that single precision doubles what the cache holds.
const LARGE_ORDER: usize = 2048;
/// The number of entries that are sampled for their size.
const SAMPLE: usize = 16;

/// The matrix whose entries a function gives. The function is called in parallel, always with
/// i ≤ j, and its results are cached.
pub struct FnGram<F> {
    function: F,
    diagonal: Vec<f64>,
    /// The largest of a few other entries. Only a definite matrix is bounded by its diagonal.
    sampled_size: f64,
    has_single: bool,
}

impl<F: Fn(usize, usize) -> f64 + Send + Sync> FnGram<F> {
    /// The matrix of `order` rows with the entries `function(i, j)`.
    pub fn new(order: usize, function: F) -> Self {
        let diagonal = (0..order)
            .into_par_iter()
            .with_min_len(CALLS_PER_TASK)
            .map(|i| function(i, i))
            .collect();
        let sample = (1..order)
            .step_by(order.div_ceil(SAMPLE).max(1))
            .map(|j| function(j / 2, j).abs());
        let sampled_size = sample.fold(0.0, f64::max);
        let gram = Self {
            sampled_size,
            function,
            diagonal,
            has_single: false,
        };
        let has_single = order >= LARGE_ORDER
            && Gram::<f32>::rounding(&gram).resolves(order, |i, j| gram.at(i, j));
        Self { has_single, ..gram }
    }

    fn at(&self, i: usize, j: usize) -> f64 {
        if i == j {
            self.diagonal[i]
        } else {
            (self.function)(i.min(j), i.max(j))
        }
    }
}

impl<T: Float, F: Fn(usize, usize) -> f64 + Send + Sync> Gram<T> for FnGram<F> {
    fn order(&self) -> usize {
        self.diagonal.len()
    }

    fn columns(&self, indices: &[usize]) -> Box<dyn Columns<T> + '_> {
        Box::new(FnColumns {
            gram: self,
            indices: indices.to_vec(),
        })
    }

    fn rounding(&self) -> Rounding {
        Rounding::of(
            self.diagonal
                .iter()
                .map(|value| value.abs().max(self.sampled_size) * T::EPSILON / 2.0),
        )
    }

    fn single(&self) -> Option<&dyn Gram<f32>> {
        self.has_single.then_some(self)
    }
}

struct FnColumns<'a, F> {
    gram: &'a FnGram<F>,
    indices: Vec<usize>,
}

impl<T: Float, F: Fn(usize, usize) -> f64 + Send + Sync> Columns<T> for FnColumns<'_, F> {
    fn block(&self, rows: &[usize], out: &mut [&mut [T]]) {
        let min_rows = CALLS_PER_TASK.div_ceil(self.indices.len().max(1));
        out.par_iter_mut()
            .zip(rows)
            .with_min_len(min_rows)
            .for_each(|(out, &row)| {
                out.par_chunks_mut(CALLS_PER_TASK)
                    .zip(self.indices.par_chunks(CALLS_PER_TASK))
                    .for_each(|(out, columns)| {
                        for (value, &column) in out.iter_mut().zip(columns) {
                            *value = T::from_f64(self.gram.at(row, column));
                        }
                    });
            });
    }
}
