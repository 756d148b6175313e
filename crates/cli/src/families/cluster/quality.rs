//! How well a clustering suits some rows, without their targets.

use wideberth::{
    Features, Model, Predictor, Task,
    cluster::Distance,
    estimator::{self, Context, Data, Error, Fit, Samples, Scores, score::weighted_mean},
    pipeline::{Affine, Standardize},
    vectors::slices::dot,
};

use super::{
    choice,
    summary::{points, sizes},
};
use crate::{
    data::Dataset, describe::feature_namer, plot::drawn_rows, predictions::Applied, report::Report,
    session::Session,
};

/// The share of the variance from which one column is said to decide the distances.
const DOMINANT_SHARE: f64 = 0.9;

/// The logarithm of a mixture's density at each row of `x`, after any scaling.
pub fn log_likelihoods(model: &Model, x: &Features<'_>) -> estimator::Result<Scores> {
    let Predictor::Gmm(mixture) = &model.predictor else {
        return Err(Error::Data("only a gmm model has a density".into()));
    };
    let values = mixture.log_likelihoods(model.prepare(x)?.matrix()?)?;
    Ok(Scores::new(values.len(), 1, values)?)
}

/// Adds the scores of a clustering that need no targets.
pub fn judge_clusters(model: &Model, applied: &Applied<'_>, report: &mut Report) {
    if model.task() != Task::Clustering {
        return;
    }
    let (x, weights) = (&applied.data.x, applied.data.weights.as_deref());
    let silhouette = |x| choice::silhouette(model, &x, Some(&applied.all_rows), weights);
    match model.prepare(x).and_then(silhouette) {
        Ok(score) => report.add("silhouette", score),
        Err(error) => report.line("silhouette", format_args!("none: {error}")),
    }
    if let Ok(values) = log_likelihoods(model, x) {
        let mean = weighted_mean(x.len(), weights, |row| values[row][0]);
        report.add("log_likelihood", mean);
    }
}

/// The column of an unscaled table whose spread dwarfs the others', and its share of the variance.
fn dominant_column(model: &Model, data: &Dataset) -> Option<(usize, f64)> {
    let maps = model.preprocessing.encoder()?.affine_maps();
    let goes_by_units = model.task() == Task::Clustering
        && !matches!(model.predictor, Predictor::Gmm(_))
        && points(model).is_none_or(|index| index.distance() != Distance::Cosine);
    if !goes_by_units || maps.iter().any(|&map| map != Affine::IDENTITY) {
        return None;
    }
    let sample = model
        .prepare(&data.x.select(&drawn_rows(data.x.len())))
        .ok()?;
    let rows = Data::unlabelled(sample.matrix().ok()?).ok()?;
    let scaler = Standardize.fit_with(&rows, &Context::new()).ok()?;
    let factors = (0..maps.len()).map(|column| (column, scaler.affine(column).factor));
    let varying = Vec::from_iter(factors.filter(|&(_, factor)| factor > 0.0));
    let &(widest, least) = varying.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
    let total: f64 = varying
        .iter()
        .map(|(_, factor)| (least / factor).powi(2))
        .sum();
    (varying.len() > 1 && total.recip() >= DOMINANT_SHARE).then_some((widest, total.recip()))
}

/// Notes a column that decides alone, adds how the training rows fall to fuzzy centres, and warns
/// if those coincide.
pub fn review(model: &Model, data: &Dataset, session: &Session, report: &mut Report) {
    if let Some((column, share)) = dominant_column(model, data) {
        session.note(&format!(
            "column {:?} has {:.0}% of the variance, so the others hardly count; if their units differ, pass --scale standard",
            feature_namer(model)(column),
            100.0 * share
        ));
    }
    let Predictor::FuzzyCmeans(fuzzy) = &model.predictor else {
        return;
    };
    let (Ok(shares), Ok(labels)) = (model.probabilities(&data.x), model.predict(&data.x)) else {
        return;
    };
    let k = fuzzy.centres().len();
    // It runs from 1/k, where every row belongs to all clusters alike, to 1.
    let coefficient = weighted_mean(labels.len(), data.weights.as_deref(), |row| {
        dot(&shares[row], &shares[row])
    });
    report.add("sizes", sizes(&labels, k));
    report.add("partition_coefficient", coefficient);
    if k > 1 && coefficient * (k as f64) < 1.01 {
        session.warn(
            "the centres coincide, so the clusters mean little; lower --m, to 1.2 for instance",
        );
    }
}
