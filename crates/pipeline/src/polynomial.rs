//! Polynomial features: every product of up to `degree` columns.
//!
//! Terms are ordered by degree, then by their factors: a, b, a², ab, b², a³, … The terms of degree
//! d that start with column j are xⱼ times a tail of the terms of degree d − 1, namely those
//! without an earlier column. Values, sparse indices and names all come from that one recurrence.

use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    Context, Data, Error, Fit, IntoSamples, Result, Samples, Transform, parameter,
};
use wideberth_vectors::{Matrix, MatrixView};

use crate::{Step, rows};

/// The highest degree of a [`Polynomial`].
pub const MAX_DEGREE: usize = 64;

/// The most columns that a [`Polynomial`] may produce.
pub const MAX_TERMS: usize = 1 << 22;

/// Expands each row into the products of its columns. Sparse rows stay sparse.
///
/// There is no column of ones, because models fit their own intercept.
///
/// ```
/// use wideberth_estimator::{FitUnlabelled, Transform};
/// use wideberth_pipeline::Polynomial;
///
/// let x = [[2.0, 3.0]];
/// let model = Polynomial::new(2).fit_unlabelled(&x)?;
/// assert_eq!(model.transform(&x)?.row_to_vec(0), [2.0, 3.0, 4.0, 6.0, 9.0]);
/// assert_eq!(model.feature_names(&["a", "b"])?, ["a", "b", "a^2", "a b", "b^2"]);
/// # Ok::<(), wideberth_estimator::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Polynomial {
    degree: usize,
    interaction_only: bool,
}

impl Polynomial {
    /// The products of 1 to `degree` columns.
    pub fn new(degree: usize) -> Self {
        Self {
            degree,
            interaction_only: false,
        }
    }

    /// Whether to leave out the terms in which a column occurs twice.
    pub fn interaction_only(self, interaction_only: bool) -> Self {
        Self {
            interaction_only,
            ..self
        }
    }
}

impl Step for Polynomial {
    fn is_stateless(&self) -> bool {
        true
    }
}

impl<'a, Y: Clone + Sync> Fit<MatrixView<'a>, Y> for Polynomial {
    type Model = PolynomialModel;

    fn fit_with(
        &self,
        data: &Data<'_, MatrixView<'a>, Y>,
        context: &Context,
    ) -> Result<PolynomialModel> {
        context.check()?;
        let Self {
            degree,
            interaction_only,
        } = *self;
        let model = Saved {
            columns: data.x().columns(),
            degree,
            interaction_only,
        }
        .try_into()?;
        data.x().check_finite()?;
        Ok(model)
    }
}

/// A fitted [`Polynomial`]. It drops sparse entries past the training width.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Saved")]
pub struct PolynomialModel {
    columns: usize,
    degree: usize,
    interaction_only: bool,
    /// `counts[d][m]` is the number of terms of degree d in m columns.
    #[serde(skip_serializing)]
    counts: Vec<Vec<u32>>,
}

#[derive(Deserialize)]
struct Saved {
    columns: usize,
    degree: usize,
    interaction_only: bool,
}

impl TryFrom<Saved> for PolynomialModel {
    type Error = Error;

    fn try_from(
        Saved {
            columns,
            degree,
            interaction_only,
        }: Saved,
    ) -> Result<Self> {
        let allowed = (1..=MAX_DEGREE).contains(&degree);
        parameter::require(
            "degree",
            degree,
            allowed,
            &format!("from 1 to {MAX_DEGREE}"),
        )?;
        let too_many = || {
            Error::Data(format!(
                "degree {degree} on {columns} columns gives more than the limit of {MAX_TERMS} terms; lower the degree or use a polynomial kernel"
            ))
        };
        if columns > MAX_TERMS {
            return Err(too_many());
        }
        let (mut counts, mut terms) = (vec![vec![1_u32; columns + 1]], 0);
        for lower in 0..degree {
            // A term in m columns either lacks the first or is the first times a lower term.
            let mut row = vec![0_u32; columns + 1];
            for m in 1..=columns {
                row[m] =
                    row[m - 1].saturating_add(counts[lower][m - usize::from(interaction_only)]);
            }
            terms = (row[columns] as usize).saturating_add(terms);
            if terms > MAX_TERMS {
                return Err(too_many());
            }
            counts.push(row);
        }
        Ok(Self {
            columns,
            degree,
            interaction_only,
            counts,
        })
    }
}

impl PolynomialModel {
    /// The number of columns of the result.
    pub fn terms(&self) -> usize {
        self.terms_in(self.columns)
    }

    /// The name of each term, given the name of each column.
    pub fn feature_names(&self, columns: &[impl AsRef<str>]) -> Result<Vec<String>> {
        if columns.len() != self.columns {
            return Err(Error::Data(format!(
                "there are {} names for {} columns",
                columns.len(),
                self.columns
            )));
        }
        let mut terms = vec![Vec::new(); self.terms()];
        (0..self.columns).for_each(|column| terms[column].push(column));
        self.expand(self.columns, &mut terms, |_, first, tail| {
            [&first[..], tail].concat()
        });
        let power = |run: &[usize]| match (columns[run[0]].as_ref(), run.len()) {
            (name, 1) => name.to_owned(),
            (name, power) => format!("{name}^{power}"),
        };
        let name = |term: &Vec<usize>| {
            term.chunk_by(usize::eq)
                .map(power)
                .collect::<Vec<_>>()
                .join(" ")
        };
        Ok(terms.iter().map(name).collect())
    }

    fn count(&self, degree: usize, columns: usize) -> usize {
        self.counts[degree][columns] as usize
    }

    fn terms_in(&self, columns: usize) -> usize {
        (1..=self.degree)
            .map(|degree| self.count(degree, columns))
            .sum()
    }

    /// Fills `terms`, which start with `factors` terms of degree 1, by `product(degree, first, tail)`.
    #[inline(always)]
    fn expand<T>(&self, factors: usize, terms: &mut [T], product: impl Fn(usize, &T, &T) -> T) {
        let mut end = factors;
        for degree in 2..=self.degree {
            let (lower, mut rest) = terms.split_at_mut(end);
            for (position, first) in lower[..factors].iter().enumerate() {
                let later = factors - position - usize::from(self.interaction_only);
                let tails = &lower[lower.len() - self.count(degree - 1, later)..];
                for (term, tail) in rest.iter_mut().zip(tails) {
                    *term = product(degree, first, tail);
                }
                rest = &mut rest[tails.len()..];
                end += tails.len();
            }
        }
    }

    #[inline(always)]
    fn expand_values(&self, factors: usize, values: &mut [f64]) {
        self.expand(factors, values, |_, first, tail| first * tail);
    }

    fn transform_dense(&self, x: &MatrixView<'_>) -> Result<Matrix> {
        let terms = self.terms();
        rows::check_size(x.len().saturating_mul(terms), "the polynomial features")?;
        rows::map_dense(
            x,
            terms,
            #[inline(always)]
            |values| self.expand_values(self.columns, values),
        )
    }

    fn transform_sparse(&self, x: &MatrixView<'_>) -> Result<Matrix> {
        let factors = |row| rows::entries_within(x, row, self.columns);
        let entries = |row| self.terms_in(factors(row));
        rows::check_size((0..x.len()).map(entries).sum(), "the polynomial features")?;
        rows::sparse(x, self.terms(), entries, &|row, indices, values| {
            let factors = factors(row);
            rows::read_stored(x, row, values);
            self.expand_values(factors, values);
            indices[..factors].copy_from_slice(&rows::indices(x, row)[..factors]);
            // A product lies as far before the end of its first column's terms as its tail lies
            // before the end of its degree.
            self.expand(factors, indices, |degree, &first, &tail| {
                let counts = &self.counts[degree];
                tail + counts[self.columns] - counts[self.columns - first as usize - 1]
            });
        })
    }
}

impl<'a> Transform<MatrixView<'a>> for PolynomialModel {
    type Output = MatrixView<'a>;

    fn transform(&self, x: impl IntoSamples<MatrixView<'a>>) -> Result<MatrixView<'a>> {
        let x = x.into_samples()?;
        x.check_width(self.columns)?;
        let expanded = if x.is_sparse() {
            self.transform_sparse(&x)
        } else {
            self.transform_dense(&x)
        };
        rows::vet(&x, self.columns, expanded)
    }
}
