use wideberth_testkit::data;
use wideberth_vectors::{Row, Rows, with_rows};

use crate::*;

pub fn classes(name: &str) -> Vec<i32> {
    fixture(name).iter().map(|&class| class as i32).collect()
}

fn first_probabilities(model: &LogisticModel<i32>) -> Vec<f64> {
    model
        .probabilities(&head(&samples(6), 8))
        .unwrap()
        .as_flat()
        .into_owned()
}

#[test]
fn each_penalty_agrees_with_scikit_learn() {
    for x in [samples(6), sparse(&samples(6))] {
        for (name, ratio) in ["two", "three"]
            .into_iter()
            .flat_map(|name| [0.0, 0.5, 1.0].map(|ratio| (name, ratio)))
        {
            for (tol, tolerance) in [(1e-6, 1e-4), (1e-14, 1e-8)] {
                let model = fitted(
                    &Logistic::new().c(0.2).l1_ratio(ratio).tol(tol),
                    &x,
                    &classes(name),
                    true,
                );
                assert!(model.report().converged());
                assert_close(
                    &first_probabilities(&model),
                    fixture(&format!("logistic {name} {ratio}")),
                    tolerance,
                );
            }
        }
        let model = Logistic::new()
            .multi_class(MultiClass::OneVsRest)
            .fit(&x, &classes("three"))
            .unwrap();
        assert_close(&first_probabilities(&model), fixture("logistic rest"), 1e-5);
    }
}

#[test]
fn maximum_likelihood_agrees_with_statsmodels() {
    for name in ["two", "three"] {
        let model = Logistic::unpenalized()
            .fit(&samples(6), &classes(name))
            .unwrap();
        let found = [numbers(&model), numbers(model.standard_errors().unwrap())];
        assert_close(&found.concat(), fixture(&format!("logit {name}")), 1e-7);
    }
}

#[test]
fn every_optimizer_finds_the_same_model() {
    let descents =
        Optimizer::all().map(|optimizer| Solver::Descent(SgdRegressor::usual_descent(optimizer)));
    for solver in descents.into_iter().chain([Solver::Lbfgs]) {
        let model = fitted(
            &Logistic::new().c(0.2).solver(solver),
            &sparse(&samples(6)),
            &classes("three"),
            true,
        );
        assert_close(
            &first_probabilities(&model),
            fixture("logistic three 0"),
            0.02,
        );
    }
}

#[test]
fn wide_fits_meet_the_optimality_conditions() {
    let sets = [
        (data::sparse(300, 5000, 40, 7, 1), 2.0),
        (data::blobs(300, 250, 5, 8.0, 1), 0.02),
    ];
    for (&((ref x, ref y), c), ratio) in sets.iter().flat_map(|set| [(set, 0.0), (set, 1.0)]) {
        let model = Logistic::new()
            .c(c)
            .l1_ratio(ratio)
            .tol(1e-13)
            .fit(x, y)
            .unwrap();
        let probabilities = model.probabilities(x).unwrap();
        for (class, slopes) in model.coefficients().iter().enumerate() {
            let mut pulls = vec![0.0; x.columns()];
            for row in 0..300 {
                let residual =
                    c * (f64::from(y[row] as usize == class) - probabilities[row][class]);
                with_rows!(x, x => x.row(row).entries().for_each(|(j, x)| pulls[j] += x * residual));
            }
            let expected = slopes.iter().zip(&pulls).map(|(&slope, pull)| match slope {
                0.0 => pull.clamp(-ratio, ratio),
                _ => ratio.copysign(slope) + (1.0 - ratio) * slope,
            });
            assert_close(&pulls, &Vec::from_iter(expected), 1e-4);
        }
    }
}

#[test]
fn separation_is_reported() {
    let x = matrix(1, [0.0, 1.0, 2.0, 2.0, 3.0, 4.0]);
    for solver in [Solver::Newton, Solver::Lbfgs] {
        let fit = |y: [i32; 6]| Logistic::unpenalized().solver(solver).fit(&x, &y).unwrap();
        for y in [[0, 0, 0, 1, 1, 1], [0, 0, 1, 1, 1, 1], [0, 1, 0, 1, 0, 2]] {
            assert_eq!(fit(y).report().stop, Stop::Separation);
            assert!(fit(y).standard_errors().is_none());
        }
        assert!(fit([0, 1, 0, 1, 0, 1]).report().converged());
    }
    assert!(
        Logistic::new()
            .c(1e9)
            .fit(&x, &[0, 0, 1, 1, 1, 1])
            .unwrap()
            .report()
            .converged()
    );
}

#[test]
fn a_vanishing_column_ends_at_once() {
    for ratio in [0.0, 1.0] {
        let model = Logistic::new()
            .l1_ratio(ratio)
            .fit(&[[1e-200], [0.0]], &[1, 0])
            .unwrap();
        assert!(model.report().converged() && model.report().iterations <= 1);
    }
}

#[test]
fn units_and_repeated_columns_do_not_change_maximum_likelihood() {
    let (x, y) = (samples(3), classes("three"));
    let moved = changed(&x, |x| {
        vec![x[0] + 1.7e9, 1e-8 * x[1], 1e7 * x[2], 4.0, 1e-8 * x[1]]
    });
    let [expected, found] = [x, moved].map(|x| {
        let model = Logistic::unpenalized().fit(&x, &y).unwrap();
        assert!(model.report().converged());
        model.probabilities(&x).unwrap()
    });
    assert_close(&found.as_flat(), &expected.as_flat(), 1e-6);
}

#[test]
fn a_class_without_weight_is_absent() {
    let data = Data::new(&[[0.0], [1.0], [2.0]], &['a', 'b', 'c']).unwrap();
    let fit = |weights| Logistic::new().fit_with(&data.clone().weighted(weights)?, &Context::new());
    assert_eq!(fit(&[0.0, 1.0, 1.0]).unwrap().classes(), ['b', 'c']);
    assert!(
        fit(&[0.0, 0.0, 1.0])
            .unwrap_err()
            .to_string()
            .contains("two classes")
    );
}

#[test]
fn a_search_steered_in_single_precision_agrees_with_one_in_double() {
    let (x, y) = data::blobs(1301, 51, 3, 6.0, 1);
    let [rough, exact] =
        [x.clone(), sparse(&x)].map(|x| Logistic::new().c(0.01).tol(1e-12).fit(&x, &y).unwrap());
    assert_close(&numbers(&rough), &numbers(&exact), 1e-7);
    assert!(rough.report().iterations <= exact.report().iterations + 1);
}

#[test]
fn one_far_row_does_not_end_the_fit_early() {
    let (x, y) = (samples(2), classes("two"));
    for logistic in [
        Logistic::new(),
        Logistic::new().l1_ratio(1.0),
        Logistic::unpenalized(),
    ] {
        let expected = logistic.tol(1e-12).fit(&x, &y).unwrap();
        for far in [1e6_f64, 1.7e9, 1e12] {
            // On the side where its class is certain, the row adds no loss.
            let outlier = [far.copysign(expected.coefficients()[0][0]), 0.0];
            let x = matrix(
                2,
                x.to_dense::<f64>().as_flat().iter().copied().chain(outlier),
            );
            let found = logistic
                .fit(&x, &[&y[..], &[y.iter().max().copied().unwrap()]].concat())
                .unwrap();
            assert!(
                found.report().converged(),
                "{logistic:?} {far}: {:?}",
                found.report()
            );
            assert_close(&numbers(&found), &numbers(&expected), 1e-3);
        }
    }
}

#[test]
fn a_head_start_from_a_sample_leads_to_the_optimum() {
    let (x, y) = wideberth_testkit::data::blobs(9000, 3, 3, 1.0, 1);
    let [newton, lbfgs] = [Solver::Newton, Solver::Lbfgs].map(|solver| {
        Logistic::new()
            .solver(solver)
            .tol(1e-9)
            .fit(&x, &y)
            .unwrap()
    });
    assert!(newton.report().converged());
    assert_close(&numbers(&newton), &numbers(&lbfgs), 1e-4);
}

#[test]
fn a_dense_fit_agrees_with_a_sparse_one_at_any_width() {
    for (columns, classes) in [(7, 3), (8, 2), (13, 4), (17, 5), (21, 2)] {
        let (x, y) = wideberth_testkit::data::blobs(61, columns, classes, 1.0, 1);
        let single: Matrix = x.to_dense::<f32>().into();
        let fit = |x: &Matrix| numbers(&Logistic::new().tol(1e-14).fit(x, &y).unwrap());
        let expected = fit(&sparse(&single));
        assert_close(&fit(&single), &expected, 1e-7);
        assert_close(&fit(&single.to_dense::<f64>().into()), &expected, 1e-7);
    }
}
