//! Newton's equations (I + s·Σ cᵢzᵢzᵢᵀ)·d = g, summed over the curved rows, with zᵢ = (xᵢ, 1). The
//! identity leaves out the intercept.
//!
//! For few columns the sum is kept, updated by the rows that come and go, and factored. For many,
//! conjugate gradients never form it.

use wideberth_estimator::{Context, Result};
use wideberth_vectors::products::{add_scaled, gram};
use wideberth_vectors::{Row, Rows, slices::dot};

use super::problem::{Problem, overflow};

/// The most columns for which the equations are solved directly.
pub(super) const DIRECT_COLUMNS: usize = 1024;
/// The shares of the diagonal that are added to it, in turn, until rounding leaves it definite.
const RIDGES: [f64; 5] = [1e-15, 1e-13, 1e-10, 1e-6, 1.0];
/// Conjugate gradients stop when they have cut the residual to this share.
const RESIDUAL_SHARE: f64 = 0.005;
const CONJUGATE_STEPS: usize = 500;

#[derive(Clone)]
pub(super) struct Hessian {
    /// The lower triangle of Σ cᵢzᵢzᵢᵀ over the rows that are counted, if it is kept.
    sum: Vec<f64>,
    is_counted: Vec<bool>,
    /// The number of rows that came or went since the sum was made afresh.
    updates: usize,
}

impl Hessian {
    /// The equations with every row curved, as they are at first for any plane.
    pub fn new(problem: &Problem<'_, impl Rows<Value = f64>>) -> Self {
        let (rows, size) = (problem.x.len(), problem.x.columns() + 1);
        let is_direct = size <= DIRECT_COLUMNS + 1;
        let mut hessian = Self {
            sum: vec![0.0; if is_direct { size * size } else { 0 }],
            is_counted: vec![true; rows],
            updates: 0,
        };
        if is_direct {
            hessian.add(problem, &problem.all_rows, 1.0);
        }
        hessian
    }

    /// The d for the factor s = `stiffness` and the right side g = `downhill`.
    pub fn solve(
        &mut self,
        problem: &Problem<'_, impl Rows<Value = f64>>,
        curved: &[bool],
        stiffness: f64,
        downhill: &[f64],
        context: &Context,
    ) -> Result<Vec<f64>> {
        let rows = Vec::from_iter((0..curved.len()).filter(|&row| curved[row]));
        // Without curved rows the intercept has no curvature of its own.
        let least = stiffness * problem.costs[0].weight * if rows.is_empty() { 1.0 } else { 1e-12 };
        if self.sum.is_empty() {
            return conjugate_gradients(problem, &rows, stiffness, least, downhill, context);
        }
        self.count(problem, curved, &rows);
        let size = downhill.len();
        for ridge in RIDGES {
            let mut matrix = Vec::from_iter(self.sum.iter().map(|sum| stiffness * sum));
            if !problem.settings.fit_intercept {
                matrix[(size - 1) * size..].fill(0.0);
            }
            for (column, entry) in matrix.iter_mut().step_by(size + 1).enumerate() {
                *entry += ridge * *entry + if column + 1 < size { 1.0 } else { least };
            }
            if let Some(direction) = solve_directly(matrix, downhill) {
                return Ok(direction);
            }
            if self.updates > 0 {
                self.recount(problem, &rows);
            }
        }
        Err(overflow())
    }

    /// Starts afresh, which also clears the rounding errors of the rows that went.
    fn recount(&mut self, problem: &Problem<'_, impl Rows<Value = f64>>, rows: &[usize]) {
        self.updates = 0;
        self.sum.fill(0.0);
        self.add(problem, rows, 1.0);
    }

    fn count(
        &mut self,
        problem: &Problem<'_, impl Rows<Value = f64>>,
        curved: &[bool],
        rows: &[usize],
    ) {
        let changed = (0..curved.len()).filter(|&row| curved[row] != self.is_counted[row]);
        let (came, went): (Vec<_>, Vec<_>) = changed.partition(|&row| curved[row]);
        self.updates += came.len() + went.len();
        if self.updates > rows.len() {
            self.recount(problem, rows);
        } else {
            self.add(problem, &came, 1.0);
            self.add(problem, &went, -1.0);
        }
        self.is_counted.copy_from_slice(curved);
    }

    fn add(&mut self, problem: &Problem<'_, impl Rows<Value = f64>>, rows: &[usize], sign: f64) {
        let (x, size) = (problem.x, problem.x.columns() + 1);
        // A dense product is many times faster for each multiplication.
        if 6 * problem.stored_values >= x.len() * size && rows.len() > 16 {
            let products = gram(rows.len(), size, &|position, z: &mut [f64]| {
                let root = problem.costs[rows[position]].weight.sqrt();
                z.fill(0.0);
                z[size - 1] = root;
                x.row(rows[position]).add_to([root], z.as_chunks_mut().0);
            });
            return add_scaled(&mut self.sum, sign, &products);
        }
        for &row in rows {
            let (values, weight) = (x.row(row), sign * problem.costs[row].weight);
            for (count, (i, value)) in values.entries().chain([(size - 1, 1.0)]).enumerate() {
                let (sums, factor) = (&mut self.sum[i * size..][..size], weight * value);
                values
                    .entries()
                    .take(count)
                    .for_each(|(j, other)| sums[j] += factor * other);
                sums[i] += factor * value;
            }
        }
    }
}

/// Solves A·d = g by Cholesky's method, from the lower triangle of A, if A is definite.
fn solve_directly(mut matrix: Vec<f64>, g: &[f64]) -> Option<Vec<f64>> {
    let (size, mut d) = (g.len(), g.to_vec());
    for i in 0..size {
        let (above, row) = matrix[..(i + 1) * size].split_at_mut(i * size);
        for (j, above) in above.chunks_exact(size).enumerate() {
            row[j] = (row[j] - dot(&row[..j], &above[..j])) / above[j];
        }
        let pivot = row[i] - dot(&row[..i], &row[..i]);
        row[i] = (pivot > 0.0).then(|| pivot.sqrt())?;
        d[i] = (d[i] - dot(&row[..i], &d[..i])) / row[i];
    }
    for (i, row) in matrix.chunks_exact(size).enumerate().rev() {
        d[i] /= row[i];
        let solved = d[i];
        add_scaled(&mut d[..i], -solved, &row[..i]);
    }
    Some(d)
}

/// Solves the equations roughly. The diagonal, as preconditioner, takes out the columns' scales.
fn conjugate_gradients(
    problem: &Problem<'_, impl Rows<Value = f64>>,
    rows: &[usize],
    stiffness: f64,
    least: f64,
    g: &[f64],
    context: &Context,
) -> Result<Vec<f64>> {
    let last = g.len() - 1;
    let curvatures = Vec::from_iter(
        rows.iter()
            .map(|&row| stiffness * problem.costs[row].weight),
    );
    let mut diagonal = vec![1.0; g.len()];
    diagonal[last] = least + curvatures.iter().sum::<f64>();
    for (&row, curvature) in rows.iter().zip(&curvatures) {
        for (column, value) in problem.x.row(row).entries() {
            diagonal[column] += curvature * value * value;
        }
    }
    let times_hessian = |vector: &[f64]| {
        let mut values = problem.values(vector, rows);
        values
            .iter_mut()
            .zip(&curvatures)
            .for_each(|(value, curvature)| *value *= curvature);
        let mut product = problem.combine(rows, &values);
        add_scaled(&mut product[..last], 1.0, &vector[..last]);
        product[last] += least * vector[last];
        product
    };
    let precondition =
        |residual: &[f64]| Vec::from_iter(residual.iter().zip(&diagonal).map(|(r, d)| r / d));

    let (mut d, mut residual, mut search) = (vec![0.0; g.len()], g.to_vec(), precondition(g));
    let mut size = dot(&residual, &search);
    let small = RESIDUAL_SHARE.powi(2) * size;
    for _ in 0..CONJUGATE_STEPS {
        context.check()?;
        if size <= small {
            break;
        }
        let product = times_hessian(&search);
        let step = size / dot(&search, &product);
        add_scaled(&mut d, step, &search);
        add_scaled(&mut residual, -step, &product);
        let mut next = precondition(&residual);
        let previous = std::mem::replace(&mut size, dot(&residual, &next));
        add_scaled(&mut next, size / previous, &search);
        search = next;
    }
    Ok(d)
}
