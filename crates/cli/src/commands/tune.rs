//! `wideberth tune`.

use std::time::Instant;

use serde_json::{Value as Json, json};
use wideberth::{
    Features, IntoModel, Model, Preprocessing, Task, Value,
    estimator::{self, Fit, Fold, Predict, Samples, Scorer, Transform},
    pipeline::{Folds, GridSearch, Outcome, ThenModel},
};

use crate::{
    algorithm::{Axis, Chosen, Criterion, Parameters},
    data::Dataset,
    estimator::{Rows, Target},
    failure::{Failure, Result},
    plot,
    printf::brief,
    report::Report,
    scores::{self, FoldMeasure},
    session::Session,
    training::{Trained, Training, TrainingFlags},
    validation::{self, fold_count},
};

const MAX_CANDIDATES: usize = 10_000;
/// The most candidates that people are shown.
const LISTED: usize = 10;

#[derive(clap::Args)]
#[command(mut_args(|flag| flag.global(true)))]
pub struct Tune {
    #[command(subcommand)]
    chosen: Chosen,
    /// A parameter and the values to try, as in c=1,10,100; repeat it for more parameters
    /// [default: a grid that suits the algorithm and the data]
    #[arg(long, value_name = "NAME=VALUES", value_parser = axis, help_heading = "Search")]
    grid: Vec<Axis>,
    /// The number of folds [default: 5]
    #[arg(long, value_name = "N", value_parser = fold_count, help_heading = "Search")]
    folds: Option<usize>,
    /// The score to optimise: any that a report shows, such as macro-f1 or mae [default: accuracy
    /// or r2]
    #[arg(long, value_name = "NAME", help_heading = "Search")]
    score: Option<String>,
    #[command(flatten)]
    flags: TrainingFlags,
}

/// Reads `name=a,b,c`. Semicolons separate values that hold commas.
fn axis(text: &str) -> Result<Axis, &'static str> {
    let (name, values) = text.split_once('=').ok_or("expected the form c=1,10,100")?;
    let separator = if values.contains(';') { ';' } else { ',' };
    let name = name.trim().trim_start_matches('-').to_lowercase();
    let values = values.split(separator).map(str::trim);
    Ok(Axis::new(&name.replace('_', "-"), values))
}

/// A value for each flag of the grid.
type Setting = Vec<(String, String)>;

impl Tune {
    pub fn run(&self, session: &mut Session) -> Result<Report> {
        self.check_grid()?;
        let training = Training::start(&self.flags, &self.chosen, session)?;
        let (data, session) = (&training.data, training.session());
        let parameters = self.chosen.parameters(&[])?;
        let judge = Judge::choose(self.score.as_deref(), data, &*parameters)?;

        let start = Instant::now();
        let mut axes = self.grid.clone();
        if axes.is_empty() {
            axes = parameters.grid(&training.setup(&*parameters))?;
            axes.retain(|axis| !self.chosen.is_given(&axis.flag));
        }
        let settings = settings(&axes)?;
        let pipeline = |setting: &Setting| training.pipeline(&*self.chosen.parameters(setting)?);
        let pipelines = settings.iter().map(pipeline).collect::<Result<Vec<_>>>()?;
        let (name, is_held_out) = (judge.name(), judge.is_held_out());
        let greater_is_better = judge.greater_is_better();
        let folds = if is_held_out {
            validation::folds(
                data,
                validation::usual_count(self.folds, data)?,
                session.seed,
            )?
        } else {
            if self.folds.is_some() {
                session.note(&format!(
                    "--folds is passed over, as the {name} is taken on all rows"
                ));
            }
            let all = Vec::from_iter(0..data.x.len());
            vec![Fold {
                train: all.clone(),
                test: all,
            }]
        };
        let count = is_held_out.then_some(folds.len());
        let search = GridSearch::new(0..settings.len(), |at: usize| pipelines[at].clone());
        let search = search.folds(Given(folds)).scorer(judge);
        let tuned = search.fit_with(&data.rows()?, &session.context);
        let tuned = tuned.map_err(|error| training.explain(error))?;
        let fit_time = start.elapsed();

        let mut report = Report::default();
        report.add("score", name);
        report.add("folds", count);
        report.add("best_score", tuned.best_score());
        report.add("best_parameters", to_json(&settings[tuned.best_index()]));
        describe_candidates(
            &settings,
            tuned.outcomes(),
            name,
            greater_is_better,
            &mut report,
        );
        if name == "silhouette" {
            report.paragraph(
                "Only results of two or more clusters have a silhouette, and so compete.",
            );
        }
        let plot = training.wants_plot().then(|| {
            let mean = |outcome: &Outcome<usize>| Some(outcome.scores.as_ref().ok()?.mean());
            let means = Vec::from_iter(tuned.outcomes().iter().map(mean));
            plot::grid(&axes, &means, name, greater_is_better)
        });
        training.finish(Trained {
            model: tuned.into_model().into_model(),
            fit_time,
            report,
            held_out: None,
            plot: plot.transpose()?,
        })
    }

    fn check_grid(&self) -> Result<()> {
        let algorithm = self.chosen.algorithm;
        for (position, Axis { flag, values }) in self.grid.iter().enumerate() {
            let names = algorithm.flag_names();
            if !names.contains(flag) {
                return Err(Failure::Usage(format!(
                    "--grid: {} has no parameter {flag:?}; it has {}",
                    algorithm.name,
                    names.join(", ")
                )));
            }
            let is_repeated = self.grid[..position].iter().any(|axis| axis.flag == *flag);
            if is_repeated || self.chosen.is_given(flag) {
                return Err(Failure::Usage(format!("--grid: {flag} is given twice")));
            }
            for value in values {
                self.chosen.parameters(&[(flag.clone(), value.clone())])?;
            }
        }
        Ok(())
    }
}

/// Every combination of values, the last axis varying fastest.
fn settings(axes: &[Axis]) -> Result<Vec<Setting>> {
    let mut settings = vec![Setting::new()];
    for Axis { flag, values } in axes {
        if settings.len() * values.len() > MAX_CANDIDATES {
            let problem = format!("--grid has more than the limit of {MAX_CANDIDATES} candidates");
            return Err(Failure::Usage(problem));
        }
        let extend = |(setting, value): (Setting, &String)| {
            [setting, vec![(flag.clone(), value.clone())]].concat()
        };
        let pairs = wideberth::pipeline::grid(settings, values);
        settings = pairs.into_iter().map(extend).collect();
    }
    Ok(settings)
}

fn to_json(setting: &Setting) -> Json {
    let value = |text: &str| match (text.parse::<i64>(), text.parse::<f64>()) {
        (Ok(whole), _) => json!(whole),
        (_, Ok(number)) if number.is_finite() => json!(number),
        _ => text.parse::<bool>().map_or(json!(text), Json::from),
    };
    (setting
        .iter()
        .map(|(flag, text)| (flag.replace('-', "_"), value(text))))
    .collect()
}

fn describe_candidates(
    settings: &[Setting],
    outcomes: &[Outcome<usize>],
    score: &str,
    greater_is_better: bool,
    report: &mut Report,
) {
    let (mut all, mut scored, mut failed) = (Vec::new(), Vec::new(), Vec::new());
    for (setting, outcome) in settings.iter().zip(outcomes) {
        let flags = setting
            .iter()
            .map(|(flag, value)| match value.parse::<bool>() {
                Ok(_) => format!("--{flag}={value}"),
                Err(_) => format!("--{flag} {value}"),
            });
        let (flags, parameters) = (Vec::from_iter(flags).join(" "), to_json(setting));
        match &outcome.scores {
            Ok(scores) => {
                let mean = scores.mean();
                let mut entry = json!({"parameters": parameters, "score": mean});
                let mut row = vec![flags, brief(mean)];
                if scores.scores().len() > 1 {
                    entry["deviation"] = scores.deviation().into();
                    row.push(brief(scores.deviation()));
                }
                all.push(entry);
                scored.push((mean, row));
            }
            Err(error) => {
                all.push(json!({"parameters": parameters, "error": error.to_string()}));
                failed.push(format!("{flags}: {error}"));
            }
        }
    }
    report.data("candidates", all);
    let sign = if greater_is_better { -1.0 } else { 1.0 };
    scored.sort_by(|a, b| (sign * a.0).total_cmp(&(sign * b.0)));
    let rows = Vec::from_iter(scored.into_iter().take(LISTED).map(|(_, row)| row));
    let heading = format!("best {} of {}", rows.len(), settings.len());
    let columns = rows.first().map_or(0, Vec::len);
    report.table(&[&heading, score, "deviation"][..columns], rows);
    if let Some(first) = failed.first() {
        report.paragraph(format_args!("{} failed, such as {first}", failed.len()));
    }
}

/// Folds that are taken as they are, even if they test on their training rows.
struct Given(Vec<Fold>);

impl<M> Folds<M, Target> for Given {
    fn folds(&self, _: &[Target], _: Option<&[f64]>, _: u64) -> estimator::Result<Vec<Fold>> {
        Ok(self.0.clone())
    }
}

/// What the candidates are judged by.
enum Judge {
    Targets(FoldMeasure),
    Alone(Criterion),
}

impl Judge {
    fn choose(name: Option<&str>, data: &Dataset, parameters: &dyn Parameters) -> Result<Self> {
        let is_informative = match data.task {
            Task::Novelty => data.targets.contains(&Some(Value::Inlier(false))),
            Task::Clustering => data.has_targets() && name.is_some(),
            _ => true,
        };
        let measures = FoldMeasure::all(data).filter(|_| is_informative);
        let judges = (measures.map(Self::Targets)).chain(parameters.criterion().map(Self::Alone));
        scores::choose(judges.collect(), Self::name, name, data.task)
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Targets(judge) => judge.measure.name,
            Self::Alone(criterion) => criterion.name,
        }
    }

    fn is_held_out(&self) -> bool {
        !matches!(self, Self::Alone(criterion) if !criterion.is_held_out)
    }
}

impl Scorer<ThenModel<Preprocessing, Model>, Features<'static>, Target> for Judge {
    fn score(
        &self,
        model: &ThenModel<Preprocessing, Model>,
        rows: &Rows<'_>,
    ) -> estimator::Result<f64> {
        match self {
            Self::Targets(judge) => judge.score(model.predict(rows.x())?, rows),
            Self::Alone(criterion) => {
                let x = model.first.transform(rows.x())?;
                (criterion.measure)(&model.second, &x, rows.weights())
            }
        }
    }

    fn greater_is_better(&self) -> bool {
        match self {
            Self::Targets(judge) => judge.measure.greater_is_better,
            Self::Alone(criterion) => criterion.greater_is_better,
        }
    }
}
