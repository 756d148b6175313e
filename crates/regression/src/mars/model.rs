//! The fitted MARS model, and its formula.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::{name, number};
use crate::{Result, all_finite, overflow, rows};

/// Where a [`Hinge`] is not 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// max(0, x − knot).
    Above,
    /// max(0, knot − x).
    Below,
    /// x − knot, for a column that needs no bend.
    Both,
}

/// A function of one column.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Hinge {
    /// The column.
    pub column: usize,
    /// Where it bends.
    pub knot: f64,
    /// Which way it opens.
    pub side: Side,
}

impl Hinge {
    /// The value at `x`.
    #[inline]
    pub fn at(&self, x: f64) -> f64 {
        match self.side {
            Side::Above => (x - self.knot).max(0.0),
            Side::Below => (self.knot - x).max(0.0),
            Side::Both => x - self.knot,
        }
    }

    /// The knot is printed in full, because rounding a time stamp would move it far.
    fn text(&self, name: &str) -> String {
        let knot = self.knot;
        let exact = |value: f64| format!("{value:?}").trim_end_matches(".0").to_owned();
        let above = format!(
            "{name} {} {}",
            if knot < 0.0 { '+' } else { '-' },
            exact(knot.abs())
        );
        match self.side {
            Side::Above => format!("max(0, {above})"),
            Side::Below => format!("max(0, {} - {name})", exact(knot)),
            Side::Both if knot == 0.0 => name.into(),
            Side::Both => format!("({above})"),
        }
    }
}

/// A coefficient times a product of hinges.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MarsTerm {
    /// The coefficient.
    pub coefficient: f64,
    /// The factors, each of another column.
    pub hinges: Vec<Hinge>,
}

/// A fitted [`Mars`](crate::Mars). It prints as its formula.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct MarsModel(Parts);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Parts {
    pub features: usize,
    pub intercept: f64,
    pub terms: Vec<MarsTerm>,
    pub r2: f64,
    pub gcv: f64,
    pub gcv_r2: f64,
}

impl Parts {
    fn is_sound(&self) -> bool {
        let is_sound = |hinge: &Hinge| hinge.column < self.features && hinge.knot.is_finite();
        all_finite(&[self.intercept, self.r2, self.gcv, self.gcv_r2])
            && self
                .terms
                .iter()
                .all(|term| term.coefficient.is_finite() && term.hinges.iter().all(is_sound))
    }
}

loads_if_sound!(MarsModel(Parts), "MARS model");
regressor!(MarsModel, |MarsModel(parts), x| {
    x.check_width(parts.features)?;
    x.check_finite()?;
    rows::answers(x, 1, 8 * parts.terms.len(), |(), row, answer| {
        let at = |product: f64, hinge: &Hinge| product * hinge.at(x.get(row, hinge.column));
        let terms = parts
            .terms
            .iter()
            .map(|term| term.hinges.iter().fold(term.coefficient, at));
        answer[0] = parts.intercept + terms.sum::<f64>();
    })
});

impl MarsModel {
    pub(super) fn new(parts: Parts) -> Result<Self> {
        Self::try_from(parts).map_err(|_| overflow())
    }

    /// The number of columns in training.
    pub fn features(&self) -> usize {
        self.0.features
    }

    /// The intercept.
    pub fn intercept(&self) -> f64 {
        self.0.intercept
    }

    /// The other terms.
    pub fn terms(&self) -> &[MarsTerm] {
        &self.0.terms
    }

    /// R² on the training rows.
    pub fn r2(&self) -> f64 {
        self.0.r2
    }

    /// The generalised cross-validation estimate of the squared error.
    pub fn gcv(&self) -> f64 {
        self.0.gcv
    }

    /// 1 − GCV / (the GCV of the intercept alone).
    pub fn gcv_r2(&self) -> f64 {
        self.0.gcv_r2
    }

    /// The model with one term on each line, and a name for each column.
    pub fn formula(&self, names: &[impl AsRef<str>]) -> String {
        let mut formula = number(self.intercept());
        for term in self.terms() {
            let sign = if term.coefficient < 0.0 { '-' } else { '+' };
            formula += &format!("\n{sign} {}", number(term.coefficient.abs()));
            for hinge in &term.hinges {
                formula += &format!(" * {}", hinge.text(&name(names, hinge.column)));
            }
        }
        formula
    }
}

impl fmt::Display for MarsModel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.formula(&[""; 0]))
    }
}
