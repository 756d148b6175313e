//! The weight vectors of a linear kernel.

use wideberth_estimator::Result;
use wideberth_vectors::tiles::{Layout, Measure, Prepared};
use wideberth_vectors::{Csr, Matrix, MatrixView};

use crate::Coefficients;

/// One row w = Σ βᵢxᵢ for each decision function.
pub(super) fn weights(vectors: &MatrixView<'_>, coefficients: &Coefficients) -> Result<Matrix> {
    // Σ βᵢ(xᵢ − m) + (Σ βᵢ)m keeps the digits that a large common offset would cost.
    let layout = Layout::new(vectors, Measure::CentredDot, 1.0);
    let centred = Prepared::<f64>::new(&layout, vectors);
    let mut slots: Vec<_> = layout.columns().iter().copied().zip(0..).collect();
    slots.sort_unstable();

    let weights = (0..coefficients.functions()).map(|function| {
        let mut sums = vec![0.0; slots.len()];
        let (mut total, mut size) = (0.0, 0.0);
        for (vector, weight) in coefficients.terms(function) {
            centred.add_row(vector, weight, &mut sums);
            (total, size) = (total + weight, size + weight.abs());
        }
        // Coefficients that are meant to sum to 0 miss that by rounding.
        if f64::abs(total) > 1e-10 * size {
            sums.iter_mut()
                .zip(layout.centre())
                .for_each(|(sum, (_, centre))| *sum += total * centre);
        }
        slots
            .iter()
            .map(move |&(column, slot): &(usize, usize)| (column, sums[slot]))
            .filter(|&(_, weight)| weight != 0.0)
    });
    Ok(Csr::from_entries(vectors.columns(), weights)?.into())
}
