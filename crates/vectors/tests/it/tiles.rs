//! Tiles against plain loops, with every kind of column. Small integers make both exact.

use proptest::prelude::*;
use wideberth_vectors::tiles::{
    Curve, Layout, Measure, Prepared, Sheet, add_dots, add_weighted_rows,
};
use wideberth_vectors::{Dense, Float, Matrix, Samples};

/// Rows with these numbers of dense, listed, binary and rare columns; the dense ones have an offset.
fn matrix(
    rows: usize,
    widths: [usize; 4],
    offset: f64,
    spread: u64,
    seed: u64,
) -> Dense<'static, f64> {
    let mut state = seed;
    let mut draw = |below: u64| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (state >> 33) % below
    };
    let mut values = Vec::new();
    for _ in 0..rows {
        for (kind, width) in widths.into_iter().enumerate() {
            values.extend((0..width).map(|_| match kind {
                0 => offset + draw(spread) as f64,
                1 => f64::from(draw(6) == 0) * (draw(5) as f64 - 2.0),
                2 => f64::from(draw(3) == 0),
                _ => f64::from(draw(40) == 0) * 3.0,
            }));
        }
    }
    Dense::new(rows, widths.iter().sum(), values).unwrap()
}

fn block<T: Float>(layout: &Layout, x: &Matrix, queries: &Matrix, curve: Curve) -> Vec<f64> {
    let sheet = Sheet::new(&Prepared::<T>::new(layout, x), &Vec::from_iter(0..x.len()));
    let (rows, queries) = (
        Vec::from_iter(0..queries.len()),
        Prepared::new(layout, queries),
    );
    let mut values = vec![T::ZERO; rows.len() * x.len()];
    sheet.fill(
        &queries,
        &rows,
        curve,
        &mut Vec::from_iter(values.chunks_mut(x.len())),
    );

    let weights: Vec<_> = rows
        .iter()
        .map(|row| T::from_f64((row % 3) as f64 - 1.0))
        .collect();
    let (mut fused, mut stored) = (vec![1.0; x.len()], vec![1.0; x.len()]);
    sheet.add_rows(&queries, &rows, &weights, curve, &mut fused);
    add_weighted_rows(
        &Vec::from_iter(values.chunks(x.len())),
        &weights,
        &mut stored,
    );
    for column in 0..x.len() {
        let terms = || {
            rows.iter()
                .map(|row| weights[*row].to_f64() * values[row * x.len() + column].to_f64())
        };
        let slack = 64.0 * T::EPSILON * (1.0 + terms().map(f64::abs).sum::<f64>());
        let sum = 1.0 + terms().sum::<f64>();
        // A query that does not fit the bits spoils the sum.
        assert!(
            !sum.is_finite()
                || (fused[column] - sum).abs() <= slack && (stored[column] - sum).abs() <= slack
        );
    }
    values.into_iter().map(T::to_f64).collect()
}

fn naive(x: &Dense<'_, f64>, queries: &Dense<'_, f64>, term: fn(f64, f64) -> f64) -> Vec<f64> {
    let pair = |i: usize, j: usize| {
        queries[i]
            .iter()
            .zip(&x[j])
            .map(|(&a, &b)| term(a, b))
            .sum()
    };
    (0..queries.len())
        .flat_map(|i| (0..x.len()).map(move |j| pair(i, j)))
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, ..crate::seeded() })]

    #[test]
    fn measures_are_exact_on_integers(
        (rows, query_rows) in (1..150_usize, 1..70_usize),
        widths in (prop::sample::select(&[0, 1, 7, 140][..]), prop::sample::select(&[0, 30][..]), prop::sample::select(&[0, 70][..]), prop::sample::select(&[0, 500][..])),
        (spread, sparse, sparse_queries, seed) in (prop::sample::select(&[2_u64, 40][..]), any::<bool>(), any::<bool>(), any::<u64>()),
    ) {
        for (measure, offset) in [(Measure::SquaredDistance, 1e9), (Measure::Dot, 2.0)] {
            let (x, queries) = (matrix(rows, widths.into(), offset, spread, seed), matrix(query_rows, widths.into(), offset, spread, !seed));
            let expected = naive(&x, &queries, if measure == Measure::Dot { |a, b| a * b } else { |a, b| (a - b) * (a - b) });
            let stored = |x: Dense<'static, f64>, sparse: bool| -> Matrix {
                if sparse { Matrix::from(x).to_sparse::<f64>().unwrap().into() } else { x.into() }
            };
            let (x, queries) = (stored(x, sparse), stored(queries, sparse_queries));
            for layout in [Layout::new(&x, measure, 1.0), Layout::with_bits(&x, measure, 1.0)] {
                let prepared = Prepared::<f32>::new(&layout, &queries);
                let fitting = |values: &[f64]| {
                    let rows = values.chunks(x.len()).enumerate();
                    rows.filter(|&(row, _)| prepared.squared_norm(row).is_finite()).flat_map(|(_, values)| values.to_vec()).collect::<Vec<_>>()
                };
                prop_assert_eq!(fitting(&block::<f32>(&layout, &x, &queries, Curve::Identity)), fitting(&expected));
                prop_assert_eq!(fitting(&block::<f64>(&layout, &x, &queries, Curve::Identity)), fitting(&expected));
            }
        }
    }
}

#[test]
fn only_a_row_that_does_not_fit_the_bits_has_an_infinite_norm() {
    let x = matrix(200, [0, 0, 90, 0], 0.0, 1, 5).into();
    let queries = Dense::from_rows(&[[1.0; 90], [0.5; 90]]).unwrap().into();
    let with_bits = Prepared::<f32>::new(&Layout::with_bits(&x, Measure::Dot, 1.0), &queries);
    assert_eq!(
        [with_bits.squared_norm(0), with_bits.squared_norm(1)],
        [90.0, f64::INFINITY]
    );
    assert_eq!(
        Prepared::<f32>::new(&Layout::new(&x, Measure::Dot, 1.0), &queries).squared_norm(1),
        22.5
    );
}

#[test]
fn curves_match_their_scalar_forms() {
    let dense = matrix(70, [5, 20, 0, 0], 0.0, 4, 3);
    let x: Matrix = dense.clone().into();
    let layout = Layout::new(&x, Measure::SquaredDistance, 0.5);
    let distances = naive(&dense, &dense, |a, b| (a - b) * (a - b) / 4.0);
    let power = |degree| Curve::Power {
        slope: 0.1,
        shift: 0.5,
        degree,
    };
    for curve in [
        Curve::Decay { rate: 0.7 },
        power(0),
        power(2),
        power(5),
        Curve::Tanh {
            slope: 0.3,
            shift: -2.0,
        },
    ] {
        for (values, epsilon) in [
            (block::<f32>(&layout, &x, &x, curve), 2e-6),
            (block::<f64>(&layout, &x, &x, curve), 4e-15),
        ] {
            for (value, &distance) in values.iter().zip(&distances) {
                assert!(
                    (value - curve.at(distance)).abs() <= epsilon * value.abs().max(1.0),
                    "{curve:?} at {distance}"
                );
            }
        }
    }
}

#[test]
fn dots_are_added_for_each_row_of_weights() {
    let mut sums = [1.0, 2.0];
    add_dots(
        &[1.0_f32, 2.0, 3.0],
        &[1.0, 0.0, 1.0, 0.0, -1.0, 0.0],
        &mut sums,
    );
    assert_eq!(sums, [5.0, 0.0]);
}
