//! The tests and criteria of a least-squares fit, and their table.

use std::{f64::consts::TAU, fmt};

use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use super::basis::powers;
use crate::interval::{critical_value, student};
use crate::text::{name, number};
use crate::{OlsModel, Weighting};

/// One line of an [`OlsSummary`]. What the data cannot determine is `None`.
#[derive(Debug, Clone, PartialEq)]
pub struct Estimate {
    /// The term.
    pub name: String,
    /// Its coefficient.
    pub value: f64,
    /// The coefficient's standard error.
    pub standard_error: Option<f64>,
    /// The coefficient in standard errors.
    pub t: Option<f64>,
    /// The two-sided p value of t.
    pub p_value: Option<f64>,
    /// The 95% confidence interval.
    pub interval: Option<[f64; 2]>,
}

/// What a statistician asks of a least-squares fit. It prints as a table.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct OlsSummary {
    /// The intercept, if there is one, and the terms.
    pub estimates: Vec<Estimate>,
    /// The names of the terms that are combinations of earlier ones.
    pub aliased: Vec<String>,
    /// How the weights were read.
    pub weighting: Weighting,
    /// n.
    pub observations: f64,
    /// The number of independent terms, counting the intercept.
    pub rank: usize,
    /// See [`OlsModel::residual_standard_error`].
    pub residual_standard_error: Option<f64>,
    /// See [`OlsModel::r2`].
    pub r2: f64,
    /// R² with each sum of squares divided by its degrees of freedom.
    pub adjusted_r2: Option<f64>,
    /// The F statistic against the intercept alone.
    pub f: Option<f64>,
    /// Its p value.
    pub f_p_value: Option<f64>,
    /// The normal log-likelihood, which is infinite for an exact fit.
    pub log_likelihood: f64,
    /// −2·log-likelihood + 2·rank. R's `AIC` also counts σ, and so is greater by 2.
    pub aic: f64,
    /// −2·log-likelihood + ln(n)·rank.
    pub bic: f64,
}

/// The probability that F, with these degrees of freedom, exceeds `f`.
pub(crate) fn f_test(f: f64, numerator: f64, denominator: f64) -> Option<f64> {
    let distribution = FisherSnedecor::new(numerator, denominator).ok()?;
    (!f.is_nan()).then(|| distribution.sf(f))
}

impl OlsModel {
    /// The summary, with the columns called x0, x1, …
    pub fn summary(&self) -> OlsSummary {
        self.summary_with_names(&[""; 0])
    }

    /// The summary, with a name for each column.
    pub fn summary_with_names(&self, names: &[impl AsRef<str>]) -> OlsSummary {
        let (parts, freedom) = (&self.0, self.residual_freedom());
        let basis = &parts.function.basis;
        let factor = |(slot, power)| match (name(names, basis.columns.column(slot)), power) {
            (name, 1) => name,
            (name, power) => format!("{name}^{power}"),
        };
        let mut terms: Vec<String> = basis
            .terms()
            .iter()
            .map(|term| powers(term).map(factor).collect::<Vec<_>>().join(" "))
            .collect();
        terms[0] = "(intercept)".into();

        let (distribution, reach) = (student(freedom), critical_value(0.95, freedom).ok());
        let estimate = |j: usize| {
            let (value, error) = (
                parts.function.coefficients[j],
                parts.function.standard_errors[j],
            );
            let t = Some(value / error).filter(|t| freedom > 0.0 && !t.is_nan());
            Estimate {
                name: terms[j].clone(),
                value,
                standard_error: (freedom > 0.0).then_some(error),
                t,
                p_value: t
                    .zip(distribution)
                    .map(|(t, distribution)| 2.0 * distribution.sf(t.abs())),
                interval: reach.map(|reach| [value - reach * error, value + reach * error]),
            }
        };
        let (n, rank, constant) = (
            parts.observations,
            self.rank() as f64,
            f64::from(basis.intercept),
        );
        let f = ((parts.null_rmse / parts.rmse).powi(2) - 1.0) * freedom / (rank - constant);
        let f = (freedom > 0.0 && rank > constant && !f.is_nan()).then(|| f.max(0.0));
        let log_variance = 2.0 * parts.rmse.ln() + (parts.total_weight / n).ln();
        let deviance = n * (TAU.ln() + log_variance + 1.0 - parts.log_precision);
        OlsSummary {
            estimates: (usize::from(!basis.intercept)..terms.len())
                .map(estimate)
                .collect(),
            aliased: parts.aliased.iter().map(|&j| terms[j].clone()).collect(),
            weighting: parts.weighting,
            observations: n,
            rank: self.rank(),
            residual_standard_error: self.residual_standard_error(),
            r2: self.r2(),
            adjusted_r2: (freedom > 0.0)
                .then(|| 1.0 - (1.0 - self.r2()) * (n - constant) / freedom),
            f,
            f_p_value: f.and_then(|f| f_test(f, rank - constant, freedom)),
            log_likelihood: -0.5 * deviance,
            aic: deviance + 2.0 * rank,
            bic: deviance + n.ln() * rank,
        }
    }
}

impl fmt::Display for OlsSummary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cell = |value: Option<f64>| value.map_or("-".into(), number);
        let width = self
            .estimates
            .iter()
            .map(|line| line.name.chars().count())
            .fold(4, usize::max)
            .min(60);
        let mut line = |name: &str, cells: [String; 6]| {
            write!(out, "{name:width$}")?;
            cells
                .iter()
                .try_for_each(|cell| write!(out, " {cell:>12}"))?;
            writeln!(out)
        };
        line(
            "term",
            ["estimate", "std. error", "t", "p", "2.5%", "97.5%"].map(String::from),
        )?;
        for estimate in &self.estimates {
            let [lower, upper] = [0, 1].map(|end| estimate.interval.map(|ends| ends[end]));
            let cells = [
                Some(estimate.value),
                estimate.standard_error,
                estimate.t,
                estimate.p_value,
                lower,
                upper,
            ];
            line(&estimate.name, cells.map(cell))?;
        }
        let read_as = if self.weighting == Weighting::Precisions {
            " weighted by precision"
        } else {
            ""
        };
        writeln!(
            out,
            "\n{} observations{read_as}, rank {}",
            self.observations, self.rank
        )?;
        if !self.aliased.is_empty() {
            let aliased = self.aliased.join(", ");
            writeln!(
                out,
                "Aliased with earlier terms, so this is the least-norm solution: {aliased}"
            )?;
        }
        let freedom = (self.observations - self.rank as f64).max(0.0);
        let error = cell(self.residual_standard_error);
        writeln!(
            out,
            "Residual standard error {error} on {freedom} degrees of freedom"
        )?;
        writeln!(
            out,
            "R² {}, adjusted {}",
            number(self.r2),
            cell(self.adjusted_r2)
        )?;
        writeln!(out, "F {}, p {}", cell(self.f), cell(self.f_p_value))?;
        let [log_likelihood, aic, bic] = [self.log_likelihood, self.aic, self.bic].map(number);
        write!(out, "Log-likelihood {log_likelihood}, AIC {aic}, BIC {bic}")
    }
}
