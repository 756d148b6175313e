//! The rule that chooses each round's working set: the worst violators, and the free variables of
//! the previous set. Without those the solver zigzags between sets.

use std::ops::RangeInclusive;

use crate::variables::{Extremes, Variable};

/// About this many variables are sampled to guess how bad a violator must be to be chosen.
const SAMPLE: usize = 512;

/// The sizes that suit the cost of a row.
#[derive(Debug, Clone)]
pub(crate) struct Limits {
    /// How many violators a working set may take.
    pub fresh: RangeInclusive<usize>,
    /// The most variables that it may keep from the previous one.
    pub carried: usize,
    /// The number of changed rows between two attempts at shrinking.
    pub shrinking_interval: usize,
    /// Variables may have been set aside too early, so they are brought back after this many times
    /// the work of doing so.
    pub restoring_interval: usize,
}

#[derive(Default)]
pub(crate) struct WorkingSet {
    /// The members' places among the active variables, the newest first.
    pub places: Vec<usize>,
    /// The values that the newest members had when they joined.
    fresh_values: Vec<f64>,
    /// How many violators to take next.
    fresh: usize,
    /// How many free members to keep next.
    carried: usize,
}

impl WorkingSet {
    pub fn choose(&mut self, active: &[Variable], extremes: &[Extremes; 2], limits: &Limits) {
        self.fresh = self.fresh.clamp(*limits.fresh.start(), *limits.fresh.end());
        self.carried = self.carried.max(*limits.fresh.start()).min(limits.carried);
        let carried = self
            .places
            .iter()
            .copied()
            .filter(|&place| active[place].is_free());
        let carried: Vec<_> = carried.take(self.carried).collect();
        if active.len() <= self.fresh + carried.len().max(self.fresh) {
            self.places = (0..active.len()).collect();
            return self.fresh_values.clear();
        }
        let mut taken = vec![false; active.len()];
        carried.iter().for_each(|&place| taken[place] = true);
        self.places.clear();
        let violated = || {
            (0..)
                .zip(extremes)
                .filter(|(_, extremes)| extremes.highest > extremes.lowest)
        };
        let count = (self.fresh / (2 * violated().count().max(1))).max(1);
        for (group, &extremes) in violated() {
            for place in worst_violators(active, &taken, group, extremes, count) {
                if !std::mem::replace(&mut taken[place], true) {
                    self.places.push(place);
                }
            }
        }
        self.fresh_values = self
            .places
            .iter()
            .map(|&place| active[place].value)
            .collect();
        self.places.extend(carried);
    }

    /// Takes more violators next time if most of these have moved, and fewer if few have. Keeps more
    /// members if the set took many `steps`, since its variables then depend strongly on each other.
    pub fn adapt(&mut self, active: &[Variable], steps: u64) {
        let steps_each = steps as f64 / self.places.len() as f64;
        if steps_each > 1.0 {
            self.carried *= 2;
        } else if steps_each < 0.6 {
            self.carried -= self.carried / 4;
        }
        let moved = self
            .places
            .iter()
            .zip(&self.fresh_values)
            .filter(|&(&place, &then)| active[place].value != then)
            .count();
        if 5 * moved > 4 * self.fresh {
            self.fresh *= 2;
        } else if 2 * moved < self.fresh {
            self.fresh /= 2;
        }
    }
}

/// The places of up to `count` of the highest scores that can rise in a group, and of as many of
/// the lowest that can fall, leaving out those that are taken or in no violating pair.
fn worst_violators(
    active: &[Variable],
    taken: &[bool],
    group: u8,
    extremes: Extremes,
    count: usize,
) -> impl Iterator<Item = usize> + use<> {
    let gap = extremes.highest - extremes.lowest;
    // For each direction, keys that sort by the distance from the worst score and then by place.
    let candidates = |stride: usize, cutoffs: [f64; 2]| {
        let mut keys = [(); 2].map(|()| Vec::with_capacity(4 * SAMPLE));
        for (place, variable) in active.iter().enumerate().step_by(stride) {
            let shortfalls = [
                extremes.highest - variable.rising_score(),
                variable.falling_score() - extremes.lowest,
            ];
            for ((keys, shortfall), cutoff) in keys.iter_mut().zip(shortfalls).zip(cutoffs) {
                if shortfall < cutoff && variable.group == group && !taken[place] {
                    keys.push(u64::from(((shortfall / gap) as f32).to_bits()) << 32 | place as u64);
                }
            }
        }
        keys
    };
    let stride = active.len() / SAMPLE;
    let mut cutoffs = [gap; 2];
    if stride >= 4 {
        let rank = 3 * count / (2 * stride) + 4;
        for (cutoff, mut keys) in cutoffs
            .iter_mut()
            .zip(candidates(stride, [gap; 2]))
            .filter(|(_, keys)| keys.len() > rank)
        {
            let share = f32::from_bits((*keys.select_nth_unstable(rank).1 >> 32) as u32);
            *cutoff = gap * (f64::from(share) + 1e-6).min(1.0);
        }
    }
    candidates(1, cutoffs)
        .into_iter()
        .flat_map(move |mut keys| {
            if keys.len() > count {
                keys.select_nth_unstable(count);
            }
            keys.into_iter().take(count).map(|key| key as u32 as usize)
        })
}
