//! Times fitting and applying each step. `steps.py` does the same for scikit-learn.

use std::{hint::black_box, time::Instant};

use wideberth_estimator::{Column, Fit, FitUnlabelled, Result, Samples, Table, Transform};
use wideberth_pipeline::{Encode, Impute, MinMax, Normalize, Polynomial, Standardize};
use wideberth_testkit::data;
use wideberth_vectors::{Dense, Matrix};

fn time<S: Samples>(name: &str, step: impl Fit<S, (), Model: Transform<S>>, x: &S) -> Result<()> {
    let mut best = f64::INFINITY;
    for _ in 0..5 {
        let start = Instant::now();
        let transformed = black_box(step.fit_unlabelled(x)?.transform(x)?);
        best = best.min(start.elapsed().as_secs_f64());
        drop(transformed);
    }
    println!("{name:32}{:10.3} ms", best * 1e3);
    Ok(())
}

fn main() -> Result<()> {
    let normal = |rows, columns| data::regression(rows, columns, 0.0, 1).0;
    let (wide, sparse) = (
        normal(20_000, 784),
        data::sparse(16_000, 62_000, 80, 1, 1).0,
    );
    for (shape, x) in [
        ("20000x784", &wide),
        ("20000x784 f32", &wide.to_dense::<f32>().into()),
        ("1000000x8", &normal(1_000_000, 8)),
        ("500x10", &normal(500, 10)),
        ("sparse", &sparse),
    ] {
        time(&format!("standardize {shape}"), Standardize, x)?;
        time(&format!("min-max {shape}"), MinMax::default(), x)?;
        time(&format!("normalize {shape}"), Normalize::L2, x)?;
    }

    let mut values = wide.to_dense::<f64>().as_flat().into_owned();
    values
        .iter_mut()
        .step_by(19)
        .for_each(|value| *value = f64::NAN);
    let gappy: Matrix = Dense::new(20_000, 784, values)?.into();
    time("impute mean", Impute::Mean, &gappy)?;
    time("impute median", Impute::Median, &gappy)?;
    time(
        "polynomial 20000x16",
        Polynomial::new(3),
        &normal(20_000, 16),
    )?;
    time(
        "polynomial sparse",
        Polynomial::new(2),
        &data::sparse(30_000, 300, 14, 1, 1).0,
    )?;

    let levels: Vec<_> = (0..100).map(|level| level.to_string()).collect();
    let cells = |column: usize| (0..200_000).map(move |row: usize| (row * 37 + column) % 100);
    let column = |column| Column::categories(cells(column).map(|level| levels[level].as_str()));
    time(
        "one-hot",
        Encode::new(),
        &Table::from_columns((0..10).map(|at| (&levels[at], column(at))))?,
    )
}
