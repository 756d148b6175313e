//! Every measure at once, on the problems that `fixtures/scikit_learn.py` wrote.

use std::collections::BTreeMap;

use serde::Deserialize;
use wideberth_metrics::*;
use wideberth_vectors::Dense;

type Measures = BTreeMap<String, Vec<f64>>;

#[derive(Deserialize)]
struct Case {
    truth: Vec<u8>,
    predicted: Vec<u8>,
    scores: Vec<f64>,
    probabilities: Vec<Vec<f64>>,
    targets: Vec<f64>,
    weights: Option<Vec<f64>>,
    expected: Measures,
}

fn cases() -> [Case; 4] {
    serde_json::from_str(include_str!("../fixtures/scikit_learn.json")).unwrap()
}

fn pick<T: Clone>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row].clone()).collect()
}

impl Case {
    fn rows(&self) -> Vec<usize> {
        (0..self.truth.len()).collect()
    }

    fn measures(&self, rows: &[usize], w: Option<&[f64]>) -> Result<Measures> {
        let (y, predicted) = (&pick(&self.truth, rows), &pick(&self.predicted, rows));
        let (targets, scores) = (&pick(&self.targets, rows), &pick(&self.scores, rows));
        let p = pick(&self.probabilities, rows);
        let p_positive: Vec<f64> = p.iter().map(|row| row[1]).collect();
        let (p, classes) = (&Dense::from_rows(&p)?, &[0, 1, 2, 3]);
        let gains: Vec<f64> = y.iter().map(|&grade| grade.into()).collect();
        let confusion = ConfusionMatrix::new(y, predicted, w)?;
        let averages = |score: &dyn Fn(&Average<u8>) -> Result<f64>| {
            let labels = confusion.labels().iter().copied().map(Average::Label);
            let all = labels.chain([Average::Macro, Average::Micro, Average::Weighted]);
            all.map(|average| score(&average).unwrap()).collect()
        };
        let roc = roc_curve(y, scores, &1, w)?.into_iter().skip(1);
        let roc = roc.flat_map(|at| [at.false_positive_rate, at.true_positive_rate, at.threshold]);
        let pr = precision_recall_curve(y, scores, &1, w)?.into_iter();
        let pr = pr.flat_map(|at| [at.precision, at.recall, at.threshold]);
        let ndcg = [Some(1), Some(7), Some(99), None].map(|k| ndcg(&gains, scores, k).unwrap());
        let measures = [
            ("accuracy", vec![accuracy(y, predicted, w)?]),
            (
                "balanced_accuracy",
                vec![balanced_accuracy(y, predicted, w)?],
            ),
            ("confusion", confusion.rows().flatten().copied().collect()),
            (
                "precision",
                averages(&|how| precision(y, predicted, how, w)),
            ),
            ("recall", averages(&|how| recall(y, predicted, how, w))),
            ("f1", averages(&|how| f1(y, predicted, how, w))),
            ("f2", averages(&|how| f_score(y, predicted, 2.0, how, w))),
            ("roc", roc.collect()),
            ("auc", vec![roc_auc(y, scores, &1, w)?]),
            ("auc_ovr", vec![roc_auc_one_vs_rest(y, p, classes, w)?]),
            ("pr", pr.collect()),
            (
                "average_precision",
                vec![average_precision(y, scores, &1, w)?],
            ),
            ("log_loss", vec![log_loss(y, p, classes, w)?]),
            (
                "binary_log_loss",
                vec![binary_log_loss(y, &p_positive, &1, w)?],
            ),
            ("ndcg", ndcg.into()),
            ("mse", vec![mse(targets, scores, w)?]),
            ("rmse", vec![rmse(targets, scores, w)?]),
            ("mae", vec![mae(targets, scores, w)?]),
            ("r2", vec![r2(targets, scores, w)?]),
        ];
        Ok(measures.map(|(name, values)| (name.into(), values)).into())
    }
}

fn assert_agree(expected: &Measures, found: &Measures) {
    for (name, expected) in expected {
        let found = &found[name];
        let close = expected
            .iter()
            .zip(found)
            .all(|(a, b)| (a - b).abs() < 1e-12);
        assert!(
            close && expected.len() == found.len(),
            "{name}: {found:?}, not {expected:?}"
        );
    }
}

#[test]
fn measures_match_scikit_learn() -> Result<()> {
    for case in cases() {
        assert_agree(
            &case.expected,
            &case.measures(&case.rows(), case.weights.as_deref())?,
        );
    }
    Ok(())
}

#[test]
fn row_order_does_not_matter() -> Result<()> {
    for case in cases() {
        let reversed: Vec<usize> = case.rows().into_iter().rev().collect();
        assert_agree(
            &case.measures(&case.rows(), None)?,
            &case.measures(&reversed, None)?,
        );
    }
    Ok(())
}

#[test]
fn a_weight_counts_like_copies_of_its_row() -> Result<()> {
    for case in cases() {
        // Labels 3 and 4 lose all their weight, and so must vanish.
        let is_kept = |row: usize| case.truth[row].max(case.predicted[row]) < 3;
        let copies = |row| usize::from(is_kept(row)) * (1 + row % 3);
        let rows = case.rows();
        let weights: Vec<f64> = rows.iter().map(|&row| copies(row) as f64).collect();
        let repeated: Vec<usize> = rows
            .iter()
            .flat_map(|&row| vec![row; copies(row)])
            .collect();
        let mut expected = case.measures(&repeated, None)?;
        expected.remove("ndcg");
        assert_agree(&expected, &case.measures(&rows, Some(&weights))?);
    }
    Ok(())
}
