//! Tells penguin species apart: from a CSV file to a tuned model.

use wideberth::prelude::*;

fn main() -> wideberth::Result<()> {
    let data = read_csv(
        concat!(env!("CARGO_MANIFEST_DIR"), "/data/penguins.csv"),
        "species",
    )?;
    let species = data.classes()?;

    // The encoder is part of each candidate, so it is fitted inside each fold.
    let settings = grid([0.1, 1.0, 10.0], [0.01, 0.1]);
    let candidate = |(c, gamma)| {
        Encode::new()
            .scale(Scale::Standard)
            .then(Svc::new(Rbf::new(gamma)).c(c))
    };
    let tuned = GridSearch::new(settings, candidate)
        .folds(5)
        .fit(&data.x, &species)?;
    println!(
        "(C, γ) = {:?} is right on {:.1}% of held-out penguins",
        tuned.best_parameters(),
        100.0 * tuned.best_score()
    );
    Ok(())
}
