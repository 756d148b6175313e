//! The fitted centres.

use serde::{Deserialize, Serialize};
use wideberth_estimator::{Error, FitReport, IntoSamples, Predict, Result, Samples};
use wideberth_neighbors::{Norm, magnitude};
use wideberth_vectors::{Matrix, MatrixView};

use super::{Space, columns::Columns, nearest};
use crate::memory;
use crate::training::{LARGEST, check_centres};

/// Up to this many rows, readying the centres costs more than it saves.
const FEW_ROWS: usize = 8;

/// A fitted [`KMeans`](super::KMeans). It predicts the number of the nearest centre.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct KMeansModel(Parts);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Parts {
    centres: Matrix,
    sizes: Vec<f64>,
    report: FitReport,
}

impl TryFrom<Parts> for KMeansModel {
    type Error = Error;

    fn try_from(parts: Parts) -> Result<Self> {
        let Parts { centres, sizes, .. } = &parts;
        check_centres(centres)?;
        Error::check_saved(sizes.len() == centres.len(), "a size for each centre")?;
        Ok(Self(parts))
    }
}

impl KMeansModel {
    pub(super) fn new(centres: Matrix, sizes: Vec<f64>, report: FitReport) -> Result<Self> {
        Parts {
            centres,
            sizes,
            report,
        }
        .try_into()
    }

    /// One centre in each row. They are sparse if the data was very wide and sparse.
    pub fn centres(&self) -> &Matrix {
        &self.0.centres
    }

    /// The weight of the training rows in each cluster.
    pub fn sizes(&self) -> &[f64] {
        &self.0.sizes
    }

    /// The training rows' weighted squared distances from their centres, summed.
    pub fn inertia(&self) -> f64 {
        self.0.report.objective
    }

    /// How the best start went. Its objective is the inertia.
    pub fn report(&self) -> FitReport {
        self.0.report
    }
}

impl<'a> Predict<MatrixView<'a>> for KMeansModel {
    type Output = usize;

    fn predict(&self, x: impl IntoSamples<MatrixView<'a>>) -> Result<Vec<usize>> {
        let (x, centres) = (x.into_samples()?, self.centres());
        x.check_width(centres.columns())?;
        let largest = magnitude(&x, LARGEST)?;
        if x.len() <= FEW_ROWS && !x.is_sparse() && !centres.is_sparse() {
            let nearest = |row| {
                let distances = (0..centres.len())
                    .map(|centre| (Norm::Squares.between(&x, row, centres, centre), centre));
                distances
                    .min_by(|a, b| a.0.total_cmp(&b.0))
                    .map_or(0, |nearest| nearest.1)
            };
            return Ok((0..x.len()).map(nearest).collect());
        }
        let largest = largest.max(centres.magnitude());
        // A column in which every centre is 0 adds the same to each distance.
        let columns = Columns::used_by(centres, None);
        let (x, centres) = (columns.restrict(&x)?, columns.restrict(centres)?);
        memory::check(
            2.0 * centres.len() as f64 * centres.columns() as f64,
            "the centres",
            "fit fewer",
        )?;
        let space = Space::new(&x, &centres, largest);
        let labels = nearest::of_all(&space, &space.aim(&centres.to_dense()));
        Ok(labels.into_iter().map(|label| label as usize).collect())
    }
}
