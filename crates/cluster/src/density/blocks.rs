//! DBSCAN's core points and their connections, where no tree helps.
//!
//! Each pair is looked at once, and counts for both its points. It is not even measured once both
//! are core points of the same set. Equal rows count as one.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use wideberth_estimator::{Context, Result};
use wideberth_neighbors::{Neighbor, Pairs, Sink};

use super::dbscan::{Density, Roles};
use crate::sets::Sets;

/// The most neighbours that a point remembers until it is known which are core points.
const REMEMBERED: usize = 31;

pub(super) fn roles(pairs: &dyn Pairs, density: &Density<'_>, context: &Context) -> Result<Roles> {
    let rows = 0..pairs.points();
    let originals = pairs.originals().unwrap_or_else(|| rows.clone().collect());
    let mut weights = vec![0.0; rows.len()];
    for (row, &original) in originals.iter().enumerate() {
        weights[original] += density.weight(row);
    }
    let graph = Graph {
        density,
        weights: &weights,
        around: weights.iter().map(|own| own.to_bits().into()).collect(),
        is_alone: weights.iter().map(|&own| (own > 0.0).into()).collect(),
        sets: Sets::new(rows.len()),
    };

    let points = Vec::from_iter(rows.clone().filter(|&row| weights[row] > 0.0));
    let undecided = graph.meet(pairs, &points, &points, context)?;
    let mut forgetful = Vec::new();
    for (&row, others) in points.iter().zip(undecided) {
        if others.len() > REMEMBERED && graph.is_core(row) {
            forgetful.push(row);
        }
        others
            .into_iter()
            .for_each(|other| _ = graph.link(row, other));
    }
    let cores = Vec::from_iter(points.into_iter().filter(|&row| graph.is_core(row)));
    graph.meet(pairs, &forgetful, &cores, context)?;

    let set = |row: usize| {
        let is_core = density.weight(row) > 0.0 && graph.is_core(originals[row]);
        NonZeroUsize::new(graph.sets.find(originals[row]) + 1).filter(|_| is_core)
    };
    let sets = Vec::from_iter(rows.clone().map(set));
    let is_alone =
        |row: usize| density.weight(row) > 0.0 && graph.is_alone[originals[row]].load(Relaxed);
    let fringe = Vec::from_iter(rows.filter(|&row| sets[row].is_none() && !is_alone(row)));
    Ok(Roles { sets, fringe })
}

/// What the pairs so far have shown.
struct Graph<'a> {
    density: &'a Density<'a>,
    weights: &'a [f64],
    /// The bits of the weight around each point, counted until it is enough.
    around: Vec<AtomicU64>,
    is_alone: Vec<AtomicBool>,
    sets: Sets,
}

impl Graph<'_> {
    /// Pairs each of `queries` with the earlier `points`, both ascending. It returns the first of
    /// each one's neighbours that could not yet be linked to it.
    fn meet(
        &self,
        pairs: &dyn Pairs,
        queries: &[usize],
        points: &[usize],
        context: &Context,
    ) -> Result<Vec<Vec<usize>>> {
        let mut undecided = Vec::new();
        // Small steps skip more of the later points, and large ones share the packing of the rest.
        for step in queries.chunks((points.len() / 8).clamp(320, 3072)) {
            let earlier = &points[..points.partition_point(|&row| row < step[step.len() - 1])];
            let start = |at: usize| Meeting {
                graph: self,
                row: step[at],
                undecided: Vec::new(),
            };
            undecided.extend(
                pairs.search(step, Some(earlier), context, start, |_, sink| {
                    sink.undecided
                })?,
            );
            context.report(
                "neighbours",
                (undecided.len() as f64 / queries.len() as f64).powi(2),
            );
        }
        Ok(undecided)
    }

    fn is_core(&self, row: usize) -> bool {
        f64::from_bits(self.around[row].load(Relaxed)) >= self.density.min_weight
    }

    fn count(&self, row: usize, neighbor: usize) {
        if !self.is_core(row) {
            let add = |bits| (f64::from_bits(bits) + self.weights[neighbor]).to_bits();
            self.around[row].update(Relaxed, Relaxed, add);
            self.is_alone[row].store(false, Relaxed);
        }
    }

    /// Unites two neighbours if both are core points, and tells whether they are.
    fn link(&self, a: usize, b: usize) -> bool {
        let are_cores = self.is_core(a) && self.is_core(b);
        if are_cores {
            self.sets.unite(a, b);
        }
        are_cores
    }
}

/// The search for a point's earlier neighbours.
struct Meeting<'a> {
    graph: &'a Graph<'a>,
    row: usize,
    undecided: Vec<usize>,
}

impl Sink for Meeting<'_> {
    fn reach(&self) -> Neighbor {
        Neighbor::at(self.graph.density.eps)
    }

    fn wants(&self, row: usize, _: f64) -> bool {
        row < self.row && self.graph.sets.find(row) != self.graph.sets.find(self.row)
    }

    fn take(&mut self, Neighbor { row, .. }: Neighbor) {
        self.graph.count(self.row, row);
        self.graph.count(row, self.row);
        if !self.graph.link(self.row, row) && self.undecided.len() <= REMEMBERED {
            self.undecided.push(row);
        }
    }
}
