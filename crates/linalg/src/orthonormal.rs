//! A triangular T for which the columns of ZTᵀ are orthonormal, from Gram matrices alone.
//!
//! Cholesky's method on ZᵀZ is the fastest way, but loses twice the digits that a QR factorisation
//! would. So a column that is nearly a combination of earlier ones is replaced by what is new in it,
//! and the Gram matrix is formed again from the data. Well-conditioned data takes one round. A
//! column is *aliased* if what is new in it is no more than rounding.

use wideberth_estimator::{Context, Result};
use wideberth_vectors::products::{
    Factor, add_scaled, gram_of_blocks, product, rescale, rescale_each,
};
use wideberth_vectors::slices::dot;

use crate::cholesky::{Cholesky, weighted_squares};
use crate::{Block, LeastSquares};

/// A pivot below this share of the terms that cancelled in it is not trusted.
const TRUSTED: f64 = 1e-6;
/// The share of those terms that a pivot's own error may reach.
const PIVOT_ERROR: f64 = 1e-13;
/// A combination of columns that is this much shorter than they are counts as 0.
pub(crate) const NEGLIGIBLE: f64 = 1e-13;
/// Each round gains at least three digits.
const MAX_ROUNDS: usize = 8;

pub(crate) struct Orthonormal {
    /// Row j combines the columns up to j into a unit vector, or into 0 if j is aliased.
    pub rows: Vec<f64>,
    pub aliased: Vec<usize>,
    /// The target's coordinate along each unit vector.
    pub target: Vec<f64>,
    /// The squared length of each column, and last of the target.
    pub squares: Vec<f64>,
    /// About the relative error of a solution by these rows.
    pub error: f64,
}

/// Columns that stand for combinations of the problem's.
type Replaced = Vec<(usize, Vec<f64>)>;

impl Orthonormal {
    pub fn new(problem: &LeastSquares<'_>, context: &Context) -> Result<Self> {
        let size = problem.columns;
        let (mut replaced, mut squares) = (Replaced::new(), Vec::new());
        let weights = problem.weights;
        // Without an early exit the scan is vectorised.
        let is_common = |&first: &f64| {
            weights
                .iter()
                .fold(first > 0.0, |all, &weight| all & (weight == first))
        };
        let common = weights.first().copied().filter(is_common);
        let total_weight = common.map_or_else(
            || weights.iter().sum(),
            |weight| weight * weights.len() as f64,
        );
        let mut round = 1;
        loop {
            let mut matrix = gram_of(problem, common, &replaced, context)?;
            let diagonal: Vec<f64> = matrix.iter().step_by(size + 2).copied().collect();
            if round == 1 {
                squares.clone_from(&diagonal);
            }
            let target = matrix[size * (size + 1)..][..size].to_vec();
            for j in 0..size {
                matrix.copy_within(j * (size + 1)..j * (size + 1) + size, j * size);
            }
            matrix.truncate(size * size);

            let mut noise: Vec<f64> = (0..size)
                .map(|j| {
                    let rounding = problem
                        .rounding
                        .get(j)
                        .map_or(0.0, |r| r * r * total_weight);
                    NEGLIGIBLE.powi(2) * squares[j] + rounding
                })
                .collect();
            for (j, inherited) in inherited(&replaced, |c| weighted_squares(c, &noise)) {
                noise[j] = inherited;
            }
            let (mut settled, mut inflation) = (true, 1.0_f64);
            let factor = Cholesky::skipping(size, matrix, &mut |pivot, combination| {
                let cancelled = weighted_squares(combination, &diagonal);
                let noise = weighted_squares(combination, &noise);
                let keep = pivot > (TRUSTED * cancelled).max(noise);
                if keep {
                    inflation = inflation.max(cancelled / pivot);
                } else {
                    settled &= pivot + PIVOT_ERROR * cancelled <= noise;
                }
                keep
            });
            let aliased = factor.skipped().to_vec();
            let mut rows = factor.into_inverse_factor();
            let mut target: Vec<f64> = rows.chunks(size).map(|row| dot(row, &target)).collect();
            aliased.iter().for_each(|&j| target[j] = 0.0);
            express(&mut rows, size, &replaced);
            if settled || round == MAX_ROUNDS {
                let growth = |row: &[f64]| weighted_squares(row, &squares).sqrt();
                let kept = (0..size).filter(|j| aliased.binary_search(j).is_err());
                let growth = kept
                    .map(|j| growth(&rows[j * size..][..=j]))
                    .fold(1.0, f64::max);
                let error = 16.0 * f64::EPSILON * (size as f64).sqrt() * inflation.max(growth);
                return Ok(Self {
                    rows,
                    aliased,
                    target,
                    squares,
                    error,
                });
            }
            replaced.retain(|(j, _)| aliased.binary_search(j).is_err());
            replaced.extend(
                aliased
                    .iter()
                    .map(|&j| (j, rows[j * size..][..=j].to_vec())),
            );
            round += 1;
        }
    }
}

/// `measure` of each replaced column's combination.
fn inherited(replaced: &Replaced, measure: impl Fn(&[f64]) -> f64) -> Vec<(usize, f64)> {
    replaced
        .iter()
        .map(|(j, combination)| (*j, measure(combination)))
        .collect()
}

/// The Gram matrix of the columns and the target. A penalty is a row with one entry. A weight that
/// is `common` to all rows is applied to the sums.
fn gram_of(
    problem: &LeastSquares<'_>,
    common: Option<f64>,
    replaced: &Replaced,
    context: &Context,
) -> Result<Vec<f64>> {
    let (rows, width) = (problem.weights.len(), problem.columns + 1);
    let penalty_rows = if replaced.is_empty() {
        0
    } else {
        problem.penalties.len()
    };
    let unit = common.unwrap_or(1.0);
    let weight = |row: usize| match row.checked_sub(rows) {
        None => problem.weights[row],
        Some(j) => problem.penalties[j],
    };
    let mut matrix = gram_of_blocks(
        rows + penalty_rows,
        width,
        &|all, values: &mut [f64], stride| {
            let own = Vec::from_iter(all.start..all.end.min(rows));
            (problem.row)(Block {
                rows: &own,
                values,
                lost: None,
                stride,
            });
            for (row, z) in all.clone().zip(values.chunks_mut(stride)).skip(own.len()) {
                z.fill(0.0);
                z[row - rows] = 1.0;
            }
            for z in values
                .chunks_mut(stride)
                .take_while(|_| !replaced.is_empty())
            {
                for (j, value) in inherited(replaced, |c| dot(c, &z[..c.len()])) {
                    z[j] = value;
                }
            }
            if common.is_none() || all.end > rows {
                rescale_each(values, stride, all.map(|row| (weight(row) / unit).sqrt()));
            }
        },
    );
    context.check()?;
    rescale(&mut matrix, unit);
    let diagonal = matrix.iter_mut().step_by(width + 1);
    for (entry, penalty) in diagonal.zip(&problem.penalties[penalty_rows..]) {
        *entry += penalty;
    }
    Ok(matrix)
}

/// Rewrites combinations of the replaced columns in terms of the problem's own.
fn express(rows: &mut [f64], size: usize, replaced: &Replaced) {
    if replaced.is_empty() {
        return;
    }
    let mut combinations = vec![0.0; replaced.len() * size];
    for (row, (j, combination)) in combinations.chunks_mut(size).zip(replaced) {
        row[..*j].copy_from_slice(&combination[..*j]);
    }
    let shares: Vec<f64> = rows
        .chunks(size)
        .flat_map(|row| replaced.iter().map(|&(j, _)| row[j]))
        .collect();
    let earlier = product(
        Factor::new(size, replaced.len(), &shares),
        Factor::new(replaced.len(), size, &combinations),
    );
    add_scaled(rows, 1.0, &earlier);
}
