//! What a search hands its finds to.

use std::cmp::Ordering;

use wideberth_estimator::{Result, parameter};

/// Up to this k, keeping the finds in order is faster than selecting among them now and then.
const FEW: usize = 24;

/// A point and its distance from a query.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Neighbor {
    /// The point's row in the index.
    pub row: usize,
    /// The distance.
    pub distance: f64,
}

impl Neighbor {
    /// The [`Sink::reach`] that takes in nothing.
    pub const NONE: Self = Self::at(-1.0);

    /// The [`Sink::reach`] that takes in every point up to `distance`.
    pub const fn at(distance: f64) -> Self {
        Self {
            row: usize::MAX,
            distance,
        }
    }

    /// Whether this is nearer than `other`, or as near and in a lower row.
    #[inline(always)]
    pub fn precedes(self, other: Self) -> bool {
        self.distance < other.distance || (self.distance == other.distance && self.row < other.row)
    }

    /// The same order for sorting. The bits of a number that is not negative ascend with it.
    #[inline(always)]
    fn order(&self, other: &Self) -> Ordering {
        let key = |this: &Self| u128::from(this.distance.to_bits()) << 64 | this.row as u128;
        key(self).cmp(&key(other))
    }
}

/// Receives the points that a search finds for one query, in no particular order.
pub trait Sink {
    /// Only points that precede this are of interest. It may draw nearer, but never recede.
    fn reach(&self) -> Neighbor;

    /// Whether it is worth measuring the distance to `row`, which is known to be `at_least` this.
    /// A search that has the distance anyway need not ask.
    fn wants(&self, _row: usize, _at_least: f64) -> bool {
        true
    }

    /// The k for a sink that keeps no point which k others are nearer than, whichever they are.
    fn count(&self) -> Option<usize> {
        None
    }

    /// Takes a point that precedes the reach.
    fn take(&mut self, neighbor: Neighbor);
}

/// Hands `neighbor` to `sink` if it is within reach.
#[inline(always)]
pub(crate) fn offer(sink: &mut (impl Sink + ?Sized), reach: &mut Neighbor, neighbor: Neighbor) {
    if neighbor.precedes(*reach) {
        sink.take(neighbor);
        *reach = sink.reach();
    }
}

/// The `k` nearest of the points within `radius`, or all of them if there are fewer.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Wanted {
    /// The most points.
    pub k: usize,
    /// The greatest distance, which is included.
    pub radius: f64,
}

impl Wanted {
    /// The `k` nearest points.
    pub fn nearest(k: usize) -> Self {
        Self {
            k,
            radius: f64::INFINITY,
        }
    }

    /// All points within `radius`.
    pub fn within(radius: f64) -> Self {
        Self {
            k: usize::MAX,
            radius,
        }
    }

    pub(crate) fn validate(self) -> Result<()> {
        parameter::count("k", self.k)?;
        parameter::require("radius", self.radius, self.radius >= 0.0, "at least 0")
    }
}

/// The sink that gathers what is [`Wanted`].
#[derive(Debug, Clone)]
pub struct Nearest {
    wanted: Wanted,
    reach: Neighbor,
    found: Vec<Neighbor>,
}

impl Nearest {
    /// An empty sink.
    pub fn new(wanted: Wanted) -> Self {
        let found = Vec::with_capacity(wanted.k.min(FEW));
        let mut sink = Self {
            wanted,
            reach: Neighbor::NONE,
            found,
        };
        sink.clear();
        sink
    }

    /// Empties the sink for another query, and keeps its memory.
    pub fn clear(&mut self) {
        self.found.clear();
        self.reach = match self.wanted.k {
            0 => Neighbor::NONE,
            _ => Neighbor::at(self.wanted.radius),
        };
    }

    /// The neighbours, nearest first.
    pub fn sorted(&mut self) -> &[Neighbor] {
        if self.wanted.k > FEW {
            self.trim();
            self.found.sort_unstable_by(Neighbor::order);
        }
        &self.found
    }

    /// The neighbours in any order, which is faster for a large k. If there are k, the farthest
    /// is last.
    pub fn unsorted(&mut self) -> &[Neighbor] {
        if self.wanted.k > FEW {
            self.trim();
        }
        &self.found
    }

    fn trim(&mut self) {
        let k = self.wanted.k;
        if self.found.len() >= k {
            self.reach = *self.found.select_nth_unstable_by(k - 1, Neighbor::order).1;
            self.found.truncate(k);
        }
    }
}

impl Sink for Nearest {
    #[inline]
    fn reach(&self) -> Neighbor {
        self.reach
    }

    fn count(&self) -> Option<usize> {
        Some(self.wanted.k)
    }

    #[inline]
    fn take(&mut self, neighbor: Neighbor) {
        let (k, found) = (self.wanted.k, &mut self.found);
        if k > FEW {
            found.push(neighbor);
            if found.len() == k || found.len() == k.saturating_add(k / 2) {
                self.trim();
            }
            return;
        }
        if found.len() < k {
            found.push(neighbor);
        }
        let mut at = found.len() - 1;
        while at > 0 && neighbor.precedes(found[at - 1]) {
            found[at] = found[at - 1];
            at -= 1;
        }
        found[at] = neighbor;
        if found.len() == k {
            self.reach = found[k - 1];
        }
    }
}
