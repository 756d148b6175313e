//! Cross-validates the classic classifiers on the same folds of the penguins.

use wideberth::{classify::Shrinkage, prelude::*};

fn main() -> wideberth::Result<()> {
    let data = read_csv(
        concat!(env!("CARGO_MANIFEST_DIR"), "/data/penguins.csv"),
        "sex",
    )?;
    let (x, sex) = (&data.x, &data.classes()?);
    let (folds, encode) = (CrossValidation::new(), Encode::new().scale(Scale::Standard));
    for (name, scores) in [
        (
            "9 neighbours",
            folds.score(&encode.then(KNeighborsClassifier::new(9)), x, sex)?,
        ),
        (
            "naive Bayes",
            folds.score(&encode.then(GaussianNb::new()), x, sex)?,
        ),
        ("LDA", folds.score(&encode.then(Lda::new()), x, sex)?),
        (
            "QDA",
            folds.score(&encode.then(Qda::new().shrinkage(Shrinkage::Auto)), x, sex)?,
        ),
        (
            "GLVQ",
            folds.score(&encode.then(Glvq::new().prototypes_per_class(3)), x, sex)?,
        ),
        (
            "perceptron",
            folds.score(&encode.then(Perceptron::new().average(true)), x, sex)?,
        ),
    ] {
        println!("{name:13} {:.3} ± {:.3}", scores.mean(), scores.deviation());
    }
    Ok(())
}
