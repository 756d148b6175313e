//! The sizes of the attributes' weights, which settle the usual C and how fast a fit converges.

use wideberth_estimator::{Attribute, Samples};

use crate::{Corpus, tokens::Tokens};

/// C, unless it is set, for one attribute of weight 1 on each token.
const USUAL_C: f64 = 0.6;
/// The least squared norm of a token that C makes up for. Transitions have weight 1 whatever the
/// attributes have, so a larger C would make the fit very slow.
const LEAST_NORM: f64 = 0.02;
/// The median is found among weights without these bits, which leaves four sizes to an octave.
const DROPPED_BITS: u32 = 50;

/// A fault in the sizes of a [`Corpus`]'s weights, which makes a fit slow or poor.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Imbalance<'a> {
    /// This attribute outweighs all the others together.
    Dominant(Attribute<'a>),
    /// The usual weight is this, which is tiny beside a transition's 1.
    Tiny(f64),
}

impl Corpus {
    /// The C that a [`SequenceSvm`](crate::SequenceSvm) takes for these sequences unless it is given one.
    pub fn usual_c(&self) -> f64 {
        self.weighted_c(|_| 1.0)
    }

    /// What is amiss with the sizes of the weights, if anything.
    pub fn imbalance(&self) -> Option<Imbalance<'_>> {
        let (count, size) = self.typical_token(|_| 1.0);
        if count * size * size < LEAST_NORM {
            return Some(Imbalance::Tiny(size));
        }
        let norm = self.total(|_| 1.0, |sample| sample.squared_norm());
        if norm <= 2.0 * size * size * self.total(|_| 1.0, |sample| sample.entries() as f64) {
            return None;
        }
        let mut squares = vec![0.0; self.attributes()];
        self.each_entry(|_, id, value| squares[id] += value * value);
        let mut named = self.vocabulary().iter().zip(squares);
        let (attribute, _) = named.find(|&(_, square)| square >= norm / 2.0)?;
        Some(Imbalance::Dominant(attribute))
    }

    pub(super) fn weighted_c(&self, weight: impl Fn(usize) -> f64 + Copy) -> f64 {
        let (count, size) = self.typical_token(weight);
        USUAL_C * count.sqrt() / (count * size * size).clamp(LEAST_NORM, f64::MAX)
    }

    /// The mean number of attributes on a token, but at least 1, and the median size of their
    /// weights, which a few large ones do not move. Each row counts with its `weight`.
    fn typical_token(&self, weight: impl Fn(usize) -> f64 + Copy) -> (f64, f64) {
        let entries = self.total(weight, |sample| sample.entries() as f64);
        let count = (entries / self.total(weight, |sample| sample.len() as f64)).max(1.0);
        if self.total(weight, |sample| sample.squared_norm()) == entries {
            return (count, 1.0);
        }
        let mut bins = vec![0.0; 1 << (63 - DROPPED_BITS)];
        self.each_entry(|row, _, value| {
            bins[(value.abs().to_bits() >> DROPPED_BITS) as usize] += weight(row);
        });
        let mut below = 0.0;
        let median = bins.iter().position(|share| {
            below += share;
            below >= entries / 2.0
        });
        (
            count,
            median.map_or(1.0, |bin| f64::from_bits((bin as u64) << DROPPED_BITS)),
        )
    }

    fn total(&self, weight: impl Fn(usize) -> f64, count: fn(Tokens) -> f64) -> f64 {
        (0..self.len())
            .map(|row| weight(row) * count(self.sample(row)))
            .sum()
    }

    /// Calls `visit(row, id, weight)` for each attribute of each token.
    fn each_entry(&self, mut visit: impl FnMut(usize, usize, f64)) {
        for row in 0..self.len() {
            let sample = self.sample(row);
            for position in 0..sample.len() {
                sample.for_each(position, |id, value| visit(row, id, value));
            }
        }
    }
}
