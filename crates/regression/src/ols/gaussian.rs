//! A fitted function whose coefficients have a normal distribution, as a sampling distribution or as
//! a posterior.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use wideberth_estimator::{Hyperplanes, scores};
use wideberth_linalg::{Block, LeastSquares, Solution, Wide};
use wideberth_vectors::products::{padded, rescale};
use wideberth_vectors::simd::Aligned;
use wideberth_vectors::slices::{dot, dot_each};

use super::basis::{Basis, Term};
use crate::design::{Design, Target};
use crate::{Context, MatrixView, Result, Samples, all_finite, overflow};

/// The most values of the basis that are held at once, unless one row has more.
const BLOCK_VALUES: usize = 1 << 11;
/// Up to this [offset](Basis::offset), predicting needs no centring.
const SMALL_OFFSET: f64 = 64.0;

/// The function Σ meanⱼ·basisⱼ(x). The covariance of `mean` is rootᵀ·root.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Gaussian {
    pub basis: Basis,
    pub mean: Vec<f64>,
    #[serde(with = "wideberth_vectors::packed")]
    pub root: Vec<f64>,
    /// The coefficients of the plain products, from the constant on.
    pub coefficients: Vec<f64>,
    pub standard_errors: Vec<f64>,
    /// The function in the caller's units, if it is linear and that costs few digits.
    #[serde(skip)]
    plane: OnceLock<Option<Hyperplanes>>,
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
        let row = |Block {
                       rows,
                       values,
                       mut lost,
                       stride,
                   }: Block<'_>| {
            self.write(
                &terms,
                &design.x,
                Block {
                    rows,
                    values,
                    lost: lost.as_deref_mut(),
                    stride,
                },
            );
            for (at, &row) in (size..).step_by(stride).zip(rows) {
                values[at] = y.values[row];
                if let Some(lost) = &mut lost {
                    lost[at] = Wide::sum(y.raw[row], -y.shift).low * y.scale;
                }
            }
        };
        LeastSquares::new(size, &design.shares, &row)
            .penalties(penalties)
            .rounding(&self.rounding(&terms))
            .tolerance(tolerance)
            .shortcut(f64::from(self.degree == 1 && design.is_large()) * 1e-12 / self.offset())
            .solve(context)
    }
}

/// What is kept of a least-squares [`Solution`].
pub(crate) struct Estimates {
    pub coefficients: Vec<Wide>,
    pub aliased: Vec<usize>,
    pub objective: f64,
    pub inverse_root: Vec<f64>,
}

impl From<Solution> for Estimates {
    fn from(solution: Solution) -> Self {
        Self {
            aliased: solution.aliased().to_vec(),
            inverse_root: solution.inverse_root(),
            objective: solution.objective,
            coefficients: solution.coefficients,
        }
    }
}

impl Gaussian {
    /// The function that `solution` describes. `error` is the noise's standard deviation divided by
    /// the root of the total weight.
    pub fn new(basis: Basis, solution: Estimates, y: &Target, error: f64) -> Result<Self> {
        let expansions = basis.expansions();
        let unit = Wide::from(y.scale.recip());
        let mut mean: Vec<Wide> = solution.coefficients.iter().map(|&c| c * unit).collect();
        mean[0] += y.shift.into();
        let mut coefficients = vec![Wide::default(); mean.len()];
        for (&c, expansion) in mean.iter().zip(&expansions) {
            expansion
                .iter()
                .for_each(|&(plain, factor)| coefficients[plain] += c * factor);
        }
        let mut root = solution.inverse_root;
        if error == 0.0 {
            root = vec![0.0; root.len()];
        } else {
            rescale(&mut root, error);
        }

        // Units in which no square overflows or vanishes.
        let mut units = vec![f64::MIN_POSITIVE; mean.len()];
        for &(plain, factor) in expansions.iter().flatten() {
            units[plain] = units[plain].max(factor.high.abs() * error);
        }
        let mut squares = vec![0.0; mean.len()];
        for row in root.chunks(mean.len()).filter(|_| error != 0.0) {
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
            plane: OnceLock::new(),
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
        let expansions = self.basis.expansions();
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
        let plane = self.plane.get_or_init(|| {
            let (basis, c) = (&self.basis, &self.coefficients);
            let is_plain = basis.degree == 1 && basis.offset() <= SMALL_OFFSET;
            is_plain.then(|| {
                Hyperplanes::new(basis.columns.clone(), vec![c[1..].to_vec()], vec![c[0]]).ok()
            })?
        });
        if let Some(plane) = plane {
            return Ok(plane.decision_values(x)?.into_flat());
        }
        let mut mean = self.mean.clone();
        mean.resize(padded::<f64>(mean.len()), 0.0);
        self.answers(x, 1, |block, stride, answers| {
            dot_each(block, stride, &mean, answers)
        })
    }

    /// For each row, the prediction and its standard error, with `other(z)` added in.
    pub fn with_errors(
        &self,
        x: &MatrixView<'_>,
        other: &(dyn Fn(&[f64]) -> f64 + Sync),
    ) -> Result<Vec<f64>> {
        self.answers(x, 2, |block, stride, answers| {
            for (z, answer) in block.chunks(stride).zip(answers.chunks_mut(2)) {
                let z = &z[..self.mean.len()];
                let parts = self.root.chunks(z.len()).map(|row| dot(row, z));
                answer.copy_from_slice(&[dot(z, &self.mean), parts.fold(other(z), f64::hypot)]);
            }
        })
    }

    /// Collects the `outputs` numbers for each row that `answer(block, stride, numbers)` writes.
    fn answers(
        &self,
        x: &MatrixView<'_>,
        outputs: usize,
        answer: impl Fn(&[f64], usize, &mut [f64]) + Sync,
    ) -> Result<Vec<f64>> {
        let terms: Vec<Term> = if self.basis.degree > 1 {
            self.basis.terms()
        } else {
            Vec::new()
        };
        let (stride, x) = (
            padded::<f64>(self.mean.len()),
            &self.basis.columns.spreading_view(x)?,
        );
        let work =
            (self.mean.len().pow(outputs as u32) * x.len()).div_ceil(x.stored_values().max(1));
        let answers = scores::of_rows(x, outputs, work, &|first, numbers| {
            let all = Vec::from_iter((first..).take(numbers.len() / outputs));
            let size = (BLOCK_VALUES / stride).min(all.len()).max(1);
            let mut values = Aligned::zeros(size * stride);
            for (rows, numbers) in all.chunks(size).zip(numbers.chunks_mut(size * outputs)) {
                self.basis.write(
                    &terms,
                    x,
                    Block {
                        rows,
                        values: &mut values,
                        lost: None,
                        stride,
                    },
                );
                answer(&values, stride, numbers);
            }
        })?;
        Ok(answers.into_flat())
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
