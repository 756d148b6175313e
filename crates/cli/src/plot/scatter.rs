//! Rows as dots: predicted against actual, and on the regions of a model of two features.

use wideberth::{
    Features, Model, Task, Value,
    estimator::Samples,
    vectors::{Csr, Matrix},
};

use super::chart::{Chart, GREY, Mark, Point, Scale, colour, tint};
use crate::{data::Dataset, describe::feature_namer, failure::Result, scores::Predicted};

const MAX_DOTS: usize = 4000;
/// The number of cells along each side of the plane.
const CELLS: usize = 200;

/// Evenly spaced rows, no more than can be drawn.
pub fn drawn_rows(rows: usize) -> Vec<usize> {
    (0..rows).step_by(rows.div_ceil(MAX_DOTS).max(1)).collect()
}

pub fn against_actual(source: &str, predicted: &Predicted) -> Result<String> {
    let points: Vec<Point> = predicted.by_number(|truth, values, _| {
        Ok(drawn_rows(truth.len())
            .into_iter()
            .map(|row| (truth[row], values[row]))
            .collect())
    })?;
    let scale = |title| Scale::around(title, points.iter().flat_map(|&(x, y)| [x, y]));
    let (x, y) = (scale("actual"), scale("predicted"));
    let mut marks = Vec::from_iter(points.iter().map(|&point| Mark::Dot(point, colour(0))));
    marks.push(Mark::Line(
        [x.range.start, x.range.end].map(|end| (end, end)).into(),
        GREY,
    ));
    Chart::new(format!("Predicted against actual ({source})"), x, y, marks).to_svg()
}

/// Whether the data has two numeric features and no others.
pub fn is_planar(data: &Dataset) -> bool {
    data.x.matrix().is_ok_and(|x| x.features() == 2)
}

/// The plane coloured by the model's predictions, under the rows coloured by their targets.
pub fn regions(model: &Model, data: &Dataset) -> Result<String> {
    let rows = drawn_rows(data.x.len());
    let (matrix, name) = (data.x.matrix()?, feature_namer(model));
    let columns = [matrix.columns() - 2, matrix.columns() - 1];
    let [x, y] = columns.map(|column| {
        Scale::around(
            &name(column),
            rows.iter().map(|&row| matrix.get(row, column)),
        )
    });
    let along = |scale: &Scale, cells: f64| {
        scale.range.start + (scale.range.end - scale.range.start) * cells / CELLS as f64
    };
    let at = |column: f64, row: f64| (along(&x, column), along(&y, row));
    let centre = |cell: usize| {
        let (x, y) = at((cell % CELLS) as f64 + 0.5, (cell / CELLS) as f64 + 0.5);
        [(columns[0], x), (columns[1], y)]
    };
    let plane = Matrix::from(Csr::from_entries(
        matrix.columns(),
        (0..CELLS * CELLS).map(centre),
    )?);

    let mut series = model.outcomes();
    let mut colour_of = |value: &Value| {
        colour(
            series
                .iter()
                .position(|known| known == value)
                .unwrap_or_else(|| {
                    series.push(value.clone());
                    series.len() - 1
                }),
        )
    };
    let mut marks = Vec::new();
    for (row, cells) in model.predict(&plane)?.chunks(CELLS).enumerate() {
        let (mut column, row) = (0.0, row as f64);
        for run in cells.chunk_by(Value::eq) {
            let corners = [at(column, row), at(column + run.len() as f64, row + 1.0)];
            marks.push(Mark::Block(corners, tint(colour_of(&run[0]), 0.22)));
            column += run.len() as f64;
        }
    }
    let sample: Features<'_> = data.x.select(&rows);
    for (&row, predicted) in rows.iter().zip(model.predict(&sample)?) {
        let target = data.targets[row]
            .as_ref()
            .filter(|_| data.task != Task::Clustering);
        let [x, y] = columns.map(|column| matrix.get(row, column));
        if x.is_finite() && y.is_finite() {
            marks.push(Mark::Dot((x, y), colour_of(target.unwrap_or(&predicted))));
        }
    }
    let entry = |(position, value): (usize, &Value)| match value {
        Value::Inlier(true) => ("inlier".into(), colour(position)),
        Value::Inlier(false) => ("outlier".into(), colour(position)),
        other => (other.to_string(), colour(position)),
    };
    let chart = Chart {
        legend: series.iter().enumerate().map(entry).collect(),
        ..Chart::new("Decision regions", x, y, marks)
    };
    chart.to_svg()
}
