//! The vectors, matrices and their arithmetic, held against naive versions.

mod exp;
mod interop;
mod matrix;
mod measures;
mod products;
mod tiles;
mod vectors;

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

#[test]
fn every_simd_level() {
    wideberth_testkit::at_every_simd_level("");
}

fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Two equally long lists of small integers, whose sums are exact in any order and precision. Each
/// has its own share of zeros, from none to nearly all.
fn integer_pairs() -> impl Strategy<Value = (Vec<f64>, Vec<f64>)> {
    let list = |len| {
        (0..40).prop_flat_map(move |rarity: i32| {
            let value = (-9..=9_i32, 0..=rarity * rarity / 40);
            let value = value.prop_map(|(value, draw)| if draw == 0 { value.into() } else { 0.0 });
            prop::collection::vec(value, len)
        })
    };
    prop_oneof![0..40_usize, 0..700_usize].prop_flat_map(move |len| (list(len), list(len)))
}
