use criterion::Criterion;
use wideberth::regression::*;
use wideberth_testkit::data;

pub fn measure(criterion: &mut Criterion) {
    for (rows, columns) in [(100, 3), (10_000, 50)] {
        let (x, y) = data::regression(rows, columns, 0.5, 1);
        let classes = Vec::from_iter(y.iter().map(|y| y.clamp(0.0, 2.0) as u8));
        let mut group = criterion.benchmark_group(format!("regression/{rows} × {columns}"));
        let mut time = |name: &str, fit: &dyn Fn() -> bool| {
            group.bench_function(name, |bencher| bencher.iter(|| assert!(fit())));
        };
        time("ols", &|| Ols::new().fit(&x, &y).is_ok());
        time("ridge, leave-one-out", &|| {
            Ridge::cross_validated().fit(&x, &y).is_ok()
        });
        time("lasso, cross-validated", &|| {
            Lasso::cross_validated().fit(&x, &y).is_ok()
        });
        time("bayesian", &|| {
            BayesianRegression::new().fit(&x, &y).is_ok()
        });
        time("stepwise", &|| Stepwise::new().fit(&x, &y).is_ok());
        time("sgd", &|| SgdRegressor::new().fit(&x, &y).is_ok());
        time("logistic", &|| Logistic::new().fit(&x, &classes).is_ok());
        time("mars", &|| Mars::new().fit(&x, &y).is_ok());
    }
    let (x, y) = data::regression(2000, 2, 0.5, 2);
    criterion.bench_function("loess/fit and predict", |bencher| {
        bencher.iter(|| Loess::new().span(0.2).fit(&x, &y)?.predict(&x))
    });
}
