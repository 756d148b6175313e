//! Bars: how often each value occurs.

use std::{cmp::Reverse, collections::BTreeMap};

use wideberth::{Value, io::Class};

use super::chart::{Chart, Mark, Scale, colour};
use crate::failure::Result;

const BINS: usize = 40;
const MAX_BARS: usize = 40;

/// A histogram of numbers, or a bar for each of the commonest labels.
pub fn distribution(title: &str, values: &[Value]) -> Result<String> {
    if let [Value::Number(_), ..] = values {
        let numbers = Vec::from_iter(values.iter().filter_map(Value::number));
        return histogram(title, "prediction", &numbers);
    }
    let mut counts = BTreeMap::new();
    (values.iter().flat_map(Value::tokens))
        .for_each(|value| *counts.entry(Class::from(value.to_string())).or_default() += 1);
    let mut counts: Vec<(Class, usize)> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    let (names, counts): (_, Vec<_>) = (counts
        .into_iter()
        .take(MAX_BARS)
        .map(|(class, count)| (class.into(), count)))
    .unzip();
    bars(title, Scale::named("prediction", names), &counts)
}

pub fn histogram(title: &str, name: &str, values: &[f64]) -> Result<String> {
    let scale = Scale::around(name, values.iter().copied());
    let (start, width) = (scale.range.start, scale.range.end - scale.range.start);
    let mut counts = [0; BINS];
    for value in values {
        counts[(((value - start) / width * BINS as f64) as usize).min(BINS - 1)] += 1;
    }
    bars(title, scale, &counts)
}

/// Bars of equal width that fill the scale `x`.
fn bars(title: &str, x: Scale, counts: &[usize]) -> Result<String> {
    let width = (x.range.end - x.range.start) / counts.len() as f64;
    let bar = |(position, &count): (usize, &usize)| {
        let [left, right] = [0.06, 0.94].map(|at| x.range.start + (position as f64 + at) * width);
        Mark::Block([(left, 0.0), (right, count as f64)], colour(0))
    };
    let marks = counts.iter().enumerate().map(bar).collect();
    let y = Scale::counting(
        "count",
        counts.iter().max().map_or(0.0, |&most| most as f64),
    );
    Chart::new(title, x, y, marks).to_svg()
}
