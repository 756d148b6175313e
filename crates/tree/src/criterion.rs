//! What a tree needs to know about its targets.

use std::ops::{Add, AddAssign, Mul, Sub};

use wideberth_vectors::power_of_two;

use crate::{Value, runs::Entry};

/// The targets of some rows.
pub(crate) struct Summary<T: Targets> {
    pub weight: f64,
    pub impurity: f64,
    /// Whether all targets are equal. An impurity can round to 0 even if they are not.
    pub is_pure: bool,
    pub value: T::Value,
    pub totals: T::Totals,
}

/// The targets and weights of all rows, with a measure of impurity.
pub(crate) trait Targets: Sized + Sync {
    /// What a node predicts.
    type Value: Value;
    /// What a sweep needs to know of a node.
    type Totals: Sync;

    /// The number of classes, or 1.
    fn outputs(&self) -> usize;

    fn summarize(&self, rows: &[u32]) -> Summary<Self>;

    /// A sweep with an empty side, over a node that is not pure.
    fn sweep(&self, summary: &Summary<Self>) -> impl Sweep;
}

/// The score of parting a node into a side and the rest, kept up to date as rows join the side.
///
/// A score is minus the weighted impurity of the two parts, up to a shift and a positive factor.
pub(crate) trait Sweep {
    fn scale(&self) -> Scale;

    fn add(&mut self, row: usize);

    /// Empties the side, which holds the rows of `entries`.
    fn clear(&mut self, entries: &[Entry]);

    fn side_weight(&self) -> f64;

    /// The score as a numerator and a positive denominator, which compare faster than they divide.
    fn score(&self) -> (f64, f64);
}

/// The range of the scores of a node.
#[derive(Clone, Copy)]
pub(crate) struct Scale {
    /// The score of a split that gains nothing.
    pub useless: f64,
    /// The score of a split into pure parts.
    pub perfect: f64,
    /// Scores that differ by less are equal but for rounding.
    pub tolerance: f64,
}

/// A [`Scale::tolerance`], relative to the terms of a score.
pub(crate) const ROUNDING: f64 = 1e-12;

/// The weight of the rest of a node. It comes from a subtraction, so it is kept clear of the
/// rounding errors that it would otherwise magnify.
#[inline(always)]
pub(crate) fn rest_weight<W: Weights>(node: f64, side: f64) -> f64 {
    if W::ARE_WHOLE {
        node - side
    } else {
        (node - side).max(1e-8 * node)
    }
}

/// The rows' weights. Without any, sums are whole numbers, which is exact and faster.
pub(crate) trait Weights: Sync {
    type Sum: Copy
        + Default
        + Sync
        + Add<Output = Self::Sum>
        + AddAssign
        + Sub<Output = Self::Sum>
        + Mul<Output = Self::Sum>;
    const ARE_WHOLE: bool;

    fn of(&self, row: usize) -> Self::Sum;
    fn to_real(sum: Self::Sum) -> f64;
    /// The sum as a number of rows, if it is one.
    fn count(sum: Self::Sum) -> Option<usize>;

    #[inline(always)]
    fn real(&self, row: usize) -> f64 {
        Self::to_real(self.of(row))
    }
}

/// Every row has weight 1.
pub(crate) struct Equal;

impl Weights for Equal {
    type Sum = i64;
    const ARE_WHOLE: bool = true;

    #[inline(always)]
    fn of(&self, _: usize) -> i64 {
        1
    }

    #[inline(always)]
    fn to_real(sum: i64) -> f64 {
        sum as f64
    }

    #[inline(always)]
    fn count(sum: i64) -> Option<usize> {
        Some(sum as usize)
    }
}

/// Given weights, in a unit in which their squares stay in range.
pub(crate) struct Given(Vec<f64>);

impl Given {
    pub fn new(weights: &[f64]) -> Self {
        const LIGHTEST: f64 = 1e-60;
        let unit = power_of_two(weights.iter().sum());
        Self(Vec::from_iter(
            weights.iter().map(|weight| (weight / unit).max(LIGHTEST)),
        ))
    }
}

impl Weights for Given {
    type Sum = f64;
    const ARE_WHOLE: bool = false;

    #[inline(always)]
    fn of(&self, row: usize) -> f64 {
        self.0[row]
    }

    #[inline(always)]
    fn to_real(sum: f64) -> f64 {
        sum
    }

    #[inline(always)]
    fn count(_: f64) -> Option<usize> {
        None
    }
}
