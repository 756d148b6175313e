//! The functions of the hidden units.

use serde::{Deserialize, Serialize};
use wideberth_vectors::simd::{Lanes, Simd, map_lanes};
use wideberth_vectors::{Float, exp::tanh, vectorized};

/// The function that a hidden unit applies to its weighted sum z.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activation {
    /// max(0, z).
    #[default]
    Relu,
    /// tanh z.
    Tanh,
    /// 1/(1 + exp(−z)).
    Logistic,
}

impl Activation {
    /// Replaces each sum by its unit's output.
    pub(crate) fn apply<T: Float>(self, values: &mut [T]) {
        match self {
            Self::Relu => vectorized!(_ => for value in values {
                *value = if *value < T::ZERO { T::ZERO } else { *value };
            }),
            Self::Tanh => vectorized!(simd => scaled_tanh(simd, values, 1.0, 0.0)),
            Self::Logistic => vectorized!(simd => scaled_tanh(simd, values, 0.5, 0.5)),
        }
    }

    /// Multiplies each of `deltas` by the derivative where its unit has that output.
    pub(crate) fn chain<T: Float>(self, outputs: &[T], deltas: &mut [T]) {
        let one = T::from(1_u8);
        match self {
            Self::Relu => chain(outputs, deltas, |output| {
                T::from(u8::from(output > T::ZERO))
            }),
            Self::Tanh => chain(outputs, deltas, |output| one - output * output),
            Self::Logistic => chain(outputs, deltas, |output| output * (one - output)),
        }
    }

    /// The bound on the first weights of a layer (Glorot and Bengio 2010), wider for the flat logistic.
    pub(crate) fn first_bound(self, inputs: usize, outputs: usize) -> f64 {
        let gain = if self == Self::Logistic { 2.0 } else { 1.0 };
        gain * (6.0 / (inputs + outputs) as f64).sqrt()
    }
}

/// z ← scale·tanh(scale·z) + shift.
#[inline(always)]
fn scaled_tanh<T: Float, S: Simd>(simd: S, values: &mut [T], scale: f64, shift: f64) {
    let [scale, shift] = [scale, shift].map(T::from_f64);
    map_lanes(
        simd,
        values,
        #[inline(always)]
        |sums: Lanes<T, S>| tanh::<T, S>(simd, sums * scale) * scale + shift,
    );
}

fn chain<T: Float>(outputs: &[T], deltas: &mut [T], derivative: impl Fn(T) -> T) {
    vectorized!(_ => for (delta, &output) in deltas.iter_mut().zip(outputs) {
        *delta *= derivative(output);
    });
}
