//! The functions of the hidden units.

use serde::{Deserialize, Serialize};
use wideberth_vectors::simd::{Lanes, Simd, load, prelude::*, store};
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
        let (pairs, one) = (deltas.iter_mut().zip(outputs), T::from(1_u8));
        vectorized!(_ => for (delta, &output) in pairs {
            *delta *= match self {
                Self::Relu => if output > T::ZERO { one } else { T::ZERO },
                Self::Tanh => one - output * output,
                Self::Logistic => output * (one - output),
            };
        });
    }

    /// The bound on the first weights of a layer (Glorot and Bengio 2010).
    pub(crate) fn first_bound(self, inputs: usize, outputs: usize) -> f64 {
        let gain = if self == Self::Logistic { 2.0 } else { 1.0 };
        gain * (6.0 / (inputs + outputs) as f64).sqrt()
    }
}

/// z ← scale·tanh(scale·z) + shift.
#[inline(always)]
fn scaled_tanh<T: Float, S: Simd>(simd: S, values: &mut [T], scale: f64, shift: f64) {
    let ([scale, shift], lanes) = ([scale, shift].map(T::from_f64), Lanes::<T, S>::LEN);
    let (whole, rest) = values.split_at_mut(values.len() / lanes * lanes);
    let mut last = [T::ZERO; 16];
    last[..rest.len()].copy_from_slice(rest);
    for values in whole.chunks_exact_mut(lanes).chain([&mut last[..lanes]]) {
        let result = tanh::<T, S>(simd, load(simd, values, 0) * scale) * scale + shift;
        store(simd, values, 0, result);
    }
    rest.copy_from_slice(&last[..rest.len()]);
}
