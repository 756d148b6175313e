//! What a table may hold without its owner knowing.

use std::collections::{BTreeMap, BTreeSet};

use unicode_normalization::UnicodeNormalization;
use wideberth::{
    Features, Task, Value,
    estimator::{Kind, Samples, Table},
    io::Class,
    vectors::{Row, Rows, with_rows},
};

use crate::{
    data::{Dataset, MAX_INFERRED_CLASSES},
    session::Session,
};

/// Many numbers look like measurements, and not classes, if each has fewer rows than this on average.
const ROWS_PER_CLASS: usize = 10;

/// Mentions what may make a model of `data` another than was meant.
pub fn mention(data: &Dataset, session: &Session) {
    let Features::Table(table) = &data.x else {
        return;
    };
    let mut missing = Missing::default();
    missing.count(table);
    missing.mention(session);
    if let Some(target) = &data.origin.target {
        // Collecting would sort every row's class; inserting touches only the few distinct ones.
        let mut classes = BTreeSet::new();
        classes.extend(data.targets.iter().flatten().filter_map(Value::class));
        let count = classes.len();
        if data.task == Task::Classification
            && count > MAX_INFERRED_CLASSES.max(table.len() / ROWS_PER_CLASS)
            && classes.iter().all(|class| class.number().is_some())
        {
            session.warn(&format!(
                "each of the {count} numbers in column {target:?} is taken as a class; if they are \
                 measurements, use a regression such as svr or ols"
            ));
        }
        warn_of_lookalikes(target, classes.into_iter().map(Class::as_str), session);
    }
    for (slot, column) in table.schema().names(Kind::Category).enumerate() {
        let levels = table.categories(slot).levels();
        warn_of_lookalikes(column, levels.iter().map(String::as_str), session);
    }
}

/// The number of missing cells in each column of numbers.
#[derive(Default)]
pub struct Missing(BTreeMap<String, usize>);

impl Missing {
    pub fn count(&mut self, table: &Table) {
        let numbers = table.numbers();
        if numbers.check_finite().is_ok() {
            return;
        }
        let mut counts = vec![0_usize; numbers.columns()];
        with_rows!(numbers, x => for (column, value) in x.rows().flat_map(Row::entries) {
            counts[column] += usize::from(value.is_nan());
        });
        for (name, count) in table.schema().names(Kind::Number).zip(counts) {
            *self.0.entry(name.into()).or_default() += count;
        }
    }

    pub fn mention(&self, session: &Session) {
        let total: usize = self.0.values().sum();
        if let Some((name, most)) = self.0.iter().max_by_key(|&(_, count)| count) {
            session.note(&format!(
                "{total} missing number(s) are taken as their column's mean in training, {most} of them in {name:?}"
            ));
        }
    }
}

/// Warns of two values that differ only in case, width or a final full stop. They stay apart,
/// because such a difference can be meant.
fn warn_of_lookalikes<'a>(column: &str, values: impl Iterator<Item = &'a str>, session: &Session) {
    let mut seen = BTreeMap::new();
    let lookalikes = BTreeSet::from_iter(values).into_iter().find_map(|value| {
        let plain = String::from_iter(value.nfkc())
            .trim_end_matches('.')
            .to_lowercase();
        Some((seen.insert(plain, value)?, value))
    });
    if let Some((first, second)) = lookalikes {
        session.warn(&format!(
            "column {column:?}: {first:?} and {second:?} count as different; if they are the same, \
             spell them alike"
        ));
    }
}
