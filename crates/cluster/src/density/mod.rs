//! Clusters as dense regions.

mod blocks;
mod boxes;
mod dbscan;
mod extraction;
mod optics;

pub use dbscan::{Dbscan, DbscanModel};
pub use extraction::{Extraction, Reachability};
pub use optics::{Optics, OpticsModel};

/// The number of clusters that `labels` name.
fn count(labels: &[Option<usize>]) -> usize {
    labels.iter().flatten().max().map_or(0, |last| last + 1)
}

/// Whether `labels` name no more clusters than they have rows.
fn are_labels(labels: &[Option<usize>]) -> bool {
    labels.iter().flatten().all(|&label| label < labels.len())
}
