//! Every knot of one parent term b and one column x, scored together.
//!
//! For the hinge c = b·max(0, x − t), a dot product with any vector follows from that at the knot
//! above by running sums (Friedman's update), so one sweep down the sorted rows serves all knots. The
//! model's orthonormal basis only grows, so each knot keeps its products with what is left outside
//! the basis, and a step of the forward pass sweeps only the two new basis vectors.
//!
//! Rows in sorted order are scattered in memory, so a sweep fetches only one thing for each.

/// A hinge is in the span of the model if this share of its squared length is outside.
const DEPENDENT: f64 = 1e-9;

/// One row's place in a sorted column.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    /// The scaled value.
    pub x: f64,
    pub row: u32,
}

/// What one row adds to the sums of any candidate of a parent b, which carries √w.
#[derive(Clone, Copy)]
pub(super) struct Share {
    /// b².
    pub weight: f64,
    /// b times the target.
    pub pull: f64,
    /// Its observations, or 0 where b is 0.
    pub count: f64,
}

/// The products of one hinge c, after the model's span is projected out.
#[derive(Clone, Copy, Default)]
struct Knot {
    /// The number of the candidate's rows that are above it.
    above: u32,
    /// The position of a cell at which it lies.
    at: u32,
    /// ‖c‖² before the projection.
    length: f64,
    with_itself: f64,
    /// With the line, which is the hinge at the last knot.
    with_line: f64,
    with_target: f64,
}

pub(super) struct Candidate {
    pub slot: usize,
    /// The positions of the column's cells at which the parent is not 0.
    support: Vec<u32>,
    /// Descending; the last is at the least x.
    knots: Vec<Knot>,
    pub best: Choice,
}

/// The best addition of one candidate.
#[derive(Clone, Copy, Default)]
pub(super) struct Choice {
    /// The fall of the residual sum of squares.
    pub gain: f64,
    /// The position of a cell at the knot.
    pub at: usize,
    /// Whether it is the line alone.
    pub is_line: bool,
}

impl Candidate {
    /// Places knots at least `spans[0]` observations apart and `spans[1]` from either end of the
    /// parent's `total`. The `cells` descend.
    pub fn new(
        slot: usize,
        cells: &[Cell],
        shares: &[Share],
        total: f64,
        [min_span, end_span]: [f64; 2],
    ) -> Self {
        let is_supported = |&at: &u32| shares[cells[at as usize].row as usize].count > 0.0;
        let support = Vec::from_iter((0..cells.len() as u32).filter(is_supported));
        let x = |at: u32| cells[at as usize].x;
        let lowest = support.last().map_or(0.0, |&at| x(at));
        // The spare observations are shared between the two ends.
        let mut next =
            end_span + ((total - 2.0 * end_span - 1.0).max(0.0) % min_span / 2.0).floor();
        let (mut knots, mut knot, mut above, mut t) = (Vec::new(), Knot::default(), 0.0, lowest);
        // Over the rows above t: Σ b², Σ b²(x − t), and Σ b·y.
        let (mut weight, mut moment, mut pull) = (0.0, 0.0, 0.0);
        for ties in support.chunk_by(|&i, &j| x(i) == x(j)) {
            let drop = std::mem::replace(&mut t, x(ties[0])) - t;
            knot.length += drop * (2.0 * moment + drop * weight);
            knot.with_target += drop * pull;
            moment += drop * weight;
            let from = above;
            for &at in ties {
                let share = shares[cells[at as usize].row as usize];
                weight += share.weight;
                pull += share.pull;
                above += share.count;
            }
            // The ties take the places from `from` on, and get a knot if a free place is among them.
            if t == lowest || (from > 0.0 && next < above && next.max(from) < total - end_span) {
                let with_line = knot.length + (t - lowest) * moment;
                knots.push(Knot {
                    at: ties[0],
                    with_itself: knot.length,
                    with_line,
                    ..knot
                });
                next = next.max(from) + min_span;
            }
            knot.above += ties.len() as u32;
        }
        Self {
            slot,
            support,
            knots,
            best: Choice::default(),
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.support[..]) + size_of_val(&self.knots[..])
    }

    /// Projects out two new basis vectors, given by row and times the parent. The target has the
    /// coordinates `targets` along them.
    pub fn project(&mut self, cells: &[Cell], vectors: &[[f64; 2]], targets: [f64; 2]) {
        let products = self.sweep(cells, vectors);
        let dot = |a: [f64; 2], b: [f64; 2]| a[0] * b[0] + a[1] * b[1];
        let line = products.last().copied().unwrap_or_default();
        for (knot, own) in self.knots.iter_mut().zip(products) {
            knot.with_itself -= dot(own, own);
            knot.with_line -= dot(own, line);
            knot.with_target -= dot(own, targets);
        }
    }

    /// Finds the best choice. A bend must gain `price` more than the line alone.
    pub fn choose(&mut self, price: f64) {
        let Some((line, knots)) = self.knots.split_last() else {
            return;
        };
        let inverse = if line.with_itself > DEPENDENT * line.length {
            line.with_itself.recip()
        } else {
            0.0
        };
        let line_gain = line.with_target.powi(2) * inverse;
        let (mut extra, mut best) = (price, line);
        for knot in knots {
            let along = knot.with_line * inverse;
            let (new, pull) = (
                knot.with_itself - along * knot.with_line,
                knot.with_target - along * line.with_target,
            );
            if pull * pull > extra * new && new > DEPENDENT * knot.length {
                (extra, best) = (pull * pull / new, knot);
            }
        }
        self.best = Choice {
            gain: line_gain + if best.at == line.at { 0.0 } else { extra },
            at: best.at as usize,
            is_line: best.at == line.at,
        };
    }

    /// Each hinge's dot products with two vectors.
    fn sweep(&self, cells: &[Cell], vectors: &[[f64; 2]]) -> Vec<[f64; 2]> {
        let (mut sums, mut products, mut done, mut t) = ([0.0; 2], [0.0; 2], 0, 0.0);
        let at_knot = |knot: &Knot| {
            let drop = std::mem::replace(&mut t, cells[knot.at as usize].x) - t;
            products = [0, 1].map(|k| products[k] + drop * sums[k]);
            for &at in &self.support[std::mem::replace(&mut done, knot.above as usize)..done] {
                let Cell { x, row } = cells[at as usize];
                let (terms, height) = (vectors[row as usize], x - t);
                for k in 0..2 {
                    sums[k] += terms[k];
                    products[k] += terms[k] * height;
                }
            }
            products
        };
        self.knots.iter().map(at_knot).collect()
    }
}
