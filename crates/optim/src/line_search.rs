//! Descent along given directions, with steps that meet the strong Wolfe conditions.

use wideberth_estimator::{Context, Error, Result, Stop};
use wideberth_vectors::{products::add_scaled, slices::dot};

use crate::objective::{Point, Run};
use crate::{Minimum, Objective};

/// The share of the decrease that the first slope promises which a step must deliver.
const SUFFICIENT_DECREASE: f64 = 1e-4;
/// The share of the first slope that may remain.
const CURVATURE: f64 = 0.9;
/// Values that differ by this share may differ only by rounding, so their slopes decide.
const ROUNDING: f64 = 16.0 * f64::EPSILON;
const MAX_TRIALS: usize = 100;

/// Gives the direction from a point, knowing the point before it.
pub(crate) type Direction<'a> = dyn FnMut(&Point, Option<&Point>) -> Result<Vec<f64>> + 'a;

pub(crate) fn descend(
    objective: &dyn Objective,
    mut run: Run,
    context: &Context,
    direction: &mut Direction<'_>,
) -> Result<Minimum> {
    let mut previous = None;
    loop {
        context.check()?;
        if let Some(stop) = run.stop() {
            return Ok(run.finish(stop));
        }
        let direction = direction(&run.point, previous.as_ref())?;
        match search(objective, &run.point, &direction)? {
            Some(point) => previous = Some(run.move_to(point)),
            None => return Ok(run.finish(Stop::Precision)),
        }
    }
}

/// A step along the line, with the value and the slope there.
#[derive(Clone, Copy)]
struct Trial {
    step: f64,
    value: f64,
    slope: f64,
}

/// The next point, or `None` if no step is an improvement.
fn search(objective: &dyn Objective, from: &Point, direction: &[f64]) -> Result<Option<Point>> {
    let first_slope = dot(&from.gradient, direction);
    if first_slope >= 0.0 {
        return Ok(None);
    }
    // A minimum lies between `low`, which slopes down, and `high`.
    let mut low = Trial {
        step: 0.0,
        value: from.value,
        slope: first_slope,
    };
    let (mut high, mut best, mut step) = (None, None, 1.0);
    for _ in 0..MAX_TRIALS {
        let mut x = from.x.clone();
        add_scaled(&mut x, step, direction);
        let point = Point::new(objective, x);
        let trial = Trial {
            step,
            value: point.value,
            slope: dot(&point.gradient, direction),
        };
        let allowed = SUFFICIENT_DECREASE * step * first_slope + ROUNDING * from.value.abs();
        let decreases = point.is_finite() && trial.value - from.value <= allowed;
        if decreases && trial.slope.abs() <= -CURVATURE * first_slope {
            return Ok(Some(point));
        }
        if decreases && trial.slope < 0.0 {
            (low, best) = (trial, Some(point));
        } else {
            high = Some(trial);
        }
        step = high.map_or(4.0 * step, |high| interpolate(low, high));
        if step == low.step {
            break;
        }
    }
    if high.is_none() && low.value < from.value {
        return Err(Error::Data("the objective falls without bound".into()));
    }
    Ok(best.filter(|point| point.value < from.value))
}

/// The minimum of the cubic through both ends, kept away from them.
fn interpolate(low: Trial, high: Trial) -> f64 {
    let width = high.step - low.step;
    let a = low.slope + high.slope - 3.0 * (high.value - low.value) / width;
    let b = (a * a - low.slope * high.slope).sqrt();
    let share = 1.0 - (high.slope + b - a) / (high.slope - low.slope + 2.0 * b);
    low.step
        + width
            * if share.is_nan() {
                0.1
            } else {
                share.clamp(0.1, 0.9)
            }
}
