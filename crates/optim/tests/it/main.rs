//! The optimisers, held against their papers and against known minima.

mod drivers;
mod rules;

#[test]
fn every_simd_level() {
    wideberth_testkit::at_every_simd_level("rules::");
}
