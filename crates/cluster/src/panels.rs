//! Dense rows stored column by column, for the methods that weigh every row against every cluster.
//!
//! A *line* has one value for each row of a panel, so a vector holds several rows and no result
//! depends on a row's neighbours.

use std::ops::Range;

use rayon::prelude::*;
use wideberth_estimator::{Context, Error, Result, Samples, Scores, scores::first_maximum};
use wideberth_neighbors::magnitude;
use wideberth_vectors::simd::{Aligned, Simd, load, prelude::*, splat, store};
use wideberth_vectors::{
    Dense, MatrixView, Row, Rows, products::add_scaled, vectorized, with_rows,
};

use crate::kmeans::Centres;
use crate::training::{LARGEST, Training};

/// The number of values in a line.
pub(crate) const WIDTH: usize = 128;
/// The number of vectors that a kernel works on at once, to hide latency.
pub(crate) const UNROLL: usize = 4;

/// The number of panels of this many columns whose sums are formed on one thread.
fn panels_per_task(columns: usize) -> usize {
    (512 / columns.max(1)).clamp(1, 8)
}

/// One value for each row of a panel.
pub(crate) type Line = [f64; WIDTH];

/// Lines that start on cache lines.
pub(crate) struct Lines(Aligned<f64>);

impl Lines {
    pub fn zeros(count: usize) -> Self {
        Self(Aligned::zeros(count * WIDTH))
    }
}

impl std::ops::Deref for Lines {
    type Target = [Line];

    #[inline(always)]
    fn deref(&self) -> &[Line] {
        self.0.as_chunks().0
    }
}

impl std::ops::DerefMut for Lines {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Line] {
        self.0.as_chunks_mut().0
    }
}

/// Up to [`WIDTH`] rows. The rest is padding, of weight 0.
pub(crate) struct Panel {
    pub rows: Range<usize>,
    pub columns: Lines,
    pub weights: Line,
}

impl Panel {
    /// The rows from `first` on, less `origin`, without any columns that it lacks.
    fn new(x: &MatrixView<'_>, first: usize, origin: &[f64]) -> Self {
        let rows = first..x.len().min(first + WIDTH);
        let mut columns = Lines::zeros(origin.len());
        for (lane, row) in rows.clone().enumerate() {
            with_rows!(x, x => for (column, value) in x.row(row).entries().take_while(|entry| entry.0 < origin.len()) {
                columns[column][lane] = value;
            });
        }
        for (line, origin) in columns.iter_mut().zip(origin) {
            line.iter_mut().for_each(|value| *value -= origin);
        }
        Self {
            rows,
            columns,
            weights: [0.0; WIDTH],
        }
    }

    /// Adds Σ `shares[c]`·row to row c of `sums`, and Σ `shares[c]` to its one further column.
    pub fn add_sums(&self, shares: &[Line], sums: &mut [f64]) {
        let width = self.columns.len() + 1;
        vectorized!(simd => for (column, line) in self.columns.iter().chain([&[1.0; WIDTH]]).enumerate() {
            for (cluster, shares) in shares.iter().enumerate() {
                sums[cluster * width + column] += dot(simd, shares, line);
            }
        });
    }
}

/// The training rows, moved close to the origin so that sums of them keep their digits.
pub(crate) struct Panels {
    pub panels: Vec<Panel>,
    pub origin: Vec<f64>,
}

impl Panels {
    /// Fails for a wide sparse matrix, which `method` would have to fill in.
    pub fn new(training: &Training<'_>, method: &str) -> Result<Self> {
        let Training { x, weights, .. } = training;
        let cells = x.len() as f64 * x.columns() as f64;
        if x.columns() > 1024 && cells > 16.0 * x.stored_values() as f64 {
            return Err(Error::Data(format!(
                "{method} works on dense rows, but these are sparse with {} columns; use k-means or fewer columns",
                x.columns()
            )));
        }
        let origin = x.typical_values(0..x.columns());
        let panel = |(number, weights): (usize, &[f64])| {
            let mut panel = Panel::new(x, number * WIDTH, &origin);
            panel.weights[..weights.len()].copy_from_slice(weights);
            panel
        };
        let panels = weights
            .par_chunks(WIDTH)
            .with_min_len(panels_per_task(origin.len()))
            .enumerate()
            .map(panel)
            .collect();
        Ok(Self { panels, origin })
    }

    /// The `len` sums that `add` forms over the panels, in an order that ignores the threads. It
    /// also gets each panel's own one of `states`, and `scratch` lines.
    pub fn sum<T: Send>(
        &self,
        states: &mut [T],
        [len, scratch]: [usize; 2],
        context: &Context,
        add: impl Fn(&Panel, &mut T, &mut [Line], &mut [f64]) + Sync,
    ) -> Result<Vec<f64>> {
        let size = panels_per_task(self.origin.len()).max(self.panels.len() / 64);
        let task = |(panels, states): (&[Panel], &mut [T])| {
            let (mut sums, mut lines) = (vec![0.0; len], Lines::zeros(scratch));
            context.check()?;
            panels
                .iter()
                .zip(states)
                .for_each(|(panel, state)| add(panel, state, &mut lines, &mut sums));
            Ok(sums)
        };
        let parts: Vec<_> = self
            .panels
            .par_chunks(size)
            .zip(states.par_chunks_mut(size))
            .map(task)
            .collect::<Result<_>>()?;
        let mut sums = vec![0.0; len];
        parts
            .iter()
            .for_each(|part| add_scaled(&mut sums, 1.0, part));
        Ok(sums)
    }

    /// `centres` plus `sign` times the origin.
    pub fn shifted(&self, centres: &Centres, sign: f64) -> Result<Centres> {
        let values = centres.rows().flat_map(|centre| {
            centre
                .iter()
                .zip(&self.origin)
                .map(move |(value, origin)| value + sign * origin)
        });
        Ok(Dense::new(
            centres.len(),
            centres.columns(),
            values.collect(),
        )?)
    }
}

/// The means and the weights in the sums of [`Panel::add_sums`]. A cluster without weight keeps its
/// `old` mean.
pub(crate) fn means(sums: &[f64], old: &Centres) -> Result<(Centres, Vec<f64>)> {
    let (mut values, mut weights) = (Vec::new(), Vec::new());
    for (sums, old) in sums.chunks_exact(old.columns() + 1).zip(old.rows()) {
        let weight = sums[old.len()];
        values.extend(
            sums.iter()
                .zip(old)
                .map(|(sum, &old)| if weight > 1e-300 { sum / weight } else { old }),
        );
        weights.push(weight);
    }
    Ok((Dense::new(old.len(), old.columns(), values)?, weights))
}

/// Validates new rows, and gives each the first `outputs` of the `lines` that `fill` makes of them.
pub(crate) fn score(
    x: &MatrixView<'_>,
    columns: usize,
    [outputs, lines]: [usize; 2],
    fill: impl Fn(&Panel, &mut [Line]) + Sync,
) -> Result<Scores> {
    x.check_width(columns)?;
    magnitude(x, LARGEST)?;
    let (mut values, origin) = (vec![0.0; x.len() * outputs], vec![0.0; columns]);
    let panels = values
        .par_chunks_mut(WIDTH * outputs)
        .with_min_len(panels_per_task(origin.len()))
        .enumerate();
    panels.for_each_init(
        || Lines::zeros(lines),
        |lines, (number, values)| {
            fill(&Panel::new(x, number * WIDTH, &origin), lines);
            for (lane, row) in values.chunks_exact_mut(outputs).enumerate() {
                row.iter_mut()
                    .zip(lines.iter())
                    .for_each(|(value, line)| *value = line[lane]);
            }
        },
    );
    Ok(Dense::new(x.len(), outputs, values)?)
}

/// For each row, the first column with the greatest score.
pub(crate) fn greatest(scores: &Scores) -> Vec<usize> {
    scores.rows().map(first_maximum).collect()
}

/// Σ aᵢbᵢ.
#[inline(always)]
pub(crate) fn dot<S: Simd>(simd: S, a: &Line, b: &Line) -> f64 {
    let mut sums = [splat(simd, 0.0); UNROLL];
    for vector in 0..WIDTH / S::f64s::LEN {
        let at = vector * S::f64s::LEN;
        sums[vector % UNROLL] = load(simd, a, at).mul_add(load(simd, b, at), sums[vector % UNROLL]);
    }
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum()
}

/// Sets `out` to Σⱼ (`columns[j]` − `centre[j]`)², each term times any `factors[j]`.
pub(crate) fn squared_distances(
    columns: &[Line],
    centre: &[f64],
    factors: Option<&[f64]>,
    out: &mut Line,
) {
    #[inline(always)]
    fn sum<S: Simd>(
        simd: S,
        columns: &[Line],
        centre: &[f64],
        factors: Option<&[f64]>,
        out: &mut Line,
    ) {
        const VECTORS: usize = 2 * UNROLL;
        let lanes = S::f64s::LEN;
        for first in (0..WIDTH / (VECTORS * lanes)).map(|group| group * VECTORS * lanes) {
            let mut sums = [splat(simd, 0.0); VECTORS];
            for (column, (line, &centre)) in columns.iter().zip(centre).enumerate() {
                let factor = factors.map(|factors| factors[column]);
                for (k, sum) in sums.iter_mut().enumerate() {
                    let difference = load(simd, line, first + k * lanes) - centre;
                    let scaled = if let Some(factor) = factor {
                        difference * factor
                    } else {
                        difference
                    };
                    *sum = difference.mul_add(scaled, *sum);
                }
            }
            for (k, sum) in sums.into_iter().enumerate() {
                store(simd, out, first + k * lanes, sum);
            }
        }
    }
    match factors {
        None => vectorized!(simd => sum(simd, columns, centre, None, out)),
        Some(factors) => vectorized!(simd => sum(simd, columns, centre, Some(factors), out)),
    }
}
