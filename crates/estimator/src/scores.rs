//! Computing [`Scores`], and reading classes and probabilities from them.

use std::f64::consts::LOG2_E;

use rayon::prelude::*;
use wideberth_vectors::simd::{Lanes, map_lanes};
use wideberth_vectors::{Float, MatrixView, Rows, exp::exp2, pages, slices, vectorized};

use crate::{Error, Result, Samples, Scores};

/// The number of multiplications that is worth handing to another thread.
const WORK_PER_TASK: usize = 1 << 17;

/// `width` scores for each row of `x`. `fill(first, scores)` writes those of some rows from `first`
/// on, on any thread, and `work` is the number of multiplications that it needs for each value of
/// `x`. It fails if a score is not finite, naming any such value of `x`.
pub fn of_rows(
    x: &MatrixView<'_>,
    width: usize,
    work: usize,
    fill: &(dyn Fn(usize, &mut [f64]) + Sync),
) -> Result<Scores> {
    let mut scores = pages::zeros(x.len() * width);
    if x.stored_values() * work + scores.len() <= WORK_PER_TASK {
        fill(0, &mut scores);
    } else {
        let row_work = x.stored_values() / x.len() * work + width;
        let task_rows = WORK_PER_TASK.div_ceil(row_work.max(1)).next_multiple_of(16);
        let tasks = scores.par_chunks_mut(task_rows * width.max(1)).enumerate();
        tasks.for_each(|(task, scores)| fill(task * task_rows, scores));
    }
    if let Some(position) = slices::first_non_finite(&scores) {
        x.check_finite()?;
        return Err(Error::Data(format!(
            "row {}: the values are so large that the model's output overflows",
            position / width
        )));
    }
    Ok(Scores::new(x.len(), width, scores)?)
}

/// The position of the greatest value; of several, the first.
#[inline]
pub fn first_maximum<T: PartialOrd + Copy>(values: &[T]) -> usize {
    let later = values.iter().copied().enumerate();
    let best = later.reduce(|best, next| if next.1 > best.1 { next } else { best });
    best.map_or(0, |(position, _)| position)
}

/// The probabilities whose logarithms are `scores`, up to a constant in each row.
pub fn softmax(scores: &Scores) -> Result<Scores> {
    let mut values = scores.as_flat().into_owned();
    softmax_rows(&mut values, scores.columns());
    Ok(Scores::new(scores.len(), scores.columns(), values)?)
}

/// [`softmax`] in place, on rows of `width` values.
pub fn softmax_rows<T: Float>(values: &mut [T], width: usize) {
    for row in values.chunks_exact_mut(width) {
        let top = row[first_maximum(row)];
        row.iter_mut().for_each(|value| *value -= top);
    }
    vectorized!(simd => map_lanes(simd, values, #[inline(always)] |logs: Lanes<T, _>| exp2::<T, _>(simd, logs * T::from_f64(LOG2_E))));
    values.chunks_exact_mut(width).for_each(normalize);
}

/// Divides `shares` by their sum, unless that is 0.
pub fn normalize<T: Float>(shares: &mut [T]) {
    let sum = shares.iter().fold(T::ZERO, |sum, &share| sum + share);
    if sum > T::ZERO {
        shares.iter_mut().for_each(|share| *share /= sum);
    }
}
