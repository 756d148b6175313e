//! Checking a gradient against differences of the value.

use wideberth_estimator::{Error, Result};

use crate::Objective;
use crate::objective::Run;

/// The relative difference up to which a derivative is right.
const TOLERANCE: f64 = 1e-5;

/// Fails at the first entry of the gradient at `x` that central differences contradict.
///
/// No one step suits every function, so a range of them is tried, and the estimate that agrees best
/// with the one from the step before counts.
pub fn check_gradient(objective: &impl Objective, x: &[f64]) -> Result<()> {
    let point = Run::start(objective, x, 0.0, 1)?.point;
    let (mut moved, mut unused) = (x.to_vec(), vec![0.0; x.len()]);
    for (j, &claimed) in point.gradient.iter().enumerate() {
        let (mut estimate, mut doubt, mut previous) = (f64::NAN, f64::INFINITY, f64::NAN);
        for power in 2..16 {
            let step = x[j].abs().max(1.0) * 0.1_f64.powi(power);
            let ends = [x[j] + step, x[j] - step];
            let [above, below] = ends.map(|end| {
                moved[j] = end;
                objective.evaluate(&moved, &mut unused)
            });
            let slope = (above - below) / (ends[0] - ends[1]);
            let rounding = f64::EPSILON * (above.abs() + below.abs()) / step;
            let error = (slope - previous).abs() + rounding;
            if error < doubt {
                (estimate, doubt) = (slope, error);
            }
            previous = slope;
        }
        moved[j] = x[j];
        let agrees = (claimed - estimate).abs() <= TOLERANCE * estimate.abs() + 4.0 * doubt;
        if !agrees {
            return Err(Error::Data(format!(
                "entry {j} of the gradient is {claimed:e}, but differences give {estimate:.6e}"
            )));
        }
    }
    Ok(())
}
