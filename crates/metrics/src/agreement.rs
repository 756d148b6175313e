//! How well two partitions of the same rows agree, whatever their clusters are called.

use wideberth_estimator::{Encoded, Label, Result, score::check_scored};

use crate::labels::weight;

/// The positive weights of one partition's clusters, of the other's, and of their intersections.
fn contingency<A: Label, B: Label>(
    truth: &[A],
    predicted: &[B],
    weights: Option<&[f64]>,
) -> Result<[Vec<f64>; 3]> {
    check_scored(truth.len(), predicted.len(), weights)?;
    let (a, b) = (Encoded::new(truth), Encoded::new(predicted));
    let (rows, columns) = (a.classes.len(), b.classes.len());
    let tally = |cells: usize, cell: &dyn Fn(usize) -> usize| {
        let mut sums = vec![0.0; cells];
        (0..truth.len()).for_each(|row| sums[cell(row)] += weight(weights, row));
        sums.retain(|&sum| sum > 0.0);
        sums
    };
    let pair = |row: usize| (a.codes[row] as usize, b.codes[row] as usize);
    let joint = if rows.saturating_mul(columns) <= 4 * truth.len() {
        tally(rows * columns, &|row| pair(row).0 * columns + pair(row).1)
    } else {
        let cells = Encoded::new(&Vec::from_iter((0..truth.len()).map(pair)));
        tally(cells.classes.len(), &|row| cells.codes[row] as usize)
    };
    Ok([
        tally(rows, &|row| pair(row).0),
        tally(columns, &|row| pair(row).1),
        joint,
    ])
}

/// Whether the partitions differ in their names at most.
fn are_same([a, b, joint]: &[Vec<f64>; 3]) -> bool {
    a.len() == joint.len() && b.len() == joint.len()
}

/// The share of pairs of rows on which two partitions agree, rescaled so that chance gives 0 and
/// full agreement 1 (Hubert and Arabie 1985).
///
/// Weights count rows, so they must be whole numbers.
///
/// ```
/// assert_eq!(wideberth_metrics::adjusted_rand_index(&["a", "a", "b"], &[1, 1, 0], None)?, 1.0);
/// # Ok::<(), wideberth_metrics::Error>(())
/// ```
pub fn adjusted_rand_index<A: Label, B: Label>(
    truth: &[A],
    predicted: &[B],
    weights: Option<&[f64]>,
) -> Result<f64> {
    let sizes = contingency(truth, predicted, weights)?;
    if let Some(row) = weights
        .unwrap_or_default()
        .iter()
        .position(|weight| weight.fract() != 0.0)
    {
        return Err(crate::Error::Data(format!(
            "row {row}: the Rand index counts pairs of rows, so weights must be whole numbers"
        )));
    }
    if are_same(&sizes) {
        return Ok(1.0);
    }
    let total: f64 = sizes[0].iter().sum();
    let share_of_pairs = |sizes: Vec<f64>| {
        sizes
            .iter()
            .map(|size| size / total * ((size - 1.0) / (total - 1.0)))
            .sum::<f64>()
    };
    let [a, b, both] = sizes.map(share_of_pairs);
    let room = a.midpoint(b) - a * b;
    Ok(if room > 0.0 {
        (both - a * b) / room
    } else {
        1.0
    })
}

/// The mutual information of two partitions over the mean of their entropies: from 0 to 1.
pub fn normalized_mutual_information<A: Label, B: Label>(
    truth: &[A],
    predicted: &[B],
    weights: Option<&[f64]>,
) -> Result<f64> {
    let sizes = contingency(truth, predicted, weights)?;
    if are_same(&sizes) {
        return Ok(1.0);
    }
    let total: f64 = sizes[0].iter().sum();
    let entropy = |sizes: Vec<f64>| {
        sizes
            .iter()
            .map(|size| size / total * (total.ln() - size.ln()))
            .sum::<f64>()
    };
    let [a, b, joint] = sizes.map(entropy);
    Ok(((a + b - joint) / a.midpoint(b).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0))
}
