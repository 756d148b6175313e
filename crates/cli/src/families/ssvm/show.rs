//! What reports and plots show of a structural SVM.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use wideberth::{
    Model, Predictor,
    estimator::{Attribute, FitReport},
    io::Class,
    pipeline::Affine,
    ssvm::{LabelWeights, MatrixModel, SequenceModel, Template},
};

use crate::{
    data::Dataset,
    describe::{MAX_COEFFICIENTS, feature_namer},
    failure::Result,
    plot,
    printf::brief,
    report::Report,
};

/// The features, and the transitions, that a report lists.
const LISTED: usize = 20;

pub fn describe(model: &Model, report: &mut Report) {
    match &model.predictor {
        Predictor::MulticlassSsvm(svm) => describe_multiclass(model, svm, report),
        Predictor::TemplateTagger(tagger) => {
            report.data("template", tagger.features().to_string());
            describe_tagger(tagger, Some(tagger.features()), report);
        }
        Predictor::AttributeTagger(tagger) => describe_tagger(tagger, None, report),
        _ => {}
    }
}

fn describe_multiclass(model: &Model, svm: &MatrixModel<Class>, report: &mut Report) {
    objectives(svm.report(), svm.dual_objective(), report);
    let weights = svm.weights();
    let by_column = || {
        weights
            .iter()
            .filter_map(|(attribute, class, weight)| match attribute {
                Attribute::Number(column) => Some((column as usize, class, weight)),
                Attribute::Name(_) => None,
            })
    };
    let columns = by_column()
        .map(|(column, ..)| column + 1)
        .max()
        .unwrap_or(0);
    let maps = model
        .preprocessing
        .affine_maps(columns.min(MAX_COEFFICIENTS))
        .unwrap_or_default();
    let map = |column: usize| maps.get(column).copied().unwrap_or(Affine::IDENTITY);
    let mut shifts = BTreeMap::<_, f64>::new();
    for (column, class, weight) in by_column() {
        *shifts.entry(class).or_default() += weight * map(column).offset;
    }
    let intercepts = weights.labels().iter().zip(svm.intercepts());
    let intercepts = intercepts.map(|(class, bias)| bias + shifts.get(class).unwrap_or(&0.0));
    report.add("intercepts", Vec::from_iter(intercepts));

    // Scaled weights can be compared, but the file's own units are what people know.
    let name = feature_namer(model);
    let rows = strongest(by_column()).into_iter();
    let rows = rows.map(|(column, class, weight)| {
        (name(column), class.to_string(), weight * map(column).factor)
    });
    features(weights, rows.collect(), report);
}

fn objectives(fit: FitReport, dual: f64, report: &mut Report) {
    report.add("primal_objective", fit.objective);
    report.add("dual_objective", dual);
    report.add("gap", fit.gap);
}

fn describe_tagger<F>(
    tagger: &SequenceModel<F, Class>,
    template: Option<&Template>,
    report: &mut Report,
) {
    report.add(
        "labels",
        Vec::from_iter(tagger.labels().iter().map(Class::as_str)),
    );
    report.add("c", tagger.c());
    objectives(tagger.report(), tagger.dual_objective(), report);
    let row = |(attribute, label, weight): (Attribute, &Class, f64)| {
        let name = attribute.to_string();
        let explained = template.and_then(|template| template.explain(&name));
        (explained.unwrap_or(name), label.to_string(), weight)
    };
    let rows = strongest(tagger.weights().iter()).into_iter().map(row);
    features(tagger.weights(), rows.collect(), report);
    let name =
        |label: Option<&Class>, outside: &str| label.map_or(outside, Class::as_str).to_owned();
    let steps = strongest(tagger.transitions().filter(|step| step.2 != 0.0)).into_iter();
    let rows = steps.map(|(from, to, weight)| (name(from, "(start)"), name(to, "(end)"), weight));
    list(
        "strongest_transitions",
        ["from", "to"],
        rows.collect(),
        report,
    );
}

fn features(
    weights: &LabelWeights<Class>,
    strongest: Vec<(String, String, f64)>,
    report: &mut Report,
) {
    report.add("weighted_features", weights.attributes());
    list(
        "strongest_features",
        ["feature", "label"],
        strongest,
        report,
    );
}

/// The entries whose weights are farthest from 0, the farthest first.
fn strongest<A, B>(entries: impl Iterator<Item = (A, B, f64)>) -> Vec<(A, B, f64)> {
    let mut best: Vec<(A, B, f64)> = Vec::new();
    for entry in entries {
        if best
            .get(LISTED - 1)
            .is_none_or(|last| entry.2.abs() > last.2.abs())
        {
            best.insert(
                best.partition_point(|better| better.2.abs() >= entry.2.abs()),
                entry,
            );
            best.truncate(LISTED);
        }
    }
    best
}

fn list(
    key: &'static str,
    [first, second]: [&str; 2],
    rows: Vec<(String, String, f64)>,
    report: &mut Report,
) {
    let objects = rows
        .iter()
        .map(|(a, b, weight)| json!({first: a, second: b, "weight": weight}));
    report.data(key, Json::from_iter(objects));
    if !rows.is_empty() {
        let cells = rows
            .into_iter()
            .map(|(a, b, weight)| vec![a, b, brief(weight)]);
        report.table(&[first, second, "weight"], cells.collect());
    }
}

/// For `inspect`, a histogram of the weights.
pub fn plot(model: &Model, data: Option<&Dataset>) -> Result<Option<String>> {
    let weights = match (&model.predictor, data) {
        (Predictor::MulticlassSsvm(svm), None) => svm.weights(),
        (Predictor::TemplateTagger(tagger), None) => tagger.weights(),
        (Predictor::AttributeTagger(tagger), None) => tagger.weights(),
        _ => return Ok(None),
    };
    let weights = Vec::from_iter(weights.iter().map(|(.., weight)| weight));
    plot::histogram("Weights that are not 0", "weight", &weights).map(Some)
}
