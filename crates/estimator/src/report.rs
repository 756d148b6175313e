use std::fmt;

use serde::{Deserialize, Serialize};

/// Why an iterative fit ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stop {
    /// The gap fell below the tolerance.
    Converged,
    /// Rounding errors are larger than the tolerance, so more iterations cannot help.
    Precision,
    /// The iteration limit was reached.
    IterationLimit,
    /// Some classes are separable, so the likelihood has no maximum.
    Separation,
}

impl fmt::Display for Stop {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Converged => "converged",
            Self::Precision => "stopped at the limit of floating-point precision",
            Self::IterationLimit => "stopped at the iteration limit",
            Self::Separation => {
                "stopped at separation: no finite coefficients are best; add a penalty"
            }
        })
    }
}

/// How an iterative fit went.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct FitReport {
    /// Why it ended.
    pub stop: Stop,
    /// The number of iterations.
    pub iterations: u64,
    /// The final value of the objective.
    pub objective: f64,
    /// The final value of the quantity that is compared with the tolerance.
    pub gap: f64,
}

impl FitReport {
    /// Whether the gap fell below the tolerance.
    pub fn converged(&self) -> bool {
        self.stop == Stop::Converged
    }

    /// The report of two independent problems: the sums of their iterations and objectives, and
    /// the worse of their stops and gaps.
    pub fn merge(self, other: Self) -> Self {
        Self {
            stop: self.stop.max(other.stop),
            iterations: self.iterations.saturating_add(other.iterations),
            objective: self.objective + other.objective,
            gap: self.gap.max(other.gap),
        }
    }
}
