//! Tables of separated cells, as people save them.
//!
//! The first lines settle the separator (`sample`) and the header (`layout`), and the options
//! settle what each column is for (`plan`). One parallel pass puts numbers in a matrix and sets all
//! other cells aside (`raw`). Columns are typed only then (`column`), on all their cells, so neither
//! the order of the rows nor the way they fall into blocks has any say.

mod cells;
mod column;
mod data;
mod layout;
mod names;
mod numerals;
mod plan;
mod raw;
mod sample;
mod writer;

use std::path::Path;

use wideberth_estimator::Schema;
use wideberth_vectors::Float;

pub use column::{MAX_CATEGORIES, Reason};
pub use data::{LeftOut, TableData};
pub use numerals::Decimal;
pub use sample::MAX_TABLE_COLUMNS;
pub use writer::CsvWriter;

use crate::{
    Error, Input, Result,
    blocks::{BATCH_BLOCKS, batches},
};
use numerals::Marks;
use plan::Plan;
use raw::RawTable;

/// Reads a table, plain or gzipped, or standard input for the path `-`, with its `target` column.
pub fn read_csv(path: impl AsRef<Path>, target: &str) -> Result<TableData> {
    let options = CsvOptions {
        target: Some(target.into()),
        ..CsvOptions::default()
    };
    options.read(Input::open(path)?)
}

/// How to read a table. By default, all is found from the file and every column is a feature.
///
/// ```
/// use wideberth_io::{CsvOptions, Input};
///
/// let text = "Harvest of 2024\n\nfruit;mass;colour\nfig;0,05;green\npear;0,2;NA\n;0,1;red\n";
/// let options = CsvOptions { target: Some("fruit".into()), ..CsvOptions::default() };
/// let data = options.read(Input::new("example", text.as_bytes())?)?;
/// assert_eq!(data.x.numbers().get(1, 0), 0.2);
/// assert_eq!(data.classes()?, ["fig".into(), "pear".into()]);
/// assert_eq!(data.rows_without_target(), 1);
/// # Ok::<(), wideberth_io::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CsvOptions {
    /// Whether a line names the columns. Without one, they are called `1`, `2` and so on.
    pub header: Option<bool>,
    /// The decimal mark. Once it is given, digits may be grouped, as in `1,234.5`.
    pub decimal: Option<Decimal>,
    /// The column to predict.
    pub target: Option<String>,
    /// The column of sample weights.
    pub weight: Option<String>,
    /// Whether rows without a target need a weight too, so that the weights are those of `all_rows`.
    pub weighs_all_rows: bool,
    /// Columns to pass over.
    pub ignore: Vec<String>,
    /// Columns that hold categories, whatever they look like.
    pub categorical: Vec<String>,
    /// Whether to hold numeric features as `f32`.
    pub float32: bool,
}

impl CsvOptions {
    /// Reads a table for training: types its columns and leaves out those that only name rows.
    pub fn read(&self, input: Input) -> Result<TableData> {
        Reader::start(input, self, None)?.read_all()
    }

    /// Reads the columns of `schema`, matched by name, and the target and weight if they are set.
    pub fn read_matching(&self, input: Input, schema: &Schema) -> Result<TableData> {
        Reader::start(input, self, Some(schema))?.read_all()
    }

    /// Reads as [`read_matching`](Self::read_matching) does, a few megabytes at a time.
    pub fn batches(
        &self,
        input: Input,
        schema: &Schema,
    ) -> Result<impl Iterator<Item = Result<TableData>> + use<>> {
        let mut reader = Reader::start(input, self, Some(schema))?;
        Ok(batches(move || reader.read_blocks(BATCH_BLOCKS)))
    }
}

struct Reader {
    input: Input,
    plan: Plan,
    /// What earlier batches have shown of each column's decimal mark.
    marks: Vec<Marks>,
    has_rows: bool,
}

impl Reader {
    fn start(mut input: Input, options: &CsvOptions, schema: Option<&Schema>) -> Result<Self> {
        let plan = Plan::new(&mut input, options, schema)?;
        Ok(Self {
            input,
            marks: vec![Marks::default(); plan.roles.len()],
            plan,
            has_rows: false,
        })
    }

    fn read_all(mut self) -> Result<TableData> {
        self.read_blocks(usize::MAX)?.ok_or_else(|| self.no_rows())
    }

    fn read_blocks(&mut self, blocks: usize) -> Result<Option<TableData>> {
        let data = if self.plan.float32 {
            self.read_as::<f32>(blocks)
        } else {
            self.read_as::<f64>(blocks)
        }?;
        self.has_rows |= data.is_some();
        self.has_rows.then_some(data).ok_or_else(|| self.no_rows())
    }

    fn read_as<T: Float>(&mut self, blocks: usize) -> Result<Option<TableData>> {
        let raw = RawTable::<T>::read(&mut self.input, &self.plan, blocks)?;
        let has_rows = !raw.lines.is_empty();
        (has_rows.then(|| TableData::new(raw, &self.plan, &mut self.marks))).transpose()
    }

    fn no_rows(&self) -> Error {
        Error::no_rows(&self.input)
    }
}
