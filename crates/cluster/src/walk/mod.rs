//! The walk that OPTICS and single linkage share: always on to the point that is easiest to reach.
//!
//! A visited point p reaches q at max(core(p), d(p, q)), where core(p) is the distance to its
//! `min_samples`-th nearest point, itself included. With `min_samples` = 1 this is Prim's algorithm.
//! Of points equally easy to reach, the one in the lowest row comes first; of points that reach
//! another equally well, the one visited first is its predecessor.

mod boxes;
mod lists;

use wideberth_estimator::{Context, Result};
use wideberth_neighbors::{Neighbor, Pairs};

/// The order of the visits, and for each row how it was reached.
pub(crate) struct Walk {
    pub order: Vec<usize>,
    /// Infinite where the walk starts afresh.
    pub reachability: Vec<f64>,
    pub predecessors: Vec<Option<usize>>,
    /// Infinite for a point with too few others within the radius.
    pub core_distances: Vec<f64>,
}

/// The points not yet visited, with how easily the visited ones reach them.
trait Frontier {
    /// Takes the easiest point with its reachability and predecessor, and reaches out from it.
    fn visit(&mut self, context: &Context) -> Result<(Neighbor, Option<usize>)>;
}

impl Walk {
    /// Walks over all points, and looks no farther than `radius` from each.
    pub fn new(
        pairs: &dyn Pairs,
        min_samples: usize,
        radius: f64,
        context: &Context,
    ) -> Result<Self> {
        let rows = pairs.points();
        let mut core_distances = vec![0.0; rows];
        let mut frontier: Box<dyn Frontier> = match pairs.tree() {
            Some(tree) => Box::new(boxes::Boxes::new(
                pairs,
                tree,
                min_samples,
                radius,
                &mut core_distances,
                context,
            )?),
            None => Box::new(lists::Lists::new(
                pairs,
                min_samples,
                radius,
                &mut core_distances,
                context,
            )?),
        };
        let (mut order, mut reachability, mut predecessors) =
            (Vec::with_capacity(rows), vec![0.0; rows], vec![None; rows]);
        for step in 0..rows {
            if step % 256 == 0 {
                context.report("ordering", step as f64 / rows as f64);
                context.check()?;
            }
            let (Neighbor { row, distance }, predecessor) = frontier.visit(context)?;
            order.push(row);
            (reachability[row], predecessors[row]) = (distance, predecessor);
        }
        drop(frontier);
        Ok(Self {
            order,
            reachability,
            predecessors,
            core_distances,
        })
    }
}

/// The core distance of a point with these sorted neighbours.
fn core_distance(neighbors: &[Neighbor], min_samples: usize) -> f64 {
    neighbors
        .get(min_samples - 1)
        .map_or(f64::INFINITY, |last| last.distance)
}

/// Comes after every point that is not yet visited.
const VISITED: Neighbor = Neighbor::at(f64::INFINITY);

#[inline(always)]
fn earlier(a: Neighbor, b: Neighbor) -> Neighbor {
    if b.precedes(a) { b } else { a }
}
