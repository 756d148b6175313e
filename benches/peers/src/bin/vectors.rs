//! Times our vector operations beside nalgebra's and sprs's, and prints `[name, peer, theirs, ours]`s.

use std::{convert::Infallible, hint::black_box};

use nalgebra::DVector;
use serde_json::{Value, json};
use sprs::CsVec;
use wideberth_peers::{Outcome, best};
use wideberth_vectors::{DenseVector, SparseVector};

/// Enough vectors that the processor cannot learn the branches of a merge by heart.
const VECTORS: usize = 16;
const VALUES_PER_RUN: usize = 4_000_000;

/// The seconds of one operation on two of `vectors`, which hold `len` values each.
fn time<V, R>(vectors: &[V], len: usize, operation: impl Fn(&V, &V) -> R) -> f64 {
    let calls = VALUES_PER_RUN / len;
    let Ok((seconds, ())) = best(|| {
        for call in 0..calls {
            let (a, b) = (call % VECTORS, call / VECTORS % VECTORS);
            black_box(operation(black_box(&vectors[a]), &vectors[b]));
        }
        Ok::<_, Infallible>(())
    });
    seconds / calls as f64
}

fn scrambled(seed: usize, index: usize) -> u32 {
    let state = ((seed << 32 | index) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((state ^ state >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as u32
}

fn values(seed: usize, len: usize) -> Vec<f64> {
    Vec::from_iter((0..len).map(|index| f64::from(scrambled(seed, index)) + 1.0))
}

/// Rows for each `name: ours, theirs`, which are expressions in `a` and `b`.
macro_rules! rows {
    ($peer:literal, $len:ident, $ours:ident, $theirs:ident, |$a:ident, $b:ident| $($name:literal: $our:expr, $their:expr;)*) => {
        [$(json!([
            format!("{}, {}", $name, $len),
            $peer,
            time(&$theirs, $len, |$a, $b| $their),
            time(&$ours, $len, |$a, $b| $our),
        ])),*]
    };
}

fn main() -> Outcome {
    let mut rows: Vec<Value> = Vec::new();
    for len in [4, 100, 1000, 100_000] {
        let all = (0..VECTORS).map(|seed| values(seed, len));
        let ours = Vec::from_iter(all.clone().map(DenseVector::new));
        let theirs = Vec::from_iter(all.map(DVector::from_vec));
        rows.extend(rows!("nalgebra", len, ours, theirs, |a, b|
            "dot": a.dot(b), a.dot(b);
            "distance": a.distance(b), a.metric_distance(b);
            "sum": a + b, a + b;
            "product": a * b, a.component_mul(b);
        ));
    }
    for len in [10, 200, 10_000] {
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for seed in 0..VECTORS {
            let indices = (0..len).map(|index| 20 * index as u32 + scrambled(seed, index) % 20);
            let indices = Vec::from_iter(indices);
            let wide = Vec::from_iter(indices.iter().map(|&index| index as usize));
            theirs.push(CsVec::new(20 * len, wide, values(seed, len)));
            ours.push(SparseVector::new(20 * len, indices, values(seed, len))?);
        }
        let dense = values(0, 20 * len);
        rows.extend(rows!("sprs", len, ours, theirs, |a, _b|
            "sparse dot": a.dot(_b), a.dot(_b);
            "sparse sum": a + _b, a + _b;
            "sparse distance": a.distance(_b), (a - _b).l2_norm();
            "sparse by dense": a.dot(&dense[..]), a.dot_dense(&dense);
        ));
    }
    println!("{}", Value::from(rows));
    Ok(())
}
