//! Spans and tokens, held against conlleval's counts.

use std::collections::BTreeMap;

use serde::Deserialize;
use wideberth_metrics::{SpanReport, Tally, marks_spans, span_f1, spans, token_accuracy};

#[derive(Deserialize)]
struct Case {
    truth: Vec<String>,
    predicted: Vec<String>,
    counts: BTreeMap<String, Counts>,
    f1: f64,
}

#[derive(Deserialize)]
struct Counts {
    gold: f64,
    pred: f64,
    correct: f64,
}

fn split(sentences: &[impl AsRef<str>]) -> Vec<Vec<&str>> {
    sentences
        .iter()
        .map(|labels| labels.as_ref().split_whitespace().collect())
        .collect()
}

#[test]
fn counts_match_conlleval() {
    let cases: Vec<Case> =
        serde_json::from_str(include_str!("../fixtures/span_counts.json")).unwrap();
    for case in cases {
        let report = SpanReport::new(&split(&case.truth), &split(&case.predicted), None).unwrap();
        let tallies: BTreeMap<_, _> = report.tallies().chain([("all", report.total())]).collect();
        for (kind, counts) in &case.counts {
            let expected = Tally {
                true_positives: counts.correct,
                support: counts.gold,
                predicted: counts.pred,
            };
            assert_eq!(tallies[kind.as_str()], expected, "{kind}");
        }
        assert!((report.total().f1() - case.f1).abs() < 1e-12);
    }
}

#[test]
fn a_weight_counts_like_repeats() {
    let (truth, predicted) = (split(&["B-A I-A O", "B-A"]), split(&["B-A O O", "B-A"]));
    let weights = Some(&[1.0, 3.0][..]);
    assert_eq!(span_f1(&truth, &predicted, weights), Ok(0.75));
    assert_eq!(token_accuracy(&truth, &predicted, weights), Ok(5.0 / 6.0));
}

#[test]
fn parts_of_speech_are_no_spans() {
    assert_eq!(spans(&["NN", "-LRB-", "IN"]), []);
    assert!(marks_spans(&["O", "B-NP", "I"]));
    assert!(!marks_spans(&["A", "B", "I"]) && !marks_spans(&["O"]));
    assert!(marks_spans(&["B", "M", "E", "S"]) && !marks_spans(&["B", "E", "L", "U"]));
}

#[test]
fn a_middle_label_is_inside() {
    assert_eq!(spans(&["B-P", "M-P", "E-P"]), spans(&["B-P", "I-P", "I-P"]));
}

#[test]
fn unequal_lengths_and_no_tokens_are_errors() {
    let error = span_f1(&split(&["O", "O O"]), &split(&["O", "O"]), None).unwrap_err();
    assert_eq!(
        error.to_string(),
        "row 1: there are 2 labels but 1 predictions"
    );
    assert!(token_accuracy(&split(&[""]), &split(&[""]), None).is_err());
}
