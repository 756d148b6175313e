//! The scores of several algorithms, each with its spread over the folds.

use wideberth::pipeline::FoldScores;

use super::chart::{Chart, GREY, Mark, Scale, colour};
use crate::failure::Result;

/// A row for each of `ranked`, the first at the top.
pub fn ranking(score: &str, ranked: &[(&str, &FoldScores)]) -> Result<String> {
    let (mut marks, mut ends) = (Vec::new(), Vec::new());
    for (row, (_, scores)) in ranked.iter().rev().enumerate() {
        let (mean, y) = (scores.mean(), row as f64 + 0.5);
        let span = [mean - scores.deviation(), mean + scores.deviation()];
        marks.push(Mark::Line(span.map(|x| (x, y)).into(), GREY));
        marks.push(Mark::Dot((mean, y), colour(0)));
        ends.extend(span);
    }
    let names = ranked.iter().rev().map(|&(name, _)| name.into()).collect();
    let title = "Mean and standard deviation over the folds";
    Chart::new(
        title,
        Scale::around(score, ends),
        Scale::named("", names),
        marks,
    )
    .to_svg()
}
