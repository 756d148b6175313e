//! Preparing data, chaining steps, and choosing parameters by cross-validation.
//!
//! A step such as [`Standardize`] is fitted like any estimator. [`Step::then`] joins it to the next
//! one, and the chain is again an estimator, so a [`CrossValidation`] or a [`GridSearch`] fits
//! every step inside each fold.
//!
//! ```
//! use wideberth_estimator::{FitUnlabelled, Transform};
//! use wideberth_pipeline::{Impute, MinMax, Step};
//!
//! let x = [[10.0], [f64::NAN], [30.0]];
//! let model = Impute::Mean.then(MinMax::new(-1.0, 1.0)).fit_unlabelled(&x)?;
//! assert_eq!(model.transform(&x)?.to_dense::<f64>().as_flat()[..], [-1.0, 0.0, 1.0]);
//! # Ok::<(), wideberth_estimator::Error>(())
//! ```

mod candidates;
mod chain;
mod encode;
mod impute;
mod normalize;
mod polynomial;
mod rows;
mod scale;
mod search;
mod validation;

pub use candidates::{Candidates, Draw, Draws, grid, log_space};
pub use chain::{Step, Then, ThenModel};
pub use encode::{Encode, Encoder, MAX_CATEGORIES, Unseen};
pub use impute::{Impute, Imputer};
pub use normalize::{Normalize, Normalizer};
pub use polynomial::{MAX_DEGREE, MAX_TERMS, Polynomial, PolynomialModel};
pub use rows::MAX_VALUES;
pub use scale::{Affine, MinMax, Scale, Scaler, Standardize};
pub use search::{GridSearch, Outcome, RandomSearch, Search, Tuned};
pub use validation::{CrossValidation, FoldScores, Folds, UsualScorer};
