use wideberth_estimator::{Column, Table};
use wideberth_pipeline::{Encode, Impute, MinMax, Normalize, Polynomial, Scale, Standardize, Step};
use wideberth_testkit::{Check, Suite, at_every_simd_level};

use crate::estimators::NearestMean;

const NONE_BAD: &str = "every value is valid";

#[test]
fn scalers() {
    Suite::transformer(Standardize)
        .tolerance(1e-6)
        .exempt(Check::Parameters, NONE_BAD)
        .run();
    let bad = [(1.0, 1.0), (f64::NAN, 1.0), (0.0, f64::INFINITY)]
        .map(|(low, high)| MinMax::new(low, high));
    Suite::transformer(MinMax::new(-1.0, 1.0))
        .tolerance(0.0)
        .bad_parameters(bad)
        .run();
    Suite::transformer(Scale::None)
        .tolerance(0.0)
        .exempt(Check::Parameters, NONE_BAD)
        .exempt(Check::Width, "it changes nothing")
        .run();
}

#[test]
fn normalizers() {
    for norm in [Normalize::L1, Normalize::L2, Normalize::Max] {
        Suite::transformer(norm)
            .tolerance(1e-6)
            .exempt(Check::Parameters, NONE_BAD)
            .run();
    }
}

#[test]
fn imputers() {
    for impute in [
        Impute::Mean,
        Impute::Median,
        Impute::MostFrequent,
        Impute::Constant(1.0),
    ] {
        Suite::transformer(impute)
            .bad_parameters([Impute::Constant(f64::NAN)])
            .exempt(Check::Nan, "NaN is what it fills in")
            .run();
    }
}

#[test]
fn polynomials() {
    for interaction_only in [false, true] {
        Suite::transformer(Polynomial::new(3).interaction_only(interaction_only))
            .tolerance(0.0)
            .bad_parameters([0, usize::MAX].map(Polynomial::new))
            .run();
    }
}

#[test]
fn encoder() {
    let table = Table::from_columns([
        (
            "kind",
            Column::categories((0..60).map(|row| [Some("a"), None, Some("b")][row % 3])),
        ),
        (
            "size",
            Column::numbers((0..60).map(|row| f64::from(row - 9).sqrt())),
        ),
    ])
    .unwrap();
    for impute in [Impute::Mean, Impute::Median, Impute::MostFrequent] {
        let encode = Encode::new().impute(impute).scale(Scale::Standard);
        Suite::transformer_on(encode, table.clone(), vec![(); 60])
            .tolerance(1e-12)
            .bad_parameters([encode.impute(Impute::Constant(f64::NAN))])
            .run();
    }
}

#[test]
fn chain() {
    let chain = |degree, columns| {
        Standardize
            .then(Polynomial::new(degree))
            .then(NearestMean(columns))
    };
    Suite::classifier(chain(2, 8))
        .tolerance(1e-5)
        .bad_parameters([chain(0, 8), chain(2, 0)])
        .run();
}

#[test]
fn every_simd_level() {
    at_every_simd_level("scale::");
    at_every_simd_level("steps::");
}
