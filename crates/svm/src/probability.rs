//! Class probabilities from decision values.
//!
//! Each pair of classes gets a sigmoid (Platt 1999, fitted as in Lin, Lin and Weng 2007), and the
//! pairs' probabilities are coupled by the second method of Wu, Lin and Weng (2004).

use serde::{Deserialize, Serialize};
use wideberth_estimator::Error;

use crate::coefficients::pairs;

/// No pair is taken to be surer than this, which keeps the coupling well posed.
const LEAST_PROBABILITY: f64 = 1e-7;

/// P(later class | f) = 1 / (1 + exp(−(slope·f + intercept))).
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Platt {
    /// The factor of the decision value.
    pub slope: f64,
    /// The log-odds at a decision value of 0.
    pub intercept: f64,
}

fn logistic(z: f64) -> f64 {
    1.0 / (1.0 + (-z).exp())
}

impl Platt {
    /// Fits held-out `(decision value, is of the later class, weight)` triples by Newton's method.
    pub(crate) fn fit(samples: &[(f64, bool, f64)]) -> Self {
        let total = |class: bool| {
            samples
                .iter()
                .filter(|sample| sample.1 == class)
                .map(|sample| sample.2)
                .sum::<f64>()
        };
        let (earlier, later) = (total(false), total(true));
        // Targets short of 0 and 1 keep the slope finite where the classes are separable.
        let targets = [1.0 / (earlier + 2.0), (later + 1.0) / (later + 2.0)];
        let target = |class: bool| targets[usize::from(class)];
        let loss = |platt: Self| {
            let term = |z: f64, class| z.max(0.0) + (-z.abs()).exp().ln_1p() - target(class) * z;
            samples
                .iter()
                .map(|&(value, class, weight)| weight * term(platt.log_odds(value), class))
                .sum::<f64>()
        };
        // Centred values keep the two parameters apart.
        let mean = samples
            .iter()
            .map(|&(value, _, weight)| weight * value)
            .sum::<f64>()
            / (earlier + later);

        let prior = Self {
            slope: 0.0,
            intercept: ((later + 1.0) / (earlier + 1.0)).ln(),
        };
        let (mut platt, mut least_loss) = (prior, loss(prior));
        for _ in 0..100 {
            let [
                mut g_slope,
                mut g_level,
                mut h_slope,
                mut h_cross,
                mut h_level,
            ] = [0.0; 5];
            for &(value, class, weight) in samples {
                let (p, f) = (logistic(platt.log_odds(value)), value - mean);
                let (residual, curvature) = (weight * (p - target(class)), weight * p * (1.0 - p));
                (g_slope, g_level) = (g_slope + residual * f, g_level + residual);
                (h_slope, h_cross, h_level) = (
                    h_slope + curvature * f * f,
                    h_cross + curvature * f,
                    h_level + curvature,
                );
            }
            let determinant = h_slope * h_level - h_cross * h_cross;
            let d_slope = (h_cross * g_level - h_level * g_slope) / determinant;
            let d_level = (h_cross * g_slope - h_slope * g_level) / determinant;
            let decrease = -(g_slope * d_slope + g_level * d_level);
            let stepped = |halvings: i32| {
                let step = 0.5_f64.powi(halvings);
                let next = Self {
                    slope: platt.slope + step * d_slope,
                    intercept: platt.intercept + step * (d_level - d_slope * mean),
                };
                Some((next, loss(next)))
                    .filter(|&(_, loss)| loss < least_loss - 1e-4 * step * decrease)
            };
            match (decrease > 1e-12 * least_loss)
                .then(|| (0..30).find_map(stepped))
                .flatten()
            {
                Some(better) => (platt, least_loss) = better,
                None => break,
            }
        }
        // A falling curve is an artefact of tiny folds, and would invert every prediction.
        if platt.slope > 0.0 { platt } else { prior }
    }

    fn log_odds(self, value: f64) -> f64 {
        self.slope * value + self.intercept
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.slope.is_finite() && self.intercept.is_finite()
    }
}

/// The p that minimises Σᵢ<ⱼ (rⱼᵢpᵢ − rᵢⱼpⱼ)² = pᵀQp subject to Σp = 1, where rᵢⱼ = P(i | i or j).
pub(crate) fn couple(classes: usize, platt: &[Platt], values: &[f64]) -> Vec<f64> {
    let mut q = vec![0.0; classes * classes];
    for ((i, j), (platt, &value)) in pairs(classes).zip(platt.iter().zip(values)) {
        let r_ji =
            logistic(platt.log_odds(value)).clamp(LEAST_PROBABILITY, 1.0 - LEAST_PROBABILITY);
        let r_ij = 1.0 - r_ji;
        if classes == 2 {
            return vec![r_ij, r_ji];
        }
        q[i * classes + i] += r_ji * r_ji;
        q[j * classes + j] += r_ij * r_ij;
        (q[i * classes + j], q[j * classes + i]) = (-r_ij * r_ji, -r_ij * r_ji);
    }
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let mut p = vec![1.0 / classes as f64; classes];
    // At the optimum every entry of Qp equals pᵀQp. The paper's stopping rule is kept, so that a
    // model gives the same probabilities here as in LIBSVM.
    for _ in 0..classes.max(100) {
        let mut qp: Vec<_> = q.chunks_exact(classes).map(|row| dot(row, &p)).collect();
        if qp
            .iter()
            .all(|entry| (entry - dot(&p, &qp)).abs() < 0.005 / classes as f64)
        {
            break;
        }
        for (t, row) in q.chunks_exact(classes).enumerate() {
            let step = (dot(&p, &qp) - qp[t]) / row[t];
            p[t] += step;
            p.iter_mut().for_each(|p| *p /= 1.0 + step);
            qp.iter_mut()
                .zip(row)
                .for_each(|(entry, q)| *entry = (*entry + step * q) / (1.0 + step));
        }
    }
    p
}

/// The error of a model that is asked for probabilities that it lacks.
pub(crate) fn missing() -> Error {
    Error::Data("the model has no probabilities; train it with probabilities switched on".into())
}
