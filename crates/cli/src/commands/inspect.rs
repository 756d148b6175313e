//! `wideberth inspect`.

use std::path::PathBuf;

use wideberth::{Model, Stage, estimator::Kind};

use crate::{
    describe,
    failure::Result,
    plot::{self, PlotFlag},
    report::Report,
    session::Session,
};

#[derive(clap::Args)]
pub struct Inspect {
    /// A Wideberth or LIBSVM model file
    model: PathBuf,
    #[command(flatten)]
    plot: PlotFlag,
}

impl Inspect {
    pub fn run(&self, session: &mut Session) -> Result<Report> {
        session.check_files(&[&self.model], &[self.plot.path.as_deref()])?;
        let model = Model::load(&self.model)?;
        let mut report = Report::default();
        report.add("algorithm", model.algorithm());
        report.add("task", model.task().to_string());
        report.add("format", model.origin.format.as_deref());
        report.add("target", model.origin.target.as_deref());
        if let Some(encoder) = model.preprocessing.encoder() {
            let schema = encoder.schema();
            let columns = schema.fields().iter().map(|field| field.name.as_str());
            let categorical = Vec::from_iter(schema.names(Kind::Category));
            report.add("columns", Vec::from_iter(columns));
            report.add(
                "categorical",
                Some(categorical).filter(|names| !names.is_empty()),
            );
            report.add("features", encoder.features());
        }
        let stages = Vec::from_iter(model.preprocessing.0.iter().flat_map(actions));
        report.add(
            "preprocessing",
            Some(stages).filter(|stages| !stages.is_empty()),
        );
        describe::convergence(&model, &mut report);
        describe::model(&model, &mut report);
        self.plot
            .write(|| plot::of_family(&model, None)?.ok_or_else(plot::nothing))?;
        Ok(report)
    }
}

/// What a step does.
fn actions(stage: &Stage) -> Vec<&'static str> {
    match stage {
        Stage::Encode(encoder) => {
            let has = |kind| encoder.schema().names(kind).next().is_some();
            let maps = encoder.affine_maps();
            let scales = maps
                .iter()
                .any(|map| (map.factor, map.offset) != (1.0, 0.0));
            let actions = [
                has(Kind::Number).then_some("impute"),
                scales.then_some("scale"),
                has(Kind::Category).then_some("one-hot"),
            ];
            actions.into_iter().flatten().collect()
        }
        Stage::Impute(_) => vec!["impute"],
        Stage::Scale(_) => vec!["scale"],
        Stage::Normalize(_) => vec!["normalize"],
        Stage::Polynomial(_) => vec!["polynomial"],
        Stage::DropSerial => vec!["drop serial number"],
    }
}
