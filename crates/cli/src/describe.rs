//! What reports say about a model.

use std::iter::once;

use serde_json::Value as Json;
use wideberth::{Model, Task, estimator::Hyperplanes, pipeline::Affine};

use crate::{families::FAMILIES, printf::brief, report::Report};

/// The most coefficients that a report holds.
pub const MAX_COEFFICIENTS: usize = 1 << 20;
/// The most coefficients that people are shown.
const LISTED_COEFFICIENTS: usize = 50;
/// The most columns of numbers that fit a terminal.
pub const TABULATED: usize = 8;

/// Adds how the fit went, if it was iterative.
pub fn convergence(model: &Model, report: &mut Report) {
    if let Some(fit) = model.report() {
        report.add("converged", fit.converged());
        report.add("stop", (!fit.converged()).then(|| fit.stop.to_string()));
        report.add("iterations", fit.iterations);
        report.add("objective", fit.objective);
    }
}

/// Adds the `model` section.
pub fn model(model: &Model, report: &mut Report) {
    let mut section = Report::default();
    if model.task() == Task::Classification {
        section.add("classes", class_names(model));
    }
    (FAMILIES.iter()).for_each(|family| (family.describe)(model, &mut section));
    report.section("model", "Model", section);
}

/// The name of a column of the predictor's input: the table's, or else its number.
pub fn feature_namer(model: &Model) -> impl Fn(usize) -> String + use<> {
    let names = model.preprocessing.feature_names().unwrap_or_default();
    move |column| (names.get(column).cloned()).unwrap_or_else(|| column.to_string())
}

/// A linear function of the data's own columns, in their own units.
pub struct LinearTerms {
    pub names: Vec<String>,
    pub coefficients: Vec<f64>,
    pub intercept: f64,
}

impl LinearTerms {
    /// Undoes the scaling in front of a predictor that has these weights, if that can be done.
    pub fn new(model: &Model, weights: &[f64], bias: f64) -> Option<Self> {
        let maps = model.preprocessing.affine_maps(weights.len())?;
        let (coefficients, intercept) = Affine::unscale(|column| maps[column], weights, bias);
        let first = usize::from(model.origin.numbered_from_one);
        Some(Self {
            names: (first..weights.len()).map(feature_namer(model)).collect(),
            coefficients: coefficients.into_iter().skip(first).collect(),
            intercept,
        })
    }

    /// Adds the terms. People see the first of them as a table.
    pub fn describe(&self, report: &mut Report) {
        Self::list(std::slice::from_ref(self), report);
        by_feature(
            &self.names,
            &["coefficient"],
            |row, _| brief(self.coefficients[row]),
            report,
        );
    }

    /// Adds one function, or one for each class, without a table.
    pub fn list(all: &[Self], report: &mut Report) {
        let Some(first) = all.first() else { return };
        let key = if all.len() == 1 {
            "intercept"
        } else {
            "intercepts"
        };
        report.add(key, one_or_all(all.iter().map(|terms| terms.intercept)));
        report.data("feature_names", first.names.clone());
        report.data(
            "coefficients",
            one_or_all(all.iter().map(|terms| terms.coefficients.clone())),
        );
    }
}

/// The value of the only function, or a list with one for each class.
pub fn one_or_all(values: impl Iterator<Item = impl Into<Json>>) -> Json {
    let values = Vec::from_iter(values.map(Into::into));
    <[Json; 1]>::try_from(values).map_or_else(Json::from, |[only]| only)
}

/// Adds a table with a row for each of the first `names`, whose cells `cell(row, column)` gives.
pub fn by_feature(
    names: &[String],
    header: &[impl AsRef<str>],
    cell: impl Fn(usize, usize) -> String,
    report: &mut Report,
) {
    let row = |(row, name): (usize, &String)| {
        once(name.clone())
            .chain((0..header.len()).map(|column| cell(row, column)))
            .collect()
    };
    let rows = names.iter().take(LISTED_COEFFICIENTS).enumerate().map(row);
    let header = once("feature").chain(header.iter().map(AsRef::as_ref));
    report.table(&Vec::from_iter(header), rows.collect());
    if names.len() > LISTED_COEFFICIENTS {
        report.text(format_args!("… --json lists all {}", names.len()));
    }
}

/// Adds a linear model in the data's own units: one function, or else one for each class.
pub fn planes(model: &Model, planes: &Hyperplanes, report: &mut Report) {
    let (weights, intercepts) = (planes.coefficients(), planes.intercepts());
    if weights.len() * planes.columns().width > MAX_COEFFICIENTS {
        return;
    }
    let terms = |(weights, &bias): (&Vec<f64>, &f64)| {
        LinearTerms::new(model, &planes.columns().spread(weights), bias)
    };
    let all = match (weights, intercepts) {
        // Only the difference of two classes' planes matters.
        ([earlier, later], [a, b]) => {
            let difference = later
                .iter()
                .zip(earlier)
                .map(|(later, earlier)| later - earlier);
            terms((&difference.collect(), &(b - a))).map(|terms| vec![terms])
        }
        _ => weights.iter().zip(intercepts).map(terms).collect(),
    };
    match all.as_deref().unwrap_or_default() {
        [] => {}
        [only] => only.describe(report),
        all => {
            LinearTerms::list(all, report);
            let classes = class_names(model);
            if classes.len() == all.len() && all.len() <= TABULATED {
                by_feature(
                    &all[0].names,
                    &classes,
                    |row, class| brief(all[class].coefficients[row]),
                    report,
                );
            }
        }
    }
}

pub fn class_names(model: &Model) -> Vec<String> {
    model.outcomes().iter().map(ToString::to_string).collect()
}
