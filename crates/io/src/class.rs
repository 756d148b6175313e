//! The label type of data that comes from a file.

use std::{
    cmp::Ordering,
    fmt,
    hash::{Hash, Hasher},
    sync::Arc,
};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::{
    Shortest,
    number::{exact_limit, finite_number},
};

/// The most distinct values that a target with fractions can have and still be taken as classes.
const MAX_FRACTIONAL_CLASSES: usize = 100;

/// The name of a class: a number or a text.
///
/// Numbers compare by value, however they are spelled, and sort before texts. A class prints and
/// is saved as its spelling.
///
/// ```
/// use wideberth_io::Class;
///
/// assert_eq!(Class::from("+1"), Class::from(1.0));
/// assert!(Class::from("9") < Class::from("10"));
/// assert!(Class::from("10") < Class::from("fig"));
/// ```
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Class {
    spelling: Arc<str>,
    number: Option<f64>,
}

impl Class {
    /// The label of a token, which only its own spelling equals: `1.1` and `1.10` are two tags.
    pub fn tag(spelling: &str) -> Self {
        let mut class = Self::from(spelling);
        class
            .number
            .take_if(|&mut number| Shortest(number).to_string() != spelling);
        class
    }

    /// The spelling.
    #[inline]
    pub fn as_str(&self) -> &str {
        &self.spelling
    }

    /// The value, if the class is a number.
    #[inline]
    pub fn number(&self) -> Option<f64> {
        self.number
    }

    /// One class for each of `targets`, unless they look like measurements.
    pub(crate) fn of_numbers(targets: &[f64]) -> Result<Vec<Self>, String> {
        let mut distinct = HashMap::default();
        let class = |&target: &f64| {
            let entry = distinct.entry(target.to_bits());
            entry.or_insert_with(|| Self::from(target)).clone()
        };
        let classes = targets.iter().map(class).collect();
        Self::check_discrete(distinct.values()).map(|()| classes)
    }

    /// Fails if there are many `distinct` classes and some have fractions.
    pub(crate) fn check_discrete<'a>(
        distinct: impl ExactSizeIterator<Item = &'a Self>,
    ) -> Result<(), String> {
        let count = distinct.len();
        let has_fraction = |class: &&Self| class.number.is_some_and(|x| x.fract() != 0.0);
        match distinct.filter(has_fraction).min() {
            Some(example) if count > MAX_FRACTIONAL_CLASSES => Err(format!(
                "the target has {count} distinct values, such as {example}, so it is a \
                 measurement and not a class; use a regression"
            )),
            _ => Ok(()),
        }
    }
}

impl From<&str> for Class {
    fn from(spelling: &str) -> Self {
        // Long codes that differ only in their last digits would round to the same number.
        let is_exact = |&number: &f64| {
            number.abs() < exact_limit::<f64>() || Shortest(number).to_string() == spelling
        };
        Self {
            spelling: spelling.into(),
            // Adding 0 turns −0 into 0.
            number: finite_number(spelling).filter(is_exact).map(|x| x + 0.0),
        }
    }
}

impl From<String> for Class {
    fn from(spelling: String) -> Self {
        spelling.as_str().into()
    }
}

impl From<f64> for Class {
    fn from(number: f64) -> Self {
        Shortest(number + 0.0).to_string().into()
    }
}

impl From<Class> for String {
    fn from(class: Class) -> Self {
        class.as_str().into()
    }
}

impl AsRef<str> for Class {
    fn as_ref(&self) -> &str {
        &self.spelling
    }
}

impl fmt::Display for Class {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.spelling)
    }
}

impl Ord for Class {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self.number, other.number) {
            (Some(a), Some(b)) => a.total_cmp(&b),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (None, None) => self.spelling.cmp(&other.spelling),
        }
    }
}

impl PartialOrd for Class {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Class {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Class {}

impl Hash for Class {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.number {
            Some(number) => number.to_bits().hash(state),
            None => self.spelling.hash(state),
        }
    }
}
