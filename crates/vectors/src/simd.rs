//! Run-time choice of vector instructions.
//!
//! Write a function that is generic over [`Simd`], mark it and all that it calls
//! `#[inline(always)]`, and enter it through [`vectorized!`](crate::vectorized).

use std::sync::LazyLock;

pub use fearless_simd::{Level, Simd, SimdFloatElement, dispatch, f64x8, prelude};
use prelude::*;

use crate::{Float, pages};

/// The environment variable that caps the instruction level at one of [`level_names`].
pub const LEVEL_VARIABLE: &str = "WIDEBERTH_SIMD";

/// The widest vector of `T` at level `S`.
pub type Lanes<T, S> = <T as SimdFloatElement>::Native<S>;

/// Evaluates `simd => expression` with the vector instructions of [`simd::level`](level).
#[macro_export]
macro_rules! vectorized {
    ($simd:pat => $expression:expr) => {
        $crate::simd::dispatch!($crate::simd::level(), $simd => $expression)
    };
}

/// The levels that this processor has, from the narrowest to the widest.
fn available_levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let levels = [
        ("sse2", best.as_sse2().map(Level::Sse2)),
        ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
        ("avx2", best.as_avx2().map(Level::Avx2)),
        ("avx512", best.as_avx512().map(Level::Avx512)),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let levels = [("native", Some(best))];
    levels
        .into_iter()
        .filter_map(|(name, level)| Some((name, level?)))
        .collect()
}

static CHOSEN: LazyLock<(&str, Level)> = LazyLock::new(|| {
    let cap = std::env::var(LEVEL_VARIABLE).unwrap_or_default();
    let levels = available_levels();
    let capped = levels
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(cap.trim()));
    capped
        .or(levels.last())
        .copied()
        .unwrap_or(("scalar", Level::new()))
});

/// The names of the levels that this processor has, from the narrowest to the widest.
pub fn level_names() -> Vec<&'static str> {
    available_levels()
        .into_iter()
        .map(|(name, _)| name)
        .collect()
}

/// The level in use: the one that [`LEVEL_VARIABLE`] names, or else the processor's widest.
#[inline]
pub fn level() -> Level {
    CHOSEN.1
}

/// The name of the level in use.
pub fn level_name() -> &'static str {
    CHOSEN.0
}

/// The number of values of `T` in one vector at the level in use.
pub fn lane_count<T: Float>() -> usize {
    fn count<T: Float, S: Simd>(_: S) -> usize {
        Lanes::<T, S>::LEN
    }
    vectorized!(simd => count::<T, _>(simd))
}

/// The vector that starts at `values[at]`.
#[inline(always)]
pub fn load<T: Float, S: Simd>(simd: S, values: &[T], at: usize) -> Lanes<T, S> {
    Lanes::<T, S>::from_slice(simd, &values[at..at + Lanes::<T, S>::LEN])
}

/// Writes `lanes` from `values[at]` on.
#[inline(always)]
pub fn store<T: Float, S: Simd>(_: S, values: &mut [T], at: usize, lanes: Lanes<T, S>) {
    lanes.store_slice(&mut values[at..at + Lanes::<T, S>::LEN]);
}

/// The vector with `value` in every lane.
#[inline(always)]
pub fn splat<T: Float, S: Simd>(simd: S, value: T) -> Lanes<T, S> {
    Lanes::<T, S>::splat(simd, value)
}

/// Replaces `values` by `map` of them, a vector at a time. Mark `map` `#[inline(always)]`.
#[inline(always)]
pub fn map_lanes<T: Float, S: Simd>(
    simd: S,
    values: &mut [T],
    map: impl Fn(Lanes<T, S>) -> Lanes<T, S>,
) {
    const MOST_LANES: usize = 16;
    let lanes = Lanes::<T, S>::LEN;
    let (whole, rest) = values.split_at_mut(values.len() / lanes * lanes);
    for values in whole.chunks_exact_mut(lanes) {
        store(simd, values, 0, map(load(simd, values, 0)));
    }
    let mut last = [T::ZERO; MOST_LANES];
    last[..rest.len()].copy_from_slice(rest);
    let mapped = map(load(simd, &last, 0));
    store(simd, &mut last, 0, mapped);
    rest.copy_from_slice(&last[..rest.len()]);
}

/// Values that start on a cache line, so that no vector load straddles two lines.
#[derive(Debug, Default)]
pub struct Aligned<T> {
    storage: Vec<T>,
    start: usize,
}

impl<T: Float> Aligned<T> {
    const LINE_BYTES: usize = 64;

    /// `len` zeros.
    pub fn zeros(len: usize) -> Self {
        let slack = Self::LINE_BYTES / size_of::<T>();
        let mut storage = pages::zeros::<T>(len + slack);
        let start = storage.as_ptr().align_offset(Self::LINE_BYTES).min(slack);
        storage.truncate(start + len);
        Self { storage, start }
    }

    /// The values of `values`.
    pub fn collect(values: impl ExactSizeIterator<Item = T>) -> Self {
        let mut aligned = Self::zeros(values.len());
        aligned
            .iter_mut()
            .zip(values)
            .for_each(|(slot, value)| *slot = value);
        aligned
    }

    /// The first `len` values, for use as scratch space: their contents are unspecified.
    pub fn scratch(&mut self, len: usize) -> &mut [T] {
        if self.len() < len {
            *self = Self::zeros(len);
        }
        &mut self[..len]
    }
}

impl<T> std::ops::Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.storage[self.start..]
    }
}

impl<T> std::ops::DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..]
    }
}
