//! Preconditioned conjugate gradients (Hestenes and Stiefel 1952).

use wideberth_estimator::{FitReport, Result, Stop};
use wideberth_vectors::{products::add_scaled, slices::dot, vectorized};

/// Writes a matrix times its first argument into its second.
type Operator<'a> = dyn FnMut(&[f64], &mut [f64]) -> Result<()> + 'a;

/// Solves Ax = b for a positive semidefinite A that is known only by `multiply`. `precondition`
/// multiplies by an approximate inverse M.
///
/// The report's gap is √(rᵀMr / bᵀMb) for the residual r, and its objective is ½xᵀAx − bᵀx.
pub fn conjugate_gradients(
    multiply: &mut Operator<'_>,
    precondition: &dyn Fn(&[f64], &mut [f64]),
    b: Vec<f64>,
    tolerance: f64,
    max_iter: usize,
) -> Result<(Vec<f64>, FitReport)> {
    let [mut x, mut direction, mut image] = [(); 3].map(|()| vec![0.0; b.len()]);
    let mut residual = b;
    precondition(&residual, &mut direction);
    let first = dot(&residual, &direction);
    let (mut squares, mut objective, mut iterations) = (first, 0.0, 0);
    let stop = loop {
        if squares <= tolerance * tolerance * first {
            break Stop::Converged;
        }
        if iterations >= max_iter as u64 {
            break Stop::IterationLimit;
        }
        multiply(&direction, &mut image)?;
        let step = squares / dot(&direction, &image);
        if !(step > 0.0 && step.is_finite()) {
            break Stop::Precision;
        }
        add_scaled(&mut x, step, &direction);
        add_scaled(&mut residual, -step, &image);
        (objective, iterations) = (objective - 0.5 * step * squares, iterations + 1);

        precondition(&residual, &mut image);
        let before = std::mem::replace(&mut squares, dot(&residual, &image));
        let kept = squares / before;
        vectorized!(_ => for (direction, new) in direction.iter_mut().zip(&image) {
            *direction = new + kept * *direction;
        });
    };
    let gap = (squares / first).max(0.0).sqrt();
    Ok((
        x,
        FitReport {
            stop,
            iterations,
            objective,
            gap,
        },
    ))
}
