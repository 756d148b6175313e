//! The search for one query. It descends three levels at a time, so that the eight boxes there fill
//! the lanes of a vector.

use wideberth_vectors::{simd::Simd, vectorized};

use super::leaf::{take_least, within};
use super::{KdTree, LEAF, Node, lanes, separation};
use crate::norm::specialized;
use crate::sink::offer;
use crate::{Nearest, Neighbor, Sink, Wanted};

const LEVELS: u32 = 3;
const FAN: usize = 1 << LEVELS;
/// Each level of fans leaves fewer than [`FAN`] branches waiting.
const MOST_WAITING: usize = FAN * (u32::BITS - LEAF.ilog2()).div_ceil(LEVELS) as usize;

/// After this many leaves, the reach for a few neighbours hardly shrinks, so order no longer pays.
const DECISIVE_LEAVES: usize = 4;

/// The descendants of a node, [`LEVELS`] below it or fewer. The root's fan is the first.
#[derive(Debug, Default)]
pub(super) struct Fans {
    branches: Vec<[Branch; FAN]>,
    /// The mask of each fan's branches.
    present: Vec<u32>,
    /// `[fan][column]`.
    sides: Vec<Sides>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Branch {
    /// The number of a leaf or of a fan.
    target: u32,
    is_leaf: bool,
    first_row: u32,
}

/// The least and the greatest value of one column in each branch.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
struct Sides([[f64; FAN]; 2]);

impl KdTree {
    pub(super) fn gather_fans(&self) -> Fans {
        let (mut fans, height) = (
            Fans::default(),
            self.root().leaves.next_power_of_two().ilog2(),
        );
        // The root takes the odd levels, so that the many fans at the bottom are full.
        self.add_fan(
            self.root(),
            height.saturating_sub(1) % LEVELS + 1,
            &mut fans,
        );
        fans
    }

    fn add_fan(&self, node: Node, levels: u32, fans: &mut Fans) -> u32 {
        let mut nodes = vec![node];
        for _ in 0..levels {
            let halves = |node: &Node| {
                node.children()
                    .map_or([Some(*node), None], |both| both.map(Some))
            };
            nodes = nodes.iter().flat_map(halves).flatten().collect();
        }
        let fan = fans.branches.len();
        fans.branches.push(Default::default());
        fans.present.push((1 << nodes.len()) - 1);
        fans.sides
            .resize((fan + 1) * self.columns, Sides::default());
        for (lane, node) in nodes.into_iter().enumerate() {
            for (Sides([lows, highs]), side) in fans.sides[fan * self.columns..]
                .iter_mut()
                .zip(self.bounds(node))
            {
                [lows[lane], highs[lane]] = *side;
            }
            let is_leaf = node.leaves == 1;
            let target = if is_leaf {
                node.leaf as u32
            } else {
                self.add_fan(node, LEVELS, fans)
            };
            fans.branches[fan][lane] = Branch {
                target,
                is_leaf,
                first_row: self.first_rows[node.id],
            };
        }
        fan as u32
    }

    /// Hands `sink` the points within its reach of `point`, nearer boxes first.
    ///
    /// # Panics
    /// Unless `point` has a value for each column.
    pub fn search(&self, point: &[f64], sink: &mut dyn Sink) {
        self.count_search(point, sink);
    }

    /// Searches, and returns the number of leaves measured.
    fn count_search(&self, point: &[f64], sink: &mut dyn Sink) -> usize {
        assert_eq!(point.len(), self.columns, "the width of the query");
        vectorized!(simd => self.descend(simd, point, sink))
    }

    #[inline(always)]
    fn descend<S: Simd>(&self, simd: S, point: &[f64], sink: &mut dyn Sink) -> usize {
        let mut reach = sink.reach();
        let mut limit = self.gauge.limit(reach.distance);
        let mut probe = self
            .rough
            .as_ref()
            .map(|rough| rough.probe(point.iter().copied(), limit));
        let is_ranked = sink.count().is_some_and(|k| k < LEAF / 2);
        // A branch is known by its fan and lane. Within one fan's, the nearest is at first on top.
        let (mut gaps, mut places) = ([0.0; MOST_WAITING], [0_u32; MOST_WAITING]);
        let (mut waiting, mut measured, mut branch) = (0, 0, Branch::default());
        loop {
            let target = branch.target as usize;
            measured += usize::from(branch.is_leaf);
            let is_missed = match &probe {
                Some(probe) if branch.is_leaf => probe.misses(simd, target),
                _ => false,
            };
            if branch.is_leaf && !is_missed {
                let mut norms =
                    self.norms(target, point.iter().copied(), |value, other| value - other);
                let mut near = within(simd, &norms, limit) & self.occupied(target);
                while near != 0 {
                    // Taken nearest first, no point is displaced by another of the same leaf.
                    let (lane, norm) = match near.trailing_zeros() as usize % LEAF {
                        _ if is_ranked && !near.is_power_of_two() => {
                            take_least(simd, &mut norms, near)
                        }
                        first => (first, norms[first]),
                    };
                    let (row, before) = (self.rows[target * LEAF + lane] as usize, reach.distance);
                    let distance = self.distance(norm);
                    offer(sink, &mut reach, Neighbor { row, distance });
                    near &= !(1 << lane);
                    if reach.distance < before {
                        limit = self.gauge.limit(reach.distance);
                        near &= within(simd, &norms, limit);
                    }
                }
                if let Some(probe) = &mut probe {
                    probe.narrow(limit);
                }
            } else if !branch.is_leaf {
                let (own, bottom) = (self.gaps(target, point), waiting);
                let is_sorted = !is_ranked || measured < DECISIVE_LEAVES;
                for lane in lanes(within(simd, &own, limit) & self.fans.present[target]) {
                    let mut at = waiting;
                    while is_sorted && at > bottom && gaps[at - 1] <= own[lane] {
                        (gaps[at], places[at]) = (gaps[at - 1], places[at - 1]);
                        at -= 1;
                    }
                    (gaps[at], places[at]) = (own[lane], (target * FAN + lane) as u32);
                    waiting += 1;
                }
            }
            branch = loop {
                let Some(top) = waiting.checked_sub(1) else {
                    return measured;
                };
                waiting = top;
                let (gap, next) = (
                    gaps[top],
                    self.fans.branches.as_flattened()[places[top] as usize],
                );
                // Looking at rows as well keeps a heap of equal points from being searched in full.
                let first = || Neighbor {
                    row: next.first_row as usize,
                    distance: self.distance(gap),
                };
                if gap < 0.999 * limit || gap <= limit && first().precedes(reach) {
                    break next;
                }
            };
        }
    }

    /// For each branch of `fan`, a norm that no point of it has less than from `point`.
    #[inline(always)]
    fn gaps(&self, fan: usize, point: &[f64]) -> [f64; FAN] {
        let (norm, mut totals) = (self.gauge.norm(), [0.0; FAN]);
        let sides = &self.fans.sides[fan * self.columns..][..self.columns];
        specialized!(norm => for (Sides([lows, highs]), &value) in sides.iter().zip(point) {
            for lane in 0..FAN {
                totals[lane] = norm.add(totals[lane], separation([lows[lane], highs[lane]], [value; 2]));
            }
        });
        totals
    }

    /// The share of the leaves that a typical search measures.
    pub(crate) fn visited_share(&self) -> f64 {
        const PROBES: usize = 16;
        let (mut buffer, mut sink) = (Vec::new(), Nearest::new(Wanted::nearest(8)));
        let probe = |probe| {
            sink.clear();
            let position = (2 * probe + 1) * self.rows.len() / (2 * PROBES);
            self.count_search(self.point(position, &mut buffer), &mut sink)
        };
        (0..PROBES).map(probe).sum::<usize>() as f64 / (PROBES * self.root().leaves) as f64
    }
}
