//! Disjoint sets that many threads can join at once.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use wideberth_vectors::pages;

/// Each set is known by its lowest member, so the order of the unions leaves no trace.
///
/// A parent is always a lower member of the same set. A stale one is therefore still a true one,
/// which is why no access needs ordering.
pub(crate) struct Sets(Vec<AtomicUsize>);

impl Sets {
    pub fn new(members: usize) -> Self {
        Self(pages::collect((0..members).map(AtomicUsize::new)))
    }

    #[inline]
    pub fn find(&self, mut member: usize) -> usize {
        loop {
            let parent = self.0[member].load(Relaxed);
            let grandparent = self.0[parent].load(Relaxed);
            if parent == grandparent {
                return parent;
            }
            self.0[member].store(grandparent, Relaxed);
            member = grandparent;
        }
    }

    pub fn unite(&self, a: usize, b: usize) {
        loop {
            let (a, b) = (self.find(a), self.find(b));
            let (low, high) = (a.min(b), a.max(b));
            if low == high
                || self.0[high]
                    .compare_exchange(high, low, Relaxed, Relaxed)
                    .is_ok()
            {
                return;
            }
        }
    }
}

/// Numbers sets, which are known by numbers below a bound, in the order in which they are met.
pub(crate) struct Numbering {
    numbers: Vec<usize>,
    count: usize,
}

impl Numbering {
    pub fn new(bound: usize) -> Self {
        Self {
            numbers: vec![0; bound],
            count: 0,
        }
    }

    pub fn of(&mut self, set: usize) -> usize {
        if self.numbers[set] == 0 {
            self.count += 1;
            self.numbers[set] = self.count;
        }
        self.numbers[set] - 1
    }
}
