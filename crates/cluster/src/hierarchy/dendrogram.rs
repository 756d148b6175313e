//! The table of merges, and cuts through it.

use serde::{Deserialize, Serialize};
use wideberth_estimator::{Error, Result, parameter};

use crate::sets::{Numbering, Sets};

/// A merge of the clusters that hold two rows.
pub(super) struct Link {
    pub rows: [usize; 2],
    pub height: f64,
}

/// A row of SciPy's linkage matrix. With n rows, the nodes below n are the rows themselves, and
/// merge i makes node n + i.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Merge {
    /// The lower of the two nodes.
    pub left: usize,
    /// The higher.
    pub right: usize,
    /// Their distance.
    pub height: f64,
    /// The number of rows in both.
    pub size: usize,
}

/// Where a tree is cut into clusters.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cut {
    /// Before the last merges, so that exactly this many clusters are left.
    Count(usize),
    /// So that no cluster holds a merge above this height.
    Height(f64),
}

impl Cut {
    pub(super) fn validate(self, rows: usize) -> Result<()> {
        match self {
            Self::Count(k) => parameter::require(
                "k",
                k,
                (1..=rows).contains(&k),
                &format!("from 1 to the number of rows, {rows}"),
            ),
            Self::Height(height) => parameter::non_negative("height", height),
        }
    }
}

/// The merges that join all rows, in order.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Merge>")]
pub struct Dendrogram(Vec<Merge>);

impl TryFrom<Vec<Merge>> for Dendrogram {
    type Error = Error;

    fn try_from(merges: Vec<Merge>) -> Result<Self> {
        // A node's size turns 0 once it is merged.
        let mut sizes = vec![1; merges.len() + 1];
        for merge in &merges {
            let [left, right] =
                [merge.left, merge.right].map(|node| sizes.get_mut(node).map_or(0, std::mem::take));
            Error::check_saved(
                left > 0 && right > 0 && left + right == merge.size,
                "merges that form a tree",
            )?;
            parameter::non_negative("height", merge.height)?;
            sizes.push(merge.size);
        }
        Ok(Self(merges))
    }
}

impl Dendrogram {
    pub(super) fn from_links(links: &[Link]) -> Result<Self> {
        let rows = links.len() + 1;
        let sets = Sets::new(rows);
        let mut nodes: Vec<_> = (0..rows).map(|row| (row, 1)).collect();
        let merge = |(link, node): (&Link, usize)| {
            let [a, b] = link.rows.map(|row| nodes[sets.find(row)]);
            sets.unite(link.rows[0], link.rows[1]);
            nodes[sets.find(link.rows[0])] = (node, a.1 + b.1);
            Merge {
                left: a.0.min(b.0),
                right: a.0.max(b.0),
                height: link.height,
                size: a.1 + b.1,
            }
        };
        links
            .iter()
            .zip(rows..)
            .map(merge)
            .collect::<Vec<_>>()
            .try_into()
    }

    /// The merges. Their heights ascend, except with centroid and median linkage.
    pub fn merges(&self) -> &[Merge] {
        &self.0
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.0.len() + 1
    }

    /// The cluster of each row. Clusters are numbered in the order of their first rows.
    pub fn cut(&self, cut: Cut) -> Result<Vec<usize>> {
        let rows = self.rows();
        cut.validate(rows)?;
        let (sets, mut whole) = (Sets::new(2 * rows), vec![true; rows]);
        for (step, merge) in self.0.iter().enumerate() {
            let made = match cut {
                Cut::Count(k) => step < rows - k,
                Cut::Height(height) => {
                    merge.height <= height && whole[merge.left] && whole[merge.right]
                }
            };
            if made {
                sets.unite(merge.left, rows + step);
                sets.unite(merge.right, rows + step);
            }
            whole.push(made);
        }
        let mut numbering = Numbering::new(rows);
        Ok((0..rows).map(|row| numbering.of(sets.find(row))).collect())
    }
}
