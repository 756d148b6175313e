//! Seeded splits of the rows into those to train on and those held out.
//!
//! Within a [`Fold`], rows ascend. The held-out rows of a set of folds are each row exactly once.
//!
//! ```
//! use wideberth_estimator::folds;
//!
//! let labels = ["a", "a", "a", "a", "b", "b"];
//! for fold in folds::stratified(&labels, 2, 0)? {
//!     assert_eq!(fold.test.iter().map(|&row| labels[row]).collect::<String>(), "aab");
//! }
//! # Ok::<(), wideberth_estimator::Error>(())
//! ```

use std::cmp::Reverse;

use rand::seq::SliceRandom;

use crate::{Encoded, Error, Fold, Result, generator, parameter};

/// Holds out `test_fraction` of the rows, rounded so that neither side is empty.
pub fn split(rows: usize, test_fraction: f64, seed: u64) -> Result<Fold> {
    stratified_split(&vec![(); rows], test_fraction, seed)
}

/// Like [`split`], but takes that fraction of each class, to within one row.
///
/// Every class keeps a row to train on, even if fewer rows are held out as a result.
pub fn stratified_split<L: Clone + Ord>(
    labels: &[L],
    test_fraction: f64,
    seed: u64,
) -> Result<Fold> {
    let proper = test_fraction > 0.0 && test_fraction < 1.0;
    parameter::require(
        "test_fraction",
        test_fraction,
        proper,
        "above 0 and below 1",
    )?;
    let (rows, classes) = (labels.len(), shuffled_classes(labels, seed));
    if rows == classes.len() {
        return Err(Error::Data(format!(
            "none of {rows} rows can be held out, because no class has a second row to train on"
        )));
    }
    let wanted = ((test_fraction * rows as f64).round() as usize).clamp(1, rows - 1);

    // Each class gives its share, rounded down; the largest remainders give one more.
    let share = |class: usize| classes[class].len() as u128 * wanted as u128;
    let mut quotas: Vec<_> = (0..classes.len())
        .map(|class| (share(class) / rows as u128) as usize)
        .collect();
    let mut spare: Vec<_> = (0..classes.len())
        .filter(|&class| quotas[class] + 1 < classes[class].len())
        .collect();
    spare.sort_by_key(|&class| Reverse(share(class) % rows as u128));
    spare.truncate(wanted - quotas.iter().sum::<usize>());
    spare.into_iter().for_each(|class| quotas[class] += 1);

    let mut held_out = vec![false; rows];
    for (members, quota) in classes.iter().zip(quotas) {
        members[..quota]
            .iter()
            .for_each(|&row| held_out[row] = true);
    }
    Ok(holding_out(rows, |row| held_out[row]))
}

/// `count` random folds, whose sizes differ by at most one row.
pub fn shuffled(rows: usize, count: usize, seed: u64) -> Result<Vec<Fold>> {
    stratified(&vec![(); rows], count, seed)
}

/// Like [`shuffled`], but each class is also spread evenly, to within one row.
///
/// A class may have fewer rows than there are folds. With two rows it is among the training rows
/// of every fold; with one, it is absent from those of the fold that holds it out.
pub fn stratified<L: Clone + Ord>(labels: &[L], count: usize, seed: u64) -> Result<Vec<Fold>> {
    check_count(count, labels.len(), "rows")?;
    let mut fold_of = vec![0; labels.len()];
    for (turn, row) in shuffled_classes(labels, seed)
        .into_iter()
        .flatten()
        .enumerate()
    {
        fold_of[row] = turn % count;
    }
    Ok(from_assignment(&fold_of, count))
}

/// `count` folds that keep the rows of each group together.
///
/// Groups go, largest first, to the smallest fold; `seed` orders groups of equal size.
pub fn grouped<G: Clone + Ord>(groups: &[G], count: usize, seed: u64) -> Result<Vec<Fold>> {
    let mut fold_of = vec![0; groups.len()];
    let mut groups = Encoded::new(groups).members();
    check_count(count, groups.len(), "groups")?;
    groups.shuffle(&mut generator(seed));
    groups.sort_by_key(|group| Reverse(group.len()));
    let mut sizes = vec![0; count];
    for group in groups {
        let smallest = (0..count).min_by_key(|&fold| sizes[fold]).unwrap_or(0);
        sizes[smallest] += group.len();
        group.into_iter().for_each(|row| fold_of[row] = smallest);
    }
    Ok(from_assignment(&fold_of, count))
}

fn check_count(count: usize, available: usize, what: &str) -> Result<()> {
    parameter::require("folds", count, count >= 2, "at least 2")?;
    let limit = format!("at most the number of {what}, {available}");
    parameter::require("folds", count, count <= available, &limit)
}

fn shuffled_classes<L: Clone + Ord>(labels: &[L], seed: u64) -> Vec<Vec<usize>> {
    let (mut classes, mut generator) = (Encoded::new(labels).members(), generator(seed));
    classes
        .iter_mut()
        .for_each(|rows| rows.shuffle(&mut generator));
    classes
}

fn from_assignment(fold_of: &[usize], count: usize) -> Vec<Fold> {
    (0..count)
        .map(|fold| holding_out(fold_of.len(), |row| fold_of[row] == fold))
        .collect()
}

fn holding_out(rows: usize, is_held_out: impl Fn(usize) -> bool) -> Fold {
    let (test, train) = (0..rows).partition(|&row| is_held_out(row));
    Fold { train, test }
}
