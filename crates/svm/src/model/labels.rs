//! Renaming a classifier's classes.

use crate::{Classes, SvcModel, SvmModel};

impl<L, B> SvcModel<L, B> {
    /// The same model with other labels, in the same order. They must stay distinct.
    pub fn map_labels<M>(self, label: impl FnMut(L) -> M) -> SvcModel<M, B> {
        SvmModel {
            head: Classes {
                labels: self.head.labels.into_iter().map(label).collect(),
                platt: self.head.platt,
            },
            basis: self.basis,
            coefficients: self.coefficients,
            support: self.support,
            summaries: self.summaries,
        }
    }
}
