//! Several affine functions of the same row: fₖ(x) = wₖ·x + bₖ.

use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use wideberth_vectors::{MatrixView, Row, Rows, simd::Aligned, slices, vectorized, with_rows};

use crate::{
    ClassCount, ClassFunction, Error, FitReport, IntoSamples, Result, Samples, Scores, Slots,
    scores,
};

/// The most planes that share one pass over a row: their weights fill a cache line.
pub const PLANES_PER_GROUP: usize = 8;

/// The weights and intercepts of a linear model with any number of outputs.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Saved")]
pub struct Hyperplanes {
    columns: Slots,
    #[serde(with = "wideberth_vectors::packed::each")]
    weights: Vec<Vec<f64>>,
    intercepts: Vec<f64>,
    /// Each group of [`PLANES_PER_GROUP`] planes with its weights interleaved, made at first use.
    #[serde(skip)]
    groups: OnceLock<Arc<[Aligned<f64>]>>,
}

#[derive(Deserialize)]
struct Saved {
    columns: Slots,
    #[serde(with = "wideberth_vectors::packed::each")]
    weights: Vec<Vec<f64>>,
    intercepts: Vec<f64>,
}

impl TryFrom<Saved> for Hyperplanes {
    type Error = Error;

    fn try_from(saved: Saved) -> Result<Self> {
        Self::new(saved.columns, saved.weights, saved.intercepts)
    }
}

impl Hyperplanes {
    /// Takes one intercept for each plane, and one weight for each plane and slot.
    pub fn new(columns: Slots, weights: Vec<Vec<f64>>, intercepts: Vec<f64>) -> Result<Self> {
        let is_finite = |values: &Vec<f64>| slices::first_non_finite(values).is_none();
        if !weights.iter().chain([&intercepts]).all(is_finite) {
            return Err(Error::Data(
                "a coefficient overflows; scale the data".into(),
            ));
        }
        let sound = !weights.is_empty() && weights.len() == intercepts.len();
        Error::check_saved(sound, "one intercept for each list of coefficients")?;
        weights.iter().try_for_each(|plane| columns.check(plane))?;
        Ok(Self {
            columns,
            weights,
            intercepts,
            groups: OnceLock::new(),
        })
    }

    /// The columns that have weights. The others have weight 0.
    pub fn columns(&self) -> &Slots {
        &self.columns
    }

    /// For each plane, the weight of each slot of [`columns`](Self::columns). Unless the training
    /// matrix was sparse and nearly all its columns were empty, the slots are the columns.
    pub fn coefficients(&self) -> &[Vec<f64>] {
        &self.weights
    }

    /// The intercept of each plane.
    pub fn intercepts(&self) -> &[f64] {
        &self.intercepts
    }

    /// The value of each plane at each row.
    pub fn decision_values<'x>(&self, x: impl IntoSamples<MatrixView<'x>>) -> Result<Scores> {
        self.values(&x.into_samples()?)
    }

    fn values(&self, x: &MatrixView<'_>) -> Result<Scores> {
        let (x, count) = (self.columns.spreading_view(x)?, self.intercepts.len());
        let groups = (count > 2).then(|| self.groups.get_or_init(|| self.interleave()));
        scores::of_rows(
            &x,
            count,
            count.div_ceil(PLANES_PER_GROUP),
            &|first, out| match (groups, &x) {
                (Some(groups), _) => self.fill::<PLANES_PER_GROUP>(&x, first, groups, out),
                (_, MatrixView::DenseF32(x)) if count == 1 => {
                    x.affine(first, &self.weights[0], self.intercepts[0], out)
                }
                (_, MatrixView::DenseF64(x)) if count == 1 => {
                    x.affine(first, &self.weights[0], self.intercepts[0], out)
                }
                _ => self.fill::<1>(&x, first, &self.weights, out),
            },
        )
    }

    fn interleave(&self) -> Arc<[Aligned<f64>]> {
        let interleave = |planes: &[Vec<f64>]| {
            let mut group = Aligned::zeros(PLANES_PER_GROUP * self.columns.len());
            for (slot, lanes) in group.chunks_exact_mut(PLANES_PER_GROUP).enumerate() {
                for (lane, plane) in lanes.iter_mut().zip(planes) {
                    *lane = plane[slot];
                }
            }
            group
        };
        self.weights
            .chunks(PLANES_PER_GROUP)
            .map(interleave)
            .collect()
    }

    fn fill<const N: usize>(
        &self,
        x: &MatrixView<'_>,
        first: usize,
        groups: &[impl std::ops::Deref<Target = [f64]>],
        out: &mut [f64],
    ) {
        let count = self.intercepts.len();
        for (start, group) in (0..).step_by(N).zip(groups) {
            let (weights, intercepts) = (group.as_chunks::<N>().0, &self.intercepts[start..]);
            with_rows!(x, x => vectorized!(_ => for (row, out) in (first..).zip(out.chunks_exact_mut(count)) {
                let dots = x.row(row).dots(weights);
                for ((value, dot), intercept) in out[start..].iter_mut().zip(dots).zip(intercepts) {
                    *value = dot + intercept;
                }
            }));
        }
    }
}

/// The classes that get a plane against the rest, of `classes` in all.
pub fn positive_classes(classes: usize) -> std::ops::Range<usize> {
    usize::from(classes == 2)..classes
}

/// How many of `planes` to train together. An even number of groups shares out well among threads.
pub fn group_size(planes: usize) -> usize {
    planes.div_ceil(planes.div_ceil(PLANES_PER_GROUP).next_multiple_of(2))
}

/// The [`Hyperplanes`] of an iterative fit by the method `M`, whose methods it offers too.
///
/// As a [`ClassFunction`] it sets each class against the rest. Two classes share one plane, which
/// is positive for the later.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct FittedPlanes<M> {
    planes: Hyperplanes,
    is_binary: bool,
    report: FitReport,
    #[serde(skip)]
    method: PhantomData<M>,
}

impl<M> FittedPlanes<M> {
    /// The planes of the [`positive_classes`] of `classes`.
    pub fn new(planes: Hyperplanes, classes: usize, report: FitReport) -> Self {
        Self {
            planes,
            is_binary: classes == 2,
            report,
            method: PhantomData,
        }
    }

    /// How the fit went, over all planes.
    pub fn report(&self) -> FitReport {
        self.report
    }
}

impl<M> std::ops::Deref for FittedPlanes<M> {
    type Target = Hyperplanes;

    fn deref(&self) -> &Hyperplanes {
        &self.planes
    }
}

impl<M> ClassCount for FittedPlanes<M> {
    fn class_count(&self) -> usize {
        self.intercepts().len() << usize::from(self.is_binary)
    }
}

impl<M> ClassFunction<MatrixView<'_>> for FittedPlanes<M> {
    fn scores(&self, x: &MatrixView<'_>) -> Result<Scores> {
        let values = self.planes.values(x)?;
        if !self.is_binary {
            return Ok(values);
        }
        let both = Vec::from_iter(values.as_flat().iter().flat_map(|&value| [-value, value]));
        Ok(Scores::new(x.len(), self.class_count(), both)?)
    }

    fn best(&self, x: &MatrixView<'_>) -> Result<Vec<usize>> {
        let values = self.planes.values(x)?;
        Ok(match self.is_binary {
            true => Vec::from_iter(
                values
                    .as_flat()
                    .iter()
                    .map(|&value| usize::from(value > 0.0)),
            ),
            false => values.rows().map(scores::first_maximum).collect(),
        })
    }
}
