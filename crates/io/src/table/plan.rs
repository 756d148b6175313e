//! What each column of a file is for.

use wideberth_estimator::{Kind, Schema};

use super::{CsvOptions, Decimal, layout::Layout, names::Names};
use crate::{Error, Input, Result, error::quoted};

/// Where a column's cells go.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Skip,
    /// Numbers go into the matrix, and other cells are set aside.
    Matrix,
    /// Every cell is set aside.
    Text,
}

/// A column that is wanted as a feature.
pub(super) struct Feature {
    pub name: String,
    pub column: usize,
    /// `None` if the cells decide.
    pub kind: Option<Kind>,
    /// Its column in the matrix.
    pub slot: Option<usize>,
}

pub(super) struct Plan {
    pub file: String,
    pub layout: Layout,
    pub decimal: Option<Decimal>,
    pub float32: bool,
    pub weighs_all_rows: bool,
    /// Whether the columns are those of a schema, and not typed from their cells.
    pub is_matching: bool,
    pub names: Vec<String>,
    pub roles: Vec<Role>,
    pub features: Vec<Feature>,
    pub target: Option<usize>,
    /// Whether the target may mix numbers and words.
    pub target_is_categorical: bool,
    pub weight: Option<usize>,
}

impl Plan {
    /// Reads `input` up to its first row.
    pub fn new(input: &mut Input, options: &CsvOptions, schema: Option<&Schema>) -> Result<Self> {
        let fields = schema.iter().flat_map(|schema| schema.fields());
        let wanted = (options.target.iter().chain(&options.weight))
            .chain(options.ignore.iter().chain(&options.categorical))
            .chain(fields.map(|field| &field.name))
            .map(String::as_str)
            .collect();
        let layout = Layout::read(input, options, &wanted)?;
        let or_position = |(name, position): (&Option<String>, usize)| {
            name.clone().unwrap_or_else(|| position.to_string())
        };
        let mut plan = Self {
            file: input.name().into(),
            names: layout.names.iter().zip(1..).map(or_position).collect(),
            roles: vec![Role::Skip; layout.names.len()],
            layout,
            decimal: options.decimal,
            float32: options.float32,
            weighs_all_rows: options.weighs_all_rows,
            is_matching: schema.is_some(),
            features: Vec::new(),
            target: None,
            target_is_categorical: schema.is_some(),
            weight: None,
        };
        plan.assign(options, schema).map_err(|problem| {
            let note = if plan.layout.has_header {
                ""
            } else {
                " (the file has no header)"
            };
            Error::file(&plan.file, problem + note)
        })?;
        Ok(plan)
    }

    /// The number of columns in the matrix.
    pub fn slots(&self) -> usize {
        self.roles
            .iter()
            .filter(|&&role| role == Role::Matrix)
            .count()
    }

    fn assign(&mut self, options: &CsvOptions, schema: Option<&Schema>) -> Result<(), String> {
        let names = Names::new(&self.names);
        let find = |name: &Option<String>| name.as_ref().map(|name| names.find(name)).transpose();
        (self.target, self.weight) = (find(&options.target)?, find(&options.weight)?);
        if self.target.is_some() && self.target == self.weight {
            return Err("one column cannot be both the target and the weight".into());
        }
        for column in self.target.into_iter().chain(self.weight) {
            self.roles[column] = Role::Text;
        }
        let mut wanted = Vec::new();
        if let Some(schema) = schema {
            for field in schema.fields() {
                wanted.push((&field.name, names.find(&field.name)?, Some(field.kind)));
            }
        } else {
            let ignored = self.flags(&names, &options.ignore)?;
            let categorical = self.flags(&names, &options.categorical)?;
            self.target_is_categorical = self.target.is_some_and(|target| categorical[target]);
            for (column, name) in self.names.iter().enumerate() {
                if self.roles[column] == Role::Skip && !ignored[column] {
                    let kind = categorical[column].then_some(Kind::Category);
                    wanted.push((name, names.find(name)?, kind));
                }
            }
        }
        for &(name, column, kind) in &wanted {
            if self.roles[column] != Role::Skip {
                let other = quoted(&self.names[column]);
                return Err(format!(
                    "the column {other} cannot stand for {} as well",
                    quoted(name)
                ));
            }
            self.roles[column] = match kind {
                Some(Kind::Category) => Role::Text,
                _ => Role::Matrix,
            };
        }
        let mut next_slot = 0..;
        let slots: Vec<_> = (self.roles.iter())
            .map(|&role| (role == Role::Matrix).then(|| next_slot.next()).flatten())
            .collect();
        let feature = |(name, column, kind): (&String, usize, _)| Feature {
            name: name.clone(),
            column,
            kind,
            slot: slots[column],
        };
        self.features = wanted.into_iter().map(feature).collect();
        Ok(())
    }

    /// For each column, whether it is among `listed`.
    fn flags(&self, names: &Names, listed: &[String]) -> Result<Vec<bool>, String> {
        let mut flags = vec![false; self.names.len()];
        for name in listed {
            (names.find_all(name)?.into_iter()).for_each(|column| flags[column] = true);
        }
        Ok(flags)
    }
}
