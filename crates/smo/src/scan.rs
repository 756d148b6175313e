//! The two vectorised passes over a working set that each step makes.
//!
//! A pass finds a maximum and its position together, by writing each position into the lowest
//! bits of its value. That blurs near-ties only.

use std::ops::Range;

use wideberth_vectors::Float;
use wideberth_vectors::simd::{Aligned, Lanes, Simd, load, prelude::*, splat, store};

/// The most variables that the passes can tell apart.
pub(crate) const MAX_LEN: usize = 1 << 11;
const POSITION_BITS: u64 = MAX_LEN as u64 - 1;

/// The working set's values that the passes read, padded to whole vectors.
pub(crate) struct Arrays<T> {
    pub scores: Aligned<T>,
    pub diagonal: Aligned<T>,
    /// 0 where the variable can rise, and otherwise hugely negative.
    rise_masks: Aligned<T>,
    /// 0 where the variable can fall, and otherwise hugely negative.
    fall_masks: Aligned<T>,
    positions: Aligned<T>,
}

/// The positions of the highest score that can rise and the lowest that can fall.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Pair {
    pub rising: usize,
    pub falling: usize,
}

impl<T: Float> Arrays<T> {
    pub fn new(scores: Aligned<T>, diagonal: Aligned<T>) -> Self {
        let len = scores.len();
        let positions =
            Aligned::collect((0..len).map(|position| T::from_bit_pattern(position as u64)));
        Self {
            scores,
            diagonal,
            rise_masks: Aligned::zeros(len),
            fall_masks: Aligned::zeros(len),
            positions,
        }
    }

    #[inline(always)]
    pub fn set_freedom(&mut self, position: usize, can_rise: bool, can_fall: bool) {
        // −∞ would turn into NaN when a position is written into it.
        let mask = |allowed| {
            std::hint::select_unpredictable(allowed, T::ZERO, T::from_f64(-0.25) * T::MAX)
        };
        self.rise_masks[position] = mask(can_rise);
        self.fall_masks[position] = mask(can_fall);
    }

    /// How far the pair's scores are apart; hugely negative if either cannot move.
    #[inline(always)]
    pub fn violation(&self, Pair { rising, falling }: Pair) -> T {
        (self.scores[rising] + self.rise_masks[rising])
            + (self.fall_masks[falling] - self.scores[falling])
    }

    /// Subtracts `step`·(`rising_row` − `falling_row`) from the scores of `group`, and returns
    /// its maximal violating pair.
    #[inline(always)]
    pub fn update<S: Simd>(
        &mut self,
        simd: S,
        group: Range<usize>,
        step: T,
        rising_row: &[T],
        falling_row: &[T],
    ) -> Pair {
        let lanes = Lanes::<T, S>::LEN;
        let scores = self.scores[group.clone()].chunks_exact_mut(lanes);
        let [rising_row, falling_row, rise_masks, fall_masks, positions] = [
            rising_row,
            falling_row,
            &self.rise_masks,
            &self.fall_masks,
            &self.positions,
        ]
        .map(|values| values[group.clone()].chunks_exact(lanes));
        let (mut rising, mut falling) = (Best::<T, S>::new(simd), Best::<T, S>::new(simd));
        for (((scores, rows), masks), positions) in scores
            .zip(rising_row.zip(falling_row))
            .zip(rise_masks.zip(fall_masks))
            .zip(positions)
        {
            let score = (load(simd, rows.1, 0) - load(simd, rows.0, 0))
                .mul_add(step, load(simd, scores, 0));
            store(simd, scores, 0, score);
            rising.offer(load(simd, masks.0, 0) + score, load(simd, positions, 0));
            falling.offer(load(simd, masks.1, 0) - score, load(simd, positions, 0));
        }
        Pair {
            rising: rising.position(),
            falling: falling.position(),
        }
    }

    /// The variable of `group` whose step with `rising` lowers the objective most: the one with
    /// the largest violation² / curvature.
    #[inline(always)]
    pub fn best_partner<S: Simd>(
        &self,
        simd: S,
        group: Range<usize>,
        rising: usize,
        row: &[T],
        least_curvature: T,
    ) -> usize {
        let lanes = Lanes::<T, S>::LEN;
        let [row, scores, diagonal, fall_masks, positions] = [
            row,
            &self.scores,
            &self.diagonal,
            &self.fall_masks,
            &self.positions,
        ]
        .map(|values| values[group.clone()].chunks_exact(lanes));
        let (own_score, own_diagonal) = (self.scores[rising], self.diagonal[rising]);
        let mut best = Best::<T, S>::new(simd);
        for ((((row, diagonal), scores), masks), positions) in
            row.zip(diagonal).zip(scores).zip(fall_masks).zip(positions)
        {
            let violation = (load(simd, masks, 0) - load(simd, scores, 0) + own_score).max(T::ZERO);
            let curvature =
                load(simd, row, 0).mul_add(T::from(-2_i8), load(simd, diagonal, 0) + own_diagonal);
            best.offer(
                violation * curvature.max(least_curvature).approximate_recip() * violation,
                load(simd, positions, 0),
            );
        }
        best.position()
    }
}

/// A running maximum that carries its position.
struct Best<T: Float, S: Simd>(Lanes<T, S>);

impl<T: Float, S: Simd> Best<T, S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self(splat(simd, -T::MAX))
    }

    #[inline(always)]
    fn offer(&mut self, values: Lanes<T, S>, positions: Lanes<T, S>) {
        let value_bits = splat(values.token(), T::from_bit_pattern(!POSITION_BITS)).to_bits();
        self.0 = self.0.max(Lanes::<T, S>::from_bits(
            values.to_bits() & value_bits | positions.to_bits(),
        ));
    }

    #[inline(always)]
    fn position(self) -> usize {
        (self.0.reduce_max().bit_pattern() & POSITION_BITS) as usize
    }
}
