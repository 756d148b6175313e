//! Printing aligned columns.

use std::fmt;

/// Writes `rows` as lines, with the first column to the left and the others to the right.
pub(crate) fn write(formatter: &mut fmt::Formatter<'_>, rows: &[Vec<String>]) -> fmt::Result {
    let width = |column: usize| {
        let cells = rows.iter().filter_map(|row| row.get(column));
        cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    for row in rows {
        for (column, (cell, width)) in row.iter().zip(&widths).enumerate() {
            let padding = " ".repeat(width - cell.chars().count());
            match column {
                0 => write!(formatter, "{cell}{padding}")?,
                _ => write!(formatter, "  {padding}{cell}")?,
            }
        }
        writeln!(formatter)?;
    }
    Ok(())
}

/// A number of rows, or a sum of weights without the digits that rounding adds.
pub(crate) fn count(count: f64) -> String {
    match count {
        _ if count.fract() == 0.0 && count < 1e15 => count.to_string(),
        0.1..1e15 => format!("{count:.2}"),
        _ => format!("{count:.2e}"),
    }
}
