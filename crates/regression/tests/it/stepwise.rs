use crate::*;

#[test]
fn each_search_agrees_with_r() {
    let x = samples(6);
    for (name, direction) in [
        ("forward 1", Direction::Forward),
        ("backward .", Direction::Backward),
        ("both .", Direction::Both),
        ("both 1", Direction::BothFromEmpty),
    ] {
        for (by, criterion) in [("aic", Criterion::Aic), ("bic", Criterion::Bic)] {
            let model = fitted(
                &Stepwise::new().direction(direction).criterion(criterion),
                &x,
                fixture("y"),
                true,
            );
            let mut found: Vec<f64> = model.moves().iter().map(|step| step.score).collect();
            found.extend(model.predict(&head(&x, 3)).unwrap());
            assert_close(&found, fixture(&format!("step {name} {by}")), 1e-11);
        }
    }
}

#[test]
fn p_values_are_those_of_the_t_test() {
    let (x, y) = (samples(6), fixture("y"));
    let criterion = Criterion::PValue {
        enter: 0.05,
        remove: 0.1,
    };
    let model = Stepwise::new().criterion(criterion).fit(&x, y).unwrap();
    let first = model.moves()[0];
    let full = Ols::new().fit(&x, y).unwrap().summary();
    assert_close(
        &[first.score],
        &[full.estimates[1 + first.column].p_value.unwrap()],
        1e-10,
    );
    assert!(
        model.ols().summary().estimates[1..]
            .iter()
            .all(|line| line.p_value.unwrap() <= 0.1)
    );
}

#[test]
fn a_proxy_leaves_once_its_parts_have_entered() {
    let x = changed(&samples(3), |x| {
        vec![x[0], x[1], x[0] + x[1] + 0.3 * x[2], x[0]]
    });
    let y: Vec<f64> = (0..80).map(|row| x.get(row, 0) + x.get(row, 1)).collect();
    let model = Stepwise::new()
        .direction(Direction::BothFromEmpty)
        .fit(&x, &y)
        .unwrap();
    assert_eq!((model.moves()[0].column, model.selected()), (2, vec![0, 1]));
    assert_close(&model.ols().coefficients(), &[1.0, 1.0, 0.0, 0.0], 1e-14);
}

#[test]
fn too_few_rows_rule_out_only_the_backward_search() {
    let (x, y) = (head(&samples(6), 5), &fixture("y")[..5]);
    assert!(Stepwise::new().fit(&x, y).unwrap().ols().residual_freedom() > 0.0);
    let error = Stepwise::new()
        .direction(Direction::Backward)
        .fit(&x, y)
        .unwrap_err();
    assert!(error.to_string().contains("forward"));
}
