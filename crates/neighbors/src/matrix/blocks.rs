//! Searching in blocks of single-precision distances, which rule out nearly every pair.

use wideberth_estimator::{Context, Result, Samples};
use wideberth_vectors::simd::{Simd, load, prelude::*};
use wideberth_vectors::tiles::{Curve, Layout, Measure, Prepared, Sheet};
use wideberth_vectors::{MatrixView, Row, Rows, vectorized, with_rows};

use super::{MatrixPairs, cached};
use crate::{Neighbor, Plan, Screen, Sink, sink::offer, tree::lanes};

/// The number of queries that share the cost of packing a sheet.
const QUERIES_PER_SHEET: usize = 1536;
/// The number of queries whose values for one sheet are held at once.
const QUERIES_PER_FILL: usize = 96;

/// The points, ready for tiles in single precision.
#[derive(Debug)]
pub(super) struct Screened {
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

impl MatrixPairs<'_> {
    pub(super) fn plan_blocks(&self, among: Vec<usize>) -> Plan<'_> {
        let index = self.index;
        let screened = cached(&index.screen, || {
            Screened::new(&index.embedded, index.magnitude)
        });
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
