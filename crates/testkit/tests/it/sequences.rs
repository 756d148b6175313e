//! A tagger over a slice, whose targets are sequences and whose closure cannot be saved.

use std::collections::BTreeMap;

use wideberth_estimator::{Context, Data, Fit, IntoSamples, Predict, Result};
use wideberth_testkit::{Check, Suite, data};
use wideberth_vectors::Slice;

type Words = Slice<'static, &'static str>;
type Feature = fn(char) -> char;

/// Tags a letter `true` if the votes for its feature are positive.
struct Tagger(Feature);

struct Votes(Feature, BTreeMap<char, f64>);

impl Fit<Words, Vec<bool>> for Tagger {
    type Model = Votes;

    fn fit_with(&self, data: &Data<'_, Words, Vec<bool>>, context: &Context) -> Result<Votes> {
        context.check()?;
        let mut votes = BTreeMap::new();
        for (row, word) in data.x().iter().enumerate() {
            for (letter, &tag) in word.chars().zip(&data.y()[row]) {
                let vote = if tag { 1.0 } else { -1.0 };
                *votes.entry(self.0(letter)).or_default() += vote * data.weight(row);
            }
        }
        Ok(Votes(self.0, votes))
    }
}

impl Votes {
    fn of(&self, word: &str) -> impl Iterator<Item = f64> {
        word.chars()
            .map(|letter| self.1.get(&self.0(letter)).copied().unwrap_or(0.0))
    }
}

impl Predict<Words> for Votes {
    type Output = Vec<bool>;

    fn predict(&self, x: impl IntoSamples<Words>) -> Result<Vec<Vec<bool>>> {
        let tags = |word: &&str| self.of(word).map(|votes| votes > 0.0).collect();
        Ok(x.into_samples()?.iter().map(tags).collect())
    }
}

const LOWER: Feature = |letter| letter.to_ascii_lowercase();

fn suite() -> Suite<Tagger, Words, Vec<bool>> {
    let words = ["wide", "berth", "Margin", "kernel", "dual", ""];
    let vowels = words.map(|word| {
        word.chars()
            .map(|letter| "aeiou".contains(letter))
            .collect()
    });
    Suite::predictor_on(Tagger(LOWER), data::slice(words), vowels.into())
        .queries(data::slice(["IDEA", "primal"]))
        .exempt(Check::Parameters, "every closure is valid")
}

#[test]
fn a_model_is_reloaded_with_its_closure() {
    suite().run_with(|model, format| Votes(LOWER, format.reload(&model.1)));
    let other = suite().failures(|model, format| Votes(|same| same, format.reload(&model.1)));
    assert_eq!(other, [Check::Reload]);
}

#[test]
fn extra_numbers_show_what_labels_hide() {
    let doubled = |model: &Votes, _| {
        Votes(
            LOWER,
            model
                .1
                .iter()
                .map(|(&letter, votes)| (letter, 2.0 * votes))
                .collect(),
        )
    };
    assert_eq!(suite().failures(doubled), []);
    let totals = |model: &Votes, x: &Words| Ok(x.iter().map(|word| model.of(word).sum()).collect());
    assert_eq!(
        suite().also_compare(totals).failures(doubled),
        [Check::Reload]
    );
}
