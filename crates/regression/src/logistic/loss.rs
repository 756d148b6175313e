//! Probabilities and losses of a block of rows, with the exponentials and logarithms on vectors.

use std::f64::consts::{LN_2, LOG2_E};

use wideberth_estimator::scores::first_maximum;
use wideberth_vectors::exp::{exp2, log2};
use wideberth_vectors::simd::{Lanes, Simd, map_lanes};
use wideberth_vectors::vectorized;

/// Replaces each row's scores by its probabilities, and returns Σ −weight·ln p(code) over the
/// `truths` (code, weight). A lone score is the log-odds of class 1.
pub(super) fn cross_entropy(
    scores: &mut [f64],
    truths: impl ExactSizeIterator<Item = (usize, f64)> + Clone,
) -> f64 {
    let outputs = scores.len() / truths.len();
    // The odds of all other classes against the likeliest, kept apart from its 1 so that a small
    // loss keeps its digits.
    let mut others = vec![0.0; truths.len()];
    let mut loss = 0.0;
    if outputs == 1 {
        for ((odds, &score), (code, weight)) in others.iter_mut().zip(&*scores).zip(truths.clone())
        {
            *odds = -score.abs();
            loss += weight * (score * (1.0 - 2.0 * code as f64)).max(0.0);
        }
        exp_each(&mut others);
        vectorized!(_ => for (score, &odds) in scores.iter_mut().zip(&others) {
            *score = if *score > 0.0 { 1.0 } else { odds } / (1.0 + odds);
        });
    } else {
        let mut likeliest = Vec::with_capacity(others.len());
        for (scores, (code, weight)) in scores.chunks_exact_mut(outputs).zip(truths.clone()) {
            let (best, own) = (first_maximum(scores), scores[code]);
            let largest = std::mem::replace(&mut scores[best], f64::NEG_INFINITY);
            scores.iter_mut().for_each(|score| *score -= largest);
            loss += weight * (largest - own);
            likeliest.push(best);
        }
        exp_each(scores);
        for ((odds, others), best) in scores
            .chunks_exact_mut(outputs)
            .zip(&mut others)
            .zip(likeliest)
        {
            *others = odds.iter().sum();
            let greatest = (1.0 + *others).recip();
            odds.iter_mut().for_each(|odds| *odds *= greatest);
            odds[best] = greatest;
        }
    }
    vectorized!(simd => map_lanes(simd, &mut others, #[inline(always)] |x| ln_1p(simd, x)));
    loss + truths
        .zip(others)
        .map(|((_, weight), rest)| weight * rest)
        .sum::<f64>()
}

/// ln(1 + x). The second term restores what rounding 1 + x loses.
#[inline(always)]
fn ln_1p<S: Simd>(simd: S, x: Lanes<f64, S>) -> Lanes<f64, S> {
    let sum = x + 1.0;
    log2::<f64, S>(simd, sum) * LN_2 + (x - (sum - 1.0)) / sum
}

fn exp_each(values: &mut [f64]) {
    vectorized!(simd => map_lanes(simd, values, #[inline(always)] |x| exp(simd, x)));
}

#[inline(always)]
fn exp<S: Simd>(simd: S, x: Lanes<f64, S>) -> Lanes<f64, S> {
    exp2::<f64, S>(simd, x * LOG2_E)
}
