//! The one pass over a table's text: numbers go into a matrix, and other cells are set aside.

use wideberth_vectors::Float;

use super::{
    Decimal,
    cells::{Cursor, is_missing, whole_records},
    numerals::{self, Marks},
    plan::{Plan, Role},
};
use crate::{
    Error, Input, Result,
    blocks::{Block, Part, parse_blocks, utf8},
    input::count_lines,
    number::{exact_limit, leading_digits, leading_number},
};

/// Cells of one column as they were written, each with its row. Missing cells are left out.
#[derive(Debug, Clone, Default)]
pub(super) struct Texts {
    text: String,
    /// The row of each cell, and where in `text` it ends.
    cells: Vec<(usize, usize)>,
}

impl Texts {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (usize, &str)> {
        let mut start = 0;
        (self.cells.iter())
            .map(move |&(row, end)| (row, &self.text[std::mem::replace(&mut start, end)..end]))
    }

    pub fn last(&self) -> Option<(usize, &str)> {
        let (&(row, _), before) = self.cells.split_last()?;
        Some((row, &self.text[before.last().map_or(0, |&(_, end)| end)..]))
    }

    fn push(&mut self, row: usize, cell: &str) {
        self.text.push_str(cell);
        self.cells.push((row, self.text.len()));
    }

    fn append(&mut self, next: &Self, rows: usize) {
        let start = self.text.len();
        self.text.push_str(&next.text);
        (self.cells).extend(
            next.cells
                .iter()
                .map(|(row, end)| (rows + row, start + end)),
        );
    }
}

/// Rows whose columns have no kind yet.
pub(super) struct RawTable<T> {
    /// The columns with [`Role::Matrix`], row after row. A cell that is missing or set aside is
    /// NaN. Numbers that `T` might confuse with their neighbours are set aside, as they may be codes.
    pub values: Vec<T>,
    /// For each column of the file, the cells set aside.
    pub texts: Vec<Texts>,
    /// For each column of the file, the decimal marks of its numbers in `values`.
    pub marks: Vec<Marks>,
    /// The line on which each row starts.
    pub lines: Vec<usize>,
}

impl<T: Float> Part for RawTable<T> {
    fn rows(&self) -> usize {
        self.lines.len()
    }

    fn append(&mut self, next: Self) {
        for (texts, more) in self.texts.iter_mut().zip(&next.texts) {
            texts.append(more, self.lines.len());
        }
        (self.marks.iter_mut().zip(next.marks)).for_each(|(marks, more)| marks.add(more));
        self.values.extend(next.values);
        self.lines.extend(next.lines);
    }
}

impl<T: Float> RawTable<T> {
    fn new(plan: &Plan) -> Self {
        Self {
            values: Vec::new(),
            texts: vec![Texts::default(); plan.roles.len()],
            marks: vec![Marks::default(); plan.roles.len()],
            lines: Vec::new(),
        }
    }

    /// Reads `blocks` blocks at a time until it has a row or the input ends.
    pub fn read(input: &mut Input, plan: &Plan, blocks: usize) -> Result<Self> {
        let whole = |text: &[u8]| whole_records(text, plan.layout.separator);
        parse_blocks(
            input,
            blocks,
            whole,
            |block| Self::parse(plan, block),
            Self::new(plan),
        )
    }

    fn parse(plan: &Plan, block: Block) -> Result<Self> {
        let mut part = Self::new(plan);
        let cells = (count_lines(block.text) + 1).saturating_mul(plan.slots());
        part.values.reserve(cells.min(block.text.len()));
        let mut cursor = Cursor::new(utf8(&plan.file, block)?, plan.layout.separator, block.line);
        loop {
            cursor.skip_empty_rows();
            if cursor.rest().is_empty() {
                return Ok(part);
            }
            let line = cursor.line;
            cursor = (part.parse_row(plan, cursor))
                .map_err(|problem| Error::line(&plan.file, line, problem))?;
            part.lines.push(line);
        }
    }

    fn parse_row<'a>(&mut self, plan: &Plan, mut cursor: Cursor<'a>) -> Result<Cursor<'a>, String> {
        let (line, takes_points) = (cursor.line, plan.decimal != Some(Decimal::Comma));
        let mut cells = 0;
        loop {
            let role = plan.roles.get(cells);
            if role == Some(&Role::Matrix)
                && let Some(value) =
                    plain_number::<T>(&mut cursor, &mut self.marks[cells], takes_points)
            {
                self.values.push(T::from_f64(value));
            } else {
                // Going through a copy lets the cursor stay in registers on the fast path.
                let mut copy = cursor;
                self.parse_cell(plan, &mut copy, cells, line)?;
                cursor = copy;
            }
            cells += 1;
            if !cursor.next_cell() {
                break;
            }
        }
        // The header may end in separators that the rows lack.
        for column in cells..plan.roles.len() {
            if !plan.layout.has_header || plan.layout.names[column].is_some() {
                return Err(width_fault(plan, &format!("only {cells}")));
            }
            if plan.roles[column] == Role::Matrix {
                self.values.push(T::from_f64(f64::NAN));
            }
        }
        Ok(cursor)
    }

    #[inline(never)]
    fn parse_cell(
        &mut self,
        plan: &Plan,
        cursor: &mut Cursor,
        column: usize,
        line: usize,
    ) -> Result<(), String> {
        let cell = cursor.cell()?;
        let Some(&role) = plan.roles.get(column) else {
            return (cell.is_empty().then_some(())).ok_or_else(|| width_fault(plan, "more"));
        };
        let mut number = None;
        if role == Role::Matrix {
            number = numerals::parse(&cell, plan.decimal)
                .filter(|value| value.abs() < exact_limit::<T>());
            self.values.push(T::from_f64(number.unwrap_or(f64::NAN)));
        }
        match number {
            Some(value) => self.marks[column].note(cell.as_bytes(), value, line),
            None if role == Role::Skip || is_missing(&cell) => {}
            None => self.texts[column].push(self.lines.len(), &cell),
        }
        Ok(())
    }
}

/// Reads a cell that is a bare number with at most a decimal point, as nearly all are.
#[inline(always)]
fn plain_number<T: Float>(
    cursor: &mut Cursor,
    marks: &mut Marks,
    takes_points: bool,
) -> Option<f64> {
    cursor.skip_blanks();
    let text = cursor.rest();
    let fills_cell = |length: usize| text.get(length).is_some_and(|&byte| cursor.ends_cell(byte));
    let (whole, digits) = leading_digits(text);
    // Seven digits are exact even in f32.
    if (1..=7).contains(&digits) && fills_cell(digits) {
        cursor.position += digits;
        return Some(f64::from(whole as u32));
    }
    let (value, length) = leading_number(text)?;
    if !(takes_points && fills_cell(length) && value.abs() < exact_limit::<T>()) {
        return None;
    }
    if !marks.proves(Decimal::Point) {
        marks.note(&text[..length], value, cursor.line);
    }
    cursor.position += length;
    Some(value)
}

#[cold]
fn width_fault(plan: &Plan, found: &str) -> String {
    let width = plan.roles.len();
    let (source, names) = if plan.layout.has_header {
        ("the header names", ", name every column")
    } else {
        ("the table has", "")
    };
    format!(
        "{source} {width} columns, but this row has {found}; give every row a cell in each \
         column{names}, and quote a cell that holds the separator"
    )
}
