//! The posterior of far more slopes than there are rows, without a square matrix of the slopes.
//!
//! Let A be the centred rows times the roots of their shares, and AAᵀ = Σ eₖuₖuₖᵀ. The rows tell
//! nothing across the orthonormal axes vₖ = Aᵀuₖ/√eₖ, so there the prior's variance 1/λ remains. Along
//! vₖ it shrinks by the factor s/(eₖ + s), where s is λ/α over the total weight.

use serde::{Deserialize, Serialize};
use wideberth_estimator::rescaled::rescale_rows;
use wideberth_vectors::products::{Factor, add_scaled, product, rescale};
use wideberth_vectors::{pages, slices::dot};

use crate::all_finite;
use crate::design::{Design, Target};
use crate::ols::{Basis, Estimates};
use crate::ridge::RowSpectrum;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Axes {
    /// The vₖ, one after another.
    #[serde(with = "wideberth_vectors::packed")]
    directions: Vec<f64>,
    /// The standard deviation along each.
    deviations: Vec<f64>,
    /// The standard deviation across them all.
    prior_deviation: f64,
}

impl Axes {
    /// The axes, and the posterior's mean with the intercept's root, for λ and α of the scaled target.
    /// It makes `basis` the centred columns in the caller's units.
    pub fn new(
        spectrum: &RowSpectrum,
        basis: &mut Basis,
        design: &Design<'_>,
        y: &Target,
        [prior, noise]: [f64; 2],
    ) -> (Self, Estimates) {
        let (rows, columns) = (design.rows(), design.slots.len());
        let constant = f64::from(design.intercept);
        basis.shift = design
            .summaries
            .iter()
            .map(|column| constant * column.mean)
            .collect();
        basis.scale.fill(1.0);
        let mut centred = pages::zeros(rows * columns);
        rescale_rows(
            &design.x,
            &Vec::from_iter(0..rows),
            &basis.shift,
            &basis.scale,
            &mut centred,
            columns,
        );

        let values = Vec::from_iter(
            spectrum.values[..rows]
                .iter()
                .copied()
                .take_while(|&value| value > 0.0),
        );
        let (mut combinations, roots) = (
            spectrum.vectors[..values.len() * rows].to_vec(),
            design.roots(),
        );
        for (u, value) in combinations.chunks_mut(rows).zip(&values) {
            u.iter_mut().zip(&roots).for_each(|(u, root)| *u *= root);
            rescale(u, value.sqrt().recip());
        }
        let directions = product(
            Factor::new(values.len(), rows, &combinations),
            Factor::new(rows, columns, &centred),
        );

        let strength = prior / noise / design.total_weight;
        let (mut mean, mut inverse_root) = (vec![0.0; 1 + columns], vec![0.0; 1 + columns]);
        (mean[0], inverse_root[0]) = (constant * dot(&y.values, &design.shares), constant);
        for ((axis, value), projection) in directions
            .chunks(columns)
            .zip(&values)
            .zip(&spectrum.projections)
        {
            add_scaled(
                &mut mean[1..],
                projection * value.sqrt() / (value + strength),
                axis,
            );
        }
        let prior_deviation = prior.sqrt().recip() / y.scale;
        let deviation = |value: &f64| prior_deviation * (strength / (value + strength)).sqrt();
        let axes = Self {
            directions,
            deviations: values.iter().map(deviation).collect(),
            prior_deviation,
        };
        let coefficients = mean.into_iter().map(Into::into).collect();
        (
            axes,
            Estimates {
                coefficients,
                aliased: Vec::new(),
                objective: 0.0,
                inverse_root,
            },
        )
    }

    pub fn is_sound(&self, columns: usize) -> bool {
        columns > 0
            && self.directions.len() == self.deviations.len() * columns
            && [&self.directions, &self.deviations]
                .iter()
                .all(|values| all_finite(values))
            && self.prior_deviation > 0.0
            && self.prior_deviation.is_finite()
    }

    /// Each axis of `columns` values, with the share of the prior's deviation that is left along it.
    fn each(&self, columns: usize) -> impl Iterator<Item = (&[f64], f64)> {
        let shares = self
            .deviations
            .iter()
            .map(|deviation| deviation / self.prior_deviation);
        self.directions.chunks(columns).zip(shares)
    }

    /// The standard deviation of βᵀz.
    pub fn deviation(&self, z: &[f64]) -> f64 {
        // What lies across the axes is formed as a vector, since a difference of squares would cancel.
        let (mut across, mut along) = (z.to_vec(), 0.0);
        for (axis, left) in self.each(z.len()) {
            let projection = dot(axis, &across);
            add_scaled(&mut across, -projection, axis);
            along += (left * projection).powi(2);
        }
        self.prior_deviation * (dot(&across, &across) + along).sqrt()
    }

    /// Adds the slopes' part to the `errors` of the intercept and of each slope.
    pub fn add_errors(&self, errors: &mut [f64], centre: &[f64]) {
        errors[0] = errors[0].hypot(self.deviation(centre));
        let mut variances = vec![1.0; centre.len()];
        for (axis, left) in self.each(centre.len()) {
            (variances.iter_mut().zip(axis))
                .for_each(|(variance, v)| *variance -= (1.0 - left * left) * v * v);
        }
        for (j, (error, variance)) in errors[1..].iter_mut().zip(variances).enumerate() {
            // The difference cancels for a column that the axes nearly span: at most about one for each.
            *error = if variance > 1e-3 {
                self.prior_deviation * variance.sqrt()
            } else {
                self.deviation(&Vec::from_iter(
                    (0..centre.len()).map(|k| f64::from(k == j)),
                ))
            };
        }
    }

    /// Appends the rows of the slopes' symmetric root, each after what it does to the intercept.
    pub fn extend_root(&self, root: &mut Vec<f64>, centre: &[f64]) {
        let (count, columns) = (self.deviations.len(), centre.len());
        let shrunk = self
            .each(columns)
            .flat_map(|(axis, left)| axis.iter().map(move |v| (left - 1.0) * v));
        let mut slopes = product(
            Factor::new(count, columns, &self.directions).t(),
            Factor::new(count, columns, &Vec::from_iter(shrunk)),
        );
        for (j, row) in slopes.chunks_mut(columns).enumerate() {
            row[j] += 1.0;
            rescale(row, self.prior_deviation);
            root.push(-dot(row, centre));
            root.extend_from_slice(row);
        }
    }
}
