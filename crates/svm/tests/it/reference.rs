//! Decision values against those of LIBSVM, from `fixtures/libsvm.py`.

use std::collections::BTreeMap;

use serde::Deserialize;
use wideberth_svm::*;

use crate::assert_close;

#[derive(Deserialize)]
struct Fixture {
    x: Vec<[f64; 3]>,
    targets: Vec<f64>,
    classes: Vec<u8>,
    weights: Vec<f64>,
    queries: Vec<[f64; 3]>,
    decisions: BTreeMap<String, BTreeMap<String, Vec<f64>>>,
}

#[test]
fn every_machine_and_kernel_matches_libsvm() -> Result<()> {
    let Fixture {
        x,
        targets,
        classes,
        weights,
        queries,
        decisions,
    } = serde_json::from_str(include_str!("../fixtures/libsvm.json")).unwrap();
    let options = Options {
        tolerance: 1e-9,
        ..Options::default()
    };
    for (name, expected) in decisions {
        let kernel = |gamma: Gamma| match name.as_str() {
            "linear" => MatrixKernel::Linear,
            "polynomial" => Polynomial::new(2).gamma(gamma).coef0(1.0).into(),
            "rbf" => Rbf::new(gamma).into(),
            _ => Sigmoid::new(0.02, -0.5).into(),
        };
        let (usual, weighted) = (
            kernel(Gamma::Scale),
            Svc::new(kernel(0.3.into())).c(2.0).class_weight([(0, 3.0)]),
        );
        let shifted: Vec<_> = x.iter().map(|row| row.map(|value| value + 1.0)).collect();
        let found = [
            (
                "svc",
                Svc::new(usual)
                    .c(2.0)
                    .options(options)
                    .fit(&x, &classes)?
                    .decision_values(&queries)?,
            ),
            (
                "weighted",
                weighted
                    .options(options)
                    .fit_with(
                        &Data::new(&x, &classes)?.weighted(&weights)?,
                        &Context::new(),
                    )?
                    .decision_values(&queries)?,
            ),
            (
                "nu_svc",
                NuSvc::new(usual)
                    .nu(0.613)
                    .options(options)
                    .fit(&x, &classes)?
                    .decision_values(&queries)?,
            ),
            (
                "svr",
                Svr::new(usual)
                    .c(2.0)
                    .epsilon(0.2)
                    .options(options)
                    .fit(&x, &targets)?
                    .decision_values(&queries)?,
            ),
            (
                "nu_svr",
                NuSvr::new(usual)
                    .c(2.0)
                    .nu(0.41)
                    .options(options)
                    .fit(&x, &targets)?
                    .decision_values(&queries)?,
            ),
            (
                "one_class",
                OneClass::new(usual)
                    .nu(0.31)
                    .options(options)
                    .fit(&shifted)?
                    .decision_values(&queries)?,
            ),
        ];
        for (machine, values) in found {
            println!("{name} {machine}");
            // LIBSVM rounds its kernel values to single precision.
            assert_close(&values.as_flat(), &expected[machine], 1e-4);
        }
    }
    Ok(())
}
