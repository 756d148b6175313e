//! Halving the points along their widest column until they fit a leaf.

use std::borrow::Cow;

use wideberth_vectors::{MatrixView, Samples, pages, simd::Aligned};

use super::{KdTree, LEAF, NARROW, Node, WIDEST, rough::Rough};
use crate::distance::Gauge;
use crate::norm::{Norm, greater};

/// The number of points from which the widest column is guessed.
const SAMPLE: usize = 16;
/// Fewer points than this stay on one thread.
const SERIAL: usize = 2048;

impl KdTree {
    /// Takes finite, embedded rows: at least one, of at least one column.
    pub(crate) fn build(x: &MatrixView<'_>, gauge: Gauge) -> Self {
        let columns = x.columns();
        let dense = match x {
            MatrixView::DenseF64(dense) => Cow::Borrowed(dense),
            _ => Cow::Owned(x.to_dense()),
        };
        let flat = &*dense.as_flat();
        let leaves = x.len().div_ceil(LEAF);
        let mut keys = pages::collect(0..x.len() as u64);
        let mut values = Aligned::zeros(leaves * columns * LEAF);
        order(flat, columns, &mut keys, &mut values);
        let rows = pages::collect(keys.iter().map(|&key| key as u32));
        let nodes = 2 * leaves - 1;
        let (boxes, first_rows) = (vec![[0.0; 2]; nodes * columns], vec![0; nodes]);
        let is_screened = gauge.norm() == Norm::Squares && (NARROW + 1..=WIDEST).contains(&columns);
        let mut tree = Self {
            gauge,
            columns,
            rows,
            rough: is_screened.then(|| Rough::new(x, &values)),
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

/// Puts `keys`, whose low halves are rows, in the order of the tree, and fills their `leaves`.
///
/// The high half takes a rounded value, so that splitting only compares integers. Rounding can cost
/// a little pruning but no accuracy, because the boxes come from the points themselves.
fn order(flat: &[f64], columns: usize, keys: &mut [u64], leaves: &mut [f64]) {
    let value = |key: u64, column: usize| flat[key as u32 as usize * columns + column];
    if keys.len() <= LEAF {
        for (column, line) in leaves.chunks_exact_mut(LEAF).enumerate() {
            for (lane, slot) in line.iter_mut().enumerate() {
                *slot = value(keys[lane.min(keys.len() - 1)], column);
            }
        }
        return;
    }
    // A sum of differences between rows, which unlike the range is not left to two of them.
    let widest = |step: usize| {
        let spread = |column| {
            let values = || keys.iter().step_by(step).map(|&key| value(key, column));
            values()
                .zip(values().skip(1))
                .map(|(a, b)| (a - b).abs())
                .sum::<f64>()
        };
        let spreads = (0..columns).map(|column| (column, spread(column)));
        spreads.fold(
            (0, 0.0),
            |best, next| if next.1 > best.1 { next } else { best },
        )
    };
    let (column, spread) = match widest(keys.len() / SAMPLE) {
        (_, 0.0) => widest(1),
        guess => guess,
    };
    let origin = value(keys[0], column);
    let factor = 1.0 / spread.max(f64::MIN_POSITIVE);
    for key in keys.iter_mut() {
        let bits = (((value(*key, column) - origin) * factor) as f32).to_bits();
        let ascending = bits ^ ((bits.cast_signed() >> 31).cast_unsigned() | 1 << 31);
        *key = u64::from(ascending) << 32 | u64::from(*key as u32);
    }
    let half = keys.len().div_ceil(LEAF) / 2 * LEAF;
    keys.select_nth_unstable(half);
    let ((left, right), (first, last)) =
        (keys.split_at_mut(half), leaves.split_at_mut(half * columns));
    let mut left = || order(flat, columns, left, first);
    let mut right = || order(flat, columns, right, last);
    if half < SERIAL {
        left();
        right();
    } else {
        rayon::join(left, right);
    }
}
