//! Nearest neighbours with a distance of your own: here, the edit distance of two words.

use wideberth::{classify::Weighting, prelude::*};

fn edits(a: &&str, b: &&str) -> f64 {
    let mut costs = Vec::from_iter(0..=b.chars().count());
    for (i, letter) in a.chars().enumerate() {
        let mut diagonal = std::mem::replace(&mut costs[0], i + 1);
        for (j, other) in b.chars().enumerate() {
            let cost =
                (diagonal + usize::from(letter != other)).min(costs[j].min(costs[j + 1]) + 1);
            diagonal = std::mem::replace(&mut costs[j + 1], cost);
        }
    }
    costs[costs.len() - 1] as f64
}

fn main() -> wideberth::Result<()> {
    let words = [
        "walking", "talking", "singing", "walked", "talked", "jumped",
    ];
    let tenses = ["present", "present", "present", "past", "past", "past"];
    let knn = KNeighborsClassifier::new(3)
        .metric(edits)
        .weights(Weighting::Distance);
    let model = knn.fit(&words, &tenses)?;
    for word in ["ringing", "bumped"] {
        println!("{word}: {}", model.predict_one(&word)?);
    }
    Ok(())
}
