use wideberth_testkit::data::{blobs, regression, sparse};
use wideberth_vectors::{Matrix, Samples};

#[test]
fn a_longer_set_begins_with_the_shorter_one() {
    let generators: [fn(usize, u64) -> Matrix; 3] = [
        |rows, seed| blobs(rows, 4, 3, 0.5, seed).0,
        |rows, seed| regression(rows, 4, 0.5, seed).0,
        |rows, seed| sparse(rows, 40, 5, 3, seed).0,
    ];
    for generate in generators {
        assert_eq!(generate(9, 1).select(&[0, 1, 2, 3]), generate(4, 1));
        assert_ne!(generate(4, 2), generate(4, 1));
    }
}

#[test]
fn targets_follow_the_documented_rules() {
    let (x, y) = blobs(7, 4, 3, 0.0, 1);
    assert_eq!(y, [0, 1, 2, 0, 1, 2, 0]);
    assert_eq!(x.row_to_vec(1), x.row_to_vec(4));
    assert_ne!(x.row_to_vec(1), x.row_to_vec(2));

    let (x, y) = regression(3, 2, 0.0, 1);
    assert_eq!(y[2], 1.0 + (x.get(2, 0) + x.get(2, 1) / 2.0));

    let (x, _) = sparse(2, 6, 6, 2, 1);
    let own: Vec<bool> = x.row_to_vec(1).iter().map(|&value| value >= 1.0).collect();
    assert_eq!(own, [false, true, false, true, false, true]);
}
