//! The frontier in a k-d tree. Each node knows its easiest and its hardest point: the first makes
//! the tree a priority queue, and the second shows which boxes a visit cannot improve.

use wideberth_estimator::{Context, Result};
use wideberth_neighbors::tree::{KdTree, LEAF, Node, lanes};
use wideberth_neighbors::{Nearest, Neighbor, Pairs, Wanted};

use super::{Frontier, VISITED, core_distance, earlier};

pub(super) struct Boxes<'a> {
    tree: &'a KdTree,
    /// The norm at the radius.
    limit: f64,
    core_distances: &'a [f64],
    positions: Vec<u32>,
    /// For each leaf, the points not yet visited.
    open: Vec<u32>,
    /// For each position.
    reached: Vec<(f64, Option<u32>)>,
    /// For each node, its easiest open point and the reachability of its hardest.
    extremes: Vec<(Neighbor, f64)>,
    point: Vec<f64>,
}

/// The point being visited.
struct Visit<'a> {
    row: usize,
    leaf: usize,
    point: &'a [f64],
    core_distance: f64,
}

impl<'a> Boxes<'a> {
    pub fn new(
        pairs: &dyn Pairs,
        tree: &'a KdTree,
        min_samples: usize,
        radius: f64,
        core_distances: &'a mut [f64],
        context: &Context,
    ) -> Result<Self> {
        let rows: Vec<_> = tree.rows().iter().map(|&row| row as usize).collect();
        if min_samples > 1 {
            let start = |_| {
                Nearest::new(Wanted {
                    k: min_samples,
                    radius,
                })
            };
            let found = pairs.search(&rows, None, context, start, |_, mut sink| {
                core_distance(sink.unsorted(), min_samples)
            })?;
            rows.iter()
                .zip(found)
                .for_each(|(&row, distance)| core_distances[row] = distance);
        }
        let mut positions = vec![0; rows.len()];
        (0..)
            .zip(&rows)
            .for_each(|(position, &row)| positions[row] = position);
        let mut boxes = Self {
            tree,
            limit: tree.limit(radius),
            core_distances,
            positions,
            open: (0..tree.root().leaves)
                .map(|leaf| tree.occupied(leaf))
                .collect(),
            reached: vec![(f64::INFINITY, None); rows.len()],
            extremes: vec![(VISITED, 0.0); tree.nodes()],
            point: Vec::new(),
        };
        boxes.sum_up_all(tree.root());
        Ok(boxes)
    }

    fn sum_up_all(&mut self, node: Node) {
        node.children()
            .into_iter()
            .flatten()
            .for_each(|child| self.sum_up_all(child));
        self.sum_up(node);
    }

    #[inline(always)]
    fn sum_up(&mut self, node: Node) {
        let combine = |a: (Neighbor, f64), b: (Neighbor, f64)| {
            (earlier(a.0, b.0), if a.1 > b.1 { a.1 } else { b.1 })
        };
        self.extremes[node.id] = match node.children() {
            Some([left, right]) => combine(self.extremes[left.id], self.extremes[right.id]),
            None => lanes(self.open[node.leaf]).fold((VISITED, 0.0), |extremes, lane| {
                let position = node.leaf * LEAF + lane;
                let (row, distance) = (
                    self.tree.rows()[position] as usize,
                    self.reached[position].0,
                );
                combine(extremes, (Neighbor { row, distance }, distance))
            }),
        };
    }

    /// Returns whether anything in `node` changed.
    fn reach_out(&mut self, node: Node, visit: &Visit<'_>) -> bool {
        let (is_home, hardest) = (
            (node.leaf..node.leaf + node.leaves).contains(&visit.leaf),
            self.extremes[node.id].1,
        );
        if !is_home {
            let gap = self.tree.gap(node, visit.point);
            if gap > self.limit
                || visit.core_distance >= hardest
                || self.tree.distance(gap) >= hardest
            {
                return false;
            }
        }
        let mut changed = is_home;
        if let Some([left, right]) = node.children() {
            changed |= self.reach_out(left, visit) | self.reach_out(right, visit);
        } else {
            let mut norms = [0.0; LEAF];
            for lane in lanes(
                self.open[node.leaf]
                    & self
                        .tree
                        .measure(node.leaf, visit.point, self.limit, &mut norms),
            ) {
                let reachability = self.tree.distance(norms[lane]).max(visit.core_distance);
                let reached = &mut self.reached[node.leaf * LEAF + lane];
                if reachability < reached.0 {
                    (*reached, changed) = ((reachability, Some(visit.row as u32)), true);
                }
            }
        }
        if changed {
            self.sum_up(node);
        }
        changed
    }
}

impl Frontier for Boxes<'_> {
    fn visit(&mut self, _: &Context) -> Result<(Neighbor, Option<usize>)> {
        let next = self.extremes[0].0;
        let position = self.positions[next.row] as usize;
        self.open[position / LEAF] &= !(1 << (position % LEAF));
        let mut buffer = std::mem::take(&mut self.point);
        let visit = Visit {
            row: next.row,
            leaf: position / LEAF,
            point: self.tree.point(position, &mut buffer),
            core_distance: self.core_distances[next.row],
        };
        self.reach_out(self.tree.root(), &visit);
        self.point = buffer;
        Ok((next, self.reached[position].1.map(|row| row as usize)))
    }
}
