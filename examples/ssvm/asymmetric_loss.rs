//! A multi-class model that is told which mistakes cost more.

use wideberth::prelude::*;

fn main() -> wideberth::Result<()> {
    // A temperature above the usual and a constant, for there is no intercept.
    let x = [0.0, 0.2, 0.4, 0.6, 0.8, 1.0, 1.2, 1.4, 1.6, 1.8].map(|excess| [excess, 1.0]);
    let y = [
        "well", "well", "well", "ill", "well", "well", "ill", "well", "ill", "ill",
    ];

    let plain = MulticlassSvm::default().c(10.0);
    let cautious = plain
        .clone()
        .loss(|&truth, &predicted| match (truth, predicted) {
            ("ill", "well") => 5.0,
            ("well", "ill") => 1.0,
            _ => 0.0,
        });
    for (name, svm) in [("0/1 loss", plain), ("a missed illness costs 5", cautious)] {
        println!("{name}: {:?}", svm.fit(&x, &y)?.predict(&x)?);
    }
    Ok(())
}
