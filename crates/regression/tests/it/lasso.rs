use std::sync::Mutex;

use wideberth_estimator::folds;
use wideberth_testkit::data;
use wideberth_vectors::{Row, Rows, with_rows};

use crate::*;

/// The mean product of each column with the residuals, which must sum to 0.
pub fn correlations(model: &LinearModel, x: &Matrix, y: &[f64]) -> Vec<f64> {
    let (mut sums, mut total) = (vec![0.0; x.columns()], 0.0);
    for (row, fit) in model.predict(x).unwrap().into_iter().enumerate() {
        let residual = (y[row] - fit) / y.len() as f64;
        total += residual;
        with_rows!(x, x => x.row(row).entries().for_each(|(j, x)| sums[j] += x * residual));
    }
    assert_close(&[total], &[0.0], 1e-9);
    sums
}

#[test]
fn the_lasso_agrees_with_scikit_learn() {
    let y = fixture("y");
    for x in [samples(6), sparse(&samples(6))] {
        let model = Lasso::new().alpha(0.3).tol(1e-12).fit(&x, y).unwrap();
        assert_close(&numbers(model.plane()), fixture("lasso"), 1e-9);
        let model = fitted(&ElasticNet::new().alpha(0.3).l1_ratio(0.4), &x, y, true);
        assert_close(&numbers(model.plane()), fixture("elastic net"), 1e-3);
        let path = Lasso::new()
            .n_alphas(8)
            .tol(1e-12)
            .path(&Data::new(&x, y).unwrap(), &Context::new());
        let points = path
            .unwrap()
            .into_iter()
            .flat_map(|model| [vec![model.alpha()], model.coefficients()].concat());
        assert_close(&Vec::from_iter(points), fixture("lasso path"), 1e-9);
    }
}

#[test]
fn wide_fits_meet_the_optimality_conditions() {
    let (x, classes) = data::sparse(150, 900, 30, 2, 1);
    let y: Vec<f64> = classes.into_iter().map(f64::from).collect();
    for x in [x.to_dense::<f64>().into(), x] {
        for ratio in [0.0, 0.3, 1.0] {
            let model = ElasticNet::new()
                .alpha(0.002)
                .l1_ratio(ratio)
                .tol(1e-12)
                .fit(&x, &y)
                .unwrap();
            assert!(model.report().unwrap().converged());
            for (pull, slope) in correlations(&model, &x, &y)
                .into_iter()
                .zip(model.coefficients())
            {
                let sign = (pull - 0.002 * (1.0 - ratio) * slope) / 0.002;
                let expected = if slope == 0.0 {
                    sign.clamp(-ratio, ratio)
                } else {
                    ratio.copysign(slope)
                };
                assert_close(&[sign], &[expected], 1e-3);
            }
        }
    }
}

#[test]
fn the_gap_bounds_the_distance_from_the_optimum() {
    let (x, y) = (matrix(600, fixture("wide").to_vec()), &fixture("y")[..12]);
    let report = |tol| {
        Lasso::new()
            .alpha(0.05)
            .tol(tol)
            .fit(&x, y)
            .unwrap()
            .report()
            .unwrap()
    };
    let variance = 2.0
        * Lasso::new()
            .alpha(1e9)
            .fit(&x, y)
            .unwrap()
            .report()
            .unwrap()
            .objective;
    let (rough, exact) = (report(1e-2), report(1e-13));
    assert!((0.0..=rough.gap * variance).contains(&(rough.objective - exact.objective)));
}

#[test]
fn a_tiny_penalty_leaves_the_line_alone() {
    let x = matrix(1, (100..120).map(f64::from));
    let y: Vec<f64> = (100..120).map(|x| 2.0 * f64::from(x) + 1.0).collect();
    for alpha in [1e-9, 1e-30, 0.0] {
        let model = Lasso::new().alpha(alpha).fit(&x, &y).unwrap();
        assert_close(&numbers(model.plane()), &[1.0, 2.0], 1e-8);
        assert!(model.report().unwrap().converged());
    }
}

#[test]
fn cross_validation_matches_separate_fits() {
    let (x, y, alphas) = (samples(6), fixture("y"), [3.0, 0.1, 0.001]);
    let (data, folds) = (
        Data::new(&x, y).unwrap(),
        folds::shuffled(80, 5, 0).unwrap(),
    );
    let errors = Mutex::new([0.0; 3]);
    let candidates = alphas.map(|alpha| Lasso::new().alpha(alpha));
    ElasticNet::fit_candidates(&candidates, &data, &folds, &Context::new(), &|trial| {
        let (fold, shared) = (&folds[trial.fold], trial.model?.predict(&x)?);
        let alone =
            candidates[trial.candidate].fit_with(&data.select(&fold.train)?, &Context::new())?;
        assert_close(&shared, &alone.predict(&x)?, 1e-3);
        let squares = fold
            .test
            .iter()
            .map(|&row| (shared[row] - y[row]).powi(2) / 80.0);
        errors.lock().unwrap()[trial.candidate] += squares.sum::<f64>();
        Ok(())
    })
    .unwrap();
    let (errors, model) = (
        errors.into_inner().unwrap(),
        Lasso::new().alphas(alphas).fit(&x, y).unwrap(),
    );
    assert_close(
        &Vec::from_iter(model.validation().iter().map(|point| point.mse)),
        &errors,
        1e-5,
    );
    assert_eq!(
        model.alpha(),
        if errors[1] < errors[2] { 0.1 } else { 0.001 }
    );
}

#[test]
fn a_gram_matrix_in_single_precision_keeps_the_tolerance() {
    // Nearly equal columns need large opposite slopes, which single precision cannot bear.
    let (x, y) = data::regression(3000, 80, 0.1, 1);
    let twins = changed(&x, |x| [&[x[1] + 0.01 * x[0]], &x[1..]].concat());
    for x in [x, twins] {
        let [loose, tight] =
            [1e-5, 1e-10].map(|tol| Lasso::new().alpha(1e-4).tol(tol).fit(&x, &y).unwrap());
        assert_close(
            &loose.predict(&x).unwrap(),
            &tight.predict(&x).unwrap(),
            1e-3,
        );
        let [loose, tight] = [loose, tight].map(|model| model.report().unwrap());
        assert!(loose.converged() && (loose.objective - tight.objective).abs() < 1e-5);
    }
}

#[test]
fn the_path_reaches_columns_in_small_units() {
    let (x, y) = (samples(6), fixture("y"));
    let units = [1e6, 1e-3, 1.0, 1e3, 1e-2, 1e5];
    let unscaled = changed(&x, |x| {
        x.iter().zip(units).map(|(x, unit)| x * unit).collect()
    });
    let best = Ols::new().fit(&x, y).unwrap().r2();
    for estimator in [Lasso::cross_validated(), ElasticNet::cross_validated()] {
        let found = estimator
            .fit(&unscaled, y)
            .unwrap()
            .score(&unscaled, y)
            .unwrap();
        assert!(found > best - 0.02, "{found} against {best}");
    }
}

#[test]
fn nearly_dependent_columns_take_few_sweeps() {
    let times = (0..200).map(|row| f64::from(row) / 2.0);
    let powers = matrix(
        8,
        times.clone().flat_map(|t| (1..=8).map(move |k| t.powi(k))),
    );
    let wave = Vec::from_iter(times.map(|t| (t / 10.0).sin()));
    let (wide, y) = data::regression(40, 200, 1.0, 1);
    let wide = changed(&wide, |x| {
        let column = |j: usize| (x[0] + 0.1 * x[j]) * 10_f64.powi(j as i32 % 4);
        (1..200).map(column).collect()
    });
    for (x, y) in [(powers, wave), (wide, y)] {
        let model = Lasso::new().alpha(0.01).max_iter(2000).fit(&x, &y).unwrap();
        assert!(model.report().unwrap().converged(), "{:?}", model.report());
        let pulls = correlations(&model, &x, &y);
        assert!(
            pulls[..3].iter().all(|pull| pull.abs() < 0.0101),
            "{pulls:?}"
        );
    }
}

/// Half the mean squared error, from the rows.
fn half_mse(fits: &[f64], y: &[f64]) -> f64 {
    let squares = fits.iter().zip(y).map(|(fit, y)| (fit - y).powi(2));
    0.5 * squares.sum::<f64>() / y.len() as f64
}

/// Three columns with a target, and `columns` mixtures of them that are off by up to `noise`.
fn of_rank_three(rows: usize, columns: usize, noise: f64) -> (Matrix, Matrix, Vec<f64>) {
    let (factors, y) = data::regression(rows, 3, 1.0, 1);
    let mixtures = changed(&factors, |x| {
        let wave = |k: usize| ((k * k) as f64).sin();
        let mixture = |j: usize| (0..3).map(|k| x[k] * wave(3 * j + k)).sum::<f64>();
        Vec::from_iter((0..columns).map(|j| mixture(j) + noise * (1e6 * mixture(j)).sin()))
    });
    (factors, mixtures, y)
}

#[test]
fn columns_dependent_but_for_rounding_do_not_lead_astray() {
    let times = matrix(1, (0..200).map(|row| f64::from(row) / 200.0));
    let powers = |most| changed(&times, |t| (1..=most).map(|k| t[0].powi(k)).collect());
    let wave = (0..200).map(|row| (0.03 * f64::from(row)).sin() + f64::from(row * row).sin() / 3.0);
    let mut cases = vec![((powers(6), powers(15), Vec::from_iter(wave)), 1e-6)];
    cases.extend([1e-6, 1e-7, 1e-8, 0.0].map(|noise| (of_rank_three(300, 20, noise), 1e-6)));
    // The residuals' form, and a Gram matrix in single precision.
    cases.extend([
        (of_rank_three(30, 40, 1e-8), 1e-6),
        (of_rank_three(5000, 60, 1e-7), 1e-4),
    ]);
    for (case, ((few, x, y), tol)) in cases.into_iter().enumerate() {
        let bound = half_mse(
            &Ols::new().fit(&few, &y).unwrap().predict(&few).unwrap(),
            &y,
        );
        for (alpha, ratio) in [(0.0, 1.0), (1e-12, 1.0), (1e-10, 1.0), (1e-14, 0.5)] {
            let estimator = ElasticNet::new().alpha(alpha).l1_ratio(ratio).tol(tol);
            let model = estimator.fit(&x, &y).unwrap();
            let penalty = |c: &f64| alpha * (ratio * c.abs() + 0.5 * (1.0 - ratio) * c * c);
            let objective = half_mse(&model.predict(&x).unwrap(), &y)
                + model.coefficients().iter().map(penalty).sum::<f64>();
            let report = model.report().unwrap();
            let place = format!("case {case} at {alpha}: {objective}, {bound}, {report:?}");
            assert!(objective < 1.001 * bound, "{place}");
            assert!(
                (objective - report.objective).abs() < 1e-3 * bound,
                "{place}"
            );
            assert!(report.iterations < 5000, "{place}");
        }
    }
}

#[test]
fn a_minimum_that_rounding_hides_is_not_claimed() {
    let (_, x, y) = of_rank_three(300, 20, 1e-7);
    let model = Lasso::new().alpha(0.0).fit(&x, &y).unwrap();
    assert_eq!(model.report().unwrap().stop, Stop::Precision);
}

#[test]
fn the_path_reaches_a_small_column_beside_dependent_large_ones() {
    let (_, x, y) = of_rank_three(300, 20, 1e-7);
    let small = |row: usize| ((row * row) as f64).sin();
    let row = |row| {
        [
            Vec::from_iter(x.row_to_vec(row).iter().map(|x| 1e6 * x)),
            vec![1e-4 * small(row)],
        ]
        .concat()
    };
    let x = matrix(21, (0..300).flat_map(row));
    let y = Vec::from_iter(y.iter().enumerate().map(|(row, y)| y + 3.0 * small(row)));
    let model = Lasso::cross_validated().fit(&x, &y).unwrap();
    assert!(half_mse(&model.predict(&x).unwrap(), &y) < 0.6);
}

#[test]
fn chance_correlations_do_not_lengthen_the_path() {
    let ((telling, y), (noise, _)) = (
        data::regression(150, 3, 1.0, 1),
        data::regression(150, 300, 1.0, 2),
    );
    let row = |row| {
        let mut noise = noise.row_to_vec(row);
        noise[..20].iter_mut().for_each(|x| *x *= 1e-8);
        [telling.row_to_vec(row), noise].concat()
    };
    let x = matrix(303, (0..150).flat_map(row));
    let path = Lasso::new()
        .n_alphas(2)
        .path(&Data::new(&x, &y).unwrap(), &Context::new())
        .unwrap();
    assert_close(&[path[0].alpha() / path[1].alpha()], &[1e3], 1e-9);
}
