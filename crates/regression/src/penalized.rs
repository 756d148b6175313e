//! The objective of a linear model as the gradient methods see it.

use wideberth_optim::Sum;
use wideberth_vectors::vectorized;

use crate::design::{Design, Passes, Visit};

/// Rescales each column so that its mean square, one of `squares`, and its share of the penalty `l2`
/// add up to 1. A rare column, whose few values would become huge, stops short of that.
pub(crate) fn standardize(design: &mut Design<'_>, squares: &[f64], l2: f64) {
    const LEAST_SQUARES: f64 = 0.01;
    for (scale, squares) in design.scale.iter_mut().zip(&squares[1..]) {
        *scale /= squares.max(LEAST_SQUARES).sqrt().hypot(l2.sqrt() * *scale);
    }
}

/// The weighted mean loss of a linear model, plus its penalty.
pub(crate) struct Penalized<'a> {
    pub passes: &'a Passes<'a>,
    /// Returns the rows' part of the loss, and replaces their scores by its derivatives.
    pub loss: &'a Visit<'a>,
    /// The penalties of each coefficient.
    pub l1: Vec<f64>,
    pub l2: Vec<f64>,
}

impl Sum for Penalized<'_> {
    fn terms(&self) -> usize {
        self.passes.design.rows()
    }

    /// A step should not cost much more than its rows do, and a few hundred suffice for an epoch.
    fn usual_batch_size(&self) -> usize {
        let design = self.passes.design;
        (design.rows() / 256)
            .max(design.rows() * design.width() / design.stored())
            .max(32)
    }

    fn evaluate_batch(&self, batch: &[usize], c: &[f64], gradient: &mut [f64]) -> f64 {
        let inflation = self.terms() as f64 / batch.len() as f64;
        let loss = inflation * self.passes.over_batch(batch, c, gradient, self.loss);
        vectorized!(_ => for ((slope, &c), (&l1, &l2)) in gradient.iter_mut().zip(c).zip(self.l1.iter().zip(&self.l2)) {
            let loss = inflation * *slope;
            *slope = loss + l2 * c + if c == 0.0 { (-loss).max(-l1).min(l1) } else { l1.copysign(c) };
        });
        loss + vectorized!(_ => penalty(c, &self.l1, &self.l2))
    }
}

/// Σ |cⱼ|·(l1ⱼ + ½·l2ⱼ·|cⱼ|), in eight sums that do not wait for each other.
#[inline(always)]
fn penalty(c: &[f64], l1: &[f64], l2: &[f64]) -> f64 {
    let term = |c: f64, l1: f64, l2: f64| c.abs() * (l1 + 0.5 * l2 * c.abs());
    let (mut sums, whole) = ([0.0; 8], c.len() / 8 * 8);
    for ((c, l1), l2) in c
        .as_chunks::<8>()
        .0
        .iter()
        .zip(l1.as_chunks::<8>().0)
        .zip(l2.as_chunks::<8>().0)
    {
        (0..8).for_each(|k| sums[k] += term(c[k], l1[k], l2[k]));
    }
    sums.into_iter()
        .chain((whole..c.len()).map(|j| term(c[j], l1[j], l2[j])))
        .sum()
}
