//! C ← αAB + βC, by `matrixmultiply`.

use std::ops::Range;

use rayon::prelude::*;

use crate::Float;

/// The number of multiplications that is worth handing to another thread.
const WORK_PER_TASK: usize = 1 << 22;
/// Every task packs all of B, which pays only if it has this many rows of A to use it on.
const LEAST_ROWS_PER_TASK: usize = 96;

/// A borrowed matrix, which can be transposed and cut without copying.
#[derive(Debug, Clone, Copy)]
pub struct Factor<'a, T> {
    // Holds every position that the shape and the strides reach.
    values: &'a [T],
    shape: [usize; 2],
    strides: [usize; 2],
}

impl<'a, T: Float> Factor<'a, T> {
    /// Views `rows × columns` values, row after row.
    ///
    /// # Panics
    /// If there are more or fewer values.
    pub fn new(rows: usize, columns: usize, values: &'a [T]) -> Self {
        assert_eq!(rows.checked_mul(columns), Some(values.len()), "wrong shape");
        Self {
            values,
            shape: [rows, columns],
            strides: [columns, 1],
        }
    }

    /// The transpose.
    pub fn t(mut self) -> Self {
        self.shape.reverse();
        self.strides.reverse();
        self
    }

    /// The rows in `range`.
    ///
    /// # Panics
    /// If they are out of range.
    pub fn rows(mut self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.shape[0]);
        // Only an empty matrix can start past the values.
        let start = (range.start * self.strides[0]).min(self.values.len());
        self.values = &self.values[start..];
        self.shape[0] = range.len();
        self
    }

    /// The columns in `range`.
    ///
    /// # Panics
    /// If they are out of range.
    pub fn columns(self, range: Range<usize>) -> Self {
        self.t().rows(range).t()
    }
}

/// AB, row after row.
///
/// # Panics
/// If the shapes do not fit.
pub fn product<T: Float>(a: Factor<'_, T>, b: Factor<'_, T>) -> Vec<T> {
    let mut c = vec![T::ZERO; a.shape[0] * b.shape[1]];
    multiply(T::from(1_u8), a, b, T::ZERO, &mut c);
    c
}

/// Sets `c` to αAB + βC, on the thread pool if that pays. With β = 0, `c` is not read.
///
/// `c` has a row for each row of `a`. If those are wider than `b`, their ends are left alone.
///
/// # Panics
/// If the shapes do not fit.
pub fn multiply<T: Float>(alpha: T, a: Factor<'_, T>, b: Factor<'_, T>, beta: T, c: &mut [T]) {
    let rows = a.shape[0];
    let least = (WORK_PER_TASK / (b.shape[0] * b.shape[1]).max(1)).max(LEAST_ROWS_PER_TASK);
    if rows < 2 * least || c.is_empty() {
        return multiply_serial(alpha, a, b, beta, c);
    }
    assert!(c.len().is_multiple_of(rows), "the shapes do not fit");
    let tasks = 1 << (rows / least).min(64).ilog2();
    let (stride, task_rows) = (c.len() / rows, rows.div_ceil(tasks).next_multiple_of(16));
    let tasks = c.par_chunks_mut(task_rows * stride).enumerate();
    tasks.for_each(|(task, c)| {
        let first = task * task_rows;
        multiply_serial(alpha, a.rows(first..first + c.len() / stride), b, beta, c);
    });
}

/// [`multiply`] on the calling thread, for callers that share out the work themselves.
///
/// # Panics
/// If the shapes do not fit.
#[expect(unsafe_code, reason = "matrixmultiply takes raw pointers")]
pub fn multiply_serial<T: Float>(
    alpha: T,
    a: Factor<'_, T>,
    b: Factor<'_, T>,
    beta: T,
    c: &mut [T],
) {
    let ([rows, depth], columns) = (a.shape, b.shape[1]);
    let stride = c.len().checked_div(rows).unwrap_or(columns);
    assert!(
        depth == b.shape[0] && stride >= columns && c.len() == rows * stride,
        "the shapes do not fit"
    );
    let [[a_row, a_column], [b_row, b_column]] =
        [a.strides, b.strides].map(|strides| strides.map(usize::cast_signed));
    macro_rules! call {
        ($gemm:ident) => {
            // SAFETY: `Float` is sealed, so its width tells which float `T` is. A factor's values
            // hold all that its shape and strides reach; `c` was checked above, and its rows do
            // not overlap each other or, being borrowed mutably, a factor.
            unsafe {
                matrixmultiply::$gemm(
                    rows,
                    depth,
                    columns,
                    alpha.to_f64() as _,
                    a.values.as_ptr().cast(),
                    a_row,
                    a_column,
                    b.values.as_ptr().cast(),
                    b_row,
                    b_column,
                    beta.to_f64() as _,
                    c.as_mut_ptr().cast(),
                    stride.cast_signed(),
                    1,
                )
            }
        };
    }
    if size_of::<T>() == size_of::<f32>() {
        call!(sgemm);
    } else {
        call!(dgemm);
    }
}
