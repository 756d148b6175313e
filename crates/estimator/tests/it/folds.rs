use rand::RngExt;
use wideberth_estimator::{Fold, folds, generator};

fn assert_partition(folds: &[Fold], rows: usize) {
    let sorted = |mut rows: Vec<usize>| {
        rows.sort_unstable();
        rows
    };
    let all: Vec<_> = (0..rows).collect();
    assert_eq!(
        sorted(folds.iter().flat_map(|fold| fold.test.clone()).collect()),
        all
    );
    for Fold { train, test } in folds {
        assert!(!train.is_empty() && !test.is_empty() && train.is_sorted() && test.is_sorted());
        assert_eq!(sorted([&train[..], test].concat()), all);
    }
}

fn labels(seed: u64) -> Vec<u32> {
    let mut random = generator(seed);
    (0..random.random_range(12..80))
        .map(|_| random.random_range(1..200_u32).ilog2())
        .collect()
}

fn count(rows: &[usize], labels: &[u32], class: u32) -> usize {
    rows.iter().filter(|&&row| labels[row] == class).count()
}

#[test]
fn stratified_folds_spread_rows_and_classes_evenly() {
    for seed in 0..200 {
        let (labels, k) = (labels(seed), 2 + seed as usize % 9);
        let folds = folds::stratified(&labels, k, seed).unwrap();
        assert_partition(&folds, labels.len());
        let even = |size: &dyn Fn(&Fold) -> usize| {
            folds.iter().map(size).max().unwrap() <= folds.iter().map(size).min().unwrap() + 1
        };
        assert!(even(&|fold| fold.test.len()));
        assert!((0..8).all(|class| even(&|fold| count(&fold.test, &labels, class))));
    }
}

#[test]
fn a_stratified_split_takes_its_share_and_keeps_every_class() {
    for seed in 0..200 {
        let (labels, fraction) = (labels(seed), [0.01, 0.2, 0.5, 0.99][seed as usize % 4]);
        let Fold { train, test } = folds::stratified_split(&labels, fraction, seed).unwrap();
        assert!(!test.is_empty());
        for &class in &labels {
            let (kept, held) = (count(&train, &labels, class), count(&test, &labels, class));
            assert!(kept > 0 && (held as f64 - fraction * (kept + held) as f64).abs() < 1.5);
        }
    }
    assert_eq!(folds::split(30, 0.1, 0).unwrap().test.len(), 3);
}

#[test]
fn groups_stay_together_in_balanced_folds() {
    let groups = ["a", "b", "a", "c", "d", "a", "b", "e", "c"];
    let folds = folds::grouped(&groups, 3, 1).unwrap();
    assert_partition(&folds, groups.len());
    for Fold { train, test } in folds {
        assert_eq!(test.len(), 3);
        assert!(
            test.iter()
                .all(|&held| train.iter().all(|&kept| groups[held] != groups[kept]))
        );
    }
}

#[test]
fn the_seed_decides_the_folds() {
    assert_eq!(folds::shuffled(50, 5, 1), folds::shuffled(50, 5, 1));
    assert_ne!(folds::shuffled(50, 5, 1), folds::shuffled(50, 5, 2));
}

#[test]
fn impossible_splits_are_refused() {
    for count in [0, 1, 4, usize::MAX] {
        assert!(folds::shuffled(3, count, 0).is_err());
    }
    let error = folds::grouped(&[1, 1, 2], 3, 0).unwrap_err();
    assert!(error.to_string().contains("number of groups, 2"));
    for (rows, fraction) in [(0, 0.5), (1, 0.5), (9, 0.0), (9, 1.0), (9, f64::NAN)] {
        assert!(folds::split(rows, fraction, 0).is_err());
    }
}
