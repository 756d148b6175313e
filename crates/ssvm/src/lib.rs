//! Structural support vector machines, which predict the output y with the highest w·Ψ(x, y).
//!
//! Training minimises ½‖w‖² + C·Σξᵢ, where the slack ξᵢ is the most by which any output of example i
//! violates its constraint under the chosen [`Rescaling`]. There is no intercept.
//!
//! | Output | Parameters | Model |
//! |---|---|---|
//! | one of several classes | [`MulticlassSvm`] | [`MulticlassModel`] |
//! | a label for each token | [`SequenceSvm`] | [`SequenceModel`] |
//! | anything that is a [`Problem`] | [`StructuralSvm`] | [`StructuralModel`] |
//!
//! All three have the parameters of [`Ssvm`], and give the same bits at any number of threads.

mod estimator;
mod labelling;
mod multiclass;
mod rows;
mod sequence;
mod solver;
mod structure;
mod tokens;
mod vocabulary;

pub use estimator::{Rescaling, Solver, Ssvm};
pub use labelling::{LabelWeights, MAX_LABELS};
pub use multiclass::{
    Columns, MatrixModel, Multiclass, MulticlassModel, MulticlassSvm, SampleFeatures,
};
pub use sequence::{
    AttributeTagger, Given, Imbalance, PerToken, Sequence, SequenceModel, SequenceSvm, Tagging,
    Template, TemplateError, TemplateTagger, TokenFeatures,
};
pub use solver::MAX_WEIGHTS;
pub use structure::{Problem, StructuralModel, StructuralSvm, Structure};
pub use tokens::Corpus;
pub use wideberth_estimator::{
    Attribute, Attributes, Classify, Context, Data, Error, Fit, FitReport, Predict, Result, Score,
    Scores, Stop,
};
pub use wideberth_vectors::{Csr, Dense, Matrix, MatrixView, Rows, Samples, Slice};
