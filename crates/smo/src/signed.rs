//! Solving over Q itself, by turning it into K = diag(y)·Q·diag(y).

use wideberth_estimator::{Context, Result};
use wideberth_vectors::Float;

use crate::{Columns, Gram, Options, Problem, Rounding, Solution, Solver};

/// Solves the programme whose matrix Q is `q`.
///
/// Where Qᵢⱼ = yᵢyⱼK(xᵢ, xⱼ), or where several programmes share a matrix, [`Solver`] is faster.
pub fn solve(
    q: &dyn Gram,
    problem: &Problem,
    options: &Options,
    context: &Context,
) -> Result<Solution> {
    problem.validate(q.order())?;
    let signs = &problem.signs;
    let single = q.single().map(|q| Signed {
        q,
        signs,
        single: None,
    });
    let kernel = Signed {
        q,
        signs,
        single: single.as_ref(),
    };
    Solver::new(&kernel, &Vec::from_iter(0..q.order()))?.solve(problem, options, context)
}

struct Signed<'a, T: Float> {
    q: &'a dyn Gram<T>,
    signs: &'a [f64],
    single: Option<&'a Signed<'a, f32>>,
}

impl<T: Float> Gram<T> for Signed<'_, T> {
    fn order(&self) -> usize {
        self.q.order()
    }

    fn columns(&self, indices: &[usize]) -> Box<dyn Columns<T> + '_> {
        let column_signs = indices
            .iter()
            .map(|&index| T::from_f64(self.signs[index]))
            .collect();
        Box::new(SignedColumns {
            columns: self.q.columns(indices),
            row_signs: self.signs,
            column_signs,
        })
    }

    fn rounding(&self) -> Rounding {
        self.q.rounding()
    }

    fn cost(&self) -> Option<f64> {
        self.q.cost()
    }

    fn single(&self) -> Option<&dyn Gram<f32>> {
        self.single.map(|single| single as _)
    }
}

struct SignedColumns<'a, T: Float> {
    columns: Box<dyn Columns<T> + 'a>,
    row_signs: &'a [f64],
    column_signs: Vec<T>,
}

impl<T: Float> Columns<T> for SignedColumns<'_, T> {
    fn block(&self, rows: &[usize], out: &mut [&mut [T]]) {
        self.columns.block(rows, out);
        for (out, &row) in out.iter_mut().zip(rows) {
            let row_sign = T::from_f64(self.row_signs[row]);
            out.iter_mut()
                .zip(&self.column_signs)
                .for_each(|(value, &sign)| *value *= row_sign * sign);
        }
    }
}
