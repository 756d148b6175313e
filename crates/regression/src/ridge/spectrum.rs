//! Ridge regression at every α from one fit at α₀.
//!
//! With TᵀT = (ZᵀWZ + Λ₀)⁻¹ and TΛ₀Tᵀ = VᵀMV, the rows of B = VT diagonalise both the data and the
//! penalty: (ZᵀWZ + ρΛ₀)⁻¹ = BᵀDB with D = (1 − M + ρM)⁻¹. Unlike the eigenvalues of ZᵀWZ itself,
//! this stays accurate when columns differ vastly in scale. The error is about ε·max(ρ, 1/ρ).

use wideberth_linalg::SymmetricEigen;
use wideberth_vectors::products::{Factor, product};

use crate::design::{Design, Target};
use crate::ols::Basis;
use crate::{Context, Result};

/// How far α may be from α₀, as a ratio.
pub(crate) const REACH: f64 = 1e6;

pub(crate) struct Spectrum {
    /// B.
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
