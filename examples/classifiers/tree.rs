//! Grows a tree on the penguins, picks its pruning by cross-validation, and prints its rules.

use wideberth::prelude::*;

fn main() -> wideberth::Result<()> {
    let data = read_csv(
        concat!(env!("CARGO_MANIFEST_DIR"), "/data/penguins.csv"),
        "species",
    )?;
    let species = data.classes()?;
    let pruned = |alpha| Encode::new().then(DecisionTreeClassifier::new().ccp_alpha(alpha));

    // Of equal scores the first wins, so the smallest trees go first.
    let path = pruned(0.0).fit(&data.x, &species)?.second.pruning_path();
    let prices = path.iter().rev().map(|step| step.ccp_alpha);
    let tuned = GridSearch::new(prices, pruned).fit(&data.x, &species)?;
    println!(
        "right on {:.1}% of held-out penguins",
        100.0 * tuned.best_score()
    );

    let model = tuned.into_model();
    print!("{}", model.second.rules(&model.first.feature_names()[..]));
    Ok(())
}
