use crate::*;

fn friedman() -> (Matrix, &'static [f64]) {
    (matrix(5, fixture("u").to_vec()), fixture("friedman"))
}

#[test]
fn the_gcv_agrees_with_earth() {
    for (name, (x, y)) in [
        ("earth friedman", friedman()),
        ("earth plane", (samples(6), fixture("y"))),
    ] {
        for (degree, earth) in (1..).zip(fixture(name)) {
            let found = Mars::new().degree(degree).fit(&x, y).unwrap().gcv_r2();
            assert!(
                found >= earth - 0.005,
                "{name}, degree {degree}: {found} for {earth}"
            );
        }
    }
}

#[test]
fn the_gcv_follows_from_the_predictions() {
    let (x, y) = friedman();
    let model = Mars::new().degree(2).fit(&x, y).unwrap();
    let mse = model
        .predict(&x)
        .unwrap()
        .iter()
        .zip(y)
        .map(|(fit, y)| (fit - y).powi(2))
        .sum::<f64>()
        / 300.0;
    let parameters = 1.0 + 2.5 * model.terms().len() as f64;
    assert_close(
        &[model.gcv()],
        &[mse / (1.0 - parameters / 300.0).powi(2)],
        1e-10,
    );
}

/// The RSS of a forward pass that refits for every parent, column and knot.
fn naive_forward(x: &Matrix, y: &[f64], steps: usize) -> f64 {
    let (mut terms, mut mse) = (vec![(None, vec![1.0; y.len()])], f64::MAX);
    for _ in 0..steps {
        let mut best = Vec::new();
        for (position, (used, parent)) in terms
            .iter()
            .enumerate()
            .filter(|(at, (used, _))| *at == 0 || used.is_some())
        {
            for column in (0..x.columns()).filter(|&column| *used != Some(column)) {
                let mut knots: Vec<f64> = (0..y.len())
                    .filter(|&row| parent[row] > 0.0)
                    .map(|row| x.get(row, column))
                    .collect();
                knots.sort_by(f64::total_cmp);
                let end = if position == 0 { 1 } else { 2 };
                for knot in knots.iter().take(knots.len().saturating_sub(end)).skip(end) {
                    let hinge = |sign: f64| {
                        (0..y.len()).map(move |row| {
                            parent[row] * (sign * (x.get(row, column) - knot)).max(0.0)
                        })
                    };
                    let pair = [1.0, -1.0]
                        .map(|sign| ((position == 0).then_some(column), hinge(sign).collect()));
                    let trial: Vec<(_, Vec<f64>)> = [&terms[..], &pair].concat();
                    let design = matrix(
                        trial.len(),
                        (0..y.len()).flat_map(|row| trial.iter().map(move |(_, term)| term[row])),
                    );
                    let found = Ols::new().fit(&design, y).unwrap().mse();
                    if found < mse {
                        (mse, best) = (found, trial);
                    }
                }
            }
        }
        terms = best;
    }
    mse
}

#[test]
fn the_fast_updates_find_the_knots_of_refitting() {
    let x = head(&samples(2), 30);
    let y: Vec<f64> = (0..30)
        .map(|row| (x.get(row, 0) * x.get(row, 1)).abs())
        .collect();
    let mars = Mars::new()
        .degree(2)
        .max_terms(7)
        .min_span(1)
        .end_span(1)
        .penalty(0.0);
    let fits = mars.fit(&x, &y).unwrap().predict(&x).unwrap();
    let mse = fits
        .iter()
        .zip(&y)
        .map(|(fit, y)| (fit - y).powi(2))
        .sum::<f64>()
        / 30.0;
    assert_close(&[mse], &[naive_forward(&x, &y, 3)], 1e-9);
}

#[test]
fn an_exact_surface_prints_as_its_formula() {
    let x = matrix(
        2,
        (0..121).flat_map(|k| [f64::from(k / 11 - 5), f64::from(k % 11)]),
    );
    let y: Vec<f64> = (0..121)
        .map(|row| 4.0 - 3.0 * (-2.0 - x.get(row, 0)).max(0.0) + 0.5 * x.get(row, 1))
        .collect();
    let model = Mars::new().degree(2).fit(&x, &y).unwrap();
    assert_eq!(model.to_string(), "4\n- 3 * max(0, -2 - x0)\n+ 0.5 * x1");
}
