//! What reports say about a clustering. Centres and covariances are in the data's own units.

use serde_json::json;
use wideberth::{
    Model, Predictor, Task, Value,
    cluster::{GaussianMixtureModel, MatrixIndex},
    estimator::Samples,
    vectors::Matrix,
};

use crate::{describe::MAX_COEFFICIENTS, points::Units, report::Report};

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

pub fn sizes(labels: &[Value], clusters: usize) -> Vec<usize> {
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
