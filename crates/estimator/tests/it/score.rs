use wideberth_estimator::score::{accuracy, r2};

#[test]
fn weights_count_like_repeated_rows() {
    let weights = Some(&[2.0, 1.0, 0.0, 1.0][..]);
    assert_eq!(accuracy(&[1, 2, 3, 4], &[1, 0, 3, 4], weights), Ok(0.75));
    let weighted = r2(&[1.0, 3.0, 1e300, 3.0], &[1.5, 3.0, 0.0, 2.0], weights);
    assert_eq!(weighted, Ok(1.0 - 1.5 / 4.0));
}

#[test]
fn r2_ignores_offset_and_scale() {
    for (scale, offset) in [(1.0, 0.0), (1e-200, 0.0), (1e200, 0.0), (1.0, 1.7e15)] {
        let moved = |values: [f64; 3]| values.map(|value| value * scale + offset);
        let score = r2(&moved([0.0, 3.0, 6.0]), &moved([1.0, 3.0, 4.0]), None).unwrap();
        assert!(
            (score - 13.0 / 18.0).abs() < 1e-14,
            "{score} at {scale}, {offset}"
        );
    }
}

#[test]
fn r2_of_a_constant_is_one_or_zero() {
    assert_eq!(r2(&[0.1; 1000], &[0.1; 1000], None), Ok(1.0));
    assert_eq!(r2(&[0.1; 1000], &[0.2; 1000], None), Ok(0.0));
}

#[test]
fn bad_input_is_refused() {
    assert!(accuracy::<u8>(&[], &[], None).is_err());
    assert!(accuracy(&[1], &[1, 2], None).is_err());
    for weights in [[0.0; 2], [1.0, -1.0], [1.0, f64::NAN], [f64::MAX; 2]] {
        assert!(accuracy(&[1, 2], &[1, 2], Some(&weights)).is_err());
    }
    assert!(r2(&[1.0, 2.0], &[1.0, f64::NAN], None).is_err());
}
