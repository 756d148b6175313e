//! Quadratic discriminant analysis: each class is normal with a covariance Σₖ = LₖLₖᵀ of its own.
//!
//! The score of class k is ln πₖ − ½ ln det Σₖ − ½‖Lₖ⁻¹(x − μₖ)‖².

use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    ClassCount, ClassFunction, Classifier, Context, Error, Result, Scores, Slots,
    rescaled::rescale_rows, scores,
};
use wideberth_vectors::MatrixView;
use wideberth_vectors::products::{Factor, multiply_serial};
use wideberth_vectors::slices::{dot, first_non_finite};

use crate::covariance::{Scatter, Shrinkage, discriminant_analysis};
use crate::moments::{Coded, priors};

/// The number of rows that are whitened together.
const BLOCK: usize = 256;
/// The number of rows of a triangular factor that are multiplied together.
const BAND: usize = 128;

discriminant_analysis! {
    /// The parameters of quadratic discriminant analysis.
    ///
    /// Class k scores ln πₖ − ½ ln det Σₖ − ½(x − μₖ)ᵀΣₖ⁻¹(x − μₖ).
    ///
    /// ```
    /// use wideberth_classify::{Fit, Predict, Qda};
    ///
    /// let (x, y) = ([[0.0], [1.0], [5.0], [7.0]], ["low", "low", "high", "high"]);
    /// let model = Qda::new().fit(&x, &y)?;
    /// assert_eq!(model.predict_one(&[6.0])?, "high");
    /// # Ok::<(), wideberth_classify::Error>(())
    /// ```
    Qda => QdaModel
}

/// A fitted [`Qda`].
pub type QdaModel<L> = Classifier<L, Ellipsoids>;

impl Qda {
    fn fit_coded(
        &self,
        data: &Coded<'_, '_>,
        classes: usize,
        context: &Context,
    ) -> Result<Ellipsoids> {
        let scatter = Scatter::new(data, classes, self.shrinkage, context)?;
        scatter.check_size(classes)?;
        let priors = priors(self.priors.as_deref(), &scatter.moments.totals)?;
        let classes = context.run_parts("classes", classes, |class, _| {
            let covariance = scatter.factor(&[(class, 1.0)])?;
            Ok(Ellipsoid {
                mean: scatter.moments.classes[class].means.clone(),
                whitener: covariance.inverse_factor().to_vec(),
                constant: priors[class].ln() - 0.5 * covariance.log_determinant(),
            })
        })?;
        Ok(Ellipsoids {
            columns: scatter.slots,
            factors: scatter.factors,
            classes,
        })
    }
}

/// A normal distribution for each class.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Saved")]
pub struct Ellipsoids {
    columns: Slots,
    /// What takes each column to the units of the whiteners.
    factors: Vec<f64>,
    classes: Vec<Ellipsoid>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Ellipsoid {
    mean: Vec<f64>,
    /// L⁻¹, row after row.
    #[serde(with = "wideberth_vectors::packed")]
    whitener: Vec<f64>,
    constant: f64,
}

#[derive(Deserialize)]
struct Saved {
    columns: Slots,
    factors: Vec<f64>,
    classes: Vec<Ellipsoid>,
}

impl TryFrom<Saved> for Ellipsoids {
    type Error = Error;

    fn try_from(
        Saved {
            columns,
            factors,
            classes,
        }: Saved,
    ) -> Result<Self> {
        columns.check(&factors)?;
        for class in &classes {
            columns.check(&class.mean)?;
            let sound = class.whitener.len() == factors.len().pow(2)
                && first_non_finite(&class.whitener).is_none()
                && class.constant.is_finite();
            Error::check_saved(sound, "a square matrix for each class")?;
        }
        Ok(Self {
            columns,
            factors,
            classes,
        })
    }
}

impl Ellipsoids {
    /// The columns that the means are listed for.
    pub fn columns(&self) -> &Slots {
        &self.columns
    }

    /// The prior of each class.
    pub fn priors(&self) -> Vec<f64> {
        let prior = |class: &Ellipsoid| {
            let diagonal = class.whitener.iter().step_by(self.factors.len() + 1);
            (class.constant - diagonal.map(|entry| entry.ln()).sum::<f64>()).exp()
        };
        self.classes.iter().map(prior).collect()
    }

    /// The mean of each class.
    pub fn means(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.classes.iter().map(|class| &class.mean[..])
    }

    /// Writes the scores of a block of rows from `first` on.
    fn score_block(&self, x: &MatrixView<'_>, first: usize, scores: &mut [f64]) {
        let (size, count) = (self.factors.len(), self.classes.len());
        let rows = scores.len() / count;
        let all = Vec::from_iter(first..first + rows);
        let (mut offsets, mut whitened) =
            (vec![0.0; rows * size], vec![0.0; rows * size.min(BAND)]);
        for (k, class) in self.classes.iter().enumerate() {
            rescale_rows(x, &all, &class.mean, &self.factors, &mut offsets, size);
            scores[k..]
                .iter_mut()
                .step_by(count)
                .for_each(|score| *score = class.constant);
            for start in (0..size).step_by(BAND) {
                let end = size.min(start + BAND);
                let band = Factor::new(size, size, &class.whitener)
                    .rows(start..end)
                    .columns(0..end);
                let whitened = &mut whitened[..rows * (end - start)];
                multiply_serial(
                    1.0,
                    Factor::new(rows, size, &offsets).columns(0..end),
                    band.t(),
                    0.0,
                    whitened,
                );
                for (score, z) in scores[k..]
                    .iter_mut()
                    .step_by(count)
                    .zip(whitened.chunks_exact(end - start))
                {
                    *score -= 0.5 * dot(z, z);
                }
            }
        }
    }
}

impl ClassCount for Ellipsoids {
    fn class_count(&self) -> usize {
        self.classes.len()
    }
}

impl ClassFunction<MatrixView<'_>> for Ellipsoids {
    fn scores(&self, x: &MatrixView<'_>) -> Result<Scores> {
        let (x, count) = (self.columns.view(x)?, self.classes.len());
        scores::of_rows(&x, count, count, &|first, scores| {
            for (first, scores) in (first..)
                .step_by(BLOCK)
                .zip(scores.chunks_mut(BLOCK * count))
            {
                self.score_block(&x, first, scores);
            }
        })
    }

    fn link(&self, scores: Scores) -> Result<Scores> {
        scores::softmax(&scores)
    }
}
