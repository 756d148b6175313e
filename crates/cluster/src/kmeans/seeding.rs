//! Where the centres start.
//!
//! Greedy k-means++ (Arthur and Vassilvitskii 2007) draws a few rows in proportion to their weighted
//! squared distance from the centres so far, and adds the one that leaves the least inertia. Rows
//! are drawn by running sums in row order, so weight 2 draws like a repeated row.

use rand::RngExt;
use rayon::prelude::*;
use wideberth_estimator::{Context, Generator, Result, Samples};
use wideberth_vectors::simd::{Aligned, Simd, load, prelude::*, splat, store};
use wideberth_vectors::{Dense, vectorized};

use super::space::{Batch, Space, Targets};
use super::{Centres, columns::Columns};
use crate::{memory, training::Rounds};

/// The size of the sample that stands in for many rows.
const SMALLEST_SAMPLE: usize = 4096;
const SAMPLE_PER_CENTRE: usize = 40;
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

/// The number of rows that are packed together.
fn block_rows(space: &Space<'_>) -> usize {
    if space.x.is_sparse() || space.x.columns() < 128 {
        512
    } else {
        64
    }
}

/// Rows that are packed once for all steps of all starts. Padding has weight 0.
struct Block {
    batch: Batch,
    weights: Vec<f32>,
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
    rounds: &'a Rounds,
    lottery: Lottery,
    blocks: Vec<Block>,
}

impl<'a> Seeder<'a> {
    /// If swaps will mend the start, it may be `rough`: k-means++ then looks at a sample of many rows.
    pub fn new(
        space: &'a Space<'a>,
        weights: &[f64],
        rounds: &'a Rounds,
        rough: bool,
    ) -> Result<Self> {
        let values = 5.0 * rounds.k as f64 * space.x.columns() as f64;
        memory::check(values, "the centres", "lower k or drop columns")?;
        let lottery = Lottery::new(weights.iter().copied());
        let sample = Some(SMALLEST_SAMPLE.max(SAMPLE_PER_CENTRE * rounds.k))
            .filter(|&size| rough && rounds.k > 2 && 2 * size < space.len());
        let mut random = wideberth_estimator::generator(rounds.seed);
        let heaviest = weights.iter().copied().fold(0.0, f64::max);
        let rows: Vec<_> = match sample {
            _ if rounds.init != Init::PlusPlus => Vec::new(),
            Some(size) => (0..size).map(|_| lottery.draw(&mut random).0).collect(),
            None => (0..space.len()).collect(),
        };
        let pack = |rows: &[usize]| {
            let (batch, weight) = (space.batch(rows), |&row: &usize| {
                sample.map_or((weights[row] / heaviest) as f32, |_| 1.0)
            });
            let mut weights: Vec<_> = rows.iter().map(weight).collect();
            weights.resize(batch.slacks.len(), 0.0);
            Block { batch, weights }
        };
        Ok(Self {
            space,
            rounds,
            lottery,
            blocks: rows.par_chunks(block_rows(space)).map(pack).collect(),
        })
    }

    pub fn start(&self, random: &mut Generator, context: &Context) -> Result<Centres> {
        match &self.rounds.init {
            Init::Given(centres) => Ok(centres.clone()),
            Init::First => Ok(self.space.centres_at(&Vec::from_iter(0..self.rounds.k))),
            Init::Random => Ok(self.space.centres_at(&self.random_rows(random))),
            Init::PlusPlus => Ok(self.space.centres_at(&self.plus_plus(random, context)?)),
        }
    }

    /// Equal rows are drawn again a few times. Any that remain become empty clusters and are moved.
    fn random_rows(&self, random: &mut Generator) -> Vec<usize> {
        let mut rows: Vec<_> = (0..self.rounds.k)
            .map(|_| self.lottery.draw(random).0)
            .collect();
        for _ in 0..16 {
            let originals = self.space.x.select(&rows).originals();
            for (at, row) in rows.iter_mut().enumerate() {
                if originals[at] != at {
                    *row = self.lottery.draw(random).0;
                }
            }
        }
        rows
    }

    fn plus_plus(&self, random: &mut Generator, context: &Context) -> Result<Vec<usize>> {
        let k = self.rounds.k;
        let trials = 2 + (k as f64).ln() as usize;
        let standing = |block: &Block| Standing {
            closest: vec![f32::MAX; block.weights.len()],
            trials: Aligned::zeros(trials * block.weights.len()),
            inertias: Vec::new(),
        };
        let mut standings: Vec<_> = self.blocks.iter().map(standing).collect();
        let (mut chosen, mut candidates, mut best) =
            (Vec::new(), vec![self.lottery.draw(random).0], None);
        loop {
            context.check()?;
            let targets = self
                .space
                .aim_at_batches(&self.space.centres_at(&candidates));
            let blocks = standings
                .par_iter_mut()
                .zip(&self.blocks)
                .with_min_len(if self.space.is_narrow() { 8 } else { 2 });
            blocks
                .for_each(|(standing, block)| standing.try_out(self.space, block, best, &targets));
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
            let by_block = Lottery::new(standings.iter().map(|standing| standing.inertias[winner]));
            let draw = |_| {
                let (at, mass) = by_block.draw(random);
                let (rows, weights) = (&self.blocks[at].batch.rows, &self.blocks[at].weights);
                let distances = &standings[at].trials[winner * weights.len()..][..rows.len()];
                rows[Lottery::new(distances.iter().zip(weights).map(|(d, w)| f64::from(d * w)))
                    .at(mass)
                    .0]
            };
            (candidates, best) = ((0..trials).map(draw).collect(), Some(winner));
        }
    }
}

impl Standing {
    /// Adopts the `winner` of the last trials, and tries each of `targets` as the next centre.
    fn try_out(
        &mut self,
        space: &Space<'_>,
        block: &Block,
        winner: Option<usize>,
        targets: &Targets,
    ) {
        let stride = block.weights.len();
        if let Some(winner) = winner {
            self.closest
                .copy_from_slice(&self.trials[winner * stride..][..stride]);
        }
        let trials = &mut self.trials[..targets.len() * stride];
        space.rough(targets, &block.batch, trials);
        self.inertias.clear();
        for (trial, line) in trials.chunks_exact_mut(stride).enumerate() {
            let (mut inertia, doubtful) =
                vectorized!(simd => shorten(simd, line, &self.closest, block));
            if doubtful {
                for (at, &row) in block.batch.rows.iter().enumerate() {
                    if line[at] < TRUSTED * block.batch.slacks[at] {
                        line[at] =
                            (space.exact(row, targets, trial) * space.scale * space.scale) as f32;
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
fn shorten<S: Simd>(simd: S, line: &mut [f32], closest: &[f32], block: &Block) -> (f32, bool) {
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
        sum = value.mul_add(load(simd, &block.weights, at), sum);
    }
    (sum.reduce_sum(), doubts != 0)
}
