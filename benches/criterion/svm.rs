use criterion::Criterion;
use wideberth::svm::*;
use wideberth_testkit::data;

pub fn measure(criterion: &mut Criterion) {
    let sets = [
        ("150 × 4", data::blobs(150, 4, 3, 1.0, 1)),
        ("10,000 × 20", data::blobs(10_000, 20, 2, 3.0, 2)),
        ("2,000 × 500", data::blobs(2000, 500, 2, 12.0, 3)),
        ("5,000 × 16, 25 classes", data::blobs(5000, 16, 25, 1.0, 4)),
        (
            "3,000 × 20,000, sparse",
            data::sparse(3000, 20_000, 50, 4, 5),
        ),
    ];
    for (name, (x, y)) in sets {
        let mut group = criterion.benchmark_group(format!("svc/{name}"));
        let (model, row) = (Svc::default().fit(&x, &y).unwrap(), x.select(&[0]));
        group.bench_function("fit", |bencher| bencher.iter(|| Svc::default().fit(&x, &y)));
        group.bench_function("predict", |bencher| bencher.iter(|| model.predict(&x)));
        group.bench_function("predict one row", |bencher| {
            bencher.iter(|| model.predict(&row))
        });
    }
    let (x, y) = data::regression(5000, 8, 0.5, 6);
    criterion.bench_function("svr/fit", |bencher| {
        bencher.iter(|| Svr::default().fit(&x, &y))
    });
    criterion.bench_function("nu-svr/fit", |bencher| {
        bencher.iter(|| NuSvr::default().fit(&x, &y))
    });
    criterion.bench_function("one-class/fit", |bencher| {
        bencher.iter(|| OneClass::default().fit(&x))
    });
}
