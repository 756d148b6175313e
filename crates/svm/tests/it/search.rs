//! Candidates that share work give the models of separate fits.

use std::sync::Mutex;

use wideberth_estimator::{Trial, folds};
use wideberth_svm::*;
use wideberth_testkit::data;

use crate::assert_close;

fn check<Y: Clone + Sync, H: Head, E: Fit<Matrix, Y, Model = SvmModel<H>>>(
    candidates: &[E],
    x: &Matrix,
    y: &[Y],
) {
    let (data, folds) = (
        Data::new(x, y).unwrap(),
        folds::shuffled(y.len(), 3, 0).unwrap(),
    );
    let trials = Mutex::new(Vec::new());
    let keep = |trial| {
        trials.lock().unwrap().push(trial);
        Ok(())
    };
    E::fit_candidates(candidates, &data, &folds, &Context::new(), &keep).unwrap();
    let mut seen = Vec::new();
    for Trial {
        candidate,
        fold,
        model,
    } in trials.into_inner().unwrap()
    {
        seen.push(candidate * 3 + fold);
        let separate = candidates[candidate]
            .fit_with(&data.select(&folds[fold].train).unwrap(), &Context::new());
        match [model, separate].map(|model| model?.decision_values(x)) {
            [Ok(shared), Ok(separate)] => {
                assert_close(&shared.as_flat(), &separate.as_flat(), 1e-3)
            }
            [shared, separate] => assert_eq!(shared, separate),
        }
    }
    seen.sort_unstable();
    assert_eq!(seen, Vec::from_iter(0..3 * candidates.len()));
}

#[test]
fn classifiers() {
    let (x, y) = data::blobs(240, 70, 3, 5.0, 1);
    let svc = |gamma: Gamma, c| Svc::new(Rbf::new(gamma)).c(c).tol(1e-6);
    let mut candidates: Vec<_> = [10.0, 0.1, -1.0, 1.0]
        .iter()
        .flat_map(|&c| [svc(Gamma::Scale, c), svc(1e-4.into(), c)])
        .collect();
    candidates.extend([
        svc(Gamma::Scale, 1.0).class_weight([(1, 0.2)]),
        svc(Gamma::Scale, 3.0).probabilities(true),
        svc((-1.0).into(), 1.0),
    ]);
    check(&candidates, &x, &y);
    check(
        &[0.3, 1.0, 0.5].map(|nu| NuSvc::default().nu(nu).tol(1e-6)),
        &x,
        &y,
    );
}

#[test]
fn wide_rows_whose_distances_are_shared() {
    let (x, y) = data::blobs(330, 220, 3, 9.0, 3);
    let x = x.select(&Vec::from_iter((0..330).map(|row| row % 320)));
    // The smaller cache holds only some of the distances.
    for cache_size in [200.0, 0.2] {
        let svc = |(gamma, c)| {
            Svc::new(Rbf::new(gamma))
                .c(c)
                .tol(1e-4)
                .cache_size(cache_size)
        };
        check(&[(1e-5, 1.0), (1e-4, 1.0), (1e-4, 0.3)].map(svc), &x, &y);
    }
}

#[test]
fn regressors() {
    let (x, y) = data::regression(150, 3, 0.3, 2);
    check(
        &[(10.0, 0.1), (1.0, 0.5), (1.0, 0.0), (0.1, 9.0)]
            .map(|(c, epsilon)| Svr::default().c(c).epsilon(epsilon).tol(1e-6)),
        &x,
        &y,
    );
}
