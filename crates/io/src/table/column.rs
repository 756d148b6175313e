//! Decides what a column holds, from all of its cells.

use std::fmt;

use foldhash::HashMap;
use wideberth_estimator::{Categories, Kind};
use wideberth_vectors::Float;

use super::{
    names::{ends_like_id, is_id},
    numerals::{self, Marks, is_decorated},
    plan::Plan,
    raw::{RawTable, Texts},
};
use crate::{Error, Result, Shortest, error::quoted, number::exact_limit};

/// The most categories that a column can have.
pub const MAX_CATEGORIES: usize = 100_000;

/// Text names rows, and not categories, if this share of its cells is distinct…
const DISTINCT_SHARE: f64 = 0.7;
/// …or this share, in a column named as an ID…
const DISTINCT_SHARE_OF_ID: f64 = 0.5;
/// …and there are enough distinct cells to tell.
const MIN_DISTINCT: usize = 10;

/// Whole numbers among at least this many distinct words, in at least a tenth of the cells, are
/// codes such as ticket numbers. Fewer words are slips.
const MIN_WORDS_AMONG_CODES: usize = 5;

/// The number of cells after which a tally guesses how much room it needs.
const PROBED_CELLS: usize = 10_000;

/// Why a column was left out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    /// It is text whose values are nearly all distinct.
    DistinctText,
    /// It is named as an ID and its values are distinct.
    Identifier,
    /// It comes first and has no name, as the row names that pandas and R write do.
    RowNames,
    /// Every cell is missing.
    Empty,
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::DistinctText => "text that is nearly all distinct",
            Self::Identifier => "an ID",
            Self::RowNames => "the first column, whose cells name the rows",
            Self::Empty => "no values",
        })
    }
}

/// What a column turned out to be.
pub(super) enum Typed {
    Numbers(Numbers),
    Categories(Categories),
    LeftOut(Reason),
}

/// The cells that were set aside, as numbers with their rows, and the marks of the whole column.
pub(super) struct Numbers {
    pub cells: Vec<(usize, f64)>,
    pub marks: Marks,
}

/// A category. A number is one category however it is spelled.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Level<'a> {
    Number(u64),
    Word(&'a str),
}

impl Level<'_> {
    fn number(value: f64) -> Self {
        // Adding 0 turns −0 into 0.
        Self::Number((value + 0.0).to_bits())
    }

    fn name(self) -> String {
        match self {
            Self::Number(bits) => Shortest(f64::from_bits(bits)).to_string(),
            Self::Word(word) => word.into(),
        }
    }
}

/// The distinct values of a column with their counts, and each row's position among them.
struct Tally<'a> {
    levels: Vec<(Level<'a>, usize)>,
    codes: Vec<u32>,
    filled: usize,
}

impl Tally<'_> {
    fn is_distinct(&self, share: f64) -> bool {
        self.levels.len() >= MIN_DISTINCT && self.levels.len() as f64 >= share * self.filled as f64
    }

    /// The number of distinct values that pass `test`, and of their cells.
    fn count(&self, test: impl Fn(Level) -> bool) -> (usize, usize) {
        let passing = self.levels.iter().filter(|(level, _)| test(*level));
        passing.fold((0, 0), |(distinct, cells), (_, count)| {
            (distinct + 1, cells + count)
        })
    }

    /// Whether most cells or most distinct values are numbers, if perhaps with signs or groups.
    fn is_mostly_numeric(&self) -> bool {
        let (distinct, cells) = self.count(|level| match level {
            Level::Number(_) => true,
            Level::Word(word) => is_decorated(word),
        });
        2 * cells >= self.filled || 2 * distinct > self.levels.len()
    }

    fn is_codes(&self) -> bool {
        let (words, cells) =
            self.count(|level| matches!(level, Level::Word(word) if !is_decorated(word)));
        let is_fraction = |level: Level| matches!(level, Level::Number(bits) if f64::from_bits(bits).fract() != 0.0);
        words >= MIN_WORDS_AMONG_CODES
            && 10 * cells >= self.filled
            && self.count(is_fraction).0 == 0
    }
}

/// One column of a [`RawTable`].
pub(super) struct RawColumn<'a, T> {
    pub table: &'a RawTable<T>,
    pub plan: &'a Plan,
    pub column: usize,
    pub slot: Option<usize>,
}

impl<'a, T: Float> RawColumn<'a, T> {
    /// The column as `kind`, or as what its cells show it to be.
    pub fn typed(&self, kind: Option<Kind>) -> Result<Typed> {
        match kind {
            Some(Kind::Category) => self.categories(self.tally()),
            Some(Kind::Number) => {
                let numbers = self
                    .numbers()
                    .map_err(|row| self.not_a_number(row, "fix the cell"))?;
                self.fitting(numbers)
            }
            None => match self.numbers() {
                Ok(numbers) => self.numeric_reason().map_or_else(
                    || self.fitting(numbers),
                    |reason| Ok(Typed::LeftOut(reason)),
                ),
                Err(row) => self.text(row),
            },
        }
    }

    /// The numbers, or the row of the first cell that is none.
    pub fn numbers(&self) -> Result<Numbers, usize> {
        let mut marks = self.table.marks[self.column];
        let number = |(row, cell): (usize, &str)| {
            let value = numerals::parse(cell, self.plan.decimal).ok_or(row)?;
            marks.note(cell.as_bytes(), value, self.table.lines[row]);
            Ok((row, value))
        };
        let cells = self
            .texts()
            .iter()
            .map(number)
            .collect::<Result<_, usize>>()?;
        Ok(Numbers { cells, marks })
    }

    /// Fails if the word at `row` is a slip in a column of numbers.
    pub fn check_not_stray(&self, row: usize) -> Result<()> {
        if self.tally().is_mostly_numeric() {
            Err(self.stray(row))
        } else {
            Ok(())
        }
    }

    pub fn fault(&self, row: usize, problem: String) -> Error {
        Error::cell(
            &self.plan.file,
            self.name(),
            (self.table.lines[row], problem),
        )
    }

    pub fn not_a_number(&self, row: usize, remedy: &str) -> Error {
        self.fault(row, not_a_number(self.texts(), row, remedy))
    }

    fn stray(&self, row: usize) -> Error {
        let name = self.name();
        let is_plain = name
            .chars()
            .all(|c| c.is_alphanumeric() || "_.".contains(c));
        let name = if is_plain {
            name.into()
        } else {
            format!("{name:?}")
        };
        self.not_a_number(row, &format!("fix the cell or pass --categorical {name}"))
    }

    fn name(&self) -> &'a str {
        &self.plan.names[self.column]
    }

    fn texts(&self) -> &'a Texts {
        &self.table.texts[self.column]
    }

    /// The numbers in the matrix, with their rows.
    fn values(&self) -> impl Iterator<Item = (usize, f64)> {
        let stride = self.table.values.len() / self.table.lines.len();
        let column = move |slot| self.table.values[slot..].iter().step_by(stride);
        let values = self
            .slot
            .into_iter()
            .flat_map(column)
            .map(|value| value.to_f64());
        values.enumerate().filter(|(_, value)| !value.is_nan())
    }

    /// Whether it is where pandas and R write row names.
    fn is_index(&self) -> bool {
        let layout = &self.plan.layout;
        self.column == 0 && layout.has_header && layout.names[0].is_none()
    }

    /// Why a column without words is left out, if it is.
    fn numeric_reason(&self) -> Option<Reason> {
        if self.values().next().is_none() && self.texts().iter().len() == 0 {
            return Some(Reason::Empty);
        }
        if self.is_index() && (self.is_numbering(false) || self.counts_up()) {
            return Some(Reason::RowNames);
        }
        let is_named = is_id(self.name());
        ((is_named || ends_like_id(self.name())) && self.is_numbering(!is_named))
            .then_some(Reason::Identifier)
    }

    /// Whether the values count up from 0 or 1 and may start again, as in tables that were joined.
    fn counts_up(&self) -> bool {
        let values = Vec::from_iter(self.values().map(|(_, value)| value));
        let starts = values.iter().filter(|&value| *value == values[0]).count();
        matches!(values.first(), Some(0.0 | 1.0))
            && starts <= (values.len() / 3).max(2)
            && values.is_sorted_by(|&a, &b| b == a + 1.0 || b == values[0])
    }

    /// Whether the values are distinct whole numbers that, if `consecutive`, leave no gap.
    fn is_numbering(&self, consecutive: bool) -> bool {
        let whole = |(_, level)| match level {
            Level::Number(bits) => Some(f64::from_bits(bits))
                .filter(|x| x.fract() == 0.0)
                .map(|x| x as i128),
            Level::Word(digits) => digits.parse().ok(),
        };
        let mut ids = (self.levels().map(whole).collect::<Option<Vec<_>>>()).unwrap_or_default();
        ids.sort_unstable();
        let follows = |&a: &i128, &b: &i128| a < b && (!consecutive || a + 1 == b);
        ids.len() > 1 && ids.is_sorted_by(follows)
    }

    /// Types a column whose first word is at `row`.
    fn text(&self, row: usize) -> Result<Typed> {
        let tally = self.tally();
        if self.is_index() && tally.levels.len() == tally.codes.len() {
            return Ok(Typed::LeftOut(Reason::RowNames));
        }
        let is_numeric = tally.is_mostly_numeric();
        if !is_numeric || tally.is_codes() {
            if is_id(self.name()) && tally.is_distinct(DISTINCT_SHARE_OF_ID) {
                return Ok(Typed::LeftOut(Reason::Identifier));
            }
            if tally.is_distinct(DISTINCT_SHARE) {
                return Ok(Typed::LeftOut(Reason::DistinctText));
            }
        }
        if is_numeric {
            Err(self.stray(row))
        } else {
            self.categories(tally)
        }
    }

    fn fitting(&self, numbers: Numbers) -> Result<Typed> {
        match (numbers.cells.iter()).find(|(_, value)| value.abs() > T::MAX.to_f64()) {
            Some(&(row, value)) => {
                let problem = format!("{value:e} is too large for f32; leave out --float32");
                Err(self.fault(row, problem))
            }
            None => Ok(Typed::Numbers(numbers)),
        }
    }

    fn categories(&self, tally: Tally) -> Result<Typed> {
        let (file, count) = (&self.plan.file, tally.levels.len());
        if count > MAX_CATEGORIES && !self.plan.is_matching {
            let name = quoted(self.name());
            return Err(Error::file(
                file,
                format!(
                    "the column {name} has {count} categories, more than the limit of \
                 {MAX_CATEGORIES}; group them or pass --ignore"
                ),
            ));
        }
        let levels = tally.levels.iter().map(|(level, _)| level.name()).collect();
        let categories = Categories::new(levels, tally.codes);
        categories
            .map(Typed::Categories)
            .map_err(|error| Error::file(file, error))
    }

    /// The cells that are not missing, with their rows.
    fn levels(&self) -> impl Iterator<Item = (usize, Level<'a>)> {
        // The shortest digits of an f32 are those that were written, if there were at most six.
        let as_written = |value: f64| match self.plan.float32 {
            true if value.fract() != 0.0 => (value as f32).to_string().parse().unwrap_or(value),
            _ => value,
        };
        let level = |cell| match numerals::parse(cell, self.plan.decimal) {
            Some(value) if value.abs() < exact_limit::<f64>() => Level::number(value),
            _ => Level::Word(cell),
        };
        let numbers = self
            .values()
            .map(move |(row, value)| (row, Level::number(as_written(value))));
        numbers.chain(
            self.texts()
                .iter()
                .map(move |(row, cell)| (row, level(cell))),
        )
    }

    fn tally(&self) -> Tally<'a> {
        let mut tally = Tally {
            levels: Vec::new(),
            codes: vec![Categories::MISSING; self.table.lines.len()],
            filled: 0,
        };
        let mut positions = HashMap::default();
        for (row, level) in self.levels() {
            // Growing would hash every name in a column of names several times.
            if tally.filled == PROBED_CELLS && tally.is_distinct(DISTINCT_SHARE) {
                positions.reserve(tally.codes.len() - PROBED_CELLS);
            }
            let code = *positions.entry(level).or_insert_with(|| {
                tally.levels.push((level, 0));
                tally.levels.len() as u32 - 1
            });
            tally.levels[code as usize].1 += 1;
            tally.codes[row] = code;
            tally.filled += 1;
        }
        tally
    }
}

/// What to say about the cell of `texts` at `row`.
pub(super) fn not_a_number(texts: &Texts, row: usize, remedy: &str) -> String {
    let cell = texts
        .iter()
        .find(|cell| cell.0 == row)
        .map_or("", |cell| cell.1);
    let shown = quoted(cell);
    if numerals::is_grouped(cell) {
        format!(
            "{shown} has grouped digits; name its decimal mark with --decimal point or --decimal comma, or {remedy}"
        )
    } else {
        format!("{shown} is not a number; {remedy}")
    }
}
