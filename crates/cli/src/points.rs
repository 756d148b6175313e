//! Points in the predictor's space, such as centres and prototypes, in the file's own units.

use wideberth::{Model, Stage, pipeline::Affine};

use crate::{
    describe::{MAX_COEFFICIENTS, TABULATED, by_feature, feature_namer},
    printf::general,
    report::Report,
};

/// The most points that people are shown.
const LISTED: usize = 20;

/// Undoes any scaling in front of the predictor.
pub struct Units {
    maps: Vec<Affine>,
    constants: Vec<Option<f64>>,
}

impl Units {
    pub fn new(model: &Model, columns: usize) -> Self {
        let (steps, columns) = (&model.preprocessing, columns.min(MAX_COEFFICIENTS));
        Self {
            maps: steps.affine_maps(columns).unwrap_or_default(),
            constants: match &steps.0[..] {
                [Stage::Encode(encoder)] => encoder.constants(),
                [Stage::Scale(scaler)] => (0..columns).map(|at| scaler.constant(at)).collect(),
                _ => Vec::new(),
            },
        }
    }

    /// NaN for a constant column whose value the scaling has lost.
    pub fn of(&self, column: usize, value: f64) -> f64 {
        match (self.constants.get(column), self.maps.get(column)) {
            (Some(&Some(constant)), _) => constant,
            (_, Some(map)) => (value - map.offset) / map.factor,
            _ => value,
        }
    }

    /// The length in the file's units of a step of 1 in `column`; 0 if that is constant.
    pub fn step(&self, column: usize) -> f64 {
        match self.maps.get(column).map_or(1.0, |map| map.factor) {
            0.0 => 0.0,
            factor => factor.recip(),
        }
    }
}

/// Adds under `key` a point for each of `labels`, whose `columns` values `value(point, column)` gives.
pub fn describe(
    model: &Model,
    key: &'static str,
    labels: &[String],
    columns: usize,
    value: impl Fn(usize, usize) -> f64,
    report: &mut Report,
) {
    if labels.len().saturating_mul(columns) > MAX_COEFFICIENTS {
        return;
    }
    let (units, columns) = (
        Units::new(model, columns),
        usize::from(model.origin.numbered_from_one)..columns,
    );
    let point = |point| {
        Vec::from_iter(
            columns
                .clone()
                .map(|column| units.of(column, value(point, column))),
        )
    };
    let points = Vec::from_iter((0..labels.len()).map(point));
    let names = Vec::from_iter(columns.clone().map(feature_namer(model)));
    let cell = |feature: usize, point: usize| {
        general(
            points[point][feature],
            digits(points.iter().map(|point| point[feature])),
        )
    };
    if names.len() <= TABULATED && labels.len() <= LISTED {
        let row = |(point, label): (usize, &String)| {
            [
                vec![label.clone()],
                (0..names.len())
                    .map(|feature| cell(feature, point))
                    .collect(),
            ]
            .concat()
        };
        report.table(
            &[&[key.to_owned()], &names[..]].concat(),
            labels.iter().enumerate().map(row).collect(),
        );
    } else if labels.len() <= LISTED / 2 {
        by_feature(&names, labels, cell, report);
    } else {
        report.paragraph(format_args!("--json lists the {key}"));
    }
    report.data("feature_names", names);
    report.data(key, points);
}

/// Enough digits to tell `values` apart, whatever their offset.
fn digits(values: impl Iterator<Item = f64> + Clone) -> usize {
    let (low, high) = (
        values.clone().fold(f64::MAX, f64::min),
        values.fold(f64::MIN, f64::max),
    );
    match (low.abs().max(high.abs()) / (high - low)).log10() {
        offset if offset < 14.0 => (offset as usize + 4).max(6),
        _ => 15,
    }
}
