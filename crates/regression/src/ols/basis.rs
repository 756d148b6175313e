//! The functions that a polynomial fit combines, and their relation to plain powers.
//!
//! Powers of x are nearly dependent, so the fit and its predictions use products of Chebyshev
//! polynomials Tₖ(u) of u = (x − shift)·scale, which span the same space. At degree 1 these are just
//! the centred columns. Without an intercept, a term's first factor is x itself, so that every term
//! vanishes at the origin. Only the reported coefficients are converted to powers, in double-double
//! arithmetic.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use wideberth_estimator::{Slots, columns::Summary, rescaled::rescale_rows};
use wideberth_linalg::{Block, Wide};
use wideberth_vectors::{
    Row, Rows,
    simd::{f64x8, prelude::*},
    vectorized, with_rows,
};

use crate::design::{Design, check_direct};
use crate::{MAX_DIRECT_COLUMNS, MatrixView, Result};

pub(crate) const MAX_DEGREE: usize = 100;

/// The factors of a product, as ascending slots: [0, 0, 2] is x₀²x₂.
pub(crate) type Term = Vec<usize>;

/// The constant, and then the terms of each degree: a, b, a², ab, b², a³, …
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Basis {
    pub columns: Slots,
    pub intercept: bool,
    pub degree: usize,
    pub shift: Vec<f64>,
    pub scale: Vec<f64>,
}

impl Basis {
    pub fn new(design: &Design<'_>, degree: usize, method: &str) -> Result<Self> {
        let mut basis = Self {
            columns: design.slots.clone(),
            intercept: design.intercept,
            degree,
            shift: design.shift.clone(),
            scale: design.scale.clone(),
        };
        check_direct(basis.len() - 1, method)?;
        if degree > 1 {
            for (slot, &Summary { min, max, .. }) in design.summaries.iter().enumerate() {
                let half = (max - min) / 2.0;
                basis.shift[slot] = min + half;
                if half.is_normal() {
                    basis.scale[slot] = half.recip();
                }
            }
        }
        Ok(basis)
    }

    /// The number of functions, or some number past the limit.
    pub fn len(&self) -> usize {
        let count = |count: usize, k: usize| {
            (count.saturating_mul(self.columns.len() + k) / k).min(1 << 30)
        };
        (1..=self.degree).fold(1, count)
    }

    pub fn is_sound(&self) -> bool {
        self.columns
            .check(&self.shift)
            .and(self.columns.check(&self.scale))
            .is_ok()
            && (1..=MAX_DEGREE).contains(&self.degree)
            && self.len() <= MAX_DIRECT_COLUMNS + 1
    }

    pub fn terms(&self) -> Vec<Term> {
        polynomial_terms(self.columns.len(), self.degree)
    }

    /// Writes each function's value at some rows of `x`, which has a column for each slot, and, if
    /// asked, what it lost to rounding. Above degree 1 it needs the [`terms`](Self::terms).
    pub fn write(&self, terms: &[Term], x: &MatrixView<'_>, block: Block<'_>) {
        let Block {
            rows,
            values,
            mut lost,
            stride,
        } = block;
        if self.degree > 1 {
            for (at, &row) in (0..).step_by(stride).zip(rows) {
                let lost = lost.as_deref_mut().map(|lost| &mut lost[at..]);
                self.write_products(terms, x, row, &mut values[at..], lost);
            }
            return;
        }
        let constants = values.iter_mut().step_by(stride).take(rows.len());
        constants.for_each(|constant| *constant = f64::from(self.intercept));
        let Some(lost) = lost else {
            return rescale_rows(x, rows, &self.shift, &self.scale, &mut values[1..], stride);
        };
        let (mut shift, mut scale) = (vec![0.0; stride], vec![1.0; stride]);
        let columns = self.columns.len();
        rescale_rows(
            x,
            rows,
            &shift[..columns],
            &scale[..columns],
            &mut values[1..],
            stride,
        );
        shift[1..=self.shift.len()].copy_from_slice(&self.shift);
        scale[1..=self.scale.len()].copy_from_slice(&self.scale);
        let lines = values
            .chunks_exact_mut(stride)
            .zip(lost.chunks_exact_mut(stride));
        vectorized!(simd => for (values, lost) in lines.take(rows.len()) {
            let runs = values.chunks_exact_mut(8).zip(lost.chunks_exact_mut(8));
            for ((values, lost), (shift, scale)) in runs.zip(shift.chunks_exact(8).zip(scale.chunks_exact(8))) {
                let centred = Wide::sum(f64x8::from_slice(simd, values), -f64x8::from_slice(simd, shift));
                let scale = f64x8::from_slice(simd, scale);
                (centred.high * scale).store_slice(values);
                (centred.low * scale).store_slice(lost);
            }
        });
    }

    fn write_products(
        &self,
        terms: &[Term],
        x: &MatrixView<'_>,
        row: usize,
        z: &mut [f64],
        mut lost: Option<&mut [f64]>,
    ) {
        z[0] = f64::from(self.intercept);
        let values = &mut z[1..=self.columns.len()];
        values.fill(0.0);
        with_rows!(x, x => x.row(row).entries().for_each(|(slot, value)| values[slot] = value));
        // For each slot: x·scale, and then T₀(u) to T_degree(u).
        let stride = self.degree + 2;
        let mut table = vec![Wide::from(1.0); values.len() * stride];
        vectorized!(_ => {
            for (slot, table) in table.chunks_mut(stride).enumerate() {
                let (x, scale) = (z[1 + slot], Wide::from(self.scale[slot]));
                let u = Wide::sum(x, -self.shift[slot]) * scale;
                (table[0], table[2]) = (scale * x.into(), u);
                for k in 3..stride {
                    table[k] = (u + u) * table[k - 1] - table[k - 2];
                }
            }
            for (j, term) in terms.iter().enumerate().skip(1) {
                let (plain, rest) = self.split(term);
                let mut value = plain.map_or(1.0.into(), |slot| table[slot * stride]);
                for (slot, power) in powers(rest) {
                    value = value * table[slot * stride + 1 + power];
                }
                z[j] = value.high;
                if let Some(lost) = &mut lost {
                    lost[j] = value.low;
                }
            }
        });
    }

    /// The slot, if any, that enters `term` as x·scale, and the rest of the term.
    #[inline(always)]
    fn split<'t>(&self, term: &'t [usize]) -> (Option<usize>, &'t [usize]) {
        match term.split_first() {
            Some((&first, rest)) if !self.intercept && self.degree > 1 => (Some(first), rest),
            _ => (None, term),
        }
    }

    /// The largest shift, in units of its column's range. Undoing it cancels as many digits.
    pub fn offset(&self) -> f64 {
        let offsets = self.shift.iter().zip(&self.scale);
        offsets
            .map(|(shift, scale)| (shift * scale).abs())
            .fold(1.0, f64::max)
    }

    /// The tolerance to refine a solution to. Converting it to the caller's units cancels digits, the
    /// more so with powers and offsets. On small data, refining to the very end costs next to nothing.
    pub fn tolerance(&self, design: &Design<'_>) -> f64 {
        match self.degree {
            1 if design.is_large() => 1e-20 / self.offset(),
            1 => 1e-28,
            _ => 1e-30,
        }
    }

    /// How far each function's values may be off because the data was rounded.
    pub fn rounding(&self, terms: &[Term]) -> Vec<f64> {
        let of_slot = |&slot: &usize| f64::EPSILON * (self.shift[slot] * self.scale[slot]).abs();
        terms
            .iter()
            .map(|term| term.iter().map(of_slot).sum())
            .collect()
    }

    /// Each function as a sum of plain products: for each, the positions of those with their factors.
    pub fn expansions(&self) -> Vec<Vec<(usize, Wide)>> {
        if self.degree == 1 {
            let line = |slot: usize| vec![(0, self.line(slot)[0]), (1 + slot, self.line(slot)[1])];
            let constant = vec![(0, 1.0.into())];
            return [constant]
                .into_iter()
                .chain((0..self.columns.len()).map(line))
                .collect();
        }
        let terms = self.terms();
        let positions: HashMap<&Term, usize> = terms.iter().zip(0..).collect();
        let tables: Vec<_> = (0..self.columns.len())
            .map(|slot| self.chebyshev_in_powers(slot))
            .collect();
        let expand = |term: &Term| {
            let (plain, rest) = self.split(term);
            let mut sum = vec![(
                Term::from_iter(plain),
                Wide::from(plain.map_or(1.0, |slot| self.scale[slot])),
            )];
            for (slot, degree) in powers(rest) {
                let mut longer = Vec::new();
                for (product, factor) in sum {
                    for (power, &coefficient) in tables[slot][degree].iter().enumerate() {
                        longer.push((
                            [product.clone(), vec![slot; power]].concat(),
                            factor * coefficient,
                        ));
                    }
                }
                sum = longer;
            }
            sum.into_iter()
                .map(|(product, factor)| (positions[&product], factor))
                .collect()
        };
        terms.iter().map(expand).collect()
    }

    /// The offset and the slope of u.
    fn line(&self, slot: usize) -> [Wide; 2] {
        let slope = Wide::from(self.scale[slot]);
        [slope * (-self.shift[slot]).into(), slope]
    }

    /// The coefficient of each power of x in each Tₖ(u).
    fn chebyshev_in_powers(&self, slot: usize) -> Vec<Vec<Wide>> {
        let [offset, slope] = self.line(slot);
        let mut table = vec![vec![Wide::from(1.0)], vec![offset, slope]];
        for k in 2..=self.degree {
            let mut next = vec![Wide::default(); k + 1];
            for (power, &c) in table[k - 1].iter().enumerate() {
                next[power] += (c + c) * offset;
                next[power + 1] += (c + c) * slope;
            }
            next.iter_mut()
                .zip(&table[k - 2])
                .for_each(|(next, &c)| *next = *next - c);
            table.push(next);
        }
        table
    }
}

/// The products of up to `degree` of `columns` columns, from the empty one on.
pub(crate) fn polynomial_terms(columns: usize, degree: usize) -> Vec<Term> {
    let (mut terms, mut next) = (vec![Term::new()], 0);
    while let Some(term) = terms.get(next).filter(|term| term.len() < degree).cloned() {
        let factors = term.last().copied().unwrap_or(0)..columns;
        terms.extend(factors.map(|slot| [&term[..], &[slot]].concat()));
        next += 1;
    }
    terms
}

/// The distinct factors of a term, with their powers.
#[inline(always)]
pub(crate) fn powers(term: &[usize]) -> impl Iterator<Item = (usize, usize)> {
    term.chunk_by(|a, b| a == b).map(|run| (run[0], run.len()))
}
