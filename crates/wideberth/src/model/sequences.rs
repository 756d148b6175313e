//! Sequences of tokens as the samples of a [`Model`](crate::Model).

use std::sync::Arc;

use wideberth_estimator::{Attributes, Error, Result, Samples};
use wideberth_io::Sequences;
use wideberth_vectors::{Selection, Slice};

/// A view of sequences. Cloning it and selecting rows copy none of them.
#[derive(Debug, Clone)]
pub struct SequenceRows {
    all: Arc<Sequences>,
    selection: Selection,
}

impl From<Sequences> for SequenceRows {
    fn from(sequences: Sequences) -> Self {
        let count = match &sequences {
            Sequences::Columns(cells, _) => cells.len(),
            Sequences::Attributes(tokens) => tokens.len(),
        };
        Self {
            all: sequences.into(),
            selection: Selection::all(count),
        }
    }
}

impl SequenceRows {
    /// Where each of its rows is among all the sequences that it was made from.
    pub fn sources(&self) -> Vec<usize> {
        (0..self.len())
            .map(|row| self.selection.source(row))
            .collect()
    }

    /// The sequences as text cells, for a template.
    pub fn cells(&self) -> Result<Slice<'_, Vec<Vec<String>>>> {
        match &*self.all {
            Sequences::Columns(cells, _) => Ok(Slice::new(cells).select(&self.sources())),
            _ => Err(Error::Data(
                "a template needs CoNLL or CoNLL-U columns, not ready-made attributes".into(),
            )),
        }
    }

    /// The sequences as ready-made attributes.
    pub fn attributes(&self) -> Result<Slice<'_, Attributes>> {
        match &*self.all {
            Sequences::Attributes(tokens) => Ok(Slice::new(tokens).select(&self.sources())),
            _ => Err(Error::Data(
                "this tagger needs CRFsuite or SVM-hmm attributes, not columns".into(),
            )),
        }
    }
}

impl Samples for SequenceRows {
    fn len(&self) -> usize {
        self.selection.len()
    }

    fn select(&self, rows: &[usize]) -> Self {
        Self {
            all: self.all.clone(),
            selection: self.selection.select(rows),
        }
    }
}
