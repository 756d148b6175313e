//! Exact leave-one-out errors: without observation i, its residual is eᵢ / (1 − hᵢ), where hᵢ is its
//! leverage. One eigendecomposition gives both for every α.

use wideberth_linalg::SymmetricEigen;
use wideberth_vectors::products::{Factor, add_scaled, gram, product, rescale};
use wideberth_vectors::slices::dot;

use super::spectrum::{REACH, Spectrum};
use crate::design::{Columns, Design, Target};
use crate::ols::Basis;
use crate::{Context, Result, Weighting};

const BLOCK: usize = 512;

/// The mean squared held-out error at each of `strengths`, which descend, from the columns' side.
pub(super) fn by_columns(
    design: &Design<'_>,
    y: &Target,
    strengths: &[f64],
    context: &Context,
) -> Result<Vec<f64>> {
    let basis = Basis::new(design, 1, "leave-one-out")?;
    let (mut errors, mut rest) = (Vec::new(), strengths);
    while let Some(&first) = rest.first() {
        let near;
        (near, rest) = rest.split_at(rest.partition_point(|s| s * REACH * REACH * 2.0 >= first));
        let anchor = first.sqrt() * near[near.len() - 1].sqrt();
        let spectrum = Spectrum::new(&basis, design, y, anchor, context)?;
        let gains: Vec<f64> = near
            .iter()
            .flat_map(|strength| spectrum.gains(strength / anchor))
            .collect();
        let (rank, width) = (spectrum.shares.len(), design.width());
        let directions = Factor::new(rank, width, &spectrum.directions);
        let coordinates = |rows: std::ops::Range<usize>| {
            let mut z = vec![0.0; rows.len() * width];
            rows.clone()
                .zip(z.chunks_mut(width))
                .for_each(|(row, z)| design.write(row, z));
            product(Factor::new(rows.len(), width, &z), directions.t())
        };
        errors.extend(held_out(
            design,
            y,
            &spectrum.projections,
            &gains,
            near.len(),
            &coordinates,
            context,
        )?);
    }
    Ok(errors)
}

/// The same from the rows' side, by the eigenvectors of W^½ZZᵀW^½ in the caller's units.
pub(super) fn by_rows(
    design: &Design<'_>,
    y: &Target,
    strengths: &[f64],
    context: &Context,
) -> Result<Vec<f64>> {
    let rows = design.rows();
    let columns = Columns::new(design, &design.roots())?;
    let ones: Vec<f64> = design
        .shares
        .iter()
        .map(|share| f64::from(design.intercept) * share.sqrt())
        .collect();
    let kernel = gram(design.slots.len(), rows, &|slot, column: &mut [f64]| {
        column.fill(0.0);
        columns.add_to(column, design.scale[slot].recip(), 1 + slot);
        add_scaled(column, -dot(column, &ones), &ones);
    });
    context.check()?;
    // The intercept is one more direction, which is never shrunk.
    let SymmetricEigen { values, vectors } = SymmetricEigen::new(rows, kernel)?;
    let vectors = [vectors, ones].concat();
    let noise = values[0] * rows as f64 * f64::EPSILON;
    let gains = strengths.iter().flat_map(|strength| {
        let gain = move |&value: &f64| {
            if value > noise {
                value / (value + strength)
            } else {
                0.0
            }
        };
        values.iter().map(gain).chain([1.0])
    });
    let gains: Vec<f64> = gains.collect();
    let weighted: Vec<f64> = y
        .values
        .iter()
        .zip(&design.shares)
        .map(|(y, share)| y * share.sqrt())
        .collect();
    let projections: Vec<f64> = vectors
        .chunks(rows)
        .map(|vector| dot(vector, &weighted))
        .collect();
    let coordinates = |block: std::ops::Range<usize>| {
        let of_row = |row: usize| {
            let mut coordinates: Vec<f64> = vectors[row..].iter().step_by(rows).copied().collect();
            rescale(&mut coordinates, design.shares[row].sqrt().recip());
            coordinates
        };
        block.flat_map(of_row).collect()
    };
    held_out(
        design,
        y,
        &projections,
        &gains,
        strengths.len(),
        &coordinates,
        context,
    )
}

/// Row i has the fit Σₖ uᵢₖ·gainₖ·projectionₖ and the leverage wᵢ·Σₖ uᵢₖ²·gainₖ, where u comes from
/// `coordinates`. `gains` has a row for each of `count` strengths.
fn held_out(
    design: &Design<'_>,
    y: &Target,
    projections: &[f64],
    gains: &[f64],
    count: usize,
    coordinates: &(dyn Fn(std::ops::Range<usize>) -> Vec<f64> + Sync),
    context: &Context,
) -> Result<Vec<f64>> {
    let (rank, counts) = (projections.len(), design.counts(Weighting::Auto));
    let solutions: Vec<f64> = gains
        .iter()
        .zip(projections.iter().cycle())
        .map(|(d, b)| d * b)
        .collect();
    let blocks = context.run_parts(
        "leave-one-out",
        design.rows().div_ceil(BLOCK),
        |block, _| {
            let rows = block * BLOCK..design.rows().min((block + 1) * BLOCK);
            let times = |u: &[f64], by| {
                product(
                    Factor::new(rows.len(), rank, u),
                    Factor::new(count, rank, by).t(),
                )
            };
            let mut u = coordinates(rows.clone());
            let fits = times(&u, &solutions);
            u.iter_mut().for_each(|u| *u *= *u);
            let (spreads, mut errors) = (times(&u, gains), vec![0.0; count]);
            for ((row, fits), spreads) in rows
                .clone()
                .zip(fits.chunks(count))
                .zip(spreads.chunks(count))
            {
                let share = design.shares[row];
                for ((error, fit), spread) in errors.iter_mut().zip(fits).zip(spreads) {
                    let kept = (1.0 - share / counts[row] * spread).max(f64::EPSILON);
                    *error += share * ((y.values[row] - fit) / kept).powi(2);
                }
            }
            Ok(errors)
        },
    )?;
    Ok((0..count)
        .map(|k| blocks.iter().map(|errors| errors[k]).sum())
        .collect())
}
