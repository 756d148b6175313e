//! The plane in which rows are drawn: their own two features, or else their principal components.

use std::collections::BTreeMap;

use wideberth::{
    Model,
    estimator::Samples,
    vectors::{MatrixView, Row, Rows, products::add_scaled, slices::dot, with_rows},
};

use crate::{describe::feature_namer, plot::chart::Point, points::Units};

/// The steps of the power method, which need only find a telling direction.
const STEPS: usize = 25;

/// The names of the axes, and a point for each row of `x` and then of `more`.
pub fn project(
    model: &Model,
    x: &MatrixView<'_>,
    more: Option<&MatrixView<'_>>,
) -> ([String; 2], Vec<Point>) {
    let all = || {
        [x].into_iter()
            .chain(more)
            .flat_map(|x| (0..x.len()).map(move |row| (x, row)))
    };
    let (first, name) = (
        usize::from(model.origin.numbered_from_one),
        feature_namer(model),
    );
    if x.columns() <= first + 2 {
        let units = Units::new(model, x.columns());
        let value =
            |(x, row): (&MatrixView<'_>, usize), column| units.of(column, x.get(row, column));
        return match x.columns() == first + 2 {
            true => (
                [name(first), name(first + 1)],
                all()
                    .map(|row| (value(row, first), value(row, first + 1)))
                    .collect(),
            ),
            false => (
                [name(first), "row".into()],
                all().map(|row| (value(row, first), row.1 as f64)).collect(),
            ),
        };
    }

    // Only the columns in use get a place, so that very wide rows stay small.
    let (mut places, unit) = (BTreeMap::new(), x.magnitude().max(f64::MIN_POSITIVE));
    let mut place = |(column, value): (usize, f64)| {
        let next = places.len();
        (*places.entry(column).or_insert(next), value / unit)
    };
    let rows: Vec<Vec<_>> = all()
        .map(|(x, row)| with_rows!(x, x => x.row(row).entries().map(&mut place).collect()))
        .collect();
    let cloud = Cloud {
        rows,
        drawn: x.len(),
        columns: places.len(),
    };
    let across = cloud.principal(None);
    let [across, up] =
        [&across, &cloud.principal(Some(&across))].map(|direction| cloud.scores(direction));
    let points = across
        .into_iter()
        .zip(up)
        .map(|(x, y)| (x * unit, y * unit));
    (
        ["first", "second"].map(|rank| format!("{rank} principal component")),
        points.collect(),
    )
}

/// Sparse rows, of which the first `drawn` decide the directions.
struct Cloud {
    rows: Vec<Vec<(usize, f64)>>,
    drawn: usize,
    columns: usize,
}

impl Cloud {
    /// How far along `direction` each row lies from the mean.
    fn scores(&self, direction: &[f64]) -> Vec<f64> {
        let score = |row: &Vec<(usize, f64)>| {
            row.iter()
                .map(|&(column, value)| value * direction[column])
                .sum::<f64>()
        };
        let mut scores = Vec::from_iter(self.rows.iter().map(score));
        // The second pass removes what a large offset left of the mean.
        for _ in 0..2 {
            let mean = scores[..self.drawn].iter().sum::<f64>() / self.drawn as f64;
            scores.iter_mut().for_each(|score| *score -= mean);
        }
        scores
    }

    /// The direction of greatest variance at right angles to `other`.
    fn principal(&self, other: Option<&[f64]>) -> Vec<f64> {
        let mut direction = Vec::from_iter((1..=self.columns).map(|column| (column as f64).sin()));
        for _ in 0..STEPS {
            let scores = self.scores(&direction);
            direction.fill(0.0);
            for (row, score) in self.rows[..self.drawn].iter().zip(scores) {
                row.iter()
                    .for_each(|&(column, value)| direction[column] += score * value);
            }
            if let Some(other) = other {
                let overlap = dot(&direction, other);
                add_scaled(&mut direction, -overlap, other);
            }
            let length = dot(&direction, &direction).sqrt().max(f64::MIN_POSITIVE);
            direction.iter_mut().for_each(|value| *value /= length);
        }
        direction
    }
}
