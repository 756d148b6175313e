//! The taggers.

use wideberth_estimator::{Predict, Result};
use wideberth_io::{Class, ColumnLayout};
use wideberth_ssvm::{AttributeTagger, SequenceModel, TemplateTagger};

use super::{Features, Role, Task, Value};

/// A tagger whose features can be saved.
pub(in crate::model) struct Tagger<'m, F>(pub &'m SequenceModel<F, Class>);

/// Tags the form of sequences that its features take.
trait Tag {
    fn tag(&self, x: &Features<'_>) -> Result<Vec<Vec<Class>>>;

    fn columns(&self) -> Option<ColumnLayout> {
        None
    }
}

impl Tag for TemplateTagger<Class> {
    fn tag(&self, x: &Features<'_>) -> Result<Vec<Vec<Class>>> {
        self.predict(&x.sequences()?.cells()?)
    }

    /// The label follows the last column that the template reads.
    fn columns(&self) -> Option<ColumnLayout> {
        let target = self
            .features()
            .columns()
            .max()
            .unwrap_or(0)
            .checked_add(1)?;
        Some(ColumnLayout {
            columns: target.checked_add(1)?,
            target,
        })
    }
}

impl Tag for AttributeTagger<Class> {
    fn tag(&self, x: &Features<'_>) -> Result<Vec<Vec<Class>>> {
        self.predict(&x.sequences()?.attributes()?)
    }
}

impl<F> Role for Tagger<'_, F>
where
    SequenceModel<F, Class>: Tag,
{
    fn task(&self) -> Task {
        Task::Tagging
    }

    fn predict(&self, x: &Features<'_>) -> Result<Vec<Value>> {
        Ok(self.0.tag(x)?.into_iter().map(Value::Labels).collect())
    }

    fn columns(&self) -> Option<ColumnLayout> {
        self.0.columns()
    }

    fn outcomes(&self) -> Vec<Value> {
        self.0.labels().iter().cloned().map(Value::Class).collect()
    }
}
