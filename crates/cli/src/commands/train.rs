//! `wideberth train`.

use std::time::{Duration, Instant};

use wideberth::{IntoModel, estimator::Fit};

use crate::{
    algorithm::Chosen,
    estimator::Pipeline,
    failure::Result,
    report::Report,
    scores::Predicted,
    session::Session,
    training::{Trained, Training, TrainingFlags},
    validation::{Validation, fold_count},
};

#[derive(clap::Args)]
#[command(mut_args(|flag| flag.global(true)))]
pub struct Train {
    #[command(subcommand)]
    chosen: Chosen,
    /// Cross-validate on this many folds, however long it takes [default: 5, if that is quick and
    /// there is no --test]
    #[arg(long, value_name = "N", value_parser = fold_count, help_heading = "Results")]
    folds: Option<usize>,
    /// Skip the validation score
    #[arg(long, conflicts_with = "folds", help_heading = "Results")]
    no_validation: bool,
    #[command(flatten)]
    flags: TrainingFlags,
}

impl Train {
    pub fn run(&self, session: &mut Session) -> Result<Report> {
        let training = Training::start(&self.flags, &self.chosen, session)?;
        let parameters = self.chosen.parameters(&[])?;

        let start = Instant::now();
        let pipeline = training.pipeline(&*parameters)?;
        let fitted = pipeline.fit_with(&training.data.rows()?, &training.session().context);
        let fit_time = start.elapsed();

        training.finish(Trained {
            model: fitted
                .map_err(|error| training.explain(error))?
                .into_model(),
            fit_time,
            report: Report::default(),
            held_out: self.validate(&training, &pipeline, fit_time),
            plot: None,
        })
    }

    /// Held-out predictions, unless they are not wanted, not cheap or not possible.
    fn validate(
        &self,
        training: &Training<'_>,
        pipeline: &Pipeline,
        fit_time: Duration,
    ) -> Option<(String, Predicted)> {
        let (data, session) = (&training.data, training.session());
        let validation = match self.folds {
            Some(count) => Validation::Folds(count),
            None if self.no_validation || training.test.is_some() => return None,
            None => Validation::affordable(data.task, fit_time)?,
        };
        // The other half of the time is for saving the model that is already fitted.
        let context = (session.time_left().into_iter())
            .fold(session.context.clone(), |context, left| {
                context.time_limit(left / 2)
            });
        let predicted = validation.predict(pipeline, data, session.seed, &context);
        let explain = |error| session.note(&format!("there is no validation score: {error}"));
        Some((validation.name(), predicted.map_err(explain).ok()?))
    }
}
