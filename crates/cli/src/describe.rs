//! What reports say about a model.

use wideberth::{Model, Task, estimator::Hyperplanes, pipeline::Affine};

use crate::{families::FAMILIES, printf::brief, report::Report};

/// The most coefficients that a report holds.
pub const MAX_COEFFICIENTS: usize = 1 << 20;
/// The most coefficients that people are shown.
const LISTED_COEFFICIENTS: usize = 50;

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
        let classes = model.outcomes().into_iter().map(|class| class.to_string());
        section.add("classes", Vec::from_iter(classes));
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
        report.add("intercept", self.intercept);
        report.data("feature_names", self.names.clone());
        report.data("coefficients", self.coefficients.clone());
        let terms = self.names.iter().zip(&self.coefficients);
        let rows = terms.map(|(name, &coefficient)| vec![name.clone(), brief(coefficient)]);
        let listed = rows.take(LISTED_COEFFICIENTS).collect();
        report.table(&["feature", "coefficient"], listed);
        if self.names.len() > LISTED_COEFFICIENTS {
            report.text(format_args!("… --json lists all {}", self.names.len()));
        }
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
            report.add(
                "intercepts",
                Vec::from_iter(all.iter().map(|terms| terms.intercept)),
            );
            report.data("feature_names", all[0].names.clone());
            report.data(
                "coefficients",
                Vec::from_iter(all.iter().map(|terms| terms.coefficients.clone())),
            );
        }
    }
}
