//! Learns a ring from examples alone, and tells what lies on it.

use wideberth::prelude::*;

fn main() -> wideberth::Result<()> {
    let on_ring = |angle: f64| {
        [angle.cos(), angle.sin()].map(|value| value * (1.0 + 0.2 * (7.3 * angle).sin()))
    };
    let x: Vec<_> = (0..500).map(|k| on_ring(k.into())).collect();
    let model = OneClass::new(Rbf::new(5.0)).nu(0.05).fit(&x)?;

    for point in [[0.0, 1.0], [0.0, 0.0], [2.0, 2.0]] {
        println!(
            "{point:?} is {}",
            if model.predict_one(&point)? {
                "usual"
            } else {
                "novel"
            }
        );
    }
    Ok(())
}
