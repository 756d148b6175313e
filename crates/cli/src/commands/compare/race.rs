//! Cross-validating many pipelines within one time limit.
//!
//! Each gets an equal share of the time that is left, so what a quick one spares goes to the rest.
//! Those that ran out then go on, with the folds that they finished, in what remains.

use std::{
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use wideberth::{
    IntoModel, Model, Value,
    estimator::{Context, Error, Fit, Fold, Result, Samples},
    pipeline::FoldScores,
};

use crate::{
    estimator::{Pipeline, Rows},
    scores::FoldMeasure,
};

/// Predicting cannot be interrupted, so it goes in batches that grow until one takes this long.
const BATCH_TIME: Duration = Duration::from_millis(20);
const FIRST_BATCH: usize = 256;

/// One algorithm in the race.
pub struct Runner {
    pub name: &'static str,
    pub pipeline: Result<Pipeline>,
    /// The score on each fold that is done.
    done: Vec<OnceLock<f64>>,
    has_converged: AtomicBool,
    pub time: Duration,
    pub outcome: Result<FoldScores>,
}

impl Runner {
    /// Whether every fit so far has converged.
    pub fn has_converged(&self) -> bool {
        self.has_converged.load(Ordering::Relaxed)
    }
}

/// What all runners are judged on.
pub struct Race<'a> {
    pub rows: Rows<'a>,
    pub folds: Vec<Fold>,
    pub judge: FoldMeasure,
}

impl Race<'_> {
    /// The runners with their outcomes: the best first, and those without a score last.
    pub fn run(
        &self,
        entries: Vec<(&'static str, Result<Pipeline>)>,
        limit: Duration,
        context: &Context,
    ) -> Vec<Runner> {
        let (start, count) = (Instant::now(), entries.len());
        let mut runners = Vec::from_iter(entries.into_iter().map(|(name, pipeline)| Runner {
            name,
            pipeline,
            done: vec![OnceLock::new(); self.folds.len()],
            has_converged: true.into(),
            time: Duration::ZERO,
            outcome: Err(Error::TimeLimit),
        }));
        let is_due = |runner: &&mut Runner| runner.outcome == Err(Error::TimeLimit);
        for _round in 0..2 {
            let mut due = Vec::from_iter(runners.iter_mut().filter(is_due));
            // The nearer one came to finishing, the more time it is likely to leave to the others.
            due.sort_by_key(|runner| {
                runner
                    .done
                    .iter()
                    .filter(|score| score.get().is_none())
                    .count()
            });
            for (waiting, runner) in (1..=due.len()).rev().zip(due) {
                context.report(runner.name, 1.0 - waiting as f64 / count as f64);
                let share = limit.saturating_sub(start.elapsed()) / waiting as u32;
                let begun = Instant::now();
                runner.outcome = self.validate(runner, &context.for_parts(1).time_limit(share));
                runner.time += begun.elapsed();
            }
        }
        let sign = if self.judge.measure.greater_is_better {
            -1.0
        } else {
            1.0
        };
        let key = |runner: &Runner| {
            runner
                .outcome
                .as_ref()
                .map_or(f64::INFINITY, |scores| sign * scores.mean())
        };
        runners.sort_by(|a, b| key(a).total_cmp(&key(b)));
        runners
    }

    fn validate(&self, runner: &Runner, context: &Context) -> Result<FoldScores> {
        let pipeline = runner.pipeline.as_ref().map_err(Clone::clone)?;
        let scores = context.run_parts("folds", self.folds.len(), |fold, context| {
            if let Some(&score) = runner.done[fold].get() {
                return Ok(score);
            }
            let Fold { train, test } = &self.folds[fold];
            let model = pipeline
                .fit_with(&self.rows.select(train)?, context)?
                .into_model();
            let has_converged = model.report().is_none_or(|fit| fit.converged());
            runner
                .has_converged
                .fetch_and(has_converged, Ordering::Relaxed);
            let values = self.predict(&model, test, context)?;
            let score = self.judge.score(values, &self.rows.select(test)?)?;
            Ok(*runner.done[fold].get_or_init(|| score))
        })?;
        FoldScores::new(scores)
    }

    fn predict(&self, model: &Model, mut rows: &[usize], context: &Context) -> Result<Vec<Value>> {
        let (mut values, mut size) = (Vec::new(), FIRST_BATCH);
        while let Some(batch) = rows
            .split_off(..size.min(rows.len()))
            .filter(|batch| !batch.is_empty())
        {
            context.check()?;
            let start = Instant::now();
            values.extend(model.predict(&self.rows.x().select(batch))?);
            size *= if start.elapsed() < BATCH_TIME { 4 } else { 1 };
        }
        Ok(values)
    }
}
