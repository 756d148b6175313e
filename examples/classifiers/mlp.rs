//! A network learns a wave, and stops when held-out rows show no more progress.

use wideberth::{neural::Activation, optim::Nadam, prelude::*};

fn main() -> wideberth::Result<()> {
    let x = Vec::from_iter((0..500).map(|step| [f64::from(step) / 50.0]));
    let y = Vec::from_iter(x.iter().map(|[x]| x.sin()));
    let mlp = MlpRegressor::new()
        .hidden_layer_sizes([30, 30])
        .activation(Activation::Tanh)
        .optimizer(Nadam::default())
        .batch_size(16)
        .early_stopping(true);
    let model = mlp.fit(&x, &y)?;
    println!(
        "R² {:.4} after {} epochs",
        model.score(&x, &y)?,
        model.report().iterations
    );
    Ok(())
}
