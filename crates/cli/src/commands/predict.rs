//! `wideberth predict`.

use std::{path::PathBuf, time::Instant};

use clap::value_parser;
use serde_json::Value as Json;
use wideberth::{Model, Value, estimator::Samples, vectors::Rows};

use crate::{
    data::DataFlags,
    failure::{Failure, Result},
    memory,
    plot::{self, PlotFlag},
    predictions::{Cells, Extra, PredictionFile, Unseen, predict},
    report::Report,
    session::Session,
};

#[derive(clap::Args)]
pub struct Predict {
    /// A Wideberth or LIBSVM model file
    model: PathBuf,
    /// The rows to predict, or - for standard input
    data: PathBuf,
    /// The CSV file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Add a column with the probability of each class
    #[arg(long, group = "extra")]
    probabilities: bool,
    /// Add the ends of an interval of this level, such as 0.95: for a new observation (ols,
    /// stepwise, bayesian) or for the mean (loess)
    #[arg(long, group = "extra", value_name = "LEVEL", value_parser = level)]
    interval: Option<f64>,
    /// Add this many of each sequence's best taggings, with their scores
    #[arg(long, group = "extra", value_name = "N", value_parser = value_parser!(u16).range(1..=1000))]
    n_best: Option<u16>,
    /// Add the logarithm of a mixture's density (gmm)
    #[arg(long, group = "extra")]
    log_likelihood: bool,
    #[command(flatten)]
    plot: PlotFlag,
    #[command(flatten)]
    flags: DataFlags,
}

fn level(text: &str) -> Result<f64, &'static str> {
    let is_level = |&level: &f64| level > 0.0 && level < 1.0;
    (text.parse().ok().filter(is_level)).ok_or("expected a number between 0 and 1, such as 0.95")
}

impl Predict {
    fn extra(&self) -> Option<Extra> {
        (self.probabilities.then_some(Extra::Probabilities))
            .or(self.log_likelihood.then_some(Extra::LogLikelihood))
            .or(self.interval.map(Extra::Interval))
            .or(self.n_best.map(|count| Extra::Best(count.into())))
    }

    pub fn run(&self, session: &mut Session) -> Result<Report> {
        // With --json and no file, the predictions are part of the report.
        let output = (self.output.as_deref()).or((!session.json).then_some("-".as_ref()));
        if output.is_none() && self.n_best.is_some() {
            return Err(Failure::usage(
                "--n-best writes CSV, so with --json it needs -o FILE",
            ));
        }
        session.check_files(
            &[&self.model, &self.data],
            &[output, self.plot.path.as_deref()],
        )?;
        let model = Model::load(&self.model)?;

        let start = Instant::now();
        let mut batches = self.flags.batches(&self.data, (&model).into())?.peekable();
        // An error in the first rows leaves standard output empty.
        batches.next_if(Result::is_err).transpose()?;
        let extra = self.extra();
        if let (Some(extra), Some(Ok(x))) = (extra, batches.peek()) {
            let flag = extra.name().replace('_', "-");
            let hint = |error| Failure::Other(format!("--{flag}: {error}"));
            extra.cells(&model, &x.select(&[0])).map_err(hint)?;
        }
        let create = |path| PredictionFile::create(path, &model, extra);
        let mut file = output.map(create).transpose()?;
        let (mut rows, mut unseen) = (0, Unseen::default());
        let (mut kept, mut numbers) = (Vec::new(), Vec::new());
        for x in batches {
            let x = x?;
            session.context.check()?;
            let predictions = predict(&model, &x, rows)?;
            let cells = extra.map(|extra| extra.cells(&model, &x)).transpose()?;
            unseen.count(&model, &x)?;
            rows += x.len();
            match (&mut file, &cells) {
                (Some(file), cells) => file.write(&predictions, cells.as_ref())?,
                (None, Some(Cells::Numbers(cells))) => numbers.extend(cells.rows().map(Json::from)),
                _ => {}
            }
            if file.is_none() || self.plot.path.is_some() {
                kept.extend(predictions.iter().flat_map(Value::tokens));
            }
            memory::release_freed();
        }
        file.map(PredictionFile::commit).transpose()?;
        let time = start.elapsed();
        self.plot
            .write(|| plot::distribution("Predictions", &kept))?;

        let mut report = Report::default();
        unseen.describe(&mut report, session);
        if session.json || self.output.is_some() {
            report.add("algorithm", model.algorithm());
            report.add("rows", rows);
            report.seconds("predict_seconds", time);
        }
        if output.is_none() {
            report.data("predictions", Vec::from_iter(kept.iter().map(to_json)));
            if let Some(extra) = extra {
                report.data(extra.name(), numbers);
            }
        }
        Ok(report)
    }
}

fn to_json(value: &Value) -> Json {
    match (value, value.number()) {
        (Value::Number(number), _) => (*number).into(),
        (Value::Class(_), _) | (_, None) => value.to_string().into(),
        (_, Some(whole)) => (whole as i64).into(),
    }
}
