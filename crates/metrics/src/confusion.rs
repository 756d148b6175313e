use std::{fmt, iter::once};

use wideberth_estimator::Label;

use crate::{Error, Result, grid, labels::Pairs};

/// The most labels, which make a matrix of 800 MB.
const MAX_LABELS: usize = 10_000;

/// How often each true label (a row) was given each predicted label (a column).
///
/// ```
/// use wideberth_metrics::ConfusionMatrix;
///
/// let matrix = ConfusionMatrix::new(&["dog", "cat", "dog"], &["cat", "cat", "dog"], None)?;
/// assert_eq!(matrix.labels(), ["cat", "dog"]);
/// assert_eq!(matrix.count(&"dog", &"cat"), 1.0);
/// println!("{matrix}");
/// # Ok::<(), wideberth_metrics::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct ConfusionMatrix<L> {
    labels: Vec<L>,
    counts: Vec<f64>,
}

impl<L: Label> ConfusionMatrix<L> {
    /// Counts rows, or sums their weights. It fails past 10,000 labels.
    pub fn new(truth: &[L], predicted: &[L], weights: Option<&[f64]>) -> Result<Self> {
        let pairs = Pairs::new(truth, predicted, weights)?;
        let size = pairs.labels.len();
        if size > MAX_LABELS {
            return Err(Error::Data(format!(
                "{size} labels are more than the {MAX_LABELS} of a confusion matrix; use a `Report`"
            )));
        }
        let mut counts = vec![0.0; size * size];
        for (actual, predicted, weight) in pairs.iter() {
            counts[actual * size + predicted] += weight;
        }
        Ok(Self {
            labels: pairs.labels,
            counts,
        })
    }

    /// The count for one true and one predicted label.
    pub fn count(&self, actual: &L, predicted: &L) -> f64 {
        match [actual, predicted].map(|label| self.labels.binary_search(label)) {
            [Ok(row), Ok(column)] => self.counts[row * self.labels.len() + column],
            _ => 0.0,
        }
    }
}

impl<L> ConfusionMatrix<L> {
    /// Every true or predicted label, sorted: the order of the rows and of the columns.
    pub fn labels(&self) -> &[L] {
        &self.labels
    }

    /// The counts for each true label.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.counts.chunks_exact(self.labels.len())
    }
}

impl<L: fmt::Display> fmt::Display for ConfusionMatrix<L> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = || self.labels.iter().map(L::to_string);
        let mut rows = vec![once("true \\ predicted".into()).chain(names()).collect()];
        for (name, counts) in names().zip(self.rows()) {
            rows.push(
                once(name)
                    .chain(counts.iter().copied().map(grid::count))
                    .collect(),
            );
        }
        grid::write(formatter, &rows)
    }
}
