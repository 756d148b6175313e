//! Any function of two samples as a distance.
//!
//! It must be symmetric, finite and not negative. The triangle inequality is not assumed, so every
//! pair is measured.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};
use wideberth_estimator::{Detached, Error, IntoSamples, Result};
use wideberth_vectors::Slice;

use crate::{Dissimilarity, Index, Pairs, Search};

/// Points with a distance closure. It is saved without the closure, and so loads as a
/// `ClosureIndex<X>`, to which [`with_distance`](Self::with_distance) returns it.
#[derive(Clone, Deserialize)]
#[serde(
    from = "Vec<X>",
    bound(deserialize = "X: Deserialize<'de>, Self: From<Vec<X>>")
)]
pub struct ClosureIndex<X, F = Detached> {
    points: Vec<X>,
    distance: F,
}

impl<X, F> ClosureIndex<X, F> {
    /// The points.
    pub fn points(&self) -> &[X] {
        &self.points
    }

    /// The same points with `distance`.
    pub fn with_distance<G: Fn(&X, &X) -> f64>(self, distance: G) -> ClosureIndex<X, G> {
        ClosureIndex {
            points: self.points,
            distance,
        }
    }
}

impl<X> From<Vec<X>> for ClosureIndex<X> {
    fn from(points: Vec<X>) -> Self {
        Self {
            points,
            distance: Detached,
        }
    }
}

impl<X: Serialize, F> Serialize for ClosureIndex<X, F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.points.serialize(serializer)
    }
}

impl<X: fmt::Debug, F> fmt::Debug for ClosureIndex<X, F> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("ClosureIndex")
            .field(&self.points)
            .finish()
    }
}

impl<'x, X, F> Dissimilarity<Slice<'x, X>> for F
where
    X: Clone + Send + Sync,
    F: Fn(&X, &X) -> f64 + Clone + Send + Sync,
{
    type Index = ClosureIndex<X, F>;

    fn index(&self, points: impl IntoSamples<Slice<'x, X>>) -> Result<Self::Index> {
        let points = points.into_samples()?.iter().cloned().collect();
        Ok(ClosureIndex {
            points,
            distance: self.clone(),
        })
    }
}

impl<X: Send + Sync, F: Send + Sync> Index for ClosureIndex<X, F> {
    fn len(&self) -> usize {
        self.points.len()
    }
}

impl<'x, X: Send + Sync, F: Fn(&X, &X) -> f64 + Send + Sync> Search<Slice<'x, X>>
    for ClosureIndex<X, F>
{
    fn pairs<'a>(&'a self, queries: &'a Slice<'x, X>) -> Result<Box<dyn Pairs + 'a>> {
        Ok(Box::new(ClosurePairs {
            index: self,
            queries: queries.clone(),
        }))
    }

    fn own_pairs(&self) -> Box<dyn Pairs + '_> {
        Box::new(ClosurePairs {
            index: self,
            queries: Slice::new(&self.points),
        })
    }
}

struct ClosurePairs<'a, X, F> {
    index: &'a ClosureIndex<X, F>,
    queries: Slice<'a, X>,
}

impl<X: Sync, F: Fn(&X, &X) -> f64 + Sync> Pairs for ClosurePairs<'_, X, F> {
    fn points(&self) -> usize {
        self.index.points.len()
    }

    fn distance(&self, query: usize, point: usize) -> Result<f64> {
        let distance = (self.index.distance)(self.queries.get(query), &self.index.points[point]);
        if (0.0..f64::INFINITY).contains(&distance) {
            // This turns −0 into 0.
            return Ok(distance.abs());
        }
        Err(Error::Data(format!(
            "the distance from row {query} to point {point} is {distance}, but must be finite and at least 0"
        )))
    }
}
