use std::f64::consts::LOG2_E;

use crate::simd::{Lanes, Simd, prelude::*, splat};
use crate::{Float, exp};

/// A function of a measure m, applied to every value of a block.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Curve {
    /// m.
    Identity,
    /// exp(−rate·m), for m ≥ 0.
    Decay {
        /// A positive number.
        rate: f64,
    },
    /// (slope·m + shift) to the power of `degree`.
    Power {
        /// The factor of m.
        slope: f64,
        /// The constant term.
        shift: f64,
        /// The exponent.
        degree: u32,
    },
    /// tanh(slope·m + shift).
    Tanh {
        /// The factor of m.
        slope: f64,
        /// The constant term.
        shift: f64,
    },
}

impl Curve {
    /// The curve's value at one measure.
    pub fn at(self, measure: f64) -> f64 {
        match self {
            Self::Identity => measure,
            Self::Decay { rate } => (-rate * measure).exp(),
            Self::Power {
                slope,
                shift,
                degree,
            } => (slope * measure + shift).powf(degree.into()),
            Self::Tanh { slope, shift } => (slope * measure + shift).tanh(),
        }
    }

    #[inline(always)]
    pub(super) fn apply<T: Float, S: Simd, const N: usize>(
        self,
        simd: S,
        mut measures: [Lanes<T, S>; N],
    ) -> [Lanes<T, S>; N] {
        for measure in &mut measures {
            *measure = match self {
                Self::Identity => *measure,
                Self::Decay { rate } => *measure * T::from_f64(-rate * LOG2_E),
                Self::Power { slope, shift, .. } | Self::Tanh { slope, shift } => {
                    measure.mul_add(T::from_f64(slope), T::from_f64(shift))
                }
            };
        }
        match self {
            Self::Identity => measures,
            Self::Decay { .. } => exp::exp2_each::<T, S, N>(simd, measures),
            Self::Power { mut degree, .. } => {
                let mut powers = [splat(simd, T::from(1_u8)); N];
                while degree > 0 {
                    for (power, square) in powers.iter_mut().zip(&mut measures) {
                        if degree & 1 == 1 {
                            *power *= *square;
                        }
                        *square = *square * *square;
                    }
                    degree >>= 1;
                }
                powers
            }
            Self::Tanh { .. } => {
                for measure in &mut measures {
                    *measure = exp::tanh::<T, S>(simd, *measure);
                }
                measures
            }
        }
    }
}
