//! Two ways to tell where coordinate descent is heading. In neither does a value cross 0.

use wideberth_linalg::Cholesky;
use wideberth_vectors::products::{add_scaled, rescale};
use wideberth_vectors::slices::dot;

use super::{Coordinate, MEMORY, Quadratic};

fn damped_factor(size: usize, matrix: &[f64]) -> Option<Cholesky> {
    let rounding = size as f64 * f64::EPSILON;
    Cholesky::damped(size, matrix, [1e1, 1e4, 1e7].map(|times| times * rounding))
}

/// The minimum over the coordinates that are not 0, if finding it is worth `sweeps` sweeps.
///
/// While no sign changes the objective is quadratic, and Newton's step is Tᵀu with TᵀT = H⁻¹ and
/// u = T·pulls. A coordinate that reaches 0 on the way stays there, which takes its column of T out
/// of u. If columns are dependent, the damped step is long, and so ends where one of them reaches 0.
pub(super) fn solve(
    quadratic: &mut impl Quadratic,
    set: &[Coordinate],
    sweeps: usize,
) -> Option<Vec<f64>> {
    let is_free = |coordinate: &Coordinate| coordinate.value != 0.0;
    let free = Vec::from_iter(set.iter().copied().filter(is_free));
    let (size, indices) = (free.len(), Vec::from_iter(free.iter().map(|c| c.index)));
    let mut hessian = quadratic.hessian(&indices, sweeps).filter(|_| size > 0)?;
    hessian
        .iter_mut()
        .step_by(size + 1)
        .zip(&free)
        .for_each(|(entry, c)| *entry += c.l2);
    let factor = damped_factor(size, &hessian)?;
    let root = factor.inverse_factor();
    let pull = |c: &Coordinate| quadratic.pull(c.index) - c.l2 * c.value - c.l1.copysign(c.value);
    let pulls = Vec::from_iter(free.iter().map(pull));
    let mut u = Vec::from_iter(root.chunks(size).map(|row| dot(row, &pulls)));

    let mut values = Vec::from_iter(free.iter().map(|c| c.value));
    let mut held: Vec<(usize, Vec<f64>)> = Vec::new();
    loop {
        let mut step = vec![0.0; size];
        for (j, (row, &share)) in root.chunks(size).zip(&u).enumerate() {
            add_scaled(&mut step[..=j], share, &row[..=j]);
        }
        held.iter().for_each(|&(j, _)| step[j] = 0.0);
        let crossing =
            (0..size).filter(|&j| free[j].l1 > 0.0 && step[j] * free[j].value.signum() < 0.0);
        let lengths = crossing.map(|j| (j, -values[j] / step[j]));
        let first = lengths
            .filter(|&(_, length)| length < 1.0)
            .min_by(|a, b| a.1.total_cmp(&b.1));
        let Some((j, length)) = first else {
            add_scaled(&mut values, 1.0, &step);
            break;
        };
        add_scaled(&mut values, length, &step);
        values[j] = 0.0;
        let mut column = Vec::from_iter(root[j..].iter().step_by(size).copied());
        // The second round removes what rounding left of the first.
        for (_, earlier) in held.iter().chain(&held) {
            remove_along(&mut column, earlier);
        }
        let norm = dot(&column, &column).sqrt();
        rescale(&mut column, norm.recip());
        rescale(&mut u, 1.0 - length);
        remove_along(&mut u, &column);
        held.push((j, column));
    }
    let mut values = crate::all_finite(&values).then_some(values)?.into_iter();
    set.iter()
        .map(|c| if is_free(c) { values.next() } else { Some(0.0) })
        .collect()
}

fn remove_along(vector: &mut [f64], unit: &[f64]) {
    add_scaled(vector, -dot(vector, unit), unit);
}

/// Anderson extrapolation (Bertrand and Massias 2021): the affine combination of the iterates whose
/// combined step is shortest.
pub(super) fn extrapolate(iterates: &[Vec<f64>], set: &[Coordinate]) -> Option<Vec<f64>> {
    let step = |pair: &[Vec<f64>]| -> Vec<f64> {
        let changes = pair[1].iter().zip(&pair[0]).zip(set);
        changes
            .map(|((to, from), coordinate)| (to - from) * coordinate.curvature.sqrt())
            .collect()
    };
    let steps: Vec<_> = iterates.windows(2).map(step).collect();
    let gram: Vec<f64> = steps
        .iter()
        .flat_map(|a| steps.iter().map(|b| dot(a, b)))
        .collect();
    let mut shares = [1.0; MEMORY];
    damped_factor(MEMORY, &gram)?.solve(&mut shares);
    let (total, last) = (shares.iter().sum::<f64>(), &iterates[MEMORY]);
    let mut target = last.clone();
    for (iterate, share) in iterates[1..].iter().zip(shares) {
        let difference: Vec<f64> = iterate.iter().zip(last).map(|(a, b)| a - b).collect();
        add_scaled(&mut target, share / total, &difference);
    }
    for (value, coordinate) in target.iter_mut().zip(set) {
        if coordinate.l1 > 0.0 && *value * coordinate.value <= 0.0 {
            *value = 0.0;
        }
    }
    crate::all_finite(&target).then_some(target)
}
