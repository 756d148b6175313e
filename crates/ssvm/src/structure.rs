//! Structures of the caller's own.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    Context, Data, Error, Fit, FitReport, IntoSamples, Predict, Result, Samples,
};
use wideberth_vectors::Slice;

use crate::{
    Rescaling, Ssvm,
    solver::{self, Basis, Oracle, Part, Planes, Start, Support},
};

/// A way to score the outputs y of an input x as w·Ψ(x, y), and to search among them.
///
/// The reported objective and gap are exact if the searches are.
pub trait Problem: Clone + Send + Sync {
    /// The type of x.
    type Input: Sync;
    /// The type of y.
    type Output: Clone + PartialEq + Send + Sync;

    /// The number of features, and so of weights.
    fn dimension(&self) -> usize;

    /// The entries of Ψ(x, y) as `(index, value)`, in any order. Those with one index add up.
    fn features(&self, x: &Self::Input, y: &Self::Output)
    -> impl IntoIterator<Item = (usize, f64)>;

    /// The loss Δ of predicting `y`. It is 0 for the truth and never negative.
    fn loss(&self, truth: &Self::Output, y: &Self::Output) -> f64;

    /// The output with the highest score.
    fn argmax(&self, w: &[f64], x: &Self::Input) -> Self::Output;

    /// The output y with the highest Δ(truth, y) + w·Ψ(x, y).
    fn loss_augmented_argmax(
        &self,
        w: &[f64],
        x: &Self::Input,
        truth: &Self::Output,
    ) -> Self::Output;

    /// The output y with the highest Δ(truth, y)·(1 + w·Ψ(x, y) − w·Ψ(x, truth)). Only
    /// [`Rescaling::Slack`] needs it, and fails on the default, `None`.
    fn slack_rescaled_argmax(
        &self,
        _w: &[f64],
        _x: &Self::Input,
        _truth: &Self::Output,
    ) -> Option<Self::Output> {
        None
    }

    /// w·Ψ(x, y).
    fn score(&self, w: &[f64], x: &Self::Input, y: &Self::Output) -> f64 {
        self.features(x, y)
            .into_iter()
            .map(|(index, value)| w[index] * value)
            .sum()
    }
}

/// A structural SVM for the [`Problem`] `P`.
///
/// It minimises ½‖w‖² + C·Σᵢ maxᵧ (Δ(yᵢ, y) + w·Ψ(xᵢ, y) − w·Ψ(xᵢ, yᵢ)).
///
/// ```
/// use wideberth_ssvm::{Fit, Predict, Problem, StructuralSvm};
///
/// /// Picks one of two offers by its price and quality.
/// #[derive(Clone)]
/// struct Choice;
///
/// impl Problem for Choice {
///     type Input = [[f64; 2]; 2];
///     type Output = usize;
///
///     fn dimension(&self) -> usize {
///         2
///     }
///     fn features(&self, x: &Self::Input, y: &usize) -> impl IntoIterator<Item = (usize, f64)> {
///         x[*y].into_iter().enumerate()
///     }
///     fn loss(&self, truth: &usize, y: &usize) -> f64 {
///         f64::from(truth != y)
///     }
///     fn argmax(&self, w: &[f64], x: &Self::Input) -> usize {
///         usize::from(self.score(w, x, &1) > self.score(w, x, &0))
///     }
///     fn loss_augmented_argmax(&self, w: &[f64], x: &Self::Input, truth: &usize) -> usize {
///         let value = |y| self.loss(truth, &y) + self.score(w, x, &y);
///         usize::from(value(1) > value(0))
///     }
/// }
///
/// let offers = vec![[[1.0, 3.0], [2.0, 3.0]], [[2.0, 1.0], [2.0, 4.0]]];
/// let model = StructuralSvm::new(Choice).fit(&offers[..], &[0, 1])?;
/// assert_eq!(model.predict_one(&[[5.0, 1.0], [3.0, 2.0]])?, 1);
/// # Ok::<(), wideberth_ssvm::Error>(())
/// ```
pub type StructuralSvm<P> = Ssvm<Structure<P>>;

/// The task of [`StructuralSvm`].
#[derive(Clone)]
pub struct Structure<P: Problem> {
    problem: P,
    earlier: Option<(Vec<f64>, Support<P::Output>)>,
}

impl<P: Problem> StructuralSvm<P> {
    /// An SVM for `problem`.
    pub fn new(problem: P) -> Self {
        Self::for_task(Structure {
            problem,
            earlier: None,
        })
    }

    /// Continues from `model`. A row whose target is unchanged takes over the wrong outputs that
    /// mattered there, so those must still be possible for its input.
    pub fn warm_start(mut self, model: &StructuralModel<P>) -> Self {
        self.task.earlier = Some((model.weights.clone(), model.support.clone()));
        self
    }
}

impl<P: Problem> Fit<Slice<'_, P::Input>, P::Output> for StructuralSvm<P> {
    type Model = StructuralModel<P>;

    fn fit_with(
        &self,
        data: &Data<'_, Slice<P::Input>, P::Output>,
        context: &Context,
    ) -> Result<Self::Model> {
        self.options.validate()?;
        let Structure { problem, earlier } = &self.task;
        let examples = Examples {
            problem,
            x: data.x(),
            y: data.y(),
        };
        examples.check()?;
        let start = earlier.as_ref().map(|(earlier, support)| {
            let mut weights = solver::zeros(problem.dimension())?;
            weights
                .iter_mut()
                .zip(earlier)
                .for_each(|(weight, earlier)| *weight = *earlier);
            Ok::<_, Error>(Start {
                weights,
                support: support.clone(),
            })
        });
        let bounds = self.options.bounds(data, 1.0);
        let solution = solver::solve(
            &examples,
            &bounds,
            start.transpose()?,
            &self.options,
            context,
        )?;
        Ok(StructuralModel {
            problem: problem.clone(),
            weights: solution.weights.to_vec(),
            report: solution.report,
            support: solution.duals.into(),
        })
    }
}

/// The training set, as the solvers see it.
struct Examples<'a, P: Problem> {
    problem: &'a P,
    x: &'a Slice<'a, P::Input>,
    y: &'a [P::Output],
}

impl<P: Problem> Examples<'_, P> {
    /// Fails on a truth with a loss or with invalid features, before any search could trip on it.
    fn check(&self) -> Result<()> {
        self.y.iter().enumerate().try_for_each(|(row, truth)| {
            match self.compare(row, truth, &mut Vec::new())? {
                0.0 => Ok(()),
                loss => Err(Error::Data(format!(
                    "row {row}: the loss of the truth must be 0, but is {loss}"
                ))),
            }
        })
    }
}

impl<P: Problem> Oracle for Examples<'_, P> {
    type Output = P::Output;
    type Block = Planes<P::Output>;

    fn is_costly(&self, _: Rescaling) -> bool {
        true
    }

    fn dimension(&self) -> usize {
        self.problem.dimension()
    }

    fn rows_per_task(&self) -> usize {
        1
    }

    fn basis(&self, _: usize) -> Basis<'_> {
        Basis::PLAIN
    }

    fn truth(&self, row: usize) -> &P::Output {
        &self.y[row]
    }

    fn most_violated(
        &self,
        row: usize,
        w: &[f64],
        rescaling: Rescaling,
    ) -> Result<(P::Output, f64)> {
        let (x, truth) = (self.x.get(row), &self.y[row]);
        let output = match rescaling {
            Rescaling::Margin => Some(self.problem.loss_augmented_argmax(w, x, truth)),
            Rescaling::Slack => self.problem.slack_rescaled_argmax(w, x, truth),
        };
        let output = output.ok_or_else(|| Error::Parameter {
            name: "rescaling",
            problem: "can be slack only for a problem that implements `slack_rescaled_argmax`"
                .into(),
        })?;
        let mut difference = Vec::new();
        let loss = self.compare(row, &output, &mut difference)?;
        let margin = difference
            .iter()
            .map(|&(part, value)| w[part.index()] * value)
            .sum();
        Ok((output, rescaling.violation(loss, margin)))
    }

    fn compare(
        &self,
        row: usize,
        output: &P::Output,
        difference: &mut Vec<(Part, f64)>,
    ) -> Result<f64> {
        let (truth, dimension) = (&self.y[row], self.dimension());
        let fault = |problem: String| Err(Error::Data(format!("row {row}: {problem}")));
        for (y, sign) in [(truth, 1.0), (output, -1.0)] {
            for (index, value) in self.problem.features(self.x.get(row), y) {
                if index >= dimension {
                    return fault(format!(
                        "there is a feature {index}, but the dimension is {dimension}"
                    ));
                } else if !value.is_finite() {
                    return fault(format!(
                        "feature {index} is {value}, which is not a finite number"
                    ));
                }
                difference.push((Part::weight(index), sign * value));
            }
        }
        match self.problem.loss(truth, output) {
            loss if loss.is_finite() && loss >= 0.0 => Ok(loss),
            loss => fault(format!(
                "a loss must be finite and at least 0, but one is {loss}"
            )),
        }
    }
}

/// A fitted [`StructuralSvm`]. It can be saved if its problem can.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Saved<P>")]
pub struct StructuralModel<P: Problem> {
    problem: P,
    weights: Vec<f64>,
    report: FitReport,
    #[serde(skip)]
    support: Support<P::Output>,
}

#[derive(Deserialize)]
struct Saved<P> {
    problem: P,
    weights: Vec<f64>,
    report: FitReport,
}

impl<P: Problem> TryFrom<Saved<P>> for StructuralModel<P> {
    type Error = Error;

    fn try_from(
        Saved {
            problem,
            weights,
            report,
        }: Saved<P>,
    ) -> Result<Self> {
        let is_sound =
            weights.len() == problem.dimension() && weights.iter().all(|weight| weight.is_finite());
        Error::check_saved(is_sound, "a finite weight for each feature")?;
        Ok(Self {
            problem,
            weights,
            report,
            support: Support::default(),
        })
    }
}

impl<P: Problem> StructuralModel<P> {
    /// The weights w.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// How the fit went. Its objective is the primal one, and its gap is relative to that.
    pub fn report(&self) -> FitReport {
        self.report
    }

    /// The dual objective: no weights have a primal objective below it.
    pub fn dual_objective(&self) -> f64 {
        solver::dual_objective(&self.report)
    }
}

impl<'a, P: Problem> Predict<Slice<'a, P::Input>> for StructuralModel<P> {
    type Output = P::Output;

    fn predict(&self, x: impl IntoSamples<Slice<'a, P::Input>>) -> Result<Vec<P::Output>> {
        let x = x.into_samples()?;
        let best = |row| self.problem.argmax(&self.weights, x.get(row));
        Ok((0..x.len()).into_par_iter().map(best).collect())
    }
}
