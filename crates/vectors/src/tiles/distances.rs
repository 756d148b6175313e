//! Euclidean distances among the rows of one matrix, to about eleven digits or better.

use super::{Curve, Layout, Measure, Prepared, Sheet};
use crate::{MatrixView, Row, Rows, power_of_two, sparse, vectorized, with_rows};

/// A squared distance below this share of a row's squared norm has cancelled, and is taken again.
const CANCELLED: f64 = 1e-5;
/// The square of this leaves room for long sums.
const VAST: f64 = 1e130;
/// The number of lines that are held at once.
const LINES: usize = 48;

/// The rows of a finite matrix, ready to give blocks of their distances.
#[derive(Debug)]
pub struct Distances<'a> {
    x: &'a MatrixView<'a>,
    rows: Prepared<f64>,
    scale: f64,
}

impl<'a> Distances<'a> {
    /// Prepares `x`.
    pub fn new(x: &'a MatrixView<'a>) -> Self {
        // Scaled to 1, a vast outlier would make the squares of ordinary distances vanish.
        let magnitude = x.magnitude();
        let longest = if magnitude > VAST { VAST } else { 1.0 };
        let scale = power_of_two(longest / magnitude / (x.columns() as f64).sqrt());
        let rows = Prepared::new(&Layout::new(x, Measure::SquaredDistance, scale), x);
        Self { x, rows, scale }
    }

    /// The power of two in which distances are given, so that their squares stay in range.
    pub fn unit(&self) -> f64 {
        self.scale.recip()
    }

    /// A good number of points for one block.
    pub fn sheet_len(&self) -> usize {
        self.rows.sheet_len()
    }

    /// Hands `visit` each position in `queries` with that row's distances to `points`, or with their
    /// squares.
    pub fn for_each_line(
        &self,
        queries: &[usize],
        points: &[usize],
        squared: bool,
        visit: &mut dyn FnMut(usize, &[f64]),
    ) {
        let sheet = Sheet::new(&self.rows, points);
        let mut values = vec![0.0; LINES.min(queries.len()) * points.len()];
        for (queries, first) in queries.chunks(LINES).zip((0..).step_by(LINES)) {
            let mut lines: Vec<_> = values
                .chunks_mut(points.len().max(1))
                .take(queries.len())
                .collect();
            sheet.fill(&self.rows, queries, Curve::Identity, &mut lines);
            for ((line, &query), at) in lines.into_iter().zip(queries).zip(first..) {
                let bar = CANCELLED * self.rows.squared_norm(query);
                if vectorized!(_ => line.iter().fold(false, |any, &value| any | (value <= bar))) {
                    for (value, &point) in line
                        .iter_mut()
                        .zip(points)
                        .filter(|(value, _)| **value <= bar)
                    {
                        *value = with_rows!(self.x, x => self.by_differences(x.row(query), x.row(point)));
                    }
                }
                if !squared {
                    vectorized!(_ => line.iter_mut().for_each(|value| *value = value.sqrt()));
                }
                visit(at, line);
            }
        }
    }

    fn by_differences<R: Row>(&self, a: R, b: R) -> f64 {
        let mut sum = 0.0;
        sparse::merge(a, b, |_, a, b| sum += ((a - b) * self.scale).powi(2));
        sum
    }
}
