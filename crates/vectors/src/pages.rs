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
