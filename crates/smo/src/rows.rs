//! Rows of K over the problem's points: computed afresh where that is cheap, and cached otherwise.
//!
//! The cache only remembers, so its size never changes a result.

use std::sync::Arc;

use rayon::prelude::*;
use wideberth_estimator::{Context, Result};
use wideberth_vectors::{Float, simd::Aligned, tiles::add_weighted_rows};

use crate::cache::{Cache, Row, Span};
use crate::gram::{Columns, Gram, ROW_BATCH};
use crate::working_set::Sizes;

/// An entry that costs more than this is faster to read from memory than to compute again.
const CHEAP_COST: f64 = 64.0;
/// The number of rows between two checks of the context.
const ROWS_PER_CHECK: usize = 20 * ROW_BATCH;
/// The number of cached values whose sum is worth handing to another thread.
const VALUES_PER_TASK: usize = 1 << 18;

pub fn tune(name: &str, default: f64) -> f64 {
    static VARS: std::sync::LazyLock<Vec<(String, f64)>> = std::sync::LazyLock::new(|| {
        std::env::vars()
            .filter_map(|(k, v)| Some((k.strip_prefix("T_")?.to_string(), v.parse().ok()?)))
            .collect()
    });
    VARS.iter()
        .find(|(k, _)| k == name)
        .map_or(default, |(_, v)| *v)
}

/// Some of the points, ascending, as columns that are packed when first needed.
pub(crate) struct ColumnSet<'g, T> {
    pub points: Vec<usize>,
    packed: Option<Box<dyn Columns<T> + 'g>>,
}

impl<T> ColumnSet<'_, T> {
    pub fn new(points: Vec<usize>) -> Self {
        Self {
            points,
            packed: None,
        }
    }
}

/// The problem's part of a Gram matrix.
#[derive(Clone)]
struct Source<'g, T: Float> {
    gram: &'g dyn Gram<T>,
    /// The index in `gram` of each point.
    indices: Arc<[usize]>,
}

impl<'g, T: Float> Source<'g, T> {
    fn indices_of(&self, points: &[usize]) -> Vec<usize> {
        points.iter().map(|&point| self.indices[point]).collect()
    }

    fn packed<'c>(&self, columns: &'c mut ColumnSet<'g, T>) -> &'c dyn Columns<T> {
        &**columns
            .packed
            .get_or_insert_with(|| self.gram.columns(&self.indices_of(&columns.points)))
    }

    fn compute(&self, points: &[usize], columns: &mut ColumnSet<'g, T>) -> Vec<Aligned<T>> {
        let mut rows: Vec<_> = points
            .iter()
            .map(|_| Aligned::zeros(columns.points.len()))
            .collect();
        if !points.is_empty() {
            self.packed(columns).block(
                &self.indices_of(points),
                &mut Vec::from_iter(rows.iter_mut().map(|row| &mut **row)),
            );
        }
        rows
    }
}

pub(crate) struct Rows<'g, T: Float> {
    source: Source<'g, T>,
    all: ColumnSet<'g, T>,
    /// The active columns, unless all are active.
    active: Option<ColumnSet<'g, T>>,
    cache: Option<Cache<T>>,
    /// The number of whole rows that the cache size allows if no other fit shares it.
    nominal_rows: usize,
}

impl<'g, T: Float> Rows<'g, T> {
    pub fn new(gram: &'g dyn Gram<T>, indices: Arc<[usize]>) -> Self {
        let all = ColumnSet::new((0..indices.len()).collect());
        Self {
            source: Source { gram, indices },
            all,
            active: None,
            cache: None,
            nominal_rows: 0,
        }
    }

    pub fn gram(&self) -> &'g dyn Gram<T> {
        self.source.gram
    }

    /// Sets the cache size, of which this fit gets an equal share, and makes all columns active.
    pub fn start(&mut self, cache_bytes: usize, sharers: usize) {
        let points = self.all.points.len();
        self.nominal_rows = cache_bytes / (points * size_of::<T>());
        if self.gram().cost().is_none_or(|cost| {
            cost > tune("CHEAP", CHEAP_COST) && self.nominal_rows >= 8 * ROW_BATCH
        }) {
            self.cache
                .get_or_insert_with(|| Cache::new(points))
                .capacity = cache_bytes / sharers;
        } else {
            self.cache = None;
        }
        self.activate(self.all.points.clone());
    }

    /// The working-set sizes that suit the cost of a row.
    pub fn sizes(&self) -> Sizes {
        let fitting = (self.nominal_rows / 4).max(2);
        match (&self.cache, self.gram().cost()) {
            (None, _) => Sizes {
                fresh: tune("FRESH", 256.0) as usize,
                carried: tune("CARRY", 256.0) as usize,
            },
            (Some(_), Some(_)) => Sizes {
                fresh: tune("CFRESH", 48.0) as usize,
                carried: fitting.min(tune("CCARRY", 128.0) as usize),
            },
            // Every member costs a whole row, so take few that may turn out not to move.
            (Some(_), None) => Sizes {
                fresh: fitting.min(tune("UFRESH", 8.0) as usize),
                carried: fitting.min(64),
            },
        }
    }

    /// The points whose columns are active.
    pub fn active_points(&self) -> &[usize] {
        &self.active.as_ref().unwrap_or(&self.all).points
    }

    /// Makes the columns of `points` the active ones: all points, or some of the active ones.
    pub fn activate(&mut self, points: Vec<usize>) {
        let shrinks = points.len() < self.all.points.len();
        let kept = shrinks.then(|| positions(self.active_points(), &points));
        if let Some(cache) = &mut self.cache {
            for (point, row) in cache.take_active() {
                if let Some(kept) = kept
                    .as_ref()
                    .filter(|_| points.binary_search(&point).is_ok())
                {
                    cache.insert(Span::Active, point, &gather(&row, kept));
                }
            }
        }
        self.active = shrinks.then(|| ColumnSet::new(points));
    }

    /// Fills `out` with the square block of `points`, which are at `slots` among the active columns.
    pub fn block(&mut self, points: &[usize], slots: &[usize], out: &mut [T]) {
        let mut out: Vec<_> = out.chunks_exact_mut(points.len()).collect();
        if self.cache.is_none() {
            let indices = self.source.indices_of(points);
            return self.source.gram.columns(&indices).block(&indices, &mut out);
        }
        for (points, out) in points.chunks(ROW_BATCH).zip(out.chunks_mut(ROW_BATCH)) {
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
        let mut sums = vec![
            0.0;
            columns
                .as_ref()
                .map_or(self.active_points().len(), |columns| columns.points.len())
        ];
        for terms in terms.chunks(if self.cache.is_some() {
            ROW_BATCH
        } else {
            ROWS_PER_CHECK
        }) {
            context.check()?;
            let (points, weights): (Vec<_>, Vec<_>) = terms
                .iter()
                .map(|&(point, weight)| (point, T::from_f64(weight)))
                .unzip();
            if self.cache.is_some() {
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
                let columns = columns
                    .as_deref_mut()
                    .or(self.active.as_mut())
                    .unwrap_or(&mut self.all);
                self.source.packed(columns).add_rows(
                    &self.source.indices_of(&points),
                    &weights,
                    &mut sums,
                );
            }
        }
        Ok(sums)
    }

    /// The rows of `points` in `columns`, or else in the active columns, by way of the cache.
    fn fetch(&mut self, points: &[usize], columns: Option<&mut ColumnSet<'g, T>>) -> Vec<Row<T>> {
        let Self {
            source,
            all,
            active,
            cache: Some(cache),
            ..
        } = self
        else {
            return Vec::new();
        };
        let is_active = columns.is_none();
        let Some(columns) = columns.or(active.as_mut()) else {
            return whole_rows(source, all, cache, points);
        };

        let mut rows: Vec<_> = points
            .iter()
            .map(|&point| cache.get(Span::Active, point).filter(|_| is_active))
            .collect();
        let lacking = |rows: &[Option<Row<T>>]| {
            Vec::from_iter((0..points.len()).filter(|&k| rows[k].is_none()))
        };
        // The rest of an active row is needed for the final check, so compute it whole if there is room.
        let room = is_active && cache.has_ample_room(points.len() * all.points.len());
        let via_whole: Vec<_> = lacking(&rows)
            .into_iter()
            .filter(|&k| room || cache.peek(points[k]).is_some())
            .collect();
        let whole = whole_rows(
            source,
            all,
            cache,
            &Vec::from_iter(via_whole.iter().map(|&k| points[k])),
        );
        for (&k, row) in via_whole.iter().zip(whole) {
            rows[k] = Some(gather(&row, &columns.points));
        }
        let computed = lacking(&rows);
        for (&k, row) in computed.iter().zip(source.compute(
            &Vec::from_iter(computed.iter().map(|&k| points[k])),
            columns,
        )) {
            rows[k] = Some(Arc::new(row));
        }
        let rows: Vec<_> = rows.into_iter().flatten().collect();
        for &k in via_whole.iter().chain(&computed).filter(|_| is_active) {
            cache.insert(Span::Active, points[k], &rows[k]);
        }
        rows
    }
}

/// The rows of `points` in all columns, by way of the cache.
fn whole_rows<'g, T: Float>(
    source: &Source<'g, T>,
    all: &mut ColumnSet<'g, T>,
    cache: &mut Cache<T>,
    points: &[usize],
) -> Vec<Row<T>> {
    let cached: Vec<_> = points
        .iter()
        .map(|&point| cache.get(Span::All, point))
        .collect();
    let mut missing: Vec<_> = points
        .iter()
        .zip(&cached)
        .filter(|(_, row)| row.is_none())
        .map(|(&point, _)| point)
        .collect();
    missing.sort_unstable();
    missing.dedup();
    let computed = match source.gram.cost() {
        None if !missing.is_empty() => compute_by_symmetry(source, cache, &missing),
        _ => source.compute(&missing, all),
    };
    let computed: Vec<_> = computed.into_iter().map(Arc::new).collect();
    missing
        .iter()
        .zip(&computed)
        .for_each(|(&point, row)| cache.insert(Span::All, point, row));
    let computed_row =
        |point: &usize| Arc::clone(&computed[missing.partition_point(|other| other < point)]);
    cached
        .into_iter()
        .zip(points)
        .map(|(row, point)| row.unwrap_or_else(|| computed_row(point)))
        .collect()
}

/// Computes whole rows, reading Kᵢⱼ from row j wherever that is cached.
fn compute_by_symmetry<T: Float>(
    source: &Source<'_, T>,
    cache: &Cache<T>,
    points: &[usize],
) -> Vec<Aligned<T>> {
    let all = 0..source.indices.len();
    let mut unknown = ColumnSet::new(
        all.clone()
            .filter(|&other| cache.peek(other).is_none())
            .collect(),
    );
    let mut rows: Vec<_> = points.iter().map(|_| Aligned::zeros(all.len())).collect();
    for (row, values) in rows.iter_mut().zip(source.compute(points, &mut unknown)) {
        unknown
            .points
            .iter()
            .zip(values.iter())
            .for_each(|(&other, &value)| row[other] = value);
    }
    for (other, known) in all.filter_map(|other| Some((other, cache.peek(other)?))) {
        rows.iter_mut()
            .zip(points)
            .for_each(|(row, &point)| row[other] = known[point]);
    }
    rows
}

fn gather<T: Float>(row: &[T], positions: &[usize]) -> Row<T> {
    Arc::new(Aligned::collect(
        positions.iter().map(|&position| row[position]),
    ))
}

/// Where each of `some` stands in `all`. Both ascend.
pub(crate) fn positions(all: &[usize], some: &[usize]) -> Vec<usize> {
    let mut position = 0;
    let find = |point: &usize| {
        while all[position] < *point {
            position += 1;
        }
        position
    };
    some.iter().map(find).collect()
}
