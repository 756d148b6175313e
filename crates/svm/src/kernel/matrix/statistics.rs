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

/// For each row, the first row that equals it.
pub(super) fn originals(x: &MatrixView<'_>) -> Vec<usize> {
    let rows = (0..x.len()).into_par_iter().with_min_len(x.rows_per_task());
    let mut hashed: Vec<_> = with_rows!(x, x => rows.map(|row| (hash(x.row(row)), row)).collect());
    hashed.sort_unstable();
    let mut originals = vec![0; x.len()];
    for equal in hashed.chunk_by(|a, b| a.0 == b.0 && with_rows!(x, x => x.row(a.1) == x.row(b.1)))
    {
        equal
            .iter()
            .for_each(|&(_, row)| originals[row] = equal[0].1);
    }
    originals
}

/// A sum of independent terms, which a processor overlaps where a chained hash would wait.
fn hash(row: impl Row) -> u64 {
    row.entries().fold(0, |hash: u64, (column, value)| {
        let place = (column as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let product = u128::from(value.to_bits() ^ 0x2545_f491_4f6c_dd1d) * u128::from(place);
        hash.wrapping_add(product as u64 ^ (product >> 64) as u64)
    })
}
