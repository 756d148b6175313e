//! `wideberth svm-predict`.

use std::{io::Write, path::PathBuf};

use wideberth::{
    Features, Model, Predictor, Value, estimator,
    io::{Format, Input, LibsvmReader, OutputFile},
};

use super::{laplace_lines, scores, switch};
use crate::{
    failure::{Failure, Result, unwritten},
    places,
    printf::{brief, general},
    report::Report,
    scores::Predicted,
    session::Session,
};

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct SvmPredict {
    /// Whether to predict probabilities
    #[arg(short = 'b', value_name = "0|1", default_value = "0", value_parser = switch,
          action = clap::ArgAction::Set)]
    probabilities: bool,
    /// The rows to predict, in LIBSVM's format
    data: PathBuf,
    /// The model file
    model: PathBuf,
    /// The file to write, with one line for each row
    output: PathBuf,
}

impl SvmPredict {
    pub fn run(&self, session: &mut Session) -> Result<Report> {
        session.check_files(&[&self.data, &self.model], &[Some(&self.output)])?;
        let model = Model::load(&self.model)?;
        let mut lines = Vec::from_iter(self.check(&model)?);
        let predicted = self.predict(&model, session)?;

        let (mut report, rows) = (Report::default(), predicted.values.len());
        report.data("rows", rows);
        let scores = scores(model.task(), &predicted, &mut report)?;
        if let [accuracy] = &scores[..] {
            let right = predicted
                .by_number(|a, b, _| Ok(a.iter().zip(b).filter(|(a, b)| a == b).count()))?;
            lines.push(format!("{accuracy} ({right}/{rows}) (classification)"));
        } else {
            lines.extend(scores.iter().map(|score| format!("{score} (regression)")));
        }
        if !session.quiet {
            report.text(lines.join("\n"));
        }
        Ok(report)
    }

    /// Fails unless the model can do what is asked, and returns LIBSVM's remark on it, if any.
    fn check(&self, model: &Model) -> Result<Option<String>> {
        let refuse = |problem| {
            Err(Failure::Other(format!(
                "{}: {problem}",
                self.model.display()
            )))
        };
        let is_foreign = |format: &str| format != Format::Libsvm.name();
        let is_unsuited = model.preprocessing.schema().is_some()
            || model.origin.format.as_deref().is_some_and(is_foreign);
        let (has_probabilities, sigma) = match &model.predictor {
            Predictor::Svc(svc) if !is_unsuited => (svc.head().platt.is_some(), None),
            Predictor::OneClass(svm) if !is_unsuited => (svm.head().density_marks.is_some(), None),
            Predictor::Svr(svr) if !is_unsuited => {
                (svr.head().laplace_scale.is_some(), svr.head().laplace_scale)
            }
            _ => return refuse("this is no kernel SVM for LIBSVM data; use `wideberth predict`"),
        };
        match (self.probabilities, has_probabilities) {
            (true, false) => refuse("the model has no probability estimates; train it with -b 1"),
            (true, true) => Ok(sigma.map(|sigma| laplace_lines(&brief(sigma)))),
            (false, _) => Ok(has_probabilities.then(|| {
                "Model supports probability estimates, but disabled in prediction.".into()
            })),
        }
    }

    /// The predictions, which without `-b 1` go by the votes.
    fn labels(&self, model: &Model, x: &Features<'_>) -> estimator::Result<Vec<Value>> {
        match &model.predictor {
            Predictor::Svc(svc) if !self.probabilities => {
                let votes = svc.vote(model.prepare(x)?.matrix()?)?;
                Ok(votes.into_iter().map(Value::Class).collect())
            }
            _ => model.predict(x),
        }
    }

    /// Writes the output file.
    fn predict(&self, model: &Model, session: &Session) -> Result<Predicted> {
        let batches = LibsvmReader::new(Input::open(&self.data)?).batches();
        let mut file = OutputFile::create(&self.output)?;
        let name = file.name().to_owned();
        let mut write = |words: Vec<String>| {
            writeln!(file, "{}", words.join(" ")).map_err(|cause| unwritten(&name, cause))
        };
        let has_columns = self.probabilities && !model.outcomes().is_empty();
        if has_columns {
            let is_one_class = matches!(model.predictor, Predictor::OneClass(_));
            let heading = if is_one_class {
                "label normal outlier".into()
            } else {
                let labels = model
                    .outcomes()
                    .into_iter()
                    .map(|label| format!(" {label}"));
                format!("labels{}", String::from_iter(labels))
            };
            write(vec![heading])?;
        }
        let (mut values, mut truth) = (Vec::new(), Vec::new());
        for batch in batches {
            let batch = batch?;
            session.context.check()?;
            let x = Features::Matrix(batch.x);
            let predictions = self.labels(model, &x).map_err(|error| {
                places::in_file(error, &model.preprocessing, |row| Some(values.len() + row))
            })?;
            let probabilities = has_columns.then(|| model.probabilities(&x)).transpose()?;
            for (row, prediction) in predictions.iter().enumerate() {
                let mut words = vec![match prediction {
                    Value::Number(number) => general(*number, 17),
                    label => label.to_string(),
                }];
                words.extend(
                    probabilities
                        .iter()
                        .flat_map(|all| &all[row])
                        .map(|&p| brief(p)),
                );
                write(words)?;
            }
            values.extend(predictions);
            truth.extend(batch.targets.into_iter().map(Value::Number));
        }
        file.commit()?;
        Ok(Predicted {
            values,
            truth: Some(truth),
            weights: None,
        })
    }
}
