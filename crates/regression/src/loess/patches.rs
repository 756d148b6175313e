//! The interpolated surface: local polynomials at a few rows, blended smoothly.
//!
//! Rows become centres until each is within a share of some centre's radius, so the patches are as
//! fine as the smoothing is, in any number of columns.

use rayon::prelude::*;
use wideberth_vectors::vectorized;

use super::local::{Neighborhood, Smoother};

/// Every row is within this share of some centre's radius.
const COVER: f64 = 0.3;
/// A patch's weight falls to 0 at this share of its radius.
const SUPPORT: f64 = 0.45;

#[derive(Debug, Clone)]
pub(super) struct Patches {
    /// One list for each column.
    centres: Vec<Vec<f64>>,
    squared_radii: Vec<f64>,
    /// The inverse of the squared distance at which each weight is 0.
    inverse_supports: Vec<f64>,
    polynomials: Vec<Vec<f64>>,
}

impl Patches {
    pub fn new(smoother: &Smoother) -> Self {
        let mut patches = Self {
            centres: vec![Vec::new(); smoother.tree.columns()],
            squared_radii: Vec::new(),
            inverse_supports: Vec::new(),
            polynomials: Vec::new(),
        };
        let (mut point, mut distances, mut around) =
            (Vec::new(), Vec::new(), Neighborhood::default());
        let (covered, mut last) = ((COVER / SUPPORT).powi(2), 0);
        for position in 0..smoother.targets.len() {
            smoother.tree.point(position, &mut point);
            // Rows in the tree's order are mostly near the centre that covered the row before.
            if position > 0 && patches.distance(last, &point) <= covered {
                continue;
            }
            patches.measure(&point, &mut distances);
            last = distances
                .iter()
                .position(|&distance| distance <= covered)
                .unwrap_or(distances.len());
            if last == distances.len() {
                let squared_radius = smoother.squared_radius(&point, &mut around);
                patches
                    .centres
                    .iter_mut()
                    .zip(&point)
                    .for_each(|(column, &value)| column.push(value));
                patches.squared_radii.push(squared_radius);
                patches
                    .inverse_supports
                    .push((SUPPORT.powi(2) * squared_radius).recip().min(f64::MAX));
            }
        }
        patches.refit(smoother);
        patches
    }

    pub fn len(&self) -> usize {
        self.squared_radii.len()
    }

    /// Fits the polynomials with the smoother's current weights.
    pub fn refit(&mut self, smoother: &Smoother) {
        let fit = |around: &mut Neighborhood, patch: usize| {
            let centre: Vec<f64> = self.centres.iter().map(|column| column[patch]).collect();
            smoother.fit(&centre, self.squared_radii[patch], around)
        };
        let patches = (0..self.len()).into_par_iter().with_min_len(8);
        self.polynomials = patches.map_init(Neighborhood::default, fit).collect();
    }

    /// The squared distance from a centre, in units of its support.
    fn distance(&self, patch: usize, point: &[f64]) -> f64 {
        let squares = self
            .centres
            .iter()
            .zip(point)
            .map(|(column, x)| (x - column[patch]).powi(2));
        squares.sum::<f64>() * self.inverse_supports[patch]
    }

    /// The same for every centre.
    fn measure(&self, point: &[f64], distances: &mut Vec<f64>) {
        distances.clear();
        distances.resize(self.len(), 0.0);
        vectorized!(_ => for (column, x) in self.centres.iter().zip(point) {
            for ((distance, centre), inverse) in distances.iter_mut().zip(column).zip(&self.inverse_supports) {
                *distance += (x - centre) * (x - centre) * inverse;
            }
        });
    }

    /// The blend at `point`, unless no patch reaches it. `products` are the smoother's.
    pub fn blend(
        &self,
        products: &[[usize; 2]],
        point: &[f64],
        [distances, terms]: &mut [Vec<f64>; 2],
    ) -> Option<f64> {
        self.measure(point, distances);
        terms.resize(1 + products.len(), 1.0);
        let (mut sum, mut total) = (0.0, 0.0);
        for (patch, distance) in distances
            .iter()
            .enumerate()
            .filter(|(_, distance)| **distance < 1.0)
        {
            let (unit, polynomial) = (
                SUPPORT * self.inverse_supports[patch].sqrt(),
                &self.polynomials[patch],
            );
            let mut value = polynomial[0];
            for (term, &[earlier, column]) in (1..).zip(products) {
                terms[term] = terms[earlier] * (point[column] - self.centres[column][patch]) * unit;
                value += polynomial[term] * terms[term];
            }
            let weight = (1.0 - distance).powi(3);
            (sum, total) = (sum + weight * value, total + weight);
        }
        (total > 0.0).then(|| sum / total)
    }
}
