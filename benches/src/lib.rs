//! What the timing programs share.

use std::time::Instant;

/// The result of a timing program.
pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// The seconds of the fastest of five runs, or of as many as start within 1.5 s, and its result.
pub fn best<T, E>(mut run: impl FnMut() -> Result<T, E>) -> Result<(f64, T), E> {
    let (mut least, mut runs, first) = (f64::INFINITY, 0, Instant::now());
    loop {
        let start = Instant::now();
        let result = run()?;
        (least, runs) = (least.min(start.elapsed().as_secs_f64()), runs + 1);
        if runs == 5 || first.elapsed().as_secs_f64() > 1.5 {
            return Ok((least, result));
        }
    }
}
