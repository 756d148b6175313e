//! ½·Σ wᵢ(yᵢ − zᵢᵀc)² as a function of the slopes, with the intercept always at its best.

use rayon::prelude::*;
use wideberth_vectors::{products::add_scaled, slices::dot};

use crate::Result;
use crate::coordinate::{Quadratic, Tabulated, factoring_cost};
use crate::design::{Columns, Design, Target};

/// The most columns for which the Gram matrix is formed.
const MAX_GRAM: usize = 4096;
const ROUGH_ERROR: f64 = 2e-7;

pub(super) struct Squares {
    /// The mean of each entry of z, or 0 without an intercept.
    pub means: Vec<f64>,
    pub target_mean: f64,
    pub curvatures: Vec<f64>,
    /// The pulls at c = 0.
    pub moments: Vec<f64>,
    /// How far a covariance may be off, as a share of the two standard deviations' product.
    pub error: f64,
    /// The share of a column's mean square below which a curvature may be nothing but rounding.
    pub resolution: f64,
    form: Form,
}

enum Form {
    /// For many rows: the columns' covariances.
    Gram(Tabulated),
    /// For many columns: the residuals times √w, without the intercept, and their weighted mean.
    Residuals {
        columns: Columns,
        residuals: Vec<f64>,
        mean: f64,
    },
}

impl Squares {
    /// The sum at c = 0, in the form that is faster for `fits` values of α. A loose `tol`
    /// lets a large Gram matrix be formed in single precision.
    pub fn new(design: &Design<'_>, y: &Target, fits: usize, tol: f64) -> Result<Self> {
        let (rows, width) = (design.rows(), design.width());
        // A matrix product does about this many times more in a second than a sweep.
        let sweeps = 100 * (4 + fits.min(30));
        if width > rows.min(MAX_GRAM) || rows * width * width / 2 > sweeps * design.stored() {
            return Self::of_residuals(design, y);
        }
        let is_rough = tol >= 50.0 * ROUGH_ERROR
            && rows * width * width >= 1 << 24
            && design.scale.iter().all(|&scale| scale < 1e100);
        let products = if is_rough {
            Design::gram::<f32>
        } else {
            Design::gram::<f64>
        };
        let mut gram = products(design, &design.shares, Some(&y.values));
        let means = gram[..=width].to_vec();
        for (row, mean) in gram.chunks_mut(width + 1).zip(&means) {
            add_scaled(row, -mean, &means);
        }
        let moments = gram[width * (width + 1)..].to_vec();
        let error = if is_rough { ROUGH_ERROR } else { f64::EPSILON };
        Ok(Self {
            error,
            resolution: resolution(design).max(error),
            target_mean: means[width],
            means,
            curvatures: gram
                .iter()
                .step_by(width + 2)
                .take(width)
                .copied()
                .collect(),
            form: Form::Gram(Tabulated {
                matrix: gram,
                pulls: moments.clone(),
            }),
            moments,
        })
    }

    fn of_residuals(design: &Design<'_>, y: &Target) -> Result<Self> {
        let roots = design.roots();
        let columns = Columns::new(design, &roots)?;
        let constant = f64::from(design.intercept);
        let target_mean = constant * dot(&y.values, &design.shares);
        let residuals: Vec<f64> = y
            .values
            .iter()
            .zip(&roots)
            .map(|(y, root)| (y - target_mean) * root)
            .collect();
        let sums = columns.map(|j| {
            let (mean, values) = (constant * columns.dot(j, &roots), columns.values(j));
            (
                mean,
                dot(values, values) - mean * mean,
                columns.dot(j, &residuals),
            )
        });
        let (means, curvatures, moments) = sums.into_iter().collect();
        Ok(Self {
            error: 0.0,
            resolution: resolution(design),
            means,
            target_mean,
            curvatures,
            moments,
            form: Form::Residuals {
                columns,
                residuals,
                mean: 0.0,
            },
        })
    }

    pub fn is_rough(&self) -> bool {
        self.error > f64::EPSILON
    }

    pub fn pulls(&self) -> Vec<f64> {
        match &self.form {
            Form::Gram(gram) => gram.pulls.clone(),
            Form::Residuals { columns, .. } => columns.map(|j| self.pull_on(j)),
        }
    }

    #[inline]
    fn pull_on(&self, j: usize) -> f64 {
        match &self.form {
            Form::Gram(gram) => gram.pulls[j],
            Form::Residuals {
                columns,
                residuals,
                mean,
            } => columns.dot(j, residuals) - self.means[j] * mean,
        }
    }
}

/// Rounding grows with the terms in a covariance, and with the columns that a direction combines.
fn resolution(design: &Design<'_>) -> f64 {
    let rows = design.rows() as f64;
    4.0 * f64::EPSILON * (rows.sqrt() + rows.min(design.width() as f64))
}

impl Quadratic for Squares {
    #[inline]
    fn pull(&mut self, j: usize) -> f64 {
        self.pull_on(j)
    }

    #[inline]
    fn advance(&mut self, j: usize, step: f64) {
        match &mut self.form {
            Form::Gram(gram) => gram.advance(j, step),
            Form::Residuals {
                columns,
                residuals,
                mean,
            } => {
                columns.add_to(residuals, -step, j);
                *mean -= step * self.means[j];
            }
        }
    }

    fn hessian(&self, among: &[usize], sweeps: usize) -> Option<Vec<f64>> {
        let (columns, rows) = match &self.form {
            Form::Gram(gram) => return gram.hessian(among, sweeps),
            Form::Residuals {
                columns, residuals, ..
            } => (columns, residuals.len()),
        };
        let size = among.len();
        let values = among
            .iter()
            .map(|&j| columns.values(j).len())
            .sum::<usize>()
            / size.max(1);
        if sweeps < factoring_cost(size, 2 * values).saturating_add(size / 8) {
            return None;
        }
        let mut hessian = vec![0.0; size * size];
        let tasks = hessian
            .par_chunks_mut(size.max(1))
            .enumerate()
            .with_min_len(16);
        tasks.for_each_init(
            || vec![0.0; rows],
            |column, (first, entries)| {
                let i = among[first];
                columns.add_to(column, 1.0, i);
                // A factorisation reads only the upper triangle.
                for (entry, &j) in entries.iter_mut().zip(among).skip(first) {
                    *entry = columns.dot(j, column) - self.means[i] * self.means[j];
                }
                columns.add_to(column, -1.0, i);
            },
        );
        Some(hessian)
    }
}
