//! Training rows, with equal rows of equal target merged into one weighted point.

use std::ops::Range;

/// Rows that are equal in features and target.
#[derive(Debug, Clone)]
pub(crate) struct Point {
    /// The first row with these features, whatever its target.
    pub original: usize,
    /// The first row with this target too.
    pub row: usize,
    /// The sum of the rows' weights.
    pub weight: f64,
    members: Range<usize>,
}

/// The points of positive weight, in the order of their first rows.
pub(crate) struct Points<'a> {
    pub points: Vec<Point>,
    members: Vec<usize>,
    weights: Option<&'a [f64]>,
}

impl<'a> Points<'a> {
    /// `target` gives each row's target in any form that is equal for equal targets.
    pub fn new(
        originals: &[usize],
        weights: Option<&'a [f64]>,
        target: impl Fn(usize) -> u64,
    ) -> Self {
        let mut merged = Self {
            points: Vec::new(),
            members: Vec::new(),
            weights,
        };
        let key = |&row: &usize| (originals[row], target(row));
        let mut members: Vec<_> = (0..originals.len())
            .filter(|&row| merged.weight(row) > 0.0)
            .collect();
        members.sort_by_key(key);
        let mut start = 0;
        for equal in members.chunk_by(|a, b| key(a) == key(b)) {
            let weight = equal.iter().map(|&row| merged.weight(row)).sum();
            merged.points.push(Point {
                original: originals[equal[0]],
                row: equal[0],
                weight,
                members: start..start + equal.len(),
            });
            start += equal.len();
        }
        merged.points.sort_by_key(|point| point.row);
        Self { members, ..merged }
    }

    fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    /// Hands `share` of the point's weight back to its rows, filling each before the next.
    /// Yields each row that gets some, the weight that it gets, and whether that is all its weight.
    pub fn spread(&self, point: &Point, share: f64) -> impl Iterator<Item = (usize, f64, bool)> {
        let mut left = if share < 1.0 {
            share * point.weight
        } else {
            f64::INFINITY
        };
        let dust = 1e-12 * share * point.weight;
        self.members[point.members.clone()]
            .iter()
            .map_while(move |&row| {
                let (weight, taken) = (self.weight(row), self.weight(row).min(left));
                (left > dust).then(|| {
                    left -= taken;
                    (row, taken, taken == weight)
                })
            })
    }
}
