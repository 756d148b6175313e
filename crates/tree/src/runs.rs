//! Columns sorted once, and kept sorted as nodes are split.
//!
//! A column is one ascending run if it has no zeros, and otherwise two: its negative values and its
//! positive ones, each from the outermost towards 0. Any split parts the start of one run from all
//! other rows, so zeros are never stored or visited.

use rayon::prelude::*;
use wideberth_estimator::{Context, Result, Samples};
use wideberth_vectors::{MatrixView, Row, Rows, with_rows};

/// The most rows that an [`Entry`] can tell apart.
pub(crate) const MAX_ROWS: usize = 1 << 31;

/// The number of entries that is worth handing to another thread.
pub(crate) const ENTRIES_PER_TASK: usize = 1 << 14;

/// The number of dense columns that are gathered together: about a cache line of them.
const COLUMNS_PER_PASS: usize = 16;

/// A row, and in the lowest bit whether its value differs from the one before.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Entry(u32);

impl Entry {
    #[inline]
    pub fn row(self) -> usize {
        (self.0 >> 1) as usize
    }

    #[inline]
    pub fn is_new_value(self) -> bool {
        self.0 & 1 == 1
    }
}

/// Entries of one column in order, for the rows of a node.
pub(crate) struct Run<'a> {
    pub column: u32,
    pub descends: bool,
    pub entries: &'a mut [Entry],
}

impl Run<'_> {
    /// Whether it can part a node of `rows` rows.
    pub fn can_split(&self, rows: usize) -> bool {
        match &*self.entries {
            [] => false,
            [_, later @ ..] => later.len() + 1 < rows || later.iter().any(|e| e.is_new_value()),
        }
    }

    /// Keeps the rows that are marked and returns the run of the others, both still in order.
    #[inline]
    pub fn split_off(&mut self, is_marked: &[bool], scratch: &mut Vec<Entry>) -> Self {
        let entries = std::mem::take(&mut self.entries);
        if scratch.len() < entries.len() {
            scratch.resize(entries.len(), Entry::default());
        }
        let mut marked = 0;
        // A change of value is remembered for each side until that side gets an entry.
        let (mut marked_is_new, mut other_is_new) = (0, 0);
        for position in 0..entries.len() {
            let entry = entries[position];
            let side = u32::from(is_marked[entry.row()]);
            let both = [entry.0 | marked_is_new, entry.0 | other_is_new];
            // Writing to both sides avoids a branch that cannot be predicted.
            (entries[marked], scratch[position - marked]) = both.map(Entry).into();
            (marked_is_new, other_is_new) = (both[0] & (side ^ 1), both[1] & side);
            marked += side as usize;
        }
        let (first, second) = entries.split_at_mut(marked);
        second.copy_from_slice(&scratch[..second.len()]);
        self.entries = first;
        Self {
            entries: second,
            ..*self
        }
    }
}

/// A non-zero value, as a key that puts it in the order of the runs, with its row.
#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
struct Cell {
    key: u64,
    row: u32,
}

const SIGN: u64 = 1 << 63;

impl Cell {
    fn new(value: f64, row: usize) -> Self {
        Self {
            key: !value.to_bits(),
            row: row as u32,
        }
    }
}

/// The two runs of a column, for all rows.
pub(crate) struct SortedColumn {
    entries: Vec<Entry>,
    /// The length of the first run.
    ascending: usize,
    /// The greatest value less the least.
    pub range: f64,
}

impl SortedColumn {
    fn new(cells: &mut [Cell], rows: usize) -> Self {
        cells.sort_by_key(|cell| cell.key);
        let mut ascending = cells.partition_point(|cell| cell.key < SIGN);
        if cells.len() == rows {
            cells[std::mem::replace(&mut ascending, rows)..].reverse();
        }
        let mut previous = 0;
        let entry = |cell: &Cell| {
            let is_new = std::mem::replace(&mut previous, cell.key) != { cell.key };
            Entry(cell.row << 1 | u32::from(is_new))
        };
        let runs = [&cells[..ascending], &cells[ascending..]];
        let ends = runs
            .into_iter()
            .flat_map(|run| run.first().into_iter().chain(run.last()));
        let ends = ends
            .map(|cell| f64::from_bits(!cell.key))
            .chain((cells.len() < rows).then_some(0.0));
        Self {
            ascending,
            range: ends.clone().fold(f64::MIN, f64::max) - ends.fold(f64::MAX, f64::min),
            entries: cells.iter().map(entry).collect(),
        }
    }

    /// Sorts each column of `x`.
    pub fn all(x: &MatrixView<'_>, context: &Context) -> Result<Vec<Self>> {
        if x.is_sparse() {
            return Ok(with_rows!(x, x => sort_sparse(x)));
        }
        let width = COLUMNS_PER_PASS.min(x.columns().div_ceil(4)).max(1);
        let passes = (0..x.columns()).into_par_iter().step_by(width);
        let sorted = passes
            .with_min_len(ENTRIES_PER_TASK.div_ceil(4 * width * x.len()))
            .map_init(Vec::new, |cells, first| {
                context.check()?;
                let width = width.min(x.columns() - first);
                Ok(with_rows!(x, x => sort_dense(x, first, width, cells)))
            });
        let sorted: Vec<Vec<Self>> = sorted.collect::<Result<_>>()?;
        Ok(sorted.into_iter().flatten().collect())
    }

    pub fn runs(&mut self, column: usize) -> [Run<'_>; 2] {
        let (first, second) = self.entries.split_at_mut(self.ascending);
        [(false, first), (true, second)].map(|(descends, entries)| Run {
            column: column as u32,
            descends,
            entries,
        })
    }
}

fn sort_dense(
    x: &impl Rows,
    first: usize,
    width: usize,
    cells: &mut Vec<Cell>,
) -> Vec<SortedColumn> {
    let rows = x.len();
    cells.resize(rows * width, Cell::default());
    let mut ends = Vec::from_iter((0..width).map(|column| column * rows));
    for (row, values) in x.rows().enumerate() {
        for (end, (_, value)) in ends.iter_mut().zip(values.values()[first..].entries()) {
            cells[*end] = Cell::new(value, row);
            *end += usize::from(value != 0.0);
        }
    }
    let columns = ends.into_iter().enumerate();
    Vec::from_iter(
        columns.map(|(column, end)| SortedColumn::new(&mut cells[column * rows..end], rows)),
    )
}

fn sort_sparse(x: &impl Rows) -> Vec<SortedColumn> {
    let mut counts = vec![0; x.columns()];
    for (column, _) in x.rows().flat_map(Row::entries) {
        counts[column] += 1;
    }
    let mut columns = Vec::from_iter(counts.into_iter().map(Vec::with_capacity));
    for (row, values) in x.rows().enumerate() {
        for (column, value) in values.entries().filter(|&(_, value)| value != 0.0) {
            columns[column].push(Cell::new(value, row));
        }
    }
    let columns = columns.into_par_iter();
    columns
        .map(|mut cells| SortedColumn::new(&mut cells, x.len()))
        .collect()
}
