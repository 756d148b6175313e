//! One sequence's dual variables under margin rescaling, as a flow through its lattice.
//!
//! The features and the loss add up along a path, so the dual depends only on how much weight
//! passes along each edge. To improve it, take the most violated path over the known edges and
//! the least violated one that carries flow (Garber and Meshi 2016). Each *detour*, a stretch where
//! the two differ, gets a step of its own. The separate doubts of one sequence are thus settled
//! separately, which takes far fewer passes than moving weight between whole paths.

use std::ops::Range;

use wideberth_estimator::Result;
use wideberth_vectors::pages::prefetch;

use super::{Chains, lattice::Chain};
use crate::{
    Rescaling,
    solver::{Basis, Block, Duals, Oracle, Part, Step, too_large},
};

/// The flow that stands for the example's bound. Whole numbers are conserved exactly, so flow
/// never leads into a dead end.
const WHOLE: u64 = 1 << 62;
/// The label before the first token and after the last.
const OUTSIDE: u16 = u16::MAX;

/// The step to the token at `position`. The fields are in the order in which edges are sorted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    position: u32,
    to: u16,
    from: u16,
    flow: u64,
}

impl Edge {
    /// The edge of `path` at `position`, without flow.
    fn of(path: &[u32], position: usize) -> Self {
        let label = |position: usize| path.get(position).map_or(OUTSIDE, |&label| label as u16);
        Self {
            position: position as u32,
            to: label(position),
            from: label(position.wrapping_sub(1)),
            flow: 0,
        }
    }

    fn key(self) -> (u32, u16, u16) {
        (self.position, self.to, self.from)
    }

    /// Where its transition weight is.
    fn index(self, labels: usize) -> usize {
        let label = |label: u16| (label != OUTSIDE).then_some(label.into());
        Chain::index(labels, label(self.from), label(self.to))
    }

    fn part(self) -> Part {
        Part::token(self.position as usize, self.to.into())
    }
}

pub(super) struct Flow {
    row: usize,
    bound: f64,
    /// Sorted. A position has either none, and all flow follows the truth, or the truth's and others.
    edges: Vec<Edge>,
}

#[derive(Default)]
pub(super) struct Space {
    scores: Vec<f64>,
    path: Vec<u32>,
    parts: Vec<Part>,
    values: Vec<f64>,
    /// For each edge of a region, what it adds to a violation, and the best and worst way there.
    own: Vec<f64>,
    ways: Vec<[Way; 2]>,
    /// For each label of the last two positions, the edges by which its best and worst ways arrive.
    arrivals: [Vec<[u32; 2]>; 2],
    /// The edges of the best and the worst path, from the end back.
    pairs: Vec<[u32; 2]>,
}

#[derive(Clone, Copy)]
struct Way {
    value: f64,
    previous: u32,
}

impl Flow {
    /// Makes the edges of `path` known, and moves `flow` to it from the truth.
    fn divert(&mut self, truth: &[u32], path: &[u32], flow: u64) {
        let known = self.edges.len();
        for position in 0..=truth.len() {
            let (right, wrong) = (Edge::of(truth, position), Edge::of(path, position));
            if right == wrong {
                continue;
            }
            let start = self.edges[..known].partition_point(|edge| edge.position < right.position);
            let end = start
                + self.edges[start..known]
                    .iter()
                    .take_while(|edge| edge.position == right.position)
                    .count();
            let unlisted = if start == end { WHOLE } else { 0 };
            for (edge, initial, change) in
                [(right, unlisted, -(flow as i64)), (wrong, 0, flow as i64)]
            {
                match self.edges[start..end]
                    .iter_mut()
                    .find(|known| known.key() == edge.key())
                {
                    Some(known) => known.flow = known.flow.saturating_add_signed(change),
                    None => self.edges.push(Edge {
                        flow: initial.saturating_add_signed(change),
                        ..edge
                    }),
                }
            }
        }
        if self.edges.len() > known {
            self.edges.sort();
        }
    }
}

impl<'a> Block<Chains<'a>> for Flow {
    type Space = Space;

    fn new(
        oracle: &Chains,
        Duals {
            row,
            bound,
            truth,
            wrong,
        }: Duals<Vec<u32>>,
        _: Rescaling,
    ) -> Result<Self> {
        if oracle.basis(row).tokens.squared_norm().is_infinite() {
            return Err(too_large(row));
        }
        let (mut flow, mut left) = (
            Self {
                row,
                bound,
                edges: Vec::new(),
            },
            WHOLE,
        );
        for (path, alpha) in wrong {
            let share = left.min((alpha / bound * WHOLE as f64) as u64);
            flow.divert(&truth, &path, share);
            left -= share;
        }
        Ok(flow)
    }

    fn explore(
        &mut self,
        oracle: &Chains,
        w: &[f64],
        _: Rescaling,
        space: &mut Space,
    ) -> Result<()> {
        let truth = oracle.truth(self.row);
        let is_truth = |edge: &Edge| edge.key() == Edge::of(truth, edge.position as usize).key();
        self.edges
            .retain(|edge| edge.flow != if is_truth(edge) { WHOLE } else { 0 });
        oracle.search(self.row, w, &mut space.scores, |search, scores| {
            search.augmented(scores, 1.0).best_path(&mut space.path)
        });
        self.divert(truth, &space.path, 0);
        Ok(())
    }

    fn improve(&mut self, oracle: &Chains, w: &mut [f64], space: &mut Space) -> Step {
        let mut step = Step::default();
        for edges in self.edges.chunk_by_mut(|a, b| b.position <= a.position + 1) {
            let mut region = Region {
                edges,
                oracle,
                basis: oracle.basis(self.row),
                truth: oracle.truth(self.row),
                unit: self.bound / WHOLE as f64,
            };
            region.improve(w, space, &mut step);
        }
        step
    }

    fn expected_loss(&self, oracle: &Chains) -> f64 {
        let truth = oracle.truth(self.row);
        let losses = self
            .edges
            .iter()
            .map(|&edge| edge.flow as f64 * loss(oracle, truth, edge));
        losses.sum::<f64>() / WHOLE as f64 * self.bound
    }

    /// Takes one path after another out of the flow.
    fn into_duals(mut self, oracle: &Chains) -> Duals<Vec<u32>> {
        let (truth, mut wrong, mut taken) = (oracle.truth(self.row), Vec::new(), Vec::new());
        let mut left = if self.edges.is_empty() { 0 } else { WHOLE };
        while left > 0 {
            let mut path = truth.clone();
            for edges in self.edges.chunk_by_mut(|a, b| a.position == b.position) {
                let from = Edge::of(&path, edges[0].position as usize).from;
                let edge = edges
                    .iter_mut()
                    .find(|edge| edge.from == from && edge.flow > 0)
                    .expect("flow is conserved");
                path.get_mut(edge.position as usize)
                    .into_iter()
                    .for_each(|label| *label = edge.to.into());
                taken.push(edge.key());
            }
            let is_taken = |edge: &&mut Edge| taken.binary_search(&edge.key()).is_ok();
            let flow = self
                .edges
                .iter_mut()
                .filter(is_taken)
                .fold(left, |flow, edge| flow.min(edge.flow));
            self.edges
                .iter_mut()
                .filter(is_taken)
                .for_each(|edge| edge.flow -= flow);
            left -= flow;
            taken.clear();
            if path != *truth {
                wrong.push((path, flow as f64 / WHOLE as f64 * self.bound));
            }
        }
        Duals {
            row: self.row,
            bound: self.bound,
            truth: truth.clone(),
            wrong,
        }
    }

    fn prefetch(&self) {
        prefetch(&self.edges[..]);
    }
}

/// The loss of the label that `edge` leads to.
#[inline]
fn loss(oracle: &Chains, truth: &[u32], edge: Edge) -> f64 {
    truth.get(edge.position as usize).map_or(0.0, |&right| {
        oracle.losses[right as usize][edge.to as usize]
    })
}

/// The edges of consecutive positions. They all leave one label, and all end in one.
struct Region<'a> {
    edges: &'a mut [Edge],
    oracle: &'a Chains<'a>,
    basis: Basis<'a>,
    truth: &'a [u32],
    /// The α of one unit of flow.
    unit: f64,
}

const BEST: usize = 0;
const WORST: usize = 1;

impl Region<'_> {
    fn improve(&mut self, w: &mut [f64], space: &mut Space, step: &mut Step) {
        let gap = self.find_paths(w, space);
        step.gap += gap;
        let (mut start, mut is_fresh) = (0, true);
        for end in 0..if gap > 0.0 { space.pairs.len() } else { 0 } {
            let [best, worst] = space.pairs[end].map(|edge| self.edges[edge as usize]);
            if best.from == worst.from {
                if end > start {
                    step.gain +=
                        self.take_detour(start..end + 1, std::mem::take(&mut is_fresh), w, space);
                }
                start = end + 1;
            }
        }
    }

    /// Finds the best and the worst path, and returns the region's share of the gap.
    fn find_paths(&self, w: &[f64], space: &mut Space) -> f64 {
        let Space {
            parts,
            values,
            own,
            ways,
            arrivals,
            pairs,
            ..
        } = space;
        let (edges, labels) = (&*self.edges, self.oracle.labels());
        let (first, last) = (edges[0].position, edges[edges.len() - 1].position);
        let nodes = || edges.chunk_by(|a, b| (a.position, a.to) == (b.position, b.to));
        parts.clear();
        parts.extend(
            nodes()
                .filter(|node| node[0].position < last)
                .map(|node| node[0].part()),
        );
        values.clear();
        values.resize(parts.len() + 1, 0.0);
        self.basis.score(w, parts, values);

        arrivals
            .iter_mut()
            .for_each(|arrivals| arrivals.resize(labels, [0; 2]));
        ways.clear();
        own.clear();
        let (mut mean, mut arrival) = (0.0, [0; 2]);
        for (node, score) in nodes().zip(&*values) {
            let Edge { position, to, .. } = node[0];
            let label = score + loss(self.oracle, self.truth, node[0]);
            arrival = [ways.len() as u32; 2];
            for edge in node {
                let value = label + w[edge.index(labels)];
                own.push(value);
                mean += edge.flow as f64 * value;
                let mut way = [Way { value, previous: 0 }; 2];
                if position > first {
                    let before = arrivals[(position as usize + 1) % 2][edge.from as usize];
                    way = [BEST, WORST].map(|k| Way {
                        value: value + ways[before[k] as usize][k].value,
                        previous: before[k],
                    });
                }
                if edge.flow == 0 {
                    way[WORST].value = f64::INFINITY;
                }
                let at = ways.len() as u32;
                ways.push(way);
                if way[BEST].value > ways[arrival[BEST] as usize][BEST].value {
                    arrival[BEST] = at;
                }
                if way[WORST].value < ways[arrival[WORST] as usize][WORST].value {
                    arrival[WORST] = at;
                }
            }
            if position < last {
                arrivals[position as usize % 2][to as usize] = arrival;
            }
        }
        let back =
            |pair: &[u32; 2]| Some([BEST, WORST].map(|k| ways[pair[k] as usize][k].previous));
        pairs.clear();
        pairs.extend(std::iter::successors(Some(arrival), back).take((last - first) as usize + 1));
        (WHOLE as f64 * ways[arrival[BEST] as usize][BEST].value - mean).max(0.0) * self.unit
    }

    /// Moves flow from the worst path to the best along one detour, and returns what the dual gains.
    /// Its slope is known if the weights are `fresh`, that is, as the paths were found.
    fn take_detour(
        &mut self,
        detour: Range<usize>,
        fresh: bool,
        w: &mut [f64],
        space: &mut Space,
    ) -> f64 {
        let Space {
            parts,
            values,
            pairs,
            own,
            ..
        } = space;
        let pairs = &pairs[detour];
        let edges = || {
            pairs
                .iter()
                .map(|pair| pair.map(|edge| self.edges[edge as usize]))
        };
        // The parts alternate between the two paths.
        parts.clear();
        parts.extend(edges().skip(1).flatten().map(Edge::part));
        let (mut extra_loss, mut curvature) = (0.0, 0.0);
        for [best, worst] in edges().skip(1) {
            extra_loss +=
                loss(self.oracle, self.truth, best) - loss(self.oracle, self.truth, worst);
            curvature += 2.0 * self.basis.tokens.token_norm(best.position as usize);
        }
        if self.oracle.corpus.has_transitions {
            parts.extend(
                edges()
                    .flatten()
                    .map(|edge| Part::weight(edge.index(self.oracle.labels()))),
            );
            curvature += 2.0 * pairs.len() as f64;
        }
        values.resize(parts.len(), 0.0);
        let room = edges().map(|[_, worst]| worst.flow).min().unwrap_or(0);
        let slope_at = |w: &[f64], values: &mut [f64]| {
            self.basis.score(w, parts, values);
            extra_loss
                + values
                    .chunks_exact(2)
                    .map(|scores| scores[BEST] - scores[WORST])
                    .sum::<f64>()
        };
        let shift = |w: &mut [f64], values: &mut [f64], alpha: f64| {
            values
                .chunks_exact_mut(2)
                .for_each(|amounts| amounts.copy_from_slice(&[-alpha, alpha]));
            self.basis.add(w, parts, values);
        };

        let known = pairs
            .iter()
            .map(|pair| own[pair[BEST] as usize] - own[pair[WORST] as usize]);
        let slope = if fresh {
            known.sum()
        } else {
            slope_at(w, values)
        };
        let flow_for = |curvature: f64| room.min((slope / curvature / self.unit) as u64);
        let mut flow = flow_for(curvature);
        if flow == 0 {
            return 0.0;
        }
        shift(w, values, flow as f64 * self.unit);
        // Tokens that share attributes change the curvature, which the trial step has now shown.
        if pairs.len() > 2 {
            let trial = flow as f64 * self.unit;
            curvature = ((slope - slope_at(w, values)) / trial).max(0.25 * curvature);
            let better = flow_for(curvature);
            if better.abs_diff(flow) > flow / 8 {
                shift(w, values, (better as f64 - flow as f64) * self.unit);
                flow = better;
            }
        }
        for pair in pairs {
            self.edges[pair[BEST] as usize].flow += flow;
            self.edges[pair[WORST] as usize].flow -= flow;
        }
        let alpha = flow as f64 * self.unit;
        alpha * (slope - 0.5 * alpha * curvature)
    }
}
