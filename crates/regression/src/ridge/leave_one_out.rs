//! Exact leave-one-out errors: without observation i, its residual is eᵢ / (1 − hᵢ), where hᵢ is its
//! leverage. One eigendecomposition gives both for every α.

use wideberth_vectors::products::{Factor, product, rescale};

use super::spectrum::{REACH, RowSpectrum, Spectrum};
use crate::design::{Design, Target};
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
            design.write_rows(&Vec::from_iter(rows.clone()), &mut z, width);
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

/// The same from the rows' side.
pub(super) fn by_rows(
    design: &Design<'_>,
    y: &Target,
    strengths: &[f64],
    context: &Context,
) -> Result<Vec<f64>> {
    let (rows, spectrum) = (design.rows(), RowSpectrum::new(design, y, context)?);
    let gains = Vec::from_iter(
        strengths
            .iter()
            .flat_map(|&strength| spectrum.gains(strength)),
    );
    let RowSpectrum {
        vectors,
        projections,
        ..
    } = spectrum;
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
                let (share, count) = (design.shares[row], counts.map_or(1.0, |counts| counts[row]));
                for ((error, fit), spread) in errors.iter_mut().zip(fits).zip(spreads) {
                    let kept = (1.0 - share / count * spread).max(f64::EPSILON);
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
