//! A nearest-centroid estimator that can be told to break one promise.

use std::sync::atomic::{AtomicU32, Ordering};

use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    Classify, Context, Data, Encoded, Error, Fit, IntoSamples, Label, Predict, Result, Samples,
    Scores, Transform, parameter,
};
use wideberth_testkit::{Check, Format, Suite};
use wideberth_vectors::{Dense, Matrix, Rows};

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Centroids {
    scale: f64,
    flaw: Option<Check>,
}

#[derive(Serialize, Deserialize)]
struct Model<L> {
    parameters: Centroids,
    classes: Vec<L>,
    centres: Vec<Vec<f64>>,
}

impl Centroids {
    fn new(flaw: Option<Check>) -> Self {
        Self { scale: 1.0, flaw }
    }

    fn keeps(&self, check: Check) -> bool {
        self.flaw != Some(check)
    }

    fn with_zero_scale(self) -> [Self; 1] {
        [Self { scale: 0.0, ..self }]
    }

    fn check_finite(&self, x: &Matrix) -> Result<()> {
        match x.check_finite() {
            Err(wideberth_vectors::Error::NotFinite { value, .. })
                if !self.keeps(if value.is_nan() {
                    Check::Nan
                } else {
                    Check::Infinity
                }) =>
            {
                Ok(())
            }
            result => Ok(result?),
        }
    }
}

impl<L: Label> Fit<Matrix, L> for Centroids {
    type Model = Model<L>;

    fn fit_with(&self, data: &Data<'_, Matrix, L>, context: &Context) -> Result<Model<L>> {
        static FITS: AtomicU32 = AtomicU32::new(0);
        if self.keeps(Check::Parameters) {
            parameter::positive("scale", self.scale)?;
        }
        if self.keeps(Check::Cancel) {
            context.check()?;
        }
        let x = data.x();
        self.check_finite(x)?;
        let error = match self.flaw {
            Some(Check::Refit) => 1e-12 * f64::from(FITS.fetch_add(1, Ordering::Relaxed)),
            Some(Check::Threads) => 1e-12 * rayon::current_num_threads() as f64,
            Some(Check::Sparse) => f64::from(x.is_sparse()),
            _ => 0.0,
        };
        let weight = |row| match self.flaw {
            Some(Check::Weights) => data.weight(row).min(1.0),
            Some(Check::WeightsHeeded) => 1.0,
            _ => data.weight(row),
        };
        let Encoded { classes, codes } = Encoded::new(data.y());
        let mean = |class, column| {
            let rows = || (0..x.len()).filter(|&row| codes[row] as usize == class);
            let sum: f64 = rows().map(|row| weight(row) * x.get(row, column)).sum();
            sum / rows().map(weight).sum::<f64>() + error
        };
        let centres = (0..classes.len())
            .map(|class| (0..x.columns()).map(|column| mean(class, column)).collect())
            .collect();
        Ok(Model {
            parameters: *self,
            classes,
            centres,
        })
    }
}

impl<L: Label> Transform<Matrix> for Model<L> {
    type Output = Scores;

    fn transform(&self, x: impl IntoSamples<Matrix>) -> Result<Scores> {
        let (x, parameters) = (x.into_samples()?, self.parameters);
        parameters.check_finite(&x)?;
        if parameters.keeps(Check::Width) {
            x.check_width(self.centres[0].len())?;
        }
        assert!(parameters.keeps(Check::NoRows) || !x.is_empty());
        let error = if parameters.keeps(Check::RowByRow) {
            0.0
        } else {
            1e-12 * x.len() as f64
        };
        let mut scores = Vec::new();
        for row in 0..x.len() {
            for centre in &self.centres {
                let gaps = (0..centre.len()).map(|j| (x.get(row, j) - centre[j]).abs());
                scores.push(error - parameters.scale * gaps.sum::<f64>());
            }
        }
        Ok(Dense::new(x.len(), self.classes.len(), scores)?)
    }
}

impl<L: Label> Predict<Matrix> for Model<L> {
    type Output = L;

    fn predict(&self, x: impl IntoSamples<Matrix>) -> Result<Vec<L>> {
        let best = |scores: &[f64]| {
            let class = (0..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b]));
            self.classes[class.unwrap()].clone()
        };
        Ok(self.transform(x)?.rows().map(best).collect())
    }
}

impl<L: Label> Classify<Matrix> for Model<L> {
    fn classes(&self) -> &[L] {
        &self.classes
    }

    fn class_scores(&self, x: impl IntoSamples<Matrix>) -> Result<Scores> {
        self.transform(x)
    }

    fn probabilities(&self, _: impl IntoSamples<Matrix>) -> Result<Scores> {
        Err(Error::Data("distances are no probabilities".into()))
    }
}

fn suite(flaw: Option<Check>) -> Suite<Centroids, Matrix, i32> {
    let estimator = Centroids::new(flaw);
    Suite::classifier(estimator).bad_parameters(estimator.with_zero_scale())
}

#[test]
fn sound_estimators_pass() {
    suite(None).tolerance(1e-12).run();
    let sound = Centroids::new(None);
    for suite in [Suite::transformer(sound), Suite::unlabelled(sound)] {
        suite.bad_parameters(sound.with_zero_scale()).run();
    }
}

#[test]
fn each_flaw_fails_its_own_check() {
    use Check::*;
    let failures = |flaw| suite(Some(flaw)).failures(|model, format| format.reload(model));
    for flaw in [
        Threads, RowByRow, Sparse, Weights, Nan, Infinity, Width, NoRows, Parameters, Cancel,
    ] {
        assert_eq!(failures(flaw), [flaw]);
    }
    assert_eq!(failures(Refit), [Refit, Threads, Cancel]);
    assert_eq!(failures(WeightsHeeded), [Weights, WeightsHeeded]);
}

#[test]
fn one_bit_lost_in_either_format_is_caught() {
    for lossy in Format::ALL {
        let failures = suite(None).failures(|model, format| {
            let mut model: Model<i32> = format.reload(model);
            model.parameters.scale += f64::from(format == lossy) * f64::EPSILON;
            model
        });
        assert_eq!(failures, [Check::Reload]);
    }
}

#[test]
#[should_panic(expected = "[Weights]")]
fn an_exemption_covers_only_its_check() {
    suite(Some(Check::WeightsHeeded))
        .exempt(Check::WeightsHeeded, "it ignores them")
        .run();
}

#[test]
#[should_panic(expected = "needs a reason")]
fn an_exemption_needs_a_reason() {
    suite(None).exempt(Check::Sparse, " ").run();
}

/// Predicts the mean target, and forgets to check the targets.
struct Mean;

#[derive(Serialize, Deserialize)]
struct Constant(f64, usize);

impl Fit<Matrix, f64> for Mean {
    type Model = Constant;

    fn fit_with(&self, data: &Data<'_, Matrix, f64>, context: &Context) -> Result<Constant> {
        context.check()?;
        data.x().check_finite()?;
        let total = |of: &dyn Fn(usize) -> f64| -> f64 {
            (0..data.rows()).map(|row| data.weight(row) * of(row)).sum()
        };
        let mean = total(&|row| data.y()[row]) / total(&|_| 1.0);
        Ok(Constant(mean, data.x().columns()))
    }
}

impl Predict<Matrix> for Constant {
    type Output = f64;

    fn predict(&self, x: impl IntoSamples<Matrix>) -> Result<Vec<f64>> {
        let x = x.into_samples()?;
        x.check_finite()?;
        x.check_width(self.1)?;
        Ok(vec![self.0; x.len()])
    }
}

#[test]
fn unchecked_targets_and_unlisted_parameters_are_caught() {
    let failures = Suite::regressor(Mean).failures(|model, format| format.reload(model));
    assert_eq!(failures, [Check::Nan, Check::Infinity, Check::Parameters]);
}
