//! The best split of one node.

use rayon::prelude::*;

use crate::criterion::{Scale, Sweep};
use crate::runs::{ENTRIES_PER_TASK, Run};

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

/// The runs of all `rows` rows, with the columns in the order of their best cuts.
///
/// Small nodes have many equally good cuts. This order gives them to the columns that tell most
/// about all rows, which generalises better than the order of the matrix.
pub(crate) fn best_columns_first<'a, S: Sweep>(
    columns: Vec<[Run<'a>; 2]>,
    rows: usize,
    sweep: impl Fn() -> S + Sync,
) -> impl Iterator<Item = Run<'a>> {
    let sizes = Sizes {
        rows: [1, rows - 1],
        weight: [0.0, f64::INFINITY],
    };
    let Scale {
        useless, tolerance, ..
    } = sweep().scale();
    // Coarse steps keep rounding errors from ordering equal columns.
    let merit = |cut: Cut| ((cut.score - useless) / (1e5 * tolerance)).round() as u64;
    let merits = columns.par_iter().with_min_len(ENTRIES_PER_TASK / rows);
    let merits: Vec<_> = merits
        .map(|runs| search(runs, 0, sweep(), &sizes).map(merit))
        .collect();
    let mut columns = Vec::from_iter(merits.into_iter().zip(columns));
    columns.sort_by_key(|&(merit, _)| std::cmp::Reverse(merit));
    columns.into_iter().flat_map(|(_, runs)| runs)
}

/// The best cut of any run; of equally good ones, the first.
pub(crate) fn best_cut<S: Sweep>(
    runs: &[Run<'_>],
    entries: usize,
    sweep: impl Fn() -> S + Sync,
    sizes: &Sizes,
) -> Option<Cut> {
    let step = runs_per_task(runs.len(), entries);
    if step >= runs.len() {
        return search(runs, 0, sweep(), sizes);
    }
    let tasks = runs.par_chunks(step).enumerate();
    let cuts: Vec<Cut> = tasks
        .filter_map(|(task, runs)| search(runs, task * step, sweep(), sizes))
        .collect();
    let tolerance = sweep().scale().tolerance;
    let better = |best: Cut, cut: Cut| match cut.score > best.score + tolerance {
        true => cut,
        false => best,
    };
    cuts.into_iter().reduce(better)
}

fn search<S: Sweep>(runs: &[Run<'_>], first: usize, mut sweep: S, sizes: &Sizes) -> Option<Cut> {
    let Scale {
        perfect, tolerance, ..
    } = sweep.scale();
    let [fewest, most] = sizes.rows;
    let (mut best, mut top) = (None, f64::NEG_INFINITY);
    for (
        run,
        Run {
            entries,
            is_positive,
            ..
        },
    ) in (first..).zip(runs)
    {
        if entries.len() < fewest {
            continue;
        }
        // Thresholds fall along a positive run, so there a later cut wins a tie.
        let margin = if *is_positive { -tolerance } else { tolerance };
        let mut bar = top + tolerance;
        let mut consider = |sweep: &S, len: usize, parts_values: bool| {
            let (numerator, denominator) = sweep.score();
            // One rare branch costs less than two that cannot be predicted.
            let numerator = std::hint::select_unpredictable(parts_values, numerator, f64::NAN);
            if numerator > bar * denominator
                && (sizes.weight[0]..=sizes.weight[1]).contains(&sweep.side_weight())
            {
                let score = numerator / denominator;
                top = top.max(score);
                (best, bar) = (Some(Cut { run, len, score }), top + margin);
            }
        };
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
        if top >= perfect - tolerance {
            break;
        }
    }
    best
}
