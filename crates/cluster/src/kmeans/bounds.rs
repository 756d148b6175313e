//! Assigning rows to centres without measuring what the triangle inequality already decides.
//!
//! A row keeps an upper bound on the distance to its centre and lower bounds on those to the others:
//! one for all of them (Hamerly 2010) or, where a distance costs much more than a bound, one for
//! each (Elkan 2003). When the centres move, the bounds loosen by as much. Bounds are rounded
//! outwards, so the labels are those that measuring everything would give.

use rayon::prelude::*;
use wideberth_vectors::{Row, Rows, pages, vectorized, with_rows};

use super::nearest::{self, DOWN, UP, bracket};
use super::space::{Space, Targets};

/// A row that changed its cluster.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub row: usize,
    pub from: Option<u32>,
    pub to: u32,
}

/// The cluster of each row, and the bounds that vouch for it.
pub(super) struct Assignment {
    pub labels: Vec<u32>,
    uppers: Vec<f32>,
    /// `[row][bound]`. The bound for a row's own centre is `f32::MAX`.
    lowers: Vec<f32>,
    bounds: usize,
}

/// The same for a run of rows.
struct Part<'a> {
    first: usize,
    labels: &'a mut [u32],
    uppers: &'a mut [f32],
    lowers: &'a mut [f32],
}

impl Assignment {
    pub fn new(space: &Space<'_>, k: usize) -> Self {
        let (rows, columns) = (space.len(), space.x.columns());
        // The bounds never take much more memory than the rows.
        let bounds = if space.is_wide() && k <= 4 * columns {
            k
        } else {
            1
        };
        Self {
            labels: vec![0; rows],
            uppers: vec![0.0; rows],
            lowers: pages::zeros(rows * bounds),
            bounds,
        }
    }

    /// Puts `row` into `cluster`, whatever the distances.
    pub fn force(&mut self, row: usize, cluster: u32) -> Move {
        self.uppers[row] = f32::INFINITY;
        self.lowers[row * self.bounds..][..self.bounds].fill(0.0);
        Move {
            row,
            from: Some(std::mem::replace(&mut self.labels[row], cluster)),
            to: cluster,
        }
    }

    /// Gives each row its nearest centre. `shifts` are the centres' squared moves since the last
    /// call, if there was one.
    pub fn update(
        &mut self,
        space: &Space<'_>,
        targets: &Targets,
        shifts: Option<&[f64]>,
    ) -> Vec<Move> {
        let bounds = self.bounds;
        let shifts: Option<Vec<_>> = shifts.map(|shifts| {
            shifts
                .iter()
                .map(|&shift| bracket(space, shift).1)
                .collect()
        });
        let drifts = shifts
            .as_ref()
            .filter(|_| bounds == 1)
            .map(|shifts| Drift::of_all(space, targets, shifts));
        let task = (space.len() / 16).clamp(512, 8192);
        let parts = (
            self.labels.par_chunks_mut(task),
            self.uppers.par_chunks_mut(task),
            self.lowers.par_chunks_mut(task * bounds),
        );
        let update = |(number, (labels, uppers, lowers))| {
            let mut part = Part {
                first: number * task,
                labels,
                uppers,
                lowers,
            };
            let mut moves = Vec::new();
            let doubtful = match (&shifts, &drifts) {
                (None, _) => (part.first..part.first + part.labels.len()).collect(),
                (_, Some(drifts)) => part.loosen_joint(drifts),
                (Some(shifts), None) => part.loosen_each(space, targets, shifts, &mut moves),
            };
            nearest::scan(space, targets, &doubtful, |at, found| {
                let (row, to) = (doubtful[at], found.centre);
                let at = row - part.first;
                let from = shifts.as_ref().map(|_| part.labels[at]);
                if from != Some(to) {
                    moves.push(Move { row, from, to });
                }
                (part.labels[at], part.uppers[at]) = (to, found.upper);
                match &mut part.lowers[at * bounds..][..bounds] {
                    [joint] => *joint = found.lower,
                    each => {
                        each.iter_mut()
                            .zip(found.lowers())
                            .for_each(|(slot, lower)| *slot = lower.max(found.lower));
                        each[to as usize] = f32::MAX;
                    }
                }
            });
            moves
        };
        parts
            .into_par_iter()
            .enumerate()
            .map(update)
            .collect::<Vec<_>>()
            .concat()
    }
}

/// How the last move looks from one centre. A row at distance u from it is at least D − u from a
/// centre at distance D, so only the moves of nearby centres need loosen the row's bound.
#[derive(Clone, Copy)]
struct Drift {
    own: f32,
    /// The largest move of any centre, and of any other within `horizon`.
    any: f32,
    nearby: f32,
    horizon: f32,
    /// At most the distance to the nearest other centre.
    clearance: f32,
}

impl Drift {
    fn of_all(space: &Space<'_>, targets: &Targets, shifts: &[f32]) -> Vec<Self> {
        let (k, any) = (shifts.len(), shifts.iter().copied().fold(0.0, f32::max));
        let blind = |&own: &f32| Self {
            own,
            any,
            nearby: any,
            horizon: 0.0,
            clearance: 0.0,
        };
        if space.x.is_sparse() || 50 * k > space.len() {
            return shifts.iter().map(blind).collect();
        }
        let drift = |a: usize| {
            let others: Vec<_> = (0..k)
                .filter(|&b| b != a)
                .map(|b| (targets.between(a, b), shifts[b]))
                .collect();
            let nearest = others.iter().map(|other| other.0).fold(f64::MAX, f64::min);
            let horizon = 3.6 * nearest;
            let nearby = others
                .iter()
                .filter(|other| other.0 < horizon)
                .map(|other| other.1)
                .fold(0.0, f32::max);
            Self {
                nearby,
                horizon: bracket(space, horizon).0,
                clearance: bracket(space, nearest).0,
                ..blind(&shifts[a])
            }
        };
        (0..k).into_par_iter().with_min_len(32).map(drift).collect()
    }
}

impl Part<'_> {
    /// Loosens one lower bound for each row, and returns the rows that are now in doubt.
    fn loosen_joint(&mut self, drifts: &[Drift]) -> Vec<usize> {
        // Unlike `f32::max`, these take one instruction.
        let (max, min) = (
            |a, b| if a > b { a } else { b },
            |a, b| if a < b { a } else { b },
        );
        let mut doubtful = vec![0; self.labels.len()];
        let mut count = 0;
        let rows = self
            .labels
            .iter()
            .zip(&mut *self.uppers)
            .zip(&mut *self.lowers);
        for (row, ((&label, upper), lower)) in (self.first..).zip(rows) {
            let drift = drifts[label as usize];
            *upper = (*upper + drift.own) * UP;
            let local = min(*lower - drift.nearby, drift.horizon - *upper);
            *lower = max(max(*lower - drift.any, local), drift.clearance - *upper) * DOWN;
            doubtful[count] = row;
            count += usize::from(*upper >= *lower);
        }
        doubtful.truncate(count);
        doubtful
    }

    /// Loosens a lower bound for each row and centre. It measures the centres in doubt one by one
    /// where they are few, and returns the rows where they are many.
    fn loosen_each(
        &mut self,
        space: &Space<'_>,
        targets: &Targets,
        shifts: &[f32],
        moves: &mut Vec<Move>,
    ) -> Vec<usize> {
        let (k, few) = (shifts.len(), 2 + shifts.len() / 12);
        let (mut doubtful, mut contested) = (Vec::new(), Vec::new());
        for (at, lowers) in self.lowers.chunks_exact_mut(k).enumerate() {
            let (label, upper) = (self.labels[at] as usize, &mut self.uppers[at]);
            *upper = (*upper + shifts[label]) * UP;
            match vectorized!(_ => loosen(lowers, shifts, *upper)) {
                0 => {}
                rivals if rivals > 2 * few => doubtful.push(self.first + at),
                _ => contested.push(at),
            }
        }
        let mut rivals = vec![0; k];
        for (position, &at) in contested.iter().enumerate() {
            // Waiting for a row takes longer than measuring it, and no processor foresees the gaps.
            if let Some(next) = contested.get(position + 1) {
                with_rows!(space.x, x => pages::prefetch(x.row(self.first + next).values()));
            }
            let own = self.labels[at] as usize;
            let (row, lowers) = (self.first + at, &mut self.lowers[at * k..][..k]);
            let mut best = (space.exact(row, targets, own), own);
            let (own_lower, mut upper) = bracket(space, best.0);
            let mut count = 0;
            for (centre, &lower) in lowers.iter().enumerate() {
                rivals[count] = centre;
                count += usize::from(lower <= upper && centre != own);
            }
            if count > few {
                doubtful.push(row);
                continue;
            }
            lowers[own] = own_lower;
            for &centre in &rivals[..count] {
                if lowers[centre] <= upper {
                    let rival = (space.exact(row, targets, centre), centre);
                    let bounds = bracket(space, rival.0);
                    lowers[centre] = bounds.0;
                    if rival < best {
                        (best, upper) = (rival, bounds.1);
                    }
                }
            }
            (lowers[best.1], self.uppers[at], self.labels[at]) = (f32::MAX, upper, best.1 as u32);
            if best.1 != own {
                moves.push(Move {
                    row,
                    from: Some(own as u32),
                    to: best.1 as u32,
                });
            }
        }
        doubtful
    }
}

/// Subtracts the shifts, and counts the bounds that no longer exceed `upper`.
#[inline(always)]
fn loosen(lowers: &mut [f32], shifts: &[f32], upper: f32) -> usize {
    let mut rivals = 0_u32;
    for (lower, shift) in lowers.iter_mut().zip(shifts) {
        *lower = (*lower - shift) * DOWN;
        rivals += u32::from(*lower <= upper);
    }
    rivals as usize
}
