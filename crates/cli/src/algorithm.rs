//! What a family tells the commands about its algorithms.

use std::{
    ffi::OsString,
    fmt::Display,
    path::{Path, PathBuf},
};

use clap::{
    Arg, ArgMatches, Args, Command, FromArgMatches, Subcommand, error::ErrorKind,
    parser::ValueSource, value_parser,
};
use wideberth::{Features, Model, Task, estimator};

use crate::{
    data::{DataFlags, Dataset},
    estimator::{Estimator, Prepare},
    failure::{Failure, Result},
    families,
    report::Report,
    session::Session,
};

/// The algorithms of one crate, and how their models are shown. Each function is offered every
/// model, and passes over those of other families.
pub struct Family {
    pub algorithms: &'static [Algorithm],
    /// Adds to the report's `model` section.
    pub describe: fn(&Model, &mut Report),
    /// After a fit, warns of what makes it doubtful, and adds to the report what needs the
    /// training rows.
    pub review: fn(&Model, &Dataset, &Session, &mut Report),
    /// An SVG of the model, with its data unless the command is `inspect`. `None` leaves the
    /// choice to the task.
    pub plot: fn(&Model, Option<&Dataset>) -> Result<Option<String>>,
}

/// The flags of one algorithm.
pub trait Parameters {
    /// What it predicts; `None` leaves classification or regression to the target.
    fn task(&self) -> Option<Task>;

    /// Whether a table's columns are standardised unless `--scale` says otherwise.
    fn is_scaled(&self) -> bool {
        true
    }

    /// Finishes reading `data`, where that depends on the flags, as a tagger's attributes do.
    fn index(&self, _data: &mut Dataset, _session: &Session) -> Result<()> {
        Ok(())
    }

    /// Whether the fit is the same in any units, so that `--scale` is passed over.
    fn is_scale_free(&self) -> bool {
        false
    }

    /// Whether the model can make up for a shift of the columns. If not, scaling only divides them.
    fn has_intercept(&self) -> bool {
        true
    }

    fn estimator(&self, setup: &Setup<'_>) -> Result<Estimator>;

    /// What `tune` tries without `--grid`. Flags that the user gave are dropped from it.
    fn grid(&self, setup: &Setup<'_>) -> Result<Vec<Axis>>;

    /// How `tune` judges a model without targets.
    fn criterion(&self) -> Option<Criterion> {
        None
    }
}

/// The flag of whatever can either classify or regress.
#[derive(Args)]
pub struct TaskFlag {
    /// Whether the target holds classes or numbers [default: as it looks]
    #[arg(long, value_name = "classify|regress", value_parser = task)]
    task: Option<Task>,
}

fn task(name: &str) -> Result<Task, &'static str> {
    match name {
        "classify" | "classification" => Ok(Task::Classification),
        "regress" | "regression" => Ok(Task::Regression),
        _ => Err("expected classify or regress"),
    }
}

impl TaskFlag {
    pub fn get(&self) -> Option<Task> {
        self.task
    }
}

/// What an algorithm may know besides its flags.
pub struct Setup<'a> {
    pub data: &'a Dataset,
    /// How the data was read.
    pub flags: &'a DataFlags,
    pub prepare: Prepare,
    pub seed: u64,
    /// Whether `--probabilities` was given.
    pub probabilities: bool,
}

/// A score that needs no targets.
pub struct Criterion {
    pub name: &'static str,
    pub greater_is_better: bool,
    /// Whether it is taken on held-out folds, or else on the training rows.
    pub is_held_out: bool,
    /// Scores a model on preprocessed rows.
    pub measure: fn(&Model, &Features<'static>, Option<&[f64]>) -> estimator::Result<f64>,
}

/// A flag, and the values to try for it.
#[derive(Debug, Clone)]
pub struct Axis {
    pub flag: String,
    pub values: Vec<String>,
}

impl Axis {
    pub fn new(flag: &str, values: impl IntoIterator<Item = impl Display>) -> Self {
        Self {
            flag: flag.into(),
            values: values.into_iter().map(|value| value.to_string()).collect(),
        }
    }
}

/// An algorithm on the command line.
pub struct Algorithm {
    pub name: &'static str,
    about: &'static str,
    add_flags: fn(Command) -> Command,
    read_flags: fn(&ArgMatches) -> Result<Box<dyn Parameters>, clap::Error>,
}

impl Algorithm {
    /// The algorithm with the flags `P`.
    pub const fn new<P: Args + Parameters + 'static>(
        name: &'static str,
        about: &'static str,
    ) -> Self {
        Self {
            name,
            about,
            add_flags: P::augment_args,
            read_flags: |matches| Ok(Box::new(P::from_arg_matches(matches)?)),
        }
    }

    fn command(&self) -> Command {
        let command = Command::new(self.name).next_help_heading("Parameters");
        (self.add_flags)(command)
            .mut_args(with_usual_spellings)
            .about(self.about)
            .long_about(None)
            .allow_negative_numbers(true)
    }

    /// The parameters that `flags` such as `--c=10` set.
    pub fn parse(&self, flags: &[OsString]) -> Result<Box<dyn Parameters>> {
        let matches = self
            .command()
            .no_binary_name(true)
            .try_get_matches_from(flags);
        let parameters = matches.and_then(|matches| (self.read_flags)(&matches));
        parameters.map_err(|error| {
            let message = error.to_string();
            let reason = message.split("\n\n").next().unwrap_or_default();
            Failure::usage(reason.trim_start_matches("error: "))
        })
    }

    pub fn flag_names(&self) -> Vec<String> {
        let command = self.command();
        let names = command.get_arguments().filter_map(Arg::get_long);
        names.map(String::from).collect()
    }

    /// `message` with this algorithm's flags in place of the library's names for them.
    pub fn in_own_words(&self, mut message: String) -> String {
        for flag in self.command().get_arguments() {
            let own = format!("--{}", flag.get_long().unwrap_or_default());
            for alias in flag.get_visible_aliases().unwrap_or_default() {
                message = message.replace(&format!("--{alias} "), &format!("{own} "));
            }
            if flag.get_id().as_str().contains('_') {
                message = message.replace(&format!(" {}", flag.get_id()), &format!(" {own}"));
            }
        }
        message
    }
}

/// Lets a flag of one letter be written as other programs have it: `-k`, `-c`, `-C` or `--C`.
fn with_usual_spellings(flag: Arg) -> Arg {
    match flag.get_long() {
        Some("c") => flag.short('c').short_alias('C').alias("C"),
        Some("k") => flag.short('k'),
        _ => flag,
    }
}

/// `ALGORITHM DATA [parameters]`, as `train` and `tune` take it.
pub struct Chosen {
    pub algorithm: &'static Algorithm,
    pub data: PathBuf,
    /// The name and value of each parameter that was given.
    given: Vec<(String, Option<OsString>)>,
    /// The files that parameters name.
    files: Vec<PathBuf>,
}

impl Chosen {
    /// The parameters that were given, with further `(flag, value)` pairs.
    pub fn parameters(&self, more: &[(String, String)]) -> Result<Box<dyn Parameters>> {
        let given = self.given.iter().map(|(name, value)| {
            let mut flag = OsString::from(format!("--{name}"));
            flag.extend(value.iter().flat_map(|value| ["=".into(), value.clone()]));
            flag
        });
        let more = (more.iter()).map(|(name, value)| format!("--{name}={value}").into());
        self.algorithm.parse(&Vec::from_iter(given.chain(more)))
    }

    pub fn is_given(&self, flag: &str) -> bool {
        self.given.iter().any(|(name, _)| name == flag)
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().chain([&self.data]).map(PathBuf::as_path)
    }
}

const DATA: &str = "DATA";

impl Subcommand for Chosen {
    fn augment_subcommands(command: Command) -> Command {
        let data = Arg::new(DATA)
            .required(true)
            .value_parser(value_parser!(PathBuf))
            .help_heading("Arguments")
            .help("The training data, or - for standard input");
        command
            .subcommands(families::algorithms().map(|algorithm| algorithm.command().arg(&data)))
            .subcommand_value_name("ALGORITHM")
            .subcommand_help_heading("Algorithms")
            .disable_help_subcommand(true)
    }

    fn augment_subcommands_for_update(command: Command) -> Command {
        Self::augment_subcommands(command)
    }

    fn has_subcommand(name: &str) -> bool {
        families::find(name).is_some()
    }
}

impl FromArgMatches for Chosen {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let chosen = || {
            let (name, matches) = matches.subcommand()?;
            let mut chosen = Self {
                algorithm: families::find(name)?,
                data: matches.get_one::<PathBuf>(DATA)?.clone(),
                given: Vec::new(),
                files: Vec::new(),
            };
            for flag in chosen.algorithm.command().get_arguments() {
                let (id, name) = (flag.get_id().as_str(), flag.get_long()?);
                if matches.value_source(id) == Some(ValueSource::CommandLine) {
                    let has_value = flag.get_action().takes_values();
                    let values = matches
                        .get_raw(id)?
                        .map(|raw| has_value.then(|| raw.into()));
                    chosen
                        .given
                        .extend(values.map(|value| (name.into(), value)));
                    let file = matches.try_get_one::<PathBuf>(id).unwrap_or_default();
                    chosen.files.extend(file.cloned());
                }
            }
            Some(chosen)
        };
        chosen().ok_or_else(|| clap::Error::new(ErrorKind::MissingSubcommand))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|chosen| *self = chosen)
    }
}
