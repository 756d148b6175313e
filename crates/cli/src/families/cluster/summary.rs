//! What reports say about a clustering. Centres and covariances are in the data's own units.

use serde_json::json;
use wideberth::{
    Features, Model, Predictor, Task, Value,
    cluster::{Distance, GaussianMixtureModel, MatrixIndex},
    estimator::{self, Context, Data, Error, Fit, Samples, Scores, score::weighted_mean},
    pipeline::{Affine, Standardize},
    vectors::{Matrix, slices::dot},
};

use super::choice;
use crate::{
    data::Dataset,
    describe::{MAX_COEFFICIENTS, feature_namer},
    plot::drawn_rows,
    points::Units,
    predictions::Applied,
    report::Report,
    session::Session,
};

/// The share of the variance from which one column is said to decide the distances.
const DOMINANT_SHARE: f64 = 0.9;

/// The training points that the model keeps.
pub fn points(model: &Model) -> Option<&MatrixIndex> {
    match &model.predictor {
        Predictor::Hierarchical(tree) => Some(tree.points()),
        Predictor::Dbscan(dbscan) => Some(dbscan.cores()),
        Predictor::Optics(optics) => Some(optics.points()),
        _ => None,
    }
}

/// The centres, in the columns of the predictor's input.
pub fn centres(model: &Model) -> Option<Matrix> {
    match &model.predictor {
        Predictor::Kmeans(kmeans) => Some(kmeans.centres().clone()),
        Predictor::FuzzyCmeans(fuzzy) => Some(fuzzy.centres().clone().into()),
        Predictor::Gmm(mixture) => Some(mixture.centres()),
        _ => None,
    }
}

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

fn sizes(labels: &[Value], clusters: usize) -> Vec<usize> {
    let mut sizes = vec![0; clusters];
    for label in labels {
        if let Value::Cluster(Some(cluster)) = *label {
            sizes[cluster] += 1;
        }
    }
    sizes
}

pub fn describe(model: &Model, report: &mut Report) {
    if model.task() != Task::Clustering {
        return;
    }
    let clusters = model.outcomes().len();
    report.add("clusters", clusters);
    if let Some(labels) = model.training_predictions() {
        let sizes = sizes(&labels, clusters);
        let noise = labels.len() - sizes.iter().sum::<usize>();
        match model.predictor {
            Predictor::Hierarchical(_) => report.data("noise", noise),
            _ => report.add("noise", noise),
        }
        report.add("sizes", sizes);
    }
    report.add(
        "metric",
        points(model).map(|points| points.distance().name()),
    );
    match &model.predictor {
        Predictor::Kmeans(kmeans) => {
            report.add("inertia", kmeans.inertia());
            report.add("sizes", kmeans.sizes());
        }
        Predictor::FuzzyCmeans(fuzzy) => report.add("m", fuzzy.m()),
        Predictor::Gmm(mixture) => describe_mixture(model, mixture, report),
        Predictor::Hierarchical(tree) => {
            let merges = tree.dendrogram().merges();
            report.add("linkage", tree.linkage().name());
            report.add("last_height", merges.last().map(|merge| merge.height));
            let rows = merges
                .iter()
                .map(|merge| json!([merge.left, merge.right, merge.height, merge.size]));
            report.data("merges", Vec::from_iter(rows));
        }
        Predictor::Dbscan(dbscan) => {
            report.add("eps", dbscan.eps());
            report.add("core_points", dbscan.core_rows().len());
        }
        Predictor::Optics(optics) => {
            report.data("ordering", optics.reachability().ordering());
            report.data("reachability", optics.reachability().distances());
        }
        _ => {}
    }
    if clusters == 0 {
        report.paragraph(
            "Every row is noise: raise --eps, lower --min-samples, or let `wideberth tune` choose.",
        );
    }
    if let Some(centres) = centres(model) {
        let labels = Vec::from_iter((0..centres.len()).map(|cluster| cluster.to_string()));
        let value = |row, column| centres.get(row, column);
        crate::points::describe(model, "centres", &labels, centres.columns(), value, report);
    }
}

fn describe_mixture(model: &Model, mixture: &GaussianMixtureModel, report: &mut Report) {
    report.add("covariance", mixture.form().name());
    report.add("log_likelihood", mixture.report().objective);
    report.add("aic", mixture.aic());
    report.add("bic", mixture.bic());
    report.add("weights", mixture.weights());
    let (k, features, columns) = (
        mixture.weights().len(),
        mixture.means()[0].len(),
        mixture.centres().columns(),
    );
    if k.saturating_mul(features).saturating_mul(features) <= MAX_COEFFICIENTS {
        let units = Units::new(model, columns);
        let step = |feature: usize| units.step(feature + columns - features);
        let unscaled = |(i, row): (usize, Vec<f64>)| {
            Vec::from_iter(
                row.iter()
                    .enumerate()
                    .map(|(j, value)| value * step(i) * step(j)),
            )
        };
        let matrix = |component| {
            Vec::from_iter(
                mixture
                    .covariance(component)
                    .into_iter()
                    .enumerate()
                    .map(unscaled),
            )
        };
        report.data("covariances", Vec::from_iter((0..k).map(matrix)));
    }
}
