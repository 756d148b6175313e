//! Splits text into records and cells.
//!
//! Quoting follows RFC 4180, with what typing by hand adds: blanks around a quoted cell, and
//! quotes inside an unquoted one.

use std::borrow::Cow;

use memchr::memchr;
use unicode_normalization::UnicodeNormalization;

use crate::input::{count_lines, whole_lines};

/// The separator that stands for any run of spaces and tabs.
pub(super) const BLANKS: u8 = b' ';

/// Whether `cell` is one of the usual ways to write that a value is not known.
pub(super) fn is_missing(cell: &str) -> bool {
    matches!(
        cell,
        "" | "?" | "NA" | "N/A" | "n/a" | "#N/A" | "<NA>" | "NaN" | "nan" | "NULL" | "null"
    )
}

/// One spelling for texts that look alike: accents are composed, and every space is a plain one.
#[inline(always)]
pub(super) fn normalized(text: Cow<str>) -> Cow<str> {
    if text.is_ascii() {
        text
    } else {
        composed(&text).into()
    }
}

fn composed(text: &str) -> String {
    let plain = |c: char| {
        if c.is_whitespace() && !c.is_ascii() {
            ' '
        } else {
            c
        }
    };
    text.nfc().map(plain).collect()
}

/// A position in a text of records.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    separator: u8,
    pub position: usize,
    pub line: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, separator: u8, line: usize) -> Self {
        Self {
            text,
            separator,
            position: 0,
            line,
        }
    }

    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.position..]
    }

    /// Moves past the lines that have nothing but blanks and separators.
    pub fn skip_empty_rows(&mut self) {
        while self.position < self.text.len() {
            let rest = &self.text[self.position..];
            let is_filler =
                |c: char| c != '\n' && (c.is_whitespace() || c == self.separator.into());
            let mut after = rest.trim_start_matches(is_filler);
            // A lone "" is the missing cell of a table with one column.
            while !after.starts_with("\"\"\n") || after.len() < rest.len() {
                let Some(next) = after.strip_prefix("\"\"") else {
                    break;
                };
                after = next.trim_start_matches(is_filler);
            }
            if !(after.is_empty() || after.starts_with('\n')) {
                break;
            }
            self.position = self.text.len() - after.len().saturating_sub(1);
            self.line += 1;
        }
    }

    /// Reads a cell, without its quotes and outer white space, up to the separator or line end.
    pub fn cell(&mut self) -> Result<Cow<'a, str>, &'static str> {
        self.cell_as_written().map(normalized)
    }

    fn cell_as_written(&mut self) -> Result<Cow<'a, str>, &'static str> {
        self.skip_blanks();
        let start = self.position;
        if !self.rest().starts_with(b"\"") {
            self.skip_to_cell_end();
            return Ok(self.text[start..self.position].trim().into());
        }
        const UNCLOSED: &str = "a quote opens here and is not closed at the end of its cell";
        let close = closing_quote(self.text.as_bytes(), start).ok_or(UNCLOSED)?;
        let inner = &self.text[start + 1..close];
        let lines = count_lines(inner.as_bytes());
        self.position = close + 1;
        self.skip_to_cell_end();
        if !self.text[close + 1..self.position].trim().is_empty() {
            // The quotes belong to the text, as in `"Tiny" Tim`, unless they swallowed rows.
            let cell = self.text[start..self.position].trim();
            return (lines == 0).then_some(cell.into()).ok_or(UNCLOSED);
        }
        self.line += lines;
        Ok(match inner.trim() {
            cell if cell.contains('"') => cell.replace("\"\"", "\"").into(),
            cell => cell.into(),
        })
    }

    /// Moves past the separator or line end after a cell, and returns whether the record goes on.
    #[inline(always)]
    pub fn next_cell(&mut self) -> bool {
        if self.separator == BLANKS {
            self.skip_blanks();
        }
        let Some(&byte) = self.rest().first() else {
            return false;
        };
        if byte == b'\n' {
            self.position += 1;
            self.line += 1;
            return false;
        }
        self.position += usize::from(self.separator != BLANKS);
        true
    }

    /// Whether a cell that has reached `byte` is over.
    #[inline(always)]
    pub fn ends_cell(&self, byte: u8) -> bool {
        byte == self.separator || byte == b'\n' || (byte == b'\t' && self.separator == BLANKS)
    }

    #[inline(always)]
    pub fn skip_blanks(&mut self) {
        while (self.rest().first()).is_some_and(|&byte| is_padding(byte, self.separator)) {
            self.position += 1;
        }
    }

    fn skip_to_cell_end(&mut self) {
        let rest = self.rest();
        self.position += (rest.iter().position(|&byte| self.ends_cell(byte))).unwrap_or(rest.len());
    }
}

#[inline(always)]
fn is_padding(byte: u8, separator: u8) -> bool {
    byte == b' ' || (byte == b'\t' && separator != b'\t')
}

/// The position of the quote that closes the one at `open`.
fn closing_quote(text: &[u8], open: usize) -> Option<usize> {
    let mut position = open + 1;
    loop {
        position += memchr(b'"', &text[position..])?;
        if text.get(position + 1) != Some(&b'"') {
            return Some(position);
        }
        position += 2;
    }
}

/// The length of the whole records that `text` starts with, if there are any. A line end inside
/// a quoted cell ends no record.
pub(super) fn whole_records(text: &[u8], separator: u8) -> Option<usize> {
    let opens_cell = |quote: usize| {
        let mut before = text[..quote].iter().rev();
        (before.find(|&&byte| separator == BLANKS || !is_padding(byte, separator)))
            .is_none_or(|&byte| byte == separator || byte == b'\n' || byte == b'\t')
    };
    let (mut end, mut unquoted) = (None, 0);
    loop {
        let quotes = memchr::memchr_iter(b'"', &text[unquoted..]);
        let open = quotes.map(|at| unquoted + at).find(|&at| opens_cell(at));
        let lines = whole_lines(&text[unquoted..open.unwrap_or(text.len())]);
        end = lines.map(|length| unquoted + length).or(end);
        match open.and_then(|open| closing_quote(text, open)) {
            Some(close) => unquoted = close + 1,
            None => return end,
        }
    }
}
