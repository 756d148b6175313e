//! One local fit: a polynomial around a point, by least squares with tricube weights.

use std::{ops::Range, sync::Arc};

use wideberth_linalg::{Block, Cholesky, LeastSquares};
use wideberth_neighbors::{KdTree, tree::Node};
use wideberth_vectors::products::add_scaled;
use wideberth_vectors::{slices::dot, vectorized};

use crate::ols::polynomial_terms;
use crate::{Context, Dense, Result};

/// The normal equations serve while no pivot is below this share of its terms.
const WELL_CONDITIONED: f64 = 1e-6;

/// The training rows in the order of a k-d tree, so that neighbours lie in a few runs.
#[derive(Debug, Clone)]
pub(super) struct Smoother {
    pub tree: Arc<KdTree>,
    columns: Vec<Vec<f64>>,
    pub targets: Vec<f64>,
    weights: Vec<f64>,
    /// The roots of the weights times the robustness weights.
    pub roots: Vec<f64>,
    neighbors: usize,
    /// What a span above 1 multiplies the squared radius by.
    stretch: f64,
    /// Each term after the constant, as an earlier term times a column.
    pub products: Vec<[usize; 2]>,
}

/// The rows around a point, as the columns of a weighted least-squares problem.
#[derive(Default)]
pub(super) struct Neighborhood {
    runs: Vec<Range<usize>>,
    distances: Vec<f64>,
    /// The terms of (x − point) / radius, and then the target, all times √w.
    design: Vec<Vec<f64>>,
    offsets: Vec<Vec<f64>>,
    /// The first column of the inverse of the normal equations.
    first_inverse: Vec<f64>,
}

impl Smoother {
    /// `points` are normalised.
    pub fn new(
        points: Dense<'_, f64>,
        targets: &[f64],
        weights: &[f64],
        span: f64,
        degree: usize,
    ) -> Result<Self> {
        let tree = Arc::new(KdTree::new(&points.clone().into())?);
        let ordered = |value: &dyn Fn(usize) -> f64| -> Vec<f64> {
            tree.rows().iter().map(|&row| value(row as usize)).collect()
        };
        let terms = polynomial_terms(tree.columns(), degree);
        let product = |term: &Vec<usize>| {
            let (&column, rest) = term.split_last()?;
            Some([terms.iter().position(|earlier| earlier == rest)?, column])
        };
        Ok(Self {
            columns: (0..tree.columns())
                .map(|j| ordered(&|row| points[row][j]))
                .collect(),
            targets: ordered(&|row| targets[row]),
            weights: ordered(&|row| weights[row]),
            roots: ordered(&|row| weights[row].sqrt()),
            neighbors: ((targets.len() as f64 * span + 1e-5) as usize).clamp(1, targets.len()),
            stretch: span.max(1.0),
            products: terms.iter().filter_map(product).collect(),
            tree,
        })
    }

    /// Sets the robustness weights, which are in the order of the rows.
    pub fn discount(&mut self, robustness: &[f64]) {
        let rows = self.tree.rows().iter().zip(&self.weights);
        self.roots = rows
            .map(|(&row, weight)| (weight * robustness[row as usize]).sqrt())
            .collect();
    }

    /// About the operations of one fit.
    pub fn work(&self) -> usize {
        self.neighbors * (8 + self.products.len())
    }

    /// The squared distance at which the weights reach 0.
    pub fn squared_radius(&self, point: &[f64], around: &mut Neighborhood) -> f64 {
        let kth = |around: &mut Neighborhood| {
            *around
                .distances
                .select_nth_unstable_by_key(self.neighbors - 1, |distance| distance.to_bits())
                .1
        };
        // The smallest box near the point that holds enough rows gives a bound.
        let mut node = self.tree.root();
        while let Some([left, right]) = node.children() {
            let nearer = if self.tree.gap(left, point) <= self.tree.gap(right, point) {
                left
            } else {
                right
            };
            if self.tree.positions(nearer).len() < self.neighbors {
                break;
            }
            node = nearer;
        }
        around.runs.clear();
        around.runs.push(self.tree.positions(node));
        self.measure(point, around);
        let mut limit = kth(around);
        if node != self.tree.root() {
            self.gather(point, limit, around);
            limit = kth(around);
        }
        limit * self.stretch
    }

    /// Finds and measures the leaves within the squared distance `limit`.
    fn gather(&self, point: &[f64], limit: f64, around: &mut Neighborhood) {
        around.runs.clear();
        // The tree may round a distance differently.
        self.collect(
            self.tree.root(),
            point,
            limit * (1.0 + 1e-12),
            &mut around.runs,
        );
        self.measure(point, around);
    }

    fn collect(&self, node: Node, point: &[f64], limit: f64, runs: &mut Vec<Range<usize>>) {
        if self.tree.gap(node, point) > limit {
            return;
        }
        let positions = self.tree.positions(node);
        match (
            node.children()
                .filter(|_| positions.len() > self.neighbors / 16),
            runs.last_mut(),
        ) {
            (Some(children), _) => children
                .into_iter()
                .for_each(|child| self.collect(child, point, limit, runs)),
            (None, Some(run)) if run.end == positions.start => run.end = positions.end,
            (None, _) => runs.push(positions),
        }
    }

    fn measure(&self, point: &[f64], around: &mut Neighborhood) {
        let Neighborhood {
            runs,
            distances,
            offsets,
            ..
        } = around;
        offsets.resize(point.len(), Vec::new());
        distances.clear();
        distances.resize(runs.iter().map(Range::len).sum(), 0.0);
        for ((offsets, column), &centre) in offsets.iter_mut().zip(&self.columns).zip(point) {
            copy_runs(offsets, column, runs);
            vectorized!(_ => for (offset, distance) in offsets.iter_mut().zip(distances.iter_mut()) {
                *offset -= centre;
                *distance += *offset * *offset;
            });
        }
    }

    /// The coefficients of the local polynomial in (x − point) / radius. The first is the fit.
    pub fn fit(&self, point: &[f64], squared_radius: f64, around: &mut Neighborhood) -> Vec<f64> {
        let size = 1 + self.products.len();
        self.gather(point, squared_radius, around);
        around.design.resize(size + 1, Vec::new());
        self.weigh(squared_radius, around);
        let Neighborhood {
            runs,
            design,
            offsets,
            ..
        } = around;
        let unit = if squared_radius > 0.0 {
            squared_radius.sqrt().recip()
        } else {
            0.0
        };
        copy_runs(&mut design[size], &self.targets, runs);
        let (terms, target) = design.split_at_mut(size);
        vectorized!(_ => {
            target[0].iter_mut().zip(&terms[0]).for_each(|(y, root)| *y *= root);
            for (term, &[earlier, column]) in (1..).zip(&self.products) {
                let (done, rest) = terms.split_at_mut(term);
                rest[0].resize(done[0].len(), 0.0);
                for ((value, factor), offset) in rest[0].iter_mut().zip(&done[earlier]).zip(&offsets[column]) {
                    *value = factor * (offset * unit);
                }
            }
        });
        let coefficients = around.solve();
        if squared_radius.is_finite() {
            coefficients
        } else {
            vec![f64::NAN; size]
        }
    }

    /// Makes √w the first column of the design.
    fn weigh(&self, squared_radius: f64, around: &mut Neighborhood) {
        let (roots, inverse) = (&mut around.design[0], squared_radius.recip());
        copy_runs(roots, &self.roots, &around.runs);
        vectorized!(_ => for (root, &distance) in roots.iter_mut().zip(&around.distances) {
            let share = distance * inverse;
            let nearness = if distance < squared_radius { (1.0 - share * share.sqrt()).max(0.0) } else { 0.0 };
            *root *= nearness * nearness.sqrt();
        });
        if roots.iter().all(|&root| root == 0.0) {
            // The neighbours are all ties on the rim, or all outliers. They count alike.
            copy_runs(roots, &self.weights, &around.runs);
            for (root, &distance) in roots.iter_mut().zip(&around.distances) {
                *root = if distance <= squared_radius {
                    root.sqrt()
                } else {
                    0.0
                };
            }
        }
    }
}

fn copy_runs(to: &mut Vec<f64>, from: &[f64], runs: &[Range<usize>]) {
    to.clear();
    runs.iter()
        .for_each(|run| to.extend_from_slice(&from[run.clone()]));
}

impl Neighborhood {
    /// Terms that the neighbours do not determine are left out, the highest first.
    fn solve(&mut self) -> Vec<f64> {
        let (design, size) = (&self.design, self.design.len() - 1);
        let mut gram = vec![0.0; size * size];
        for (j, k) in (0..size).flat_map(|j| (j..size).map(move |k| (j, k))) {
            gram[j * size + k] = dot(&design[j], &design[k]);
        }
        let factor = Cholesky::semidefinite(size, gram, WELL_CONDITIONED);
        self.first_inverse = vec![0.0; size];
        if factor.skipped().is_empty() {
            let mut coefficients: Vec<f64> = design[..size]
                .iter()
                .map(|term| dot(term, &design[size]))
                .collect();
            factor.solve(&mut coefficients);
            self.first_inverse[0] = 1.0;
            factor.solve(&mut self.first_inverse);
            return coefficients;
        }
        let row = |block: Block<'_>| {
            for (&row, values) in block.rows.iter().zip(block.values.chunks_mut(block.stride)) {
                (values.iter_mut().zip(design)).for_each(|(value, column)| *value = column[row]);
            }
        };
        let ones = vec![1.0; design[0].len()];
        let Ok(solution) = LeastSquares::new(size, &ones, &row)
            .tolerance(1e-11)
            .solve(&Context::new())
        else {
            return vec![f64::NAN; size];
        };
        solution
            .inverse_root()
            .chunks(size)
            .for_each(|row| add_scaled(&mut self.first_inverse, row[0], row));
        solution.coefficients.iter().map(|c| c.high).collect()
    }

    /// The last fit as a combination of the targets: each position with its share.
    pub fn shares(&self) -> impl Iterator<Item = (usize, f64)> {
        let mut sums = vec![0.0; self.design[0].len()];
        self.design
            .iter()
            .zip(&self.first_inverse)
            .for_each(|(term, &factor)| add_scaled(&mut sums, factor, term));
        let shares = sums
            .into_iter()
            .zip(&self.design[0])
            .map(|(sum, root)| sum * root);
        self.runs.iter().cloned().flatten().zip(shares)
    }
}
