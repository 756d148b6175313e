//! A table's first records, and the separator that splits them best.

use std::{borrow::Cow, cmp::Reverse, ops::Range};

use foldhash::HashSet;

use super::{
    cells::{BLANKS, Cursor, is_missing},
    numerals,
};

/// The most columns that a table can have.
pub const MAX_TABLE_COLUMNS: usize = 1_000_000;

/// Of separators that fit equally well, the first is taken.
const SEPARATORS: [u8; 5] = [b'\t', b';', b',', b'|', BLANKS];

/// The separator of a table with one column, in which commas and spaces belong to the cells.
pub(super) const ONE_COLUMN: u8 = b'\t';

/// The most records that are looked at.
const SAMPLE_RECORDS: usize = 400;

/// The cells of one line, or of several if a quoted cell spans them.
pub(super) struct Record<'a> {
    pub cells: Vec<Cow<'a, str>>,
    pub line: usize,
    pub bytes: Range<usize>,
    starts_with_quote: bool,
    /// If it does, the number of its cells that are numbers without quotes.
    bare_numbers: usize,
}

pub(super) fn is_number(cell: &str) -> bool {
    numerals::parse(cell, None).is_some()
}

pub(super) fn is_word(cell: &str) -> bool {
    !is_missing(cell) && !is_number(cell)
}

impl Record<'_> {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell)
    }

    pub fn count(&self, test: impl Fn(&str) -> bool) -> usize {
        self.cells.iter().filter(|cell| test(cell)).count()
    }

    /// The number of cells up to the last one that is not empty.
    pub fn extent(&self) -> usize {
        let last = self.cells.iter().rposition(|cell| !cell.is_empty());
        last.map_or(0, |last| last + 1)
    }

    pub fn is_comment(&self) -> bool {
        self.cell(0).starts_with('#')
    }
}

/// The first records, as one separator splits them.
pub(super) struct Sample<'a> {
    pub separator: u8,
    pub records: Vec<Record<'a>>,
    /// The usual number of cells in a row.
    pub width: usize,
    /// The usual [`Record::extent`] of a row.
    pub extent: usize,
}

impl<'a> Sample<'a> {
    /// The split that gives the most records of equal width, and then the most numbers.
    pub fn best(text: &'a str, line: usize) -> Self {
        (SEPARATORS.into_iter())
            .filter(|&separator| text.as_bytes().contains(&separator))
            .map(|separator| Self::split(text, separator, line))
            .filter_map(|sample| Some((sample.fit()?, sample)))
            .min_by_key(|(fit, _)| Reverse(*fit))
            .map_or_else(|| Self::split(text, ONE_COLUMN, line), |(_, sample)| sample)
    }

    pub fn split(text: &'a str, separator: u8, line: usize) -> Self {
        let mut cursor = Cursor::new(text, separator, line);
        let next_record = || {
            cursor.skip_empty_rows();
            let (start, line, mut cells) = (cursor.position, cursor.line, Vec::new());
            let starts_with_quote = *cursor.rest().first()? == b'"';
            let mut bare_numbers = 0;
            loop {
                let is_bare = !cursor.rest().starts_with(b"\"");
                // A bad quote is reported once the rows are read.
                let cell = cursor.cell().ok()?;
                bare_numbers += usize::from(starts_with_quote && is_bare && is_number(&cell));
                cells.push(cell);
                if cells.len() > MAX_TABLE_COLUMNS || !cursor.next_cell() {
                    let bytes = start..cursor.position;
                    return Some(Record {
                        cells,
                        line,
                        bytes,
                        starts_with_quote,
                        bare_numbers,
                    });
                }
            }
        };
        let mut records = Vec::new();
        for record in std::iter::from_fn(next_record).take(SAMPLE_RECORDS) {
            let is_too_wide = record.cells.len() > MAX_TABLE_COLUMNS;
            records.push(record);
            if is_too_wide {
                break;
            }
        }
        let mut sample = Self {
            separator,
            records,
            width: 0,
            extent: 0,
        };
        sample.width = sample.median(|record| record.cells.len());
        sample.extent = sample.median(Record::extent);
        sample
    }

    /// The later half of the records, which are rows and not titles.
    fn body(&self) -> &[Record<'a>] {
        &self.records[self.records.len() / 2..]
    }

    fn median(&self, measure: impl Fn(&Record<'a>) -> usize) -> usize {
        let mut values: Vec<_> = self.body().iter().map(measure).collect();
        values.sort_unstable();
        values.get(values.len() / 2).copied().unwrap_or(0)
    }

    /// The number of records of the usual width and the share of numbers in a row, per mille,
    /// unless the separator is out of the question.
    fn fit(&self) -> Option<(usize, usize)> {
        let numbers = self.median(|record| record.count(is_number));
        // Blanks also occur within text, and after the true separator.
        let is_loose = |cell: &str| cell.ends_with([',', ';', '|']) || cell.contains(';');
        let is_prose = self.separator == BLANKS
            && (numbers == 0 || self.median(|record| record.count(is_loose)) > 0);
        let has_width = |record: &&Record| {
            (record.extent()..=record.cells.len()).contains(&self.width)
                || (record.cells.len() == self.extent && self.extent > 1)
        };
        let fitting = self.records.iter().filter(has_width).count();
        (self.width > 1 && !is_prose).then(|| (fitting, 1000 * numbers / self.width))
    }

    /// Whether this is one word above lines such as `1,5`.
    pub fn may_be_one_column(&self) -> bool {
        let is_fraction = |record: &Record| {
            let digits = |cell: &str| {
                cell.trim_start_matches('-')
                    .bytes()
                    .all(|byte| byte.is_ascii_digit())
            };
            record.cells.len() <= 2
                && record.count(digits) == record.cells.len()
                && !record.cell(1).starts_with('-')
        };
        matches!(&*self.records, [first, rest @ ..] if self.separator == b','
            && first.cells.len() == 1
            && is_word(first.cell(0))
            && !first.is_comment()
            && rest.iter().all(is_fraction))
    }

    /// Whether `header` is one name short because each row starts with its own name in quotes, as
    /// R's `write.table` has it. Without the quotes, any of the names could be the missing one.
    pub fn has_row_names(&self, header: &Record) -> bool {
        let rows = || self.records.iter().filter(|row| row.line > header.line);
        let (width, mut seen) = (header.cells.len() + 1, HashSet::default());
        // An empty last column looks like a separator at each line's end, but for R's habit of
        // quoting a row's number and no other.
        let is_numbered = |row: &Record| is_number(row.cell(0)) && row.bare_numbers > 0;
        (width == self.extent || width == self.width)
            && (rows().any(|row| row.extent() == width) || rows().all(is_numbered))
            && header.starts_with_quote
            && rows().all(|row| row.starts_with_quote && seen.insert(row.cell(0)))
    }

    pub fn is_numeric(&self, column: usize) -> bool {
        let count = |test: fn(&str) -> bool| {
            self.body()
                .iter()
                .filter(|row| test(row.cell(column)))
                .count()
        };
        count(is_number) > count(is_word)
    }
}
