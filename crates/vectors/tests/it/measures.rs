//! Dot products and distances.

use proptest::prelude::*;
use wideberth_vectors::{DenseVector, Float, MAX_COLUMNS, SparseVector, slices, sparse};

use crate::{integer_pairs, seeded};

fn both<T: Float>(values: &[f64]) -> (DenseVector<T>, SparseVector<T>) {
    let dense: DenseVector<T> = values.iter().map(|&value| T::from_f64(value)).collect();
    let sparse = dense.to_sparse().unwrap();
    (dense, sparse)
}

/// A measure between the four combinations of dense and sparse.
macro_rules! four_ways {
    ($float:ty, $measure:ident, $a:expr, $b:expr) => {{
        let (a, b) = (both::<$float>($a), both::<$float>($b));
        [
            a.0.$measure(&b.0),
            a.0.$measure(&b.1),
            a.1.$measure(&b.0),
            a.1.$measure(&b.1),
        ]
    }};
}

fn naive(a: &[f64], b: &[f64]) -> (f64, f64) {
    let at = |values: &[f64], index| values.get(index).copied().unwrap_or(0.0);
    let pairs = (0..a.len().max(b.len())).map(|index| (at(a, index), at(b, index)));
    pairs.fold((0.0, 0.0), |(dot, squared), (a, b)| {
        (dot + a * b, squared + (a - b) * (a - b))
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn measures_match_the_definitions((a, b) in integer_pairs()) {
        let (dot, squared) = naive(&a, &b);
        assert_eq!(four_ways!(f64, dot, &a, &b), [dot; 4]);
        assert_eq!(four_ways!(f32, dot, &a, &b), [dot as f32; 4]);
        assert_eq!(four_ways!(f64, squared_distance, &a, &b), [squared; 4]);
        assert_eq!(four_ways!(f32, squared_distance, &a, &b), [squared as f32; 4]);
        assert_eq!(four_ways!(f64, distance, &a, &b), [squared.sqrt(); 4]);
        assert_eq!(four_ways!(f32, distance, &a, &a), [0.0; 4]);
    }

    #[test]
    fn sparse_rows_mix_widths_and_precisions((a, _) in integer_pairs(), (b, _) in integer_pairs()) {
        let (a_sparse, (b_dense, b_sparse)) = (both::<f32>(&a).1, both::<f64>(&b));
        let (row, other) = (a_sparse.as_row(), b_sparse.as_row());
        let expected = naive(&a, &b);
        assert_eq!((sparse::dot(row, other), sparse::squared_distance(row, other)), expected);
        assert_eq!(sparse::dot_dense(row, &b_dense), expected.0);
        assert_eq!(sparse::squared_distance_dense(row, &b_dense), expected.1);
    }
}

#[test]
fn an_offset_costs_no_digits() {
    assert_eq!(four_ways!(f32, distance, &[10000.0], &[10001.0]), [1.0; 4]);
    let (a, b) = ([1.7e9, 0.0, 1e-3], [1.7e9, 0.0, 0.0]);
    assert_eq!(four_ways!(f64, squared_distance, &a, &b), [1e-3 * 1e-3; 4]);
}

#[test]
fn a_distance_outlives_its_square() {
    let triangle = |exponent| {
        let unit = 2.0_f64.powi(exponent);
        ([3.0 * unit, 0.0, 1.0], [0.0, 4.0 * unit, 1.0], 5.0 * unit)
    };
    for (a, b, distance) in [triangle(-700), triangle(700)] {
        assert_eq!(four_ways!(f64, distance, &a, &b), [distance; 4]);
    }
    for (a, b, distance) in [triangle(-90), triangle(90)] {
        assert_eq!(four_ways!(f32, distance, &a, &b), [distance as f32; 4]);
    }
}

#[test]
fn the_largest_index_is_an_ordinary_one() {
    let a = SparseVector::from_entries(MAX_COLUMNS, [(0, 1.0), (MAX_COLUMNS - 1, 2.0)]).unwrap();
    assert_eq!((a.dot(&a), a.squared_distance(&-&a)), (5.0, 20.0));
}

#[test]
fn a_non_finite_value_is_found_at_every_position() {
    let mut values = [f32::MAX; 150];
    assert_eq!(slices::first_non_finite(&values), None);
    for position in 0..values.len() {
        values.fill(1.0);
        values[position] = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY][position % 3];
        assert_eq!(slices::first_non_finite(&values), Some(position));
    }
}

#[test]
#[should_panic(expected = "lengths differ")]
fn dense_lengths_must_agree() {
    DenseVector::from([1.0]).dot(&DenseVector::zeros(2));
}
