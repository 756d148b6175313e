//! Multivariate adaptive regression splines (Friedman 1991).
//!
//! The forward pass multiplies an existing term by the pair of hinges max(0, x − t) and max(0, t − x)
//! that lowers the residual sum of squares the most, again and again. The backward pass removes terms
//! one by one, and keeps the model with the least
//!
//! GCV = MSE / (1 − (terms + penalty·(terms − 1)/2) / n)².
//!
//! A greedy search can be misled by an early knot, so both passes run again from the pruned model
//! while that lowers the GCV. The search takes a straight line where a bend does not pay for itself;
//! on small data, a second search always bends, and the better model is kept.

mod candidate;
mod forward;
mod model;

use wideberth_estimator::{Slots, parameter};
use wideberth_linalg::Subset;

pub use model::{Hinge, MarsModel, MarsTerm, Side};

use crate::design::Design;
use crate::{Context, Fit, MatrixView, Numeric, Result, Weighting};
use forward::{Forward, Training};

/// The most forward and backward passes.
const MAX_ROUNDS: usize = 3;
/// With more, a term costs so little in the GCV that both searches take the same path.
const FEW_OBSERVATIONS: f64 = 5000.0;

/// MARS, with the defaults of R's `earth`.
///
/// ```
/// use wideberth_regression::{Fit, Mars};
///
/// let x: Vec<[f64; 1]> = (0..=20).map(|k| [f64::from(k)]).collect();
/// let y: Vec<f64> = x.iter().map(|[x]| 1.0 + 2.0 * (x - 8.0).max(0.0)).collect();
/// let model = Mars::new().min_span(1).fit(&x, &y)?;
/// assert_eq!(model.formula(&["age"]), "1\n+ 2 * max(0, age - 8)");
/// # Ok::<(), wideberth_regression::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Mars {
    degree: usize,
    max_terms: Option<usize>,
    penalty: Option<f64>,
    threshold: f64,
    min_span: Option<usize>,
    end_span: Option<usize>,
    weighting: Weighting,
}

default_is_new!(Mars);

impl Mars {
    /// An additive model.
    pub fn new() -> Self {
        Self {
            degree: 1,
            max_terms: None,
            penalty: None,
            threshold: 0.001,
            min_span: None,
            end_span: None,
            weighting: Weighting::Auto,
        }
    }

    setters! {
        /// Sets the most hinges in one term. Default: 1.
        degree: usize,
        /// Sets the most terms before pruning, counting the intercept. Default: 1 more than twice the
        /// columns, but from 21 to 201.
        max_terms: usize,
        /// Sets what a knot costs in the GCV. Default: 2, or 3 with interactions.
        penalty: f64,
        /// Sets the least gain in R² for which the forward pass goes on. Default: 0.001.
        threshold: f64,
        /// Sets the fewest observations between knots. Default: Friedman's equation 43.
        min_span: usize,
        /// Sets the fewest observations outside the outermost knots, which is doubled in interactions.
        /// Default: Friedman's equation 45.
        end_span: usize,
        /// Sets what sample weights mean.
        weighting: Weighting,
    }

    fn gcv(&self, mse: f64, terms: usize, observations: f64) -> f64 {
        let penalty = self
            .penalty
            .unwrap_or(if self.degree > 1 { 3.0 } else { 2.0 });
        let parameters = terms as f64 + penalty * (terms - 1) as f64 / 2.0;
        if parameters < observations {
            mse / (1.0 - parameters / observations).powi(2)
        } else {
            f64::INFINITY
        }
    }
}

impl<'a> Fit<MatrixView<'a>, f64> for Mars {
    type Model = MarsModel;

    fn fit_with(&self, data: &Numeric<'_, 'a>, context: &Context) -> Result<MarsModel> {
        parameter::count("degree", self.degree)?;
        for (name, count) in [
            ("max_terms", self.max_terms),
            ("min_span", self.min_span),
            ("end_span", self.end_span),
        ] {
            parameter::count(name, count.unwrap_or(1))?;
        }
        parameter::non_negative("penalty", self.penalty.unwrap_or(0.0))?;
        parameter::require(
            "threshold",
            self.threshold,
            (0.0..1.0).contains(&self.threshold),
            "at least 0 and below 1",
        )?;
        let design = Design::with_slots(data, true, Slots::in_use, context)?;
        let y = design.target(data)?;
        let (variance, observations) = (design.variance(&y), design.observations(self.weighting));
        // An exact fit leaves only rounding, which must not decide.
        let gcv = |mse: f64, terms| self.gcv(mse.max(1e-20 * variance), terms, observations);
        let training = Training::new(self, &design, &y)?;
        let search = |prefers_lines: bool| -> Result<Pruned> {
            let mut best = Pruned {
                terms: vec![Vec::new()],
                coefficients: vec![0.0],
                mse: variance,
                gcv: f64::MAX,
            };
            for _ in 0..MAX_ROUNDS {
                let (terms, subset) =
                    Forward::new(self, &training).run(&best.terms, prefers_lines, context)?;
                let pruned = Pruned::new(&terms, subset, &gcv);
                if !pruned.beats(&best) {
                    break;
                }
                best = pruned;
                // Growing again can only help if pruning made room.
                if 10 * best.terms.len() > 9 * terms.len() {
                    break;
                }
            }
            Ok(best)
        };
        let mut best = search(true)?;
        if observations < FEW_OBSERVATIONS {
            best = Some(search(false)?)
                .filter(|other| other.beats(&best))
                .unwrap_or(best);
        }
        let explained = |part: f64, whole: f64| {
            Some(1.0 - part / whole)
                .filter(|share| share.is_finite())
                .unwrap_or(1.0)
        };
        let in_units = |(hinges, coefficient): (&Vec<Hinge>, &f64)| {
            let scale: f64 = hinges
                .iter()
                .map(|hinge| design.scale[hinge.column])
                .product();
            let in_data = |hinge: &Hinge| Hinge {
                column: design.slots.column(hinge.column),
                ..*hinge
            };
            let unscaled = coefficient * scale / y.scale;
            if !unscaled.is_normal() && *coefficient != 0.0 {
                return Err(crate::overflow());
            }
            Ok(MarsTerm {
                coefficient: unscaled,
                hinges: hinges.iter().map(in_data).collect(),
            })
        };
        MarsModel::new(model::Parts {
            features: design.slots.width,
            intercept: y.shift + best.coefficients[0] / y.scale,
            terms: best
                .terms
                .iter()
                .zip(&best.coefficients)
                .skip(1)
                .map(in_units)
                .collect::<Result<_>>()?,
            r2: explained(best.mse, variance),
            gcv: y.unscale_squares(best.gcv),
            gcv_r2: explained(best.gcv, gcv(variance, 1)),
        })
    }
}

/// The result of a backward pass. The intercept comes first.
struct Pruned {
    terms: Vec<Vec<Hinge>>,
    coefficients: Vec<f64>,
    mse: f64,
    gcv: f64,
}

impl Pruned {
    fn beats(&self, other: &Self) -> bool {
        self.gcv < other.gcv * (1.0 - 1e-6)
    }

    fn new(all: &[Vec<Hinge>], mut subset: Subset, gcv: &dyn Fn(f64, usize) -> f64) -> Self {
        let current = |subset: &Subset| {
            let (terms, coefficients): (Vec<_>, _) = subset
                .coefficients()
                .map(|(term, c)| (all[term].clone(), c))
                .unzip();
            Self {
                mse: subset.rss(),
                gcv: gcv(subset.rss(), terms.len()),
                terms,
                coefficients,
            }
        };
        (0..all.len()).for_each(|term| subset.add(term));
        let mut best = current(&subset);
        while let Some((term, _)) = subset.costs().skip(1).min_by(|a, b| a.1.total_cmp(&b.1)) {
            subset.remove(term);
            if gcv(subset.rss(), subset.coefficients().len()) <= best.gcv {
                best = current(&subset);
            }
        }
        best
    }
}
