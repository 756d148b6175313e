//! Where the centres start.
//!
//! Greedy k-means++ (Arthur and Vassilvitskii 2007) draws a few rows in proportion to their weighted
//! squared distance from the centres so far, and adds the one that leaves the least inertia. Rows
//! are drawn by running sums in row order, so weight 2 draws like a repeated row.
//!
//! Among many rows, a rough start is drawn from a sample, and then takes Lloyd's first rounds there,
//! where they are cheap.

use std::borrow::Cow;

use rand::RngExt;
use rayon::prelude::*;
use wideberth_estimator::{Context, Generator, Result};
use wideberth_vectors::simd::{Aligned, Simd, load, prelude::*, splat, store};
use wideberth_vectors::{Dense, Samples, products::padded, slices::dot, vectorized};

use super::space::{Batch, Space, Targets};
use super::{Centres, columns::Columns, sample::Sample};
use crate::{memory, training::Rounds};

/// A rough distance below this many times its slack is measured again.
const TRUSTED: f32 = 8.0;

/// Where the centres start.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Init {
    /// Greedy k-means++.
    #[default]
    PlusPlus,
    /// Rows drawn in proportion to their weights.
    Random,
    /// The first k rows that have weight.
    First,
    /// These centres, one in each row.
    Given(Dense<'static, f64>),
}

impl Init {
    pub(crate) fn given(&self) -> Option<&Centres> {
        match self {
            Self::Given(centres) => Some(centres),
            _ => None,
        }
    }

    /// Whether the start owes nothing to chance.
    pub(crate) fn is_fixed(&self) -> bool {
        matches!(self, Self::First | Self::Given(_))
    }

    pub(super) fn restricted(&self, columns: &Columns) -> Result<Self> {
        Ok(match self {
            Self::Given(centres) => {
                Self::Given(columns.restrict(&centres.clone().into())?.to_dense())
            }
            other => other.clone(),
        })
    }
}

/// Draws positions in proportion to their masses.
pub(crate) struct Lottery(Vec<f64>);

impl Lottery {
    pub fn new(masses: impl Iterator<Item = f64>) -> Self {
        let running = masses.scan(0.0, |sum, mass| {
            *sum += mass;
            Some(*sum)
        });
        Self(running.collect())
    }

    /// A position, and how far into its mass the draw fell.
    pub fn draw(&self, random: &mut Generator) -> (usize, f64) {
        self.at(random.random::<f64>() * self.0[self.0.len() - 1])
    }

    fn at(&self, mass: f64) -> (usize, f64) {
        let position = self
            .0
            .partition_point(|&sum| sum <= mass)
            .min(self.0.len() - 1);
        (
            position,
            mass - position.checked_sub(1).map_or(0.0, |before| self.0[before]),
        )
    }
}

/// Rows that are packed once for all steps of all starts. Padding has weight 0.
#[derive(Clone, Copy)]
struct Block<'b> {
    batch: &'b Batch,
    weights: &'b [f32],
}

/// A block's squared distances to the nearest centre so far, and what each trial would make of them.
struct Standing {
    closest: Vec<f32>,
    trials: Aligned<f32>,
    inertias: Vec<f64>,
}

/// Makes starts.
pub(super) struct Seeder<'a> {
    space: &'a Space<'a>,
    weights: &'a [f64],
    rounds: &'a Rounds,
    /// The rows that k-means++ looks at, unless it is all.
    sample: Option<Sample<'a>>,
    /// Those rows, unless their space has packed them already.
    packed: Vec<Batch>,
    /// Their weights, padded.
    masses: Vec<f32>,
}

impl<'a> Seeder<'a> {
    /// If the start may be `rough`, k-means++ looks at a sample of many rows.
    pub fn new(
        space: &'a Space<'a>,
        weights: &'a [f64],
        rounds: &'a Rounds,
        rough: bool,
    ) -> Result<Self> {
        let values = 5.0 * rounds.k as f64 * space.x.columns() as f64;
        memory::check(values, "the centres", "lower k or drop columns")?;
        let mut seeder = Self {
            space,
            weights,
            rounds,
            sample: None,
            packed: Vec::new(),
            masses: Vec::new(),
        };
        if rounds.init != Init::PlusPlus {
            return Ok(seeder);
        }
        let heaviest = weights
            .iter()
            .fold(0, |most, weight| weight.to_bits().max(most));
        let relative = match f64::from_bits(heaviest) {
            1.0 => Cow::Borrowed(weights),
            heaviest => weights.iter().map(|weight| weight / heaviest).collect(),
        };
        if rough {
            seeder.sample = Sample::draw(space, &relative, rounds)?;
        }
        let masses = seeder
            .sample
            .as_ref()
            .map_or(&*relative, |sample| &sample.weights);
        seeder.masses = masses.iter().map(|&mass| mass as f32).collect();
        seeder
            .masses
            .resize(padded::<f32>(seeder.masses.len()), 0.0);
        if seeder.pool().swept.is_empty() {
            seeder.packed = seeder.pool().batches();
        }
        Ok(seeder)
    }

    /// The rows that k-means++ looks at.
    fn pool(&self) -> &Space<'a> {
        self.sample
            .as_ref()
            .map_or(self.space, |sample| &sample.space)
    }

    pub fn start(&self, random: &mut Generator, context: &Context) -> Result<Centres> {
        let rows = match &self.rounds.init {
            Init::Given(centres) => return Ok(centres.clone()),
            Init::First => Vec::from_iter(0..self.rounds.k),
            Init::Random => self.random_rows(random),
            Init::PlusPlus => self.plus_plus(random, context)?,
        };
        let centres = self.pool().centres_at(&rows);
        match &self.sample {
            Some(sample) => sample.refine(centres, self.rounds.max_iter, context),
            None => Ok(centres),
        }
    }

    /// Equal rows are drawn again a few times. Any that remain become empty clusters and are moved.
    fn random_rows(&self, random: &mut Generator) -> Vec<usize> {
        let lottery = Lottery::new(self.weights.iter().copied());
        let mut rows = Vec::from_iter((0..self.rounds.k).map(|_| lottery.draw(random).0));
        for _ in 0..16 {
            let originals = self.space.x.select(&rows).originals();
            for (at, row) in rows.iter_mut().enumerate() {
                if originals[at] != at {
                    *row = lottery.draw(random).0;
                }
            }
        }
        rows
    }

    fn plus_plus(&self, random: &mut Generator, context: &Context) -> Result<Vec<usize>> {
        let (k, pool) = (self.rounds.k, self.pool());
        let trials = 2 + (k as f64).ln() as usize;
        let batches = pool.swept.iter().chain(&self.packed);
        let blocks = batches.zip(self.masses.chunks(pool.batch_rows()));
        let blocks = Vec::from_iter(blocks.map(|(batch, weights)| Block { batch, weights }));
        let mut standings = Vec::from_iter(blocks.iter().map(|block| Standing::new(block, trials)));
        let (mut chosen, mut candidates, mut best) =
            (Vec::new(), draw(&blocks, &standings, 0, 1, random), 0);
        loop {
            context.check()?;
            let targets = pool.aim_at_batches(&pool.centres_at(&candidates));
            let tasks = standings.par_iter_mut().zip(&blocks);
            (tasks.with_min_len(pool.batches_per_task())).for_each(|(standing, block)| {
                standing.try_out(pool, block, (!chosen.is_empty()).then_some(best), &targets)
            });
            let inertia = |trial: usize| {
                standings
                    .iter()
                    .map(|standing| standing.inertias[trial])
                    .sum::<f64>()
            };
            let inertias = (0..candidates.len()).map(|trial| (trial, inertia(trial)));
            let winner = inertias
                .min_by(|a, b| a.1.total_cmp(&b.1))
                .map_or(0, |best| best.0);
            chosen.push(candidates[winner]);
            if chosen.len() == k {
                return Ok(chosen);
            }
            (candidates, best) = (draw(&blocks, &standings, winner, trials, random), winner);
        }
    }
}

/// `count` rows, drawn in proportion to their weighted distances after `trial`.
fn draw(
    blocks: &[Block<'_>],
    standings: &[Standing],
    trial: usize,
    count: usize,
    random: &mut Generator,
) -> Vec<usize> {
    let by_block = Lottery::new(standings.iter().map(|standing| standing.inertias[trial]));
    let draw = |_| {
        let (at, mass) = by_block.draw(random);
        let Block { batch, weights } = blocks[at];
        let distances = &standings[at].trials[trial * weights.len()..][..batch.rows.len()];
        let by_row = Lottery::new(distances.iter().zip(weights).map(|(d, w)| f64::from(d * w)));
        batch.rows[by_row.at(mass).0]
    };
    (0..count).map(draw).collect()
}

impl Standing {
    /// Before the first centre, every row is at distance 1.
    fn new(block: &Block<'_>, trials: usize) -> Self {
        let mut lines = Aligned::zeros(trials * block.weights.len());
        lines[..block.weights.len()].fill(1.0);
        Self {
            closest: vec![f32::MAX; block.weights.len()],
            inertias: vec![dot(&lines[..block.weights.len()], block.weights).into()],
            trials: lines,
        }
    }

    /// Adopts the `winner` of the last trials, and tries each of `targets` as the next centre.
    fn try_out(
        &mut self,
        space: &Space<'_>,
        block: &Block<'_>,
        winner: Option<usize>,
        targets: &Targets,
    ) {
        let stride = block.weights.len();
        if let Some(winner) = winner {
            self.closest
                .copy_from_slice(&self.trials[winner * stride..][..stride]);
        }
        let trials = &mut self.trials[..targets.len() * stride];
        space.rough(targets, block.batch, trials);
        self.inertias.clear();
        for (trial, line) in trials.chunks_exact_mut(stride).enumerate() {
            let (mut inertia, doubtful) =
                vectorized!(simd => shorten(simd, line, &self.closest, block));
            if doubtful {
                for (at, &row) in block.batch.rows.iter().enumerate() {
                    if line[at] < TRUSTED * block.batch.slacks[at] {
                        line[at] = (space.exact(row, targets, trial) * space.screen.scale().powi(2))
                            as f32;
                    }
                }
                inertia = vectorized!(simd => shorten(simd, line, &self.closest, block)).0;
            }
            self.inertias.push(inertia.into());
        }
    }
}

/// Lowers `line` to `closest`. Returns its weighted sum, and whether a value that mattered was too
/// small to trust.
#[inline(always)]
fn shorten<S: Simd>(simd: S, line: &mut [f32], closest: &[f32], block: &Block<'_>) -> (f32, bool) {
    let (mut sum, mut doubts) = (splat(simd, 0.0_f32), 0);
    for at in (0..line.len()).step_by(S::f32s::LEN) {
        let (value, closest, slack) = (
            load(simd, line, at).max(0.0),
            load(simd, closest, at),
            load(simd, &block.batch.slacks, at),
        );
        doubts |= (value.simd_lt(slack * TRUSTED) & value.simd_lt(closest + slack)).to_bitmask();
        let value = value.min(closest);
        store(simd, line, at, value);
        sum = value.mul_add(load(simd, block.weights, at), sum);
    }
    (sum.reduce_sum(), doubts != 0)
}
