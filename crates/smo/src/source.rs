//! The problem's part of a Gram matrix.

use std::sync::Arc;

use wideberth_vectors::{Float, simd::Aligned};

use crate::{Columns, Gram};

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

/// A Gram matrix whose rows are addressed by point.
pub(crate) struct Source<'g, T: Float> {
    pub gram: &'g dyn Gram<T>,
    /// The index in `gram` of each point.
    pub indices: Arc<[usize]>,
}

impl<'g, T: Float> Source<'g, T> {
    pub fn indices_of(&self, points: &[usize]) -> Vec<usize> {
        points.iter().map(|&point| self.indices[point]).collect()
    }

    pub fn packed<'c>(&self, columns: &'c mut ColumnSet<'g, T>) -> &'c dyn Columns<T> {
        &**columns
            .packed
            .get_or_insert_with(|| self.gram.columns(&self.indices_of(&columns.points)))
    }

    /// The rows of `points` in `columns`.
    pub fn compute(&self, points: &[usize], columns: &mut ColumnSet<'g, T>) -> Vec<Aligned<T>> {
        let mut rows: Vec<_> = points
            .iter()
            .map(|_| Aligned::zeros(columns.points.len()))
            .collect();
        if !points.is_empty() && !columns.points.is_empty() {
            self.packed(columns).block(
                &self.indices_of(points),
                &mut Vec::from_iter(rows.iter_mut().map(|row| &mut **row)),
            );
        }
        rows
    }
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
