//! Folds, and the held-out predictions by which `train` judges itself.

use std::time::Duration;

use wideberth::{
    IntoModel, Task, Value,
    estimator::{Accuracy, Context, Error, Fit, Fold, Result, Samples, Score},
    pipeline::{CrossValidation, Folds},
};

use crate::{data::Dataset, estimator::Pipeline, scores::Predicted};

pub const FOLDS: usize = 5;
/// The longest fit that is repeated on every fold, which takes about three times as long.
const CHEAP_FIT: Duration = Duration::from_millis(1500);
/// The longest fit that is repeated on one fold.
const AFFORDABLE_FIT: Duration = Duration::from_secs(5);

/// Reads the value of `--folds`.
pub fn fold_count(text: &str) -> Result<usize, &'static str> {
    (text.parse().ok().filter(|&count| count >= 2)).ok_or("expected a whole number from 2 up")
}

/// The number of folds that was `given`, or else the usual one, or one for each row if that is less.
pub fn usual_count(given: Option<usize>, data: &Dataset) -> Result<usize> {
    let weights = data.weights.as_ref();
    let rows = weights.map_or(data.x.len(), |all| {
        all.iter().filter(|&&weight| weight > 0.0).count()
    });
    match given {
        None if rows < 2 => Err(Error::Data(
            "cross-validation needs at least two rows".into(),
        )),
        given => Ok(given.unwrap_or(FOLDS.min(rows))),
    }
}

/// `count` folds of `data`: stratified if it has classes, and otherwise only shuffled.
pub fn folds(data: &Dataset, count: usize, seed: u64) -> Result<Vec<Fold>> {
    struct Stratified;
    impl Score for Stratified {
        type Scorer = Accuracy;
    }
    let stratum = |target: &Value| match target {
        Value::Inlier(is_inlier) => (None, *is_inlier),
        other => (other.class().cloned(), false),
    };
    let strata = Vec::from_iter(
        data.targets
            .iter()
            .map(|target| target.as_ref().map(stratum)),
    );
    Folds::<Stratified, _>::folds(&count, &strata, data.weights.as_deref(), seed)
}

/// A way to predict rows with a model that has not seen them.
#[derive(Clone, Copy)]
pub enum Validation {
    /// Every row, in this many folds.
    Folds(usize),
    /// The rows of one of the usual folds.
    HoldOut,
}

impl Validation {
    /// The best validation that is cheap for a `task` whose fit took this long.
    pub fn affordable(task: Task, fit: Duration) -> Option<Self> {
        match fit {
            _ if task == Task::Clustering => None,
            fit if fit <= CHEAP_FIT => Some(Self::Folds(FOLDS)),
            fit => (fit <= AFFORDABLE_FIT).then_some(Self::HoldOut),
        }
    }

    pub fn name(self) -> String {
        match self {
            Self::Folds(count) => format!("{count}-fold cross-validation"),
            Self::HoldOut => format!("{}% held out", 100 / FOLDS),
        }
    }

    pub fn predict(
        self,
        pipeline: &Pipeline,
        data: &Dataset,
        seed: u64,
        context: &Context,
    ) -> Result<Predicted> {
        let rows = data.rows()?;
        let (held_out, values) = match self {
            Self::Folds(count) => {
                let validation = CrossValidation::new().folds(folds(data, count, seed)?);
                let values = validation.predict(pipeline, &rows, context)?;
                (rows, values)
            }
            Self::HoldOut => {
                let Fold { train, test } = folds(data, FOLDS, seed)?.swap_remove(0);
                let model = pipeline
                    .fit_with(&rows.select(&train)?, context)?
                    .into_model();
                (rows.select(&test)?, model.predict(&data.x.select(&test))?)
            }
        };
        Ok(Predicted::new(values, held_out.y(), held_out.weights()))
    }
}
