//! A head start for a wide sparse fit with an L2 penalty, by stochastic dual coordinate ascent
//! (Shalev-Shwartz and Zhang 2013).
//!
//! At the optimum Λc = Σ wᵢrᵢzᵢ, where rᵢ is row i's truth less its probabilities. Each row in turn
//! moves its rᵢ towards that, and c follows. Where a row hardly sways its own scores, as with texts of
//! unit length, a pass gains more than several conjugate-gradient steps do. The intercept gets a
//! penalty too, around its value in the pass before, which vanishes as it settles.

use rand::seq::SliceRandom;
use wideberth_estimator::{generator, scores::softmax_rows};
use wideberth_vectors::{Row, Rows, SparseRow, pages::prefetch, products::add_scaled, slices::dot};

use super::problem::Problem;
use crate::design::add_outer;
use crate::{Context, Result};

const MAX_PASSES: usize = 40;
/// Passes go on while each leaves at most this share of the gap.
const USEFUL: f64 = 0.6;
/// The mean sway above which Newton's method is faster from the start.
const MAX_SWAY: f64 = 30.0;
/// The intercept's sway beside a typical row's. More slows the rows, and less the intercept.
const INTERCEPT_SWAY: f64 = 0.2;

/// Coefficients whose relative duality gap is about `tol`, or as near as is cheap, if the method suits.
pub(super) fn head_start(
    problem: &Problem<'_>,
    start: &[f64],
    tol: f64,
    context: &Context,
) -> Result<Option<Vec<f64>>> {
    let (design, outputs) = (problem.passes.design, problem.outputs);
    let Some(rows) = problem
        .passes
        .sparse_rows
        .as_ref()
        .filter(|_| problem.is_penalized)
    else {
        return Ok(None);
    };
    // How far a row's scores move with its r.
    let freedoms: Vec<f64> = problem.l2[1..].iter().map(|l2| l2.recip()).collect();
    let length = |row: SparseRow<'_, f64>| {
        row.entries()
            .map(|(slot, z)| z * z * freedoms[slot])
            .sum::<f64>()
    };
    let lengths: Vec<f64> = rows.rows().map(length).collect();
    let mean_length = dot(&lengths, &design.shares);
    let is_suitable = mean_length <= MAX_SWAY * design.rows() as f64;
    if !is_suitable {
        return Ok(None);
    }

    let intercept_freedom = INTERCEPT_SWAY * f64::from(design.intercept) * mean_length;

    let (mut c, mut residuals) = (start.to_vec(), vec![0.0; design.rows() * outputs]);
    let [mut p, mut step, mut total] = [(); 3].map(|()| vec![0.0; outputs]);
    let (mut order, mut random, mut before) = (
        Vec::from_iter(0..design.rows()),
        generator(0),
        f64::INFINITY,
    );
    for _ in 0..MAX_PASSES {
        context.check()?;
        order.shuffle(&mut random);
        let (mut gap, mut loss) = (0.0, 0.0);
        for (position, &row) in order.iter().enumerate() {
            // In random order, every row is far from the cache.
            if let Some(&later) = order.get(position + 2) {
                prefetch(rows.row(later).indices);
                prefetch(rows.row(later).values);
            }
            let (share, code) = (design.shares[row], problem.codes[row] as usize);
            let own = &mut residuals[row * outputs..][..outputs];
            problem.passes.score(rows, &[row], &c, &mut p);
            match &mut p[..] {
                [score] => *score = (1.0 + (-*score).exp()).recip(),
                scores => softmax_rows(scores, outputs),
            }
            let curvature = p.iter().fold(0.0, |most, p| (p * (1.0 - p)).max(most));
            let (truth, rise) = if outputs == 1 {
                (0, code as f64)
            } else {
                (code, 1.0)
            };
            p[truth] -= rise;
            loss -= share * (1.0 - p[truth].abs()).max(f64::EPSILON).ln();
            let sway = share * (lengths[row] + intercept_freedom);
            let damping = (1.0 + sway * curvature * if outputs == 1 { 1.0 } else { 1.5 }).recip();
            for (((step, own), slope), total) in step.iter_mut().zip(own).zip(&p).zip(&mut total) {
                let miss = -slope - *own;
                gap += share * miss * miss / (slope.abs() + own.abs() + f64::MIN_POSITIVE);
                *own += damping * miss;
                *step = share * damping * miss;
                *total += *step;
            }
            let (intercepts, slopes) = c.split_at_mut(outputs);
            intercepts
                .iter_mut()
                .zip(&step)
                .for_each(|(c, step)| *c += intercept_freedom * step);
            let entries = rows.row(row).entries();
            add_outer(
                entries.map(|(slot, z)| (slot, z * freedoms[slot])),
                &step,
                slopes,
            );
        }

        if !(tol * loss..USEFUL * before).contains(&gap) {
            break;
        }
        add_scaled(&mut c[..outputs], intercept_freedom, &total);
        before = gap;
    }
    Ok(Some(c))
}
