//! What reports and plots show of a structural SVM.

use serde_json::{Value as Json, json};
use wideberth::{
    Model, Predictor,
    estimator::{Attribute, FitReport},
    io::Class,
    ssvm::{LabelWeights, SequenceModel, Template},
};

use crate::{
    data::Dataset, describe::feature_namer, failure::Result, plot, printf::brief, report::Report,
};

/// The features, and the transitions, that a report lists.
const LISTED: usize = 20;

pub fn describe(model: &Model, report: &mut Report) {
    match &model.predictor {
        Predictor::MulticlassSsvm(svm) => {
            objectives(svm.report(), svm.dual_objective(), report);
            // Scaled weights can be compared, but the file's own units are what people know.
            let name = feature_namer(model);
            let scales = model.preprocessing.affine_maps(
                model
                    .preprocessing
                    .encoder()
                    .map_or(0, |encoder| encoder.features()),
            );
            features(svm.weights(), report, |attribute, weight| match attribute {
                Attribute::Number(column) => {
                    let scale = scales
                        .as_ref()
                        .and_then(|scales| scales.get(column as usize));
                    (
                        name(column as usize),
                        weight * scale.map_or(1.0, |scale| scale.factor),
                    )
                }
                Attribute::Name(name) => (name.into(), weight),
            });
        }
        Predictor::TemplateTagger(tagger) => {
            report.data("template", tagger.features().to_string());
            describe_tagger(tagger, Some(tagger.features()), report);
        }
        Predictor::AttributeTagger(tagger) => describe_tagger(tagger, None, report),
        _ => {}
    }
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
    features(tagger.weights(), report, |attribute, weight| {
        let name = attribute.to_string();
        (
            template
                .and_then(|template| template.explain(&name))
                .unwrap_or(name),
            weight,
        )
    });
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
    report: &mut Report,
    show: impl Fn(Attribute, f64) -> (String, f64),
) {
    report.add("weighted_features", weights.attributes());
    let rows = strongest(weights.iter())
        .into_iter()
        .map(|(attribute, label, weight)| {
            let (name, weight) = show(attribute, weight);
            (name, label.to_string(), weight)
        });
    list(
        "strongest_features",
        ["feature", "label"],
        rows.collect(),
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
