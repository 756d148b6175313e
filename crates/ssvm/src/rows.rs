//! Vectorised folds over rows that have one number for each label.

use std::hint::select_unpredictable;

use wideberth_vectors::{
    simd::{Simd, f64x8, prelude::*},
    vectorized,
};

use crate::tokens::Tokens;

/// The values in a cache line. Rows are padded to whole lines.
pub(crate) const LINE: usize = 8;

/// The padded length of a row.
pub(crate) fn stride(labels: usize) -> usize {
    labels.next_multiple_of(LINE)
}

/// Sets `scores` to a row for each token: the sum of its attributes' `rows`, each times its weight.
pub(crate) fn score_tokens(rows: &[f64], stride: usize, tokens: Tokens, scores: &mut Vec<f64>) {
    scores.clear();
    scores.resize(tokens.len() * stride, 0.0);
    vectorized!(simd => for (position, scores) in scores.chunks_exact_mut(stride).enumerate() {
        add_token(simd, rows, tokens.token(position), scores);
    });
}

/// Adds the `rows` of a token's attributes, each times its weight, to `scores`.
#[inline(always)]
pub(crate) fn add_token<S: Simd>(
    simd: S,
    rows: &[f64],
    token: (&[u32], &[f64]),
    scores: &mut [f64],
) {
    match token {
        (ids, []) => {
            add_fold::<_, false>(simd, rows, ids.iter().map(|&id| (id as usize, 1.0)), scores)
        }
        (ids, weights) => {
            let terms = ids
                .iter()
                .zip(weights)
                .map(|(&id, &weight)| (id as usize, weight));
            add_fold::<_, false>(simd, rows, terms, scores);
        }
    }
}

/// Adds `line`, times each attribute's weight, to that attribute's line of `rows`.
pub(crate) fn add_to_lines(rows: &mut [f64], tokens: Tokens, line: &[f64; LINE]) {
    vectorized!(simd => {
        let (lines, line) = (rows.as_chunks_mut::<LINE>().0, f64x8::from_slice(simd, line));
        tokens.for_each(0, #[inline(always)] |id, weight| {
            (f64x8::from_slice(simd, &lines[id]) + line * weight).store_slice(&mut lines[id]);
        });
    });
}

/// The position of the first of the largest of the padded `values`, if that exceeds `floor`.
#[inline(always)]
pub(crate) fn argmax_above<S: Simd>(simd: S, values: &[f64], floor: f64) -> Option<usize> {
    let (lines, mut most) = (values.as_chunks::<LINE>().0, f64x8::splat(simd, floor));
    for line in lines {
        most = most.max(f64x8::from_slice(simd, line));
    }
    if most.simd_gt(floor).to_bitmask() == 0 {
        return None;
    }
    let (most, mut first) = (most.reduce_max(), 0);
    for (number, line) in lines.iter().enumerate().rev() {
        let hits = f64x8::from_slice(simd, line).simd_eq(most).to_bitmask();
        first = if hits == 0 {
            first
        } else {
            number * LINE + hits.trailing_zeros() as usize
        };
    }
    Some(first)
}

/// Viterbi's recursion: from the second row on, `table[t][l] += maxₖ table[t − 1][k] + rows[k][l]`.
pub(crate) fn add_best_predecessors(rows: &[f64], labels: usize, table: &mut [f64]) {
    let mut table = table.chunks_exact_mut(stride(labels));
    let Some(mut previous) = table.next() else {
        return;
    };
    vectorized!(simd => for current in table {
        add_fold::<_, true>(simd, rows, previous[..labels].iter().copied().enumerate(), current);
        previous = current;
    });
}

/// Adds to `out` the greatest rows[k] + x over the `terms` (k, x).
pub(crate) fn add_max_plus(
    rows: &[f64],
    terms: impl Iterator<Item = (usize, f64)> + Clone,
    out: &mut [f64],
) {
    vectorized!(simd => add_fold::<_, true>(simd, rows, terms, out));
}

/// Adds Σ rows[k]·x over the `terms` (k, x) to `out`, or if `MAX_PLUS`, max rows[k] + x.
#[inline(always)]
fn add_fold<S: Simd, const MAX_PLUS: bool>(
    simd: S,
    rows: &[f64],
    terms: impl Iterator<Item = (usize, f64)> + Clone,
    out: &mut [f64],
) {
    let stride = out.len();
    // As many lines at once as stay in the registers of every instruction set.
    for (group, out) in out.chunks_mut(4 * LINE).enumerate() {
        let (rows, terms) = (rows.get(group * 4 * LINE..).unwrap_or(&[]), terms.clone());
        match out.len() / LINE {
            1 => add_lines::<S, MAX_PLUS, 1>(simd, rows, stride, terms, out),
            2 => add_lines::<S, MAX_PLUS, 2>(simd, rows, stride, terms, out),
            3 => add_lines::<S, MAX_PLUS, 3>(simd, rows, stride, terms, out),
            _ => add_lines::<S, MAX_PLUS, 4>(simd, rows, stride, terms, out),
        }
    }
}

#[inline(always)]
fn add_lines<S: Simd, const MAX_PLUS: bool, const LINES: usize>(
    simd: S,
    rows: &[f64],
    stride: usize,
    terms: impl Iterator<Item = (usize, f64)>,
    out: &mut [f64],
) {
    let mut folds = [f64x8::splat(simd, if MAX_PLUS { f64::NEG_INFINITY } else { 0.0 }); LINES];
    for (row, x) in terms {
        let row = &rows[row * stride..][..LINES * LINE];
        for (fold, line) in folds.iter_mut().zip(row.as_chunks::<LINE>().0) {
            let line = f64x8::from_slice(simd, line);
            *fold = if MAX_PLUS {
                fold.max(line + x)
            } else {
                *fold + line * x
            };
        }
    }
    for (fold, out) in folds.into_iter().zip(out.as_chunks_mut::<LINE>().0) {
        (fold + f64x8::from_slice(simd, out)).store_slice(out);
    }
}

/// The position and the value of the first of the largest `values`.
#[inline]
pub(crate) fn argmax(values: impl IntoIterator<Item = f64>) -> (usize, f64) {
    let mut best = (0, f64::NEG_INFINITY);
    for (position, value) in values.into_iter().enumerate() {
        best = select_unpredictable(value > best.1, (position, value), best);
    }
    best
}
