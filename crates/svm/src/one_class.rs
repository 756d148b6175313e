//! Novelty detection with the one-class machine of Schölkopf and others (2001).
//!
//! Minimises ½ αᵀKα subject to Σαᵢ = ν·Σwᵢ and 0 ≤ αᵢ ≤ wᵢ, where wᵢ is the row's weight.
//! A sample is an inlier where f(x) = Σ αᵢK(xᵢ, x) + b is positive.

use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    Context, Error, Fit, FitUnlabelled, IntoSamples, Predict, Result, Samples, parameter,
};
use wideberth_smo::{Options, Problem};

use crate::dual::{Dual, Function, filled_start};
use crate::kernel::{Evaluate, MatrixBasis};
use crate::points::Points;
use crate::svm::{Setting, Task, Trained, Training};
use crate::{Coefficients, Head, Kernel, Svm, SvmModel, probability};

/// The number of decision values that divide the probabilities.
const MARKS: usize = 10;

/// The one-class machine with the kernel `K`.
///
/// ```
/// use wideberth_svm::{OneClass, Predict};
///
/// let model = OneClass::default().nu(0.1).fit(&[[0.0], [0.5], [1.0], [1.5]])?;
/// assert_eq!(model.predict(&[[0.5], [9.0]])?, [true, false]);
/// # Ok::<(), wideberth_svm::Error>(())
/// ```
pub type OneClass<K> = Svm<K, Novelty>;

/// A fitted [`OneClass`]. It predicts `true` for an inlier.
pub type OneClassModel<B = MatrixBasis> = SvmModel<Boundary, B>;

/// The task of [`OneClass`].
#[derive(Debug, Clone, PartialEq)]
pub struct Novelty {
    nu: f64,
}

impl Default for Novelty {
    fn default() -> Self {
        Self { nu: 0.5 }
    }
}

impl<K> OneClass<K> {
    /// Sets ν, which is at least the share of training outliers and at most the share of support
    /// vectors. Default: 0.5.
    pub fn nu(mut self, nu: f64) -> Self {
        self.task.nu = nu;
        self
    }

    /// Fits without weights or a context.
    pub fn fit<S: Samples>(&self, x: impl IntoSamples<S>) -> Result<<Self as Fit<S, ()>>::Model>
    where
        K: Kernel<S>,
    {
        self.fit_unlabelled(x)
    }
}

impl Task<()> for Novelty {
    type Head = Boundary;

    const BALANCED: bool = false;

    fn validate(&self) -> Result<()> {
        parameter::fraction("nu", self.nu)
    }

    fn path_key(&self) -> f64 {
        self.nu
    }

    fn train(
        settings: &[Setting<'_, Self>],
        training: &Training<'_, ()>,
        context: &Context,
    ) -> Result<Vec<Result<Trained<Boundary>>>> {
        let all = Points::new(&training.originals, training.weights, |_| 0);
        let points: Vec<_> = all.points.iter().collect();
        let weights: Vec<_> = points.iter().map(|point| point.weight).collect();
        let mut dual = Dual::new(training.gram, &points, 1, context)?;
        let train = |setting: &Setting<'_, Self>| {
            let function = solve(&mut dual, setting.task.nu, &weights, setting.options)?;
            let density_marks = setting
                .calibration
                .map(|_| density_marks(&function.values, &weights));
            Ok(Trained {
                head: Boundary { density_marks },
                functions: vec![function.over_rows(&all, &points)],
                groups: 1,
            })
        };
        Ok(settings.iter().map(train).collect())
    }
}

fn solve(dual: &mut Dual<'_>, nu: f64, weights: &[f64], options: &Options) -> Result<Function> {
    let (signs, upper) = (vec![1.0; weights.len()], weights.to_vec());
    let start = filled_start(&signs, &upper, nu * weights.iter().sum::<f64>());
    let mut problem = Problem {
        linear: vec![0.0; weights.len()],
        signs,
        upper,
        start,
        fixed_sum: false,
    };
    // The gradient shrinks with ν and with the kernel's values, so the tolerance follows it.
    let solution = dual.solve_relative(&mut problem, options, |solution| {
        solution
            .gradient
            .iter()
            .fold(0.0, |size, entry| entry.abs().max(size))
    })?;

    // Rows on the boundary miss it by up to the gap. Moving it just past them makes them inliers,
    // so that ν bounds the share of outliers.
    let inside = solution
        .gradient
        .iter()
        .zip(&solution.alpha)
        .zip(weights)
        .filter(|((_, alpha), weight)| alpha < weight);
    let lowest = inside.fold(-solution.bias, |lowest, ((gradient, _), _)| {
        lowest.min(*gradient)
    });
    let bias = solution.gradient_error + 1e-12 * lowest.abs() - lowest;
    let values = solution
        .gradient
        .iter()
        .map(|gradient| gradient + bias)
        .collect();
    Ok(Function {
        betas: solution.alpha,
        bounds: problem.upper,
        values,
        bias,
        report: solution.report,
        equivalent: None,
    })
}

/// The midpoints between the quintiles of the outliers' values, 0, and those of the inliers'
/// (binning by density, Que and Lin 2023).
fn density_marks(values: &[f64], weights: &[f64]) -> Vec<f64> {
    let mut sorted: Vec<_> = values
        .iter()
        .copied()
        .zip(weights.iter().copied())
        .collect();
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (outliers, inliers) = sorted.split_at(sorted.partition_point(|&(value, _)| value <= 0.0));
    let quantile = |side: &[(f64, f64)], step: usize| {
        let mut left =
            side.iter().map(|&(_, weight)| weight).sum::<f64>() * step as f64 / (MARKS / 2) as f64;
        let reached = side.iter().find(|&&(_, weight)| {
            left -= weight;
            left < 0.0
        });
        reached.or(side.last()).map_or(0.0, |&(value, _)| value)
    };
    let below = (0..MARKS / 2).map(|step| quantile(outliers, step));
    let edges: Vec<_> = below
        .chain([0.0])
        .chain((1..=MARKS / 2).map(|step| quantile(inliers, step)))
        .collect();
    edges
        .windows(2)
        .map(|edges| edges[0].midpoint(edges[1]))
        .collect()
}

/// The head of a [`OneClassModel`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Boundary {
    /// With probabilities, ten ascending decision values, each of which adds 0.1 to an inlier's.
    pub density_marks: Option<Vec<f64>>,
}

impl Head for Boundary {
    fn check(&self, coefficients: &Coefficients) -> Result<()> {
        coefficients.check_single()?;
        let are_valid = |marks: &Vec<f64>| {
            marks.len() == MARKS && marks.is_sorted() && marks.iter().all(|mark| mark.is_finite())
        };
        if self.density_marks.as_ref().is_none_or(are_valid) {
            return Ok(());
        }
        Err(Error::Data(format!(
            "the density marks must be {MARKS} ascending numbers"
        )))
    }
}

impl<B> OneClassModel<B> {
    /// For each sample, the probability that it is an inlier: 0.001, 0.1, 0.2, …, 0.9 or 0.999.
    pub fn inlier_probabilities<S: Samples>(&self, x: impl IntoSamples<S>) -> Result<Vec<f64>>
    where
        B: Evaluate<S>,
    {
        let marks = self
            .head()
            .density_marks
            .as_ref()
            .ok_or_else(probability::missing)?;
        let probability = |values: &[f64]| {
            (marks.partition_point(|&mark| mark <= values[0]) as f64 / MARKS as f64)
                .clamp(0.001, 0.999)
        };
        self.map_decisions(&x.into_samples()?, probability)
    }
}

impl<S: Samples, B: Evaluate<S>> Predict<S> for OneClassModel<B> {
    type Output = bool;

    fn predict(&self, x: impl IntoSamples<S>) -> Result<Vec<bool>> {
        self.decide(&x.into_samples()?, |values, error| {
            (values[0].abs() >= error(0)).then_some(values[0] > 0.0)
        })
    }
}
