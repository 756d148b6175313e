//! Named columns of numbers or categories, with missing cells.

use std::{collections::HashSet, fmt, sync::Arc};

use serde::{Deserialize, Serialize};
use wideberth_vectors::{Dense, Matrix};

use crate::{Encoded, Error, Result, Samples};

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Numbers.
    Number,
    /// Names from a set without order.
    Category,
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Number => "numbers",
            Self::Category => "categories",
        })
    }
}

/// The name and kind of a column.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    /// The name.
    pub name: String,
    /// The kind.
    pub kind: Kind,
}

impl Field {
    /// A column of `kind` called `name`.
    pub fn new(name: impl Into<String>, kind: Kind) -> Self {
        Self {
            name: name.into(),
            kind,
        }
    }
}

/// The names and kinds of a table's columns, in order. No name is repeated.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Field>", into = "Vec<Field>")]
pub struct Schema(Arc<[Field]>);

impl Schema {
    /// The schema of `fields`. It fails if two have the same name.
    pub fn new(fields: Vec<Field>) -> Result<Self> {
        if let Some(name) = first_repeat(fields.iter().map(|field| &field.name)) {
            return Err(Error::Data(format!(
                "two columns are named {name:?}; rename one"
            )));
        }
        Ok(Self(fields.into()))
    }

    /// The columns in order.
    pub fn fields(&self) -> &[Field] {
        &self.0
    }

    /// The names of the columns of `kind`, in order.
    pub fn names(&self, kind: Kind) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter(move |field| field.kind == kind)
            .map(|field| field.name.as_str())
    }

    /// Each column with its position among those of its kind, which is its index in
    /// [`Table::numbers`] or for [`Table::categories`].
    pub fn slots(&self) -> impl Iterator<Item = (&Field, usize)> {
        let mut counts = [0; 2];
        self.0.iter().map(move |field| {
            let count = &mut counts[field.kind as usize];
            *count += 1;
            (field, *count - 1)
        })
    }
}

impl TryFrom<Vec<Field>> for Schema {
    type Error = Error;

    fn try_from(fields: Vec<Field>) -> Result<Self> {
        Self::new(fields)
    }
}

impl From<Schema> for Vec<Field> {
    fn from(schema: Schema) -> Self {
        schema.0.to_vec()
    }
}

fn first_repeat<'a>(names: impl IntoIterator<Item = &'a String>) -> Option<&'a String> {
    let mut seen = HashSet::new();
    names.into_iter().find(|&name| !seen.insert(name))
}

/// A column of categories: the distinct names, and for each row the position of its name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Categories {
    levels: Vec<String>,
    codes: Vec<u32>,
}

impl Categories {
    /// The code of a missing cell.
    pub const MISSING: u32 = u32::MAX;

    /// Takes distinct `levels` in any order and, for each row, a position among them or
    /// [`Categories::MISSING`].
    pub fn new(levels: Vec<String>, codes: Vec<u32>) -> Result<Self> {
        if let Some(level) = first_repeat(&levels) {
            return Err(Error::Data(format!(
                "the category {level:?} is listed twice"
            )));
        }
        let invalid = |&code: &u32| code != Self::MISSING && code as usize >= levels.len();
        if let Some(row) = codes.iter().position(invalid) {
            return Err(Error::Data(format!(
                "row {row}: the code {} is out of range for {} categories",
                codes[row],
                levels.len()
            )));
        }
        Ok(Self { levels, codes })
    }

    /// The column with these cells, of which `None` is missing.
    pub fn from_cells<'a>(cells: impl IntoIterator<Item = impl Into<Option<&'a str>>>) -> Self {
        let cells: Vec<Option<&str>> = cells.into_iter().map(Into::into).collect();
        let Encoded { classes, codes } = Encoded::new(&cells);
        // `None` sorts first, so its code wraps round to `MISSING`.
        let shift = u32::from(classes.first() == Some(&None));
        Self {
            levels: classes.into_iter().flatten().map(String::from).collect(),
            codes: codes
                .into_iter()
                .map(|code| code.wrapping_sub(shift))
                .collect(),
        }
    }
}

/// The rows of a column of categories that a [`Table`] shows.
#[derive(Debug, Clone, Copy)]
pub struct CategoryView<'a> {
    column: &'a Categories,
    table: &'a Table,
}

impl<'a> CategoryView<'a> {
    /// The distinct names, in no particular order. Some may not occur in the rows shown.
    pub fn levels(self) -> &'a [String] {
        &self.column.levels
    }

    /// The position in [`levels`](Self::levels) of the cell at `row`, unless it is missing.
    ///
    /// # Panics
    /// If `row` is out of range.
    #[inline]
    pub fn code(self, row: usize) -> Option<usize> {
        let code = self.column.codes[self.table.numbers.selection().source(row)];
        (code != Categories::MISSING).then_some(code as usize)
    }

    /// The cells in order; `None` is missing.
    pub fn cells(self) -> impl ExactSizeIterator<Item = Option<&'a str>> {
        (0..self.table.len()).map(move |row| Some(self.levels()[self.code(row)?].as_str()))
    }
}

/// The cells of one column, for [`Table::from_columns`].
#[derive(Debug, Clone, PartialEq)]
pub enum Column {
    /// Numbers, of which NaN is missing.
    Numbers(Vec<f64>),
    /// Categories.
    Categories(Categories),
}

impl Column {
    /// A column of numbers, of which NaN is missing.
    pub fn numbers(cells: impl IntoIterator<Item = f64>) -> Self {
        Self::Numbers(cells.into_iter().collect())
    }

    /// A column of categories, of which `None` is missing.
    pub fn categories<'a>(cells: impl IntoIterator<Item = impl Into<Option<&'a str>>>) -> Self {
        Self::Categories(Categories::from_cells(cells))
    }
}

/// Samples in named columns of numbers or categories. Cloning it and selecting rows copy no cell.
///
/// The numeric columns form one row-major matrix, in which NaN marks a missing cell.
///
/// ```
/// use wideberth_estimator::{Column, Samples, Table};
///
/// let table = Table::from_columns([
///     ("port", Column::categories([Some("Cobh"), None, Some("Cherbourg")])),
///     ("age", Column::numbers([22.0, 38.0, f64::NAN])),
/// ])?;
/// let second = table.select(&[1]);
/// assert_eq!(second.numbers().row_to_vec(0), [38.0]);
/// assert!(second.categories(0).cells().eq([None]));
/// # Ok::<(), wideberth_estimator::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Table {
    schema: Schema,
    /// Its selection also picks the rows of `categories`.
    numbers: Matrix,
    categories: Arc<[Categories]>,
}

impl Table {
    /// Joins the numeric columns and the columns of categories, each in the order of `schema`.
    ///
    /// `numbers` is dense and has a row for each sample, even if it has no column.
    pub fn new(
        schema: Schema,
        numbers: impl Into<Matrix>,
        categories: Vec<Categories>,
    ) -> Result<Self> {
        let mut numbers: Matrix = numbers.into();
        if numbers.is_sparse() {
            return Err(Error::Data("the numbers of a table must be dense".into()));
        }
        for (kind, found) in [
            (Kind::Number, numbers.columns()),
            (Kind::Category, categories.len()),
        ] {
            let named = schema.names(kind).count();
            if named != found {
                return Err(Error::Data(format!(
                    "the schema names {named} columns of {kind}, but there are {found}"
                )));
            }
        }
        for (name, column) in schema.names(Kind::Category).zip(&categories) {
            check_height(name, column.codes.len(), numbers.len())?;
        }
        if !numbers.selection().is_all() {
            numbers = numbers.to_matrix();
        }
        Ok(Self {
            schema,
            numbers,
            categories: categories.into(),
        })
    }

    /// Copies named columns of equal length.
    pub fn from_columns(
        columns: impl IntoIterator<Item = (impl Into<String>, Column)>,
    ) -> Result<Self> {
        let (mut fields, mut numbers, mut categories) = (Vec::new(), Vec::new(), Vec::new());
        let mut rows = None;
        for (name, column) in columns {
            let (kind, height) = match &column {
                Column::Numbers(cells) => (Kind::Number, cells.len()),
                Column::Categories(cells) => (Kind::Category, cells.codes.len()),
            };
            let field = Field::new(name, kind);
            check_height(&field.name, height, *rows.get_or_insert(height))?;
            fields.push(field);
            match column {
                Column::Numbers(cells) => numbers.push(cells),
                Column::Categories(cells) => categories.push(cells),
            }
        }
        let rows = rows.unwrap_or(0);
        let values = (0..rows).flat_map(|row| numbers.iter().map(move |column| column[row]));
        let numbers = Dense::new(rows, numbers.len(), values.collect())?;
        Self::new(Schema::new(fields)?, numbers, categories)
    }

    /// The names and kinds of the columns.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The numeric columns, as a dense matrix in which NaN marks a missing cell.
    pub fn numbers(&self) -> &Matrix {
        &self.numbers
    }

    /// The column of categories at `slot`, counting only such columns.
    ///
    /// # Panics
    /// If `slot` is out of range.
    pub fn categories(&self, slot: usize) -> CategoryView<'_> {
        CategoryView {
            column: &self.categories[slot],
            table: self,
        }
    }
}

fn check_height(name: &str, cells: usize, rows: usize) -> Result<()> {
    if cells == rows {
        return Ok(());
    }
    Err(Error::Data(format!(
        "column {name:?} has {cells} cells, but there are {rows} rows"
    )))
}

impl Samples for Table {
    fn len(&self) -> usize {
        self.numbers.len()
    }

    fn select(&self, rows: &[usize]) -> Self {
        Self {
            numbers: self.numbers.select(rows),
            ..self.clone()
        }
    }
}
