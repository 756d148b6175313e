//! What the outputs of a network are compared with.

use wideberth_estimator::scores::first_maximum;
use wideberth_vectors::Float;

/// The target of each row.
pub(crate) enum Targets<'a> {
    /// Classes, under the cross-entropy of the outputs' softmax.
    Classes(&'a [u32]),
    /// Numbers, under half the squared error.
    Numbers(Vec<f64>),
}

impl Targets<'_> {
    /// The loss of `outputs` at `row`, times `weight`. They are replaced by its gradient.
    pub fn differentiate<T: Float>(&self, row: usize, weight: f64, outputs: &mut [T]) -> f64 {
        match self {
            Self::Numbers(y) => {
                let error = outputs[0].to_f64() - y[row];
                outputs[0] = T::from_f64(weight * error);
                0.5 * weight * error * error
            }
            Self::Classes(classes) => {
                // Smaller probabilities would become subnormal, which is very slow.
                const LEAST_LOG: f64 = -40.0;
                let (class, top) = (classes[row] as usize, outputs[first_maximum(outputs)]);
                let (own, mut sum) = ((outputs[class] - top).to_f64(), 0.0);
                for output in outputs.iter_mut() {
                    *output = T::from_f64((*output - top).to_f64().max(LEAST_LOG).exp());
                    sum += output.to_f64();
                }
                let factor = T::from_f64(weight / sum);
                outputs.iter_mut().for_each(|output| *output *= factor);
                outputs[class] -= T::from_f64(weight);
                weight * (sum.ln() - own)
            }
        }
    }
}
