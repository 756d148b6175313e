//! Fuzzy c-means (Bezdek 1981).
//!
//! Minimises Σᵢ wᵢ Σₖ uᵢₖᵐ‖xᵢ − cₖ‖² over the centres and over memberships with Σₖ uᵢₖ = 1. In turn,
//! uᵢₖ ∝ ‖xᵢ − cₖ‖^(−2/(m − 1)), and cₖ is the mean of the rows weighted by wᵢuᵢₖᵐ.
//! Unless the start is fixed, the first centres are those of k-means.

use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    Context, Data, Error, Fit, FitReport, IntoSamples, Predict, Result, Samples, Scores, parameter,
};
use wideberth_vectors::exp::{exp2, log2};
use wideberth_vectors::simd::{Simd, load, prelude::*, splat, store};
use wideberth_vectors::{Dense, MatrixView, Row, Rows, slices, vectorized, with_rows};

use crate::kmeans::{Centres, Space, Starter};
use crate::panels::{self, Line, Panels, WIDTH, squared_distances};
use crate::training::{Rounds, Training, check_centres, fit_unlabelled, rounds_options};

/// Fuzzy c-means.
///
/// It minimises Σᵢ wᵢ Σₖ uᵢₖᵐ‖xᵢ − cₖ‖² over the centres c and the memberships u.
///
/// ```
/// use wideberth_cluster::{FuzzyCMeans, Predict};
///
/// let model = FuzzyCMeans::new(2).fit(&[[0.0], [1.0], [9.0], [10.0]])?;
/// assert!((model.memberships(&[[5.0]])?[0][0] - 0.5).abs() < 1e-3);
/// assert_ne!(model.predict_one(&[2.0])?, model.predict_one(&[8.0])?);
/// # Ok::<(), wideberth_cluster::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct FuzzyCMeans {
    rounds: Rounds,
    m: f64,
}

impl FuzzyCMeans {
    /// Looks for `k` clusters.
    pub fn new(k: usize) -> Self {
        Self {
            rounds: Rounds::new(k, 1, 300, 1e-4),
            m: 2.0,
        }
    }

    /// Sets the fuzziness, above 1. Close to 1 the method becomes k-means. Default: 2.
    pub fn m(self, m: f64) -> Self {
        Self { m, ..self }
    }

    rounds_options! {
        n_init: "1",
        max_iter: "300",
        /// Stops once the centres move by no more than `tol` times the rows' distance from them,
        /// both as weighted root mean squares. Default: 0.0001.
        tol
    }

    fit_unlabelled!(MatrixView);

    fn run(&self, panels: &Panels, start: &Centres, context: &Context) -> Result<Parts> {
        let mut centres = panels.shifted(start, -1.0)?;
        let (mut round, mut gap) = (0, f64::MAX);
        loop {
            let (means, weights, objective) = self.step(panels, &centres, context)?;
            if self.rounds.is_over(round, gap, context)? {
                let report = self.rounds.report(round, objective, gap)?;
                return Ok(Parts {
                    m: self.m,
                    centres: panels.shifted(&centres, 1.0)?,
                    report,
                });
            }
            let moved = |cluster: usize| {
                weights[cluster] * slices::squared_distance(&means[cluster], &centres[cluster])
            };
            let moves: f64 = (0..means.len()).map(moved).sum();
            gap = if objective > 0.0 {
                (moves / objective).sqrt()
            } else {
                0.0
            };
            (centres, round) = (means, round + 1);
        }
    }

    /// The next centres with their weights, and the objective at these.
    fn step(
        &self,
        panels: &Panels,
        centres: &Centres,
        context: &Context,
    ) -> Result<(Centres, Vec<f64>, f64)> {
        let len = centres.len() * (centres.columns() + 1);
        let states = &mut vec![(); panels.panels.len()];
        let sums = panels.sum(
            states,
            [len + 1, centres.len()],
            context,
            |panel, (), lines, sums| {
                measure(&panel.columns, centres, lines);
                sums[len] += share_out(lines, self.m, Some(&panel.weights));
                panel.add_sums(lines, sums);
            },
        )?;
        let (means, weights) = panels::means(&sums, centres)?;
        Ok((means, weights, sums[len]))
    }
}

fn check_fuzziness(m: f64) -> Result<()> {
    parameter::require("m", m, m > 1.0 && m.is_finite(), "finite and above 1")
}

impl<'a> Fit<MatrixView<'a>, ()> for FuzzyCMeans {
    type Model = FuzzyCMeansModel;

    fn fit_with(
        &self,
        data: &Data<'_, MatrixView<'a>, ()>,
        context: &Context,
    ) -> Result<FuzzyCMeansModel> {
        check_fuzziness(self.m)?;
        // A membership near 1/k is raised to the power m.
        let vanishes = self.m * (self.rounds.k as f64).ln() > 300.0;
        parameter::require("m", self.m, !vanishes, "at most 300 / ln k")?;
        let training = Training::new(data, &self.rounds)?;
        let panels = Panels::new(&training, "fuzzy c-means")?;
        let space = Space::for_rounds(&training.x, training.magnitude, self.rounds.k);
        let starter = Starter::new(&space, &training.weights, &self.rounds)?;
        let objective = |parts: &Parts| parts.report.objective;
        let best = self.rounds.best_of(context, objective, |random, context| {
            self.run(&panels, &starter.centres(random, context)?, context)
        });
        best?.try_into()
    }
}

fn measure(columns: &[Line], centres: &Centres, lines: &mut [Line]) {
    for (centre, line) in centres.rows().zip(lines) {
        squared_distances(columns, centre, None, line);
    }
}

/// Turns squared distances into memberships u or, given weights w, into w·uᵐ. With weights, it
/// returns the rows' part of the objective.
fn share_out(lines: &mut [Line], m: f64, weights: Option<&Line>) -> f64 {
    vectorized!(simd => share_out_with(simd, lines, m, weights))
}

/// Works with the ratios r = least / distance, which lie in [0, 1] and so cannot overflow. With
/// t = r^(1/(m − 1)) and T = Σt, u = t / T, uᵐ = t·r / Tᵐ, and Σ uᵐ·distance = least·T / Tᵐ.
#[inline(always)]
fn share_out_with<S: Simd>(simd: S, lines: &mut [Line], m: f64, weights: Option<&Line>) -> f64 {
    let (zero, one) = (splat(simd, 0.0_f64), splat(simd, 1.0_f64));
    let mut objective: S::f64s = zero;
    for at in (0..WIDTH).step_by(S::f64s::LEN) {
        let mut least = splat(simd, f64::MAX);
        for line in &*lines {
            least = least.min(load(simd, line, at));
        }
        let mut total = zero;
        for line in &mut *lines {
            let distance = load(simd, line, at);
            let ratio = distance.simd_eq(least).select(one, least / distance);
            let term = if m == 2.0 {
                ratio
            } else {
                power(simd, ratio, 1.0 / (m - 1.0))
            };
            total += term;
            store(
                simd,
                line,
                at,
                if weights.is_some() {
                    term * ratio
                } else {
                    term
                },
            );
        }
        let mut factor = one / total;
        if let Some(weights) = weights {
            factor = load(simd, weights, at)
                * if m == 2.0 {
                    factor * factor
                } else {
                    power(simd, factor, m)
                };
            objective += least * total * factor;
        }
        for line in &mut *lines {
            let share = load(simd, line, at) * factor;
            store(simd, line, at, share);
        }
    }
    objective.reduce_sum()
}

/// A power of numbers from 0 to 1.
#[inline(always)]
fn power<S: Simd>(simd: S, base: S::f64s, exponent: f64) -> S::f64s {
    let result = exp2::<f64, S>(simd, log2::<f64, S>(simd, base) * exponent);
    base.simd_lt(f64::MIN_POSITIVE)
        .select(splat(simd, 0.0), result)
}

/// A fitted [`FuzzyCMeans`]. It predicts the cluster with the greatest membership.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct FuzzyCMeansModel(Parts);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Parts {
    m: f64,
    centres: Centres,
    report: FitReport,
}

impl TryFrom<Parts> for FuzzyCMeansModel {
    type Error = Error;

    fn try_from(parts: Parts) -> Result<Self> {
        check_fuzziness(parts.m)?;
        check_centres(&parts.centres.clone().into())?;
        Ok(Self(parts))
    }
}

impl FuzzyCMeansModel {
    /// One centre in each row.
    pub fn centres(&self) -> &Dense<'static, f64> {
        &self.0.centres
    }

    /// The fuzziness.
    pub fn m(&self) -> f64 {
        self.0.m
    }

    /// How the best start went.
    pub fn report(&self) -> FitReport {
        self.0.report
    }

    /// The membership of each row in each cluster. A row's memberships add up to 1.
    pub fn memberships<'a>(&self, x: impl IntoSamples<MatrixView<'a>>) -> Result<Scores> {
        let (x, Parts { m, centres, .. }) = (x.into_samples()?, &self.0);
        panels::score(&x, centres.columns(), [centres.len(); 2], |panel, lines| {
            measure(&panel.columns, centres, lines);
            if x.columns() > centres.columns() {
                for (lane, row) in panel.rows.clone().enumerate() {
                    let square = |(column, value): (usize, f64)| {
                        f64::from(column >= centres.columns()) * value * value
                    };
                    let unseen: f64 = with_rows!(&x, x => x.row(row).entries().map(square).sum());
                    lines.iter_mut().for_each(|line| line[lane] += unseen);
                }
            }
            share_out(lines, *m, None);
        })
    }
}

impl<'a> Predict<MatrixView<'a>> for FuzzyCMeansModel {
    type Output = usize;

    fn predict(&self, x: impl IntoSamples<MatrixView<'a>>) -> Result<Vec<usize>> {
        Ok(panels::greatest(&self.memberships(x)?))
    }
}
