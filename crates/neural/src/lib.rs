//! The [`Perceptron`], and the multi-layer perceptrons [`MlpClassifier`] and [`MlpRegressor`].
//!
//! All of them learn in steps whose size suits values near 1, so by default they rescale their
//! inputs themselves.
//!
//! ```
//! use wideberth_neural::{Fit, MlpClassifier, Predict};
//!
//! let x = [[0.0, 0.0], [1.0, 1.0], [0.0, 1.0], [1.0, 0.0]];
//! let y = ["same", "same", "differ", "differ"];
//! let model = MlpClassifier::new().hidden_layer_sizes([20]).learning_rate(0.01).fit(&x, &y)?;
//! assert_eq!(model.predict(&x)?, y);
//! # Ok::<(), wideberth_neural::Error>(())
//! ```

mod activation;
mod inputs;
mod loss;
mod mlp;
mod model;
mod network;
mod patience;
mod perceptron;
mod train;

pub use activation::Activation;
pub use mlp::{Classes, Mlp, MlpClassifier, MlpRegressor, Numbers};
pub use model::{FittedNetwork, MlpClassifierModel, MlpRegressorModel};
pub use network::Layer;
pub use perceptron::{Perceptron, PerceptronModel};
pub use wideberth_estimator::{
    Classify, Context, Data, Error, Fit, FitReport, Predict, Result, Score, Scores, Stop,
};
pub use wideberth_optim::{Optimizer, Schedule};
pub use wideberth_vectors::{Csr, Dense, Matrix, MatrixView, Rows, Samples};
