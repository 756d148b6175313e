//! Layers of units, and back-propagation through them.
//!
//! A layer maps a batch A to f(AW + b). If Δ is the gradient at its sums, then AᵀΔ is the gradient
//! of W, and (ΔWᵀ)∘f′ is the Δ of the layer below.

use std::ops::Range;

use rand::RngExt;
use serde::{Deserialize, Serialize};
use wideberth_estimator::{Generator, rescaled::Rescaled};
use wideberth_vectors::products::{Factor, add_scaled, multiply_padded, multiply_serial, padded};
use wideberth_vectors::{Float, Row, Rows, SparseRow};

use crate::Activation;

/// The most parameters in a [`Piece`]. Its gradient is then still in the cache for the update.
const PIECE: usize = 1 << 15;

/// The weights and biases of one layer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(bound = "T: Float")]
pub struct Layer<T = f32> {
    /// For each input, its weight in each unit.
    #[serde(with = "wideberth_vectors::packed")]
    pub weights: Vec<T>,
    /// The bias of each unit.
    pub biases: Vec<T>,
}

impl<T: Float> Layer<T> {
    pub(crate) fn units(&self) -> usize {
        self.biases.len()
    }

    /// Adds the product of `rows` rows of `inputs` with the weights to `sums`.
    fn add_products(&self, rows: usize, inputs: &[T], sums: &mut [T]) {
        let (one, units) = (T::from(1_u8), self.units());
        if units != padded::<T>(units) {
            return multiply_serial(one, by_rows(rows, inputs), self.matrix(), one, sums);
        }
        let depth = (PIECE / units).max(64);
        for (first, weights) in (0..).step_by(depth).zip(self.weights.chunks(depth * units)) {
            multiply_padded(
                &inputs[first..],
                inputs.len() / rows,
                weights,
                units,
                sums,
                true,
            );
        }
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
#[serde(bound = "T: Float")]
pub(crate) struct Network<T> {
    pub activation: Activation,
    pub layers: Vec<Layer<T>>,
}

/// Some rows on their way through a network and back. Its space is kept from batch to batch.
#[derive(Default)]
pub(crate) struct Pass<T> {
    rows: Vec<usize>,
    /// A copy of the rows, if they are dense, and then the outputs of each hidden layer.
    inputs: Vec<Vec<T>>,
    /// The gradient at each layer's sums. The last starts as the sums themselves.
    deltas: Vec<Vec<T>>,
}

/// Some of a layer's parameters.
#[derive(Debug, Clone)]
pub(crate) struct Piece {
    pub depth: usize,
    /// The inputs whose weights they are; none for the biases.
    pub inputs: Option<Range<usize>>,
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

    /// The same network with idle units that fill each layer's last vector. Its weights then need
    /// no packing.
    pub fn padded(&self) -> Self {
        let mut idle_inputs = 0;
        let pad = |layer: &Layer<T>| {
            let (units, width) = (layer.units(), padded::<T>(layer.units()));
            let inputs =
                layer.weights.len() / units + std::mem::replace(&mut idle_inputs, width - units);
            let (mut weights, mut biases) = (vec![T::ZERO; inputs * width], layer.biases.clone());
            for (copy, own) in weights.chunks_mut(width).zip(layer.weights.chunks(units)) {
                copy[..units].copy_from_slice(own);
            }
            biases.resize(width, T::ZERO);
            Layer { weights, biases }
        };
        Self {
            activation: self.activation,
            layers: self.layers.iter().map(pad).collect(),
        }
    }

    /// The parameters in pieces of about [`PIECE`] values.
    pub fn pieces(&mut self) -> impl Iterator<Item = (Piece, &mut [T])> {
        self.layers
            .iter_mut()
            .enumerate()
            .flat_map(|(depth, layer)| {
                let (units, len) = (layer.units(), layer.weights.len());
                let step = (len / units)
                    .div_ceil(len.div_ceil(PIECE).next_power_of_two())
                    .next_multiple_of(8)
                    .max(1);
                let weights = (0..)
                    .step_by(step)
                    .zip(layer.weights.chunks_mut(step * units));
                let weights = weights.map(move |(first, values)| {
                    (Some(first..first + values.len() / units), values)
                });
                let all = weights.chain([(None, &mut layer.biases[..])]);
                all.map(move |(inputs, values)| (Piece { depth, inputs }, values))
            })
    }

    /// The last layer's sums for `rows` of `x`, row after row.
    pub fn forward<'p>(
        &self,
        x: &Rescaled<'_, T>,
        rows: &[usize],
        pass: &'p mut Pass<T>,
    ) -> &'p mut [T] {
        let count = self.layers.len();
        rows.clone_into(&mut pass.rows);
        pass.inputs.resize_with(count, Vec::new);
        pass.deltas.resize_with(count, Vec::new);
        if let Rescaled::Dense(x) = x {
            pass.inputs[0].clear();
            rows.iter()
                .for_each(|&row| pass.inputs[0].extend_from_slice(&x[row]));
        }
        for (depth, layer) in self.layers.iter().enumerate() {
            let (inputs, later) = pass.inputs.split_at_mut(depth + 1);
            let (sums, units) = (
                later.first_mut().unwrap_or(&mut pass.deltas[depth]),
                layer.units(),
            );
            sums.clear();
            rows.iter()
                .for_each(|_| sums.extend_from_slice(&layer.biases));
            match x {
                Rescaled::Sparse(x) if depth == 0 => {
                    for (&row, sums) in rows.iter().zip(sums.chunks_exact_mut(units)) {
                        for (column, value) in x.row(row).entries() {
                            add_scaled(
                                sums,
                                T::from_f64(value),
                                &layer.weights[column * units..][..units],
                            );
                        }
                    }
                }
                _ => layer.add_products(rows.len(), &inputs[depth], sums),
            }
            if depth + 1 < count {
                self.activation.apply(sums);
            }
        }
        &mut pass.deltas[count - 1]
    }

    /// Once the last layer's sums have been replaced by their gradient, finds the other layers'.
    pub fn backward(&self, pass: &mut Pass<T>) {
        for (depth, layer) in self.layers.iter().enumerate().skip(1).rev() {
            let (below, own) = pass.deltas.split_at_mut(depth);
            let (below, deltas) = (&mut below[depth - 1], by_rows(pass.rows.len(), &own[0]));
            below.resize(pass.inputs[depth].len(), T::ZERO);
            multiply_serial(T::from(1_u8), deltas, layer.matrix().t(), T::ZERO, below);
            self.activation.chain(&pass.inputs[depth], below);
        }
    }
}

impl<T: Float> Pass<T> {
    /// Adds these rows' part of the gradient of `piece`.
    pub fn add_gradient(&self, x: &Rescaled<'_, T>, piece: &Piece, gradient: &mut [T]) {
        let (one, rows, deltas) = (T::from(1_u8), self.rows.len(), &self.deltas[piece.depth]);
        let units = deltas.len() / rows;
        match (piece.inputs.clone(), x) {
            (None, _) => deltas
                .chunks_exact(units)
                .for_each(|deltas| add_scaled(gradient, one, deltas)),
            (Some(inputs), Rescaled::Sparse(x)) if piece.depth == 0 => {
                for (&row, deltas) in self.rows.iter().zip(deltas.chunks_exact(units)) {
                    let SparseRow { indices, values } = x.row(row);
                    let [first, end] = [inputs.start, inputs.end]
                        .map(|input| indices.partition_point(|&index| (index as usize) < input));
                    for (&index, &value) in indices[first..end].iter().zip(&values[first..]) {
                        add_scaled(
                            &mut gradient[(index as usize - inputs.start) * units..][..units],
                            value,
                            deltas,
                        );
                    }
                }
            }
            (Some(inputs), _) => {
                let inputs = by_rows(rows, &self.inputs[piece.depth]).columns(inputs);
                multiply_serial(one, inputs.t(), by_rows(rows, deltas), one, gradient);
            }
        }
    }
}

fn by_rows<T: Float>(rows: usize, values: &[T]) -> Factor<'_, T> {
    Factor::new(rows, values.len() / rows, values)
}

#[cfg(test)]
mod tests {
    use wideberth_estimator::{Result, generator};
    use wideberth_optim::check_gradient;
    use wideberth_testkit::data;

    use super::*;
    use crate::loss::Targets;

    fn values(network: &mut Network<f64>) -> impl Iterator<Item = &mut f64> {
        network.pieces().flat_map(|(_, values)| values)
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
                    let point = Vec::from_iter(values(&mut start).map(|value| *value));
                    let objective = |point: &[f64], mut gradient: &mut [f64]| {
                        let (mut network, mut pass) = (start.clone(), Pass::default());
                        values(&mut network)
                            .zip(point)
                            .for_each(|(value, given)| *value = *given);
                        let outputs = network.forward(&x, &rows, &mut pass);
                        let loss = targets.differentiate(&rows, |row| 1.0 + row as f64, outputs);
                        network.backward(&mut pass);
                        gradient.fill(0.0);
                        for (piece, values) in network.pieces() {
                            pass.add_gradient(
                                &x,
                                &piece,
                                gradient.split_off_mut(..values.len()).unwrap(),
                            );
                        }
                        loss
                    };
                    check_gradient(&objective, &point)?;
                }
            }
        }
        Ok(())
    }
}
