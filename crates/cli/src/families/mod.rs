//! The families of algorithms, one in each file.

#[macro_use]
mod flags;

mod classify;
mod cluster;
mod linear_svm;
mod neural;
mod regression;
mod ssvm;
mod svm;
mod tree;

pub use cluster::{judge_clusters, log_likelihoods};
pub use regression::intervals;
pub use ssvm::n_best;

use crate::algorithm::{Algorithm, Family};

/// Every family, in the order of `--help`.
#[rustfmt::skip]
pub const FAMILIES: &[Family] = &[
    svm::FAMILY,
    linear_svm::FAMILY,
    classify::FAMILY,
    tree::FAMILY,
    neural::FAMILY,
    cluster::FAMILY,
    ssvm::FAMILY,
    regression::FAMILY,
];

pub fn algorithms() -> impl Iterator<Item = &'static Algorithm> {
    FAMILIES.iter().flat_map(|family| family.algorithms)
}

pub fn find(name: &str) -> Option<&'static Algorithm> {
    algorithms().find(|algorithm| algorithm.name == name)
}
