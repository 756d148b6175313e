//! A fitted function whose coefficients have a normal distribution, as a sampling distribution or as
//! a posterior.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};
use wideberth_estimator::parameter;
use wideberth_linalg::{LeastSquares, Solution, Wide};
use wideberth_vectors::{products::rescale, slices::dot};

use super::basis::{Basis, Term};
use crate::design::{Design, Target};
use crate::{Context, MatrixView, Result, all_finite, overflow, rows};

/// A prediction with the ends of an interval around it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    /// The lower end.
    pub lower: f64,
    /// The prediction.
    pub fit: f64,
    /// The upper end.
    pub upper: f64,
}

impl Interval {
    /// Intervals of probability `level` from pairs of a prediction and its standard error, by
    /// Student's t with `freedom` degrees, which may be infinite.
    pub(crate) fn from_pairs(pairs: &[f64], level: f64, freedom: f64) -> Result<Vec<Self>> {
        let reach = critical_value(level, freedom)?;
        let around = |&[fit, error]: &[f64; 2]| Self {
            lower: fit - reach * error,
            fit,
            upper: fit + reach * error,
        };
        Ok(pairs.as_chunks().0.iter().map(around).collect())
    }
}

/// The t that |T| stays below with probability `level`.
pub(crate) fn critical_value(level: f64, freedom: f64) -> Result<f64> {
    parameter::require(
        "level",
        level,
        level > 0.0 && level < 1.0,
        "above 0 and below 1",
    )?;
    let t = student(freedom).ok_or_else(|| {
        crate::Error::Data(
            "the fit has no residual degrees of freedom, so its error is unknown".into(),
        )
    })?;
    // Bisection, because the distribution's own inverse is right to only a few digits.
    let (mut low, mut high) = (0, f64::MAX.to_bits());
    while high - low > 1 {
        let middle = low + (high - low) / 2;
        let is_short = 2.0 * t.sf(f64::from_bits(middle)) > 1.0 - level;
        *(if is_short { &mut low } else { &mut high }) = middle;
    }
    Ok(f64::from_bits(high))
}

/// Student's t distribution, if there are degrees of freedom.
pub(crate) fn student(freedom: f64) -> Option<StudentsT> {
    // Past this, the normal limit is nearer than the incomplete beta function's own error.
    StudentsT::new(
        0.0,
        1.0,
        if freedom > 1e7 {
            f64::INFINITY
        } else {
            freedom
        },
    )
    .ok()
}

/// The function Σ meanⱼ·basisⱼ(x). The covariance of `mean` is rootᵀ·root.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Gaussian {
    pub basis: Basis,
    pub mean: Vec<f64>,
    pub root: Vec<f64>,
    /// The coefficients of the plain products, from the constant on.
    pub coefficients: Vec<f64>,
    pub standard_errors: Vec<f64>,
}

impl Basis {
    /// Solves least squares in this basis, with any `penalties`.
    pub fn solve(
        &self,
        design: &Design<'_>,
        y: &Target,
        penalties: &[f64],
        tolerance: f64,
        context: &Context,
    ) -> Result<Solution> {
        let terms = self.terms();
        let size = terms.len();
        let row = |row: usize, z: &mut [f64], mut lost: Option<&mut [f64]>| {
            z[size] = y.values[row];
            if let Some(lost) = &mut lost {
                lost[size] = Wide::sum(y.raw[row], -y.shift).low * y.scale;
            }
            self.write(&terms, &design.x, row, z, lost);
        };
        LeastSquares::new(size, &design.shares, &row)
            .penalties(penalties)
            .rounding(&self.rounding(&terms))
            .tolerance(tolerance)
            .solve(context)
    }
}

impl Gaussian {
    /// The function that `solution` describes. `error` is the noise's standard deviation divided by
    /// the root of the total weight.
    pub fn new(basis: Basis, solution: &Solution, y: &Target, error: f64) -> Result<Self> {
        let expansions = basis.expansions(&basis.terms());
        let unit = Wide::from(y.scale.recip());
        let mut mean: Vec<Wide> = solution.coefficients.iter().map(|&c| c * unit).collect();
        mean[0] += y.shift.into();
        let mut coefficients = vec![Wide::default(); mean.len()];
        for (&c, expansion) in mean.iter().zip(&expansions) {
            expansion
                .iter()
                .for_each(|&(plain, factor)| coefficients[plain] += c * factor);
        }
        let mut root = solution.inverse_root();
        rescale(&mut root, error);

        // Units in which no square overflows or vanishes.
        let mut units = vec![f64::MIN_POSITIVE; mean.len()];
        for &(plain, factor) in expansions.iter().flatten() {
            units[plain] = units[plain].max(factor.high.abs() * error);
        }
        let mut squares = vec![0.0; mean.len()];
        for row in root.chunks(mean.len()) {
            for ((sum, value), unit) in squares
                .iter_mut()
                .zip(in_powers(&expansions, row))
                .zip(&units)
            {
                *sum += (value / unit).powi(2);
            }
        }
        let gaussian = Self {
            basis,
            mean: mean.iter().map(|c| c.high).collect(),
            root,
            coefficients: coefficients.iter().map(|c| c.high).collect(),
            standard_errors: squares
                .iter()
                .zip(units)
                .map(|(sum, unit)| sum.sqrt() * unit)
                .collect(),
        };
        gaussian.is_sound().then_some(gaussian).ok_or_else(overflow)
    }

    pub fn is_sound(&self) -> bool {
        let lists = [&self.mean, &self.coefficients, &self.standard_errors];
        self.basis.is_sound()
            && lists
                .iter()
                .all(|list| list.len() == self.basis.len() && all_finite(list))
            && self.root.len().is_multiple_of(self.mean.len())
            && all_finite(&self.root)
    }

    /// The rows of a root of the covariance of the plain coefficients.
    pub fn plain_root(&self) -> Vec<f64> {
        let expansions = self.basis.expansions(&self.basis.terms());
        self.root
            .chunks(self.mean.len())
            .flat_map(|row| in_powers(&expansions, row))
            .collect()
    }

    /// One of `values`, which start with the constant's, for each term; at degree 1, for each column.
    pub fn without_constant(&self, values: &[f64]) -> Vec<f64> {
        match self.basis.degree {
            1 => self.basis.columns.spread(&values[1..]),
            _ => values[1..].to_vec(),
        }
    }

    pub fn predict(&self, x: &MatrixView<'_>) -> Result<Vec<f64>> {
        self.answers(x, 1, |z, answer| answer[0] = dot(z, &self.mean))
    }

    /// For each row, the prediction and its standard error, with that of `noise` added in.
    pub fn with_errors(&self, x: &MatrixView<'_>, noise: f64) -> Result<Vec<f64>> {
        self.answers(x, 2, |z, answer| {
            let parts = self.root.chunks(z.len()).map(|row| dot(row, z));
            answer.copy_from_slice(&[dot(z, &self.mean), parts.fold(noise, f64::hypot)]);
        })
    }

    fn answers(
        &self,
        x: &MatrixView<'_>,
        outputs: usize,
        answer: impl Fn(&[f64], &mut [f64]) + Sync,
    ) -> Result<Vec<f64>> {
        let terms: Vec<Term> = if self.basis.degree > 1 {
            self.basis.terms()
        } else {
            Vec::new()
        };
        let (size, x) = (self.mean.len(), &self.basis.columns.view(x)?);
        rows::answers(
            x,
            outputs,
            size.pow(outputs as u32),
            |z: &mut Vec<f64>, row, numbers| {
                z.resize(size, 0.0);
                self.basis.write(&terms, x, row, z, None);
                answer(z, numbers);
            },
        )
    }
}

/// The coefficients of the plain products, given those of the basis.
fn in_powers(expansions: &[Vec<(usize, Wide)>], values: &[f64]) -> Vec<f64> {
    let mut plain = vec![0.0; values.len()];
    for (value, expansion) in values
        .iter()
        .zip(expansions)
        .filter(|(value, _)| **value != 0.0)
    {
        expansion
            .iter()
            .for_each(|&(j, factor)| plain[j] += value * factor.high);
    }
    plain
}
