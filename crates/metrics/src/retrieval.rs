//! The quality of the top of one query's ranking. Items of equal score count as the mean over all
//! their orders.

use wideberth_estimator::parameter;

use crate::{
    Error, Result,
    labels::check_positive,
    ranking::{Ranking, Scored, check_scores},
    report::ratio,
    threads::both,
};

/// The share of the `k` best-scored items that have the `relevant` label. It divides by `k` even
/// where there are fewer items.
pub fn precision_at_k<L: PartialEq>(
    truth: &[L],
    scores: &[f64],
    relevant: &L,
    k: usize,
) -> Result<f64> {
    check(truth.len(), scores, k)?;
    check_positive(truth, relevant)?;
    let gains = truth.iter().map(|label| f64::from(label == relevant));
    Ok(cumulative_gain(gains, scores, k, |_| 1.0) / k as f64)
}

/// Normalised discounted cumulative gain: Σ gain / log₂(1 + rank) over the first `k` ranks, or all,
/// divided by that of the best order. It is 0 if every gain is.
///
/// Gains are taken as given; for exponential ones, pass 2^grade − 1.
pub fn ndcg(gains: &[f64], scores: &[f64], k: Option<usize>) -> Result<f64> {
    let k = k.unwrap_or(gains.len());
    check(gains.len(), scores, k)?;
    Error::check_finite(gains, "gain")?;
    if let Some(row) = gains.iter().position(|&gain| gain < 0.0) {
        return Err(Error::Data(format!(
            "row {row}: the gain {} is negative",
            gains[row]
        )));
    }
    let discounts: Vec<f64> = (1..=k.min(gains.len()))
        .map(|rank| 1.0 / (1.0 + rank as f64).log2())
        .collect();
    // In units of the largest gain, no sum overflows.
    let largest = gains.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let gains_in_units = || gains.iter().map(|gain| gain / largest);
    let gain_by = |scores| cumulative_gain(gains_in_units(), scores, k, |place| discounts[place]);
    let [found, best] = both(gains.len(), [scores, gains], gain_by);
    Ok(ratio(found, best).min(1.0))
}

fn check(items: usize, scores: &[f64], k: usize) -> Result<()> {
    check_scores(items, scores, None)?;
    parameter::count("k", k)
}

/// Σ gain × discount(place) over the first `k` places, which count from 0.
fn cumulative_gain(
    gains: impl Iterator<Item = f64>,
    scores: &[f64],
    k: usize,
    discount: impl Fn(usize) -> f64,
) -> f64 {
    let items = scores
        .iter()
        .zip(gains)
        .map(|(&score, gain)| Scored::new(score, gain));
    let (mut total, mut place) = (0.0, 0);
    for tied in Ranking::top(items.collect(), k).ties() {
        let gain = tied.iter().map(|item| item.value).sum::<f64>() / tied.len() as f64;
        total += gain
            * (place..k.min(place + tied.len()))
                .map(&discount)
                .sum::<f64>();
        place += tied.len();
    }
    total
}
