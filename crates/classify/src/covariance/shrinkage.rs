//! Drawing a covariance towards a diagonal one.

use wideberth_estimator::{Result, rescaled::rescale_row};
use wideberth_vectors::{products::add_scaled, slices::dot};

use super::{Scatter, accumulate, times};
use crate::moments::Class;

/// What is added to each variance, in standard units.
const RIDGE: f64 = 1e-9;

/// How a covariance Σ is drawn towards a simpler one, which helps when rows are few.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shrinkage {
    /// (1 − γ)Σ + γvI for this γ, where v is the mean variance of the columns that are not constant.
    Fixed(f64),
    /// Each class's correlations are drawn towards 0 by the amount of Ledoit and Wolf (2004).
    Auto,
}

impl Default for Shrinkage {
    /// None.
    fn default() -> Self {
        Self::Fixed(0.0)
    }
}

impl From<f64> for Shrinkage {
    fn from(amount: f64) -> Self {
        Self::Fixed(amount)
    }
}

/// A shrunk covariance: the classes' own with these shares, plus a diagonal.
pub(super) struct Shrunk {
    pub shares: Vec<(usize, f64)>,
    pub diagonal: Vec<f64>,
}

impl Scatter<'_, '_> {
    /// Shrinks a sum of some classes' covariances. If a `matrix` is wanted, it gets all but the added
    /// diagonal; otherwise no square matrix of the columns is formed.
    pub(super) fn shrink(
        &self,
        shares: &[(usize, f64)],
        mut matrix: Option<&mut Vec<f64>>,
    ) -> Result<Shrunk> {
        let (mut shares, mut diagonal) = (shares.to_vec(), vec![0.0; self.factors.len()]);
        if let Shrinkage::Fixed(amount) = self.shrinkage {
            if amount > 0.0 {
                add_scaled(
                    &mut diagonal,
                    amount,
                    &self.sphere(&self.variances(&shares)),
                );
            }
            shares
                .iter_mut()
                .for_each(|(_, share)| *share *= 1.0 - amount);
            if let Some(matrix) = matrix {
                *matrix = self.covariance(&shares)?;
            }
        } else {
            for (class, share) in &mut shares {
                let own = matrix
                    .is_some()
                    .then(|| self.covariance(&[(*class, 1.0)]))
                    .transpose()?;
                let (amount, target) = self.ledoit_wolf(*class, own.as_deref())?;
                add_scaled(&mut diagonal, *share * amount, &target);
                *share *= 1.0 - amount;
                if let Some((sum, own)) = matrix.as_deref_mut().zip(own) {
                    accumulate(sum, *share, own);
                }
            }
        }
        let pooled = self.factors.iter().zip(&self.moments.within);
        for ((added, own), (&factor, within)) in
            diagonal.iter_mut().zip(self.variances(&shares)).zip(pooled)
        {
            *added += match own + *added {
                _ if factor == 0.0 => 1.0,
                // A tiny variance would let one rare category outweigh all other columns.
                0.0 => RIDGE + (within * factor).powi(2),
                variance => RIDGE * variance.max(1.0),
            };
        }
        Ok(Shrunk { shares, diagonal })
    }

    /// The diagonal of a sum of some classes' covariances.
    fn variances(&self, shares: &[(usize, f64)]) -> Vec<f64> {
        let mut sum = vec![0.0; self.factors.len()];
        for &(class, share) in shares {
            let deviations = times(&self.moments.classes[class].deviations, &self.factors);
            add_scaled(&mut sum, share, &times(&deviations, &deviations));
        }
        sum
    }

    fn varying_columns(&self) -> f64 {
        self.factors
            .iter()
            .filter(|&&factor| factor > 0.0)
            .count()
            .max(1) as f64
    }

    /// The diagonal that is a sphere in the columns' own units, with the mean of `variances`.
    fn sphere(&self, variances: &[f64]) -> Vec<f64> {
        let spread = &self.moments.spread;
        let widest = spread.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let units = Vec::from_iter(spread.iter().map(|spread| (spread / widest).powi(2)));
        let mean = dot(variances, &units) / self.varying_columns();
        units
            .iter()
            .map(|&unit| f64::from(unit > 0.0) * mean / unit.max(1e-200))
            .collect()
    }

    /// The amount that minimises the expected squared error of the correlations R of `class`, and the
    /// diagonal that it draws towards. It is the variance of R's estimate over R's distance from there.
    fn ledoit_wolf(&self, class: usize, covariance: Option<&[f64]>) -> Result<(f64, Vec<f64>)> {
        let Class {
            rows,
            means,
            deviations,
        } = &self.moments.classes[class];
        // A column that is constant within the class keeps its standard unit.
        let unit = |deviation: f64| if deviation > 1e-100 { deviation } else { 1.0 };
        let inverses = Vec::from_iter(
            times(deviations, &self.factors)
                .into_iter()
                .map(|deviation| unit(deviation).recip()),
        );
        let factors = times(&self.factors, &inverses);
        let squared = |values: Vec<f64>| dot(&values, &values);
        let trace = squared(times(deviations, &factors));
        let squares = match covariance {
            Some(matrix) => (matrix.chunks(inverses.len().max(1)).zip(&inverses))
                .map(|(row, inverse)| inverse * inverse * squared(times(row, &inverses)))
                .sum(),
            // ZZᵀ has the eigenvalues of ZᵀZ.
            None => squared(self.rows_with_products(&[(class, 1.0)], &factors)?.1),
        };
        let (mut z, total) = (vec![0.0_f64; factors.len()], self.moments.totals[class]);
        let mut fourth_moment = 0.0;
        for &row in rows {
            rescale_row(&self.moments.x, row, means, &factors, &mut z);
            fourth_moment += self.data.weight(row) / total * dot(&z, &z).powi(2);
        }

        let mean = trace / self.varying_columns();
        let (noise, distance) = ((fourth_moment - squares) / total, squares - mean * trace);
        let amount = if noise < distance {
            noise.max(0.0) / distance.max(f64::MIN_POSITIVE)
        } else {
            1.0
        };
        let target =
            |(&factor, inverse): (&f64, &f64)| f64::from(factor > 0.0) * mean / (inverse * inverse);
        Ok((
            amount,
            self.factors.iter().zip(&inverses).map(target).collect(),
        ))
    }
}
