//! Judging a novelty detector without known outliers, against artificial ones.

use std::collections::HashMap;

use rand::RngExt;
use wideberth::{
    Features, Model, Value,
    estimator::{Result, Samples, generator, score::weighted_mean},
    vectors::{Csr, Row, Rows, with_rows},
};

use crate::algorithm::Criterion;

/// The mean of two shares: held-out rows that are accepted, and uniform noise that is rejected.
pub const CRITERION: Criterion = Criterion {
    name: "separation",
    greater_is_better: true,
    is_held_out: true,
    measure: separation,
};

/// How far the noise reaches past each end of a column, as a share of its range.
const OVERHANG: f64 = 0.1;

fn separation(model: &Model, x: &Features<'static>, weights: Option<&[f64]>) -> Result<f64> {
    let accepted = |predictions: Vec<Value>, weights| {
        let is_accepted = |row: usize| f64::from(predictions[row] == Value::Inlier(true));
        weighted_mean(x.len(), weights, is_accepted)
    };
    let noise = with_rows!(x.matrix()?, x => noise_like(x))?;
    let rejected = 1.0 - accepted(model.predict(&noise)?, None);
    Ok(accepted(model.predict(x)?, weights).midpoint(rejected))
}

/// `x` with each stored value drawn anew from the range of its column, so sparse stays sparse.
fn noise_like(x: &impl Rows) -> Result<Csr<'static, f64>> {
    let mut ranges = HashMap::new();
    for (column, value) in x.rows().flat_map(Row::entries) {
        let (low, high, count) = ranges.entry(column).or_insert((value, value, 0));
        (*low, *high, *count) = (value.min(*low), value.max(*high), *count + 1);
    }
    let mut generator = generator(0);
    let mut draw = |(column, _)| {
        let (mut low, mut high, count) = ranges[&column];
        if count < x.len() {
            (low, high) = (low.min(0.0), high.max(0.0));
        }
        let share = generator.random_range(-OVERHANG..1.0 + OVERHANG);
        (column, low + share * (high - low))
    };
    let rows = x
        .rows()
        .map(|row| Vec::from_iter(row.entries().map(&mut draw)));
    Ok(Csr::from_entries(x.columns(), rows)?)
}
