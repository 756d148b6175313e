//! Learning vector quantisation: a few prototypes for each class, of which the nearest decides.

mod glvq;
mod lvq1;
mod prototypes;

use rand::seq::IndexedRandom;
use wideberth_estimator::rescaled::{Rescaled, is_nearly_dense, rescale_row, sparse_centre};
use wideberth_estimator::{Classifier, Context, FitReport, Generator, Result, Slots, parameter};
use wideberth_vectors::{Float, MatrixView, Row, Rows, slices::dot, with_rows};

use crate::moments::{Coded, Moments, check_size, priors};
pub use glvq::Glvq;
pub use lvq1::Lvq1;
pub use prototypes::Prototypes;

/// A fitted [`Lvq1`] or [`Glvq`].
pub type LvqModel<L> = Classifier<L, Prototypes>;

/// The training rows, moved to the origin and scaled to a mean square of about 1 from there.
struct Training<'a> {
    x: MatrixView<'static>,
    /// ‖xᵢ‖².
    norms: Vec<f64>,
    classes: &'a [u32],
    /// The rows' weights, which sum to 1.
    shares: Vec<f64>,
    /// The class of each prototype.
    owners: Vec<usize>,
    slots: Slots,
    centre: Vec<f64>,
    unit: f64,
    priors: Vec<f64>,
}

impl<'a> Training<'a> {
    /// The rows, and the first prototypes one after another.
    ///
    /// A lone prototype starts at its class's mean. Several start halfway from there to random rows.
    fn new(
        data: &'a Coded<'a, '_>,
        classes: usize,
        per_class: usize,
        random: &mut Generator,
        context: &Context,
    ) -> Result<(Self, Vec<f64>)> {
        parameter::count("prototypes_per_class", per_class)?;
        let slots = Slots::of(data.x());
        let moments = Moments::new(data, classes, &slots, context)?;
        let count = moments
            .classes
            .iter()
            .map(|class| class.rows.len().min(per_class))
            .sum();
        check_size("learning vector quantisation", count, slots.len())?;

        let unit = moments
            .spread
            .iter()
            .fold(1e-280, |length: f64, &spread| length.hypot(spread));
        let factors = Vec::from_iter(
            moments
                .spread
                .iter()
                .map(|&spread| f64::from(spread > 0.0) / unit),
        );
        let offset = |(&mean, &spread)| sparse_centre(mean, spread);
        let centre = Vec::from_iter(moments.centre.iter().zip(&moments.spread).map(offset));
        let x = Rescaled::<f64>::new(&moments.x, &centre, &factors, is_nearly_dense(&moments.x))?
            .into();

        let (mut start, mut owners) = (Vec::new(), Vec::new());
        let mut point = vec![0.0; slots.len()];
        for (owner, class) in moments.classes.iter().enumerate() {
            let mean =
                Vec::from_iter((0..slots.len()).map(|j| (class.means[j] - centre[j]) * factors[j]));
            let pull = if per_class > 1 { 0.5 } else { 0.0 };
            for &row in class.rows.sample(random, per_class) {
                rescale_row(&moments.x, row, &centre, &factors, &mut point);
                start.extend(
                    mean.iter()
                        .zip(&point)
                        .map(|(mean, value)| mean + pull * (value - mean)),
                );
                owners.push(owner);
            }
        }
        let total: f64 = moments.totals.iter().sum();
        let training = Self {
            norms: with_rows!(&x, x => x.rows().map(|row| dot(row.values(), row.values()).to_f64()).collect()),
            x,
            classes: data.y(),
            shares: (0..data.rows())
                .map(|row| data.weight(row) / total)
                .collect(),
            owners,
            slots,
            centre,
            unit,
            priors: priors(None, &moments.totals)?,
        };
        Ok((training, start))
    }

    /// The prototypes in `flat`.
    fn each<'p>(&self, flat: &'p [f64]) -> impl Iterator<Item = &'p [f64]> + use<'p> {
        let size = self.centre.len();
        (0..self.owners.len()).map(move |prototype| &flat[prototype * size..][..size])
    }

    fn finish(self, flat: &[f64], report: FitReport) -> Result<Prototypes> {
        let mut by_class = vec![Vec::new(); self.priors.len()];
        for (point, &owner) in self.each(flat).zip(&self.owners) {
            let restored = point
                .iter()
                .zip(&self.centre)
                .map(|(value, centre)| centre + self.unit * value);
            by_class[owner].push(restored.collect());
        }
        Prototypes::new(self.slots, by_class, self.priors, report)
    }
}
