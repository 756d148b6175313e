//! The conformance suite, hard inputs, and rules.

use wideberth_testkit::hard::{self, Ignores};
use wideberth_testkit::{Format, Suite, data};
use wideberth_tree::*;

#[test]
fn classifiers_conform() {
    for criterion in [Criterion::Gini, Criterion::Entropy] {
        let tree = DecisionTreeClassifier::new().criterion(criterion);
        let bad = [
            tree.max_depth(0),
            tree.max_leaf_nodes(1),
            tree.min_samples_split(1),
            tree.min_samples_leaf(0),
            tree.min_weight_fraction_leaf(0.6),
            tree.min_impurity_decrease(-1.0),
            tree.ccp_alpha(f64::NAN),
        ];
        Suite::classifier(tree)
            .bad_parameters(bad)
            .tolerance(1e-12)
            .run();
        hard::offsets_and_scales(
            &tree.max_depth(4),
            data::blobs(200, 4, 3, 1.5, 1),
            Ignores::Scales,
            u32::eq,
        );
        hard::degenerate_classes(&tree);
        hard::huge_indices(&tree);
    }
}

#[test]
fn the_regressor_conforms() {
    let tree = DecisionTreeRegressor::new();
    Suite::regressor(tree)
        .bad_parameters([tree.max_depth(0)])
        .tolerance(1e-12)
        .run();
    hard::offsets_and_scales(
        &tree.max_depth(4),
        data::regression(200, 4, 0.5, 1),
        Ignores::Scales,
        |a, b| (a - b).abs() < 1e-12,
    );
    hard::degenerate_numbers(&tree, 0.0);
}

#[test]
fn damaged_files_are_refused_or_harmless() -> Result<()> {
    let (x, y) = data::blobs(20, 2, 3, 1.0, 1);
    hard::damaged_files(&DecisionTreeClassifier::new().fit(&x, &y)?, &x);
    Ok(())
}

#[test]
fn the_scale_of_targets_and_weights_does_not_matter() -> Result<()> {
    let (x, y) = data::regression(100, 3, 0.5, 1);
    let y = Vec::from_iter(y.iter().map(|y| (y * 1024.0).round()));
    let splits = |y: &[f64], weight: f64| -> Result<Vec<_>> {
        let weights = [weight; 100];
        let model = DecisionTreeRegressor::new()
            .fit_with(&Data::new(&x, y)?.weighted(&weights)?, &Context::new())?;
        Ok(model.nodes().iter().map(|node| node.split).collect())
    };
    for (factor, offset, weight) in [
        (1.0, 1.7e12, 0.1),
        (1e-200, 0.0, 1e200),
        (1e100, 0.0, 1e-200),
    ] {
        let changed = Vec::from_iter(y.iter().map(|y| factor * y + offset));
        assert_eq!(splits(&changed, weight)?, splits(&y, 1.0)?);
    }
    Ok(())
}

#[test]
fn extreme_and_neighbouring_values_are_parted() -> Result<()> {
    let one = 1.0_f64.next_up();
    let x = [
        f64::MIN,
        -5e-324,
        0.0,
        5e-324,
        one,
        one.next_up(),
        f64::MAX.next_down(),
        f64::MAX,
    ]
    .map(|value| [value]);
    let y = [0, 1, 0, 1, 0, 1, 0, 1];
    assert_eq!(DecisionTreeClassifier::new().fit(&x, &y)?.predict(&x)?, y);
    Ok(())
}

#[test]
fn ties_go_to_the_widest_gap_then_the_lowest_column_then_the_lowest_threshold() -> Result<()> {
    let tree = DecisionTreeClassifier::new();
    for offset in [-9.0, -1.5, 9.0] {
        let x = [0.0, 1.0, 2.0, 3.0].map(|value| [value + offset; 2]);
        let split = tree.fit(&x, &[0, 1, 1, 0])?.nodes()[0].split.unwrap();
        assert_eq!((split.column, split.threshold), (0, offset + 0.5));
    }
    let x = [[0.0, 0.0], [40.0, 0.1], [60.0, 0.9], [100.0, 1.0]];
    let model = tree.fit(&x, &[0, 0, 1, 1])?;
    assert_eq!(model.importances(), [(1, 1.0)]);
    Ok(())
}

#[test]
fn a_very_deep_tree_needs_no_stack() {
    const ROWS: u32 = 5000;
    let work = || -> Result<()> {
        let (x, y): (Vec<_>, Vec<_>) = (0..ROWS).map(|row| ([f64::from(row)], row % 2)).unzip();
        let model = DecisionTreeClassifier::new().fit(&x, &y)?;
        assert_eq!(model.depth(), y.len() - 1);
        for format in Format::ALL {
            assert_eq!(
                format
                    .reload::<TreeClassifierModel<u32>>(&model)
                    .predict(&x)?,
                y
            );
        }
        assert_eq!(model.pruning_path().last().map(|step| step.leaves), Some(1));
        assert!(
            model
                .rules(&["x"])
                .to_string()
                .ends_with("[depth 4999] x > 4998.5: 1 (100% of 1 row)\n")
        );
        Ok(())
    };
    let thread = std::thread::Builder::new()
        .stack_size(128 << 10)
        .spawn(work);
    assert_eq!(thread.unwrap().join().unwrap(), Ok(()));
}

#[test]
fn rules_show_round_thresholds_and_what_is_hidden() -> Result<()> {
    let x = [[0.1], [0.2], [2.4], [2.5]];
    let model =
        DecisionTreeRegressor::new().fit(&x, &[1.7e9, 1.7e9 + 1.0, 1.7e9 + 50.0, 1.7e9 + 50.0])?;
    let all = "age <= 1.3\n|  age <= 0.15: 1700000000 (1 row)\n|  age > 0.15: 1700000001 (1 row)\nage > 1.3: 1700000050 (2 rows)\n";
    assert_eq!(model.rules(&["age"]).to_string(), all);
    let root = "always: 1700000025.25 (4 rows), split further into 3 leaves\n";
    assert_eq!(model.rules_to_depth(&["age"], 0).to_string(), root);
    Ok(())
}

#[test]
fn rules_keep_every_digit_that_parts_the_rows() -> Result<()> {
    for [low, high] in [[1.7e15, 1.7e15 + 1.0], [0.3_f64.next_down(), 0.3]] {
        let model = DecisionTreeClassifier::new().fit(&[[low], [high]], &[0, 1])?;
        let rules = model.rules(&["x"]);
        let printed: f64 = rules.0[1].condition["x <= ".len()..].parse().unwrap();
        assert!((low..high).contains(&printed), "{rules}");
    }
    Ok(())
}

#[test]
fn labels_that_never_repeat_are_refused() {
    let (x, y): (Vec<_>, Vec<_>) = (0..3000).map(|row| ([f64::from(row)], row)).unzip();
    let error = DecisionTreeClassifier::new().fit(&x, &y).unwrap_err();
    assert!(error.to_string().contains("needs regression"), "{error}");
}
