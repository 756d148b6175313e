//! Stepwise regression: adds or removes one column at a time while that improves a criterion.
//!
//! The rows are read to factor all columns once and to fit the final choice. Each step in between
//! updates the factorisation.

use serde::{Deserialize, Serialize};
use wideberth_estimator::{Slots, parameter};
use wideberth_linalg::Subset;

use crate::design::Design;
use crate::ols::{Basis, f_test};
use crate::{Context, Error, Fit, MatrixView, Numeric, OlsModel, Result, Weighting};

/// Below this share of the target's variance, a residual is rounding.
const EXACT: f64 = 1e-24;

/// Which moves a search may make.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Direction {
    /// Additions, from no column.
    Forward,
    /// Removals, from all columns.
    Backward,
    /// Both, from all columns as R's `step` does, or from none if all would leave no residual.
    #[default]
    Both,
    /// Both, from no column.
    BothFromEmpty,
}

/// What makes a move worth making.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Criterion {
    /// It lowers n·ln(RSS / n) + 2·terms the most.
    #[default]
    Aic,
    /// It lowers n·ln(RSS / n) + ln(n)·terms the most.
    Bic,
    /// The partial F test. Removals come first.
    PValue {
        /// A column enters if its p value is below this.
        enter: f64,
        /// A column leaves if its p value is above this, which must be at least `enter`.
        remove: f64,
    },
}

/// Stepwise regression with an intercept.
///
/// By default it adds or removes the column that most lowers n·ln(RSS/n) + 2·terms.
///
/// ```
/// use wideberth_regression::{Fit, Predict, Stepwise};
///
/// let x = [[1.0, 0.0], [-1.0, 1.0], [-1.0, 2.0], [1.0, 3.0]];
/// let model = Stepwise::new().fit(&x, &[1.0, 3.0, 5.0, 7.0])?;
/// assert_eq!(model.selected(), [1]);
/// assert!((model.predict_one(&[0.0, 4.0])? - 9.0).abs() < 1e-12);
/// # Ok::<(), wideberth_regression::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Stepwise {
    direction: Direction,
    criterion: Criterion,
    weighting: Weighting,
}

impl Stepwise {
    /// Both directions, by AIC.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Sets the moves and the start.
        direction: Direction,
        /// Sets the criterion.
        criterion: Criterion,
        /// Sets what sample weights mean.
        weighting: Weighting,
    }
}

/// One step of a search.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Move {
    /// The column.
    pub column: usize,
    /// Whether it was added, rather than removed.
    pub added: bool,
    /// The criterion after the move, or the column's p value.
    pub score: f64,
}

impl<'a> Fit<MatrixView<'a>, f64> for Stepwise {
    type Model = StepwiseModel;

    fn fit_with(&self, data: &Numeric<'_, 'a>, context: &Context) -> Result<StepwiseModel> {
        if let Criterion::PValue { enter, remove } = self.criterion {
            parameter::fraction("enter", enter)?;
            parameter::require(
                "remove",
                remove,
                (enter..=1.0).contains(&remove),
                "from `enter` to 1",
            )?;
        }
        let design = Design::with_slots(data, true, Slots::in_use, context)?;
        let (y, basis) = (
            design.target(data)?,
            Basis::new(&design, 1, "stepwise regression")?,
        );
        let full = basis.solve(&design, &y, &[], 1e-15, context)?;
        let observations = design.observations(self.weighting);
        let saturated = (basis.len() - full.aliased().len()) as f64 >= observations;
        let mut search = Search {
            // Near an exact fit, every criterion rewards noise without bound.
            most: if saturated {
                (observations / 2.0).max(2.0)
            } else {
                f64::INFINITY
            },
            subset: full.subset(),
            settings: self,
            terms: basis.len(),
            observations,
            floor: (EXACT * design.variance(&y)).max(f64::MIN_POSITIVE),
            log_unit: (design.total_weight / observations).ln() - 2.0 * y.scale.ln(),
        };
        let start = match self.direction {
            Direction::Backward if saturated => {
                return Err(Error::Data(
                    "backward selection needs more rows than independent columns; search forward"
                        .into(),
                ));
            }
            Direction::Backward | Direction::Both if !saturated => basis.len(),
            _ => 1,
        };
        (0..start).for_each(|term| search.subset.add(term));

        let mut moves = Vec::new();
        // No criterion cycles, but rounding could.
        while let Some(step) = search
            .next_move()
            .filter(|_| moves.len() < 100 * basis.len())
        {
            context.check()?;
            if step.added {
                search.subset.add(step.column);
            } else {
                search.subset.remove(step.column);
            }
            moves.push(Move {
                column: basis.columns.column(step.column - 1),
                ..step
            });
        }
        let mut slots: Vec<usize> = search
            .subset
            .coefficients()
            .filter_map(|(term, _)| term.checked_sub(1))
            .collect();
        slots.sort_unstable();
        let chosen = Design::with_slots(data, true, |_| design.slots.select(&slots), context)?;
        let ols = OlsModel::fit(&chosen, &y, 1, self.weighting, context)?;
        Ok(StepwiseModel { ols, moves })
    }
}

/// A search under way. Its columns are terms, of which the intercept is 0.
struct Search<'a> {
    subset: Subset,
    settings: &'a Stepwise,
    terms: usize,
    /// The most terms that may be chosen.
    most: f64,
    observations: f64,
    floor: f64,
    /// What turns the logarithm of the subset's RSS into ln(RSS / n) in the caller's units.
    log_unit: f64,
}

impl Search<'_> {
    fn next_move(&self) -> Option<Move> {
        let (n, rss) = (self.observations, self.subset.rss());
        let size = self.subset.coefficients().len() as f64;
        let direction = self.settings.direction;
        let costs = self
            .subset
            .costs()
            .filter(|&(term, _)| term > 0 && direction != Direction::Forward);
        let removal = costs.min_by(|a, b| a.1.total_cmp(&b.1));
        let may_add = direction != Direction::Backward && size + 1.0 < n && size < self.most;
        let gains = (1..self.terms)
            .filter(|_| may_add)
            .filter_map(|term| Some((term, self.subset.gain(term)?)));
        // Of aliased columns, whose gains differ only by rounding, the first enters.
        let addition = gains.reduce(|best, next| {
            if next.1 > best.1 * (1.0 + 1e-9) {
                next
            } else {
                best
            }
        });

        let floored = |rss: f64| rss.max(self.floor);
        let removal = removal.map(|(term, cost)| (term, false, floored(rss + cost)));
        let addition = addition.map(|(term, gain)| (term, true, floored(rss - gain)));
        let (mut candidates, rss) = (removal.into_iter().chain(addition), floored(rss));
        let per_term = match self.settings.criterion {
            Criterion::Aic => 2.0,
            Criterion::Bic => n.ln(),
            Criterion::PValue { enter, remove } => {
                return candidates.find_map(|(column, added, after)| {
                    let freedom = n - size - f64::from(added);
                    let score =
                        f_test((after - rss).abs() / after.min(rss) * freedom, 1.0, freedom)?;
                    (if added { score < enter } else { score > remove }).then_some(Move {
                        column,
                        added,
                        score,
                    })
                });
            }
        };
        let criterion = |rss: f64, size: f64| n * (rss.ln() + self.log_unit) + per_term * size;
        candidates
            .map(|(column, added, after)| {
                let score = criterion(after, if added { size + 1.0 } else { size - 1.0 });
                Move {
                    column,
                    added,
                    score,
                }
            })
            .min_by(|a, b| a.score.total_cmp(&b.score))
            .filter(|step| step.score < criterion(rss, size))
    }
}

/// A fitted [`Stepwise`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StepwiseModel {
    ols: OlsModel,
    moves: Vec<Move>,
}

regressor!(StepwiseModel, |model, x| model.ols.predict(x));

impl StepwiseModel {
    /// The fit on the chosen columns; the others have the coefficient 0. Its p values take no account
    /// of the search, and so are too small.
    pub fn ols(&self) -> &OlsModel {
        &self.ols
    }

    /// The chosen columns, ascending.
    pub fn selected(&self) -> Vec<usize> {
        let slots = self.ols.columns();
        (0..slots.len()).map(|slot| slots.column(slot)).collect()
    }

    /// The steps of the search.
    pub fn moves(&self) -> &[Move] {
        &self.moves
    }
}
