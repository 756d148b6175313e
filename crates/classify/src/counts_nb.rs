//! Naive Bayes for counts and for flags.
//!
//! With Nₖⱼ the weighted sum of column j in class k, the multinomial model has
//! θₖⱼ = (Nₖⱼ + α)/(ΣⱼNₖⱼ + αd) and scores by ln πₖ + Σⱼ xⱼ·ln θₖⱼ. The Bernoulli model, with Wₖ the
//! weight of the class, has θₖⱼ = (Nₖⱼ + α)/(Wₖ + 2α) and adds (1 − xⱼ)·ln(1 − θₖⱼ) to each term.
//! Both scores are linear in x.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    ClassCount, ClassFunction, Classifier, Context, Data, Error, Fit, Hyperplanes, Label, Result,
    Samples, Scores, Slots, parameter, scores,
};
use wideberth_vectors::{Csr, Dense, MatrixView, Row, Rows, pages, vectorized, with_rows};

use crate::moments::{Coded, check_size, class_weights, priors};

/// The parameters of multinomial naive Bayes, for values that are counts or like counts.
///
/// Class k scores ln πₖ + Σⱼ xⱼ·ln θₖⱼ, where θₖ are its smoothed shares of the counts.
///
/// ```
/// use wideberth_classify::{Fit, MultinomialNb, Predict};
///
/// let model = MultinomialNb::new().fit(&[[5.0, 1.0], [0.0, 4.0]], &["spam", "ham"])?;
/// assert_eq!(model.predict_one(&[3.0, 1.0])?, "spam");
/// # Ok::<(), wideberth_classify::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct MultinomialNb {
    alpha: f64,
    priors: Option<Vec<f64>>,
}

/// The parameters of Bernoulli naive Bayes, for values that are present or absent.
///
/// Class k scores ln πₖ + Σⱼ (xⱼ·ln θₖⱼ + (1 − xⱼ)·ln(1 − θₖⱼ)), where θₖ are its smoothed frequencies.
///
/// ```
/// use wideberth_classify::{BernoulliNb, Fit, Predict};
///
/// let model = BernoulliNb::new().fit(&[[1.0, 0.0], [0.0, 1.0]], &["spam", "ham"])?;
/// assert_eq!(model.predict_one(&[1.0, 0.0])?, "spam");
/// # Ok::<(), wideberth_classify::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct BernoulliNb {
    alpha: f64,
    priors: Option<Vec<f64>>,
    binarize: f64,
}

/// A fitted [`MultinomialNb`] or [`BernoulliNb`].
pub type CountsNbModel<L> = Classifier<L, Likelihoods>;

macro_rules! smoothed {
    ($name:ident { $($field:ident: $default:expr),* }) => {
        impl $name {
            /// The default parameters.
            pub fn new() -> Self {
                Self { alpha: 1.0, priors: None, $($field: $default),* }
            }

            /// Sets the count α that is added to every count. Default: 1.
            pub fn alpha(mut self, alpha: f64) -> Self {
                self.alpha = alpha;
                self
            }

            /// Sets the prior of each of the sorted classes. Default: their shares of the rows.
            pub fn priors(mut self, priors: impl Into<Vec<f64>>) -> Self {
                self.priors = Some(priors.into());
                self
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::new()
            }
        }

        impl<'x, L: Label> Fit<MatrixView<'x>, L> for $name {
            type Model = CountsNbModel<L>;

            fn fit_with(&self, data: &Data<'_, MatrixView<'x>, L>, context: &Context) -> Result<Self::Model> {
                parameter::positive("alpha", self.alpha)?;
                context.check()?;
                self.validate(data.x())?;
                Classifier::fit(data, |data, classes| self.fit_coded(data, classes))
            }
        }
    };
}

smoothed!(MultinomialNb {});
smoothed!(BernoulliNb { binarize: 0.0 });

impl MultinomialNb {
    fn validate(&self, x: &MatrixView<'_>) -> Result<()> {
        x.check_finite()?;
        check_counts(x)
    }

    fn fit_coded(&self, data: &Coded<'_, '_>, classes: usize) -> Result<Likelihoods> {
        let (slots, mut weights) = class_sums(data, classes, |value| value)?;
        let priors = priors(self.priors.as_deref(), &class_weights(data, classes))?;
        let features = data.x().features().max(1) as f64;
        let mut unused = Vec::new();
        for sums in &mut weights {
            let total = (sums.iter().sum::<f64>() + self.alpha * features).ln();
            let never = self.alpha.ln() - total;
            sums.iter_mut().for_each(|sum| {
                *sum = if *sum > 0.0 {
                    (*sum + self.alpha).ln() - total
                } else {
                    never
                }
            });
            unused.push(never);
        }
        let planes = Hyperplanes::new(
            slots,
            weights,
            priors.iter().map(|prior| prior.ln()).collect(),
        )?;
        Ok(Likelihoods {
            planes,
            unused,
            binarize: None,
        })
    }
}

impl BernoulliNb {
    /// Sets the value above which a cell counts as present. Default: 0.
    pub fn binarize(mut self, threshold: f64) -> Self {
        self.binarize = threshold;
        self
    }

    fn validate(&self, x: &MatrixView<'_>) -> Result<()> {
        parameter::finite("binarize", self.binarize)?;
        check_flags(x, self.binarize)
    }

    fn fit_coded(&self, data: &Coded<'_, '_>, classes: usize) -> Result<Likelihoods> {
        let threshold = self.binarize;
        let (slots, mut weights) = class_sums(data, classes, |value| f64::from(value > threshold))?;
        let totals = class_weights(data, classes);
        let priors = priors(self.priors.as_deref(), &totals)?;
        let other_features = data.x().features() as f64 - slots.len() as f64;
        let (mut unused, mut intercepts) = (Vec::new(), Vec::new());
        for ((sums, total), prior) in weights.iter_mut().zip(totals).zip(priors) {
            let whole = (total + 2.0 * self.alpha).ln();
            let logs = |sum: f64| {
                [sum, (total - sum).max(0.0)].map(|count| (count + self.alpha).ln() - whole)
            };
            // Most words are in only a few documents.
            let rare: [_; 16] = std::array::from_fn(|count| logs(count as f64));
            let never = rare[0];
            let mut intercept = prior.ln() + other_features * never[1];
            for sum in sums {
                let count = *sum as u32;
                let known = rare
                    .get(count as usize)
                    .filter(|_| f64::from(count) == *sum);
                let [present, absent] = known.copied().unwrap_or_else(|| logs(*sum));
                (*sum, intercept) = (present - absent, intercept + absent);
            }
            unused.push(never[0] - never[1]);
            intercepts.push(intercept);
        }
        let planes = Hyperplanes::new(slots, weights, intercepts)?;
        Ok(Likelihoods {
            planes,
            unused,
            binarize: Some(self.binarize),
        })
    }
}

fn check_counts(x: &MatrixView<'_>) -> Result<()> {
    #[inline(always)]
    fn first_negative(x: &impl Rows) -> Option<(usize, (usize, f64))> {
        for (row, values) in x.rows().enumerate() {
            // Without an early exit the scan is vectorised.
            if values
                .entries()
                .fold(false, |any, (_, value)| any | (value < 0.0))
            {
                return Some((row, values.entries().find(|&(_, value)| value < 0.0)?));
            }
        }
        None
    }
    match with_rows!(x, x => vectorized!(_ => first_negative(x))) {
        None => Ok(()),
        Some((row, (column, value))) => Err(Error::Data(format!(
            "row {row}, column {column}: {value} is negative, but multinomial naive Bayes needs counts; use the Gaussian kind"
        ))),
    }
}

fn check_flags(x: &MatrixView<'_>, threshold: f64) -> Result<()> {
    x.check_finite()?;
    let keeps_zeros = threshold >= 0.0 || !x.is_sparse();
    parameter::require(
        "binarize",
        threshold,
        keeps_zeros,
        "at least 0 for sparse data",
    )
}

/// `x` with 1 for each value above `threshold`, and otherwise 0.
fn flags(x: &MatrixView<'_>, threshold: f64) -> Result<MatrixView<'static>> {
    check_flags(x, threshold)?;
    let flag = move |(column, value)| (column, f32::from(value > threshold));
    if x.is_sparse() {
        return Ok(with_rows!(x, x => Csr::from_entries(x.columns(), x.rows().map(|row| row.entries().map(flag))))?.into());
    }
    let mut values = pages::zeros(x.len() * x.columns());
    let rows = values.par_chunks_mut(x.columns().max(1)).enumerate();
    rows.with_min_len(x.rows_per_task()).for_each(|(row, flags)| {
        with_rows!(x, x => flags.iter_mut().zip(x.row(row).entries()).for_each(|(out, entry)| *out = flag(entry).1));
    });
    Ok(Dense::new(x.len(), x.columns(), values)?.into())
}

/// For each class, the weighted sum of `count` of each stored value.
fn class_sums(
    data: &Coded<'_, '_>,
    classes: usize,
    count: impl Fn(f64) -> f64 + Copy,
) -> Result<(Slots, Vec<Vec<f64>>)> {
    let slots = Slots::of(data.x());
    check_size("naive Bayes", classes, slots.len())?;
    let mut sums = vec![vec![0.0; slots.len()]; classes];
    with_rows!(slots.renumber(data.x())?, x => vectorized!(_ => for (row, &class) in data.y().iter().enumerate() {
        let (weight, row) = (data.weight(row), x.row(row));
        let sums = &mut sums[class as usize][..row.span().end];
        for (slot, value) in row.entries() {
            sums[slot] += weight * count(value);
        }
    }));
    Ok((slots, sums))
}

/// The log-probability of a row and each class, as one plane for each.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Saved")]
pub struct Likelihoods {
    planes: Hyperplanes,
    /// Each class's weight for the training matrix's columns that have no slot.
    unused: Vec<f64>,
    binarize: Option<f64>,
}

#[derive(Deserialize)]
struct Saved {
    planes: Hyperplanes,
    unused: Vec<f64>,
    binarize: Option<f64>,
}

impl TryFrom<Saved> for Likelihoods {
    type Error = Error;

    fn try_from(
        Saved {
            planes,
            unused,
            binarize,
        }: Saved,
    ) -> Result<Self> {
        let sound =
            unused.len() == planes.intercepts().len() && binarize.is_none_or(f64::is_finite);
        Error::check_saved(sound, "a weight of unused columns for each class")?;
        Ok(Self {
            planes,
            unused,
            binarize,
        })
    }
}

impl Likelihoods {
    /// The value above which a cell counts as present, if this is a Bernoulli model.
    pub fn threshold(&self) -> Option<f64> {
        self.binarize
    }

    /// The planes. Their coefficients are ln θ or, for the Bernoulli model, ln(θ/(1 − θ)).
    pub fn planes(&self) -> &Hyperplanes {
        &self.planes
    }
}

impl ClassCount for Likelihoods {
    fn class_count(&self) -> usize {
        self.unused.len()
    }
}

impl ClassFunction<MatrixView<'_>> for Likelihoods {
    fn scores(&self, x: &MatrixView<'_>) -> Result<Scores> {
        let x = match self.binarize {
            Some(threshold) => flags(x, threshold)?,
            None => check_counts(x).map(|()| x.clone())?,
        };
        let (values, slots) = (self.planes.decision_values(&x)?, self.planes.columns());
        if slots.is_all() {
            return Ok(values);
        }
        let is_unused =
            |&(column, _): &(usize, f64)| column < slots.width && slots.find(column).is_none();
        scores::of_rows(&x, self.class_count(), 1, &|first, scores| {
            for (row, scores) in (first..).zip(scores.chunks_exact_mut(self.class_count())) {
                let count: f64 = with_rows!(&x, x => x.row(row).entries().filter(is_unused).map(|(_, value)| value).sum());
                for ((score, value), weight) in
                    scores.iter_mut().zip(&values[row]).zip(&self.unused)
                {
                    *score = value + count * weight;
                }
            }
        })
    }

    fn link(&self, scores: Scores) -> Result<Scores> {
        scores::softmax(&scores)
    }
}
