use std::borrow::Cow;

use crate::{Error, IntoSamples, Result, Samples};

/// At least one sample, with a target and a weight for each.
///
/// Data without targets has `Y = ()`.
#[derive(Debug, Clone)]
pub struct Data<'a, S, Y: Clone> {
    x: S,
    y: Cow<'a, [Y]>,
    weights: Option<Cow<'a, [f64]>>,
}

impl<S: Samples> Data<'_, S, ()> {
    /// Samples without targets.
    pub fn unlabelled(x: impl IntoSamples<S>) -> Result<Self> {
        let x = x.into_samples()?;
        let y = vec![(); x.len()];
        Self::checked(x, y.into(), None)
    }
}

impl<'a, S: Samples, Y: Clone> Data<'a, S, Y> {
    /// Samples and their targets, each of weight 1.
    pub fn new(x: impl IntoSamples<S>, y: &'a [Y]) -> Result<Self> {
        Self::checked(x.into_samples()?, y.into(), None)
    }

    /// Gives each sample a weight. Weight 2 counts like a repeated row, and 0 like an absent one.
    pub fn weighted(self, weights: &'a [f64]) -> Result<Self> {
        self.with_weights(Some(weights))
    }

    /// Like [`weighted`](Self::weighted), for weights that may be absent.
    pub fn with_weights(self, weights: Option<&'a [f64]>) -> Result<Self> {
        Self::checked(self.x, self.y, weights.map(Cow::from))
    }

    fn checked(x: S, y: Cow<'a, [Y]>, weights: Option<Cow<'a, [f64]>>) -> Result<Self> {
        Error::check_length(x.len(), y.len(), "targets")?;
        check_rows(x.len(), weights.as_deref())?;
        Ok(Self { x, y, weights })
    }

    /// The samples.
    pub fn x(&self) -> &S {
        &self.x
    }

    /// The targets.
    pub fn y(&self) -> &[Y] {
        &self.y
    }

    /// The weights, if any were given.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// The weight of the sample at `row`.
    pub fn weight(&self, row: usize) -> f64 {
        self.weights().map_or(1.0, |weights| weights[row])
    }

    /// The number of samples.
    pub fn rows(&self) -> usize {
        self.y.len()
    }

    /// The data at `rows`. It fails if one is out of range, or if none has any weight.
    pub fn select(&self, rows: &[usize]) -> Result<Self> {
        if let Some(row) = rows.iter().find(|&&row| row >= self.rows()) {
            return Err(Error::Data(format!(
                "row {row} was selected, but there are {} rows",
                self.rows()
            )));
        }
        let y = rows.iter().map(|&row| self.y[row].clone()).collect();
        let weights = self
            .weights()
            .map(|weights| rows.iter().map(|&row| weights[row]).collect());
        Self::checked(self.x.select(rows), y, weights)
    }

    /// The rows that have any weight.
    pub fn present(&self) -> Result<Cow<'_, Self>> {
        if !self.weights().is_some_and(|weights| weights.contains(&0.0)) {
            return Ok(Cow::Borrowed(self));
        }
        // Later, an error would name a row by its new position.
        self.x.validate()?;
        let rows = Vec::from_iter((0..self.rows()).filter(|&row| self.weight(row) > 0.0));
        self.select(&rows).map(Cow::Owned)
    }

    /// The same targets and weights with other samples, such as transformed ones.
    pub fn with_samples<T: Samples>(&self, x: T) -> Result<Data<'_, T, Y>> {
        Data::checked(x, self.y().into(), self.weights().map(Cow::from))
    }

    /// The same samples and weights with other targets, such as encoded ones.
    pub fn with_targets<Z: Clone>(&self, y: Vec<Z>) -> Result<Data<'_, S, Z>> {
        Data::checked(self.x.clone(), y.into(), self.weights().map(Cow::from))
    }
}

/// Fails unless there are rows and the weights, if any, are valid for them.
pub(crate) fn check_rows(rows: usize, weights: Option<&[f64]>) -> Result<()> {
    if rows == 0 {
        return Err(Error::NoRows);
    }
    if let Some(weights) = weights {
        Error::check_length(rows, weights.len(), "weights")?;
        Error::check_finite(weights, "weight")?;
        if let Some(row) = weights.iter().position(|&weight| weight < 0.0) {
            return Err(Error::Data(format!(
                "row {row}: the weight {} is negative",
                weights[row]
            )));
        }
        if weights.iter().sum::<f64>().is_infinite() {
            return Err(Error::Data(
                "the sum of the weights overflows; scale them down".into(),
            ));
        }
        if weights.iter().all(|&weight| weight == 0.0) {
            return Err(Error::Data("every row has weight 0".into()));
        }
    }
    Ok(())
}
