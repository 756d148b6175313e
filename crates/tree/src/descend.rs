//! Taking rows from the root to their leaves.

use std::{array, hint::select_unpredictable};

use rayon::prelude::*;
use wideberth_estimator::{Samples, suits_dense};
use wideberth_vectors::{Float, MatrixView, Row, Rows};

use crate::Split;

/// The number of rows that descend together, so that none waits for the memory of another.
const ROWS_IN_STEP: usize = 8;
/// The number of rows and sparse entries that is worth handing to another thread.
const WORK_PER_TASK: usize = 1 << 12;

/// A node's split alone. A leaf leads to itself.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Step {
    threshold: f64,
    column: usize,
    left: usize,
    right: usize,
}

impl Step {
    pub fn new(node: usize, split: Option<Split>) -> Self {
        Self {
            threshold: split.map_or(0.0, |split| split.threshold),
            column: split.map_or(0, |split| split.column),
            left: split.map_or(node, |split| split.left),
            right: split.map_or(node, |split| split.right),
        }
    }
}

/// The leaf of each row of `x`, in a tree over `columns` columns.
pub(crate) fn find_leaves(steps: &[Step], columns: usize, x: &MatrixView<'_>) -> Vec<usize> {
    let find = |first, leaves: &mut [usize]| match x {
        MatrixView::DenseF32(x) => of_dense(steps, x, first, leaves),
        MatrixView::DenseF64(x) => of_dense(steps, x, first, leaves),
        MatrixView::SparseF32(x) => of_sparse(steps, columns, x, first, leaves),
        MatrixView::SparseF64(x) => of_sparse(steps, columns, x, first, leaves),
    };
    let mut leaves = Vec::from_iter((0..x.len()).map(|_| 0));
    if steps.len() == 1 {
        return leaves;
    }
    let work = x.len()
        + if x.is_sparse() {
            x.stored_values() / 8
        } else {
            0
        };
    if work < WORK_PER_TASK {
        find(0, &mut leaves);
    } else {
        let size = x.len().div_ceil(work.div_ceil(WORK_PER_TASK));
        let tasks = leaves.par_chunks_mut(size).enumerate();
        tasks.for_each(|(task, leaves)| find(task * size, leaves));
    }
    leaves
}

fn of_dense(steps: &[Step], x: &impl Rows, first: usize, leaves: &mut [usize]) {
    let (groups, rest) = leaves.as_chunks_mut::<ROWS_IN_STEP>();
    let mut rows = (first..).map(|row| x.row(row));
    for leaves in groups {
        let rows: [_; ROWS_IN_STEP] = array::from_fn(|_| rows.next().expect("an endless range"));
        *leaves = descend_together(steps, rows.each_ref().map(Row::values));
    }
    for (leaf, row) in rest.iter_mut().zip(rows) {
        *leaf = descend(steps, row);
    }
}

/// Looking up a sparse row's value takes a search, so rows are spread out where that pays.
fn of_sparse(steps: &[Step], columns: usize, x: &impl Rows, first: usize, leaves: &mut [usize]) {
    let rows = (first..first + leaves.len()).map(|row| x.row(row));
    let entries = rows.clone().map(|row| row.values().len()).sum();
    let width = columns.max(x.columns());
    if !suits_dense(width, entries) {
        return (leaves.iter_mut().zip(rows)).for_each(|(leaf, row)| *leaf = descend(steps, row));
    }
    let mut values = vec![0.0; width];
    for (leaf, row) in leaves.iter_mut().zip(rows) {
        row.entries()
            .for_each(|(column, value)| values[column] = value);
        *leaf = descend(steps, &values[..]);
        row.entries().for_each(|(column, _)| values[column] = 0.0);
    }
}

fn descend(steps: &[Step], row: impl Row) -> usize {
    let mut node = 0;
    while let step = &steps[node]
        && step.left != node
    {
        // A left child comes next, so a processor that guesses the branch need not wait.
        node = if row.value(step.column) > step.threshold {
            step.right
        } else {
            node + 1
        };
    }
    node
}

#[inline(always)]
fn descend_together<T: Float>(steps: &[Step], rows: [&[T]; ROWS_IN_STEP]) -> [usize; ROWS_IN_STEP] {
    let (mut nodes, mut sum) = ([0; ROWS_IN_STEP], 0);
    loop {
        for (node, row) in nodes.iter_mut().zip(rows) {
            let step = &steps[*node];
            let goes_right = row[step.column].to_f64() > step.threshold;
            *node = select_unpredictable(goes_right, step.right, step.left);
        }
        // Children come after their parents, so the sum rises for as long as any row moves.
        if std::mem::replace(&mut sum, nodes.iter().sum::<usize>()) == sum {
            return nodes;
        }
    }
}
