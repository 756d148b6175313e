//! Finds a table's separator, its header and where its rows start, from its first records.

use std::{borrow::Cow, cmp::Reverse};

use foldhash::HashSet;

use super::{
    CsvOptions, Decimal,
    cells::{BLANKS, Cursor, is_missing, utf8},
    numerals,
};
use crate::{
    Error, Input, MAX_LINE_BYTES, Result,
    blocks::Block,
    input::{count_lines, whole_lines},
};

/// The most columns that a table can have.
pub const MAX_TABLE_COLUMNS: usize = 1_000_000;

/// Of separators that fit equally well, the first is taken.
const SEPARATORS: [u8; 5] = [b'\t', b';', b',', b'|', BLANKS];

/// The separator of a table with one column, in which commas and spaces belong to the cells.
const ONE_COLUMN: u8 = b'\t';

/// The fewest lines that are looked at, however long they are, and the most records.
const SAMPLE_SIZE: std::ops::Range<usize> = 8..400;

/// How a table is laid out.
pub(super) struct Layout {
    pub separator: u8,
    /// The header's cells, or `None` for each column if there is no header.
    pub names: Vec<Option<String>>,
    pub has_header: bool,
}

impl Layout {
    /// Finds the layout and moves `input` to the first row. A line that holds one of the `wanted`
    /// names is a header.
    pub fn read(input: &mut Input, options: &CsvOptions, wanted: &HashSet<&str>) -> Result<Self> {
        let (file, line) = (input.name().to_owned(), input.line());
        let is_enough =
            |text: &[u8]| count_lines(text) >= SAMPLE_SIZE.start || text.len() > MAX_LINE_BYTES;
        let text = input.peek(|text| whole_lines(text).filter(|_| is_enough(text)))?;
        let text = utf8(&file, Block { text, line })?;
        if text.trim().is_empty() {
            return Err(Error::no_rows(input));
        }
        let mut sample = Sample::best(text, line);
        if sample.may_be_one_column() && options.header != Some(false) {
            if options.decimal.is_none() {
                let problem = "this is one column with decimal commas, or two without a header; \
                               pass --decimal comma or --no-header";
                return Err(Error::line(&file, sample.records[1].line, problem));
            } else if options.decimal == Some(Decimal::Comma) {
                sample = Sample::split(text, ONE_COLUMN, line);
            }
        }
        let found = sample.layout(options.header, wanted);
        let (layout, start) = found.map_err(|(line, problem)| Error::line(&file, line, problem))?;
        input.skip(start);
        Ok(layout)
    }
}

type Fault = (usize, String);

struct Record<'a> {
    cells: Vec<Cow<'a, str>>,
    line: usize,
    bytes: std::ops::Range<usize>,
}

fn is_number(cell: &str) -> bool {
    numerals::parse(cell, None).is_some()
}

fn is_word(cell: &str) -> bool {
    !is_missing(cell) && !is_number(cell)
}

impl Record<'_> {
    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell)
    }

    fn count(&self, test: impl Fn(&str) -> bool) -> usize {
        self.cells.iter().filter(|cell| test(cell)).count()
    }

    /// The number of cells up to the last one that is not empty.
    fn extent(&self) -> usize {
        let last = self.cells.iter().rposition(|cell| !cell.is_empty());
        last.map_or(0, |last| last + 1)
    }

    fn is_comment(&self) -> bool {
        self.cell(0).starts_with('#')
    }
}

/// The first records, as one separator splits them.
struct Sample<'a> {
    separator: u8,
    records: Vec<Record<'a>>,
    /// The usual number of cells in a row.
    width: usize,
    /// The usual [`Record::extent`] of a row.
    extent: usize,
}

impl<'a> Sample<'a> {
    /// The split that gives the most records of equal width, and then the most numbers.
    fn best(text: &'a str, line: usize) -> Self {
        (SEPARATORS.into_iter())
            .filter(|&separator| text.as_bytes().contains(&separator))
            .map(|separator| Self::split(text, separator, line))
            .filter_map(|sample| Some((sample.fit()?, sample)))
            .min_by_key(|(fit, _)| Reverse(*fit))
            .map_or_else(|| Self::split(text, ONE_COLUMN, line), |(_, sample)| sample)
    }

    fn split(text: &'a str, separator: u8, line: usize) -> Self {
        let mut cursor = Cursor::new(text, separator, line);
        let next_record = || {
            cursor.skip_empty_rows();
            let (start, line, mut cells) = (cursor.position, cursor.line, Vec::new());
            cursor.rest().first()?;
            loop {
                // A bad quote is reported once the rows are read.
                cells.push(cursor.cell().ok()?);
                if cells.len() > MAX_TABLE_COLUMNS || !cursor.next_cell() {
                    let bytes = start..cursor.position;
                    return Some(Record { cells, line, bytes });
                }
            }
        };
        let mut records = Vec::new();
        for record in std::iter::from_fn(next_record).take(SAMPLE_SIZE.end) {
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
    fn may_be_one_column(&self) -> bool {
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

    fn is_numeric(&self, column: usize) -> bool {
        let count = |test: fn(&str) -> bool| {
            self.body()
                .iter()
                .filter(|row| test(row.cell(column)))
                .count()
        };
        count(is_number) > count(is_word)
    }

    /// The layout, and the position in the text of the first row.
    fn layout(
        &self,
        header: Option<bool>,
        wanted: &HashSet<&str>,
    ) -> Result<(Layout, usize), Fault> {
        if let Some(record) =
            (self.records.iter()).find(|record| record.cells.len() > MAX_TABLE_COLUMNS)
        {
            let problem = format!("there are more columns than the limit of {MAX_TABLE_COLUMNS}");
            return Err((record.line, problem));
        }
        let header = match header {
            Some(false) => None,
            _ => self.header(header.is_some(), wanted)?,
        };
        let name = |cell: &Cow<str>| (!cell.is_empty()).then(|| cell.to_string());
        let (names, start) = match header {
            Some(record) => (record.cells.iter().map(name).collect(), record.bytes.end),
            None => {
                let first = self
                    .records
                    .iter()
                    .find(|record| !self.is_title_above_rows(record));
                (
                    vec![None; self.width.max(1)],
                    first.map_or(0, |record| record.bytes.start),
                )
            }
        };
        let layout = Layout {
            separator: self.separator,
            names,
            has_header: header.is_some(),
        };
        Ok((layout, start))
    }

    /// Whether `record` has words and is too short or too long to be a header.
    fn is_title(&self, record: &Record) -> bool {
        let is_sparse = 2 * record.count(|cell| !cell.is_empty()) < self.extent;
        let spans = (self.extent..=self.width).contains(&record.extent()) && !is_sparse;
        !spans && record.count(is_word) > 0
    }

    /// Whether `record` is a title where there is no header, and so cannot be a row with gaps.
    fn is_title_above_rows(&self, record: &Record) -> bool {
        let misfits = record.cells.len() != self.width && self.is_title(record);
        (misfits || record.is_comment())
            && is_word(record.cell(0))
            && (self.is_numeric(0) || record.cells.len() == 1)
    }

    /// The record that names the columns, if there is one or must be one.
    fn header(&self, required: bool, wanted: &HashSet<&str>) -> Result<Option<&Record<'a>>, Fault> {
        let numeric: Vec<_> = (0..self.width)
            .filter(|&column| self.is_numeric(column))
            .collect();
        let words_over_numbers = |record: &Record| {
            numeric
                .iter()
                .filter(|&&column| is_word(record.cell(column)))
                .count()
        };
        let names_numbers = |record: &Record| 2 * words_over_numbers(record) > numeric.len();

        let Some(mut at) = self
            .records
            .iter()
            .position(|record| !self.is_title(record))
        else {
            return Ok(self.records.first());
        };
        // A title can be as wide as the table by chance. Two full lines of names are left to fail
        // as rows, since the second may give units.
        while let [title, next, ..] = &self.records[at..]
            && names_numbers(next)
            && (title.is_comment()
                || next.line > title.line + 1
                || self.separator == BLANKS
                || self.width == 1)
        {
            at += 1;
        }
        let record = &self.records[at];
        let is_named =
            |record: &Record| record.count(|cell| is_word(cell) && wanted.contains(cell)) > 0;
        // A header with too few or too many names is no title, and its rows fail to match it.
        if let [.., above] = &self.records[..at]
            && !names_numbers(record)
            && !is_named(record)
            && (record.count(is_number) > 0 || is_named(above))
            && above.count(is_word) == above.extent()
            && above.extent() > (self.extent / 2).max(1)
            && !above.is_comment()
        {
            return Ok(Some(above));
        }

        let (words, numbers) = (record.count(is_word), record.count(is_number));
        let recurs = |(column, cell): (usize, &Cow<str>)| {
            !is_word(cell)
                || self.records[at + 1..]
                    .iter()
                    .any(|row| row.cell(column) == cell)
        };
        // pandas calls unnamed columns 0, 1, 2, …
        let counts_up = numbers >= 3
            && self.separator != BLANKS
            && (record
                .cells
                .iter()
                .filter(|cell| is_number(cell))
                .enumerate())
            .all(|(position, cell)| *cell == position.to_string());
        if required || (numbers == 0 && words > 0) || counts_up || is_named(record) {
            Ok(Some(record))
        } else if record.cells.iter().enumerate().all(recurs) {
            Ok(None)
        } else if words >= numbers && words_over_numbers(record) > 0 {
            Ok(Some(record))
        } else {
            let problem = "this line has both numbers and words, so it may be the header or the \
                           first row; pass --header or --no-header";
            Err((record.line, problem.into()))
        }
    }
}
