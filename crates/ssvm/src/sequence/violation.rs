//! The path that violates its constraint most.
//!
//! Under margin rescaling that is Viterbi's path once each label's loss is added to its score.
//!
//! Under slack rescaling it maximises Δ(y)·h(y), where h(y) = 1 + score(y) − score(truth). The
//! product does not add up along the path, so the search keeps every ending that no other with the
//! same first label beats in both loss and score. Few of those matter: a path with Δh > v has
//! λΔ + h > 2√(λv) for any λ > 0, and Viterbi's table gives the best λΔ + h that an ending can reach.

use super::lattice::{Chain, Lattice};
use crate::{
    Rescaling,
    rows::{add_max_plus, stride},
};

/// One training sequence under the current weights.
pub(super) struct Violation<'a> {
    pub chain: Chain<'a>,
    pub truth: &'a [u32],
    /// For each true label, the loss of each label.
    pub losses: &'a [Vec<f64>],
}

/// The labels from some token to the end.
#[derive(Clone, Copy)]
struct Ending {
    label: u32,
    loss: f64,
    score: f64,
    /// The loss of all but its first label.
    rest: f64,
}

/// The Viterbi searches that look for a good λ, and for a violation to beat.
const PROBES: usize = 3;
/// The most endings of one search: 1 GiB of them.
const MAX_ENDINGS: usize = 1 << 25;

impl Violation<'_> {
    /// The path and its violation, unless the search would outgrow [`MAX_ENDINGS`].
    pub fn worst_path(&self, scores: &mut [f64], rescaling: Rescaling) -> Option<(Vec<u32>, f64)> {
        let true_score = self.chain.score(scores, self.truth);
        if rescaling == Rescaling::Slack {
            return self.worst_product(scores, 1.0 - true_score);
        }
        let (lattice, mut path) = (self.augmented(scores, 1.0), Vec::new());
        lattice.best_path(&mut path);
        Some((path, lattice.best_score() - true_score))
    }

    /// Turns `scores` into the lattice of score + λΔ.
    pub fn augmented<'s>(&'s self, scores: &'s mut [f64], lambda: f64) -> Lattice<'s> {
        for (scores, &truth) in scores
            .chunks_exact_mut(stride(self.chain.labels))
            .zip(self.truth)
        {
            let losses = &self.losses[truth as usize];
            scores
                .iter_mut()
                .zip(losses)
                .for_each(|(score, loss)| *score += lambda * loss);
        }
        self.chain.forward(scores)
    }

    /// The path with the largest Δ·(`offset` + score).
    fn worst_product(&self, scores: &[f64], offset: f64) -> Option<(Vec<u32>, f64)> {
        let (mut worst, mut violation, mut tangent) = (self.truth.to_vec(), 0.0, 0.0);
        let mut lambda = 0.5;
        for _ in 0..PROBES {
            let mut path = Vec::new();
            self.augmented(&mut scores.to_vec(), lambda)
                .best_path(&mut path);
            let pairs = self.truth.iter().zip(&path);
            let loss: f64 = pairs
                .map(|(&truth, &label)| self.losses[truth as usize][label as usize])
                .sum();
            let height = offset + self.chain.score(scores, &path);
            if loss * height > violation {
                // The bound is tightest where its line touches the curve Δh = v at this path.
                (worst, violation, tangent) = (path, loss * height, height / loss);
                lambda = (lambda * tangent).sqrt();
            } else {
                lambda *= if lambda * loss > height { 0.25 } else { 2.0 };
            }
        }
        let least = 2.0 * (tangent * violation).sqrt() - offset;
        let endings = self.endings(scores, tangent, least)?;
        for first in endings.last().into_iter().flatten() {
            let product =
                first.loss * (offset + first.score + self.chain.step(None, Some(first.label)));
            if product > violation {
                (worst, violation) = (self.follow(*first, &endings), product);
            }
        }
        Some((worst, violation))
    }

    /// From the last token back, the unbeaten endings of the paths with score + λΔ > `least`. Those
    /// of a token are in descending order of loss.
    fn endings(&self, scores: &[f64], lambda: f64, least: f64) -> Option<Vec<Vec<Ending>>> {
        let (labels, stride) = (self.chain.labels, stride(self.chain.labels));
        let mut table = scores.to_vec();
        let lattice = self.augmented(&mut table, lambda);
        let backward = self.chain.backward();
        let mut all: Vec<Vec<Ending>> = Vec::with_capacity(self.truth.len());
        let mut room = MAX_ENDINGS;
        let end = [Ending {
            label: labels as u32,
            loss: 0.0,
            score: 0.0,
            rest: 0.0,
        }];
        let (mut onward, mut highest) = (vec![0.0; stride], vec![0.0; labels]);
        for (position, (scores, &truth)) in scores
            .chunks_exact(stride)
            .zip(self.truth)
            .enumerate()
            .rev()
        {
            let mut endings = Vec::new();
            highest.fill(f64::NEG_INFINITY);
            for level in all
                .last()
                .map_or(&end[..], Vec::as_slice)
                .chunk_by(|a, b| a.loss == b.loss)
            {
                let rest = level[0].loss;
                onward.fill(0.0);
                add_max_plus(
                    &backward,
                    level.iter().map(|next| (next.label as usize, next.score)),
                    &mut onward,
                );
                for (label, before) in lattice.at(position).iter().enumerate() {
                    if onward[label] > highest[label]
                        && before + onward[label] + lambda * rest > least
                    {
                        highest[label] = onward[label];
                        let loss = rest + self.losses[truth as usize][label];
                        endings.push(Ending {
                            label: label as u32,
                            loss,
                            score: scores[label] + onward[label],
                            rest,
                        });
                    }
                }
            }
            endings.sort_by(|a, b| b.loss.total_cmp(&a.loss));
            room = room.checked_sub(endings.capacity())?;
            all.push(endings);
        }
        Some(all)
    }

    /// The labels of the ending `first` of the first token.
    fn follow(&self, first: Ending, endings: &[Vec<Ending>]) -> Vec<u32> {
        let mut later = endings.iter().rev().skip(1);
        let next = |ending: &Ending| {
            let onward =
                |next: &Ending| next.score + self.chain.step(Some(ending.label), Some(next.label));
            let level = later.next()?.iter().filter(|next| next.loss == ending.rest);
            level
                .max_by(|a, b| onward(a).total_cmp(&onward(b)))
                .copied()
        };
        std::iter::successors(Some(first), next)
            .map(|ending| ending.label)
            .collect()
    }
}
