//! Classical machine learning: fast, checked, and close to the mathematics.
//!
//! This crate gathers the others. Each family of algorithms is a module behind a cargo feature of
//! the same name, all on by default. A [`Model`] is a fitted pipeline of any kind in one file,
//! which the `wideberth` program reads and writes too.
//!
//! ```
//! # #[cfg(feature = "svm")] {
//! use wideberth::prelude::*;
//!
//! let table = Table::from_columns([
//!     ("mass", Column::numbers([50.0, 60.0, 180.0, 200.0])),
//!     ("colour", Column::categories(["purple", "green", "green", "yellow"])),
//! ])?;
//! let pipeline = Encode::new().scale(Scale::Standard).then(Svc::default().c(10.0));
//! let fitted = pipeline.fit(&table, &["fig", "fig", "pear", "pear"])?;
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("fruit.model");
//! Model::new(fitted)?.save(&path)?;
//! assert_eq!(Model::load(&path)?.predict(&table)?[3].to_string(), "pear");
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod file;
#[cfg(feature = "svm")]
mod libsvm;
mod model;
pub mod prelude;

#[cfg(feature = "classify")]
pub use wideberth_classify as classify;
#[cfg(feature = "cluster")]
pub use wideberth_cluster as cluster;
pub use wideberth_estimator as estimator;
pub use wideberth_io as io;
pub use wideberth_metrics as metrics;
#[cfg(feature = "classify")]
pub use wideberth_neighbors as neighbors;
#[cfg(feature = "neural")]
pub use wideberth_neural as neural;
#[cfg(any(feature = "neural", feature = "regression"))]
pub use wideberth_optim as optim;
pub use wideberth_pipeline as pipeline;
#[cfg(feature = "regression")]
pub use wideberth_regression as regression;
#[cfg(feature = "svm")]
pub use wideberth_smo as smo;
#[cfg(feature = "ssvm")]
pub use wideberth_ssvm as ssvm;
#[cfg(feature = "svm")]
pub use wideberth_svm as svm;
#[cfg(feature = "tree")]
pub use wideberth_tree as tree;
pub use wideberth_vectors as vectors;

pub use file::{FORMAT_VERSION, load, save};
#[cfg(feature = "svm")]
pub use libsvm::precomputed_kernel;
pub use model::{
    Features, IntoFeatures, IntoModel, Model, Origin, Predictor, Preprocessing, SequenceRows,
    Stage, Task, Value,
};

/// The result of anything that can fail with an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any of the crates' errors, so that `?` works on them all.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Fitting, predicting or scoring failed.
    #[error(transparent)]
    Estimator(#[from] estimator::Error),
    /// A file cannot be read or written.
    #[error(transparent)]
    File(#[from] io::Error),
}

impl From<vectors::Error> for Error {
    fn from(error: vectors::Error) -> Self {
        Self::Estimator(error.into())
    }
}
