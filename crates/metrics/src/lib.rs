//! Scores for classification, retrieval, regression, clustering and sequence labelling.
//!
//! Each function takes the truth first and the optional weights last. Weight 2 counts like a
//! repeated row, and 0 like an absent one. Labels are of any ordered type. The types in [`scorer`]
//! apply the same measures to a model, for cross-validation and search.
//!
//! ```
//! use wideberth_metrics::{Average, accuracy, f1};
//!
//! let truth = ["spam", "spam", "ham", "ham"];
//! let predicted = ["spam", "ham", "ham", "ham"];
//! assert_eq!(accuracy(&truth, &predicted, None)?, 0.75);
//! assert_eq!(f1(&truth, &predicted, &Average::Label("ham"), None)?, 0.8);
//! # Ok::<(), wideberth_metrics::Error>(())
//! ```

mod agreement;
mod confusion;
mod curves;
mod grid;
mod labels;
mod probability;
mod ranking;
mod regression;
mod report;
mod retrieval;
pub mod scorer;
mod silhouette;
mod spans;
mod threads;

pub use agreement::{adjusted_rand_index, normalized_mutual_information};
pub use confusion::ConfusionMatrix;
pub use curves::{
    PrecisionRecallPoint, RocPoint, average_precision, precision_recall_curve, roc_auc,
    roc_auc_one_vs_rest, roc_curve,
};
pub use probability::{binary_log_loss, log_loss};
pub use regression::{mae, mse, rmse};
pub use report::{Average, Report, Tally, balanced_accuracy, f_score, f1, precision, recall};
pub use retrieval::{ndcg, precision_at_k};
pub use silhouette::{silhouette, silhouettes, silhouettes_by};
pub use spans::{Span, SpanReport, marks_spans, span_f1, spans};
pub use wideberth_estimator::{
    Error, Result,
    score::{accuracy, r2},
    token_accuracy,
};
