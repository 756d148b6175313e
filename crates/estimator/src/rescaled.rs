//! A solver's own copy of a matrix, with each column shifted and scaled.

use rayon::prelude::*;
use wideberth_vectors::{Csr, Dense, Float, MatrixView, Row, Rows, pages, vectorized, with_rows};

use crate::{Result, Samples};

/// The values (xⱼ − centreⱼ)·factorⱼ, formed in `f64` and stored as `T`.
#[derive(Debug, Clone)]
pub enum Rescaled<'x, T> {
    /// With every value stored.
    Dense(Dense<'x, T>),
    /// With the entries of the original, and all of each column whose centre is not 0.
    Sparse(Csr<'x, T>),
}

impl<T: Float> Rescaled<'_, T> {
    /// Rescales `x`, which must have no more columns than there are centres and factors.
    pub fn new(
        x: &MatrixView<'_>,
        centres: &[f64],
        factors: &[f64],
        is_dense: bool,
    ) -> Result<Self> {
        Ok(match is_dense {
            true => Self::Dense(dense(x, centres, factors)?),
            false => Self::Sparse(with_rows!(x, x => sparse(x, centres, factors))?),
        })
    }
}

impl<'x, T: Float> From<Rescaled<'x, T>> for MatrixView<'x> {
    fn from(rescaled: Rescaled<'x, T>) -> Self {
        match rescaled {
            Rescaled::Dense(x) => x.into(),
            Rescaled::Sparse(x) => x.into(),
        }
    }
}

/// The centre of a column that keeps sparse rows sparse: its mean if that is farther from 0 than its
/// deviation, which takes mostly non-zero values, and otherwise 0.
pub fn sparse_centre(mean: f64, deviation: f64) -> f64 {
    if mean.abs() > deviation { mean } else { 0.0 }
}

/// Whether `x` stores so many values that arithmetic on it is faster with its zeros.
pub fn is_nearly_dense(x: &MatrixView<'_>) -> bool {
    3 * x.stored_values() >= x.len() * x.columns()
}

/// Writes (xⱼ − centreⱼ)·factorⱼ for all columns of one row of `x`.
pub fn rescale_row<T: Float>(
    x: &MatrixView<'_>,
    row: usize,
    centres: &[f64],
    factors: &[f64],
    out: &mut [T],
) {
    rescale_rows(x, &[row], centres, factors, out, out.len());
}

/// [`rescale_row`] for each of `rows`, which start `stride` values apart in `out`.
pub fn rescale_rows<T: Float>(
    x: &MatrixView<'_>,
    rows: &[usize],
    centres: &[f64],
    factors: &[f64],
    out: &mut [T],
    stride: usize,
) {
    match x {
        MatrixView::DenseF32(x) => rescale_dense(x, rows, centres, factors, out, stride),
        MatrixView::DenseF64(x) => rescale_dense(x, rows, centres, factors, out, stride),
        _ => {
            for (&row, out) in rows.iter().zip(out.chunks_mut(stride.max(1))) {
                for ((out, centre), factor) in out.iter_mut().zip(centres).zip(factors) {
                    *out = T::from_f64(-centre * factor);
                }
                with_rows!(x, x => for (column, value) in x.row(row).entries() {
                    out[column] = T::from_f64((value - centres[column]) * factors[column]);
                });
            }
        }
    }
}

fn rescale_dense<From: Float, T: Float>(
    x: &Dense<'_, From>,
    rows: &[usize],
    centres: &[f64],
    factors: &[f64],
    out: &mut [T],
    stride: usize,
) {
    #[inline(always)]
    fn run<From: Float, T: Float, const N: usize>(
        values: &[From],
        centres: &[f64],
        factors: &[f64],
        out: &mut [T],
    ) {
        let (values, centres, factors, mut run) =
            (&values[..N], &centres[..N], &factors[..N], [T::ZERO; N]);
        for k in 0..N {
            run[k] = T::from_f64((values[k].to_f64() - centres[k]) * factors[k]);
        }
        out[..N].copy_from_slice(&run);
        // Otherwise the compiler vectorises across the runs, with gathers and scatters.
        std::hint::black_box(());
    }
    /// Works in runs of `N` values. The last overlaps the one before, which leaves no slow tail.
    #[inline(always)]
    fn in_runs<From: Float, T: Float, const N: usize>(
        x: &Dense<'_, From>,
        rows: &[usize],
        [centres, factors]: [&[f64]; 2],
        out: &mut [T],
        stride: usize,
    ) {
        let len = x.columns();
        let (centres, factors) = (&centres[..len], &factors[..len]);
        for (&row, out) in rows.iter().zip(out.chunks_mut(stride)) {
            let (values, out) = (x.row(row), &mut out[..len]);
            let runs = (out.chunks_exact_mut(N).zip(values.chunks_exact(N)))
                .zip(centres.chunks_exact(N).zip(factors.chunks_exact(N)));
            for ((out, values), (centres, factors)) in runs {
                run::<_, _, N>(values, centres, factors, out);
            }
            if !len.is_multiple_of(N) {
                let at = len - N;
                run::<_, _, N>(
                    &values[at..],
                    &centres[at..],
                    &factors[at..],
                    &mut out[at..],
                );
            }
        }
    }
    match x.columns() {
        0 => {}
        1 => in_runs::<_, _, 1>(x, rows, [centres, factors], out, stride),
        2..8 => in_runs::<_, _, 2>(x, rows, [centres, factors], out, stride),
        8..16 => vectorized!(_ => in_runs::<_, _, 8>(x, rows, [centres, factors], out, stride)),
        _ => vectorized!(_ => in_runs::<_, _, 16>(x, rows, [centres, factors], out, stride)),
    }
}

fn dense<T: Float>(
    x: &MatrixView<'_>,
    centres: &[f64],
    factors: &[f64],
) -> Result<Dense<'static, T>> {
    let mut values = pages::zeros(x.len() * centres.len());
    let (stride, step) = (centres.len().max(1), x.rows_per_task());
    let tasks = values.par_chunks_mut(step * stride).enumerate();
    tasks.for_each(|(task, out)| {
        let rows = Vec::from_iter((task * step..).take(out.len() / stride));
        rescale_rows(x, &rows, centres, factors, out, stride);
    });
    Ok(Dense::new(x.len(), centres.len(), values)?)
}

fn sparse<T: Float>(x: &impl Rows, centres: &[f64], factors: &[f64]) -> Result<Csr<'static, T>> {
    let shifted = Vec::from_iter((0..centres.len()).filter(|&column| centres[column] != 0.0));
    let most = x.rows().map(|row| row.values().len() + shifted.len()).sum();
    let (mut offsets, mut indices, mut values) = (vec![0], vec![0; most], pages::zeros(most));
    let mut len = 0;
    for row in x.rows() {
        let mut push = |column: usize, value: f64| {
            indices[len] = column as u32;
            values[len] = T::from_f64((value - centres[column]) * factors[column]);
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
    Ok(Csr::new(centres.len(), offsets, indices, values)?)
}
