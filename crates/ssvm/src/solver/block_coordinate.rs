//! Block-coordinate ascent on the dual, where a block is one example's dual variables.
//!
//! A pass visits the examples in random order. Each *explores*: it asks the oracle for new outputs
//! to give weight to. Then it *improves*: it raises the dual over the outputs that it knows, and
//! updates the weights. Between passes, the examples with the largest gaps improve again.
//!
//! Where that crawls, an [`Anchor`] steadies the weights.
//!
//! Where the oracle is costly, all threads explore a batch before its examples improve in turn.
//! The batches do not depend on the number of threads, and an output found at slightly stale
//! weights never lowers the dual. Where it is cheap, moving the changed weights between cores
//! would cost more than it saves, so only the measuring of the gap is shared.

use rand::seq::SliceRandom;
use rayon::prelude::*;
use wideberth_estimator::{Generator, Result, generator};
use wideberth_vectors::{
    pages::{self, prefetch},
    simd::Aligned,
};

use super::{
    Duals, Job, Oracle, Outcome,
    anchor::Anchor,
    working_set::{Scratch, WorkingSet},
    zeros,
};
use crate::Rescaling;

const LARGEST_BATCH: usize = 64;
/// The primal does not fall steadily, so a long fit measures it this often and keeps the best weights.
const CHECKPOINT: u64 = 32;

/// Which blocks improve again between passes, and for how long.
pub(crate) struct Revisits {
    /// The part of its urgency that a block keeps at a visit. Its gap there is the least urgency.
    pub memory: f64,
    /// The urgency that earns a visit, as a multiple of the mean gap.
    pub threshold: f64,
    /// They end when the gap has shrunk to this part.
    pub reduction: f64,
}

/// One example's dual variables, in a form that suits its structure.
pub(crate) trait Block<O: Oracle>: Send + Sized {
    /// Memory that is reused from one example to the next.
    type Space: Default;

    const REVISITS: Revisits = Revisits {
        memory: 0.0,
        threshold: 1.0,
        reduction: 0.2,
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

    /// Moves weight from less to more violated outputs, and `w` by the share `give` of the change.
    /// Returns the block's part of the gap beforehand, as far as its outputs showed.
    fn improve(&mut self, oracle: &O, w: &mut [f64], give: f64, space: &mut Self::Space) -> f64;

    /// Σ α·Δ.
    fn expected_loss(&self, oracle: &O) -> f64;

    fn into_duals(self, oracle: &O) -> Duals<O::Output>;

    /// Starts loading what it keeps on the heap, and the example's attributes.
    fn prefetch(&self, oracle: &O);
}

pub(super) fn solve<O: Oracle, B: Block<O>>(
    job: &Job<O>,
    duals: Vec<Duals<O::Output>>,
    mut earlier: Option<Aligned<f64>>,
) -> Result<Outcome<O::Output>> {
    let mut ascent = Ascent::<O, B>::new(job, duals)?;
    // The dual converges long before the primal, so good earlier weights can end the fit early.
    let mut known = earlier
        .as_ref()
        .map_or(Ok(f64::INFINITY), |weights| job.primal(weights))?;
    let (mut passes, mut dual) = (0, f64::NEG_INFINITY);
    let report = loop {
        let gap = ascent.pass()?;
        ascent.revisit(gap)?;
        passes += 1;
        let standing = ascent
            .anchor
            .standing(&ascent.w, ascent.expected_loss(), gap);
        dual = dual.max(standing.dual);
        // The gaps were summed while the weights moved, and have shrunk to a third or half since.
        let estimate = known.min(standing.dual + standing.strain + 0.3 * gap);
        job.show(passes, estimate, dual);
        if job.is_close(estimate, dual)
            || passes == job.options.max_iter
            || passes % CHECKPOINT == 0
            || !(standing.dual + gap).is_finite()
        {
            let primal = job.primal(&ascent.w)?;
            if let Some(report) = job.verdict(passes, primal.min(known), dual)? {
                break report;
            }
            if passes >= CHECKPOINT && primal < known {
                earlier
                    .get_or_insert_with(|| Aligned::zeros(ascent.w.len()))
                    .copy_from_slice(&ascent.w);
                known = primal;
            }
        }
        ascent.anchor.follow(&mut ascent.w, passes, standing);
    };
    let weights = earlier
        .filter(|_| report.objective == known)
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

struct Ascent<'a, O: Oracle, B: Block<O>> {
    job: &'a Job<'a, O>,
    blocks: Vec<B>,
    /// Each block's gap when it last improved.
    gaps: Vec<f64>,
    urgencies: Vec<f64>,
    w: Aligned<f64>,
    anchor: Anchor,
    /// The number of examples that the oracle has been asked about.
    explored: usize,
    random: Generator,
    space: B::Space,
}

impl<'a, O: Oracle, B: Block<O>> Ascent<'a, O, B> {
    fn new(job: &'a Job<'a, O>, duals: Vec<Duals<O::Output>>) -> Result<Self> {
        let (oracle, rescaling) = (job.oracle, job.options.rescaling);
        let mut w = zeros(oracle.dimension())?;
        for duals in duals.iter().filter(|duals| !duals.wrong.is_empty()) {
            let set = WorkingSet::new(oracle, duals.clone(), rescaling)?;
            set.add(
                oracle.basis(set.row),
                set.alphas(),
                &mut w,
                &mut Scratch::default(),
            );
        }
        let (examples, mut blocks) = (duals.len(), pages::with_capacity(duals.len()));
        for duals in duals {
            blocks.push(B::new(oracle, duals, rescaling)?);
        }
        Ok(Self {
            job,
            anchor: Anchor::new(&w, examples),
            gaps: vec![0.0; examples],
            urgencies: vec![0.0; examples],
            blocks,
            w,
            explored: 0,
            random: generator(job.options.seed),
            space: B::Space::default(),
        })
    }

    /// Explores and improves every example, and returns the sum of the gaps that they had.
    fn pass(&mut self) -> Result<f64> {
        let (job, rescaling) = (self.job, self.job.options.rescaling);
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

    /// Improves the urgent examples after a pass that found `gap`, for at most one more pass's time.
    fn revisit(&mut self, gap: f64) -> Result<()> {
        let count = self.blocks.len();
        let (mut left, mut visits) = (gap, 0);
        while left > B::REVISITS.reduction * gap && visits < count {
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
        let give = self.anchor.give();
        for (count, &at) in order.iter().enumerate() {
            if count % 64 == 0 {
                context.check()?;
            }
            self.prefetch(&order[count..]);
            let block = &mut self.blocks[at];
            if explore {
                block.explore(oracle, &self.w, options.rescaling, &mut self.space)?;
            }
            let gap = block.improve(oracle, &mut self.w, give, &mut self.space);
            self.gaps[at] = gap;
            self.urgencies[at] = gap.max(B::REVISITS.memory * self.urgencies[at]);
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

    fn expected_loss(&self) -> f64 {
        self.blocks
            .iter()
            .map(|block| block.expected_loss(self.job.oracle))
            .sum()
    }
}

/// The items at the ascending `positions`.
fn pick<'a, T>(items: &'a mut [T], positions: &[usize]) -> Vec<&'a mut T> {
    let (mut items, mut next) = (items.iter_mut(), 0);
    let take = |&position: &usize| items.nth(position - std::mem::replace(&mut next, position + 1));
    positions.iter().filter_map(take).collect()
}
