//! Sharing the work on many rows between threads.

/// The number of rows from which another thread is worth waking.
const MANY_ROWS: usize = 1 << 15;

/// `work` on each of two inputs: side by side if there are many `rows`.
pub(crate) fn both<T: Send, R: Send>(
    rows: usize,
    [a, b]: [T; 2],
    work: impl Fn(T) -> R + Sync,
) -> [R; 2] {
    if rows < MANY_ROWS {
        return [work(a), work(b)];
    }
    rayon::join(|| work(a), || work(b)).into()
}
