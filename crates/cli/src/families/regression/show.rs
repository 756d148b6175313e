//! What reports say about a regression.

use std::{f64::consts::SQRT_2, iter::once, slice};

use serde_json::{Value as Json, json};
use statrs::function::erf::erfc;
use wideberth::{Model, Predictor, pipeline::Affine, regression::*};

use crate::{
    describe::{self, LinearTerms, MAX_COEFFICIENTS, feature_namer, one_or_all},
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
            count_non_zero(linear.plane(), report);
            describe::planes(model, linear.plane(), report);
        }
        Predictor::Bayesian(bayesian) => {
            report.add("prior_precision", bayesian.prior_precision());
            report.add("noise_precision", bayesian.noise_precision());
            if let Some(terms) =
                LinearTerms::new(model, bayesian.coefficients(), bayesian.intercept())
            {
                let errors = unscaled(model, bayesian.standard_errors()).unwrap_or_default();
                let cell =
                    |row: usize, column: usize| brief([&terms.coefficients, &errors][column][row]);
                LinearTerms::list(slice::from_ref(&terms), report);
                describe::by_feature(&terms.names, &["coefficient", "std. error"], cell, report);
                report.data("standard_errors", errors);
            }
        }
        Predictor::Logistic(logistic) => {
            count_non_zero(logistic, report);
            match logistic
                .standard_errors()
                .and_then(|errors| wald_tests(model, logistic, errors))
            {
                Some((terms, tests)) => describe_tests(model, &terms, &tests, report),
                None => describe::planes(model, logistic, report),
            }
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

fn count_non_zero(planes: &Hyperplanes, report: &mut Report) {
    let slopes = planes.coefficients().iter().flatten();
    report.add(
        "non_zero_coefficients",
        slopes.filter(|&&slope| slope != 0.0).count(),
    );
}

/// A coefficient's standard error, z and p value; none if it is aliased.
type Test = Option<[f64; 3]>;

/// Each plane in the file's units, with the tests of its intercept and then of its coefficients.
fn wald_tests(
    model: &Model,
    planes: &Hyperplanes,
    errors: &Hyperplanes,
) -> Option<(Vec<LinearTerms>, Vec<Vec<Test>>)> {
    let (slots, count) = (planes.columns(), planes.intercepts().len());
    if errors.columns() != slots
        || errors.intercepts().len() != count
        || count * slots.width > MAX_COEFFICIENTS
    {
        return None;
    }
    let test = |(&value, error): (&f64, f64)| {
        (error > 0.0).then(|| [error, value / error, erfc((value / error).abs() / SQRT_2)])
    };
    let plane = |at: usize| {
        let bias = planes.intercepts()[at];
        let terms = LinearTerms::new(model, &slots.spread(&planes.coefficients()[at]), bias)?;
        let slopes = unscaled(model, &slots.spread(&errors.coefficients()[at]))?;
        // Undoing a shift moves the intercept, whose error would then need the covariances.
        let intercept = test((&bias, errors.intercepts()[at])).filter(|_| terms.intercept == bias);
        let tests = once(intercept)
            .chain(terms.coefficients.iter().zip(slopes).map(test))
            .collect();
        Some((terms, tests))
    };
    (0..count)
        .map(plane)
        .collect::<Option<Vec<_>>>()
        .map(|all| all.into_iter().unzip())
        .filter(|_| count > 0)
}

fn describe_tests(model: &Model, all: &[LinearTerms], tests: &[Vec<Test>], report: &mut Report) {
    LinearTerms::list(all, report);
    let key = if all.len() == 1 {
        "intercept_standard_error"
    } else {
        "intercept_standard_errors"
    };
    report.data(
        key,
        one_or_all(tests.iter().map(|tests| tests[0].map(|test| test[0]))),
    );
    for (at, key) in ["standard_errors", "z_values", "p_values"]
        .into_iter()
        .enumerate()
    {
        let list = |tests: &Vec<Test>| {
            Vec::from_iter(tests[1..].iter().map(|test| test.map(|test| test[at])))
        };
        report.data(key, one_or_all(tests.iter().map(list)));
    }
    let names = all[0].names.iter().zip(&tests[0][1..]);
    let aliased = Vec::from_iter(
        names
            .filter(|(_, test)| test.is_none())
            .map(|(name, _)| name.clone()),
    );
    report.add("aliased", Some(aliased).filter(|names| !names.is_empty()));

    let (names, classes) = (
        [&["(intercept)".to_owned()], &all[0].names[..]].concat(),
        describe::class_names(model),
    );
    // The one plane of two classes is that of the later.
    for ((terms, tests), class) in all
        .iter()
        .zip(tests)
        .zip(&classes[classes.len().saturating_sub(all.len())..])
        .take(describe::TABULATED)
    {
        let cell = |row: usize, column: usize| match (row, column, tests[row]) {
            (0, 0, _) => brief(terms.intercept),
            (.., None) => "-".into(),
            (_, 0, _) => brief(terms.coefficients[row - 1]),
            (.., Some(test)) => brief(test[column - 1]),
        };
        describe::by_feature(
            &names,
            &[&format!("coefficient for {class}"), "std. error", "z", "p"],
            cell,
            report,
        );
    }
}
