//! Reading the rows of a matrix that has one column for each slot.

use wideberth_estimator::scores;
use wideberth_vectors::{Row, Rows, with_rows};

use crate::{MatrixView, Result, Samples};

/// Writes a row with its zeros.
#[inline(always)]
pub(crate) fn gather(x: &MatrixView<'_>, row: usize, values: &mut [f64]) {
    match x {
        MatrixView::DenseF64(x) => values.copy_from_slice(x.row(row)),
        _ => {
            values.fill(0.0);
            with_rows!(x, x => x.row(row).entries().for_each(|(slot, value)| values[slot] = value));
        }
    }
}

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
    Ok(answers.as_flat().into_owned())
}
