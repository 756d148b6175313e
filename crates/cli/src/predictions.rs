//! Predicting the rows of a file, and writing the predictions.

use std::{
    collections::BTreeMap,
    iter::once,
    path::Path,
    time::{Duration, Instant},
};

use serde_json::json;
use wideberth::{Features, Model, Value, estimator::Samples, io::CsvWriter};

use crate::{data::Dataset, failure::Result, report::Report, scores::Predicted, session::Session};

/// CSV with the column `prediction`, and on request one for the probability of each outcome.
pub struct PredictionFile<'m> {
    writer: CsvWriter,
    model: &'m Model,
    has_probabilities: bool,
}

impl<'m> PredictionFile<'m> {
    pub fn create(path: &Path, model: &'m Model, has_probabilities: bool) -> Result<Self> {
        let outcomes = model.outcomes().into_iter().filter(|_| has_probabilities);
        let columns = outcomes.map(|outcome| format!("probability_{outcome}"));
        Ok(Self {
            writer: CsvWriter::create(path, once("prediction".to_owned()).chain(columns))?,
            model,
            has_probabilities,
        })
    }

    /// Writes the `predictions` for `x`.
    pub fn write(&mut self, x: &Features<'_>, predictions: &[Value]) -> Result<()> {
        let probabilities = self.has_probabilities.then(|| self.model.probabilities(x));
        let probabilities = probabilities.transpose()?;
        for (row, prediction) in predictions.iter().flat_map(Value::tokens).enumerate() {
            let numbers = probabilities.as_ref().map_or(&[][..], |all| &all[row]);
            self.writer.row([prediction], numbers)?;
        }
        Ok(())
    }

    pub fn commit(self) -> Result<()> {
        Ok(self.writer.commit()?)
    }
}

/// For each column, the number of cells whose category training did not see, and the first.
#[derive(Default)]
pub struct Unseen(BTreeMap<String, (usize, String)>);

impl Unseen {
    pub fn count(&mut self, model: &Model, x: &Features<'_>) -> Result<()> {
        if let (Some(encoder), Features::Table(table)) = (model.preprocessing.encoder(), x) {
            for unseen in encoder.unseen(table)? {
                self.0.entry(unseen.column).or_insert((0, unseen.example)).0 += unseen.cells;
            }
        }
        Ok(())
    }

    pub fn describe(&self, report: &mut Report, session: &Session) {
        for (column, (cells, example)) in &self.0 {
            session.note(&format!(
                "column {column:?} has {cells} cell(s) of an unseen category, such as {example:?}, \
                 taken as none of the known ones"
            ));
        }
        if !self.0.is_empty() {
            let counts = self.0.iter().map(|(column, (cells, _))| (column, cells));
            report.data("unseen_categories", json!(BTreeMap::from_iter(counts)));
        }
    }
}

/// A model's predictions for all rows of a file.
pub struct Applied<'d> {
    pub data: &'d Dataset,
    pub all_rows: Vec<Value>,
    /// The rows that have targets.
    pub scored: Predicted,
    time: Duration,
}

impl<'d> Applied<'d> {
    pub fn new(model: &Model, data: &'d Dataset) -> Result<Self> {
        Self::with(data, || Ok(model.predict(&data.all_rows)?))
    }

    /// Like [`Applied::new`], for the data on which `model` was trained.
    pub fn to_training(model: &Model, data: &'d Dataset) -> Result<Self> {
        match model.training_predictions() {
            Some(values) if values.len() == data.all_rows.len() => Self::with(data, || Ok(values)),
            _ => Self::new(model, data),
        }
    }

    fn with(data: &'d Dataset, predict: impl FnOnce() -> Result<Vec<Value>>) -> Result<Self> {
        let start = Instant::now();
        let all_rows = predict()?;
        let time = start.elapsed();
        let values = data.positions.iter().map(|&row| all_rows[row].clone());
        Ok(Self {
            data,
            scored: Predicted::new(values.collect(), &data.targets, data.weights.as_deref()),
            all_rows,
            time,
        })
    }

    /// The report's `test` section.
    pub fn describe(&self, model: &Model, session: &Session) -> Result<Report> {
        let (mut report, mut unseen) = (Report::default(), Unseen::default());
        report.add("rows", self.data.x.len());
        self.data.describe_omissions(&mut report);
        unseen.count(model, &self.data.all_rows)?;
        unseen.describe(&mut report, session);
        report.seconds("predict_seconds", self.time);
        self.scored.describe(self.data.task, &mut report);
        Ok(report)
    }

    pub fn write(&self, path: &Path, model: &Model, has_probabilities: bool) -> Result<()> {
        let mut file = PredictionFile::create(path, model, has_probabilities)?;
        file.write(&self.data.all_rows, &self.all_rows)?;
        file.commit()
    }
}
