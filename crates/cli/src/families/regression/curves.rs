//! The flags of MARS and LOESS.

use clap::Args;
use wideberth::{
    Model, Predictor,
    estimator::Samples,
    regression::{Loess, Mars, Surface},
};

use super::{Regression, Weights};
use crate::{
    algorithm::Axis, data::Dataset, estimator::Estimator, failure::Result, report::Report,
    session::Session,
};

choices!(SurfaceFlag for Surface {
    Direct => Self::Direct,
    Interpolate => Self::Interpolate,
});

#[derive(Args)]
pub struct MarsFlags {
    /// The most hinges in one term [default: 1]
    #[arg(long)]
    degree: Option<usize>,
    /// The most terms before pruning [default: from 21 to 201, by the columns]
    #[arg(long)]
    max_terms: Option<usize>,
    /// What a knot costs in the GCV [default: 2, or 3 with interactions]
    #[arg(long)]
    penalty: Option<f64>,
    /// The least gain in R² for which terms are added [default: 0.001]
    #[arg(long)]
    threshold: Option<f64>,
    /// The fewest rows between knots [default: by Friedman's rule]
    #[arg(long)]
    min_span: Option<usize>,
    /// The fewest rows outside the outermost knots [default: by Friedman's rule]
    #[arg(long)]
    end_span: Option<usize>,
    #[command(flatten)]
    weights: Weights,
}

impl Regression for MarsFlags {
    const IS_SCALE_FREE: bool = true;

    fn build(&self, _: u64) -> Result<Estimator> {
        let mars = given!(
            Mars::new(),
            self,
            degree,
            max_terms,
            penalty,
            threshold,
            min_span,
            end_span
        );
        Ok(Estimator::regressor(given!(mars, self.weights, weighting)))
    }

    fn axes(&self) -> Vec<Axis> {
        vec![Axis::new("degree", 1..=3), Axis::new("max-terms", [21, 61])]
    }
}

#[derive(Args)]
pub struct LoessFlags {
    /// The share of the rows in each neighbourhood [default: 0.75]
    #[arg(long)]
    span: Option<f64>,
    /// The degree of the local polynomials, from 0 to 2 [default: 2]
    #[arg(long)]
    degree: Option<usize>,
    /// The number of refits that discount outliers [default: 0]
    #[arg(long)]
    robust_iterations: Option<usize>,
    /// Whether to fit at every point, or to blend a few fits [default: direct]
    #[arg(long)]
    surface: Option<SurfaceFlag>,
    /// Take distances in the columns' own units
    #[arg(long)]
    no_normalize: bool,
}

impl Regression for LoessFlags {
    const IS_SCALED: bool = false;

    fn build(&self, _: u64) -> Result<Estimator> {
        let loess = Loess::new().normalize(!self.no_normalize);
        Ok(Estimator::regressor(given!(
            loess,
            self,
            span,
            degree,
            robust_iterations,
            surface
        )))
    }

    fn axes(&self) -> Vec<Axis> {
        vec![
            Axis::new("span", [0.05, 0.1, 0.2, 0.4, 0.75]),
            Axis::new("degree", 1..=2),
        ]
    }
}

/// Warns if the polynomials of LOESS can pass through all the rows of their neighbourhoods.
pub fn review(model: &Model, data: &Dataset, session: &Session, _: &mut Report) {
    let Predictor::Loess(loess) = &model.predictor else {
        return;
    };
    let first = model.prepare(&data.x.select(&[0]));
    let columns = first
        .and_then(|x| Ok(x.matrix()?.columns()))
        .unwrap_or(0)
        .saturating_sub(model.origin.numbered_from_one.into());
    let terms = (1..=loess.degree()).fold(1_usize, |terms, power| {
        terms.saturating_mul(columns + power) / power
    });
    let rows = (loess.span().min(1.0) * data.x.len() as f64) as usize;
    if rows <= terms {
        session.warn(&format!(
            "a neighbourhood has {rows} row(s) for {terms} term(s), so the fit follows the noise; raise --span or lower --degree"
        ));
    }
}
