//! The nearest centre of each row: screened in single precision, with near-ties settled exactly.

use rayon::prelude::*;
use wideberth_vectors::products::padded;
use wideberth_vectors::simd::{Aligned, Simd, load, prelude::*, splat, store};
use wideberth_vectors::vectorized;

use super::space::{BATCH, Batch, Space, Targets};

/// The number of wide or sparse rows that are measured together.
const LINES: usize = 48;

/// Rounds a bound outwards, by more than the error of the few operations that made it.
pub(super) const UP: f32 = 1.0 + 4.0 * f32::EPSILON;
pub(super) const DOWN: f32 = 1.0 - 4.0 * f32::EPSILON;

/// Bounds on the scaled distance whose exact square is `squared`.
#[inline]
pub(super) fn bracket(space: &Space<'_>, squared: f64) -> (f32, f32) {
    let distance = (squared.sqrt() * space.screen.scale()) as f32;
    (
        distance * DOWN - f32::MIN_POSITIVE,
        distance * UP + f32::MIN_POSITIVE,
    )
}

/// Finds nearest centres a block of rows at a time, and holds the results for the latest block.
pub(super) struct Scanner<'a> {
    space: &'a Space<'a>,
    targets: &'a Targets,
    /// The bits are those of the nearest centre's number.
    centres: [f32; BATCH],
    /// At least the scaled distance to that centre, and at most that to any other.
    pub uppers: [f32; BATCH],
    pub lowers: [f32; BATCH],
    slacks: [f32; BATCH],
    rough: Aligned<f32>,
    lifted: Aligned<f32>,
}

impl<'a> Scanner<'a> {
    pub fn new(space: &'a Space<'a>, targets: &'a Targets) -> Self {
        Self {
            space,
            targets,
            centres: [0.0; BATCH],
            uppers: [0.0; BATCH],
            lowers: [0.0; BATCH],
            slacks: [0.0; BATCH],
            rough: Aligned::default(),
            lifted: Aligned::default(),
        }
    }

    /// The nearest centre of the block's row at `at`.
    #[inline(always)]
    pub fn centre(&self, at: usize) -> u32 {
        self.centres[at].to_bits()
    }

    /// Marks those of 32 `labels` that are not the centres of the block's rows from `first` on.
    /// It marks all of fewer.
    #[inline(always)]
    pub fn changes<S: Simd>(&self, simd: S, first: usize, labels: &[u32]) -> u32 {
        if labels.len() < 32 {
            return (1 << labels.len()) - 1;
        }
        let mut same = 0;
        for at in (0..32).step_by(S::u32s::LEN) {
            let found: S::u32s = load(simd, &self.centres, first + at).bitcast();
            let labels = S::u32s::from_slice(simd, &labels[at..at + S::u32s::LEN]);
            same |= found.simd_eq(labels).to_bitmask() << at;
        }
        !same as u32
    }

    /// Hands `visit` each block of `rows`, with its results.
    pub fn scan(&mut self, rows: &[usize], visit: &mut dyn FnMut(&[usize], &Self)) {
        let space = self.space;
        let size = match self.targets.len() {
            _ if !space.is_narrow() => LINES,
            ..=64 => BATCH,
            _ => BATCH / 2,
        };
        let is_scattered = rows
            .last()
            .is_some_and(|&last| last + 1 != rows[0] + rows.len());
        for (number, block) in rows.chunks(size).enumerate() {
            if space.is_narrow() {
                self.scan_batch(&space.batch(block));
            } else {
                if is_scattered && let Some(next) = rows.chunks(size).nth(number + 1) {
                    space.prefetch(next);
                }
                self.scan_lines(block);
            }
            visit(block, self);
        }
    }

    /// Makes `batch` the latest block.
    pub fn scan_batch(&mut self, batch: &Batch) {
        let places = batch.slacks.len();
        self.space.rough(
            self.targets,
            batch,
            self.rough.scratch(places * self.targets.len()),
        );
        self.slacks[..places].copy_from_slice(&batch.slacks);
        let is_sure = vectorized!(simd => {
            self.lead_across_lines(simd, places);
            self.bound(simd, batch.rows.len())
        });
        if !is_sure {
            self.settle(&batch.rows, [1, places]);
        }
    }

    fn scan_lines(&mut self, rows: &[usize]) {
        let width = padded::<f32>(self.targets.len());
        let lines = self.rough.scratch(rows.len() * width);
        self.space.rough_lines(
            self.targets,
            rows,
            &mut self.lifted,
            lines,
            &mut self.slacks,
        );
        let is_sure = vectorized!(simd => {
            (0..rows.len()).for_each(#[inline(always)] |at| self.lead_along_line(simd, at, width));
            self.bound(simd, rows.len())
        });
        if !is_sure {
            self.settle(rows, [width, 1]);
        }
    }

    /// Notes each place's least value in `uppers`, its centre, and the second least in `lowers`.
    #[inline(always)]
    fn lead_across_lines<S: Simd>(&mut self, simd: S, places: usize) {
        let block = &self.rough[..places * self.targets.len()];
        for at in (0..places).step_by(S::f32s::LEN) {
            let mut leaders = Leaders::new(simd);
            for (centre, line) in (0..).zip(block.chunks_exact(places)) {
                leaders.meet(simd, load(simd, line, at), centre);
            }
            store(simd, &mut self.centres, at, leaders.number);
            store(simd, &mut self.uppers, at, leaders.least);
            store(simd, &mut self.lowers, at, leaders.second);
        }
    }

    /// The same for one row that has a line of its own.
    #[inline(always)]
    fn lead_along_line<S: Simd>(&mut self, simd: S, at: usize, width: usize) {
        let mut leaders = Leaders::new(simd);
        for first in (0..width).step_by(S::f32s::LEN) {
            leaders.meet(
                simd,
                load(simd, &self.rough, at * width + first),
                first as u32,
            );
        }
        let least = leaders.least.reduce_min();
        let is_least = leaders.least.simd_eq(least);
        let lanes = is_least.to_bitmask();
        let lane = lanes.trailing_zeros() as usize % S::f32s::LEN;
        let second = is_least.select(leaders.second, leaders.least).reduce_min();
        self.centres[at] = f32::from_bits(leaders.number[lane].to_bits() + lane as u32);
        (self.uppers[at], self.lowers[at]) = (
            least,
            if lanes.count_ones() == 1 {
                second
            } else {
                least
            },
        );
    }

    /// Turns those values into bounds, and tells whether they decide all of `rows` rows.
    #[inline(always)]
    fn bound<S: Simd>(&mut self, simd: S, rows: usize) -> bool {
        let (grow, mut doubts) = (
            UP / (1.0 - self.space.screen.relative_error() as f32).max(f32::MIN_POSITIVE),
            0,
        );
        for at in (0..rows).step_by(S::f32s::LEN) {
            let slack = load(simd, &self.slacks, at);
            let upper = ((load(simd, &self.uppers, at) + slack).max(0.0) * grow).sqrt();
            let lower = ((load(simd, &self.lowers, at) - slack).max(0.0) * self.shrink()).sqrt();
            store(simd, &mut self.uppers, at, upper);
            store(simd, &mut self.lowers, at, lower);
            doubts |= upper.simd_ge(lower).to_bitmask() & (u64::MAX >> (64 - (rows - at).min(64)));
        }
        doubts == 0
    }

    #[inline(always)]
    fn shrink(&self) -> f32 {
        DOWN / (1.0 + self.space.screen.relative_error() as f32)
    }

    /// For a row that has a line of its own, writes at most the distance to each other centre.
    #[inline(always)]
    pub fn write_lowers<S: Simd>(&self, simd: S, at: usize, lowers: &mut [f32]) {
        let line = &self.rough[at * lowers.len()..][..lowers.len()];
        for first in (0..lowers.len()).step_by(S::f32s::LEN) {
            let squares = (load(simd, line, first) - self.slacks[at]).max(0.0) * self.shrink();
            store(simd, lowers, first, squares.sqrt().max(self.lowers[at]));
        }
        lowers[self.centre(at) as usize] = f32::MAX;
    }

    /// For each undecided row, measures the centres that are still in the running. `strides` lead
    /// through the rough values, to the next row and the next centre.
    fn settle(&mut self, rows: &[usize], strides: [usize; 2]) {
        for (at, &row) in rows.iter().enumerate() {
            if self.uppers[at] < self.lowers[at] {
                continue;
            }
            let (mut best, mut least, mut lower) = (0, f64::INFINITY, f32::MAX);
            for centre in 0..self.targets.len() {
                let value = self.rough[at * strides[0] + centre * strides[1]];
                let bound = ((value - self.slacks[at]).max(0.0) * self.shrink()).sqrt();
                if bound > self.uppers[at] {
                    lower = lower.min(bound);
                    continue;
                }
                let mut squared = self.space.exact(row, self.targets, centre);
                if squared < least {
                    (best, least, squared) = (centre as u32, squared, least);
                }
                lower = lower.min(bracket(self.space, squared).0);
            }
            self.centres[at] = f32::from_bits(best);
            (self.uppers[at], self.lowers[at]) = (bracket(self.space, least).1, lower);
        }
    }
}

/// In each lane, the two least values so far, and the bits of the number that came with the least.
struct Leaders<S: Simd> {
    least: S::f32s,
    second: S::f32s,
    number: S::f32s,
}

impl<S: Simd> Leaders<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let none = splat(simd, f32::MAX);
        Self {
            least: none,
            second: none,
            number: splat(simd, 0.0_f32),
        }
    }

    #[inline(always)]
    fn meet(&mut self, simd: S, values: S::f32s, number: u32) {
        self.number = values
            .simd_lt(self.least)
            .select(splat(simd, f32::from_bits(number)), self.number);
        self.second = self.second.min(values.max(self.least));
        self.least = self.least.min(values);
    }
}

/// The nearest centre of each of `rows`.
pub(super) fn of_rows(space: &Space<'_>, targets: &Targets, rows: &[usize]) -> Vec<u32> {
    let task = ((1 << 20) / (space.x.columns().min(1 << 12) * padded::<f32>(targets.len())).max(1))
        .clamp(LINES, 4 * BATCH);
    let label = |rows: &[usize]| {
        let mut labels = Vec::with_capacity(rows.len());
        Scanner::new(space, targets).scan(rows, &mut |block, found| {
            labels.extend((0..block.len()).map(|at| found.centre(at)));
        });
        labels
    };
    rows.par_chunks(task)
        .map(label)
        .collect::<Vec<_>>()
        .concat()
}

/// The nearest centre of every row.
pub(super) fn of_all(space: &Space<'_>, targets: &Targets) -> Vec<u32> {
    of_rows(space, targets, &Vec::from_iter(0..space.len()))
}
