//! Benchmarks on generated data, one module for each family: `cargo bench [-- FILTER]`.

mod classifiers;
mod cluster;
mod pipeline;
mod regression;
mod svm;
mod vectors;

use std::time::Duration;

use criterion::Criterion;

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    vectors::measure(&mut criterion);
    pipeline::measure(&mut criterion);
    svm::measure(&mut criterion);
    classifiers::measure(&mut criterion);
    cluster::measure(&mut criterion);
    regression::measure(&mut criterion);
    criterion.final_summary();
}
