//! The contract that every estimator follows.
//!
//! Parameters implement [`Fit`], which validates them and returns a model of another type. A model
//! implements [`Predict`] or [`Transform`]. [`Fit::fit`] is the short form; [`Fit::fit_with`] adds
//! sample weights, through [`Data`], and progress, cancelling and a deadline, through [`Context`].

mod attributes;
mod classifier;
pub mod columns;
mod context;
mod data;
mod detached;
mod error;
mod fit;
pub mod folds;
mod hyperplanes;
mod labels;
pub mod parameter;
mod predict;
mod random;
mod report;
pub mod rescaled;
pub mod score;
pub mod scores;
mod slots;
mod spans;
mod table;
mod tokens;

pub use attributes::{Attribute, Attributes};
pub use classifier::{ClassCount, ClassFunction, Classifier};
pub use context::{Context, Progress};
pub use data::Data;
pub use detached::Detached;
pub use error::{Error, Result};
pub use fit::{Fit, FitUnlabelled, Fold, Trial, fit_separately};
pub use hyperplanes::{FittedPlanes, Hyperplanes, PLANES_PER_GROUP, group_size, positive_classes};
pub use labels::{Encoded, Label};
pub use predict::{Classify, Predict, Scores, Transform};
pub use random::{Generator, generator};
pub use report::{FitReport, Stop};
pub use score::{Accuracy, Metric, R2, Score, Scorer, UsualFolds};
pub use slots::{Slots, suits_dense};
pub use spans::{SpanLabel, SpanScheme};
pub use table::{Categories, CategoryView, Column, Field, Kind, Schema, Table};
pub use tokens::{TokenAccuracy, check_tagged, token_accuracy};
pub use wideberth_vectors::{IntoSample, IntoSamples, Samples};
