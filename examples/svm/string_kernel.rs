//! Any function of two samples is a kernel: here, one that compares words by their trigrams.

use wideberth::prelude::*;

/// The number of pairs of equal substrings of three bytes.
fn spectrum(a: &str, b: &str) -> f64 {
    let occurrences = |trigram| {
        b.as_bytes()
            .windows(3)
            .filter(|&other| other == trigram)
            .count()
    };
    a.as_bytes().windows(3).map(occurrences).sum::<usize>() as f64
}

fn main() -> wideberth::Result<()> {
    let words = [
        "nation", "station", "motion", "fiction", "running", "singing", "walking", "reading",
    ];
    let kinds = [["noun"; 4], ["verb"; 4]].concat();

    let cosine = |a: &&str, b: &&str| spectrum(a, b) / (spectrum(a, a) * spectrum(b, b)).sqrt();
    let model = Svc::new(cosine).c(10.0).fit(&words, &kinds)?;

    let unseen = ["creation", "jumping"];
    for (word, kind) in unseen.iter().zip(model.predict(&unseen)?) {
        println!("{word}: {kind}");
    }
    Ok(())
}
