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

pub use general::{Factor, multiply, multiply_serial, product};
pub use gram::gram;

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
