//! Standard errors from the inverse of the observed information.

use wideberth_linalg::Cholesky;
use wideberth_vectors::products::add_scaled;
use wideberth_vectors::slices::dot;

use super::{newton::ALIASED, problem::Problem};
use crate::design::Plane;

/// The most free coefficients whose information matrix is formed.
const MAX_COEFFICIENTS: usize = 4096;

/// The standard errors of each output's coefficients, unless there are too many.
///
/// Of several outputs, the last is held at 0 to make the information invertible, and the result is
/// carried over to coefficients that sum to 0.
pub(super) fn standard_errors(problem: &Problem<'_>, c: &[f64]) -> Option<Vec<Plane>> {
    let (design, outputs) = (problem.passes.design, problem.outputs);
    let (width, free) = (design.width(), (outputs - 1).max(1));
    let size = free * width;
    if size > MAX_COEFFICIENTS {
        return None;
    }
    let information = problem.hessian(&problem.state(c.to_vec()).probabilities, free);
    let factor = Cholesky::semidefinite(size, information, ALIASED);

    let offsets: Vec<f64> = design
        .shift
        .iter()
        .zip(&design.scale)
        .map(|(shift, scale)| shift * scale)
        .collect();
    let mut variances = vec![0.0; outputs * width];
    let roots = factor.inverse_factor().chunks(size).enumerate();
    for (_, root) in roots.filter(|(j, _)| factor.skipped().binary_search(j).is_err()) {
        let mut mean = vec![0.0; width];
        if outputs > 1 {
            root.chunks(width)
                .for_each(|block| add_scaled(&mut mean, -1.0 / outputs as f64, block));
        }
        for (k, variances) in variances.chunks_mut(width).enumerate() {
            let mut part = mean.clone();
            if k < free {
                add_scaled(&mut part, 1.0, &root[k * width..][..width]);
            }
            part[0] -= dot(&part[1..], &offsets);
            variances
                .iter_mut()
                .zip(part)
                .for_each(|(variance, part)| *variance += part * part);
        }
    }
    let error = |variance: f64| (variance / design.total_weight).sqrt();
    let errors = variances.chunks(width).map(|variances| {
        let slopes = variances[1..]
            .iter()
            .zip(&design.scale)
            .map(|(&variance, scale)| error(variance) * scale);
        (slopes.collect(), error(variances[0]))
    });
    Some(errors.collect())
}
