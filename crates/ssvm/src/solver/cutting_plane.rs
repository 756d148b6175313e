//! The 1-slack cutting-plane algorithm (Joachims, Finley and Yu 2009).
//!
//! A *cut* takes one plane of every example and adds them up: ξ ≥ ℓ − w·g, with ℓ = Σ CᵢΔᵢ and
//! g = Σ Cᵢaᵢ. Each round adds a violated cut and solves the dual over the cuts so far,
//!
//! ```text
//! maximise  Σ βⱼℓⱼ − ½‖Σ βⱼgⱼ‖²  subject to  β ≥ 0,  Σ βⱼ = 1,
//! ```
//!
//! where a permanent cut of zeros turns Σβ ≤ 1 into the equality that `smo` solves.
//!
//! A cut is stored as each example's choice among its planes, never as a vector. Those planes are
//! also the cache that is tried before a costly oracle. As the solution over few cuts jumps about, a
//! cut is taken a short way towards it from the best weights so far (Franc and Sonnenburg 2008).

use rayon::prelude::*;
use wideberth_estimator::Result;
use wideberth_smo::{FnGram, Options, Problem};
use wideberth_vectors::simd::Aligned;

use super::{
    Duals, Job, Oracle, Outcome, WEIGHTS_PER_TASK, overflow, regulariser,
    working_set::{Scratch, WorkingSet, ranks, retain_marked},
    zeros,
};
use crate::rows::argmax;

/// How far from the best weights towards the latest solution a cut is taken.
const REACH: f64 = 0.15;
/// The consecutive rounds without weight after which a cut is dropped. The first cuts, which are the
/// largest and soon useless, go sooner.
const IDLE_ROUNDS: u64 = 50;
/// The cuts that are never dropped: the zeros, and the dual variables that the fit starts from.
const PERMANENT: usize = 2;
/// Sums over the examples are split at fixed places, so that threads do not change their rounding.
const EXAMPLES_PER_SUM: usize = 64;
/// The choice that stands for an example's planes mixed as at the start.
const MIXED: u32 = u32::MAX;

pub(super) fn solve<O: Oracle>(
    job: &Job<O>,
    duals: Vec<Duals<O::Output>>,
    earlier: Option<Aligned<f64>>,
) -> Result<Outcome<O::Output>> {
    let mut bundle = Bundle::new(job, duals)?;
    let mut query = earlier.map_or_else(|| zeros(job.oracle.dimension()), Ok)?;
    let mut centre = zeros(query.len())?;
    // The objective at the centre, and whether the oracle gave it or only the cache.
    let (mut lowest, mut is_certain) = (f64::INFINITY, false);
    let (mut primal, mut dual, mut rounds) = (f64::INFINITY, 0.0, 0);
    let report = loop {
        rounds += 1;
        // The cache has given what it can once it shows less than half of the last certain gap.
        let enough = if rounds < job.options.max_iter {
            dual + 0.5 * (primal - dual).max(0.0)
        } else {
            f64::INFINITY
        };
        let (value, asked_oracle) = bundle.separate(&query, enough)?;
        if value < lowest || (asked_oracle && !is_certain) {
            std::mem::swap(&mut centre, &mut query);
            (lowest, is_certain) = (value, asked_oracle);
        }
        primal = if is_certain { lowest } else { primal };
        bundle.add_cut(&mut query)?;
        // A warm start closes so much of the gap at once that the first solution is too coarse.
        loop {
            let before = primal - dual;
            dual = bundle.solve(before)?;
            if !(0.0..0.1 * before).contains(&(primal - dual)) {
                break;
            }
        }
        job.show(rounds, primal, dual);
        if is_certain && let Some(report) = job.verdict(rounds, primal, dual)? {
            break report;
        }
        bundle.drop_idle_cuts(IDLE_ROUNDS.min(5 + rounds / 4))?;
        bundle.weights(&mut query)?;
        pull_back(&mut query, &centre);
    };
    bundle.share_out()?;
    let duals = bundle
        .examples
        .into_iter()
        .map(|example| example.set.into_duals())
        .collect();
    Ok(Outcome {
        weights: centre,
        duals,
        report,
    })
}

struct Example<Y> {
    set: WorkingSet<Y>,
    /// The plane that it gives to each cut.
    choices: Vec<u32>,
    /// The plane that it will give to the next cut.
    next: u32,
    /// The shares of its first planes that [`MIXED`] stands for.
    mixture: Vec<f64>,
}

impl<Y> Example<Y> {
    /// The planes that `choice` stands for, with their shares of the bound.
    fn expand(&self, choice: u32) -> impl Iterator<Item = (usize, f64)> + use<'_, Y> {
        let (first, shares) = match choice {
            MIXED => (0, &self.mixture[..]),
            plane => (plane as usize, std::slice::from_ref(&self.set.bound)),
        };
        (first..).zip(shares.iter().copied())
    }
}

struct Cut {
    loss: f64,
    /// The products of its vector with those of all cuts.
    products: Vec<f64>,
    beta: f64,
    idle: u64,
}

struct Bundle<'a, O: Oracle> {
    job: &'a Job<'a, O>,
    examples: Vec<Example<O::Output>>,
    cuts: Vec<Cut>,
}

impl<'a, O: Oracle> Bundle<'a, O> {
    fn new(job: &'a Job<'a, O>, duals: Vec<Duals<O::Output>>) -> Result<Self> {
        let example = |duals| {
            let set = WorkingSet::new(job.oracle, duals, job.options.rescaling)?;
            let mixture = set.alphas().map(|(_, alpha)| alpha).collect();
            Ok(Example {
                set,
                choices: vec![0],
                next: MIXED,
                mixture,
            })
        };
        let zero = Cut {
            loss: 0.0,
            products: vec![0.0],
            beta: 1.0,
            idle: 0,
        };
        let mut bundle = Self {
            job,
            examples: duals.into_iter().map(example).collect::<Result<_>>()?,
            cuts: vec![zero],
        };
        bundle.add_cut(&mut zeros(job.oracle.dimension())?)?;
        Ok(bundle)
    }

    /// Chooses the next cut at `w`. Returns the objective there, and whether the oracle was asked.
    /// A costly oracle is spared if the cached planes alone put the objective above `enough`.
    fn separate(&mut self, w: &[f64], enough: f64) -> Result<(f64, bool)> {
        let regulariser = regulariser(w);
        if self.job.oracle.is_costly(self.job.options.rescaling) {
            let cached = regulariser + self.choose(w, false)?;
            if cached > enough {
                return Ok((cached, false));
            }
        }
        Ok((regulariser + self.choose(w, true)?, true))
    }

    /// Chooses each example's most violated plane for the next cut, and returns Σ Cᵢξᵢ.
    fn choose(&mut self, w: &[f64], ask_oracle: bool) -> Result<f64> {
        let Job {
            oracle, options, ..
        } = *self.job;
        let risks = self
            .job
            .map(&mut self.examples, |Example { set, next, .. }, scratch| {
                let (plane, violation) = match ask_oracle {
                    true => set.extend(oracle, w, options.rescaling)?,
                    false => argmax(set.violations(oracle.basis(set.row), w, scratch)),
                };
                *next = plane as u32;
                Ok(set.bound * violation)
            })?;
        Ok(risks.iter().sum())
    }

    /// Makes a cut of the chosen planes. Its vector `g` is needed only for the products.
    fn add_cut(&mut self, g: &mut [f64]) -> Result<()> {
        let oracle = self.job.oracle;
        clear(g);
        let (mut loss, mut scratch) = (0.0, Scratch::default());
        for example in &mut self.examples {
            example.choices.push(example.next);
            let (set, chosen) = (&example.set, || example.expand(example.next));
            set.add(oracle.basis(set.row), chosen(), g, &mut scratch);
            loss += chosen()
                .map(|(plane, share)| share * set.planes[plane].loss)
                .sum::<f64>();
        }
        let count = self.cuts.len() + 1;
        let sums: Vec<Vec<f64>> = self
            .examples
            .par_chunks(EXAMPLES_PER_SUM)
            .map(|examples| {
                let (mut sums, mut scratch) = (vec![0.0; count], Scratch::default());
                for example @ Example { set, .. } in examples {
                    let margins: Vec<f64> = set
                        .margins(oracle.basis(set.row), g, &mut scratch)
                        .collect();
                    for (sum, &choice) in sums.iter_mut().zip(&example.choices) {
                        example
                            .expand(choice)
                            .for_each(|(plane, share)| *sum += share * margins[plane]);
                    }
                }
                sums
            })
            .collect();
        let products: Vec<f64> = (0..count)
            .map(|cut| sums.iter().map(|sums| sums[cut]).sum())
            .collect();
        if !(loss + products[count - 1]).is_finite() {
            return Err(overflow());
        }
        self.cuts
            .iter_mut()
            .zip(&products)
            .for_each(|(cut, &product)| cut.products.push(product));
        self.cuts.push(Cut {
            loss,
            products,
            beta: 0.0,
            idle: 0,
        });
        Ok(())
    }

    /// Solves the dual over the cuts to well within `gap`, and returns its objective.
    fn solve(&mut self, gap: f64) -> Result<f64> {
        let cuts = &self.cuts;
        let gram = FnGram::new(cuts.len(), |j: usize, k: usize| cuts[j].products[k]);
        let problem = Problem {
            linear: cuts.iter().map(|cut| -cut.loss).collect(),
            signs: vec![1.0; cuts.len()],
            upper: vec![1.0; cuts.len()],
            start: cuts.iter().map(|cut| cut.beta.clamp(0.0, 1.0)).collect(),
            fixed_sum: false,
        };
        let options = Options {
            tolerance: 0.01 * gap.clamp(0.0, f64::MAX),
            max_iterations: Some(1000 * cuts.len() as u64),
            ..Options::default()
        };
        let solution =
            wideberth_smo::solve(&gram, &problem, &options, &self.job.context.for_parts(1))?;
        for (cut, beta) in self.cuts.iter_mut().zip(solution.alpha) {
            (cut.beta, cut.idle) = (beta, if beta > 0.0 { 0 } else { cut.idle + 1 });
        }
        Ok(-solution.report.objective)
    }

    /// Drops the idle cuts, and the planes that only they had chosen.
    fn drop_idle_cuts(&mut self, patience: u64) -> Result<()> {
        let cuts = self.cuts.iter().enumerate();
        let kept: Vec<bool> = cuts
            .map(|(j, cut)| j < PERMANENT || cut.idle < patience)
            .collect();
        if !kept.contains(&false) {
            return Ok(());
        }
        retain_marked(&mut self.cuts, &kept);
        self.cuts
            .iter_mut()
            .for_each(|cut| retain_marked(&mut cut.products, &kept));
        self.job.map(
            &mut self.examples,
            |Example {
                 set,
                 choices,
                 mixture,
                 ..
             },
             (): &mut ()| {
                retain_marked(choices, &kept);
                let mut chosen = vec![false; set.planes.len()];
                chosen[..mixture.len()].fill(true);
                choices[PERMANENT..]
                    .iter()
                    .for_each(|&plane| chosen[plane as usize] = true);
                if chosen.contains(&false) {
                    set.retain(&chosen);
                    let moves = ranks(&chosen);
                    choices[PERMANENT..]
                        .iter_mut()
                        .for_each(|plane| *plane = moves[*plane as usize]);
                }
                Ok(())
            },
        )?;
        Ok(())
    }

    /// Gives each plane the weight of the cuts that chose it.
    fn share_out(&mut self) -> Result<()> {
        let betas = self.cuts.iter().map(|cut| cut.beta).enumerate();
        let betas: Vec<_> = betas.filter(|&(_, beta)| beta > 0.0).collect();
        self.job.map(&mut self.examples, |example, (): &mut ()| {
            let mut alphas = vec![0.0; example.set.planes.len()];
            for &(cut, beta) in &betas {
                example
                    .expand(example.choices[cut])
                    .for_each(|(plane, share)| alphas[plane] += beta * share);
            }
            example
                .set
                .planes
                .iter_mut()
                .zip(alphas)
                .for_each(|(plane, alpha)| plane.alpha = alpha);
            Ok(())
        })?;
        Ok(())
    }

    /// Sets `w` to Σ βⱼgⱼ.
    fn weights(&mut self, w: &mut [f64]) -> Result<()> {
        self.share_out()?;
        clear(w);
        let mut scratch = Scratch::default();
        for Example { set, .. } in &self.examples {
            set.add(
                self.job.oracle.basis(set.row),
                set.alphas(),
                w,
                &mut scratch,
            );
        }
        Ok(())
    }
}

/// Moves `w` to the point that is [`REACH`] of the way from `centre` to it.
fn pull_back(w: &mut [f64], centre: &[f64]) {
    let pairs = w.par_iter_mut().zip(centre).with_min_len(WEIGHTS_PER_TASK);
    pairs.for_each(|(w, centre)| *w = centre + REACH * (*w - centre));
}

fn clear(w: &mut [f64]) {
    w.par_chunks_mut(WEIGHTS_PER_TASK).for_each(|w| w.fill(0.0));
}
