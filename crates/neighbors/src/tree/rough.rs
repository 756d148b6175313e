//! The leaves again in single precision. With many columns, most leaves that a search opens hold
//! nothing within reach, and these show it at half the cost.

use rayon::prelude::*;
use wideberth_vectors::MatrixView;
use wideberth_vectors::simd::{Aligned, Simd, load, prelude::*, splat};

use super::{LEAF, WIDEST, lanes};
use crate::Screen;

/// `[leaf][column][lane]`, less an origin and scaled.
#[derive(Debug)]
pub(super) struct Rough {
    screen: Screen,
    origin: Vec<f64>,
    values: Aligned<f32>,
    /// The greatest squared norm in each leaf.
    norms: Vec<f32>,
}

/// A query in the same form, with the value above which a point is out of its reach.
pub(super) struct Probe<'a> {
    rough: &'a Rough,
    point: [f32; WIDEST],
    slack: f64,
    bar: f32,
}

impl Rough {
    /// Rounds the `leaves` of the points `x`, which have at most [`WIDEST`] columns.
    pub fn new(x: &MatrixView<'_>, leaves: &[f64]) -> Self {
        let columns = x.columns();
        let screen = Screen::new(x.magnitude(), columns, columns);
        let (origin, mut values) = (x.typical_values(0..columns), Aligned::zeros(leaves.len()));
        let pairs = values
            .par_chunks_mut(columns * LEAF)
            .zip(leaves.par_chunks(columns * LEAF));
        let round = |(rough, leaf): (&mut [f32], &[f64])| {
            let mut norms = [0.0; LEAF];
            for ((rough, line), origin) in
                rough.chunks_mut(LEAF).zip(leaf.chunks(LEAF)).zip(&origin)
            {
                for ((rough, value), norm) in rough.iter_mut().zip(line).zip(&mut norms) {
                    *rough = ((value - origin) * screen.scale()) as f32;
                    *norm += *rough * *rough;
                }
            }
            norms.into_iter().fold(0.0, f32::max)
        };
        let norms = pairs.with_min_len(128).map(round).collect();
        Self {
            screen,
            origin,
            values,
            norms,
        }
    }

    #[inline(always)]
    fn leaf(&self, leaf: usize) -> &[[f32; LEAF]] {
        &self.values.as_chunks().0[leaf * self.origin.len()..][..self.origin.len()]
    }

    /// Those of the `chosen` points of leaf `a` that may have a point of leaf `b` within `limit`.
    #[inline(always)]
    pub fn sift<S: Simd>(&self, simd: S, a: usize, chosen: u32, b: usize, limit: f64) -> u32 {
        let (bar, mut kept) = (
            self.screen
                .threshold(limit, self.screen.slack(self.norms[a].into())),
            0,
        );
        for lane in lanes(chosen) {
            let point = self.leaf(a).iter().map(|line| line[lane]);
            kept |= u32::from(self.reaches(simd, point, b, bar)) << lane;
        }
        kept
    }

    /// Whether the value from `point` to any point of `leaf` is within `bar`.
    #[inline(always)]
    fn reaches<S: Simd>(
        &self,
        simd: S,
        point: impl Iterator<Item = f32>,
        leaf: usize,
        bar: f32,
    ) -> bool {
        const MOST_VECTORS: usize = LEAF / 4;
        let (mut sums, vectors) = ([splat(simd, 0.0_f32); MOST_VECTORS], LEAF / S::f32s::LEN);
        for (line, value) in self.leaf(leaf).iter().zip(point) {
            for (vector, sum) in sums[..vectors].iter_mut().enumerate() {
                let difference = load(simd, line, vector * S::f32s::LEN) - value;
                *sum = difference.mul_add(difference, *sum);
            }
        }
        let mut least = sums[0];
        for &sum in &sums[1..vectors] {
            least = least.min(sum);
        }
        least.simd_le(bar).to_bitmask() != 0
    }

    #[inline(always)]
    pub fn probe(&self, query: impl Iterator<Item = f64>, limit: f64) -> Probe<'_> {
        let (mut point, mut norm) = ([0.0; WIDEST], 0.0);
        for ((rough, value), origin) in point.iter_mut().zip(query).zip(&self.origin) {
            let scaled = (value - origin) * self.screen.scale();
            (*rough, norm) = (scaled as f32, norm + scaled * scaled);
        }
        let slack = self.screen.slack(norm);
        Probe {
            rough: self,
            point,
            slack,
            bar: self.screen.threshold(limit, slack),
        }
    }
}

impl Probe<'_> {
    #[inline(always)]
    pub fn narrow(&mut self, limit: f64) {
        self.bar = self.rough.screen.threshold(limit, self.slack);
    }

    /// Whether every point of `leaf` is out of reach.
    #[inline(always)]
    pub fn misses<S: Simd>(&self, simd: S, leaf: usize) -> bool {
        !self
            .rough
            .reaches(simd, self.point.iter().copied(), leaf, self.bar)
    }
}
