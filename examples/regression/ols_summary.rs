//! What a penguin's measurements say about its mass, with tests and intervals.

use wideberth::prelude::*;

fn main() -> wideberth::Result<()> {
    let data = read_csv(
        concat!(env!("CARGO_MANIFEST_DIR"), "/data/penguins.csv"),
        "body_mass_g",
    )?;
    let fitted = Encode::new()
        .then(Ols::new())
        .fit(&data.x, &data.targets()?)?;
    let (encoder, ols) = (&fitted.first, &fitted.second);
    println!("{}\n", ols.summary_with_names(&encoder.feature_names()));

    let first = encoder.transform(&data.x.select(&[0]))?;
    let band = ols.prediction_intervals(&first, 0.95)?[0];
    println!(
        "A penguin like the first weighs {:.0} to {:.0} g.",
        band.lower, band.upper
    );
    Ok(())
}
