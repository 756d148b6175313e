//! Reading clusters from a reachability plot.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use wideberth_estimator::{Error, Result, parameter};

use crate::walk::Walk;

/// How clusters are read from the reachability.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Extraction {
    /// The innermost valleys between steep slopes, whatever their depth.
    Xi {
        /// The relative change from one point to the next that counts as steep.
        xi: f64,
        /// The fewest points in a cluster; `min_samples` if `None`.
        min_cluster_size: Option<usize>,
    },
    /// The valleys below this level. Their core points are those of DBSCAN.
    Eps(f64),
}

impl Default for Extraction {
    fn default() -> Self {
        Self::Xi {
            xi: Self::XI,
            min_cluster_size: None,
        }
    }
}

impl Extraction {
    /// The default steepness.
    pub const XI: f64 = 0.05;

    pub(super) fn validate(self, max_eps: f64) -> Result<()> {
        match self {
            Self::Xi {
                xi,
                min_cluster_size,
            } => {
                parameter::require("xi", xi, xi > 0.0 && xi < 1.0, "between 0 and 1")?;
                let size = min_cluster_size.unwrap_or(2);
                parameter::require("min_cluster_size", size, size > 1, "at least 2")
            }
            Self::Eps(eps) => {
                parameter::positive("eps", eps)?;
                parameter::require(
                    "eps",
                    eps,
                    eps <= max_eps,
                    &format!("at most max_eps, {max_eps}"),
                )
            }
        }
    }
}

/// The order in which OPTICS visits the rows, and how it reaches each.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct Reachability(Parts);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Parts {
    min_samples: usize,
    max_eps: Option<f64>,
    ordering: Vec<usize>,
    #[serde(with = "null_for_infinity")]
    distances: Vec<f64>,
    #[serde(with = "null_for_infinity")]
    core_distances: Vec<f64>,
    predecessors: Vec<Option<usize>>,
}

mod null_for_infinity {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(values: &[f64], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(
            values
                .iter()
                .map(|value| value.is_finite().then_some(value)),
        )
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<f64>, D::Error> {
        let values = Vec::<Option<f64>>::deserialize(deserializer)?;
        Ok(values
            .into_iter()
            .map(|value| value.unwrap_or(f64::INFINITY))
            .collect())
    }
}

impl TryFrom<Parts> for Reachability {
    type Error = Error;

    fn try_from(parts: Parts) -> Result<Self> {
        let Parts {
            ordering,
            distances,
            core_distances,
            predecessors,
            ..
        } = &parts;
        let (rows, mut sorted) = (ordering.len(), ordering.clone());
        sorted.sort_unstable();
        Error::check_saved(
            sorted.into_iter().eq(0..rows),
            "each row once in its ordering",
        )?;
        let complete = [distances.len(), core_distances.len(), predecessors.len()] == [rows; 3]
            && distances
                .iter()
                .chain(core_distances)
                .all(|&distance| distance >= 0.0)
            && predecessors.iter().flatten().all(|&row| row < rows);
        Error::check_saved(
            complete,
            "a reachability, a core distance and a predecessor for each row",
        )?;
        Ok(Self(parts))
    }
}

impl Reachability {
    pub(super) fn new(walk: Walk, min_samples: usize, max_eps: f64) -> Self {
        let Walk {
            order,
            reachability,
            predecessors,
            core_distances,
        } = walk;
        let max_eps = max_eps.is_finite().then_some(max_eps);
        Self(Parts {
            min_samples,
            max_eps,
            ordering: order,
            distances: reachability,
            core_distances,
            predecessors,
        })
    }

    /// The rows in the order of their visits.
    pub fn ordering(&self) -> &[usize] {
        &self.0.ordering
    }

    /// The reachability of each row; infinite where no earlier point reaches it.
    pub fn distances(&self) -> &[f64] {
        &self.0.distances
    }

    /// The distance at which each row becomes a core point; infinite beyond `max_eps`.
    pub fn core_distances(&self) -> &[f64] {
        &self.0.core_distances
    }

    /// The row from which each row was reached.
    pub fn predecessors(&self) -> &[Option<usize>] {
        &self.0.predecessors
    }

    /// The label of each row, and the radius of each cluster.
    pub(super) fn extract(&self, extraction: Extraction) -> Result<(Vec<Option<usize>>, Vec<f64>)> {
        extraction.validate(self.0.max_eps.unwrap_or(f64::INFINITY))?;
        let Parts {
            ordering,
            distances,
            core_distances,
            ..
        } = &self.0;
        let (mut labels, mut radii) = (vec![None; ordering.len()], Vec::new());
        match extraction {
            Extraction::Eps(eps) => {
                for &row in ordering {
                    let (reached, is_core) = (distances[row] <= eps, core_distances[row] <= eps);
                    if !reached && is_core {
                        radii.push(eps);
                    }
                    labels[row] = radii.len().checked_sub(1).filter(|_| reached || is_core);
                }
            }
            Extraction::Xi {
                xi,
                min_cluster_size,
            } => {
                let mut labelled = 0;
                for valley in self.valleys(xi, min_cluster_size.unwrap_or(self.0.min_samples)) {
                    if valley.start >= labelled {
                        labelled = valley.end;
                        let rows = &ordering[valley];
                        rows.iter().for_each(|&row| labels[row] = Some(radii.len()));
                        let inner = rows[1..].iter().map(|&row| distances[row]);
                        radii.push(
                            inner
                                .filter(|distance| distance.is_finite())
                                .fold(0.0, f64::max),
                        );
                    }
                }
            }
        }
        Ok((labels, radii))
    }

    /// The hierarchy of ξ-clusters, as ranges of the ordering, each after those within it.
    ///
    /// A cluster runs from a steep descent to a steep ascent, and all between is lower than both
    /// rims by the factor 1 − ξ. It sheds last points that were reached from outside it (Schubert
    /// and Gertz 2018).
    pub fn valleys(&self, xi: f64, min_size: usize) -> Vec<Range<usize>> {
        let plot = Plot::new(self, 1.0 - xi);
        let (mut valleys, mut descents) = (Vec::new(), Vec::<Descent>::new());
        let (mut at, mut highest) = (0, 0.0_f64);
        while at < self.ordering().len() {
            highest = highest.max(plot.heights[at]);
            let Some(slope) = [Slope::Down, Slope::Up]
                .into_iter()
                .find(|&slope| plot.is_steep(at, slope))
            else {
                at += 1;
                continue;
            };
            descents.retain(|descent| {
                highest.is_finite() && highest <= plot.heights[descent.span.start] * plot.ratio
            });
            descents
                .iter_mut()
                .for_each(|descent| descent.highest_since = descent.highest_since.max(highest));
            let span = plot.steep_area(at, slope, self.0.min_samples);
            (at, highest) = (span.end, plot.heights[span.end]);
            match slope {
                Slope::Down => descents.push(Descent {
                    span,
                    highest_since: 0.0,
                }),
                Slope::Up => {
                    let found = descents
                        .iter()
                        .rev()
                        .filter_map(|descent| plot.valley(descent, &span));
                    valleys.extend(found.filter(|valley| valley.len() >= min_size));
                }
            }
        }
        valleys
    }
}

#[derive(Clone, Copy)]
enum Slope {
    Down,
    Up,
}

/// A steep descent that may yet open a valley.
struct Descent {
    span: Range<usize>,
    highest_since: f64,
}

/// The reachabilities in order, closed by an infinite one.
struct Plot {
    heights: Vec<f64>,
    /// For each position, that of its predecessor.
    sources: Vec<Option<usize>>,
    ratio: f64,
}

impl Plot {
    fn new(reachability: &Reachability, ratio: f64) -> Self {
        let Parts {
            ordering,
            distances,
            predecessors,
            ..
        } = &reachability.0;
        let mut positions = vec![0; ordering.len()];
        ordering
            .iter()
            .enumerate()
            .for_each(|(position, &row)| positions[row] = position);
        Self {
            heights: ordering
                .iter()
                .map(|&row| distances[row])
                .chain([f64::INFINITY])
                .collect(),
            sources: ordering
                .iter()
                .map(|&row| Some(positions[predecessors[row]?]))
                .collect(),
            ratio,
        }
    }

    /// The height that should be the lower over the other. Between two zeros or two infinities it
    /// is NaN, which is neither steep nor a reversal.
    fn step(&self, at: usize, slope: Slope) -> f64 {
        match slope {
            Slope::Down => self.heights[at + 1] / self.heights[at],
            Slope::Up => self.heights[at] / self.heights[at + 1],
        }
    }

    fn is_steep(&self, at: usize, slope: Slope) -> bool {
        self.step(at, slope) <= self.ratio
    }

    /// From `start` to the last steep point before a reversal or more than `pause` gentle points.
    fn steep_area(&self, start: usize, slope: Slope, pause: usize) -> Range<usize> {
        let mut end = start + 1;
        for at in start + 1..self.sources.len() {
            if self.is_steep(at, slope) {
                end = at + 1;
            } else if self.step(at, slope) > 1.0 || at - end >= pause {
                break;
            }
        }
        start..end
    }

    fn valley(&self, descent: &Descent, ascent: &Range<usize>) -> Option<Range<usize>> {
        let heights = &self.heights;
        let (mut first, mut last) = (descent.span.start, ascent.end - 1);
        let (left_rim, right_rim) = (heights[first], heights[ascent.end]);
        if right_rim * self.ratio < descent.highest_since {
            return None;
        }
        // The valley is cut at the height of its lower rim.
        if left_rim * self.ratio >= right_rim {
            first = (first..descent.span.end - 1)
                .find(|&at| heights[at + 1] <= right_rim)
                .unwrap_or(descent.span.end - 1);
        } else if right_rim * self.ratio >= left_rim {
            last = (ascent.start + 1..=last)
                .rfind(|&at| heights[at - 1] <= left_rim)
                .unwrap_or(ascent.start);
        }
        let belongs = |&at: &usize| {
            heights[at] < heights[first] || self.sources[at].is_some_and(|source| source >= first)
        };
        Some(first..(ascent.start..=last).rfind(belongs)? + 1)
    }
}
