//! The families of algorithms, one in each file.

mod svm;

use crate::algorithm::{Algorithm, Family};

/// Every family, in the order of `--help`.
#[rustfmt::skip]
pub const FAMILIES: &[Family] = &[
    svm::FAMILY,
];

pub fn algorithms() -> impl Iterator<Item = &'static Algorithm> {
    FAMILIES.iter().flat_map(|family| family.algorithms)
}
