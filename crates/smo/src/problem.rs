//! What goes into the solver and what comes out.

use serde::{Deserialize, Serialize};
use wideberth_estimator::{Error, FitReport, Result, parameter};

/// The programme, apart from its matrix. Each vector has one entry for each variable.
#[derive(Debug, Clone, PartialEq)]
pub struct Problem {
    /// The linear term p.
    pub linear: Vec<f64>,
    /// The signs y, each 1 or −1.
    pub signs: Vec<f64>,
    /// The upper bounds C.
    pub upper: Vec<f64>,
    /// A start within the bounds, which also fixes yᵀα.
    pub start: Vec<f64>,
    /// Whether Σα keeps its starting value too, as in the ν problems.
    pub fixed_sum: bool,
}

impl Problem {
    pub(crate) fn validate(&self, variables: usize) -> Result<()> {
        let parts = [
            (&self.linear, "linear terms"),
            (&self.signs, "signs"),
            (&self.upper, "upper bounds"),
            (&self.start, "starting values"),
        ];
        for (values, what) in parts {
            Error::check_length(variables, values.len(), what)?;
        }
        if variables == 0 {
            return Err(Error::NoRows);
        }
        Error::check_finite(&self.linear, "linear term")?;
        Error::check_finite(&self.upper, "upper bound")?;
        for (row, ((sign, upper), start)) in self
            .signs
            .iter()
            .zip(&self.upper)
            .zip(&self.start)
            .enumerate()
        {
            if sign.abs() != 1.0 {
                return Err(Error::Data(format!(
                    "row {row}: the sign {sign} is neither 1 nor -1"
                )));
            }
            if !(0.0..=*upper).contains(start) {
                return Err(Error::Data(format!(
                    "row {row}: the start {start} is not between 0 and the upper bound {upper}"
                )));
            }
        }
        Ok(())
    }
}

/// How the two variables of a step are chosen.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Selection {
    /// The worst violator and the partner that lowers the objective most (Fan, Chen and Lin 2005).
    #[default]
    SecondOrder,
    /// The two variables whose scores differ most.
    MaximalViolatingPair,
}

/// How the programme is solved.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// The gap at which to stop. Default: 0.001.
    pub tolerance: f64,
    /// The most two-variable steps. Default: 1,000 for each variable, and at least 50 million.
    pub max_iterations: Option<u64>,
    /// The rule that chooses each pair. Default: second order.
    pub selection: Selection,
    /// Whether variables that seem settled are set aside until the final check. Default: true.
    pub shrinking: bool,
    /// The memory for rows of a matrix that is slow to compute, in MiB. Default: 200.
    pub cache_size: f64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            tolerance: 1e-3,
            max_iterations: None,
            selection: Selection::default(),
            shrinking: true,
            cache_size: 200.0,
        }
    }
}

impl Options {
    /// Fails if an option is out of range.
    pub fn validate(&self) -> Result<()> {
        parameter::non_negative("tol", self.tolerance)?;
        parameter::non_negative("cache_size", self.cache_size)
    }

    /// The most steps for a programme with this many variables.
    pub fn iteration_limit(&self, variables: usize) -> u64 {
        self.max_iterations
            .unwrap_or((1000 * variables as u64).max(50_000_000))
    }

    /// The cache size in bytes.
    pub fn cache_bytes(&self) -> usize {
        (self.cache_size * f64::from(1 << 20)) as usize
    }
}

/// The optimum. For every variable strictly between its bounds,
/// `gradient[i] + bias·yᵢ − margin` is 0, to within the tolerance.
#[derive(Debug, Clone, PartialEq)]
pub struct Solution {
    /// The variables α.
    pub alpha: Vec<f64>,
    /// Qα + p.
    pub gradient: Vec<f64>,
    /// How far rounding may have moved an entry of the gradient.
    pub gradient_error: f64,
    /// The multiplier of the constraint on yᵀα. Where a range is optimal, its midpoint.
    pub bias: f64,
    /// The multiplier of the constraint on Σα; 0 without that constraint.
    pub margin: f64,
    /// How the solver fared.
    pub report: FitReport,
}
