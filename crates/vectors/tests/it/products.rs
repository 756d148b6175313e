use wideberth_vectors::Float;
use wideberth_vectors::products::{Factor, gram, multiply, multiply_padded, padded, product};

/// Small integers, whose sums are exact in any order and precision.
fn integers<T: Float>(count: usize) -> Vec<T> {
    let value = |k: usize| T::from_f64((k * k % 1009 % 7) as f64 - 3.0);
    (0..count).map(value).collect()
}

fn products_are_exact<T: Float>() {
    for (rows, columns) in [(0, 3), (3, 0), (1, 1), (7, 25), (900, 101), (130, 300)] {
        let values = integers::<T>(rows * columns);
        let at = |row: usize, column: usize| values[row * columns + column].to_f64();
        let expected: Vec<f64> = (0..columns * columns)
            .map(|k| (0..rows).map(move |row| at(row, k / columns) * at(row, k % columns)))
            .map(Iterator::sum)
            .collect();
        let fill = |row: usize, z: &mut [T]| z.copy_from_slice(&values[row * columns..][..columns]);
        assert_eq!(gram(rows, columns, &fill), expected);
        let z = Factor::new(rows, columns, &values);
        assert!(product(z.t(), z).into_iter().map(T::to_f64).eq(expected));
    }
}

#[test]
fn products_match_the_triple_loop() {
    products_are_exact::<f32>();
    products_are_exact::<f64>();
}

#[test]
fn a_block_is_added_to_the_start_of_wider_rows() {
    let a = Factor::new(3, 3, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0]);
    let mut c = [1.0; 4];
    let (block, column) = (a.rows(1..3).columns(1..3), a.columns(2..3).rows(0..2));
    multiply(2.0, block, column, -1.0, &mut c);
    assert_eq!(c, [101.0, 1.0, 155.0, 1.0]);
}

fn padded_products_are_exact<T: Float>() {
    for (rows, depth, columns) in [(1, 1, 1), (3, 0, 5), (9, 7, 17), (15, 4, 40), (23, 30, 120)] {
        let (width, stride) = (padded::<T>(columns), depth + 3);
        let (a, b) = (integers::<T>(rows * stride), integers::<T>(depth * width));
        let left = Factor::new(rows, stride, &a).columns(0..depth);
        let mut expected = product(left, Factor::new(depth, width, &b));
        let mut c = vec![T::MAX; rows * width];
        for add in [false, true] {
            multiply_padded(&a, stride, &b, width, &mut c, add);
            assert!(
                c.iter()
                    .map(|c| c.to_f64())
                    .eq(expected.iter().map(|c| c.to_f64()))
            );
            expected.iter_mut().for_each(|value| *value += *value);
        }
    }
}

#[test]
fn padded_products_match_the_general_ones() {
    padded_products_are_exact::<f32>();
    padded_products_are_exact::<f64>();
}
