//! The commands, one in each file.

mod compare;
mod evaluate;
mod inspect;
mod libsvm;
mod predict;
mod sample;
mod train;
mod tune;

use clap::CommandFactory;
use clap_complete::Shell;

pub use libsvm::with_weights_joined;

use crate::{Arguments, failure::Result, report::Report, session::Session};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Fit a model, and report how well it does on rows that it has not seen
    Train(train::Train),
    /// Choose parameters by cross-validation, and fit a model with the best
    Tune(tune::Tune),
    /// Rank every suitable algorithm on the same folds, within --time-limit or else a minute
    Compare(compare::Compare),
    /// Write a model's prediction for each row of a file
    Predict(predict::Predict),
    /// Score a model on data with known targets
    Evaluate(evaluate::Evaluate),
    /// Describe a saved model
    Inspect(inspect::Inspect),
    /// Draw new rows from a mixture of Gaussians
    Sample(sample::Sample),
    /// Train as LIBSVM's svm-train does, with its flags and model file
    SvmTrain(libsvm::SvmTrain),
    /// Predict as LIBSVM's svm-predict does
    SvmPredict(libsvm::SvmPredict),
    /// Print the script that completes these commands in a shell
    Completions {
        /// The shell
        shell: Shell,
    },
}

impl Command {
    pub fn run(&self, session: &mut Session) -> Result<Report> {
        match self {
            Self::Train(command) => command.run(session),
            Self::Tune(command) => command.run(session),
            Self::Compare(command) => command.run(session),
            Self::Predict(command) => command.run(session),
            Self::Evaluate(command) => command.run(session),
            Self::Inspect(command) => command.run(session),
            Self::Sample(command) => command.run(session),
            Self::SvmTrain(command) => command.run(session),
            Self::SvmPredict(command) => command.run(session),
            Self::Completions { shell } => Ok(completions(*shell)),
        }
    }
}

fn completions(shell: Shell) -> Report {
    let (mut script, mut report) = (Vec::new(), Report::default());
    clap_complete::generate(shell, &mut Arguments::command(), "wideberth", &mut script);
    let script = String::from_utf8_lossy(&script);
    report.data("script", &*script);
    report.text(script);
    report
}
