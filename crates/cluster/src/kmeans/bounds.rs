//! Assigning rows to centres without measuring what the triangle inequality already decides.
//!
//! A row keeps an upper bound on the distance to its centre and lower bounds on those to the others:
//! one for all of them (Hamerly 2010) or, where a distance costs much more than a bound, one for
//! each (Elkan 2003). When the centres move, the bounds loosen by as much. Bounds are rounded
//! outwards, so the labels are those that measuring everything would give. With few centres and
//! columns, measuring everything is the cheaper.

use rayon::prelude::*;
use wideberth_neighbors::tree::lanes;
use wideberth_vectors::simd::{Aligned, Simd, load, prelude::*, store};
use wideberth_vectors::{products::padded, vectorized};

use super::nearest::{DOWN, Scanner, UP, bracket};
use super::space::{Batch, Space, Targets};

/// A row that changed its cluster.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub row: usize,
    pub from: u32,
    pub to: u32,
}

/// The cluster of each row, and the bounds that vouch for it.
pub(super) struct Assignment {
    pub labels: Vec<u32>,
    uppers: Vec<f32>,
    /// `[row][bound]`, with padded lines if there are several. That for a row's own centre is
    /// `f32::MAX`.
    lowers: Aligned<f32>,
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
        let has_each = !space.is_narrow() && !space.x.is_sparse() && k <= 4 * columns;
        let bounded = if space.swept.is_empty() { rows } else { 0 };
        let bounds = if has_each { padded::<f32>(k) } else { 1 };
        Self {
            labels: vec![0; rows],
            uppers: vec![0.0; bounded],
            lowers: Aligned::zeros(bounded * bounds),
            bounds,
        }
    }

    /// Puts `row` into `cluster`, whatever the distances.
    pub fn force(&mut self, row: usize, cluster: u32) -> Move {
        if let Some(upper) = self.uppers.get_mut(row) {
            *upper = f32::INFINITY;
            self.lowers[row * self.bounds..][..self.bounds].fill(0.0);
        }
        Move {
            row,
            from: std::mem::replace(&mut self.labels[row], cluster),
            to: cluster,
        }
    }

    /// Gives each row its nearest centre. `shifts` are the centres' squared moves since the last
    /// call, if there was one. Only then are there moves.
    pub fn update(
        &mut self,
        space: &Space<'_>,
        targets: &Targets,
        shifts: Option<&[f64]>,
    ) -> Vec<Move> {
        if !space.swept.is_empty() {
            return self.sweep(space, targets, shifts.is_some());
        }
        let bounds = self.bounds;
        let shifts = shifts.map(|shifts| {
            let mut line = vec![0.0; bounds.max(shifts.len())];
            (line.iter_mut().zip(shifts)).for_each(|(to, &shift)| *to = bracket(space, shift).1);
            line
        });
        let drifts = shifts
            .as_ref()
            .filter(|_| bounds == 1)
            .map(|shifts| Drift::of_all(space, targets, shifts));
        let least = ((1 << 17) / space.x.columns()).clamp(48, 512);
        let task = (space.len() / 16).clamp(least, 8192);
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
            Scanner::new(space, targets).scan(&doubtful, &mut |rows, found| {
                vectorized!(simd => for (at, &row) in rows.iter().enumerate() {
                    let own = row - part.first;
                    relabel(row, &mut part.labels[own], found.centre(at), shifts.is_some(), &mut moves);
                    part.uppers[own] = found.uppers[at];
                    match &mut part.lowers[own * bounds..][..bounds] {
                        [joint] => *joint = found.lowers[at],
                        each => found.write_lowers(simd, at, each),
                    }
                });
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

    /// Measures every row against every centre.
    fn sweep(&mut self, space: &Space<'_>, targets: &Targets, has_labels: bool) -> Vec<Move> {
        let (rows, batches) = (space.batch_rows(), space.batches_per_task());
        let tasks =
            (self.labels.par_chunks_mut(batches * rows)).zip(space.swept.par_chunks(batches));
        let sweep = |(labels, batches): (&mut [u32], &[Batch])| {
            let (mut scanner, mut moves) = (Scanner::new(space, targets), Vec::new());
            for (labels, batch) in labels.chunks_mut(rows).zip(batches) {
                scanner.scan_batch(batch);
                vectorized!(simd => for (first, labels) in (0..).step_by(32).zip(labels.chunks_mut(32)) {
                    for lane in lanes(scanner.changes(simd, first, labels)) {
                        let at = first + lane;
                        relabel(batch.rows[0] + at, &mut labels[lane], scanner.centre(at), has_labels, &mut moves);
                    }
                });
            }
            moves
        };
        tasks.map(sweep).collect::<Vec<_>>().concat()
    }
}

/// Gives `row` the label `to`, and notes the move if it is one.
#[inline(always)]
fn relabel(row: usize, label: &mut u32, to: u32, has_label: bool, moves: &mut Vec<Move>) {
    let from = std::mem::replace(label, to);
    if has_label && from != to {
        moves.push(Move { row, from, to });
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
        // A whole line of rough distances costs about as much as this many exact ones.
        let (k, columns) = (shifts.len(), space.x.columns());
        let few = ((columns * k / 32 + 60) / (columns / 4 + 70)).saturating_sub(1);
        let (mut doubtful, mut contested) =
            (vec![0; self.labels.len()], vec![0; self.labels.len()]);
        let (mut many, mut some) = (0, 0);
        vectorized!(simd => for (at, lowers) in self.lowers.chunks_exact_mut(k).enumerate() {
            let (label, upper) = (self.labels[at] as usize, &mut self.uppers[at]);
            *upper = (*upper + shifts[label]) * UP;
            let rivals = loosen(simd, lowers, shifts, *upper);
            (doubtful[many], contested[some]) = (self.first + at, at);
            many += usize::from(rivals > 2 * few);
            some += usize::from((1..=2 * few).contains(&rivals));
        });
        doubtful.truncate(many);
        let mut rivals = vec![0; k];
        for (position, &at) in contested[..some].iter().enumerate() {
            if let Some(next) = contested[..some].get(position + 1) {
                space.prefetch(&[self.first + next]);
            }
            let own = self.labels[at] as usize;
            let (row, lowers) = (self.first + at, &mut self.lowers[at * k..][..k]);
            let mut best = (space.exact(row, targets, own), own);
            let (own_lower, mut upper) = bracket(space, best.0);
            let mut count = 0;
            for (centre, &lower) in lowers[..targets.len()].iter().enumerate() {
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
                    from: own as u32,
                    to: best.1 as u32,
                });
            }
        }
        doubtful
    }
}

/// Subtracts the shifts, and counts the bounds that no longer exceed `upper`.
#[inline(always)]
fn loosen<S: Simd>(simd: S, lowers: &mut [f32], shifts: &[f32], upper: f32) -> usize {
    let mut rivals = 0;
    for at in (0..lowers.len()).step_by(S::f32s::LEN) {
        let lower = (load(simd, lowers, at) - load(simd, shifts, at)) * DOWN;
        store(simd, lowers, at, lower);
        rivals += lower.simd_le(upper).to_bitmask().count_ones();
    }
    rivals as usize
}
