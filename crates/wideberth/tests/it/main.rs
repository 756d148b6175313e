//! The prelude, the saved model and its file, and what all estimators withstand.

mod extremes;
#[cfg(feature = "svm")]
mod file;
#[cfg(feature = "svm")]
mod model;
mod samples;
