//! Block-coordinate ascent on the dual, where a block is one example's dual variables.
//!
//! A pass visits the examples in random order. Each *explores*: it asks the oracle for new outputs
//! to give weight to. Then it *improves*: it raises the dual over the outputs that it knows, and
//! updates the weights. Between passes, the examples with the largest gaps improve again.
//!
//! Where the oracle is costly, all threads explore a batch before its examples improve in turn.
//! The batches do not depend on the number of threads, and an output found at slightly stale
//! weights never lowers the dual. Where it is cheap, moving the changed weights between cores
//! would cost more than it saves, so only the measuring of the gap is shared.

use rand::seq::SliceRandom;
use rayon::prelude::*;
use wideberth_estimator::{Generator, Result, generator};
use wideberth_vectors::{pages::prefetch, simd::Aligned};

use super::{
    Duals, Job, Oracle, Outcome, regulariser,
    working_set::{Scratch, WorkingSet},
    zeros,
};
use crate::Rescaling;

const LARGEST_BATCH: usize = 64;

/// Which blocks improve again between passes, and for how long.
pub(crate) struct Revisits {
    /// The part of its urgency that a block keeps at a visit. Its gap there is the least urgency.
    pub memory: f64,
    /// The urgency that earns a visit, as a multiple of the mean gap.
    pub threshold: f64,
    /// They end when the gap has shrunk to this part, or after as many visits as in these passes.
    pub reduction: f64,
    pub passes: usize,
}

/// One example's dual variables, in a form that suits its structure.
pub(crate) trait Block<O: Oracle>: Send + Sized {
    /// Memory that is reused from one example to the next.
    type Space: Default;

    const REVISITS: Revisits = Revisits {
        memory: 0.0,
        threshold: 1.0,
        reduction: 0.2,
        passes: 1,
    };

    fn new(oracle: &O, duals: Duals<O::Output>, rescaling: Rescaling) -> Result<Self>;

    /// Forgets the outputs that have no weight, and learns of those that `w` violates most.
    fn explore(
        &mut self,
        oracle: &O,
        w: &[f64],
        rescaling: Rescaling,
        space: &mut Self::Space,
    ) -> Result<()>;

    /// Moves weight from less to more violated outputs.
    fn improve(&mut self, oracle: &O, w: &mut [f64], space: &mut Self::Space) -> Step;

    /// Σ α·Δ.
    fn expected_loss(&self, oracle: &O) -> f64;

    fn into_duals(self, oracle: &O) -> Duals<O::Output>;

    /// Starts loading what it keeps on the heap, and the example's attributes.
    fn prefetch(&self, oracle: &O);
}

/// What improving a block found and did.
#[derive(Default)]
pub(crate) struct Step {
    /// The block's share of the gap beforehand, as far as its outputs showed.
    pub gap: f64,
    /// The rise of the dual objective.
    pub gain: f64,
}

pub(super) fn solve<O: Oracle, B: Block<O>>(
    job: &Job<O>,
    duals: Vec<Duals<O::Output>>,
    earlier: Option<Aligned<f64>>,
) -> Result<Outcome<O::Output>> {
    let mut ascent = Ascent::<O, B>::new(job, duals)?;
    // The dual converges long before the primal, so good earlier weights can end the fit early.
    let mut best = Best {
        primal: f64::INFINITY,
        weights: None,
    };
    if let Some(weights) = earlier {
        best = Best {
            primal: job.primal(&weights)?,
            weights: Some(weights),
        };
    }
    let mut passes = 0;
    let report = loop {
        let gap = ascent.pass()?;
        ascent.revisit(gap)?;
        passes += 1;
        // The gaps were summed while the weights moved, and have shrunk to a third or half since.
        let estimate = best.primal.min(ascent.dual + 0.3 * gap);
        job.show(passes, estimate, ascent.dual);
        if job.is_close(estimate, ascent.dual)
            || passes == job.options.max_iter
            || !(ascent.dual + gap).is_finite()
        {
            if let Some(mean) = ascent.mean.as_ref().filter(|mean| mean.count > 0) {
                best.consider(job.primal(&mean.weights)?, &mean.weights);
            }
            let primal = ascent.measure()?;
            if let Some(report) = job.verdict(passes, primal.min(best.primal), ascent.dual)? {
                break report;
            }
        }
    };
    let weights = best
        .weights
        .filter(|_| report.objective == best.primal)
        .unwrap_or(ascent.w);
    let duals = ascent
        .blocks
        .into_par_iter()
        .map(|block| block.into_duals(job.oracle))
        .collect();
    Ok(Outcome {
        weights,
        duals,
        report,
    })
}

/// The best weights that are known besides the current ones.
struct Best {
    primal: f64,
    weights: Option<Aligned<f64>>,
}

impl Best {
    fn consider(&mut self, primal: f64, weights: &[f64]) {
        if primal < self.primal {
            *self = Self {
                primal,
                weights: Some(Aligned::collect(weights.iter().copied())),
            };
        }
    }
}

/// The mean of the weights at some moments of the current pass.
///
/// Where every example moves the same few weights, those jitter about the optimum, and their mean
/// is much nearer to it. That is also where the mean is cheap to keep.
struct Mean {
    weights: Vec<f64>,
    count: usize,
    /// The visits since the last moment.
    visits: usize,
}

impl Mean {
    const MOMENTS_PER_PASS: usize = 8;
    /// The most weights for each example at which a mean is kept.
    const WEIGHTS_PER_EXAMPLE: usize = 16;

    /// Counts a visit to one of `blocks`, and takes in `w` if that is one of the moments.
    fn tick(&mut self, w: &[f64], blocks: usize) {
        self.visits += 1;
        if self.visits * Self::MOMENTS_PER_PASS < blocks {
            return;
        }
        (self.visits, self.count) = (0, self.count + 1);
        let share = (self.count as f64).recip();
        self.weights
            .iter_mut()
            .zip(w)
            .for_each(|(mean, w)| *mean += share * (w - *mean));
    }
}

struct Ascent<'a, O: Oracle, B: Block<O>> {
    job: &'a Job<'a, O>,
    blocks: Vec<B>,
    /// Each block's gap when it last improved.
    gaps: Vec<f64>,
    urgencies: Vec<f64>,
    w: Aligned<f64>,
    mean: Option<Mean>,
    dual: f64,
    /// The number of examples that the oracle has been asked about.
    explored: usize,
    random: Generator,
    space: B::Space,
}

impl<'a, O: Oracle, B: Block<O>> Ascent<'a, O, B> {
    fn new(job: &'a Job<'a, O>, duals: Vec<Duals<O::Output>>) -> Result<Self> {
        let (oracle, rescaling) = (job.oracle, job.options.rescaling);
        let (mut w, mut dual) = (zeros(oracle.dimension())?, 0.0);
        for duals in duals.iter().filter(|duals| !duals.wrong.is_empty()) {
            let set = WorkingSet::new(oracle, duals.clone(), rescaling)?;
            set.add(
                oracle.basis(set.row),
                set.alphas(),
                &mut w,
                &mut Scratch::default(),
            );
            dual += set.expected_loss();
        }
        if dual > 0.0 {
            dual -= regulariser(&w);
        }
        let has_mean = w.len() <= Mean::WEIGHTS_PER_EXAMPLE * duals.len();
        Ok(Self {
            job,
            mean: has_mean.then(|| Mean {
                weights: vec![0.0; w.len()],
                count: 0,
                visits: 0,
            }),
            gaps: vec![0.0; duals.len()],
            urgencies: vec![0.0; duals.len()],
            blocks: duals
                .into_iter()
                .map(|duals| B::new(oracle, duals, rescaling))
                .collect::<Result<_>>()?,
            w,
            dual,
            explored: 0,
            random: generator(job.options.seed),
            space: B::Space::default(),
        })
    }

    /// Explores and improves every example, and returns the sum of the gaps that they had.
    fn pass(&mut self) -> Result<f64> {
        let (job, rescaling) = (self.job, self.job.options.rescaling);
        self.mean.iter_mut().for_each(|mean| mean.count = 0);
        let order = self.shuffled(f64::NEG_INFINITY);
        if !job.oracle.is_costly(rescaling) {
            return self.visit(&order, true).map(|()| self.gaps.iter().sum());
        }
        let mut rest = &order[..];
        while !rest.is_empty() {
            // The weights change fastest at first, when stale outputs would be of little use.
            let size = (self.explored / 8).clamp(1, LARGEST_BATCH).min(rest.len());
            let mut batch = rest.split_off(..size).unwrap_or_default().to_vec();
            batch.sort_unstable();
            job.map(&mut pick(&mut self.blocks, &batch), |block, space| {
                block.explore(job.oracle, &self.w, rescaling, space)
            })?;
            self.explored += size;
            self.visit(&batch, false)?;
        }
        Ok(self.gaps.iter().sum())
    }

    /// Improves the urgent examples after a pass that found `gap`.
    fn revisit(&mut self, gap: f64) -> Result<()> {
        let count = self.blocks.len();
        let (mut left, mut visits) = (gap, 0);
        while left > B::REVISITS.reduction * gap && visits < B::REVISITS.passes * count {
            let order = self.shuffled(B::REVISITS.threshold * left / count as f64);
            self.visit(&order, false)?;
            // Finding the blocks takes time too, however few they are.
            visits += order.len().max(count.div_ceil(32));
            left = self.gaps.iter().sum();
        }
        Ok(())
    }

    /// The blocks of at least this `urgency`, in random order.
    fn shuffled(&mut self, urgency: f64) -> Vec<usize> {
        // Without a branch, which would be mispredicted for every other block.
        let (mut order, mut count) = (vec![0; self.blocks.len()], 0);
        for (block, &own) in self.urgencies.iter().enumerate() {
            order[count] = block;
            count += usize::from(own >= urgency);
        }
        order.truncate(count);
        order.shuffle(&mut self.random);
        order
    }

    fn visit(&mut self, order: &[usize], explore: bool) -> Result<()> {
        let Job {
            oracle,
            options,
            context,
            ..
        } = *self.job;
        for (count, &at) in order.iter().enumerate() {
            if count % 64 == 0 {
                context.check()?;
            }
            self.prefetch(&order[count..]);
            let block = &mut self.blocks[at];
            if explore {
                block.explore(oracle, &self.w, options.rescaling, &mut self.space)?;
            }
            let Step { gap, gain } = block.improve(oracle, &mut self.w, &mut self.space);
            (self.gaps[at], self.dual) = (gap, self.dual + gain);
            self.urgencies[at] = gap.max(B::REVISITS.memory * self.urgencies[at]);
            if let Some(mean) = &mut self.mean {
                mean.tick(&self.w, self.blocks.len());
            }
        }
        Ok(())
    }

    /// In random order every example is far from the cache, and behind two pointers.
    fn prefetch(&self, coming: &[usize]) {
        if let [_, _, _, next, _, _, later, ..] = *coming {
            prefetch(&self.blocks[later]);
            self.blocks[next].prefetch(self.job.oracle);
        }
    }

    /// Returns the primal objective, and clears the dual one of the rounding errors of its updates.
    fn measure(&mut self) -> Result<f64> {
        let regulariser = regulariser(&self.w);
        let losses = self
            .blocks
            .iter()
            .map(|block| block.expected_loss(self.job.oracle));
        self.dual = losses.sum::<f64>() - regulariser;
        Ok(regulariser + self.job.risk(&self.w)?)
    }
}

/// The items at the ascending `positions`.
fn pick<'a, T>(items: &'a mut [T], positions: &[usize]) -> Vec<&'a mut T> {
    let (mut items, mut next) = (items.iter_mut(), 0);
    let take = |&position: &usize| items.nth(position - std::mem::replace(&mut next, position + 1));
    positions.iter().filter_map(take).collect()
}
