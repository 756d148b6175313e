//! The clusters, the dendrogram and the reachability plot.

use std::collections::BTreeSet;

use wideberth::{
    Model, Predictor, Task, Value,
    cluster::{HierarchicalModel, OpticsModel},
    estimator::Samples,
    vectors::MatrixView,
};

use super::{projection::project, summary};
use crate::{
    data::Dataset,
    failure::Result,
    plot::{
        chart::{Chart, Colour, GREY, INK, Mark, Scale, colour},
        drawn_rows,
    },
};

/// The most leaves of a dendrogram, and the most that are named.
const LEAVES: (usize, usize) = (120, 32);
/// The most bars of a reachability plot.
const BARS: usize = 600;

pub fn plot(model: &Model, data: Option<&Dataset>) -> Result<Option<String>> {
    if model.task() != Task::Clustering {
        return Ok(None);
    }
    let centres = summary::centres(model);
    let chart = match (&model.predictor, data, &centres) {
        (Predictor::Hierarchical(tree), ..) => dendrogram(tree),
        (Predictor::Optics(optics), ..) => reachability(optics),
        (_, Some(data), _) => {
            let rows = data.x.select(&drawn_rows(data.x.len()));
            let labels = model.predict(&rows)?.into_iter().map(|label| match label {
                Value::Cluster(cluster) => cluster,
                _ => None,
            });
            scatter(
                "Clusters",
                model,
                model.prepare(&rows)?.matrix()?,
                labels.collect(),
                centres.as_ref(),
            )
        }
        (Predictor::Dbscan(dbscan), ..) => {
            let drawn = drawn_rows(dbscan.core_rows().len());
            let labels = drawn
                .iter()
                .map(|&core| dbscan.labels()[dbscan.core_rows()[core]]);
            scatter(
                "Core points",
                model,
                &dbscan.cores().points().select(&drawn),
                labels.collect(),
                None,
            )
        }
        (.., Some(centres)) => scatter(
            "Centres",
            model,
            centres,
            (0..centres.len()).map(Some).collect(),
            None,
        ),
        _ => return Ok(None),
    };
    chart.to_svg().map(Some)
}

fn paint(label: Option<usize>) -> Colour {
    label.map_or(GREY, colour)
}

/// An entry for noise and for each cluster, unless they are too many to tell by colour.
fn legend(labels: &[Option<usize>]) -> Vec<(String, Colour)> {
    let labels = BTreeSet::from_iter(labels);
    let is_distinct = labels.iter().all(|label| {
        label.is_none_or(|cluster| (0..cluster).all(|other| colour(other) != colour(cluster)))
    });
    let entry = |&label: &Option<usize>| {
        (
            label.map_or("noise".into(), |cluster| cluster.to_string()),
            paint(label),
        )
    };
    labels
        .into_iter()
        .filter(|label| is_distinct || label.is_none())
        .map(entry)
        .collect()
}

/// The rows as dots, under the numbers of any `centres`.
fn scatter(
    title: &str,
    model: &Model,
    x: &MatrixView<'_>,
    labels: Vec<Option<usize>>,
    centres: Option<&MatrixView<'_>>,
) -> Chart {
    let ([across, up], points) = project(model, x, centres);
    let mark = |(at, &point): (usize, &(f64, f64))| match labels.get(at) {
        Some(&label) => Mark::Dot(point, paint(label)),
        None => Mark::Badge(point, (at - labels.len()).to_string()),
    };
    let finite = points
        .iter()
        .enumerate()
        .filter(|(_, (x, y))| x.is_finite() && y.is_finite());
    let (x, y) = (
        Scale::around(&across, points.iter().map(|point| point.0)),
        Scale::around(&up, points.iter().map(|point| point.1)),
    );
    Chart {
        legend: legend(&labels),
        ..Chart::new(title, x, y, finite.map(mark).collect())
    }
}

/// The last merges. A branch within one cluster has its colour.
fn dendrogram(tree: &HierarchicalModel) -> Chart {
    let (merges, rows) = (tree.dendrogram().merges(), tree.labels().len());
    let first = rows.saturating_sub(LEAVES.0);
    let mut clusters = Vec::from_iter(tree.labels().iter().copied().map(Some));
    for merge in merges {
        clusters
            .push(clusters[merge.left].filter(|_| clusters[merge.left] == clusters[merge.right]));
    }

    let (mut places, mut names, mut waiting) = (
        vec![(0.0, 0.0); clusters.len()],
        Vec::new(),
        vec![clusters.len() - 1],
    );
    while let Some(node) = waiting.pop() {
        match node.checked_sub(rows).map(|step| (step, merges[step])) {
            Some((step, merge)) if step >= first => waiting.extend([merge.right, merge.left]),
            _ => {
                places[node].0 = names.len() as f64 + 0.5;
                names.push(node.to_string());
            }
        }
    }
    let mut marks = Vec::new();
    for (merge, node) in merges.iter().zip(rows..).skip(first) {
        let (left, right) = (places[merge.left], places[merge.right]);
        places[node] = (left.0.midpoint(right.0), merge.height);
        marks.push(Mark::Line(
            vec![left, (left.0, merge.height), (right.0, merge.height), right],
            paint(clusters[node]),
        ));
    }
    let kept = rows - tree.clusters();
    if let Some(above) = merges.get(kept) {
        let cut = merges[..kept]
            .last()
            .map_or(0.0, |below| below.height)
            .midpoint(above.height);
        marks.push(Mark::Line(vec![(0.0, cut), (names.len() as f64, cut)], INK));
    }
    if rows > LEAVES.1 {
        names.fill(String::new());
    }
    let x = Scale::named(
        &if first > 0 {
            format!("the top {} branches of {rows} rows", names.len())
        } else {
            "rows".into()
        },
        names,
    );
    let y = Scale::counting(
        "height",
        merges.iter().map(|merge| merge.height).fold(0.0, f64::max),
    );
    Chart {
        legend: legend(&clusters[..rows]),
        ..Chart::new(
            format!("Dendrogram ({} linkage)", tree.linkage()),
            x,
            y,
            marks,
        )
    }
}

/// A bar for each row, or for the highest of several. Rows that nothing reaches fill the height.
fn reachability(optics: &OpticsModel) -> Chart {
    let (ordering, distances) = (
        optics.reachability().ordering(),
        optics.reachability().distances(),
    );
    let y = Scale::counting(
        "reachability",
        distances
            .iter()
            .copied()
            .filter(|distance| distance.is_finite())
            .fold(0.0, f64::max),
    );
    let step = ordering.len().div_ceil(BARS).max(1);
    let bar = |(at, rows): (usize, &[usize])| {
        let height = rows
            .iter()
            .map(|&row| distances[row])
            .fold(0.0, f64::max)
            .min(y.range.end);
        let left = (at * step) as f64;
        Mark::Block(
            [(left, 0.0), (left + rows.len() as f64, height)],
            paint(optics.labels()[rows[rows.len() / 2]]),
        )
    };
    let marks = ordering.chunks(step).enumerate().map(bar).collect();
    let x = Scale::counting("position in the ordering", ordering.len() as f64);
    Chart {
        legend: legend(optics.labels()),
        ..Chart::new("Reachability", x, y, marks)
    }
}
