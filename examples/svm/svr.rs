//! A wider tube fits sin(x)/x with fewer support vectors.

use wideberth::prelude::*;

fn main() -> wideberth::Result<()> {
    let x: Vec<_> = (1..=200).map(|k| [f64::from(k) / 10.0]).collect();
    let y: Vec<_> = x.iter().map(|[x]| x.sin() / x).collect();

    for epsilon in [0.005, 0.05, 0.2] {
        let model = Svr::new(Rbf::new(0.2))
            .c(10.0)
            .epsilon(epsilon)
            .fit(&x, &y)?;
        let worst = model
            .predict(&x)?
            .iter()
            .zip(&y)
            .fold(0.0, |worst, (p, y)| (p - y).abs().max(worst));
        println!(
            "ε = {epsilon}: {} support vectors, largest error {worst:.3}",
            model.support().len()
        );
    }
    Ok(())
}
