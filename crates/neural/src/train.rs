//! Training a network in shuffled batches.

use rand::seq::SliceRandom;
use rayon::prelude::*;
use wideberth_estimator::rescaled::{Rescaled, is_nearly_dense};
use wideberth_estimator::{
    Context, Error, Fold, Generator, Result, Samples, folds, generator, parameter,
};
use wideberth_optim::{Pace, State, UpdateRule};
use wideberth_vectors::products::add_scaled;
use wideberth_vectors::{MatrixView, slices::dot};

use crate::network::{Layer, Network, VALUES_PER_TASK, Workspace};
use crate::patience::{Limits, Patience};
use crate::{FittedNetwork, inputs::Inputs, loss::Targets, mlp::Settings};

/// The most weights. Training keeps five numbers for each.
const MAX_WEIGHTS: f64 = (1_u64 << 28) as f64;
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
    parameter::require(
        "the number of weights",
        count,
        count <= MAX_WEIGHTS,
        &format!("at most {MAX_WEIGHTS}"),
    )?;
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
    let network = Network::random(&sizes, settings.activation, &mut random);
    let states = |values: &[f32]| {
        Vec::from_iter(
            values
                .chunks(chunk_len(values.len()))
                .map(|chunk| State::new(chunk.len())),
        )
    };
    let trainer = Trainer {
        settings,
        x: inputs.apply(x, is_nearly_dense(x))?,
        targets,
        weights,
        context,
        states: network
            .layers
            .iter()
            .map(|layer| [states(&layer.weights), states(&layer.biases)])
            .collect(),
        gradient: network.layers.clone(),
        network,
        space: Workspace::default(),
        random,
    };
    // Inside the pool, handing out the parts of a step wakes no sleeping thread.
    rayon::scope(|_| trainer.run(rows, pace, limits, inputs))
}

/// The length of the parts in which `len` parameters are updated.
fn chunk_len(len: usize) -> usize {
    len.div_ceil((len / VALUES_PER_TASK).max(1).next_power_of_two())
        .next_multiple_of(16)
        .max(1)
}

struct Trainer<'a> {
    settings: &'a Settings,
    x: Rescaled<'static, f32>,
    targets: &'a Targets<'a>,
    weights: Option<&'a [f64]>,
    context: &'a Context,
    network: Network<f32>,
    gradient: Vec<Layer>,
    /// What the optimiser remembers of each part of each layer's weights, and of its biases.
    states: Vec<[Vec<State<f32>>; 2]>,
    space: Workspace<f32>,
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

    fn mean_loss(&mut self, rows: &[usize]) -> f64 {
        let total = self.total_weight(rows);
        let share = |row| weight(self.weights, row) / total;
        let batches = rows.chunks(self.settings.batch_size);
        batches
            .map(|batch| {
                self.network
                    .loss(&self.x, self.targets, batch, share, &mut self.space)
            })
            .sum()
    }

    /// One step for each batch of `rows`. It returns the mean of their penalised losses.
    fn epoch(&mut self, rows: &mut [usize], rate: f64) -> Result<f64> {
        rows.shuffle(&mut self.random);
        let batches = rows.len().div_ceil(self.settings.batch_size);
        let batch_weight = self.total_weight(rows) / batches as f64;
        let (weights, penalty) = (self.weights, self.settings.alpha / batch_weight);
        let mut loss = 0.0;
        for batch in 0..batches {
            self.context.check()?;
            // Even sizes keep a few leftover rows from making a step of their own.
            let batch = &rows[batch * rows.len() / batches..(batch + 1) * rows.len() / batches];
            let share = |row| weight(weights, row) / batch_weight;
            loss += self
                .network
                .loss(&self.x, self.targets, batch, share, &mut self.space);
            self.network
                .backward(&self.x, batch, &mut self.space, &mut self.gradient);
            self.step(rate, penalty as f32);
        }
        let squares = self
            .network
            .layers
            .iter()
            .map(|layer| f64::from(dot(&layer.weights, &layer.weights)));
        Ok(loss / batches as f64 + 0.5 * penalty * squares.sum::<f64>())
    }

    fn step(&mut self, rate: f64, penalty: f32) {
        let update =
            |values: &mut [f32], gradient: &mut [f32], states: &mut [State<f32>], penalty: f32| {
                let len = chunk_len(values.len());
                let parts = values
                    .par_chunks_mut(len)
                    .zip(gradient.par_chunks_mut(len))
                    .zip(states);
                parts.for_each(|((values, gradient), state)| {
                    add_scaled(gradient, penalty, values);
                    state.step(&self.settings.optimizer, rate, values, gradient);
                });
            };
        let layers = self.network.layers.iter_mut().zip(&mut self.gradient);
        for ((layer, gradient), [of_weights, of_biases]) in layers.zip(&mut self.states) {
            update(
                &mut layer.weights,
                &mut gradient.weights,
                of_weights,
                penalty,
            );
            update(&mut layer.biases, &mut gradient.biases, of_biases, 0.0);
        }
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
