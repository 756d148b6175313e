//! Every node against a search of all splits.

use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use wideberth_testkit::data;
use wideberth_tree::*;
use wideberth_vectors::{Dense, Matrix, Samples};

/// The weighted impurity of `(target, weight)` pairs.
type Cost = fn(&[(f64, f64)]) -> f64;

fn sum(cells: &[(f64, f64)], term: impl Fn(f64) -> f64) -> f64 {
    cells.iter().map(|&(y, weight)| weight * term(y)).sum()
}

fn share(cells: &[(f64, f64)], class: f64) -> f64 {
    sum(cells, |y| f64::from(y == class)) / sum(cells, |_| 1.0)
}

const GINI: Cost = |cells| sum(cells, |y| 1.0 - share(cells, y));
const ENTROPY: Cost = |cells| sum(cells, |y| -share(cells, y).log2());
const SQUARES: Cost = |cells| {
    let mean = sum(cells, |y| y) / sum(cells, |_| 1.0);
    sum(cells, |y| (y - mean).powi(2))
};

fn assert_optimal<V>(
    tree: &Tree<V>,
    x: &Matrix,
    cells: &[(f64, f64)],
    cost: Cost,
    min_leaf: usize,
) {
    let cost_of = |rows: &[usize]| cost(&Vec::from_iter(rows.iter().map(|&row| cells[row])));
    let mut awaited = vec![(0, Vec::from_iter(0..x.len()))];
    while let Some((position, rows)) = awaited.pop() {
        let node = &tree.nodes()[position];
        let parted = |column, threshold| -> (Vec<usize>, Vec<usize>) {
            rows.iter()
                .partition(|&&row| x.get(row, column) <= threshold)
        };
        let best = (0..x.columns())
            .flat_map(|column| {
                rows.iter()
                    .map(move |&row| parted(column, x.get(row, column)))
            })
            .filter(|(left, right)| left.len().min(right.len()) >= min_leaf)
            .map(|(left, right)| cost_of(&left) + cost_of(&right))
            .min_by(f64::total_cmp);
        assert_eq!(node.rows, rows.len());
        assert!((node.impurity * node.share * sum(cells, |_| 1.0) - cost_of(&rows)).abs() < 1e-9);
        let Some(split) = node.split else {
            assert!(
                best.is_none() || cost_of(&rows) < 1e-12,
                "a leaf could be split"
            );
            continue;
        };
        let (left, right) = parted(split.column, split.threshold);
        assert!(left.len().min(right.len()) >= min_leaf);
        assert!((cost_of(&left) + cost_of(&right) - best.unwrap()).abs() < 1e-9);
        let values =
            |rows: &[usize]| Vec::from_iter(rows.iter().map(|&row| x.get(row, split.column)));
        let below = values(&left).into_iter().fold(f64::MIN, f64::max);
        assert_eq!(
            split.threshold,
            below.midpoint(values(&right).into_iter().fold(f64::MAX, f64::min))
        );
        awaited.extend([(split.left, left), (split.right, right)]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_split_is_the_best(
        rows in vec(([-3..4, -1..2, -20..20], 0..4, 0.1..3.0), 1..40),
        min_leaf in 1..4_usize,
        [is_sparse, is_weighted] in any::<[bool; 2]>(),
    ) {
        let x: Matrix = Dense::from_rows(&Vec::from_iter(rows.iter().map(|row| row.0.map(f64::from))))?.into();
        let x = if is_sparse { x.to_sparse::<f32>()?.into() } else { x };
        let classes = Vec::from_iter(rows.iter().map(|row| row.1));
        let cells = Vec::from_iter(rows.iter().map(|row| (f64::from(row.1), if is_weighted { row.2 } else { 1.0 })));
        let (y, weights): (Vec<_>, Vec<_>) = cells.iter().copied().unzip();
        let data = Data::new(&x, &classes)?;
        let data = if is_weighted { data.weighted(&weights)? } else { data };
        for (criterion, cost) in [(Criterion::Gini, GINI), (Criterion::Entropy, ENTROPY)] {
            let tree = DecisionTreeClassifier::new().criterion(criterion).min_samples_leaf(min_leaf);
            assert_optimal(&*tree.fit_with(&data, &Context::new())?, &x, &cells, cost, min_leaf);
        }
        let tree = DecisionTreeRegressor::new().min_samples_leaf(min_leaf);
        assert_optimal(&tree.fit_with(&data.with_targets(y)?, &Context::new())?, &x, &cells, SQUARES, min_leaf);
    }
}

/// A limit on the leaves that is never reached keeps subtrees from being grown side by side.
#[test]
fn subtrees_that_grow_apart_make_the_same_tree() -> Result<()> {
    let (x, y) = data::blobs(6000, 12, 5, 2.0, 1);
    let tree = DecisionTreeClassifier::new();
    let model = tree.fit(&x, &y)?;
    assert!(model == tree.max_leaf_nodes(6000).fit(&x, &y)?);
    assert_eq!(model.score(&x, &y)?, 1.0);
    Ok(())
}
