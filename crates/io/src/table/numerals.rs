//! Numbers with a decimal point or a decimal comma.
//!
//! `1,5` and `0.125` can be read in one way only, but in `1,234` and `1.234` the mark may group
//! thousands. Such a doubtful cell is read as a fraction, and the whole table must bear that out.

use std::str::FromStr;

use crate::{error::quoted, number::finite_number};

/// The mark between a number's whole part and its fraction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decimal {
    /// As in `1.5`.
    Point,
    /// As in `1,5`.
    Comma,
}

impl Decimal {
    const BOTH: [Self; 2] = [Self::Point, Self::Comma];

    fn mark(self) -> char {
        ['.', ','][self as usize]
    }

    fn other(self) -> Self {
        Self::BOTH[1 - self as usize]
    }

    /// The value of `cell`, whose whole part may be in groups of three digits.
    fn parse(self, cell: &str) -> Option<f64> {
        let (whole, fraction) = cell.split_once(self.mark()).unwrap_or((cell, ""));
        let mut groups = whole.split([self.other().mark(), ' ', '\'', '’']);
        let mut plain = groups.next()?.to_owned();
        let may_be_grouped = is_first_group(plain.as_bytes());
        for group in groups {
            let is_valid = may_be_grouped && is_later_group(group.as_bytes());
            plain += is_valid.then_some(group)?;
        }
        if whole.len() < cell.len() {
            plain.extend([".", fraction]);
        }
        finite_number(plain)
    }
}

impl FromStr for Decimal {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "point" | "." => Ok(Self::Point),
            "comma" | "," => Ok(Self::Comma),
            _ => Err(format!("{} is neither point nor comma", quoted(name))),
        }
    }
}

fn is_first_group(text: &[u8]) -> bool {
    let digits = &text[usize::from(matches!(text, [b'+' | b'-', ..]))..];
    matches!(digits, [b'1'..=b'9', ..])
        && digits.len() <= 3
        && digits.iter().all(u8::is_ascii_digit)
}

fn is_later_group(text: &[u8]) -> bool {
    text.len() == 3 && text.iter().all(u8::is_ascii_digit)
}

/// The finite number that `cell` spells. Without a `decimal`, it takes either mark and no groups.
pub(super) fn parse(cell: &str, decimal: Option<Decimal>) -> Option<f64> {
    if let Some(magnitude) = cell.strip_prefix('−') {
        let is_unsigned = !magnitude.starts_with(['+', '-', '−']);
        return parse(is_unsigned.then_some(magnitude)?, decimal).map(|value| -value);
    }
    if !matches!(
        cell.as_bytes(),
        [b'0'..=b'9' | b'+' | b'-' | b'.' | b',', ..]
    ) {
        return None;
    }
    match decimal {
        Some(decimal) => decimal.parse(cell),
        None => finite_number(cell).or_else(|| with_decimal_comma(cell)),
    }
}

fn with_decimal_comma(cell: &str) -> Option<f64> {
    // Allocating would take longer than parsing.
    let mut buffer = [0; 64];
    let plain = buffer.get_mut(..cell.len())?;
    plain.copy_from_slice(cell.as_bytes());
    *plain.iter_mut().find(|byte| **byte == b',')? = b'.';
    finite_number(plain).filter(|_| !cell.ends_with(','))
}

/// Whether `cell` is a number once its decimal mark is known, as `1,234.5` is.
pub(super) fn is_grouped(cell: &str) -> bool {
    (Decimal::BOTH.iter()).any(|&decimal| parse(cell, Some(decimal)).is_some())
}

/// Whether `cell` is a number in a display format, such as `$1,200`, `12%`, `(5)` or `5-`.
pub(super) fn is_decorated(cell: &str) -> bool {
    const SIGNS: [char; 10] = ['$', '€', '£', '¥', '₹', '%', '(', ')', '-', ' '];
    is_grouped(cell.trim_matches(SIGNS))
}

/// What the numbers of one column show of each decimal mark.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Marks([Evidence; 2]);

#[derive(Debug, Clone, Copy, Default)]
enum Evidence {
    #[default]
    Absent,
    /// The first cell in which the mark might group thousands.
    Doubtful {
        line: usize,
        value: f64,
    },
    Proven,
}

impl Evidence {
    fn add(&mut self, later: Self) {
        if matches!((*self, later), (Self::Absent, _) | (_, Self::Proven)) {
            *self = later;
        }
    }
}

impl Marks {
    #[inline(always)]
    pub fn proves(&self, decimal: Decimal) -> bool {
        matches!(self.0[decimal as usize], Evidence::Proven)
    }

    /// Takes note of a `cell` that was read as `value`.
    pub fn note(&mut self, cell: &[u8], value: f64, line: usize) {
        let cell = cell.strip_prefix("−".as_bytes()).unwrap_or(cell);
        let Some(mark) = cell.iter().position(|byte| matches!(byte, b'.' | b',')) else {
            return;
        };
        let evidence = if is_first_group(&cell[..mark]) && is_later_group(&cell[mark + 1..]) {
            Evidence::Doubtful { line, value }
        } else {
            Evidence::Proven
        };
        self.0[usize::from(cell[mark] == b',')].add(evidence);
    }

    /// Adds what `later` rows show.
    pub fn add(&mut self, later: Self) {
        (self.0.iter_mut().zip(later.0)).for_each(|(known, later)| known.add(later));
    }

    /// The line of a cell that stays ambiguous, given the marks of the whole `table`, and what to
    /// say about it. A point is a decimal mark unless the table uses commas; a comma is one only
    /// if the table uses commas and no points.
    pub fn doubt(&self, table: &Self) -> Option<(usize, String)> {
        let (points, commas) = (table.proves(Decimal::Point), table.proves(Decimal::Comma));
        let (decimal, line, value) = match self.0 {
            [Evidence::Doubtful { line, value }, _] if commas => (Decimal::Point, line, value),
            [_, Evidence::Doubtful { line, value }] if points || !commas => {
                (Decimal::Comma, line, value)
            }
            _ => return None,
        };
        let cell = format!("{value:.3}").replace('.', &decimal.mark().to_string());
        let grouped = cell.replace(decimal.mark(), "");
        let problem = format!(
            "\"{cell}\" is ambiguous, as it may mean {value} or {grouped}; pass --decimal point or \
             --decimal comma"
        );
        Some((line, problem))
    }
}
