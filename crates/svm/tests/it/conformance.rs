use wideberth_svm::kernel::ClosureBasis;
use wideberth_svm::*;
use wideberth_testkit::{Suite, data};

#[test]
fn svc() {
    let svc = Svc::default;
    let bad = [
        svc().c(0.0),
        svc().c(f64::NAN),
        svc().tol(-1.0),
        svc().cache_size(-1.0),
        Svc::new(Rbf::new(-1.0)),
    ];
    Suite::classifier(svc())
        .bad_parameters(bad)
        .bad_parameters([
            svc().class_weight([(7, -1.0)]),
            svc().class_weight([(8, 2.0)]),
        ])
        .run();
}

#[test]
fn svc_with_probabilities_and_balanced_classes() {
    let svc = Svc::default()
        .probabilities(true)
        .class_weight(ClassWeight::Balanced);
    Suite::classifier(svc.clone())
        .bad_parameters([svc.c(-1.0)])
        .run();
}

#[test]
fn svc_with_the_other_kernels() {
    for kernel in [
        MatrixKernel::Linear,
        Polynomial::new(2).coef0(1.0).into(),
        Sigmoid::new(0.01, 0.0).into(),
    ] {
        Suite::classifier(Svc::new(kernel))
            .bad_parameters([Svc::new(Sigmoid::new(1.0, f64::NAN).into())])
            .run();
    }
}

#[test]
fn svc_with_a_closure() {
    let kernel = |a: &i32, b: &i32| (-f64::from(a - b).powi(2) / 50.0).exp();
    let suite = Suite::classifier_on(
        Svc::new(kernel),
        data::slice(0..60),
        (0..60).map(|x| x / 7 % 3).collect(),
    );
    suite
        .bad_parameters([Svc::new(kernel).c(0.0)])
        .run_with(|model, format| {
            format
                .reload::<SvcModel<i32, ClosureBasis<i32>>>(model)
                .with_kernel(kernel)
        });
}

#[test]
fn nu_svc() {
    Suite::classifier(NuSvc::default())
        .bad_parameters([NuSvc::default().nu(0.0), NuSvc::default().nu(1.1)])
        .run();
}

#[test]
fn svr() {
    Suite::regressor(Svr::default().probabilities(true))
        .bad_parameters([Svr::default().epsilon(-0.1), Svr::default().c(0.0)])
        .run();
}

#[test]
fn nu_svr() {
    Suite::regressor(NuSvr::default())
        .bad_parameters([NuSvr::default().nu(2.0)])
        .run();
}

#[test]
fn one_class() {
    Suite::unlabelled(OneClass::default().nu(0.2))
        .also_compare(|model, x| Ok(model.decision_values(x)?.as_flat().into_owned()))
        .bad_parameters([OneClass::default().nu(0.0)])
        .run();
}
