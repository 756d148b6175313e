//! The one way in which the difference of two rows is measured.
//!
//! Column j adds to partial result j mod 32, and the partial results are then combined in order.
//! Zeros change nothing and no product is fused, so dense and sparse rows, every instruction set
//! and the leaves of a tree all give the same bits.

use wideberth_vectors::{Float, MatrixView, Row, Rows, sparse, vectorized, with_rows};

/// The number of partial results. Rows no wider than this are simply summed from left to right.
pub(crate) const PARTS: usize = 32;

/// A measure of a difference d that grows with a distance and is cheaper.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Norm {
    /// Σ dⱼ².
    Squares,
    /// Σ |dⱼ|.
    Sum,
    /// max |dⱼ|.
    Max,
}

/// Evaluates an expression in which the norm is a constant, so that its loops do not branch.
macro_rules! specialized {
    ($norm:ident => $expression:expr) => {
        specialized!($norm => $expression; Squares, Sum, Max)
    };
    ($norm:ident => $expression:expr; $($variant:ident),*) => {
        match $norm {
            $($crate::Norm::$variant => {
                let $norm = $crate::Norm::$variant;
                $expression
            })*
        }
    };
}
pub(crate) use specialized;

/// The greater of two numbers, in one instruction.
#[inline(always)]
pub(crate) fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

impl Norm {
    /// The norm of row `a` of `x` minus row `b` of `y`. Columns that one lacks count as 0.
    #[inline(always)]
    pub fn between(self, x: &MatrixView<'_>, a: usize, y: &MatrixView<'_>, b: usize) -> f64 {
        use MatrixView::{DenseF32, DenseF64};
        match (x, y) {
            (DenseF32(x), DenseF32(y)) => self.of_dense(x.row(a), y.row(b)),
            (DenseF32(x), DenseF64(y)) => self.of_dense(x.row(a), y.row(b)),
            (DenseF64(x), DenseF32(y)) => self.of_dense(y.row(b), x.row(a)),
            (DenseF64(x), DenseF64(y)) => self.of_dense(x.row(a), y.row(b)),
            _ => self.of_any(x, a, y, b),
        }
    }

    /// `total` with one more difference.
    #[inline(always)]
    pub(crate) fn add(self, total: f64, difference: f64) -> f64 {
        match self {
            Self::Squares => total + difference * difference,
            Self::Sum => total + difference.abs(),
            Self::Max => greater(total, difference.abs()),
        }
    }

    /// The norm of a few differences, taken from left to right.
    #[inline(always)]
    pub(crate) fn of(self, differences: impl Iterator<Item = f64>) -> f64 {
        let norm = self;
        specialized!(norm => differences.fold(0.0, |total, difference| norm.add(total, difference)))
    }

    #[inline(always)]
    fn combine(self, parts: [f64; PARTS]) -> f64 {
        match self {
            Self::Max => parts.into_iter().fold(0.0, greater),
            _ => parts.into_iter().sum(),
        }
    }

    #[inline(always)]
    fn of_dense<A: Float, B: Float>(self, a: &[A], b: &[B]) -> f64 {
        if a.len() <= PARTS {
            return self.of(a.iter().zip(b).map(|(a, b)| a.to_f64() - b.to_f64()));
        }
        self.of_wide(a, b)
    }

    fn of_wide<A: Float, B: Float>(self, a: &[A], b: &[B]) -> f64 {
        #[inline(always)]
        fn parts<A: Float, B: Float>(norm: Norm, a: &[A], b: &[B]) -> [f64; PARTS] {
            let ((a, last_a), (b, last_b)) = (a.as_chunks::<PARTS>(), b.as_chunks::<PARTS>());
            let mut parts = [0.0; PARTS];
            for (a, b) in a.iter().zip(b) {
                for j in 0..PARTS {
                    parts[j] = norm.add(parts[j], a[j].to_f64() - b[j].to_f64());
                }
            }
            for ((part, a), b) in parts.iter_mut().zip(last_a).zip(last_b) {
                *part = norm.add(*part, a.to_f64() - b.to_f64());
            }
            parts
        }
        let norm = self;
        self.combine(vectorized!(_ => specialized!(norm => parts(norm, a, b))))
    }

    fn of_any(self, x: &MatrixView<'_>, a: usize, y: &MatrixView<'_>, b: usize) -> f64 {
        with_rows!(x, x => with_rows!(y, y => self.merged(x.row(a), y.row(b))))
    }

    fn merged<A: Row, B: Row>(self, a: A, b: B) -> f64 {
        let width = a.span().end.max(b.span().end);
        // Filling in the zeros is faster than a merge, whose steps no processor foresees.
        if width <= 8 * (a.values().len() + b.values().len()) {
            let (mut first, mut second) = (Vec::new(), Vec::new());
            return self.of_dense(a.spread(width, &mut first), b.spread(width, &mut second));
        }
        let mut parts = [0.0; PARTS];
        sparse::merge(a, b, |column, a, b| {
            parts[column % PARTS] = self.add(parts[column % PARTS], a - b);
        });
        self.combine(parts)
    }
}
