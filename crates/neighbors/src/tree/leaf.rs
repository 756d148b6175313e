//! Measuring a whole leaf at once. Bit i of a mask stands for the leaf's i-th position.

use wideberth_vectors::simd::{Simd, load, prelude::*};
use wideberth_vectors::vectorized;

use super::{KdTree, LEAF, Node, separation};
use crate::norm::specialized;

impl KdTree {
    #[inline(always)]
    pub(super) fn leaf(&self, leaf: usize) -> &[[f64; LEAF]] {
        &self.values.as_chunks().0[leaf * self.columns..][..self.columns]
    }

    /// The mask of all points in `leaf`.
    #[inline(always)]
    pub fn occupied(&self, leaf: usize) -> u32 {
        u32::MAX >> ((leaf + 1) * LEAF).saturating_sub(self.rows.len())
    }

    /// Writes the norms from `point` to the points of `leaf`, and marks those within `limit`.
    pub fn measure(&self, leaf: usize, point: &[f64], limit: f64, norms: &mut [f64; LEAF]) -> u32 {
        vectorized!(simd => {
            *norms = self.norms(leaf, point.iter().copied(), |value, other| value - other);
            within(simd, norms, limit) & self.occupied(leaf)
        })
    }

    /// Calls `visit(lane, near)` for the `chosen` points of the leaf `a`, where `near` marks the
    /// points of the leaf `b` within `limit`. It may skip those that have none.
    pub fn adjacent(
        &self,
        a: Node,
        chosen: u32,
        b: Node,
        limit: f64,
        mut visit: impl FnMut(usize, u32),
    ) {
        let mut masks = [0; LEAF];
        super::lanes(self.adjacency(a, chosen, b, limit, &mut masks))
            .for_each(|lane| visit(lane, masks[lane]));
    }

    /// Writes the masks of the points that may be near one of `b`, and marks those points.
    fn adjacency(&self, a: Node, chosen: u32, b: Node, limit: f64, masks: &mut [u32; LEAF]) -> u32 {
        vectorized!(simd => {
            let sides = self.bounds(b).iter().copied();
            let gaps = self.norms(a.leaf, sides, |value, side| separation(side, [value; 2]));
            let mut near = chosen & within(simd, &gaps, limit);
            if let Some(rough) = &self.rough {
                near = rough.sift(simd, a.leaf, near, b.leaf, limit);
            }
            for lane in super::lanes(near) {
                let point = self.leaf(a.leaf).iter().map(|column| column[lane]);
                let norms = self.norms(b.leaf, point, |value, other| value - other);
                masks[lane] = within(simd, &norms, limit) & self.occupied(b.leaf);
            }
            near
        })
    }

    /// For each point of `leaf`, the norm of its differences from one `other` in each column.
    #[inline(always)]
    pub(super) fn norms<T: Copy>(
        &self,
        leaf: usize,
        others: impl Iterator<Item = T>,
        difference: impl Fn(f64, T) -> f64,
    ) -> [f64; LEAF] {
        let (norm, mut totals) = (self.gauge.norm(), [0.0; LEAF]);
        specialized!(norm => for (column, other) in self.leaf(leaf).iter().zip(others) {
            for lane in 0..LEAF {
                totals[lane] = norm.add(totals[lane], difference(column[lane], other));
            }
        });
        totals
    }
}

#[inline(always)]
pub(super) fn within<S: Simd, const N: usize>(simd: S, norms: &[f64; N], limit: f64) -> u32 {
    let mut mask = 0;
    for vector in 0..N / S::f64s::LEN {
        let at = vector * S::f64s::LEN;
        mask |= load::<f64, S>(simd, norms, at).simd_le(limit).to_bitmask() << at;
    }
    mask as u32
}

/// The lane of the least of the `chosen` norms, and that norm, which it puts out of reach. If an
/// unchosen one is less, it takes the first instead.
#[inline(always)]
pub(super) fn take_least<S: Simd>(simd: S, norms: &mut [f64; LEAF], chosen: u32) -> (usize, f64) {
    let mut least = load::<f64, S>(simd, norms, 0);
    for vector in 1..LEAF / S::f64s::LEN {
        least = least.min(load::<f64, S>(simd, norms, vector * S::f64s::LEN));
    }
    let best = chosen & within(simd, norms, least.reduce_min());
    let lane = if best == 0 { chosen } else { best }.trailing_zeros() as usize % LEAF;
    let taken = norms[lane];
    // Writing one norm alone would stall the next load of its vector.
    for (at, norm) in norms.iter_mut().enumerate() {
        *norm = if at == lane { f64::INFINITY } else { *norm };
    }
    (lane, taken)
}
