//! Numbers and names in printed models.

/// `value` to six significant digits, without trailing zeros.
pub(crate) fn number(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e9).contains(&rounded.abs()) {
        format!("{}", rounded + 0.0)
    } else {
        format!("{rounded:e}")
    }
}

/// The name of `column`, or x0, x1, … where `names` has none.
pub(crate) fn name(names: &[impl AsRef<str>], column: usize) -> String {
    names
        .get(column)
        .map_or_else(|| format!("x{column}"), |name| name.as_ref().to_owned())
}
