//! A structure of one's own: learning to match each English word to its Spanish translation.

use wideberth::{prelude::*, ssvm::Problem};

/// Two lists of equal length. An output gives each left word the position of its partner.
type Lists = [Vec<&'static str>; 2];

#[derive(Clone)]
struct Matching;

/// What a pair of words has in common.
fn pair_features(a: &str, b: &str) -> [f64; 3] {
    let shared = a.chars().filter(|&letter| b.contains(letter)).count();
    let same_start = a.chars().next() == b.chars().next();
    let lengths = a.len().abs_diff(b.len()) as f64;
    [shared as f64 / a.len() as f64, same_start.into(), lengths]
}

/// The matching with the highest score plus `bonus`, by dynamic programming over the sets of
/// right words that the first left words have taken.
fn best_matching(
    w: &[f64],
    [left, right]: &Lists,
    bonus: impl Fn(usize, usize) -> f64,
) -> Vec<usize> {
    let mut best = vec![(0.0, Vec::new())];
    for taken in 1..1_usize << right.len() {
        let i = taken.count_ones() as usize - 1;
        let options = (0..right.len()).filter(|j| taken >> j & 1 == 1).map(|j| {
            let (score, partners) = &best[taken ^ 1 << j];
            let pair = pair_features(left[i], right[j]);
            let own: f64 = w.iter().zip(pair).map(|(w, x)| w * x).sum();
            (score + own + bonus(i, j), [&partners[..], &[j]].concat())
        });
        best.extend(options.max_by(|a, b| f64::total_cmp(&a.0, &b.0)));
    }
    best.pop().unwrap_or_default().1
}

impl Problem for Matching {
    type Input = Lists;
    type Output = Vec<usize>;

    fn dimension(&self) -> usize {
        3
    }

    fn features(&self, x: &Lists, y: &Vec<usize>) -> impl IntoIterator<Item = (usize, f64)> {
        (x[0].iter().zip(y)).flat_map(|(word, &j)| (0..).zip(pair_features(word, x[1][j])))
    }

    fn loss(&self, truth: &Vec<usize>, y: &Vec<usize>) -> f64 {
        truth.iter().zip(y).filter(|(a, b)| a != b).count() as f64
    }

    fn argmax(&self, w: &[f64], x: &Lists) -> Vec<usize> {
        best_matching(w, x, |_, _| 0.0)
    }

    fn loss_augmented_argmax(&self, w: &[f64], x: &Lists, truth: &Vec<usize>) -> Vec<usize> {
        best_matching(w, x, |i, j| f64::from(truth[i] != j))
    }
}

fn main() -> wideberth::Result<()> {
    let lists = |texts: [&'static str; 2]| texts.map(|text| text.split(' ').collect());
    let x = [
        lists(["night mother salt", "sal noche madre"]),
        lists(["school new sun", "nuevo sol escuela"]),
    ];
    let model = StructuralSvm::new(Matching).fit(&x, &[vec![1, 2, 0], vec![2, 0, 1]])?;

    let unseen = lists(["family three lion", "tres leon familia"]);
    for (word, partner) in unseen[0].iter().zip(model.predict_one(&unseen)?) {
        println!("{word} = {}", unseen[1][partner]);
    }
    Ok(())
}
