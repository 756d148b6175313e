//! The fitted LOESS: the training rows, from which each prediction is made.

use serde::{Deserialize, Serialize, Serializer};
use wideberth_estimator::{IntoSamples, Slots, rescaled::rescale_row};

use super::local::{Neighborhood, Smoother};
use super::patches::Patches;

use crate::{Context, Dense, Error, Interval, MatrixView, Result, Surface, all_finite, rows};

/// The rows between two checks of the context.
const BLOCK: usize = 256;

/// A fitted [`Loess`](crate::Loess).
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "Parts")]
pub struct LoessModel {
    parts: Parts,
    smoother: Smoother,
    patches: Option<Patches>,
}

/// Points are (x − shift)·scale, row after row, and targets are (y − target_shift)·target_scale.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Parts {
    pub columns: Slots,
    pub shift: Vec<f64>,
    pub scale: Vec<f64>,
    #[serde(with = "wideberth_vectors::packed")]
    pub points: Vec<f64>,
    pub target_shift: f64,
    pub target_scale: f64,
    #[serde(with = "wideberth_vectors::packed")]
    pub targets: Vec<f64>,
    #[serde(with = "wideberth_vectors::packed")]
    pub weights: Vec<f64>,
    pub robustness: Option<Vec<f64>>,
    pub span: f64,
    pub degree: usize,
    pub surface: Surface,
}

impl TryFrom<Parts> for LoessModel {
    type Error = Error;

    fn try_from(parts: Parts) -> Result<Self> {
        let (rows, columns) = (parts.targets.len(), parts.columns.len());
        let are_weights =
            |list: &Vec<f64>| list.len() == rows && list.iter().all(|w| (0.0..=1.0).contains(w));
        let is_sound = parts
            .columns
            .check(&parts.shift)
            .and(parts.columns.check(&parts.scale))
            .is_ok()
            && parts.degree <= 2
            && super::is_small_enough(columns, parts.degree)
            && all_finite(&parts.targets)
            && all_finite(&[parts.target_shift, parts.target_scale, parts.span])
            && parts.span.min(parts.target_scale) > 0.0
            && are_weights(&parts.weights)
            && parts.robustness.as_ref().is_none_or(are_weights);
        if !is_sound {
            return Err(Error::Data(
                "the parts of the LOESS model do not fit together or are not finite".into(),
            ));
        }
        let points = Dense::borrowed(rows, columns, &parts.points)?;
        let mut smoother = Smoother::new(
            points,
            &parts.targets,
            &parts.weights,
            parts.span,
            parts.degree,
        )?;
        parts
            .robustness
            .iter()
            .for_each(|robustness| smoother.discount(robustness));
        let patches = (parts.surface == Surface::Interpolate).then(|| Patches::new(&smoother));
        Ok(Self {
            parts,
            smoother,
            patches,
        })
    }
}

impl Serialize for LoessModel {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.parts.serialize(serializer)
    }
}

#[derive(Default)]
struct Scratch {
    around: Neighborhood,
    blend: [Vec<f64>; 2],
}

regressor!(LoessModel, |model, x| {
    let work = model
        .patches
        .as_ref()
        .map_or(model.smoother.work(), Patches::len);
    model.answers(x, 1, work, |point, scratch, answer| {
        answer[0] = model.in_units(model.surface(point, scratch))
    })
});

impl LoessModel {
    /// The share of the rows in each neighbourhood.
    pub fn span(&self) -> f64 {
        self.parts.span
    }

    /// The degree of the local polynomials.
    pub fn degree(&self) -> usize {
        self.parts.degree
    }

    /// After robust iterations, the factor from 0 to 1 of each training row that has weight.
    pub fn robustness_weights(&self) -> Option<&[f64]> {
        self.parts.robustness.as_deref()
    }

    /// For each row, an interval around the exact fit that covers its expectation with about the
    /// probability `level`. Estimating the noise takes an exact fit at every training row.
    ///
    /// The fit is Σ lⱼyⱼ, so its variance is σ²·Σ lⱼ²/wⱼ. Robustness weights count as given.
    pub fn confidence_intervals<'a>(
        &self,
        x: impl IntoSamples<MatrixView<'a>>,
        level: f64,
    ) -> Result<Vec<Interval>> {
        let Smoother { targets, roots, .. } = &self.smoother;
        // The fit at a point, and the variance of that fit less the target at position `own`.
        let fit = |point: &[f64], own: usize, scratch: &mut Scratch| {
            let fit = self.exact(point, scratch);
            let shares = scratch.around.shares().filter(|&(j, _)| roots[j] > 0.0);
            (
                fit,
                shares
                    .map(|(j, share)| ((share - f64::from(j == own)) / roots[j]).powi(2))
                    .sum::<f64>(),
            )
        };
        let terms = self.at_training_rows(&Context::new(), |position, point, scratch| {
            let ((fit, variance), weight) =
                (fit(point, position, scratch), roots[position].powi(2));
            (
                weight * (targets[position] - fit).powi(2),
                weight * variance,
            )
        })?;
        let (rss, freedom) = terms
            .iter()
            .fold((0.0, 0.0), |(a, b), (rss, freedom)| (a + rss, b + freedom));
        let freedom = if freedom > 1e-6 { freedom } else { 0.0 };
        let noise = if freedom > 0.0 { rss / freedom } else { 0.0 };
        let pairs = self.answers(
            &x.into_samples()?,
            2,
            self.smoother.work(),
            |point, scratch, answer| {
                let (fit, variance) = fit(point, usize::MAX, scratch);
                answer.copy_from_slice(&[
                    self.in_units(fit),
                    (noise * variance).sqrt() / self.parts.target_scale,
                ]);
            },
        )?;
        Interval::from_pairs(&pairs, level, freedom)
    }

    /// One robust iteration.
    pub(super) fn discount_outliers(&mut self, context: &Context) -> Result<()> {
        let residuals = self.at_training_rows(context, |position, point, scratch| {
            (self.smoother.targets[position] - self.surface(point, scratch)).abs()
        })?;
        let (mut sorted, rows) = (residuals.clone(), residuals.len());
        sorted.sort_unstable_by(f64::total_cmp);
        // Where most rows are fitted exactly, the median is only rounding.
        let cutoff = (3.0 * (sorted[(rows - 1) / 2] + sorted[rows / 2])).max(1e-10);
        let mut robustness = vec![0.0; rows];
        for (&row, residual) in self.smoother.tree.rows().iter().zip(residuals) {
            // Cleveland's rule, which R follows, rounds the weights at both ends.
            robustness[row as usize] = match residual / cutoff {
                ..=0.001 => 1.0,
                share @ ..=0.999 => (1.0 - share * share).powi(2),
                _ => 0.0,
            };
        }
        self.smoother.discount(&robustness);
        self.patches
            .iter_mut()
            .for_each(|patches| patches.refit(&self.smoother));
        self.parts.robustness = Some(robustness);
        Ok(())
    }

    fn exact(&self, point: &[f64], Scratch { around, .. }: &mut Scratch) -> f64 {
        self.smoother
            .fit(point, self.smoother.squared_radius(point, around), around)[0]
    }

    fn surface(&self, point: &[f64], scratch: &mut Scratch) -> f64 {
        let blend =
            |patches: &Patches| patches.blend(&self.smoother.products, point, &mut scratch.blend);
        self.patches
            .as_ref()
            .and_then(blend)
            .unwrap_or_else(|| self.exact(point, scratch))
    }

    fn in_units(&self, fit: f64) -> f64 {
        self.parts.target_shift + fit / self.parts.target_scale
    }

    /// `measure(position, point, scratch)` for each position of the tree.
    fn at_training_rows<R: Send>(
        &self,
        context: &Context,
        measure: impl Fn(usize, &[f64], &mut Scratch) -> R + Sync,
    ) -> Result<Vec<R>> {
        let rows = self.parts.targets.len();
        let blocks = context.run_parts("local fits", rows.div_ceil(BLOCK), |block, _| {
            let (mut point, mut scratch) = (Vec::new(), Scratch::default());
            let positions = block * BLOCK..rows.min((block + 1) * BLOCK);
            Ok(positions
                .map(|at| measure(at, self.smoother.tree.point(at, &mut point), &mut scratch))
                .collect::<Vec<_>>())
        })?;
        Ok(blocks.into_iter().flatten().collect())
    }

    fn answers(
        &self,
        x: &MatrixView<'_>,
        outputs: usize,
        work: usize,
        answer: impl Fn(&[f64], &mut Scratch, &mut [f64]) + Sync,
    ) -> Result<Vec<f64>> {
        let Parts {
            columns,
            shift,
            scale,
            ..
        } = &self.parts;
        let x = &columns.view(x)?;
        rows::answers(
            x,
            outputs,
            work,
            |(point, scratch): &mut (Vec<f64>, Scratch), row, numbers| {
                point.resize(shift.len(), 0.0);
                rescale_row(x, row, shift, scale, point);
                answer(point, scratch, numbers);
            },
        )
    }
}
