//! Weights of whole classes.

use wideberth_estimator::{Data, Encoded, Error, Label, Result, Samples, parameter};

/// A factor on the weight of every row of a class. A class of weight 0 is left out.
#[derive(Debug, Clone, PartialEq)]
pub enum ClassWeight<L> {
    /// These factors, and 1 for any other class.
    Given(Vec<(L, f64)>),
    /// Factors that give every class the same total weight.
    Balanced,
}

impl<L, const N: usize> From<[(L, f64); N]> for ClassWeight<L> {
    fn from(factors: [(L, f64); N]) -> Self {
        Self::Given(factors.into())
    }
}

impl<L: Label> ClassWeight<L> {
    pub(crate) fn validate(&self) -> Result<()> {
        if let Self::Given(given) = self {
            given
                .iter()
                .try_for_each(|&(_, factor)| parameter::non_negative("class_weight", factor))?;
        }
        Ok(())
    }

    /// The factor of each class, given the total weight of its rows.
    pub(crate) fn factors(&self, classes: &[L], totals: &[f64]) -> Result<Vec<f64>> {
        let Self::Given(given) = self else {
            let share = totals.iter().sum::<f64>()
                / totals.iter().filter(|&&total| total > 0.0).count() as f64;
            return Ok(totals.iter().map(|total| share / total).collect());
        };
        let factors: Vec<_> = classes
            .iter()
            .map(|class| given.iter().rfind(|(label, _)| label == class))
            .collect();
        // A fold may lack a class; but with another class unnamed, this is likelier a misspelling.
        if factors.contains(&None)
            && let Some(entry) = given
                .iter()
                .position(|(label, _)| classes.binary_search(label).is_err())
        {
            let problem =
                format!("names a class that no row has, in entry {entry} (counted from 0)");
            return Err(Error::Parameter {
                name: "class_weight",
                problem,
            });
        }
        Ok(factors
            .iter()
            .map(|given| given.map_or(1.0, |(_, factor)| *factor))
            .collect())
    }

    /// The weight of each row times that of its class, unless no class has one.
    pub(crate) fn of_rows<S: Samples>(&self, data: &Data<'_, S, L>) -> Result<Option<Vec<f64>>> {
        self.validate()?;
        if matches!(self, Self::Given(given) if given.is_empty()) {
            return Ok(None);
        }
        let Encoded { classes, codes } = Encoded::new(data.y());
        let rows = || (0..data.rows()).map(|row| (codes[row] as usize, data.weight(row)));
        let mut totals = vec![0.0; classes.len()];
        rows().for_each(|(class, weight)| totals[class] += weight);
        let factors = self.factors(&classes, &totals)?;
        let scaled = |(class, weight): (usize, f64)| {
            if weight > 0.0 {
                factors[class] * weight
            } else {
                0.0
            }
        };
        Ok(Some(rows().map(scaled).collect()))
    }
}
