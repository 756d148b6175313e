//! The frontier without a tree.
//!
//! Measuring from one point at a time would stream all rows through the cache at every step.
//! Instead, a visit reaches only the point's few nearest neighbours, which were found in blocks. The
//! others are at least as far as the last of those, so they are *deferred* until the walk gets that
//! hard. Then all deferred points are measured in one block.

use wideberth_estimator::{Context, Result};
use wideberth_neighbors::{Nearest, Neighbor, Pairs, Sink, Wanted};

use super::{Frontier, VISITED, core_distance, earlier};

/// The number of neighbours that are kept for each point.
const KEPT: usize = 24;

/// A reachability and the step of the visit that gave it. Less is better in both.
type Offer = (f64, usize);

pub(super) struct Lists<'a> {
    pairs: &'a dyn Pairs,
    radius: f64,
    core_distances: &'a [f64],
    neighbors: Vec<Vec<Neighbor>>,
    /// The rows visited, and the step at which each row was.
    order: Vec<usize>,
    steps: Vec<Option<usize>>,
    offers: Vec<Offer>,
    /// A tournament: entry i is the earlier of 2i and 2i + 1, and the second half are the rows.
    queue: Vec<Neighbor>,
    deferred: Vec<usize>,
    /// No deferred point reaches an unlisted one more easily.
    horizon: f64,
}

impl<'a> Lists<'a> {
    pub fn new(
        pairs: &'a dyn Pairs,
        min_samples: usize,
        radius: f64,
        core_distances: &'a mut [f64],
        context: &Context,
    ) -> Result<Self> {
        let rows = pairs.points();
        let start = |_| {
            Nearest::new(Wanted {
                k: min_samples.max(KEPT),
                radius,
            })
        };
        let finish = |_, mut sink: Nearest| {
            let found = sink.sorted();
            (
                core_distance(found, min_samples),
                found[..found.len().min(KEPT)].to_vec(),
            )
        };
        let (found, neighbors): (Vec<_>, _) = pairs
            .search(&Vec::from_iter(0..rows), None, context, start, finish)?
            .into_iter()
            .unzip();
        if min_samples > 1 {
            core_distances.copy_from_slice(&found);
        }
        let mut lists = Self {
            pairs,
            radius,
            core_distances,
            neighbors,
            order: Vec::new(),
            steps: vec![None; rows],
            offers: vec![(f64::INFINITY, 0); rows],
            queue: vec![VISITED; 2 * rows],
            deferred: Vec::new(),
            horizon: f64::INFINITY,
        };
        (0..rows).for_each(|row| {
            lists.enqueue(
                row,
                Neighbor {
                    row,
                    distance: f64::INFINITY,
                },
            )
        });
        Ok(lists)
    }

    fn enqueue(&mut self, row: usize, entry: Neighbor) {
        let mut at = self.steps.len() + row;
        self.queue[at] = entry;
        while at > 1 {
            at /= 2;
            self.queue[at] = earlier(self.queue[2 * at], self.queue[2 * at + 1]);
        }
    }

    /// What the visited point `from` offers a point at `distance`.
    fn offer(&self, from: usize, distance: f64) -> Offer {
        (
            distance.max(self.core_distances[from]),
            self.steps[from].unwrap_or(0),
        )
    }

    fn consider(&mut self, row: usize, offer: Offer) {
        if self.steps[row].is_none() && offer < self.offers[row] {
            self.offers[row] = offer;
            self.enqueue(
                row,
                Neighbor {
                    row,
                    distance: offer.0,
                },
            );
        }
    }

    fn catch_up(&mut self, context: &Context) -> Result<()> {
        let deferred = std::mem::take(&mut self.deferred);
        let best_possible = (self.horizon, self.offer(deferred[0], 0.0).1);
        let may_gain = |&row: &usize| self.steps[row].is_none() && best_possible < self.offers[row];
        let open: Vec<_> = (0..self.steps.len()).filter(may_gain).collect();
        let start = |at: usize| BestOffer {
            lists: self,
            best: self.offers[open[at]],
        };
        let offers = self
            .pairs
            .search(&open, Some(&deferred), context, start, |_, sink| sink.best)?;
        open.into_iter()
            .zip(offers)
            .for_each(|(row, offer)| self.consider(row, offer));
        self.horizon = f64::INFINITY;
        Ok(())
    }
}

impl Frontier for Lists<'_> {
    fn visit(&mut self, context: &Context) -> Result<(Neighbor, Option<usize>)> {
        if !self.deferred.is_empty() && self.horizon <= self.queue[1].distance {
            self.catch_up(context)?;
        }
        let next @ Neighbor { row, distance } = self.queue[1];
        let predecessor = distance.is_finite().then(|| self.order[self.offers[row].1]);
        self.steps[row] = Some(self.order.len());
        self.order.push(row);
        self.enqueue(row, VISITED);

        let neighbors = std::mem::take(&mut self.neighbors[row]);
        if self.core_distances[row].is_finite() {
            neighbors.iter().for_each(|neighbor| {
                self.consider(neighbor.row, self.offer(row, neighbor.distance))
            });
            if let Some(last) = neighbors.get(KEPT - 1) {
                self.deferred.push(row);
                self.horizon = self.horizon.min(self.offer(row, last.distance).0);
            }
        }
        Ok((next, predecessor))
    }
}

/// Finds the best offer that the deferred points make to one open point.
struct BestOffer<'a> {
    lists: &'a Lists<'a>,
    best: Offer,
}

impl Sink for BestOffer<'_> {
    fn reach(&self) -> Neighbor {
        Neighbor::at(self.best.0.min(self.lists.radius))
    }

    fn wants(&self, row: usize, at_least: f64) -> bool {
        self.lists.offer(row, at_least) < self.best
    }

    fn take(&mut self, Neighbor { row, distance }: Neighbor) {
        if self.wants(row, distance) {
            self.best = self.lists.offer(row, distance);
        }
    }
}
