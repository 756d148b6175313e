//! One sample's dual variables under margin rescaling, which are improved together.
//!
//! With vₖ = Δₖ + wₖ·x, the dual over them is Σ δₖvₖ − ½‖x‖²‖δ‖² for a change δ. So the best α is the
//! projection of α + v/‖x‖² on the simplex {α ≥ 0, Σα = C}.

use wideberth_estimator::Result;
use wideberth_vectors::{pages::prefetch, vectorized};

use super::classes::Classes;
use crate::{
    Rescaling,
    rows::{LINE, add_to_lines, argmax, argmax_above},
    solver::{Block, Duals, Part, Revisits, too_large},
    tokens::Tokens,
};

/// The most classes that one scan admits. At first all of them would qualify, to no purpose.
const NEW_CLASSES: usize = 3;
/// How far a step goes beside the exact one. Later steps undo a part of it, so a little further
/// saves passes, and any factor below 2 still gains.
const RELAXATION: f64 = 1.3;

/// It keeps all that a visit needs, because in random order every look-up misses the cache.
#[repr(align(64))]
pub(super) struct Simplex<'a> {
    tokens: Tokens<'a>,
    row: usize,
    truth: u32,
    bound: f64,
    squared_norm: f64,
    /// The classes that have weight or may get some, with their α.
    classes: Vec<(u32, f64)>,
}

#[derive(Default)]
pub(super) struct Space {
    parts: Vec<Part>,
    /// The vₖ of all classes, and of the known ones.
    all: Vec<f64>,
    values: Vec<f64>,
}

impl Simplex<'_> {
    /// Scores every class, admits those that could get weight, and notes the values of the admitted.
    fn scan(&mut self, oracle: &Classes, w: &[f64], Space { all, values, .. }: &mut Space) {
        self.classes.retain(|&(_, alpha)| alpha > 0.0);
        all.clone_from(&oracle.losses[self.truth as usize]);
        values.clear();
        let mut take = |all: &mut [f64], class: usize| {
            values.push(all[class]);
            std::mem::replace(&mut all[class], f64::NEG_INFINITY)
        };
        vectorized!(simd => {
            oracle.add_scores(simd, w, self.tokens, all);
            // Only a class that beats one with weight can take any from it.
            let mut least = f64::INFINITY;
            for &(class, _) in &self.classes {
                least = least.min(take(all, class as usize));
            }
            for _ in 0..NEW_CLASSES {
                let Some(class) = argmax_above(simd, all, least) else {
                    break;
                };
                self.classes.push((class as u32, 0.0));
                take(all, class);
            }
        });
    }
}

impl<'a> Block<&'a Classes> for Simplex<'a> {
    type Space = Space;

    /// Samples near a margin are optimal at one visit and not at the next.
    const REVISITS: Revisits = Revisits {
        memory: 0.5,
        threshold: 0.1,
        reduction: 0.05,
    };

    fn new(oracle: &&'a Classes, duals: Duals<u32>, _: Rescaling) -> Result<Self> {
        let (
            Duals {
                row, bound, truth, ..
            },
            rest,
        ) = (duals.clone(), duals.rest());
        let tokens = oracle.corpus.sample(row);
        let squared_norm = tokens.squared_norm();
        if squared_norm.is_infinite() {
            return Err(too_large(row));
        }
        let mut classes = Vec::with_capacity(4);
        classes.extend(duals.wrong.into_iter().chain([(truth, rest)]));
        Ok(Self {
            tokens,
            row,
            truth,
            bound,
            squared_norm,
            classes,
        })
    }

    fn explore(
        &mut self,
        oracle: &&Classes,
        w: &[f64],
        _: Rescaling,
        space: &mut Space,
    ) -> Result<()> {
        if !oracle.scans_always() {
            self.scan(oracle, w, space);
        }
        Ok(())
    }

    fn improve(&mut self, oracle: &&Classes, w: &mut [f64], give: f64, space: &mut Space) -> f64 {
        let is_scanned = oracle.scans_always();
        if is_scanned {
            self.scan(oracle, w, space);
        }
        if self.classes.len() < 2 {
            return 0.0;
        }
        let (Space { parts, values, .. }, basis) = (space, oracle.basis_of(self.tokens));
        parts.clear();
        parts.extend(self.classes.iter().map(|&(class, _)| Part::token(0, class)));
        if !is_scanned {
            values.resize(parts.len(), 0.0);
            basis.score(w, parts, values);
            let losses = &oracle.losses[self.truth as usize];
            values
                .iter_mut()
                .zip(&self.classes)
                .for_each(|(value, &(class, _))| *value += losses[class as usize]);
        }

        // Measured from the largest value, nothing overflows or swamps α however small ‖x‖ is.
        let (_, most) = argmax(values.iter().copied());
        let rate = (RELAXATION / (give * self.squared_norm)).min(f64::MAX);
        let wishes = || {
            self.classes
                .iter()
                .zip(&*values)
                .map(|(&(_, alpha), value)| (alpha, (value - most) * rate))
        };
        let threshold = threshold(wishes, self.bound);

        let (mut gap, mut moved) = (0.0, 0);
        for (k, (_, alpha)) in self.classes.iter_mut().enumerate() {
            let shortfall = most - values[k];
            let change = (-shortfall * rate - threshold).max(-*alpha);
            gap += *alpha * shortfall;
            *alpha += change;
            (parts[moved], values[moved]) = (parts[k], -change * give);
            moved += usize::from(change != 0.0);
        }
        if !basis.is_planar && basis.stride == LINE && moved > 0 {
            let mut line = [0.0; LINE];
            (parts.iter().zip(&values[..moved]))
                .for_each(|(part, &amount)| line[part.index()] = amount);
            add_to_lines(w, self.tokens, &line);
        } else {
            basis.add(w, &parts[..moved], values);
        }
        gap
    }

    fn expected_loss(&self, oracle: &&Classes) -> f64 {
        let losses = &oracle.losses[self.truth as usize];
        self.classes
            .iter()
            .map(|&(class, alpha)| alpha * losses[class as usize])
            .sum()
    }

    fn into_duals(mut self, _: &&Classes) -> Duals<u32> {
        let truth = self.truth;
        self.classes
            .retain(|&(class, alpha)| class != truth && alpha > 0.0);
        Duals {
            row: self.row,
            bound: self.bound,
            truth,
            wrong: self.classes,
        }
    }

    fn prefetch(&self, _: &&Classes) {
        self.tokens.prefetch();
        prefetch(&self.classes[..]);
    }
}

/// The τ at which the changes max(wish − τ, −α) add up to 0, by the iteration of Michelot (1986).
/// Working with changes keeps a small step from vanishing beside a large α.
fn threshold<I: Iterator<Item = (f64, f64)>>(wishes: impl Fn() -> I, bound: f64) -> f64 {
    // The largest wish is 0, and alone puts τ at −bound or above.
    let (mut threshold, mut free) = (-bound, usize::MAX);
    loop {
        let (mut sum, mut count) = (0.0, 0);
        for (alpha, wish) in wishes() {
            let is_free = wish - threshold > -alpha;
            sum += if is_free { wish } else { -alpha };
            count += usize::from(is_free);
        }
        if count >= free || count == 0 {
            return threshold;
        }
        (threshold, free) = (sum / count as f64, count);
    }
}
