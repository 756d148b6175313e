//! ν-SVR finds the width of the tube by itself, so the width follows the noise.

use wideberth::prelude::*;

fn main() -> wideberth::Result<()> {
    let x: Vec<_> = (0..300).map(|k| [f64::from(k) / 50.0]).collect();

    for noise in [0.02, 0.1, 0.5] {
        let y: Vec<_> = x
            .iter()
            .map(|[x]| x.sin() + noise * (997.0 * x).sin())
            .collect();
        let model = NuSvr::default().c(10.0).nu(0.2).fit(&x, &y)?;
        println!(
            "noise of up to {noise}: ε = {:.3}",
            model.summaries()[0].equivalent
        );
    }
    Ok(())
}
