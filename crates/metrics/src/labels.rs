//! Turning labels into positions.

use wideberth_estimator::{Encoded, Error, Label, Result, Samples, score::check_scored};
use wideberth_vectors::{Dense, Rows};

use crate::threads::both;

pub(crate) fn weight(weights: Option<&[f64]>, row: usize) -> f64 {
    weights.map_or(1.0, |weights| weights[row])
}

/// True and predicted labels as positions among the sorted labels of the rows that have weight.
pub(crate) struct Pairs<'a, L> {
    pub labels: Vec<L>,
    codes: [Vec<u32>; 2],
    /// For each side, the position in `labels` of each of its codes.
    positions: [Vec<usize>; 2],
    weights: Option<&'a [f64]>,
}

impl<'a, L: Label> Pairs<'a, L> {
    pub fn new(truth: &[L], predicted: &[L], weights: Option<&'a [f64]>) -> Result<Self> {
        check_scored(truth.len(), predicted.len(), weights)?;
        let sides = both(truth.len(), [truth, predicted], Encoded::new);
        let mut labels: Vec<L> = sides
            .iter()
            .flat_map(|side| present(side, weights))
            .collect();
        labels.sort();
        labels.dedup();
        let position = |class: &L| labels.partition_point(|label| label < class);
        let positions = sides
            .each_ref()
            .map(|side| side.classes.iter().map(position).collect());
        Ok(Self {
            labels,
            codes: sides.map(|side| side.codes),
            positions,
            weights,
        })
    }

    /// The true label, the predicted label and the weight of each row that has weight.
    pub fn iter(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        let position =
            |side: usize, row: usize| self.positions[side][self.codes[side][row] as usize];
        (0..self.codes[0].len())
            .map(move |row| {
                (
                    position(0, row),
                    position(1, row),
                    weight(self.weights, row),
                )
            })
            .filter(|&(_, _, weight)| weight > 0.0)
    }
}

/// The classes of the rows that have weight.
fn present<L: Clone>(encoded: &Encoded<L>, weights: Option<&[f64]>) -> impl Iterator<Item = L> {
    let mut seen = vec![weights.is_none(); encoded.classes.len()];
    for (&code, &weight) in encoded.codes.iter().zip(weights.unwrap_or_default()) {
        seen[code as usize] |= weight > 0.0;
    }
    let classes = encoded.classes.iter().zip(seen);
    classes
        .filter(|&(_, seen)| seen)
        .map(|(class, _)| class.clone())
}

/// Fails if `positive` is probably a mistake: it is absent although `labels` are of several kinds.
/// Labels of a single kind may simply be all negative.
pub(crate) fn check_positive<L: PartialEq>(labels: &[L], positive: &L) -> Result<()> {
    if labels.contains(positive) || labels.iter().all(|label| *label == labels[0]) {
        return Ok(());
    }
    Err(Error::Data(
        "the positive label does not occur; name one of the labels that do".into(),
    ))
}

/// Checks `scores`, whose columns stand for `classes`, and finds the column of each true label.
/// A label that is none of the classes has none.
pub(crate) fn true_columns<L: Ord>(
    truth: &[L],
    classes: &[L],
    scores: &Dense<'_, f64>,
    weights: Option<&[f64]>,
) -> Result<Vec<Option<usize>>> {
    check_scored(truth.len(), scores.len(), weights)?;
    if scores.columns() != classes.len() {
        return Err(Error::Data(format!(
            "there are {} classes but {} columns of scores",
            classes.len(),
            scores.columns()
        )));
    }
    let mut sorted: Vec<(&L, usize)> = classes.iter().zip(0..).collect();
    sorted.sort_unstable();
    if let Some([(_, a), (_, b)]) = sorted.array_windows().find(|[a, b]| a.0 == b.0) {
        return Err(Error::Data(format!(
            "columns {a} and {b} stand for the same class"
        )));
    }
    let column = |label| {
        sorted
            .binary_search_by_key(&label, |class| class.0)
            .ok()
            .map(|at| sorted[at].1)
    };
    Ok(truth.iter().map(column).collect())
}
