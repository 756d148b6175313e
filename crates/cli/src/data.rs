//! Reading the data that a command names, whatever its format.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use wideberth::{
    Features, Model, Origin, Task, Value,
    estimator::{self, Data, Samples, Schema},
    io::{self, Class, CsvOptions, Decimal, Format, Input, LibsvmData, LibsvmReader, TableData},
    ssvm::{Corpus, Template},
};

use crate::{
    estimator::{Rows, Target},
    failure::{Failure, Result},
    report::Report,
    sequences::{self, Source},
};

/// The most whole numbers that a target can take and still be inferred to be classes.
pub const MAX_INFERRED_CLASSES: usize = 30;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Data")]
pub struct DataFlags {
    /// The column to predict
    #[arg(long, value_name = "COLUMN")]
    pub target: Option<String>,
    /// The column of row weights
    #[arg(long, value_name = "COLUMN")]
    pub weight: Option<String>,
    /// Columns to leave out, separated by commas
    #[arg(long, value_name = "COLUMNS")]
    ignore: Vec<String>,
    /// Columns that hold categories, even if they look like numbers
    #[arg(long, value_name = "COLUMNS")]
    categorical: Vec<String>,
    /// The data's format [default: by the extension, or else the first lines]
    #[arg(long, value_parser = format_parser())]
    pub format: Option<Format>,
    /// The first row is data, and the columns are called 1, 2, …
    #[arg(long)]
    no_header: bool,
    /// The first row names the columns, even if it looks like data
    #[arg(long, conflicts_with = "no_header")]
    header: bool,
    /// The decimal mark, where the file leaves it in doubt
    #[arg(long, value_name = "point|comma")]
    decimal: Option<Decimal>,
    /// The text encoding, such as windows-1252 [default: UTF-8, or by the byte-order mark]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Hold the data in single precision, which halves its memory
    #[arg(long)]
    float32: bool,
}

fn format_parser() -> impl clap::builder::TypedValueParser<Value = Format> {
    use clap::builder::{PossibleValuesParser, TypedValueParser};
    PossibleValuesParser::new(Format::ALL.map(Format::name)).try_map(|name| name.parse::<Format>())
}

/// The rows of a file, with targets for a task.
pub struct Dataset {
    pub task: Task,
    /// The rows that have a target, or all rows if the task needs none.
    pub x: Features<'static>,
    pub targets: Vec<Target>,
    pub weights: Option<Vec<f64>>,
    /// Every row, for which predictions are written.
    pub all_rows: Features<'static>,
    /// For each row of `x`, its position in `all_rows`.
    pub positions: Vec<usize>,
    pub origin: Origin,
    left_out: Vec<io::LeftOut>,
    /// Present if the rows are sequences.
    pub source: Option<Source>,
}

/// What data must look like to suit a model.
#[derive(Clone, Copy)]
pub struct Expected<'a> {
    pub task: Task,
    pub origin: &'a Origin,
    pub schema: Option<&'a Schema>,
}

impl<'a> From<&'a Model> for Expected<'a> {
    fn from(model: &'a Model) -> Self {
        Self {
            task: model.task(),
            origin: &model.origin,
            schema: model.preprocessing.schema(),
        }
    }
}

pub type Batches = Box<dyn Iterator<Item = io::Result<Features<'static>>>>;

impl DataFlags {
    /// Reads training data. Without a `task`, the target decides between classes and numbers.
    pub fn read(&self, path: &Path, task: Option<Task>) -> Result<Dataset> {
        if task == Some(Task::Tagging) {
            return sequences::read(self, path, None, true);
        }
        match self.open_rows(path)? {
            (input, Format::Libsvm) => Dataset::of_libsvm(self.libsvm(input)?.read()?, task),
            (input, _) => {
                let table = self.options(self.target.clone(), task).read(input)?;
                if table.target_name().is_none() && task.is_none_or(needs_target) {
                    return Err(no_target(Some(table.x.schema())));
                }
                Dataset::of_table(table, task)
            }
        }
    }

    /// Reads data for a model, with this `target` column if it is a table.
    pub fn read_for(
        &self,
        path: &Path,
        expected: Expected<'_>,
        target: Option<String>,
    ) -> Result<Dataset> {
        if expected.task == Task::Tagging {
            let labelled = target.is_some() || expected.origin.target.is_none();
            return sequences::read(self, path, Some(expected.origin), labelled);
        }
        let task = Some(expected.task);
        match self.open_for(path, expected)? {
            (input, Format::Libsvm) => Dataset::of_libsvm(self.libsvm(input)?.read()?, task),
            (input, _) => {
                let options = self.options(target, task);
                let table = match expected.schema {
                    Some(schema) => options.read_matching(input, schema),
                    None => options.read(input),
                };
                Dataset::of_table(table?, task)
            }
        }
    }

    /// Reads the samples for a model, a few megabytes at a time.
    pub fn batches(&self, path: &Path, expected: Expected<'_>) -> Result<Batches> {
        if expected.task == Task::Tagging {
            return sequences::batches(self, path, expected.origin);
        }
        let rows = |table: io::Result<TableData>| Ok(Features::Table(table?.all_rows));
        Ok(match (self.open_for(path, expected)?, expected.schema) {
            ((input, Format::Libsvm), _) => {
                let batches = self.libsvm(input)?.batches();
                Box::new(batches.map(|batch| Ok(Features::Matrix(batch?.x))))
            }
            ((input, _), Some(schema)) => {
                Box::new(self.options(None, None).batches(input, schema)?.map(rows))
            }
            // Without names to go by, the columns are typed on all their cells.
            ((input, _), None) => {
                let table = self.options(self.target.clone(), None).read(input);
                Box::new(std::iter::once(rows(table)))
            }
        })
    }

    pub fn open(&self, path: &Path) -> Result<(Input, Format)> {
        let mut input = Input::open_encoded(path, self.encoding.as_deref())?;
        let format = self.format.map_or_else(|| Format::detect(&mut input), Ok)?;
        Ok((input, format))
    }

    /// Opens a table or LIBSVM data.
    fn open_rows(&self, path: &Path) -> Result<(Input, Format)> {
        match self.open(path)? {
            (input, format) if format.has_sequences() => Err(Failure::Other(format!(
                "{}: {format} data holds sequences, which only the algorithm `sequence` takes",
                input.name()
            ))),
            opened => Ok(opened),
        }
    }

    /// Formats number their columns differently, so mixing them would shift the features.
    fn open_for(&self, path: &Path, expected: Expected<'_>) -> Result<(Input, Format)> {
        let (input, format) = self.open_rows(path)?;
        let table = expected.schema.map(|_| Format::Csv.name());
        match expected.origin.format.as_deref().or(table) {
            Some(trained) if trained != format.name() => {
                Err(other_format(input.name(), format, trained))
            }
            _ => Ok((input, format)),
        }
    }

    fn options(&self, target: Option<String>, task: Option<Task>) -> CsvOptions {
        CsvOptions {
            header: (self.header || self.no_header).then_some(self.header),
            decimal: self.decimal,
            target,
            weight: self.weight.clone(),
            weighs_all_rows: !task.is_none_or(needs_target),
            ignore: self.ignored(),
            categorical: column_names(&self.categorical),
            float32: self.float32,
        }
    }

    pub fn ignored(&self) -> Vec<String> {
        column_names(&self.ignore)
    }

    /// The flags about a table's columns that were given.
    pub fn table_flags(&self) -> impl Iterator<Item = &'static str> {
        let for_tables = [
            ("--target", self.target.is_some()),
            ("--weight", self.weight.is_some()),
            ("--ignore", !self.ignore.is_empty()),
            ("--categorical", !self.categorical.is_empty()),
        ];
        for_tables
            .into_iter()
            .filter_map(|(flag, is_given)| is_given.then_some(flag))
    }

    fn libsvm(&self, input: Input) -> Result<LibsvmReader> {
        match self.table_flags().next() {
            Some(flag) => Err(Failure::Usage(format!(
                "{flag} is for tables, but {} is LIBSVM data; drop it, or pass --format csv",
                input.name()
            ))),
            None => Ok(LibsvmReader::new(input).float32(self.float32)),
        }
    }
}

/// The error for data in another format than the model was `trained` on.
pub fn other_format(file: &str, format: Format, trained: &str) -> Failure {
    Failure::Other(format!(
        "{file}: this looks like {format} data, but the model is for {trained} data; convert it, \
         or pass --format {trained}"
    ))
}

/// The names in lists such as `a,b`, where `\,` is a comma within a name.
fn column_names(lists: &[String]) -> Vec<String> {
    // No argument can hold a NUL.
    let list = lists.join(",").replace("\\,", "\0");
    let names = list.split(',').filter(|name| !name.is_empty());
    names.map(|name| name.replace('\0', ",")).collect()
}

pub fn needs_target(task: Task) -> bool {
    !matches!(task, Task::Novelty | Task::Clustering)
}

/// The error for a missing `--target`, which suggests the last of any columns.
pub fn no_target(schema: Option<&Schema>) -> Failure {
    let fields = schema.map_or(&[][..], Schema::fields);
    let example = fields
        .last()
        .map(|field| format!(", such as --target {:?}", field.name));
    let example = example.unwrap_or_default();
    Failure::Usage(format!("name the column to predict with --target{example}"))
}

impl Dataset {
    pub fn of_libsvm(data: LibsvmData, task: Option<Task>) -> Result<Self> {
        let (task, targets) = targets(task, &|| Ok(data.targets.clone()), &|| data.classes())?;
        let origin = Origin {
            format: Some(Format::Libsvm.name().into()),
            numbered_from_one: data.x.features() < data.x.columns(),
            ..Origin::default()
        };
        Ok(Self::new(task, Features::Matrix(data.x), targets, origin))
    }

    fn of_table(table: TableData, task: Option<Task>) -> Result<Self> {
        let (task, targets) = match (table.target_name(), task) {
            (None, Some(task)) => (task, None),
            _ => targets(task, &|| table.targets(), &|| table.classes())?,
        };
        let origin = Origin {
            format: Some(Format::Csv.name().into()),
            target: table.target_name().map(String::from),
            ..Origin::default()
        };
        let mut data = Self {
            weights: table.weights,
            all_rows: Features::Table(table.all_rows),
            positions: table.positions,
            left_out: table.left_out,
            ..Self::new(task, Features::Table(table.x), targets, origin)
        };
        if !needs_target(task) {
            data.take_unlabelled_rows();
        }
        Ok(data)
    }

    fn take_unlabelled_rows(&mut self) {
        let mut targets = vec![None; self.all_rows.len()];
        for (&row, target) in self.positions.iter().zip(self.targets.drain(..)) {
            targets[row] = target;
        }
        self.x = self.all_rows.clone();
        self.positions = (0..targets.len()).collect();
        self.targets = targets;
    }

    /// Rows without weights, none of which was dropped.
    pub fn new(
        task: Task,
        x: Features<'static>,
        targets: Option<Vec<Value>>,
        origin: Origin,
    ) -> Self {
        Self {
            task,
            targets: match targets {
                Some(targets) => targets.into_iter().map(Some).collect(),
                None => vec![None; x.len()],
            },
            weights: None,
            all_rows: x.clone(),
            positions: (0..x.len()).collect(),
            x,
            origin,
            left_out: Vec::new(),
            source: None,
        }
    }

    pub fn rows(&self) -> estimator::Result<Rows<'_>> {
        Data::new(&self.x, &self.targets)?.with_weights(self.weights.as_deref())
    }

    /// The attributes of sequences, and the template that made them.
    pub fn extracted(&self) -> Option<&(Arc<Corpus>, Option<Template>)> {
        self.source.as_ref()?.extracted.as_ref()
    }

    pub fn has_targets(&self) -> bool {
        self.targets.iter().any(Option::is_some)
    }

    /// What other data must look like to suit a model of these rows.
    pub fn expected(&self) -> Expected<'_> {
        Expected {
            task: self.task,
            origin: &self.origin,
            schema: match &self.x {
                Features::Table(table) => Some(table.schema()),
                _ => None,
            },
        }
    }

    /// Reports the tokens of sequences, and the rows and columns that were not used.
    pub fn describe_omissions(&self, report: &mut Report) {
        report.add("tokens", self.source.as_ref().map(Source::tokens));
        let dropped = match self.targets.iter().flatten().count() {
            0 => 0,
            labelled => self.all_rows.len() - labelled,
        };
        report.add("rows_without_target", (dropped > 0).then_some(dropped));
        if !self.left_out.is_empty() {
            let names = self.left_out.iter().map(|column| column.name.as_str());
            report.data("left_out", Vec::from_iter(names));
            self.left_out
                .iter()
                .for_each(|column| report.line("left out", column));
        }
    }
}

type Reading<'a, T> = &'a dyn Fn() -> io::Result<Vec<T>>;

/// The task, and the targets as it needs them. Those that only judge a fit may be unusable.
fn targets(
    task: Option<Task>,
    numbers: Reading<'_, f64>,
    classes: Reading<'_, Class>,
) -> Result<(Task, Option<Vec<Value>>)> {
    let task = task.unwrap_or_else(|| match numbers() {
        Ok(numbers) if !look_like_classes(&numbers) => Task::Regression,
        _ => Task::Classification,
    });
    let as_classes = || classes().map(|classes| classes.into_iter().map(Value::Class).collect());
    let as_inlier = |label: f64| (label.abs() == 1.0).then_some(Value::Inlier(label > 0.0));
    let targets = match task {
        Task::Tagging => None,
        Task::Classification => Some(as_classes()?),
        Task::Regression => Some(numbers()?.into_iter().map(Value::Number).collect()),
        Task::Novelty => (numbers().ok()).and_then(|all| all.into_iter().map(as_inlier).collect()),
        Task::Clustering => as_classes().ok(),
    };
    Ok((task, targets))
}

fn look_like_classes(numbers: &[f64]) -> bool {
    let distinct = BTreeSet::from_iter(numbers.iter().map(|&number| number as i64)).len();
    numbers.iter().all(|number| number.fract() == 0.0)
        && distinct <= MAX_INFERRED_CLASSES.min(numbers.len() / 2).max(2)
}
