use crate::Float;

/// One list of `(index, value)` pairs for each row.
#[derive(Debug)]
pub(super) struct Lists<T> {
    starts: Vec<usize>,
    entries: Vec<(u32, T)>,
}

impl<T: Float> Lists<T> {
    pub fn new() -> Self {
        Self {
            starts: vec![0],
            entries: Vec::new(),
        }
    }

    /// Adds a pair to the row that is being built.
    #[inline]
    pub fn push(&mut self, index: usize, value: T) {
        self.entries.push((index as u32, value));
    }

    /// Whether no row has a pair.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn end_row(&mut self) {
        self.starts.push(self.entries.len());
    }

    pub fn append(&mut self, other: &Self) {
        let shift = self.entries.len();
        self.starts
            .extend(other.starts[1..].iter().map(|start| start + shift));
        self.entries.extend_from_slice(&other.entries);
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[(u32, T)] {
        &self.entries[self.starts[row]..self.starts[row + 1]]
    }

    /// For each of `indices` indices, the positions in `rows` that hold it, with their values.
    pub fn inverted(&self, rows: &[usize], indices: usize) -> Self {
        let mut starts = vec![0; indices + 1];
        for &(index, _) in rows.iter().flat_map(|&row| self.row(row)) {
            starts[index as usize] += 1;
        }
        let mut total = 0;
        for end in &mut starts {
            total += *end;
            *end = total;
        }
        // Filling each list from its back turns its end into its start.
        let mut entries = vec![(0, T::ZERO); total];
        for (position, &row) in rows.iter().enumerate().rev() {
            for &(index, value) in self.row(row) {
                starts[index as usize] -= 1;
                entries[starts[index as usize]] = (position as u32, value);
            }
        }
        Self { starts, entries }
    }
}
