//! One sample's dual variables under margin rescaling, which are improved exactly.
//!
//! With vₖ = Δₖ + wₖ·x, the dual over them is Σ δₖvₖ − ½‖x‖²‖δ‖² for a change δ. So the best α is the
//! projection of α + v/‖x‖² on the simplex {α ≥ 0, Σα = C}.

use wideberth_estimator::Result;
use wideberth_vectors::pages::prefetch;

use super::Classes;
use crate::{
    Rescaling,
    rows::argmax,
    solver::{Block, Duals, Oracle, Part, Step, too_large},
};

pub(super) struct Simplex {
    row: usize,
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

/// Up to this many classes, scoring them all is as fast as scoring the few that have weight.
const FEW_CLASSES: usize = 32;
/// The most classes that one scan admits. At first all of them would qualify, to no purpose.
const NEW_CLASSES: usize = 3;

impl Simplex {
    /// Scores every class, admits those that could get weight, and notes the values of the admitted.
    fn scan(&mut self, oracle: &Classes, w: &[f64], Space { all, values, .. }: &mut Space) {
        oracle.violations(self.row, w, Rescaling::Margin, all);
        self.classes.retain(|&(_, alpha)| alpha > 0.0);
        values.clear();
        values.extend(
            self.classes
                .iter()
                .map(|&(class, _)| std::mem::replace(&mut all[class as usize], f64::NEG_INFINITY)),
        );
        // Only a class that beats one with weight can take any from it.
        let least = values.iter().copied().fold(f64::INFINITY, f64::min);
        for _ in 0..NEW_CLASSES {
            let (class, value) = argmax(all.iter().copied());
            if value <= least {
                break;
            }
            self.classes.push((class as u32, 0.0));
            values.push(std::mem::replace(&mut all[class], f64::NEG_INFINITY));
        }
    }
}

impl<'a> Block<Classes<'a>> for Simplex {
    type Space = Space;

    fn new(oracle: &Classes, duals: Duals<u32>, _: Rescaling) -> Result<Self> {
        let (row, bound, right) = (duals.row, duals.bound, (duals.truth, duals.rest()));
        let squared_norm = oracle.basis(row).tokens.squared_norm();
        if squared_norm.is_infinite() {
            return Err(too_large(row));
        }
        let mut classes = Vec::with_capacity(4);
        classes.extend(duals.wrong.into_iter().chain([right]));
        Ok(Self {
            row,
            bound,
            squared_norm,
            classes,
        })
    }

    fn explore(
        &mut self,
        oracle: &Classes,
        w: &[f64],
        _: Rescaling,
        space: &mut Space,
    ) -> Result<()> {
        if oracle.classes() > FEW_CLASSES {
            self.scan(oracle, w, space);
        }
        Ok(())
    }

    fn improve(&mut self, oracle: &Classes, w: &mut [f64], space: &mut Space) -> Step {
        let is_scanned = oracle.classes() <= FEW_CLASSES;
        if is_scanned {
            self.scan(oracle, w, space);
        }
        if self.classes.len() < 2 {
            return Step::default();
        }
        let (Space { parts, values, .. }, basis) = (space, oracle.basis(self.row));
        parts.clear();
        parts.extend(self.classes.iter().map(|&(class, _)| Part::token(0, class)));
        if !is_scanned {
            values.resize(parts.len(), 0.0);
            basis.score(w, parts, values);
            let losses = oracle.losses_of(self.row);
            values
                .iter_mut()
                .zip(&self.classes)
                .for_each(|(value, &(class, _))| *value += losses[class as usize]);
        }

        // Measured from the largest value, nothing overflows or swamps α however small ‖x‖ is.
        let (_, most) = argmax(values.iter().copied());
        let rate = self.squared_norm.recip().min(f64::MAX);
        let wishes = || {
            self.classes
                .iter()
                .zip(&*values)
                .map(|(&(_, alpha), value)| (alpha, (value - most) * rate))
        };
        let threshold = threshold(wishes, self.bound);

        let (mut step, mut moved) = (Step::default(), 0);
        for (k, (_, alpha)) in self.classes.iter_mut().enumerate() {
            let shortfall = most - values[k];
            let change = (-shortfall * rate - threshold).max(-*alpha);
            step.gap += *alpha * shortfall;
            step.gain -= change * (shortfall + 0.5 * change * self.squared_norm);
            *alpha += change;
            (parts[moved], values[moved]) = (parts[k], -change);
            moved += usize::from(change != 0.0);
        }
        basis.add(w, &parts[..moved], values);
        step
    }

    fn expected_loss(&self, oracle: &Classes) -> f64 {
        let losses = oracle.losses_of(self.row);
        self.classes
            .iter()
            .map(|&(class, alpha)| alpha * losses[class as usize])
            .sum()
    }

    fn into_duals(mut self, oracle: &Classes) -> Duals<u32> {
        let truth = *oracle.truth(self.row);
        self.classes
            .retain(|&(class, alpha)| class != truth && alpha > 0.0);
        Duals {
            row: self.row,
            bound: self.bound,
            truth,
            wrong: self.classes,
        }
    }

    fn prefetch(&self) {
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
