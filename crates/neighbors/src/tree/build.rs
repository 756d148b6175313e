//! Halving the points along their widest column until they fit a leaf.

use std::borrow::Cow;

use rayon::prelude::*;
use wideberth_vectors::{MatrixView, Samples, simd::Aligned};

use super::{KdTree, LEAF, Node};
use crate::distance::Gauge;
use crate::norm::greater;

/// The number of points from which the widest column is guessed.
const SAMPLE: usize = 16;
/// Fewer points than this stay on one thread.
const SERIAL: usize = 4096;

impl KdTree {
    /// Takes finite, embedded rows: at least one, of at least one column.
    pub(crate) fn build(x: &MatrixView<'_>, gauge: Gauge) -> Self {
        let columns = x.columns();
        let dense = match x {
            MatrixView::DenseF64(dense) => Cow::Borrowed(dense),
            _ => Cow::Owned(x.to_dense()),
        };
        let flat = &*dense.as_flat();
        let mut keys: Vec<u64> = (0..x.len() as u64).collect();
        order(flat, columns, &mut keys);
        let rows: Vec<u32> = keys.iter().map(|&key| key as u32).collect();

        let leaves = rows.len().div_ceil(LEAF);
        let mut values = Aligned::zeros(leaves * columns * LEAF);
        let blocks = values
            .par_chunks_mut(columns * LEAF)
            .zip(rows.par_chunks(LEAF));
        blocks
            .with_min_len(SERIAL / LEAF)
            .for_each(|(block, rows)| {
                for (column, line) in block.chunks_exact_mut(LEAF).enumerate() {
                    for (lane, value) in line.iter_mut().enumerate() {
                        *value = flat[rows[lane.min(rows.len() - 1)] as usize * columns + column];
                    }
                }
            });
        let nodes = 2 * leaves - 1;
        let (boxes, first_rows) = (vec![[0.0; 2]; nodes * columns], vec![0; nodes]);
        let mut tree = Self {
            gauge,
            columns,
            rows,
            values,
            boxes,
            first_rows,
            fans: Default::default(),
        };
        tree.enclose(tree.root());
        tree.fans = tree.gather_fans();
        tree
    }

    /// Sets the boxes and first rows of `node` and all below it.
    fn enclose(&mut self, node: Node) {
        let columns = self.columns;
        let hull = |[a, b]: [f64; 2], [c, d]: [f64; 2]| [-greater(-a, -c), greater(b, d)];
        if let Some([left, right]) = node.children() {
            self.enclose(left);
            self.enclose(right);
            for column in 0..columns {
                self.boxes[node.id * columns + column] =
                    hull(self.bounds(left)[column], self.bounds(right)[column]);
            }
            self.first_rows[node.id] = self.first_rows[left.id].min(self.first_rows[right.id]);
        } else {
            for column in 0..columns {
                let values = &self.leaf(node.leaf)[column];
                let side = values
                    .iter()
                    .fold([values[0]; 2], |side, &value| hull(side, [value; 2]));
                self.boxes[node.id * columns + column] = side;
            }
            self.first_rows[node.id] = self.rows[self.positions(node)]
                .iter()
                .fold(u32::MAX, |a, &b| a.min(b));
        }
    }
}

/// Puts `keys`, whose low halves are rows, in the order of the tree.
///
/// The high half takes a rounded value, so that splitting only compares integers. Rounding can cost
/// a little pruning but no accuracy, because the boxes come from the points themselves.
fn order(flat: &[f64], columns: usize, keys: &mut [u64]) {
    if keys.len() <= LEAF {
        return;
    }
    let value = |key: u64, column: usize| flat[key as u32 as usize * columns + column];
    let widest = |step: usize| {
        let mut best = (0, 0.0, 0.0);
        for column in 0..columns {
            let values = keys.iter().step_by(step).map(|&key| value(key, column));
            let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), value| {
                (-greater(-low, -value), greater(high, value))
            });
            if high - low > best.1 {
                best = (column, high - low, value(keys[0], column));
            }
        }
        best
    };
    let (column, spread, origin) = match widest(keys.len() / SAMPLE) {
        (_, 0.0, _) => widest(1),
        guess => guess,
    };
    let factor = 1.0 / spread.max(f64::MIN_POSITIVE);
    for key in keys.iter_mut() {
        let bits = (((value(*key, column) - origin) * factor) as f32).to_bits();
        let ascending = bits ^ ((bits.cast_signed() >> 31).cast_unsigned() | 1 << 31);
        *key = u64::from(ascending) << 32 | u64::from(*key as u32);
    }
    let half = keys.len().div_ceil(LEAF) / 2 * LEAF;
    keys.select_nth_unstable(half);
    let (left, right) = keys.split_at_mut(half);
    if half < SERIAL {
        order(flat, columns, left);
        order(flat, columns, right);
    } else {
        rayon::join(
            || order(flat, columns, left),
            || order(flat, columns, right),
        );
    }
}
