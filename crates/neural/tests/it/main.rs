//! The tests of the perceptrons.

mod mlp;
mod perceptron;

#[test]
fn every_simd_level_learns() {
    wideberth_testkit::at_every_simd_level("matches");
}
