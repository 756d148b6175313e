//! Sequence labelling with a first-order chain (Altun, Tsochantaridis and Hofmann 2003).
//!
//! A labelling y scores Σₜ w[yₜ]·xₜ + Σₜ transition[yₜ₋₁][yₜ] + start[y₀] + end[y_last], and its loss
//! is the sum of its labels' losses.

mod chains;
mod features;
mod flow;
mod lattice;
mod model;
mod sizes;
mod template;
mod violation;

use std::sync::Arc;

use wideberth_estimator::{
    Attributes, Context, Data, Fit, IntoSamples, Label, Result, Samples, SpanScheme,
};
use wideberth_vectors::Slice;

pub use features::{Given, PerToken, TokenFeatures};
pub use model::{AttributeTagger, SequenceModel, Tagging, TemplateTagger};
pub use sizes::Imbalance;
pub use template::{Template, TemplateError};

use crate::{
    Corpus, LabelWeights, Ssvm,
    labelling::{Loss, code, distinct},
    solver::{self, Oracle, Start, Support},
};
use chains::Chains;
use features::Described;
use lattice::Chain;

const DEFAULT_TOL: f64 = 0.12;
/// With up to this many weights for each sequence, every step moves most of them. They still jitter
/// at the default tolerance, so the fit goes on to the second.
const CROWDED: (usize, f64) = (16, 0.05);

/// A tagger with the features `F` and labels `L`.
///
/// Two defaults differ from the other structural SVMs'. C is 0.6 / √k for k attributes on a token,
/// divided by the square of their median weight. The tolerance is 0.12, as accuracy stops rising
/// long before the gap closes; with at most 16 weights for each sequence, 0.12 becomes 0.05.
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
    /// The text of a label, if its spans must be well formed.
    spelling: Option<fn(&L) -> &str>,
    earlier: Option<SequenceModel<(), L>>,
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
            spelling: None,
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

    /// Whether to forbid the transitions that the labels' [`SpanScheme`] does, in training and in tagging.
    /// Default: false.
    pub fn bio(mut self, bio: bool) -> Self
    where
        L: AsRef<str>,
    {
        self.task.spelling = bio.then_some(L::as_ref);
        self
    }

    /// Continues from `model`. A fit stops well short of the optimum, so the result keeps some of
    /// what `model` has learnt: do not score it on rows that `model` was trained on.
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
            spelling,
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
            forbidden: spelling
                .map_or_else(Vec::new, |spelling| forbidden_steps(&labels, spelling)),
        };
        chains.check(&bounds)?;
        let start = earlier
            .as_ref()
            .map(|earlier| earlier.start(&labels, &chains))
            .transpose()?;
        let mut options = self.options;
        if options.tol == DEFAULT_TOL && chains.dimension() <= CROWDED.0 * data.rows() {
            options.tol = CROWDED.1;
        }
        let solution = solver::solve(&chains, &bounds, start, &options, context)?;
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
}

/// The indices of the weights of the steps that are not allowed, ascending.
fn forbidden_steps<L>(labels: &[L], spelling: fn(&L) -> &str) -> Vec<usize> {
    let scheme = SpanScheme::of(labels.iter().map(spelling));
    let text = |code: Option<u32>| code.map(|code| spelling(&labels[code as usize]));
    let mut forbidden = Vec::from_iter(
        all_steps(labels.len())
            .filter(|&(from, to)| !scheme.allows(text(from), text(to)))
            .map(|(from, to)| Chain::index(labels.len(), from, to)),
    );
    forbidden.sort_unstable();
    forbidden
}

/// Every step between the codes of `labels` labels, where `None` is the start or the end.
fn all_steps(labels: usize) -> impl Iterator<Item = (Option<u32>, Option<u32>)> {
    let codes = (0..labels as u32).map(Some).chain([None]);
    (codes.clone())
        .flat_map(move |from| codes.clone().map(move |to| (from, to)))
        .filter(|&step| step != (None, None))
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
