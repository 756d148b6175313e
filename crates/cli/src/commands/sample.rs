//! `wideberth sample`.

use std::path::PathBuf;

use wideberth::{Model, Predictor, io::CsvWriter, vectors::Rows};

use crate::{
    describe::feature_namer,
    failure::{Failure, Result},
    points::Units,
    report::Report,
    session::Session,
};

#[derive(clap::Args)]
pub struct Sample {
    /// A model that `train gmm` saved
    model: PathBuf,
    /// The number of rows to draw
    #[arg(long, value_name = "N", default_value_t = 100)]
    rows: usize,
    /// The CSV file to write, or - for standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
}

impl Sample {
    pub fn run(&self, session: &mut Session) -> Result<Report> {
        session.check_files(&[&self.model], &[Some(&self.output)])?;
        let model = Model::load(&self.model)?;
        let Predictor::Gmm(mixture) = &model.predictor else {
            return Err(Failure::Other(format!(
                "{}: rows can be drawn from a gmm model, but this is {}",
                self.model.display(),
                model.algorithm()
            )));
        };
        let (points, components) = mixture.sample(self.rows, session.seed)?;
        let end = mixture.centres().columns();
        let (columns, units) = (end - points.columns()..end, Units::new(&model, end));

        let names = columns.clone().map(feature_namer(&model));
        let header = ["component".to_owned()].into_iter().chain(names);
        let mut writer = CsvWriter::create(&self.output, header)?;
        for (point, component) in points.rows().zip(components) {
            let values = columns
                .clone()
                .zip(point)
                .map(|(column, &value)| units.of(column, value));
            writer.row([component], &Vec::from_iter(values))?;
        }
        writer.commit()?;

        let mut report = Report::default();
        report.data("algorithm", model.algorithm());
        report.data("rows", self.rows);
        Ok(report)
    }
}
