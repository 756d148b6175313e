//! Blocks and sums of rows of K: computed afresh where that is cheap, and cached otherwise.

use std::sync::Arc;

use rayon::prelude::*;
use wideberth_estimator::{Context, Result};
use wideberth_vectors::{Float, simd::Aligned, tiles::add_weighted_rows};

use crate::cache::Row;
use crate::gram::{Gram, ROW_BATCH};
use crate::source::{ColumnSet, Source};
use crate::store::Store;
use crate::working_set::Limits;

/// An entry that costs more than this is worth caching if the whole matrix fits...
const CHEAP_COST: f64 = 64.0;
/// ...and one that costs more than this, even if few rows do.
const DEAR_COST: f64 = 200.0;
/// The number of cheap rows between two checks of the context.
const ROWS_PER_CHECK: usize = 20 * ROW_BATCH;
/// The number of cached values whose sum is worth handing to another thread.
const VALUES_PER_TASK: usize = 1 << 18;

pub(crate) struct Rows<'g, T: Float> {
    source: Source<'g, T>,
    active: ColumnSet<'g, T>,
    store: Option<Store<'g, T>>,
    /// The number of whole rows that the cache size allows if no other fit shares it. Every choice
    /// that can change a result rests on this, and so not on the number of threads.
    nominal_rows: usize,
    /// The points of the latest block, its values, and those of the one before.
    block_points: Vec<usize>,
    block: Aligned<T>,
    last_block: Aligned<T>,
}

impl<'g, T: Float> Rows<'g, T> {
    pub fn new(gram: &'g dyn Gram<T>, indices: Arc<[usize]>) -> Self {
        Self {
            source: Source { gram, indices },
            active: ColumnSet::new(Vec::new()),
            store: None,
            nominal_rows: 0,
            block_points: Vec::new(),
            block: Aligned::default(),
            last_block: Aligned::default(),
        }
    }

    pub fn gram(&self) -> &'g dyn Gram<T> {
        self.source.gram
    }

    /// Sets the cache size, of which this fit gets an equal share.
    pub fn set_cache(&mut self, bytes: usize, sharers: usize) {
        let points = self.source.indices.len();
        self.nominal_rows = bytes / (points * size_of::<T>());
        let pays = |cost: f64| {
            cost > CHEAP_COST && self.nominal_rows >= points
                || cost > DEAR_COST && self.nominal_rows >= 8 * ROW_BATCH
        };
        if self.gram().cost().is_none_or(pays) {
            self.store
                .get_or_insert_with(|| Store::new(points))
                .cache
                .capacity = bytes / sharers;
        } else {
            self.store = None;
        }
    }

    /// The sizes and intervals that suit the cost of a row.
    pub fn limits(&self) -> Limits {
        let direct = Limits {
            fresh: 256..=512,
            carried: 768,
            shrinking_interval: 256,
            restoring_interval: 8,
        };
        let (points, active) = (self.source.indices.len(), self.active.points.len());
        let (fewest, most, carried, restoring_interval) = match (&self.store, self.gram().cost()) {
            (None, _) => return direct,
            // Columns that outgrow the processor's caches take as long to read as to use for 100 rows.
            (Some(_), Some(cost)) if cost * active as f64 > 4e6 => (96, 192, 512, 32),
            (Some(_), Some(_)) => (48, 192, 512, 32),
            (Some(_), None) => (2, 16, 128, 256),
        };
        // A cached working set costs a row for each member, even for one that does not move.
        let fitting = (self.nominal_rows.saturating_mul(points) / active.max(1) / 4).max(2);
        Limits {
            fresh: fitting.min(fewest)..=fitting.min(most),
            carried: fitting.min(carried),
            // Where every row stays cached, shrinking costs a copy of each and saves only additions.
            shrinking_interval: if self.nominal_rows >= points {
                4 * active
            } else {
                direct.shrinking_interval
            },
            restoring_interval,
        }
    }

    /// Makes the columns of `points` the active ones: all points, or some of the active ones.
    pub fn activate(&mut self, points: Vec<usize>) {
        if points != self.active.points {
            if let Some(store) = &mut self.store {
                store.narrow(
                    &self.active.points,
                    (points.len() < self.source.indices.len()).then_some(&points),
                );
            }
            self.active = ColumnSet::new(points);
        }
    }

    /// The square block of `points`, which are at `slots` among the active columns.
    pub fn block(&mut self, points: Vec<usize>, slots: &[usize]) -> &[T] {
        let len = points.len();
        if points != self.block_points {
            let is_cheap = self.gram().cost().is_some_and(|cost| cost <= CHEAP_COST);
            if !is_cheap {
                std::mem::swap(&mut self.block, &mut self.last_block);
            }
            let mut block = std::mem::take(&mut self.block);
            // Room to grow saves faulting in new pages for each larger block.
            let out = &mut block.scratch((len * len).next_power_of_two())[..len * len];
            if is_cheap {
                self.fill_rows(
                    &points,
                    &points,
                    slots,
                    &mut Vec::from_iter(out.chunks_exact_mut(len)),
                );
            } else {
                self.extend_last_block(&points, slots, out);
            }
            (self.block, self.block_points) = (block, points);
        }
        &self.block[..len * len]
    }

    /// Fills `out` with the block of `points`, copying what the last block holds of it.
    fn extend_last_block(&mut self, points: &[usize], slots: &[usize], out: &mut [T]) {
        let (len, last_len) = (points.len(), self.block_points.len());
        let mut last: Vec<_> = self.block_points.iter().copied().zip(0..).collect();
        last.sort_unstable();
        let position_in_last = |point: &usize| {
            last.binary_search_by_key(point, |entry| entry.0)
                .ok()
                .map(|found| last[found].1)
        };
        let last_positions: Vec<Option<usize>> = points.iter().map(position_in_last).collect();

        let (mut new, mut new_rows, mut old_rows) = (Vec::new(), Vec::new(), Vec::new());
        for (i, (row, position)) in out.chunks_exact_mut(len).zip(&last_positions).enumerate() {
            match position {
                Some(position) => {
                    old_rows.push((i, &self.last_block[position * last_len..][..last_len], row))
                }
                None => {
                    new.push(i);
                    new_rows.push(row);
                }
            }
        }
        let columns: Vec<_> = last_positions
            .iter()
            .map(|position| position.unwrap_or(0))
            .collect();
        let copy = |(i, last_row, row): (usize, &[T], _)| {
            <[T]>::iter_mut(row)
                .zip(&columns)
                .for_each(|(value, &column)| *value = last_row[column]);
            i
        };
        let old: Vec<_> = old_rows.into_iter().map(copy).collect();
        self.fill_rows(
            &Vec::from_iter(new.iter().map(|&i| points[i])),
            points,
            slots,
            &mut new_rows,
        );
        for new in new.chunks(16) {
            for &i in &old {
                new.iter()
                    .for_each(|&j| out[i * len + j] = out[j * len + i]);
            }
        }
    }

    /// Sets `out` to the rows of `points` in `columns`, which are at `slots` among the active ones.
    fn fill_rows(
        &mut self,
        points: &[usize],
        columns: &[usize],
        slots: &[usize],
        out: &mut [&mut [T]],
    ) {
        if self.store.is_none() && !points.is_empty() {
            return self
                .gram()
                .columns(&self.source.indices_of(columns))
                .block(&self.source.indices_of(points), out);
        }
        let batch = *self.limits().fresh.end();
        for (points, out) in points.chunks(batch).zip(out.chunks_mut(batch)) {
            for (row, out) in self.fetch(points, None).iter().zip(out) {
                let row = &row[..];
                out.iter_mut()
                    .zip(slots)
                    .for_each(|(value, &slot)| *value = row[slot]);
            }
        }
    }

    /// Σ weight·row over the `(point, weight)` pairs, in `columns` or else in the active columns.
    pub fn sum(
        &mut self,
        terms: &[(usize, f64)],
        mut columns: Option<&mut ColumnSet<'g, T>>,
        context: &Context,
    ) -> Result<Vec<f64>> {
        let mut sums = vec![0.0; columns.as_deref().unwrap_or(&self.active).points.len()];
        for terms in terms.chunks(if self.store.is_some() {
            ROW_BATCH
        } else {
            ROWS_PER_CHECK
        }) {
            context.check()?;
            let (points, weights): (Vec<_>, Vec<_>) = terms
                .iter()
                .map(|&(point, weight)| (point, T::from_f64(weight)))
                .unzip();
            if self.store.is_some() {
                let rows = self.fetch(&points, columns.as_deref_mut());
                let task_len = (VALUES_PER_TASK / rows.len()).next_power_of_two();
                sums.par_chunks_mut(task_len)
                    .enumerate()
                    .for_each(|(task, sums)| {
                        add_weighted_rows(
                            &Vec::from_iter(rows.iter().map(|row| &row[task * task_len..])),
                            &weights,
                            sums,
                        );
                    });
            } else {
                let columns = self
                    .source
                    .packed(columns.as_deref_mut().unwrap_or(&mut self.active));
                columns.add_rows(&self.source.indices_of(&points), &weights, &mut sums);
            }
        }
        Ok(sums)
    }

    /// The cached rows of `points` in `columns`, or else in the active columns.
    fn fetch(&mut self, points: &[usize], columns: Option<&mut ColumnSet<'g, T>>) -> Vec<Row<T>> {
        let Self {
            source,
            active,
            store: Some(store),
            ..
        } = self
        else {
            return Vec::new();
        };
        match columns {
            Some(columns) => store.partial_rows(source, points, columns, false),
            None if active.points.len() < source.indices.len() => {
                store.partial_rows(source, points, active, true)
            }
            None => store.whole_rows(source, points),
        }
    }
}
