//! Element-wise operators. Either operand may be owned or borrowed.
//!
//! A dense and a sparse vector must be equally long. Their sum and difference are dense, their
//! product is sparse, and their quotient is of the numerator's kind.

use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::{DenseVector, SparseVector};
use crate::{Float, vectorized};

#[track_caller]
fn assert_equally_long(a: usize, b: usize) {
    assert!(a == b, "the vectors have lengths {a} and {b}");
}

/// Implements an operator between vectors from its result for a borrowed left operand and, where
/// that can reuse memory, for an owned one.
macro_rules! operator {
    ($Op:ident::$op:ident($a:ident: $A:ident, $b:ident: $B:ident) -> $Out:ident = $new:expr) => {
        operator!($Op::$op($a: $A, $b: $B) -> $Out = $new, owned = (&$a).$op($b));
    };
    ($Op:ident::$op:ident($a:ident: $A:ident, $b:ident: $B:ident) -> $Out:ident = $new:expr, owned = $reused:expr) => {
        operator!(@impl $Op::$op($a: &$A<T>, $b: &$B<T>) -> $Out = $new);
        operator!(@impl $Op::$op($a: $A<T>, $b: &$B<T>) -> $Out = $reused);
        operator!(@impl $Op::$op($a: &$A<T>, $b: $B<T>) -> $Out = $a.$op(&$b));
        operator!(@impl $Op::$op($a: $A<T>, $b: $B<T>) -> $Out = $a.$op(&$b));
    };
    (@impl $Op:ident::$op:ident($a:ident: $A:ty, $b:ident: $B:ty) -> $Out:ident = $result:expr) => {
        impl<T: Float> $Op<$B> for $A {
            type Output = $Out<T>;

            #[inline]
            fn $op(self, $b: $B) -> $Out<T> {
                let $a = self;
                $result
            }
        }
    };
}

/// An operator between dense vectors, and its assigning form.
macro_rules! dense {
    ($Op:ident::$op:ident, $Assign:ident::$assign:ident) => {
        impl<T: Float> $Assign<&Self> for DenseVector<T> {
            #[inline]
            fn $assign(&mut self, other: &Self) {
                assert_equally_long(self.len(), other.len());
                vectorized!(_ => self.iter_mut().zip(other.iter()).for_each(|(a, &b)| a.$assign(b)));
            }
        }
        operator!($Op::$op(a: DenseVector, b: DenseVector) -> DenseVector = {
            assert_equally_long(a.len(), b.len());
            vectorized!(_ => a.iter().zip(b.iter()).map(|(&a, &b)| a.$op(b)).collect())
        }, owned = {
            let mut a = a;
            a.$assign(b);
            a
        });
    };
}

/// `+` or `-` wherever a sparse vector takes part.
macro_rules! additive {
    ($Op:ident::$op:ident, $Assign:ident::$assign:ident) => {
        dense!($Op::$op, $Assign::$assign);
        impl<T: Float> $Assign<&SparseVector<T>> for DenseVector<T> {
            fn $assign(&mut self, other: &SparseVector<T>) {
                assert_equally_long(self.len(), other.len());
                other.entries().for_each(|(index, value)| self[index].$assign(value));
            }
        }
        operator!($Op::$op(a: SparseVector, b: SparseVector) -> SparseVector = a.union(b, T::$op));
        operator!($Op::$op(a: SparseVector, b: DenseVector) -> DenseVector = a.to_dense().$op(b));
        operator!($Op::$op(a: DenseVector, b: SparseVector) -> DenseVector = a.clone().$op(b), owned = {
            let mut a = a;
            a.$assign(b);
            a
        });
    };
}

/// `*` or `/` by a scalar, and of a sparse vector by a dense one.
macro_rules! multiplicative {
    ($Op:ident::$op:ident, $Assign:ident::$assign:ident) => {
        dense!($Op::$op, $Assign::$assign);
        impl<T: Float> $Assign<T> for DenseVector<T> {
            #[inline]
            fn $assign(&mut self, scalar: T) {
                vectorized!(_ => self.iter_mut().for_each(|a| a.$assign(scalar)));
            }
        }
        operator!(@impl $Op::$op(a: &DenseVector<T>, b: T) -> DenseVector = {
            vectorized!(_ => a.iter().map(|&a| a.$op(b)).collect())
        });
        operator!(@impl $Op::$op(a: DenseVector<T>, b: T) -> DenseVector = {
            let mut a = a;
            a.$assign(b);
            a
        });
        operator!(@impl $Op::$op(a: &SparseVector<T>, b: T) -> SparseVector = a.map(|_, a| a.$op(b)));
        operator!(@impl $Op::$op(a: SparseVector<T>, b: T) -> SparseVector = (&a).$op(b));
        operator!($Op::$op(a: SparseVector, b: DenseVector) -> SparseVector = {
            assert_equally_long(a.len(), b.len());
            a.map(|index, a| a.$op(b[index]))
        });
    };
}

/// Negation, and a scalar on the left of `*`.
macro_rules! scaling {
    ($($Vector:ty => $Out:ident),*) => {$(
        impl<T: Float> Neg for $Vector {
            type Output = $Out<T>;

            fn neg(self) -> $Out<T> {
                self * T::from_f64(-1.0)
            }
        }
        scaling!(@left f32, $Vector => $Out);
        scaling!(@left f64, $Vector => $Out);
    )*};
    (@left $float:ty, $Vector:ty => $Out:ident) => {
        const _: () = {
            type T = $float;
            impl Mul<$Vector> for T {
                type Output = $Out<T>;

                fn mul(self, vector: $Vector) -> $Out<T> {
                    vector * self
                }
            }
        };
    };
}

additive!(Add::add, AddAssign::add_assign);
additive!(Sub::sub, SubAssign::sub_assign);
multiplicative!(Mul::mul, MulAssign::mul_assign);
multiplicative!(Div::div, DivAssign::div_assign);
operator!(Mul::mul(a: SparseVector, b: SparseVector) -> SparseVector = a.product(b));
operator!(Div::div(a: SparseVector, b: SparseVector) -> SparseVector = a.quotient(b));
operator!(Mul::mul(a: DenseVector, b: SparseVector) -> SparseVector = b * a);
operator!(Div::div(a: DenseVector, b: SparseVector) -> DenseVector = a / b.to_dense());
scaling!(
    DenseVector<T> => DenseVector,
    &DenseVector<T> => DenseVector,
    SparseVector<T> => SparseVector,
    &SparseVector<T> => SparseVector
);
