//! `wideberth compare`.

mod race;

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use serde_json::json;
use wideberth::{
    IntoModel,
    estimator::{Error, Fit, Samples},
};

use crate::{
    algorithm::{Algorithm, TaskFlag},
    estimator::Pipeline,
    failure::{Failure, Result},
    families, plot,
    printf::brief,
    report::Report,
    scores::{self, FoldMeasure},
    session::Session,
    training::{Trained, Training, TrainingFlags},
    validation::{self, fold_count},
};
use race::{Race, Runner};

/// The time for the race without `--time-limit`.
const USUAL_TIME: Duration = Duration::from_secs(60);
/// The race's share of `--time-limit`: if the winner is then fitted to all rows, and if not.
const SHARES: (f64, f64) = (0.6, 0.85);

#[derive(clap::Args)]
pub struct Compare {
    /// The data, or - for standard input
    #[arg(value_name = "DATA")]
    path: PathBuf,
    #[command(flatten)]
    task: TaskFlag,
    /// Compare only these, separated by commas [default: all that suit the task]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    algorithms: Vec<String>,
    /// The number of folds [default: 5]
    #[arg(long, value_name = "N", value_parser = fold_count)]
    folds: Option<usize>,
    /// The score to rank by: any that a report shows, such as macro-f1 or mae [default: accuracy
    /// or r2]
    #[arg(long, value_name = "NAME")]
    score: Option<String>,
    #[command(flatten)]
    flags: TrainingFlags,
}

impl Compare {
    pub fn run(&self, session: &mut Session) -> Result<Report> {
        let mut training = Training::open(
            &self.flags,
            &self.path,
            &[&self.path],
            self.task.get(),
            session,
        )?;
        let (data, session) = (&training.data, training.session());
        let measures = FoldMeasure::all(data).collect();
        let judge = scores::choose(
            measures,
            |judge: &FoldMeasure| judge.measure.name,
            self.score.as_deref(),
            data.task,
        )?;
        let (score, folds) = (
            judge.measure.name,
            validation::usual_count(self.folds, data)?,
        );
        let race = Race {
            judge,
            rows: data.rows()?,
            folds: validation::folds(data, folds, session.seed)?,
        };
        let share = if self.flags.wants_model() {
            SHARES.0
        } else {
            SHARES.1
        };
        let limit = session
            .time_left()
            .map_or(USUAL_TIME, |left| left.mul_f64(share));
        let runners = race.run(self.entries(&training)?, limit, &session.context);
        let (winner, pipeline, scores) = match &runners[0] {
            Runner {
                name,
                pipeline: Ok(pipeline),
                outcome: Ok(scores),
                ..
            } => (*name, pipeline, scores),
            _ => {
                return Err(Failure::Other(format!(
                    "no algorithm has a score:{}",
                    reasons(&runners)
                )));
            }
        };

        let mut ranking = Report::default();
        ranking.add("score", score);
        ranking.add("folds", folds);
        ranking.add("best", winner);
        ranking.add("best_score", scores.mean());
        describe_runners(&runners, score, &mut ranking);
        let scored = runners
            .iter()
            .filter_map(|runner| Some((runner.name, runner.outcome.as_ref().ok()?)));
        let draw = || plot::ranking(score, &Vec::from_iter(scored));
        if !self.flags.wants_model() {
            self.flags.plot.write(draw)?;
            let mut report = Report::default();
            report.data("algorithm", winner);
            report.add("task", data.task.to_string());
            report.add("rows", data.x.len());
            data.describe_omissions(&mut report);
            report.append(ranking);
            return Ok(report);
        }

        let start = Instant::now();
        let trained = Trained {
            model: pipeline
                .fit_with(&race.rows, &session.context)?
                .into_model(),
            fit_time: start.elapsed(),
            report: ranking,
            held_out: None,
            plot: training.wants_plot().then(draw).transpose()?,
        };
        training.algorithm = winner;
        training.finish(trained)
    }

    /// The pipeline of each chosen algorithm, with its default parameters.
    fn entries(
        &self,
        training: &Training<'_>,
    ) -> Result<Vec<(&'static str, Result<Pipeline, Error>)>> {
        let task = training.data.task;
        let entry = |algorithm: &Algorithm| {
            let parameters = algorithm.parse(&[]).ok()?;
            parameters.task().is_none_or(|own| own == task).then(|| {
                let pipeline = training.pipeline(&*parameters);
                (
                    algorithm.name,
                    pipeline.map_err(|failure| Error::Data(failure.into_message())),
                )
            })
        };
        let mut entries = Vec::from_iter(families::algorithms().filter_map(entry));
        let names = Vec::from_iter(entries.iter().map(|&(name, _)| name));
        if let Some(unknown) = self
            .algorithms
            .iter()
            .find(|name| !names.contains(&name.as_str()))
        {
            return Err(Failure::Usage(format!(
                "--algorithms: {unknown:?} is not one of those for {task}: {}",
                names.join(", ")
            )));
        }
        entries.retain(|(name, _)| {
            self.algorithms.is_empty() || self.algorithms.iter().any(|own| own == name)
        });
        Ok(entries)
    }
}

fn reason(runner: &Runner) -> Option<String> {
    Some(match runner.outcome.as_ref().err()? {
        Error::TimeLimit => format!(
            "ran out of time after {:.1} s; raise --time-limit",
            runner.time.as_secs_f64()
        ),
        error => Failure::from(error.clone()).into_message(),
    })
}

/// A line for each runner without a score.
fn reasons(runners: &[Runner]) -> String {
    let line = |runner: &Runner| Some(format!("\n  {}: {}", runner.name, reason(runner)?));
    runners.iter().filter_map(line).collect()
}

fn describe_runners(runners: &[Runner], score: &str, report: &mut Report) {
    let (mut all, mut rows) = (Vec::new(), Vec::new());
    for runner in runners {
        let (name, seconds) = (runner.name, runner.time.as_secs_f64());
        let Ok(scores) = &runner.outcome else {
            all.push(json!({"algorithm": name, "error": reason(runner), "seconds": seconds}));
            continue;
        };
        let (mean, deviation, converged) =
            (scores.mean(), scores.deviation(), runner.has_converged());
        all.push(json!({"algorithm": name, "score": mean, "deviation": deviation, "seconds": seconds, "converged": converged}));
        let remark = if converged { "" } else { "not converged" };
        rows.push(vec![
            name.into(),
            brief(mean),
            brief(deviation),
            format!("{seconds:.3}"),
            remark.into(),
        ]);
    }
    report.data("ranking", all);
    let has_failures = rows.len() < runners.len();
    report.table(&["algorithm", score, "deviation", "seconds", ""], rows);
    if has_failures {
        report.paragraph(format_args!("Without a score:{}", reasons(runners)));
    }
}
