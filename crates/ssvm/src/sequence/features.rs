//! Ways to describe the tokens of a sequence.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};
use wideberth_estimator::{Attributes, Result};
use wideberth_vectors::Slice;

use crate::tokens::Describe;

/// Describes each token of a sequence `X` by attributes.
pub trait TokenFeatures<X>: Clone + Send + Sync {
    /// The attributes of the tokens of `x`, which may be built in the empty `space`. The error
    /// says why `x` does not suit these features.
    fn describe<'a>(&self, x: &'a X, space: &'a mut Attributes) -> Result<&'a Attributes, String>;

    /// Whether the model has transition, start and end weights. Default: true.
    fn has_transitions(&self) -> bool {
        true
    }
}

/// A feature function of a slice of tokens `T` and a position in it.
#[derive(Debug)]
pub struct PerToken<F, T>(F, PhantomData<fn(&T)>);

impl<F: Fn(&[T], usize, &mut Attributes), T> PerToken<F, T> {
    /// Wraps a function that adds the attributes of the token at a position.
    pub fn new(features: F) -> Self {
        Self(features, PhantomData)
    }
}

impl<F: Clone, T> Clone for PerToken<F, T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<X: AsRef<[T]>, F, T> TokenFeatures<X> for PerToken<F, T>
where
    F: Fn(&[T], usize, &mut Attributes) + Clone + Send + Sync,
{
    fn describe<'a>(&self, x: &'a X, space: &'a mut Attributes) -> Result<&'a Attributes, String> {
        for position in 0..x.as_ref().len() {
            self.0(x.as_ref(), position, space);
            space.end_token();
        }
        Ok(space)
    }
}

/// For sequences that already are [`Attributes`], as those of CRFsuite and SVM-hmm files.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Given;

impl TokenFeatures<Attributes> for Given {
    fn describe<'a>(
        &self,
        x: &'a Attributes,
        _: &'a mut Attributes,
    ) -> Result<&'a Attributes, String> {
        Ok(x)
    }
}

/// Sequences with their features.
pub(super) struct Described<'a, F, X>(pub &'a F, pub &'a Slice<'a, X>);

impl<F: TokenFeatures<X>, X: Sync> Describe for Described<'_, F, X> {
    fn describe<'a>(&'a self, row: usize, space: &'a mut Attributes) -> Result<&'a Attributes> {
        let described = self.0.describe(self.1.get(row), space);
        described
            .map_err(|problem| wideberth_estimator::Error::Data(format!("row {row}: {problem}")))
    }
}
