//! `wideberth evaluate`.

use std::{path::PathBuf, time::Instant};

use wideberth::Model;

use crate::{
    data::{DataFlags, needs_target, no_target},
    failure::Result,
    families,
    plot::{self, PlotFlag},
    predictions::Applied,
    report::Report,
    session::Session,
};

#[derive(clap::Args)]
pub struct Evaluate {
    /// A Wideberth or LIBSVM model file
    model: PathBuf,
    /// Rows with their targets, or - for standard input
    data: PathBuf,
    /// Write CSV with a prediction for each row
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,
    #[command(flatten)]
    plot: PlotFlag,
    #[command(flatten)]
    flags: DataFlags,
}

impl Evaluate {
    pub fn run(&self, session: &mut Session) -> Result<Report> {
        let outputs = [&self.predictions, &self.plot.path].map(Option::as_deref);
        session.check_files(&[&self.model, &self.data], &outputs)?;
        let model = Model::load(&self.model)?;
        let target = (self.flags.target.as_ref()).or(model.origin.target.as_ref());

        let start = Instant::now();
        let data = self
            .flags
            .read_for(&self.data, (&model).into(), target.cloned())?;
        let read_time = start.elapsed();
        if needs_target(data.task) && !data.has_targets() {
            return Err(no_target(None));
        }
        let applied = Applied::new(&model, &data)?;

        let mut report = Report::default();
        report.add("algorithm", model.algorithm());
        report.seconds("read_seconds", read_time);
        let mut scores = applied.describe(&model, session)?;
        families::judge_clusters(&model, &applied, &mut scores);
        report.section("test", "Test", scores);
        self.plot
            .write(|| plot::results(&model, &data, "test", &applied.scored))?;
        if let Some(path) = &self.predictions {
            applied.write(path, &model, None)?;
        }
        Ok(report)
    }
}
