//! The priors, means and standard deviations of the classes.

use rayon::prelude::*;
use wideberth_estimator::columns::Columns;
use wideberth_estimator::{Context, Data, Error, Result, Slots, parameter, scores::normalize};
use wideberth_vectors::{MatrixView, slices::first_non_finite};

/// Rows that all have weight, with the position of each one's class.
pub(crate) type Coded<'a, 'x> = Data<'a, MatrixView<'x>, u32>;

/// The most numbers that a model may hold: 2 GiB of them.
const MAX_NUMBERS: usize = 1 << 28;

/// The number of values that is worth handing to another thread.
const VALUES_PER_TASK: usize = 1 << 16;

/// Fails if `count` lists of `len` numbers are too many for `method`.
pub(crate) fn check_size(method: &str, count: usize, len: usize) -> Result<()> {
    if count.saturating_mul(len) <= MAX_NUMBERS {
        return Ok(());
    }
    let gibibytes = count as f64 * len as f64 / f64::from(1 << 27);
    Err(Error::Data(format!(
        "{method} would need {gibibytes:.1} GiB for {len} columns; use fewer columns, or a linear SVM"
    )))
}

/// The total weight of each class.
pub(crate) fn class_weights(data: &Coded<'_, '_>, classes: usize) -> Vec<f64> {
    let mut totals = vec![0.0; classes];
    for (row, &class) in data.y().iter().enumerate() {
        totals[class as usize] += data.weight(row);
    }
    totals
}

/// The `given` priors, or else the classes' shares of `totals`.
pub(crate) fn priors(given: Option<&[f64]>, totals: &[f64]) -> Result<Vec<f64>> {
    let mut priors = given.unwrap_or(totals).to_vec();
    if priors.len() != totals.len() {
        let problem = format!("must be {} numbers, one for each class", totals.len());
        return Err(Error::Parameter {
            name: "priors",
            problem,
        });
    }
    priors
        .iter()
        .try_for_each(|&prior| parameter::positive("priors", prior))?;
    normalize(&mut priors);
    Ok(priors
        .into_iter()
        .map(|prior| prior.max(f64::MIN_POSITIVE))
        .collect())
}

/// Whether loaded `priors` are some positive numbers.
pub(crate) fn are_priors(priors: &[f64]) -> bool {
    !priors.is_empty() && priors.iter().all(|&prior| prior > 0.0 && prior <= 1.0)
}

/// The rows of one class.
pub(crate) struct Class {
    pub rows: Vec<usize>,
    pub means: Vec<f64>,
    pub deviations: Vec<f64>,
}

/// Statistics of each slot, within each class and over all.
pub(crate) struct Moments<'x> {
    /// The validated matrix, with a column for each slot.
    pub x: MatrixView<'x>,
    pub classes: Vec<Class>,
    /// The total weight of each class.
    pub totals: Vec<f64>,
    /// The mean over all classes.
    pub centre: Vec<f64>,
    /// The standard deviation over all classes. It is 0 exactly if the column is constant.
    pub spread: Vec<f64>,
    /// The root of the classes' mean variance, in which each counts by its weight.
    pub within: Vec<f64>,
}

impl<'x> Moments<'x> {
    pub fn new(
        data: &Coded<'_, 'x>,
        classes: usize,
        slots: &Slots,
        context: &Context,
    ) -> Result<Self> {
        check_size("the classes' means", classes, slots.len())?;
        let x = slots.renumber(data.x())?;
        let mut members = vec![Vec::new(); classes];
        for (row, &class) in data.y().iter().enumerate() {
            members[class as usize].push(row);
        }
        let totals = class_weights(data, classes);
        let per_task = (classes * VALUES_PER_TASK).div_ceil(x.stored_values().max(1));
        let classes = members.into_par_iter().with_min_len(per_task).map(|rows| {
            context.check()?;
            Ok(Class::new(
                &data.with_samples(x.clone())?.select(&rows)?,
                rows,
            ))
        });
        let classes: Vec<Class> = classes.collect::<Result<_>>()?;
        let shares = priors(None, &totals)?;
        let pooled = (0..slots.len()).map(|slot| pool(&classes, &shares, slot));
        let (centre, spread, within): (Vec<_>, Vec<_>, Vec<_>) = pooled.collect();
        if let Some(slot) = first_non_finite(&centre).or(first_non_finite(&spread)) {
            // NaN and infinity end up here, which saves a pass to look for them.
            data.x().check_finite()?;
            return Err(Error::Data(format!(
                "column {}: the range of the values overflows; scale them down",
                slots.column(slot)
            )));
        }
        Ok(Self {
            x,
            classes,
            totals,
            centre,
            spread,
            within,
        })
    }
}

impl Class {
    fn new(own: &Coded<'_, '_>, rows: Vec<usize>) -> Self {
        let columns = Columns::new(own.x(), own.weights());
        let (mut means, mut deviations) =
            (vec![0.0; own.x().columns()], vec![0.0; own.x().columns()]);
        for (slot, moments) in columns.means_and_deviations().into_iter().enumerate() {
            let column = columns.slots.column(slot);
            (means[column], deviations[column]) = moments;
        }
        Self {
            rows,
            means,
            deviations,
        }
    }
}

/// The mean and standard deviation of `slot` over all classes, and the deviation within them.
fn pool(classes: &[Class], shares: &[f64], slot: usize) -> (f64, f64, f64) {
    let origin = classes[0].means[slot];
    let parts = || {
        (classes.iter().zip(shares))
            .map(|(class, share)| (share, class.means[slot] - origin, class.deviations[slot]))
    };
    let shift: f64 = parts().map(|(share, offset, _)| share * offset).sum();
    // In this unit no square overflows or vanishes.
    let unit = parts().fold(1e-300, |unit: f64, (_, offset, deviation)| {
        unit.max(offset.abs()).max(deviation)
    });
    let square = |value: f64| (value / unit).powi(2);
    let variance: f64 = parts()
        .map(|(share, offset, deviation)| share * (square(offset - shift) + square(deviation)))
        .sum();
    let within: f64 = parts()
        .map(|(share, _, deviation)| share * square(deviation))
        .sum();
    // The reciprocal of anything smaller could overflow.
    let root = |variance: f64| {
        Some(unit * variance.sqrt()).filter(|&root| root >= 1e-280 || root.is_nan())
    };
    let [spread, within] = [variance, within].map(|variance| root(variance).unwrap_or(0.0));
    (origin + shift, spread, within)
}
