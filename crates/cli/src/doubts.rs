//! Labels and categories that are probably one, typed in two ways.

use std::collections::{BTreeMap, BTreeSet};

use unicode_normalization::UnicodeNormalization;
use wideberth::{Features, Value, estimator::Kind};

use crate::{data::Dataset, session::Session};

/// Warns of each column with two values that differ only in case, width or a final full stop. They
/// stay apart, because such a difference can be meant.
pub fn warn_of_lookalikes(data: &Dataset, session: &Session) {
    let Features::Table(table) = &data.x else {
        return;
    };
    let warn = |column: &str, values: BTreeSet<&str>| {
        if let Some((first, second)) = lookalikes(values) {
            session.warn(&format!(
                "column {column:?}: {first:?} and {second:?} count as different; if they are the \
                 same, spell them alike"
            ));
        }
    };
    if let Some(target) = &data.origin.target {
        let classes = data.targets.iter().flatten().filter_map(Value::class);
        // Collecting would sort every row's class; inserting touches only the few distinct ones.
        let mut distinct = BTreeSet::new();
        distinct.extend(classes.map(|class| class.as_str()));
        warn(target, distinct);
    }
    for (slot, column) in table.schema().names(Kind::Category).enumerate() {
        let levels = table.categories(slot).levels();
        warn(column, levels.iter().map(String::as_str).collect());
    }
}

fn lookalikes(values: BTreeSet<&str>) -> Option<(&str, &str)> {
    let mut seen = BTreeMap::new();
    values.into_iter().find_map(|value| {
        let plain = String::from_iter(value.nfkc())
            .trim_end_matches('.')
            .to_lowercase();
        Some((seen.insert(plain, value)?, value))
    })
}
