//! Clustering.
//!
//! | Estimator | A cluster is | A row gets |
//! |---|---|---|
//! | [`KMeans`] | the rows nearest to a centre | one cluster |
//! | [`FuzzyCMeans`] | a centre with graded members | a membership in each |
//! | [`GaussianMixture`] | a normal distribution | a probability of each |
//! | [`Hierarchical`] | a branch of a tree of merges | one cluster at each height |
//! | [`Dbscan`], [`Optics`] | a dense region | one cluster, or none |
//!
//! The last three take any [`Distance`], or a closure over samples of any type.
//!
//! ```
//! use wideberth_cluster::{Dbscan, Predict};
//!
//! let differing = |a: &&str, b: &&str| a.chars().zip(b.chars()).filter(|(a, b)| a != b).count() as f64;
//! let model = Dbscan::new(1.0).min_samples(2).metric(differing).fit(&["cat", "cot", "dog", "dig"])?;
//! assert_eq!(model.predict(&["cut", "dug", "emu"])?, [Some(0), Some(1), None]);
//! # Ok::<(), wideberth_cluster::Error>(())
//! ```

mod anchors;
mod density;
mod fuzzy;
mod hierarchy;
mod kmeans;
mod memory;
mod mixture;
mod panels;
mod sets;
mod training;
mod walk;

pub use density::{Dbscan, DbscanModel, Extraction, Optics, OpticsModel, Reachability};
pub use fuzzy::{FuzzyCMeans, FuzzyCMeansModel};
pub use hierarchy::{Cut, Dendrogram, Hierarchical, HierarchicalModel, Linkage, Merge};
pub use kmeans::{Init, KMeans, KMeansModel};
pub use mixture::{Covariance, GaussianMixture, GaussianMixtureModel};
pub use wideberth_estimator::{
    Context, Data, Error, Fit, FitReport, Predict, Result, Scores, Stop,
};
pub use wideberth_neighbors::{ClosureIndex, Dissimilarity, Distance, Index, MatrixIndex, Search};
pub use wideberth_vectors::{Csr, Dense, Matrix, MatrixView, Rows, Samples};
