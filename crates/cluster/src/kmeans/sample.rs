//! A weighted sample that stands in for many rows (after Bachem, Lucic and Krause 2018).
//!
//! Half of the draws go by weight, and half by weighted squared distance from a typical row, so far
//! rows are not missed. A drawn row counts for less the likelier it was.

use rand::RngExt;
use wideberth_estimator::{Context, Generator, Result, generator};
use wideberth_vectors::{Dense, slices::dot};

use super::{Centres, KMeans, lloyd, space::Space};
use crate::training::Rounds;

const LEAST_ROWS: usize = 2048;
const ROWS_PER_CENTRE: usize = 64;
/// The rounds on a sample stop at this tolerance, as its means are no more exact.
const TOLERANCE: f64 = 2e-3;

pub(super) struct Sample<'a> {
    pub space: Space<'a>,
    pub weights: Vec<f64>,
}

impl<'a> Sample<'a> {
    /// The sample for these `rounds`, unless the rows are too few to need one. No weight exceeds 1.
    pub fn draw(space: &Space<'a>, weights: &[f64], rounds: &Rounds) -> Result<Option<Self>> {
        let size = LEAST_ROWS.max(ROWS_PER_CENTRE * rounds.k);
        if 2 * size >= space.len() {
            return Ok(None);
        }
        let typical = Dense::new(1, space.x.columns(), space.typical_row())?;
        let mut odds = space.distances(&space.aim_singly(&typical), &vec![0; space.len()]);
        let mean = (dot(weights, &odds) / weights.iter().sum::<f64>()).max(f64::MIN_POSITIVE);
        odds.iter_mut()
            .for_each(|odds| *odds = (1.0 + *odds / mean).min(1e30));
        let rows = stratified(weights, &odds, size, &mut generator(rounds.seed));
        Ok(Some(Self {
            weights: rows.iter().map(|&row| odds[row].recip()).collect(),
            space: space.select(&rows).swept_if_cheap(rounds.k),
        }))
    }

    /// Where at most `max_iter` of Lloyd's rounds on the sample take the `centres`.
    pub fn refine(&self, centres: Centres, max_iter: u64, context: &Context) -> Result<Centres> {
        let (rounds, quiet) = (
            KMeans::new(0).tol(TOLERANCE).max_iter(max_iter).rounds,
            context.for_parts(1),
        );
        Ok(lloyd::run(&self.space, &self.weights, centres, &rounds, true, &quiet)?.centres)
    }
}

/// `size` ascending rows: one from each of as many equal parts of the total of weight times odds.
fn stratified(weights: &[f64], odds: &[f64], size: usize, random: &mut Generator) -> Vec<usize> {
    let (step, mut row, mut passed) = (dot(weights, odds) / size as f64, 0, weights[0] * odds[0]);
    let draw = |part| {
        let mass = (part as f64 + random.random::<f64>()) * step;
        while passed <= mass && row + 1 < weights.len() {
            row += 1;
            passed += weights[row] * odds[row];
        }
        row
    };
    (0..size).map(draw).collect()
}
