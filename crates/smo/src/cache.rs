//! A bounded store of rows that drops the least recently used.

use std::sync::Arc;

use wideberth_vectors::{Float, simd::Aligned};

pub(crate) type Row<T> = Arc<Aligned<T>>;

/// A row and the time of its last use.
type Slot<T> = Option<(Row<T>, u64)>;

/// Which columns a cached row has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Span {
    All,
    Active,
}

pub(crate) struct Cache<T> {
    /// One slot for each span and point.
    rows: [Vec<Slot<T>>; 2],
    clock: u64,
    bytes: usize,
    pub capacity: usize,
    /// Whether any row has been dropped for want of room.
    pub has_overflowed: bool,
}

impl<T: Float> Cache<T> {
    pub fn new(points: usize) -> Self {
        Self {
            rows: [vec![None; points], vec![None; points]],
            clock: 0,
            bytes: 0,
            capacity: 0,
            has_overflowed: false,
        }
    }

    pub fn get(&mut self, span: Span, point: usize) -> Option<Row<T>> {
        let (row, used) = self.rows[span as usize][point].as_mut()?;
        self.clock += 1;
        *used = self.clock;
        Some(Arc::clone(row))
    }

    /// The row with all columns, without counting as a use.
    pub fn peek(&self, point: usize) -> Option<&Row<T>> {
        self.rows[Span::All as usize][point]
            .as_ref()
            .map(|(row, _)| row)
    }

    /// Whether `values` more values fit while a quarter of the capacity stays free.
    pub fn has_ample_room(&self, values: usize) -> bool {
        self.bytes + values * size_of::<T>() <= self.capacity / 4 * 3
    }

    pub fn insert(&mut self, span: Span, point: usize, row: &Row<T>) {
        self.clock += 1;
        self.remove(span as usize, point);
        self.bytes += size_of_val(&row[..]);
        self.rows[span as usize][point] = Some((Arc::clone(row), self.clock));
        if self.bytes > self.capacity {
            self.evict();
        }
    }

    /// Removes and returns the rows of the active columns, the least recently used first.
    pub fn take_active(&mut self) -> Vec<(usize, Row<T>)> {
        let span = Span::Active as usize;
        let points: Vec<_> = self
            .by_age()
            .into_iter()
            .filter(|key| key.1 == span)
            .collect();
        points
            .into_iter()
            .filter_map(|(_, _, point)| Some((point, self.remove(span, point)?)))
            .collect()
    }

    /// Frees a sixteenth of the capacity, so that the search for old rows is rare.
    fn evict(&mut self) {
        self.has_overflowed = true;
        for (_, span, point) in self.by_age() {
            if self.bytes <= self.capacity - self.capacity / 16 {
                break;
            }
            self.remove(span, point);
        }
    }

    fn by_age(&self) -> Vec<(u64, usize, usize)> {
        let mut keys = Vec::new();
        for (span, rows) in self.rows.iter().enumerate() {
            keys.extend(
                rows.iter()
                    .enumerate()
                    .filter_map(|(point, row)| Some((row.as_ref()?.1, span, point))),
            );
        }
        keys.sort_unstable();
        keys
    }

    fn remove(&mut self, span: usize, point: usize) -> Option<Row<T>> {
        let (row, _) = self.rows[span][point].take()?;
        self.bytes -= size_of_val(&row[..]);
        Some(row)
    }
}
