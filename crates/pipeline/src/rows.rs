//! Reading a matrix and building another, in parallel.
//!
//! Steps compute in `f64` on one row at a time. The result keeps the precision of the input.

use rayon::prelude::*;
use wideberth_estimator::{Error, Result, Samples};
use wideberth_vectors::{
    Csr, Dense, Float, Matrix, MatrixView, Row, Rows, pages, slices, vectorized, with_rows,
};

/// The most values that a step may expand a matrix to: 8 GiB of `f64`.
pub const MAX_VALUES: usize = 1 << 30;

/// The number of values that is worth handing to another thread.
const VALUES_PER_TASK: usize = 1 << 16;

/// The number of values that stays in the first-level cache while a step works on them.
const VALUES_PER_BLOCK: usize = 1 << 10;

/// Fails if `what` would have more than [`MAX_VALUES`] values.
pub(crate) fn check_size(values: usize, what: &str) -> Result<()> {
    if values <= MAX_VALUES {
        return Ok(());
    }
    Err(Error::Data(format!(
        "{what} would hold {values} values, more than the limit of {MAX_VALUES}; use fewer rows or columns"
    )))
}

/// Vets the `result` of a step that reads the first `columns` columns of `x` and under which NaN and
/// infinity spread. A finite result thus clears those columns without another pass over them.
pub(crate) fn vet(x: &MatrixView<'_>, columns: usize, result: Result<Matrix>) -> Result<Matrix> {
    if result.is_err() || x.columns() > columns {
        x.check_finite()?;
    }
    result.map_err(|error| match error {
        Error::Samples(wideberth_vectors::Error::NotFinite { row, column, .. }) => Error::Data(
            format!("row {row}, column {column}: the transformed value is too large to represent"),
        ),
        other => other,
    })
}

/// The columns of the entries of a sparse row; nothing for a dense one.
pub(crate) fn indices<'x>(x: &'x MatrixView<'_>, row: usize) -> &'x [u32] {
    match x {
        MatrixView::SparseF32(x) => x.row(row).indices,
        MatrixView::SparseF64(x) => x.row(row).indices,
        _ => &[],
    }
}

/// The number of entries of a sparse row that lie in the first `columns` columns.
pub(crate) fn entries_within(x: &MatrixView<'_>, row: usize, columns: usize) -> usize {
    let indices = indices(x, row);
    if x.columns() <= columns {
        return indices.len();
    }
    indices.partition_point(|&index| (index as usize) < columns)
}

/// Copies as many of a row's stored values as fit into `values`.
#[inline(always)]
pub(crate) fn read_stored(x: &MatrixView<'_>, row: usize, values: &mut [f64]) {
    with_rows!(x, x => convert(x.row(row).values(), values));
}

/// Copies the rows from `first` on into `block`, `columns` apart. Sparse rows are cut to fit.
fn read_block(x: &MatrixView<'_>, first: usize, columns: usize, block: &mut [f64]) {
    let contiguous = x.selection().is_all() && x.columns() == columns;
    match x {
        MatrixView::DenseF32(x) if contiguous => {
            vectorized!(_ => convert(&x.as_flat()[first * columns..], block))
        }
        MatrixView::DenseF64(x) if contiguous => convert(&x.as_flat()[first * columns..], block),
        _ if x.is_sparse() => {
            block.fill(0.0);
            with_rows!(x, x => for (row, values) in (first..).zip(block.chunks_exact_mut(columns)) {
                let entries = x.row(row).entries().take_while(|&(column, _)| column < columns);
                entries.for_each(|(column, value)| values[column] = value);
            });
        }
        _ => (first..)
            .zip(block.chunks_exact_mut(columns))
            .for_each(|(row, values)| read_stored(x, row, values)),
    }
}

#[inline(always)]
fn convert<From: Float, To: Float>(from: &[From], to: &mut [To]) {
    for (to, from) in to.iter_mut().zip(from) {
        *to = To::from_f64(from.to_f64());
    }
}

fn is_single(x: &MatrixView<'_>) -> bool {
    matches!(x, MatrixView::DenseF32(_) | MatrixView::SparseF32(_))
}

/// Sets every value of a block of dense rows, given the position of the first.
type FillDense<'f> = &'f (dyn Fn(usize, &mut [f64]) + Sync);
/// Sets every index and value of a sparse row, given its position.
type FillSparse<'f> = &'f (dyn Fn(usize, &mut [u32], &mut [f64]) + Sync);

/// A dense matrix with the rows and precision of `like`, each of which `fill` sets in full, given
/// its position. It fails unless every value is finite.
pub(crate) fn dense(
    like: &MatrixView<'_>,
    columns: usize,
    fill: impl Fn(usize, &mut [f64]) + Sync,
) -> Result<Matrix> {
    dense_in_blocks(like, columns, &|first, block| {
        (first..)
            .zip(block.chunks_exact_mut(columns))
            .for_each(|(row, values)| fill(row, values));
    })
}

fn dense_in_blocks(like: &MatrixView<'_>, columns: usize, fill: FillDense<'_>) -> Result<Matrix> {
    fn build<T: Float>(rows: usize, columns: usize, fill: FillDense<'_>) -> Result<Matrix> {
        let mut values = pages::zeros::<T>(rows * columns);
        let step = VALUES_PER_BLOCK.div_ceil(columns.max(1));
        let size = step * columns.max(1);
        let blocks = values
            .par_chunks_mut(size)
            .enumerate()
            .with_min_len(VALUES_PER_TASK.div_ceil(size));
        let finite = blocks
            .map_init(Vec::new, |scratch, (block, values)| {
                scratch.resize(values.len(), 0.0);
                fill(block * step, scratch);
                vectorized!(_ => convert(scratch, values));
                slices::first_non_finite(values).is_none()
            })
            .reduce(|| true, |a, b| a & b);
        checked(Dense::new(rows, columns, values)?.into(), finite)
    }
    if is_single(like) {
        build::<f32>(like.len(), columns, fill)
    } else {
        build::<f64>(like.len(), columns, fill)
    }
}

/// Like [`dense`], but sparse, with `entries(row)` entries in each row.
pub(crate) fn sparse(
    like: &MatrixView<'_>,
    columns: usize,
    entries: impl Fn(usize) -> usize,
    fill: FillSparse<'_>,
) -> Result<Matrix> {
    fn build<T: Float>(
        columns: usize,
        offsets: Vec<usize>,
        fill: FillSparse<'_>,
    ) -> Result<Matrix> {
        let rows = offsets.len() - 1;
        let (mut indices, mut values) = (vec![0; offsets[rows]], pages::zeros::<T>(offsets[rows]));
        let step = (VALUES_PER_TASK * rows / offsets[rows].max(1)).max(1);
        let mut rest = (&mut indices[..], &mut values[..]);
        let tasks: Vec<_> = (0..rows)
            .step_by(step)
            .filter_map(|first| {
                let rows = first..rows.min(first + step);
                let own = ..offsets[rows.end] - offsets[first];
                Some((rows, rest.0.split_off_mut(own)?, rest.1.split_off_mut(own)?))
            })
            .collect();
        let finite = tasks
            .into_par_iter()
            .map(|(rows, indices, values)| {
                let (start, mut scratch) = (offsets[rows.start], Vec::new());
                for row in rows {
                    let own = offsets[row] - start..offsets[row + 1] - start;
                    scratch.resize(own.len(), 0.0);
                    fill(row, &mut indices[own.clone()], &mut scratch);
                    convert(&scratch, &mut values[own]);
                }
                slices::first_non_finite(values).is_none()
            })
            .reduce(|| true, |a, b| a & b);
        checked(Csr::new(columns, offsets, indices, values)?.into(), finite)
    }
    let mut offsets = vec![0; like.len() + 1];
    for row in 0..like.len() {
        offsets[row + 1] = offsets[row] + entries(row);
    }
    if is_single(like) {
        build::<f32>(columns, offsets, fill)
    } else {
        build::<f64>(columns, offsets, fill)
    }
}

fn checked(matrix: Matrix, finite: bool) -> Result<Matrix> {
    if !finite {
        matrix.check_finite()?;
    }
    Ok(matrix)
}

/// The first `columns` columns of `x`, dense, with `change` applied to each row. Mark it
/// `#[inline(always)]` to have it compiled for the processor's vector instructions.
pub(crate) fn map_dense(
    x: &MatrixView<'_>,
    columns: usize,
    change: impl Fn(&mut [f64]) + Sync,
) -> Result<Matrix> {
    dense_in_blocks(x, columns, &|first, block| {
        read_block(x, first, columns, block);
        vectorized!(_ => for values in block.chunks_exact_mut(columns) {
            change(values);
        });
    })
}

/// The first `columns` columns of a sparse `x`, with `change` applied to the entries of each row.
pub(crate) fn map_sparse(
    x: &MatrixView<'_>,
    columns: usize,
    change: impl Fn(&[u32], &mut [f64]) + Sync,
) -> Result<Matrix> {
    let entries = |row| entries_within(x, row, columns);
    sparse(x, columns, entries, &|row, kept, values| {
        kept.copy_from_slice(&indices(x, row)[..kept.len()]);
        read_stored(x, row, values);
        change(kept, values);
    })
}
