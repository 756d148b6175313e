//! The rule that chooses each round's working set.

use crate::variables::{Extremes, Variable};

/// The number of variables that a working set takes from each source.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sizes {
    /// The worst violators.
    pub fresh: usize,
    /// The free variables of the previous set. Without them the solver zigzags between sets.
    pub carried: usize,
}

/// The places among `active` of the next working set, the newest members first.
pub(crate) fn next(
    active: &[Variable],
    extremes: &[Extremes; 2],
    previous: &[usize],
    sizes: Sizes,
) -> Vec<usize> {
    if active.len() <= sizes.fresh + sizes.carried {
        return (0..active.len()).collect();
    }
    let carried: Vec<_> = previous
        .iter()
        .copied()
        .filter(|&place| active[place].is_free())
        .take(sizes.carried)
        .collect();
    let mut taken = vec![false; active.len()];
    carried.iter().for_each(|&place| taken[place] = true);

    let mut chosen = Vec::with_capacity(sizes.fresh + carried.len());
    let mut keys = vec![0; active.len() + 1];
    let violated = || {
        (0..)
            .zip(extremes)
            .filter(|(_, extremes)| extremes.highest > extremes.lowest)
    };
    let count = (sizes.fresh / (2 * violated().count().max(1))).max(1);
    for (group, extremes) in violated() {
        let gap = extremes.highest - extremes.lowest;
        for rising in [true, false] {
            let shortfall = |variable: &Variable| match rising {
                true => extremes.highest - variable.rising_score(),
                false => variable.falling_score() - extremes.lowest,
            };
            // A key sorts by how far the variable is from being the worst, and then by place.
            let mut violators = 0;
            for (place, (variable, &taken)) in active.iter().zip(&taken).enumerate() {
                let shortfall = (shortfall(variable) * gap.recip()) as f32;
                keys[violators] = u64::from(shortfall.to_bits()) << 32 | place as u64;
                violators += usize::from((shortfall < 1.0) & !taken & (variable.group == group));
            }
            if violators > count {
                keys[..violators].select_nth_unstable(count);
            }
            for &key in &keys[..violators.min(count)] {
                let place = key as u32 as usize;
                taken[place] = true;
                chosen.push(place);
            }
        }
    }
    chosen.extend(carried);
    chosen
}
