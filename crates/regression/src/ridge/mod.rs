//! Ridge regression: minimises Σ wᵢ(yᵢ − b − βᵀxᵢ)² + α‖β‖².
//!
//! It is solved directly where a square matrix of the columns is cheap, and otherwise by conjugate
//! gradients.

mod leave_one_out;
mod spectrum;

use wideberth_linalg::conjugate_gradients;

pub(crate) use spectrum::{REACH, RowSpectrum, Spectrum};

use crate::alpha::{Alpha, cross_validate, geometric};
use crate::design::{Design, Diagonal, Passes, Target};
use crate::ols::Basis;
use crate::{
    Context, Fit, FitReport, LinearModel, MAX_DIRECT_COLUMNS, MatrixView, Numeric, Result,
    Validation,
};

/// A square matrix with this many rows is cheap.
const SMALL: usize = 2048;
/// The relative error to which a fit is solved.
const TOLERANCE: f64 = 1e-9;

/// Ridge regression.
///
/// It minimises Σ wᵢ(yᵢ − b − βᵀxᵢ)² + α‖β‖².
///
/// ```
/// use wideberth_regression::{Fit, Predict, Ridge};
///
/// let (x, y) = ([[0.0], [1.0], [2.0], [3.0]], [1.0, 3.0, 5.0, 7.0]);
/// let model = Ridge::new().alpha(5.0).fit(&x, &y)?;
/// assert!((model.predict_one(&[2.5])? - 5.0).abs() < 1e-12);
/// # Ok::<(), wideberth_regression::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Ridge {
    alpha: Alpha,
    fit_intercept: bool,
    seed: u64,
}

default_is_new!(Ridge);

impl Ridge {
    /// Ridge regression with α = 1.
    pub fn new() -> Self {
        Self {
            alpha: Alpha::Given(1.0),
            fit_intercept: true,
            seed: 0,
        }
    }

    /// Chooses α by leave-one-out error, from 49 values that follow the columns' scale.
    ///
    /// Where neither a square matrix of the rows nor one of the columns will do, five folds and 11
    /// values take its place.
    pub fn cross_validated() -> Self {
        Self {
            alpha: Alpha::Chosen(None),
            ..Self::new()
        }
    }

    /// Sets α.
    pub fn alpha(self, alpha: f64) -> Self {
        Self {
            alpha: Alpha::Given(alpha),
            ..self
        }
    }

    /// Chooses α from `alphas`, as [`cross_validated`](Self::cross_validated) does.
    pub fn alphas(self, alphas: impl Into<Vec<f64>>) -> Self {
        Self {
            alpha: Alpha::Chosen(Some(alphas.into())),
            ..self
        }
    }

    setters! {
        /// Sets whether there is an intercept. Default: true.
        fit_intercept: bool,
        /// Sets the seed of the folds, where there are any.
        seed: u64,
    }

    /// The errors are those of the scaled target.
    fn validation(
        &self,
        data: &Numeric<'_, '_>,
        (design, y): (&Design<'_>, &Target),
        alphas: Option<Vec<f64>>,
        context: &Context,
    ) -> Result<Vec<Validation>> {
        design.check_not_tiny()?;
        let (by_rows, total) = (RowSpectrum::suits(design), design.total_weight);
        let exact = by_rows || is_direct(design);
        let (ratio, count) = if exact { (1e-12, 49) } else { (1e-5, 11) };
        let alphas = alphas
            .unwrap_or_else(|| geometric(1e4 * total * design.typical_variance(), ratio, count));
        if !exact {
            return cross_validate(data, y, 5, self.seed, context, &|train, context| {
                let design = Design::new(train, self.fit_intercept, context)?;
                let (y, passes) = (design.target(train)?, Passes::new(&design, false)?);
                alphas
                    .iter()
                    .map(|&alpha| iterate(&passes, &y, alpha, 1e-4, context))
                    .collect()
            });
        }
        let strengths: Vec<f64> = alphas.iter().map(|alpha| alpha / total).collect();
        let errors = if by_rows {
            leave_one_out::by_rows
        } else {
            leave_one_out::by_columns
        };
        let errors = errors(design, y, &strengths, context)?;
        let entry = |(alpha, mse)| Validation { alpha, mse };
        Ok(alphas.into_iter().zip(errors).map(entry).collect())
    }
}

impl<'a> Fit<MatrixView<'a>, f64> for Ridge {
    type Model = LinearModel;

    fn fit_with(&self, data: &Numeric<'_, 'a>, context: &Context) -> Result<LinearModel> {
        let alphas = self.alpha.descending()?;
        let mut design = Design::new(data, self.fit_intercept, context)?;
        let y = design.target(data)?;
        let (alpha, validation) = match self.alpha {
            Alpha::Given(alpha) => (alpha, Vec::new()),
            Alpha::Chosen(_) => {
                let curve = self.validation(data, (&design, &y), alphas, context)?;
                let (best, validation) = Validation::choose(curve, &y);
                (validation[best].alpha, validation)
            }
        };
        let model = if is_direct(&design) {
            let basis = Basis::new(&design, 1, "ridge regression")?;
            let penalties = design.penalties(alpha / design.total_weight, 2);
            let mut solution = basis.solve(&design, &y, &penalties, TOLERANCE, context)?;
            solution.shorten(&design.penalties(1.0, 1), context)?;
            let c = solution.coefficients.iter().map(|c| c.high);
            LinearModel::new(&design, &y, c, [alpha, 0.0], None)?
        } else {
            design.keep_sparse_units();
            iterate(&Passes::new(&design, false)?, &y, alpha, TOLERANCE, context)?
        };
        Ok(LinearModel {
            validation,
            ..model
        })
    }
}

fn is_direct(design: &Design<'_>) -> bool {
    let most = if design.x.is_sparse() {
        SMALL
    } else {
        MAX_DIRECT_COLUMNS
    };
    design.width() <= design.rows().clamp(SMALL / 2, most)
}

/// Solves (ZᵀWZ + Λ)c = ZᵀWy by conjugate gradients.
fn iterate(
    passes: &Passes<'_>,
    y: &Target,
    alpha: f64,
    tolerance: f64,
    context: &Context,
) -> Result<LinearModel> {
    let design = passes.design;
    let (shares, penalties) = (
        &design.shares,
        design.penalties(alpha / design.total_weight, 2),
    );
    let mut moments = vec![0.0; design.width()];
    let squares = passes.sum_all(&moments.clone(), &mut moments, &|rows, scores| {
        let weigh = |(&row, score): (&usize, &mut f64)| {
            *score = shares[row] * y.values[row];
            *score * y.values[row]
        };
        rows.iter().zip(scores).map(weigh).sum()
    });
    let diagonal = Diagonal::new(passes, shares, &penalties);
    let precondition = |from: &[f64], to: &mut [f64]| diagonal.divide(from, to);
    let mut multiply = |c: &[f64], product: &mut [f64]| {
        passes.multiply(c, product, &|rows, scores| {
            rows.iter()
                .zip(scores)
                .for_each(|(&row, score)| *score *= shares[row]);
        });
        product
            .iter_mut()
            .zip(c)
            .zip(&penalties)
            .for_each(|((sum, c), penalty)| *sum += penalty * c);
        context.check()
    };
    let (c, report) =
        conjugate_gradients(&mut multiply, &precondition, moments, tolerance, 10_000)?;
    let objective =
        y.unscale_squares(design.total_weight * (squares + 2.0 * report.objective).max(0.0));
    LinearModel::new(
        design,
        y,
        c,
        [alpha, 0.0],
        Some(FitReport {
            objective,
            ..report
        }),
    )
}
