//! Training sequences as the solvers see them.

use wideberth_estimator::{Error, Result};

use super::{
    flow,
    lattice::{Chain, steps},
    violation::Violation,
};
use crate::{
    Corpus, Rescaling,
    rows::{score_tokens, stride},
    solver::{Basis, Oracle, Part},
};

/// From this many labels on, Viterbi's recursion outweighs the loading of weights.
const MANY_LABELS: usize = 96;

/// The training set. The chain's weights come before the attributes'.
pub(super) struct Chains<'a> {
    pub corpus: &'a Corpus,
    pub truths: Vec<Vec<u32>>,
    pub losses: Vec<Vec<f64>>,
    /// Ascending.
    pub forbidden: Vec<usize>,
}

impl Chains<'_> {
    pub fn labels(&self) -> usize {
        self.losses.len()
    }

    /// The chain's weights, with −∞ for what is forbidden.
    pub fn constrained(&self, weights: &[f64]) -> Vec<f64> {
        let mut weights = weights.to_vec();
        self.forbidden
            .iter()
            .for_each(|&index| weights[index] = f64::NEG_INFINITY);
        weights
    }

    /// Scores the tokens of the sequence at `row`, and hands them to `search`.
    pub fn search<R>(
        &self,
        row: usize,
        w: &[f64],
        scores: &mut Vec<f64>,
        search: impl FnOnce(Violation, &mut [f64]) -> R,
    ) -> R {
        let Basis {
            tokens,
            offset,
            stride,
            ..
        } = self.basis(row);
        let (weights, rows) = w.split_at(offset);
        score_tokens(rows, stride, tokens, scores);
        let constrained = (!self.forbidden.is_empty()).then(|| self.constrained(weights));
        let chain = Chain {
            labels: self.labels(),
            weights: constrained.as_deref().unwrap_or(weights),
        };
        search(
            Violation {
                chain,
                truth: &self.truths[row],
                losses: &self.losses,
            },
            scores,
        )
    }

    /// The position of the first label of `path` that may not follow the one before it.
    pub fn first_forbidden(&self, path: &[u32]) -> Option<usize> {
        steps(path).position(|(from, to)| {
            self.forbidden
                .binary_search(&Chain::index(self.labels(), from, to))
                .is_ok()
        })
    }

    pub fn check(&self, bounds: &[f64]) -> Result<()> {
        for (row, truth) in self.truths.iter().enumerate() {
            let (tokens, labels) = (self.corpus.sample(row).len(), truth.len());
            if tokens != labels {
                return Err(Error::Data(format!(
                    "row {row}: there are {tokens} tokens but {labels} labels"
                )));
            }
            if bounds[row] > 0.0
                && let Some(position) = self.first_forbidden(truth)
            {
                return Err(Error::Data(format!(
                    "row {row}, token {position}: a span is not well formed here; fix the label or leave `bio` off"
                )));
            }
        }
        Ok(())
    }
}

impl Oracle for Chains<'_> {
    type Output = Vec<u32>;
    type Block = flow::Flow;

    fn is_costly(&self, rescaling: Rescaling) -> bool {
        rescaling == Rescaling::Slack || self.labels() >= MANY_LABELS
    }

    fn dimension(&self) -> usize {
        Chain::size(self.labels()) + self.corpus.attributes() * stride(self.labels())
    }

    fn rows_per_task(&self) -> usize {
        8
    }

    fn basis(&self, row: usize) -> Basis<'_> {
        Basis {
            tokens: self.corpus.sample(row),
            offset: Chain::size(self.labels()),
            stride: stride(self.labels()),
            is_planar: false,
        }
    }

    fn truth(&self, row: usize) -> &Vec<u32> {
        &self.truths[row]
    }

    fn most_violated(
        &self,
        row: usize,
        w: &[f64],
        rescaling: Rescaling,
    ) -> Result<(Vec<u32>, f64)> {
        let worst = self.search(row, w, &mut Vec::new(), |search, scores| {
            search.worst_path(scores, rescaling)
        });
        worst.ok_or_else(|| Error::Data(format!("row {row}: the sequence is too long for slack rescaling; split it, or use margin rescaling")))
    }

    fn compare(
        &self,
        row: usize,
        path: &Vec<u32>,
        difference: &mut Vec<(Part, f64)>,
    ) -> Result<f64> {
        let (truth, mut loss) = (&self.truths[row], 0.0);
        for (position, (&right, &wrong)) in truth.iter().zip(path).enumerate() {
            if right != wrong {
                loss += self.losses[right as usize][wrong as usize];
                difference.extend([
                    (Part::token(position, right), 1.0),
                    (Part::token(position, wrong), -1.0),
                ]);
            }
        }
        let part = |(from, to)| Part::weight(Chain::index(self.labels(), from, to));
        for (right, wrong) in steps(truth).zip(steps(path)) {
            if right != wrong && self.corpus.has_transitions {
                difference.extend([(part(right), 1.0), (part(wrong), -1.0)]);
            }
        }
        Ok(loss)
    }
}
