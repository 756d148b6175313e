use criterion::Criterion;
use wideberth::prelude::*;
use wideberth_testkit::data;

fn step<S: Samples>(
    criterion: &mut Criterion,
    name: &str,
    step: impl Fit<S, (), Model: Transform<S>>,
    x: &S,
) {
    criterion.bench_function(name, |bencher| {
        bencher.iter(|| step.fit_unlabelled(x)?.transform(x))
    });
}

pub fn measure(criterion: &mut Criterion) {
    let normal = |rows, columns| data::regression(rows, columns, 0.0, 1).0;
    let sparse = data::sparse(16_000, 62_000, 80, 1, 1).0;
    for (shape, x) in [
        ("wide", normal(5000, 784)),
        ("tall", normal(500_000, 8)),
        ("sparse", sparse),
    ] {
        step(criterion, &format!("standardize/{shape}"), Standardize, &x);
        step(
            criterion,
            &format!("min-max/{shape}"),
            MinMax::default(),
            &x,
        );
        step(criterion, &format!("normalize/{shape}"), Normalize::L2, &x);
    }
    step(
        criterion,
        "impute/median",
        Impute::Median,
        &normal(100_000, 20),
    );
    step(
        criterion,
        "polynomial/degree 3",
        PolynomialFeatures::new(3),
        &normal(5000, 16),
    );

    let levels: Vec<_> = (0..100).map(|level| level.to_string()).collect();
    let column = |at: usize| {
        Column::categories((0..200_000).map(|row| levels[(row * 37 + at) % 100].as_str()))
    };
    step(
        criterion,
        "one-hot",
        Encode::new(),
        &Table::from_columns((0..10).map(|at| (&levels[at], column(at)))).unwrap(),
    );
}
