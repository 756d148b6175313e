//! Support vector regression.
//!
//! With β = α − α* and 0 ≤ αᵢ, αᵢ* ≤ C·wᵢ, where wᵢ is the row's weight:
//!
//! - ε-SVR minimises ½ βᵀKβ − yᵀβ + ε·Σ(αᵢ + αᵢ*) subject to Σβᵢ = 0.
//! - ν-SVR minimises ½ βᵀKβ − yᵀβ subject to Σβᵢ = 0 and Σ(αᵢ + αᵢ*) = C·ν·Σwᵢ, and so finds ε.
//!
//! Both predict f(x) = Σ βᵢK(xᵢ, x) + b.

use std::marker::PhantomData;

use wideberth_estimator::{Context, Error, Result, parameter};
use wideberth_smo::{Options, Problem};

use crate::dual::{Dual, Function, filled_start};
use crate::points::Points;
use crate::svm::{Setting, Task, Trained, Training};
use crate::{Noise, Nu, Penalty, Svm};

/// ε-support vector regression with the kernel `K`.
///
/// ```
/// use wideberth_svm::{Fit, Linear, Predict, Svr};
///
/// let model = Svr::new(Linear).c(100.0).epsilon(0.0).fit(&[[0.0], [1.0]], &[1.0, 3.0])?;
/// assert!((model.predict_one(&[2.0])? - 5.0).abs() < 1e-9);
/// # Ok::<(), wideberth_svm::Error>(())
/// ```
pub type Svr<K> = Svm<K, Regression<Penalty>>;

/// ν-support vector regression with the kernel `K`.
///
/// ```
/// use wideberth_svm::{Fit, NuSvr};
///
/// let model = NuSvr::default().nu(0.5).fit(&[[0.0], [1.0], [2.0], [3.0]], &[0.0, 4.0, 1.0, 9.0])?;
/// assert!(model.support().len() >= 2);
/// # Ok::<(), wideberth_svm::Error>(())
/// ```
pub type NuSvr<K> = Svm<K, Regression<Nu>>;

/// The task of [`Svr`] and [`NuSvr`].
#[derive(Debug, Clone, PartialEq)]
pub struct Regression<F> {
    c: f64,
    tube: Tube,
    formulation: PhantomData<F>,
}

/// What decides the width of the tube in which errors cost nothing.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Tube {
    Epsilon(f64),
    Nu(f64),
}

impl Default for Regression<Penalty> {
    fn default() -> Self {
        Self {
            c: 1.0,
            tube: Tube::Epsilon(0.1),
            formulation: PhantomData,
        }
    }
}

impl Default for Regression<Nu> {
    fn default() -> Self {
        Self {
            c: 1.0,
            tube: Tube::Nu(0.5),
            formulation: PhantomData,
        }
    }
}

impl<K, F> Svm<K, Regression<F>> {
    /// Sets the penalty for each unit of error outside the tube. Default: 1.
    pub fn c(mut self, c: f64) -> Self {
        self.task.c = c;
        self
    }
}

impl<K> Svr<K> {
    /// Sets the largest error that costs nothing. Default: 0.1.
    pub fn epsilon(mut self, epsilon: f64) -> Self {
        self.task.tube = Tube::Epsilon(epsilon);
        self
    }
}

impl<K> NuSvr<K> {
    /// Sets ν, which is at least the share of rows outside the tube and at most the share of
    /// support vectors. Default: 0.5.
    pub fn nu(mut self, nu: f64) -> Self {
        self.task.tube = Tube::Nu(nu);
        self
    }
}

impl<F: Sync> Task<f64> for Regression<F> {
    type Head = Noise;

    const BALANCED: bool = true;

    fn validate(&self) -> Result<()> {
        parameter::positive("c", self.c)?;
        match self.tube {
            Tube::Epsilon(epsilon) => parameter::non_negative("epsilon", epsilon),
            Tube::Nu(nu) => parameter::fraction("nu", nu),
        }
    }

    fn path_key(&self) -> f64 {
        self.c
    }

    fn train(
        settings: &[Setting<'_, Self>],
        training: &Training<'_, f64>,
        context: &Context,
    ) -> Result<Vec<Result<Trained<Noise>>>> {
        Error::check_finite(training.y, "target")?;
        let all = Points::new(&training.originals, training.weights, |row| {
            training.y[row].to_bits()
        });
        let points: Vec<_> = all.points.iter().collect();
        let (y, weights): (Vec<_>, Vec<_>) = points
            .iter()
            .map(|point| (training.y[point.row], point.weight))
            .unzip();
        let targets = Targets::new(&y, &weights);
        let mut dual = Dual::new(training.gram, &points, 2, context)?;

        let train = |setting: &Setting<'_, Self>| {
            // The gap is in the targets' units, so small targets need a smaller tolerance.
            let options = Options {
                tolerance: setting.options.tolerance * targets.unit,
                ..*setting.options
            };
            let fit = |dual: &mut Dual<'_>, weights: &[f64]| {
                targets.solve(dual, setting.task.c, setting.task.tube, weights, &options)
            };
            let function = fit(&mut dual, &weights)?;
            let laplace_scale = match setting.calibration {
                Some(_) if points.len() == 1 => Some(0.0),
                Some(seed) => Some(laplace_scale(
                    &y,
                    &dual.held_out(&weights, &vec![false; y.len()], seed, fit)?,
                )),
                None => None,
            };
            Ok(Trained {
                head: Noise { laplace_scale },
                functions: vec![function.over_rows(&all, &points)],
                groups: 1,
            })
        };
        Ok(settings.iter().map(train).collect())
    }
}

/// The targets, less their median, so that an offset costs no digits.
struct Targets {
    centred: Vec<f64>,
    centre: f64,
    /// Their root mean square, but at most 1.
    unit: f64,
}

impl Targets {
    fn new(y: &[f64], weights: &[f64]) -> Self {
        let centre = *y
            .to_vec()
            .select_nth_unstable_by(y.len() / 2, f64::total_cmp)
            .1;
        let centred: Vec<_> = y.iter().map(|y| y - centre).collect();
        let total: f64 = weights.iter().sum();
        let terms = centred.iter().zip(weights);
        let spread = terms.fold(0.0_f64, |norm, (y, weight)| {
            norm.hypot(y * (weight / total).sqrt())
        });
        Self {
            centred,
            centre,
            unit: if spread > 0.0 { spread.min(1.0) } else { 1.0 },
        }
    }

    /// The variables are all α, and then all α*.
    fn solve(
        &self,
        dual: &mut Dual<'_>,
        c: f64,
        tube: Tube,
        weights: &[f64],
        options: &Options,
    ) -> Result<Function> {
        let count = weights.len();
        let bounds: Vec<_> = weights.iter().map(|weight| c * weight).collect();
        let (signs, upper) = (
            [vec![1.0; count], vec![-1.0; count]].concat(),
            bounds.repeat(2),
        );
        let epsilon = if let Tube::Epsilon(epsilon) = tube {
            epsilon
        } else {
            0.0
        };
        let linear: Vec<_> = signs
            .iter()
            .zip(self.centred.iter().cycle())
            .map(|(sign, y)| epsilon - sign * y)
            .collect();
        let solution = match tube {
            Tube::Epsilon(_) => dual.solve_balanced(linear, signs, upper, options)?,
            Tube::Nu(nu) => {
                let start = filled_start(&signs, &upper, nu * bounds.iter().sum::<f64>() / 2.0);
                dual.solve(
                    &Problem {
                        linear,
                        signs,
                        upper,
                        start,
                        fixed_sum: true,
                    },
                    options,
                )?
            }
        };
        let bias = solution.bias + self.centre;
        Ok(Function {
            betas: (0..count)
                .map(|i| solution.alpha[i] - solution.alpha[count + i])
                .collect(),
            bounds,
            values: (0..count)
                .map(|i| solution.gradient[i] - (epsilon - self.centred[i]) + bias)
                .collect(),
            bias,
            report: solution.report,
            equivalent: matches!(tube, Tube::Nu(_)).then_some(-solution.margin),
        })
    }
}

/// The mean absolute held-out error, without errors beyond five standard deviations of the
/// Laplace distribution that all of them suggest (Lin and Weng 2004).
fn laplace_scale(y: &[f64], held_out: &[(usize, f64, f64)]) -> f64 {
    let mean_within = |limit: f64| {
        let errors = held_out
            .iter()
            .map(|&(point, value, weight)| ((y[point] - value).abs(), weight));
        let (sum, total) = errors
            .filter(|&(error, _)| error <= limit)
            .fold((0.0, 0.0), |(sum, total), (error, weight)| {
                (sum + weight * error, total + weight)
            });
        sum / total
    };
    mean_within(5.0 * std::f64::consts::SQRT_2 * mean_within(f64::INFINITY))
}
