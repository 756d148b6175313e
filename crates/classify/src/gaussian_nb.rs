//! Gaussian naive Bayes: within each class, the columns are independent and normal.
//!
//! The score of class k is ln πₖ − Σⱼ (ln σₖⱼ + ½((xⱼ − μₖⱼ)/σₖⱼ)²), over the columns that are not
//! constant.

use std::array;

use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    ClassCount, ClassFunction, Classifier, Context, Error, Result, Scores, Slots, parameter, scores,
};
use wideberth_vectors::simd::{Simd, f64x8, prelude::*};
use wideberth_vectors::{Float, MatrixView, Row, Rows, vectorized, with_rows};

use crate::moments::{Coded, Moments, are_priors, priors};

/// The number of classes that share one pass over a row.
const LANES: usize = 8;
/// The number of rows that share one pass over the distributions.
const ROWS_IN_STEP: usize = 4;
/// Where a zero's term is larger than this, subtracting it again would cost too many digits.
const FAR: f64 = 1e4;

/// The parameters of Gaussian naive Bayes.
///
/// Class k scores ln πₖ − Σⱼ (ln σₖⱼ + ½((xⱼ − μₖⱼ)/σₖⱼ)²).
///
/// ```
/// use wideberth_classify::{Fit, GaussianNb, Predict};
///
/// let (x, y) = ([[0.0], [1.0], [5.0], [7.0]], ["low", "low", "high", "high"]);
/// let model = GaussianNb::new().fit(&x, &y)?;
/// assert_eq!(model.predict_one(&[6.0])?, "high");
/// # Ok::<(), wideberth_classify::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct GaussianNb {
    var_smoothing: f64,
    priors: Option<Vec<f64>>,
}

/// A fitted [`GaussianNb`].
pub type GaussianNbModel<L> = Classifier<L, Normals>;

impl GaussianNb {
    /// The default parameters.
    pub fn new() -> Self {
        Self {
            var_smoothing: 1e-6,
            priors: None,
        }
    }

    /// Sets a column's least variance within a class, as a share of its mean variance within them,
    /// so that no result depends on a column's unit. Default: 1e-6.
    pub fn var_smoothing(mut self, share: f64) -> Self {
        self.var_smoothing = share;
        self
    }

    /// Sets the prior of each of the sorted classes. Default: their shares of the rows.
    pub fn priors(mut self, priors: impl Into<Vec<f64>>) -> Self {
        self.priors = Some(priors.into());
        self
    }

    fn fit_coded(
        &self,
        data: &Coded<'_, '_>,
        classes: usize,
        context: &Context,
    ) -> Result<Normals> {
        parameter::non_negative("var_smoothing", self.var_smoothing)?;
        let columns = Slots::of(data.x());
        let mut moments = Moments::new(data, classes, &columns, context)?;
        let floor = self.var_smoothing.sqrt().max(f64::EPSILON);
        for class in &mut moments.classes {
            let pooled = moments.spread.iter().zip(&moments.within);
            for (deviation, (&spread, &within)) in class.deviations.iter_mut().zip(pooled) {
                *deviation = match (*deviation > 0.0, within > 0.0) {
                    (true, true) => deviation.max(floor * within),
                    // A tiny variance would let one rare category outweigh all other columns.
                    (false, true) => within.max(floor * within),
                    (_, false) => floor * spread,
                };
            }
        }
        let (means, deviations) = moments
            .classes
            .into_iter()
            .map(|class| (class.means, class.deviations))
            .unzip();
        let priors = priors(self.priors.as_deref(), &moments.totals)?;
        Saved {
            columns,
            priors,
            means,
            deviations,
        }
        .try_into()
    }
}

classifier!(GaussianNb => GaussianNbModel);

/// A normal distribution for each class and column.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Saved", into = "Saved")]
pub struct Normals {
    saved: Saved,
    groups: Vec<Group>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Saved {
    columns: Slots,
    priors: Vec<f64>,
    means: Vec<Vec<f64>>,
    deviations: Vec<Vec<f64>>,
}

type Lanes = [f64; LANES];

/// One column's distributions in a [`Group`].
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
struct Column {
    means: Lanes,
    /// 1/(√2·σ).
    factors: Lanes,
}

/// Some classes, side by side.
#[derive(Debug, Clone)]
struct Group {
    columns: Vec<Column>,
    /// The part of the scores that no row changes.
    constants: Lanes,
    /// The columns whose term is taken even where a sparse row has no entry.
    far: Vec<usize>,
    /// The terms of a zero in each other column, summed.
    zeros: Lanes,
}

impl From<Normals> for Saved {
    fn from(normals: Normals) -> Self {
        normals.saved
    }
}

impl TryFrom<Saved> for Normals {
    type Error = Error;

    fn try_from(saved: Saved) -> Result<Self> {
        let classes = saved.priors.len();
        let sound = are_priors(&saved.priors)
            && [saved.means.len(), saved.deviations.len()] == [classes; 2];
        Error::check_saved(sound, "a prior, means and deviations for each class")?;
        (saved.means.iter().chain(&saved.deviations))
            .try_for_each(|list| saved.columns.check(list))?;
        let groups = (0..classes)
            .step_by(LANES)
            .map(|first| Group::new(&saved, first));
        Ok(Self {
            groups: groups.collect(),
            saved,
        })
    }
}

impl Column {
    /// `sums` plus `sign` times the terms of `value`.
    #[inline(always)]
    fn add(&self, mut sums: Lanes, sign: f64, value: f64) -> Lanes {
        for ((sum, mean), factor) in sums.iter_mut().zip(self.means).zip(self.factors) {
            let deviation = (value - mean) * factor;
            *sum += sign * (deviation * deviation);
        }
        sums
    }
}

impl Group {
    fn new(saved: &Saved, first: usize) -> Self {
        let classes: [usize; LANES] = array::from_fn(|k| (first + k).min(saved.priors.len() - 1));
        let factor = |deviation: f64| {
            if deviation > 0.0 {
                0.5_f64.sqrt() / deviation
            } else {
                0.0
            }
        };
        let columns = Vec::from_iter((0..saved.columns.len()).map(|slot| Column {
            means: classes.map(|class| saved.means[class][slot]),
            factors: classes.map(|class| factor(saved.deviations[class][slot])),
        }));
        let constant = |class: usize| {
            let varying = saved.deviations[class]
                .iter()
                .filter(|&&deviation| deviation > 0.0);
            saved.priors[class].ln() - varying.map(|deviation| deviation.ln()).sum::<f64>()
        };
        let (mut far, mut zeros) = (Vec::new(), [0.0; LANES]);
        for (slot, column) in columns.iter().enumerate() {
            if column
                .add([0.0; LANES], 1.0, 0.0)
                .iter()
                .all(|&term| term <= FAR)
            {
                zeros = column.add(zeros, 1.0, 0.0);
            } else {
                far.push(slot);
            }
        }
        Self {
            columns,
            constants: classes.map(constant),
            far,
            zeros,
        }
    }

    #[inline(always)]
    fn dense_terms<S: Simd, const R: usize>(
        &self,
        simd: S,
        rows: [&[impl Float]; R],
    ) -> [Lanes; R] {
        let (mut sums, rows) = (
            [f64x8::splat(simd, 0.0); R],
            rows.map(|row| &row[..self.columns.len()]),
        );
        for (slot, column) in self.columns.iter().enumerate() {
            let (means, factors) = (
                f64x8::from_slice(simd, &column.means),
                f64x8::from_slice(simd, &column.factors),
            );
            for r in 0..R {
                let deviations = (means - rows[r][slot].to_f64()) * factors;
                sums[r] = deviations.mul_add(deviations, sums[r]);
            }
        }
        let mut terms = [[0.0; LANES]; R];
        for r in 0..R {
            sums[r].store_slice(&mut terms[r]);
        }
        terms
    }

    #[inline(always)]
    fn sparse_terms(&self, row: impl Row) -> Lanes {
        let mut sums = self.zeros;
        for (slot, value) in row.entries() {
            if self.far.binary_search(&slot).is_err() {
                let column = &self.columns[slot];
                sums = column.add(column.add(sums, -1.0, 0.0), 1.0, value);
            }
        }
        for &slot in &self.far {
            sums = self.columns[slot].add(sums, 1.0, row.value(slot));
        }
        sums
    }
}

impl Normals {
    /// The prior of each class.
    pub fn priors(&self) -> &[f64] {
        &self.saved.priors
    }

    /// The columns that the means and deviations are listed for.
    pub fn columns(&self) -> &Slots {
        &self.saved.columns
    }

    /// For each class, the mean of each column.
    pub fn means(&self) -> &[Vec<f64>] {
        &self.saved.means
    }

    /// For each class, the smoothed standard deviation of each column; 0 for a constant column.
    pub fn deviations(&self) -> &[Vec<f64>] {
        &self.saved.deviations
    }

    #[inline(always)]
    fn score_rows<S: Simd>(&self, simd: S, x: &impl Rows, first: usize, scores: &mut [f64]) {
        let (columns, count) = (self.columns().len(), self.class_count());
        let (mut scratch, zeros) = (
            [const { Vec::new() }; ROWS_IN_STEP],
            vec![Float::ZERO; columns],
        );
        for (first, scores) in (first..)
            .step_by(ROWS_IN_STEP)
            .zip(scores.chunks_mut(ROWS_IN_STEP * count))
        {
            let last = first + scores.len() / count - 1;
            let rows: [_; ROWS_IN_STEP] = array::from_fn(|r| x.row(last.min(first + r)));
            let is_full = rows.map(|row| 4 * row.values().len() >= columns);
            let mut values = [&zeros[..]; ROWS_IN_STEP];
            for (r, scratch) in scratch.iter_mut().enumerate().filter(|&(r, _)| is_full[r]) {
                values[r] = rows[r].spread(columns, scratch);
            }
            for (start, group) in (0..).step_by(LANES).zip(&self.groups) {
                let full_terms = match is_full.contains(&true) {
                    true => group.dense_terms(simd, values),
                    false => [[0.0; LANES]; ROWS_IN_STEP],
                };
                for (r, scores) in scores.chunks_exact_mut(count).enumerate() {
                    let terms = if is_full[r] {
                        full_terms[r]
                    } else {
                        group.sparse_terms(rows[r])
                    };
                    for ((score, constant), term) in
                        scores[start..].iter_mut().zip(group.constants).zip(terms)
                    {
                        *score = constant - term;
                    }
                }
            }
        }
    }
}

impl ClassCount for Normals {
    fn class_count(&self) -> usize {
        self.priors().len()
    }
}

impl ClassFunction<MatrixView<'_>> for Normals {
    fn scores(&self, x: &MatrixView<'_>) -> Result<Scores> {
        let (x, count) = (self.columns().spreading_view(x)?, self.class_count());
        scores::of_rows(&x, count, self.groups.len(), &|first, scores| {
            with_rows!(&x, x => vectorized!(simd => self.score_rows(simd, x, first, scores)));
        })
    }

    fn link(&self, scores: Scores) -> Result<Scores> {
        scores::softmax(&scores)
    }
}
