//! Sequence labelling with a first-order chain (Altun, Tsochantaridis and Hofmann 2003).
//!
//! A labelling y scores Σₜ w[yₜ]·xₜ + Σₜ transition[yₜ₋₁][yₜ] + start[y₀] + end[y_last], and its loss
//! is the sum of its labels' losses.

mod chains;
mod features;
mod flow;
mod lattice;
mod model;
mod template;
mod violation;

use std::sync::Arc;

use wideberth_estimator::{Attributes, Context, Data, Fit, IntoSamples, Label, Result, Samples};
use wideberth_vectors::Slice;

pub use features::{Given, PerToken, TokenFeatures};
pub use model::{AttributeTagger, SequenceModel, Tagging, TemplateTagger};
pub use template::{Template, TemplateError};

use crate::{
    Corpus, LabelWeights, Ssvm,
    labelling::{Loss, code, distinct},
    solver::{self, Oracle, Start, Support},
    tokens::Tokens,
};
use chains::Chains;
use features::Described;
use lattice::Chain;

/// C, unless it is set, for one attribute of weight 1 on each token.
const USUAL_C: f64 = 0.6;
const DEFAULT_TOL: f64 = 0.12;

/// A tagger with the features `F` and labels `L`.
///
/// Two defaults differ from the other structural SVMs'. C is 0.6 / √k for k attributes on a token,
/// divided by the mean square of their weights. The tolerance is 0.12, as accuracy stops rising
/// long before the gap closes.
///
/// ```
/// use wideberth_ssvm::{Fit, Predict, SequenceSvm};
///
/// let sentences = [vec!["they", "fish"], vec!["the", "fish", "swim"]];
/// let tags = [vec!["PRON", "VERB"], vec!["DET", "NOUN", "VERB"]];
/// let tagger = SequenceSvm::new(|words: &[&str], t, features| features.add("word", words[t]))
///     .fit(&sentences, &tags)?;
/// assert_eq!(tagger.predict_one(&vec!["they", "swim"])?, ["PRON", "VERB"]);
/// # Ok::<(), wideberth_ssvm::Error>(())
/// ```
pub type SequenceSvm<F, L> = Ssvm<Sequence<F, L>>;

/// The task of [`SequenceSvm`].
#[derive(Debug, Clone)]
pub struct Sequence<F, L> {
    features: F,
    loss: Loss<L>,
    /// Whether a label may follow another, or the start.
    may_follow: Option<fn(Option<&L>, &L) -> bool>,
    earlier: Option<SequenceModel<(), L>>,
}

/// Whether the BIO scheme allows `label` after `previous`, which is `None` at the start. `I-X` needs
/// `B-X` or `I-X` before it, and a bare `I` needs `B` or `I`.
pub fn bio_allows<L: AsRef<str>>(previous: Option<&L>, label: &L) -> bool {
    let inside = label
        .as_ref()
        .strip_prefix('I')
        .filter(|kind| kind.is_empty() || kind.starts_with('-'));
    inside.is_none()
        || previous.and_then(|previous| previous.as_ref().strip_prefix(['B', 'I'])) == inside
}

impl<F: Fn(&[T], usize, &mut Attributes), T, L> SequenceSvm<PerToken<F, T>, L> {
    /// A tagger of slices of any token type. `features` adds the attributes of the token at a position.
    pub fn new(features: F) -> Self {
        Self::with_features(PerToken::new(features))
    }
}

impl<F, L> SequenceSvm<F, L> {
    /// A tagger with a [`Template`], [`Given`] attributes or other [`TokenFeatures`].
    pub fn with_features(features: F) -> Self {
        Self::for_task(Sequence {
            features,
            loss: Loss(None),
            may_follow: None,
            earlier: None,
        })
        .tol(DEFAULT_TOL)
    }

    /// Sets the loss of giving a token the second label where the first is true. It must be 0 for a
    /// right label and never negative. Default: 1 for every wrong label, the Hamming loss.
    pub fn loss(mut self, loss: impl Fn(&L, &L) -> f64 + Send + Sync + 'static) -> Self {
        self.task.loss = Loss(Some(Arc::new(loss)));
        self
    }

    /// Whether to forbid the transitions that [`bio_allows`] does not, in training and in tagging.
    /// Default: false.
    pub fn bio(mut self, bio: bool) -> Self
    where
        L: AsRef<str>,
    {
        self.task.may_follow = bio.then_some(bio_allows);
        self
    }

    /// Continues from `model`. It changes how long the fit takes, never what it solves.
    pub fn warm_start<G: Clone>(mut self, model: &SequenceModel<G, L>) -> Self
    where
        L: Clone,
    {
        self.task.earlier = Some(model.clone().with_features(()));
        self
    }

    /// Fits sequences that [`Corpus::extract`] has described with this tagger's features.
    pub fn fit_extracted(
        &self,
        data: &Data<'_, Corpus, Vec<L>>,
        context: &Context,
    ) -> Result<SequenceModel<F, L>>
    where
        F: Clone,
        L: Label,
    {
        self.options.validate()?;
        let corpus = data.x();
        let Sequence {
            features,
            loss,
            may_follow,
            earlier,
        } = &self.task;
        let c = self
            .options
            .c
            .unwrap_or_else(|| corpus.weighted_c(|row| data.weight(row)));
        let bounds = self.options.bounds(data, c);
        let labels = distinct(
            (data.y().iter().zip(&bounds))
                .filter(|&(_, &bound)| bound > 0.0)
                .flat_map(|(labels, _)| labels),
        )?;
        let encode = |truth: &Vec<L>| truth.iter().map(|label| code(&labels, label)).collect();
        let chains = Chains {
            corpus,
            truths: data.y().iter().map(encode).collect(),
            losses: loss.table(&labels)?,
            forbidden: may_follow
                .map_or_else(Vec::new, |may_follow| forbidden_steps(&labels, may_follow)),
        };
        chains.check(&bounds)?;
        let start = earlier
            .as_ref()
            .map(|earlier| earlier.start(&labels, &chains))
            .transpose()?;
        let solution = solver::solve(&chains, &bounds, start, &self.options, context)?;
        let (chain, rows) = solution.weights.split_at(Chain::size(labels.len()));
        Ok(SequenceModel {
            features: features.clone(),
            chain: chains.constrained(chain),
            weights: LabelWeights::new(labels, corpus.vocabulary(), rows)?,
            c,
            report: solution.report,
            support: solution.duals.into(),
        })
    }
}

impl<X: Sync, F: TokenFeatures<X>, L: Label> Fit<Slice<'_, X>, Vec<L>> for SequenceSvm<F, L> {
    type Model = SequenceModel<F, L>;

    fn fit_with(
        &self,
        data: &Data<'_, Slice<X>, Vec<L>>,
        context: &Context,
    ) -> Result<Self::Model> {
        self.options.validate()?;
        let corpus = Corpus::extract(&self.task.features, data.x(), context)?;
        self.fit_extracted(&data.with_samples(corpus)?, context)
    }
}

impl Corpus {
    /// Describes the sequences `x` and numbers their attributes, which is the first part of a fit.
    pub fn extract<'a, X: Sync + 'a>(
        features: &impl TokenFeatures<X>,
        x: impl IntoSamples<Slice<'a, X>>,
        context: &Context,
    ) -> Result<Self> {
        let x = x.into_samples()?;
        let mut corpus = Self::new(x.len(), &Described(features, &x), context)?;
        corpus.has_transitions = features.has_transitions();
        Ok(corpus)
    }

    /// The C that a [`SequenceSvm`] takes for these sequences unless it is given one.
    pub fn usual_c(&self) -> f64 {
        self.weighted_c(|_| 1.0)
    }

    fn weighted_c(&self, weight: impl Fn(usize) -> f64) -> f64 {
        let total = |count: fn(Tokens) -> f64| {
            (0..self.len())
                .map(|row| weight(row) * count(self.sample(row)))
                .sum::<f64>()
        };
        let tokens = total(|sample| sample.len() as f64);
        // However few or small the attributes are, each token has a transition of weight 1.
        let mean = |count| (total(count) / tokens).max(1.0);
        USUAL_C * mean(|sample| sample.entries() as f64).sqrt()
            / mean(|sample| sample.squared_norm()).min(f64::MAX)
    }
}

/// The indices of the weights of the steps that are not allowed.
fn forbidden_steps<L>(labels: &[L], may_follow: fn(Option<&L>, &L) -> bool) -> Vec<usize> {
    let codes = 0..labels.len() as u32;
    let steps = codes
        .clone()
        .map(Some)
        .chain([None])
        .flat_map(|from| codes.clone().map(move |to| (from, to)));
    let label = |code: u32| &labels[code as usize];
    let forbidden = steps.filter(|&(from, to)| !may_follow(from.map(label), label(to)));
    forbidden
        .map(|(from, to)| Chain::index(labels.len(), from, Some(to)))
        .collect()
}

impl<F, L: Label> SequenceModel<F, L> {
    /// This model as the start of a fit with other labels and attributes.
    fn start(&self, labels: &[L], chains: &Chains) -> Result<Start<Vec<u32>>> {
        let mut weights = solver::zeros(chains.dimension())?;
        let (chain, rows) = weights.split_at_mut(Chain::size(labels.len()));
        self.weights
            .expand(labels, chains.corpus.vocabulary(), rows);
        let place = |label: Option<&L>| {
            label
                .map(|label| labels.binary_search(label).map(|code| code as u32))
                .transpose()
        };
        for (from, to, weight) in self.transitions().filter(|_| chains.corpus.has_transitions) {
            if let (Ok(from), Ok(to)) = (place(from), place(to)) {
                chain[Chain::index(labels.len(), from, to)] = weight;
            }
        }
        let mut paths = self.support.iter().flat_map(|duals| &duals.wrong);
        let is_valid = self.labels() == labels
            && paths.all(|(path, _)| chains.first_forbidden(path).is_none());
        Ok(Start {
            weights,
            support: if is_valid {
                self.support.clone()
            } else {
                Support::default()
            },
        })
    }
}
