//! Sequential minimal optimisation for the quadratic programme
//!
//! ```text
//! minimise    ½ αᵀQα + pᵀα
//! subject to  yᵀα = yᵀα₀,  0 ≤ αᵢ ≤ Cᵢ,  and optionally Σαᵢ = Σα₀ᵢ,
//! ```
//!
//! where every yᵢ is ±1 and α₀ is a feasible start.
//!
//! The solver works with βᵢ = yᵢαᵢ and Kᵢⱼ = yᵢyⱼQᵢⱼ. The *score* of a variable is the negative
//! gradient −(Kβ)ᵢ − yᵢpᵢ. Moving an amount from βⱼ to βᵢ keeps the constraints, and lowers the
//! objective if i scores higher than j. The *gap* is the largest such difference among variables
//! that have room to move; at the optimum it is 0 or less.
//!
//! Each round takes a working set of the worst violators, improves it with two-variable steps on
//! its dense block of K, and then updates the other scores in one pass. Where such steps stop
//! making headway, the free variables move together along conjugate directions.
//!
//! ```
//! use wideberth_smo::{Context, FnGram, Options, Problem, solve};
//!
//! // Minimise ½(α₀² + 3α₁²) subject to α₀ + α₁ = 1.
//! let q = FnGram::new(2, |i, j| [[1.0, 0.0], [0.0, 3.0]][i][j]);
//! let problem = Problem {
//!     linear: vec![0.0, 0.0],
//!     signs: vec![1.0, 1.0],
//!     upper: vec![1.0, 1.0],
//!     start: vec![0.0, 1.0],
//!     fixed_sum: false,
//! };
//! let solution = solve(&q, &problem, &Options::default(), &Context::new())?;
//! assert_eq!(solution.alpha, [0.75, 0.25]);
//! # Ok::<(), wideberth_smo::Error>(())
//! ```

mod active;
mod block;
mod cache;
mod face;
mod function;
mod gram;
mod problem;
mod rows;
mod scan;
mod signed;
mod solver;
mod source;
mod store;
mod variables;
mod working_set;

pub use function::FnGram;
pub use gram::{Columns, Gram, Rounding};
pub use problem::{Options, Problem, Selection, Solution};
pub use signed::solve;
pub use solver::Solver;
pub use wideberth_estimator::{Context, Error, FitReport, Result, Stop};
