//! Clusterings as models.

use wideberth_cluster::{
    DbscanModel, FuzzyCMeansModel, GaussianMixtureModel, HierarchicalModel, KMeansModel,
    OpticsModel,
};
use wideberth_estimator::{Error, Predict, Result, Samples, Scores};
use wideberth_vectors::MatrixView;

use super::{Features, Role, Task, Value, predict_matrix};

/// Any clustering of a matrix's rows.
pub(in crate::model) struct Clusterer<'m, M>(pub &'m M);

/// What differs among clusterings.
trait Clustering {
    fn clusters(&self) -> usize;

    /// Those of the training rows, if the model keeps them.
    fn labels(&self) -> Option<Vec<Value>> {
        None
    }

    fn shares(&self, _: &MatrixView<'_>) -> Result<Scores> {
        Err(Error::Data(
            "this clustering has no probabilities; fuzzy c-means and Gaussian mixtures do".into(),
        ))
    }
}

fn value(cluster: impl Into<Option<usize>>) -> Value {
    Value::Cluster(cluster.into())
}

impl<M, L: Into<Option<usize>>> Role for Clusterer<'_, M>
where
    M: Clustering + for<'a> Predict<MatrixView<'a>, Output = L>,
{
    fn task(&self) -> Task {
        Task::Clustering
    }

    fn predict(&self, x: &Features<'_>) -> Result<Vec<Value>> {
        predict_matrix(self.0, x, value)
    }

    fn outcomes(&self) -> Vec<Value> {
        (0..self.0.clusters()).map(value).collect()
    }

    fn training_predictions(&self) -> Option<Vec<Value>> {
        self.0.labels()
    }

    fn probabilities(&self, x: &Features<'_>) -> Result<Scores> {
        self.0.shares(x.matrix()?)
    }
}

impl Clustering for KMeansModel {
    fn clusters(&self) -> usize {
        self.centres().len()
    }
}

impl Clustering for FuzzyCMeansModel {
    fn clusters(&self) -> usize {
        self.centres().len()
    }

    fn shares(&self, x: &MatrixView<'_>) -> Result<Scores> {
        self.memberships(x)
    }
}

impl Clustering for GaussianMixtureModel {
    fn clusters(&self) -> usize {
        self.means().len()
    }

    fn shares(&self, x: &MatrixView<'_>) -> Result<Scores> {
        self.responsibilities(x)
    }
}

macro_rules! labelled {
    ($($model:ident),*) => {$(
        impl Clustering for $model {
            fn clusters(&self) -> usize {
                $model::clusters(self)
            }

            fn labels(&self) -> Option<Vec<Value>> {
                Some($model::labels(self).iter().copied().map(value).collect())
            }
        }
    )*};
}

labelled!(HierarchicalModel, DbscanModel, OpticsModel);
