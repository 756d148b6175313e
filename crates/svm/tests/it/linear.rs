//! The linear SVM, held to duality gaps that are computed here.

use wideberth_svm::*;
use wideberth_testkit::hard::{self, Ignores};
use wideberth_testkit::{Suite, data};

const LOSSES: [Loss; 2] = [Loss::Hinge, Loss::SquaredHinge];

/// One plane's problem: the zone in which each row costs nothing.
struct Problem<'a> {
    x: &'a Matrix,
    zones: Vec<[f64; 2]>,
    c: f64,
}

impl<'a> Problem<'a> {
    fn of_class(x: &'a Matrix, y: &[u32], class: u32, c: f64) -> Self {
        let zone = |&own: &u32| {
            if own == class {
                [1.0, f64::MAX]
            } else {
                [f64::MIN, -1.0]
            }
        };
        Self {
            x,
            zones: y.iter().map(zone).collect(),
            c,
        }
    }

    fn shortfalls(&self, values: &Scores, plane: usize) -> Vec<f64> {
        let values = values.rows().map(|row| row[plane]);
        values
            .zip(&self.zones)
            .map(|(value, &[low, high])| value.clamp(low, high) - value)
            .collect()
    }

    fn objective(&self, weights: &[f64], shortfalls: &[f64], power: i32) -> f64 {
        let loss: f64 = shortfalls.iter().map(|e| e.abs().powi(power)).sum();
        half_square(weights) + self.c * loss
    }

    /// The squared hinge's dual objective at the β that the shortfalls imply, made to sum to 0.
    fn squared_dual(&self, shortfalls: &[f64]) -> f64 {
        let total = |sign: f64| shortfalls.iter().map(|e| (sign * e).max(0.0)).sum::<f64>();
        let (up, down) = (total(1.0), total(-1.0));
        let (mut combined, mut dual) = (vec![0.0; self.x.columns()], 0.0);
        for (row, &e) in shortfalls.iter().enumerate().filter(|&(_, &e)| e != 0.0) {
            let beta = 2.0 * self.c * e * up.min(down) / if e > 0.0 { up } else { down };
            dual += beta * self.zones[row][usize::from(e < 0.0)] - beta * beta / (4.0 * self.c);
            combined
                .iter_mut()
                .zip(self.x.row_to_vec(row))
                .for_each(|(sum, value)| *sum += beta * value);
        }
        dual - half_square(&combined)
    }
}

fn half_square(values: &[f64]) -> f64 {
    values.iter().map(|value| 0.5 * value * value).sum()
}

/// Data for each solver: narrow, narrow and sparse, wide and dense, and wide and sparse.
fn shapes(classes: u32) -> [(Matrix, Vec<u32>); 4] {
    [
        data::blobs(300, 4, classes, 1.5, 1),
        data::sparse(300, 60, 4, classes, 2),
        data::blobs(60, 100, classes, 6.0, 3),
        data::sparse(300, 1500, 12, classes, 4),
    ]
}

#[test]
fn the_squared_hinge_closes_its_gap_for_every_class() -> Result<()> {
    for (x, y) in shapes(11) {
        let model = LinearSvc::new().c(2.0).tol(1e-10).fit(&x, &y)?;
        let (values, mut total) = (model.decision_values(&x)?, 0.0);
        for (class, weights) in model.coefficients().iter().enumerate() {
            let problem = Problem::of_class(&x, &y, class as u32, 2.0);
            let shortfalls = problem.shortfalls(&values, class);
            let objective = problem.objective(weights, &shortfalls, 2);
            assert!(objective - problem.squared_dual(&shortfalls) < 1e-5 * objective);
            total += objective;
        }
        assert!(
            model.report().converged() && (model.report().objective / total - 1.0).abs() < 1e-9
        );
    }
    Ok(())
}

/// The kernel solver's dual objective is a bound from another algorithm.
#[test]
fn the_hinge_closes_its_gap() -> Result<()> {
    for (x, y) in shapes(2) {
        for c in [0.01, 10.0] {
            let model = LinearSvc::new().loss(Loss::Hinge).c(c).fit(&x, &y)?;
            let problem = Problem::of_class(&x, &y, 1, c);
            let shortfalls = problem.shortfalls(&model.decision_values(&x)?, 0);
            let objective = problem.objective(&model.coefficients()[0], &shortfalls, 1);
            let dual = -Svc::new(Linear)
                .c(c)
                .tol(1e-7)
                .fit(&x, &y)?
                .report()
                .unwrap()
                .objective;
            assert!(
                (-1e-7..1.1e-4).contains(&(1.0 - dual / objective)),
                "{dual} and {objective}"
            );
        }
    }
    Ok(())
}

#[test]
fn regression_closes_its_gap() -> Result<()> {
    for (x, _) in shapes(2) {
        let (_, y) = data::regression(x.len(), 1, 1.0, 5);
        let problem = Problem {
            x: &x,
            zones: y.iter().map(|y| [y - 0.2, y + 0.2]).collect(),
            c: 0.5,
        };
        for (loss, power) in LOSSES.into_iter().zip([1, 2]) {
            let model = LinearSvr::new()
                .loss(loss)
                .c(0.5)
                .epsilon(0.2)
                .tol(1e-9)
                .fit(&x, &y)?;
            let shortfalls = problem.shortfalls(&model.decision_values(&x)?, 0);
            let dual = match loss {
                Loss::Hinge => {
                    -Svr::new(Linear)
                        .c(0.5)
                        .epsilon(0.2)
                        .tol(1e-7)
                        .fit(&x, &y)?
                        .report()
                        .unwrap()
                        .objective
                }
                Loss::SquaredHinge => problem.squared_dual(&shortfalls),
            };
            let objective = problem.objective(&model.coefficients()[0], &shortfalls, power);
            assert!(
                (1.0 - dual / objective).abs() < 1e-5,
                "{dual} and {objective}"
            );
        }
    }
    Ok(())
}

#[test]
fn wild_scales_a_huge_c_and_a_rare_class_converge() -> Result<()> {
    for loss in LOSSES {
        for (shape, (x, y)) in shapes(2).into_iter().enumerate() {
            let wild = hard::mapped(&x, |column, value| match column {
                0 => 1.7e9 + 1e7 * value,
                1 => 1e-8 * value,
                2 => 1e7 * value,
                _ => value,
            });
            for (x, c) in [(wild.to_sparse::<f64>()?.into(), 1.0), (x, 1e5)] {
                let model = LinearSvc::new().loss(loss).c(c).fit(&x, &y)?;
                assert!(
                    model.report().converged(),
                    "{loss:?} {shape} {c}: {:?}",
                    model.report()
                );
            }
        }
        let (x, _) = data::regression(2000, 3, 0.0, 1);
        let y = Vec::from_iter((0..2000).map(|row| row < 2));
        assert!(
            LinearSvc::new()
                .loss(loss)
                .fit(&x, &y)?
                .report()
                .converged()
        );
    }
    Ok(())
}

#[test]
fn closed_forms() -> Result<()> {
    // Without an intercept, ½w² + 2(1 − w)² is least at 0.8.
    let model = LinearSvc::new()
        .fit_intercept(false)
        .fit(&[[-1.0], [1.0]], &[0, 1])?;
    assert!((model.coefficients()[0][0] - 0.8).abs() < 1e-12 && model.intercepts() == [0.0]);
    let (x, y) = (
        [0.0, 1.0, 4.0, 5.0, 8.0, 9.0].map(|value| [value]),
        [0, 0, 1, 1, 2, 2],
    );
    let model = LinearSvc::new().class_weight([(0, 0.0)]).fit(&x, &y)?;
    assert_eq!(model.predict(&x)?, [1, 1, 1, 1, 2, 2]);
    let (x, y): (Vec<_>, Vec<_>) = (100..120)
        .map(f64::from)
        .map(|x| ([x], 2.0 * x + 1.7e9))
        .unzip();
    assert!((LinearSvr::new().fit(&x, &y)?.coefficients()[0][0] - 2.0).abs() < 1e-3);
    Ok(())
}

#[test]
fn they_conform() -> Result<()> {
    for loss in LOSSES {
        let svc = || LinearSvc::new().loss(loss);
        let bad = [
            svc().c(0.0),
            svc().tol(-1.0),
            svc().max_iter(0),
            svc().class_weight([(7, -1.0)]),
        ];
        Suite::classifier(svc()).bad_parameters(bad).run();
        let svc = LinearSvc::new().loss(loss);
        let (x, y) = data::sparse(120, 200, 8, 3, 1);
        Suite::classifier_on(svc.clone().tol(1e-6), x.to_dense::<f64>().into(), y)
            .bad_parameters([svc.clone().c(-1.0)])
            .run();
        hard::offsets_and_scales(
            &svc,
            data::blobs(200, 4, 3, 1.0, 1),
            Ignores::Shifts,
            u32::eq,
        );
        hard::degenerate_classes(&svc);
        hard::huge_indices(&svc);

        let svr = LinearSvr::new().loss(loss);
        Suite::regressor(svr.clone())
            .bad_parameters([svr.clone().epsilon(-1.0)])
            .run();
        let (x, y) = data::regression(200, 4, 0.5, 1);
        hard::damaged_files(&svr.fit(&x, &y)?, &x);
        hard::offsets_and_scales(&svr, (x, y), Ignores::Shifts, |a, b| (a - b).abs() < 1e-3);
        hard::degenerate_numbers(&svr, 1e-5);
    }
    Ok(())
}
