//! Every route of the search against a naive one.

use rand::RngExt;
use wideberth_estimator::generator;
use wideberth_neighbors::{
    Dissimilarity, Distance, KdTree, MatrixIndex, Nearest, Neighbor, Search, Wanted,
};
use wideberth_testkit::{Format, at_every_simd_level, data};
use wideberth_vectors::{Csr, Dense, Matrix, Samples};

/// Small whole numbers, so that duplicates and ties abound, times `step` and shifted by `offset`.
fn grid(rows: usize, columns: usize, step: f64, offset: f64, seed: u64) -> Matrix {
    let mut random = generator(seed);
    let mut value = |_| offset + step * f64::from(random.random_range(-2..4_i32).max(0));
    Dense::new(rows, columns, (0..rows * columns).map(&mut value).collect())
        .unwrap()
        .into()
}

/// All points for each query, by measuring every pair and sorting.
fn naive(index: &MatrixIndex, queries: &Matrix) -> Vec<Vec<Neighbor>> {
    let pairs = index.pairs(queries).unwrap();
    let sorted = |query| {
        let neighbor = |row| Neighbor {
            row,
            distance: pairs.distance(query, row).unwrap(),
        };
        let mut all: Vec<_> = (0..pairs.points()).map(neighbor).collect();
        all.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        all
    };
    (0..queries.len()).map(sorted).collect()
}

fn assert_exact(distance: Distance, points: &Matrix, queries: &Matrix) {
    let index = distance.index(points).unwrap();
    let all = naive(&index, queries);
    let case = format!("{distance}, {} columns", points.columns());
    for k in [1, 5, 70, points.len() + 1] {
        for (found, all) in index.nearest(queries, k).unwrap().iter().zip(&all) {
            assert_eq!(found, &all[..k.min(all.len())], "{case}, k = {k}");
        }
    }
    for radius in [0.0, all[0][points.len() / 10].distance] {
        for (found, all) in index.within(queries, radius).unwrap().iter().zip(&all) {
            let inside = all.partition_point(|neighbor| neighbor.distance <= radius);
            assert_eq!(found, &all[..inside], "{case}, radius {radius}");
        }
    }
}

#[test]
fn searches_equal_brute_force_with_ties_duplicates_and_offsets() {
    for (seed, columns) in (0..).zip([1, 2, 5, 12, 16, 40]) {
        for (step, offset) in [(1.0, 0.0), (0.1, 1.7e9), (1e-200, 0.0), (1e200, 0.0)] {
            let (points, queries) = (
                grid(333, columns, step, offset, seed),
                grid(9, columns, step, offset, seed + 9),
            );
            for distance in Distance::ALL {
                assert_exact(distance, &points, &queries);
            }
        }
    }
}

#[test]
fn a_screened_tree_misses_nothing() {
    // Tight groups far apart keep the tree in use, and differ by less than single precision shows.
    for (columns, spread) in [(7, 1e-9), (17, 1e-6), (20, 0.05)] {
        let points = data::blobs(2000, columns, 40, spread, 1).0;
        let index = Distance::Euclidean.index(&points).unwrap();
        assert!(index.own_pairs().tree().is_some());
        for queries in [points.select(&[0, 7, 1999]), grid(3, columns, 1e60, 0.0, 2)] {
            assert_exact(Distance::Euclidean, &points, &queries);
        }
    }
}

#[test]
fn searches_survive_outliers_and_groups_far_apart() {
    for far in [1e7, 1e30, 1e100] {
        let mut values = data::blobs(300, 20, 3, 1.0, 1)
            .0
            .to_dense::<f64>()
            .as_flat()
            .into_owned();
        values
            .iter_mut()
            .step_by(60)
            .for_each(|value| *value += far);
        let x: Matrix = Dense::new(300, 20, values).unwrap().into();
        let queries = x.select(&Vec::from_iter(0..12));
        assert_exact(Distance::Euclidean, &x, &queries);
        assert_exact(
            Distance::Euclidean,
            &data::blobs(300, 20, 3, 1.0, 2).0,
            &queries,
        );
    }
}

#[test]
fn searches_of_wide_sparse_rows_are_exact() {
    let (points, queries) = (
        data::sparse(300, 5000, 20, 3, 1).0,
        data::sparse(10, 6000, 20, 3, 2).0,
    );
    for distance in Distance::ALL {
        assert_exact(distance, &points, &queries);
    }
}

#[test]
fn searches_agree_at_every_simd_level() {
    at_every_simd_level("searches");
}

#[test]
fn storage_changes_no_bit() {
    for columns in [3, 37] {
        let x: Matrix = grid(200, columns, 0.3, 0.0, 4).to_dense::<f32>().into();
        let forms: [Matrix; 3] = [
            x.to_dense::<f64>().into(),
            x.to_sparse::<f32>().unwrap().into(),
            x.clone(),
        ];
        for distance in Distance::ALL {
            let expected = distance.index(&x).unwrap().nearest(&x, 4).unwrap();
            for (points, queries) in forms.iter().zip(forms.iter().cycle().skip(1)) {
                assert_eq!(
                    distance.index(points).unwrap().nearest(queries, 4).unwrap(),
                    expected
                );
            }
        }
    }
}

#[test]
fn distances_have_their_closed_forms() {
    let between = |distance: Distance, a: [f64; 2], b: [f64; 2]| {
        distance.index(&[a]).unwrap().nearest(&[b], 1).unwrap()[0][0].distance
    };
    for (distance, expected) in Distance::ALL.into_iter().zip([5.0, 7.0, 4.0, 1.0]) {
        assert!((between(distance, [3.0, 0.0], [0.0, 4.0]) - expected).abs() < 1e-15);
    }
    for unit in [1e-250, 1e250] {
        assert!(
            (between(Distance::Euclidean, [3.0 * unit, 0.0], [0.0, 4.0 * unit]) / unit - 5.0).abs()
                < 1e-14
        );
    }
    assert_eq!(between(Distance::Cosine, [1.0, 3.0], [7.0, 21.0]), 0.0);
    assert_eq!(between(Distance::Cosine, [0.0, 0.0], [0.0, 2.0]), 1.0);
    assert_eq!(between(Distance::Cosine, [0.0, 0.0], [0.0, 0.0]), 0.0);
    let index = Distance::Euclidean.index(&[[10_000.0_f32]]).unwrap();
    assert_eq!(
        index.nearest(&[[10_001.0_f32]], 1).unwrap()[0][0].distance,
        1.0
    );
}

#[test]
fn an_unseen_sparse_column_counts() {
    let query = Csr::from_entries(9, [[(0, 4.0), (8, 4.0)]]).unwrap();
    let index = Distance::Euclidean.index(&[[1.0, 0.0]]).unwrap();
    assert_eq!(index.nearest(&query, 1).unwrap()[0][0].distance, 5.0);
}

#[test]
fn a_tree_finds_many_neighbours_in_any_dimension() {
    let x = data::blobs(1000, 20, 4, 1.0, 3).0;
    let (tree, mut found) = (KdTree::new(&x).unwrap(), Nearest::new(Wanted::nearest(300)));
    let expected = Distance::Euclidean
        .index(&x)
        .unwrap()
        .nearest(&x.select(&[0, 1]), 300)
        .unwrap();
    for (query, expected) in expected.iter().enumerate() {
        found.clear();
        tree.search(&x.row_to_vec(query), &mut found);
        assert_eq!(found.unsorted()[299].row, expected[299].row);
        assert!(
            found
                .sorted()
                .iter()
                .zip(expected)
                .all(|(a, b)| a.row == b.row)
        );
    }
}

#[test]
fn a_closure_searches_like_the_distance_it_computes() {
    let numbers: Vec<i32> = (0..100).map(|i| i * 37 % 41).collect();
    let rows: Vec<_> = numbers.iter().map(|&number| [f64::from(number)]).collect();
    let apart = |a: &i32, b: &i32| f64::from(a.abs_diff(*b));
    let expected = Distance::Manhattan
        .index(&rows)
        .unwrap()
        .nearest(&rows, 7)
        .unwrap();
    let loaded: wideberth_neighbors::ClosureIndex<i32> =
        Format::Json.reload(&apart.index(&numbers).unwrap());
    assert_eq!(
        loaded.with_distance(apart).nearest(&numbers, 7).unwrap(),
        expected
    );
}

#[test]
fn bad_input_is_named() {
    let index = Distance::Euclidean.index(&[[0.0, 1.0]]).unwrap();
    let signed = |a: &f64, b: &f64| a - b;
    for (result, expected) in [
        (index.nearest(&[[0.0, f64::NAN]], 1), "row 0, column 1"),
        (index.nearest(&[[0.0, 1e200]], 1), "row 0, column 1: 1e200"),
        (index.nearest(&[[0.0]], 1), "1 columns"),
        (index.nearest(&[[0.0, 0.0]], 0), "k must be"),
        (index.within(&[[0.0, 0.0]], f64::NAN), "radius must be"),
        (
            signed.index(&[2.0]).unwrap().nearest(&[1.0], 1),
            "row 0 to point 0 is -1",
        ),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    let endless = r#"{"distance":"cosine","points":{"dense_f64":{"rows":99999999999,"columns":0,"values":[]}}}"#;
    assert!(serde_json::from_str::<MatrixIndex>(endless).is_err());
}

#[test]
fn a_reloaded_index_finds_the_same() {
    let x = grid(50, 3, 0.1, 1.0, 1);
    let index = Distance::Cosine.index(&x).unwrap();
    for format in Format::ALL {
        assert_eq!(
            format.reload::<MatrixIndex>(&index).nearest(&x, 3),
            index.nearest(&x, 3)
        );
    }
}
