//! Every knot of one parent term b and one column x, scored together.
//!
//! For the hinge c = b·max(0, x − t), a dot product with any vector follows from that at the knot
//! above by running sums (Friedman's update), so one sweep down the sorted rows serves all knots. The
//! model's orthonormal basis only grows, so each knot keeps its products with what is left outside
//! the basis, and a step of the forward pass sweeps only the two new basis vectors.

/// A hinge is in the span of the model if this share of its squared length is outside.
const DEPENDENT: f64 = 1e-9;

/// Two vectors side by side, with the target's coordinate along each.
pub(super) struct Block {
    pub vectors: Vec<[f64; 2]>,
    pub targets: [f64; 2],
}

/// The products of one hinge c, after the model's span is projected out.
#[derive(Clone, Copy, Default)]
struct Knot {
    /// The number of the candidate's rows that are above it.
    above: u32,
    /// A row at which it lies.
    row: u32,
    /// ‖c‖² before the projection.
    length: f64,
    with_itself: f64,
    /// With the line, which is the hinge at the last knot.
    with_line: f64,
    with_target: f64,
}

pub(super) struct Candidate {
    pub parent: usize,
    pub slot: usize,
    /// The rows where the parent is not 0, by descending x.
    rows: Vec<u32>,
    /// Descending; the last is at the least x.
    knots: Vec<Knot>,
    blocks_seen: usize,
    pub best: Choice,
}

/// The best addition of one candidate.
#[derive(Clone, Copy, Default)]
pub(super) struct Choice {
    /// The fall of the residual sum of squares.
    pub gain: f64,
    /// A row at the knot.
    pub row: usize,
    /// Whether it is the line alone.
    pub is_line: bool,
}

/// The vectors that a candidate is made of, by row.
#[derive(Clone, Copy)]
pub(super) struct Factors<'a> {
    /// The parent times √w.
    pub b: &'a [f64],
    pub x: &'a [f64],
}

impl Candidate {
    /// Places knots at least `spans[0]` observations apart and `spans[1]` from either end.
    pub fn new(
        [parent, slot]: [usize; 2],
        rows: Vec<u32>,
        Factors { b, x }: Factors<'_>,
        counts: &[f64],
        target: &[f64],
        [min_span, end_span]: [f64; 2],
    ) -> Self {
        let total: f64 = rows.iter().map(|&row| counts[row as usize]).sum();
        let lowest = rows.last().map_or(0.0, |&row| x[row as usize]);
        // The spare observations are shared between the two ends.
        let mut next =
            end_span + ((total - 2.0 * end_span - 1.0).max(0.0) % min_span / 2.0).floor();
        let (mut knots, mut knot, mut above, mut t) = (Vec::new(), Knot::default(), 0.0, lowest);
        // Over the rows above t: Σ b², Σ b²(x − t), and Σ b·y.
        let (mut weight, mut moment, mut pull) = (0.0, 0.0, 0.0);
        for ties in rows.chunk_by(|&i, &j| x[i as usize] == x[j as usize]) {
            let drop = std::mem::replace(&mut t, x[ties[0] as usize]) - t;
            knot.length += drop * (2.0 * moment + drop * weight);
            knot.with_target += drop * pull;
            moment += drop * weight;
            let from = above;
            for &row in ties {
                let row = row as usize;
                weight += b[row] * b[row];
                pull += b[row] * target[row];
                above += counts[row];
            }
            // The ties take the places from `from` on, and get a knot if a free place is among them.
            if t == lowest || (from > 0.0 && next < above && next.max(from) < total - end_span) {
                let with_line = knot.length + (t - lowest) * moment;
                knots.push(Knot {
                    row: ties[0],
                    with_itself: knot.length,
                    with_line,
                    ..knot
                });
                next = next.max(from) + min_span;
            }
            knot.above += ties.len() as u32;
        }
        Self {
            parent,
            slot,
            rows,
            knots,
            blocks_seen: 0,
            best: Choice::default(),
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.rows[..]) + size_of_val(&self.knots[..])
    }

    /// Projects out the blocks that are new, and finds the best choice. A bend must gain `price`
    /// more than the line alone.
    pub fn update(&mut self, factors: Factors<'_>, blocks: &[Block], price: f64) {
        for block in &blocks[self.blocks_seen..] {
            let products = self.sweep(factors, &block.vectors);
            let dot = |a: [f64; 2], b: [f64; 2]| a[0] * b[0] + a[1] * b[1];
            let line = products.last().copied().unwrap_or_default();
            for (knot, own) in self.knots.iter_mut().zip(products) {
                knot.with_itself -= dot(own, own);
                knot.with_line -= dot(own, line);
                knot.with_target -= dot(own, block.targets);
            }
        }
        self.blocks_seen = blocks.len();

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
            gain: line_gain + if best.row == line.row { 0.0 } else { extra },
            row: best.row as usize,
            is_line: best.row == line.row,
        };
    }

    /// Each hinge's dot products with two vectors.
    fn sweep(&self, Factors { b, x }: Factors<'_>, vectors: &[[f64; 2]]) -> Vec<[f64; 2]> {
        let (mut sums, mut products, mut done, mut t) = ([0.0; 2], [0.0; 2], 0, 0.0);
        let at_knot = |knot: &Knot| {
            let drop = std::mem::replace(&mut t, x[knot.row as usize]) - t;
            products = [0, 1].map(|k| products[k] + drop * sums[k]);
            for &row in &self.rows[std::mem::replace(&mut done, knot.above as usize)..done] {
                let row = row as usize;
                let (terms, height) = (vectors[row].map(|value| b[row] * value), x[row] - t);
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
