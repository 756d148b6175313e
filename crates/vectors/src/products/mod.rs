//! Matrix products on plain slices. No result depends on the number of threads.
//!
//! ```
//! use wideberth_vectors::products::{Factor, product};
//!
//! let a = Factor::new(2, 3, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
//! assert_eq!(product(a, a.t()), [14.0, 32.0, 32.0, 77.0]);
//! ```

mod general;
mod gram;
mod padded;

pub use general::{Factor, multiply, multiply_serial, product};
pub use gram::{gram, gram_of_blocks};
pub use padded::{multiply_padded, padded};

use crate::simd::{Lanes, Simd, load, prelude::*, store};
use crate::{Float, vectorized};

/// Adds `scale`·`values` to `sums`.
///
/// # Panics
/// If the lengths differ.
pub fn add_scaled<T: Float>(sums: &mut [T], scale: T, values: &[T]) {
    assert_eq!(sums.len(), values.len(), "the lengths differ");
    vectorized!(_ => for (sum, &value) in sums.iter_mut().zip(values) {
        *sum += scale * value;
    });
}

/// Multiplies `values` by `scale`.
pub fn rescale<T: Float>(values: &mut [T], scale: T) {
    vectorized!(_ => values.iter_mut().for_each(|value| *value *= scale));
}

/// Multiplies each row of `block` by its factor. The rows are `stride` apart, which must be whole
/// vectors, as in [`gram_of_blocks`] or with a [`padded`] length.
pub fn rescale_each<T: Float>(block: &mut [T], stride: usize, factors: impl Iterator<Item = f64>) {
    #[inline(always)]
    fn scale<T: Float, S: Simd>(simd: S, row: &mut [T], factor: T) {
        for values in row.chunks_exact_mut(Lanes::<T, S>::LEN) {
            store(simd, values, 0, load(simd, values, 0) * factor);
        }
    }
    vectorized!(simd => for (row, factor) in block.chunks_exact_mut(stride).zip(factors) {
        scale(simd, row, T::from_f64(factor));
    });
}
