//! One sequence's dual variables under margin rescaling, as a flow through its lattice.
//!
//! The features and the loss add up along a path, so the dual depends only on how much weight
//! passes along each edge. To improve it, take the most violated path over the known edges and
//! the least violated one that carries flow (Garber and Meshi 2016). Each *detour*, a stretch where
//! the two differ, gets a step of its own. The separate doubts of one sequence are thus settled
//! separately, which takes far fewer passes than moving weight between whole paths.

mod region;

use wideberth_estimator::Result;
use wideberth_vectors::pages::prefetch;

use self::region::{Region, Scratch};
use super::{Chains, lattice::Chain};
use crate::{
    Rescaling,
    solver::{Block, Duals, Oracle, Part, too_large},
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
    scratch: Scratch,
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

    fn improve(&mut self, oracle: &Chains, w: &mut [f64], give: f64, space: &mut Space) -> f64 {
        let (mut gap, basis) = (0.0, oracle.basis(self.row));
        for edges in self.edges.chunk_by_mut(|a, b| b.position <= a.position + 1) {
            let mut region = Region {
                edges,
                oracle,
                basis,
                truth: oracle.truth(self.row),
                unit: self.bound / WHOLE as f64,
                give,
            };
            gap += region.improve(w, &mut space.scratch);
        }
        gap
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
        let mut steps = Vec::from_iter(self.edges.chunk_by_mut(|a, b| a.position == b.position));
        while left > 0 {
            let (mut path, mut flow) = (truth.clone(), left);
            for edges in &steps {
                let position = edges[0].position as usize;
                let from = Edge::of(&path, position).from;
                let goes_on = |edge: &Edge| edge.from == from && edge.flow > 0;
                let at = edges.iter().position(goes_on).expect("flow is conserved");
                if let Some(label) = path.get_mut(position) {
                    *label = edges[at].to.into();
                }
                flow = flow.min(edges[at].flow);
                taken.push(at);
            }
            for (edges, at) in steps.iter_mut().zip(taken.drain(..)) {
                edges[at].flow -= flow;
            }
            left -= flow;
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

    fn prefetch(&self, oracle: &Chains) {
        oracle.basis(self.row).tokens.prefetch();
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
