//! A table with its targets and weights, and an account of what was left out.

use std::fmt;

use foldhash::HashMap;
use rayon::prelude::*;
use wideberth_estimator::{Field, Kind, Samples, Schema, Table};
use wideberth_vectors::{Dense, Float};

use super::{
    Decimal, Reason,
    column::{RawColumn, Typed, not_a_number},
    numerals::{self, Marks},
    plan::{Feature, Plan},
    raw::{RawTable, Texts},
};
use crate::{Class, Error, Result, error::quoted, number::finite_number};

/// The rows of a table file.
#[derive(Debug, Clone)]
pub struct TableData {
    /// The features of the rows that have a target; of all rows if no target was named.
    pub x: Table,
    /// The features of every row, with a target or without: the rows to write predictions for.
    pub all_rows: Table,
    /// For each row of `x`, its position in `all_rows`.
    pub positions: Vec<usize>,
    /// The weight of each row of `x`, if a column was named.
    pub weights: Option<Vec<f64>>,
    /// The columns that were not asked to be ignored, but are no features.
    pub left_out: Vec<LeftOut>,
    file: String,
    target: Option<Target>,
}

/// A column that is no feature.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LeftOut {
    /// Its name.
    pub name: String,
    /// Why it was left out.
    pub reason: Reason,
}

impl fmt::Display for LeftOut {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({})", quoted(&self.name), self.reason)
    }
}

#[derive(Debug, Clone)]
struct Target {
    name: String,
    texts: Texts,
    decimal: Option<Decimal>,
    /// The values, or the line of the first that is no number and what to say about it.
    numbers: Result<Vec<f64>, (usize, String)>,
}

impl TableData {
    /// The number of rows that were dropped from `x`.
    pub fn rows_without_target(&self) -> usize {
        self.all_rows.len() - self.x.len()
    }

    /// The name of the target column as the file spells it, if one was named.
    pub fn target_name(&self) -> Option<&str> {
        Some(&self.target.as_ref()?.name)
    }

    /// The target of each row of `x` as a number. It fails at the first that is none.
    pub fn targets(&self) -> Result<Vec<f64>> {
        let Target { name, numbers, .. } = self.target()?;
        (numbers.clone()).map_err(|fault| Error::cell(&self.file, name, fault))
    }

    /// The target of each row of `x` as a class. It fails if the targets have fractions and over
    /// 100 distinct values.
    pub fn classes(&self) -> Result<Vec<Class>> {
        let target = self.target()?;
        let class = |cell: &str| match numerals::parse(cell, target.decimal) {
            Some(value) if finite_number(cell) != Some(value) => Class::from(value),
            _ => Class::from(cell),
        };
        let mut distinct = HashMap::default();
        let classes = (target.texts.iter())
            .map(|(_, cell)| distinct.entry(cell).or_insert_with(|| class(cell)).clone())
            .collect();
        Class::check_discrete(distinct.values())
            .map_err(|problem| Error::file(&self.file, problem))?;
        Ok(classes)
    }

    fn target(&self) -> Result<&Target> {
        let problem = "no column is named as the target; pass --target";
        (self.target.as_ref()).ok_or_else(|| Error::file(&self.file, problem))
    }

    /// Types the columns of `raw`, and adds what they show of decimal marks to `marks`.
    pub(super) fn new<T: Float>(
        raw: RawTable<T>,
        plan: &Plan,
        marks: &mut [Marks],
    ) -> Result<Self> {
        let column = |column, slot| RawColumn {
            table: &raw,
            plan,
            column,
            slot,
        };
        if !plan.is_matching {
            check_no_totals(&raw, plan)?;
        }
        let type_feature =
            |feature: &Feature| column(feature.column, feature.slot).typed(feature.kind);
        let (typed, target) = rayon::join(
            || Vec::from_par_iter(plan.features.par_iter().map(type_feature)),
            || {
                plan.target
                    .map(|at| read_target(&column(at, None), &mut marks[at]))
            },
        );
        let typed = typed.into_iter().collect::<Result<Vec<_>>>()?;
        for (feature, typed) in plan.features.iter().zip(&typed) {
            if let Typed::Numbers(numbers) = typed {
                marks[feature.column].add(numbers.marks);
            }
        }
        let target = target.transpose()?;
        let positions: Vec<_> = match &target {
            Some(target) => target.texts.iter().map(|(row, _)| row).collect(),
            None => (0..raw.lines.len()).collect(),
        };
        let all = plan
            .weighs_all_rows
            .then(|| Vec::from_iter(0..raw.lines.len()));
        let weighed = all.as_ref().unwrap_or(&positions);
        let weights = (plan
            .weight
            .map(|at| read_weights(&column(at, None), weighed, &mut marks[at])))
        .transpose()?;
        check_marks(marks, plan)?;

        let (all_rows, left_out) = assemble(raw, plan, typed)?;
        let x = if positions.len() < all_rows.len() {
            all_rows.select(&positions)
        } else {
            all_rows.clone()
        };
        let data = Self {
            x,
            all_rows,
            positions,
            weights,
            left_out,
            file: plan.file.clone(),
            target,
        };
        if !plan.is_matching {
            data.check_trainable()
                .map_err(|problem| Error::file(&plan.file, problem))?;
        }
        Ok(data)
    }

    fn check_trainable(&self) -> Result<(), String> {
        if let Some(target) = self.target.as_ref().filter(|_| self.x.is_empty()) {
            return Err(format!("the target {} has no values", quoted(&target.name)));
        }
        if self.x.schema().fields().is_empty() {
            let reasons = self
                .left_out
                .iter()
                .take(20)
                .map(|column| format!("; left out {column}"));
            return Err(format!(
                "no column is left to learn from{}",
                String::from_iter(reasons)
            ));
        }
        Ok(())
    }
}

fn read_target<T: Float>(column: &RawColumn<T>, marks: &mut Marks) -> Result<Target> {
    let RawColumn { table, plan, .. } = column;
    let texts = table.texts[column.column].clone();
    let numbers = match column.numbers() {
        Ok(numbers) => {
            marks.add(numbers.marks);
            Ok(numbers.cells.iter().map(|&(_, value)| value).collect())
        }
        Err(row) => {
            if !plan.target_is_categorical {
                column.check_not_stray(row)?;
            }
            let remedy = "fix the cell or use a classifier";
            Err((table.lines[row], not_a_number(&texts, row, remedy)))
        }
    };
    Ok(Target {
        name: plan.names[column.column].clone(),
        texts,
        decimal: plan.decimal,
        numbers,
    })
}

fn read_weights<T: Float>(
    column: &RawColumn<T>,
    rows: &[usize],
    marks: &mut Marks,
) -> Result<Vec<f64>> {
    let numbers = (column.numbers()).map_err(|row| column.not_a_number(row, "fix the weight"))?;
    marks.add(numbers.marks);
    let mut cells = numbers.cells.into_iter();
    let weight = |&row: &usize| match cells.find(|cell| cell.0 >= row) {
        Some((found, weight)) if found == row && weight >= 0.0 => Ok(weight),
        _ => Err(column.fault(
            row,
            "the weight is missing or negative; give one from 0 up".into(),
        )),
    };
    rows.iter().map(weight).collect()
}

/// Fails if a number could be read in two ways.
fn check_marks(marks: &[Marks], plan: &Plan) -> Result<()> {
    let mut table = Marks::default();
    marks.iter().for_each(|&column| table.add(column));
    let mut doubts = (marks.iter().zip(&plan.names))
        .filter_map(|(marks, name)| Some(Error::cell(&plan.file, name, marks.doubt(&table)?)));
    match plan.decimal {
        None => doubts.next().map_or(Ok(()), Err),
        Some(_) => Ok(()),
    }
}

/// Fails if the last row is labelled as a total and holds the sum of a column.
fn check_no_totals<T: Float>(raw: &RawTable<T>, plan: &Plan) -> Result<()> {
    let (last, slots) = (raw.lines.len() - 1, plan.slots());
    let is_label = |(row, cell): (usize, &str)| {
        row == last
            && ["total", "totals", "grand total", "sum"]
                .contains(&cell.to_lowercase().trim_end_matches(':'))
    };
    let is_sum = |slot: usize| {
        let mut values = raw.values[slot..]
            .iter()
            .step_by(slots)
            .map(|value| value.to_f64());
        let total = values.next_back().unwrap_or(f64::NAN);
        let sum: f64 = values.filter(|value| !value.is_nan()).sum();
        (sum - total).abs() < 1e-4 * total.abs()
    };
    if raw.texts.iter().filter_map(Texts::last).any(is_label) && (0..slots).any(is_sum) {
        let problem = "this row holds the totals of the others; delete it";
        return Err(Error::line(&plan.file, raw.lines[last], problem));
    }
    Ok(())
}

fn assemble<T: Float>(
    raw: RawTable<T>,
    plan: &Plan,
    typed: Vec<Typed>,
) -> Result<(Table, Vec<LeftOut>)> {
    let (mut values, rows, slots) = (raw.values, raw.lines.len(), plan.slots());
    let (mut fields, mut kept, mut categories, mut left_out) = (vec![], vec![], vec![], vec![]);
    for (feature, typed) in plan.features.iter().zip(typed) {
        let name = feature.name.clone();
        match typed {
            Typed::Numbers(numbers) => {
                let slot = feature.slot.unwrap_or_default();
                for (row, value) in numbers.cells {
                    values[row * slots + slot] = T::from_f64(value);
                }
                kept.push(slot);
                fields.push(Field::new(name, Kind::Number));
            }
            Typed::Categories(column) => {
                categories.push(column);
                fields.push(Field::new(name, Kind::Category));
            }
            // A separator at the end of every line makes no column worth mentioning.
            Typed::LeftOut(Reason::Empty) if plan.layout.names[feature.column].is_none() => {}
            Typed::LeftOut(reason) => left_out.push(LeftOut { name, reason }),
        }
    }
    keep_columns(&mut values, slots, &kept);
    let table = || {
        Table::new(
            Schema::new(fields)?,
            Dense::new(rows, kept.len(), values)?,
            categories,
        )
    };
    Ok((
        table().map_err(|error| Error::file(&plan.file, error))?,
        left_out,
    ))
}

/// Reduces rows of `width` values to the columns `kept`, in that order, in place.
fn keep_columns<T: Copy>(values: &mut Vec<T>, width: usize, kept: &[usize]) {
    if !kept.iter().copied().eq(0..width) {
        let rows = values.len() / width;
        let mut copy = Vec::with_capacity(kept.len());
        for row in 0..rows {
            copy.clear();
            copy.extend(kept.iter().map(|slot| values[row * width + slot]));
            values[row * kept.len()..][..kept.len()].copy_from_slice(&copy);
        }
        values.truncate(rows * kept.len());
    }
    values.shrink_to_fit();
}
