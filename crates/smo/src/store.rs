//! Rows of K by way of the cache. It only remembers, so its size never changes a result.

use std::sync::Arc;

use rayon::prelude::*;
use wideberth_vectors::{Float, simd::Aligned};

use crate::cache::{Cache, Row, Span};
use crate::source::{ColumnSet, Source, positions};

/// An entry that costs more than this is faster to pick from its mirror image than to compute.
const MIRROR_COST: f64 = 700.0;
/// The number of rows that are mirrored together.
const MIRROR_ROWS: usize = 48;

pub(crate) struct Store<'g, T> {
    pub cache: Cache<T>,
    /// Columns that include every point whose whole row is not cached.
    unknown: ColumnSet<'g, T>,
}

impl<'g, T: Float> Store<'g, T> {
    pub fn new(points: usize) -> Self {
        Self {
            cache: Cache::new(points),
            unknown: ColumnSet::new((0..points).collect()),
        }
    }

    /// Cuts the rows of the `old` active columns down to the `new` ones, or drops them all.
    pub fn narrow(&mut self, old: &[usize], new: Option<&[usize]>) {
        let rows = self.cache.take_active();
        if let Some(new) = new {
            let kept = positions(old, new);
            for (point, row) in rows
                .into_iter()
                .filter(|(point, _)| new.binary_search(point).is_ok())
            {
                self.cache.insert(Span::Active, point, &gather(&row, &kept));
            }
        }
    }

    /// The rows of `points` in `columns`, which are the active ones if `is_active`.
    pub fn partial_rows(
        &mut self,
        source: &Source<'g, T>,
        points: &[usize],
        columns: &mut ColumnSet<'g, T>,
        is_active: bool,
    ) -> Vec<Row<T>> {
        let mut rows: Vec<_> = points
            .iter()
            .map(|&point| is_active.then(|| self.cache.get(Span::Active, point))?)
            .collect();
        // The final check needs the rest of an active row, so compute it whole if there is room.
        let lacking: Vec<_> = (0..points.len()).filter(|&k| rows[k].is_none()).collect();
        let has_room = is_active
            && self
                .cache
                .has_ample_room(lacking.len() * source.indices.len());
        let (via_whole, direct): (Vec<usize>, Vec<_>) = lacking
            .iter()
            .partition(|&&k| has_room || self.cache.peek(points[k]).is_some());
        let points_at = |at: &[usize]| Vec::from_iter(at.iter().map(|&k| points[k]));

        for (&k, row) in via_whole
            .iter()
            .zip(self.whole_rows(source, &points_at(&via_whole)))
        {
            rows[k] = Some(gather(&row, &columns.points));
        }
        for (&k, row) in direct
            .iter()
            .zip(source.compute(&points_at(&direct), columns))
        {
            rows[k] = Some(Arc::new(row));
        }
        let rows: Vec<_> = rows.into_iter().flatten().collect();
        for &k in lacking.iter().filter(|_| is_active) {
            self.cache.insert(Span::Active, points[k], &rows[k]);
        }
        rows
    }

    /// The rows of `points` in all columns.
    pub fn whole_rows(&mut self, source: &Source<'g, T>, points: &[usize]) -> Vec<Row<T>> {
        let cached: Vec<_> = points
            .iter()
            .map(|&point| self.cache.get(Span::All, point))
            .collect();
        let mut missing: Vec<_> = points
            .iter()
            .zip(&cached)
            .filter(|(_, row)| row.is_none())
            .map(|(&point, _)| point)
            .collect();
        missing.sort_unstable();
        missing.dedup();
        let computed: Vec<_> = self
            .compute_whole(source, &missing)
            .into_iter()
            .map(Arc::new)
            .collect();
        missing
            .iter()
            .zip(&computed)
            .for_each(|(&point, row)| self.cache.insert(Span::All, point, row));
        let computed_row =
            |point: &usize| Arc::clone(&computed[missing.partition_point(|other| other < point)]);
        cached
            .into_iter()
            .zip(points)
            .map(|(row, point)| row.unwrap_or_else(|| computed_row(point)))
            .collect()
    }

    /// Computes the unknown columns, and takes every other Kᵢⱼ from the cached row j.
    fn compute_whole(&mut self, source: &Source<'g, T>, points: &[usize]) -> Vec<Aligned<T>> {
        let order = source.indices.len();
        if !points.is_empty() {
            self.update_unknown(order, source.gram.cost());
        }
        let computed = source.compute(points, &mut self.unknown);
        let unknown = &self.unknown.points;
        if unknown.len() == order || points.is_empty() {
            return computed;
        }
        let mut rest = unknown.iter().peekable();
        let known = (0..order).filter(|other| rest.next_if_eq(&other).is_none());
        let known: Vec<_> = known
            .filter_map(|other| Some((other, &self.cache.peek(other)?[..])))
            .collect();
        let complete = |(points, computed): (&[usize], &[Aligned<T>])| {
            let mut rows: Vec<_> = points.iter().map(|_| Aligned::zeros(order)).collect();
            let mut slices: Vec<_> = rows.iter_mut().map(|row| &mut row[..]).collect();
            for (row, values) in slices.iter_mut().zip(computed) {
                unknown
                    .iter()
                    .zip(values.iter())
                    .for_each(|(&other, &value)| row[other] = value);
            }
            for &(other, mirror) in &known {
                slices
                    .iter_mut()
                    .zip(points)
                    .for_each(|(row, &point)| row[other] = mirror[point]);
            }
            rows
        };
        points
            .par_chunks(MIRROR_ROWS)
            .zip(computed.par_chunks(MIRROR_ROWS))
            .flat_map_iter(complete)
            .collect()
    }

    fn update_unknown(&mut self, order: usize, cost: Option<f64>) {
        let uncached =
            || Vec::from_iter((0..order).filter(|&point| self.cache.peek(point).is_none()));
        let current = self.unknown.points.len();
        let points = match cost {
            None => uncached(),
            // Packing costs as much as dozens of rows, so it must be rare and drop many columns.
            Some(cost) if cost > MIRROR_COST && !self.cache.has_overflowed => match uncached() {
                points if points.len() + (order / 8).max(256) <= current => points,
                _ => return,
            },
            Some(_) if current < order => (0..order).collect(),
            Some(_) => return,
        };
        self.unknown = ColumnSet::new(points);
    }
}

fn gather<T: Float>(row: &[T], positions: &[usize]) -> Row<T> {
    Arc::new(Aligned::collect(
        positions.iter().map(|&position| row[position]),
    ))
}
