//! Building an index and asking it.

use wideberth_estimator::{Context, IntoSamples, Result, Samples};

use crate::{Nearest, Neighbor, Pairs, Wanted};

/// A way to tell how far apart the samples `S` are: a [`Distance`](crate::Distance) for a matrix,
/// or any `Fn(&X, &X) -> f64` for a slice of `X`.
pub trait Dissimilarity<S: Samples>: Sync {
    /// The index.
    type Index: Search<S> + Clone;

    /// Validates the points and keeps them for searching.
    fn index(&self, points: impl IntoSamples<S>) -> Result<Self::Index>;

    /// Whether `other` is known to measure alike.
    fn is_same(&self, _other: &Self) -> bool {
        false
    }
}

/// Points that are kept for searching.
pub trait Index: Send + Sync {
    /// The number of points.
    fn len(&self) -> usize;

    /// Whether there are no points.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// An [`Index`] that answers queries of the type `S`.
pub trait Search<S: Samples>: Index {
    /// Validates `queries` and joins them with the points.
    fn pairs<'a>(&'a self, queries: &'a S) -> Result<Box<dyn Pairs + 'a>>;

    /// Joins the points with themselves.
    fn own_pairs(&self) -> Box<dyn Pairs + '_>;

    /// `summary(row, neighbours)` for each query, with the neighbours nearest first.
    fn map<R: Send>(
        &self,
        queries: &S,
        wanted: Wanted,
        context: &Context,
        summary: impl Fn(usize, &[Neighbor]) -> R + Sync,
    ) -> Result<Vec<R>> {
        wanted.validate()?;
        let rows: Vec<_> = (0..queries.len()).collect();
        let finish = |row, mut found: Nearest| summary(row, found.sorted());
        self.pairs(queries)?
            .search(&rows, None, context, |_| Nearest::new(wanted), finish)
    }

    /// The `k` nearest points to each query, nearest first; all of them if there are fewer.
    fn nearest(&self, queries: impl IntoSamples<S>, k: usize) -> Result<Vec<Vec<Neighbor>>> {
        lists(self, &queries.into_samples()?, Wanted::nearest(k))
    }

    /// The points no farther than `radius` from each query, nearest first.
    fn within(&self, queries: impl IntoSamples<S>, radius: f64) -> Result<Vec<Vec<Neighbor>>> {
        lists(self, &queries.into_samples()?, Wanted::within(radius))
    }
}

fn lists<S: Samples>(
    index: &(impl Search<S> + ?Sized),
    queries: &S,
    wanted: Wanted,
) -> Result<Vec<Vec<Neighbor>>> {
    index.map(queries, wanted, &Context::new(), |_, found| found.to_vec())
}
