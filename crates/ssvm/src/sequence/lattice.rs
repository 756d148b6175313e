//! Exact searches for the label paths of one sequence.
//!
//! A path y scores start[y₀] + Σ scores[t][yₜ] + Σ transition[yₜ₋₁][yₜ] + end[y_last].

use std::{cmp::Ordering, collections::BinaryHeap};

use crate::rows::{add_best_predecessors, argmax, stride};

/// A padded row of transition weights for each label, then the start weights, then the end
/// weights. What is forbidden has the weight −∞.
#[derive(Clone, Copy)]
pub(super) struct Chain<'a> {
    pub labels: usize,
    pub weights: &'a [f64],
}

impl<'a> Chain<'a> {
    /// The number of weights.
    pub fn size(labels: usize) -> usize {
        (labels + 2) * stride(labels)
    }

    /// Where the weight of the step from one label to another is. `None` is the start or the end.
    pub fn index(labels: usize, from: Option<u32>, to: Option<u32>) -> usize {
        let (row, column) = match (from, to) {
            (Some(from), Some(to)) => (from as usize, to),
            (None, to) => (labels, to.unwrap_or(0)),
            (Some(from), None) => (labels + 1, from),
        };
        row * stride(labels) + column as usize
    }

    #[inline]
    pub fn step(self, from: Option<u32>, to: Option<u32>) -> f64 {
        self.weights[Self::index(self.labels, from, to)]
    }

    /// Turns the tokens' `scores` into the scores of the best paths that lead to them.
    pub fn forward(self, scores: &'a mut [f64]) -> Lattice<'a> {
        for (label, score) in (0..).zip(scores.iter_mut().take(self.labels)) {
            *score += self.step(None, Some(label));
        }
        add_best_predecessors(self.weights, self.labels, scores);
        Lattice {
            chain: self,
            best: scores,
        }
    }

    /// A padded row for each label, and then for the end, of the weights of the steps to it.
    pub fn backward(self) -> Vec<f64> {
        let mut rows = vec![0.0; (self.labels + 1) * stride(self.labels)];
        let targets = (0..self.labels as u32).map(Some).chain([None]);
        for (to, row) in targets.zip(rows.chunks_exact_mut(stride(self.labels))) {
            (0..)
                .zip(&mut row[..self.labels])
                .for_each(|(from, weight)| *weight = self.step(Some(from), to));
        }
        rows
    }

    /// The score of `path`.
    pub fn score(self, scores: &[f64], path: &[u32]) -> f64 {
        let rows = scores.chunks_exact(stride(self.labels));
        let tokens = rows
            .zip(path)
            .map(|(scores, &label)| scores[label as usize]);
        tokens
            .chain(steps(path).map(|(from, to)| self.step(from, to)))
            .sum()
    }
}

/// The steps of a path from the start to the end. An empty path has none.
pub(super) fn steps(path: &[u32]) -> impl Iterator<Item = (Option<u32>, Option<u32>)> {
    let label = |position: usize| path.get(position).copied();
    (0..path.len() + path.len().min(1))
        .map(move |position| (label(position.wrapping_sub(1)), label(position)))
}

/// For each token and label, the score of the best path from the start to there.
pub(super) struct Lattice<'a> {
    chain: Chain<'a>,
    best: &'a [f64],
}

impl Lattice<'_> {
    pub fn len(&self) -> usize {
        self.best.len() / stride(self.chain.labels)
    }

    /// For each label at `position`, the score of the best path that leads to it.
    pub fn at(&self, position: usize) -> &[f64] {
        &self.best[position * stride(self.chain.labels)..][..self.chain.labels]
    }

    /// For each label at `position`, the score of the best path through it and on to `next`.
    #[inline]
    pub fn towards(&self, position: usize, next: Option<u32>) -> impl Iterator<Item = f64> {
        let Chain { labels, weights } = self.chain;
        let best = self.at(position);
        let first = Chain::index(labels, Some(0), next);
        let step = if next.is_some() { stride(labels) } else { 1 };
        best.iter()
            .enumerate()
            .map(move |(label, best)| best + weights[first + label * step])
    }

    /// Sets `path` to Viterbi's. Of equals it is the one with the earliest labels, from the end back.
    pub fn best_path(&self, path: &mut Vec<u32>) {
        path.resize(self.len(), 0);
        let mut next = None;
        for (position, label) in path.iter_mut().enumerate().rev() {
            *label = argmax(self.towards(position, next)).0 as u32;
            next = Some(*label);
        }
    }

    /// The score of the best path.
    pub fn best_score(&self) -> f64 {
        self.len()
            .checked_sub(1)
            .map_or(0.0, |last| argmax(self.towards(last, None)).1)
    }

    /// Up to `count` paths with their scores, the best first.
    ///
    /// Every path is an earlier one's ending, one detour, and the best way to that. So each path
    /// that is taken offers its detours, ranked by what they lose.
    pub fn best_paths(&self, count: usize) -> Vec<(Vec<u32>, f64)> {
        let mut paths: Vec<(Vec<u32>, f64)> = Vec::new();
        let mut detours = BinaryHeap::from([Detour {
            score: self.best_score(),
            parent: 0,
            position: self.len(),
            label: 0,
        }]);
        while paths.len() < count
            && let Some(Detour {
                score,
                parent,
                position,
                label,
            }) = detours.pop()
        {
            let mut path = paths
                .get(parent)
                .map_or_else(|| vec![0; self.len()], |(path, _)| path.clone());
            if let Some(changed) = path.get_mut(position) {
                *changed = label;
            }
            for position in (0..position).rev() {
                let next = path.get(position + 1).copied();
                let (best, most) = argmax(self.towards(position, next));
                path[position] = best as u32;
                let others = (0..).zip(self.towards(position, next));
                detours.extend(
                    others
                        .filter(|&(label, value)| label != path[position] && value.is_finite())
                        .map(|(label, value)| Detour {
                            score: score - (most - value),
                            parent: paths.len(),
                            position,
                            label,
                        }),
                );
            }
            paths.push((path, score));
        }
        paths
    }
}

/// The path that ends as `parent` does, and has `label` at `position`.
struct Detour {
    score: f64,
    parent: usize,
    position: usize,
    label: u32,
}

impl Ord for Detour {
    fn cmp(&self, other: &Self) -> Ordering {
        let key = |detour: &Self| (detour.parent, detour.position, detour.label);
        self.score
            .total_cmp(&other.score)
            .then(key(other).cmp(&key(self)))
    }
}

impl PartialOrd for Detour {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Detour {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Detour {}
