//! Covariances within classes, with shrinkage.
//!
//! They are kept in standard units, in which each column has variance 1 over all classes. A small
//! ridge in those units makes them invertible whatever the columns' own scales.
//!
//! Any of them is ZᵀZ + D, for rows Z that are centred and weighted, and a diagonal D. With fewer rows
//! than columns, Woodbury's identity (ZᵀZ + D)⁻¹ = D⁻¹ − D⁻¹Zᵀ(I + ZD⁻¹Zᵀ)⁻¹ZD⁻¹ needs only a square
//! matrix of the rows.

mod shrinkage;

use rayon::prelude::*;
use wideberth_estimator::rescaled::{is_nearly_dense, rescale_rows};
use wideberth_estimator::{Context, Error, Result, Slots, parameter};
use wideberth_linalg::Cholesky;
use wideberth_vectors::products::{
    add_scaled, gram, gram_of_blocks, padded, rescale, rescale_each,
};
use wideberth_vectors::{pages, slices::dot};

pub use shrinkage::Shrinkage;

use crate::moments::{Coded, Moments, check_size};
use shrinkage::Shrunk;

const METHOD: &str = "discriminant analysis";
/// The number of multiplications between two looks at the context.
const WORK_PER_CHECK: usize = 1 << 34;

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
    pub fn new(
        data: &'a Coded<'a, 'x>,
        classes: usize,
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

    /// Fails if `kept` covariances cannot be held at once. Factoring one takes three more.
    pub fn check_size(&self, kept: usize) -> Result<()> {
        check_size(METHOD, (kept + 3) * self.slots.len(), self.slots.len())
    }

    /// The factor of the sum of some classes' covariances, each given with its share.
    pub fn factor(&self, shares: &[(usize, f64)]) -> Result<Cholesky> {
        let size = self.factors.len();
        let mut matrix = Vec::new();
        let Shrunk { diagonal, .. } = self.shrink(shares, Some(&mut matrix))?;
        matrix
            .iter_mut()
            .step_by(size + 1)
            .zip(diagonal)
            .for_each(|(entry, added)| *entry += added);
        Cholesky::new(size, matrix).ok_or_else(|| {
            Error::Data("a covariance matrix cannot be inverted; use shrinkage".into())
        })
    }

    /// Replaces each of `vectors` by the inverse of that sum times it.
    pub fn solve(&self, shares: &[(usize, f64)], vectors: &mut [Vec<f64>]) -> Result<()> {
        let (rows, size) = (self.data.rows(), self.factors.len());
        if 4 * rows > 3 * size {
            self.check_size(1)?;
            let factor = self.factor(shares)?;
            vectors.iter_mut().for_each(|vector| factor.solve(vector));
            return Ok(());
        }
        check_size(METHOD, 4 * rows, size)?;
        let Shrunk { shares, diagonal } = self.shrink(shares, None)?;
        let units = Vec::from_iter(diagonal.iter().map(|added| added.sqrt().recip()));
        let (z, mut products) = self.rows_with_products(&shares, &times(&self.factors, &units))?;
        products
            .iter_mut()
            .step_by(rows + 1)
            .for_each(|entry| *entry += 1.0);
        // Where rounding swallows the identity, the rows are dependent, and one can be left out.
        let factor = Cholesky::semidefinite(rows, products, f64::EPSILON);
        let z = || z.chunks(padded::<f64>(size)).map(|row| &row[..size]);
        vectors.par_iter_mut().for_each(|vector| {
            let mut solved = times(vector, &units);
            let mut duals = Vec::from_iter(z().map(|row| dot(row, &solved)));
            factor.solve(&mut duals);
            z().zip(duals)
                .for_each(|(row, dual)| add_scaled(&mut solved, -dual, row));
            *vector = times(&solved, &units);
        });
        Ok(())
    }

    /// The rows of some classes, with the factors that make them rows of Z.
    fn members(&self, shares: &[(usize, f64)]) -> Vec<Member> {
        let Moments {
            classes, totals, ..
        } = &self.moments;
        let of_class = |&(class, share): &(usize, f64)| {
            let root = move |row| (share * (self.data.weight(row) / totals[class])).sqrt();
            classes[class].rows.iter().map(move |&row| Member {
                row,
                class,
                root: root(row),
            })
        };
        shares.iter().flat_map(of_class).collect()
    }

    /// Writes rows of Z, with `factors` for the columns, a [`padded`] `stride` apart.
    fn write(&self, members: &[Member], factors: &[f64], block: &mut [f64], stride: usize) {
        let mut at = 0;
        for run in members.chunk_by(|a, b| a.class == b.class) {
            let rows = Vec::from_iter(run.iter().map(|member| member.row));
            let means = &self.moments.classes[run[0].class].means;
            rescale_rows(
                &self.moments.x,
                &rows,
                means,
                factors,
                &mut block[at..],
                stride,
            );
            at += run.len() * stride;
        }
        rescale_each(block, stride, members.iter().map(|member| member.root));
    }

    /// ZᵀZ.
    fn covariance(&self, shares: &[(usize, f64)]) -> Result<Vec<f64>> {
        let size = self.factors.len();
        let mut sum = Vec::new();
        for members in self
            .members(shares)
            .chunks(WORK_PER_CHECK.div_ceil(size * size + 1))
        {
            self.context.check()?;
            let products = gram_of_blocks(
                members.len(),
                size,
                &|positions, block: &mut [f64], stride| {
                    self.write(&members[positions], &self.factors, block, stride);
                },
            );
            accumulate(&mut sum, 1.0, products);
        }
        Ok(sum)
    }

    /// Z, with `factors` for the columns and [`padded`] rows, and ZZᵀ.
    fn rows_with_products(
        &self,
        shares: &[(usize, f64)],
        factors: &[f64],
    ) -> Result<(Vec<f64>, Vec<f64>)> {
        let (members, stride) = (self.members(shares), padded::<f64>(factors.len()));
        let mut z = pages::zeros(members.len() * stride);
        z.par_chunks_mut(64 * stride)
            .zip(members.par_chunks(64))
            .for_each(|(block, members)| self.write(members, factors, block, stride));
        self.context.check()?;
        let products = gram(factors.len(), members.len(), &|slot, column: &mut [f64]| {
            (column.iter_mut().zip(z.chunks_exact(stride)))
                .for_each(|(value, row)| *value = row[slot]);
        });
        Ok((z, products))
    }
}

/// A row of the data, and the root of its share in a covariance.
struct Member {
    row: usize,
    class: usize,
    root: f64,
}

/// The products of two lists, value by value.
pub(crate) fn times(values: &[f64], factors: &[f64]) -> Vec<f64> {
    values
        .iter()
        .zip(factors)
        .map(|(value, factor)| value * factor)
        .collect()
}

/// Adds `share` times `matrix` to `sum`, which starts empty.
fn accumulate(sum: &mut Vec<f64>, share: f64, mut matrix: Vec<f64>) {
    if sum.is_empty() {
        rescale(&mut matrix, share);
        *sum = matrix;
    } else {
        add_scaled(sum, share, &matrix);
    }
}

/// Declares the parameters that linear and quadratic discriminant analysis share.
macro_rules! discriminant_analysis {
    ($(#[$doc:meta])* $name:ident => $model:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq)]
        pub struct $name {
            shrinkage: Shrinkage,
            priors: Option<Vec<f64>>,
        }

        impl $name {
            /// The default parameters.
            pub fn new() -> Self {
                Self { shrinkage: Shrinkage::default(), priors: None }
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

        classifier!($name => $model);
    };
}

pub(crate) use discriminant_analysis;
