//! C ← AB or C + AB for factors that are in the cache already, and so are not packed.
//!
//! Where A or B is thin, packing would take longer than the product itself.

use crate::simd::{Lanes, Simd, load, prelude::*, splat, store};
use crate::{Float, vectorized};

/// `len` rounded up to whole cache lines of `T`, which are whole vectors at every level.
pub const fn padded<T>(len: usize) -> usize {
    len.next_multiple_of(64 / size_of::<T>())
}

/// Sets `c` to AB, or if `add`, adds AB to it.
///
/// `b` and `c` have rows of `width` values, a [`padded`] length. For each row of `c`, `a` has one
/// that starts `stride` values after the last, with a value for each row of `b`. An entry of the
/// result depends only on its own row and column.
///
/// ```
/// use wideberth_vectors::products::multiply_padded;
///
/// let (b, mut c) = ([[1.0_f64; 8], [10.0; 8]], [0.0; 8]);
/// multiply_padded(&[2.0, 3.0], 2, b.as_flattened(), 8, &mut c, false);
/// assert_eq!(c, [32.0; 8]);
/// ```
///
/// # Panics
/// If the shapes do not fit.
pub fn multiply_padded<T: Float>(
    a: &[T],
    stride: usize,
    b: &[T],
    width: usize,
    c: &mut [T],
    add: bool,
) {
    assert!(
        width > 0 && width == padded::<T>(width),
        "the width is not padded"
    );
    let product = Product {
        a,
        stride,
        b,
        width,
        add,
    };
    vectorized!(simd => product.write(simd, c));
}

#[derive(Clone, Copy)]
struct Product<'a, T> {
    a: &'a [T],
    stride: usize,
    b: &'a [T],
    width: usize,
    add: bool,
}

impl<T: Float> Product<'_, T> {
    /// Covers the columns with the widest tiles that fit the registers.
    #[inline(always)]
    fn write<S: Simd>(self, simd: S, c: &mut [T]) {
        let (lanes, mut at) = (Lanes::<T, S>::LEN, 0);
        while at < self.width {
            let left = (self.width - at) / lanes;
            // AVX-512 and NEON have 32 vector registers; the others have 16.
            at += if const { S::f32s::LEN == 16 || cfg!(target_arch = "aarch64") } {
                match left {
                    1 => self.strip::<S, 8, 1>(simd, at, c),
                    2 | 3 => self.strip::<S, 8, 2>(simd, at, c),
                    _ => self.strip::<S, 6, 4>(simd, at, c),
                }
            } else {
                self.strip::<S, 6, 2>(simd, at, c)
            };
        }
    }

    /// Does `VECTORS` vectors of columns from `at` on, and returns the number of columns.
    #[inline(always)]
    fn strip<S: Simd, const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        at: usize,
        c: &mut [T],
    ) -> usize {
        let (rows, mut first) = (c.len() / self.width, 0);
        while first < rows {
            first += match rows - first {
                1 => self.tile::<S, 1, VECTORS>(simd, first, at, c),
                left if left < ROWS => self.tile::<S, 2, VECTORS>(simd, first, at, c),
                _ => self.tile::<S, ROWS, VECTORS>(simd, first, at, c),
            };
        }
        VECTORS * Lanes::<T, S>::LEN
    }

    /// Does `ROWS` rows of a strip from `first` on, and returns their number.
    #[inline(always)]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        first: usize,
        at: usize,
        c: &mut [T],
    ) -> usize {
        let (lanes, depth) = (Lanes::<T, S>::LEN, self.b.len() / self.width);
        let mut rows = [&self.a[..depth]; ROWS];
        for (k, row) in rows.iter_mut().enumerate() {
            *row = &self.a[(first + k) * self.stride..][..depth];
        }
        let mut sums = [[splat(simd, T::ZERO); VECTORS]; ROWS];
        for (term, line) in (0..depth).zip(self.b.chunks_exact(self.width)) {
            let line = &line[at..][..VECTORS * lanes];
            for (sums, row) in sums.iter_mut().zip(&rows) {
                let factor = splat(simd, row[term]);
                for (k, sum) in sums.iter_mut().enumerate() {
                    *sum = load(simd, line, k * lanes).mul_add(factor, *sum);
                }
            }
        }
        for (row, sums) in sums.iter().enumerate() {
            let line = &mut c[(first + row) * self.width + at..][..VECTORS * lanes];
            for (k, &sum) in sums.iter().enumerate() {
                let sum = if self.add {
                    sum + load(simd, line, k * lanes)
                } else {
                    sum
                };
                store(simd, line, k * lanes, sum);
            }
        }
        ROWS
    }
}
