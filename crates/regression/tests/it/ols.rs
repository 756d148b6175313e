use crate::*;

fn all_coefficients(model: &OlsModel) -> Vec<f64> {
    [vec![model.intercept()], model.coefficients()].concat()
}

#[test]
fn the_summary_agrees_with_statsmodels() {
    for (name, ols, columns) in [
        ("ols", Ols::new(), 6),
        ("ols weighted", Ols::new(), 6),
        ("ols origin", Ols::new().fit_intercept(false), 6),
        ("ols quadratic", Ols::new().degree(2), 2),
    ] {
        let x = samples(columns);
        let model = fitted(&ols, &x, fixture("y"), name == "ols weighted");
        let s = model.summary();
        let line = |e: &Estimate| {
            let [lower, upper] = e.interval.unwrap();
            [
                e.value,
                e.standard_error.unwrap(),
                e.t.unwrap(),
                e.p_value.unwrap(),
                lower,
                upper,
            ]
        };
        assert_within(
            &Vec::from_iter(s.estimates.iter().flat_map(line)),
            fixture(name),
            1e-9,
            0.0,
        );
        let [error, adjusted, f, p] =
            [s.residual_standard_error, s.adjusted_r2, s.f, s.f_p_value].map(Option::unwrap);
        let statistics = [error, s.r2, adjusted, f, p, s.log_likelihood, s.aic, s.bic];
        assert_within(
            &statistics,
            fixture(&format!("{name} statistics")),
            1e-9,
            0.0,
        );
        let x = head(&x, 3);
        let bands = [
            model.confidence_intervals(&x, 0.9).unwrap(),
            model.prediction_intervals(&x, 0.9).unwrap(),
        ];
        let ends: Vec<f64> = bands
            .concat()
            .iter()
            .flat_map(|band| [band.lower, band.upper])
            .collect();
        assert_close(&ends, fixture(&format!("{name} intervals")), 1e-10);
    }
}

/// Points of the polynomial with every coefficient 1 at whole numbers from `first` on, plus `noise`
/// times a difference of higher order, which is orthogonal to every polynomial of that degree.
fn exact_polynomial(degree: usize, first: f64, noise: f64) -> (Matrix, Vec<f64>) {
    let x: Vec<f64> = (0..21).map(|k| first + f64::from(k)).collect();
    let mut y: Vec<f64> = x
        .iter()
        .map(|x| (0..=degree).fold(0.0, |sum, _| sum * x + 1.0))
        .collect();
    let mut binomial = 1.0;
    for (k, y) in y.iter_mut().enumerate().take(degree + 2) {
        *y += noise * binomial;
        binomial = -binomial * (degree + 1 - k) as f64 / (k + 1) as f64;
    }
    assert!(y.iter().all(|y| y.abs() < 2_f64.powi(53)));
    (matrix(1, x), y)
}

#[test]
fn the_exact_answer_agrees_with_ill_conditioned_fits() {
    for (degree, first, noise) in [
        (5, 0.0, 0.0),
        (5, 0.0, 1e7),
        (10, 5.0, 1e3),
        (11, 0.0, 3.0),
        (3, 1990.0, 1e3),
    ] {
        let (x, y) = exact_polynomial(degree, first, noise);
        let powers = changed(&x, |x| (1..=degree).map(|k| x[0].powi(k as i32)).collect());
        let models = [
            Ols::new().degree(degree).fit(&x, &y),
            Ols::new().fit(&powers, &y),
        ]
        .map(Result::unwrap);
        for model in &models {
            assert_eq!(model.rank(), degree + 1);
            assert_close(&all_coefficients(model), &vec![1.0; degree + 1], 1e-13);
        }
        if noise > 0.0 {
            let [stable, plain] = models.map(|model| model.standard_errors().unwrap());
            assert_within(&plain, &stable, 1e-7, 0.0);
        }
    }
}

#[test]
fn a_high_degree_is_stable_on_time_stamps() {
    let curve = |k: f64| (k / 30.0).sin();
    let x = matrix(1, (0..400).map(|k| 1.7e9 + 3600.0 * f64::from(k)));
    let y: Vec<f64> = (0..400).map(|k| curve(k.into())).collect();
    let model = Ols::new().degree(30).fit(&x, &y).unwrap();
    assert_close(
        &model.predict(&[[1.7e9 + 3600.0 * 77.5]]).unwrap(),
        &[curve(77.5)],
        1e-12,
    );
}

#[test]
fn a_polynomial_through_the_origin_is_recovered() {
    let x = samples(2);
    let y: Vec<f64> = (0..80)
        .map(|row| x.get(row, 1) * (2.0 - x.get(row, 0) * x.get(row, 1)))
        .collect();
    let model = Ols::new()
        .degree(3)
        .fit_intercept(false)
        .fit(&x, &y)
        .unwrap();
    assert_close(
        &all_coefficients(&model),
        &[0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 0.0, 0.0, -1.0, 0.0],
        1e-12,
    );
    assert_eq!(
        model.summary_with_names(&["a", "b"]).estimates[7].name,
        "a b^2"
    );
}

#[test]
fn more_columns_than_rows_give_the_shortest_solution() {
    let model = Ols::new()
        .fit(&[[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], &[1.0, 3.0])
        .unwrap();
    assert_close(&all_coefficients(&model), &[2.0, -1.0, 1.0, 0.0], 1e-15);
    assert_eq!((model.rank(), model.standard_errors()), (2, None));
    assert!(model.prediction_intervals(&[[0.0; 3]], 0.9).is_err());
    assert!(!model.summary().to_string().contains("NaN"));

    let (x, y) = (matrix(600, fixture("wide").to_vec()), &fixture("y")[..12]);
    let limit = Ridge::new().alpha(1e-8).fit(&x, y).unwrap();
    assert_close(
        &all_coefficients(&Ols::new().fit(&x, y).unwrap()),
        &numbers(limit.plane()),
        1e-9,
    );
}

#[test]
fn aliased_columns_share_their_effect_and_are_named() {
    let (x, y) = (samples(2), fixture("y"));
    let plain = Ols::new().fit(&x, y).unwrap();
    let (b, errors) = (plain.coefficients(), plain.standard_errors().unwrap());
    let model = Ols::new()
        .fit(
            &changed(&x, |x| vec![1e7 * x[0], 1e-8 * x[1], 2e7 * x[0], 0.1]),
            y,
        )
        .unwrap();
    let shared = |values: &[f64]| [values[0] / 5e7, values[1] * 1e8, values[0] / 2.5e7, 0.0];
    assert_within(&model.coefficients(), &shared(&b), 1e-12, 0.0);
    assert_within(
        &model.standard_errors().unwrap(),
        &shared(&errors),
        1e-12,
        0.0,
    );
    assert_eq!(model.summary().aliased, ["x2", "x3"]);

    let one_hot = matrix(3, (0..27).map(|k| f64::from(k / 3 % 3 == k % 3)));
    let model = Ols::new()
        .fit(&one_hot, &[1.0, 2.0, 6.0].repeat(3))
        .unwrap();
    assert_close(&all_coefficients(&model), &[3.0, -2.0, -1.0, 3.0], 1e-14);
    assert_eq!(model.aliased(), [2]);

    // A sum of time stamps differs from the exact sum only by rounding.
    let stamps = changed(&x, |x| vec![1.7e9 + x[0], x[1], 1.7e9 + x[0] + x[1]]);
    assert_eq!(Ols::new().fit(&stamps, y).unwrap().aliased(), [2]);
}

#[test]
fn a_line_divides_by_n_and_by_n_less_two() {
    let line = Line::fit(&[0.0, 1.0, 2.0, 3.0], &[0.0, 2.0, 2.0, 4.0], None).unwrap();
    let found = [
        line.slope,
        line.intercept,
        line.mse,
        line.residual_standard_error.unwrap(),
    ];
    assert_close(&found, &[1.2, 0.2, 0.2, 0.4_f64.sqrt()], 1e-15);
}

#[test]
fn whole_weights_can_be_read_as_precisions() {
    let (x, twos) = (samples(3), [2.0; 80]);
    let data = Data::new(&x, fixture("y"))
        .unwrap()
        .weighted(&twos)
        .unwrap();
    let freedom = |weighting| {
        Ols::new()
            .weighting(weighting)
            .fit_with(&data, &Context::new())
            .unwrap()
            .residual_freedom()
    };
    assert_eq!(
        [Weighting::Auto, Weighting::Precisions].map(freedom),
        [156.0, 76.0]
    );
}

#[test]
fn the_rows_side_agrees_with_the_columns_side() {
    let (x, y) = (matrix(600, fixture("wide").to_vec()), &fixture("y")[..12]);
    let x = changed(&x, |row| {
        Vec::from_iter((1..).zip(&row[..150]).map(|(k, x)| 1e3 + f64::from(k) * x))
    });
    // A repeated row changes nothing, but makes the rows dependent.
    let rows = Vec::from_iter((0..12).chain([0]));
    let (again, y_again) = (
        x.select(&rows),
        Vec::from_iter(rows.iter().map(|&row| y[row])),
    );
    for ols in [Ols::new(), Ols::new().fit_intercept(false)] {
        let (found, expected) = (ols.fit(&x, y).unwrap(), ols.fit(&again, &y_again).unwrap());
        assert_within(
            &all_coefficients(&found),
            &all_coefficients(&expected),
            1e-7,
            1e-4,
        );
        assert_eq!(
            (found.rank(), found.aliased()),
            (expected.rank(), expected.aliased())
        );
    }
}

#[test]
fn a_large_fit_keeps_twelve_digits_with_or_without_refinement() {
    let (x, _) = wideberth_testkit::data::regression(10_000, 4, 0.0, 1);
    // Whole numbers make the targets exact, and each row comes with both signs of its residual.
    for (closeness, offset, residual) in [
        (0.0, 0.0, 2e3),
        (0.0, 1e4, 2e3),
        (1e3, 0.0, 1e6),
        (0.0, 0.0, 1.0),
    ] {
        let whole = |x: &[f64]| {
            x.iter()
                .map(|value| (1e3 * (value + closeness * x[0])).round() + offset)
                .collect()
        };
        let x = changed(&x, whole).select(&Vec::from_iter((0..20_000).map(|row| row / 2)));
        let target = |row: usize| {
            1e3 + x.row_to_vec(row).iter().sum::<f64>() + [residual, -residual][row % 2]
        };
        let model = Ols::new()
            .fit(&x, &Vec::from_iter((0..20_000).map(target)))
            .unwrap();
        assert_close(&all_coefficients(&model), &[1e3, 1.0, 1.0, 1.0, 1.0], 1e-12);
        assert_close(&[model.mse()], &[residual * residual], 1e-12);
    }
}
