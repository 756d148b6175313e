//! What the timing programs share.

use std::time::Instant;

use wideberth_vectors::{Csr, Dense, Matrix, pages};

/// The result of a timing program.
pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// The seconds of the fastest of five runs, or of as many as start within 1.5 s, and its result.
pub fn best<T, E>(run: impl FnMut() -> Result<T, E>) -> Result<(f64, T), E> {
    best_within(1.5, run)
}

/// [`best`] with another time limit.
pub fn best_within<T, E>(limit: f64, mut run: impl FnMut() -> Result<T, E>) -> Result<(f64, T), E> {
    let (mut least, mut runs, first) = (f64::INFINITY, 0, Instant::now());
    loop {
        let start = Instant::now();
        let result = run()?;
        (least, runs) = (least.min(start.elapsed().as_secs_f64()), runs + 1);
        if runs == 5 || first.elapsed().as_secs_f64() > limit {
            return Ok((least, result));
        }
    }
}

/// The rows and targets that `datasets.raw` wrote: little-endian `f64`s in `STEM.x`, `STEM.y` and
/// `STEM.columns`, and for sparse rows in `STEM.indices` and `STEM.offsets` too.
pub fn read_raw(stem: &str) -> Outcome<(Matrix, Vec<f64>)> {
    let numbers = |ending: &str| {
        let bytes = std::fs::read(format!("{stem}.{ending}"))?;
        let mut numbers = pages::with_capacity(bytes.len() / 8);
        numbers.extend(bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes));
        std::io::Result::Ok(numbers)
    };
    let (values, y, columns) = (
        numbers("x")?,
        numbers("y")?,
        numbers("columns")?[0] as usize,
    );
    let Ok(indices) = numbers("indices") else {
        return Ok((Dense::new(y.len(), columns, values)?.into(), y));
    };
    let offsets = Vec::from_iter(numbers("offsets")?.iter().map(|&offset| offset as usize));
    let indices = Vec::from_iter(indices.iter().map(|&index| index as u32));
    Ok((Csr::new(columns, offsets, indices, values)?.into(), y))
}
