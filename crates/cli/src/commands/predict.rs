//! `wideberth predict`.

use std::{path::PathBuf, time::Instant};

use serde_json::Value as Json;
use wideberth::{Model, Value, estimator::Samples, vectors::Rows};

use crate::{
    data::DataFlags,
    failure::{Failure, Result},
    plot::{self, PlotFlag},
    predictions::{PredictionFile, Unseen},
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
    #[arg(long)]
    probabilities: bool,
    #[command(flatten)]
    plot: PlotFlag,
    #[command(flatten)]
    flags: DataFlags,
}

impl Predict {
    pub fn run(&self, session: &mut Session) -> Result<Report> {
        // With --json and no file, the predictions are part of the report.
        let output = (self.output.as_deref()).or((!session.json).then_some("-".as_ref()));
        session.check_files(
            &[&self.model, &self.data],
            &[output, self.plot.path.as_deref()],
        )?;
        let model = Model::load(&self.model)?;

        let start = Instant::now();
        let mut batches = self.flags.batches(&self.data, (&model).into())?.peekable();
        // An error in the first rows leaves standard output empty.
        batches.next_if(Result::is_err).transpose()?;
        if let (true, Some(Ok(x))) = (self.probabilities, batches.peek()) {
            let hint = |error| Failure::Other(format!("--probabilities: {error}"));
            model.probabilities(&x.select(&[0])).map_err(hint)?;
        }
        let create = |path| PredictionFile::create(path, &model, self.probabilities);
        let mut file = output.map(create).transpose()?;
        let (mut rows, mut unseen) = (0, Unseen::default());
        let (mut kept, mut probabilities) = (Vec::new(), Vec::new());
        for x in batches {
            let x = x?;
            session.context.check()?;
            let predictions = model.predict(&x)?;
            unseen.count(&model, &x)?;
            rows += x.len();
            match &mut file {
                Some(file) => file.write(&x, &predictions)?,
                None if self.probabilities => {
                    probabilities.extend(model.probabilities(&x)?.rows().map(Json::from));
                }
                None => {}
            }
            if file.is_none() || self.plot.path.is_some() {
                kept.extend(predictions.iter().flat_map(Value::tokens));
            }
            release_free_memory();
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
            report.data("probabilities", self.probabilities.then_some(probabilities));
        }
        Ok(report)
    }
}

/// Batches of slightly different sizes fragment glibc's heap, which then grows with the input: to
/// 230 MB over 20 million rows. This hands the holes back to the system.
#[allow(unsafe_code)]
fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call takes the allocator's own locks, and touches only memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}

fn to_json(value: &Value) -> Json {
    match (value, value.number()) {
        (Value::Number(number), _) => (*number).into(),
        (Value::Class(_), _) | (_, None) => value.to_string().into(),
        (_, Some(whole)) => (whole as i64).into(),
    }
}
