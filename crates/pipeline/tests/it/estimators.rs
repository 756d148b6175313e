//! Small estimators to put at the end of a chain.

use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    Accuracy, Classify, Context, Data, Error, Fit, IntoSamples, Predict, R2, Result, Samples,
    Score, Scores, parameter, score::weighted_mean,
};
use wideberth_vectors::{Dense, MatrixView, slices::squared_distance};

/// Predicts the class with the nearest mean in the first so many columns.
#[derive(Clone)]
pub struct NearestMean(pub usize);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Means {
    classes: Vec<i32>,
    means: Vec<Vec<f64>>,
}

impl<'a> Fit<MatrixView<'a>, i32> for NearestMean {
    type Model = Means;

    fn fit_with(&self, data: &Data<'_, MatrixView<'a>, i32>, _: &Context) -> Result<Means> {
        parameter::count("columns", self.0)?;
        let classes = wideberth_estimator::Encoded::new(data.y()).classes;
        let mean = |&class: &i32| {
            let weights: Vec<_> = (0..data.rows())
                .map(|row| data.weight(row) * f64::from(data.y()[row] == class))
                .collect();
            (0..self.0)
                .map(|column| {
                    weighted_mean(data.rows(), Some(&weights), |row| data.x().get(row, column))
                })
                .collect()
        };
        Ok(Means {
            means: classes.iter().map(mean).collect(),
            classes,
        })
    }
}

impl<'a> Predict<MatrixView<'a>> for Means {
    type Output = i32;

    fn predict(&self, x: impl IntoSamples<MatrixView<'a>>) -> Result<Vec<i32>> {
        let scores = self.class_scores(x)?;
        let best = |row: usize| {
            (0..self.classes.len()).max_by(|&a, &b| scores[row][a].total_cmp(&scores[row][b]))
        };
        Ok((0..scores.len())
            .map(|row| self.classes[best(row).unwrap()])
            .collect())
    }
}

impl<'a> Classify<MatrixView<'a>> for Means {
    fn classes(&self) -> &[i32] {
        &self.classes
    }

    fn class_scores(&self, x: impl IntoSamples<MatrixView<'a>>) -> Result<Scores> {
        let x = x.into_samples()?;
        let scores = (0..x.len()).map(|row| x.row_to_vec(row)).flat_map(|row| {
            self.means
                .iter()
                .map(move |mean| -squared_distance(mean, &row[..mean.len()]))
        });
        Ok(Dense::new(x.len(), self.classes.len(), scores.collect())?)
    }

    fn probabilities(&self, _: impl IntoSamples<MatrixView<'a>>) -> Result<Scores> {
        Err(Error::Data("no probabilities".into()))
    }
}

impl Score for Means {
    type Scorer = Accuracy;
}

/// Predicts this multiple of the first column, whatever it is fitted on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Slope(pub f64);

impl<'a> Fit<MatrixView<'a>, f64> for Slope {
    type Model = Self;

    fn fit_with(&self, _: &Data<'_, MatrixView<'a>, f64>, _: &Context) -> Result<Self> {
        parameter::finite("slope", self.0).map(|()| *self)
    }
}

impl<'a> Predict<MatrixView<'a>> for Slope {
    type Output = f64;

    fn predict(&self, x: impl IntoSamples<MatrixView<'a>>) -> Result<Vec<f64>> {
        let x = x.into_samples()?;
        Ok((0..x.len()).map(|row| self.0 * x.get(row, 0)).collect())
    }
}

impl Score for Slope {
    type Scorer = R2;
}
