//! Precision, recall and F1 of labelled spans, as the CoNLL shared tasks' `conlleval` counts them.
//!
//! Any label that is no [`SpanLabel`] is outside.
//! A token that cannot continue the span before it begins a new one, so IOB1, IOB2, IOE, IOBES
//! and BMES are all read rightly. A predicted span is right if a true one has the same kind and both ends.

use std::{collections::BTreeMap, fmt, ops::Range};

use wideberth_estimator::{Data, Predict, Samples, Scorer, SpanLabel, check_tagged};

use crate::{Result, Tally, grid};

const SCHEMES: [[char; 4]; 3] = [
    ['B', 'I', 'E', 'S'],
    ['B', 'I', 'L', 'U'],
    ['B', 'M', 'E', 'S'],
];

/// Consecutive tokens that form one phrase or entity.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Span<'a> {
    /// What follows the hyphen in its labels.
    pub kind: &'a str,
    /// The positions of its tokens.
    pub tokens: Range<usize>,
}

/// Whether `labels` mark spans: one is like `B-NP` or `I-NP`, or all but `O` are the positions of one
/// scheme.
pub fn marks_spans(labels: &[impl AsRef<str>]) -> bool {
    let inside = labels
        .iter()
        .map(AsRef::as_ref)
        .filter(|&label| label != "O");
    let is_within = |scheme: &[char]| {
        (inside.clone()).all(|label| label.starts_with(scheme) && SpanLabel::parse(label).is_some())
    };
    inside
        .clone()
        .any(|label| label.starts_with("B-") || label.starts_with("I-"))
        || inside.clone().next().is_some() && SCHEMES.iter().any(|scheme| is_within(scheme))
}

/// The spans of one sequence, in order.
///
/// ```
/// use wideberth_metrics::{Span, spans};
///
/// assert_eq!(spans(&["O", "B-NP", "I-NP"]), [Span { kind: "NP", tokens: 1..3 }]);
/// ```
pub fn spans(labels: &[impl AsRef<str>]) -> Vec<Span<'_>> {
    let (mut spans, mut is_open) = (Vec::<Span>::new(), false);
    for (position, label) in labels.iter().enumerate() {
        let Some(SpanLabel {
            continues,
            stays_open,
            kind,
        }) = SpanLabel::parse(label.as_ref())
        else {
            is_open = false;
            continue;
        };
        match spans.last_mut() {
            Some(span) if is_open && continues && span.kind == kind => span.tokens.end += 1,
            _ => spans.push(Span {
                kind,
                tokens: position..position + 1,
            }),
        }
        is_open = stays_open;
    }
    spans
}

/// The true, the predicted and the right spans of each kind. It prints as a table, by default to
/// 4 decimals.
#[derive(Debug, Clone, PartialEq)]
pub struct SpanReport {
    kinds: BTreeMap<String, Tally>,
}

impl SpanReport {
    /// Counts spans, each with the weight of its sequence.
    pub fn new<L: AsRef<str>>(
        truth: &[impl AsRef<[L]>],
        predicted: &[impl AsRef<[L]>],
        weights: Option<&[f64]>,
    ) -> Result<Self> {
        check_tagged(truth, predicted, weights)?;
        let mut kinds = BTreeMap::<&str, Tally>::new();
        for (row, (truth, predicted)) in truth.iter().zip(predicted).enumerate() {
            let weight = weights.map_or(1.0, |weights| weights[row]);
            let truth = spans(truth.as_ref());
            for span in &truth {
                kinds.entry(span.kind).or_default().support += weight;
            }
            for span in spans(predicted.as_ref()) {
                let same_start =
                    truth.binary_search_by_key(&span.tokens.start, |span| span.tokens.start);
                let tally = kinds.entry(span.kind).or_default();
                tally.predicted += weight;
                tally.true_positives +=
                    weight * f64::from(same_start.is_ok_and(|at| truth[at] == span));
            }
        }
        let present = kinds
            .into_iter()
            .filter(|(_, tally)| *tally != Tally::default());
        Ok(Self {
            kinds: present.map(|(kind, tally)| (kind.into(), tally)).collect(),
        })
    }

    /// Every true or predicted kind, in sorted order, with its tally.
    pub fn tallies(&self) -> impl ExactSizeIterator<Item = (&str, Tally)> {
        self.kinds
            .iter()
            .map(|(kind, &tally)| (kind.as_str(), tally))
    }

    /// The tally of all spans, whose scores are the ones usually quoted.
    pub fn total(&self) -> Tally {
        self.kinds.values().copied().sum()
    }
}

impl fmt::Display for SpanReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = formatter.precision().unwrap_or(4);
        let mut rows = vec![
            ["", "precision", "recall", "F1", "spans"]
                .map(String::from)
                .into(),
        ];
        let named = self.tallies().filter(|(kind, _)| !kind.is_empty());
        for (kind, tally) in named.chain([("all", self.total())]) {
            let [p, r, f] = [tally.precision(), tally.recall(), tally.f1()]
                .map(|score| format!("{score:.decimals$}"));
            rows.push(vec![kind.into(), p, r, f, grid::count(tally.support)]);
        }
        grid::write(formatter, &rows)
    }
}

/// The F1 of all spans.
pub fn span_f1<L: AsRef<str>>(
    truth: &[impl AsRef<[L]>],
    predicted: &[impl AsRef<[L]>],
    weights: Option<&[f64]>,
) -> Result<f64> {
    Ok(SpanReport::new(truth, predicted, weights)?.total().f1())
}

/// Scores by [`span_f1`].
#[derive(Debug, Clone, Copy, Default)]
pub struct SpanF1;

impl<M: Predict<S, Output = Vec<L>>, S: Samples, L: AsRef<str> + Clone> Scorer<M, S, Vec<L>>
    for SpanF1
{
    fn score(&self, model: &M, data: &Data<'_, S, Vec<L>>) -> Result<f64> {
        span_f1(data.y(), &model.predict(data.x())?, data.weights())
    }

    fn greater_is_better(&self) -> bool {
        true
    }
}
