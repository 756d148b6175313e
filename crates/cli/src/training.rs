//! What `train`, `tune` and `compare` share: all that comes before the fit, and all that comes after it.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use wideberth::{
    Features, Model, Origin, Task,
    estimator::{Error, Samples, Stop},
    io,
    pipeline::{MinMax, Scale, Step},
};

use crate::{
    algorithm::{Chosen, Parameters, Setup},
    data::{DataFlags, Dataset},
    describe, doubts,
    estimator::{Pipeline, Prepare},
    failure::{Failure, Result},
    families::{self, FAMILIES},
    places,
    plot::{self, PlotFlag},
    predictions::{Applied, Extra},
    printf::general,
    report::Report,
    scores::Predicted,
    session::Session,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Results")]
pub struct TrainingFlags {
    /// Score the model on this data
    #[arg(long, value_name = "DATA", value_parser = crate::arguments::test_file())]
    test: Option<PathBuf>,
    /// Save the model: as JSON if the name ends in .json, and otherwise in binary
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// Write CSV with a prediction for each row of --test, or else of the training data
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,
    /// Calibrate probabilities where that takes extra work, and add them to --predictions
    #[arg(long)]
    probabilities: bool,
    #[command(flatten)]
    pub plot: PlotFlag,
    #[command(flatten)]
    data: DataFlags,
    /// How to scale numeric columns [default: standard for a table if the fit depends on scales]
    #[arg(long, help_heading = "Data")]
    scale: Option<Scaling>,
}

impl TrainingFlags {
    /// Whether any result needs a model of all rows.
    pub fn wants_model(&self) -> bool {
        self.test.is_some() || self.output.is_some() || self.predictions.is_some()
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Scaling {
    Standard,
    Minmax,
    None,
}

/// One run of such a command, with its data read.
pub struct Training<'a> {
    flags: &'a TrainingFlags,
    session: &'a Session,
    pub algorithm: &'static str,
    is_task_inferred: bool,
    pub data: Dataset,
    pub test: Option<Dataset>,
    read_time: Duration,
}

/// What a command has made of the data.
pub struct Trained {
    pub model: Model,
    pub fit_time: Duration,
    /// What the command adds to the report.
    pub report: Report,
    /// Held-out predictions, with the name of the method.
    pub held_out: Option<(String, Predicted)>,
    /// An SVG in place of the usual one.
    pub plot: Option<String>,
}

impl<'a> Training<'a> {
    /// Checks the outputs and reads both files, so that no fault in them waits for a long fit.
    pub fn start(
        flags: &'a TrainingFlags,
        chosen: &Chosen,
        session: &'a mut Session,
    ) -> Result<Self> {
        let (inputs, parameters) = (Vec::from_iter(chosen.inputs()), chosen.parameters(&[])?);
        let mut training = Self::open(flags, &chosen.data, &inputs, parameters.task(), session)?;
        let start = Instant::now();
        parameters.index(&mut training.data, training.session)?;
        training.read_time += start.elapsed();
        training.algorithm = chosen.algorithm.name;
        Ok(training)
    }

    /// [`start`](Self::start) before the algorithm is known. The data at `path` is among `inputs`.
    pub fn open(
        flags: &'a TrainingFlags,
        path: &Path,
        inputs: &[&Path],
        task: Option<Task>,
        session: &'a mut Session,
    ) -> Result<Self> {
        let inputs = Vec::from_iter(inputs.iter().copied().chain(flags.test.as_deref()));
        let outputs = [&flags.output, &flags.predictions, &flags.plot.path].map(Option::as_deref);
        session.check_files(&inputs, &outputs)?;

        let start = Instant::now();
        let data = flags.data.read(path, task)?;
        let read_time = start.elapsed();
        if data.origin.target.is_some() && !data.has_targets() {
            session.note(&format!("the target cannot judge {}", data.task));
        }
        doubts::mention(&data, session);
        let test = flags.test.as_deref();
        Ok(Self {
            flags,
            algorithm: "",
            is_task_inferred: task.is_none(),
            test: (test.map(|path| read_test(flags, path, &data, session))).transpose()?,
            session,
            data,
            read_time,
        })
    }

    pub fn session(&self) -> &Session {
        self.session
    }

    pub fn wants_plot(&self) -> bool {
        self.flags.plot.path.is_some()
    }

    pub fn setup(&self, parameters: &dyn Parameters) -> Setup<'_> {
        let is_table = matches!(self.data.x, Features::Table(_));
        let is_scaled = is_table && parameters.is_scaled();
        let scaling = self.flags.scale.or(is_scaled.then_some(Scaling::Standard));
        let scale = match (scaling, parameters.has_intercept()) {
            _ if parameters.is_scale_free() => Scale::None,
            (Some(Scaling::Standard), true) => Scale::Standard,
            (Some(Scaling::Standard), false) => Scale::Rms,
            (Some(Scaling::Minmax), true) => Scale::MinMax(MinMax::default()),
            (Some(Scaling::Minmax), false) => Scale::MaxAbs,
            (Some(Scaling::None) | None, _) => Scale::None,
        };
        Setup {
            data: &self.data,
            flags: &self.flags.data,
            prepare: Prepare {
                scale,
                is_table,
                watches_constants: self.data.task == Task::Novelty,
            },
            seed: self.session.seed,
            probabilities: self.flags.probabilities,
        }
    }

    pub fn pipeline(&self, parameters: &dyn Parameters) -> Result<Pipeline> {
        let setup = self.setup(parameters);
        Ok(setup.prepare.then(parameters.estimator(&setup)?))
    }

    /// The `error` of a fit, in the terms of the file and the flags.
    pub fn explain(&self, error: Error) -> Failure {
        let steps = Prepare::unscaled(&self.data.x)
            .steps(&self.data)
            .unwrap_or_default();
        let reword = |message| {
            families::find(self.algorithm)
                .into_iter()
                .fold(message, |message, algorithm| {
                    algorithm.in_own_words(message)
                })
        };
        match places::in_file(error, &steps, |row| self.data.positions.get(row).copied()) {
            Failure::Usage(message) => Failure::Usage(reword(message)),
            Failure::Other(message) => Failure::Other(reword(message)),
            other => other,
        }
    }

    /// Scores the model, writes the outputs and returns the report.
    pub fn finish(&self, mut trained: Trained) -> Result<Report> {
        trained.model.origin = Origin {
            algorithm: Some(self.algorithm.into()),
            ..self.data.origin.clone()
        };
        let (flags, model) = (self.flags, &trained.model);
        let mut report = self.describe_fit(model, trained.fit_time);
        report.append(trained.report);
        for family in FAMILIES {
            (family.review)(model, &self.data, self.session, &mut report);
        }
        describe::model(model, &mut report);
        // The fit is the costly part, so a fault in what follows must not lose it.
        if let Some(path) = &flags.output {
            model.save(path)?;
        }

        let is_plot_due = self.wants_plot() && trained.plot.is_none();
        let needs_training_rows = flags.predictions.is_some()
            || is_plot_due && trained.held_out.is_none()
            || self.data.task == Task::Clustering && self.data.has_targets();
        let applied = match &self.test {
            Some(test) => Some(Applied::new(model, test)?),
            None if needs_training_rows => Some(Applied::to_training(model, &self.data)?),
            None => None,
        };
        if let Some((method, predicted)) = &trained.held_out {
            let mut section = Report::default();
            section.data("method", method.as_str());
            section.add("rows", predicted.values.len());
            predicted.describe(self.data.task, &mut section);
            report.section("validation", format!("Validation: {method}"), section);
        }
        match (&applied, &self.test) {
            (Some(applied), Some(_)) => {
                report.section("test", "Test", applied.describe(model, self.session)?);
            }
            // A clustering never sees its targets, so they judge it fairly.
            (Some(applied), None)
                if self.data.task == Task::Clustering && self.data.has_targets() =>
            {
                report.text("");
                applied.scored.describe(self.data.task, &mut report);
            }
            _ => {}
        }

        flags.plot.write(
            || match (trained.plot, &self.test, &trained.held_out, &applied) {
                (Some(svg), ..) => Ok(svg),
                (_, Some(test), _, Some(applied)) => {
                    plot::results(model, test, "test", &applied.scored)
                }
                (.., Some((method, predicted)), _) => {
                    plot::results(model, &self.data, method, predicted)
                }
                (.., applied) => {
                    let applied = applied.as_ref().ok_or_else(plot::nothing)?;
                    plot::results(model, &self.data, "training rows", &applied.scored)
                }
            },
        )?;
        if let (Some(path), Some(applied)) = (&flags.predictions, &applied) {
            let has_probabilities = flags.probabilities && !model.outcomes().is_empty();
            applied.write(
                path,
                model,
                has_probabilities.then_some(Extra::Probabilities),
            )?;
        }
        Ok(report)
    }

    fn describe_fit(&self, model: &Model, fit_time: Duration) -> Report {
        let mut report = Report::default();
        report.add("algorithm", self.algorithm);
        report.add(
            "task",
            self.is_task_inferred.then(|| self.data.task.to_string()),
        );
        report.add("rows", self.data.x.len());
        let features = match model.preprocessing.encoder() {
            Some(encoder) => Some(encoder.features()),
            None => self.data.x.matrix().ok().map(|x| x.features()),
        };
        let attributes = self.data.extracted().map(|(corpus, _)| corpus.attributes());
        report.add("features", features.or(attributes));
        self.data.describe_omissions(&mut report);
        report.seconds("read_seconds", self.read_time);
        report.seconds("fit_seconds", fit_time);
        describe::convergence(model, &mut report);
        warn_unless_converged(model, || self.remedy(), self.session);
        report
    }

    /// What lets a fit converge that ran out of iterations.
    fn remedy(&self) -> Option<String> {
        let algorithm = families::find(self.algorithm)?;
        let (flags, usual) = (algorithm.flag_names(), algorithm.parse(&[]).ok()?);
        let own = |name: &&str| flags.iter().any(|flag| flag == name);
        let mut remedy = format!("raise --{}", ["max-iter", "epochs"].into_iter().find(own)?);
        if own(&"early-stopping") {
            remedy += ", or pass --early-stopping";
        } else if usual.is_scaled() && self.setup(&*usual).prepare.scale == Scale::None {
            remedy += ", or try --scale standard";
        }
        Some(remedy)
    }
}

/// `remedy` says what to do about the iteration limit.
pub fn warn_unless_converged(
    model: &Model,
    remedy: impl FnOnce() -> Option<String>,
    session: &Session,
) {
    let Some(fit) = model.report().filter(|fit| !fit.converged()) else {
        return;
    };
    let gap = (fit.gap > 0.0).then(|| format!(", with a gap of {}", general(fit.gap, 3)));
    let gap = gap.unwrap_or_default();
    let advice = match fit.stop {
        Stop::Precision => gap + "; raise the tolerance",
        Stop::IterationLimit => remedy()
            .into_iter()
            .fold(gap, |gap, remedy| format!("{gap}; {remedy}")),
        _ => String::new(),
    };
    session.warn(&format!(
        "the fit did not converge: it {}{advice}",
        fit.stop
    ));
}

/// Reads `--test`, whose rows count equally. If its predictions are wanted, it may lack the target.
fn read_test(
    flags: &TrainingFlags,
    path: &Path,
    training: &Dataset,
    session: &Session,
) -> Result<Dataset> {
    let mut data_flags = flags.data.clone();
    data_flags.weight = None;
    let read = |target| data_flags.read_for(path, training.expected(), target);
    match read(training.origin.target.clone()) {
        Err(Failure::File(fault @ io::Error::File { .. }))
            if flags.predictions.is_some() && path.is_file() =>
        {
            let unscored = read(None)?;
            session.warn(&format!("the test rows are not scored: {fault}"));
            Ok(unscored)
        }
        test => test,
    }
}
