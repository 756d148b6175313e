//! The traits, estimators and readers that most programs need: `use wideberth::prelude::*`.

pub use crate::Model;
#[cfg(feature = "classify")]
pub use crate::classify::{
    BernoulliNb, GaussianNb, Glvq, KNeighborsClassifier, KNeighborsRegressor, Lda, Lvq1,
    MultinomialNb, Qda,
};
#[cfg(feature = "cluster")]
pub use crate::cluster::{
    Covariance, Cut, Dbscan, Extraction, FuzzyCMeans, GaussianMixture, Hierarchical, Init, KMeans,
    Linkage, Optics,
};
pub use crate::estimator::{
    Classify, Column, Context, Data, Fit, FitUnlabelled, Predict, Samples, Score, Table, Transform,
};
pub use crate::io::{Class, CsvOptions, read_csv, read_libsvm, read_sequences};
pub use crate::metrics::{Average, ConfusionMatrix, accuracy, f1, mae, mse, r2, rmse, roc_auc};
#[cfg(feature = "neural")]
pub use crate::neural::{MlpClassifier, MlpRegressor, Perceptron};
pub use crate::pipeline::{
    CrossValidation, Encode, GridSearch, Impute, MinMax, Normalize,
    Polynomial as PolynomialFeatures, RandomSearch, Scale, Standardize, Step, grid, log_space,
};
#[cfg(feature = "regression")]
pub use crate::regression::{
    BayesianRegression, ElasticNet, Lasso, Line, Loess, Logistic, Mars, Ols, Ridge, SgdRegressor,
    Stepwise,
};
#[cfg(feature = "ssvm")]
pub use crate::ssvm::{MulticlassSvm, SequenceSvm, StructuralSvm, Template};
#[cfg(feature = "svm")]
pub use crate::svm::{
    ClassWeight, Gamma, Linear, LinearSvc, LinearSvr, NuSvc, NuSvr, OneClass, Polynomial,
    Precomputed, Rbf, Sigmoid, Svc, Svr,
};
#[cfg(feature = "tree")]
pub use crate::tree::{DecisionTreeClassifier, DecisionTreeRegressor, Explain};
pub use crate::vectors::{Csr, Dense, DenseVector, Matrix, MatrixView, SparseVector};
