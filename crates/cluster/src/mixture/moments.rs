//! The two steps of a round: sharing out the rows, and taking the moments of the shares.
//!
//! Covariances are summed about each component's own mean, so they do not cancel however far apart
//! the components lie.

use rayon::prelude::*;
use wideberth_estimator::{Context, Result, Samples};
use wideberth_vectors::products::{add_scaled, gram};
use wideberth_vectors::{Dense, Row, Rows, vectorized, with_rows};

use super::{Components, Covariance, density::Density};
use crate::kmeans::Centres;
use crate::panels::{self, Line, Lines, Panels, WIDTH, dot};
use crate::training::Training;

/// Up to this many columns, summing over all rows is faster than picking those that have a share.
const NARROW: usize = 24;
/// Shares that are left out of a wide covariance weigh less than this part of it, all together.
const NEGLIGIBLE: f64 = 1e-13;

/// What is added to the variances.
pub(super) struct Floor {
    /// For each column.
    added: Vec<f64>,
    /// A factor just above 1, which keeps collinear columns apart in a component of any size.
    growth: f64,
}

impl Floor {
    pub fn absolute(added: f64, columns: usize) -> Self {
        Self {
            added: vec![added; columns],
            growth: 1.0,
        }
    }

    /// A millionth of each column's least variance within a cluster, so that no wide cluster swamps
    /// a narrow one. A column that varies within none takes its whole variance, which is the same for
    /// every k, and a constant one takes the least of the other columns'.
    pub fn relative(shares: &mut Shares<'_>, centres: &Centres, context: &Context) -> Result<Self> {
        let (scatters, columns) = (shares.axis_scatters(centres, context)?, centres.columns());
        let variance = |column: usize| {
            let clusters = || {
                let means = centres.rows().map(|centre| centre[column]);
                let scatters = scatters[column..].iter().step_by(columns);
                means.zip(scatters).zip(
                    shares
                        .weights
                        .iter()
                        .map(|weight| weight.max(f64::MIN_POSITIVE)),
                )
            };
            let within = clusters().filter_map(|((mean, scatter), weight)| {
                let rounding =
                    64.0 * f64::EPSILON * (mean.abs() + shares.panels.origin[column].abs());
                Some(scatter / weight).filter(|&variance| variance > rounding * rounding)
            });
            within.reduce(f64::min).unwrap_or_else(|| {
                let first = centres[0][column];
                let offsets =
                    || clusters().map(|((mean, _), weight)| (mean - first, weight / shares.total));
                let shift: f64 = offsets().map(|(offset, share)| share * offset).sum();
                offsets()
                    .map(|(offset, share)| share * (offset - shift).powi(2))
                    .sum()
            })
        };
        let variances: Vec<_> = (0..columns).map(variance).collect();
        let least = variances
            .iter()
            .copied()
            .filter(|&variance| variance > 0.0)
            .reduce(f64::min)
            .unwrap_or(1.0);
        let added = variances
            .iter()
            .map(|variance| (1e-6 * variance.max(least)).max(1e-290));
        Ok(Self {
            added: added.collect(),
            growth: 1.0 + 1e-10,
        })
    }

    fn raise<'v>(&self, variances: impl Iterator<Item = &'v mut f64>) {
        variances
            .zip(&self.added)
            .for_each(|(variance, added)| *variance = *variance * self.growth + added);
    }
}

/// Each row's weight, shared among the components.
pub(super) struct Shares<'a> {
    training: &'a Training<'a>,
    panels: &'a Panels,
    /// For each panel, a line for each component.
    lines: Vec<Lines>,
    total: f64,
    /// The mean and the weight of each component's shares.
    means: Centres,
    weights: Vec<f64>,
}

impl<'a> Shares<'a> {
    pub fn of_partition(
        training: &'a Training<'a>,
        panels: &'a Panels,
        labels: &[u32],
        centres: &Centres,
        context: &Context,
    ) -> Result<Self> {
        let lines = panels
            .panels
            .iter()
            .map(|_| Lines::zeros(centres.len()))
            .collect();
        let total = training.weights.iter().sum();
        let mut shares = Self {
            training,
            panels,
            lines,
            total,
            means: centres.clone(),
            weights: Vec::new(),
        };
        shares.share_out(0, context, |panel, lines, _| {
            panel
                .rows
                .clone()
                .enumerate()
                .for_each(|(lane, row)| lines[labels[row] as usize][lane] = 1.0);
            [0.0; WIDTH]
        })?;
        Ok(shares)
    }

    /// The expectation step. It returns the mean log-likelihood.
    pub fn expect(&mut self, density: &Density, context: &Context) -> Result<f64> {
        self.share_out(density.scratch(), context, |panel, lines, scratch| {
            density.responsibilities(&panel.columns, lines, scratch)
        })
    }

    /// Takes the responsibilities that `fill` writes, and returns the mean of the lines it returns.
    fn share_out(
        &mut self,
        scratch: usize,
        context: &Context,
        fill: impl Fn(&panels::Panel, &mut [Line], &mut [Line]) -> Line + Sync,
    ) -> Result<f64> {
        let len = self.means.len() * (self.means.columns() + 1);
        let sums = self.panels.sum(
            &mut self.lines,
            [len + 1, scratch],
            context,
            |panel, lines, scratch, sums| {
                let values = fill(panel, lines, scratch);
                sums[len] += weigh(lines, &panel.weights, &values);
                panel.add_sums(lines, sums);
            },
        )?;
        (self.means, self.weights) = panels::means(&sums, &self.means)?;
        // A component that lost every row keeps a trace of weight, and so a finite logarithm.
        self.weights
            .iter_mut()
            .for_each(|weight| *weight = weight.max(1e-200 * self.total).max(f64::MIN_POSITIVE));
        Ok(sums[len] / self.total)
    }

    /// The maximisation step.
    pub fn maximise(
        &mut self,
        form: Covariance,
        floor: &Floor,
        context: &Context,
    ) -> Result<Components> {
        let means = self.means.clone();
        let (k, columns) = (means.len(), means.columns());
        let is_matrix = matches!(form, Covariance::Full | Covariance::Tied);
        let mut values = match is_matrix {
            false => self.axis_scatters(&means, context)?,
            true if columns <= NARROW => self.narrow_scatters(context)?,
            true => self.wide_scatters(form, context)?,
        };
        let (size, mut weights) = (
            if is_matrix {
                columns * columns
            } else {
                columns
            },
            &self.weights[..],
        );
        if form == Covariance::Tied {
            let others = values.split_off(size);
            others
                .chunks_exact(size)
                .for_each(|other| add_scaled(&mut values, 1.0, other));
            weights = std::slice::from_ref(&self.total);
        }
        for (covariance, weight) in values.chunks_exact_mut(size).zip(weights) {
            covariance.iter_mut().for_each(|value| *value /= weight);
            floor.raise(
                covariance
                    .iter_mut()
                    .step_by(if is_matrix { columns + 1 } else { 1 }),
            );
        }
        if form == Covariance::Spherical {
            values = values
                .chunks_exact(columns)
                .map(|variances| variances.iter().sum::<f64>() / columns as f64)
                .collect();
        }
        let [count, size] = form.shape(k, columns);
        let weights = self
            .weights
            .iter()
            .map(|weight| weight / self.total)
            .collect();
        Ok(Components {
            form,
            weights,
            means,
            covariances: Dense::new(count, size, values)?,
        })
    }

    /// Σ share·(xⱼ − μⱼ)² for each component and column.
    fn axis_scatters(&mut self, means: &Centres, context: &Context) -> Result<Vec<f64>> {
        let (columns, means) = (means.columns(), means.as_flat());
        self.panels.sum(&mut self.lines, [means.len(), 0], context, |panel, lines, _, sums| {
            vectorized!(simd => for (column, line) in panel.columns.iter().enumerate() {
                for (shares, at) in lines.iter().zip((column..).step_by(columns)) {
                    let (mean, mut squares) = (means[at], [0.0; WIDTH]);
                    squares.iter_mut().zip(line).for_each(|(square, value)| *square = (value - mean) * (value - mean));
                    sums[at] += dot(simd, shares, &squares);
                }
            });
        })
    }

    /// Σ share·(x − μ)(x − μ)ᵀ for each component, a panel at a time.
    fn narrow_scatters(&mut self, context: &Context) -> Result<Vec<f64>> {
        let (means, columns) = (&self.means, self.means.columns());
        let len = means.len() * columns * columns;
        let mut sums = self.panels.sum(
            &mut self.lines,
            [len, columns],
            context,
            |panel, lines, centred, sums| {
                for ((shares, mean), sums) in lines
                    .iter()
                    .zip(means.rows())
                    .zip(sums.chunks_exact_mut(columns * columns))
                {
                    add_lower_triangle(&panel.columns, mean, shares, centred, sums);
                }
            },
        )?;
        for sums in sums.chunks_exact_mut(columns * columns) {
            (0..columns)
                .for_each(|i| (0..i).for_each(|j| sums[j * columns + i] = sums[i * columns + j]));
        }
        Ok(sums)
    }

    /// The same by matrix products over the rows that have a share; if tied, over all components.
    fn wide_scatters(&self, form: Covariance, context: &Context) -> Result<Vec<f64>> {
        let Self {
            training,
            panels,
            means,
            ..
        } = self;
        let members = |component: usize| {
            let least = NEGLIGIBLE * self.weights[component] / training.x.len() as f64;
            let shares = self
                .lines
                .iter()
                .flat_map(move |lines| lines[component])
                .enumerate();
            shares
                .filter(move |&(_, share)| share > least)
                .map(move |(row, share)| (row, component, share.sqrt()))
        };
        let scatter = |members: Vec<(usize, usize, f64)>| {
            context.check()?;
            Ok(gram(
                members.len(),
                means.columns(),
                &|at, values: &mut [f64]| {
                    let (row, component, root) = members[at];
                    values.fill(0.0);
                    with_rows!(&training.x, x => x.row(row).entries().for_each(|(column, value)| values[column] = value));
                    for ((value, origin), mean) in
                        values.iter_mut().zip(&panels.origin).zip(&means[component])
                    {
                        *value = root * (*value - origin - mean);
                    }
                },
            ))
        };
        if form == Covariance::Tied {
            return scatter((0..means.len()).flat_map(members).collect());
        }
        let scatters = (0..means.len())
            .into_par_iter()
            .map(|component| scatter(members(component).collect()));
        Ok(scatters.collect::<Result<Vec<_>>>()?.concat())
    }
}

/// Multiplies each line by the weights, and returns the weighted sum of `values`.
fn weigh(lines: &mut [Line], weights: &Line, values: &Line) -> f64 {
    vectorized!(simd => {
        for line in lines {
            line.iter_mut().zip(weights).for_each(|(share, weight)| *share *= weight);
        }
        dot(simd, weights, values)
    })
}

fn add_lower_triangle(
    columns: &[Line],
    mean: &[f64],
    shares: &Line,
    centred: &mut [Line],
    sums: &mut [f64],
) {
    vectorized!(simd => for (i, (line, mean)) in columns.iter().zip(mean).enumerate() {
        let mut weighted = [0.0; WIDTH];
        for lane in 0..WIDTH {
            centred[i][lane] = line[lane] - mean;
            weighted[lane] = shares[lane] * (line[lane] - mean);
        }
        for (sum, other) in sums[i * columns.len()..].iter_mut().zip(&centred[..=i]) {
            *sum += dot(simd, &weighted, other);
        }
    });
}
