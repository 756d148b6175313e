//! The impurities of classes.
//!
//! With wₖ the weight of class k in a part and w their sum, the part's weighted impurity is
//! w − Σwₖ²/w by Gini's measure, and w·ln w − Σ wₖ·ln wₖ by entropy. Moving a row changes one
//! term of each sum.

use crate::criterion::{ROUNDING, Scale, Summary, Sweep, Targets, Weights, rest_weight};
use crate::{Shares, runs::Entry};

/// The class and the weight of each row.
pub(crate) struct Classes<'a, W> {
    codes: &'a [u32],
    count: usize,
    weights: W,
}

impl<'a, W: Weights> Classes<'a, W> {
    pub fn new(codes: &'a [u32], count: usize, weights: W) -> Self {
        Self {
            codes,
            count,
            weights,
        }
    }

    /// The summary of `rows`, whose impurity is the sum of `term(share)` over their classes.
    fn summarize<T>(&self, rows: &[u32], term: impl Fn(f64) -> f64) -> Summary<T>
    where
        T: Targets<Value = Shares, Totals = Vec<W::Sum>>,
    {
        let mut totals = vec![W::Sum::default(); self.count];
        for &row in rows {
            totals[self.codes[row as usize] as usize] += self.weights.of(row as usize);
        }
        let reals = totals.iter().map(|&total| W::to_real(total));
        let weight: f64 = reals.clone().sum();
        let present = reals.enumerate().filter(|&(_, total)| total > 0.0);
        let shares = Vec::from_iter(present.map(|(class, total)| (class, total / weight)));
        Summary {
            weight,
            impurity: shares
                .iter()
                .map(|&(_, share)| term(share))
                .sum::<f64>()
                .abs(),
            is_pure: shares.len() == 1,
            value: Shares(shares),
            totals,
        }
    }

    /// Calls `reset` for at least each class of `entries`.
    #[inline(always)]
    fn for_classes_of(&self, entries: &[Entry], mut reset: impl FnMut(usize)) {
        if 2 * entries.len() < self.count {
            entries
                .iter()
                .for_each(|entry| reset(self.codes[entry.row()] as usize));
        } else {
            (0..self.count).for_each(reset);
        }
    }
}

pub(crate) struct Gini<'a, W>(pub Classes<'a, W>);

impl<W: Weights> Targets for Gini<'_, W> {
    type Value = Shares;
    type Totals = Vec<W::Sum>;

    fn outputs(&self) -> usize {
        self.0.count
    }

    fn summarize(&self, rows: &[u32]) -> Summary<Self> {
        self.0.summarize(rows, |share| share * (1.0 - share))
    }

    fn sweep(&self, summary: &Summary<Self>) -> impl Sweep {
        let (totals, zero) = (&summary.totals, W::Sum::default());
        GiniSweep {
            classes: &self.0,
            node_weight: summary.weight,
            node_squares: totals.iter().map(|&total| W::to_real(total * total)).sum(),
            by_class: totals.iter().map(|&total| (zero, total)).collect(),
            weight: zero,
            squares: zero,
            products: zero,
        }
    }
}

/// Scores by Σsₖ²/s + Σrₖ²/r, where sₖ and rₖ = nₖ − sₖ are the weights in the side and the rest.
struct GiniSweep<'a, W: Weights> {
    classes: &'a Classes<'a, W>,
    node_weight: f64,
    node_squares: f64,
    /// sₖ and nₖ.
    by_class: Vec<(W::Sum, W::Sum)>,
    weight: W::Sum,
    /// Σsₖ².
    squares: W::Sum,
    /// Σsₖnₖ.
    products: W::Sum,
}

impl<W: Weights> Sweep for GiniSweep<'_, W> {
    fn scale(&self) -> Scale {
        Scale {
            useless: self.node_squares / self.node_weight,
            perfect: self.node_weight,
            tolerance: ROUNDING * self.node_weight,
        }
    }

    #[inline(always)]
    fn add(&mut self, row: usize) {
        let weight = self.classes.weights.of(row);
        let (side, node) = &mut self.by_class[self.classes.codes[row] as usize];
        self.weight += weight;
        self.squares += weight * (*side + *side + weight);
        self.products += weight * *node;
        *side += weight;
    }

    #[inline(always)]
    fn clear(&mut self, entries: &[Entry]) {
        let zero = W::Sum::default();
        (self.weight, self.squares, self.products) = (zero, zero, zero);
        self.classes
            .for_classes_of(entries, |class| self.by_class[class].0 = zero);
    }

    #[inline(always)]
    fn side_weight(&self) -> f64 {
        W::to_real(self.weight)
    }

    #[inline(always)]
    fn score(&self) -> (f64, f64) {
        let (side, squares) = (self.side_weight(), W::to_real(self.squares));
        let rest = rest_weight::<W>(self.node_weight, side);
        let rest_squares = self.node_squares - 2.0 * W::to_real(self.products) + squares;
        (squares * rest + rest_squares * side, side * rest)
    }
}

pub(crate) struct Entropy<'a, W> {
    classes: Classes<'a, W>,
    /// n·ln n for each number of rows, if weights are counts.
    table: Vec<f64>,
}

fn times_log(weight: f64) -> f64 {
    if weight > 0.0 {
        weight * weight.ln()
    } else {
        0.0
    }
}

impl<'a, W: Weights> Entropy<'a, W> {
    pub fn new(classes: Classes<'a, W>) -> Self {
        let rows = if W::ARE_WHOLE { classes.codes.len() } else { 0 };
        let table = (0..=rows).map(|rows| times_log(rows as f64)).collect();
        Self { classes, table }
    }

    /// s·ln s + r·ln r for the side and the rest of `node`.
    #[inline(always)]
    fn term(&self, side: W::Sum, node: W::Sum) -> f64 {
        let times_log = |weight| match W::count(weight) {
            Some(count) => self.table[count],
            None => times_log(W::to_real(weight)),
        };
        times_log(side) + times_log(node - side)
    }
}

impl<W: Weights> Targets for Entropy<'_, W> {
    type Value = Shares;
    type Totals = Vec<W::Sum>;

    fn outputs(&self) -> usize {
        self.classes.count
    }

    fn summarize(&self, rows: &[u32]) -> Summary<Self> {
        self.classes.summarize(rows, |share| -share * share.log2())
    }

    fn sweep(&self, summary: &Summary<Self>) -> impl Sweep {
        let (totals, zero) = (&summary.totals, W::Sum::default());
        let node_terms = totals.iter().map(|&total| self.term(zero, total)).sum();
        EntropySweep {
            entropy: self,
            node_weight: totals.iter().fold(zero, |sum, &total| sum + total),
            node_terms,
            by_class: totals.iter().map(|&total| (zero, total)).collect(),
            weight: zero,
            terms: node_terms,
        }
    }
}

/// Scores by Σ term(sₖ, nₖ) − term(s, n).
struct EntropySweep<'a, W: Weights> {
    entropy: &'a Entropy<'a, W>,
    node_weight: W::Sum,
    node_terms: f64,
    /// sₖ and nₖ.
    by_class: Vec<(W::Sum, W::Sum)>,
    weight: W::Sum,
    terms: f64,
}

impl<W: Weights> Sweep for EntropySweep<'_, W> {
    fn scale(&self) -> Scale {
        let weight = W::to_real(self.node_weight);
        Scale {
            useless: self.node_terms - times_log(weight),
            perfect: 0.0,
            tolerance: ROUNDING * (weight + times_log(weight).abs()),
        }
    }

    #[inline(always)]
    fn add(&mut self, row: usize) {
        let (entropy, classes) = (self.entropy, &self.entropy.classes);
        let weight = classes.weights.of(row);
        let (side, node) = &mut self.by_class[classes.codes[row] as usize];
        self.weight += weight;
        self.terms += entropy.term(*side + weight, *node) - entropy.term(*side, *node);
        *side += weight;
    }

    #[inline(always)]
    fn clear(&mut self, entries: &[Entry]) {
        let zero = W::Sum::default();
        (self.weight, self.terms) = (zero, self.node_terms);
        self.entropy
            .classes
            .for_classes_of(entries, |class| self.by_class[class].0 = zero);
    }

    #[inline(always)]
    fn side_weight(&self) -> f64 {
        W::to_real(self.weight)
    }

    #[inline(always)]
    fn score(&self) -> (f64, f64) {
        (
            self.terms - self.entropy.term(self.weight, self.node_weight),
            1.0,
        )
    }
}
