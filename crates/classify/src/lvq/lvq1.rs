//! LVQ1 (Kohonen 1990): the prototype nearest to a row moves towards it if they are of one class,
//! and otherwise away: p ← p ± η(x − p). The rate η falls linearly to 0.

use rand::seq::SliceRandom;
use wideberth_estimator::{Context, FitReport, Result, Stop, generator, parameter};
use wideberth_vectors::{Row, Rows, slices::dot, vectorized, with_rows};

use super::{LvqModel, Prototypes, Training};
use crate::moments::Coded;

/// The longest step, which a row of great weight could otherwise exceed.
const LONGEST_STEP: f64 = 0.9;

/// The parameters of LVQ1. A row's weight scales its steps.
///
/// The prototype nearest to a row moves by ±η(x − p): towards it if they are of one class.
///
/// ```
/// use wideberth_classify::{Fit, Lvq1, Predict};
///
/// let (x, y) = ([[0.0], [1.0], [5.0], [7.0]], ["low", "low", "high", "high"]);
/// let model = Lvq1::new().fit(&x, &y)?;
/// assert_eq!(model.predict_one(&[6.0])?, "high");
/// # Ok::<(), wideberth_classify::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Lvq1 {
    prototypes_per_class: usize,
    learning_rate: f64,
    epochs: usize,
    seed: u64,
}

impl Lvq1 {
    /// The default parameters.
    pub fn new() -> Self {
        Self {
            prototypes_per_class: 1,
            learning_rate: 0.01,
            epochs: 10,
            seed: 0,
        }
    }

    /// Sets the number of prototypes of a class that has at least as many rows. Default: 1.
    pub fn prototypes_per_class(self, prototypes_per_class: usize) -> Self {
        Self {
            prototypes_per_class,
            ..self
        }
    }

    /// Sets the first η. Default: 0.01.
    pub fn learning_rate(self, learning_rate: f64) -> Self {
        Self {
            learning_rate,
            ..self
        }
    }

    /// Sets the number of passes over the rows. Default: 10.
    pub fn epochs(self, epochs: usize) -> Self {
        Self { epochs, ..self }
    }

    /// Sets the seed of the first prototypes and of the order of the rows. Default: 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    fn fit_coded(
        &self,
        data: &Coded<'_, '_>,
        classes: usize,
        context: &Context,
    ) -> Result<Prototypes> {
        parameter::fraction("learning_rate", self.learning_rate)?;
        parameter::count("epochs", self.epochs)?;
        let mut random = generator(self.seed);
        let (training, start) = Training::new(
            data,
            classes,
            self.prototypes_per_class,
            &mut random,
            context,
        )?;
        let mut points = Vec::from_iter(training.each(&start).map(Point::new));
        let (mut order, mut errors) = (Vec::from_iter(0..data.rows()), 0.0);
        for epoch in 0..self.epochs {
            context.check()?;
            order.shuffle(&mut random);
            let fall = self.learning_rate / self.epochs as f64;
            let rates = [fall * (self.epochs - epoch) as f64, fall];
            errors = with_rows!(&training.x, x => vectorized!(_ => pass(x, &training, &order, rates, &mut points)));
            points.iter_mut().for_each(Point::refresh);
            context.report("epochs", (epoch + 1) as f64 / self.epochs as f64);
        }
        let report = FitReport {
            stop: Stop::Converged,
            iterations: self.epochs as u64,
            objective: errors,
            gap: 0.0,
        };
        training.finish(
            &Vec::from_iter(points.into_iter().flat_map(|point| point.values)),
            report,
        )
    }
}

classifier!(Lvq1 => LvqModel);

/// The prototype `scale`·`values`. The scale lets a step touch only a row's non-zeros.
struct Point {
    values: Vec<f64>,
    scale: f64,
    squared_norm: f64,
}

impl Point {
    fn new(values: &[f64]) -> Self {
        Self {
            values: values.to_vec(),
            scale: 1.0,
            squared_norm: dot(values, values),
        }
    }

    fn refresh(&mut self) {
        *self = Self::new(&Vec::from_iter(
            self.values.iter().map(|value| self.scale * value),
        ));
    }
}

/// Takes a step for each row in `order`, at a rate that falls from `rate` by `fall`. It returns the
/// share of the rows whose nearest prototype was of another class.
#[inline(always)]
fn pass(
    x: &impl Rows,
    training: &Training<'_>,
    order: &[usize],
    [rate, fall]: [f64; 2],
    points: &mut [Point],
) -> f64 {
    let (rows, mut errors) = (order.len() as f64, 0.0);
    for (turn, &row) in order.iter().enumerate() {
        let (mut nearest, mut least, mut product) = (0, f64::INFINITY, 0.0);
        for (position, point) in points.iter().enumerate() {
            let own = point.scale * x.row(row).dots::<1>(point.values.as_chunks().0)[0];
            if point.squared_norm - 2.0 * own < least {
                (nearest, least, product) = (position, point.squared_norm - 2.0 * own, own);
            }
        }
        let share = training.shares[row];
        let mut step = (share * (rate * rows - fall * turn as f64)).min(LONGEST_STEP);
        if training.owners[nearest] != training.classes[row] as usize {
            (step, errors) = (-step, errors + share);
        }
        let (point, kept) = (&mut points[nearest], 1.0 - step);
        point.squared_norm = kept * kept * point.squared_norm
            + step * (2.0 * kept * product + step * training.norms[row]);
        point.scale *= kept;
        x.row(row)
            .add_to([step / point.scale], point.values.as_chunks_mut().0);
        if !(1e-50..1e50).contains(&point.scale) {
            point.refresh();
        }
    }
    errors
}
