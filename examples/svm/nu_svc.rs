//! ν lies between the share of margin errors and the share of support vectors.

use wideberth::prelude::*;

fn main() -> wideberth::Result<()> {
    // Points on a sunflower spiral, labelled by whether they are near its centre.
    let point = |k: f64| [k.sqrt() * (2.4 * k).cos(), k.sqrt() * (2.4 * k).sin()];
    let x: Vec<_> = (0..200).map(|k| point(k.into())).collect();
    let y: Vec<_> = (0..200)
        .map(|k| if k < 90 { "inner" } else { "outer" })
        .collect();

    for nu in [0.1, 0.3, 0.6] {
        let model = NuSvc::default().nu(nu).probabilities(true).fit(&x, &y)?;
        let summary = model.summaries()[0];
        let share = |rows: usize| rows as f64 / 200.0;
        let inner = model.probabilities(&[[9.0, 0.0]])?[0][0];
        println!(
            "{:.3} ≤ ν = {nu} ≤ {:.3}; P(inner) at radius 9 is {inner:.2}",
            share(summary.bounded),
            share(summary.support_vectors)
        );
    }
    Ok(())
}
