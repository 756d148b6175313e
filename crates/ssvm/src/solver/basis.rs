//! The few directions in which one example can move the weights.
//!
//! A difference of joint features is a short sum of *parts*, Ψ(x, yᵢ) − Ψ(x, y) = Σ cₚφₚ. Where y
//! gives labels to tokens, a part is all the attributes of one token under one label. Storing the
//! coefficients cₚ in place of the features saves a factor of the number of attributes.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt};

use wideberth_vectors::{products::add_scaled, slices::dot};

use crate::tokens::Tokens;

/// One direction φₚ. The parts of a token sort together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Part(u64);

impl Part {
    const NO_TOKEN: usize = u32::MAX as usize;

    /// The attributes of the token at `position`, under `label`.
    pub fn token(position: usize, label: u32) -> Self {
        Self((position as u64) << 32 | u64::from(label))
    }

    /// One weight, by its index.
    pub fn weight(index: usize) -> Self {
        Self::token(Self::NO_TOKEN, index as u32)
    }

    fn position(self) -> usize {
        (self.0 >> 32) as usize
    }

    /// The label, or the index of the weight.
    pub fn index(self) -> usize {
        self.0 as u32 as usize
    }
}

/// Where the parts of one example lie: attribute a under label l is at `offset + a·stride + l`.
#[derive(Clone, Copy)]
pub(crate) struct Basis<'a> {
    pub tokens: Tokens<'a>,
    pub offset: usize,
    pub stride: usize,
    /// If set, that place is `l·stride + a` instead, and the one token has every attribute in order.
    pub is_planar: bool,
}

/// Evaluates `body` for each run of up to four parts of one token, with their `labels` and
/// `values` as arrays, so that one scan of the attributes serves them all from registers.
macro_rules! for_each_run {
    ($parts:expr, $all:expr, |$position:ident, $labels:ident, $values:ident| $body:expr) => {{
        let mut at = 0;
        for run in $parts
            .chunk_by(|a, b| a.position() == b.position())
            .flat_map(|run| run.chunks(4))
        {
            let $position = run[0].position();
            macro_rules! with_length {
                ($length:literal) => {{
                    let $labels: [usize; $length] = std::array::from_fn(|k| run[k].index());
                    let $values = &mut $all[at..at + $length];
                    $body
                }};
            }
            match run.len() {
                1 => with_length!(1),
                2 => with_length!(2),
                3 => with_length!(3),
                _ => with_length!(4),
            }
            at += run.len();
        }
    }};
}

impl Basis<'_> {
    /// For an example all of whose parts are single weights.
    pub const PLAIN: Self = Self {
        tokens: Tokens::NONE,
        offset: 0,
        stride: 0,
        is_planar: false,
    };

    fn plane(self, part: &Part) -> Range<usize> {
        part.index() * self.stride..(part.index() + 1) * self.stride
    }

    /// Sets `scores[p]` to w·φₚ. Single weights come last among the `parts`.
    pub fn score(self, w: &[f64], parts: &[Part], scores: &mut [f64]) {
        if self.is_planar {
            for (part, score) in parts.iter().zip(scores) {
                *score = dot(&w[self.plane(part)], self.tokens.token(0).1);
            }
            return;
        }
        let plain = first_plain(parts);
        let rows = &w[self.offset..];
        for_each_run!(parts[..plain], scores, |position, labels, scores| {
            let mut sums = labels.map(|_| 0.0);
            self.tokens.for_each(position, |id, weight| {
                let row = &rows[id * self.stride..][..self.stride];
                for (sum, label) in sums.iter_mut().zip(labels) {
                    *sum += weight * row[label];
                }
            });
            scores.copy_from_slice(&sums);
        });
        for (part, score) in parts[plain..].iter().zip(&mut scores[plain..]) {
            *score = w[part.index()];
        }
    }

    /// Adds Σ `amounts[p]`·φₚ to w.
    pub fn add(self, w: &mut [f64], parts: &[Part], amounts: &mut [f64]) {
        if self.is_planar {
            for (part, &mut amount) in parts.iter().zip(amounts) {
                add_scaled(&mut w[self.plane(part)], amount, self.tokens.token(0).1);
            }
            return;
        }
        let plain = first_plain(parts);
        let rows = &mut w[self.offset..];
        for_each_run!(parts[..plain], amounts, |position, labels, amounts| {
            self.tokens.for_each(position, |id, weight| {
                let row = &mut rows[id * self.stride..][..self.stride];
                for (amount, label) in amounts.iter().zip(labels) {
                    row[label] += weight * amount;
                }
            });
        });
        for (part, amount) in parts[plain..].iter().zip(&amounts[plain..]) {
            w[part.index()] += amount;
        }
    }

    /// Replaces the coefficients c by the products φₚ·Σ c_qφ_q.
    pub fn multiply(self, parts: &[Part], coefficients: &mut [f64]) {
        let plain = first_plain(parts);
        let (parts, coefficients) = (&parts[..plain], &mut coefficients[..plain]);
        if self.tokens.len() == 1 {
            let norm = self.tokens.squared_norm();
            return coefficients.iter_mut().for_each(|c| *c *= norm);
        }
        let terms = || parts.iter().zip(&*coefficients).filter(|&(_, &c)| c != 0.0);
        let size = terms().map(|(part, _)| self.tokens.token(part.position()).0.len());
        let mut sum = HashMap::<usize, f64>::with_capacity(size.sum());
        for (part, c) in terms() {
            self.tokens.for_each(part.position(), |id, weight| {
                *sum.entry(id * self.stride + part.index()).or_default() += c * weight;
            });
        }
        for (part, product) in parts.iter().zip(coefficients) {
            *product = 0.0;
            self.tokens.for_each(part.position(), |id, weight| {
                *product += weight * sum.get(&(id * self.stride + part.index())).unwrap_or(&0.0);
            });
        }
    }
}

/// The position of the first of `parts` that is a single weight.
fn first_plain(parts: &[Part]) -> usize {
    parts.partition_point(|part| part.position() != Part::NO_TOKEN)
}
