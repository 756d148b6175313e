//! `svm-train` and `svm-predict`, with LIBSVM's flags, defaults and result lines.

mod predict;
mod train;

use wideberth::{Task, estimator::Result, metrics};

pub use predict::SvmPredict;
pub use train::{SvmTrain, with_weights_joined};

use crate::{printf::brief, report::Report, scores::Predicted};

/// A flag's value of 0 or 1.
fn switch(text: &str) -> Result<bool, &'static str> {
    match text {
        "0" => Ok(false),
        "1" => Ok(true),
        _ => Err("expected 0 or 1"),
    }
}

/// Adds the scores, and returns each as LIBSVM prints it: `Accuracy = 85%`.
fn scores(task: Task, predicted: &Predicted, report: &mut Report) -> Result<Vec<String>> {
    if task != Task::Regression {
        let accuracy = predicted.by_number(metrics::accuracy)?;
        report.data("accuracy", accuracy);
        return Ok(vec![format!("Accuracy = {}%", brief(100.0 * accuracy))]);
    }
    let mse = predicted.by_number(metrics::mse)?;
    let correlation = predicted.by_number(|x, y, _| Ok(squared_correlation(x, y)))?;
    report.data("mse", mse);
    report.data("squared_correlation", correlation);
    Ok(vec![
        format!("Mean squared error = {}", brief(mse)),
        format!("Squared correlation coefficient = {}", brief(correlation)),
    ])
}

/// Pearson's r². It is NaN, as in LIBSVM, if either side is constant.
fn squared_correlation(x: &[f64], y: &[f64]) -> f64 {
    let [x, y] = [x, y].map(|values| {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        Vec::from_iter(values.iter().map(|value| value - mean))
    });
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    dot(&x, &y) / dot(&x, &x) * (dot(&x, &y) / dot(&y, &y))
}

/// LIBSVM's lines about a regression's errors, whose scale prints as `sigma`.
fn laplace_lines(sigma: &str) -> String {
    format!(
        "Prob. model for test data: target value = predicted value + z,\n\
         z: Laplace distribution e^(-|z|/sigma)/(2sigma),sigma={sigma}"
    )
}
