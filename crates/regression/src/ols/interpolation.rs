//! Least squares with far more columns than rows, from square matrices of the rows alone.
//!
//! If the rows are independent, the fit passes through them all. With D the differences of the rows
//! from the last, and d those of the targets, the shortest slopes are Dᵀ(DDᵀ)⁻¹d.

use wideberth_linalg::{Block, LeastSquares, Wide};
use wideberth_vectors::{products::add_scaled, slices::dot};

use super::{Basis, gaussian::Estimates};
use crate::design::{Columns, Design, Target};
use crate::{Context, Result};

/// With fewer terms, a square matrix of them costs nothing.
const MANY_TERMS: usize = 128;
/// The residuals, as a share of the targets, that count as passing through the rows.
const EXACT: f64 = 1e-12;

/// The shortest solution, if this method suits and finds it.
pub(super) fn solve(
    basis: &Basis,
    design: &Design<'_>,
    y: &Target,
    context: &Context,
) -> Result<Option<Estimates>> {
    let (rows, width) = (design.rows(), design.width());
    if basis.degree > 1 || rows < 2 || width < MANY_TERMS.max(2 * rows) {
        return Ok(None);
    }
    let columns = Columns::new(design, &vec![1.0; rows])?;
    let (c, aliased) = rayon::join(
        || interpolate(design, &columns, y, context),
        || aliased(basis, design, context),
    );
    Ok(c?.zip(aliased?).map(|(c, aliased)| Estimates {
        coefficients: c.into_iter().map(Wide::from).collect(),
        aliased,
        objective: 0.0,
        // Without residuals the root is multiplied by 0, and only tells the rank.
        inverse_root: vec![0.0; rows * width],
    }))
}

fn interpolate(
    design: &Design<'_>,
    columns: &Columns,
    y: &Target,
    context: &Context,
) -> Result<Option<Vec<f64>>> {
    let (rows, free) = (design.rows(), design.rows() - usize::from(design.intercept));
    // Lengths count in the caller's units, here relative to those of the widest column.
    let least = design.scale.iter().copied().fold(f64::MAX, f64::min);
    let units = Vec::from_iter(design.scale.iter().map(|scale| least / scale));
    let subtract_last = |values: &mut [f64]| {
        let last = values.get(free).copied().unwrap_or(0.0);
        values.iter_mut().for_each(|value| *value -= last);
    };
    let write = |block: Block<'_>| {
        for (&slot, line) in block.rows.iter().zip(block.values.chunks_mut(block.stride)) {
            line.fill(0.0);
            columns.add_to(&mut line[..rows], units[slot], 1 + slot);
            subtract_last(&mut line[..rows]);
        }
    };
    let ones = vec![1.0; units.len()];
    let factored = LeastSquares::new(free, &ones, &write)
        .tolerance(1.0)
        .solve(context)?;
    if !factored.aliased().is_empty() {
        return Ok(None);
    }
    let (root, mut c, mut residuals) = (
        factored.inverse_root(),
        vec![0.0; design.width()],
        y.values.clone(),
    );
    // The later rounds refine.
    for _ in 0..3 {
        subtract_last(&mut residuals);
        let mut duals = vec![0.0; free];
        for row in root.chunks(free) {
            add_scaled(&mut duals, dot(row, &residuals[..free]), row);
        }
        duals.resize(rows, -duals.iter().sum::<f64>());
        residuals.clone_from(&y.values);
        for (j, unit) in (1..).zip(&units) {
            c[j] += columns.dot(j, &duals) * unit * unit;
            columns.add_to(&mut residuals, -c[j], j);
        }
    }
    c[0] = residuals.get(free).copied().unwrap_or(0.0);
    subtract_last(&mut residuals);
    let is_exact = dot(&residuals, &residuals) <= EXACT.powi(2) * dot(&y.values, &y.values);
    Ok(is_exact.then_some(c))
}

/// The aliased terms, if the first few have as high a rank as there are rows. All later ones are
/// then aliased.
fn aliased(basis: &Basis, design: &Design<'_>, context: &Context) -> Result<Option<Vec<usize>>> {
    let (rows, width) = (design.rows(), design.width());
    let rounding = basis.rounding(&basis.terms());
    let mut size = rows + usize::from(!design.intercept);
    while size < width {
        let write = |block: Block<'_>| {
            let mut z = vec![0.0; width];
            for (&row, line) in block.rows.iter().zip(block.values.chunks_mut(block.stride)) {
                design.write(row, &mut z);
                line[..size].copy_from_slice(&z[..size]);
                line[size] = 0.0;
            }
        };
        let problem = LeastSquares::new(size, &design.shares, &write).rounding(&rounding);
        let early = problem.tolerance(1.0).solve(context)?.aliased().to_vec();
        if size - early.len() == rows {
            return Ok(Some(early.into_iter().chain(size..width).collect()));
        }
        size *= 2;
    }
    Ok(None)
}
