use std::collections::BTreeSet;

use crate::{Error, Result};

/// Past this number of classes, labels that hardly repeat are taken for a mistake.
const MANY_CLASSES: usize = 2048;

/// Any type that can name a class.
pub trait Label: Clone + Ord + Send + Sync {}

impl<L: Clone + Ord + Send + Sync> Label for L {}

/// Labels as positions among the sorted classes, so that no result depends on row order.
///
/// ```
/// use wideberth_estimator::Encoded;
///
/// let encoded = Encoded::new(&["pear", "fig", "pear"]);
/// assert_eq!(encoded.classes, ["fig", "pear"]);
/// assert_eq!(encoded.codes, [1, 0, 1]);
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Encoded<L> {
    /// The distinct labels, sorted.
    pub classes: Vec<L>,
    /// For each row, the position of its label in `classes`.
    pub codes: Vec<u32>,
}

impl<L: Clone + Ord> Encoded<L> {
    /// Encodes one label for each row.
    pub fn new(labels: &[L]) -> Self {
        let by_classes_of = |rows: &[L]| {
            // Collecting would sort every label; inserting touches only the few distinct ones.
            let mut distinct = BTreeSet::new();
            distinct.extend(rows);
            let classes: Vec<L> = distinct.into_iter().cloned().collect();
            let mut codes = Vec::with_capacity(labels.len());
            for label in labels {
                codes.push(classes.binary_search(label).ok()? as u32);
            }
            Some(Self { classes, codes })
        };
        // The first rows usually show every class.
        by_classes_of(&labels[..labels.len().min(1024)])
            .or_else(|| by_classes_of(labels))
            .expect("the order of the labels is consistent")
    }

    /// Like [`new`](Self::new), for a method whose work grows with the number of classes. It
    /// refuses thousands of labels that hardly repeat.
    pub fn classes_of(labels: &[L]) -> Result<Self> {
        let encoded = Self::new(labels);
        let (classes, rows) = (encoded.classes.len(), labels.len());
        if classes > MANY_CLASSES && 2 * classes > rows {
            return Err(Error::Data(format!(
                "there are {classes} classes in {rows} rows; a numeric target needs regression"
            )));
        }
        Ok(encoded)
    }

    /// The rows of each class.
    pub fn members(&self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.classes.len()];
        for (row, &code) in self.codes.iter().enumerate() {
            members[code as usize].push(row);
        }
        members
    }
}
