//! What the outputs of a network are compared with.

use wideberth_estimator::scores::softmax_rows;
use wideberth_vectors::Float;

/// Keeps the loss finite where a probability has rounded to 0.
const LEAST_PROBABILITY: f64 = 1e-30;

/// The target of each row.
pub(crate) enum Targets<'a> {
    /// Classes, under the cross-entropy of the outputs' softmax.
    Classes(&'a [u32]),
    /// Numbers, under half the squared error.
    Numbers(Vec<f64>),
}

impl Targets<'_> {
    /// Σ weight(row)·loss over `rows`. Their `outputs` are replaced by its gradient.
    pub fn differentiate<T: Float>(
        &self,
        rows: &[usize],
        weight: impl Fn(usize) -> f64,
        outputs: &mut [T],
    ) -> f64 {
        let (width, mut sum) = (outputs.len() / rows.len(), 0.0);
        match self {
            Self::Numbers(y) => {
                for (&row, output) in rows.iter().zip(outputs) {
                    let error = output.to_f64() - y[row];
                    *output = T::from_f64(weight(row) * error);
                    sum += 0.5 * weight(row) * error * error;
                }
            }
            Self::Classes(classes) => {
                softmax_rows(outputs, width);
                for (&row, outputs) in rows.iter().zip(outputs.chunks_exact_mut(width)) {
                    let (own, factor) = (
                        &mut outputs[classes[row] as usize],
                        T::from_f64(weight(row)),
                    );
                    sum -= weight(row) * (own.to_f64() + LEAST_PROBABILITY).ln();
                    *own -= T::from(1_u8);
                    outputs.iter_mut().for_each(|output| *output *= factor);
                }
            }
        }
        sum
    }
}
