//! Arithmetic on sparse rows.
//!
//! The two operands may differ in precision and in width: whatever one lacks counts as 0. Sums are
//! kept in `f64`. Distances come from the differences themselves, so that a common offset costs no
//! digits.
//!
//! ```
//! use wideberth_vectors::{SparseRow, sparse};
//!
//! let a = SparseRow { indices: &[0, 4], values: &[1.7e9, 3.0] };
//! assert_eq!(sparse::squared_distance_dense(a, &[1.7e9 + 4.0, 0.0]), 25.0);
//! ```

use fearless_simd::u32x8;

use crate::simd::{Simd, prelude::*};
use crate::slices::sum_of_products;
use crate::{Float, Row, SparseRow, vectorized};

/// Σ aᵢbᵢ.
pub fn dot<A: Float, B: Float>(a: SparseRow<'_, A>, b: SparseRow<'_, B>) -> f64 {
    let mut sum = 0.0;
    for_each_shared(a.indices, b.indices, |i, j| {
        sum += a.values[i].to_f64() * b.values[j].to_f64();
    });
    sum
}

/// Σ (aᵢ − bᵢ)².
pub fn squared_distance<A: Float, B: Float>(a: SparseRow<'_, A>, b: SparseRow<'_, B>) -> f64 {
    let (mut both, mut only_a, mut only_b) = (0.0, 0.0, 0.0);
    vectorized!(simd => intersect(
        simd,
        [a.indices, b.indices],
        #[inline(always)]
        |i, j| both += (a.values[i].to_f64() - b.values[j].to_f64()).powi(2),
        #[inline(always)]
        |start, lone| only_a += squares(&a.values[start..], lone),
        #[inline(always)]
        |start, lone| only_b += squares(&b.values[start..], lone),
    ));
    both + (only_a + only_b)
}

/// Σ aᵢbᵢ for a dense `b`.
#[inline]
pub fn dot_dense<A: Float, B: Float>(a: SparseRow<'_, A>, b: &[B]) -> f64 {
    let product = |index: u32, value: A| value.to_f64() * b.value(index as usize);
    let ((indices, last_indices), (values, last_values)) =
        (a.indices.as_chunks::<4>(), a.values.as_chunks::<4>());
    // Four sums hide the latency of the additions.
    let mut sums = [0.0; 4];
    for (indices, values) in indices.iter().zip(values) {
        for k in 0..4 {
            sums[k] += product(indices[k], values[k]);
        }
    }
    for (&index, &value) in last_indices.iter().zip(last_values) {
        sums[0] += product(index, value);
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}

/// Σ (aᵢ − bᵢ)² for a dense `b`.
pub fn squared_distance_dense<A: Float, B: Float>(a: SparseRow<'_, A>, b: &[B]) -> f64 {
    vectorized!(simd => squared_distance_by_pieces(simd, a, b))
}

/// Copies `b` a piece at a time, subtracts the entries of `a` and sums the squares.
#[inline(always)]
fn squared_distance_by_pieces<A: Float, B: Float, S: Simd>(
    simd: S,
    a: SparseRow<'_, A>,
    b: &[B],
) -> f64 {
    const PIECE: usize = 256;
    let (mut buffer, mut sum) = ([0.0; PIECE], 0.0);
    let mut entries = a.entries().peekable();
    for (start, piece) in (0..).step_by(PIECE).zip(b.chunks(PIECE)) {
        let differences = &mut buffer[..piece.len()];
        for (difference, value) in differences.iter_mut().zip(piece) {
            *difference = value.to_f64();
        }
        let end = start + piece.len();
        while let Some((index, value)) = entries.next_if(|&(index, _)| index < end) {
            differences[index - start] -= value;
        }
        sum += sum_of_products::<f64, S, false>(simd, differences, differences);
    }
    entries.fold(sum, |sum, (_, value)| sum + value * value)
}

/// Calls `visit(column, aⱼ, bⱼ)` for the columns in which either row stores a value, in ascending
/// order.
#[inline]
pub fn merge(a: impl Row, b: impl Row, mut visit: impl FnMut(usize, f64, f64)) {
    let mut b = b.entries().peekable();
    for (column, value) in a.entries() {
        while let Some((lone, other)) = b.next_if(|&(other, _)| other < column) {
            visit(lone, 0.0, other);
        }
        let shared = b.next_if(|&(other, _)| other == column);
        visit(column, value, shared.map_or(0.0, |(_, other)| other));
    }
    b.for_each(|(lone, other)| visit(lone, 0.0, other));
}

/// Calls `shared(i, j)` wherever `a[i] == b[j]`, in ascending order.
pub(crate) fn for_each_shared(a: &[u32], b: &[u32], shared: impl FnMut(usize, usize)) {
    vectorized!(simd => intersect(simd, [a, b], shared, |_, _| (), |_, _| ()));
}

/// The number of indices of one row that are compared with as many of the other at once.
const BLOCK: usize = 8;

/// Merges two ascending lists block by block, which mispredicts far fewer branches than going index
/// by index.
///
/// It calls `shared(i, j)` wherever `a[i] == b[j]`. For each block of `a` it calls
/// `leave_a(start, lone)`, where bit `k` of `lone` is set unless `b` has `a[start + k]`; and
/// likewise for `b`.
#[inline(always)]
fn intersect<S: Simd>(
    simd: S,
    [a, b]: [&[u32]; 2],
    mut shared: impl FnMut(usize, usize),
    mut leave_a: impl FnMut(usize, u64),
    mut leave_b: impl FnMut(usize, u64),
) {
    // Both fillers exceed every index, and they differ so that they never match.
    let (last_a, last_b) = (last_block(a, u32::MAX), last_block(b, u32::MAX - 1));
    let (mut i, mut j, mut lone_a, mut lone_b) = (0, 0, !0, !0);
    while i < a.len() && j < b.len() {
        let block_a = a[i..].first_chunk().unwrap_or(&last_a);
        let block_b = b[j..].first_chunk().unwrap_or(&last_b);
        let mut hits_a = hits(simd, block_a, block_b);
        if hits_a != 0 {
            let mut hits_b = hits(simd, block_b, block_a);
            (lone_a, lone_b) = (lone_a & !hits_a, lone_b & !hits_b);
            while hits_a != 0 {
                shared(i + pop_lowest(&mut hits_a), j + pop_lowest(&mut hits_b));
            }
        }
        let (end_a, end_b) = (block_a[BLOCK - 1], block_b[BLOCK - 1]);
        if end_a <= end_b {
            leave_a(i, lone_a);
            (i, lone_a) = (i + BLOCK, !0);
        }
        if end_b <= end_a {
            leave_b(j, lone_b);
            (j, lone_b) = (j + BLOCK, !0);
        }
    }
    for start in (i..a.len()).step_by(BLOCK) {
        leave_a(start, std::mem::replace(&mut lone_a, !0));
    }
    for start in (j..b.len()).step_by(BLOCK) {
        leave_b(start, std::mem::replace(&mut lone_b, !0));
    }
}

/// The items after the last full block, filled up to a block.
#[inline(always)]
fn last_block<T: Copy>(items: &[T], filler: T) -> [T; BLOCK] {
    let rest = items.as_chunks::<BLOCK>().1;
    std::array::from_fn(|k| rest.get(k).copied().unwrap_or(filler))
}

/// Bit `k` is set if `others` has `block[k]`.
#[inline(always)]
fn hits<S: Simd>(simd: S, block: &[u32; BLOCK], others: &[u32; BLOCK]) -> u64 {
    let block = u32x8::from_slice(simd, block);
    let mut found = block.simd_eq(others[0]);
    for &other in &others[1..] {
        found |= block.simd_eq(other);
    }
    found.to_bitmask()
}

/// Clears the lowest set bit and returns its position.
#[inline(always)]
fn pop_lowest(bits: &mut u64) -> usize {
    let position = bits.trailing_zeros();
    *bits &= bits.wrapping_sub(1);
    position as usize
}

/// The sum of squares of those of the first block of `values` whose bit in `chosen` is set.
#[inline(always)]
fn squares<T: Float>(values: &[T], chosen: u64) -> f64 {
    let block = match values.first_chunk() {
        Some(&block) => block,
        None => last_block(values, T::ZERO),
    };
    let mut squares = [0.0; BLOCK];
    for (k, square) in squares.iter_mut().enumerate() {
        // Masking the bits keeps this free of branches.
        let mask = (chosen >> k & 1).wrapping_neg();
        *square = f64::from_bits(block[k].to_f64().powi(2).to_bits() & mask);
    }
    let [a, b, c, d, e, f, g, h] = squares;
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}
