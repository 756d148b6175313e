//! The prelude, the saved model and its file.

#[cfg(feature = "svm")]
mod file;
#[cfg(feature = "svm")]
mod model;
mod samples;
