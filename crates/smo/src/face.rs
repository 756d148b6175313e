//! Steps along conjugate directions among the free variables.
//!
//! Where K is nearly singular and C is large, as under a linear kernel on unscaled columns, the
//! objective is a long, narrow valley. Pairs zigzag across it, in a number of steps that grows with
//! C·K. A direction that is conjugate to the earlier ones runs along it.

use wideberth_vectors::{Float, products::add_scaled, slices::dot};

use crate::variables::Variable;

/// Lowers the objective over the free `variables`, given the square block of K of all of them, and
/// keeps every score current. It takes up to free³ multiplications, and ends early once its
/// rounding errors in the scores are as large as `gap`.
pub(crate) fn descend<T: Float>(variables: &mut [Variable], kernel: &[T], gap: f64) {
    let len = variables.len();
    let free = Vec::from_iter((0..len).filter(|&i| variables[i].is_free()));
    let mut directions = Vec::new();
    for k in (1..free.len()).filter(|&k| variables[free[k - 1]].group == variables[free[k]].group) {
        let mut pair = vec![0.0; free.len()];
        (pair[k - 1], pair[k]) = (1.0, -1.0);
        directions.push(pair);
    }
    let mut error = 0.0;
    while error < gap
        && let Some(mut direction) = directions.pop()
    {
        balance(&mut direction, |k| variables[free[k]].group);
        let moves = || (free.iter().zip(&direction)).filter(|&(_, &rate)| rate != 0.0);
        // The rounding errors of the product, and of the curvature.
        let (mut blur, mut noise) = (0.0_f64, 0.0);
        let (mut product, mut slope) = (vec![0.0; len], 0.0);
        for (&i, &rate) in moves() {
            let row = &kernel[i * len..][..len];
            (product.iter_mut().zip(row)).for_each(|(sum, entry)| *sum += rate * entry.to_f64());
            slope += rate * variables[i].score;
            let rounding = T::EPSILON * (rate * row[i].to_f64()).abs();
            (blur, noise) = (blur.max(rounding), noise + 4.0 * rate.abs() * rounding);
        }
        let bend = Vec::from_iter(free.iter().map(|&i| product[i]));
        let curvature = dot(&direction, &bend);

        let (mut step, mut blocked) = (slope / curvature.max(noise), None);
        for (k, (&i, &rate)) in free.iter().zip(&direction).enumerate() {
            let room = (variables[i].bound_towards(rate * slope) - variables[i].value) / rate;
            if rate != 0.0 && room.abs() < step.abs() {
                (step, blocked) = (room, Some(k));
            }
        }
        if !step.is_finite() {
            continue;
        }
        error += step.abs() * blur;
        moves().for_each(|(&i, &rate)| variables[i].shift(step * rate));
        for (variable, product) in variables.iter_mut().zip(product) {
            variable.score -= step * product;
        }

        // Later steps must leave a variable on the bound that it met, or else not undo this one.
        for later in &mut directions {
            if let Some(k) = blocked {
                let share = later[k] / direction[k];
                add_scaled(later, -share, &direction);
                later[k] = 0.0;
            } else if curvature > noise {
                let share = dot(later, &bend) / curvature;
                add_scaled(later, -share, &direction);
            }
        }
    }
}

/// Clears the rounding errors from each group's sum of `rates`, which the constraints hold at 0.
fn balance(rates: &mut [f64], group_of: impl Fn(usize) -> u8) {
    for group in [0, 1] {
        let members = (0..rates.len()).filter(|&k| group_of(k) == group);
        let excess: f64 = members.clone().map(|k| rates[k]).sum();
        if let Some(k) = members.max_by(|&a, &b| rates[a].abs().total_cmp(&rates[b].abs())) {
            rates[k] -= excess;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_of_two_groups_keeps_its_sum_and_its_bounds() {
        const LEN: usize = 12;
        // A linear kernel of rank 2 leaves flat directions, which end on a bound.
        let points = Vec::from_iter((0..LEN).map(|i| [(i as f64).sin(), (i * i % 7) as f64]));
        let kernel =
            Vec::from_iter((0..LEN * LEN).map(|k| dot(&points[k / LEN], &points[k % LEN])));
        let values = |variables: &[Variable]| Vec::from_iter(variables.iter().map(|v| v.value));
        let scores =
            |values: &[f64]| Vec::from_iter(kernel.chunks(LEN).map(|row| -dot(row, values)));
        let start: [f64; LEN] = std::array::from_fn(|i| if i < 7 { 0.5 } else { -0.7 });
        let mut variables = Vec::from_iter((0..LEN).map(|i| Variable {
            id: i as u32,
            point: i as u32,
            group: u8::from(start[i] < 0.0),
            value: start[i],
            lower: start[i].floor(),
            upper: start[i].ceil(),
            score: scores(&start)[i],
        }));

        descend(&mut variables, &kernel, 1e-6);

        let end = values(&variables);
        for group in [0..7, 7..LEN] {
            let change: f64 = group.map(|i| end[i] - start[i]).sum();
            assert!(change.abs() < 1e-12, "{change}");
        }
        for (variable, score) in variables.iter().zip(scores(&end)) {
            assert!((variable.lower..=variable.upper).contains(&variable.value));
            assert!((variable.score - score).abs() < 1e-9);
        }
        assert!(variables.iter().any(|variable| !variable.is_free()));
        let objective = |values: &[f64]| -0.5 * dot(values, &scores(values));
        assert!(objective(&end) < 0.5 * objective(&start));
    }
}
