//! What reports say about a regression.

use serde_json::{Value as Json, json};
use wideberth::{Model, Predictor, pipeline::Affine, regression::*};

use crate::{
    describe::{self, LinearTerms, MAX_COEFFICIENTS, feature_namer},
    printf::brief,
    report::Report,
};

/// The most terms or steps that people are shown.
const LISTED: usize = 50;

pub fn describe(model: &Model, report: &mut Report) {
    match &model.predictor {
        Predictor::Ols(ols) => describe_ols(model, ols, report),
        Predictor::Stepwise(stepwise) => {
            let name = feature_namer(model);
            report.add(
                "selected",
                Vec::from_iter(stepwise.selected().into_iter().map(&name)),
            );
            let step = |step: &Move| {
                let sign = if step.added { '+' } else { '-' };
                vec![format!("{sign} {}", name(step.column)), brief(step.score)]
            };
            if !stepwise.moves().is_empty() {
                report.table(
                    &["step", "criterion"],
                    stepwise.moves().iter().take(LISTED).map(step).collect(),
                );
            }
            describe_ols(model, stepwise.ols(), report);
        }
        Predictor::Linear(linear) => {
            report.add("alpha", linear.alpha());
            report.add(
                "l1_ratio",
                Some(linear.l1_ratio()).filter(|&ratio| ratio > 0.0),
            );
            let errors = linear.validation().iter().map(|point| point.mse);
            report.add("cross_validated_mse", errors.reduce(f64::min));
            describe_planes(model, linear.plane(), None, report);
        }
        Predictor::Bayesian(bayesian) => {
            report.add("prior_precision", bayesian.prior_precision());
            report.add("noise_precision", bayesian.noise_precision());
            if let Some(terms) =
                LinearTerms::new(model, bayesian.coefficients(), bayesian.intercept())
            {
                describe_terms(model, &terms, bayesian.standard_errors(), report);
            }
        }
        Predictor::Logistic(logistic) => {
            describe_planes(model, logistic, logistic.standard_errors(), report)
        }
        Predictor::Mars(mars) => {
            report.add("terms", 1 + mars.terms().len());
            report.add("r2", mars.r2());
            report.add("gcv", mars.gcv());
            report.add("gcv_r2", mars.gcv_r2());
            report.data("intercept", mars.intercept());
            let formula = mars.formula(&names(model, mars.features()));
            report.data("formula", formula.replace('\n', " "));
            report.paragraph(formula);
        }
        Predictor::Loess(loess) => {
            report.add("span", loess.span());
            report.add("degree", loess.degree());
        }
        _ => {}
    }
}

fn names(model: &Model, columns: usize) -> Vec<String> {
    let names = model.preprocessing.feature_names();
    names.unwrap_or_else(|| {
        (0..columns.min(MAX_COEFFICIENTS))
            .map(|column| format!("x{column}"))
            .collect()
    })
}

fn describe_ols(model: &Model, ols: &OlsModel, report: &mut Report) {
    let (slots, first) = (ols.columns(), usize::from(model.origin.numbered_from_one));
    let mut summary = ols.summary_with_names(&names(model, slots.width));
    let (constant, terms) = summary.estimates.split_at(usize::from(ols.has_intercept()));
    let maps = model
        .preprocessing
        .affine_maps(slots.width.min(MAX_COEFFICIENTS));
    if maps.is_none_or(|maps| maps.iter().any(|&map| map != Affine::IDENTITY)) {
        report.add("units", "those of the preprocessed columns");
    }
    // A linear fit has an entry for every column, chosen or not.
    let is_by_column = ols.degree() == 1 && slots.width <= MAX_COEFFICIENTS;
    let list = |value: &dyn Fn(&Estimate) -> Option<f64>, absent: Json| {
        let mut list = vec![
            absent;
            if is_by_column {
                slots.width
            } else {
                terms.len()
            }
        ];
        for (slot, term) in terms.iter().enumerate() {
            list[if is_by_column {
                slots.column(slot)
            } else {
                slot
            }] = value(term).into();
        }
        let list = list.split_off(if is_by_column {
            first.min(list.len())
        } else {
            0
        });
        list.iter().any(|entry| !entry.is_null()).then_some(list)
    };
    report.data("intercept", ols.intercept());
    report.data(
        "intercept_standard_error",
        constant.first().and_then(|term| term.standard_error),
    );
    let listed = match is_by_column {
        true => Vec::from_iter((first..slots.width).map(feature_namer(model))),
        false => terms.iter().map(|term| term.name.clone()).collect(),
    };
    report.data("feature_names", listed);
    report.data("coefficients", list(&|term| Some(term.value), json!(0.0)));
    if summary.residual_standard_error.is_some() {
        report.data(
            "standard_errors",
            list(&|term| term.standard_error, json!(0.0)),
        );
    }
    report.data("t_values", list(&|term| term.t, Json::Null));
    report.data("p_values", list(&|term| term.p_value, Json::Null));
    report.data("rank", summary.rank);
    report.data("aliased", summary.aliased.clone());
    for (key, value) in [
        ("mse", Some(ols.mse())),
        ("residual_standard_error", summary.residual_standard_error),
        ("r2", Some(summary.r2)),
        ("adjusted_r2", summary.adjusted_r2),
        ("f", summary.f),
        ("f_p_value", summary.f_p_value),
        ("aic", Some(summary.aic)),
        ("bic", Some(summary.bic)),
    ] {
        report.data(key, value);
    }
    let count = summary.estimates.len();
    summary.estimates.truncate(LISTED);
    report.paragraph(summary);
    if count > LISTED {
        report.text(format_args!("… --json lists all {count} terms"));
    }
}

/// The standard errors of the slopes in the file's own units.
fn unscaled(model: &Model, errors: &[f64]) -> Option<Vec<f64>> {
    Some(
        LinearTerms::new(model, errors, 0.0)?
            .coefficients
            .into_iter()
            .map(f64::abs)
            .collect(),
    )
}

fn describe_terms(model: &Model, terms: &LinearTerms, errors: &[f64], report: &mut Report) {
    let Some(errors) = unscaled(model, errors) else {
        return terms.describe(report);
    };
    report.add("intercept", terms.intercept);
    report.data("feature_names", terms.names.clone());
    report.data("coefficients", terms.coefficients.clone());
    let row = |k: usize| {
        vec![
            terms.names[k].clone(),
            brief(terms.coefficients[k]),
            brief(errors[k]),
        ]
    };
    report.table(
        &["feature", "coefficient", "std. error"],
        (0..errors.len().min(LISTED)).map(row).collect(),
    );
    report.data("standard_errors", errors);
}

fn describe_planes(
    model: &Model,
    planes: &Hyperplanes,
    errors: Option<&Hyperplanes>,
    report: &mut Report,
) {
    let (slots, slopes) = (planes.columns(), planes.coefficients());
    report.add(
        "non_zero_coefficients",
        slopes
            .iter()
            .flatten()
            .filter(|&&slope| slope != 0.0)
            .count(),
    );
    let errors = errors.filter(|errors| {
        errors.columns() == slots && slopes.len() * slots.width <= MAX_COEFFICIENTS
    });
    let errors = errors
        .map(|errors| Vec::from_iter(errors.coefficients().iter().map(|row| slots.spread(row))));
    if let Some([errors]) = errors.as_deref()
        && let Some(terms) =
            LinearTerms::new(model, &slots.spread(&slopes[0]), planes.intercepts()[0])
    {
        return describe_terms(model, &terms, errors, report);
    }
    describe::planes(model, planes, report);
    report.data(
        "standard_errors",
        errors.map(|errors| Vec::from_iter(errors.iter().map(|row| unscaled(model, row)))),
    );
}
