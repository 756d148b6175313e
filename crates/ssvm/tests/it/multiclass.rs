use serde::Deserialize;
use wideberth_ssvm::{
    Attribute, Classify, Csr, Fit, Matrix, MatrixModel, MulticlassModel, MulticlassSvm, Predict,
    Samples, Solver,
};
use wideberth_testkit::{Format, Suite, data, hard::mapped};

use crate::{RESCALINGS, SOLVERS, assert_close, assert_fails};

#[derive(Deserialize)]
struct Reference {
    x: Vec<Vec<f64>>,
    y: Vec<usize>,
    fits: Vec<Solution>,
}

#[derive(Deserialize)]
struct Solution {
    c: f64,
    objective: f64,
    weights: Vec<Vec<f64>>,
}

fn reference() -> Reference {
    serde_json::from_str(include_str!("../fixtures/liblinear.json")).unwrap()
}

#[test]
fn both_solvers_conform() {
    for solver in SOLVERS {
        let svm = || MulticlassSvm::default().solver(solver).c(0.02).tol(1e-6);
        let bad = [
            svm().c(0.0),
            svm().tol(-1.0),
            svm().max_iter(0),
            svm().loss(|_, _| 1.0),
            svm().loss(|a, b| f64::from(a - b)),
        ];
        Suite::classifier(svm()).bad_parameters(bad).run();
    }
}

#[test]
fn both_solvers_match_liblinear() {
    let Reference { x, y, fits } = reference();
    for (solver, fit) in SOLVERS
        .into_iter()
        .flat_map(|solver| fits.iter().map(move |fit| (solver, fit)))
    {
        let model = MulticlassSvm::default()
            .solver(solver)
            .c(fit.c)
            .tol(1e-7)
            .fit(&x, &y)
            .unwrap();
        assert!(model.report().converged(), "{solver:?} at {}", fit.c);
        assert_close(model.report().objective, fit.objective, 1e-6);
        assert_close(model.dual_objective(), fit.objective, 1e-6);
        for (attribute, &class, weight) in model.weights().iter() {
            let Attribute::Number(column) = attribute else {
                panic!("{attribute}")
            };
            assert!((weight - fit.weights[class][column as usize]).abs() < 5e-3);
        }
    }
}

#[test]
fn the_objective_matches_brute_force_with_any_loss_and_many_classes() {
    let loss = |truth: &u32, predicted: &u32| {
        f64::from(truth.abs_diff(*predicted)).sqrt() * if truth < predicted { 2.0 } else { 1.0 }
    };
    for (classes, rescaling) in [
        (3, RESCALINGS[0]),
        (3, RESCALINGS[1]),
        (40, RESCALINGS[0]),
        (260, RESCALINGS[0]),
    ] {
        let (x, y) = data::blobs(classes as usize + 40, 4, classes, 1.0, 1);
        let [first, second] = SOLVERS.map(|solver| {
            let svm = MulticlassSvm::default()
                .loss(loss)
                .rescaling(rescaling)
                .solver(solver);
            let model = svm.c(0.002).tol(1e-2).fit(&x, &y).unwrap();
            let scores = model.class_scores(&x).unwrap();
            let slack = |(row, truth): (usize, &u32)| {
                let violation = |class: &u32| {
                    rescaling.violation(
                        loss(truth, class),
                        scores[row][*truth as usize] - scores[row][*class as usize],
                    )
                };
                model.classes().iter().map(violation).fold(0.0, f64::max)
            };
            let squares: f64 = model
                .weights()
                .iter()
                .map(|(.., weight)| weight * weight)
                .sum();
            assert_close(
                model.report().objective,
                0.5 * squares + 0.002 * y.iter().enumerate().map(slack).sum::<f64>(),
                1e-10,
            );
            assert!(model.report().converged());
            model
        });
        assert!(first.dual_objective() <= second.report().objective + 1e-12);
        assert!(second.dual_objective() <= first.report().objective + 1e-12);
    }
}

#[test]
fn two_opposite_points_share_the_margin_at_any_scale() {
    for (solver, scale) in [
        (SOLVERS[1], 1.0),
        (SOLVERS[0], 1.0),
        (SOLVERS[0], 1e4),
        (SOLVERS[0], 2f64.powi(31)),
    ] {
        let svm = MulticlassSvm::default().c(100.0).tol(1e-9).solver(solver);
        let model = svm.fit(&[[scale], [-scale]], &["a", "b"]).unwrap();
        let weights: Vec<f64> = model
            .weights()
            .iter()
            .map(|(.., weight)| weight * scale)
            .collect();
        assert_close(weights[0], 0.5, 1e-4);
        assert_close(weights[1], -0.5, 1e-4);
    }
}

#[test]
fn degenerate_data_gives_the_obvious_model_or_an_error() {
    for solver in SOLVERS {
        let svm = MulticlassSvm::default().solver(solver);
        let lone = svm.fit(&[[1.0]], &[7]).unwrap();
        assert!(lone.report().converged() && lone.predict_one(&[-3.0]) == Ok(7));
        for tiny in [0.0, 1e-200] {
            let report = svm.fit(&[[tiny], [0.0]], &[0, 1]).unwrap().report();
            assert!(report.converged() && report.objective == 2.0, "{report:?}");
        }
        assert_fails(svm.fit(&[[1e200], [0.0]], &[0, 1]), "overflow");
        assert_fails(svm.c(1e308).fit(&[[1.0], [1.0]], &[0, 1]), "overflow");
    }
}

#[test]
fn memory_follows_the_entries_and_not_the_largest_column() {
    let x: Matrix = Csr::new(
        1 << 31,
        vec![0, 1, 2],
        vec![3, (1 << 31) - 1],
        vec![1.0, 1.0],
    )
    .unwrap()
    .into();
    let model = MulticlassSvm::default().fit(&x, &[0, 1]).unwrap();
    assert_eq!(model.predict(&x.select(&[1, 0])).unwrap(), [1, 0]);
}

#[test]
fn a_feature_function_gives_the_model_of_its_matrix() {
    let Reference { x, y, .. } = reference();
    // Each value arrives in two halves, which must add up.
    let halves = MulticlassSvm::new(|row: &Vec<f64>, features| {
        for (column, value) in row.iter().enumerate().chain(row.iter().enumerate()) {
            features.weighted(&format!("x{column}"), value / 2.0);
        }
    });
    let (named, plain) = (
        halves.fit(&x, &y).unwrap(),
        MulticlassSvm::default().fit(&x, &y).unwrap(),
    );
    assert_eq!(named.report(), plain.report());
    assert_eq!(named.predict(&x), plain.predict(&x));
}

#[test]
fn a_warm_start_saves_iterations_and_keeps_the_answer() {
    let Reference { x, y, fits } = reference();
    for solver in SOLVERS {
        let svm = || {
            MulticlassSvm::default()
                .c(fits[1].c)
                .tol(1e-5)
                .solver(solver)
        };
        let cold = svm().fit(&x, &y).unwrap();
        let rough = svm()
            .solver(Solver::BlockCoordinate)
            .tol(1e-4)
            .fit(&x, &y)
            .unwrap();
        let loaded: MulticlassModel<(), usize> =
            Format::Json.reload(&cold.clone().with_features(()));
        for warm in [
            svm().warm_start(&cold),
            svm().warm_start(&rough),
            svm().warm_start(&loaded),
        ] {
            let report = warm.fit(&x, &y).unwrap().report();
            assert!(report.iterations < cold.report().iterations, "{solver:?}");
            assert_close(report.objective, fits[1].objective, 2e-5);
        }
        let other_c = svm().c(fits[2].c).tol(0.01).fit(&x, &y).unwrap();
        let other_labels = svm()
            .fit(
                &x[..20],
                &Vec::from_iter(y[..20].iter().map(|class| class + 1)),
            )
            .unwrap();
        for earlier in [other_c, other_labels] {
            assert_close(
                svm()
                    .warm_start(&earlier)
                    .fit(&x, &y)
                    .unwrap()
                    .dual_objective(),
                fits[1].objective,
                2e-5,
            );
        }
    }
}

#[test]
fn without_a_tolerance_the_fit_runs_to_the_limit() {
    for solver in SOLVERS {
        let svm = MulticlassSvm::default()
            .solver(solver)
            .tol(0.0)
            .max_iter(70);
        assert_eq!(
            svm.fit(&[[1.0], [-1.0]], &[0, 1])
                .unwrap()
                .report()
                .iterations,
            70
        );
    }
}

#[test]
fn cutting_plane_rounds_do_not_grow_with_the_rows() {
    let [few, many] = [200, 3200].map(|rows| {
        let (x, y) = data::blobs(rows, 5, 4, 2.0, 3);
        let svm = MulticlassSvm::default()
            .solver(Solver::CuttingPlane)
            .tol(0.01);
        svm.c(10.0 / rows as f64)
            .fit(&x, &y)
            .unwrap()
            .report()
            .iterations
    });
    assert!(4 * many <= 5 * few, "{few} rounds became {many}");
}

#[test]
fn a_bias_is_a_constant_column() {
    let (x, y) = ([[1.0], [2.0], [6.0], [7.0]], [0, 0, 1, 1]);
    let (svm, longer) = (MulticlassSvm::default().tol(1e-12), x.map(|[x]| [x, 2.0]));
    let (model, expected) = (
        svm.clone().bias(2.0).fit(&x, &y).unwrap(),
        svm.fit(&longer, &y).unwrap(),
    );
    assert_eq!(model.predict(&x).unwrap(), y);
    let at_zero = expected.class_scores(&[[0.0, 2.0]]).unwrap();
    let empty = Csr::<f64>::new(1, vec![0, 0], Vec::new(), Vec::new()).unwrap();
    for found in [
        model.intercepts(),
        model.class_scores(&empty).unwrap()[0].to_vec(),
    ] {
        assert_close(found[1], at_zero[0][1], 1e-6);
    }
}

/// ½‖w‖² + Σξ, from the model's own weights and scores.
fn primal(model: &MatrixModel<u32>, x: &Matrix, y: &[u32]) -> f64 {
    let scores = model.class_scores(x).unwrap();
    let slack = |(row, &truth): (usize, &u32)| {
        let margin = |class: u32| scores[row][truth as usize] - scores[row][class as usize];
        let violation = |&class: &u32| f64::from(class != truth) - margin(class);
        model.classes().iter().map(violation).fold(0.0, f64::max)
    };
    let squares: f64 = model.weights().iter().map(|(.., w)| w * w).sum();
    0.5 * squares + y.iter().enumerate().map(slack).sum::<f64>()
}

#[test]
fn unscaled_columns_and_repeated_rows_take_few_passes() {
    let (x, y) = data::blobs(300, 4, 3, 0.5, 2);
    let x = mapped(&x, |column, value| value * [100.0, 30.0, 1.0, 0.1][column]);
    let rows = Vec::from_iter((0..900).map(|row| row * row % 299));
    let mut repeated = Vec::from_iter(rows.iter().map(|&row| y[row]));
    repeated[800..].rotate_left(1);
    for (x, y) in [(x.select(&rows), repeated), (x, y)] {
        let model = MulticlassSvm::default().max_iter(1000).fit(&x, &y).unwrap();
        assert!(model.report().converged(), "{:?}", model.report());
        assert_close(model.report().objective, primal(&model, &x, &y), 1e-9);
    }
}

#[test]
fn separable_data_takes_few_passes_at_any_c() {
    let (x, y) = data::blobs(180, 13, 3, 0.7, 1);
    for c in [1e2, 1e4, 1e6] {
        let report = MulticlassSvm::default().c(c).fit(&x, &y).unwrap().report();
        assert!(
            report.converged() && report.iterations < 250,
            "{c}: {report:?}"
        );
    }
}

#[test]
fn a_fit_that_stops_short_beats_zero_weights_and_shorter_fits() {
    let (x, y) = data::blobs(200, 5, 2, 1.5, 4);
    let income = |column, value| {
        if column == 0 {
            5e4 + 2e4 * value
        } else {
            value
        }
    };
    let x = mapped(&x, income);
    let objective = |solver, limit| {
        let svm = MulticlassSvm::default().solver(solver).max_iter(limit);
        let model = svm.fit(&x, &y).unwrap();
        let objective = model.report().objective;
        assert_close(objective, primal(&model, &x, &y), 1e-9);
        assert!(objective <= 200.0, "{solver:?} at {limit}: {objective}");
        objective
    };
    for solver in SOLVERS {
        for limit in [1, 2, 5, 40] {
            objective(solver, limit);
        }
    }
    let objectives = [128, 140, 320, 1000].map(|limit| objective(Solver::BlockCoordinate, limit));
    assert!(objectives[1..].iter().all(|&later| later <= objectives[0]));
    assert!(
        objectives[3] <= objectives[2] && objectives[3] < 0.9 * objectives[0],
        "{objectives:?}"
    );
}

#[test]
fn wide_dense_rows_give_the_model_of_their_attributes() {
    let (x, y) = data::blobs(30, 70, 3, 0.2, 3);
    let rows = Vec::from_iter((0..30).map(|row| x.row_to_vec(row)));
    for rescaling in RESCALINGS {
        let by_attributes = MulticlassSvm::new(|row: &Vec<f64>, features| {
            (0..)
                .zip(row)
                .for_each(|(column, &value)| features.number(column, value));
            features.weighted("bias", 2.0);
        });
        let expected = by_attributes
            .rescaling(rescaling)
            .tol(1e-6)
            .fit(&rows, &y)
            .unwrap();
        for solver in SOLVERS {
            let svm = MulticlassSvm::default()
                .bias(2.0)
                .rescaling(rescaling)
                .solver(solver);
            let model = svm.clone().tol(1e-4).fit(&x, &y).unwrap();
            assert_close(model.report().objective, primal(&model, &x, &y), 1e-9);
            assert_close(model.report().objective, expected.report().objective, 2e-4);
            let continued = svm.warm_start(&model).fit(&x, &y).unwrap().report();
            assert!(continued.converged() && continued.iterations < model.report().iterations);
        }
    }
}
