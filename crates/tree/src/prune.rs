//! Minimal cost-complexity pruning.
//!
//! The best subtree at a price α minimises its impurity plus α times its leaves. As α rises, splits
//! go in groups, the weakest link first: the group that gains the least impurity for each leaf.

use std::collections::BinaryHeap;

use crate::{Tree, Value};

/// One of the nested subtrees that pruning passes through.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PruningStep {
    /// The least price at which it is the best.
    pub ccp_alpha: f64,
    /// The weighted mean of its leaves' impurities.
    pub impurity: f64,
    /// The number of its leaves.
    pub leaves: usize,
}

/// A group of splits that go together: the bits of its price, which order as the price does, the
/// number of its splits, and its topmost node.
type Link = (u64, usize, usize);

fn price_and_splits(&(price, splits, _): &Link) -> (f64, usize) {
    (f64::from_bits(price), splits)
}

impl<V: Value> Tree<V> {
    /// The groups of splits, weakest first.
    fn links(&self) -> Vec<Link> {
        let mut below = vec![BinaryHeap::new(); self.nodes().len()];
        for (position, split) in self.splits().rev() {
            let mut links = std::mem::take(&mut below[split.left]);
            links.append(&mut std::mem::take(&mut below[split.right]));
            // A link cannot outlast the split above it, so the stronger ones join that split.
            let (mut decrease, mut splits) = (self.decrease(position, split), 1);
            while let Some((price, more)) = links.peek().map(price_and_splits)
                && price >= decrease / splits as f64
            {
                (decrease, splits) = (decrease + price * more as f64, splits + more);
                links.pop();
            }
            links.push(((decrease / splits as f64).abs().to_bits(), splits, position));
            below[position] = links;
        }
        below.swap_remove(0).into_sorted_vec()
    }

    /// The subtrees that [`pruned`](Self::pruned) can give, from the whole tree to the root alone.
    pub fn pruning_path(&self) -> Vec<PruningStep> {
        let leaves = self.nodes().iter().filter(|node| node.split.is_none());
        let mut step = PruningStep {
            ccp_alpha: 0.0,
            impurity: leaves.map(|leaf| leaf.share * leaf.impurity).sum(),
            leaves: self.leaves(),
        };
        let mut path = vec![step];
        for equal in self.links().chunk_by(|a, b| a.0 == b.0) {
            for (price, splits) in equal.iter().map(price_and_splits) {
                step.ccp_alpha = price.max(f64::MIN_POSITIVE);
                step.impurity += price * splits as f64;
                step.leaves -= splits;
            }
            path.push(step);
        }
        path
    }

    /// The smallest of the best subtrees at the price `ccp_alpha`. A price of 0 prunes nothing.
    pub fn pruned(self, ccp_alpha: f64) -> Self {
        if ccp_alpha <= 0.0 {
            return self;
        }
        let mut is_cut = vec![false; self.nodes().len()];
        for (price, _, position) in self.links() {
            is_cut[position] = f64::from_bits(price) <= ccp_alpha;
        }
        self.cut_at(|position| is_cut[position])
    }
}
