use std::f64::consts::LOG2_E;

use super::{PANEL_VECTORS, WIDEST_PANEL};
use crate::simd::{Lanes, Simd, load, prelude::*, splat, store};
use crate::{Float, exp, vectorized};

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

/// Evaluates `simd, curve => expression` once for each level and kind of curve, so that its loops
/// keep their values in registers instead of branching on the kind.
macro_rules! specialized {
    ($curve:expr, $simd:pat, $known:ident => $expression:expr) => {
        match $curve {
            Curve::Identity => vectorized!($simd => { let $known = Curve::Identity; $expression }),
            Curve::Decay { rate } => vectorized!($simd => { let $known = Curve::Decay { rate }; $expression }),
            Curve::Power { slope, shift, degree } => {
                vectorized!($simd => { let $known = Curve::Power { slope, shift, degree }; $expression })
            }
            Curve::Tanh { slope, shift } => {
                vectorized!($simd => { let $known = Curve::Tanh { slope, shift }; $expression })
            }
        }
    };
}
pub(super) use specialized;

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

    /// Replaces each measure by the curve's value at it.
    pub fn apply_to<T: Float>(self, measures: &mut [T]) {
        #[inline(always)]
        fn map<T: Float, S: Simd>(simd: S, curve: Curve, measures: &mut [T]) {
            let lanes = Lanes::<T, S>::LEN;
            let mut padded = [T::ZERO; WIDEST_PANEL];
            let (whole, rest) =
                measures.split_at_mut(measures.len() - measures.len() % (PANEL_VECTORS * lanes));
            padded[..rest.len()].copy_from_slice(rest);
            for chunk in whole
                .chunks_exact_mut(PANEL_VECTORS * lanes)
                .chain([&mut padded[..]])
            {
                let mut values = [splat(simd, T::ZERO); PANEL_VECTORS];
                for (k, value) in values.iter_mut().enumerate() {
                    *value = load(simd, chunk, k * lanes);
                }
                for (k, &value) in curve
                    .apply::<T, S, PANEL_VECTORS>(simd, values)
                    .iter()
                    .enumerate()
                {
                    store(simd, chunk, k * lanes, value);
                }
            }
            rest.copy_from_slice(&padded[..rest.len()]);
        }
        specialized!(self, simd, curve => map(simd, curve, measures));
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
