//! Assigning a point by the nearest training point that reaches it.

use wideberth_estimator::{Context, Result, Samples};
use wideberth_neighbors::{Neighbor, Pairs, Search, Sink};

/// How far each point reaches. A negative radius reaches nothing.
pub(crate) type Radii<'a> = &'a (dyn Fn(usize) -> f64 + Sync);

struct Closest<'a> {
    radii: Radii<'a>,
    best: Neighbor,
}

impl Sink for Closest<'_> {
    fn reach(&self) -> Neighbor {
        self.best
    }

    fn wants(&self, row: usize, at_least: f64) -> bool {
        at_least <= (self.radii)(row)
    }

    fn take(&mut self, neighbor: Neighbor) {
        if self.wants(neighbor.row, neighbor.distance) {
            self.best = neighbor;
        }
    }
}

/// For each of `queries`, the nearest point that reaches it. No radius exceeds `longest`.
pub(crate) fn nearest(
    pairs: &dyn Pairs,
    queries: &[usize],
    among: Option<&[usize]>,
    (radii, longest): (Radii<'_>, f64),
    context: &Context,
) -> Result<Vec<Option<usize>>> {
    let none = Neighbor::at(longest);
    let start = |_| Closest { radii, best: none };
    pairs.search(queries, among, context, start, |_, sink| {
        (sink.best != none).then_some(sink.best.row)
    })
}

/// [`nearest`] for new samples.
pub(crate) fn of_samples<S: Samples>(
    index: &impl Search<S>,
    x: &S,
    radii: (Radii<'_>, f64),
) -> Result<Vec<Option<usize>>> {
    nearest(
        &*index.pairs(x)?,
        &Vec::from_iter(0..x.len()),
        None,
        radii,
        &Context::new(),
    )
}

/// Gives a model of closure distances its closure back.
macro_rules! with_distance {
    ($model:ident { $index:ident, $($field:ident),* }) => {
        impl<X, F> $model<wideberth_neighbors::ClosureIndex<X, F>> {
            /// Gives a loaded model the closure that it was saved without.
            pub fn with_distance<G: Fn(&X, &X) -> f64>(self, distance: G) -> $model<wideberth_neighbors::ClosureIndex<X, G>> {
                let Parts { $index, $($field),* } = self.0;
                $model(Parts { $index: $index.with_distance(distance), $($field),* })
            }
        }
    };
}
pub(crate) use with_distance;
