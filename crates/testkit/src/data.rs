//! Seeded data sets. More rows from the same seed begin with the same rows, so the tail of a
//! longer set is a test set for a shorter one.

use rand::{RngExt, seq::index};
use rand_distr::StandardNormal;
use wideberth_estimator::{Generator, generator};
use wideberth_vectors::{Csr, Dense, Matrix, Slice};

/// Dense `f64` rows around `classes` centres, and the class of each: row `r` has `r % classes`.
///
/// The centres are standard normal, and a row adds normal noise of deviation `spread`.
pub fn blobs(
    rows: usize,
    columns: usize,
    classes: u32,
    spread: f64,
    seed: u64,
) -> (Matrix, Vec<u32>) {
    let mut random = generator(seed);
    let centres = normals(&mut random, classes as usize * columns);
    let mut values = normals(&mut random, rows * columns);
    for (value, centre) in values.iter_mut().zip(centres.iter().cycle()) {
        *value = centre + spread * *value;
    }
    (dense(rows, columns, values), in_turn(rows, classes))
}

/// Dense standard normal `f64` rows, and targets 1 + Σⱼ xⱼ/(j + 1) plus normal noise of deviation
/// `noise`.
pub fn regression(rows: usize, columns: usize, noise: f64, seed: u64) -> (Matrix, Vec<f64>) {
    let mut random = generator(seed);
    let (mut values, mut targets) = (Vec::new(), Vec::new());
    for _ in 0..rows {
        let row = normals(&mut random, columns);
        let signal: f64 = row.iter().zip(1..).map(|(x, j)| x / f64::from(j)).sum();
        targets.push(1.0 + signal + noise * random.sample::<f64, _>(StandardNormal));
        values.extend(row);
    }
    (dense(rows, columns, values), targets)
}

/// Sparse `f64` rows of `entries` values each, and the class of each: row `r` has `r % classes`.
///
/// Values lie between 0 and 1, or between 1 and 2 in the columns `c` of the row's own class,
/// `c % classes`.
///
/// # Panics
/// If there are more entries than columns.
pub fn sparse(
    rows: usize,
    columns: usize,
    entries: usize,
    classes: u32,
    seed: u64,
) -> (Matrix, Vec<u32>) {
    let mut random = generator(seed);
    let labels = in_turn(rows, classes);
    let row_of = |&class: &u32| {
        let mut chosen = index::sample(&mut random, columns, entries).into_vec();
        chosen.sort_unstable();
        let entry = |column| {
            let is_own = column as u32 % classes == class;
            (column, f64::from(is_own) + random.random::<f64>())
        };
        chosen.into_iter().map(entry).collect::<Vec<_>>()
    };
    let x = Csr::from_entries(columns, labels.iter().map(row_of)).expect("ascending columns");
    (x.into(), labels)
}

/// `items` as samples that last as long as the test, which a [`Suite`](crate::Suite) needs.
pub fn slice<X>(items: impl IntoIterator<Item = X>) -> Slice<'static, X> {
    Slice::new(Vec::from_iter(items).leak())
}

pub(crate) fn dense(rows: usize, columns: usize, values: Vec<f64>) -> Matrix {
    let x = Dense::new(rows, columns, values).expect("a value for each row and column");
    x.into()
}

fn normals(random: &mut Generator, count: usize) -> Vec<f64> {
    random.sample_iter(StandardNormal).take(count).collect()
}

fn in_turn(rows: usize, classes: u32) -> Vec<u32> {
    (0..classes).cycle().take(rows).collect()
}
