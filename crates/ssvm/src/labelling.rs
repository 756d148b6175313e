//! What multi-class and sequence models share: a loss between labels, and a weight for each
//! attribute and label.

use std::{fmt, sync::Arc};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wideberth_estimator::{Attribute, Attributes, Error, Label, Result, Scores, parameter, scores};
use wideberth_vectors::{
    Csr, MatrixView, Row, Rows, Samples, SparseRow, pages, slices::first_non_finite, with_rows,
};

use crate::{
    rows::stride,
    tokens::{Describe, not_finite},
    vocabulary::Vocabulary,
};

/// The most labels. The losses and the transitions take memory for each pair of them.
pub const MAX_LABELS: usize = 4096;

/// The loss of predicting the second label where the first is true; 0/1 if there is no function.
#[derive(Clone)]
pub(crate) struct Loss<L>(pub Option<Arc<LossFunction<L>>>);

type LossFunction<L> = dyn Fn(&L, &L) -> f64 + Send + Sync;

impl<L> fmt::Debug for Loss<L> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if self.0.is_some() { "custom" } else { "0/1" })
    }
}

impl<L> Loss<L> {
    /// For each true label, the loss of each prediction.
    pub fn table(&self, labels: &[L]) -> Result<Vec<Vec<f64>>> {
        let entry = |truth: usize, predicted: usize| {
            let loss = self
                .0
                .as_ref()
                .map_or(f64::from(truth != predicted), |loss| {
                    loss(&labels[truth], &labels[predicted])
                });
            parameter::non_negative("loss", loss)?;
            parameter::require(
                "loss",
                loss,
                truth != predicted || loss == 0.0,
                "0 for a right label",
            )?;
            Ok(loss)
        };
        let row = |truth| {
            (0..labels.len())
                .map(|predicted| entry(truth, predicted))
                .collect()
        };
        (0..labels.len()).map(row).collect()
    }
}

/// The distinct `labels`, sorted.
pub(crate) fn distinct<'a, L: Label + 'a>(labels: impl Iterator<Item = &'a L>) -> Result<Vec<L>> {
    let mut distinct = std::collections::BTreeSet::new();
    distinct.extend(labels);
    match distinct.len() {
        0 => Err(Error::Data("there are no labels to learn from".into())),
        1..=MAX_LABELS => Ok(distinct.into_iter().cloned().collect()),
        count => Err(Error::Data(format!(
            "there are {count} labels, but at most {MAX_LABELS} are allowed; check that the target is the right column"
        ))),
    }
}

/// The position of `label` among the sorted `labels`. Only rows of weight 0 have others.
pub(crate) fn code<L: Ord>(labels: &[L], label: &L) -> u32 {
    labels.binary_search(label).unwrap_or(0) as u32
}

/// The weights that attributes give to labels. Those that are 0 are not kept.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Saved<L>")]
pub struct LabelWeights<L> {
    labels: Vec<L>,
    attributes: Vocabulary,
    /// A row for each attribute and a column for each label.
    values: Csr<'static, f64>,
}

#[derive(Deserialize)]
struct Saved<L> {
    labels: Vec<L>,
    attributes: Vocabulary,
    values: Csr<'static, f64>,
}

impl<L> TryFrom<Saved<L>> for LabelWeights<L> {
    type Error = Error;

    fn try_from(
        Saved {
            labels,
            attributes,
            values,
        }: Saved<L>,
    ) -> Result<Self> {
        Error::check_saved(
            (1..=MAX_LABELS).contains(&labels.len()),
            &format!("1 to {MAX_LABELS} labels"),
        )?;
        let is_finite = values
            .rows()
            .all(|row| row.values.iter().all(|weight| weight.is_finite()));
        let fits = (values.len(), values.columns()) == (attributes.len(), labels.len());
        Error::check_saved(
            is_finite && fits,
            "a finite weight for each attribute and label",
        )?;
        Ok(Self {
            labels,
            attributes,
            values,
        })
    }
}

impl<L: Ord> LabelWeights<L> {
    /// Keeps the non-zero weights of `rows`, which has a padded row for each of `vocabulary`.
    pub(crate) fn new(labels: Vec<L>, vocabulary: &Vocabulary, rows: &[f64]) -> Result<Self> {
        let (attributes, values) = compress(labels.len(), vocabulary, rows)?;
        Ok(Self {
            labels,
            attributes,
            values,
        })
    }

    /// Writes the weights into padded rows for other labels and attributes, where those have a place.
    pub(crate) fn expand(&self, labels: &[L], vocabulary: &Vocabulary, rows: &mut [f64]) {
        let columns: Vec<_> = self
            .labels
            .iter()
            .map(|label| labels.binary_search(label).ok())
            .collect();
        for (attribute, row) in self.attributes.iter().zip(self.values.rows()) {
            let Some(id) = vocabulary.id(attribute) else {
                continue;
            };
            for (column, weight) in row
                .entries()
                .filter_map(|(label, weight)| Some((columns[label]?, weight)))
            {
                rows[id as usize * stride(labels.len()) + column] = weight;
            }
        }
    }
}

impl<L> LabelWeights<L> {
    /// The labels, sorted.
    pub fn labels(&self) -> &[L] {
        &self.labels
    }

    pub(crate) fn map_labels<M>(self, rename: impl FnMut(L) -> M) -> LabelWeights<M> {
        let Self {
            labels,
            attributes,
            values,
        } = self;
        LabelWeights {
            labels: labels.into_iter().map(rename).collect(),
            attributes,
            values,
        }
    }

    /// The number of attributes that have a weight.
    pub fn attributes(&self) -> usize {
        self.attributes.len()
    }

    /// Every weight that is not 0, with its attribute and label.
    pub fn iter(&self) -> impl Iterator<Item = (Attribute<'_>, &L, f64)> {
        self.attributes
            .iter()
            .zip(self.values.rows())
            .flat_map(move |(attribute, row)| {
                row.entries()
                    .map(move |(label, weight)| (attribute, &self.labels[label], weight))
            })
    }

    /// The weights of `attribute` that are not 0, with the positions of their labels.
    pub(crate) fn of(&self, attribute: Attribute) -> impl Iterator<Item = (usize, f64)> {
        let row = self
            .attributes
            .id(attribute)
            .map(|id| self.values.row(id as usize));
        row.into_iter().flat_map(Row::entries)
    }

    /// Scores every label for each row of `x`, whose columns are numbered attributes.
    pub(crate) fn score_columns(&self, x: &MatrixView, intercepts: &[f64]) -> Result<Scores> {
        let (attributes, values, labels) = (&self.attributes, &self.values, intercepts.len());
        scores::of_rows(x, labels, 2 * labels, &|first, scores| {
            for (row, scores) in (first..).zip(scores.chunks_exact_mut(labels)) {
                scores.copy_from_slice(intercepts);
                with_rows!(x, x => for (column, value) in x.row(row).entries() {
                    if let Some(id) = attributes.id(Attribute::Number(column as u32)) {
                        add_row(values.row(id as usize), value, scores);
                    }
                });
            }
        })
    }

    /// Scores every label for every token of `rows` samples, and hands each sample's padded rows
    /// of scores to `decide`.
    pub(crate) fn decide<R: Send>(
        &self,
        rows: usize,
        samples: &dyn Describe,
        decide: impl Fn(Vec<f64>) -> R + Sync,
    ) -> Result<Vec<R>> {
        const SAMPLES_PER_TASK: usize = 16;
        let (attributes, values) = (&self.attributes, &self.values);
        let decided: Vec<Result<R>> = (0..rows)
            .into_par_iter()
            .with_min_len(SAMPLES_PER_TASK)
            .map_init(<(Attributes, Vec<_>)>::default, |(space, known), row| {
                space.clear();
                score(
                    attributes,
                    values,
                    row,
                    samples.describe(row, space)?,
                    known,
                )
                .map(&decide)
            })
            .collect();
        decided.into_iter().collect()
    }
}

fn compress(
    labels: usize,
    vocabulary: &Vocabulary,
    all: &[f64],
) -> Result<(Vocabulary, Csr<'static, f64>)> {
    let rows = all.par_chunks_exact(stride(labels)).with_min_len(4096);
    let counts: Vec<usize> = rows
        .map(|row| row.iter().filter(|&&weight| weight != 0.0).count())
        .collect();
    let kept = || (0..).zip(&counts).filter(|&(_, &count)| count > 0);
    let attributes = || {
        let mut attributes = Vocabulary::with_capacity(kept().count());
        for (attribute, _) in vocabulary
            .iter()
            .zip(&counts)
            .filter(|&(_, &count)| count > 0)
        {
            attributes.push(attribute);
        }
        attributes
    };
    let values = || {
        let total = counts.iter().sum::<usize>();
        let (mut offsets, mut columns, mut values) =
            (vec![0], vec![0; total + 1], pages::zeros(total + 1));
        let mut end = 0;
        for (id, _) in kept() {
            // Writing every weight and stepping past the non-zero ones needs no branch.
            for (column, &weight) in (0..).zip(&all[id * stride(labels)..][..labels]) {
                (columns[end], values[end]) = (column, weight);
                end += usize::from(weight != 0.0);
            }
            offsets.push(end);
        }
        columns.pop();
        values.pop();
        Csr::new(labels, offsets, columns, values)
    };
    let (attributes, values) = rayon::join(attributes, values);
    Ok((attributes, values?))
}

/// Adds an attribute's `weights` for the labels, times its own `weight`, to their `scores`.
#[inline(always)]
fn add_row(weights: SparseRow<f64>, weight: f64, scores: &mut [f64]) {
    if weights.values.len() == scores.len() {
        (scores.iter_mut().zip(weights.values)).for_each(|(score, value)| *score += weight * value);
    } else {
        weights
            .entries()
            .for_each(|(label, value)| scores[label] += weight * value);
    }
}

/// A padded row of scores for each token. Unknown attributes count for nothing.
fn score(
    vocabulary: &Vocabulary,
    values: &Csr<f64>,
    row: usize,
    attributes: &Attributes,
    known: &mut Vec<(u32, u32, f64)>,
) -> Result<Vec<f64>> {
    // With the look-ups apart from the sums, the cache misses of each overlap.
    known.clear();
    for position in 0..attributes.len() {
        for (attribute, weight) in attributes.token(position) {
            if !weight.is_finite() {
                return Err(not_finite(row, attribute, weight));
            }
            known.extend(
                vocabulary
                    .id(attribute)
                    .map(|id| (position as u32, id, weight)),
            );
        }
    }
    let (labels, stride) = (values.columns(), stride(values.columns()));
    let mut scores = vec![0.0; attributes.len() * stride];
    for &(position, id, weight) in &*known {
        let scores = &mut scores[position as usize * stride..][..labels];
        add_row(values.row(id as usize), weight, scores);
    }
    match first_non_finite(&scores) {
        Some(_) => Err(Error::Data(format!(
            "row {row}: the scores overflow; scale the attributes down"
        ))),
        None => Ok(scores),
    }
}
