//! The `wideberth` program: arguments, reports, progress and plots. No algorithm lives here.
//!
//! A family of algorithms is one file in [`families`]. The [`commands`] know none of them: they
//! see an [`estimator::Estimator`] and the [`wideberth::Model`] that it fits.

mod algorithm;
mod arguments;
mod commands;
mod data;
mod describe;
mod doubts;
mod estimator;
mod failure;
mod families;
mod files;
mod memory;
mod places;
mod plot;
mod points;
mod predictions;
mod printf;
mod report;
mod scores;
mod sequences;
mod session;

mod training;
mod validation;

use std::process::ExitCode;

use clap::Parser;

use commands::Command;
use session::{Session, SessionFlags};

const EXAMPLES: &str = "\
Examples:
  wideberth train svc penguins.csv --target species -o penguins.model
  wideberth predict penguins.model new.csv -o predictions.csv
  wideberth tune svr houses.csv --target price --plot grid.svg";

/// Classical machine learning, from a data file to a tuned, saved model.
#[derive(Parser)]
#[command(name = "wideberth", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    session: SessionFlags,
}

fn main() -> ExitCode {
    let Arguments { command, session } = arguments::parse();
    let run = |mut session: Session| {
        let report = command.run(&mut session)?;
        session.finish(&report)
    };
    match Session::start(session).and_then(run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.announce().into(),
    }
}
