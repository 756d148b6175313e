//! The nearest centre of each row: screened in single precision, with near-ties settled exactly.

use rayon::prelude::*;
use wideberth_vectors::simd::{Aligned, Simd, load, prelude::*, splat, store};
use wideberth_vectors::vectorized;

use super::space::{Space, Targets};

/// The most rows in a block.
const BLOCK: usize = 256;

/// Rounds a bound outwards, by more than the error of the few operations that made it.
pub(super) const UP: f32 = 1.0 + 4.0 * f32::EPSILON;
pub(super) const DOWN: f32 = 1.0 - 4.0 * f32::EPSILON;

/// Bounds on the scaled distance whose exact square is `squared`.
#[inline]
pub(super) fn bracket(space: &Space<'_>, squared: f64) -> (f32, f32) {
    let distance = (squared.sqrt() * space.scale) as f32;
    (
        distance * DOWN - f32::MIN_POSITIVE,
        distance * UP + f32::MIN_POSITIVE,
    )
}

/// A row's nearest centre, with bounds on its scaled distances.
pub(super) struct Found<'a> {
    pub centre: u32,
    /// At least the distance to that centre.
    pub upper: f32,
    /// At most the distance to any other.
    pub lower: f32,
    /// The row's column of the block.
    rough: std::iter::StepBy<std::slice::Iter<'a, f32>>,
    slack: f32,
    relative: f32,
}

impl Found<'_> {
    /// At most the distance to each centre.
    #[inline]
    pub fn lowers(&self) -> impl Iterator<Item = f32> {
        let (slack, shrink) = (self.slack, DOWN / (1.0 + self.relative));
        self.rough
            .clone()
            .map(move |value| ((value - slack).max(0.0) * shrink).sqrt())
    }
}

/// Hands `visit` the position and the result of each of `rows`.
pub(super) fn scan(
    space: &Space<'_>,
    targets: &Targets,
    rows: &[usize],
    mut visit: impl FnMut(usize, &Found<'_>),
) {
    let block_rows = if targets.len() > 64 { BLOCK / 2 } else { BLOCK };
    let mut storage = Aligned::default();
    let mut leaders = Leaders {
        centres: [0.0; BLOCK],
        uppers: [0.0; BLOCK],
        lowers: [0.0; BLOCK],
    };
    for (rows, first) in rows.chunks(block_rows).zip((0..).step_by(block_rows)) {
        let batch = space.batch(rows, false);
        let (slacks, stride) = (&batch.slacks, batch.slacks.len());
        let block = storage.scratch(stride * targets.len());
        space.rough(targets, &batch, block);
        leaders.find(block, slacks, space.relative);
        for (at, &row) in rows.iter().enumerate() {
            let mut found = Found {
                centre: leaders.centres[at].to_bits(),
                upper: leaders.uppers[at],
                lower: leaders.lowers[at],
                rough: block[at..].iter().step_by(stride),
                slack: slacks[at],
                relative: space.relative,
            };
            if found.upper >= found.lower {
                (found.centre, found.upper, found.lower) = settle(space, targets, row, &found);
            }
            visit(first + at, &found);
        }
    }
}

/// Measures the centres that are still in the running.
#[cold]
fn settle(space: &Space<'_>, targets: &Targets, row: usize, found: &Found<'_>) -> (u32, f32, f32) {
    let (mut best, mut least, mut lower) = (0, f64::INFINITY, f32::MAX);
    for (centre, bound) in found.lowers().enumerate() {
        if bound > found.upper {
            lower = lower.min(bound);
            continue;
        }
        let mut squared = space.exact(row, targets, centre);
        if squared < least {
            (best, least, squared) = (centre, squared, least);
        }
        lower = lower.min(bracket(space, squared).0);
    }
    (best as u32, bracket(space, least).1, lower)
}

/// For each row of a block, the centre that looks nearest, and the bounds that it leaves.
struct Leaders {
    /// The bits are those of the centre's number.
    centres: [f32; BLOCK],
    uppers: [f32; BLOCK],
    lowers: [f32; BLOCK],
}

impl Leaders {
    fn find(&mut self, block: &[f32], slacks: &[f32], relative: f32) {
        vectorized!(simd => self.find_with(simd, block, slacks, relative));
    }

    #[inline(always)]
    fn find_with<S: Simd>(&mut self, simd: S, block: &[f32], slacks: &[f32], relative: f32) {
        let (grow, shrink) = (
            UP / (1.0 - relative).max(f32::MIN_POSITIVE),
            DOWN / (1.0 + relative),
        );
        for at in (0..slacks.len()).step_by(S::f32s::LEN) {
            let [mut least, mut second, mut leader] = [splat(simd, f32::MAX); 3];
            for (centre, line) in (0..).zip(block.chunks_exact(slacks.len())) {
                let value = load(simd, line, at);
                leader = value
                    .simd_lt(least)
                    .select(splat(simd, f32::from_bits(centre)), leader);
                second = second.min(value.max(least));
                least = least.min(value);
            }
            let slack = load(simd, slacks, at);
            store(simd, &mut self.centres, at, leader);
            store(
                simd,
                &mut self.uppers,
                at,
                ((least + slack).max(0.0) * grow).sqrt(),
            );
            store(
                simd,
                &mut self.lowers,
                at,
                ((second - slack).max(0.0) * shrink).sqrt(),
            );
        }
    }
}

/// The nearest centre of each of `rows`.
pub(super) fn of_rows(space: &Space<'_>, targets: &Targets, rows: &[usize]) -> Vec<u32> {
    let mut labels = vec![0; rows.len()];
    let tasks = labels
        .par_chunks_mut(2 * BLOCK)
        .zip(rows.par_chunks(2 * BLOCK));
    tasks.for_each(|(labels, rows)| {
        scan(space, targets, rows, |at, found| labels[at] = found.centre)
    });
    labels
}

/// The nearest centre of every row.
pub(super) fn of_all(space: &Space<'_>, targets: &Targets) -> Vec<u32> {
    of_rows(space, targets, &Vec::from_iter(0..space.len()))
}
