//! Classification and regression trees (Breiman, Friedman, Olshen and Stone 1984).
//!
//! Each node takes the exact split `x[column] ≤ threshold` that lowers the impurity most. Of equally
//! good splits it takes the one in the widest gap, relative to its column's range, then the lowest
//! column, then the lowest threshold. The threshold lies midway between the two values that it parts.
//!
//! ```
//! use wideberth_tree::{DecisionTreeClassifier, Explain, Fit, Predict};
//!
//! let x = [[5.0, 1.0], [5.0, 2.0], [5.0, 4.0]];
//! let model = DecisionTreeClassifier::new().fit(&x, &["short", "short", "long"])?;
//! assert_eq!(model.predict_one(&[0.0, 3.5])?, "long");
//! assert_eq!(
//!     model.rules(&["width", "length"]).to_string(),
//!     "length <= 3: short (100% of 2 rows)\nlength > 3: long (100% of 1 row)\n",
//! );
//! # Ok::<(), wideberth_tree::Error>(())
//! ```

mod classifier;
mod criterion;
mod descend;
mod grow;
mod impurity;
mod parameters;
mod prune;
mod regressor;
mod rules;
mod runs;
mod split;
mod tree;

pub use classifier::{Criterion, DecisionTreeClassifier, Shares, TreeClassifierModel};
pub use parameters::DecisionTree;
pub use prune::PruningStep;
pub use regressor::{DecisionTreeRegressor, SquaredError, TreeRegressorModel};
pub use rules::{Explain, Line, Rules, Wording, comparisons};
pub use tree::{Node, Split, Tree, Value};
pub use wideberth_estimator::{
    Classify, Context, Data, Error, Fit, Predict, Result, Score, Scores,
};
pub use wideberth_vectors::{Csr, Dense, Matrix, MatrixView, Rows, Samples};
