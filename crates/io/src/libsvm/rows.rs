//! Lines of leading numbers and `index:value` entries, as data and model files both have.

use std::io::{self, Write};

use memchr::memchr;
use wideberth_vectors::{Csr, Float, MAX_COLUMNS};

use crate::{
    Error, Input, Result, Shortest,
    blocks::{Block, Part, parse_blocks},
    error::quoted,
    input::whole_lines,
    number::{finite_number, leading_digits, leading_number},
};

/// What a line holds.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    /// A label, perhaps a `qid:`, and entries.
    Sample,
    /// Coefficients, and then entries or, for a precomputed kernel, `0:serial`.
    SupportVector {
        coefficients: usize,
        precomputed: bool,
    },
}

/// Parsed lines.
pub(super) struct SparseLines<T> {
    /// The labels or coefficients, line after line.
    pub leading: Vec<f64>,
    pub queries: Vec<Option<u64>>,
    offsets: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<T>,
    columns: usize,
}

impl<T: Float> Part for SparseLines<T> {
    fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    fn append(&mut self, part: Self) {
        let start = self.values.len();
        let ends = part.offsets[1..].iter().map(|end| start + end);
        self.offsets.extend(ends);
        self.leading.extend(part.leading);
        self.queries.extend(part.queries);
        self.indices.extend(part.indices);
        self.values.extend(part.values);
        self.columns = self.columns.max(part.columns);
    }
}

impl<T: Float> SparseLines<T> {
    fn with_capacity(entries: usize) -> Self {
        Self {
            leading: Vec::new(),
            queries: Vec::new(),
            offsets: vec![0],
            indices: Vec::with_capacity(entries),
            values: Vec::with_capacity(entries),
            columns: 0,
        }
    }

    /// Reads `blocks` blocks at a time until it has a row or the input ends.
    pub fn read(input: &mut Input, layout: Layout, blocks: usize) -> Result<Self> {
        let file = input.name().to_owned();
        let parse = |block: Block| Self::parse(&file, block, layout);
        parse_blocks(input, blocks, whole_lines, parse, Self::with_capacity(0))
    }

    pub fn into_matrix(self, file: &str) -> Result<Csr<'static, T>> {
        Csr::new(self.columns, self.offsets, self.indices, self.values)
            .map_err(|error| Error::file(file, error))
    }

    fn parse(file: &str, block: Block, layout: Layout) -> Result<Self> {
        let mut part = Self::with_capacity(memchr::memchr_iter(b':', block.text).count());
        let (mut rest, mut line) = (block.text, block.line);
        while !rest.is_empty() {
            rest = skip_blanks(rest);
            if !is_line_end(rest) {
                rest = (part.parse_line(rest, layout))
                    .map_err(|problem| Error::line(file, line, problem))?;
            }
            rest = memchr(b'\n', rest).map_or(&[], |end| &rest[end + 1..]);
            line += 1;
        }
        Ok(part)
    }

    /// Adds the row that `text` starts with, and returns the text from its comment or line end on.
    fn parse_line<'t>(&mut self, mut text: &'t [u8], layout: Layout) -> Result<&'t [u8], String> {
        let (count, what) = match layout {
            Layout::Sample => (1, "label"),
            Layout::SupportVector { coefficients, .. } => (coefficients, "coefficient"),
        };
        for _ in 0..count {
            let word = next_word(&mut text);
            let number = finite_number(word).ok_or_else(|| leading_fault(word, what))?;
            self.leading.push(number);
        }
        if let Layout::Sample = layout {
            let query = text.starts_with(b"qid:").then(|| next_word(&mut text));
            self.queries.push(query.map(parse_query).transpose()?);
        }
        let start = self.values.len();
        text = self.parse_entries(text)?;
        if let Layout::SupportVector {
            precomputed: true, ..
        } = layout
        {
            let values = self.values[start..].iter().map(|value| value.to_f64());
            check_serial(
                self.indices[start..]
                    .iter()
                    .map(|&i| i as usize)
                    .zip(values),
            )?;
        }
        self.offsets.push(self.values.len());
        Ok(text)
    }

    fn parse_entries<'t>(&mut self, mut text: &'t [u8]) -> Result<&'t [u8], String> {
        let mut least_index = 0;
        while !is_line_end(text) {
            let Some((index, value, rest)) = leading_entry::<T>(text, least_index) else {
                return Err(entry_fault(next_word(&mut text), least_index));
            };
            self.indices.push(index as u32);
            self.values.push(value);
            least_index = index + 1;
            text = skip_blanks(rest);
        }
        self.columns = self.columns.max(least_index);
        Ok(text)
    }
}

/// Hands the entries of one line of a data file to `visit`, and returns its label and `qid:`. A blank
/// line or a comment has neither.
pub(crate) fn parse_sample(
    line: &[u8],
    mut visit: impl FnMut(u32, f64),
) -> Result<Option<(f64, Option<u64>)>, String> {
    let line = skip_blanks(line);
    if is_line_end(line) {
        return Ok(None);
    }
    let mut parsed = SparseLines::with_capacity(line.len() / 4);
    parsed.parse_line(line, Layout::Sample)?;
    let entries = parsed.indices.into_iter().zip(parsed.values);
    entries.for_each(|(index, value)| visit(index, value));
    Ok(Some((parsed.leading[0], parsed.queries[0])))
}

/// The valid entry that `text` starts with, and the text after it.
#[inline(always)]
fn leading_entry<T: Float>(text: &[u8], least_index: usize) -> Option<(usize, T, &[u8])> {
    let (index, digits) = leading_digits(text);
    let text = text[digits..].strip_prefix(b":")?;
    let (value, length) = leading_number(text)?;
    let (value, rest) = (T::from_f64(value), &text[length..]);
    let is_valid = (1..20).contains(&digits)
        && (least_index as u64..MAX_COLUMNS as u64).contains(&index)
        && value.to_f64().is_finite()
        && rest.first().is_none_or(|&byte| ends_word(byte));
    is_valid.then_some((index as usize, value, rest))
}

/// Why [`leading_entry`] refused `word`.
#[cold]
fn entry_fault(word: &[u8], least_index: usize) -> String {
    let shown = quoted(word);
    let Some(colon) = memchr(b':', word) else {
        return format!("{shown} has no colon; an entry is written index:value");
    };
    let (index, digits) = leading_digits(word);
    if digits == 0 || digits < colon {
        format!("the index in {shown} is not a whole number from 0 up")
    } else if digits >= 20 || index >= MAX_COLUMNS as u64 {
        let limit = MAX_COLUMNS - 1;
        format!("the index in {shown} is past the limit of {limit}")
    } else if index + 1 == least_index as u64 {
        format!("index {index} is repeated")
    } else if index < least_index as u64 {
        let previous = least_index - 1;
        format!("index {index} follows index {previous}, but indices must ascend")
    } else if finite_number(&word[colon + 1..]).is_some() {
        format!("the value in {shown} is too large for f32; leave out --float32")
    } else {
        format!("the value in {shown} is not a finite number")
    }
}

#[cold]
fn leading_fault(word: &[u8], what: &str) -> String {
    if word.is_empty() || word.contains(&b':') {
        format!("a {what} is missing before the entries")
    } else {
        format!("the {what} {} is not a finite number", quoted(word))
    }
}

fn parse_query(word: &[u8]) -> Result<u64, String> {
    let id = String::from_utf8_lossy(&word[b"qid:".len()..]).parse();
    id.map_err(|_| format!("{} must give a whole number from 0 up", quoted(word)))
}

/// Fails unless `entries` is one `0:serial`, which names a training row, counted from 1.
pub(super) fn check_serial(mut entries: impl Iterator<Item = (usize, f64)>) -> Result<(), String> {
    let is_serial = |value: f64| value.fract() == 0.0 && (1.0..MAX_COLUMNS as f64).contains(&value);
    match (entries.next(), entries.next()) {
        (Some((0, value)), None) if is_serial(value) => Ok(()),
        _ => Err("a precomputed kernel's support vector must be 0:N, with N from 1 up".into()),
    }
}

#[inline(always)]
fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'#')
}

#[inline(always)]
fn is_line_end(text: &[u8]) -> bool {
    matches!(text, [] | [b'\n' | b'#', ..])
}

#[inline(always)]
fn skip_blanks(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t', rest @ ..] = text {
        text = rest;
    }
    text
}

/// Takes a word and the blanks after it off `text`. The word is empty at the end of the line.
fn next_word<'t>(text: &mut &'t [u8]) -> &'t [u8] {
    let length = text.iter().position(|&byte| ends_word(byte));
    let (word, rest) = text.split_at(length.unwrap_or(text.len()));
    *text = skip_blanks(rest);
    word
}

/// Whether most lines of `text` that have two words start with a label and an entry.
pub(crate) fn is_recognised(text: &[u8]) -> bool {
    let (mut fitting, mut others) = (0, 0);
    for line in text.split(|&byte| byte == b'\n') {
        let mut line = skip_blanks(line);
        let (label, entry) = (next_word(&mut line), next_word(&mut line));
        let is_number = leading_number(label).is_some_and(|(_, length)| length == label.len());
        let is_entry =
            entry.starts_with(b"qid:") || entry[leading_digits(entry).1..].starts_with(b":");
        if is_number && is_entry {
            fitting += 1;
        } else if !is_number && !label.is_empty() && fitting == 0 {
            // A header: its table may well hold times such as 12:30.
            return false;
        } else if !entry.is_empty() {
            others += 1;
        }
    }
    fitting > 0 && fitting >= others
}

/// Writes the entries of a line, each after a space, and the line end.
pub(super) fn write_entries(
    out: &mut impl Write,
    entries: impl Iterator<Item = (usize, f64)>,
) -> io::Result<()> {
    for (index, value) in entries {
        write!(out, " {index}:{}", Shortest(value))?;
    }
    writeln!(out)
}
