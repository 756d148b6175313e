//! Numbers to and from text, at full precision.

use std::fmt;

use wideberth_vectors::Float;

/// Prints a number with the fewest digits that read back to the same bits.
///
/// ```
/// use wideberth_io::Shortest;
///
/// assert_eq!(format!("{} {} {}", Shortest(1.0), Shortest(0.1), Shortest(1e-320)), "1 0.1 1e-320");
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Shortest(pub f64);

impl fmt::Display for Shortest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == 0.0 || (1e-5..1e16).contains(&self.0.abs()) {
            fmt::Display::fmt(&self.0, formatter)
        } else {
            fmt::LowerExp::fmt(&self.0, formatter)
        }
    }
}

/// The value and the length of the digits that `text` starts with. The value wraps past 19 digits.
#[inline(always)]
pub(crate) fn leading_digits(text: &[u8]) -> (u64, usize) {
    let (mut value, mut length) = (0_u64, 0);
    while let Some(digit @ 0..=9) = text.get(length).map(|byte| byte.wrapping_sub(b'0')) {
        value = value.wrapping_mul(10).wrapping_add(digit.into());
        length += 1;
    }
    (value, length)
}

/// The value and the length of the number that `text` starts with, which may be NaN or infinite.
#[inline(always)]
pub(crate) fn leading_number(text: &[u8]) -> Option<(f64, usize)> {
    fast_float2::parse_partial(text).ok()
}

/// The finite number that all of `text` spells.
pub(crate) fn finite_number(text: impl AsRef<[u8]>) -> Option<f64> {
    let (value, length) = leading_number(text.as_ref())?;
    (length == text.as_ref().len() && value.is_finite()).then_some(value)
}

/// The magnitude from which on `T` no longer tells all whole numbers apart.
#[inline(always)]
pub(crate) fn exact_limit<T: Float>() -> f64 {
    (2_u64 << T::FRACTION_BITS) as f64
}
