//! Predicting the rows of a file, and writing the predictions.

use std::{
    collections::BTreeMap,
    fmt::Display,
    iter::once,
    path::Path,
    time::{Duration, Instant},
};

use serde_json::json;
use wideberth::{
    Features, Model, Task, Value,
    estimator::{self, Samples, Scores},
    io::{CsvWriter, Shortest},
};

use crate::{
    data::Dataset, doubts::Missing, failure::Result, families, places, report::Report,
    scores::Predicted, session::Session,
};

/// What may be written beside each prediction.
#[derive(Clone, Copy)]
pub enum Extra {
    /// The probability of each outcome.
    Probabilities,
    /// The ends of an interval of this level.
    Interval(f64),
    /// This many taggings, with their scores.
    Best(usize),
    /// The logarithm of a mixture's density.
    LogLikelihood,
}

impl Extra {
    /// Its key in a report and, with hyphens, its flag.
    pub fn name(self) -> &'static str {
        match self {
            Self::Probabilities => "probabilities",
            Self::Interval(_) => "interval",
            Self::Best(_) => "n_best",
            Self::LogLikelihood => "log_likelihood",
        }
    }

    fn header(self, model: &Model) -> Vec<String> {
        match self {
            Self::Probabilities => (model.outcomes().iter())
                .map(|outcome| format!("probability_{outcome}"))
                .collect(),
            Self::Interval(_) => vec!["lower".into(), "upper".into()],
            Self::LogLikelihood => vec![self.name().into()],
            Self::Best(count) => (1..=count)
                .flat_map(|rank| [format!("label_{rank}"), format!("score_{rank}")])
                .collect(),
        }
    }

    /// Its cells for the rows of `x`.
    pub fn cells(self, model: &Model, x: &Features<'_>) -> estimator::Result<Cells> {
        Ok(match self {
            Self::Probabilities => Cells::Numbers(model.probabilities(x)?),
            Self::Interval(level) => Cells::Numbers(families::intervals(model, x, level)?),
            Self::LogLikelihood => Cells::Numbers(families::log_likelihoods(model, x)?),
            Self::Best(count) => {
                let mut rows = Vec::new();
                for taggings in families::n_best(model, x, count)? {
                    let cells = |token: usize, rank: usize| match taggings.get(rank) {
                        Some(found) => [
                            found.labels[token].to_string(),
                            Shortest(found.score).to_string(),
                        ],
                        None => Default::default(),
                    };
                    let tokens = taggings.first().map_or(0, |best| best.labels.len());
                    rows.extend(
                        (0..tokens)
                            .map(|token| (0..count).flat_map(|rank| cells(token, rank)).collect()),
                    );
                }
                Cells::Texts(rows)
            }
        })
    }
}

/// The cells of an [`Extra`], with a row for each line of predictions.
pub enum Cells {
    Numbers(Scores),
    Texts(Vec<Vec<String>>),
}

/// CSV with the column `prediction`, then a tagger's `sequence`, then those of any [`Extra`].
pub struct PredictionFile {
    writer: CsvWriter,
    /// The number of rows or sequences so far.
    written: usize,
}

impl PredictionFile {
    pub fn create(path: &Path, model: &Model, extra: Option<Extra>) -> Result<Self> {
        let mut header = vec!["prediction".to_owned()];
        header.extend((model.task() == Task::Tagging).then(|| "sequence".into()));
        header.extend(extra.into_iter().flat_map(|extra| extra.header(model)));
        Ok(Self {
            writer: CsvWriter::create(path, header)?,
            written: 0,
        })
    }

    pub fn write(&mut self, predictions: &[Value], cells: Option<&Cells>) -> Result<()> {
        let mut line = 0;
        for prediction in predictions {
            self.written += 1;
            let sequence = prediction.labels().map(|_| &self.written as &dyn Display);
            for token in prediction.tokens() {
                let (texts, numbers) = match cells {
                    Some(Cells::Numbers(all)) => (&[][..], &all[line]),
                    Some(Cells::Texts(all)) => (&all[line][..], &[][..]),
                    None => Default::default(),
                };
                let texts = texts.iter().map(|text| text as &dyn Display);
                self.writer.row(
                    once(&token as &dyn Display).chain(sequence).chain(texts),
                    numbers,
                )?;
                line += 1;
            }
        }
        Ok(())
    }

    pub fn commit(self) -> Result<()> {
        Ok(self.writer.commit()?)
    }
}

/// The predictions for `x`, which follows this many `earlier` rows of a file.
pub fn predict(model: &Model, x: &Features<'_>, earlier: usize) -> Result<Vec<Value>> {
    (model.predict(x))
        .map_err(|error| places::in_file(error, &model.preprocessing, |row| Some(earlier + row)))
}

/// The cells that a model cannot take as they are.
#[derive(Default)]
pub struct Unseen {
    /// For each column, the number of cells whose category training did not see, and the first.
    categories: BTreeMap<String, (usize, String)>,
    numbers: Missing,
}

impl Unseen {
    pub fn count(&mut self, model: &Model, x: &Features<'_>) -> Result<()> {
        if let (Some(encoder), Features::Table(table)) = (model.preprocessing.encoder(), x) {
            self.numbers.count(table);
            for unseen in encoder.unseen(table)? {
                self.categories
                    .entry(unseen.column)
                    .or_insert((0, unseen.example))
                    .0 += unseen.cells;
            }
        }
        Ok(())
    }

    pub fn describe(&self, report: &mut Report, session: &Session) {
        self.numbers.mention(session);
        for (column, (cells, example)) in &self.categories {
            session.note(&format!(
                "column {column:?} has {cells} cell(s) of an unseen category, such as {example:?}, \
                 taken as none of the known ones"
            ));
        }
        if !self.categories.is_empty() {
            let counts = self
                .categories
                .iter()
                .map(|(column, (cells, _))| (column, cells));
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
        Self::with(data, || predict(model, &data.all_rows, 0))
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

    pub fn write(&self, path: &Path, model: &Model, extra: Option<Extra>) -> Result<()> {
        let cells = extra
            .map(|extra| extra.cells(model, &self.data.all_rows))
            .transpose()?;
        let mut file = PredictionFile::create(path, model, extra)?;
        file.write(&self.all_rows, cells.as_ref())?;
        file.commit()
    }
}
