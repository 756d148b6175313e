//! DBSCAN's core points and their connections, where no tree helps.
//!
//! A point drops out of the count once it is a core point, and a pair is measured only while its
//! points are in different sets. Equal rows count as one.

use wideberth_estimator::{Context, Result};
use wideberth_neighbors::{Neighbor, Pairs, Sink};

use super::dbscan::{Density, Role};
use crate::sets::Sets;

/// The number of points that are searched for between two reports.
const STEP: usize = 3072;

pub(super) fn roles(
    pairs: &dyn Pairs,
    density: &Density<'_>,
    context: &Context,
) -> Result<Vec<Role>> {
    let originals = pairs.originals();
    let mut weights = vec![0.0; originals.len()];
    for (row, &original) in originals.iter().enumerate() {
        weights[original] += density.weight(row);
    }
    let points: Vec<_> = (0..weights.len())
        .filter(|&row| weights[row] > 0.0)
        .collect();

    let (mut roles, mut cores) = (vec![Role::Fringe; weights.len()], Vec::new());
    for (step, queries) in points.chunks(STEP).enumerate() {
        context.report("core points", (step * STEP) as f64 / points.len() as f64);
        let start = |_| Census {
            density,
            weights: &weights,
            weight: 0.0,
            points: 0,
        };
        let found = pairs.search(queries, Some(&points), context, start, |_, census| {
            (census.is_core(), census.points)
        })?;
        for (&row, found) in queries.iter().zip(found) {
            match found {
                (true, _) => cores.push(row),
                (false, 1) => roles[row] = Role::Alone,
                _ => {}
            }
        }
    }

    let sets = Sets::new(weights.len());
    for (step, queries) in cores.chunks(STEP).enumerate() {
        context.report(
            "connections",
            ((step * STEP) as f64 / cores.len() as f64).powi(2),
        );
        let start = |at: usize| Linker {
            sets: &sets,
            row: queries[at],
            eps: density.eps,
        };
        pairs.search(
            queries,
            Some(&cores[..step * STEP + queries.len()]),
            context,
            start,
            |_, _| (),
        )?;
    }
    cores
        .into_iter()
        .for_each(|row| roles[row] = Role::Core(sets.find(row)));
    let role = |(row, &original): (usize, &usize)| {
        if density.weight(row) > 0.0 {
            roles[original]
        } else {
            Role::Fringe
        }
    };
    Ok(originals.iter().enumerate().map(role).collect())
}

/// Weighs the neighbours of a point until there is enough.
struct Census<'a> {
    density: &'a Density<'a>,
    weights: &'a [f64],
    weight: f64,
    points: usize,
}

impl Census<'_> {
    fn is_core(&self) -> bool {
        self.weight >= self.density.min_weight
    }
}

impl Sink for Census<'_> {
    fn reach(&self) -> Neighbor {
        if self.is_core() {
            Neighbor::NONE
        } else {
            Neighbor::at(self.density.eps)
        }
    }

    fn take(&mut self, neighbor: Neighbor) {
        self.weight += self.weights[neighbor.row];
        self.points += 1;
    }
}

/// Unites a core point with the earlier ones around it.
struct Linker<'a> {
    sets: &'a Sets,
    row: usize,
    eps: f64,
}

impl Sink for Linker<'_> {
    fn reach(&self) -> Neighbor {
        Neighbor::at(self.eps)
    }

    fn wants(&self, row: usize, _: f64) -> bool {
        row < self.row && self.sets.find(row) != self.sets.find(self.row)
    }

    fn take(&mut self, neighbor: Neighbor) {
        self.sets.unite(self.row, neighbor.row);
    }
}
