//! Passes over the training matrix.

use rayon::prelude::*;
use wideberth_vectors::{Float, MatrixView, Row, Rows, Samples, with_rows};

/// 1 / (features × the weighted variance of all values), or 1 if that variance is 0.
pub(super) fn scale_gamma(x: &MatrixView<'_>, weights: Option<&[f64]>) -> f64 {
    let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
    let (total, features) = ((0..x.len()).map(weight).sum::<f64>(), x.features() as f64);
    // The weighted mean over the rows of Σⱼ term(xⱼ), zeros included.
    let mean_sum = |centre: f64, power: i32| {
        let term = |value: f64| {
            if power == 1 {
                value - centre
            } else {
                (value - centre) * (value - centre)
            }
        };
        let rows = (0..x.len()).into_par_iter().with_min_len(x.rows_per_task());
        let sums: Vec<f64> = with_rows!(x, x => rows.map(|row| row_sum(x.row(row).values(), features, term)).collect());
        sums.iter()
            .enumerate()
            .filter(|&(row, _)| weight(row) > 0.0)
            .map(|(row, sum)| weight(row) / total * sum)
            .sum::<f64>()
    };
    // Measuring from a value of the data makes the mean of a constant exact.
    let origin = (0..x.len())
        .find(|&row| weight(row) > 0.0)
        .map_or(0.0, |row| x.get(row, x.columns().saturating_sub(1)));
    let spread = mean_sum(origin + mean_sum(origin, 1) / features, 2);
    if spread == 0.0 || features == 0.0 {
        1.0
    } else {
        spread.recip()
    }
}

fn row_sum<T: Float>(values: &[T], features: f64, term: impl Fn(f64) -> f64) -> f64 {
    let (chunks, rest) = values.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for chunk in chunks.iter().map(|chunk| &chunk[..]).chain([rest]) {
        sums.iter_mut()
            .zip(chunk)
            .for_each(|(sum, value)| *sum += term(value.to_f64()));
    }
    let zeros = features - values.len() as f64;
    sums.iter().sum::<f64>() + if zeros > 0.0 { zeros * term(0.0) } else { 0.0 }
}
