use fearless_simd::{ExtractToken, Simd, SimdBase, SimdFloatElement, SimdWiden};
use serde::{Serialize, de::DeserializeOwned};

use crate::{Csr, Dense, MatrixView};

/// `f32` or `f64`.
pub trait Float: SimdFloatElement + Send + Sync + Serialize + DeserializeOwned + 'static {
    /// 0.
    const ZERO: Self;
    /// The largest finite value.
    const MAX: Self;
    /// The distance from 1 to the next larger value.
    const EPSILON: f64;
    /// The number of stored bits after the binary point.
    const FRACTION_BITS: u32;
    #[doc(hidden)]
    const STATIC_ZERO: &'static Self;

    /// The nearest value to `value`.
    fn from_f64(value: f64) -> Self;
    /// The same value as an `f64`.
    fn to_f64(self) -> f64;
    /// The value whose bit pattern is the low bits of `bits`.
    fn from_bit_pattern(bits: u64) -> Self;
    /// The bit pattern of the value.
    fn bit_pattern(self) -> u64;

    #[doc(hidden)]
    fn add_lanes_to<S: Simd>(lanes: Self::Native<S>, sums: &mut [f64]);
    #[doc(hidden)]
    fn dense_view(dense: Dense<'_, Self>) -> MatrixView<'_>;
    #[doc(hidden)]
    fn sparse_view(sparse: Csr<'_, Self>) -> MatrixView<'_>;
}

macro_rules! impl_float {
    ($float:ident, $dense:ident, $sparse:ident, |$lanes:ident| $widened:expr) => {
        impl Float for $float {
            const ZERO: Self = 0.0;
            const STATIC_ZERO: &'static Self = &0.0;
            const MAX: Self = $float::MAX;
            const EPSILON: f64 = $float::EPSILON as f64;
            const FRACTION_BITS: u32 = $float::MANTISSA_DIGITS - 1;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }
            #[inline(always)]
            fn from_bit_pattern(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }
            #[inline(always)]
            fn bit_pattern(self) -> u64 {
                self.to_bits().into()
            }
            #[inline(always)]
            fn add_lanes_to<S: Simd>($lanes: Self::Native<S>, sums: &mut [f64]) {
                for (k, &part) in $widened.iter().enumerate() {
                    let sums = &mut sums[k * S::f64s::LEN..][..S::f64s::LEN];
                    (S::f64s::from_slice(part.token(), sums) + part).store_slice(sums);
                }
            }
            fn dense_view(dense: Dense<'_, Self>) -> MatrixView<'_> {
                MatrixView::$dense(dense)
            }
            fn sparse_view(sparse: Csr<'_, Self>) -> MatrixView<'_> {
                MatrixView::$sparse(sparse)
            }
        }
    };
}

impl_float!(f32, DenseF32, SparseF32, |lanes| <[_; 2]>::from(
    lanes.widen()
));
impl_float!(f64, DenseF64, SparseF64, |lanes| [lanes]);
