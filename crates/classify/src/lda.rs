//! Linear discriminant analysis: the classes are normal with one covariance Σ.
//!
//! With x and the means μₖ measured from the mean of all rows, the score of class k is
//! μₖᵀΣ⁻¹x − ½μₖᵀΣ⁻¹μₖ + ln πₖ.

use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    ClassCount, ClassFunction, Classifier, Context, Error, Hyperplanes, IntoSamples, Result,
    Scores, Transform, scores,
};
use wideberth_linalg::SymmetricEigen;
use wideberth_vectors::{Matrix, MatrixView, products::add_scaled, slices::dot};

use crate::covariance::{Scatter, Shrinkage, discriminant_analysis, times};
use crate::moments::{Coded, are_priors, priors};

discriminant_analysis! {
    /// The parameters of linear discriminant analysis.
    ///
    /// Class k scores μₖᵀΣ⁻¹x − ½μₖᵀΣ⁻¹μₖ + ln πₖ, with one covariance Σ for all.
    ///
    /// ```
    /// use wideberth_classify::{Fit, Lda, Predict};
    ///
    /// let (x, y) = ([[0.0], [1.0], [5.0], [7.0]], ["low", "low", "high", "high"]);
    /// let model = Lda::new().fit(&x, &y)?;
    /// assert_eq!(model.predict_one(&[6.0])?, "high");
    /// # Ok::<(), wideberth_classify::Error>(())
    /// ```
    Lda => LdaModel
}

/// A fitted [`Lda`].
pub type LdaModel<L> = Classifier<L, Discriminants>;

impl Lda {
    fn fit_coded(
        &self,
        data: &Coded<'_, '_>,
        classes: usize,
        context: &Context,
    ) -> Result<Discriminants> {
        let scatter = Scatter::new(data, classes, self.shrinkage, context)?;
        let (moments, factors) = (&scatter.moments, &scatter.factors);
        // The covariance is pooled by the classes' sizes, whatever their priors.
        let shares = Vec::from_iter(priors(None, &moments.totals)?.into_iter().enumerate());
        let priors = priors(self.priors.as_deref(), &moments.totals)?;
        let offsets = Vec::from_iter(
            moments
                .classes
                .iter()
                .map(|class| difference(&class.means, &moments.centre)),
        );
        let mut solved = Vec::from_iter(offsets.iter().map(|offset| times(offset, factors)));
        scatter.solve(&shares, &mut solved)?;
        let planes = solved
            .iter()
            .zip(offsets)
            .zip(&priors)
            .map(|((solved, offset), prior)| {
                let weights = times(solved, factors);
                let intercept =
                    prior.ln() - 0.5 * dot(&weights, &offset) - dot(&weights, &moments.centre);
                (weights, intercept)
            });
        let (weights, intercepts) = planes.unzip();
        Ok(Discriminants {
            planes: Hyperplanes::new(scatter.slots, weights, intercepts)?,
            priors,
            means: scatter
                .moments
                .classes
                .into_iter()
                .map(|class| class.means)
                .collect(),
        })
    }
}

fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

/// Σ factorₖ·listₖ.
fn combination(factors: impl IntoIterator<Item = f64>, lists: &[Vec<f64>]) -> Vec<f64> {
    let mut sum = vec![0.0; lists[0].len()];
    factors
        .into_iter()
        .zip(lists)
        .for_each(|(factor, list)| add_scaled(&mut sum, factor, list));
    sum
}

/// One plane for each class, whose value is the class's log-probability up to a constant.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Saved")]
pub struct Discriminants {
    planes: Hyperplanes,
    priors: Vec<f64>,
    means: Vec<Vec<f64>>,
}

#[derive(Deserialize)]
struct Saved {
    planes: Hyperplanes,
    priors: Vec<f64>,
    means: Vec<Vec<f64>>,
}

impl TryFrom<Saved> for Discriminants {
    type Error = Error;

    fn try_from(
        Saved {
            planes,
            priors,
            means,
        }: Saved,
    ) -> Result<Self> {
        let sound =
            are_priors(&priors) && [priors.len(), means.len()] == [planes.intercepts().len(); 2];
        Error::check_saved(sound, "a prior, a mean and a plane for each class")?;
        means
            .iter()
            .try_for_each(|mean| planes.columns().check(mean))?;
        Ok(Self {
            planes,
            priors,
            means,
        })
    }
}

/// Fisher's axes, along which the classes' means lie farthest apart for their covariance.
///
/// It transforms rows to coordinates of variance 1 within a class.
#[derive(Debug, Clone)]
pub struct Projection {
    /// The axes, the most telling first. There are fewer than classes.
    pub axes: Hyperplanes,
    /// Each axis's share of the variance between the classes.
    pub explained_variance_ratio: Vec<f64>,
}

impl<'x> Transform<MatrixView<'x>> for Projection {
    type Output = Matrix;

    fn transform(&self, x: impl IntoSamples<MatrixView<'x>>) -> Result<Matrix> {
        Ok(self.axes.decision_values(x)?.into())
    }
}

impl Discriminants {
    /// The planes.
    pub fn planes(&self) -> &Hyperplanes {
        &self.planes
    }

    /// The prior of each class.
    pub fn priors(&self) -> &[f64] {
        &self.priors
    }

    /// The mean of each class.
    pub fn means(&self) -> &[Vec<f64>] {
        &self.means
    }

    /// Fisher's axes. It fails if all classes have the same mean.
    pub fn projection(&self) -> Result<Projection> {
        let count = self.priors.len();
        let roots = Vec::from_iter(self.priors.iter().map(|prior| prior.sqrt()));
        let centred = |lists: &[Vec<f64>]| {
            let centre = combination(self.priors.iter().copied(), lists);
            (
                Vec::from_iter(lists.iter().map(|list| difference(list, &centre))),
                centre,
            )
        };
        let ((offsets, centre), (weights, _)) =
            (centred(&self.means), centred(self.planes.coefficients()));
        // The small matrix √(πₖπₗ)·μₖᵀΣ⁻¹μₗ has the eigenvalues of Σ⁻¹ times the means' covariance.
        let product = |at: usize| {
            roots[at / count] * roots[at % count] * dot(&offsets[at / count], &weights[at % count])
        };
        let eigen = SymmetricEigen::new(count, (0..count * count).map(product).collect())?;
        let most = (count - 1).min(centre.len());
        let mut values = Vec::from_iter(
            eigen.values[..most]
                .iter()
                .copied()
                .filter(|&value| value > 1e-12 * eigen.values[0]),
        );
        if values.is_empty() {
            return Err(Error::Data(
                "no axis parts the classes, as they have the same mean".into(),
            ));
        }
        let axes = Vec::from_iter(eigen.vectors.chunks(count).zip(&values).map(
            |(vector, value)| {
                combination(
                    vector
                        .iter()
                        .zip(&roots)
                        .map(|(entry, root)| entry * root / value.sqrt()),
                    &weights,
                )
            },
        ));
        let intercepts = axes.iter().map(|axis| -dot(axis, &centre)).collect();
        scores::normalize(&mut values);
        Ok(Projection {
            axes: Hyperplanes::new(self.planes.columns().clone(), axes, intercepts)?,
            explained_variance_ratio: values,
        })
    }
}

impl ClassCount for Discriminants {
    fn class_count(&self) -> usize {
        self.priors.len()
    }
}

impl ClassFunction<MatrixView<'_>> for Discriminants {
    fn scores(&self, x: &MatrixView<'_>) -> Result<Scores> {
        self.planes.decision_values(x)
    }

    fn link(&self, scores: Scores) -> Result<Scores> {
        scores::softmax(&scores)
    }
}
