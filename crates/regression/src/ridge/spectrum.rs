//! Ridge regression at every α from one fit at α₀.
//!
//! With TᵀT = (ZᵀWZ + Λ₀)⁻¹ and TΛ₀Tᵀ = VᵀMV, the rows of B = VT diagonalise both the data and the
//! penalty: (ZᵀWZ + ρΛ₀)⁻¹ = BᵀDB with D = (1 − M + ρM)⁻¹. Unlike the eigenvalues of ZᵀWZ itself,
//! this stays accurate when columns differ vastly in scale. The error is about ε·max(ρ, 1/ρ).

use wideberth_linalg::SymmetricEigen;
use wideberth_vectors::products::{Factor, add_scaled, gram, product};
use wideberth_vectors::slices::dot;

use crate::design::{Columns, Design, Target};
use crate::ols::Basis;
use crate::{Context, Result};

/// How far α may be from α₀, as a ratio.
pub(crate) const REACH: f64 = 1e6;

pub(crate) struct Spectrum {
    /// B, unless the spectrum came from the rows' side.
    pub directions: Vec<f64>,
    /// M: the penalty's share of the curvature along each direction, at α₀.
    pub shares: Vec<f64>,
    /// BZᵀWy.
    pub projections: Vec<f64>,
    /// The penalised objective at α₀.
    objective: f64,
}

impl Spectrum {
    /// The spectrum at α₀ = `strength` times the total weight.
    pub fn new(
        basis: &Basis,
        design: &Design<'_>,
        y: &Target,
        strength: f64,
        context: &Context,
    ) -> Result<Self> {
        let penalties = design.penalties(strength, 2);
        let solution = basis.solve(design, y, &penalties, 1e-9, context)?;
        let (root, projections) = (solution.inverse_root(), solution.projections());
        let (rank, width) = (projections.len(), penalties.len());
        let weighted: Vec<f64> = root
            .iter()
            .zip(penalties.iter().cycle())
            .map(|(t, p)| t * p)
            .collect();
        let root = Factor::new(rank, width, &root);
        let eigen =
            SymmetricEigen::new(rank, product(Factor::new(rank, width, &weighted), root.t()))?;
        context.check()?;
        let rotation = Factor::new(rank, rank, &eigen.vectors);
        Ok(Self {
            directions: product(rotation, root),
            projections: product(rotation, Factor::new(rank, 1, &projections)),
            shares: eigen
                .values
                .iter()
                .map(|share| share.clamp(0.0, 1.0))
                .collect(),
            objective: solution.objective,
        })
    }

    /// D at α = `ratio`·α₀.
    pub fn gains(&self, ratio: f64) -> impl Iterator<Item = f64> {
        self.shares
            .iter()
            .map(move |share| (1.0 - share + ratio * share).recip())
    }

    /// At α = `ratio`·α₀: the mean squared residual, cᵀΛ₀c, and the effective number of parameters.
    pub fn measures(&self, ratio: f64) -> [f64; 3] {
        let (mut mse, mut penalty, mut parameters) = (self.objective, 0.0, 0.0);
        for ((gain, share), projection) in
            self.gains(ratio).zip(&self.shares).zip(&self.projections)
        {
            let own = share * (gain * projection).powi(2);
            mse += (projection * (1.0 - gain)).powi(2) - own;
            penalty += own;
            parameters += (1.0 - share) * gain;
        }
        [mse.max(0.0), penalty, parameters]
    }
}

/// The same from the rows' side: the eigenvectors of W^½ZZᵀW^½ in the caller's units.
pub(crate) struct RowSpectrum {
    /// The eigenvalues, with 0 for what is only rounding, and last ∞ for the intercept, which is one
    /// more direction and is never shrunk.
    pub values: Vec<f64>,
    pub vectors: Vec<f64>,
    /// The coordinates of W^½y.
    pub projections: Vec<f64>,
    squares: f64,
}

impl RowSpectrum {
    /// Whether this side is the cheaper one, and no column is in units so large that rounding its
    /// products would drown those of most others.
    pub fn suits(design: &Design<'_>) -> bool {
        const LARGEST_RATIO: f64 = 1e4;
        let ranges = design
            .summaries
            .iter()
            .map(|column| match design.intercept {
                true => column.max - column.min,
                false => column.max.max(-column.min),
            });
        let is_even = || {
            let ranges = Vec::from_iter(ranges.filter(|&range| range > 0.0));
            let widest = ranges.iter().copied().fold(0.0, f64::max);
            2 * ranges
                .iter()
                .filter(|&range| range * LARGEST_RATIO >= widest)
                .count()
                >= ranges.len()
        };
        design.rows() <= super::SMALL
            && design.width() > (2 * design.rows()).max(super::SMALL / 4)
            && is_even()
    }

    pub fn new(design: &Design<'_>, y: &Target, context: &Context) -> Result<Self> {
        let (rows, roots) = (design.rows(), design.roots());
        let columns = Columns::new(design, &roots)?;
        let ones = Vec::from_iter(roots.iter().map(|root| f64::from(design.intercept) * root));
        let kernel = gram(design.slots.len(), rows, &|slot, column: &mut [f64]| {
            column.fill(0.0);
            columns.add_to(column, design.scale[slot].recip(), 1 + slot);
            add_scaled(column, -dot(column, &ones), &ones);
        });
        context.check()?;
        let SymmetricEigen { values, vectors } = SymmetricEigen::new(rows, kernel)?;
        let (vectors, noise) = (
            [vectors, ones].concat(),
            values[0] * rows as f64 * f64::EPSILON,
        );
        let values = values
            .into_iter()
            .map(|value| if value > noise { value } else { 0.0 });
        let weighted = Vec::from_iter(y.values.iter().zip(roots).map(|(y, root)| y * root));
        Ok(Self {
            values: values.chain([f64::INFINITY]).collect(),
            projections: Vec::from_iter(vectors.chunks(rows).map(|vector| dot(vector, &weighted))),
            squares: dot(&weighted, &weighted),
            vectors,
        })
    }

    /// The share of each projection that the fit keeps at α = `strength` times the total weight.
    pub fn gains(&self, strength: f64) -> impl Iterator<Item = f64> {
        self.values
            .iter()
            .map(move |value| (1.0 + strength / value).recip())
    }

    /// The [`Spectrum`] at that α.
    pub fn at(&self, strength: f64) -> Spectrum {
        let parts = self.gains(strength).zip(&self.projections);
        let projections = Vec::from_iter(parts.map(|(gain, projection)| gain.sqrt() * projection));
        Spectrum {
            directions: Vec::new(),
            shares: Vec::from_iter(
                self.values
                    .iter()
                    .map(|value| strength / (value + strength)),
            ),
            objective: self.squares - dot(&projections, &projections),
            projections,
        }
    }
}
