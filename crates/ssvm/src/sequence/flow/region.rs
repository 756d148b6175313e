//! Improving the flow over a run of contested tokens.

use std::ops::Range;

use super::{Chains, Edge, WHOLE, loss};
use crate::solver::{Basis, Part};

#[derive(Default)]
pub(super) struct Scratch {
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

/// The edges of consecutive positions. They all leave one label, and all end in one.
pub(super) struct Region<'a> {
    pub edges: &'a mut [Edge],
    pub oracle: &'a Chains<'a>,
    pub basis: Basis<'a>,
    pub truth: &'a [u32],
    /// The α of one unit of flow.
    pub unit: f64,
    /// The share of a step that reaches the weights.
    pub give: f64,
}

const BEST: usize = 0;
const WORST: usize = 1;

impl Region<'_> {
    /// Returns the gap that it had.
    pub fn improve(&mut self, w: &mut [f64], space: &mut Scratch) -> f64 {
        let gap = self.find_paths(w, space);
        if gap == 0.0 {
            return gap;
        }
        let (mut start, mut is_fresh) = (0, true);
        for end in 0..space.pairs.len() {
            let [best, worst] = space.pairs[end].map(|edge| self.edges[edge as usize]);
            if best.from == worst.from {
                if end > start {
                    self.take_detour(start..end + 1, std::mem::take(&mut is_fresh), w, space);
                }
                start = end + 1;
            }
        }
        gap
    }

    /// Finds the best and the worst path, and returns the region's share of the gap.
    fn find_paths(&self, w: &[f64], space: &mut Scratch) -> f64 {
        let Scratch {
            parts,
            values,
            own,
            ways,
            arrivals,
            pairs,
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

    /// Moves flow from the worst path to the best along one detour.
    /// Its slope is known if the weights are `fresh`, that is, as the paths were found.
    fn take_detour(
        &mut self,
        detour: Range<usize>,
        fresh: bool,
        w: &mut [f64],
        space: &mut Scratch,
    ) {
        let Scratch {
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
            // Around one token, a path that stays in one label takes the same step twice.
            if let [_, _, best_out, worst_out, best_in, worst_in] = parts[..] {
                let alike =
                    |pairs: [[Part; 2]; 2]| pairs.iter().filter(|[a, b]| a == b).count() as f64;
                curvature += 2.0 * alike([[best_out, best_in], [worst_out, worst_in]])
                    - 2.0 * alike([[best_out, worst_in], [worst_out, best_in]]);
            }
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
        let unit = self.give * self.unit;
        let flow_for = |curvature: f64| room.min((slope / curvature / unit) as u64);
        let mut flow = flow_for(curvature);
        if flow == 0 {
            return;
        }
        shift(w, values, flow as f64 * unit);
        // Tokens that share attributes change the curvature, which the trial step has now shown.
        if pairs.len() > 2 {
            let trial = flow as f64 * unit;
            curvature = ((slope - slope_at(w, values)) / trial).max(0.25 * curvature);
            let better = flow_for(curvature);
            if better.abs_diff(flow) > flow / 8 {
                shift(w, values, (better as f64 - flow as f64) * unit);
                flow = better;
            }
        }
        for pair in pairs {
            self.edges[pair[BEST] as usize].flow += flow;
            self.edges[pair[WORST] as usize].flow -= flow;
        }
    }
}
