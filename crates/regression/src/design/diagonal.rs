//! A preconditioner for Σ weightsᵢ·zᵢzᵢᵀ + penalties: about its diagonal, once the columns are centred.

use wideberth_vectors::{slices::dot, vectorized};

use super::Passes;

pub(crate) struct Diagonal {
    /// The inverse of each entry, or 0.
    inverses: Vec<f64>,
    /// What centres each column of a sparse Z. Otherwise its frequent columns resemble the constant.
    means: Vec<f64>,
}

impl Diagonal {
    pub fn new(passes: &Passes<'_>, weights: &[f64], penalties: &[f64]) -> Self {
        let (design, mut squares) = (passes.design, passes.squares(weights));
        let (mut means, total) = (vec![0.0; squares.len()], squares[0]);
        if design.x.is_sparse() && total.is_normal() {
            passes.multiply(&means.clone(), &mut means, &|rows, scores| {
                (rows.iter().zip(scores)).for_each(|(&row, score)| *score = weights[row] / total);
            });
            means[0] = 0.0;
            for (square, mean) in squares.iter_mut().zip(&means) {
                *square = (*square - total * mean * mean).max(1e-8 * *square);
            }
        }
        // In the caller's units the penalty is a multiple of the identity. With more columns than rows,
        // most eigenvalues equal it, and scaling each column apart would scatter them. Only a column
        // that outweighs a row, such as a frequent word, has an eigenvalue of its own.
        if design.width() > design.rows() {
            let units = &design.penalties(1.0, 2)[1..];
            let all: f64 = squares[1..]
                .iter()
                .zip(units)
                .map(|(square, unit)| square / unit)
                .sum();
            for (square, unit) in squares[1..].iter_mut().zip(units) {
                *square = square.max(all / design.rows() as f64 * unit);
            }
        }
        let inverse = |(square, penalty): (&f64, &f64)| {
            Some((square + penalty).recip())
                .filter(|inverse| inverse.is_finite())
                .unwrap_or(0.0)
        };
        Self {
            inverses: squares.iter().zip(penalties).map(inverse).collect(),
            means,
        }
    }

    /// Applies the inverse to a matrix with a row for each entry of z.
    pub fn divide(&self, from: &[f64], to: &mut [f64]) {
        let (outputs, entries) = (from.len() / self.inverses.len(), || {
            self.inverses.iter().zip(&self.means)
        });
        if outputs == 1 {
            let first = from[0];
            vectorized!(_ => for ((to, from), (inverse, mean)) in to.iter_mut().zip(from).zip(entries()) {
                *to = inverse * (from - mean * first);
            });
            return to[0] -= dot(to, &self.means);
        }
        let mut shifts = vec![0.0; outputs];
        let rows = to.chunks_exact_mut(outputs).zip(from.chunks_exact(outputs));
        for ((to, row), (inverse, mean)) in rows.zip(entries()) {
            for ((to, shift), (value, first)) in
                to.iter_mut().zip(&mut shifts).zip(row.iter().zip(from))
            {
                *to = inverse * (value - mean * first);
                *shift += mean * *to;
            }
        }
        to.iter_mut()
            .zip(shifts)
            .for_each(|(to, shift)| *to -= shift);
    }
}
