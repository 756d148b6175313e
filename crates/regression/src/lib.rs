//! Linear, penalised and logistic regression, MARS and LOESS.
//!
//! | To fit | Use |
//! |---|---|
//! | a line, a plane or a polynomial, with inference | [`Line`], [`Ols`] |
//! | with shrinkage | [`Ridge`], [`ElasticNet`], [`Lasso`], [`BayesianRegression`] |
//! | with a choice of columns | [`Stepwise`] |
//! | by a gradient method | [`SgdRegressor`] |
//! | classes | [`Logistic`] |
//! | a curve of unknown shape | [`Mars`], [`Loess`] |
//!
//! Each takes dense or sparse rows and sample weights, and none penalises the intercept.
//!
//! ```
//! use wideberth_regression::{Fit, Ols, Predict};
//!
//! let model = Ols::new().fit(&[[0.0], [1.0], [2.0], [3.0]], &[1.0, 3.5, 4.5, 7.0])?;
//! assert_eq!((model.intercept(), model.coefficients()), (1.15, vec![1.9]));
//! assert!((model.predict_one(&[10.0])? - 20.15).abs() < 1e-12);
//! println!("{}", model.summary());
//! # Ok::<(), wideberth_regression::Error>(())
//! ```

/// Writes a builder method for each field.
macro_rules! setters {
    ($($(#[$doc:meta])* $field:ident: $type:ty,)*) => {$(
        $(#[$doc])*
        pub fn $field(mut self, $field: $type) -> Self {
            self.$field = $field.into();
            self
        }
    )*};
}

/// Makes `new` the default.
macro_rules! default_is_new {
    ($type:ty) => {
        impl Default for $type {
            fn default() -> Self {
                Self::new()
            }
        }
    };
}

/// Implements `Predict` and `Score` by a function of the model and a matrix.
macro_rules! regressor {
    ($model:ty, $predict:expr) => {
        impl<'a> $crate::Predict<$crate::MatrixView<'a>> for $model {
            type Output = f64;

            fn predict(
                &self,
                x: impl wideberth_estimator::IntoSamples<$crate::MatrixView<'a>>,
            ) -> $crate::Result<Vec<f64>> {
                let predict: fn(&Self, &$crate::MatrixView<'_>) -> _ = $predict;
                predict(self, &x.into_samples()?)
            }
        }

        impl $crate::Score for $model {
            type Scorer = wideberth_estimator::R2;
        }
    };
}

/// Lets a model that wraps its saved `$parts` be loaded only if their `is_sound` holds.
macro_rules! loads_if_sound {
    ($model:ident($parts:ty), $what:literal) => {
        impl TryFrom<$parts> for $model {
            type Error = &'static str;

            fn try_from(parts: $parts) -> Result<Self, Self::Error> {
                let is_sound = parts.is_sound();
                is_sound.then_some(Self(parts)).ok_or(concat!(
                    "the parts of the saved ",
                    $what,
                    " do not fit together or are not finite"
                ))
            }
        }
    };
}

mod alpha;
mod bayesian;
mod coordinate;
mod design;
mod interval;
mod lasso;
mod linear;
mod loess;
mod logistic;
mod mars;
mod ols;
mod penalized;
mod ridge;
mod rows;
mod sgd;
mod stepwise;
mod text;

pub use alpha::Validation;
pub use bayesian::{BayesianModel, BayesianRegression};
pub use design::{MAX_DIRECT_COLUMNS, Weighting};
pub use interval::Interval;
pub use lasso::{ElasticNet, Lasso};
pub use linear::LinearModel;
pub use loess::{Loess, LoessModel, Surface};
pub use logistic::{Logistic, LogisticFunction, LogisticModel, MultiClass, Solver};
pub use mars::{Hinge, Mars, MarsModel, MarsTerm, Side};
pub use ols::{Estimate, Line, Ols, OlsModel, OlsSummary};
pub use ridge::Ridge;
pub use sgd::SgdRegressor;
pub use stepwise::{Criterion, Direction, Move, Stepwise, StepwiseModel};
pub use wideberth_estimator::{
    Classify, Context, Data, Error, Fit, FitReport, Hyperplanes, Predict, Result, Score, Scores,
    Stop,
};
pub use wideberth_optim::{GradientDescent, Optimizer, Schedule};
pub use wideberth_vectors::{Csr, Dense, Matrix, MatrixView, Rows, Samples};

/// Rows with numbers as targets.
type Numeric<'d, 'x> = Data<'d, MatrixView<'x>, f64>;

fn overflow() -> Error {
    Error::Data("a coefficient overflows; centre and scale the columns and the target".into())
}

fn all_finite(values: &[f64]) -> bool {
    wideberth_vectors::slices::first_non_finite(values).is_none()
}
