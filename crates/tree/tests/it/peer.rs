//! Agreement with scikit-learn.

use wideberth_testkit::Fixture;
use wideberth_tree::*;

fn fixture() -> Fixture {
    Fixture::new(include_str!("../fixtures/scikit_learn.json"))
}

fn limited<C: Default>() -> [(&'static str, DecisionTree<C>); 4] {
    let tree = DecisionTree::new;
    [
        ("depth", tree().max_depth(3).min_samples_leaf(6)),
        ("leaves", tree().max_leaf_nodes(9).min_samples_split(25)),
        (
            "decrease",
            tree()
                .min_impurity_decrease(0.02)
                .min_weight_fraction_leaf(0.05),
        ),
        ("pruned", tree().ccp_alpha(0.02).min_samples_leaf(5)),
    ]
}

fn assert_importances<V>(fixture: &Fixture, name: &str, tree: &Tree<V>) {
    let mut by_column = [0.0; 3];
    tree.importances()
        .into_iter()
        .for_each(|(column, share)| by_column[column] = share);
    fixture.assert_close(&format!("{name} importances"), &by_column, 1e-10);
}

#[test]
fn classifiers_match_under_every_limit() -> Result<()> {
    let fixture = fixture();
    let (classes, weights): (Vec<u32>, Vec<f64>) = (fixture.get("classes"), fixture.get("weights"));
    let data = Data::new(&fixture.matrix("x"), &classes)?.weighted(&weights)?;
    for (name, criterion) in [("gini", Criterion::Gini), ("entropy", Criterion::Entropy)] {
        for (limits, tree) in limited::<Criterion>() {
            let model = tree.criterion(criterion).fit_with(&data, &Context::new())?;
            let (name, found) = (
                format!("{name} {limits}"),
                model.probabilities(&fixture.matrix("queries"))?,
            );
            fixture.assert_close(&name, &found.as_flat(), 1e-12);
            assert_importances(&fixture, &name, &model);
        }
    }
    Ok(())
}

#[test]
fn regressors_match_under_every_limit() -> Result<()> {
    let fixture = fixture();
    let (y, weights): (Vec<f64>, Vec<f64>) = (fixture.get("y"), fixture.get("weights"));
    let data = Data::new(&fixture.matrix("x"), &y)?.weighted(&weights)?;
    for (limits, tree) in limited::<SquaredError>() {
        let (name, model) = (
            format!("squares {limits}"),
            tree.fit_with(&data, &Context::new())?,
        );
        fixture.assert_close(&name, &model.predict(&fixture.matrix("queries"))?, 1e-12);
        assert_importances(&fixture, &name, &model);
    }
    Ok(())
}

#[test]
fn the_pruning_path_matches_and_pruning_follows_it() -> Result<()> {
    let fixture = fixture();
    let tree = DecisionTreeRegressor::new().min_samples_leaf(5);
    let model = tree.fit(&fixture.matrix("x"), &fixture.get::<Vec<f64>>("y"))?;
    let path = model.pruning_path();
    let (alphas, impurities): (Vec<_>, Vec<_>) = path
        .iter()
        .map(|step| (step.ccp_alpha, step.impurity))
        .unzip();
    fixture.assert_close("path alphas", &alphas, 1e-12);
    fixture.assert_close("path impurities", &impurities, 1e-12);
    for step in path {
        assert_eq!(model.clone().pruned(step.ccp_alpha).leaves(), step.leaves);
    }
    Ok(())
}
