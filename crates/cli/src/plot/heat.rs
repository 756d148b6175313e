//! Heat maps: the confusion matrix, and the scores of a grid.

use wideberth::metrics::ConfusionMatrix;

use super::chart::{Chart, INK, Mark, Point, Scale, colour, tint};
use crate::{algorithm::Axis, failure::Result, printf::general, scores::Predicted};

/// The most classes that are drawn.
const MAX_CLASSES: usize = 40;
/// The most cells along a side that have room for their numbers.
const MAX_NUMBERED: usize = 12;

/// The cell in `column` and `row`, at a `strength` from 0 to 1.
fn cell(
    column: usize,
    row: usize,
    strength: f64,
    text: Option<String>,
) -> impl Iterator<Item = Mark> {
    let at = |share: f64| (column as f64 + share, row as f64 + share);
    let block = Mark::Block([at(0.0), at(1.0)], tint(colour(0), 0.04 + 0.96 * strength));
    let ink = if strength > 0.65 { tint(INK, 0.0) } else { INK };
    std::iter::once(block).chain(text.map(|text| Mark::Text(at(0.5), text, ink)))
}

/// Each cell is shaded by its share of its true class.
pub fn confusion(source: &str, predicted: &Predicted) -> Result<String> {
    let matrix = predicted.by_class(ConfusionMatrix::new)?;
    let rows = Vec::from_iter(matrix.rows());
    let totals = Vec::from_iter(rows.iter().map(|row| row.iter().sum::<f64>()));
    let mut shown = Vec::from_iter(0..rows.len());
    shown.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
    shown.truncate(MAX_CLASSES);
    shown.sort_unstable();

    let mut marks = Vec::new();
    for (height, &actual) in shown.iter().rev().enumerate() {
        for (column, &given) in shown.iter().enumerate() {
            let count = rows[actual][given];
            let share = if count > 0.0 {
                count / totals[actual]
            } else {
                0.0
            };
            let text = (shown.len() <= MAX_NUMBERED).then(|| general(count, 6));
            marks.extend(cell(column, height, share.sqrt(), text));
        }
    }
    let names = || {
        shown
            .iter()
            .map(|&class| matrix.labels()[class].to_string())
    };
    let x = Scale::named("predicted", names().collect());
    let y = Scale::named("actual", names().rev().collect());
    let part = (shown.len() < rows.len()).then(|| format!(", {MAX_CLASSES} commonest classes"));
    let title = format!("Confusion matrix ({source}{})", part.unwrap_or_default());
    Chart::new(title, x, y, marks).to_svg()
}

/// The score of each candidate, the last axis varying fastest: a curve along one varying axis, and
/// otherwise a heat map of the first two, with the best score over any others.
pub fn grid(
    axes: &[Axis],
    scores: &[Option<f64>],
    name: &str,
    greater_is_better: bool,
) -> Result<String> {
    let mut varying = axes.iter().filter(|axis| axis.values.len() > 1);
    let scale = |axis: Option<&Axis>| match axis {
        Some(axis) => (
            Scale::named(&axis.flag, axis.values.clone()),
            axis.values.len(),
        ),
        None => (Scale::named("", Vec::new()), 1),
    };
    let ((first, rows), (second, columns)) = (scale(varying.next()), scale(varying.next()));
    if columns == 1 {
        let point = |(at, score): (usize, &Option<f64>)| Some((at as f64 + 0.5, (*score)?));
        let points: Vec<Point> = scores.iter().enumerate().filter_map(point).collect();
        let y = Scale::around(name, points.iter().map(|point| point.1));
        let mut marks = Vec::from_iter(points.iter().map(|&point| Mark::Dot(point, colour(0))));
        marks.push(Mark::Line(points, colour(0)));
        return Chart::new(format!("Search: {name}"), first, y, marks).to_svg();
    }

    let sign = if greater_is_better { 1.0 } else { -1.0 };
    let best = |scores: &[Option<f64>]| {
        scores
            .iter()
            .flatten()
            .map(|score| sign * score)
            .reduce(f64::max)
    };
    let gains = Vec::from_iter(scores.chunks(scores.len() / (rows * columns)).map(best));
    let mut marks = Vec::new();
    for (position, gain) in gains.iter().enumerate() {
        // Shading by rank keeps one hopeless corner from washing out the differences that matter.
        let beaten = gains.iter().filter(|other| *other <= gain).count();
        let strength = gain.map_or(0.0, |_| (beaten as f64 / gains.len() as f64).powi(2));
        let text = gain.map_or("failed".into(), |gain| general(sign * gain, 4));
        let text = (rows.max(columns) <= MAX_NUMBERED).then_some(text);
        marks.extend(cell(position % columns, position / columns, strength, text));
    }
    Chart::new(
        format!("Search: {name} (darker is better)"),
        second,
        first,
        marks,
    )
    .to_svg()
}
