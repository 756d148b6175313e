//! Turning a table into a matrix: imputing and scaling its numbers, one-hot encoding its categories.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    CategoryView, Context, Data, Error, Fit, IntoSamples, Kind, Result, Schema, Table, Transform,
    suits_dense,
};
use wideberth_vectors::{Matrix, Row, Rows, with_rows};

use crate::{Affine, Impute, Imputer, Scale, Scaler, Step, rows};

/// The most categories that one column may have.
pub const MAX_CATEGORIES: usize = 1_000_000;

/// Turns a [`Table`] into a matrix, keeping the order of its columns.
///
/// A numeric column is imputed and then scaled. A column of categories becomes one 0/1 column,
/// never scaled, for each category seen in training, in sorted order, and one more if training saw
/// a missing cell. Any other cell sets none of them. The result is dense unless it has more than
/// 256 columns and over eight for each column of the table.
///
/// ```
/// use wideberth_estimator::{Column, FitUnlabelled, Table, Transform};
/// use wideberth_pipeline::Encode;
///
/// let table = Table::from_columns([
///     ("age", Column::numbers([20.0, f64::NAN, 40.0])),
///     ("sex", Column::categories(["m", "f", "f"])),
/// ])?;
/// let encoder = Encode::new().fit_unlabelled(&table)?;
/// assert_eq!(encoder.feature_names(), ["age", "sex=f", "sex=m"]);
/// assert_eq!(encoder.transform(&table)?.row_to_vec(1), [30.0, 1.0, 0.0]);
/// # Ok::<(), wideberth_estimator::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Encode {
    impute: Impute,
    scale: Scale,
}

impl Encode {
    /// Imputes the mean and does not scale.
    pub fn new() -> Self {
        Self {
            impute: Impute::Mean,
            scale: Scale::None,
        }
    }

    /// How missing numbers are filled in.
    pub fn impute(self, impute: Impute) -> Self {
        Self { impute, ..self }
    }

    /// How the numeric columns are scaled.
    pub fn scale(self, scale: Scale) -> Self {
        Self { scale, ..self }
    }
}

impl Default for Encode {
    fn default() -> Self {
        Self::new()
    }
}

impl Step for Encode {}

impl<Y: Clone + Sync> Fit<Table, Y> for Encode {
    type Model = Encoder;

    fn fit_with(&self, data: &Data<'_, Table, Y>, context: &Context) -> Result<Encoder> {
        let (table, schema) = (data.x(), data.x().schema());
        if schema.fields().is_empty() {
            return Err(Error::Data("the table has no column to learn from".into()));
        }
        let categories = (schema.names(Kind::Category).enumerate())
            .map(|(slot, name)| {
                context.check()?;
                Levels::seen(name, table.categories(slot), data.weights())
            })
            .collect::<Result<_>>()?;
        let numbers = data.with_samples(table.numbers().clone())?;
        let named = |error| name_column(error, schema);
        let imputer = self.impute.fit_with(&numbers, context).map_err(named)?;
        let scaler = match self.scale {
            Scale::None => Scaler::IDENTITY,
            scale => {
                let filled = imputer.transform(table.numbers()).map_err(named)?;
                scale.fit_with(&data.with_samples(filled)?, context)?
            }
        };
        Ok(Encoder {
            schema: schema.clone(),
            imputer,
            scaler,
            categories,
        })
    }
}

/// Replaces the position of a numeric column in `error` by its name.
fn name_column(error: Error, schema: &Schema) -> Error {
    match error {
        Error::Samples(wideberth_vectors::Error::NotFinite { row, column, value }) => {
            let name = schema.names(Kind::Number).nth(column).unwrap_or_default();
            Error::Data(format!(
                "row {row}, column {name:?}: {value} is not a finite number"
            ))
        }
        other => other,
    }
}

/// The categories of one column that training saw.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Levels {
    /// In ascending order.
    names: Vec<String>,
    /// Whether missing cells have an indicator, after those of `names`.
    missing: bool,
}

impl Levels {
    fn seen(name: &str, column: CategoryView<'_>, weights: Option<&[f64]>) -> Result<Self> {
        let (mut seen, mut missing) = (vec![false; column.levels().len()], false);
        for row in (0..column.cells().len())
            .filter(|&row| weights.is_none_or(|weights| weights[row] > 0.0))
        {
            *column
                .code(row)
                .map_or(&mut missing, |code| &mut seen[code]) = true;
        }
        let count = seen.iter().filter(|&&seen| seen).count();
        if count > MAX_CATEGORIES {
            return Err(Error::Data(format!(
                "column {name:?} has {count} categories, more than the limit of {MAX_CATEGORIES}; leave it out"
            )));
        }
        let levels = column.levels().iter().zip(seen);
        let mut names: Vec<_> = levels
            .filter(|&(_, seen)| seen)
            .map(|(name, _)| name.clone())
            .collect();
        names.sort_unstable();
        Ok(Self { names, missing })
    }

    fn width(&self) -> usize {
        self.names.len() + usize::from(self.missing)
    }

    /// A function from a row of `column` to the position of its indicator, if it has one.
    fn indicators<'t>(
        &self,
        column: CategoryView<'t>,
    ) -> impl Fn(usize) -> Option<usize> + use<'t> {
        let positions: Vec<_> = column
            .levels()
            .iter()
            .map(|level| self.names.binary_search(level).ok())
            .collect();
        let missing = self.missing.then_some(self.names.len());
        move |row| column.code(row).map_or(missing, |code| positions[code])
    }
}

/// The cells of one column whose category training did not see.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unseen {
    /// The name of the column.
    pub column: String,
    /// The number of such cells. Missing cells are not among them.
    pub cells: usize,
    /// The first of them.
    pub example: String,
}

/// A fitted [`Encode`]. It finds its columns by name and ignores any others.
///
/// A table of the same numeric columns that needs no imputing or scaling is not copied.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved")]
pub struct Encoder {
    schema: Schema,
    imputer: Imputer,
    pub(crate) scaler: Scaler,
    categories: Vec<Levels>,
}

#[derive(Deserialize)]
struct Saved {
    schema: Schema,
    imputer: Imputer,
    scaler: Scaler,
    categories: Vec<Levels>,
}

impl TryFrom<Saved> for Encoder {
    type Error = Error;

    fn try_from(
        Saved {
            schema,
            imputer,
            scaler,
            categories,
        }: Saved,
    ) -> Result<Self> {
        let numbers = schema.names(Kind::Number).count();
        let sound = imputer.width() == numbers
            && scaler.width().is_none_or(|width| width == numbers)
            && categories.len() == schema.names(Kind::Category).count()
            && categories
                .iter()
                .all(|levels| levels.names.is_sorted_by(|a, b| a < b));
        if !sound {
            return Err(Error::Data(
                "the parts of a saved encoder do not match its columns".into(),
            ));
        }
        Ok(Self {
            schema,
            imputer,
            scaler,
            categories,
        })
    }
}

/// Where the columns of the training table are in another, counting each kind apart.
struct Matched {
    numbers: Vec<usize>,
    categories: Vec<usize>,
}

impl Encoder {
    /// The columns that a table must have.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The number of columns of the result.
    pub fn features(&self) -> usize {
        self.imputer.width() + self.categories.iter().map(Levels::width).sum::<usize>()
    }

    /// The name of each column of the result: `age`, `port=Cobh` or `port is missing`.
    pub fn feature_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for (field, slot) in self.schema.slots() {
            let column = &field.name;
            if field.kind == Kind::Number {
                names.push(column.clone());
                continue;
            }
            let levels = &self.categories[slot];
            names.extend(levels.names.iter().map(|level| format!("{column}={level}")));
            names.extend(levels.missing.then(|| format!("{column} is missing")));
        }
        names
    }

    /// For each column of the result, how it follows from the table's own units. See
    /// [`Affine::unscale`].
    pub fn affine_maps(&self) -> Vec<Affine> {
        self.by_feature(Affine::IDENTITY, |slot| self.scaler.affine(slot))
    }

    /// For each column of the result, `of_number` at its slot, or else `of_category`.
    pub(crate) fn by_feature<T: Clone>(
        &self,
        of_category: T,
        of_number: impl Fn(usize) -> T,
    ) -> Vec<T> {
        let mut all = vec![of_category; self.features()];
        for (kind, slot, start) in self.layout() {
            if kind == Kind::Number {
                all[start] = of_number(slot);
            }
        }
        all
    }

    /// The columns of `table` that hold categories which training did not see.
    pub fn unseen(&self, table: &Table) -> Result<Vec<Unseen>> {
        let slots = self.find_columns(table)?.categories;
        let columns = self
            .schema
            .names(Kind::Category)
            .zip(&self.categories)
            .zip(slots);
        let count = |((name, levels), slot): ((&str, &Levels), usize)| {
            let column = table.categories(slot);
            let indicator = levels.indicators(column);
            let cells = column.cells().enumerate();
            let mut unseen =
                cells.filter_map(|(row, cell)| cell.filter(|_| indicator(row).is_none()));
            let example = unseen.next()?.to_owned();
            Some(Unseen {
                column: name.to_owned(),
                cells: 1 + unseen.count(),
                example,
            })
        };
        Ok(columns.filter_map(count).collect())
    }

    /// For each column of the table, its kind, its slot and its first column in the result.
    fn layout(&self) -> Vec<(Kind, usize, usize)> {
        let mut end = 0;
        let place = |(kind, slot): (Kind, usize)| {
            let start = end;
            end += match kind {
                Kind::Number => 1,
                Kind::Category => self.categories[slot].width(),
            };
            (kind, slot, start)
        };
        self.schema
            .slots()
            .map(|(field, slot)| (field.kind, slot))
            .map(place)
            .collect()
    }

    fn find_columns(&self, table: &Table) -> Result<Matched> {
        if table.schema() == &self.schema {
            return Ok(Matched {
                numbers: (0..self.imputer.width()).collect(),
                categories: (0..self.categories.len()).collect(),
            });
        }
        let found: HashMap<_, _> = table
            .schema()
            .slots()
            .map(|(field, slot)| (&field.name, (field.kind, slot)))
            .collect();
        let find = |kind| {
            let fields = self
                .schema
                .fields()
                .iter()
                .filter(|field| field.kind == kind);
            fields
                .map(|field| match (&field.name, found.get(&field.name)) {
                    (_, Some(&(held, slot))) if held == kind => Ok(slot),
                    (name, Some((held, _))) => Err(Error::Data(format!(
                        "column {name:?} holds {held}, but held {kind} in training"
                    ))),
                    (name, None) => Err(Error::Data(format!(
                        "there is no column {name:?}, which the model was trained with"
                    ))),
                })
                .collect::<Result<_>>()
        };
        Ok(Matched {
            numbers: find(Kind::Number)?,
            categories: find(Kind::Category)?,
        })
    }

    /// The numeric columns at `slots`, imputed and scaled.
    fn numbers(&self, all: &Matrix, slots: &[usize]) -> Result<Matrix> {
        let filled = if slots.iter().copied().eq(0..all.columns()) {
            self.imputer.transform(all)
        } else {
            rows::dense(all, slots.len(), |row, values| {
                with_rows!(all, all => for (value, &slot) in values.iter_mut().zip(slots) {
                    *value = all.row(row).value(slot);
                });
                self.imputer.fill_in(0..slots.len(), values);
            })
        };
        let filled = filled.map_err(|error| name_column(error, &self.schema))?;
        match self.scaler.width() {
            Some(_) => self.scaler.transform(&filled),
            // It would only check again what the imputer has checked.
            None => Ok(filled),
        }
    }
}

impl Transform<Table> for Encoder {
    type Output = Matrix;

    fn transform(&self, table: impl IntoSamples<Table>) -> Result<Matrix> {
        let table = table.into_samples()?;
        let matched = self.find_columns(&table)?;
        let numbers = self.numbers(table.numbers(), &matched.numbers)?;
        if self.categories.is_empty() {
            return Ok(numbers);
        }
        let indicators: Vec<_> = (self.categories.iter().zip(matched.categories))
            .map(|(levels, slot)| levels.indicators(table.categories(slot)))
            .collect();
        let layout = self.layout();
        let entries = |row: usize| {
            let (numbers, indicators) = (&numbers, &indicators);
            layout
                .iter()
                .filter_map(move |&(kind, slot, start)| match kind {
                    Kind::Number => Some((start, numbers.get(row, slot))),
                    Kind::Category => Some((start + indicators[slot](row)?, 1.0)),
                })
        };
        if suits_dense(self.features(), layout.len()) {
            return rows::dense(&numbers, self.features(), |row, values| {
                values.fill(0.0);
                entries(row).for_each(|(column, value)| values[column] = value);
            });
        }
        rows::sparse(
            &numbers,
            self.features(),
            |row| entries(row).count(),
            &|row, indices, values| {
                for (position, (column, value)) in entries(row).enumerate() {
                    (indices[position], values[position]) = (column as u32, value);
                }
            },
        )
    }
}
