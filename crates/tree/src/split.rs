//! The best split of one node.

use std::{hint::select_unpredictable, ops::Range};

use rayon::prelude::*;

use crate::criterion::Sweep;
use crate::runs::{ENTRIES_PER_TASK, Run};

/// Gaps that differ by a smaller share are equal but for rounding.
const EQUAL_GAPS: f64 = 1e-6;

/// The split that parts the first `len` entries of a run from the node's other rows.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cut {
    pub run: usize,
    pub len: usize,
    pub score: f64,
}

/// The sizes that the side of a split may have.
pub(crate) struct Sizes {
    pub rows: [usize; 2],
    pub weight: [f64; 2],
}

/// The number of runs in each task, for `runs` of `entries` entries in all. It depends on the data
/// alone, and so do the results.
pub(crate) fn runs_per_task(runs: usize, entries: usize) -> usize {
    runs.div_ceil((entries / ENTRIES_PER_TASK).clamp(1, 8))
        .max(1)
}

/// The search for the best cut of one node.
pub(crate) struct Search<'s, G> {
    pub runs: &'s [Run<'s>],
    pub sizes: Sizes,
    pub tolerance: f64,
    /// The distance between the values that a cut parts, as a share of their column's range.
    pub gap: G,
}

/// The best cut so far, with its gap once a tie has asked for it.
type Best = Option<(Cut, Option<f64>)>;

impl<G: Fn(Cut) -> f64 + Sync> Search<'_, G> {
    /// The best cut of any run. The runs have `entries` entries in all.
    pub fn best<S: Sweep>(&self, entries: usize, sweep: impl Fn() -> S + Sync) -> Option<Cut> {
        let (count, step) = (self.runs.len(), runs_per_task(self.runs.len(), entries));
        if step >= count {
            return self.best_of(0..count, sweep());
        }
        let tasks = (0..count).into_par_iter().step_by(step);
        let cuts = tasks.filter_map(|first| self.best_of(first..count.min(first + step), sweep()));
        let mut best = None;
        for cut in cuts.collect::<Vec<_>>() {
            self.offer(cut, &mut best);
        }
        best.map(|(cut, _)| cut)
    }

    fn best_of<S: Sweep>(&self, runs: Range<usize>, mut sweep: S) -> Option<Cut> {
        let Sizes {
            rows: [fewest, most],
            weight: [lightest, heaviest],
        } = self.sizes;
        let (mut best, mut bar) = (None, f64::NEG_INFINITY);
        for run in runs.filter(|&run| self.runs[run].entries.len() >= fewest) {
            let mut consider = |sweep: &S, len: usize, parts_values: bool| {
                let (numerator, denominator) = sweep.score();
                // One rare branch costs less than two that cannot be predicted.
                let numerator = select_unpredictable(parts_values, numerator, f64::NAN);
                if numerator >= bar * denominator
                    && (lightest..=heaviest).contains(&sweep.side_weight())
                {
                    let score = numerator / denominator;
                    self.offer(Cut { run, len, score }, &mut best);
                    bar = bar.max(score - self.tolerance);
                }
            };
            let entries = &*self.runs[run].entries;
            let visited = &entries[..entries.len().min(most + 1)];
            visited[..fewest]
                .iter()
                .for_each(|entry| sweep.add(entry.row()));
            for (len, entry) in (fewest..).zip(&visited[fewest..]) {
                consider(&sweep, len, entry.is_new_value());
                sweep.add(entry.row());
            }
            consider(&sweep, visited.len(), visited.len() <= most);
            sweep.clear(visited);
        }
        best.map(|(cut, _)| cut)
    }

    /// Makes `cut` the best if it beats the earlier ones.
    #[inline(always)]
    fn offer(&self, cut: Cut, best: &mut Best) {
        match best {
            Some((old, gap)) if cut.score <= old.score + self.tolerance => {
                if cut.score >= old.score - self.tolerance {
                    self.break_tie(cut, old, gap);
                }
            }
            _ => *best = Some((cut, None)),
        }
    }

    /// Small nodes have many equally good cuts. The one in the widest gap generalises best.
    #[inline(never)]
    fn break_tie(&self, cut: Cut, best: &mut Cut, best_gap: &mut Option<f64>) {
        let (gap, widest) = (
            (self.gap)(cut),
            *best_gap.get_or_insert_with(|| (self.gap)(*best)),
        );
        // Thresholds fall along a descending run, so there a later cut is the lower.
        let is_lower = cut.run == best.run && self.runs[cut.run].descends;
        if gap
            > widest
                * if is_lower {
                    1.0 - EQUAL_GAPS
                } else {
                    1.0 + EQUAL_GAPS
                }
        {
            (*best, *best_gap) = (cut, Some(gap));
        }
    }
}
