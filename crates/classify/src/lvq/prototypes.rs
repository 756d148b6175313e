//! The fitted prototypes.
//!
//! The nearest to x has the greatest (p − c)·(x − c) − ½‖p − c‖² for any centre c. That is linear in
//! x, so sparse rows stay sparse.

use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    ClassCount, ClassFunction, Error, FitReport, Hyperplanes, Result, Scores, Slots, scores,
};
use wideberth_vectors::{MatrixView, slices::dot};

use crate::moments::are_priors;

/// The weight of a class's prior in its score: enough to break a tie, and no more.
const TIE_BREAK: f64 = 1e-12;

/// The prototypes of each class. Of equally near ones, that of the larger class wins.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Saved")]
pub struct Prototypes {
    columns: Slots,
    prototypes: Vec<Vec<Vec<f64>>>,
    priors: Vec<f64>,
    report: FitReport,
    #[serde(skip_serializing)]
    planes: Hyperplanes,
}

#[derive(Deserialize)]
struct Saved {
    columns: Slots,
    prototypes: Vec<Vec<Vec<f64>>>,
    priors: Vec<f64>,
    report: FitReport,
}

impl TryFrom<Saved> for Prototypes {
    type Error = Error;

    fn try_from(saved: Saved) -> Result<Self> {
        Self::new(saved.columns, saved.prototypes, saved.priors, saved.report)
    }
}

impl Prototypes {
    pub(super) fn new(
        columns: Slots,
        prototypes: Vec<Vec<Vec<f64>>>,
        priors: Vec<f64>,
        report: FitReport,
    ) -> Result<Self> {
        let sound = are_priors(&priors)
            && prototypes.len() == priors.len()
            && !prototypes.iter().any(Vec::is_empty);
        Error::check_saved(sound, "a prototype for each class")?;
        prototypes
            .iter()
            .flatten()
            .try_for_each(|point| columns.check(point))?;

        let centre = &prototypes[0][0];
        let offset =
            |point: &Vec<f64>| Vec::from_iter(point.iter().zip(centre).map(|(p, c)| p - c));
        let reach = prototypes
            .iter()
            .flatten()
            .flat_map(offset)
            .fold(0.0, |reach: f64, value| reach.max(value.abs()));
        let unit = reach.max(1e-280);
        let plane = |(point, prior): (&Vec<f64>, &f64)| {
            let offset = offset(point);
            let weights = Vec::from_iter(offset.iter().map(|value| value / unit / unit));
            let intercept =
                TIE_BREAK * prior - dot(&weights, centre) - 0.5 * dot(&weights, &offset);
            (weights, intercept)
        };
        let points = prototypes
            .iter()
            .zip(&priors)
            .flat_map(|(own, prior)| own.iter().map(move |point| (point, prior)));
        let (weights, intercepts) = points.map(plane).unzip();
        Ok(Self {
            planes: Hyperplanes::new(columns.clone(), weights, intercepts)?,
            columns,
            prototypes,
            priors,
            report,
        })
    }

    /// The columns that the prototypes are listed for.
    pub fn columns(&self) -> &Slots {
        &self.columns
    }

    /// The prototypes of each class.
    pub fn prototypes(&self) -> &[Vec<Vec<f64>>] {
        &self.prototypes
    }

    /// How the fit went.
    pub fn report(&self) -> FitReport {
        self.report
    }
}

impl ClassCount for Prototypes {
    fn class_count(&self) -> usize {
        self.priors.len()
    }
}

impl ClassFunction<MatrixView<'_>> for Prototypes {
    fn scores(&self, x: &MatrixView<'_>) -> Result<Scores> {
        let values = self.planes.decision_values(x)?;
        scores::of_rows(x, self.class_count(), 0, &|first, scores| {
            for (row, scores) in (first..).zip(scores.chunks_exact_mut(self.class_count())) {
                let mut values = values[row].iter().copied();
                for (score, own) in scores.iter_mut().zip(&self.prototypes) {
                    *score = values.by_ref().take(own.len()).fold(f64::MIN, f64::max);
                }
            }
        })
    }
}
