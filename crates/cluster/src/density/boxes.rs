//! DBSCAN's core points and their connections, found leaf against leaf in a k-d tree.
//!
//! Counting stops at `min_samples`, and two boxes whose core points are known to be connected are
//! never opened. So dense regions cost less than sparse ones, not more.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{iter::repeat_n, num::NonZeroUsize};

use rayon::prelude::*;
use wideberth_estimator::{Context, Result};
use wideberth_neighbors::tree::{KdTree, LEAF, Node, lanes};
use wideberth_vectors::pages;

use super::dbscan::{Density, Roles};
use crate::sets::Sets;

/// A node with fewer leaves than this stays on one thread.
const SERIAL: usize = 32;
/// Stands for a member where a node has no core point...
const NO_CORE: usize = usize::MAX;
/// ...and where its core points are not known to be connected.
const SEVERAL: usize = usize::MAX - 1;

pub(super) fn roles(tree: &KdTree, density: &Density<'_>, context: &Context) -> Result<Roles> {
    let limit = tree.limit(density.eps);
    let count = |leaf| {
        if leaf % SERIAL == 0 {
            context.check()?;
        }
        Ok(Census::of(tree, leaf, density, limit))
    };
    let leaves: Vec<_> = (0..tree.root().leaves)
        .into_par_iter()
        .with_min_len(SERIAL)
        .map(count)
        .collect::<Result<_>>()?;
    context.report("core points", 1.0);
    let linker = Linker {
        tree,
        limit,
        context,
        leaves: &leaves,
        sets: Sets::new(tree.rows().len()),
        members: (0..tree.nodes())
            .map(|_| AtomicUsize::new(SEVERAL))
            .collect(),
    };
    linker.connect(tree.root())?;

    let mut sets = pages::collect(repeat_n(None, tree.rows().len()));
    // In the tree's order, the search for one of these finds in cache what the last one left.
    let mut fringe = Vec::new();
    for (first, leaf) in (0..).step_by(LEAF).zip(&leaves) {
        let row = |lane: usize| tree.rows()[first + lane] as usize;
        for lane in lanes(leaf.cores) {
            sets[row(lane)] = NonZeroUsize::new(linker.sets.find(first + lane) + 1);
        }
        fringe.extend(lanes(leaf.fringe).map(row));
    }
    Ok(Roles { sets, fringe })
}

/// The points of one leaf, as masks.
struct Leaf {
    cores: u32,
    fringe: u32,
}

/// The weight found so far around each point of a leaf.
struct Census<'a> {
    tree: &'a KdTree,
    density: &'a Density<'a>,
    limit: f64,
    home: Node,
    weights: [f64; LEAF],
    /// The points that have too little so far.
    pending: u32,
}

impl<'a> Census<'a> {
    fn of(tree: &'a KdTree, leaf: usize, density: &'a Density<'a>, limit: f64) -> Leaf {
        let (mut home, mut siblings) = (tree.root(), Vec::with_capacity(32));
        while let Some([left, right]) = home.children() {
            let (towards, away) = if leaf < right.leaf {
                (left, right)
            } else {
                (right, left)
            };
            siblings.push(away);
            home = towards;
        }
        let own_weight = |lane: usize| density.weight(tree.rows()[leaf * LEAF + lane] as usize);
        let mask_of = |mask: u32, holds: &dyn Fn(usize) -> bool| {
            lanes(mask).fold(0, |mask, lane| mask | u32::from(holds(lane)) << lane)
        };
        let present = mask_of(tree.occupied(leaf), &|lane| own_weight(lane) > 0.0);
        let mut census = Self {
            tree,
            density,
            limit,
            home,
            weights: [0.0; LEAF],
            pending: present,
        };
        census.visit(home);
        siblings
            .into_iter()
            .rev()
            .for_each(|node| census.visit(node));
        let cores = present & !census.pending;
        let alone = mask_of(census.pending, &|lane| {
            density.weights.is_none() && census.weights[lane] == 1.0
        });
        Leaf {
            cores,
            fringe: tree.occupied(leaf) & !cores & !alone,
        }
    }

    fn visit(&mut self, node: Node) {
        if self.pending == 0 || self.tree.gap_between(self.home, node) > self.limit {
            return;
        }
        if let Some(children) = node.children() {
            return children.into_iter().for_each(|child| self.visit(child));
        }
        let rows = &self.tree.rows()[node.leaf * LEAF..];
        self.tree
            .adjacent(self.home, self.pending, node, self.limit, |lane, near| {
                self.weights[lane] += match self.density.weights {
                    None => f64::from(near.count_ones()),
                    Some(weights) => lanes(near).map(|other| weights[rows[other] as usize]).sum(),
                };
                self.pending &= !(u32::from(self.weights[lane] >= self.density.min_weight) << lane);
            });
    }
}

/// Unites the positions of core points that are within the limit of each other.
struct Linker<'a> {
    tree: &'a KdTree,
    limit: f64,
    context: &'a Context,
    leaves: &'a [Leaf],
    sets: Sets,
    /// For each connected node, a member of the one set that holds all its core points.
    members: Vec<AtomicUsize>,
}

impl Linker<'_> {
    /// Connects within each half, then across them.
    fn connect(&self, node: Node) -> Result<()> {
        let member = if let Some([left, right]) = node.children() {
            self.both(node, || self.connect(left), || self.connect(right))?;
            self.join(left, right)?;
            self.sole_member([left, right].map(|child| self.member(child)).into_iter())
        } else {
            self.link(node, node);
            self.sole_member(
                lanes(self.leaves[node.leaf].cores).map(|lane| node.leaf * LEAF + lane),
            )
        };
        self.members[node.id].store(member, Relaxed);
        Ok(())
    }

    fn join(&self, a: Node, b: Node) -> Result<()> {
        let members = [a, b].map(|node| self.member(node));
        if members.contains(&NO_CORE)
            || self.tree.gap_between(a, b) > self.limit
            || self.sole_member(members.into_iter()) != SEVERAL
        {
            return Ok(());
        }
        let (larger, smaller) = if a.leaves >= b.leaves { (a, b) } else { (b, a) };
        match larger.children() {
            Some([left, right]) => self.both(
                smaller,
                || self.join(left, smaller),
                || self.join(right, smaller),
            ),
            None => {
                self.link(a, b);
                Ok(())
            }
        }
    }

    fn link(&self, a: Node, b: Node) {
        let (cores, connected) = (self.leaves[b.leaf].cores, self.member(b) != SEVERAL);
        self.tree
            .adjacent(a, self.leaves[a.leaf].cores, b, self.limit, |lane, near| {
                let earlier = if a == b { (1 << lane) - 1 } else { u32::MAX };
                for other in lanes(near & cores & earlier).take(if connected { 1 } else { LEAF }) {
                    self.sets.unite(a.leaf * LEAF + lane, b.leaf * LEAF + other);
                }
            });
    }

    fn member(&self, node: Node) -> usize {
        self.members[node.id].load(Relaxed)
    }

    /// A member of the one set that holds all of `members`.
    fn sole_member(&self, members: impl Iterator<Item = usize>) -> usize {
        let mut sole = NO_CORE;
        for member in members.filter(|&member| member != NO_CORE) {
            if member == SEVERAL || (sole != NO_CORE && sole != self.sets.find(member)) {
                return SEVERAL;
            }
            sole = self.sets.find(member);
        }
        sole
    }

    fn both(
        &self,
        size: Node,
        a: impl FnOnce() -> Result<()> + Send,
        b: impl FnOnce() -> Result<()> + Send,
    ) -> Result<()> {
        if size.leaves < SERIAL {
            return a().and_then(|()| b());
        }
        self.context.check()?;
        let (a, b) = rayon::join(a, b);
        a.and(b)
    }
}
