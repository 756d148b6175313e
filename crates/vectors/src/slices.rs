//! Vectorised arithmetic on plain slices.

use crate::simd::{Lanes, Simd, load, prelude::*, splat};
use crate::{Float, vectorized};

/// Σ aᵢbᵢ.
///
/// # Panics
/// If the lengths differ.
#[inline]
pub fn dot<T: Float>(a: &[T], b: &[T]) -> T {
    sum_at_any_length::<T, false>(a, b)
}

/// Σ (aᵢ − bᵢ)², from the differences themselves, so that a common offset costs no digits.
///
/// # Panics
/// If the lengths differ.
#[inline]
pub fn squared_distance<T: Float>(a: &[T], b: &[T]) -> T {
    sum_at_any_length::<T, true>(a, b)
}

/// Choosing the instruction set takes longer than a sum that would not fill one vector.
#[inline]
fn sum_at_any_length<T: Float, const DIFFERENCES: bool>(a: &[T], b: &[T]) -> T {
    #[inline(never)]
    fn long<T: Float, const DIFFERENCES: bool>(a: &[T], b: &[T]) -> T {
        vectorized!(simd => sum_of_products::<T, _, DIFFERENCES>(simd, a, b))
    }
    if a.len() < 8 && a.len() == b.len() {
        short_sum::<T, DIFFERENCES>(a, b)
    } else {
        long::<T, DIFFERENCES>(a, b)
    }
}

#[inline(always)]
fn short_sum<T: Float, const DIFFERENCES: bool>(a: &[T], b: &[T]) -> T {
    let mut sum = T::ZERO;
    for (&a, &b) in a.iter().zip(b) {
        sum += if DIFFERENCES {
            (a - b) * (a - b)
        } else {
            a * b
        };
    }
    sum
}

/// The dot product of `values` with the start of each row of `block`, whose rows are `stride` apart.
pub fn dot_each<T: Float>(block: &[T], stride: usize, values: &[T], products: &mut [T]) {
    vectorized!(simd => for (product, row) in products.iter_mut().zip(block.chunks(stride)) {
        *product = sum_of_products::<T, _, false>(simd, &row[..values.len()], values);
    });
}

/// Σ aᵢbᵢ, or Σ (aᵢ − bᵢ)² if `DIFFERENCES`.
#[inline(always)]
pub(crate) fn sum_of_products<T: Float, S: Simd, const DIFFERENCES: bool>(
    simd: S,
    a: &[T],
    b: &[T],
) -> T {
    assert_eq!(a.len(), b.len(), "the lengths differ");
    let lanes = Lanes::<T, S>::LEN;
    // Four sums hide the latency of the additions.
    let mut sums = [splat(simd, T::ZERO); 4];
    let (wide_a, wide_b) = (a.chunks_exact(4 * lanes), b.chunks_exact(4 * lanes));
    let (a, b) = (
        wide_a.remainder().chunks_exact(lanes),
        wide_b.remainder().chunks_exact(lanes),
    );
    for (a, b) in wide_a.zip(wide_b) {
        for (k, sum) in sums.iter_mut().enumerate() {
            *sum = add_product::<T, S, DIFFERENCES>(
                load(simd, a, k * lanes),
                load(simd, b, k * lanes),
                *sum,
            );
        }
    }
    let tail = short_sum::<T, DIFFERENCES>(a.remainder(), b.remainder());
    for (a, b) in a.zip(b) {
        sums[0] = add_product::<T, S, DIFFERENCES>(load(simd, a, 0), load(simd, b, 0), sums[0]);
    }
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum() + tail
}

/// sum + ab, or sum + (a − b)² if `DIFFERENCES`.
#[inline(always)]
pub(crate) fn add_product<T: Float, S: Simd, const DIFFERENCES: bool>(
    a: Lanes<T, S>,
    b: Lanes<T, S>,
    sum: Lanes<T, S>,
) -> Lanes<T, S> {
    if DIFFERENCES {
        (a - b).mul_add(a - b, sum)
    } else {
        a.mul_add(b, sum)
    }
}

/// The position of the first value that is NaN or infinite.
pub fn first_non_finite<T: Float>(values: &[T]) -> Option<usize> {
    // A finite sum of squares clears every value at once.
    if dot(values, values).to_f64().is_finite() {
        return None;
    }
    values.iter().position(|value| !value.to_f64().is_finite())
}
