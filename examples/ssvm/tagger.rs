//! A tagger that finds the names of people and places.

use wideberth::prelude::*;

const TRAINING: [(&str, &str); 5] = [
    ("Ada Lovelace lived in London", "B-PER I-PER O O B-LOC"),
    (
        "we met Alan Turing in Manchester",
        "O O B-PER I-PER O B-LOC",
    ),
    ("Emmy flew to New York", "B-PER O O B-LOC I-LOC"),
    ("they moved to Paris", "O O O B-LOC"),
    ("we saw Grace in San Diego", "O O B-PER O B-LOC I-LOC"),
];

fn words(text: &str) -> Vec<&str> {
    text.split(' ').collect()
}

fn main() -> wideberth::Result<()> {
    let (sentences, tags): (Vec<_>, Vec<_>) = TRAINING
        .iter()
        .map(|(text, tags)| (words(text), words(tags)))
        .unzip();

    let svm = SequenceSvm::new(|words: &[&str], t, features| {
        features.add("word", words[t]);
        features.add("capital", words[t].starts_with(char::is_uppercase));
        features.add("previous", words[..t].last().unwrap_or(&"(none)"));
    });
    let tagger = svm.bio(true).fit(&sentences, &tags)?;

    let unseen = [words("Kurt Gödel moved to Vienna")];
    for tagging in &tagger.n_best(&unseen, 3)?[0] {
        println!("{:6.2}  {}", tagging.score, tagging.labels.join(" "));
    }
    Ok(())
}
