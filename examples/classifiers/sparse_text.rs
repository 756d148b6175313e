//! A linear SVM and naive Bayes on word counts, with each word hashed to one of a billion columns.

use std::collections::BTreeMap;

use wideberth::prelude::*;

const COLUMNS: usize = 1 << 30;

fn counts(texts: &[&str]) -> wideberth::Result<Csr<'static, f32>> {
    let row = |text: &&str| {
        let mut counts = BTreeMap::new();
        for word in text.split(' ') {
            let column = word.bytes().fold(0_u64, |hash, byte| {
                (hash * 257 + u64::from(byte)) % COLUMNS as u64
            });
            *counts.entry(column as usize).or_default() += 1.0;
        }
        counts
    };
    Ok(Csr::from_entries(COLUMNS, texts.iter().map(row))?)
}

fn main() -> wideberth::Result<()> {
    let x = counts(&[
        "win a prize now",
        "claim your prize",
        "lunch at noon",
        "the notes from lunch",
    ])?;
    let (y, mail) = (
        ["spam", "spam", "ham", "ham"],
        counts(&["a prize for you", "notes at noon"])?,
    );
    println!(
        "linear SVM:  {:?}",
        LinearSvc::new().fit(&x, &y)?.predict(&mail)?
    );
    println!(
        "naive Bayes: {:?}",
        MultinomialNb::new().fit(&x, &y)?.predict(&mail)?
    );
    Ok(())
}
