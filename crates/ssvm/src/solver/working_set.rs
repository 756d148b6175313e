//! The constraints of one example that have been found so far.

use wideberth_estimator::Result;
use wideberth_vectors::pages::prefetch;

use super::{Basis, Duals, Oracle, Part, too_large};
use crate::Rescaling;

/// The constraint ξ ≥ loss − w·a that an output makes, where a is its rescaled feature difference.
#[derive(Debug, Clone, Copy)]
pub(super) struct Plane {
    pub loss: f64,
    /// The dual variable.
    pub alpha: f64,
    /// Where the terms of a end.
    end: usize,
}

/// The planes of one example. The first is the truth's, ξ ≥ 0. Their dual variables add up to the
/// example's bound.
pub(super) struct WorkingSet<Y> {
    pub row: usize,
    /// C times the example's weight.
    pub bound: f64,
    pub planes: Vec<Plane>,
    pub outputs: Vec<Y>,
    /// The parts that any plane has, sorted.
    parts: Vec<Part>,
    /// Plane after plane, the position of a part in `parts` and its coefficient.
    terms: Vec<Term>,
}

#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
struct Term {
    slot: u32,
    coefficient: f64,
}

/// Room for one number for each part of a working set.
#[derive(Default)]
pub(super) struct Scratch {
    values: Vec<f64>,
    parts: Vec<Part>,
}

impl Scratch {
    fn zeros(&mut self, len: usize) -> &mut [f64] {
        self.values.clear();
        self.values.resize(len, 0.0);
        &mut self.values
    }
}

impl<Y: PartialEq> WorkingSet<Y> {
    pub fn new(
        oracle: &impl Oracle<Output = Y>,
        duals: Duals<Y>,
        rescaling: Rescaling,
    ) -> Result<Self> {
        let planes = vec![Plane {
            loss: 0.0,
            alpha: duals.rest(),
            end: 0,
        }];
        let Duals {
            row,
            bound,
            truth,
            wrong,
        } = duals;
        let mut set = Self {
            row,
            bound,
            planes,
            outputs: vec![truth],
            parts: Vec::new(),
            terms: Vec::new(),
        };
        for (output, alpha) in wrong {
            set.insert(oracle, output, alpha, rescaling)?;
        }
        Ok(set)
    }

    pub fn into_duals(mut self) -> Duals<Y> {
        let truth = self.outputs.remove(0);
        let wrong = self
            .outputs
            .into_iter()
            .zip(self.planes[1..].iter().map(|plane| plane.alpha));
        Duals {
            row: self.row,
            bound: self.bound,
            truth,
            wrong: wrong.filter(|&(_, alpha)| alpha > 0.0).collect(),
        }
    }

    /// Finds or adds the plane that `w` violates most, and returns its position and violation.
    pub fn extend(
        &mut self,
        oracle: &impl Oracle<Output = Y>,
        w: &[f64],
        rescaling: Rescaling,
    ) -> Result<(usize, f64)> {
        let (output, violation) = oracle.most_violated(self.row, w, rescaling)?;
        if violation < 0.0 {
            return Ok((0, 0.0));
        }
        let known = self.outputs.iter().rposition(|known| *known == output);
        if known.is_none() {
            self.insert(oracle, output, 0.0, rescaling)?;
        }
        Ok((known.unwrap_or(self.planes.len() - 1), violation))
    }

    fn insert(
        &mut self,
        oracle: &impl Oracle<Output = Y>,
        output: Y,
        alpha: f64,
        rescaling: Rescaling,
    ) -> Result<()> {
        let mut difference = Vec::with_capacity(32);
        let loss = oracle.compare(self.row, &output, &mut difference)?;
        self.push_terms(difference, rescaling.factor(loss));
        self.planes.push(Plane {
            loss,
            alpha,
            end: self.terms.len(),
        });
        self.outputs.push(output);
        Ok(())
    }

    fn push_terms(&mut self, mut difference: Vec<(Part, f64)>, factor: f64) {
        difference.sort_by_key(|&(part, _)| part);
        difference.dedup_by(|later, earlier| {
            let is_same = later.0 == earlier.0;
            earlier.1 += if is_same { later.1 } else { 0.0 };
            is_same
        });
        difference.retain(|&(_, coefficient)| coefficient != 0.0);

        // Merges the new parts with the old ones, noting where each of those moves.
        let mut old = self.parts.iter().copied().peekable();
        let mut parts = Vec::with_capacity(old.len() + difference.len());
        let mut moves = Vec::with_capacity(old.len());
        let old_terms = self.terms.len();
        self.terms.reserve_exact(difference.len());
        for (part, coefficient) in difference {
            while let Some(earlier) = old.next_if(|&old| old <= part) {
                moves.push(parts.len() as u32);
                parts.push(earlier);
            }
            if parts.last() != Some(&part) {
                parts.push(part);
            }
            self.terms.push(Term {
                slot: parts.len() as u32 - 1,
                coefficient: factor * coefficient,
            });
        }
        moves.extend((parts.len() as u32..).take(old.len()));
        parts.extend(old);
        self.parts = parts;
        self.terms[..old_terms]
            .iter_mut()
            .for_each(|term| term.slot = moves[term.slot as usize]);
    }

    /// Drops the planes that are not `kept`.
    pub fn retain(&mut self, kept: &[bool]) {
        let (mut start, mut end) = (0, 0);
        for (plane, &is_kept) in self.planes.iter_mut().zip(kept) {
            let terms = std::mem::replace(&mut start, plane.end)..plane.end;
            if is_kept {
                self.terms.copy_within(terms.clone(), end);
                end += terms.len();
                plane.end = end;
            }
        }
        self.terms.truncate(end);
        retain_marked(&mut self.planes, kept);
        retain_marked(&mut self.outputs, kept);

        let mut used = vec![false; self.parts.len()];
        self.terms
            .iter()
            .for_each(|term| used[term.slot as usize] = true);
        let moves = ranks(&used);
        self.terms
            .iter_mut()
            .for_each(|term| term.slot = moves[term.slot as usize]);
        retain_marked(&mut self.parts, &used);
    }

    fn terms(&self, plane: usize) -> &[Term] {
        let start = plane
            .checked_sub(1)
            .map_or(0, |before| self.planes[before].end);
        &self.terms[start..self.planes[plane].end]
    }

    /// Σ cₚ·values[p] for each plane.
    fn combine<'a>(&'a self, values: &'a [f64]) -> impl Iterator<Item = f64> {
        (0..self.planes.len()).map(move |plane| {
            let terms = self.terms(plane).iter();
            terms
                .map(|term| term.coefficient * values[term.slot as usize])
                .sum()
        })
    }

    /// w·a for each plane.
    pub fn margins<'a>(
        &'a self,
        basis: Basis,
        w: &[f64],
        scratch: &'a mut Scratch,
    ) -> impl Iterator<Item = f64> + use<'a, Y> {
        let scores = scratch.zeros(self.parts.len());
        basis.score(w, &self.parts, scores);
        self.combine(scores)
    }

    /// loss − w·a for each plane.
    pub fn violations<'a>(
        &'a self,
        basis: Basis,
        w: &[f64],
        scratch: &'a mut Scratch,
    ) -> impl Iterator<Item = f64> + use<'a, Y> {
        let margins = self.margins(basis, w, scratch);
        (self.planes.iter().zip(margins)).map(|(plane, margin)| plane.loss - margin)
    }

    /// The products of the vector of `plane` with that of each plane.
    pub fn products(&self, basis: Basis, plane: usize, scratch: &mut Scratch) -> Result<Vec<f64>> {
        let values = scratch.zeros(self.parts.len());
        self.terms(plane)
            .iter()
            .for_each(|term| values[term.slot as usize] = term.coefficient);
        basis.multiply(&self.parts, values);
        let products: Vec<f64> = self.combine(values).collect();
        if !products[plane].is_finite() {
            return Err(too_large(self.row));
        }
        Ok(products)
    }

    /// Adds the vector of each plane, times its amount, to `w`.
    pub fn add(
        &self,
        basis: Basis,
        amounts: impl IntoIterator<Item = (usize, f64)>,
        w: &mut [f64],
        scratch: &mut Scratch,
    ) {
        let sums = scratch.zeros(self.parts.len());
        for (plane, amount) in amounts.into_iter().filter(|&(_, amount)| amount != 0.0) {
            for term in self.terms(plane) {
                sums[term.slot as usize] += amount * term.coefficient;
            }
        }
        let Scratch { values, parts } = scratch;
        parts.clone_from(&self.parts);
        let mut moving = 0;
        for slot in 0..parts.len() {
            (parts[moving], values[moving]) = (parts[slot], values[slot]);
            moving += usize::from(values[slot] != 0.0);
        }
        basis.add(w, &parts[..moving], values);
    }

    /// The dual variables, with the positions of their planes.
    pub fn alphas(&self) -> impl Iterator<Item = (usize, f64)> + use<'_, Y> {
        self.planes.iter().map(|plane| plane.alpha).enumerate()
    }

    pub fn prefetch(&self) {
        prefetch(&self.planes[..]);
        prefetch(&self.parts[..]);
        prefetch(&self.terms[..]);
    }

    /// Σ α·loss.
    pub fn expected_loss(&self) -> f64 {
        self.planes
            .iter()
            .map(|plane| plane.alpha * plane.loss)
            .sum()
    }
}

/// Keeps the items whose mark is true.
pub(super) fn retain_marked<T>(items: &mut Vec<T>, marks: &[bool]) {
    let mut marks = marks.iter();
    items.retain(|_| marks.next() == Some(&true));
}

/// Where [`retain_marked`] puts each item that it keeps.
pub(super) fn ranks(marks: &[bool]) -> Vec<u32> {
    let rank =
        |count: &mut u32, &mark: &bool| Some(std::mem::replace(count, *count + u32::from(mark)));
    marks.iter().scan(0, rank).collect()
}
