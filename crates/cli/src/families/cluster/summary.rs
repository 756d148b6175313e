//! What reports say about a clustering. Centres and covariances are in the data's own units.

use serde_json::json;
use wideberth::{
    Model, Predictor, Task, Value,
    cluster::{GaussianMixtureModel, MatrixIndex},
    estimator::Samples,
    pipeline::Affine,
    vectors::Matrix,
};

use crate::{describe::feature_namer, printf::brief, report::Report};

/// The most numbers that `--json` lists for centres or covariances.
const MAX_VALUES: usize = 1 << 20;
/// The most centres and features that people are shown.
const TABULATED: (usize, usize) = (20, 8);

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

/// Undoes any scaling in front of the predictor.
pub struct Units(Vec<Affine>);

impl Units {
    pub fn new(model: &Model, columns: usize) -> Self {
        let maps = (columns <= MAX_VALUES).then(|| model.preprocessing.affine_maps(columns));
        Self(maps.flatten().unwrap_or_default())
    }

    /// NaN for a constant column, whose value the scaling has lost.
    pub fn of(&self, column: usize, value: f64) -> f64 {
        self.0
            .get(column)
            .map_or(value, |map| (value - map.offset) / map.factor)
    }

    fn factor(&self, column: usize) -> f64 {
        self.0.get(column).map_or(1.0, |map| map.factor)
    }
}

pub fn describe(model: &Model, report: &mut Report) {
    if model.task() != Task::Clustering {
        return;
    }
    let clusters = model.outcomes().len();
    report.add("clusters", clusters);
    if let Some(labels) = model.training_predictions() {
        let mut sizes = vec![0_usize; clusters];
        for label in &labels {
            if let Value::Cluster(Some(cluster)) = *label {
                sizes[cluster] += 1;
            }
        }
        report.add("noise", labels.len() - sizes.iter().sum::<usize>());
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
            if clusters == 0 {
                report.paragraph(
                    "Every row is noise: raise --eps, or let `wideberth tune` choose it.",
                );
            }
        }
        Predictor::Optics(optics) => {
            report.data("ordering", optics.reachability().ordering());
            report.data("reachability", optics.reachability().distances());
        }
        _ => {}
    }
    if let Some(centres) = centres(model)
        .filter(|centres| centres.len().saturating_mul(centres.columns()) <= MAX_VALUES)
    {
        describe_centres(model, &centres, report);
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
    if k.saturating_mul(features).saturating_mul(features) <= MAX_VALUES {
        let units = Units::new(model, columns);
        let factor = |feature: usize| units.factor(feature + columns - features);
        let unscaled = |(i, row): (usize, Vec<f64>)| {
            Vec::from_iter(
                row.iter()
                    .enumerate()
                    .map(|(j, value)| value / factor(i) / factor(j)),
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

fn describe_centres(model: &Model, centres: &Matrix, report: &mut Report) {
    let columns = usize::from(model.origin.numbered_from_one)..centres.columns();
    let units = Units::new(model, centres.columns());
    let centre = |row| {
        Vec::from_iter(
            columns
                .clone()
                .map(|column| units.of(column, centres.get(row, column))),
        )
    };
    let (names, centres) = (
        Vec::from_iter(columns.clone().map(feature_namer(model))),
        Vec::from_iter((0..centres.len()).map(centre)),
    );
    if centres.len() <= TABULATED.0 && names.len() <= TABULATED.1 {
        let line = |(cluster, centre): (usize, &Vec<f64>)| {
            [
                vec![cluster.to_string()],
                centre.iter().copied().map(brief).collect(),
            ]
            .concat()
        };
        let header = Vec::from_iter(
            ["centre"]
                .into_iter()
                .chain(names.iter().map(String::as_str)),
        );
        report.table(&header, centres.iter().enumerate().map(line).collect());
    }
    report.data("feature_names", names);
    report.data("centres", centres);
}
