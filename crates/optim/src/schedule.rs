//! How the learning rate changes from epoch to epoch.

use std::f64::consts::PI;

use wideberth_estimator::{Result, parameter};

/// The learning rate of epoch e, from 0, in terms of the first rate η.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Schedule {
    /// η.
    #[default]
    Constant,
    /// η·factor^⌊e / every⌋. With `every` = 1 the decay is exponential.
    Step {
        /// The number of epochs between cuts.
        every: usize,
        /// What each cut multiplies the rate by.
        factor: f64,
    },
    /// η / (1 + e)^power.
    InverseScaling {
        /// The exponent.
        power: f64,
    },
    /// η·(1 + cos(πe / epochs)) / 2, where `epochs` is the limit of the run.
    Cosine,
    /// Halves the rate whenever the loss has not reached a new low for a while.
    Adaptive {
        /// The number of epochs in that while.
        patience: usize,
    },
}

/// A [`Schedule`] under way.
#[derive(Debug, Clone)]
pub struct Pace {
    schedule: Schedule,
    first_rate: f64,
    epochs: usize,
    epoch: usize,
    /// The share by which a loss must undercut the lowest to count as a new low.
    pub(crate) margin: f64,
    lowest_loss: f64,
    stalled: usize,
}

impl Pace {
    /// Validates `schedule` and starts it at `rate`, for a run of at most `epochs` epochs.
    pub fn new(schedule: Schedule, rate: f64, epochs: usize) -> Result<Self> {
        parameter::positive("learning_rate", rate)?;
        match schedule {
            Schedule::Constant | Schedule::Cosine => {}
            Schedule::Step { every, factor } => {
                parameter::count("every", every)?;
                parameter::fraction("factor", factor)?;
            }
            Schedule::InverseScaling { power } => parameter::non_negative("power", power)?,
            Schedule::Adaptive { patience } => parameter::count("patience", patience)?,
        }
        Ok(Self {
            schedule,
            first_rate: rate,
            epochs,
            epoch: 0,
            margin: 0.0,
            lowest_loss: f64::INFINITY,
            stalled: 0,
        })
    }

    /// The rate of the current epoch.
    pub fn rate(&self) -> f64 {
        let epoch = self.epoch as f64;
        let share = match self.schedule {
            Schedule::Constant | Schedule::Adaptive { .. } => 1.0,
            Schedule::Step { every, factor } => factor.powf((self.epoch / every) as f64),
            Schedule::InverseScaling { power } => (1.0 + epoch).powf(-power),
            Schedule::Cosine => (1.0 + (PI * epoch / self.epochs as f64).cos()) / 2.0,
        };
        self.first_rate * share
    }

    /// Ends an epoch whose loss was `loss`.
    pub fn advance(&mut self, loss: f64) {
        self.epoch += 1;
        self.stalled += 1;
        if loss + self.margin * loss.abs() < self.lowest_loss {
            (self.lowest_loss, self.stalled) = (loss, 0);
        }
        if matches!(self.schedule, Schedule::Adaptive { patience } if self.stalled >= patience) {
            // The new rate is judged by its own losses, or one lucky epoch would stall it for good.
            (self.first_rate, self.lowest_loss, self.stalled) = (self.first_rate / 2.0, loss, 0);
        }
    }
}
