//! Training a network in shuffled batches.
//!
//! A step is shared among threads twice: by rows through the network and back, and then by
//! parameters for the gradient and the update.

use rand::seq::SliceRandom;
use rayon::prelude::*;
use wideberth_estimator::rescaled::{Rescaled, is_nearly_dense};
use wideberth_estimator::{Context, Error, Fold, Generator, Result, Samples, folds, generator};
use wideberth_optim::{Pace, State, UpdateRule};
use wideberth_vectors::{MatrixView, slices::dot};

use crate::network::{Network, Pass};
use crate::patience::{Limits, Patience};
use crate::{FittedNetwork, inputs::Inputs, loss::Targets, mlp::Settings};

/// The most weights. Training keeps up to four numbers for each.
const MAX_WEIGHTS: f64 = (1_u64 << 28) as f64;
/// The number of multiplications that is worth handing to another thread.
const WORK_PER_TASK: usize = 1 << 20;
/// Every pass packs all weights anew, which pays only if it has this many rows.
const LEAST_ROWS_PER_PASS: usize = 64;
/// A run whose loss ends this many times above that of the untrained network has diverged.
const EXPLOSION: f64 = 10.0;

/// Fits a network with `outputs` outputs to rows that all have weight.
pub(crate) fn fit(
    settings: &Settings,
    limits: Limits,
    x: &MatrixView<'_>,
    weights: Option<&[f64]>,
    (targets, outputs): (&Targets<'_>, usize),
    context: &Context,
) -> Result<FittedNetwork> {
    context.check()?;
    let inputs = Inputs::new(x, weights, settings.standardize);
    let sizes = [
        &[inputs.columns.len()],
        &settings.hidden_layer_sizes[..],
        &[outputs],
    ]
    .concat();
    let count: f64 = sizes
        .array_windows()
        .map(|&[below, units]| (below as f64 + 1.0) * units as f64)
        .sum();
    if count > MAX_WEIGHTS {
        let problem = format!("gives {count} weights, more than the limit of {MAX_WEIGHTS}");
        return Err(Error::Parameter {
            name: "hidden_layer_sizes",
            problem,
        });
    }
    let rate = settings
        .learning_rate
        .unwrap_or_else(|| settings.optimizer.default_rate());
    let pace = Pace::new(settings.schedule, rate, limits.max_iter)?;
    let rows = match targets {
        _ if !settings.early_stopping => Fold {
            train: (0..x.len()).collect(),
            test: Vec::new(),
        },
        Targets::Classes(classes) => {
            folds::stratified_split(classes, settings.validation_fraction, settings.seed)?
        }
        Targets::Numbers(_) => folds::split(x.len(), settings.validation_fraction, settings.seed)?,
    };

    let mut random = generator(settings.seed);
    let mut network = Network::random(&sizes, settings.activation, &mut random);
    let trainer = Trainer {
        settings,
        x: inputs.apply(x, is_nearly_dense(x))?,
        targets,
        weights,
        context,
        states: network
            .pieces()
            .map(|(_, values)| State::new(values.len()))
            .collect(),
        network,
        parameters: count as usize,
        passes: Vec::new(),
        random,
    };
    // Inside the pool, handing out the parts of a step wakes no sleeping thread.
    rayon::scope(|_| trainer.run(rows, pace, limits, inputs))
}

struct Trainer<'a> {
    settings: &'a Settings,
    x: Rescaled<'static, f32>,
    targets: &'a Targets<'a>,
    weights: Option<&'a [f64]>,
    context: &'a Context,
    network: Network<f32>,
    parameters: usize,
    /// What the optimiser remembers of each piece of the network.
    states: Vec<State<f32>>,
    passes: Vec<Pass<f32>>,
    random: Generator,
}

impl Trainer<'_> {
    fn run(
        mut self,
        mut rows: Fold,
        mut pace: Pace,
        limits: Limits,
        inputs: Inputs,
    ) -> Result<FittedNetwork> {
        let untrained =
            self.mean_loss(&rows.train[..rows.train.len().min(self.settings.batch_size)]);
        let (mut patience, mut best, mut losses) = (Patience::new(limits), None, Vec::new());
        loop {
            let loss = self.epoch(&mut rows.train, pace.rate())?;
            let judged = if rows.test.is_empty() {
                loss
            } else {
                self.mean_loss(&rows.test)
            };
            if !(loss + judged).is_finite() {
                return Err(divergence(losses.len() + 1));
            }
            if !rows.test.is_empty() && judged < patience.lowest {
                best = Some(self.network.clone());
            }
            losses.push(loss);
            pace.advance(judged);
            self.context
                .report("epochs", losses.len() as f64 / limits.max_iter as f64);
            if let Some(mut report) = patience.observe(judged) {
                if let Some(network) = best {
                    (self.network, report.objective) = (network, patience.lowest);
                }
                let last =
                    self.mean_loss(&rows.train[..rows.train.len().min(self.settings.batch_size)]);
                if last.is_nan() || last > EXPLOSION * untrained.max(1.0) {
                    return Err(divergence(losses.len()));
                }
                return FittedNetwork::new(inputs, self.network, report, losses);
            }
        }
    }

    fn total_weight(&self, rows: &[usize]) -> f64 {
        rows.iter().map(|&row| weight(self.weights, row)).sum()
    }

    fn mean_loss(&self, rows: &[usize]) -> f64 {
        let (total, mut pass) = (self.total_weight(rows), Pass::default());
        let share = |row| weight(self.weights, row) / total;
        let loss = |batch| {
            self.targets.differentiate(
                batch,
                share,
                self.network.forward(&self.x, batch, &mut pass),
            )
        };
        rows.chunks(self.settings.batch_size).map(loss).sum()
    }

    /// One step for each batch of `rows`. It returns the mean of their penalised losses.
    fn epoch(&mut self, rows: &mut [usize], rate: f64) -> Result<f64> {
        rows.shuffle(&mut self.random);
        let batches = rows.len().div_ceil(self.settings.batch_size);
        let batch_weight = self.total_weight(rows) / batches as f64;
        let penalty = self.settings.alpha / batch_weight;
        let mut loss = 0.0;
        for batch in 0..batches {
            self.context.check()?;
            // Even sizes keep a few leftover rows from making a step of their own.
            let batch = &rows[batch * rows.len() / batches..(batch + 1) * rows.len() / batches];
            loss += self.propagate(batch, batch_weight);
            self.step(rate, penalty as f32);
        }
        let squares = self
            .network
            .layers
            .iter()
            .map(|layer| f64::from(dot(&layer.weights, &layer.weights)));
        Ok(loss / batches as f64 + 0.5 * penalty * squares.sum::<f64>())
    }

    /// Takes `batch` through the network and back, and returns its loss.
    fn propagate(&mut self, batch: &[usize], batch_weight: f64) -> f64 {
        let most =
            (batch.len() / LEAST_ROWS_PER_PASS).min(batch.len() * self.parameters / WORK_PER_TASK);
        let parts = batch.par_chunks(batch.len().div_ceil(1 << most.clamp(1, 16).ilog2()));
        self.passes.resize_with(parts.len(), Pass::default);
        let losses = parts.zip(&mut self.passes).map(|(rows, pass)| {
            let share = |row| weight(self.weights, row) / batch_weight;
            let loss =
                self.targets
                    .differentiate(rows, share, self.network.forward(&self.x, rows, pass));
            self.network.backward(pass);
            loss
        });
        losses.collect::<Vec<_>>().into_iter().sum()
    }

    fn step(&mut self, rate: f64, penalty: f32) {
        let pieces = Vec::from_iter(self.network.pieces().zip(&mut self.states));
        let is_small = self.passes.len() == 1 && self.parameters < WORK_PER_TASK / 16;
        let pieces = pieces
            .into_par_iter()
            .with_max_len(1)
            .with_min_len(if is_small { usize::MAX } else { 1 });
        pieces.for_each_init(Vec::new, |gradient, ((piece, values), state)| {
            let penalty = if piece.inputs.is_some() { penalty } else { 0.0 };
            gradient.clear();
            gradient.extend(values.iter().map(|value| penalty * value));
            self.passes
                .iter()
                .for_each(|pass| pass.add_gradient(&self.x, &piece, gradient));
            state.step(&self.settings.optimizer, rate, values, gradient);
        });
    }
}

fn weight(weights: Option<&[f64]>, row: usize) -> f64 {
    weights.map_or(1.0, |weights| weights[row])
}

fn divergence(epoch: usize) -> Error {
    Error::Data(format!(
        "training diverged by epoch {epoch}; try a smaller learning rate"
    ))
}
