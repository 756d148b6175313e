//! The fitted tagger.

use serde::{Deserialize, Serialize, Serializer};
use wideberth_estimator::{
    Error, FitReport, IntoSamples, Label, Predict, Result, Samples, Score, TokenAccuracy,
};
use wideberth_vectors::Slice;

use super::{
    Given, Template, TokenFeatures, all_steps,
    features::Described,
    lattice::{Chain, Lattice},
};
use crate::{
    LabelWeights,
    rows::stride,
    solver::{self, Support},
};

/// A fitted [`SequenceSvm`](crate::SequenceSvm). It ignores attributes that it has not been trained on.
#[derive(Debug, Clone, Deserialize)]
#[serde(
    try_from = "Saved<F, LabelWeights<L>>",
    bound = "F: Deserialize<'de>, L: Deserialize<'de>"
)]
pub struct SequenceModel<F, L> {
    pub(super) features: F,
    pub(super) weights: LabelWeights<L>,
    /// The weights of a [`Chain`].
    pub(super) chain: Vec<f64>,
    pub(super) c: f64,
    pub(super) report: FitReport,
    pub(super) support: Support<Vec<u32>>,
}

/// A tagger of text columns, which is saved with its template.
pub type TemplateTagger<L> = SequenceModel<Template, L>;

/// A tagger of ready-made attributes.
pub type AttributeTagger<L> = SequenceModel<Given, L>;

/// One way to label a sequence.
#[derive(Debug, Clone, PartialEq)]
pub struct Tagging<L> {
    /// The label of each token.
    pub labels: Vec<L>,
    /// The sum of the weights of its attributes and transitions.
    pub score: f64,
}

impl<F, L> SequenceModel<F, L> {
    /// The labels, sorted.
    pub fn labels(&self) -> &[L] {
        self.weights.labels()
    }

    /// The weight of each attribute for each label.
    pub fn weights(&self) -> &LabelWeights<L> {
        &self.weights
    }

    /// Every allowed step from one label to the next, with its weight. `None` stands for the start
    /// or the end of the sequence.
    pub fn transitions(&self) -> impl Iterator<Item = (Option<&L>, Option<&L>, f64)> {
        let label = |code: Option<u32>| code.map(|code| &self.labels()[code as usize]);
        all_steps(self.labels().len())
            .map(move |(from, to)| (label(from), label(to), self.chain().step(from, to)))
            .filter(|(.., weight)| weight.is_finite())
    }

    /// What describes the tokens.
    pub fn features(&self) -> &F {
        &self.features
    }

    /// The penalty C that it was fitted with.
    pub fn c(&self) -> f64 {
        self.c
    }

    /// How the fit went. Its objective is the primal one, and its gap is relative to that.
    pub fn report(&self) -> FitReport {
        self.report
    }

    /// The dual objective: no weights have a primal objective below it.
    pub fn dual_objective(&self) -> f64 {
        solver::dual_objective(&self.report)
    }

    /// Swaps the features. A closure cannot be saved, so save the model with `()` in its place,
    /// and put a [`PerToken`](crate::PerToken) back after loading.
    pub fn with_features<G>(self, features: G) -> SequenceModel<G, L> {
        let Self {
            weights,
            chain,
            c,
            report,
            support,
            ..
        } = self;
        SequenceModel {
            features,
            weights,
            chain,
            c,
            report,
            support,
        }
    }

    /// Renames the labels, which keep their order.
    pub fn map_labels<M>(self, rename: impl FnMut(L) -> M) -> SequenceModel<F, M> {
        let Self {
            features,
            weights,
            chain,
            c,
            report,
            support,
        } = self;
        SequenceModel {
            features,
            weights: weights.map_labels(rename),
            chain,
            c,
            report,
            support,
        }
    }

    fn chain(&self) -> Chain<'_> {
        Chain {
            labels: self.labels().len(),
            weights: &self.chain,
        }
    }
}

impl<F, L: Label> SequenceModel<F, L> {
    /// For each sequence its `count` best taggings, the best first, or all if there are fewer.
    pub fn n_best<'a, X: Sync + 'a>(
        &self,
        x: impl IntoSamples<Slice<'a, X>>,
        count: usize,
    ) -> Result<Vec<Vec<Tagging<L>>>>
    where
        F: TokenFeatures<X>,
    {
        let tagging = |(path, score)| Tagging {
            labels: self.decode(path),
            score,
        };
        let paths = self.search(&x.into_samples()?, |lattice| lattice.best_paths(count))?;
        Ok(paths
            .into_iter()
            .map(|paths| paths.into_iter().map(tagging).collect())
            .collect())
    }

    fn search<X: Sync, R: Send>(
        &self,
        x: &Slice<X>,
        search: impl Fn(Lattice) -> R + Sync,
    ) -> Result<Vec<R>>
    where
        F: TokenFeatures<X>,
    {
        let chain = self.chain();
        self.weights
            .decide(x.len(), &Described(&self.features, x), |mut scores| {
                search(chain.forward(&mut scores))
            })
    }

    fn decode(&self, path: Vec<u32>) -> Vec<L> {
        path.into_iter()
            .map(|code| self.labels()[code as usize].clone())
            .collect()
    }
}

impl<'a, X: Sync, F: TokenFeatures<X>, L: Label> Predict<Slice<'a, X>> for SequenceModel<F, L> {
    type Output = Vec<L>;

    fn predict(&self, x: impl IntoSamples<Slice<'a, X>>) -> Result<Vec<Vec<L>>> {
        let paths = self.search(&x.into_samples()?, |lattice| {
            let mut path = Vec::new();
            lattice.best_path(&mut path);
            path
        })?;
        Ok(paths.into_iter().map(|path| self.decode(path)).collect())
    }
}

impl<F, L> Score for SequenceModel<F, L> {
    type Scorer = TokenAccuracy;
}

/// A weight for each label, or `None` where that step is forbidden.
type Steps = Vec<Option<f64>>;

#[derive(Serialize, Deserialize)]
struct Saved<F, W> {
    features: F,
    weights: W,
    /// A row for each earlier label.
    transitions: Vec<Steps>,
    start: Steps,
    end: Steps,
    c: f64,
    report: FitReport,
}

impl<F: Serialize, L: Serialize> Serialize for SequenceModel<F, L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let labels = self.labels().len();
        let row = |row: usize| {
            let weights = self.chain[row * stride(labels)..][..labels].iter();
            weights
                .map(|&weight| weight.is_finite().then_some(weight))
                .collect()
        };
        let Self {
            features,
            weights,
            c,
            report,
            ..
        } = self;
        let transitions = (0..labels).map(row).collect();
        Saved {
            features,
            weights,
            transitions,
            start: row(labels),
            end: row(labels + 1),
            c: *c,
            report: *report,
        }
        .serialize(serializer)
    }
}

impl<F, L> TryFrom<Saved<F, LabelWeights<L>>> for SequenceModel<F, L> {
    type Error = Error;

    fn try_from(saved: Saved<F, LabelWeights<L>>) -> Result<Self> {
        let Saved {
            features,
            weights,
            transitions,
            start,
            end,
            c,
            report,
        } = saved;
        let labels = weights.labels().len();
        let is_valid = |row: &Steps| {
            row.len() == labels && row.iter().flatten().all(|weight| weight.is_finite())
        };
        let rows = || transitions.iter().chain([&start, &end]);
        Error::check_saved(
            transitions.len() == labels && rows().all(is_valid),
            "a transition for each pair of labels",
        )?;
        let mut chain = Vec::with_capacity(Chain::size(labels));
        for row in rows() {
            chain.extend(row.iter().map(|weight| weight.unwrap_or(f64::NEG_INFINITY)));
            chain.resize(chain.len().next_multiple_of(stride(labels)), 0.0);
        }
        Ok(Self {
            features,
            weights,
            chain,
            c,
            report,
            support: Support::default(),
        })
    }
}
