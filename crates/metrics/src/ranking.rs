//! Rows in descending order of score. Tied rows are always handled together, so that no measure
//! depends on the order of the rows.

use wideberth_estimator::{Error, Result, score::check_scored};

use crate::threads::both;

/// Fails unless there are rows, a finite score for each, and valid weights if any.
pub(crate) fn check_scores(rows: usize, scores: &[f64], weights: Option<&[f64]>) -> Result<()> {
    check_scored(rows, scores.len(), weights)?;
    Error::check_finite(scores, "score")
}

/// A row's score, and what the row adds to a measure.
#[derive(Clone, Copy)]
pub(crate) struct Scored {
    /// An integer that falls as the score rises, since integers sort faster.
    key: i64,
    pub value: f64,
}

impl Scored {
    pub fn new(score: f64, value: f64) -> Self {
        // Adding 0 turns −0 into 0, with which it ties.
        Self {
            key: !mirror_negatives((score + 0.0).to_bits().cast_signed()),
            value,
        }
    }

    pub fn score(self) -> f64 {
        f64::from_bits(mirror_negatives(!self.key).cast_unsigned())
    }
}

/// Makes the bits of floats ascend as the floats do. It is its own inverse.
fn mirror_negatives(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

pub(crate) struct Ranking(Vec<Scored>);

impl Ranking {
    pub fn new(mut rows: Vec<Scored>) -> Self {
        if !rows.is_empty() {
            let len = rows.len();
            let (high, _, low) = rows.select_nth_unstable_by_key(len / 2, |row| row.key);
            both(len, [high, low], |half| {
                half.sort_unstable_by_key(|row| row.key)
            });
        }
        Self(rows)
    }

    /// Only the first `k` rows, and those that tie with the last of them. `k` is positive.
    pub fn top(mut rows: Vec<Scored>, k: usize) -> Self {
        if k < rows.len() {
            let last = rows.select_nth_unstable_by_key(k - 1, |row| row.key).1.key;
            rows.retain(|row| row.key <= last);
        }
        Self::new(rows)
    }

    /// The groups of rows of equal score, best first.
    pub fn ties(&self) -> impl Iterator<Item = &[Scored]> {
        self.0.chunk_by(|a, b| a.key == b.key)
    }
}
