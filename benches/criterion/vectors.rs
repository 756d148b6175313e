use std::hint::black_box;

use criterion::Criterion;
use wideberth::vectors::{Rows, slices, sparse};
use wideberth_testkit::data;

pub fn measure(criterion: &mut Criterion) {
    for len in [16, 784, 100_000] {
        let x = data::regression(2, len, 0.0, 1).0.to_dense::<f32>();
        let mut group = criterion.benchmark_group(format!("dense/{len}"));
        group.bench_function("dot", |bencher| {
            bencher.iter(|| slices::dot(black_box(&x[0]), &x[1]))
        });
        group.bench_function("distance", |bencher| {
            bencher.iter(|| slices::squared_distance(black_box(&x[0]), &x[1]))
        });
    }
    let x = data::sparse(2, 20_000, 500, 1, 2)
        .0
        .to_sparse::<f32>()
        .unwrap();
    criterion.bench_function("sparse/dot", |bencher| {
        bencher.iter(|| sparse::dot(black_box(x.row(0)), x.row(1)))
    });
}
