//! A head start for a tall fit with an L2 penalty: the fit of a sample of the rows.
//!
//! Newton's method spends most of its steps on getting near, which a sample does as well.

use rand::RngExt;
use wideberth_estimator::generator;

use super::{newton, problem::Problem};
use crate::design::Passes;
use crate::{Context, Result};

/// The sample has one row out of each run of this many.
const THINNING: usize = 8;
const LEAST_ROWS: usize = 1000;
/// The fewest rows that the sample must have for each coefficient, and of each class.
const LEAST_EACH: usize = 20;

/// Coefficients near the best, if the method suits.
pub(super) fn head_start(problem: &Problem<'_>, context: &Context) -> Result<Option<Vec<f64>>> {
    let (design, outputs) = (problem.passes.design, problem.outputs);
    let size = design.rows() / THINNING;
    if !problem.is_penalized || size < LEAST_ROWS.max(LEAST_EACH * outputs * design.width()) {
        return Ok(None);
    }
    let mut random = generator(0);
    let rows =
        Vec::from_iter((0..size).map(|run| run * THINNING + random.random_range(0..THINNING)));
    let codes = Vec::from_iter(rows.iter().map(|&row| problem.codes[row]));
    let mut counts = vec![0; outputs.max(2)];
    codes.iter().for_each(|&code| counts[code as usize] += 1);
    if counts.iter().any(|&count| count < LEAST_EACH) {
        return Ok(None);
    }
    let design = design.select(&rows);
    let sample = Problem {
        passes: &Passes::new(&design, false)?,
        codes: &codes,
        ..*problem
    };
    let minimum = newton::minimize(
        &sample,
        None,
        sample.start(),
        1e-2,
        30,
        &context.for_parts(1),
    )?;
    Ok(Some(minimum.x))
}
