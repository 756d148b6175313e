//! The parameter values that a search tries.

use rand::RngExt;
use wideberth_estimator::{Generator, generator};

/// A source of parameter values.
pub trait Candidates: Sync {
    /// One setting of the parameters.
    type Parameters;

    /// The settings in order.
    fn list(&self, seed: u64) -> Vec<Self::Parameters>;
}

impl<P: Clone + Sync> Candidates for Vec<P> {
    type Parameters = P;

    fn list(&self, _: u64) -> Self {
        self.clone()
    }
}

/// Every pair of a value from `first` and one from `second`, which varies fastest. Nest it for
/// more parameters.
///
/// ```
/// use wideberth_pipeline::grid;
///
/// assert_eq!(grid([1, 2], ['a', 'b']), [(1, 'a'), (1, 'b'), (2, 'a'), (2, 'b')]);
/// ```
pub fn grid<A: Clone, B: Clone>(
    first: impl IntoIterator<Item = A>,
    second: impl IntoIterator<Item = B>,
) -> Vec<(A, B)> {
    let second: Vec<B> = second.into_iter().collect();
    let pairs = |a: A| second.iter().map(move |b| (a.clone(), b.clone()));
    first.into_iter().flat_map(pairs).collect()
}

/// `count` positive numbers from `low` to `high`, with equal ratios between neighbours.
///
/// ```
/// assert_eq!(wideberth_pipeline::log_space(1.0, 100.0, 3), [1.0, 10.0, 100.0]);
/// ```
pub fn log_space(low: f64, high: f64, count: usize) -> Vec<f64> {
    let steps = count.saturating_sub(1).max(1) as f64;
    (0..count)
        .map(|step| between_logarithms(low, high, step as f64 / steps))
        .collect()
}

fn between_logarithms(low: f64, high: f64, fraction: f64) -> f64 {
    low.powf(1.0 - fraction) * high.powf(fraction)
}

/// The random settings of a [`RandomSearch`](crate::RandomSearch).
#[derive(Debug, Clone)]
pub struct Draws<F> {
    pub(crate) count: usize,
    pub(crate) draw: F,
}

impl<P, F: Fn(&mut Draw) -> P + Sync> Candidates for Draws<F> {
    type Parameters = P;

    fn list(&self, seed: u64) -> Vec<P> {
        // The folds use `seed` itself.
        let mut draw = Draw(generator(!seed));
        (0..self.count).map(|_| (self.draw)(&mut draw)).collect()
    }
}

/// Seeded random values for the parameters of one candidate.
#[derive(Debug, Clone)]
pub struct Draw(Generator);

impl Draw {
    /// A number between `low` and `high`.
    pub fn uniform(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.0.random::<f64>()
    }

    /// A number between the positive `low` and `high`, each order of magnitude being equally likely.
    pub fn log_uniform(&mut self, low: f64, high: f64) -> f64 {
        between_logarithms(low, high, self.0.random())
    }

    /// A whole number between `low` and `high`, both included.
    pub fn integer(&mut self, low: usize, high: usize) -> usize {
        self.0.random_range(low.min(high)..=low.max(high))
    }

    /// One of `values`.
    pub fn choice<T: Clone, const N: usize>(&mut self, values: [T; N]) -> T {
        values[self.integer(0, const { N - 1 })].clone()
    }
}
