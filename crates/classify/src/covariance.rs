//! Covariances within classes, with shrinkage.
//!
//! They are kept in standard units, in which each column has variance 1 over all classes. A small
//! ridge in those units makes them invertible whatever the columns' own scales.

use wideberth_estimator::{
    Context, Error, Result, Slots, parameter,
    rescaled::{is_nearly_dense, rescale_row, rescale_rows},
};
use wideberth_linalg::Cholesky;
use wideberth_vectors::products::{add_scaled, gram_of_blocks, rescale_each};
use wideberth_vectors::slices::dot;

use crate::moments::{Class, Coded, Moments, check_size};

/// What is added to each variance, in standard units.
const RIDGE: f64 = 1e-9;
/// The number of multiplications between two looks at the context.
const WORK_PER_CHECK: usize = 1 << 34;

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

/// The classes of some data, from which covariances are made.
pub(crate) struct Scatter<'a, 'x> {
    data: &'a Coded<'a, 'x>,
    shrinkage: Shrinkage,
    context: &'a Context,
    pub slots: Slots,
    pub moments: Moments<'x>,
    /// What takes each column to standard units; 0 if it is constant.
    pub factors: Vec<f64>,
}

impl<'a, 'x> Scatter<'a, 'x> {
    /// Prepares for `kept` covariances to be held at once.
    pub fn new(
        data: &'a Coded<'a, 'x>,
        classes: usize,
        kept: usize,
        shrinkage: Shrinkage,
        context: &'a Context,
    ) -> Result<Self> {
        if let Shrinkage::Fixed(amount) = shrinkage {
            parameter::require(
                "shrinkage",
                amount,
                (0.0..=1.0).contains(&amount),
                "from 0 to 1",
            )?;
        }
        // Empty columns are worth a copy of the matrix only if they make up much of its width.
        let (x, most) = (data.x(), data.x().columns() / 8 * 7);
        let in_use = (!is_nearly_dense(x)).then(|| Slots::in_use(x));
        let slots = in_use
            .filter(|slots| slots.len() < most)
            .unwrap_or(Slots::all(x.columns()));
        // Factoring a covariance takes three more of its size.
        check_size(
            "discriminant analysis",
            (kept + 3) * slots.len(),
            slots.len(),
        )?;
        let moments = Moments::new(data, classes, &slots, context)?;
        let factor = |&spread: &f64| if spread > 0.0 { spread.recip() } else { 0.0 };
        let factors = moments.spread.iter().map(factor).collect();
        Ok(Self {
            data,
            shrinkage,
            context,
            slots,
            moments,
            factors,
        })
    }

    /// The factor of the sum of some classes' covariances, each given with its share.
    pub fn factor(&self, shares: &[(usize, f64)]) -> Result<Cholesky> {
        let size = self.factors.len();
        let mut matrix = match self.shrinkage {
            Shrinkage::Fixed(amount) => self.shrunk(self.covariance(shares)?, amount),
            Shrinkage::Auto => {
                let mut sum = vec![0.0; size * size];
                for &(class, share) in shares {
                    add_scaled(&mut sum, share, &self.ledoit_wolf(class)?);
                }
                sum
            }
        };
        let pooled = self.factors.iter().zip(&self.moments.within);
        for (variance, (&factor, within)) in matrix.iter_mut().step_by(size + 1).zip(pooled) {
            *variance += match *variance {
                _ if factor == 0.0 => 1.0,
                // A tiny variance would let one rare category outweigh all other columns.
                0.0 => RIDGE + (within * factor).powi(2),
                own => RIDGE * own.max(1.0),
            };
        }
        Cholesky::new(size, matrix).ok_or_else(|| {
            Error::Data("a covariance matrix cannot be inverted; use shrinkage".into())
        })
    }

    fn covariance(&self, shares: &[(usize, f64)]) -> Result<Vec<f64>> {
        let Moments {
            x, classes, totals, ..
        } = &self.moments;
        let rows = Vec::from_iter(shares.iter().flat_map(|&(class, share)| {
            let root = move |row| (share * (self.data.weight(row) / totals[class])).sqrt();
            classes[class]
                .rows
                .iter()
                .map(move |&row| (row, class, root(row)))
        }));
        let size = self.factors.len();
        let mut sum = vec![0.0; size * size];
        for rows in rows.chunks(WORK_PER_CHECK.div_ceil(size * size + 1)) {
            self.context.check()?;
            let products =
                gram_of_blocks(rows.len(), size, &|positions, block: &mut [f64], stride| {
                    let (rows, mut at) = (&rows[positions], 0);
                    for run in rows.chunk_by(|a, b| a.1 == b.1) {
                        let own = Vec::from_iter(run.iter().map(|&(row, ..)| row));
                        rescale_rows(
                            x,
                            &own,
                            &classes[run[0].1].means,
                            &self.factors,
                            &mut block[at..],
                            stride,
                        );
                        at += run.len() * stride;
                    }
                    rescale_each(block, stride, rows.iter().map(|&(.., root)| root));
                });
            add_scaled(&mut sum, 1.0, &products);
        }
        Ok(sum)
    }

    fn varying_columns(&self) -> f64 {
        self.factors
            .iter()
            .filter(|&&factor| factor > 0.0)
            .count()
            .max(1) as f64
    }

    fn shrunk(&self, mut matrix: Vec<f64>, amount: f64) -> Vec<f64> {
        if amount == 0.0 {
            return matrix;
        }
        let (spread, size) = (&self.moments.spread, self.factors.len());
        // The target is a sphere in the columns' own units, here relative to the widest.
        let widest = spread.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let units = Vec::from_iter(spread.iter().map(|spread| (spread / widest).powi(2)));
        let variances = Vec::from_iter(matrix.iter().step_by(size + 1).copied());
        let mean = dot(&variances, &units) / self.varying_columns();
        matrix.iter_mut().for_each(|value| *value *= 1.0 - amount);
        for (variance, unit) in matrix.iter_mut().step_by(size + 1).zip(units) {
            *variance += if unit > 0.0 {
                amount * mean / unit.max(1e-200)
            } else {
                0.0
            };
        }
        matrix
    }

    /// The covariance of `class`, shrunk by the amount that minimises the expected squared error of
    /// its correlations R: the variance of their estimate over their distance from the target.
    fn ledoit_wolf(&self, class: usize) -> Result<Vec<f64>> {
        let (mut matrix, size) = (self.covariance(&[(class, 1.0)])?, self.factors.len());
        let Class {
            rows,
            means,
            deviations,
        } = &self.moments.classes[class];
        // A column that is constant within the class keeps its standard unit.
        let units = Vec::from_iter(deviations.iter().zip(&self.factors).map(
            |(deviation, factor)| {
                if deviation * factor > 1e-100 {
                    deviation * factor
                } else {
                    1.0
                }
            },
        ));
        let (mut trace, mut squares) = (0.0, 0.0);
        for (i, row) in matrix.chunks_exact(size.max(1)).enumerate() {
            trace += row[i] / units[i].powi(2);
            squares += row
                .iter()
                .zip(&units)
                .map(|(value, unit)| (value / (unit * units[i])).powi(2))
                .sum::<f64>();
        }
        let own_factors = Vec::from_iter(
            self.factors
                .iter()
                .zip(&units)
                .map(|(factor, unit)| factor / unit),
        );
        let (mut z, total) = (vec![0.0_f64; size], self.moments.totals[class]);
        let mut fourth_moment = 0.0;
        for &row in rows {
            rescale_row(&self.moments.x, row, means, &own_factors, &mut z);
            fourth_moment += self.data.weight(row) / total * dot(&z, &z).powi(2);
        }

        let mean = trace / self.varying_columns();
        let (noise, distance) = ((fourth_moment - squares) / total, squares - mean * trace);
        let amount = if noise < distance {
            noise.max(0.0) / distance.max(f64::MIN_POSITIVE)
        } else {
            1.0
        };
        matrix.iter_mut().for_each(|value| *value *= 1.0 - amount);
        for ((variance, unit), &factor) in matrix
            .iter_mut()
            .step_by(size + 1)
            .zip(units)
            .zip(&self.factors)
        {
            *variance += f64::from(factor > 0.0) * amount * mean * unit * unit;
        }
        Ok(matrix)
    }
}

/// Declares the parameters that linear and quadratic discriminant analysis share.
macro_rules! discriminant_analysis {
    ($(#[$doc:meta])* $name:ident => $model:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq)]
        pub struct $name {
            shrinkage: Shrinkage,
            priors: Option<Vec<f64>>,
        }

        impl $name {
            /// The default parameters.
            pub fn new() -> Self {
                Self::default()
            }

            /// Sets the shrinkage: an amount from 0 to 1, or [`Shrinkage::Auto`]. Default: 0.
            pub fn shrinkage(mut self, shrinkage: impl Into<Shrinkage>) -> Self {
                self.shrinkage = shrinkage.into();
                self
            }

            /// Sets the prior of each of the sorted classes. Default: their shares of the rows.
            pub fn priors(mut self, priors: impl Into<Vec<f64>>) -> Self {
                self.priors = Some(priors.into());
                self
            }
        }

        impl<'x, L: Label> Fit<MatrixView<'x>, L> for $name {
            type Model = $model<L>;

            fn fit_with(&self, data: &Data<'_, MatrixView<'x>, L>, context: &Context) -> Result<$model<L>> {
                Classifier::fit(data, |data, classes| self.fit_coded(data, classes, context))
            }
        }
    };
}

pub(crate) use discriminant_analysis;
