//! The classic classifiers that need no kernel, tree or network.
//!
//! | Method | Parameters |
//! |---|---|
//! | k nearest neighbours | [`KNeighborsClassifier`], [`KNeighborsRegressor`] |
//! | naive Bayes | [`GaussianNb`], [`MultinomialNb`], [`BernoulliNb`] |
//! | discriminant analysis | [`Lda`], [`Qda`] |
//! | learning vector quantisation | [`Lvq1`], [`Glvq`] |
//!
//! ```
//! use wideberth_classify::{Classify, Fit, KNeighborsClassifier, Lda, Predict};
//!
//! let model = Lda::new().fit(&[[0.0], [2.0], [4.0], [6.0]], &["low", "low", "high", "high"])?;
//! assert!((model.probabilities(&[[3.0]])?[0][0] - 0.5).abs() < 1e-9);
//!
//! let by_length = |a: &&str, b: &&str| a.len().abs_diff(b.len()) as f64;
//! let model = KNeighborsClassifier::new(1).metric(by_length).fit(&["ox", "elephant"], &[1, 2])?;
//! assert_eq!(model.predict_one(&"cat")?, 1);
//! # Ok::<(), wideberth_classify::Error>(())
//! ```

/// Makes `new` the default, and implements `Fit` by the method `fit_coded`.
macro_rules! classifier {
    ($name:ident => $model:ident) => {
        impl Default for $name {
            fn default() -> Self {
                Self::new()
            }
        }

        impl<'x, L: wideberth_estimator::Label> $crate::Fit<$crate::MatrixView<'x>, L> for $name {
            type Model = $model<L>;

            fn fit_with(
                &self,
                data: &$crate::Data<'_, $crate::MatrixView<'x>, L>,
                context: &$crate::Context,
            ) -> $crate::Result<Self::Model> {
                wideberth_estimator::Classifier::fit(data, |data, classes| {
                    self.fit_coded(data, classes, context)
                })
            }
        }
    };
}

mod counts_nb;
mod covariance;
mod gaussian_nb;
mod knn;
mod lda;
mod lvq;
mod moments;
mod qda;

pub use counts_nb::{BernoulliNb, CountsNbModel, Likelihoods, MultinomialNb};
pub use covariance::Shrinkage;
pub use gaussian_nb::{GaussianNb, GaussianNbModel, Normals};
pub use knn::{
    KNeighbors, KNeighborsClassifier, KNeighborsClassifierModel, KNeighborsRegressor,
    KNeighborsRegressorModel, Mean, Neighborhoods, Vote, Weighting,
};
pub use lda::{Discriminants, Lda, LdaModel, Projection};
pub use lvq::{Glvq, Lvq1, LvqModel, Prototypes};
pub use qda::{Ellipsoids, Qda, QdaModel};
pub use wideberth_estimator::{
    Classify, Context, Data, Error, Fit, FitReport, Predict, Result, Score, Scores, Stop,
};
pub use wideberth_neighbors::Distance;
pub use wideberth_vectors::{Csr, Dense, Matrix, MatrixView, Rows, Samples};
