//! Predicting one row at a time, on the thread pool.

use wideberth_estimator::scores;

use crate::{MatrixView, Result, Samples};

/// Collects the `outputs` numbers that `answer(scratch, row, numbers)` writes for each row of `x`.
/// `work` is about the operations that one row takes.
pub(crate) fn answers<S: Default>(
    x: &MatrixView<'_>,
    outputs: usize,
    work: usize,
    answer: impl Fn(&mut S, usize, &mut [f64]) + Sync,
) -> Result<Vec<f64>> {
    let per_value = (work * x.len()).div_ceil(x.stored_values().max(1));
    let answers = scores::of_rows(x, outputs, per_value, &|first, numbers| {
        let mut scratch = S::default();
        (first..)
            .zip(numbers.chunks_mut(outputs))
            .for_each(|(row, numbers)| answer(&mut scratch, row, numbers));
    })?;
    Ok(answers.into_flat())
}
