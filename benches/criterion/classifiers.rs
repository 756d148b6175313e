use criterion::Criterion;
use wideberth::prelude::*;
use wideberth_testkit::data;

fn time<E: Fit<Matrix, u32, Model: Predict<Matrix>>>(
    criterion: &mut Criterion,
    name: &str,
    estimator: E,
) {
    for (shape, (x, y)) in [
        ("150 × 4", data::blobs(150, 4, 3, 1.0, 1)),
        ("20,000 × 3", data::blobs(20_000, 3, 2, 1.0, 2)),
        ("2,000 × 500, sparse", data::sparse(2000, 500, 20, 10, 3)),
    ] {
        let mut group = criterion.benchmark_group(format!("{name}/{shape}"));
        group.bench_function("fit", |bencher| bencher.iter(|| estimator.fit(&x, &y)));
        group.bench_function("predict", |bencher| {
            let model = estimator.fit(&x, &y).unwrap();
            bencher.iter(|| model.predict(&x));
        });
    }
}

pub fn measure(criterion: &mut Criterion) {
    time(criterion, "linear-svc", LinearSvc::new());
    time(criterion, "knn", KNeighborsClassifier::default());
    time(criterion, "naive-bayes", GaussianNb::new());
    time(criterion, "lda", Lda::new());
    time(criterion, "qda", Qda::new());
    time(criterion, "lvq", Glvq::new());
    time(criterion, "tree", DecisionTreeClassifier::new());
    time(criterion, "perceptron", Perceptron::new());
    time(criterion, "mlp", MlpClassifier::new().max_iter(10));
}
