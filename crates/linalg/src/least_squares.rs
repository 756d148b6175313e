//! Weighted, optionally penalised least squares, to the last digit.
//!
//! Minimises Σ wᵢ(yᵢ − zᵢᵀc)² + Σ λⱼcⱼ². With T from the `orthonormal` module, TᵀT inverts the normal
//! equations approximately. Repeating c ← c + TᵀT·g, with the gradient g taken from the exact rows in
//! double-double arithmetic, removes the rest of the error at O(rows × columns) a step.

use rayon::prelude::*;
use wideberth_estimator::{Context, Result};
use wideberth_vectors::products::{Factor, add_scaled, multiply, product, rescale};
use wideberth_vectors::simd::{Aligned, Simd, f64x8, prelude::*};
use wideberth_vectors::{slices::dot, vectorized};

use crate::orthonormal::{NEGLIGIBLE, Orthonormal};
use crate::{Subset, Wide};

const MAX_REFINEMENTS: usize = 12;
/// The number of sums that a double-double dot product keeps side by side.
const LANES: usize = 8;

/// The most values that are asked for at once, unless a few rows have more.
const BLOCK_VALUES: usize = 1 << 10;

/// Where some rows of a [`LeastSquares`] problem are to be written.
pub struct Block<'a> {
    /// The rows that are wanted.
    pub rows: &'a [usize],
    /// For each row its values, then its target, and then zeros that must stay.
    pub values: &'a mut [f64],
    /// If given, a place for what each of those lost to rounding, in every row or in none.
    pub lost: Option<&'a mut [f64]>,
    /// The distance from one row to the next. With `lost`, it is the padded length of a row.
    pub stride: usize,
}

type RowWriter<'a> = dyn Fn(Block<'_>) + Sync + 'a;

/// A least-squares problem. Its values should be centred, and scaled so that squares do not overflow.
#[derive(Clone, Copy)]
pub struct LeastSquares<'a> {
    pub(crate) columns: usize,
    pub(crate) weights: &'a [f64],
    pub(crate) row: &'a RowWriter<'a>,
    pub(crate) penalties: &'a [f64],
    pub(crate) rounding: &'a [f64],
    tolerance: f64,
    shortcut: f64,
}

impl<'a> LeastSquares<'a> {
    /// The problem with a row for each of `weights`, which `row` writes.
    ///
    /// # Panics
    /// If there is no column.
    pub fn new(columns: usize, weights: &'a [f64], row: &'a RowWriter<'a>) -> Self {
        assert!(columns > 0, "there is no column");
        Self {
            columns,
            weights,
            row,
            penalties: &[],
            rounding: &[],
            tolerance: 1e-15,
            shortcut: 0.0,
        }
    }

    /// Sets λ for each column.
    pub fn penalties(self, penalties: &'a [f64]) -> Self {
        Self { penalties, ..self }
    }

    /// Sets how far each column's values may be off because they were rounded before centring.
    /// Columns that differ by no more are aliased.
    pub fn rounding(self, rounding: &'a [f64]) -> Self {
        Self { rounding, ..self }
    }

    /// Sets the error to refine the coefficients to, relative to the largest, with columns of equal
    /// length. The default is 1e-15, and the floor about 1e-30 times the condition number.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Sets a looser error that is accepted if the normal equations reach it by themselves, in the
    /// objective too. That spares a well-conditioned problem with real residuals its second pass.
    pub fn shortcut(self, shortcut: f64) -> Self {
        Self { shortcut, ..self }
    }

    /// Solves the problem. Aliased columns get the coefficient 0.
    pub fn solve(&self, context: &Context) -> Result<Solution> {
        let basis = Orthonormal::new(self, context)?;
        let mut solution = Solution {
            coefficients: vec![Wide::default(); self.columns],
            objective: basis.squares[self.columns],
            basis,
        };
        let mut step = solution.basis.target.clone();
        let (size, mut last) = (dot(&step, &step), f64::INFINITY);
        for refinement in 0.. {
            solution.advance(&step);
            let moved = dot(&step, &step);
            let remaining = solution.basis.error.powi(2) * moved;
            let is_accurate = if refinement == 0 {
                // So far, the objective is what is left of the target's squares.
                let rounding = 16.0 * f64::EPSILON * solution.basis.squares[self.columns];
                let tolerance = self.tolerance.max(self.shortcut);
                remaining <= tolerance.powi(2) * size && rounding <= tolerance * solution.objective
            } else {
                remaining <= self.tolerance.powi(2) * size
            };
            if is_accurate || moved >= last || refinement == MAX_REFINEMENTS {
                break;
            }
            context.check()?;
            let (objective, gradient) = self.gradient(&solution.coefficients);
            let along = |row: &[f64]| dot(row, &gradient);
            step = solution
                .basis
                .rows
                .chunks(self.columns)
                .map(along)
                .collect();
            solution.basis.aliased.iter().for_each(|&j| step[j] = 0.0);
            add_scaled(&mut solution.basis.target, 1.0, &step);
            (solution.objective, last) = (objective, if refinement == 0 { last } else { moved });
        }
        Ok(solution)
    }

    /// The objective, and minus half its gradient.
    fn gradient(&self, coefficients: &[Wide]) -> (f64, Vec<f64>) {
        let (rows, columns) = (self.weights.len(), self.columns);
        let padded = (columns + 1).next_multiple_of(LANES);
        let pair = || [Aligned::zeros(padded), Aligned::zeros(padded)];
        // With the target's coefficient, a dot product gives the residual.
        let mut negated = pair();
        for (j, c) in coefficients.iter().chain([&Wide::from(-1.0)]).enumerate() {
            (negated[0][j], negated[1][j]) = (-c.high, -c.low);
        }
        let parts = ((rows * padded) >> 15).clamp(1, 64);
        let sum_part = |part: usize| {
            let (mut sums, mut squares) = (pair(), Wide::default());
            let all = Vec::from_iter(rows * part / parts..rows * (part + 1) / parts);
            let block_rows = (BLOCK_VALUES / padded).max(8).min(all.len().max(1));
            let [mut high, mut low] = [(); 2].map(|()| Aligned::zeros(block_rows * padded));
            for rows in all.chunks(block_rows) {
                (self.row)(Block {
                    rows,
                    values: &mut high,
                    lost: Some(&mut low),
                    stride: padded,
                });
                let lines = high.chunks_exact(padded).zip(low.chunks_exact(padded));
                vectorized!(simd => for (&row, (high, low)) in rows.iter().zip(lines) {
                    squares += add_row(simd, [high, low], &negated, self.weights[row], &mut sums);
                });
            }
            (squares, sums)
        };
        let parts: Vec<_> = (0..parts).into_par_iter().map(sum_part).collect();
        let mut objective: f64 = parts.iter().map(|(squares, _)| squares.high).sum();
        let gradient = coefficients.iter().enumerate().map(|(j, &c)| {
            let pull = Wide::from(self.penalties.get(j).map_or(0.0, |penalty| -penalty)) * c;
            objective -= pull.high * c.high;
            let terms = parts
                .iter()
                .map(|(_, [high, low])| Wide::sum(high[j], low[j]));
            terms.fold(pull, |sum, term| sum + term).high
        });
        let gradient = gradient.collect();
        (objective, gradient)
    }
}

/// Adds w·r·z to `sums`, where r = zᵀ·`negated`, and returns w·r². Each pair is highs and lows.
#[inline(always)]
fn add_row<S: Simd>(
    simd: S,
    z: [&[f64]; 2],
    [c_high, c_low]: &[Aligned<f64>; 2],
    weight: f64,
    [sum_high, sum_low]: &mut [Aligned<f64>; 2],
) -> Wide {
    let runs = (0..z[0].len()).step_by(LANES);
    let mut dot = splat(simd, Wide::default());
    for at in runs.clone() {
        dot = dot.add_product(load(simd, z, at), load(simd, [c_high, c_low], at));
    }
    let (mut high, mut low): ([f64; LANES], _) = (dot.high.into(), dot.low.reduce_sum());
    for half in [4, 2, 1] {
        for k in 0..half {
            let sum = Wide::sum(high[k], high[k + half]);
            (high[k], low) = (sum.high, low + sum.low);
        }
    }
    let residual = Wide::sum(high[0], low);
    let weighted = residual * weight.into();
    for at in runs {
        let sum = load(simd, [sum_high, sum_low], at);
        let sum = sum.add_product(load(simd, z, at), splat(simd, weighted));
        sum.high.store_slice(&mut sum_high[at..][..LANES]);
        sum.low.store_slice(&mut sum_low[at..][..LANES]);
    }
    weighted * residual
}

#[inline(always)]
fn splat<S: Simd>(simd: S, value: Wide) -> Wide<f64x8<S>> {
    Wide {
        high: f64x8::splat(simd, value.high),
        low: f64x8::splat(simd, value.low),
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, [high, low]: [&[f64]; 2], at: usize) -> Wide<f64x8<S>> {
    Wide {
        high: f64x8::from_slice(simd, &high[at..][..LANES]),
        low: f64x8::from_slice(simd, &low[at..][..LANES]),
    }
}

/// The solution of a [`LeastSquares`] problem.
pub struct Solution {
    /// c.
    pub coefficients: Vec<Wide>,
    /// The least value of the objective.
    pub objective: f64,
    basis: Orthonormal,
}

impl Solution {
    /// Moves by `step` in the orthonormal coordinates.
    fn advance(&mut self, step: &[f64]) {
        let mut change = vec![0.0; step.len()];
        for (row, &share) in self.basis.rows.chunks(step.len()).zip(step) {
            add_scaled(&mut change, share, row);
        }
        for (coefficient, change) in self.coefficients.iter_mut().zip(change) {
            *coefficient += change.into();
        }
        self.objective = (self.objective - dot(step, step)).max(0.0);
    }

    /// The columns that are combinations of earlier ones, ascending.
    pub fn aliased(&self) -> &[usize] {
        &self.basis.aliased
    }

    /// The rows of the basis, each with its column, that are aliased or that are not.
    fn rows(&self, aliased: bool) -> impl Iterator<Item = (usize, &[f64])> {
        let rows = self.basis.rows.chunks(self.coefficients.len()).enumerate();
        rows.filter(move |(j, _)| self.aliased().binary_search(j).is_ok() == aliased)
    }

    /// T, with a row for each column that is not aliased: TᵀT = (ZᵀWZ + Λ)⁻¹.
    pub fn inverse_root(&self) -> Vec<f64> {
        self.rows(false)
            .map(|(_, row)| row)
            .collect::<Vec<_>>()
            .concat()
    }

    /// TZᵀWy, so that c is Tᵀ times this.
    pub fn projections(&self) -> Vec<f64> {
        self.rows(false)
            .map(|(j, _)| self.basis.target[j])
            .collect()
    }

    /// The same columns and target, ready for choosing among the columns.
    pub fn subset(&self) -> Subset {
        let size = self.coefficients.len();
        // Each row of T says what its combination of the columns is, which solves for the last.
        let mut columns: Vec<Vec<f64>> = Vec::new();
        for (j, row) in self.basis.rows.chunks(size).enumerate() {
            let mut column = vec![0.0; j + 1];
            column[j] = f64::from(self.aliased().binary_search(&j).is_err());
            for (earlier, share) in columns.iter().zip(row) {
                add_scaled(&mut column[..earlier.len()], -share, earlier);
            }
            rescale(&mut column, row[j].recip());
            columns.push(column);
        }
        Subset::new(columns, self.basis.target.clone(), self.objective)
    }

    /// Among all solutions, moves to the one with the least Σ (unitⱼ·cⱼ)², and T with it.
    pub fn shorten(&mut self, units: &[f64], context: &Context) -> Result<()> {
        let (size, count) = (units.len(), self.aliased().len());
        if count == 0 {
            return Ok(());
        }
        let in_units = |rows: &[f64]| -> Vec<f64> {
            rows.iter()
                .zip(units.iter().cycle())
                .map(|(value, unit)| value * unit)
                .collect()
        };
        let null: Vec<f64> = (self.rows(true))
            .flat_map(|(j, row)| self.null_vector(j, row, units))
            .collect();
        let (measured, ones) = (in_units(&null), vec![1.0; size]);
        let row = |block: Block<'_>| {
            for (&j, values) in block.rows.iter().zip(block.values.chunks_mut(block.stride)) {
                let entries = measured[j..].iter().step_by(size).chain([&0.0]);
                values
                    .iter_mut()
                    .zip(entries)
                    .for_each(|(value, &entry)| *value = entry);
            }
        };
        let inner = LeastSquares::new(count, &ones, &row)
            .solve(context)?
            .inverse_root();
        let rank = inner.len() / count;
        let null = product(
            Factor::new(rank, count, &inner),
            Factor::new(count, size, &null),
        );
        let measured = in_units(&null);
        let subtract_from = |result: &mut [f64], rows: &[f64]| {
            let (count, rows) = (rows.len() / size, in_units(rows));
            let across = Factor::new(rank, size, &measured).t();
            let shares = product(Factor::new(count, size, &rows), across);
            let shares = Factor::new(count, rank, &shares);
            multiply(-1.0, shares, Factor::new(rank, size, &null), 1.0, result);
        };
        let (mut change, rows) = (vec![0.0; size], self.basis.rows.clone());
        let highs: Vec<f64> = self.coefficients.iter().map(|c| c.high).collect();
        subtract_from(&mut change, &highs);
        subtract_from(&mut self.basis.rows, &rows);
        for (coefficient, change) in self.coefficients.iter_mut().zip(change) {
            *coefficient += change.into();
        }
        Ok(())
    }

    /// The vanishing combination `row` of the aliased column `j`, with 1 as its largest entry in
    /// `units`. Entries that are only rounding become 0, or a tiny column would magnify them.
    fn null_vector(&self, j: usize, row: &[f64], units: &[f64]) -> Vec<f64> {
        let length = |k: usize| row[k].abs() * self.basis.squares[k].sqrt();
        let noise = 10.0 * NEGLIGIBLE * (0..=j).map(length).fold(0.0, f64::max);
        let entry = |k| {
            if k == j || length(k) > noise {
                row[k]
            } else {
                0.0
            }
        };
        let mut vector: Vec<f64> = (0..row.len()).map(entry).collect();
        let sizes = vector
            .iter()
            .zip(units)
            .map(|(value, unit)| (value * unit).abs());
        let largest = sizes.fold(0.0, f64::max);
        rescale(
            &mut vector,
            if largest > 0.0 { largest.recip() } else { 0.0 },
        );
        vector
    }
}
