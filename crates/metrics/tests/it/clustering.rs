//! The scores of partitions against closed forms and invariances.

use wideberth_metrics::{
    adjusted_rand_index, normalized_mutual_information, silhouette, silhouettes, silhouettes_by,
};

#[test]
fn agreement_has_its_closed_forms() {
    for (a, b, rand, information) in [
        ([0, 0, 1, 1], [7, 7, 3, 3], 1.0, 1.0),
        ([0, 0, 0, 0], [1, 1, 1, 1], 1.0, 1.0),
        ([0, 1, 2, 3], [3, 2, 1, 0], 1.0, 1.0),
        ([0, 0, 0, 0], [0, 1, 2, 3], 0.0, 0.0),
        ([0, 0, 1, 1], [0, 1, 0, 1], -0.5, 0.0),
        ([0, 0, 1, 1], [0, 0, 1, 2], 4.0 / 7.0, 0.8),
    ] {
        assert!((adjusted_rand_index(&a, &b, None).unwrap() - rand).abs() < 1e-14);
        assert!((normalized_mutual_information(&a, &b, None).unwrap() - information).abs() < 1e-14);
    }
}

#[test]
fn silhouettes_ignore_offsets_and_scales() {
    for (scale, offset) in [(1.0, 0.0), (1.0, 1.7e9), (1e-200, 0.0), (1e200, 0.0)] {
        let x = [0.0, 1.0, 4.0, 1e8].map(|value| [offset + scale * value]);
        let found = silhouettes(&x, &["a", "a", "b", "c"], None).unwrap();
        assert!(
            found
                .iter()
                .zip([0.75, 2.0 / 3.0, 0.0, 0.0])
                .all(|(a, b)| (a - b).abs() < 1e-12),
            "{found:?}"
        );
    }
}

#[test]
fn blocks_of_distances_match_single_ones() {
    let x = Vec::from_iter((0..700).map(|i| {
        [
            f64::from(i * i % 97) + 1e9 * f64::from(i % 2),
            f64::from(i % 13),
        ]
    }));
    let labels = Vec::from_iter((0..700).map(|i| i % 4));
    let distance = |a: usize, b: usize| (x[a][0] - x[b][0]).hypot(x[a][1] - x[b][1]);
    let expected = silhouettes_by(distance, &labels, None).unwrap();
    assert!(
        silhouettes(&x, &labels, None)
            .unwrap()
            .iter()
            .zip(expected)
            .all(|(a, b)| (a - b).abs() < 1e-10)
    );
}

#[test]
fn weights_count_like_repeated_rows() {
    let (x, a, b) = (
        [[0.0], [1.0], [3.0], [7.0], [9.0]],
        [0, 0, 1, 2, 2],
        [0, 1, 1, 1, 2],
    );
    let (weights, rows) = (Some(&[2.0, 1.0, 2.0, 1.0, 0.0][..]), [0, 0, 1, 2, 2, 3]);
    let (more_x, more_a, more_b) = (
        rows.map(|row| x[row]),
        rows.map(|row| a[row]),
        rows.map(|row| b[row]),
    );
    for (weighted, repeated) in [
        (
            adjusted_rand_index(&a, &b, weights),
            adjusted_rand_index(&more_a, &more_b, None),
        ),
        (
            normalized_mutual_information(&a, &b, weights),
            normalized_mutual_information(&more_a, &more_b, None),
        ),
        (
            silhouette(&x, &a, weights),
            silhouette(&more_x, &more_a, None),
        ),
    ] {
        assert!((weighted.unwrap() - repeated.unwrap()).abs() < 1e-14);
    }
}

#[test]
fn senseless_partitions_are_refused() {
    assert!(silhouette(&[[0.0], [1.0]], &[1, 1], None).is_err());
    assert!(silhouette(&[[0.0], [f64::NAN]], &[0, 1], None).is_err());
    assert!(silhouettes_by(|_, _| -1.0, &[0, 1], None).is_err());
    assert!(adjusted_rand_index(&[0, 1], &[0], None).is_err());
    assert!(adjusted_rand_index(&[0, 1], &[0, 0], Some(&[0.5, 1.0])).is_err());
}
