//! Support vector classification, one class against one.
//!
//! For each pair of classes, with yᵢ = −1 for the earlier class and +1 for the later:
//!
//! - C-SVC minimises ½ αᵀQα − Σαᵢ subject to yᵀα = 0 and 0 ≤ αᵢ ≤ C·wᵢ.
//! - ν-SVC minimises ½ αᵀQα subject to yᵀα = 0, Σαᵢ = ν·Σwᵢ and 0 ≤ αᵢ ≤ wᵢ, and then scales α so
//!   that the margin is 1.
//!
//! Here Qᵢⱼ = yᵢyⱼK(xᵢ, xⱼ), and wᵢ is the row's weight times that of its class.

use std::marker::PhantomData;

use wideberth_estimator::{Context, Encoded, Error, FitReport, Label, Result, parameter};
use wideberth_smo::{Options, Problem, Solution};

use crate::dual::{Dual, Fitted, Function, filled_start};
use crate::points::{Point, Points};
use crate::svm::{Setting, Task, Trained, Training};
use crate::{ClassWeight, Classes, Nu, Penalty, Platt, Svm, coefficients};

/// The most classes. There is one decision function for each pair of them.
pub const MAX_CLASSES: usize = 2048;

/// C-support vector classification with the kernel `K`, for labels `L`.
///
/// ```
/// use wideberth_svm::{Fit, Linear, Svc};
///
/// let model = Svc::new(Linear).c(100.0).fit(&[[0.0], [2.0]], &["low", "high"])?;
/// // The decision is positive for "low", the later of the sorted labels.
/// assert_eq!(model.decision_values(&[[0.0], [1.0]])?.as_flat()[..], [1.0, 0.0]);
/// # Ok::<(), wideberth_svm::Error>(())
/// ```
pub type Svc<K, L> = Svm<K, Classification<L, Penalty>>;

/// ν-support vector classification with the kernel `K`, for labels `L`.
///
/// ```
/// use wideberth_svm::{Fit, NuSvc};
///
/// let model = NuSvc::default().nu(0.5).fit(&[[0.0], [1.0], [3.0], [4.0]], &[0, 0, 1, 1])?;
/// assert!(model.support().len() >= 2);
/// # Ok::<(), wideberth_svm::Error>(())
/// ```
pub type NuSvc<K, L> = Svm<K, Classification<L, Nu>>;

/// The task of [`Svc`] and [`NuSvc`].
#[derive(Debug, Clone, PartialEq)]
pub struct Classification<L, F> {
    control: Control,
    class_weight: ClassWeight<L>,
    formulation: PhantomData<F>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Control {
    C(f64),
    Nu(f64),
}

impl<L, F> Classification<L, F> {
    fn with(control: Control) -> Self {
        Self {
            control,
            class_weight: ClassWeight::Given(Vec::new()),
            formulation: PhantomData,
        }
    }
}

impl<L> Default for Classification<L, Penalty> {
    fn default() -> Self {
        Self::with(Control::C(1.0))
    }
}

impl<L> Default for Classification<L, Nu> {
    fn default() -> Self {
        Self::with(Control::Nu(0.5))
    }
}

impl<K, L> Svc<K, L> {
    /// Sets the penalty for a row on the wrong side of the margin. Default: 1.
    pub fn c(mut self, c: f64) -> Self {
        self.task.control = Control::C(c);
        self
    }
}

impl<K, L> NuSvc<K, L> {
    /// Sets ν, which is at least the share of margin errors and at most the share of support
    /// vectors. Default: 0.5.
    pub fn nu(mut self, nu: f64) -> Self {
        self.task.control = Control::Nu(nu);
        self
    }
}

impl<K, L, F> Svm<K, Classification<L, F>> {
    /// Sets the classes' weights: [`ClassWeight::Balanced`], or pairs such as `[("spam", 5.0)]`.
    pub fn class_weight(mut self, class_weight: impl Into<ClassWeight<L>>) -> Self {
        self.task.class_weight = class_weight.into();
        self
    }
}

impl<L: Label, F: Sync> Task<L> for Classification<L, F> {
    type Head = Classes<L>;

    const BALANCED: bool = true;

    fn validate(&self) -> Result<()> {
        self.class_weight.validate()?;
        match self.control {
            Control::C(c) => parameter::positive("c", c),
            Control::Nu(nu) => parameter::fraction("nu", nu),
        }
    }

    fn has_same_points(&self, other: &Self) -> bool {
        self.class_weight == other.class_weight
    }

    fn groups(y: &[L]) -> Vec<u32> {
        Encoded::new(y).codes
    }

    fn path_key(&self) -> f64 {
        let (Control::C(key) | Control::Nu(key)) = self.control;
        key
    }

    fn train(
        settings: &[Setting<'_, Self>],
        training: &Training<'_, L>,
        context: &Context,
    ) -> Result<Vec<Result<Trained<Classes<L>>>>> {
        let Encoded { classes, codes } = Encoded::new(training.y);
        let points = Points::new(&training.originals, training.weights, |row| {
            codes[row].into()
        });
        let mut members = vec![Vec::new(); classes.len()];
        points
            .points
            .iter()
            .for_each(|point| members[codes[point.row] as usize].push(point));
        let totals: Vec<f64> = members
            .iter()
            .map(|points| points.iter().map(|point| point.weight).sum())
            .collect();
        let factors = settings[0].task.class_weight.factors(&classes, &totals)?;

        let present: Vec<_> = (0..classes.len())
            .filter(|&class| totals[class] > 0.0 && factors[class] > 0.0)
            .collect();
        if !(1..=MAX_CLASSES).contains(&present.len()) {
            return Err(Error::Data(match present.len() {
                0 => "every class has weight 0".into(),
                count => format!(
                    "there are {count} classes, but at most {MAX_CLASSES} are allowed; a numeric target needs regression"
                ),
            }));
        }
        let pairs: Vec<_> = coefficients::pairs(present.len())
            .map(|(i, j)| [present[i], present[j]])
            .collect();
        let steps: Vec<_> = settings
            .iter()
            .map(|setting| (setting.task.control, *setting.options, setting.calibration))
            .collect();
        let by_pair = context.run_parts("class pairs", pairs.len(), |pair, context| {
            let pair = Pair::new(pairs[pair].map(|class| (&members[class][..], factors[class])));
            pair.fit(
                &steps,
                &points,
                Dual::new(training.gram, &pair.points, 1, context)?,
            )
        })?;

        let mut by_pair: Vec<_> = by_pair.into_iter().map(Vec::into_iter).collect();
        let trained = |setting: &Setting<'_, Self>| {
            let fits: Vec<_> = by_pair.iter_mut().filter_map(Iterator::next).collect();
            let (functions, platt): (_, Vec<_>) = fits.into_iter().collect::<Result<_>>()?;
            let labels = present
                .iter()
                .map(|&class| classes[class].clone())
                .collect();
            let head = Classes {
                labels,
                platt: setting.calibration.and(platt.into_iter().collect()),
            };
            Ok(Trained {
                head,
                functions,
                groups: present.len(),
            })
        };
        Ok(settings.iter().map(trained).collect())
    }
}

/// The points of two classes.
struct Pair<'a> {
    points: Vec<&'a Point>,
    signs: Vec<f64>,
    class_factors: Vec<f64>,
}

type PairFit = Result<(Fitted, Option<Platt>)>;

impl<'a> Pair<'a> {
    fn new(classes: [(&[&'a Point], f64); 2]) -> Self {
        let repeat = |values: [f64; 2]| {
            [
                vec![values[0]; classes[0].0.len()],
                vec![values[1]; classes[1].0.len()],
            ]
            .concat()
        };
        Self {
            points: [classes[0].0, classes[1].0].concat(),
            signs: repeat([-1.0, 1.0]),
            class_factors: repeat(classes.map(|class| class.1)),
        }
    }

    fn fit(
        &self,
        steps: &[(Control, Options, Option<u64>)],
        all: &Points<'_>,
        mut dual: Dual<'_>,
    ) -> Result<Vec<PairFit>> {
        let weights: Vec<_> = self.points.iter().map(|point| point.weight).collect();
        let is_later: Vec<_> = self.signs.iter().map(|&sign| sign > 0.0).collect();
        let fit_step = |&(control, options, calibration): &(Control, Options, Option<u64>)| {
            let fit = |dual: &mut Dual<'_>, weights: &[f64]| match control {
                Control::C(c) => self.solve_c(dual, c, weights, &options),
                Control::Nu(nu) => self.solve_nu(dual, nu, weights, &options),
            };
            if let Control::Nu(nu) = control {
                let largest = self.largest_nu(&self.bounds(1.0, &weights));
                parameter::require(
                    "nu",
                    nu,
                    nu <= largest * (1.0 + 1e-12),
                    &format!("at most {largest} for classes of these sizes"),
                )?;
            }
            let function = fit(&mut dual, &weights)?;
            let held_out = calibration
                .map(|seed| dual.held_out(&weights, &is_later, seed, fit))
                .transpose()?;
            let platt = held_out.map(|values| {
                Platt::fit(&Vec::from_iter(
                    values
                        .iter()
                        .map(|&(point, value, weight)| (value, is_later[point], weight)),
                ))
            });
            Ok((function.over_rows(all, &self.points), platt))
        };
        Ok(steps.iter().map(fit_step).collect())
    }

    fn bounds(&self, c: f64, weights: &[f64]) -> Vec<f64> {
        weights
            .iter()
            .zip(&self.class_factors)
            .map(|(weight, factor)| c * factor * weight)
            .collect()
    }

    /// Twice the share of the lighter class.
    fn largest_nu(&self, bounds: &[f64]) -> f64 {
        let total = |sign: f64| {
            bounds
                .iter()
                .zip(&self.signs)
                .filter(|(_, own)| **own == sign)
                .map(|(bound, _)| bound)
                .sum::<f64>()
        };
        2.0 * total(1.0).min(total(-1.0)) / (total(1.0) + total(-1.0))
    }

    fn solve_c(
        &self,
        dual: &mut Dual<'_>,
        c: f64,
        weights: &[f64],
        options: &Options,
    ) -> Result<Function> {
        let bounds = self.bounds(c, weights);
        let solution = dual.solve_balanced(
            vec![-1.0; bounds.len()],
            self.signs.clone(),
            bounds.clone(),
            options,
        )?;
        Ok(self.function(&solution, -1.0, bounds, 1.0))
    }

    fn solve_nu(
        &self,
        dual: &mut Dual<'_>,
        nu: f64,
        weights: &[f64],
        options: &Options,
    ) -> Result<Function> {
        let upper = self.bounds(1.0, weights);
        // A fold may be less balanced than the whole.
        let sum = nu.min(self.largest_nu(&upper)) * upper.iter().sum::<f64>() / 2.0;
        if sum == 0.0 || sum.is_nan() {
            return self.solve_c(dual, 1.0, weights, options);
        }
        let start = filled_start(&self.signs, &upper, sum);
        let mut problem = Problem {
            linear: vec![0.0; upper.len()],
            signs: self.signs.clone(),
            upper,
            start,
            fixed_sum: true,
        };
        // Dividing by the margin multiplies the gap.
        let solution = dual.solve_relative(&mut problem, options, |solution| solution.margin)?;
        let c = solution.margin.recip();
        if solution.margin <= solution.gradient_error.max(solution.report.gap / 2.0)
            && options.max_iterations.is_none()
            || solution.margin <= 0.0
            || !(c * c).is_finite()
        {
            let problem = format!(
                "is too small at {nu:?}: the classes overlap so much that no margin is left; raise it"
            );
            return Err(Error::Parameter {
                name: "nu",
                problem,
            });
        }
        Ok(Function {
            equivalent: Some(c),
            ..self.function(&solution, 0.0, problem.upper, c)
        })
    }

    /// The decision function of a solution for the linear term `linear`, multiplied by `scale`.
    fn function(&self, solution: &Solution, linear: f64, upper: Vec<f64>, scale: f64) -> Function {
        let Solution {
            alpha,
            gradient,
            bias,
            report,
            ..
        } = solution;
        Function {
            betas: alpha
                .iter()
                .zip(&self.signs)
                .map(|(alpha, sign)| scale * sign * alpha)
                .collect(),
            bounds: upper.iter().map(|upper| scale * upper).collect(),
            values: gradient
                .iter()
                .zip(&self.signs)
                .map(|(gradient, sign)| scale * (sign * (gradient - linear) + bias))
                .collect(),
            bias: scale * bias,
            report: FitReport {
                objective: scale * (scale * report.objective),
                gap: scale * report.gap,
                ..*report
            },
            equivalent: None,
        }
    }
}
