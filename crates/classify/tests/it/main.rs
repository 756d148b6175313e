//! The tests of the classic classifiers.

mod conformance;
mod hard_cases;
mod peer;

#[test]
fn every_simd_level_agrees_with_the_peer() {
    wideberth_testkit::at_every_simd_level("peer::");
}
