use crate::*;

#[test]
fn the_evidence_agrees_with_scikit_learn() {
    let model = BayesianRegression::new()
        .fit(&samples(6), fixture("y"))
        .unwrap();
    let found = [
        &[model.intercept()],
        model.coefficients(),
        &[model.prior_precision(), model.noise_precision()],
    ];
    assert_close(&found.concat(), fixture("bayesian"), 1e-5);
    assert_close(model.standard_errors(), fixture("bayesian errors"), 1e-5);
}

#[test]
fn a_given_prior_has_the_conjugate_posterior() {
    let prior = BayesianRegression::new()
        .prior_mean(vec![3.0])
        .prior_precision(4.0)
        .noise_precision(2.0);
    let model = prior
        .fit(&[[9.0], [10.0], [11.0]], &[0.0, 1.0, 2.0])
        .unwrap();
    // The data's slope 1 and the prior's 3 both have the precision 4.
    assert_close(
        &[model.intercept(), model.coefficients()[0]],
        &[-19.0, 2.0],
        1e-14,
    );
    let covariance = [1.0 / 6.0 + 100.0 / 8.0, -10.0 / 8.0, -10.0 / 8.0, 1.0 / 8.0];
    assert_close(&model.covariance().unwrap().as_flat(), &covariance, 1e-14);

    // The variance is least at the mean of the data.
    let least = 1.0 / 2.0 + 1.0 / 6.0;
    let variances = model
        .predictive_variances(&[[0.0], [10.0], [12.0]])
        .unwrap();
    assert_close(&variances, &[least + 12.5, least, least + 0.5], 1e-14);
    let band = model.prediction_intervals(&[[10.0]], 0.95).unwrap()[0];
    assert_close(
        &[band.upper],
        &[1.0 + 1.959_963_984_540 * least.sqrt()],
        1e-9,
    );

    let draws = model.sample(20_000, 1);
    let moment = |k: usize| {
        let products = draws
            .iter()
            .map(|draw| [draw[0] + 19.0, draw[1] - 2.0])
            .map(|d| d[k / 2] * d[k % 2]);
        products.sum::<f64>() / 20_000.0
    };
    assert_within(&[0, 1, 2, 3].map(moment), &covariance, 0.04, 0.0);
}

#[test]
fn empty_columns_change_nothing_though_the_rows_side_takes_over() {
    let (x, y) = (head(&samples(6), 6), &fixture("y")[..6]);
    let wide = changed(&x, |row| [row, &[0.0; 600]].concat());
    let [narrow, wide] = [x, wide].map(|x| {
        BayesianRegression::new()
            .noise_precision(1.0)
            .fit(&x, y)
            .unwrap()
    });
    assert_close(&wide.coefficients()[..6], narrow.coefficients(), 1e-6);
}

#[test]
fn the_rows_side_gives_the_posterior_of_the_columns_side() {
    let (even, y) = (matrix(600, fixture("wide").to_vec()), &fixture("y")[..12]);
    let even = changed(&even, |x| x.iter().map(|x| x.max(0.0)).collect());
    let uneven = changed(&even, |x| [&[1e9 * x[0]], &x[1..]].concat());
    let (queries, weights) = (
        changed(&even, |x| [&x[7..], &x[..7]].concat()),
        &fixture("w")[..12],
    );
    for (x, intercept) in [(sparse(&even), true), (even, false), (uneven, true)] {
        let data = Data::new(&x, y).unwrap().weighted(weights).unwrap();
        let usual = BayesianRegression::new()
            .fit_intercept(intercept)
            .prior_mean(vec![0.01; 600])
            .noise_precision(2.0);
        let chosen = usual.fit_with(&data, &Context::new()).unwrap();
        let given = usual
            .prior_precision(chosen.prior_precision())
            .fit_with(&data, &Context::new())
            .unwrap();
        let chosen: BayesianModel = wideberth_testkit::Format::Json.reload(&chosen);
        let [found, expected] = [chosen, given].map(|model| {
            let covariance = model.covariance().unwrap().as_flat().into_owned();
            [
                model.predict(&queries).unwrap(),
                model.predictive_variances(&queries).unwrap(),
                model.standard_errors().to_vec(),
                covariance,
            ]
            .concat()
        });
        assert_close(&found, &expected, 1e-9);
    }
}

#[test]
fn wide_rows_that_tell_nothing_leave_the_prior() {
    for y in [&[7.0][..], &[6.0, 8.0]] {
        let x = matrix(600, vec![1.0; 600 * y.len()]);
        let model = BayesianRegression::new()
            .prior_precision(4.0)
            .fit(&x, y)
            .unwrap();
        assert_close(&model.predict(&x).unwrap()[..1], &[7.0], 1e-12);
        assert_close(model.standard_errors(), &[0.5; 600], 1e-12);
        assert_close(&model.covariance().unwrap()[1][1..3], &[0.25, 0.0], 1e-12);
    }
}

#[test]
fn wide_errors_keep_their_digits_when_the_noise_is_tiny() {
    let (x, y) = wideberth_testkit::data::regression(40, 600, 0.0, 1);
    // The first row measures the first slope alone.
    let unit = (0..600).map(|j| f64::from(j == 0));
    let x = matrix(600, unit.chain((1..40).flat_map(|row| x.row_to_vec(row))));
    let estimator = BayesianRegression::new()
        .fit_intercept(false)
        .noise_precision(1e16);
    let model = estimator.fit(&x, &y).unwrap();
    // The fit at a training row is as uncertain as the noise, which a new value adds again.
    assert_within(
        &model.predictive_variances(&x).unwrap(),
        &[2e-16; 40],
        1e-6,
        0.0,
    );
    assert_within(&model.standard_errors()[..1], &[1e-8], 1e-6, 0.0);
}
