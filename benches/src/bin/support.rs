//! `support metrics SCORES POINTS` times the metrics, and `support files ROWS FILE` saving and
//! loading. The raw scores have two columns, a prediction and a probability, beside the truth.

use serde_json::{Value, json};
use wideberth::{metrics::*, prelude::*};
use wideberth_benches::{Outcome, best, read_raw};

fn classes(values: &[f64]) -> Vec<i64> {
    Vec::from_iter(values.iter().map(|&value| value as i64))
}

fn metrics(scores: &str, points: &str) -> Outcome<Value> {
    let ((x, y), (points, clusters)) = (read_raw(scores)?, read_raw(points)?);
    let [guess, chance] =
        [0, 1].map(|column| Vec::from_iter((0..y.len()).map(|row| x.get(row, column))));
    let (truth, found, clusters) = (classes(&y), classes(&guess), classes(&clusters));
    let is_first = Vec::from_iter(truth.iter().map(|&class| class == 0));
    Ok(json!({
        "accuracy": best(|| accuracy(&truth, &found, None))?,
        "macro F1": best(|| f1(&truth, &found, &Average::Macro, None))?,
        "ROC AUC": best(|| roc_auc(&is_first, &chance, &true, None))?,
        "average precision": best(|| average_precision(&is_first, &chance, &true, None))?,
        "log loss": best(|| binary_log_loss(&is_first, &chance, &true, None))?,
        "MSE": best(|| mse(&y, &guess, None))?,
        "R²": best(|| r2(&y, &guess, None))?,
        "adjusted Rand index": best(|| adjusted_rand_index(&truth, &found, None))?,
        "mutual information": best(|| normalized_mutual_information(&truth, &found, None))?,
        "silhouette": best(|| silhouette(&points, &clusters, None))?,
    }))
}

fn files(rows: &str, file: &str) -> Outcome<Value> {
    let (x, y) = read_raw(rows)?;
    let y = classes(&y);
    macro_rules! time {
        ($estimator:expr) => {{
            let mut model = $estimator.fit(&x, &y)?;
            let save = best(|| wideberth::save(file, &model))?.0;
            let load = best(|| wideberth::load(file).map(|loaded| model = loaded))?.0;
            [save, load, std::fs::metadata(file)?.len() as f64]
        }};
    }
    Ok(json!({
        "svc": time!(Svc::default()),
        "logistic": time!(Logistic::new()),
        "tree": time!(DecisionTreeClassifier::new()),
        "knn": time!(KNeighborsClassifier::default()),
    }))
}

fn main() -> Outcome {
    let report = match &Vec::from_iter(std::env::args().skip(1))[..] {
        [job, scores, points] if job == "metrics" => metrics(scores, points)?,
        [job, rows, file] if job == "files" => files(rows, file)?,
        _ => return Err("usage: support metrics SCORES POINTS | support files ROWS FILE".into()),
    };
    println!("{report}");
    Ok(())
}
