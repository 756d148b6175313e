//! The index over a matrix, and its choice between a tree, screened blocks and plain pairs.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use wideberth_estimator::{Context, Error, IntoSamples, Result, Samples};
use wideberth_vectors::simd::{Simd, load, prelude::*};
use wideberth_vectors::tiles::{Curve, Layout, Measure, Prepared, Sheet};
use wideberth_vectors::{Matrix, MatrixView, Row, Rows, vectorized, with_rows};

use crate::distance::Gauge;
use crate::sink::offer;
use crate::tree::{NARROW, WIDEST, lanes};
use crate::{
    Dissimilarity, Distance, Index, KdTree, Neighbor, Norm, Pairs, Plan, Screen, Search, Sink,
};

/// Past [`NARROW`] columns, a tree must leave all but this share of the points aside to beat screened blocks.
const VISITED_SHARE: f64 = 0.3;
/// With fewer queries or points than this, packing a sheet costs more than it saves.
const FEW: usize = 6;
/// The number of queries that share the cost of packing a sheet.
const QUERIES_PER_SHEET: usize = 1536;
/// The number of queries whose values for one sheet are held at once.
const QUERIES_PER_FILL: usize = 96;

/// The rows of a matrix with a [`Distance`]. What speeds up its searches is built at first use.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Saved", into = "Saved")]
pub struct MatrixIndex {
    points: Matrix,
    embedded: Matrix,
    gauge: Gauge,
    magnitude: f64,
    tree: Arc<OnceLock<Option<KdTree>>>,
    screen: Arc<OnceLock<Screened>>,
}

/// The points, ready for tiles in single precision.
#[derive(Debug)]
struct Screened {
    screen: Screen,
    layout: Layout,
    points: Prepared<f32>,
}

impl Screened {
    fn new(x: &MatrixView<'_>, magnitude: f64) -> Self {
        let longest = with_rows!(x, x => x.rows().map(|row| row.values().len()).max()).unwrap_or(0);
        let layout = Layout::new(
            x,
            Measure::SquaredDistance,
            Screen::new(magnitude, longest, 0).scale(),
        );
        let terms = x.columns().min(longest + layout.centre().count());
        Self {
            screen: Screen::new(magnitude, longest, terms),
            points: Prepared::new(&layout, x),
            layout,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Saved {
    distance: Distance,
    points: Matrix,
}

impl From<MatrixIndex> for Saved {
    fn from(index: MatrixIndex) -> Self {
        Self {
            distance: index.distance(),
            points: index.points,
        }
    }
}

impl TryFrom<Saved> for MatrixIndex {
    type Error = Error;

    fn try_from(saved: Saved) -> Result<Self> {
        Self::new(saved.points, saved.distance)
    }
}

/// Unlike `get_or_init` this never blocks, which could deadlock a thread that steals work.
fn cached<T>(cell: &OnceLock<T>, build: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = build();
        cell.get_or_init(|| value)
    })
}

impl MatrixIndex {
    /// Validates and keeps `points`.
    pub fn new(points: Matrix, distance: Distance) -> Result<Self> {
        if points.columns() == 0 && !points.is_sparse() && !points.is_empty() {
            return Err(Error::Data(
                "there are no columns to measure distances in".into(),
            ));
        }
        let (gauge, magnitude) = Gauge::new(distance, &points)?;
        Ok(Self {
            embedded: gauge.embed(&points)?.unwrap_or_else(|| points.clone()),
            points,
            gauge,
            magnitude,
            tree: Arc::default(),
            screen: Arc::default(),
        })
    }

    /// The points.
    pub fn points(&self) -> &Matrix {
        &self.points
    }

    /// The distance.
    pub fn distance(&self) -> Distance {
        self.gauge.distance
    }

    fn tree(&self) -> Option<&KdTree> {
        let build = || {
            let columns = self.embedded.columns();
            if !(1..=WIDEST).contains(&columns) || !(1..=KdTree::MAX_POINTS).contains(&self.len()) {
                return None;
            }
            let tree = KdTree::build(&self.embedded, self.gauge);
            let unrivalled = columns <= NARROW || self.gauge.norm() != Norm::Squares;
            (unrivalled || tree.visited_share() < VISITED_SHARE).then_some(tree)
        };
        cached(&self.tree, build).as_ref()
    }
}

impl<'x> Dissimilarity<MatrixView<'x>> for Distance {
    type Index = MatrixIndex;

    fn index(&self, points: impl IntoSamples<MatrixView<'x>>) -> Result<MatrixIndex> {
        MatrixIndex::new(points.into_samples()?.to_matrix(), *self)
    }

    fn is_same(&self, other: &Self) -> bool {
        self == other
    }
}

impl Index for MatrixIndex {
    fn len(&self) -> usize {
        self.points.len()
    }
}

impl<'x> Search<MatrixView<'x>> for MatrixIndex {
    fn pairs<'a>(&'a self, queries: &'a MatrixView<'x>) -> Result<Box<dyn Pairs + 'a>> {
        queries.check_width(self.points.columns())?;
        self.gauge.check(queries)?;
        let queries = self
            .gauge
            .embed(queries)?
            .unwrap_or_else(|| queries.clone());
        Ok(Box::new(MatrixPairs {
            index: self,
            queries,
            own: false,
        }))
    }

    fn own_pairs(&self) -> Box<dyn Pairs + '_> {
        Box::new(MatrixPairs {
            index: self,
            queries: self.embedded.clone(),
            own: true,
        })
    }
}

struct MatrixPairs<'a> {
    index: &'a MatrixIndex,
    queries: MatrixView<'a>,
    /// Whether the queries are the points.
    own: bool,
}

impl Pairs for MatrixPairs<'_> {
    fn points(&self) -> usize {
        self.index.len()
    }

    #[inline]
    fn distance(&self, query: usize, point: usize) -> Result<f64> {
        Ok(self.measure(query, point))
    }

    fn tree(&self) -> Option<&KdTree> {
        // Sparse queries may have columns that the tree lacks.
        let fits = self.queries.columns() <= self.index.embedded.columns();
        fits.then(|| self.index.tree()).flatten()
    }

    fn euclidean_points(&self) -> Option<&Matrix> {
        (self.index.distance() == Distance::Euclidean).then_some(&self.index.points)
    }

    fn originals(&self) -> Option<Vec<usize>> {
        Some(self.queries.originals())
    }

    fn plan<'a>(&'a self, queries: usize, among: Option<&'a [usize]>) -> Plan<'a> {
        let index = self.index;
        if among.is_none()
            && let Some(tree) = self.tree()
        {
            let scan = move |queries: &[usize], sinks: &mut [&mut dyn Sink], context: &Context| {
                // Gathered first, the queries wait for memory together.
                let gathered = self.queries.select(queries).to_dense::<f64>();
                let mut point = [0.0; WIDEST];
                for (query, sink) in gathered.rows().zip(sinks) {
                    point[..query.len()].copy_from_slice(query);
                    tree.search(&point[..tree.columns()], *sink);
                }
                context.check()
            };
            return Plan {
                batch: 256,
                scan: Box::new(scan),
            };
        }
        let points = among.map_or(index.len(), <[_]>::len);
        if index.gauge.norm() != Norm::Squares || queries.min(points) < FEW {
            return Plan::one_by_one(self, among);
        }
        let screened = cached(&index.screen, || {
            Screened::new(&index.embedded, index.magnitude)
        });
        let among = among.map_or_else(|| (0..points).collect(), <[_]>::to_vec);
        let scan = move |queries: &[usize], sinks: &mut [&mut dyn Sink], context: &Context| {
            if self.own {
                return self.sift(
                    screened,
                    (&screened.points, queries),
                    queries,
                    &among,
                    sinks,
                    context,
                );
            }
            let prepared = Prepared::new(&screened.layout, &self.queries.select(queries));
            let rows: Vec<_> = (0..queries.len()).collect();
            self.sift(
                screened,
                (&prepared, &rows),
                queries,
                &among,
                sinks,
                context,
            )
        };
        Plan {
            batch: QUERIES_PER_SHEET,
            scan: Box::new(scan),
        }
    }
}

impl MatrixPairs<'_> {
    #[inline]
    fn measure(&self, query: usize, point: usize) -> f64 {
        let MatrixIndex {
            gauge, embedded, ..
        } = self.index;
        gauge.distance(gauge.norm().between(&self.queries, query, embedded, point))
    }

    /// Measures only the pairs that the screen cannot put out of reach. `rows` of `prepared` are
    /// the `queries`.
    fn sift(
        &self,
        Screened {
            screen,
            points: all_points,
            ..
        }: &Screened,
        (prepared, rows): (&Prepared<f32>, &[usize]),
        queries: &[usize],
        among: &[usize],
        sinks: &mut [&mut dyn Sink],
        context: &Context,
    ) -> Result<()> {
        let gauge = self.index.gauge;
        let mut active: Vec<_> = (0..queries.len()).collect();
        let (mut values, mut passed) = (Vec::new(), Vec::new());
        for points in among.chunks(all_points.sheet_len()) {
            context.check()?;
            active.retain(|&at| sinks[at].reach().distance >= 0.0);
            if active.is_empty() {
                break;
            }
            let sheet = Sheet::new(all_points, points);
            for group in active.chunks(QUERIES_PER_FILL) {
                values.resize(values.len().max(group.len() * points.len()), 0.0);
                let mut lines: Vec<_> = values.chunks_mut(points.len()).take(group.len()).collect();
                let group_rows: Vec<_> = group.iter().map(|&at| rows[at]).collect();
                sheet.fill(prepared, &group_rows, Curve::Identity, &mut lines);
                for (&at, line) in group.iter().zip(lines) {
                    let (sink, slack) = (
                        &mut *sinks[at],
                        screen.slack(prepared.squared_norm(rows[at])),
                    );
                    let threshold =
                        |reach: Neighbor| screen.threshold(gauge.limit(reach.distance), slack);
                    let mut reach = sink.reach();
                    let mut bar = threshold(reach);
                    // The k-th least value of a line shows how far its k nearest can be.
                    if bar.is_infinite()
                        && let Some(value) = sink.count().and_then(|k| least_of_several(line, k))
                    {
                        bar = screen.threshold(screen.most(value, slack), slack);
                    }
                    vectorized!(simd => not_above(simd, line, bar, &mut passed));
                    for &position in &passed {
                        let (row, value) = (points[position], line[position]);
                        if value > bar {
                            continue;
                        }
                        let least = gauge.distance(screen.least(value, slack));
                        if (Neighbor {
                            row,
                            distance: least,
                        })
                        .precedes(reach)
                            && sink.wants(row, least)
                        {
                            let distance = self.measure(queries[at], row);
                            offer(sink, &mut reach, Neighbor { row, distance });
                            bar = bar.min(threshold(reach));
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

/// A small value that at least `k` of `values` do not exceed: the k-th least of the least values of
/// some interleaved parts.
fn least_of_several(values: &[f32], k: usize) -> Option<f32> {
    const PARTS: usize = 32;
    let mut least = [f32::INFINITY; PARTS];
    for values in values.as_chunks::<PARTS>().0 {
        for (least, &value) in least.iter_mut().zip(values) {
            *least = if value < *least { value } else { *least };
        }
    }
    (1..=PARTS)
        .contains(&k)
        .then(|| *least.select_nth_unstable_by(k - 1, f32::total_cmp).1)
}

/// Lists the positions of the values that do not exceed `bar`, which includes NaN.
#[inline(always)]
fn not_above<S: Simd>(simd: S, values: &[f32], bar: f32, positions: &mut Vec<usize>) {
    const RUN: usize = 32;
    let (runs, rest) = values.as_chunks::<RUN>();
    positions.clear();
    for (first, run) in (0..).step_by(RUN).zip(runs) {
        let mut above = 0;
        for vector in 0..RUN / S::f32s::LEN {
            let at = vector * S::f32s::LEN;
            above |= load::<f32, S>(simd, run, at).simd_gt(bar).to_bitmask() << at;
        }
        for lane in lanes(!above as u32) {
            positions.push(first + lane);
        }
    }
    let last = values.len() - rest.len()..values.len();
    positions.extend(last.filter(|&at| values[at] <= bar || values[at].is_nan()));
}
