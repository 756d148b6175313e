//! The density of a mixture, and the responsibilities that follow from it.

use std::f64::consts::{LOG2_E, TAU};

use rayon::prelude::*;
use wideberth_estimator::{Error, Result, Samples};
use wideberth_linalg::Cholesky;
use wideberth_vectors::simd::{Simd, load, prelude::*, splat, store};
use wideberth_vectors::{Rows, exp::exp2, exp::log2, products::add_scaled, slices, vectorized};

use super::{Components, Covariance};
use crate::kmeans::Centres;
use crate::panels::{Line, UNROLL, WIDTH, squared_distances};

/// A mixture in the form that is fast to evaluate.
#[derive(Debug, Clone)]
pub(super) struct Density {
    means: Centres,
    metric: Metric,
    /// The logarithm of each component's weighted density at its mean.
    peaks: Vec<f64>,
}

/// What makes (x − μ)ᵀΣ⁻¹(x − μ).
#[derive(Debug, Clone)]
enum Metric {
    /// Σ = LLᵀ for each component.
    Each(Vec<Cholesky>),
    /// The same for all, with L⁻¹(μ − μ₀) for each.
    Shared(Cholesky, Vec<Vec<f64>>),
    /// The reciprocal variances of each component.
    Axes(Vec<Vec<f64>>),
}

impl Density {
    pub fn new(components: &Components) -> Result<Self> {
        let Components {
            form,
            weights,
            means,
            covariances,
        } = components;
        let columns = means.columns();
        let collapsed = |at: usize| {
            Error::Data(format!(
                "covariance {at} is singular; raise reg_covar, or lower k"
            ))
        };
        let factor = |at: usize| {
            Cholesky::new(columns, covariances[at].to_vec()).ok_or_else(|| collapsed(at))
        };
        let (metric, log_determinants): (_, Vec<_>) = match form {
            Covariance::Full => {
                let factors: Vec<_> = (0..means.len())
                    .into_par_iter()
                    .with_min_len(64 / columns)
                    .map(factor)
                    .collect();
                let factors: Vec<_> = factors.into_iter().collect::<Result<_>>()?;
                let log_determinants = factors.iter().map(Cholesky::log_determinant).collect();
                (Metric::Each(factors), log_determinants)
            }
            Covariance::Tied => {
                let factor = factor(0)?;
                let whitened = |mean: &[f64]| {
                    let offset: Vec<_> = mean
                        .iter()
                        .zip(&means[0])
                        .map(|(mean, first)| mean - first)
                        .collect();
                    factor
                        .inverse_factor()
                        .chunks_exact(columns)
                        .map(|row| slices::dot(row, &offset))
                        .collect()
                };
                let (whitened, log_determinant) = (
                    means.rows().map(whitened).collect(),
                    factor.log_determinant(),
                );
                (
                    Metric::Shared(factor, whitened),
                    vec![log_determinant; means.len()],
                )
            }
            Covariance::Diagonal | Covariance::Spherical => {
                if let Some(at) = covariances.rows().position(|variances| {
                    variances
                        .iter()
                        .any(|&variance| variance < f64::MIN_POSITIVE)
                }) {
                    return Err(collapsed(at));
                }
                let variances = |at: usize| covariances[at].iter().cycle().take(columns);
                let precisions = (0..means.len())
                    .map(|at| variances(at).map(|variance| variance.recip()).collect());
                let log_determinants =
                    (0..means.len()).map(|at| variances(at).map(|variance| variance.ln()).sum());
                (
                    Metric::Axes(precisions.collect()),
                    log_determinants.collect(),
                )
            }
        };
        let peak = |(weight, log_determinant): (&f64, f64)| {
            weight.ln() - 0.5 * (columns as f64 * TAU.ln() + log_determinant)
        };
        Ok(Self {
            means: means.clone(),
            metric,
            peaks: weights.iter().zip(log_determinants).map(peak).collect(),
        })
    }

    /// The number of scratch lines that [`responsibilities`](Self::responsibilities) needs.
    pub fn scratch(&self) -> usize {
        match self.metric {
            Metric::Axes(_) => 0,
            _ => self.means.columns().next_multiple_of(UNROLL),
        }
    }

    /// Writes a line of responsibilities for each component, and returns the rows' log-densities.
    pub fn responsibilities(
        &self,
        columns: &[Line],
        lines: &mut [Line],
        scratch: &mut [Line],
    ) -> Line {
        if let Metric::Shared(factor, _) = &self.metric {
            whiten(columns, &self.means[0], factor, scratch, &mut [0.0; WIDTH]);
        }
        for (at, line) in lines.iter_mut().enumerate() {
            match &self.metric {
                Metric::Each(factors) => {
                    whiten(columns, &self.means[at], &factors[at], scratch, line)
                }
                Metric::Shared(_, means) => squared_distances(scratch, &means[at], None, line),
                Metric::Axes(precisions) => {
                    squared_distances(columns, &self.means[at], Some(&precisions[at]), line)
                }
            }
        }
        vectorized!(simd => normalise(simd, lines, &self.peaks))
    }

    /// Moves standard normal `noise` into the distribution of `component`.
    pub fn colour(&self, component: usize, noise: &[f64]) -> Vec<f64> {
        let mut point = self.means[component].to_vec();
        let factor = match &self.metric {
            Metric::Each(factors) => &factors[component],
            Metric::Shared(factor, _) => factor,
            Metric::Axes(precisions) => {
                let steps = noise.iter().zip(&precisions[component]);
                point
                    .iter_mut()
                    .zip(steps)
                    .for_each(|(value, (noise, precision))| *value += noise / precision.sqrt());
                return point;
            }
        };
        for (row, &noise) in factor.upper().chunks_exact(noise.len()).zip(noise) {
            add_scaled(&mut point, noise, row);
        }
        point
    }
}

/// Sets `whitened` to L⁻¹(x − `mean`), and `squares` to its squared length.
fn whiten(
    columns: &[Line],
    mean: &[f64],
    factor: &Cholesky,
    whitened: &mut [Line],
    squares: &mut Line,
) {
    vectorized!(simd => {
        for ((centred, line), mean) in whitened.iter_mut().zip(columns).zip(mean) {
            centred.iter_mut().zip(line).for_each(|(centred, value)| *centred = value - mean);
        }
        multiply_lower(simd, factor.inverse_factor(), mean.len(), whitened, squares);
    });
}

/// Multiplies `lines` by a lower triangular matrix in place, from the last few rows to the first.
#[inline(always)]
fn multiply_lower<S: Simd>(
    simd: S,
    matrix: &[f64],
    size: usize,
    lines: &mut [Line],
    squares: &mut Line,
) {
    let lanes = S::f64s::LEN;
    for at in (0..WIDTH / (UNROLL * lanes)).map(|group| group * UNROLL * lanes) {
        let mut totals = [splat(simd, 0.0); UNROLL];
        for first in (0..size.div_ceil(UNROLL)).rev().map(|block| block * UNROLL) {
            let end = size.min(first + UNROLL);
            let mut rows = [matrix; UNROLL];
            for (k, row) in rows.iter_mut().enumerate() {
                *row = &matrix[(first + k).min(size - 1) * size..][..end];
            }
            let mut sums = [[splat(simd, 0.0); UNROLL]; UNROLL];
            for (column, line) in lines[..end].iter().enumerate() {
                for (sums, row) in sums.iter_mut().zip(rows) {
                    for (k, sum) in sums.iter_mut().enumerate() {
                        *sum = load(simd, line, at + k * lanes).mul_add(row[column], *sum);
                    }
                }
            }
            for (row, sums) in sums.into_iter().enumerate() {
                if first + row < size {
                    for (k, sum) in sums.into_iter().enumerate() {
                        store(simd, &mut lines[first + row], at + k * lanes, sum);
                        totals[k] = sum.mul_add(sum, totals[k]);
                    }
                }
            }
        }
        for (k, total) in totals.into_iter().enumerate() {
            store(simd, squares, at + k * lanes, total);
        }
    }
}

/// Turns squared Mahalanobis distances into responsibilities, and returns the log-densities.
#[inline(always)]
fn normalise<S: Simd>(simd: S, lines: &mut [Line], peaks: &[f64]) -> Line {
    /// Stands for a distance that overflowed.
    const FARTHEST: f64 = 1e300;
    let mut log_densities = [0.0; WIDTH];
    for at in (0..WIDTH).step_by(S::f64s::LEN) {
        let (mut greatest, mut total) = (splat(simd, f64::MIN), splat(simd, 0.0));
        for (line, &peak) in lines.iter_mut().zip(peaks) {
            let logarithm = load(simd, line, at)
                .min_precise(FARTHEST)
                .mul_add(-0.5, peak);
            greatest = greatest.max(logarithm);
            store(simd, line, at, logarithm);
        }
        for line in &mut *lines {
            let density = exp2::<f64, S>(simd, (load(simd, line, at) - greatest) * LOG2_E);
            total += density;
            store(simd, line, at, density);
        }
        let factor = splat(simd, 1.0) / total;
        for line in &mut *lines {
            let share = load(simd, line, at) * factor;
            store(simd, line, at, share);
        }
        store(
            simd,
            &mut log_densities,
            at,
            greatest + log2::<f64, S>(simd, total) / LOG2_E,
        );
    }
    log_densities
}
