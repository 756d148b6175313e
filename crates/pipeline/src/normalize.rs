//! Scaling each row to unit length: z = x / ‖x‖.

use std::{array, ops::Add};

use serde::{Deserialize, Serialize};
use wideberth_estimator::{Context, Data, Fit, IntoSamples, Result, Transform};
use wideberth_vectors::MatrixView;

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
    #[inline(always)]
    fn norm(self, values: &[f64]) -> f64 {
        match self {
            Self::L1 => reduce(values, f64::abs, f64::add),
            Self::L2 => reduce(values, |value| value * value, f64::add).sqrt(),
            Self::Max => reduce(values, f64::abs, |a, b| if a > b { a } else { b }),
        }
    }

    #[inline(always)]
    fn apply(self, values: &mut [f64]) {
        let mut norm = self.norm(values);
        // Outside this range a square may have overflowed or lost digits.
        if !(1e-140..1e140).contains(&norm) {
            divide(values, Self::Max.norm(values));
            norm = self.norm(values);
        }
        divide(values, norm);
    }
}

/// Combines a `term` of each value, in independent lanes so that the loop runs on vectors.
#[inline(always)]
fn reduce(values: &[f64], term: impl Fn(f64) -> f64, combine: impl Fn(f64, f64) -> f64) -> f64 {
    let (chunks, rest) = values.as_chunks::<8>();
    let mut lanes = [0.0; 8];
    for chunk in chunks {
        lanes = array::from_fn(|lane| combine(lanes[lane], term(chunk[lane])));
    }
    let terms = lanes
        .into_iter()
        .chain(rest.iter().map(|&value| term(value)));
    terms.fold(0.0, combine)
}

#[inline(always)]
fn divide(values: &mut [f64], by: f64) {
    if by > 0.0 {
        values.iter_mut().for_each(|value| *value /= by);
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
        let normalized = if x.is_sparse() {
            rows::map_sparse(&x, x.columns(), |_, values| self.norm.apply(values))
        } else {
            rows::map_dense(
                &x,
                x.columns(),
                #[inline(always)]
                |values| self.norm.apply(values),
            )
        };
        rows::vet(&x, x.columns(), normalized)
    }
}
