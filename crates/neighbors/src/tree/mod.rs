//! A k-d tree whose dimension is chosen at run time.
//!
//! Points are ordered so that each node owns a run of *positions*. A leaf holds [`LEAF`] of them,
//! column by column, and is measured against a query in a few vector instructions. Besides
//! searching, the tree shows its nodes to algorithms that treat whole boxes at once; those work with
//! *norms* (see [`Norm`](crate::Norm)), which [`KdTree::limit`] and [`KdTree::distance`] convert.

mod build;
mod leaf;
mod rough;
mod search;

use std::ops::Range;

use wideberth_estimator::{Error, Result, Samples};
use wideberth_vectors::{MatrixView, simd::Aligned};

use crate::Distance;
use crate::distance::Gauge;
use crate::norm::greater;

/// The number of positions in a leaf. Only the last leaf can have fewer points.
pub const LEAF: usize = 32;

/// Up to this many columns, a search opens few leaves in vain.
pub(crate) const NARROW: usize = 5;
/// With more columns than this, it opens nearly all.
pub(crate) const WIDEST: usize = 20;

/// The set bits of a mask over a leaf, in ascending order.
#[inline(always)]
pub fn lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// A box of the tree, with the leaves in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Node {
    /// A number below [`KdTree::nodes`].
    pub id: usize,
    /// The first leaf. Leaf l has the positions from l·[`LEAF`] on.
    pub leaf: usize,
    /// The number of leaves.
    pub leaves: usize,
}

impl Node {
    /// The two halves, unless this is a leaf.
    #[inline(always)]
    pub fn children(self) -> Option<[Self; 2]> {
        let Self { id, leaf, leaves } = self;
        let half = leaves / 2;
        (half > 0).then(|| {
            [
                Self {
                    id: id + 1,
                    leaf,
                    leaves: half,
                },
                Self {
                    id: id + 2 * half,
                    leaf: leaf + half,
                    leaves: leaves - half,
                },
            ]
        })
    }
}

/// A k-d tree.
///
/// ```
/// use wideberth_neighbors::{KdTree, Nearest, Wanted};
/// use wideberth_vectors::Dense;
///
/// let tree = KdTree::new(&Dense::from_rows(&[[0.0], [2.0], [7.0]])?.into())?;
/// let mut found = Nearest::new(Wanted::nearest(2));
/// tree.search(&[6.0], &mut found);
/// assert_eq!(found.unsorted()[1].distance, 4.0);
/// # Ok::<(), wideberth_estimator::Error>(())
/// ```
#[derive(Debug)]
pub struct KdTree {
    gauge: Gauge,
    columns: usize,
    /// The row at each position.
    rows: Vec<u32>,
    /// `[leaf][column][lane]`. The last point fills the last leaf.
    values: Aligned<f64>,
    rough: Option<rough::Rough>,
    /// `[node][column]`: the least and the greatest value.
    boxes: Vec<[f64; 2]>,
    /// The lowest row in each node.
    first_rows: Vec<u32>,
    fans: search::Fans,
}

impl KdTree {
    pub(crate) const MAX_POINTS: usize = u32::MAX as usize;

    /// The tree for Euclidean distances among the rows of `x`, of which it keeps a dense copy.
    pub fn new(x: &MatrixView<'_>) -> Result<Self> {
        Gauge::PLAIN.check(x)?;
        if x.columns() == 0 || !(1..=Self::MAX_POINTS).contains(&x.len()) {
            return Err(Error::Data(format!(
                "a tree needs a column and from 1 to {} rows",
                Self::MAX_POINTS
            )));
        }
        Ok(Self::build(x, Gauge::PLAIN))
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The row at each position.
    pub fn rows(&self) -> &[u32] {
        &self.rows
    }

    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.first_rows.len()
    }

    /// The node that holds every point.
    pub fn root(&self) -> Node {
        Node {
            id: 0,
            leaf: 0,
            leaves: self.rows.len().div_ceil(LEAF),
        }
    }

    /// The positions in `node`.
    #[inline]
    pub fn positions(&self, node: Node) -> Range<usize> {
        node.leaf * LEAF..self.rows.len().min((node.leaf + node.leaves) * LEAF)
    }

    /// Copies the point at `position` into `buffer`, and returns it.
    #[inline]
    pub fn point<'b>(&self, position: usize, buffer: &'b mut Vec<f64>) -> &'b [f64] {
        buffer.clear();
        buffer.extend(
            self.leaf(position / LEAF)
                .iter()
                .map(|column| column[position % LEAF]),
        );
        buffer
    }

    /// The distance that a norm stands for.
    #[inline(always)]
    pub fn distance(&self, norm: f64) -> f64 {
        self.gauge.distance(norm)
    }

    /// The greatest norm whose distance is within `radius`.
    pub fn limit(&self, radius: f64) -> f64 {
        let mut limit = self.gauge.limit(radius);
        while self.gauge.distance == Distance::Euclidean && self.distance(limit) > radius {
            limit = limit.next_down();
        }
        limit
    }

    #[inline(always)]
    fn bounds(&self, node: Node) -> &[[f64; 2]] {
        &self.boxes[node.id * self.columns..][..self.columns]
    }

    /// No point of `node` has a smaller norm from `point` than this.
    #[inline(always)]
    pub fn gap(&self, node: Node, point: &[f64]) -> f64 {
        let sides = self.bounds(node).iter().zip(point);
        self.gauge
            .norm()
            .of(sides.map(|(&side, &value)| separation(side, [value; 2])))
    }

    /// No point of `a` has a smaller norm from one of `b` than this.
    #[inline(always)]
    pub fn gap_between(&self, a: Node, b: Node) -> f64 {
        let sides = self.bounds(a).iter().zip(self.bounds(b));
        self.gauge.norm().of(sides.map(|(&a, &b)| separation(a, b)))
    }
}

/// The space between two intervals.
#[inline(always)]
fn separation([low, high]: [f64; 2], [other_low, other_high]: [f64; 2]) -> f64 {
    greater(greater(low - other_high, other_low - high), 0.0)
}
