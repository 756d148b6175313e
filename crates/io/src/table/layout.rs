//! Finds a table's header and where its rows start.

use std::borrow::Cow;

use foldhash::HashSet;

use super::{
    CsvOptions, Decimal,
    cells::BLANKS,
    sample::{MAX_TABLE_COLUMNS, ONE_COLUMN, Record, Sample, is_number, is_word},
};
use crate::{
    Error, Input, MAX_LINE_BYTES, Result,
    blocks::{Block, utf8},
    input::{count_lines, whole_lines},
};

/// The fewest lines that are looked at, however long they are.
const SAMPLE_LINES: usize = 8;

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
            |text: &[u8]| count_lines(text) >= SAMPLE_LINES || text.len() > MAX_LINE_BYTES;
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
        let fail = |record: &Record, problem: &str| Err(Error::line(&file, record.line, problem));
        if let Some(last) = sample
            .records
            .last()
            .filter(|last| last.cells.len() > MAX_TABLE_COLUMNS)
        {
            return fail(
                last,
                &format!("there are more columns than the limit of {MAX_TABLE_COLUMNS}"),
            );
        }
        let judge = Judge::new(&sample, wanted);
        let candidate = judge.candidate().filter(|_| options.header != Some(false));
        let header = match candidate.map(|at| {
            (
                &sample.records[at],
                options.header.or_else(|| judge.is_header(at)),
            )
        }) {
            Some((record, None)) => {
                let problem = "this line has both numbers and words, so it may be the header or \
                               the first row; pass --header or --no-header";
                return fail(record, problem);
            }
            Some((record, Some(true))) => Some(record),
            _ => None,
        };
        let name = |cell: &Cow<str>| (!cell.is_empty()).then(|| cell.to_string());
        let (names, start) = match header {
            Some(record) => {
                let unnamed = sample.has_row_names(record).then_some(None);
                (
                    unnamed
                        .into_iter()
                        .chain(record.cells.iter().map(name))
                        .collect(),
                    record.bytes.end,
                )
            }
            None => (
                vec![None; sample.width.max(1)],
                judge.start_without_header(),
            ),
        };
        let layout = Self {
            separator: sample.separator,
            names,
            has_header: header.is_some(),
        };
        input.skip(start);
        Ok(layout)
    }
}

/// Tells titles, the header and rows apart. Records are given by their position in the sample.
struct Judge<'a> {
    sample: &'a Sample<'a>,
    wanted: &'a HashSet<&'a str>,
    /// The columns that mostly hold numbers.
    numeric: Vec<usize>,
}

impl<'a> Judge<'a> {
    fn new(sample: &'a Sample<'a>, wanted: &'a HashSet<&'a str>) -> Self {
        let numeric = (0..sample.width)
            .filter(|&at| sample.is_numeric(at))
            .collect();
        Self {
            sample,
            wanted,
            numeric,
        }
    }

    /// The record that is the header, if any is.
    fn candidate(&self) -> Option<usize> {
        let records = &self.sample.records;
        let lacks_first_name =
            |at: usize| self.sample.has_row_names(&records[at]) && self.is_before_row(at);
        let spanning =
            (0..records.len()).find(|&at| self.spans_table(&records[at]) || lacks_first_name(at));
        let mut at = spanning.or(records.first().map(|_| 0))?;
        while at + 1 < records.len() && self.is_wide_title(at) {
            at += 1;
        }
        Some(at - usize::from(at > 0 && self.is_unfitting_header(at - 1)))
    }

    /// Whether a candidate is the header, unless that is in doubt.
    fn is_header(&self, at: usize) -> Option<bool> {
        let record = &self.sample.records[at];
        let (words, numbers) = (record.count(is_word), record.count(is_number));
        // pandas calls unnamed columns 0, 1, 2, …
        let mut numerals = record.cells.iter().filter(|cell| is_number(cell)).zip(0..);
        let counts_up = numbers >= 3
            && self.sample.separator != BLANKS
            && numerals.all(|(cell, position)| cell.parse() == Ok(position));
        if (numbers == 0 && words > 0) || counts_up || self.has_wanted_name(record) {
            Some(true)
        } else if self.recurring_words(at) == words {
            Some(false)
        } else {
            (words >= numbers && self.words_over_numbers(record) > 0).then_some(true)
        }
    }

    /// Where in the text the rows start if there is no header. Only a line that cannot be a row
    /// with gaps is passed over.
    fn start_without_header(&self) -> usize {
        let is_title = |record: &Record| {
            let misfits = record.cells.len() != self.sample.width && !self.spans_table(record);
            (misfits || record.is_comment())
                && is_word(record.cell(0))
                && (self.numeric.first() == Some(&0) || record.cells.len() == 1)
        };
        let first = self.sample.records.iter().find(|record| !is_title(record));
        first.map_or(0, |record| record.bytes.start)
    }

    /// Whether `record` is as wide as the table or, having no word, is no title anyway.
    fn spans_table(&self, record: &Record) -> bool {
        let Sample { extent, width, .. } = *self.sample;
        let is_filled = 2 * record.count(|cell| !cell.is_empty()) >= extent;
        (is_filled && (extent..=width).contains(&record.extent())) || record.count(is_word) == 0
    }

    /// Whether a record spans the table by chance, and the header comes next. Two adjacent lines
    /// of separated names are left to fail as rows, since the second may give units.
    fn is_wide_title(&self, at: usize) -> bool {
        let (title, next) = (&self.sample.records[at], &self.sample.records[at + 1]);
        let is_prose = self.sample.separator == BLANKS || self.sample.width == 1;
        (is_prose || title.is_comment() || next.line > title.line + 1)
            && self.names_numbers(next)
            && self.recurring_words(at + 1) == 0
            && (self.has_wanted_name(next) || !self.has_wanted_name(title))
    }

    /// Whether a record is a header with too few or too many names, which its rows will not match.
    fn is_unfitting_header(&self, at: usize) -> bool {
        let record = &self.sample.records[at];
        record.count(is_word) == record.extent()
            && record.extent() > (self.sample.extent / 2).max(1)
            && !record.is_comment()
            && self.is_before_row(at)
    }

    /// Whether the next record is a row, and no header.
    fn is_before_row(&self, at: usize) -> bool {
        let records = &self.sample.records;
        records.get(at + 1).is_some_and(|next| {
            !self.names_numbers(next)
                && !self.has_wanted_name(next)
                && (next.count(is_number) > 0 || self.has_wanted_name(&records[at]))
        })
    }

    fn has_wanted_name(&self, record: &Record) -> bool {
        record.count(|cell| is_word(cell) && self.wanted.contains(cell)) > 0
    }

    fn words_over_numbers(&self, record: &Record) -> usize {
        let columns = self.numeric.iter();
        columns.filter(|&&at| is_word(record.cell(at))).count()
    }

    fn names_numbers(&self, record: &Record) -> bool {
        2 * self.words_over_numbers(record) > self.numeric.len()
    }

    /// The number of a record's words that occur again further down their column.
    fn recurring_words(&self, at: usize) -> usize {
        let below = &self.sample.records[at + 1..];
        let recurs = |&(column, cell): &(usize, &Cow<str>)| {
            is_word(cell) && below.iter().any(|row| row.cell(column) == cell)
        };
        let cells = self.sample.records[at].cells.iter();
        cells.enumerate().filter(recurs).count()
    }
}
