//! The gap and objective, recomputed in double precision from the returned model, on problems
//! large enough for single precision, shrinking and the cache.

use wideberth_svm::*;
use wideberth_testkit::data;
use wideberth_vectors::slices;

use crate::{assert_close, mapped};

/// Checks ½ βᵀKβ − yᵀβ + ε‖β‖₁, with `bounds(row)` on β, for an RBF or linear kernel.
#[track_caller]
fn assert_optimal<H>(
    model: &SvmModel<H>,
    x: &Matrix,
    y: &[f64],
    epsilon: f64,
    bounds: impl Fn(usize) -> (f64, f64),
) {
    let rows = x.to_dense::<f64>();
    let terms: Vec<_> = model
        .coefficients()
        .terms(0)
        .map(|(vector, beta)| (model.support()[vector], beta))
        .collect();
    let kernel = |i: usize, j: usize| match model.kernel().gamma() {
        Some(gamma) => (-gamma * slices::squared_distance(&rows[i], &rows[j])).exp(),
        None => slices::dot(&rows[i], &rows[j]),
    };
    let sums: Vec<f64> = (0..x.len())
        .map(|i| terms.iter().map(|&(j, beta)| beta * kernel(i, j)).sum())
        .collect();
    let mut betas = vec![0.0; x.len()];
    terms.iter().for_each(|&(row, beta)| betas[row] = beta);

    let (mut highest, mut lowest, mut objective) = (f64::MIN, f64::MAX, 0.0);
    for (row, &beta) in betas.iter().enumerate() {
        let ((lower, upper), score) = (bounds(row), y[row] - sums[row]);
        let slack = 1e-12 * (upper - lower);
        assert!((lower - slack..=upper + slack).contains(&beta));
        if beta < upper - slack {
            highest = highest.max(score - if beta >= 0.0 { epsilon } else { -epsilon });
        }
        if beta > lower + slack {
            lowest = lowest.min(score + if beta <= 0.0 { epsilon } else { -epsilon });
        }
        objective += beta * (sums[row] / 2.0 - y[row]) + epsilon * beta.abs();
    }
    let (report, bias) = (model.report().unwrap(), model.bias().unwrap());
    assert!(
        report.converged() && highest - lowest <= 2e-3,
        "gap {}, {report:?}",
        highest - lowest
    );
    assert!(highest - 2e-3 <= bias && bias <= lowest + 2e-3);
    assert_close(&[report.objective / objective], &[1.0], 1e-5);
    assert_close(
        &[betas.iter().sum()],
        &[0.0],
        1e-10 * betas.iter().map(|beta| beta.abs()).sum::<f64>(),
    );
    assert_close(
        &model.decision_values(x).unwrap().as_flat(),
        &Vec::from_iter(sums.iter().map(|sum| sum + bias)),
        1e-6,
    );
}

#[track_caller]
fn check_svc(svc: Svc<MatrixKernel, u32>, c: f64, x: &Matrix, classes: &[u32]) -> SvcModel<u32> {
    let model = svc.c(c).fit(x, classes).unwrap();
    let y: Vec<_> = classes
        .iter()
        .map(|&class| 2.0 * f64::from(class) - 1.0)
        .collect();
    assert_optimal(&model, x, &y, 0.0, |row| {
        ((c * y[row]).min(0.0), (c * y[row]).max(0.0))
    });
    let signs: Vec<_> = model
        .decision_values(x)
        .unwrap()
        .rows()
        .map(|value| u32::from(value[0] >= 0.0))
        .collect();
    assert_eq!(model.predict(x).unwrap(), signs);
    model
}

fn rbf() -> Svc<MatrixKernel, u32> {
    Svc::new(Rbf::default().into())
}

#[test]
fn every_kind_of_column() {
    let (dense, classes) = data::blobs(700, 40, 2, 4.0, 1);
    check_svc(rbf(), 1.0, &dense, &classes);
    check_svc(Svc::new(MatrixKernel::Linear), 0.1, &dense, &classes);
    check_svc(
        rbf(),
        1.0,
        &mapped(&dense, |_, _, value| f64::from(value > 0.0)),
        &classes,
    );
    check_svc(
        rbf(),
        1.0,
        &mapped(&dense, |_, _, value| (value - 4.0).max(0.0)),
        &classes,
    );
    let (sparse, classes) = data::sparse(500, 900, 12, 2, 2);
    check_svc(rbf(), 10.0, &sparse, &classes);
}

#[test]
fn wide_rows_with_any_cache() {
    let (x, classes) = data::blobs(900, 750, 2, 15.0, 3);
    for cache_size in [200.0, 1.5, 0.0] {
        check_svc(rbf().cache_size(cache_size), 3.0, &x, &classes);
    }
}

#[test]
fn a_huge_penalty() {
    let (x, classes) = data::blobs(600, 3, 2, 1.5, 4);
    check_svc(rbf(), 1e5, &x, &classes);
}

#[test]
fn a_class_of_one_in_a_thousand() {
    let (x, _) = data::blobs(4000, 5, 2, 1.0, 5);
    check_svc(
        rbf(),
        10.0,
        &x,
        &Vec::from_iter((0..4000).map(|row| u32::from(row % 1000 == 0))),
    );
}

#[test]
fn many_equal_rows_with_either_label() {
    let (x, classes) = data::blobs(3000, 3, 2, 1.0, 6);
    check_svc(
        rbf(),
        2.0,
        &mapped(&x, |_, _, value| value.round()),
        &classes,
    );
}

#[test]
fn shrinking_and_the_selection_rule_do_not_change_the_solution() {
    let (x, classes) = data::blobs(2000, 4, 2, 1.5, 7);
    let variants = [
        rbf(),
        rbf().shrinking(false),
        rbf().selection(Selection::MaximalViolatingPair),
    ];
    let values = variants.map(|svc| {
        check_svc(svc, 100.0, &x, &classes)
            .decision_values(&x)
            .unwrap()
    });
    values
        .iter()
        .for_each(|other| assert_close(&other.as_flat(), &values[0].as_flat(), 0.05));
}

#[test]
fn regression_with_outlying_rows() {
    let (x, y) = data::regression(2500, 4, 0.5, 8);
    let x = mapped(
        &x,
        |row, _, value| if row % 500 < 2 { value + 300.0 } else { value },
    );
    let model = Svr::new(Rbf::new(0.5)).c(10.0).fit(&x, &y).unwrap();
    assert_optimal(&model, &x, &y, 0.1, |_| (-10.0, 10.0));
}

#[test]
fn the_nu_machines_solve_their_equivalent_problems() {
    let (x, classes) = data::blobs(1500, 4, 2, 1.0, 9);
    let model = NuSvc::default().nu(0.45).fit(&x, &classes).unwrap();
    let Summary {
        equivalent: c,
        bounded,
        support_vectors,
        ..
    } = model.summaries()[0];
    assert!(bounded <= 675 && support_vectors >= 675);
    let twin = check_svc(rbf(), c, &x, &classes);
    assert_close(
        &model.decision_values(&x).unwrap().as_flat(),
        &twin.decision_values(&x).unwrap().as_flat(),
        0.02,
    );
    assert_close(&[twin.summaries()[0].equivalent], &[0.45], 1e-3);

    let (x, y) = data::regression(1200, 3, 0.5, 10);
    let model = NuSvr::default().nu(0.3).fit(&x, &y).unwrap();
    let twin = Svr::default()
        .epsilon(model.summaries()[0].equivalent)
        .fit(&x, &y)
        .unwrap();
    assert_close(
        &model.predict(&x).unwrap(),
        &twin.predict(&x).unwrap(),
        0.01,
    );
}

#[test]
fn a_large_fit_has_the_same_bits_on_any_number_of_threads() {
    for (columns, classes) in [(10, 2), (300, 3)] {
        let (x, y) = data::blobs(2400, columns, classes, 8.0, 11);
        let fit = |threads| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            pool.install(|| {
                Svc::default()
                    .cache_size(4.0)
                    .fit(&x, &y)?
                    .decision_values(&x)
            })
            .unwrap()
        };
        assert_eq!(fit(1), fit(4));
    }
}
