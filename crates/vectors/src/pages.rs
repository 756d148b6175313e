//! Allocating large results.

use crate::Float;

/// `len` zeros, on huge pages where Linux grants them only on request.
///
/// Faulting in a large result 4 KiB at a time takes longer than computing it.
pub fn zeros<T: Float>(len: usize) -> Vec<T> {
    let mut values = vec![T::ZERO; len];
    advise_huge_pages(&mut values);
    values
}

/// An empty vector whose room for `len` values is on such pages.
pub fn with_capacity<T>(len: usize) -> Vec<T> {
    let mut values = Vec::with_capacity(len);
    advise_huge_pages(values.spare_capacity_mut());
    values
}

/// The `values` on such pages, with room for as many as there can be.
pub fn collect<T>(values: impl Iterator<Item = T>) -> Vec<T> {
    let mut all = with_capacity(values.size_hint().1.unwrap_or(0));
    all.extend(values);
    all
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn advise_huge_pages<T>(values: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = values.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let bytes = size_of_val(values).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if bytes > 0 {
        // SAFETY: the range lies within `values`, and this advice changes neither its contents nor
        // its mapping. If it is refused, the pages stay small.
        unsafe { libc::madvise(start.add(skipped).cast(), bytes, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn advise_huge_pages<T>(_: &mut [T]) {}

/// Asks the processor to start loading `value` into its cache, where it has a way to.
#[inline(always)]
#[allow(unsafe_code)]
pub fn prefetch<T: ?Sized>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..size_of_val(value)).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        let line = std::ptr::from_ref(value).cast::<i8>().wrapping_add(offset);
        // SAFETY: every x86-64 processor has SSE, and a prefetch neither reads nor faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(line) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}
