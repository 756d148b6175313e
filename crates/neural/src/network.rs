//! Layers of units, and back-propagation through them.
//!
//! A layer maps a batch A to f(AW + b). If Δ is the gradient at its sums, then AᵀΔ is the gradient
//! of W, and (ΔWᵀ)∘f′ is the Δ of the layer below.

use rand::RngExt;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wideberth_estimator::{Generator, rescaled::Rescaled};
use wideberth_vectors::products::{Factor, add_scaled, multiply};
use wideberth_vectors::{Dense, Float, Rows};

use crate::{Activation, loss::Targets};

/// The number of values that is worth handing to another thread.
pub(crate) const VALUES_PER_TASK: usize = 1 << 15;

/// The weights and biases of one layer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Layer<T = f32> {
    /// For each input, its weight in each unit.
    pub weights: Vec<T>,
    /// The bias of each unit.
    pub biases: Vec<T>,
}

impl<T: Float> Layer<T> {
    pub(crate) fn units(&self) -> usize {
        self.biases.len()
    }

    fn matrix(&self) -> Factor<'_, T> {
        Factor::new(
            self.weights.len() / self.units(),
            self.units(),
            &self.weights,
        )
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Network<T> {
    pub activation: Activation,
    pub layers: Vec<Layer<T>>,
}

/// The space that a batch needs, kept from one to the next.
#[derive(Default)]
pub(crate) struct Workspace<T> {
    /// A copy of its rows, if they are dense.
    gathered: Vec<T>,
    /// The outputs of each layer.
    outputs: Vec<Vec<T>>,
    below: Vec<T>,
}

impl<T: Float> Network<T> {
    /// Random layers of `sizes[1..]` units, on `sizes[0]` inputs.
    pub fn random(sizes: &[usize], activation: Activation, random: &mut Generator) -> Self {
        let layers = sizes.array_windows().map(|&[inputs, units]| {
            let bound = activation.first_bound(inputs, units);
            let mut draw = |count| {
                Vec::from_iter((0..count).map(|_| T::from_f64(random.random_range(-bound..bound))))
            };
            Layer {
                weights: draw(inputs * units),
                biases: draw(units),
            }
        });
        Self {
            activation,
            layers: layers.collect(),
        }
    }

    /// The last layer's sums for `rows` of `x`, row after row.
    pub fn forward<'w>(
        &self,
        x: &Rescaled<'_, T>,
        rows: &[usize],
        space: &'w mut Workspace<T>,
    ) -> &'w mut [T] {
        let one = T::from(1_u8);
        space.outputs.resize_with(self.layers.len(), Vec::new);
        for (depth, layer) in self.layers.iter().enumerate() {
            let (below, own) = space.outputs.split_at_mut(depth);
            let sums = &mut own[0];
            sums.clear();
            rows.iter()
                .for_each(|_| sums.extend_from_slice(&layer.biases));
            match (below.last(), x) {
                (Some(inputs), _) => {
                    multiply(one, by_rows(rows.len(), inputs), layer.matrix(), one, sums)
                }
                (None, Rescaled::Dense(x)) => {
                    gather(x, rows, &mut space.gathered);
                    multiply(
                        one,
                        by_rows(rows.len(), &space.gathered),
                        layer.matrix(),
                        one,
                        sums,
                    );
                }
                (None, Rescaled::Sparse(x)) => {
                    for (&row, sums) in rows.iter().zip(sums.chunks_exact_mut(layer.units())) {
                        for (&column, &value) in x.row(row).indices.iter().zip(x.row(row).values) {
                            add_scaled(
                                sums,
                                value,
                                &layer.weights[column as usize * sums.len()..][..sums.len()],
                            );
                        }
                    }
                }
            }
            if depth + 1 < self.layers.len() {
                self.activation.apply(sums);
            }
        }
        &mut space.outputs[self.layers.len() - 1]
    }

    /// Σ weight(row)·loss over `rows`. It leaves the gradient at the outputs in `space`.
    pub fn loss(
        &self,
        x: &Rescaled<'_, T>,
        targets: &Targets<'_>,
        rows: &[usize],
        weight: impl Fn(usize) -> f64,
        space: &mut Workspace<T>,
    ) -> f64 {
        targets.differentiate(rows, weight, self.forward(x, rows, space))
    }

    /// Overwrites `gradient` with that of the last [`loss`](Self::loss).
    pub fn backward(
        &self,
        x: &Rescaled<'_, T>,
        rows: &[usize],
        space: &mut Workspace<T>,
        gradient: &mut [Layer<T>],
    ) {
        let one = T::from(1_u8);
        for (depth, (layer, gradient)) in self.layers.iter().zip(gradient).enumerate().rev() {
            // Each layer's outputs give way to its deltas.
            let (below, own) = space.outputs.split_at_mut(depth);
            let (deltas, units) = (&own[0], layer.units());
            gradient.biases.fill(T::ZERO);
            deltas
                .chunks_exact(units)
                .for_each(|deltas| add_scaled(&mut gradient.biases, one, deltas));
            let matrix = by_rows(rows.len(), deltas);
            match (below.last_mut(), x) {
                (Some(inputs), _) => {
                    multiply(
                        one,
                        by_rows(rows.len(), inputs).t(),
                        matrix,
                        T::ZERO,
                        &mut gradient.weights,
                    );
                    space.below.resize(inputs.len(), T::ZERO);
                    multiply(one, matrix, layer.matrix().t(), T::ZERO, &mut space.below);
                    self.activation.chain(inputs, &mut space.below);
                    std::mem::swap(inputs, &mut space.below);
                }
                (None, Rescaled::Dense(_)) => {
                    multiply(
                        one,
                        by_rows(rows.len(), &space.gathered).t(),
                        matrix,
                        T::ZERO,
                        &mut gradient.weights,
                    );
                }
                (None, Rescaled::Sparse(x)) => {
                    gradient
                        .weights
                        .par_chunks_mut(8 * VALUES_PER_TASK)
                        .for_each(|weights| weights.fill(T::ZERO));
                    for (&row, deltas) in rows.iter().zip(deltas.chunks_exact(units)) {
                        for (&column, &value) in x.row(row).indices.iter().zip(x.row(row).values) {
                            add_scaled(
                                &mut gradient.weights[column as usize * units..][..units],
                                value,
                                deltas,
                            );
                        }
                    }
                }
            }
        }
    }
}

fn by_rows<T: Float>(rows: usize, values: &[T]) -> Factor<'_, T> {
    Factor::new(rows, values.len() / rows, values)
}

fn gather<T: Float>(x: &Dense<'_, T>, rows: &[usize], copy: &mut Vec<T>) {
    let width = x.columns().max(1);
    copy.resize(rows.len() * x.columns(), T::ZERO);
    let pairs = copy
        .par_chunks_mut(width)
        .zip(rows)
        .with_min_len(2 * VALUES_PER_TASK / width);
    pairs.for_each(|(copy, &row)| copy.copy_from_slice(&x[row]));
}

#[cfg(test)]
mod tests {
    use wideberth_estimator::{Result, generator};
    use wideberth_optim::check_gradient;
    use wideberth_testkit::data;

    use super::*;

    fn values(layers: &mut [Layer<f64>]) -> impl Iterator<Item = &mut f64> {
        layers
            .iter_mut()
            .flat_map(|layer| layer.weights.iter_mut().chain(&mut layer.biases))
    }

    #[test]
    fn back_propagation_matches_differences() -> Result<()> {
        let (x, classes) = data::sparse(12, 5, 3, 3, 1);
        let numbers = Targets::Numbers((0..12).map(|row| f64::from(row).sin()).collect());
        let rows = [7, 2, 11, 0, 5, 3, 9];
        for (targets, outputs) in [(Targets::Classes(&classes), 3), (numbers, 1)] {
            for activation in [Activation::Relu, Activation::Tanh, Activation::Logistic] {
                for (sizes, is_dense) in [
                    (&[5, 4, 3, outputs][..], true),
                    (&[5, 3, outputs], false),
                    (&[5, outputs], true),
                ] {
                    let x = Rescaled::new(&x, &[0.0; 5], &[1.0; 5], is_dense)?;
                    let mut start = Network::random(sizes, activation, &mut generator(2));
                    let point = Vec::from_iter(values(&mut start.layers).map(|value| *value));
                    let objective = |point: &[f64], flat: &mut [f64]| {
                        let (mut network, mut gradient) = (start.clone(), start.layers.clone());
                        values(&mut network.layers)
                            .zip(point)
                            .for_each(|(value, given)| *value = *given);
                        let mut space = Workspace::default();
                        let loss =
                            network.loss(&x, &targets, &rows, |row| 1.0 + row as f64, &mut space);
                        network.backward(&x, &rows, &mut space, &mut gradient);
                        values(&mut gradient)
                            .zip(flat)
                            .for_each(|(value, flat)| *flat = *value);
                        loss
                    };
                    check_gradient(&objective, &point)?;
                }
            }
        }
        Ok(())
    }
}
