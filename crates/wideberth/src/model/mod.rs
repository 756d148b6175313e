//! A fitted pipeline of any kind.

mod features;
mod kinds;
mod preprocessing;
mod roles;
mod sequences;
mod value;

use std::{collections::BTreeSet, path::Path};

use serde::{Deserialize, Serialize};
use wideberth_estimator::{Error, FitReport, IntoSamples, Predict, Result, Scores, Transform};
use wideberth_io::ColumnLayout;
use wideberth_pipeline::{ThenModel, Tuned};

pub use features::{Features, IntoFeatures};
pub use kinds::Predictor;
#[cfg(feature = "svm")]
pub(crate) use preprocessing::kernel_values;
pub use preprocessing::{Preprocessing, Stage};
pub use sequences::SequenceRows;
pub use value::{Task, Value};

use crate::file::{self, Contents};

/// Column names, preprocessing, labels and a fitted model of any kind, as one file holds them.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Model {
    /// What it was trained with.
    pub origin: Origin,
    /// What turns samples into the predictor's input.
    pub preprocessing: Preprocessing,
    /// The model itself.
    #[serde(deserialize_with = "Predictor::load")]
    pub predictor: Predictor,
}

/// What is known of how a [`Model`] was trained.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    /// The algorithm's name on the command line, such as `nu-svc`.
    pub algorithm: Option<String>,
    /// The name of the training file's [`Format`](wideberth_io::Format).
    pub format: Option<String>,
    /// The name of the target column.
    pub target: Option<String>,
    /// Whether the features were numbered from 1, as is usual in a LIBSVM file, so that column 0
    /// is none of them.
    pub numbered_from_one: bool,
    /// The columns of a tagger's CoNLL or CoNLL-U file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub columns: Option<ColumnLayout>,
}

/// A fitted model, alone or after fitted steps, that can become a [`Model`].
pub trait IntoModel {
    /// Converts without checking; see [`Model::new`].
    fn into_model(self) -> Model;
}

impl IntoModel for Model {
    fn into_model(self) -> Model {
        self
    }
}

impl IntoModel for Predictor {
    fn into_model(self) -> Model {
        let columns = self.role().columns();
        Model {
            origin: Origin {
                columns,
                ..Origin::default()
            },
            preprocessing: Preprocessing::default(),
            predictor: self.with_exact_tags(),
        }
    }
}

impl<A: Into<Preprocessing>, B: IntoModel> IntoModel for ThenModel<A, B> {
    fn into_model(self) -> Model {
        let (first, mut model) = (self.first, self.second.into_model());
        let second = model.preprocessing;
        model.preprocessing = ThenModel { first, second }.into();
        model
    }
}

impl<P, M: IntoModel> IntoModel for Tuned<P, M> {
    fn into_model(self) -> Model {
        Tuned::into_model(self).into_model()
    }
}

impl Model {
    /// Takes a fitted model, pipeline or search. Labels are kept as they print, so it fails if two
    /// print alike, or as the same number.
    #[allow(unreachable_code, reason = "without any family there is no model")]
    pub fn new(fitted: impl IntoModel) -> Result<Self> {
        let (model, mut seen) = (fitted.into_model(), BTreeSet::new());
        let outcomes = model.outcomes();
        let mut classes = outcomes.iter().filter_map(Value::class);
        match classes.find(|&class| !seen.insert(class)) {
            Some(class) => Err(Error::Data(format!(
                "two labels print as {class:?}, or as the same number; rename one",
                class = class.as_str()
            ))),
            None => Ok(model),
        }
    }

    /// Names the target column, which `wideberth evaluate` then finds by itself.
    pub fn with_target(mut self, name: impl Into<String>) -> Self {
        self.origin.target = Some(name.into());
        self
    }

    /// Writes the model atomically: as JSON if the name ends in `.json`, and otherwise in binary.
    pub fn save(&self, path: impl AsRef<Path>) -> wideberth_io::Result<()> {
        file::save(path, self)
    }

    /// Reads and checks what [`Model::save`], the `wideberth` program or LIBSVM wrote.
    pub fn load(path: impl AsRef<Path>) -> wideberth_io::Result<Self> {
        let path = path.as_ref();
        match file::open(path)? {
            Contents::Own(bytes) => file::decode(path, &bytes),
            #[cfg(feature = "svm")]
            Contents::Libsvm(record) => {
                Self::from_libsvm(*record).map_err(|error| file::fault(path, error))
            }
            #[cfg(not(feature = "svm"))]
            Contents::Libsvm(record) => {
                let kind = record.svm_type.name();
                let problem = format!("LIBSVM's {kind} needs the cargo feature `svm`");
                Err(file::fault(path, problem))
            }
        }
    }

    /// The algorithm's name, or else that of the kind of model.
    pub fn algorithm(&self) -> String {
        let given = self.origin.algorithm.clone();
        given.unwrap_or_else(|| self.predictor.name())
    }

    /// What the model predicts.
    pub fn task(&self) -> Task {
        self.predictor.role().task()
    }

    /// How the fit went, if it was iterative.
    pub fn report(&self) -> Option<FitReport> {
        self.predictor.report()
    }

    /// The possible predictions, in the order of the probabilities' columns; none for a regression.
    pub fn outcomes(&self) -> Vec<Value> {
        self.predictor.role().outcomes()
    }

    /// One prediction for each row of a table or matrix.
    pub fn predict<'a>(&self, x: impl IntoFeatures<'a>) -> Result<Vec<Value>> {
        self.predictor.role().predict(&self.prepare(x)?)
    }

    /// What the fit itself assigned to each training row, if the model keeps that, as a
    /// clustering does.
    pub fn training_predictions(&self) -> Option<Vec<Value>> {
        self.predictor.role().training_predictions()
    }

    /// The probability of each of the [`outcomes`](Self::outcomes), or an error if there are none.
    pub fn probabilities<'a>(&self, x: impl IntoFeatures<'a>) -> Result<Scores> {
        self.predictor.role().probabilities(&self.prepare(x)?)
    }

    /// The samples as the predictor takes them.
    pub fn prepare<'a>(&self, x: impl IntoFeatures<'a>) -> Result<Features<'a>> {
        self.preprocessing.transform(&x.into_features()?)
    }
}

impl<'a> Predict<Features<'a>> for Model {
    type Output = Value;

    fn predict(&self, x: impl IntoSamples<Features<'a>>) -> Result<Vec<Value>> {
        Model::predict(self, &x.into_samples()?)
    }
}
