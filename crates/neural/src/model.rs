//! The fitted multi-layer perceptron.

use std::{ops::Deref, sync::OnceLock};

use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    ClassCount, ClassFunction, Classifier, Error, FitReport, IntoSamples, Predict, R2, Result,
    Score, Scores, scores,
};
use wideberth_vectors::{MatrixView, products::padded, slices::first_non_finite};

use crate::inputs::Inputs;
use crate::network::{Layer, Network, Pass};

/// The number of rows that go through the network together.
const BLOCK: usize = 48;

/// A fitted [`MlpClassifier`](crate::MlpClassifier).
pub type MlpClassifierModel<L> = Classifier<L, FittedNetwork>;

/// A trained network with the rescaling of its inputs.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Saved")]
pub struct FittedNetwork {
    inputs: Inputs,
    network: Network<f32>,
    report: FitReport,
    loss_curve: Vec<f64>,
    /// The network in the form that predicts fastest, made at first use.
    #[serde(skip)]
    padded: OnceLock<Network<f32>>,
}

#[derive(Deserialize)]
struct Saved {
    inputs: Inputs,
    network: Network<f32>,
    report: FitReport,
    loss_curve: Vec<f64>,
}

impl TryFrom<Saved> for FittedNetwork {
    type Error = Error;

    fn try_from(saved: Saved) -> Result<Self> {
        Self::new(saved.inputs, saved.network, saved.report, saved.loss_curve)
    }
}

impl FittedNetwork {
    pub(crate) fn new(
        inputs: Inputs,
        network: Network<f32>,
        report: FitReport,
        loss_curve: Vec<f64>,
    ) -> Result<Self> {
        inputs.check()?;
        let mut below = inputs.columns.len();
        let fits = |layer: &Layer| {
            layer.units() > 0
                && layer.weights.len()
                    == std::mem::replace(&mut below, layer.units()) * layer.units()
                && first_non_finite(&layer.weights)
                    .or(first_non_finite(&layer.biases))
                    .is_none()
        };
        let sound = !network.layers.is_empty() && network.layers.iter().all(fits);
        Error::check_saved(sound, "layers of finite weights that fit each other")?;
        Ok(Self {
            inputs,
            network,
            report,
            loss_curve,
            padded: OnceLock::new(),
        })
    }

    /// The layers, from the one that takes the rescaled columns to the output.
    pub fn layers(&self) -> &[Layer] {
        &self.network.layers
    }

    /// How the fit went. With early stopping, its objective is the held-out loss.
    pub fn report(&self) -> FitReport {
        self.report
    }

    /// The penalised training loss of each epoch.
    pub fn loss_curve(&self) -> &[f64] {
        &self.loss_curve
    }

    /// `finish` of the last layer's sums.
    fn outputs(&self, x: &MatrixView<'_>, finish: impl Fn(f64) -> f64 + Sync) -> Result<Scores> {
        let (x, width) = (self.inputs.apply(x, !x.is_sparse())?, self.class_count());
        let network = self.padded.get_or_init(|| self.network.padded());
        let fill = |first: usize, scores: &mut [f64]| {
            let mut pass = Pass::default();
            for (first, scores) in (first..)
                .step_by(BLOCK)
                .zip(scores.chunks_mut(BLOCK * width))
            {
                let rows = Vec::from_iter(first..first + scores.len() / width);
                let sums = network.forward(&x, &rows, &mut pass);
                for (scores, sums) in scores
                    .chunks_mut(width)
                    .zip(sums.chunks(padded::<f32>(width)))
                {
                    for (score, &sum) in scores.iter_mut().zip(sums) {
                        *score = finish(sum.into());
                    }
                }
            }
        };
        let work = self.layers()[0].units().div_ceil(32);
        scores::of_rows(&x.clone().into(), width, work, &fill)
    }
}

impl ClassCount for FittedNetwork {
    fn class_count(&self) -> usize {
        self.layers().last().map_or(0, Layer::units)
    }
}

impl ClassFunction<MatrixView<'_>> for FittedNetwork {
    fn scores(&self, x: &MatrixView<'_>) -> Result<Scores> {
        self.outputs(x, |sum| sum)
    }

    fn link(&self, scores: Scores) -> Result<Scores> {
        scores::softmax(&scores)
    }
}

/// A fitted [`MlpRegressor`](crate::MlpRegressor). It offers the methods of its network too.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "SavedRegressor")]
pub struct MlpRegressorModel {
    network: FittedNetwork,
    target_mean: f64,
    target_deviation: f64,
}

#[derive(Deserialize)]
struct SavedRegressor {
    network: FittedNetwork,
    target_mean: f64,
    target_deviation: f64,
}

impl TryFrom<SavedRegressor> for MlpRegressorModel {
    type Error = Error;

    fn try_from(saved: SavedRegressor) -> Result<Self> {
        Self::new(saved.network, saved.target_mean, saved.target_deviation)
    }
}

impl MlpRegressorModel {
    pub(crate) fn new(
        network: FittedNetwork,
        target_mean: f64,
        target_deviation: f64,
    ) -> Result<Self> {
        let sound =
            network.class_count() == 1 && target_mean.is_finite() && target_deviation.is_finite();
        Error::check_saved(sound, "one output with a finite scale")?;
        Ok(Self {
            network,
            target_mean,
            target_deviation,
        })
    }
}

impl Deref for MlpRegressorModel {
    type Target = FittedNetwork;

    fn deref(&self) -> &FittedNetwork {
        &self.network
    }
}

impl<'x> Predict<MatrixView<'x>> for MlpRegressorModel {
    type Output = f64;

    fn predict(&self, x: impl IntoSamples<MatrixView<'x>>) -> Result<Vec<f64>> {
        let restore = |sum| self.target_mean + self.target_deviation * sum;
        Ok(self.outputs(&x.into_samples()?, restore)?.into_flat())
    }
}

impl Score for MlpRegressorModel {
    type Scorer = R2;
}
