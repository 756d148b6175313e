//! Growing a tree without recursion, so that its depth has no limit.
//!
//! Large nodes are split one at a time, with their columns shared among the threads. The small
//! subtrees that remain are then grown side by side.

use std::collections::BinaryHeap;

use rayon::prelude::*;
use wideberth_estimator::{Context, Result, Samples, Slots};
use wideberth_vectors::MatrixView;

use crate::criterion::{Summary, Sweep, Targets};
use crate::parameters::Limits;
use crate::runs::{ENTRIES_PER_TASK, Entry, Run, SortedColumn};
use crate::split::{Cut, Search, Sizes, runs_per_task};
use crate::{Node, Split};

/// A subtree is grown by one thread if it has at most this share of all entries.
const SMALL_SHARE: usize = 16;

/// The rows of a node, with their sorted values.
struct Part<'a> {
    rows: &'a mut [u32],
    runs: Vec<Run<'a>>,
    depth: usize,
}

/// A leaf that can be split.
struct Bud<'a> {
    node: usize,
    part: Part<'a>,
    entries: usize,
    cut: Cut,
    /// By how much the cut lowers the impurity of the whole tree.
    decrease: f64,
}

/// The buds of a tree: the one of the highest priority first, and of equals the newest.
#[derive(Default)]
struct Buds<'a> {
    order: BinaryHeap<(u64, usize)>,
    buds: Vec<Option<Bud<'a>>>,
}

impl<'a> Buds<'a> {
    fn push(&mut self, priority: f64, bud: Bud<'a>) {
        // The bits of numbers that are not negative are in the same order.
        self.order.push((priority.to_bits(), self.buds.len()));
        self.buds.push(Some(bud));
    }

    fn pop(&mut self) -> Option<Bud<'a>> {
        let (_, position) = self.order.pop()?;
        if position + 1 == self.buds.len() {
            return self.buds.pop()?;
        }
        self.buds[position].take()
    }
}

/// A thread's working space.
struct Scratch {
    is_marked: Vec<bool>,
    entries: Vec<Entry>,
}

pub(crate) struct Grower<'g, T> {
    x: &'g MatrixView<'g>,
    slots: &'g Slots,
    targets: &'g T,
    limits: &'g Limits,
    context: &'g Context,
    ranges: Vec<f64>,
    total_weight: f64,
}

impl<'g, T: Targets> Grower<'g, T> {
    /// The nodes of the tree, the root first. `x` has a column for each of `slots`.
    pub fn grow(
        x: &'g MatrixView<'g>,
        slots: &'g Slots,
        targets: &'g T,
        limits: &'g Limits,
        context: &'g Context,
    ) -> Result<Vec<Node<T::Value>>> {
        context.check()?;
        let mut columns = SortedColumn::all(x, context)?;
        let mut rows = Vec::from_iter(0..x.len() as u32);
        let ranges = columns.iter().map(|column| column.range).collect();
        let runs = columns.iter_mut().enumerate();
        let runs = runs.flat_map(|(column, sorted)| sorted.runs(column));
        let grower = Self {
            x,
            slots,
            targets,
            limits,
            context,
            ranges,
            total_weight: targets.summarize(&rows).weight,
        };
        grower.grow_root(Part {
            runs: runs.filter(|run| run.can_split(x.len())).collect(),
            rows: &mut rows,
            depth: 0,
        })
    }

    fn grow_root(&self, root: Part<'_>) -> Result<Vec<Node<T::Value>>> {
        let mut nodes = Vec::new();
        let Some(root) = self.add_leaf(root, &mut nodes) else {
            return Ok(nodes);
        };
        // A limit on the leaves is shared by all subtrees, so none can grow apart.
        let small = match self.limits.max_leaf_nodes {
            usize::MAX => (root.entries / SMALL_SHARE).max(ENTRIES_PER_TASK / 4),
            _ => 0,
        };
        let buds = self.expand(root, small, &mut nodes, &mut self.scratch())?;

        let count = buds.len();
        let stumps = Vec::from_iter(buds.iter().map(|bud| nodes[bud.node].clone()));
        let subtrees = buds
            .into_par_iter()
            .zip(stumps)
            .with_max_len(count / 64 + 1);
        let subtrees = subtrees.map_init(
            || self.scratch(),
            |scratch, (bud, stump)| {
                let (place, mut subtree) = (bud.node, vec![stump]);
                self.expand(Bud { node: 0, ..bud }, 0, &mut subtree, scratch)?;
                Ok((place, subtree))
            },
        );
        for (place, subtree) in subtrees.collect::<Result<Vec<_>>>()? {
            graft(&mut nodes, place, subtree);
        }
        Ok(nodes)
    }

    fn scratch(&self) -> Scratch {
        Scratch {
            is_marked: vec![false; self.x.len()],
            entries: Vec::new(),
        }
    }

    /// Splits `bud` and its descendants, but returns those of at most `small` entries unsplit.
    fn expand<'a>(
        &self,
        bud: Bud<'a>,
        small: usize,
        nodes: &mut Vec<Node<T::Value>>,
        scratch: &mut Scratch,
    ) -> Result<Vec<Bud<'a>>> {
        let (mut buds, mut unsplit, mut leaves) = (Buds::default(), Vec::new(), 1);
        let is_best_first = self.limits.max_leaf_nodes < usize::MAX;
        buds.push(0.0, bud);
        while let Some(bud) = buds.pop().filter(|_| leaves < self.limits.max_leaf_nodes) {
            if bud.entries <= small {
                unsplit.push(bud);
                continue;
            }
            if bud.entries > ENTRIES_PER_TASK / 16 {
                self.context.check()?;
            }
            nodes[bud.node].split = Some(self.split_of(&bud, nodes.len()));
            for part in partition(bud, scratch) {
                if let Some(bud) = self.add_leaf(part, nodes) {
                    buds.push(if is_best_first { bud.decrease } else { 0.0 }, bud);
                }
            }
            leaves += 1;
        }
        Ok(unsplit)
    }

    /// Appends the leaf of `part`, and returns its bud if the limits let it be split.
    fn add_leaf<'a>(&self, part: Part<'a>, nodes: &mut Vec<Node<T::Value>>) -> Option<Bud<'a>> {
        let (rows, summary) = (part.rows.len(), self.targets.summarize(part.rows));
        let bud = self.bud(part, &summary, nodes.len());
        nodes.push(Node {
            rows,
            share: summary.weight / self.total_weight,
            impurity: summary.impurity,
            value: summary.value,
            split: None,
        });
        bud
    }

    fn bud<'a>(&self, part: Part<'a>, summary: &Summary<T>, node: usize) -> Option<Bud<'a>> {
        let (limits, rows) = (self.limits, part.rows.len());
        if summary.is_pure
            || part.depth >= limits.max_depth
            || rows < limits.min_samples_split
            || rows / 2 < limits.min_samples_leaf
        {
            return None;
        }
        let (least, slack) = (
            limits.min_weight_fraction_leaf * self.total_weight,
            1e-9 * summary.weight,
        );
        let sizes = Sizes {
            rows: [limits.min_samples_leaf, rows - limits.min_samples_leaf],
            weight: [least - slack, summary.weight - least + slack],
        };
        let sweep = || self.targets.sweep(summary);
        let scale = sweep().scale();
        let entries = part.runs.iter().map(|run| run.entries.len()).sum();
        let gap = |cut: Cut| {
            let [low, high] = self.values_around(&part, cut);
            (high - low) / self.ranges[part.runs[cut.run].column as usize]
        };
        let search = Search {
            runs: &part.runs,
            sizes,
            tolerance: scale.tolerance,
            gap,
        };
        let cut = search.best(entries, sweep)?;

        let gain = (cut.score - scale.useless).max(0.0) + scale.tolerance;
        let removed = (gain / (scale.perfect - scale.useless).max(scale.tolerance)).min(1.0);
        let decrease = removed * summary.impurity * summary.weight / self.total_weight;
        (decrease >= limits.min_impurity_decrease).then_some(Bud {
            node,
            part,
            entries,
            cut,
            decrease,
        })
    }

    /// The cut of `bud` in terms of values, for children from `left` on.
    fn split_of(&self, Bud { part, cut, .. }: &Bud<'_>, left: usize) -> Split {
        let [low, high] = self.values_around(part, *cut);
        Split {
            column: self.slots.column(part.runs[cut.run].column as usize),
            threshold: between(low, high),
            left,
            right: left + 1,
        }
    }

    /// The two values that `cut` parts, ascending.
    fn values_around(&self, part: &Part<'_>, cut: Cut) -> [f64; 2] {
        let run = &part.runs[cut.run];
        // Past the end of a run come the zeros or, if there are none, the run of the other sign.
        let beyond = run.entries.get(cut.len).or_else(|| {
            let other = match run.descends {
                true => part.runs.get(cut.run.checked_sub(1)?)?,
                false => part.runs.get(cut.run + 1)?,
            };
            let fills = other.column == run.column
                && other.entries.len() + run.entries.len() == part.rows.len();
            other.entries.last().filter(|_| fills)
        });
        let value = |entry: &Entry| self.x.get(entry.row(), run.column as usize);
        let (a, b) = (value(&run.entries[cut.len - 1]), beyond.map_or(0.0, value));
        [a.min(b), a.max(b)]
    }
}

/// The left and the right part of `bud`.
fn partition<'a>(bud: Bud<'a>, Scratch { is_marked, entries }: &mut Scratch) -> [Part<'a>; 2] {
    let Part {
        rows,
        mut runs,
        depth,
    } = bud.part;
    let run = &runs[bud.cut.run];
    let (side, is_right) = (&run.entries[..bud.cut.len], run.descends);
    rows.iter().for_each(|&row| is_marked[row as usize] = false);
    side.iter().for_each(|entry| is_marked[entry.row()] = true);

    let mut marked = 0;
    for position in 0..rows.len() {
        rows.swap(marked, position);
        marked += usize::from(is_marked[rows[marked] as usize]);
    }
    let (side, rest) = rows.split_at_mut(marked);

    let step = runs_per_task(runs.len(), bud.entries);
    let mut others: Vec<_> = if side.len() == 1 && rest.len() == 1 {
        runs.clear();
        Vec::new()
    } else if step >= runs.len() {
        let runs = runs.iter_mut();
        runs.map(|run| run.split_off(is_marked, entries)).collect()
    } else {
        let runs = runs.par_iter_mut().with_min_len(step);
        runs.map_init(Vec::new, |entries, run| run.split_off(is_marked, entries))
            .collect()
    };
    runs.retain(|run| run.can_split(side.len()));
    others.retain(|run| run.can_split(rest.len()));
    let depth = depth + 1;
    let mut parts = [
        Part {
            rows: side,
            runs,
            depth,
        },
        Part {
            rows: rest,
            runs: others,
            depth,
        },
    ];
    if is_right {
        parts.reverse();
    }
    parts
}

/// Replaces the leaf at `place` by `subtree`.
fn graft<V>(nodes: &mut Vec<Node<V>>, place: usize, mut subtree: Vec<Node<V>>) {
    let shift = nodes.len() - 1;
    for split in subtree.iter_mut().filter_map(|node| node.split.as_mut()) {
        (split.left, split.right) = (split.left + shift, split.right + shift);
    }
    nodes.extend(subtree.drain(1..));
    nodes[place].split = subtree[0].split;
}

/// The threshold that parts `low` from `high`: their middle, less the noise in its last digit, so
/// that rules can print it exactly and still say 0.15 between 0.1 and 0.2.
fn between(low: f64, high: f64) -> f64 {
    // Between neighbouring floats the middle may round up.
    let middle = low.midpoint(high).min(high.next_down());
    let plain = (middle * 1e9).round() / 1e9;
    let is_near = (plain - middle).abs() <= f64::EPSILON * low.abs().max(high.abs());
    if is_near && (low..high).contains(&plain) {
        plain
    } else {
        middle
    }
}
