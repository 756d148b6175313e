//! Queries joined with the points of an index, whatever their type.

use rayon::prelude::*;
use wideberth_estimator::{Context, Result};
use wideberth_vectors::Matrix;

use crate::{KdTree, Neighbor, Sink, sink::offer};

/// The number of points that stay in cache while a batch of queries is measured against them.
const POINTS_PER_BLOCK: usize = 64;

/// A set of queries and a set of points, both known by their rows.
pub trait Pairs: Sync {
    /// The number of points.
    fn points(&self) -> usize;

    /// The distance from a query to a point.
    fn distance(&self, query: usize, point: usize) -> Result<f64>;

    /// The tree over the points, if searches use one.
    fn tree(&self) -> Option<&KdTree> {
        None
    }

    /// The points, if they are rows at Euclidean distances.
    fn euclidean_points(&self) -> Option<&Matrix> {
        None
    }

    /// For each query, the first that equals it, if that can be told.
    fn originals(&self) -> Option<Vec<usize>> {
        None
    }

    /// The best way to search `among` the points, or among all, for a number of `queries`.
    fn plan<'a>(&'a self, _queries: usize, among: Option<&'a [usize]>) -> Plan<'a> {
        Plan::one_by_one(self, among)
    }
}

type Scan<'a> = dyn Fn(&[usize], &mut [&mut dyn Sink], &Context) -> Result<()> + Sync + 'a;

/// A way to search for a batch of queries.
pub struct Plan<'a> {
    /// The most queries that gain from being searched for together.
    pub(crate) batch: usize,
    pub(crate) scan: Box<Scan<'a>>,
}

impl<'a> Plan<'a> {
    /// Measures every pair that a sink wants.
    pub(crate) fn one_by_one(pairs: &'a (impl Pairs + ?Sized), among: Option<&'a [usize]>) -> Self {
        let points = among.map_or(pairs.points(), <[_]>::len);
        let scan = move |queries: &[usize], sinks: &mut [&mut dyn Sink], context: &Context| {
            for first in (0..points).step_by(POINTS_PER_BLOCK) {
                context.check()?;
                for (&query, sink) in queries.iter().zip(&mut *sinks) {
                    let mut reach = sink.reach();
                    for at in first..points.min(first + POINTS_PER_BLOCK) {
                        let row = among.map_or(at, |among| among[at]);
                        if (Neighbor { row, distance: 0.0 }).precedes(reach) && sink.wants(row, 0.0)
                        {
                            let distance = pairs.distance(query, row)?;
                            offer(*sink, &mut reach, Neighbor { row, distance });
                        }
                    }
                }
            }
            Ok(())
        };
        Self {
            batch: (4096 / points.max(1)).max(32),
            scan: Box::new(scan),
        }
    }
}

impl dyn Pairs + '_ {
    /// Searches `among` the points, or among all, for each of `queries`, in parallel. The finds go
    /// to the sink that `start` makes for a position in `queries`, and `finish` sums it up.
    pub fn search<K: Sink, R: Send>(
        &self,
        queries: &[usize],
        among: Option<&[usize]>,
        context: &Context,
        start: impl Fn(usize) -> K + Sync,
        finish: impl Fn(usize, K) -> R + Sync,
    ) -> Result<Vec<R>> {
        let plan = self.plan(queries.len(), among);
        let batches = queries.len().div_ceil(plan.batch);
        let batches = batches.next_multiple_of(rayon::current_num_threads());
        let batch = queries.len().div_ceil(batches.max(1)).max(1);
        let run = |(number, queries): (usize, &[usize])| {
            let positions = number * batch..number * batch + queries.len();
            let mut sinks: Vec<K> = positions.clone().map(&start).collect();
            let mut erased: Vec<_> = sinks.iter_mut().map(|sink| sink as &mut dyn Sink).collect();
            (plan.scan)(queries, &mut erased, context)?;
            Ok(positions
                .zip(sinks)
                .map(|(at, sink)| finish(at, sink))
                .collect())
        };
        let parts: Vec<Result<Vec<R>>> = queries.par_chunks(batch).enumerate().map(run).collect();
        let mut results = Vec::with_capacity(queries.len());
        for part in parts {
            results.extend(part?);
        }
        Ok(results)
    }
}
