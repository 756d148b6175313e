//! Trees that predict numbers.
//!
//! With targets centred on the node's mean, parting a side of weight s and sum S from a rest of
//! weight r lowers the squared error by S²/s + S²/r.

use wideberth_estimator::{Context, Data, Error, Fit, IntoSamples, Predict, R2, Result, Score};
use wideberth_vectors::{MatrixView, power_of_two};

use crate::criterion::{
    Equal, Given, ROUNDING, Scale, Summary, Sweep, Targets, Weights, rest_weight,
};
use crate::{DecisionTree, Tree, Value, runs::Entry};

/// Past this size, the variance of the targets could overflow.
const LARGEST_TARGET: f64 = 1e150;

/// A regression tree.
///
/// Each node takes the split that most lowers the squared error about the means of its two sides.
///
/// ```
/// use wideberth_tree::{DecisionTreeRegressor, Fit, Predict};
///
/// let (x, y) = ([[0.0], [1.0], [2.0], [3.0]], [1.0, 3.0, 5.0, 7.0]);
/// let model = DecisionTreeRegressor::new().max_depth(1).fit(&x, &y)?;
/// assert_eq!(model.predict_one(&[3.0])?, 6.0);
/// # Ok::<(), wideberth_tree::Error>(())
/// ```
pub type DecisionTreeRegressor = DecisionTree<SquaredError>;

/// A fitted [`DecisionTreeRegressor`]. It predicts the mean of a row's leaf.
pub type TreeRegressorModel = Tree<f64>;

/// The impurity of a [`DecisionTreeRegressor`]: the variance of a node's targets.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct SquaredError;

impl<'x> Fit<MatrixView<'x>, f64> for DecisionTreeRegressor {
    type Model = TreeRegressorModel;

    fn fit_with(
        &self,
        data: &Data<'_, MatrixView<'x>, f64>,
        context: &Context,
    ) -> Result<Tree<f64>> {
        Error::check_finite(data.y(), "target")?;
        if let Some(row) = data.y().iter().position(|y| y.abs() > LARGEST_TARGET) {
            return Err(Error::Data(format!(
                "row {row}: the target is too large to square; scale the targets"
            )));
        }
        let data = data.present()?;
        let (x, y) = (data.x(), data.y());
        match data.weights().map(Given::new) {
            None => self.grow(x, &Numbers { y, weights: Equal }, context),
            Some(weights) => self.grow(x, &Numbers { y, weights }, context),
        }
    }
}

impl Value for f64 {
    fn is_sound(&self, _: usize) -> bool {
        self.is_finite()
    }
}

impl<'x> Predict<MatrixView<'x>> for TreeRegressorModel {
    type Output = f64;

    fn predict(&self, x: impl IntoSamples<MatrixView<'x>>) -> Result<Vec<f64>> {
        let leaves = self.leaves_of(x)?.into_iter();
        Ok(leaves.map(|leaf| self.nodes()[leaf].value).collect())
    }
}

impl Score for TreeRegressorModel {
    type Scorer = R2;
}

/// The target and the weight of each row.
struct Numbers<'a, W> {
    y: &'a [f64],
    weights: W,
}

/// A node's targets as deviations from their mean. They are measured from one of them, so that an
/// offset costs no digits, and in a unit near their range, so that no square vanishes.
#[derive(Clone, Copy, Default)]
struct Deviations {
    origin: f64,
    per_unit: f64,
    mean: f64,
    squares: f64,
}

impl Deviations {
    #[inline(always)]
    fn of(&self, y: f64) -> f64 {
        (y - self.origin) * self.per_unit - self.mean
    }
}

impl<W: Weights> Targets for Numbers<'_, W> {
    type Value = f64;
    type Totals = Deviations;

    fn outputs(&self) -> usize {
        1
    }

    fn summarize(&self, rows: &[u32]) -> Summary<Self> {
        let cells = rows
            .iter()
            .map(|&row| (self.y[row as usize], self.weights.real(row as usize)));
        let origin = self.y[rows[0] as usize];
        if let [row] = *rows {
            // Half of all nodes of a full tree.
            return Summary {
                weight: self.weights.real(row as usize),
                impurity: 0.0,
                is_pure: true,
                value: origin,
                totals: Deviations::default(),
            };
        }
        let (mut weight, mut sum, mut reach) = (0.0, 0.0, 0.0);
        for (y, w) in cells.clone() {
            (weight, sum) = (weight + w, sum + w * (y - origin));
            reach = if (y - origin).abs() > reach {
                (y - origin).abs()
            } else {
                reach
            };
        }
        let (unit, mean) = (power_of_two(reach), sum / weight);
        let mut totals = Deviations {
            origin,
            per_unit: unit.recip(),
            mean: mean / unit,
            squares: 0.0,
        };
        totals.squares = cells.map(|(y, w)| w * totals.of(y).powi(2)).sum();
        Summary {
            weight,
            impurity: totals.squares / weight * unit * unit,
            is_pure: reach == 0.0,
            value: origin + mean,
            totals,
        }
    }

    fn sweep(&self, summary: &Summary<Self>) -> impl Sweep {
        SquaresSweep {
            numbers: self,
            deviations: summary.totals,
            node_weight: summary.weight,
            weight: 0.0,
            sum: 0.0,
        }
    }
}

struct SquaresSweep<'a, W> {
    numbers: &'a Numbers<'a, W>,
    deviations: Deviations,
    node_weight: f64,
    weight: f64,
    sum: f64,
}

impl<W: Weights> Sweep for SquaresSweep<'_, W> {
    fn scale(&self) -> Scale {
        Scale {
            useless: 0.0,
            perfect: self.deviations.squares,
            tolerance: ROUNDING * self.deviations.squares,
        }
    }

    #[inline(always)]
    fn add(&mut self, row: usize) {
        let weight = self.numbers.weights.real(row);
        self.weight += weight;
        self.sum += weight * self.deviations.of(self.numbers.y[row]);
    }

    fn clear(&mut self, _: &[Entry]) {
        (self.weight, self.sum) = (0.0, 0.0);
    }

    #[inline(always)]
    fn side_weight(&self) -> f64 {
        self.weight
    }

    #[inline(always)]
    fn score(&self) -> (f64, f64) {
        let rest = rest_weight::<W>(self.node_weight, self.weight);
        (self.sum * self.sum * self.node_weight, self.weight * rest)
    }
}
