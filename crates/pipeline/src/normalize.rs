//! Scaling each row to unit length: z = x / ‖x‖.

use serde::{Deserialize, Serialize};
use wideberth_estimator::{Context, Data, Fit, IntoSamples, Result, Transform};
use wideberth_vectors::{MatrixView, slices, vectorized};

use crate::{Step, rows};

/// Divides each row by its norm. A row of zeros stays as it is, and sparse rows stay sparse.
///
/// ```
/// use wideberth_estimator::{FitUnlabelled, Transform};
/// use wideberth_pipeline::Normalize;
///
/// let x = [[3.0, 4.0]];
/// assert_eq!(Normalize::L2.fit_unlabelled(&x)?.transform(&x)?.row_to_vec(0), [0.6, 0.8]);
/// # Ok::<(), wideberth_estimator::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Normalize {
    /// Σ |xⱼ|.
    L1,
    /// √Σ xⱼ².
    #[default]
    L2,
    /// max |xⱼ|.
    Max,
}

impl Normalize {
    fn norm(self, values: &[f64]) -> f64 {
        match self {
            Self::L1 => fold_magnitudes(values, |a, b| a + b),
            Self::L2 => slices::dot(values, values).sqrt(),
            Self::Max => fold_magnitudes(values, |a, b| if a > b { a } else { b }),
        }
    }

    fn apply(self, values: &mut [f64]) {
        let mut norm = self.norm(values);
        // Outside this range a square may have overflowed or lost digits.
        if !(1e-140..1e140).contains(&norm) {
            let largest = Self::Max.norm(values);
            divide(values, largest);
            norm = self.norm(values);
        }
        divide(values, norm);
    }
}

fn fold_magnitudes(values: &[f64], combine: impl Fn(f64, f64) -> f64) -> f64 {
    let (chunks, rest) = values.as_chunks::<16>();
    let mut lanes = [0.0; 16];
    vectorized!(_ => for chunk in chunks {
        for (lane, value) in lanes.iter_mut().zip(chunk) {
            *lane = combine(*lane, value.abs());
        }
    });
    lanes
        .iter()
        .chain(rest)
        .fold(0.0, |total, value| combine(total, value.abs()))
}

fn divide(values: &mut [f64], by: f64) {
    if by > 0.0 {
        vectorized!(_ => values.iter_mut().for_each(|value| *value /= by));
    }
}

impl Step for Normalize {
    fn is_stateless(&self) -> bool {
        true
    }
}

impl<'a, Y: Clone + Sync> Fit<MatrixView<'a>, Y> for Normalize {
    type Model = Normalizer;

    fn fit_with(
        &self,
        data: &Data<'_, MatrixView<'a>, Y>,
        context: &Context,
    ) -> Result<Normalizer> {
        context.check()?;
        data.x().check_finite()?;
        Ok(Normalizer {
            norm: *self,
            columns: data.x().columns(),
        })
    }
}

/// A fitted [`Normalize`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Normalizer {
    norm: Normalize,
    columns: usize,
}

impl<'a> Transform<MatrixView<'a>> for Normalizer {
    type Output = MatrixView<'a>;

    fn transform(&self, x: impl IntoSamples<MatrixView<'a>>) -> Result<MatrixView<'a>> {
        let x = x.into_samples()?;
        x.check_width(self.columns)?;
        x.check_finite()?;
        if x.is_sparse() {
            rows::map_sparse(&x, x.columns(), |_, values| self.norm.apply(values))
        } else {
            rows::map_dense(&x, x.columns(), |values| self.norm.apply(values))
        }
    }
}
