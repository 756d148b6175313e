//! The block that suits any structure: a working set of planes, improved by pairwise steps.

use wideberth_estimator::Result;

use super::{
    Block, Duals, Oracle,
    working_set::{Scratch, WorkingSet, retain_marked},
};
use crate::{Rescaling, rows::argmax};

/// A visit ends when the block's gap has fallen to this part, or after so many steps for each plane.
const REDUCTION: f64 = 0.1;
const STEPS_PER_PLANE: usize = 2;

pub(crate) struct Planes<Y> {
    set: WorkingSet<Y>,
    /// The products of the planes' vectors: the lower triangle, row by row.
    gram: Vec<f64>,
}

#[derive(Default)]
pub(crate) struct Space {
    scratch: Scratch,
    violations: Vec<f64>,
    changes: Vec<f64>,
}

/// Where the product of planes `j` and `k` is kept.
#[inline]
fn triangle(j: usize, k: usize) -> usize {
    j.max(k) * (j.max(k) + 1) / 2 + j.min(k)
}

impl<Y: PartialEq> Planes<Y> {
    fn drop_idle(&mut self) {
        let is_kept = |(plane, alpha)| plane == 0 || alpha > 0.0;
        if self.set.alphas().all(is_kept) {
            return;
        }
        let kept: Vec<bool> = self.set.alphas().map(is_kept).collect();
        let pairs = (0..kept.len()).flat_map(|j| (0..=j).map(move |k| (j, k)));
        retain_marked(
            &mut self.gram,
            &Vec::from_iter(pairs.map(|(j, k)| kept[j] && kept[k])),
        );
        self.set.retain(&kept);
    }
}

impl<O: Oracle> Block<O> for Planes<O::Output> {
    type Space = Space;

    fn new(oracle: &O, duals: Duals<O::Output>, rescaling: Rescaling) -> Result<Self> {
        Ok(Self {
            set: WorkingSet::new(oracle, duals, rescaling)?,
            gram: vec![0.0],
        })
    }

    fn explore(
        &mut self,
        oracle: &O,
        w: &[f64],
        rescaling: Rescaling,
        space: &mut Space,
    ) -> Result<()> {
        self.drop_idle();
        self.set.extend(oracle, w, rescaling)?;
        for plane in 0..self.set.planes.len() {
            if self.gram.len() == triangle(plane, 0) {
                let products =
                    self.set
                        .products(oracle.basis(self.set.row), plane, &mut space.scratch)?;
                self.gram.extend(&products[..=plane]);
            }
        }
        Ok(())
    }

    fn improve(&mut self, oracle: &O, w: &mut [f64], give: f64, space: &mut Space) -> f64 {
        let (
            Space {
                scratch,
                violations,
                changes,
            },
            basis,
        ) = (space, oracle.basis(self.set.row));
        violations.clear();
        violations.extend(self.set.violations(basis, w, scratch));
        changes.clear();
        changes.resize(violations.len(), 0.0);
        let (planes, product) = (&mut self.set.planes, |j, k| {
            give * self.gram[triangle(j, k)]
        });
        let mut widest = 0.0_f64;
        for _ in 0..STEPS_PER_PLANE * planes.len() {
            let (up, worst) = argmax(violations.iter().copied());
            let shortfalls = planes
                .iter()
                .zip(&*violations)
                .map(|(plane, violation)| plane.alpha * (worst - violation));
            let (down, _) = argmax(shortfalls.clone());
            let gap: f64 = shortfalls.sum();
            widest = widest.max(gap);
            if gap <= REDUCTION * widest {
                break;
            }
            let slope = worst - violations[down];
            let curvature =
                (product(up, up) + product(down, down) - 2.0 * product(up, down)).max(0.0);
            let step = (slope / curvature).min(planes[down].alpha);
            for (plane, change) in [(up, step), (down, -step)] {
                planes[plane].alpha += change;
                changes[plane] += give * change;
            }
            for (plane, violation) in violations.iter_mut().enumerate() {
                *violation -= step * (product(plane, up) - product(plane, down));
            }
        }
        self.set
            .add(basis, changes.iter().copied().enumerate(), w, scratch);
        widest
    }

    fn expected_loss(&self, _: &O) -> f64 {
        self.set.expected_loss()
    }

    fn into_duals(self, _: &O) -> Duals<O::Output> {
        self.set.into_duals()
    }

    fn prefetch(&self, oracle: &O) {
        oracle.basis(self.set.row).tokens.prefetch();
        wideberth_vectors::pages::prefetch(&self.gram[..]);
        self.set.prefetch();
    }
}
