//! Kernel and linear support vector machines.
//!
//! | Task | With a penalty C | With a share ν | Model |
//! |---|---|---|---|
//! | classification | [`Svc`] | [`NuSvc`] | [`SvcModel`] |
//! | regression | [`Svr`] | [`NuSvr`] | [`SvrModel`] |
//! | novelty detection | | [`OneClass`] | [`OneClassModel`] |
//!
//! The kernel is [`Rbf`], [`Linear`], [`Polynomial`], [`Sigmoid`] or [`Precomputed`] over a matrix,
//! or any function of two samples of any type. For many rows or sparse columns, [`LinearSvc`] and
//! [`LinearSvr`] are far faster than a linear kernel.
//!
//! ```
//! use wideberth_svm::{Fit, Predict, Rbf, Svc};
//!
//! let x = [[0.0, 0.0], [1.0, 1.0], [0.0, 1.0], [1.0, 0.0]];
//! let model = Svc::new(Rbf::new(1.0)).c(10.0).fit(&x, &["same", "same", "differ", "differ"])?;
//! assert_eq!(model.predict_one(&[0.9, 0.1])?, "differ");
//!
//! let shared_letters = |a: &&str, b: &&str| a.chars().map(|letter| b.matches(letter).count()).sum::<usize>() as f64;
//! let model = Svc::new(shared_letters).fit(&["GATTACA", "CCGGCCG"], &["AT", "GC"])?;
//! assert_eq!(model.predict_one(&"TATA")?, "AT");
//! # Ok::<(), wideberth_svm::Error>(())
//! ```

mod class_weight;
mod classifier;
mod coefficients;
mod dual;
pub mod kernel;
mod linear;
mod model;
mod one_class;
mod points;
mod probability;
mod regressor;
mod search;
mod svc;
mod svm;
mod svr;

pub use class_weight::ClassWeight;
pub use classifier::{Classes, SvcModel};
pub use coefficients::Coefficients;
pub use dual::Summary;
pub use kernel::{Gamma, Kernel, Linear, MatrixKernel, Polynomial, Precomputed, Rbf, Sigmoid};
pub use linear::{LinearSvc, LinearSvcModel, LinearSvm, LinearSvr, LinearSvrModel, Loss, Tube};
pub use model::{Head, SvmModel};
pub use one_class::{Boundary, Novelty, OneClass, OneClassModel};
pub use probability::Platt;
pub use regressor::{Noise, SvrModel};
pub use svc::{Classification, MAX_CLASSES, NuSvc, Svc};
pub use svm::{Nu, Penalty, Svm};
pub use svr::{NuSvr, Regression, Svr};
pub use wideberth_estimator::{
    Classify, Context, Data, Error, Fit, FitReport, Predict, Result, Score, Scores, Stop,
};
pub use wideberth_smo::{Options, Selection};
pub use wideberth_vectors::{Csr, Dense, Matrix, MatrixView, Rows, Samples};
