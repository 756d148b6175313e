//! The index over a matrix, and its choice between a tree, screened blocks and plain pairs.

mod blocks;

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use wideberth_estimator::{Context, Error, IntoSamples, Result, Samples};
use wideberth_vectors::{Matrix, MatrixView, Rows};

use crate::distance::Gauge;
use crate::tree::{NARROW, WIDEST};
use crate::{Dissimilarity, Distance, Index, KdTree, Norm, Pairs, Plan, Search, Sink};
use blocks::Screened;

/// Past [`NARROW`] columns, a tree must leave all but this share of the points aside to beat
/// screened blocks.
const VISITED_SHARE: f64 = 0.3;
/// With fewer queries or points than this, packing a sheet costs more than it saves.
const FEW: usize = 6;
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
        self.plan_blocks(among.map_or_else(|| (0..points).collect(), <[_]>::to_vec))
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
}
