//! Refusing an allocation that would get the process killed.

use std::fs;

use wideberth_estimator::{Error, Result};

/// Asking the system costs more than a request of this many bytes can go wrong by.
const HARMLESS: f64 = 64e6;

/// Fails unless there is memory for `values` doubles, saying `what` they are and what to do.
pub(crate) fn check(values: f64, what: &str, advice: &str) -> Result<()> {
    let bytes = 8.0 * values;
    if bytes < HARMLESS {
        return Ok(());
    }
    let shortage = match available() {
        Some(available) if bytes > available => {
            format!("only {:.1} GB are available", available / 1e9)
        }
        _ if Vec::<u8>::new().try_reserve_exact(bytes as usize).is_err() => {
            "that cannot be allocated".into()
        }
        _ => return Ok(()),
    };
    Err(Error::Data(format!(
        "{what} would take {:.1} GB of memory, but {shortage}; {advice}",
        bytes / 1e9
    )))
}

/// The bytes that Linux and the container allow. Linux grants more, and kills whoever uses them.
fn available() -> Option<f64> {
    let number = |path, label| {
        let text = fs::read_to_string(path).ok()?;
        let rest = text.lines().find_map(|line| line.strip_prefix(label))?;
        rest.split_whitespace().next()?.parse::<f64>().ok()
    };
    let limits = [
        number("/proc/meminfo", "MemAvailable:").map(|kibibytes| 1024.0 * kibibytes),
        number("/sys/fs/cgroup/memory.max", ""),
        number("/sys/fs/cgroup/memory/memory.limit_in_bytes", ""),
    ];
    limits.into_iter().flatten().reduce(f64::min)
}
