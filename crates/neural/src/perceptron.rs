//! The perceptron (Rosenblatt 1958), one class against the rest.
//!
//! A row with y(w·x + b) ≤ 0 adds y·x to w and y to b. The averaged perceptron (Freund and Schapire
//! 1999) predicts with the mean of the planes after every row. Several planes are trained side by
//! side, so that they share each pass over a row.

use std::{array, hint::black_box, ops::Range};

use rand::seq::SliceRandom;
use wideberth_estimator::{
    Classifier, Context, Data, Error, Fit, FitReport, FittedPlanes, Hyperplanes, Label,
    PLANES_PER_GROUP, Result, generator, group_size, positive_classes, rescaled::is_nearly_dense,
};
use wideberth_vectors::{
    MatrixView, Row, Rows, pages::prefetch, simd::Aligned, slices::dot, vectorized, with_rows,
};

use crate::inputs::Inputs;
use crate::patience::{Limits, Patience, limit_setters};

/// How many rows ahead of its turn a row starts to load. In random order, none is in the cache.
const LEAD: usize = 12;

/// The parameters of the perceptron. A row's weight scales its steps.
///
/// A row with y(w·x + b) ≤ 0 adds y·x to w and y to b.
///
/// ```
/// use wideberth_neural::{Fit, Perceptron, Predict};
///
/// let (x, y) = ([[0.0], [1.0], [5.0], [7.0]], ["low", "low", "high", "high"]);
/// let model = Perceptron::new().fit(&x, &y)?;
/// assert_eq!(model.predict_one(&[6.0])?, "high");
/// # Ok::<(), wideberth_neural::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Perceptron {
    average: bool,
    shuffle: bool,
    standardize: bool,
    seed: u64,
    limits: Limits,
}

/// A fitted [`Perceptron`]. Its coefficients are in the columns' own units.
pub type PerceptronModel<L> = Classifier<L, FittedPlanes<Perceptron>>;

impl Perceptron {
    /// The plain perceptron.
    pub fn new() -> Self {
        Self {
            average: false,
            shuffle: true,
            standardize: true,
            seed: 0,
            limits: Self::LIMITS,
        }
    }

    /// Sets whether the planes are averaged, which is steadier where classes overlap.
    pub fn average(self, average: bool) -> Self {
        Self { average, ..self }
    }

    /// Sets whether each pass takes the rows in a new random order. Default: true.
    pub fn shuffle(self, shuffle: bool) -> Self {
        Self { shuffle, ..self }
    }

    /// Sets whether the columns are brought near 1 for training. Default: true.
    pub fn standardize(self, standardize: bool) -> Self {
        Self {
            standardize,
            ..self
        }
    }

    /// Sets the seed of the order of the rows. Default: 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    limit_setters!(1000, 1e-3, 5);

    fn fit_coded(
        &self,
        data: &Data<'_, MatrixView<'_>, u32>,
        classes: usize,
        context: &Context,
    ) -> Result<FittedPlanes<Self>> {
        self.limits.validate()?;
        let inputs = Inputs::new(data.x(), data.weights(), self.standardize);
        let x = match self.standardize {
            true => inputs.apply(data.x(), is_nearly_dense(data.x()))?.into(),
            false => inputs.columns.view(data.x())?,
        };
        let rows = Task::new(data, x);
        let positives = positive_classes(classes);
        let size = group_size(positives.len());
        let groups = context.run_parts(
            "planes",
            positives.len().div_ceil(size),
            |group, context| {
                let first = positives.start + group * size;
                match first..positives.end.min(first + size) {
                    own if own.len() == 1 => self.train::<1>(&rows, own, context),
                    own if own.len() <= 4 => self.train::<4>(&rows, own, context),
                    own => self.train::<PLANES_PER_GROUP>(&rows, own, context),
                }
            },
        )?;

        let planes = Vec::from_iter(groups.into_iter().flatten());
        let report = planes[1..]
            .iter()
            .fold(planes[0].report, |sum, plane| sum.merge(plane.report));
        let is_blind = inputs.factors.iter().all(|&factor| factor == 0.0);
        let unscaled = planes.into_iter().zip(positives).map(|(plane, class)| {
            let weights = Vec::from_iter(
                plane
                    .weights
                    .iter()
                    .zip(&inputs.factors)
                    .map(|(weight, factor)| weight * factor),
            );
            // With nothing to go by, the intercept would end wherever the last rows left it.
            let intercept = if is_blind {
                rows.mean_sign(class)
            } else {
                plane.intercept - dot(&weights, &inputs.centres)
            };
            (weights, intercept)
        });
        let (weights, intercepts) = unscaled.unzip();
        Ok(FittedPlanes::new(
            Hyperplanes::new(inputs.columns, weights, intercepts)?,
            classes,
            report,
        ))
    }

    /// The planes of at most `N` classes.
    fn train<const N: usize>(
        &self,
        task: &Task<'_>,
        classes: Range<usize>,
        context: &Context,
    ) -> Result<Vec<Plane>> {
        let mut planes = Planes::<N>::new(task.x.columns(), classes.start, self.average);
        let (mut order, mut random) = (Vec::from_iter(0..task.targets.len()), generator(self.seed));
        let mut patience = [Patience::new(self.limits); N];
        let mut done = vec![None; classes.len()];
        while done.iter().any(Option::is_none) {
            context.check()?;
            if self.shuffle {
                order.shuffle(&mut random);
            }
            let active = array::from_fn(|k| f64::from(done.get(k).is_some_and(Option::is_none)));
            let losses =
                with_rows!(&task.x, x => vectorized!(_ => planes.pass(x, task, &order, active)));
            if !losses.iter().all(|loss| loss.is_finite()) {
                return Err(Error::Data(
                    "the perceptron's values overflow; scale the data".into(),
                ));
            }
            for (k, plane) in done
                .iter_mut()
                .enumerate()
                .filter(|(_, plane)| plane.is_none())
            {
                *plane = patience[k]
                    .observe(losses[k])
                    .map(|report| planes.plane(k, report));
            }
        }
        Ok(done.into_iter().flatten().collect())
    }
}

impl Default for Perceptron {
    fn default() -> Self {
        Self::new()
    }
}

impl<'x, L: Label> Fit<MatrixView<'x>, L> for Perceptron {
    type Model = PerceptronModel<L>;

    fn fit_with(
        &self,
        data: &Data<'_, MatrixView<'x>, L>,
        context: &Context,
    ) -> Result<Self::Model> {
        Classifier::fit(data, |data, classes| self.fit_coded(data, classes, context))
    }
}

/// The training rows.
struct Task<'a> {
    x: MatrixView<'a>,
    targets: Vec<Target>,
}

#[derive(Clone, Copy)]
struct Target {
    class: usize,
    /// The row's weight, over the mean of all.
    step: f64,
}

impl<'a> Task<'a> {
    fn new(data: &Data<'_, MatrixView<'_>, u32>, x: MatrixView<'a>) -> Self {
        let weights = (0..data.rows()).map(|row| data.weight(row));
        let mean = weights.clone().sum::<f64>() / data.rows() as f64;
        let target = |(&class, weight)| Target {
            class: class as usize,
            step: weight / mean,
        };
        Self {
            x,
            targets: data.y().iter().zip(weights).map(target).collect(),
        }
    }

    fn mean_sign(&self, positive: usize) -> f64 {
        let signs = (self.targets.iter()).map(|target| target.step * sign(target.class, positive));
        signs.sum::<f64>() / self.targets.len() as f64
    }
}

#[inline(always)]
fn sign(class: usize, positive: usize) -> f64 {
    if class == positive { 1.0 } else { -1.0 }
}

#[derive(Clone)]
struct Plane {
    weights: Vec<f64>,
    intercept: f64,
    report: FitReport,
}

/// `N` interleaved planes, each ending in its intercept.
struct Planes<const N: usize> {
    first_class: usize,
    weights: Aligned<f64>,
    /// The sum of the steps, each times the number of rows before it. The mean plane lacks that
    /// sum over the number of rows.
    delays: Option<Aligned<f64>>,
    rows_seen: f64,
}

impl<const N: usize> Planes<N> {
    fn new(columns: usize, first_class: usize, average: bool) -> Self {
        let zeros = || Aligned::zeros(N * (columns + 1));
        Self {
            first_class,
            weights: zeros(),
            delays: average.then(zeros),
            rows_seen: 0.0,
        }
    }

    /// Corrects the planes that are `active` at each row in `order`, and returns their mean losses.
    #[inline(always)]
    fn pass(
        &mut self,
        x: &impl Rows,
        task: &Task<'_>,
        order: &[usize],
        active: [f64; N],
    ) -> [f64; N] {
        #[inline(always)]
        fn add<const N: usize>(row: impl Row, steps: [f64; N], planes: &mut [[f64; N]]) {
            row.add_to(steps, planes);
            let last = planes.len() - 1;
            [1.0].as_slice().add_to(steps, &mut planes[last..]);
        }
        let (weights, mut losses) = (self.weights.as_chunks_mut::<N>().0, [0.0; N]);
        for (turn, &row) in order.iter().enumerate() {
            if let Some(&later) = order.get(turn + LEAD) {
                x.row(later).prefetch();
                prefetch(&task.targets[later]);
            }
            let Target { class, step } = task.targets[row];
            let (dots, intercepts) = (x.row(row).dots(weights), weights[x.columns()]);
            // Otherwise the compiler splits the lanes of the dot products among several registers.
            let dots = if N > 1 { black_box(dots) } else { dots };
            let mut steps = [0.0; N];
            for k in 0..N {
                let sign = sign(class, self.first_class + k);
                let margin = sign * (dots[k] + intercepts[k]);
                steps[k] = if margin > 0.0 {
                    0.0
                } else {
                    active[k] * sign * step
                };
                losses[k] -= steps[k] * sign * margin;
            }
            if steps != [0.0; N] {
                add(x.row(row), steps, weights);
                if let Some(delays) = &mut self.delays {
                    add(
                        x.row(row),
                        steps.map(|step| step * self.rows_seen),
                        delays.as_chunks_mut().0,
                    );
                }
            }
            self.rows_seen += 1.0;
        }
        losses.map(|loss| loss / order.len() as f64)
    }

    fn plane(&self, k: usize, report: FitReport) -> Plane {
        let delay = |at: usize| {
            self.delays
                .as_ref()
                .map_or(0.0, |delays| delays[at] / self.rows_seen)
        };
        let mut weights = Vec::from_iter(
            (k..self.weights.len())
                .step_by(N)
                .map(|at| self.weights[at] - delay(at)),
        );
        Plane {
            intercept: weights.pop().unwrap_or(0.0),
            weights,
            report,
        }
    }
}
