//! `--plot`: an SVG that suits the result.

pub mod chart;
mod counts;
mod heat;
mod ranking;
mod scatter;
mod tree;

use std::{io::Write, path::PathBuf};

use wideberth::{Model, Task, io::write_atomically};

pub use counts::{distribution, histogram};
pub use heat::grid;
pub use ranking::ranking;
pub use scatter::{drawn_rows, is_planar};
pub use tree::tree;

use crate::{
    data::Dataset,
    failure::{Failure, Result},
    families::FAMILIES,
    scores::Predicted,
};

#[derive(clap::Args)]
pub struct PlotFlag {
    /// Draw the result
    #[arg(long = "plot", id = "plot", value_name = "FILE.svg", value_parser = svg_path)]
    pub path: Option<PathBuf>,
}

fn svg_path(name: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(name);
    let is_svg = path
        .extension()
        .is_none_or(|ending| ending.eq_ignore_ascii_case("svg"));
    is_svg
        .then_some(path)
        .ok_or("plots are SVG, so the name must end in .svg")
}

impl PlotFlag {
    /// Writes what `draw` gives, if a plot was asked for.
    pub fn write(&self, draw: impl FnOnce() -> Result<String>) -> Result<()> {
        if let Some(path) = &self.path {
            let svg = draw()?;
            write_atomically(path, |file| file.write_all(svg.as_bytes()))?;
        }
        Ok(())
    }
}

pub fn nothing() -> Failure {
    Failure::Other("--plot: there is nothing to draw for this model".into())
}

/// The plot that the model's own family offers.
pub fn of_family(model: &Model, data: Option<&Dataset>) -> Result<Option<String>> {
    let mut offers = FAMILIES.iter().map(|family| (family.plot)(model, data));
    offers.find_map(Result::transpose).transpose()
}

/// The plot of a model with `data`. `source` says which rows were `predicted`.
pub fn results(
    model: &Model,
    data: &Dataset,
    source: &str,
    predicted: &Predicted,
) -> Result<String> {
    if let Some(svg) = of_family(model, Some(data))? {
        return Ok(svg);
    }
    match (data.task, &predicted.truth) {
        (Task::Regression, Some(_)) => scatter::against_actual(source, predicted),
        (task, _) if task != Task::Regression && is_planar(data) => scatter::regions(model, data),
        (_, Some(_)) => heat::confusion(source, predicted),
        (_, None) => distribution(&format!("Predictions ({source})"), &predicted.values),
    }
}
