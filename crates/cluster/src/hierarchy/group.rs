//! Clusters as lists of rows, whose linkage follows from the distances of those rows.

use super::Linkage;

/// The rows of a cluster.
#[derive(Clone)]
pub(super) struct Group {
    pub size: f64,
    /// Each row with its weight in a mean over the group. Equal rows may stand for each other.
    pub members: Vec<(usize, f64)>,
}

impl Group {
    /// `row` and its copies, `size` in all.
    pub fn of(row: usize, size: f64) -> Self {
        Self {
            size,
            members: vec![(row, 1.0)],
        }
    }

    /// One of the rows.
    pub fn row(&self) -> usize {
        self.members[0].0
    }

    /// Takes in `other`. Ward's linkage needs no rows, and keeps only the first.
    pub fn absorb(&mut self, other: &Self, linkage: Linkage) {
        let share = linkage.share(self.size, other.size);
        self.size += other.size;
        if linkage != Linkage::Ward {
            self.members
                .iter_mut()
                .for_each(|member| member.1 *= 1.0 - share);
            self.members.extend(
                other
                    .members
                    .iter()
                    .map(|&(row, weight)| (row, weight * share)),
            );
        }
    }
}

impl Linkage {
    /// The weight of the second of two clusters of these sizes in their union.
    pub(super) fn share(self, first: f64, second: f64) -> f64 {
        match self {
            Self::Weighted | Self::Median => 0.5,
            _ => second / (first + second),
        }
    }

    /// The distance of two groups so far, after one more pair of their rows.
    #[inline(always)]
    pub(super) fn with_pair(self, so_far: f64, weight: f64, distance: f64) -> f64 {
        match self {
            Self::Complete => so_far.max(distance),
            _ => so_far + weight * distance,
        }
    }
}
