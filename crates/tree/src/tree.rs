//! The fitted tree: a flat list of nodes, so that nothing about it recurses.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wideberth_estimator::{Error, IntoSamples, Result};
use wideberth_vectors::MatrixView;

use crate::descend::{Step, find_leaves};

/// What a node predicts: class [`Shares`](crate::Shares) or an `f64`.
pub trait Value: Clone + Default + Send + Sync {
    /// Whether it can belong to a tree with that many classes.
    fn is_sound(&self, outputs: usize) -> bool;
}

/// A test on one column.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Split {
    /// The column.
    pub column: usize,
    /// The greatest value that goes left.
    pub threshold: f64,
    /// The node for values up to the threshold.
    pub left: usize,
    /// The node for greater values.
    pub right: usize,
}

/// The training rows that passed the same tests.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Node<V> {
    /// Their number.
    pub rows: usize,
    /// Their share of the total weight.
    pub share: f64,
    /// Their impurity.
    pub impurity: f64,
    /// What they predict.
    pub value: V,
    /// The next test, unless the node is a leaf.
    #[serde(skip_serializing_if = "Option::is_none", default)]
    pub split: Option<Split>,
}

/// A fitted tree whose nodes predict a `V`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(
    try_from = "Saved<V>",
    bound(deserialize = "V: Deserialize<'de> + Value")
)]
pub struct Tree<V> {
    columns: usize,
    outputs: usize,
    nodes: Vec<Node<V>>,
    #[serde(skip)]
    steps: Vec<Step>,
}

#[derive(Deserialize)]
struct Saved<V> {
    columns: usize,
    outputs: usize,
    nodes: Vec<Node<V>>,
}

impl<V: Value> TryFrom<Saved<V>> for Tree<V> {
    type Error = Error;

    fn try_from(
        Saved {
            columns,
            outputs,
            nodes,
        }: Saved<V>,
    ) -> Result<Self> {
        let mut awaited = vec![0];
        let is_sound = |(position, node): (usize, &Node<V>)| {
            let is_next = awaited.pop() == Some(position);
            awaited.extend(
                node.split
                    .iter()
                    .flat_map(|split| [split.right, split.left]),
            );
            is_next
                && (0.0..=2.0).contains(&node.share)
                && (0.0..f64::INFINITY).contains(&node.impurity)
                && node.value.is_sound(outputs)
                && (node.split)
                    .is_none_or(|split| split.column < columns && split.threshold.is_finite())
        };
        let sound = nodes.iter().enumerate().all(is_sound) && awaited.is_empty();
        Error::check_saved(sound, "valid nodes that form a tree")?;
        Ok(Self::in_order(columns, outputs, nodes))
    }
}

impl<V: Value> Tree<V> {
    /// The tree of the nodes that can be reached from the first.
    pub(crate) fn in_order(columns: usize, outputs: usize, mut unordered: Vec<Node<V>>) -> Self {
        let mut nodes: Vec<Node<V>> = Vec::with_capacity(unordered.len());
        // Each node to come, with its parent's new position if it is a right child.
        let mut awaited = vec![(0, None)];
        while let Some((old, parent)) = awaited.pop() {
            let (position, mut node) = (nodes.len(), std::mem::take(&mut unordered[old]));
            if let Some(split) = parent.and_then(|parent: usize| nodes[parent].split.as_mut()) {
                split.right = position;
            }
            if let Some(split) = &mut node.split {
                awaited.extend([(split.right, Some(position)), (split.left, None)]);
                split.left = position + 1;
            }
            nodes.push(node);
        }
        let step = |(position, node): (usize, &Node<V>)| Step::new(position, node.split);
        Self {
            columns,
            outputs,
            steps: nodes.iter().enumerate().map(step).collect(),
            nodes,
        }
    }

    /// The tree in which the nodes that `is_cut` names have become leaves.
    pub(crate) fn cut_at(mut self, is_cut: impl Fn(usize) -> bool) -> Self {
        for (position, node) in self.nodes.iter_mut().enumerate() {
            node.split.take_if(|_| is_cut(position));
        }
        Self::in_order(self.columns, self.outputs, self.nodes)
    }
}

impl<V> Tree<V> {
    /// The nodes: the root first, and each node before its left subtree and that before its right.
    pub fn nodes(&self) -> &[Node<V>] {
        &self.nodes
    }

    pub(crate) fn outputs(&self) -> usize {
        self.outputs
    }

    /// The number of leaves.
    pub fn leaves(&self) -> usize {
        self.nodes.len().div_ceil(2)
    }

    /// The most splits on the way to a leaf.
    pub fn depth(&self) -> usize {
        let mut depths = vec![0; self.nodes.len()];
        for (position, split) in self.splits() {
            [depths[split.left], depths[split.right]] = [depths[position] + 1; 2];
        }
        depths.into_iter().max().unwrap_or(0)
    }

    /// The splits with the positions of their nodes.
    pub(crate) fn splits(&self) -> impl DoubleEndedIterator<Item = (usize, Split)> {
        let nodes = self.nodes.iter().enumerate();
        nodes.filter_map(|(position, node)| Some((position, node.split?)))
    }

    /// By how much `split`, of the node at `position`, lowers the impurity of the whole tree.
    pub(crate) fn decrease(&self, position: usize, split: Split) -> f64 {
        let cost = |position: usize| self.nodes[position].share * self.nodes[position].impurity;
        (cost(position) - cost(split.left) - cost(split.right)).max(0.0)
    }

    /// Each column that lowers the impurity, with its share of the total decrease: greatest first.
    pub fn importances(&self) -> Vec<(usize, f64)> {
        let mut decreases = BTreeMap::new();
        for (position, split) in self.splits() {
            *decreases.entry(split.column).or_insert(0.0) += self.decrease(position, split);
        }
        let total: f64 = decreases.values().sum();
        let useful = decreases
            .into_iter()
            .filter(|&(_, decrease)| decrease > 0.0);
        let mut shares =
            Vec::from_iter(useful.map(|(column, decrease)| (column, decrease / total)));
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        shares
    }

    /// For each row, the position of its leaf among the [`nodes`](Self::nodes).
    pub fn leaves_of<'x>(&self, x: impl IntoSamples<MatrixView<'x>>) -> Result<Vec<usize>> {
        let x = x.into_samples()?;
        x.check_width(self.columns)?;
        x.check_finite()?;
        Ok(find_leaves(&self.steps, self.columns, &x))
    }
}
