use wideberth_estimator::{Classify, Data, IntoSamples, Predict, Result, Scorer, Scores};
use wideberth_metrics::{Average::Label, scorer::*};
use wideberth_vectors::Slice;

type Numbers = Slice<'static, f64>;

/// Takes each sample as the probability of `true`.
struct Believer;

fn pairs(x: impl IntoSamples<Numbers>, pair: fn(f64) -> [f64; 2]) -> Result<Scores> {
    let rows: Vec<_> = x.into_samples()?.iter().copied().map(pair).collect();
    Ok(Scores::from_rows(&rows)?)
}

impl Predict<Numbers> for Believer {
    type Output = bool;

    fn predict(&self, x: impl IntoSamples<Numbers>) -> Result<Vec<bool>> {
        Ok(x.into_samples()?.iter().map(|&p| p > 0.5).collect())
    }
}

impl Classify<Numbers> for Believer {
    fn classes(&self) -> &[bool] {
        &[false, true]
    }

    /// Each row has an offset of its own, so a column alone ranks the rows backwards.
    fn class_scores(&self, x: impl IntoSamples<Numbers>) -> Result<Scores> {
        pairs(x, |p| [1.0 - p, p].map(|score| score - 9.0 * p))
    }

    fn probabilities(&self, x: impl IntoSamples<Numbers>) -> Result<Scores> {
        pairs(x, |p| [1.0 - p, p])
    }
}

struct Identity;

impl Predict<Numbers> for Identity {
    type Output = f64;

    fn predict(&self, x: impl IntoSamples<Numbers>) -> Result<Vec<f64>> {
        Ok(x.into_samples()?.iter().copied().collect())
    }
}

/// Checks each scorer's value, negated if less is better, with weights 1, 2, 3 and 4.
fn assert_scores<M, Y: Clone>(model: M, y: [Y; 4], expected: &[(&dyn Scorer<M, Numbers, Y>, f64)]) {
    let data = Data::new(&[0.9, 0.8, 0.4, 0.1], &y).unwrap();
    let data = data.weighted(&[1.0, 2.0, 3.0, 4.0]).unwrap();
    for (position, (scorer, expected)) in expected.iter().enumerate() {
        let sign = if scorer.greater_is_better() {
            1.0
        } else {
            -1.0
        };
        let found = sign * scorer.score(&model, &data).unwrap();
        assert!(
            (found - expected).abs() < 1e-12,
            "scorer {position}: {found}, not {expected}"
        );
    }
}

#[test]
fn classifiers_are_scored_with_weights() {
    let likelihood = 0.9 * 0.2_f64.powi(2) * 0.4_f64.powi(3) * 0.9_f64.powi(4);
    let f2 = FScore {
        beta: 2.0,
        average: Label(true),
    };
    assert_scores(
        Believer,
        [true, false, true, false],
        &[
            (&Accuracy, 0.5),
            (&BalancedAccuracy, (1.0 / 4.0 + 4.0 / 6.0) / 2.0),
            (&Precision(Label(true)), 1.0 / 3.0),
            (&Recall(Label(true)), 1.0 / 4.0),
            (&F1(Label(true)), 2.0 / 7.0),
            (&f2, 5.0 / 19.0),
            (&RocAuc, 18.0 / 24.0),
            (&AveragePrecision(true), 0.25 + 0.75 * 4.0 / 6.0),
            (&LogLoss, likelihood.ln() / 10.0),
        ],
    );
}

#[test]
fn regressors_are_scored_with_weights() {
    let expected: [(&dyn Scorer<_, _, _>, _); _] =
        [(&Mse, -2.5), (&Rmse, -2.5_f64.sqrt()), (&Mae, -1.1)];
    assert_scores(Identity, [3.9, 0.8, 0.4, -1.9], &expected);
}
