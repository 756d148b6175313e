//! The training matrix as the solvers want it: in `f64`, and centred where it is full.
//!
//! A free intercept absorbs any shift of a column. Shifting the full columns keeps an offset from
//! costing digits or iterations, and leaves the sparse ones sparse.

use rayon::prelude::*;
use wideberth_estimator::{Result, Samples};
use wideberth_vectors::{Csr, Dense, MatrixView, Row, Rows, pages, vectorized, with_rows};

/// The number of values that is worth handing to another thread.
pub(super) const VALUES_PER_TASK: usize = 1 << 17;

pub(super) enum Design<'x> {
    Dense(Dense<'x, f64>),
    Sparse(Csr<'x, f64>),
}

impl<'x> Design<'x> {
    /// `x` less a centre, and that centre. It is 0 unless `may_shift`.
    pub fn new(x: &MatrixView<'x>, may_shift: bool) -> Result<(Self, Vec<f64>)> {
        let is_dense = 3 * x.stored_values() >= x.len() * x.columns();
        let centre = match may_shift {
            true => with_rows!(x, x => centre_of(x, is_dense)),
            false => vec![0.0; x.columns()],
        };
        let design = match x {
            _ if is_dense => Self::Dense(with_rows!(x, x => shift_dense(x, &centre))?),
            MatrixView::SparseF64(x) if centre.iter().all(|&mean| mean == 0.0) => {
                Self::Sparse(x.clone())
            }
            _ => Self::Sparse(with_rows!(x, x => shift_sparse(x, &centre))?),
        };
        Ok((design, centre))
    }
}

/// The mean of each column that is more than half full, or of all of a dense matrix; otherwise 0.
fn centre_of(x: &impl Rows, is_dense: bool) -> Vec<f64> {
    let (rows, share) = (x.len(), (x.len() as f64).recip());
    let (mut means, mut counts) = (vec![[0.0]; x.columns()], vec![0; x.columns()]);
    vectorized!(_ => for row in x.rows() {
        row.add_to([share], &mut means);
    });
    if !is_dense {
        x.rows()
            .flat_map(Row::entries)
            .for_each(|(column, _)| counts[column] += 1);
    }
    let centre = |([mean], count): ([f64; 1], usize)| {
        if is_dense || 2 * count > rows {
            mean
        } else {
            0.0
        }
    };
    means.into_iter().zip(counts).map(centre).collect()
}

fn shift_dense(x: &impl Rows, centre: &[f64]) -> Result<Dense<'static, f64>> {
    let width = centre.len().max(1);
    let mut values = pages::zeros(x.len() * centre.len());
    let rows = values.par_chunks_mut(width).enumerate();
    rows.with_min_len(VALUES_PER_TASK.div_ceil(width))
        .for_each(|(row, out)| {
            out.iter_mut()
                .zip(centre)
                .for_each(|(value, mean)| *value = -mean);
            x.row(row).add_to([1.0], out.as_chunks_mut().0);
        });
    Ok(Dense::new(x.len(), centre.len(), values)?)
}

fn shift_sparse(x: &impl Rows, centre: &[f64]) -> Result<Csr<'static, f64>> {
    let shifted = Vec::from_iter((0..centre.len()).filter(|&column| centre[column] != 0.0));
    let most = x.rows().map(|row| row.values().len() + shifted.len()).sum();
    let (mut offsets, mut indices, mut values) = (vec![0], vec![0; most], pages::zeros(most));
    let mut len = 0;
    for row in x.rows() {
        let mut push = |column: usize, value: f64| {
            (indices[len], values[len]) = (column as u32, value - centre[column]);
            len += 1;
        };
        let mut awaited = &shifted[..];
        for (column, value) in row.entries() {
            while let [next, later @ ..] = awaited
                && *next <= column
            {
                if *next < column {
                    push(*next, 0.0);
                }
                awaited = later;
            }
            push(column, value);
        }
        awaited.iter().for_each(|&column| push(column, 0.0));
        offsets.push(len);
    }
    indices.truncate(len);
    values.truncate(len);
    Ok(Csr::new(centre.len(), offsets, indices, values)?)
}
