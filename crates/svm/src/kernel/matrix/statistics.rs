//! The default γ, from one pass over the training matrix.

use rayon::prelude::*;
use wideberth_vectors::{Float, MatrixView, Row, Rows, Samples, vectorized, with_rows};

/// 1 / (features × the weighted variance of all values), or 1 if that variance is 0.
pub(super) fn scale_gamma(x: &MatrixView<'_>, weights: Option<&[f64]>) -> f64 {
    let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
    let present = || (0..x.len()).filter(|&row| weight(row) > 0.0);
    let (total, features) = (present().map(weight).sum::<f64>(), x.features() as f64);
    // Measuring from a value of the data makes the mean of a constant exact.
    let last = x.columns().saturating_sub(1);
    let origin = present().next().map_or(0.0, |row| x.get(row, last));
    let rows = (0..x.len()).into_par_iter().with_min_len(x.rows_per_task());
    let moments: Vec<_> = with_rows!(x, x => rows.map(|row| moments(x.row(row).values(), features, origin)).collect());

    let share = |row| weight(row) / total;
    let mean: f64 = present().map(|row| share(row) * moments[row].0).sum();
    let spread = |row: usize| moments[row].1 + features * (moments[row].0 - mean).powi(2);
    let spread: f64 = present().map(|row| share(row) * spread(row)).sum();
    if spread == 0.0 || features == 0.0 {
        1.0
    } else {
        spread.recip()
    }
}

/// A row's mean less `origin`, and the sum of its squared deviations. Zeros fill it to `features`.
fn moments<T: Float>(values: &[T], features: f64, origin: f64) -> (f64, f64) {
    vectorized!(_ => {
        let mean = sum(values, features, |value| value - origin) / features;
        (mean, sum(values, features, |value| (value - origin - mean).powi(2)))
    })
}

#[inline(always)]
fn sum<T: Float>(values: &[T], features: f64, term: impl Fn(f64) -> f64) -> f64 {
    let (chunks, rest) = values.as_chunks::<16>();
    let zeros = features - values.len() as f64;
    let mut total = if zeros > 0.0 { zeros * term(0.0) } else { 0.0 };
    if !chunks.is_empty() {
        let mut sums = [0.0; 16];
        for chunk in chunks {
            for (sum, value) in sums.iter_mut().zip(chunk) {
                *sum += term(value.to_f64());
            }
        }
        total += sums.iter().sum::<f64>();
    }
    rest.iter()
        .fold(total, |total, value| total + term(value.to_f64()))
}
