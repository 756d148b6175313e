//! The proximal-point method (Rockafellar 1976), which steadies dual ascent.
//!
//! Where many examples move the same few weights, each step throws them far beside their distance
//! from the optimum, and ascent crawls. Adding ½κ‖w − z‖² to the primal ties them to an anchor z:
//! with u = Σ α·a they are w = (u + κz) / (1 + κ), so a step moves them 1 + κ times less. The anchor
//! follows w after each pass, and so the optimum stays the same.
//!
//! The true duality gap is the sum of the examples' gaps at w and of the *strain* ½‖u − w‖².
//! A larger κ shrinks the first faster and the second more slowly, so κ is set to balance them.
//! One pass may be too little work between two moves of the anchor, and the gap then levels off.
//! Each time that happens κ gets a lower ceiling, down to 0, where every step gains.
//!
//! While the dual is below 0, its value at α = 0, u is far too long and only the anchor holds w back
//! from it. So κ does not fall until the dual has recovered.

use super::regulariser;

/// The most that 1 + κ may be. Rounding errors in u grow with it.
const CEILING: f64 = 1e6;
/// κ at the start, where there are more examples than weights.
const CROWDED_STIFFNESS: f64 = 15.0;
/// Past this many weights for each example, examples hardly disturb each other, and κ stays 0.
const FEW_WEIGHTS: usize = 64;
/// The anchor is put to use once a pass leaves this share of the last one's gap.
const CRAWL: f64 = 0.4;
/// Below this share of slack in Σ α·Δ the data are all but separated. The gap then grows with C and
/// the strain does not, so balancing them would raise κ to no purpose.
const SLACK_SHARE: f64 = 0.05;
/// The pass at which progress is first noted. It is judged each time that the passes have doubled.
const FIRST_REVIEW: u64 = 64;

/// Where a pass has left the solver.
#[derive(Clone, Copy)]
pub(super) struct Standing {
    /// The sum of the examples' gaps.
    pub gap: f64,
    pub strain: f64,
    pub dual: f64,
    /// Whether the outputs with weight fall short of their margins: Σ α·(Δ − w·a) is well above 0.
    has_slack: bool,
}

pub(super) struct Anchor {
    /// κ.
    stiffness: f64,
    /// z, once κ has been above 0.
    centre: Vec<f64>,
    /// The factor by which 1 + κ last changed, or 2.
    factor: f64,
    ceiling: f64,
    last_gap: f64,
    /// The least true gap so far, and what that was at the last review.
    least: f64,
    reviewed: f64,
}

impl Anchor {
    /// The anchor for `examples` examples that start with u = `w`.
    pub fn new(w: &[f64], examples: usize) -> Self {
        let is_crowded = w.len() <= examples;
        Self {
            stiffness: if is_crowded { CROWDED_STIFFNESS } else { 0.0 },
            centre: if is_crowded { w.to_vec() } else { Vec::new() },
            factor: 2.0,
            ceiling: if w.len() <= FEW_WEIGHTS * examples {
                CEILING
            } else {
                1.0
            },
            last_gap: f64::INFINITY,
            least: f64::INFINITY,
            reviewed: f64::INFINITY,
        }
    }

    /// The share of a change of u that reaches w.
    pub fn give(&self) -> f64 {
        (1.0 + self.stiffness).recip()
    }

    /// The standing at `w`, given Σ α·Δ and the examples' `gap`.
    pub fn standing(&self, w: &[f64], loss: f64, gap: f64) -> Standing {
        // ‖u‖², w·u and ‖u − w‖².
        let (squares, margins, pulls) = if self.stiffness == 0.0 {
            let squares = 2.0 * regulariser(w);
            (squares, squares, 0.0)
        } else {
            (w.iter().zip(&self.centre)).fold((0.0, 0.0, 0.0), |sums, (w, z)| {
                let pull = self.stiffness * (w - z);
                let u = w + pull;
                (sums.0 + u * u, sums.1 + w * u, sums.2 + pull * pull)
            })
        };
        Standing {
            gap,
            strain: 0.5 * pulls,
            dual: loss - 0.5 * squares,
            has_slack: loss - margins > SLACK_SHARE * loss,
        }
    }

    /// Moves the anchor to `w` after the pass `pass`, adapts κ, and updates `w` for the same u.
    pub fn follow(&mut self, w: &mut [f64], pass: u64, standing: Standing) {
        let before = self.stiffness;
        if standing.dual >= 0.0 {
            self.review(pass, standing.gap + standing.strain);
        }
        let wanted = (1.0 + before) * self.balance(standing);
        self.stiffness = wanted.clamp(1.0, self.ceiling) - 1.0;
        if before + self.stiffness > 0.0 {
            let momentum = before * self.give();
            self.centre.resize(w.len(), 0.0);
            for (w, z) in w.iter_mut().zip(&mut self.centre) {
                (*w, *z) = (*w + momentum * (*w - *z), *w);
            }
        }
    }

    /// The factor of 1 + κ that brings the gap and the strain nearer to each other.
    fn balance(&mut self, standing: Standing) -> f64 {
        let Standing {
            gap,
            strain,
            dual,
            has_slack,
        } = standing;
        let crawls = gap > CRAWL * std::mem::replace(&mut self.last_gap, gap);
        let raises = has_slack && (crawls || self.stiffness > 0.0) && strain < 0.1 * gap;
        let lowers = strain > 3.0 * gap && dual >= 0.0;
        if !raises && !lowers {
            return 1.0;
        }
        // A κ that kept swinging would make the weights swing ever wider, so each turn is smaller.
        if raises != (self.factor > 1.0) {
            self.factor = self.factor.sqrt().recip();
        }
        self.factor
    }

    /// Lowers the ceiling if the latter half of the passes has gained little.
    fn review(&mut self, pass: u64, true_gap: f64) {
        self.least = self.least.min(true_gap);
        if pass >= FIRST_REVIEW && pass.is_power_of_two() {
            let earlier = std::mem::replace(&mut self.reviewed, self.least);
            if self.least > 0.7 * earlier {
                self.ceiling = (0.25 * (1.0 + self.stiffness)).max(1.0);
            }
        }
    }
}
