//! When to stop a method whose loss does not fall steadily.

use wideberth_estimator::{FitReport, Result, Stop, parameter};

/// The limits of a run.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Limits {
    pub max_iter: usize,
    pub tol: f64,
    pub n_iter_no_change: usize,
}

impl Limits {
    pub fn validate(&self) -> Result<()> {
        parameter::count("max_iter", self.max_iter)?;
        parameter::non_negative("tol", self.tol)?;
        parameter::count("n_iter_no_change", self.n_iter_no_change)
    }
}

/// Declares the setters of a `limits` field, given their defaults.
macro_rules! limit_setters {
    ($max_iter:literal, $tol:literal, $n_iter_no_change:literal) => {
        const LIMITS: Limits = Limits { max_iter: $max_iter, tol: $tol, n_iter_no_change: $n_iter_no_change };

        #[doc = concat!("Sets the most passes over the rows. Default: ", $max_iter, ".")]
        pub fn max_iter(mut self, max_iter: usize) -> Self {
            self.limits.max_iter = max_iter;
            self
        }

        /// Sets by how much the loss must beat its lowest value to count as progress. At 0 the fit
        #[doc = concat!("runs to `max_iter`. Default: ", $tol, ".")]
        pub fn tol(mut self, tol: f64) -> Self {
            self.limits.tol = tol;
            self
        }

        #[doc = concat!("Sets the number of passes without progress that end the fit. Default: ", $n_iter_no_change, ".")]
        pub fn n_iter_no_change(mut self, passes: usize) -> Self {
            self.limits.n_iter_no_change = passes;
            self
        }
    };
}

pub(crate) use limit_setters;

/// The losses of a run so far.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Patience {
    limits: Limits,
    pub lowest: f64,
    passes: usize,
    stalled: usize,
}

impl Patience {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            lowest: f64::MAX,
            passes: 0,
            stalled: 0,
        }
    }

    /// Takes the loss of one more pass, and returns the report if that ends the run.
    pub fn observe(&mut self, loss: f64) -> Option<FitReport> {
        let Limits {
            max_iter,
            tol,
            n_iter_no_change,
        } = self.limits;
        let gain = if self.passes == 0 {
            loss.max(tol)
        } else {
            (self.lowest - loss).max(0.0)
        };
        self.stalled = if gain < tol { self.stalled + 1 } else { 0 };
        (self.lowest, self.passes) = (self.lowest.min(loss), self.passes + 1);
        let stop = match () {
            () if self.stalled >= n_iter_no_change => Stop::Converged,
            () if self.passes >= max_iter => Stop::IterationLimit,
            () => return None,
        };
        Some(FitReport {
            stop,
            iterations: self.passes as u64,
            objective: loss,
            gap: gain,
        })
    }
}
